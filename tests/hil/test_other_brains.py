import csv

import numpy as np
import pytest

from darter.brains.mlp import Predictor
from darter.brains.moth import Moth
from darter.hil.messages import NO_SENSE, changed_sense
from darter.hil.targets import Rebooted
from hil.rigs import Line
from mlp.networks import pixel_samples, random_layers, tables_of


@pytest.fixture
def model(tmp_path):
    tables = tables_of(random_layers([6, 8, 3], ["relu", "linear"]), feature_bytes=2)
    tables.save(tmp_path / "model.bin")
    return tables


def test_a_networks_samples_are_fed_in_its_own_units(model, darter, tmp_path):
    samples = pixel_samples(300, 6)
    np.save(tmp_path / "samples.npy", samples)
    source = ("--model", tmp_path / "model.bin", "--source", tmp_path / "samples.npy")
    assert darter("hil", *source, "--log", tmp_path / "log")["frames"] == 300
    with (tmp_path / "log" / "commands.csv").open() as file:
        logged = [float(row["output_1"]) for row in csv.DictReader(file)]
    assert logged == Predictor(model).predict(samples)[:, 1].tolist()
    assert darter("hil", "--source", tmp_path / "log")["changed"] == 0


def test_sources_that_do_not_suit_a_brain_are_refused(model, refusal, tmp_path):
    np.save(tmp_path / "samples.npy", np.zeros((4, 5)))
    (tmp_path / "clip.mp4").touch()
    run = ("hil", "--model", tmp_path / "model.bin", "--source")
    assert "6 values" in refusal(*run, tmp_path / "samples.npy")
    assert "does not take pictures" in refusal(*run, tmp_path / "clip.mp4")
    assert "does not steer" in refusal(*run, "sim")


def test_what_a_brain_learns_can_be_saved_and_restored():
    samples = np.random.default_rng(0).random((2, 8))
    moth = Moth.naive(samples, "odour")
    line = Line(moth.tables)
    target = line.target()
    [first, _] = map(bytes, moth.anatomy.encode(samples))
    blank = target.read_learned()
    target.exchange(first, changed_sense(NO_SENSE, label=1))
    learned, answer = target.read_learned(), target.exchange(first).output
    assert learned != blank

    line.reboot()
    with pytest.raises(Rebooted):
        target.read_learned()
    target.restart()
    assert target.exchange(first).output != answer
    target.write_learned(learned)
    assert target.exchange(first).output == answer
