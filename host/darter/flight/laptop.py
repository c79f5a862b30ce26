"""`darter fly` from end to end: the link, the camera, the checks, the flight and its log."""

import csv
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from darter.config import Config
from darter.errors import InputError, RunError
from darter.flight import keyboard
from darter.flight._flight import Setpoint
from darter.flight.crazyflie import Pose, check_uri, connect
from darter.flight.plan import pack_plan
from darter.flight.preflight import Check, preflight
from darter.flight.session import Eye, Session
from darter.hil.log_writer import check_unused
from darter.hil.recorder import record
from darter.hil.sources import open_source
from darter.hil.targets import open_target
from darter.hunt import check_fit
from darter.tables import Tables

FLIGHT_LOG = "flight.csv"
COLUMNS = (
    *("time_s", "state", "reason"),
    *("velocity_x", "velocity_y", "velocity_z", "yaw_rate"),
    *("x", "y", "z", "roll", "pitch", "yaw"),
)

_READOUT_S = 0.25  # between the lines of a dry run

Say = Callable[[str], None]


class _Narrator:
    """Logs each setpoint, and tells the operator of each change. A landing outranks both."""

    def __init__(self, file: TextIO, say: Say, dry_run: bool) -> None:
        self._rows, self._say, self._dry_run = csv.writer(file, lineterminator="\n"), say, dry_run
        self._rows.writerow(COLUMNS)
        self._status, self._said_s = "disarmed", 0.0

    def __call__(self, time_s: float, setpoint: Setpoint, pose: Pose) -> None:
        numbers = (*setpoint.velocity, setpoint.yaw_rate, *pose.position, *pose.attitude)
        status = f"{setpoint.state}: {setpoint.reason}".removesuffix(": none").replace("_", " ")
        with suppress(OSError):  # a full disk also fails the frames' log, which ends the flight
            figures = [f"{number:z.4f}" for number in numbers]
            self._rows.writerow([f"{time_s:.4f}", setpoint.state, setpoint.reason, *figures])
        with suppress(OSError):
            if self._dry_run and time_s > self._said_s + _READOUT_S:
                self._said_s = time_s
                readout = "would fly {:+z.2f} {:+z.2f} {:+z.2f} m/s and turn {:+z.2f} rad/s, "
                place = "at {:+z.2f} {:+z.2f} {:+z.2f} m"
                self._say(f"{status:24} {(readout + place).format(*numbers)}")
            elif status != self._status:
                self._say(status)
        self._status = status


@contextmanager
def _landing_on_signals(session: Session) -> Iterator[None]:
    """A closed terminal or a `kill` would otherwise leave the vehicle to fall."""
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    with ExitStack() as stack:
        for number in (signal.Signals[name] for name in names if hasattr(signal, name)):
            usual = signal.signal(number, lambda *_: session.stop("interrupted"))
            stack.callback(signal.signal, number, usual)
        yield


def _refuse_unflyable(config: Config, tables: Tables, link: str, source: str | None) -> str:
    pack_plan(config)
    check_fit(config, tables)
    check_uri(link)
    if not source or not source.startswith("camera:"):
        raise InputError("flying needs live pictures from the vehicle: give --source camera:N")
    return source


def check_vehicle(config: Config, tables: Tables, link: str, source: str | None) -> list[Check]:
    """The pre-flight checks alone."""
    source = _refuse_unflyable(config, tables, link, source)
    with open_source(source, tables, config) as camera, connect(link) as vehicle:
        return preflight(config, vehicle, camera)


def fly(
    config: Config,
    tables: Tables,
    link: str,
    source: str | None,
    log: Path,
    say: Say,
    *,
    camera_delay_s: float = 0.0,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Nothing skips the checks. On a dry run, which cannot move the vehicle, they may fail."""
    source = _refuse_unflyable(config, tables, link, source)
    check_unused(log)
    with ExitStack() as stack:
        operator = stack.enter_context(keyboard.open_keyboard())
        camera = stack.enter_context(open_source(source, tables, config))
        vehicle = stack.enter_context(connect(link))
        checks = preflight(config, vehicle, camera)
        failures = "; ".join(
            f"{check.name}: {check.detail}" for check in checks if not check.passed
        )
        if failures and not (dry_run and vehicle.poses and vehicle.spins and vehicle.healths):
            raise RunError(f"the pre-flight checks failed. {failures}")
        for line in (
            *camera.warnings,
            f"Checks failed. {failures}" if failures else "Checks passed.",
        ):
            say(line)
        target = stack.enter_context(open_target("desktop", tables))
        about: dict[str, Any] = {
            "source": source,
            "link": link,
            "dry_run": dry_run,
            "checks": checks,
        }
        recorder = stack.enter_context(record(target, log, config, **about))
        file = stack.enter_context((log / FLIGHT_LOG).open("x", buffering=1, encoding="utf-8"))
        session = Session(config, vehicle, operator, _Narrator(file, say, dry_run), dry_run)
        stack.enter_context(_landing_on_signals(session))
        say(keyboard.HELP)
        result = session.fly(Eye(camera.items, vehicle, recorder, camera_delay_s).look)
        recorder.note("flight", **result)
        return result | {"frames": recorder.tally.frames, "dry_run": dry_run, "log": log}
