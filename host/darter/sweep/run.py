"""Runs what a sweep still lacks, and writes its table and plot."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from darter.errors import InputError
from darter.hunt import Score
from darter.progress import Progress, silent
from darter.report import figures
from darter.report.spreadsheet import as_text
from darter.sweep.grid import Grid
from darter.sweep.journal import Journal
from darter.sweep.plot import draw
from darter.sweep.workers import Batch, fingerprint, on_cluster, on_cores

JOURNAL, TABLE, PLOT = "sweep.jsonl", "sweep.csv", "sweep.png"
MAX_TRIALS = 20_000_000

_BATCH = 50


@dataclass(frozen=True)
class Sweep:
    grid: Grid
    scores: dict[tuple[str, ...], Score]
    flown: int  # in this run; the rest were in the journal

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for values, score in self.scores.items():
            row: dict[str, Any] = dict(zip(self.grid.axes, values, strict=True)) | score._asdict()
            row["success_low"], row["success_high"] = row.pop("interval")
            rows.append(row)
        return rows


def run_sweep(
    grid: Grid,
    folder: Path,
    trials: int,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Every point flies trials 0 to `trials` - 1 of the seed, so differences are paired."""
    total = trials * len(grid.points)
    if total > MAX_TRIALS:
        raise InputError(f"a sweep has at most {MAX_TRIALS:,} trials, not {total:,}")
    journal = _open_journal(folder)
    prints = {values: fingerprint(config, seed) for values, config in grid.points.items()}
    batches = []
    for mark, config in dict(zip(prints.values(), grid.points.values(), strict=True)).items():
        lacking = [index for index in range(trials) if index not in journal.outcomes[mark]]
        starts = range(0, len(lacking), _BATCH)
        batches += [Batch(mark, config, seed, lacking[at : at + _BATCH]) for at in starts]
    flown, due = 0, sum(len(batch.indices) for batch in batches)
    if batches:
        progress("Flying trials", total - due, total)
        for batch, outcomes in on_cluster(batches, cluster) if cluster else on_cores(batches, jobs):
            journal.add(batch.fingerprint, batch.indices, outcomes)
            flown += len(outcomes)
            progress("Flying trials", total - due + flown, total)
    scores = {
        values: Score.of(
            [each for index in range(trials) for each in journal.outcomes[mark][index]]
        )
        for values, mark in prints.items()
    }
    sweep = Sweep(grid, scores, flown)
    _write_table(sweep.rows(), folder / TABLE)
    figures.save(draw(grid, scores), folder / PLOT)
    return sweep


def _open_journal(folder: Path) -> Journal:
    for name in (TABLE, PLOT):
        if (folder / name).exists() and not (folder / JOURNAL).exists():
            raise InputError(f"{folder / name} would be overwritten: choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    return Journal(folder / JOURNAL)


def _write_table(rows: list[dict[str, Any]], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(as_text(v) if isinstance(v, str) else v for v in row.values())
