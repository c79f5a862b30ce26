"""Sources of inputs. Each kind loads its libraries only when it is asked for."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from darter.errors import InputError
from darter.hil import log_format
from darter.hil.sources.base import Source
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.config import Config


def is_log(spec: str) -> bool:
    return spec != "sim" and (Path(spec) / log_format.ABOUT).is_file()


def open_source(
    spec: str,
    tables: Tables,
    config: "Config",
    *,
    seed: int = 0,
    fps: float | None = None,
    bits: int | None = None,
) -> AbstractContextManager[Source]:
    """`sim`, `camera:N`, a log, a video, a .npy stack, an image or a folder of images.

    `fps` is the rate at which files were filmed, and `bits` the depth of their pixels."""
    usual_fps = 1e6 / tables.shape.interval_us if tables.shape.interval_us else config.camera.fps
    if fps is not None and not 0.01 <= fps <= 100_000:
        raise InputError(f"--fps must be from 0.01 to 100,000, not {fps:g}")
    if fps and (spec == "sim" or is_log(spec)):
        raise InputError("--fps is not for logs, which keep their times, or sim (set camera.fps)")
    if spec == "sim":
        return nullcontext(_open_world(config, tables, seed))
    if spec.startswith("camera:"):
        from darter.hil.sources.camera import open_camera

        number = spec.removeprefix("camera:")
        if not number.isdecimal() or int(number) > 99:
            raise InputError(f"a camera is named by its number, as in camera:0, not {spec}")
        return open_camera(int(number), tables, fps or usual_fps)
    if is_log(spec):
        from darter.hil.log import Log
        from darter.hil.sources.logged import open_log

        return nullcontext(open_log(Log(spec), tables, usual_fps))
    return _open_file(spec, tables, fps, usual_fps, bits)


def _open_file(
    spec: str, tables: Tables, fps: float | None, usual_fps: float, bits: int | None
) -> AbstractContextManager[Source]:
    path = Path(spec)
    if not spec or not path.exists():
        raise InputError(f"there is no file {spec}: a source is sim, camera:N, a file or a folder")
    if path.name in log_format.FILES and is_log(str(path.parent)):
        raise InputError(f"{path} is part of a log: to replay it, give its folder, {path.parent}")

    from darter.hil.sources import stills, video

    if path.is_dir() or path.suffix.lower() in stills.IMAGE_SUFFIXES:
        return nullcontext(stills.open_images(path, tables, fps or usual_fps, bits))
    if path.suffix.lower() in (".npy", ".npz"):
        return nullcontext(stills.open_stack(path, tables, fps or usual_fps, bits))
    return video.open_video(path, tables, fps, usual_fps)


def _open_world(config: "Config", tables: Tables, seed: int) -> Source:
    if tables.brain == "connectome":
        from darter.hil.sources.street import open_streets

        return open_streets(tables, seed)

    from darter.hil.sources.simulator import open_simulator

    return open_simulator(config, tables, seed)
