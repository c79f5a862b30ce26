from pathlib import Path

import click

from darter.cli.options import FILE, NEW_FILE
from darter.cli.output import emit, json_option
from darter.errors import InputError
from darter.report.writing import REPORT, write_report


@click.command()
@click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False
)
@click.option(
    "--profile", "profiles", type=FILE, multiple=True, help="A saved profile; repeat to compare."
)
@click.option("--out", type=NEW_FILE, help=f"[default: FOLDER/{REPORT}]")
@json_option
def command(
    folder: Path | None, profiles: tuple[Path, ...], out: Path | None, as_json: bool
) -> None:
    """Draw a log, saved profiles or both as one HTML page that needs no network."""
    if not folder and not profiles:
        raise InputError("give a log's folder, or --profile FILE")
    out = out or (folder or Path()) / REPORT
    write_report(folder, out, profiles)
    emit(as_json, {"report": out, "bytes": out.stat().st_size}, f"Wrote {out}")
