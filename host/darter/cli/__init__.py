"""The `darter` command. Each subcommand is a module that defines `command`."""

import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from darter.errors import InputError, RunError

# The summaries live here so that --help imports none of the subcommands.
COMMANDS = {
    "demo": "Weights, firmware, an emulated board, a hunt and its report.",
    "hunt": "Run closed-loop trials in the simulator.",
    "sweep": "Run trials over a grid of settings.",
    "build": "Make tables and firmware for a board.",
    "flash": "Write firmware to a board and verify it.",
    "selftest": "Check a connected board against the desktop.",
    "hil": "Feed frames to a target and log its commands.",
    "report": "Draw a log as one HTML page.",
    "profile": "Find the cost of a frame, by stage.",
    "power": "Read a power meter's trace.",
    "fly": "Fly a lab drone under the guard.",
    "export": "Write the controller or a log for other tools.",
    "import": "Quantize your own ONNX network.",
    "connectome": "Train and run the fly-wiring driver.",
    "moth": "Learn from a few examples, as a moth does.",
    "dynamics": "Fit a neural ODE to a time series.",
    "doctor": "List what is installed and connected.",
}


def _fail(message: object, status: int) -> NoReturn:
    click.echo(f"darter: {message}", err=True)
    sys.exit(status)


class _Darter(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"darter.cli.{cmd_name}_command").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            _fail(error.format_message(), 2)
        except InputError as error:
            _fail(error, 2)
        except RunError as error:
            _fail(error, 1)
        except OSError as error:
            if error.filename is None:
                _fail(error, 1)
            _fail(f"{error.filename}: {error.strerror}", 2)


@click.group(cls=_Darter, name="darter")
@click.version_option(package_name="darter")
def main() -> None:
    """Insect brains on microcontrollers."""
