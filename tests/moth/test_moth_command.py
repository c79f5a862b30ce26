import gzip
import struct

import numpy as np
import pytest
from click.testing import CliRunner

from darter.cli import main
from moth.figures_and_odours import figures, odours, write_rows

SENSORS = [f"s{i}" for i in range(16)]


@pytest.fixture
def train(tmp_path):
    return write_rows(tmp_path / "train.csv", *odours(5, seed=0), [*SENSORS, "odour"])


@pytest.fixture
def test(tmp_path):
    return write_rows(tmp_path / "test.csv", *odours(10, seed=1), [*SENSORS, "odour"])


def write_idx(folder, images, labels):
    path = folder / "t-images-idx3-ubyte.gz"
    path.write_bytes(gzip.compress(struct.pack(">4I", 0x803, *images.shape) + images.tobytes()))
    header = struct.pack(">2I", 0x801, len(labels))
    (folder / "t-labels-idx1-ubyte.gz").write_bytes(gzip.compress(header + bytes(labels)))
    return path


def test_odours_are_learned_and_drawn(darter, train, test, tmp_path):
    result = darter(
        "moth", "learn", "--train", train, "--test", test, "--shots", 2, "--out", tmp_path
    )
    assert (result["preset"], result["taught"], result["tested"]) == ("odour", 12, 60)
    assert result["accuracy"] > 0.95
    assert "What it confuses" in (tmp_path / "report.html").read_text()


def test_test_labels_never_reach_the_moth(darter, train, tmp_path):
    samples, labels = odours(10, seed=1)
    wrong = write_rows(tmp_path / "wrong.csv", samples, np.roll(labels, 1))
    assert darter("moth", "learn", "--train", train, "--test", wrong)["accuracy"] == 0


def test_rows_of_pixels_meet_idx_images_whatever_the_labels_spelling(darter, tmp_path):
    train = write_rows(tmp_path / "a.csv", figures(1, 0)[0], [f"{i:.3e}" for i in range(5)])
    test = write_idx(tmp_path, figures(4, 1)[0], list(range(5)) * 4)
    result = darter("moth", "learn", "--train", train, "--test", test)
    assert (result["preset"], result["accuracy"]) == ("digits", 1)


def test_images_that_are_not_square(darter, tmp_path):
    train, test = (write_rows(tmp_path / f"{s}.csv", *figures(2, s, (24, 32))) for s in (0, 1))
    assert (
        darter("moth", "learn", "--train", train, "--test", test, "--image", "32x24")["accuracy"]
        == 1
    )


def test_titled_columns_may_come_in_any_order(darter, train, tmp_path):
    samples, labels = odours(10, seed=1)
    rows = np.column_stack([labels, samples[:, ::-1]])
    test = write_rows(tmp_path / "test.csv", rows, header=["Label", *SENSORS[::-1]])
    assert darter("moth", "learn", "--train", train, "--test", test)["accuracy"] > 0.95


def test_row_numbers_and_times_are_not_sensors(darter, test, tmp_path):
    samples, labels = odours(5, seed=0)
    rows = np.column_stack([np.arange(30), 1e3 * np.arange(30), samples])
    train = write_rows(tmp_path / "train.csv", rows, labels, ["ID", "time (s)", *SENSORS, "odour"])
    assert darter("moth", "learn", "--train", train, "--test", test)["accuracy"] > 0.95


def test_a_label_before_the_pixels_does_not_score_full_marks(refusal, tmp_path):
    rows = np.column_stack([np.arange(10) % 5, np.eye(10, 256)])
    path = write_rows(tmp_path / "first.csv", rows)
    assert "put the class last" in refusal("moth", "learn", "--train", path, "--test", path)


def test_a_model_is_saved_extended_and_asked(darter, refusal, train, tmp_path):
    model = tmp_path / "moth.bin"
    darter("moth", "learn", "--train", train, "--save", model)
    assert "--force" in refusal("moth", "learn", "--train", train, "--save", model)
    new = odours(1, seed=2, classes=7)[0][6:]
    more = write_rows(tmp_path / "more.csv", new, ["=cmd()"])
    darter("moth", "learn", "--train", more, "--load", model, "--save", model)
    unknown = write_rows(tmp_path / "unknown.csv", odours(1, seed=3, classes=7)[0])
    answers = darter("moth", "recall", model, unknown)["classes"]
    assert answers == [f"odour {i}" for i in range(6)] + ["=cmd()"]
    assert (
        "\n'=cmd(),"
        in CliRunner().invoke(main, ["moth", "recall", str(model), str(unknown)]).stdout
    )


def test_classes_never_taught_are_named(darter, train, tmp_path):
    test = write_rows(tmp_path / "test.csv", *odours(2, seed=1, classes=7))
    result = darter("moth", "learn", "--train", train, "--test", test)
    assert result["never_taught"] == ["odour 6"]
    assert result["by_class"]["odour 6"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shots", 6], "has 5 samples, fewer than 6 shots"),
        (["--preset", "digits"], "--image"),
        (["--image", "5x5"], "16 values, where 5×5"),
        (["--image", "big"], "as in 28x28"),
        (["--image", "4x4", "--preset", "published"], "28×28"),
    ],
)
def test_options_that_do_not_suit_the_file(refusal, train, test, options, message):
    assert message in refusal("moth", "learn", "--train", train, "--test", test, *options)


def test_faulty_files_are_named(refusal, train, tmp_path):
    def learn(test):
        return refusal("moth", "learn", "--train", train, "--test", test)

    samples, labels = odours(2, seed=1)
    assert "no labels" in learn(write_rows(tmp_path / "bare.csv", samples))
    assert "12 values" in learn(write_rows(tmp_path / "short.csv", samples[:, :12], labels))
    assert "title it 'label'" in learn(write_rows(tmp_path / "first.csv", np.c_[labels, samples]))
    unlabelled = write_rows(tmp_path / "unlabelled.csv", odours(5, seed=1)[0])
    assert "measurement" in refusal("moth", "learn", "--train", unlabelled, "--test", train)
    samples[3, 2] = np.nan
    assert "row 4" in learn(write_rows(tmp_path / "gap.csv", samples, labels))
    images = write_idx(tmp_path, np.zeros((3, 4, 4), np.uint8), [1, 2])
    assert "2 labels for 3 images" in learn(images)
    images.write_bytes(struct.pack(">4I", 0x803, 3, 4, 4) + bytes(9))
    assert "cut short" in learn(images)
    images.write_bytes(struct.pack(">4I", 0x803, 2**31, 28, 28))
    assert "512 MiB" in learn(images)


def test_real_digits(darter, shared_data):
    result = darter(
        *("moth", "learn", "--shots", 3, "--train", shared_data / "mnist/mnist_5k.csv.gz"),
        *("--test", shared_data / "mnist/t10k-images-idx3-ubyte.gz"),
    )
    assert result["tested"] == 10_000
    assert result["accuracy"] > 0.85
