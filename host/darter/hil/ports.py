"""Opens a serial port or a pyserial URL, and names the cause when no darter board answers."""

import errno
from contextlib import suppress
from time import perf_counter

import serial

from darter.errors import InputError, RunError
from darter.hil import client as link
from darter.hil.client import Client, Silence

DEFAULT_BAUD = 1_000_000
COMMON_BAUDS = (115_200, 230_400, 460_800, 576_000, 921_600, 1_000_000, 2_000_000, 3_000_000)

_LONGEST_PACKET = 20_000  # bytes, for a 160×120 frame
_PROBE_S = 0.12
_SLOW_ANSWER_S = 0.010  # FTDI's default timer is 16 ms; a prompt bridge takes 1 or 2


def open_port(name: str, baud: int) -> serial.SerialBase:
    try:
        port = serial.serial_for_url(name, baud, exclusive=True, do_not_open=True)
        if not name.startswith("rfc2217:"):  # which refuses a write timeout
            port.write_timeout = link.PATIENCE_S + _LONGEST_PACKET * link.BITS_PER_BYTE / baud
        port.open()
    except (OSError, ValueError) as error:
        raise InputError(_why_unopened(name, error)) from None
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)  # on Linux, this sets an FTDI latency timer to 1 ms
    return port


def _why_unopened(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.ENOENT:
        return (
            f"there is no port {name}: a target is desktop, emu:BOARD, a pyserial URL, "
            "or a port that `darter doctor` lists"
        )
    if code in (errno.EACCES, errno.EPERM):
        return (
            f"no permission to open {name}: join the group that owns it "
            "(often `sudo usermod -aG dialout $USER`), then log in again"
        )
    if code in (errno.EBUSY, errno.EAGAIN):
        return f"{name} is in use: close the serial monitor or other program that has it open"
    return f"cannot open {name} as a serial port: {error}"


def diagnose_silence(name: str, port: serial.SerialBase, client: Client) -> RunError:
    """Why a handshake got no answer."""
    if client.echoes:
        return RunError(f"{name} echoes what it is sent: its TX is wired to its RX, not to a board")
    text = client.heard.decode("ascii", "replace")
    if len(text) >= 4 and sum(" " <= c <= "~" or c in "\r\n\t" for c in text) > 0.9 * len(text):
        return RunError(
            f"{name} runs other firmware, which says {text.strip()[:40]!r}: "
            "put darter's on it with `darter flash`"
        )
    if baud := _answering_baud(port):
        return RunError(
            f"wrong baud rate: the board on {name} answers at {baud}, not {client.baud}. "
            f"Pass --baud {baud}"
        )
    if client.heard:
        return RunError(
            f"{name} sends bytes that are not darter's: it runs other firmware "
            "(use `darter flash`), or is at an unusual baud rate (pass --baud)"
        )
    return RunError(
        f"{name} is silent at every common baud rate: check that the board has power and "
        "darter's firmware, that TX and RX are crossed, and that the grounds are joined"
    )


def _answering_baud(port: serial.SerialBase) -> int | None:
    for baud in sorted(set(COMMON_BAUDS) - {port.baudrate}, reverse=True):
        with suppress(Silence, ValueError, serial.SerialException):  # or the bridge lacks the rate
            port.baudrate = baud
            Client(port, baud).ask("hello", patience_s=_PROBE_S)
            return baud
    return None


def latency_warnings(name: str, client: Client) -> list[str]:
    """Spots a bridge that holds short answers back, whatever the system and its driver."""
    for _ in range(4):
        started = perf_counter()
        answer = client.ask("hello")
        delay = answer.received_s - started - client.wire_s(len(answer.body))
        if delay < _SLOW_ANSWER_S:
            return []
    return [
        f"answers on {name} take {delay * 1e3:.0f} ms too long. On an FTDI bridge that is its "
        "latency timer: set it to 1 ms, in /sys/bus/usb-serial/devices/*/latency_timer or the "
        "driver's advanced settings"
    ]
