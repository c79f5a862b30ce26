from pathlib import Path

import click

from darter.cli.output import emit, json_option
from darter.errors import InputError
from darter.hil.log import Log
from darter.report.log_page import add_record, log_page


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: FOLDER/report.html]"
)
@json_option
def command(folder: Path, out: Path | None, as_json: bool) -> None:
    """Draw a log as one HTML page that needs no network."""
    out = out or folder / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a page's name ends in .html")
    log = Log(folder)
    page = log_page(log)
    add_record(page, log)
    page.save(out)
    emit(as_json, {"report": out, "bytes": out.stat().st_size}, f"Wrote {out}")
