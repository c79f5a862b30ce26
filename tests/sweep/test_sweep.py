import cv2
import numpy as np
import pytest

from darter import Config
from darter.sweep import Grid

SWEEP = ("sweep", "--vary", "resolution=21,32", "--vary", "controller=dragonfly,pursuit")


@pytest.fixture(scope="module")
def alone(darter, tmp_path_factory):
    return darter(*SWEEP, "--trials", 6, "--jobs", 1, "--out", tmp_path_factory.mktemp("sweep"))


def test_a_point_is_the_same_as_its_hunt(darter, alone):
    size = ("--set", "camera.width=32", "--set", "camera.height=32")
    hunted = darter("hunt", "--trials", 6, "--controller", "pursuit", *size)
    row = alone["rows"][3]
    assert (row["resolution"], row["controller"]) == ("32", "pursuit")
    assert row["median_closest_m"] == hunted["median_closest_m"]
    assert cv2.imread(alone["plot"]).std() > 10


def test_workers_do_not_change_results(darter, alone, tmp_path):
    assert darter(*SWEEP, "--trials", 6, "--jobs", 2, "--out", tmp_path)["rows"] == alone["rows"]


def test_a_cluster_does_not_change_results(darter, alone, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        result = darter(*SWEEP, "--trials", 6, "--cluster", address, "--out", tmp_path)
    assert result["rows"] == alone["rows"]


def test_resumes_from_a_line_cut_short_and_extends(darter, alone, tmp_path):
    options = (*SWEEP, "--jobs", 1, "--out", tmp_path)
    darter(*options, "--trials", 4)
    journal = tmp_path / "sweep.jsonl"
    journal.write_bytes(journal.read_bytes()[:-30])
    resumed = darter(*options, "--trials", 6)
    assert (resumed["flown"], resumed["rows"]) == (4 * 2 + 4, alone["rows"])
    assert darter(*options, "--trials", 6)["flown"] == 0


def test_another_seed_or_picture_is_flown_afresh(darter, tmp_path):
    picture = tmp_path / "room.png"
    options = ("sweep", "--vary", f"scene.background={picture}", "--trials", 1, "--jobs", 1)
    for grey, seed, flown in ((200, 0, 1), (200, 0, 0), (200, 1, 1), (100, 1, 1)):
        cv2.imwrite(str(picture), np.full((64, 128), grey, np.uint8))
        assert darter(*options, "--seed", seed, "--out", tmp_path)["flown"] == flown


def test_short_names():
    axes = ["speed_ratio=2", "body.speed_mps=3", "latency=0.01", "resolution=48x24", "fps=50"]
    [config] = Grid(Config(), axes).points.values()
    assert (config.prey.speed_mps, config.body.delay_s) == ((1.5, 1.5), 0.01)
    assert (config.camera.width, config.camera.height, config.camera.fps) == (48, 24, 50)
    spans = Grid(Config(), ["prey.range_m=[1,2],[2,3]"]).points.values()
    assert [config.prey.range_m for config in spans] == [(1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("variation", "cause"),
    [
        ("fps", "KEY=A,B,C"),
        ("fsp=50", "did you mean 'fps'"),
        ("speed_ratio= , ", "KEY=A,B,C"),
        ("camera.fsp=50", "camera.fps"),
        ("resolution=21,5", "camera.width"),
        ("speed_ratio=0", "above 0"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(refusal, tmp_path, variation, cause):
    assert cause in refusal("sweep", "--vary", variation, "--out", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_another_table_is_not_overwritten(refusal, tmp_path):
    (tmp_path / "sweep.csv").write_text("mine")
    assert "overwritten" in refusal(*SWEEP, "--out", tmp_path)


def test_a_malformed_cluster_address(refusal, tmp_path):
    pytest.importorskip("distributed")
    assert "scheduler's address" in refusal(
        *SWEEP, "--cluster", "tpc://127.0.0.1", "--out", tmp_path
    )
