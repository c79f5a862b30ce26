"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from darter.config import Config
from darter.controller import tables_for
from darter.errors import InputError
from darter.tables import Tables

Callback = Callable[..., None]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")


def refuse_to_replace(path: Path | None, force: bool, content: bytes | None = None) -> None:
    """Protects a user's file, unless it already holds the `content` that is to be written."""
    if force or not (path and path.exists()):
        return
    if content is None or path.stat().st_size != len(content) or path.read_bytes() != content:
        raise InputError(f"{path} exists: add --force to replace it")


def config_options(callback: Callback) -> Callback:
    """Adds --config, --preset and --set, and passes their result as `config`."""

    @click.option("--config", "config_file", type=FILE, help="A TOML configuration.")
    @click.option(
        "--preset",
        help="A named configuration.  [default: dragonfly, or nano-drone for a quadrotor]",
    )
    @click.option(
        "--set", "settings", multiple=True, metavar="KEY=VALUE", help="As in camera.fps=100."
    )
    @wraps(callback)
    def with_config(
        config_file: Path | None, preset: str | None, settings: tuple[str, ...], **rest: Any
    ) -> None:
        if config_file and preset:
            raise InputError("give --config or --preset, not both: a file names its own preset")
        # Gains made for a dragonfly's body would shake a quadrotor.
        usual = "nano-drone" if "link" in rest or rest.get("plant") == "quadrotor" else "dragonfly"
        config = Config.load(config_file) if config_file else Config.preset(preset or usual)
        callback(config=config.with_settings(settings), **rest)

    return with_config


def tables_options(callback: Callback) -> Callback:
    """Adds the configuration's options and --model, and passes `config` and `tables`."""

    @config_options
    @click.option("--model", type=FILE, help="A table file to run in place of the dragonfly.")
    @wraps(callback)
    def with_tables(config: Config, model: Path | None, **rest: Any) -> None:
        callback(config=config, tables=Tables.load(model) if model else tables_for(config), **rest)

    return with_tables
