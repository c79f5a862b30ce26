"""`export c`, the two static libraries, and the Crazyflie adapter."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
NANO = ("--preset", "nano-drone", "--set", "guard.fence_m=[10, 10, 4]")
ARM = ["arm-none-eabi-gcc", "-mthumb", "-mfloat-abi=hard"]
CPUS = {
    "crazyflie": ["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfp16-format=ieee"],
    "pixhawk": ["-mcpu=cortex-m7", "-mfpu=fpv5-d16"],
}
STRICT = ["-std=gnu11", "-Os", "-Wall", "-Wmissing-braces", "-Wdouble-promotion", "-Werror"]

needs_arm_gcc = pytest.mark.skipif(not shutil.which(ARM[0]), reason="no arm-none-eabi-gcc")


@pytest.fixture(scope="module")
def bundle(darter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    darter("export", "c", "--out", folder, *NANO)
    return folder


@pytest.fixture(scope="module")
def app_layer(bundle, tmp_path_factory):
    """Flags that give the adapter the firmware's headers."""
    folder = tmp_path_factory.mktemp("headers")
    for name in re.findall(r'#include "(.+)"', (bundle / "crazyflie/darter_app.c").read_text()):
        if name != "darter.h":
            (folder / name).write_text('#include "app_layer.h"\n')
    return [f"-I{folder}", f"-I{HERE}", f"-I{bundle}", bundle / "crazyflie/darter_app.c"]


@pytest.fixture(scope="module")
def fly(bundle, app_layer):
    program = bundle / "app"
    sources = [*bundle.glob("*.c"), HERE / "app_layer.c"]
    subprocess.run(["cc", *app_layer, *sources, "-o", program], check=True)

    def run(mishap):
        result = subprocess.run([program, mishap], check=True, capture_output=True, text=True)
        return np.loadtxt(result.stdout.splitlines()), result.stderr

    return run


def test_the_app_flies_in_the_firmwares_axes(fly):
    setpoints, _ = fly("radio")
    assert setpoints[0, 0] == pytest.approx(620, abs=20)
    [(_, x, y, z, yaw_deg)] = setpoints[setpoints[:, 0] == 1450]
    assert y > 0.5 and x > 0.1 and z > 0.1 and yaw_deg < -5  # facing +y, the right is +x


@pytest.mark.parametrize("mishap", ["radio", "camera", "estimator"])
def test_the_app_stops_within_100_ms_and_lands(fly, mishap):
    setpoints, ending = fly(mishap)
    assert not setpoints[(setpoints[:, 0] >= 1600) & (setpoints[:, 0] < 3500), 1:].any()
    assert setpoints[-1, 1:] == pytest.approx([0, 0, -1 / 3, 0], abs=1e-3)
    assert ending == ("" if mishap == "estimator" else "motors off at 0.0 m")


@pytest.mark.parametrize("mishap", ["pilot", "planner", "tumble"])
def test_the_app_lets_go_at_once_and_leaves_the_motors_alone(fly, mishap):
    setpoints, ending = fly(mishap)
    assert (setpoints[-1, 0], ending) == (1495, "")


@needs_arm_gcc
def test_the_bundle_compiles_under_the_crazyflies_flags(bundle, app_layer, tmp_path):
    sources = [*app_layer, *bundle.glob("*.c")]
    subprocess.run([*ARM, *CPUS["crazyflie"], *STRICT, "-c", *sources], cwd=tmp_path, check=True)


@pytest.fixture(scope="module", params=CPUS)
def library(request, darter, tmp_path_factory):
    return darter("build", "--board", request.param, "--out", tmp_path_factory.mktemp("lib"), *NANO)


def test_a_library_fits_what_a_crazyflie_app_is_left(library):
    """With the user's frame."""
    assert 4096 < library["ram_bytes"] + 64 * 64 < 36_000
    assert library["flash_bytes"] < 720_000


@pytest.mark.parametrize(("spare", "accepted"), [(304, True), (292, False)])
def test_the_app_does_not_compile_with_too_small_a_stack(library, app_layer, spare, accepted):
    words = f"-DCONFIG_APP_STACKSIZE={(library['stack_bytes'] + spare) // 4}"
    headers = f"-I{Path(library['header']).parent}"
    result = subprocess.run(
        ["cc", "-E", words, headers, *app_layer], capture_output=True, text=True
    )
    assert ("raise CONFIG_APP_STACKSIZE" not in result.stderr) == accepted


@needs_arm_gcc
def test_gcc_links_a_library_with_no_complaint_about_its_abi(library, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include "darter.h"\n'
        "int main(void) { return darter_start() + (int)darter_step(0, true).yaw_rate; }\n"
    )
    flags = [*CPUS[library["board"]], *STRICT, f"-I{Path(library['header']).parent}"]
    link = ["main.c", library["library"], "-nostartfiles", "-Wl,-e,main,--fatal-warnings"]
    subprocess.run([*ARM, *flags, *link], cwd=tmp_path, check=True)
