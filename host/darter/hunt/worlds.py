"""The world that a configuration asks for."""

from functools import lru_cache, partial

from darter.config import Config
from darter.errors import InputError
from darter.sim import World
from darter.tables import Tables


def world_for(config: Config) -> World:
    """Unlike `World` alone, this also takes a fitted flight model as `prey.file`."""
    file = config.prey.file
    if file is None or file.suffix.lower() != ".json":
        return World(config)
    from darter.dynamics.flight import tracks_from_model

    return World(config, lru_cache(maxsize=1)(partial(tracks_from_model, file)))


def check_fit(config: Config, tables: Tables) -> None:
    """Refuses a model that cannot fly with this camera."""
    shape, camera = tables.shape, config.camera
    if not shape.steers:
        hint = ": import it with --steers" if tables.brain == "mlp" else ""
        raise InputError(f"this {tables.brain} model does not steer by frames{hint}")
    if (shape.width, shape.height) != (camera.width, camera.height):
        raise InputError(
            f"the model takes {shape.width}×{shape.height} frames, but the camera gives "
            f"{camera.width}×{camera.height}: give the configuration that it was made from"
        )
