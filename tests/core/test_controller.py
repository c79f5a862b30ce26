import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from darter import Config, Controller, InputError, Tables
from darter.sim import World

FRAME = np.full((64, 64), 200, np.uint8)


@pytest.fixture(scope="module")
def flight():
    config = Config().with_settings(["scene.background=clutter"])
    trial, controller, steps = World(config).trial(0, 0), Controller(config), []
    while not trial.done:
        frame, gyro = trial.sense()
        command = controller.step(frame, gyro)
        steps.append((frame, gyro, command))
        trial.advance(command.yaw_rate, command.pitch_rate)
    frames, gyros, commands = zip(*steps, strict=True)
    assert any(command.tracking for command in commands)
    return np.array(frames), np.array(gyros), list(commands)


def test_run_gives_what_step_gives_and_reset_forgets(flight):
    frames, gyros, commands = flight
    controller = Controller(Config())
    assert controller.run(frames, gyros) == commands
    controller.reset()
    assert controller.run(frames, gyros, dt=0.005) == commands
    assert pickle.loads(pickle.dumps(commands)) == commands


def test_frames_replayed_in_a_new_process_give_the_same_commands(flight, tmp_path):
    frames, gyros, commands = flight
    np.savez(tmp_path / "flight.npz", frames=frames, gyro=gyros)
    script = (
        "import sys, numpy, darter\n"
        "commands = darter.Controller(darter.Config()).run(**numpy.load(sys.argv[1]))\n"
        "assert 'darter.sim' not in sys.modules\n"
        "sys.stdout.buffer.write(b''.join(map(bytes, commands)))"
    )
    replayed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "flight.npz"])
    assert replayed == b"".join(map(bytes, commands))


def test_memory_layout_does_not_matter(flight):
    frames, gyros, commands = flight
    controller = Controller(Config())
    stepped = [controller.step(np.asfortranarray(f), g) for f, g in zip(frames, gyros, strict=True)]
    assert stepped == commands


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"frame": FRAME[:21]}, r"\(64, 64\).*\(21, 64\)"),
        ({"frame": np.dstack([FRAME] * 3)}, "shape"),
        ({"frame": FRAME / 255}, "uint8"),
        ({"frame": None}, "uint8"),
        ({"gyro": (0, np.nan, 0)}, "finite"),
        ({"gyro": (np.inf, 0, 0)}, "finite"),
        ({"gyro": (0, 0, 500)}, "rad/s"),
        ({"gyro": (0, 0)}, "three rates"),
        ({"gyro": 1.0}, "three rates"),
        ({"dt": "soon"}, "dt"),
        ({"dt": 0}, "dt"),
        ({"dt": np.nan}, "dt"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(arguments, cause):
    controller = Controller(Config())
    before = controller.state.copy()
    with pytest.raises(InputError, match=cause):
        controller.step(**{"frame": FRAME} | arguments)
    assert np.array_equal(controller.state, before)


def test_a_stack_needs_a_gyro_row_a_frame():
    with pytest.raises(InputError, match="each of the 2 frames"):
        Controller(Config()).run(np.array([FRAME] * 2), np.zeros((3, 3)))


BLOCK = Controller(Config()).tables.block


@given(st.integers(0, 8 * len(BLOCK) - 1))
def test_any_flipped_bit_in_a_table_is_refused(bit):
    damaged = bytearray(BLOCK)
    damaged[bit // 8] ^= 1 << bit % 8
    with pytest.raises(InputError, match=r"damaged|not a darter"):
        Tables(bytes(damaged))


def test_tables_survive_a_file_and_name_their_faults(tmp_path):
    path, body = tmp_path / "brain.drt", Tables(BLOCK).body
    Tables(BLOCK).save(path)
    assert Tables.load(path).block == BLOCK
    path.write_bytes(BLOCK[:-4])
    with pytest.raises(InputError, match=r"brain\.drt.*length"):
        Tables.load(path)
    for brain, version, content, cause in [
        ("dragonfly", 99, body, "newer"),
        ("beetle", 1, body, "does not have"),
        ("dragonfly", 1, bytes(len(body)), "limits"),
    ]:
        with pytest.raises(InputError, match=cause):
            Tables.wrap(brain, version, content)
