from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from darter.brains import mlp
from darter.brains.mlp.importer import Imported, import_model
from darter.brains.mlp.network import widths
from darter.brains.mlp.samples import load_samples
from darter.cli.options import FILE, NEW_FILE, config_options, force_option, refuse_to_replace
from darter.cli.output import emit, json_option, progress_display
from darter.config import Config
from darter.errors import RunError


@click.command("import")
@click.argument("model", type=FILE)
@click.option(
    "--calibration",
    type=FILE,
    required=True,
    help="Typical inputs, as the network takes them: a .npy stack, or a table with a row each.",
)
@click.option("--out", type=NEW_FILE, required=True, help="The table file.")
@click.option("--test", type=FILE, help="Measure the error on these inputs instead.")
@click.option("--target", help="Also run it there: desktop, emu:BOARD, a port or a URL.")
@click.option("--steers", is_flag=True, help="It maps a frame to yaw and pitch rates, in rad/s.")
@click.option(
    "--pixels",
    type=(float, float),
    metavar="BLACK WHITE",
    help="Its input is 8-bit pixels, scaled to this range.  [default: as the calibration shows]",
)
@click.option("--output", metavar="NAME", help="The graph's tensor to compute.")
@force_option
@config_options
@json_option
def command(
    model: Path,
    calibration: Path,
    out: Path,
    test: Path | None,
    target: str | None,
    force: bool,
    config: Config,
    as_json: bool,
    **choices: Any,
) -> None:
    """Quantizes a feed-forward ONNX network to a table file, for --model of other commands."""
    samples, trial = load_samples(calibration), load_samples(test) if test else None
    with progress_display() as progress:
        imported = import_model(
            model, samples, test=trial, config=config, progress=progress, **choices
        )
        tables = imported.tables
        refuse_to_replace(out, force, tables.block)
        result = _facts(imported) | {"out": out}
        if target:
            from darter.brains.mlp.trial_run import run_on_target

            inputs = mlp.encode(tables, imported.tested[:8])
            result |= run_on_target(target, tables, inputs, config, progress)
    if result.get("mismatches"):
        raise RunError(f"{target} differs from the desktop on {result['mismatches']} samples")
    out.parent.mkdir(parents=True, exist_ok=True)
    tables.save(out)
    for doubt in imported.doubts:
        click.echo(f"darter: warning: {doubt}", err=True)
    emit(as_json, result, _describe(result, "test" if test else "calibration"))


def _facts(imported: Imported) -> dict[str, Any]:
    shape = imported.tables.shape
    return asdict(imported.errors) | {
        "layers": widths(imported.layers),
        "activations": [layer.activation for layer in imported.layers],
        "multiply_adds": sum(layer.weights.size for layer in imported.layers),
        "table_bytes": len(imported.tables.block),
        "state_bytes": shape.state_bytes,
        "input_bytes": shape.input_bytes,
        "pixels": imported.pixels,
        "frame": [shape.width, shape.height] if shape.width else None,
        "steers": bool(shape.steers),
        "warnings": imported.doubts,
    }


def _describe(result: dict[str, Any], source: str) -> str:
    form = "{} values of 16 bits".format(result["layers"][0])
    if result["pixels"]:
        count = "×".join(map(str, result["frame"] or result["layers"][:1]))
        form = "{} pixels, black {:g} and white {:g}".format(count, *result["pixels"])
    lines = [
        f"Network  {'-'.join(map(str, result['layers']))} ({', '.join(result['activations'])})",
        f"Input    {form}",
        "Error    at most {max_error:.3g}, RMS {rms_error:.3g}, in outputs that span "
        "{output_range:.3g}".format(**result),
        f"         against onnxruntime, on {result['samples']:,} {source} samples",
    ]
    if result["agreement"] is not None and not result["steers"]:
        lines.append(f"         the same output is largest in {result['agreement']:.2%} of them")
    if "instructions" in result:
        lines.append(
            "Cost     {instructions:,} instructions, counted in the emulator; the firmware takes "
            "{flash_bytes:,} bytes of flash and {ram_bytes:,} of RAM".format(**result)
        )
    if "target" in result:
        lines.append("Target   {target} gives the desktop's bits".format(**result))
    lines.append("Wrote    {out}, {table_bytes:,} bytes".format(**result))
    if result["pixels"] == (0, 255):
        lines.append("If it was trained on pixels / 255, add --pixels 0 1.")
    if result["steers"]:
        lines.append("It needs camera.width={} and camera.height={}.".format(*result["frame"]))
    if result["frame"] and result["layers"][-1] in (2, 3) and not result["steers"]:
        lines.append("If its outputs are turn rates, add --steers to use it in `darter hunt`.")
    return "\n".join(lines)
