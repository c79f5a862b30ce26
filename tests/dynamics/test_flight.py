import json
from dataclasses import replace

import numpy as np
import pytest

from darter.dynamics.flight import FlightModel, tracks_from_model
from darter.dynamics.flight.fit import fit_flight
from darter.dynamics.flight.rules import Swarm, accelerations
from darter.dynamics.flight.scene import Cast, Scene, track_speeds
from darter.dynamics.flight.simulate import LAMP_RULES, lamp_world, simulate
from darter.errors import InputError
from darter.sim.tracks import read_tracks

LAMP = np.array([1.0, -2.0, -1.5])


@pytest.fixture(scope="module")
def tracks():
    flown = simulate(lamp_world(8), 25, seed=5)
    return [replace(track, positions=track.positions + LAMP) for track in flown]


@pytest.fixture(scope="module")
def fitted(tracks):
    return fit_flight(tracks, lamp=LAMP)


@pytest.fixture
def model(fitted, tmp_path):
    fitted.model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("rule", "direction"),
    [
        ("speed", [0, 0.6, 0.8]),
        ("climb", [0, 0, 1]),
        ("lamp", [-1, 0, 0]),
        ("orbit", [0, 1, 0]),
        ("height", [0, 0, -1]),
        ("moth", [0, -1, 0]),
        ("align", [0, -3, -4]),
        ("hornet", [1, 0, 0]),
    ],
)
def test_each_rule_pushes_the_way_that_it_says(rule, direction):
    positions = np.array([[[1.0, 0, 0], [1, -2, 0], [4, 0, 0], [9, 9, 9]]])
    velocities = np.array([[[0.0, 3, 4], [0, 0, 0], [0, 0, 0], [9, 9, 9]]])
    kinds = {"moth": np.array([[1, 1, 0, 0]], bool), "hornet": np.array([[0, 0, 1, 0]], bool)}
    pushes = accelerations(Swarm(positions, velocities, kinds), {"moth": {rule: np.ones_like}})
    assert pushes[0, 0] == pytest.approx(direction)


def test_known_rules_are_recovered_and_absent_ones_are_flat(fitted):
    for rule, curve in fitted.curves["moth"].items():
        truth = LAMP_RULES["moth"].get(rule, np.zeros_like)(curve.cues)
        assert np.sqrt(np.mean((curve.strength - truth) ** 2)) < 0.25, rule
    chase = fitted.curves["hornet"]["chase"]
    assert chase.strength.mean() == pytest.approx(
        LAMP_RULES["hornet"]["chase"](chase.cues).mean(), rel=0.25
    )


def test_forecasts_of_unseen_moths_beat_constant_velocity(fitted):
    summary = fitted.summary()
    assert summary["held_out"] == {"kind": "animals", "count": 3, "better": 3}
    assert summary["error_m"]["model"] < 0.6 * summary["error_m"]["constant_velocity"]


def test_a_forecast_starts_from_the_past_alone(tracks):
    bent = [replace(t, positions=t.positions + (t.times > 10.01)[:, None]) for t in tracks]
    scene = Scene(Cast(tracks))
    past = scene.times <= 10.01
    for ours, theirs in zip(
        scene.recorded(2, 0.5)[:2], Scene(Cast(bent)).recorded(2, 0.5), strict=False
    ):
        assert np.array_equal(ours[past], theirs[past])


def test_a_saved_model_flies_like_the_recording(model, tracks):
    prey = tracks_from_model(model, seed=1)
    assert [track.name for track in prey] == [f"moth{i}" for i in range(1, 9)]

    def habits(flights):
        distances = np.concatenate([np.linalg.norm(t.positions - LAMP, axis=1) for t in flights])
        return np.median(distances), np.median(np.concatenate([*map(track_speeds, flights)]))

    assert habits(prey) == pytest.approx(habits(tracks[:8]), rel=0.1)
    again, other = (FlightModel.load(model).fly(1, seed)[0].positions for seed in (1, 2))
    assert np.array_equal(again, prey[0].positions[: len(again)])
    assert not np.allclose(again, other)


def test_one_insect_in_a_plane_is_enough(tracks):
    flat = replace(tracks[0], positions=tracks[0].positions * [1, 1, 0])
    result = fit_flight([flat])
    assert result.held_out == "stretches"
    assert set(result.curves["moth"]) == {"speed", "lamp", "orbit"}
    assert result.errors["model"].mean() < result.errors["constant_velocity"].mean()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=2), "newer darter"),
        (lambda m: m.pop("format"), "not a model"),
        (lambda m: m["species"].pop("moth"), "no moths"),
        (lambda m: m["species"]["moth"].update(count=10**6), "count"),
        (lambda m: m["species"]["moth"]["strengths"]["lamp"]["widths"].pop(), "differ in length"),
        (lambda m: m["species"].update(moth=m["species"]["hornet"]), "no rule 'chase'"),
    ],
)
def test_damaged_models_are_refused(model, damage, message):
    content = json.loads(model.read_text())
    damage(content)
    model.write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        FlightModel.load(model)


def test_the_commands_go_from_tracks_to_a_model_and_back(darter, refusal, tmp_path):
    recording, model = tmp_path / "tracks.csv", tmp_path / "model.json"
    darter("dynamics", "simulate", "--out", recording, "--moths", 3, "--seconds", 12)
    result = darter("dynamics", "flight", recording, "--save", model, "--out", tmp_path)
    assert set(result["rules"]) == {"moth", "hornet"}
    assert FlightModel.load(model).lamp_m == (0, 0, 0)
    assert "rules" in (tmp_path / "report.html").read_text()
    assert "--force" in refusal("dynamics", "flight", recording, "--save", model)
    assert "x,y,z" in refusal("dynamics", "flight", recording, "--lamp", "1,2")
    assert "unknown track" in refusal("dynamics", "flight", recording, "--hornet", "wasp")
    again = ("dynamics", "simulate", "--out", recording, "--model", model, "--seconds", 0.6)
    assert "--force" in refusal(*again)
    darter(*again, "--force")
    assert read_tracks(recording)[0].positions == pytest.approx(
        FlightModel.load(model).fly(0.6, 0)[0].positions, abs=1e-5
    )
    assert "too little flight" in refusal("dynamics", "flight", recording)


def test_real_mosquitoes(shared_data):
    errors = fit_flight(read_tracks(shared_data / "tracks/mosquito_swarm.csv")).summary()["error_m"]
    assert errors["model"] < errors["damped_velocity"] < errors["constant_velocity"]
