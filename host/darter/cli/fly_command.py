"""darter fly"""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from darter.cli.options import FOLDER, tables_options
from darter.cli.output import emit, json_option
from darter.config import Config
from darter.tables import Tables


@click.command("fly")
@click.option("--link", required=True, metavar="URI", help="As in radio://0/80/2M/E7E7E7E7E7.")
@click.option("--source", metavar="camera:N", help="The receiver of the vehicle's camera.")
@click.option(
    "--camera-delay",
    type=click.IntRange(0, 200),
    default=0,
    metavar="MS",
    help="How much later than the gyro's readings the pictures arrive.",
)
@click.option("--log", type=FOLDER, help="A new folder.  [default: flight-DATE-TIME]")
@click.option("--check", is_flag=True, help="Run the pre-flight checks, and stop.")
@click.option("--dry-run", is_flag=True, help="Show the setpoints, and send none.")
@tables_options
@json_option
def command(
    link: str,
    source: str | None,
    camera_delay: int,
    log: Path | None,
    check: bool,
    dry_run: bool,
    config: Config,
    tables: Tables,
    as_json: bool,
) -> None:
    """Fly a Crazyflie indoors under the guard, for as long as you hold the space bar."""
    from darter.flight.laptop import check_vehicle, fly

    if check:
        checks = check_vehicle(config, tables, link, source)
        ready = all(c.passed for c in checks)
        lines = [f"{'ok  ' if c.passed else 'FAIL'} {c.name}: {c.detail}" for c in checks]
        emit(as_json, {"ready": ready, "checks": [c._asdict() for c in checks]}, "\n".join(lines))
        sys.exit(0 if ready else 1)
    log = log or Path(f"flight-{datetime.now():%Y%m%d-%H%M%S}")
    say = partial(click.echo, err=True)
    result = fly(
        config, tables, link, source, log, say, camera_delay_s=camera_delay / 1e3, dry_run=dry_run
    )
    outcome = f"Ended after {result['flight_s']:.1f} s" if result["flew"] else "Never armed"
    emit(as_json, result, f"{outcome} ({result['reason'].replace('_', ' ')}). The log is in {log}")
