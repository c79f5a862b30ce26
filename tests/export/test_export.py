import numpy as np
import onnxruntime
import pytest
from mcap.reader import make_reader

from darter import Config
from darter.brains.dragonfly import Network


@pytest.mark.parametrize("settings", ["camera.fov_deg=100", "camera.fov_deg=40"])
def test_onnx_gives_the_references_results_in_batches(darter, tmp_path, settings):
    out = darter("export", "onnx", "--out", tmp_path / "net.onnx", "--set", settings)["out"]
    session = onnxruntime.InferenceSession(out)
    network = Network.for_camera(Config().with_settings([settings]).camera)
    places = 8 * network.spacing * np.random.default_rng(0).uniform(-1, 1, (2, 200, 2))
    places[0, 0] = 100  # far off the screen, where no neuron is active
    prey, fovea = places.astype(np.float32)
    turn, motor = session.run(["turn", "motor"], {"prey": prey, "fovea": fovea})
    expected = list(map(network.step, prey, fovea))
    assert np.abs(turn - [layers.turn for layers in expected]).max() < 1e-5
    assert np.abs(motor - [layers.motor for layers in expected]).max() < 1e-5


def test_onnx_never_replaces_another_model(darter, refusal, tmp_path):
    out = tmp_path / "net.onnx"
    assert darter("export", "onnx", "--out", out) == darter("export", "onnx", "--out", out)
    before, other = out.read_bytes(), ("export", "onnx", "--out", out, "--set", "camera.fov_deg=60")
    assert "--force" in refusal(*other)
    assert out.read_bytes() == before
    darter(*other, "--force")
    assert out.read_bytes() != before


def test_mcap_holds_each_frame(darter, tmp_path):
    frames = darter("hunt", "--trials", 1, "--log", tmp_path)["frames"]
    assert darter("export", "mcap", tmp_path, "--out", tmp_path / "new/a.mcap")["frames"] == frames
    with (tmp_path / "new/a.mcap").open("rb") as file:
        assert len(list(make_reader(file).iter_messages("/command"))) == frames


def test_c_is_written_only_within_the_guards_limits(darter, refusal, tmp_path):
    result = darter("export", "c", "--preset", "nano-drone", "--out", tmp_path / "c")
    assert any(str(file).endswith(".c") for file in result["files"])
    fast = ("--set", "body.speed_mps=15", "--out", tmp_path / "fast")
    assert "guard's limit" in refusal("export", "c", *fast)
