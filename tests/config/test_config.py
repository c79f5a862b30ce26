from math import radians, tan

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from darter import Config, Controller, InputError
from darter.config import PRESETS

LAB = 'preset = "nano-drone"\nmode = "avoid"\n[camera]\nwidth = 48\n[body]\nspeed_mps = 1\n'


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "lab.toml"
    path.write_bytes(text.encode(encoding))
    return Config.load(path)


def test_a_file_overrides_its_preset(tmp_path):
    config = load(tmp_path, LAB)
    assert (config.mode, config.camera.width, config.camera.height) == ("avoid", 48, 64)
    assert (config.body.speed_mps, config.body.turn_limit) == (1, 3)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LAB.replace("\n", "\r\n"), "utf-8-sig"),
        (LAB.replace("[camera]\nw", "[Camera]\nW"), "utf-8"),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == load(tmp_path, LAB)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camera]\nwidht = 32", "did you mean 'camera.width'"),
        ("[camra]\nwidth = 32", "did you mean 'camera'"),
        ("fps = 100", "camera.fps"),
        ('preset = "nanodrone"', "did you mean 'nano-drone'"),
        ("[camera]\nwidth = 500", "camera.width = 500.*160"),
        ("[camera]\nfps = nan", "finite"),
        ("[camera]\nfps = true", "camera.fps"),
        ("[body]\nspeed_mps = true", "body.speed_mps"),
        ("[body]\nspeed_mps = 1,5", "not valid TOML.*line 2"),
        ("[prey]\nrange_m = [2, 1]", "low, high"),
        ('mode = "chase"', "'intercept' or 'avoid'"),
        ("[camera]\nwidth = 21\nfov_deg = 120", "top to bottom"),
        ("# nothing yet", "no settings"),
        ("camera = 3", "camera"),
        ("format = 2", "format"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"lab\.toml: .*{message}"):
        load(tmp_path, text)


def test_other_encodings_are_named(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        load(tmp_path, LAB, "utf-16")


def test_files_are_found_from_the_configuration(tmp_path):
    config = load(tmp_path, '[prey]\nfile = "t.csv"\n[scene]\nbackground = "room.png"')
    assert (config.prey.file, config.scene.background) == (
        tmp_path / "t.csv",
        str(tmp_path / "room.png"),
    )


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_makes_a_controller(name):
    config = Config.preset(name)
    assert Controller(config).shape.width == config.camera.width


@given(
    st.integers(21, 160), st.integers(21, 120), st.floats(20, 140), st.floats(10, 1000),
    st.floats(0, 0.5), st.floats(0, 2), st.floats(0.01, 20),
    st.sampled_from(["dragonfly", "paper", "pursuit", "proportional"]),
)  # fmt: skip
def test_every_valid_configuration_makes_tables(width, height, fov, fps, delay, lag, speed, name):
    assume(height * tan(radians(fov / 2)) <= width * tan(radians(70)))
    camera = {"width": width, "height": height, "fov_deg": fov, "fps": fps}
    body = {"delay_s": delay, "lag_s": lag, "speed_mps": speed}
    config = Config().updated({"camera": camera, "body": body, "brain": {"controller": name}})
    assert Controller(config).shape.input_bytes == width * height
