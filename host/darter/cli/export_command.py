from pathlib import Path

import click

from darter.cli.options import FOLDER, NEW_FILE, force_option, refuse_to_replace, tables_options
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.tables import Tables


@click.group()
def command() -> None:
    """Write the controller or a log for other tools."""


@command.command("onnx")
@click.option("--out", type=NEW_FILE, required=True, help="The .onnx file to write.")
@force_option
@tables_options
@json_option
def _onnx(out: Path, force: bool, config: Config, tables: Tables, as_json: bool) -> None:
    """The network alone, as a standard graph that takes batches."""
    from darter.brains.exporting import onnx_model

    model = onnx_model(tables)
    graph, content = model.graph, model.SerializeToString()
    refuse_to_replace(out, force, content)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    inputs, outputs = ([port.name for port in ports] for ports in (graph.input, graph.output))
    result = {"out": out, "bytes": len(content), "inputs": inputs, "outputs": outputs}
    emit(as_json, result, f"Wrote {out}: {', '.join(inputs)} in; {', '.join(outputs)} out")


@command.command("c")
@click.option("--out", type=FOLDER, required=True, help="The folder for the sources.")
@tables_options
@json_option
def _c(out: Path, config: Config, tables: Tables, as_json: bool) -> None:
    """The controller, its tables and the guard, as C for your own firmware."""
    from darter.flight.bundle import export_c

    result = export_c(config, tables, out)
    emit(as_json, result, f"Wrote {len(result['files'])} files to {result['out']}")


@command.command("mcap")
@click.argument("log", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=NEW_FILE, required=True, help="The .mcap file to write.")
@json_option
def _mcap(log: Path, out: Path, as_json: bool) -> None:
    """A log's frames and commands, for Foxglove and other MCAP viewers."""
    from darter.hil.log import Log
    from darter.hil.mcap_export import export_mcap

    opened = Log(log)
    out.parent.mkdir(parents=True, exist_ok=True)
    with progress_display() as progress:
        frames = export_mcap(opened, out, progress)
    emit(as_json, {"out": out, "frames": frames}, f"Wrote {frames:,} frames to {out}")
