import numpy as np
import pytest

from darter.brains.moth import Moth
from darter.brains.moth.learner import suitable_preset
from darter.errors import InputError
from darter.tables import Tables
from moth.figures_and_odours import figures, odours


def accuracy(moth, samples, labels):
    return np.mean(np.array(moth.recall(samples)) == labels)


def test_one_figure_a_class_is_enough():
    assert accuracy(Moth.taught(*figures(1, seed=0)), *figures(40, seed=1)) > 0.95


def test_the_published_preset_learns_too():
    moth = Moth.taught(*figures(10, seed=0, wobble=0.3), preset="published")
    assert accuracy(moth, *figures(20, seed=1, wobble=0.3)) > 0.9


@pytest.mark.parametrize("preset", [None, "published"])
def test_odours_are_known_at_concentrations_never_taught(preset):
    moth = Moth.taught(*odours(2, seed=0, concentrations=(1, 1)), preset=preset)
    assert accuracy(moth, *odours(40, seed=1, concentrations=(0.1, 10))) > 0.95


def test_sensors_on_large_baselines():
    baselines = np.random.default_rng(0).uniform(-1e7, 1e7, 16)
    (train, labels), (test, truths) = (odours(5, s, concentrations=(1, 1)) for s in (0, 1))
    assert accuracy(Moth.taught(train + baselines, labels), test + baselines, truths) == 1


@pytest.mark.parametrize("sensors", [1, 3, 20])
def test_classes_that_differ_only_in_level_get_the_preset_that_keeps_it(sensors):
    rng = np.random.default_rng(0)
    labels = np.tile(["1", "2", "3"], 30)
    samples = labels.astype(float)[:, None] + rng.normal(0, 0.1, (90, sensors))
    assert suitable_preset(samples[:18], labels[:18]) == "levels"
    assert accuracy(Moth.taught(samples[:18], labels[:18]), samples[18:], labels[18:]) > 0.95


def test_new_classes_leave_old_readouts_as_they_were():
    samples, labels = odours(3, seed=0, classes=25)
    early = np.isin(labels, labels[:4])
    moth = Moth.naive(samples, "odour")
    moth.learn(samples[early], labels[early])
    before = moth.respond(samples).scores
    moth.learn(samples[~early], labels[~early])
    assert len(moth.classes) == 25
    assert np.array_equal(moth.respond(samples).scores[:, :4], before)
    assert accuracy(moth, *odours(5, seed=1, classes=25)) > 0.97


def test_saving_midway_changes_nothing(tmp_path):
    samples, labels = figures(3, seed=0)
    Moth.taught(samples[:4], labels[:4]).save(tmp_path / "moth.bin")
    resumed = Moth.load(tmp_path / "moth.bin")
    resumed.learn(samples[4:], labels[4:])
    assert resumed.tables.block == Moth.taught(samples, labels).tables.block


def test_images_from_0_to_1_are_images_too():
    samples, labels = figures(1, seed=0)
    assert accuracy(Moth.taught(samples / 255, labels), figures(1, seed=1)[0] / 255, labels) == 1


@pytest.mark.parametrize("target", ["desktop", "emu:stm32f405"])
def test_a_target_is_restored_learns_and_gives_the_desktops_bits(target):
    if target != "desktop":
        pytest.importorskip("unicorn")
        pytest.importorskip("ziglang")
    samples, labels = figures(2, seed=0)
    moth = Moth.taught(samples[:3], labels[:3])
    with moth.on_target(target):
        moth.learn(samples[3:], labels[3:])
        assert moth.recall(samples) == labels.tolist()
    assert moth.mismatches == 0
    assert moth.tables.block == Moth.taught(samples, labels).tables.block


def test_a_target_that_forgets_is_caught(monkeypatch):
    from darter.hil.targets import Target

    samples, labels = figures(1, seed=0)
    moth = Moth.taught(samples, labels)
    monkeypatch.setattr(Target, "write_learned", lambda self, learned: None)
    with moth.on_target("desktop"):
        assert moth.recall(samples) == [None] * 5
    assert moth.mismatches == 5


@pytest.mark.parametrize(
    ("samples", "labels", "message"),
    [
        (np.ones((2, 8)), "a", "2 samples but 1 labels"),
        (np.full((1, 8), np.nan), "a", "finite"),
        (np.ones(8), "a", "n × sensors"),
        (np.ones((1, 1025)), "a", "1024 sensors"),
        (np.ones((1, 65, 65)), "a", "64×64"),
        (np.ones((300, 2)), range(300), "at most 256 classes"),
    ],
)
def test_unusable_examples_are_refused(samples, labels, message):
    with pytest.raises(InputError, match=message):
        Moth.taught(samples, labels)


def test_damaged_notes_are_refused(tmp_path):
    body = Moth.taught(*figures(1, seed=0)).tables.body
    for damaged in (body[:-1] + b"?", body.replace(b'"vee","zed"', b'"vee,,,zed"')):
        Tables.wrap("moth", 1, damaged).save(tmp_path / "moth.bin")
        with pytest.raises(InputError, match="class names and scales"):
            Moth.load(tmp_path / "moth.bin")
