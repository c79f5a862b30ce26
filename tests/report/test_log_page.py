import base64
import json
import re
import shutil
import subprocess

import cv2
import numpy as np
import onnx
import pytest

from darter import Config
from darter.controller import tables_for
from darter.hil.log import Log
from darter.hil.recorder import record
from darter.hil.targets import open_target
from darter.report.episodes import true_images
from darter.sim import World

HOSTILE = "</script><img src=x onerror=alert(1)>"


def episodes_of(page):
    [text] = re.findall(r'<script id="episodes"[^>]*>(.*?)</script>', page.read_text("utf-8"))
    return json.loads(text)


def tile(sheet, index):
    png = np.frombuffer(base64.b64decode(sheet["uri"].partition(",")[2]), np.uint8)
    row, column = divmod(index, sheet["across"])
    image = cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)
    return image[row * sheet["height"] :, column * sheet["width"] :][
        : sheet["height"], : sheet["width"]
    ]


def record_noise(folder, frames):
    config = Config().updated({"camera": {"width": 21, "height": 21}})
    noise = np.random.default_rng(0).integers(120, 124, (frames, 21, 21), np.uint8)
    with (
        open_target("desktop", tables_for(config), config) as target,
        record(target, folder, config, source=HOSTILE) as pilot,
    ):
        for frame in noise:
            pilot.step(frame)


@pytest.fixture(scope="module")
def hunted(darter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hunt")
    darter("hunt", "--trials", 3, "--log", folder)
    darter("report", folder)
    return folder


def test_player_holds_the_logged_frames_and_the_networks_layers(hunted):
    trial, episode = Log(hunted).trials[1], episodes_of(hunted / "report.html")[1]
    at = len(trial) // 2
    assert np.array_equal(tile(episode["eye"], at), trial.inputs[at])
    assert episode["series"][0]["values"] == pytest.approx(trial.commands["yaw_rate"], abs=1e-4)
    assert episode["marks"][at][:2] == pytest.approx(episode["truth"][at], abs=1)
    activity = tile(episode["layers"][0], at).astype(float)
    column = activity.sum(axis=0) @ np.arange(21) / activity.sum()
    assert 31.5 + 4 * (column - 10) == pytest.approx(trial.commands["prey_x"][at], abs=0.1)


def test_true_images_agree_with_the_simulator(hunted):
    log = Log(hunted)
    logged, trial, images = log.trials[2], World(log.config).trial(0, 2), []
    for rates in zip(logged.commands["yaw_rate"], logged.commands["pitch_rate"], strict=True):
        images.append(trial.images()[0])
        trial.advance(*rates)
    assert np.allclose(true_images(logged, log.config.camera), images, equal_nan=True)


def test_page_refers_to_nothing_outside_itself(hunted):
    html = (hunted / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="([^:"]*)', html)) == {"data"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_player_runs_in_a_browser(hunted, tmp_path):
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", "--dump-dom"]
    command = ["chromium", *flags, "--virtual-time-budget=300", (hunted / "report.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert re.search(r'<output id="clock">frame \d+', page)


def test_long_unfinished_log_without_truth(darter, tmp_path):
    record_noise(tmp_path, 12_000)
    (tmp_path / "events.jsonl").write_text("")
    assert darter("report", tmp_path)["bytes"] < 1_500_000
    html, episodes = (
        (tmp_path / "report.html").read_text("utf-8"),
        episodes_of(tmp_path / "report.html"),
    )
    assert "was killed" in html and "Flights" not in html and HOSTILE not in html
    assert (len(episodes), episodes[-1]["frames"][-1]) == (6, 11_999)


def test_a_single_frame_reports(darter, tmp_path):
    record_noise(tmp_path, 1)
    darter("report", tmp_path)
    assert episodes_of(tmp_path / "report.html")[0]["frames"] == [0]


def test_a_brain_that_takes_no_frames(darter, refusal, tmp_path):
    model, samples, tables = (tmp_path / name for name in ("net.onnx", "x.npy", "net.bin"))
    text = "g (float[N, 4] x) => (float[N, 12] y) { y = MatMul(x, w) }"
    network = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + text)
    network.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(4, 12, dtype="f4"), "w"))
    onnx.save(network, model)
    np.save(samples, np.random.default_rng(0).random((50, 4), np.float32))
    darter("import", model, "--calibration", samples, "--out", tables)
    darter("hil", "--model", tables, "--source", samples, "--log", tmp_path)
    darter("report", tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "The mlp brain" in html and "The first 8 of" in html and "<script" not in html
    assert "no ONNX form" in refusal("export", "onnx", "--model", tables, "--out", model)


def test_refusals(refusal, hunted, tmp_path):
    assert "not a darter log" in refusal("report", tmp_path)
    assert ".html" in refusal("report", hunted, "--out", hunted / "commands.csv")
    record_noise(tmp_path, 0)
    assert "no frames" in refusal("report", tmp_path)
