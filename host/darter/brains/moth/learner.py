"""A moth that can be taught, asked and saved. All of its arithmetic is the core's."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from darter import layout
from darter._core import Core
from darter.brains import Bytes
from darter.brains.moth import design as designs
from darter.brains.moth.anatomy import MAX_CLASSES, Anatomy
from darter.brains.moth.outputs import Outputs
from darter.errors import InputError
from darter.progress import Progress, silent
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.hil.targets import Target

_USUAL_CLASSES = 10  # room that a new moth has, so that most never need other tables
_FEWEST_FOR_A_PATTERN = 6  # sensors; with fewer, too little is left once the level is removed
_CLEARLY_BETTER = 0.1  # in accuracy, for overruling the odour preset on a handful of examples
_MOST_TRIED = 400  # examples, when choosing a preset


class Moth:
    """Samples are a stack of grey images, n × height × width, or of sensor readings, n × sensors.
    Labels are compared as text."""

    def __init__(self, anatomy: Anatomy) -> None:
        self.classes = list(anatomy.notes.classes)
        self.mismatches = 0  # outputs and memories in which a target differed from the desktop
        self._target: tuple[Target, Progress] | None = None
        self._become(anatomy)

    @classmethod
    def naive(
        cls,
        samples: ArrayLike,
        design: str | designs.Design,
        seed: int = 0,
        sensors: Sequence[str] = (),
    ) -> Self:
        """An untaught moth, with its input scaled to suit these samples."""
        chosen = designs.preset(design) if isinstance(design, str) else design
        anatomy = Anatomy.grow(chosen, _stack(samples), _USUAL_CLASSES, seed)
        return cls(replace(anatomy, notes=anatomy.notes.model_copy(update={"sensors": [*sensors]})))

    @classmethod
    def taught(
        cls, samples: ArrayLike, labels: Iterable[object], preset: str | None = None, seed: int = 0
    ) -> Self:
        """A new moth that has learned these examples."""
        labels = list(labels)
        moth = cls.naive(samples, preset or suitable_preset(_stack(samples), labels), seed)
        moth.learn(samples, labels)
        return moth

    @classmethod
    def load(cls, path: str | Path) -> Self:
        tables = Tables.load(path)
        try:
            return cls(Anatomy.of(tables))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @property
    def tables(self) -> Tables:
        """The moth with its memory. Saved, it is a model; built in, a board boots knowing it."""
        return self._remembering().tables()

    @property
    def expects(self) -> tuple[tuple[int, ...], list[str]]:
        """The shape of a sample, and the titles of its sensors if they had any."""
        return self.anatomy.sample_shape, self.anatomy.notes.sensors

    def save(self, path: str | Path) -> None:
        """The old file stays whole until the new one is, since it may be all that was taught."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(path.name + ".part")
        self.tables.save(unfinished)
        unfinished.replace(path)

    def learn(self, samples: ArrayLike, labels: Iterable[object]) -> None:
        """One pass, in order. New labels become new classes."""
        names, inputs = [str(label) for label in labels], self.anatomy.encode(_stack(samples))
        if len(names) != len(inputs):
            raise InputError(f"there are {len(inputs)} samples but {len(names)} labels")
        self.make_room(names)
        numbers = {name: i for i, name in enumerate(dict.fromkeys(self.classes + names))}
        self.classes = list(numbers)
        senses = np.zeros(len(names), layout.struct("darter_sense"))
        senses["flags"] = layout.constant("DARTER_SENSE_LABEL")
        senses["label"] = [numbers[name] for name in names]
        self._run(senses, inputs, "Teaching")
        if self._target:
            learned = np.frombuffer(self._target[0].read_learned(), np.uint8)
            self.mismatches += not np.array_equal(learned, self._core.learned)
            self._core.learned[:] = learned

    def recall(self, samples: ArrayLike) -> list[str | None]:
        """Each sample's class, or None if it is blank or resembles nothing taught."""
        return self.names(self.respond(samples))

    def respond(self, samples: ArrayLike) -> Outputs:
        inputs = self.anatomy.encode(_stack(samples))
        senses = np.zeros(len(inputs), layout.struct("darter_sense"))
        outputs = Outputs.parse(self.anatomy, self._run(senses, inputs, "Recalling"))
        return outputs._replace(scores=outputs.scores[:, : len(self.classes)])

    def names(self, outputs: Outputs) -> list[str | None]:
        choices = [*self.classes, None]
        return [choices[winner] for winner in outputs.winners]

    def trace(self, samples: ArrayLike) -> Outputs:
        """The response, with each layer's activity. It always runs on the desktop."""
        return Moth(self._remembering().changed(traces=1)).respond(samples)

    def make_room(self, labels: Iterable[object]) -> None:
        """Adds readouts for any of these labels that will need one."""
        needed = len({*self.classes, *map(str, labels)})
        if needed > MAX_CLASSES:
            raise InputError(f"a moth learns at most {MAX_CLASSES} classes, not {needed:,}")
        if needed > self.anatomy.fields["classes"]:
            if self._target:
                raise InputError("the target has no room for more classes: call make_room first")
            self._become(self._remembering().changed(classes=needed))

    @contextmanager
    def on_target(self, spec: str, progress: Progress = silent, **link: Any) -> Iterator[None]:
        """Moves the moth to a board: its memory is restored there, and inside the block the board
        learns and answers. The desktop runs alongside, to count `mismatches`."""
        from darter.hil.targets import open_target

        notes = self.anatomy.notes.model_copy(update={"classes": []})
        blank = replace(self.anatomy, notes=notes, memory=b"").tables()
        with open_target(spec, blank, load=True, progress=progress, **link) as target:
            if self.classes:
                target.write_learned(self._core.learned.tobytes())
            self._target = target, progress
            try:
                yield
            finally:
                self._target = None

    def _become(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self._core = Core(anatomy.tables().block)

    def _remembering(self) -> Anatomy:
        readouts = self._core.learned.reshape(self.anatomy.fields["classes"], -1)
        notes = self.anatomy.notes.model_copy(update={"classes": list(self.classes)})
        return replace(self.anatomy, notes=notes, memory=readouts[: len(self.classes)].tobytes())

    def _run(self, senses: NDArray[np.void], inputs: Bytes, task: str) -> Bytes:
        sense_rows = senses.view(np.uint8).reshape(len(inputs), senses.itemsize)
        outputs = self._core.run_raw(sense_rows, inputs)
        if self._target:
            target, progress = self._target
            for i, (sense, row) in enumerate(zip(sense_rows, inputs, strict=True)):
                answer = target.exchange(row.tobytes(), sense.tobytes()).output
                self.mismatches += answer != outputs[i].tobytes()
                outputs[i] = np.frombuffer(answer, np.uint8)
                progress(f"{task} on {target.name}", i + 1, len(inputs))
        return outputs


def _stack(samples: ArrayLike) -> NDArray[Any]:
    array = np.asarray(samples)
    if array.ndim not in (2, 3) or array.dtype.kind not in "buif" or not array.size:
        raise InputError(
            "samples must be numbers, n × sensors or n × height × width, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array


def suitable_preset(samples: NDArray[Any], labels: Sequence[object]) -> str:
    """`digits` for images. For sensors, `odour`, unless the examples themselves show that classes
    differ in level: each preset learns half of them and is asked about the rest."""
    if samples.ndim == 3:
        return "digits"
    if samples.shape[1] < _FEWEST_FOR_A_PATTERN:
        return "levels"
    names = np.array([str(label) for label in labels])
    order = np.argsort(names, kind="stable")[:: -(-len(names) // _MOST_TRIED)]
    halves = order[::2], order[1::2]
    if len(order) < 2 * len(set(names)):
        return "odour"

    def accuracy(preset: str) -> float:
        right = [
            np.array(Moth.taught(samples[a], names[a], preset).recall(samples[b])) == names[b]
            for a, b in (halves, halves[::-1])
        ]
        return float(np.concatenate(right).mean())

    return "levels" if accuracy("levels") > accuracy("odour") + _CLEARLY_BETTER else "odour"
