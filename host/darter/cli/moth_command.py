"""`darter moth`: learning from a few examples."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import click

from darter.brains.moth import Moth
from darter.brains.moth.design import PRESETS
from darter.brains.moth.lesson import examine, give_lesson, naive_moth
from darter.brains.moth.samples import read_samples
from darter.cli.options import FILE, FOLDER, NEW_FILE, force_option, refuse_to_replace, seed_option
from darter.cli.output import emit, json_option, progress_display
from darter.errors import InputError, RunError
from darter.report.spreadsheet import as_text


@click.group(name="moth")
def command() -> None:
    """Learn images or odours from a few examples, as a moth does."""


def _image_shape(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    if not (size := re.fullmatch(r"(\d+)[x×](\d+)", text.lower())):
        raise InputError(f"--image takes a width and a height, as in 28x28, not {text!r}")
    return int(size[2]), int(size[1])


@command.command()
@click.option("--train", type=FILE, required=True, help="Rows that end in a label, or IDX images.")
@click.option("--test", type=FILE, help="Samples to score it on, in either form.")
@click.option("--shots", type=click.IntRange(min=1), help="Examples a class.  [default: all]")
@seed_option
@click.option("--preset", type=click.Choice(list(PRESETS)), help="[default: to suit the examples]")
@click.option("--image", metavar="WxH", help="Read each row as an image of this size.")
@click.option("--load", type=FILE, help="Go on teaching a saved moth.")
@click.option("--save", type=NEW_FILE, help="A model to write.")
@force_option
@click.option("--target", help="Learn and recall on a board: emu:BOARD, a port or a URL.")
@click.option("--baud", type=click.IntRange(min=1), help="Of the board's link.")
@click.option("--out", type=FOLDER, help="A folder for report.html.")
@json_option
def learn(
    train: Path,
    test: Path | None,
    shots: int | None,
    seed: int,
    preset: str | None,
    image: str | None,
    load: Path | None,
    save: Path | None,
    force: bool,
    target: str | None,
    baud: int | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Teach a moth in one pass, and score it."""
    if not (test or save):
        raise InputError("give --test to score the moth, or --save to keep it")
    if load and (preset or image):
        raise InputError("a saved moth has its own preset and image size: leave those options out")
    if not (load and save and save.resolve() == load.resolve()):
        refuse_to_replace(save, force)
    if load:
        moth = Moth.load(load)
        examples = read_samples(train, *moth.expects).draw(shots, seed)
    else:
        examples = read_samples(train, _image_shape(image)).draw(shots, seed)
        moth, preset = naive_moth(examples, preset, seed)
    tested = read_samples(test, *moth.expects) if test else None
    with progress_display() as progress:
        link = {"baud": baud} if baud else {}
        lesson = give_lesson(moth, examples, tested, target, progress, **link)
    result = lesson.summary() | {"preset": preset, "target": target or "desktop"}
    lines = _describe(result, on_board=bool(target))
    if save and not moth.mismatches:
        moth.save(save)
        lines.append(f"Saved {save}.")
    if out:
        from darter.brains.moth.report import save_report

        save_report(lesson, train.name, out / "report.html")
        lines.append(f"Drew {out / 'report.html'}.")
    emit(as_json, result, "\n".join(lines))
    if moth.mismatches:
        raise RunError(f"{target} does not give the desktop's bits, so nothing was saved")


def _describe(result: dict[str, Any], on_board: bool) -> list[str]:
    lines = [f"Taught {result['taught']:,} examples; it knows {len(result['classes'])} classes."]
    if result["preset"]:
        lines[0] += f" Preset: {result['preset']}."
    if result["accuracy"] is not None:
        lines.append(f"Accuracy: {result['accuracy']:.1%} of {result['tested']:,}.")
    if result["never_taught"]:
        lines.append(f"Counted wrong, as never taught: {', '.join(result['never_taught'][:10])}.")
    if on_board:
        lines.append(f"{result['target']} differed from the desktop {result['mismatches']} times.")
    return lines


@command.command()
@click.argument("model", type=FILE)
@click.argument("file", type=FILE)
@json_option
def recall(model: Path, file: Path, as_json: bool) -> None:
    """Name the class of each sample in FILE, which needs no labels."""
    moth = Moth.load(model)
    exam = examine(moth, read_samples(file, *moth.expects))
    scores = exam.scores.round(3).tolist()
    result = {"classes": exam.answers, "scores": scores}
    text = io.StringIO()
    names = [as_text(name or "") for name in exam.answers]
    csv.writer(text, lineterminator="\n").writerows(
        [("class", "score"), *zip(names, scores, strict=True)]
    )
    labelled = exam.samples.labels is not None
    emit(as_json, result | (exam.summary() if labelled else {}), text.getvalue().rstrip("\n"))
