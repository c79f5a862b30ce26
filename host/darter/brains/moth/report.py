"""A lesson as one page: what was taught, what each layer made of it, and what was confused."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from darter.brains.moth.lesson import Exam, Lesson
from darter.report import figures
from darter.report.page import Fact, Page

_SHOWN_CLASSES = 12
_LABELLED_CLASSES = 30


def save_report(lesson: Lesson, title: str, path: Path) -> None:
    moth, summary = lesson.moth, lesson.summary()
    page = Page(title, "MothNet, taught in one pass")
    facts = [
        Fact("Taught", f"{summary['taught']:,}", f"examples; it knows {len(moth.classes)} classes"),
        Fact("Memory", f"{moth.tables.shape.learned_bytes / 1024:.0f} KiB", "of synapses"),
    ]
    if lesson.exam:
        facts.insert(0, Fact("Accuracy", f"{summary['accuracy']:.1%}", f"of {summary['tested']:,}"))
    page.facts(facts)
    page.heading("Layer by layer")
    page.figure(
        _layers(lesson),
        "An example of each class, the antennal lobe's rates, and the Kenyon cells that fired.",
    )
    if lesson.exam:
        page.heading("What it confuses")
        page.figure(_confusion(lesson.exam, moth.classes), "Each row sums to 100%.")
    page.save(path)


def _square(axes: Axes, values: np.ndarray, colours: str) -> None:
    side = int(np.ceil(np.sqrt(len(values))))
    grid = np.pad(values.astype(float), (0, side * side - len(values)), constant_values=np.nan)
    axes.imshow(grid.reshape(side, side), cmap=colours, interpolation="nearest")


def _layers(lesson: Lesson) -> Figure:
    names, firsts = np.unique(lesson.examples.labelled(), return_index=True)
    samples = lesson.examples.values[firsts[:_SHOWN_CLASSES]]
    traces = lesson.moth.trace(samples)
    with figures.drawing(11, 3.9) as figure:
        grid = figure.subplots(3, len(samples), squeeze=False)
        for i, (top, middle, bottom) in enumerate(grid.T):
            if samples.ndim == 3:
                top.imshow(samples[i], cmap="Greys", interpolation="nearest")
            else:
                top.stairs(samples[i], fill=True, color=figures.INK)
            top.set_title(figures.literal(names[i][:14]), loc="center")
            _square(middle, traces.rates[i], "RdBu_r")
            _square(bottom, traces.fired[i], "Greys")
        for axes in grid.flat:
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(False)
        for axes, layer in zip(grid[:, 0], ("input", "lobe", "Kenyon"), strict=True):
            axes.set_ylabel(layer)
    return figure


def _confusion(exam: Exam, classes: list[str]) -> Figure:
    truths, rows = np.unique(exam.samples.labelled(), return_inverse=True)
    answers = [*sorted(classes), *([None] if None in exam.answers else [])]
    columns = {answer: i for i, answer in enumerate(answers)}
    counts = np.zeros((len(truths), len(answers)))
    np.add.at(counts, (rows, np.array([columns[answer] for answer in exam.answers])), 1)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    with figures.drawing(10, 5.5) as figure:
        axes = figure.subplots()
        axes.imshow(np.sqrt(shares), cmap="GnBu", vmin=0, vmax=10, interpolation="nearest")
        axes.set(xlabel="answer", ylabel="truth")
        axes.grid(False)
        if max(shares.shape) <= _LABELLED_CLASSES:
            axes.set_xticks(
                range(len(answers)), [figures.literal(a or "none")[:14] for a in answers]
            )
            axes.set_yticks(range(len(truths)), [figures.literal(t[:14]) for t in truths])
            axes.tick_params("x", rotation=45 if max(map(len, classes)) > 3 else 0)
            for row, column in np.argwhere(shares >= 0.5):
                share = shares[row, column]
                colour = "white" if share > 45 else figures.INK
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)
    return figure
