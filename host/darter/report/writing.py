"""A whole report: a log, saved profiles, or both."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from darter.errors import InputError
from darter.hil import log_format
from darter.hil.log import Log
from darter.profile.record import Profile
from darter.report.log_page import add_record, log_page
from darter.report.page import Fact, Page
from darter.report.profiles import MOST, add_profiles

REPORT = "report.html"


def write_report(
    folder: Path | None,
    out: Path,
    profile_files: Sequence[Path] = (),
    more_facts: Iterable[Fact] = (),
) -> None:
    """Draws the folder's log, and the profiles given or else any profile*.json in the folder."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a page's name ends in .html")
    files = profile_files or (sorted(folder.glob("profile*.json")) if folder else [])
    if len(files) > MOST:
        raise InputError(f"a page compares at most {MOST} profiles: choose them with --profile")
    stems_differ = len({file.stem for file in files}) == len(files)
    profiles = {file.stem if stems_differ else str(file): Profile.load(file) for file in files}
    logged = folder and (not profiles or (folder / log_format.ABOUT).exists())
    log = Log(folder) if folder and logged else None
    page = (
        Page("The cost of a frame", ", ".join(profiles))
        if log is None
        else log_page(log, more_facts)
    )
    add_profiles(page, profiles)
    if log is not None:
        add_record(page, log)
    page.save(out)
