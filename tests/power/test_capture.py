"""Live capture, through the real ppk2-api, from a stand-in for the meter's serial port."""

import numpy as np
import pytest
import serial

pytest.importorskip("ppk2_api")

START, STOP, POWER, REGULATOR, MODE, METADATA = 0x06, 0x07, 0x0C, 0x0D, 0x11, 0x19


class Meter:
    """Gives 36 mA while D0 is high, for 100 samples in 500, and loses samples 1,010 to 1,014."""

    port = "meter"

    def __init__(self):
        self.commands, self.pending = [], b""

    def write(self, data):
        self.commands.append(tuple(data))
        if data[0] == METADATA:
            self.pending = b"Calibrated: 0\nR3: 1.0\nGS3: 0.0\nEND\n"
        elif data[0] == START:
            ticks = np.delete(np.arange(6000), range(1010, 1015))
            high = ticks % 500 >= 400
            words = np.where(high, 820, 205) | 3 << 14 | ticks % 64 << 18 | high << 24
            self.pending = words.astype("<u4").tobytes()

    def read(self, count):
        count = min(count, 1001)
        data, self.pending = self.pending[:count], self.pending[count:]
        return data

    in_waiting = property(lambda self: len(self.pending))

    def close(self, *_):
        self.pending = b""

    reset_input_buffer = __enter__ = __exit__ = close


@pytest.fixture
def meter(monkeypatch):
    meter = Meter()
    monkeypatch.setattr(serial, "Serial", lambda *_, **__: meter)
    return meter


def options(tmp_path):
    return "power", tmp_path / "a.ppk2", "--capture", "meter", "--volts", 3, "--seconds", 0.05


def test_capture_measures_without_supplying(darter, refusal, meter, tmp_path):
    result = darter(*options(tmp_path))
    assert result["active_current_ma"] == pytest.approx(1e3 * 820 * 4 * 1.8 / 163840)
    assert (result["fps"], result["gaps"], result["gap_s"]) == pytest.approx((200, 1, 5e-5))
    assert (MODE, 1) in meter.commands and (MODE, 2) not in meter.commands
    assert meter.commands[-1] == (STOP,)
    assert "new file" in refusal(*options(tmp_path))


def test_supply_sets_the_voltage_first_and_ends_off(darter, meter, tmp_path):
    darter(*options(tmp_path), "--supply")
    order = [command[0] for command in meter.commands]
    assert order.index(REGULATOR) < order.index(MODE) < order.index(POWER)
    assert meter.commands[-1] == (POWER, 0)
