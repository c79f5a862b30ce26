"""Finished trials, a line a batch, so that a sweep can stop at any moment and resume."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from darter.errors import InputError
from darter.sim import Outcome

FORMAT = 1
MAX_BYTES = 2 << 30


class Journal:
    """`outcomes` holds each trial by the fingerprint of its world, then by its index. A trial
    has an outcome for each body that flew in it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.outcomes: dict[str, dict[int, list[Outcome]]] = defaultdict(dict)
        if not path.exists():
            return
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 30} GiB: sweep into a new folder")
        with path.open("rb") as file:
            for line in file:
                self._load(line)

    def add(
        self, fingerprint: str, indices: Sequence[int], outcomes: Sequence[list[Outcome]]
    ) -> None:
        entry = {"format": FORMAT, "world": fingerprint, "trials": indices, "outcomes": outcomes}
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entry))  # newline first: the last line may be cut off
        self.outcomes[fingerprint].update(zip(indices, outcomes, strict=True))

    def _load(self, line: bytes) -> None:
        try:
            entry = json.loads(line)
            version = entry["format"]
            if version == FORMAT:
                outcomes = [
                    [Outcome._make(map(float, o)) for o in trial] for trial in entry["outcomes"]
                ]
                self.outcomes[entry["world"]] |= dict(zip(entry["trials"], outcomes, strict=True))
        except (ValueError, KeyError, TypeError, RecursionError):
            return  # its trials will be flown again
        if version != FORMAT:
            raise InputError(f"{self._path} has format {version!r}: upgrade darter to resume it")
