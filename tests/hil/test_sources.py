import os
import time

import cv2
import numpy as np
import pytest
from PIL import Image

from darter.errors import RunError
from darter.hil.log import Log
from darter.hil.messages import SENSE
from darter.hil.sources import open_source
from hil.rigs import SMALL, config_of, speck_frames, tables_of

CLEAN = speck_frames(12)
LARGE = CLEAN.repeat(4, 1).repeat(4, 2)
COLOUR = LARGE[..., None].repeat(3, 3)


def read(path, **options):
    with open_source(str(path), tables_of(), config_of(), **options) as source:
        samples = list(source.items)
    frames = np.array([np.frombuffer(sample.data, np.uint8) for sample in samples])
    return frames.reshape(-1, 21, 21), samples, source


def interval_us(sample):
    return int(np.frombuffer(sample.sense, SENSE)["dt_us"][0])


def write_video(path, frames, codec="FFV1"):
    height, width = frames.shape[1:3]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 50, (width, height))
    for frame in frames:
        writer.write(frame)
    writer.release()


@pytest.mark.parametrize(
    "stack",
    [
        CLEAN,
        LARGE,
        COLOUR,
        LARGE[..., None],
        np.concatenate([COLOUR, np.full_like(COLOUR[..., :1], 255)], 3),
        np.asfortranarray(LARGE),
        (LARGE.astype(np.uint16) * 257).astype(">u2"),
        LARGE / 255,
        LARGE.astype(np.float32),
        LARGE.astype(np.int64),
        np.pad(LARGE, ((0, 0), (30, 30), (0, 0))),
        np.pad(LARGE, ((0, 0), (0, 0), (40, 40))),
    ],
    ids=lambda stack: f"{stack.dtype}{stack.shape}",
)
def test_a_stack_in_any_form_gives_the_same_frames(stack, tmp_path):
    np.save(tmp_path / "stack.npy", stack)
    assert np.array_equal(read(tmp_path / "stack.npy")[0], CLEAN)


def test_twelve_bit_pixels_get_a_hint_and_then_their_range(tmp_path):
    np.save(tmp_path / "stack.npy", np.rint(LARGE / 255 * 4095).astype(np.uint16))
    assert "--bits 12" in read(tmp_path / "stack.npy")[2].warnings[0]
    assert np.array_equal(read(tmp_path / "stack.npy", bits=12)[0], CLEAN)


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".pgm"])
@pytest.mark.parametrize(
    "stack", [LARGE, COLOUR, LARGE.astype(np.uint16) * 257], ids=["8", "rgb", "16"]
)
def test_a_folder_is_read_in_natural_order(stack, suffix, tmp_path):
    folder = tmp_path / "Libellen ü 蜻蜓"
    folder.mkdir()
    for i, picture in enumerate(stack):
        Image.fromarray(picture).save(folder / f"frame{i}{suffix}")
    (folder / "._frame0.png").write_bytes(b"a resource fork")
    (folder / "notes.txt").write_text("not a frame")
    frames, samples, _ = read(folder, fps=100)
    assert np.array_equal(frames, CLEAN)
    assert (samples[3].time_s, interval_us(samples[3])) == (0.03, 10_000)


def test_pages_of_a_tiff_and_a_phones_orientation(tmp_path):
    first, *rest = map(Image.fromarray, LARGE)
    first.save(tmp_path / "pages.tiff", save_all=True, append_images=rest)
    assert np.array_equal(read(tmp_path / "pages.tiff")[0], CLEAN)
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned a quarter clockwise
    Image.fromarray(np.rot90(LARGE[0])).save(tmp_path / "phone.png", exif=exif)
    assert np.array_equal(read(tmp_path / "phone.png")[0], CLEAN[:1])


@pytest.mark.parametrize("name", ["vidéo 蜻蜓 100%d.mkv", os.fsdecode(b"latin\xe9.mkv")])
def test_a_portrait_video_under_any_name(name, tmp_path):
    write_video(tmp_path / "plain.mkv", np.pad(COLOUR, ((0, 0), (40, 40), (0, 0), (0, 0))))
    frames, samples, source = read((tmp_path / "plain.mkv").rename(tmp_path / name))
    assert np.array_equal(frames, CLEAN)
    assert [interval_us(sample) for sample in samples] == [20_000] * 12
    assert "central 84×84 of 84×164" in source.warnings[0]


def test_colour_has_the_same_weights_in_videos_and_stacks(tmp_path):
    red = np.zeros_like(COLOUR)
    red[..., 0] = 255
    np.save(tmp_path / "red.npy", red)
    write_video(tmp_path / "red.mkv", np.ascontiguousarray(red[..., ::-1]))
    assert read(tmp_path / "red.npy")[0].max() == read(tmp_path / "red.mkv")[0].max() == 76


def test_a_variable_rate_gives_each_frame_its_own_interval(tmp_path):
    first, *rest = map(Image.fromarray, LARGE[::3])
    first.save(
        tmp_path / "uneven.gif", save_all=True, append_images=rest, duration=[20, 70, 30, 20]
    )
    samples = read(tmp_path / "uneven.gif")[1]
    assert [sample.time_s for sample in samples] == [0, 0.02, 0.09, 0.12]
    assert [interval_us(sample) for sample in samples[1:]] == [20_000, 70_000, 30_000]
    assert read(tmp_path / "uneven.gif", fps=1000)[1][3].time_s == 0.003


def test_a_video_that_ends_early_is_noticed(tmp_path):
    path = tmp_path / "cut.avi"
    write_video(path, np.random.default_rng(0).integers(0, 255, COLOUR.shape, np.uint8), "MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "of the 0.24 s that it claims" in read(path)[2].warnings[-1]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("clip.mp4", b"", "as a video"),
        ("clip.mp4", b"not a video" * 99, "as a video"),
        ("notes.txt", b"some notes\n" * 999, "as a video"),
        ("frame.png", b"\x89PNG broken", "as an image"),
        ("huge.pgm", b"P5 9000 9000 255 ", "64 megapixels"),
        ("stack.npy", b"", "as a .npy"),
        ("stack.npy", b"\x93NUMPY\x01\x00\x06\x00{'a':(", "as a .npy"),
        ("stack.npy", np.array([{"a": 1}]), "as a .npy"),
        ("stack.npy", np.zeros((0, 21, 21)), "no samples"),
        ("stack.npy", np.zeros((21, 21)), "(n, height, width)"),
        ("stack.npy", np.zeros((21, 21, 3), np.uint8), "one colour picture"),
        ("stack.npz", b"PK\x03\x04", "save one array with numpy.save"),
        ("stack.npy", np.full((2, 21, 21), np.nan), "must lie in"),
        ("stack.npy", np.full((2, 21, 21), "a"), "must be numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_source_is_refused_before_a_log_is_made(
    name, contents, message, refusal, tmp_path
):
    path = tmp_path / name
    path.write_bytes(contents) if isinstance(contents, bytes) else np.save(path, contents)
    assert message in refusal("hil", "--source", path, "--log", tmp_path / "log", *SMALL)
    assert not (tmp_path / "log").exists()


def test_sources_that_are_not_there(refusal, tmp_path):
    assert "there is no file" in refusal("hil", "--source", tmp_path / "gone.mp4")
    assert "neither a log nor images" in refusal("hil", "--source", tmp_path)
    assert "--fps" in refusal("hil", "--source", tmp_path, "--fps", "nan")
    assert "camera:0" in refusal("hil", "--source", "camera:front")


class FakeCamera:
    """Agrees to any rate and delivers about 100 frames/s, each as bright as its number."""

    present, frames = True, 10**6

    def __init__(self, number):
        self.count = 0

    def isOpened(self):
        return self.present

    def read(self):
        time.sleep(0.01)
        self.count += 1
        return self.count < self.frames, np.full((48, 64, 3), self.count % 256, np.uint8)

    def set(self, name, value):
        return True

    def get(self, name):
        return 200 if name == cv2.CAP_PROP_FPS else 0

    def release(self):
        pass


@pytest.fixture
def camera(monkeypatch):
    fake = type("Camera", (FakeCamera,), {})
    monkeypatch.setattr(cv2, "VideoCapture", fake)
    monkeypatch.setattr("darter.hil.sources.camera._MEASURING_S", 0.1)
    return fake


def test_a_camera_gives_its_newest_frame_with_the_real_interval(camera):
    with open_source("camera:0", tables_of(), config_of()) as source:
        samples = filter(None, source.items)
        first = next(samples)
        time.sleep(0.2)
        second = next(samples)
    assert source.fps <= 100
    assert "not 200" in source.warnings[0]
    assert second.skipped == second.data[0] - first.data[0] - 1 > 0
    assert interval_us(second) == pytest.approx(1e6 * (second.time_s - first.time_s), abs=1)


@pytest.mark.parametrize("mode", [(), ("--realtime",)])
def test_a_camera_is_logged(mode, camera, darter, tmp_path):
    result = darter("hil", "--source", "camera:0", "--frames", 10, "--log", tmp_path, *mode, *SMALL)
    log = Log(tmp_path)
    assert len(log) == result["frames"] > 0
    assert np.all(np.diff(log.time_s) >= 0.009)


def test_a_camera_that_is_absent_or_unplugged_is_reported(camera, refusal):
    camera.frames = 20
    with pytest.raises(RunError, match="unplugged"):
        read("camera:0")
    camera.present = False
    assert "cannot open camera 0" in refusal("hil", "--source", "camera:0")
