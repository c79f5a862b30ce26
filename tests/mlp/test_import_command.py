import numpy as np
import pytest
from click.testing import CliRunner

from darter.brains import mlp
from darter.brains.mlp import onnx_model, samples, trace
from darter.brains.mlp.network import Layer
from darter.brains.mlp.onnx_writer import write_onnx
from darter.cli import main
from darter.tables import Tables
from mlp.networks import forward, pixel_samples, random_layers

LAYERS = random_layers([48, 13, 2], ["relu", "linear"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_onnx(LAYERS, "net.onnx")
    np.save("x.npy", pixel_samples(60, 6, 8))


def arguments(*more, model="net.onnx", calibration="x.npy"):
    return ["import", model, "--calibration", calibration, "--out", "out/net.tables", *more]


def written():
    return Tables.load("out/net.tables")


def test_the_reported_error_is_that_of_the_written_tables(darter):
    np.save("test.npy", unseen := pixel_samples(40, 48, seed=1))
    result = darter(*arguments("--test", "test.npy", "--target", "desktop"))
    error = np.abs(mlp.Predictor(written()).predict(unseen) - forward(LAYERS, unseen)).max()
    assert result["max_error"] == pytest.approx(error, abs=1e-5)
    assert 0 < error < 0.02
    assert (result["samples"], result["layers"], result["mismatches"]) == (40, [48, 13, 2], 0)
    assert (result["frame"], result["pixels"], result["steers"]) == ([8, 6], [0, 1], False)


def test_the_text_offers_steering_and_warns_of_a_large_error():
    result = CliRunner().invoke(main, arguments())
    assert "48-13-2 (relu, linear)" in result.stdout
    assert "--steers" in result.stdout
    assert "warning" not in result.stderr
    np.save("far.npy", pixel_samples(40, 48) * 9)
    assert "error is large" in CliRunner().invoke(main, arguments("--test", "far.npy")).stderr


@pytest.mark.parametrize(
    ("scale", "pixels"),
    [
        (lambda x: (x * 255).astype(np.uint8), [0, 255]),
        (lambda x: (x * 2 - 1).astype(np.float32), [-1, 1]),
        (lambda x: (x - 0.25) * 4, [-1, 3]),
        (np.rint, None),
        (np.sqrt, None),
    ],
)
def test_pixels_are_recognised_in_any_scaling(darter, scale, pixels):
    np.save("x.npy", scale(pixel_samples(60, 48)))
    result = darter(*arguments())
    assert (result["pixels"], result["input_bytes"]) == (pixels, 48 if pixels else 96)
    assert result["max_error"] < 0.01 * result["output_range"]


def test_a_calibration_that_shows_no_range_draws_a_warning(darter):
    np.save("x.npy", np.ones((60, 48)))
    [warning] = darter(*arguments())["warnings"]
    assert "only 1" in warning


def test_row_numbers_from_pandas_are_not_an_input(darter):
    header = "," + ",".join(f"f{i}" for i in range(48))
    rows = np.column_stack([np.arange(60), pixel_samples(60, 48)])
    np.savetxt("x.csv", rows, delimiter=",", header=header, comments="")
    assert darter(*arguments(calibration="x.csv"))["layers"] == [48, 13, 2]


def test_features_in_different_units_keep_their_precision(darter):
    units, offsets = np.array([1e-3, 1, 1e4, 1]), np.array([0, 0, 1e5, 7])
    [layer] = random_layers([4, 3], ["tanh"])
    weights = layer.weights / units[:, None]
    write_onnx([Layer(weights, -offsets @ weights, "tanh")], "net.onnx")
    spread = np.random.default_rng(0).normal(size=(200, 4))
    np.save("test.npy", spread[100:] * units + offsets)
    np.save("x.npy", spread[:100] * [1, 1, 1, 0] * units + offsets)  # the last never moves
    assert darter(*arguments("--test", "test.npy"))["max_error"] < 0.03


def test_grey_levels_are_scaled_as_the_option_says(darter):
    darter(*arguments())
    np.save("grey.npy", grey := np.rint(np.load("x.npy") * 255).astype(np.uint8))
    darter(*arguments("--pixels", 0, 1, calibration="grey.npy"))  # other tables would be refused
    predictor = mlp.Predictor(written())
    assert (predictor.predict(grey) == predictor.predict(grey / 255)).all()


@pytest.mark.parametrize("form", ["fortran", "big-endian", "csv"])
def test_other_forms_of_the_calibration_give_the_same_tables(darter, form):
    np.save("x.npy", values := pixel_samples(60, 48))
    darter(*arguments())
    if form == "csv":
        np.savetxt(name := "x.csv", values, delimiter=";")
    else:
        np.save(
            name := "y.npy",
            np.asfortranarray(values) if form == "fortran" else values.astype(">f8"),
        )
    before = written().block
    darter(*arguments("--force", calibration=name))
    assert written().block == before


def test_other_tables_are_replaced_only_by_force(darter, refusal):
    darter(*arguments())
    before = written().hash
    assert "--force" in refusal(*arguments("--steers"))
    assert written().hash == before
    darter(*arguments("--steers", "--force", "--preset", "nano-drone"))
    assert written().shape.steers


def test_a_flat_calibration_steers_with_the_camera_size(darter, refusal):
    write_onnx(random_layers([21 * 30, 2], ["linear"]), "net.onnx")
    np.save("x.npy", pixel_samples(5, 21 * 30))
    assert "camera.width" in refusal(*arguments("--steers"))
    size = "--set", "camera.width=30", "--set", "camera.height=21"
    assert darter(*arguments("--steers", *size))["frame"] == [30, 21]


@pytest.mark.parametrize(
    ("values", "more", "message"),
    [
        (np.ones((5, 47)), [], "shape (n, 48), which does not fit"),
        (np.ones(48), [], "first axis counts the samples"),
        (np.ones((0, 48)), [], "no calibration samples"),
        (np.vstack([np.ones((3, 48)), np.full(48, np.nan)]), [], "sample 3 holds NaN"),
        (np.full((5, 48), 3e38), [], "overflows"),
        (np.full((5, 48), "a"), [], "must be numbers"),
        (np.full((5, 48), None), [], "holds objects"),
        (np.full((5, 48), 200), ["--pixels", 0, 1], "beyond black and white"),
        (np.ones((5, 48)), ["--pixels", 1, 1], "two different"),
        (np.ones((5, 48)), ["--steers"], "--pixels 0 1"),
        (np.ones((5, 4)), ["--test", "x.npy"], "48 values, not 4"),
        (np.ones((5, 48)), ["--output", "outpt"], "did you mean 'output'"),
    ],
)
def test_unusable_samples_and_options(refusal, tmp_path, values, more, message):
    np.save("bad.npy", values)
    assert message in refusal(*arguments(*more, calibration="bad.npy"))
    assert not (tmp_path / "out").exists()


def test_unusable_files(refusal, tmp_path):
    np.savez("x.npz", np.ones((5, 48)))
    assert "numpy.save" in refusal(*arguments(calibration="x.npz"))
    assert "not an ONNX model" in refusal(*arguments(model="x.npy"))
    for size in 0, 1000:
        (tmp_path / "cut.onnx").write_bytes((tmp_path / "net.onnx").read_bytes()[:size])
        assert "cut short" in refusal(*arguments(model="cut.onnx"))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:1000])
    assert "cut short" in refusal(*arguments(calibration="cut.npy"))
    write_onnx(random_layers([48, 2], ["softmax"]), "net.onnx")
    assert "not 2 softmax outputs" in refusal(*arguments("--steers"))


def test_limits(darter, refusal, monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 7)
    assert darter(*arguments())["samples"] == 7
    monkeypatch.setattr(trace, "MAX_WEIGHTS", 640)
    assert "needs 650 bytes" in refusal(*arguments())
    monkeypatch.setattr(onnx_model, "MAX_BYTES", 1000)
    assert "the limit is" in refusal(*arguments())
