"""A float driver with all that its training needs to go on, as a NumPy archive without pickles."""

import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from darter.brains.connectome.graph import Graph
from darter.brains.connectome.policies import Array, Dense, Network, Parameters, Policy
from darter.brains.connectome.recipe import DENSE_POLICIES, Recipe
from darter.errors import InputError

VERSION = 1
MAX_BYTES = 4 << 30

_INTERFACE = ("pixels", "signs", "readout")


def _are_finite_singles(values: Array) -> bool:
    return bool(values.dtype == np.float32 and np.isfinite(values).all())


@dataclass
class Checkpoint:
    recipe: Recipe
    graph_hash: int  # of the graph as it was given, before any rewiring
    policy: Policy
    parameters: Parameters
    moments: list[Array] = field(default_factory=list)
    commands: list[NDArray[np.float64]] = field(default_factory=list)
    """Those given in each round's drives, from which the simulator makes its frames again."""
    history: list[dict[str, float]] = field(default_factory=list)

    def save(self, path: Path) -> None:
        """An interruption leaves the last checkpoint whole."""
        about = {
            "version": VERSION,
            "recipe": asdict(self.recipe),
            "graph_hash": self.graph_hash,
            "history": self.history,
        }
        groups: dict[str, dict[Any, Array]] = {
            "parameters": self.parameters,
            "moments": dict(enumerate(self.moments)),
            "commands": dict(enumerate(self.commands)),
        }
        if isinstance(self.policy, Network):
            groups["graph"] = vars(self.policy.graph)
            groups["interface"] = {name: getattr(self.policy, name) for name in _INTERFACE}
        arrays = {f"{g}.{name}": a for g, group in groups.items() for name, a in group.items()}
        partial = path.with_name(f"{path.name}.partial")
        with partial.open("wb") as file:
            np.savez(file, about=json.dumps(about), **arrays)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise InputError(f"a checkpoint holds at most {MAX_BYTES >> 30} GiB")
            with np.load(path, allow_pickle=False) as arrays:
                return cls._of(arrays)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
            raise InputError(
                f"{path}: this is not a driver's checkpoint, or it is damaged"
            ) from None

    @classmethod
    def _of(cls, arrays: Any) -> Self:
        def group(name: str) -> dict[str, Array]:
            keys = (key for key in arrays if key.startswith(f"{name}."))
            return {key.removeprefix(f"{name}."): arrays[key] for key in keys}

        about = json.loads(str(arrays["about"]))
        if about["version"] != VERSION:
            raise InputError("the checkpoint comes from a newer darter: upgrade to open it")
        recipe = Recipe(**about["recipe"])
        policy: Policy
        if recipe.policy in DENSE_POLICIES:
            policy = Dense(recipe.policy == "mlp", recipe.readouts)
        else:
            graph = Graph(**group("graph"))
            policy = Network(graph, **group("interface"), carry=recipe.policy != "reset")
        parameters = group("parameters")
        shapes = {name: values.shape for name, values in parameters.items()}
        if shapes != policy.shapes or not all(map(_are_finite_singles, parameters.values())):
            raise InputError("the checkpoint's parameters do not fit its policy")
        moments, commands = (list(group(name).values()) for name in ("moments", "commands"))
        if [a.shape[1:] for a in commands] != [(recipe.streets, 2)] * len(about["history"]):
            raise InputError("the checkpoint's drives do not fit its rounds")
        return cls(
            recipe, about["graph_hash"], policy, parameters, moments, commands, about["history"]
        )
