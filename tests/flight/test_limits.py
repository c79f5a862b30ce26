import pytest

from darter import Config
from darter.errors import InputError
from darter.flight._flight import Flight
from darter.flight.plan import pack_plan


@pytest.mark.parametrize("preset", ["dragonfly", "nano-drone"])
def test_the_presets_may_fly(preset):
    assert Flight(pack_plan(Config.preset(preset))).step(0).state == "disarmed"


@pytest.mark.parametrize(
    "setting",
    [
        "body.speed_mps=3.01",
        "guard.speed_mps=3.01",
        "guard.acceleration_mps2=7",
        "guard.yaw_rate=7",
        "guard.fence_m=[3, 10.01, 2]",
        "guard.fence_m=[0.5, 3, 2]",
        "guard.centre_m=[0, -21]",
        "guard.margin_m=0.05",
        "guard.response_s=0.05",
        "guard.takeoff_m=1.8",
        "guard.time_limit_s=121",
        "guard.lost_s=3",
        "guard.hover_s=11",
        "guard.enabled=false",
        "camera.fps=12",
    ],
)
def test_a_setting_beyond_the_limits_is_refused_by_name(setting):
    with pytest.raises(InputError, match=setting.partition("=")[0]):
        pack_plan(Config().with_settings([setting]))


@pytest.mark.parametrize(
    "command", [["export", "c"], *(["build", "--board", b] for b in ("crazyflie", "px4flow"))]
)
def test_nothing_is_written_for_a_refused_configuration(refusal, tmp_path, command):
    message = refusal(*command, "--out", tmp_path / "out", "--set", "body.speed_mps=4")
    assert "above the guard's limit of 3 m/s" in message
    assert not (tmp_path / "out").exists()


def test_a_bad_link_is_named_before_the_camera_and_the_keyboard(refusal):
    assert "not 'radio:/0'" in refusal("fly", "--link", "radio:/0")


def test_an_export_replaces_a_bundle_but_not_an_edited_adapter(darter, refusal, tmp_path):
    darter("export", "c", "--out", tmp_path)
    darter("export", "c", "--out", tmp_path, "--preset", "nano-drone")
    (tmp_path / "crazyflie/darter_app.c").write_text("/* mine */")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.[ch]")}
    assert "darter_app.c has been changed" in refusal("export", "c", "--out", tmp_path)
    assert before == {path: path.read_bytes() for path in before}
