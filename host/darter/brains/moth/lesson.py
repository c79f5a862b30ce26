"""One lesson: a moth is taught a few examples, on the desktop or a board, and then examined."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.brains.moth.learner import Moth, suitable_preset
from darter.brains.moth.samples import Samples
from darter.errors import InputError
from darter.progress import Progress, silent


@dataclass(frozen=True)
class Exam:
    """What a moth answered. Labels are only ever compared with its answers, never shown to it."""

    samples: Samples
    answers: list[str | None]
    scores: NDArray[np.float64]  # of each answer

    def right(self) -> NDArray[np.bool_]:
        return np.asarray(np.array(self.answers, object) == self.samples.labelled())

    def summary(self) -> dict[str, Any]:
        right, labels = self.right(), self.samples.labelled()
        by_class = {
            name: float(right[labels == name].mean()) for name in np.unique(labels).tolist()
        }
        return {"accuracy": float(right.mean()), "tested": len(right), "by_class": by_class}


@dataclass(frozen=True)
class Lesson:
    moth: Moth
    examples: Samples
    exam: Exam | None

    def summary(self) -> dict[str, Any]:
        labels = set(self.exam.samples.labelled().tolist()) if self.exam else set()
        return (self.exam.summary() if self.exam else {"accuracy": None}) | {
            "taught": len(self.examples.values),
            "classes": sorted(self.moth.classes),
            "never_taught": sorted(labels - set(self.moth.classes)),
            "mismatches": self.moth.mismatches,
        }


def naive_moth(examples: Samples, preset: str | None, seed: int) -> tuple[Moth, str]:
    """A moth that suits the examples, and the name of its preset."""
    preset = preset or suitable_preset(examples.values, examples.labelled().tolist())
    return Moth.naive(examples.values, preset, seed, examples.sensors), preset


def examine(moth: Moth, samples: Samples) -> Exam:
    outputs = moth.respond(samples.values)
    return Exam(samples, moth.names(outputs), outputs.scores.max(axis=1, initial=0))


def give_lesson(
    moth: Moth,
    examples: Samples,
    test: Samples | None,
    target: str | None = None,
    progress: Progress = silent,
    **link: Any,
) -> Lesson:
    if test:
        test.labelled()
        if len(classes := {*moth.classes, *examples.labelled().tolist()}) == 1:
            raise InputError(
                f"{examples.source}: every example is of class {classes.pop()[:40]!r}, so a score "
                "would mean nothing: put the class last in each row, or title it 'label'"
            )
    moth.make_room(examples.labelled())
    with moth.on_target(target, progress, **link) if target else nullcontext():
        moth.learn(examples.values, examples.labelled())
        return Lesson(moth, examples, examine(moth, test) if test else None)
