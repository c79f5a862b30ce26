"""Fuzzes the framing, MAVLink, the node and every brain's tables under ASan and UBSan."""

import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from darter import Config, layout
from darter.controller import tables_for

PARSERS = ("link", "mavlink", "node", "tables")
SANITIZED = ["-std=c11", "-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def dragonflies():
    for width, height, overrides in (
        (21, 21, {}),
        (21, 21, {"brain": {"controller": "paper"}}),
        (23, 21, {"mode": "avoid"}),
        (43, 34, {}),
    ):
        camera = {"camera": {"width": width, "height": height}}
        yield tables_for(Config.preset("dragonfly").updated(camera | overrides))


def networks():
    from darter.brains.mlp.coding import Coding
    from darter.brains.mlp.network import Layer
    from darter.brains.mlp.packing import Role, pack
    from darter.brains.mlp.quantize import quantize

    random, half = np.random.default_rng(0), np.array([0.5])
    for coding, role, activations in (
        (Coding.pixels(30, 0, 1), Role(200, (6, 5), 3.0), ("relu", "tanh", "linear")),
        (Coding.words(7, half, half), Role(200), ("sigmoid", "sign", "softmax")),
    ):
        sizes = pairwise((coding.features, 9, 5, 2))
        layers = [
            Layer(random.normal(0, 0.4, size), random.normal(0, 0.2, size[1]), activation)
            for size, activation in zip(sizes, activations, strict=True)
        ]
        yield pack(quantize(layers, coding, random.random((64, coding.features))), role)


def moths():
    from darter.brains.moth import Moth, design

    random = np.random.default_rng(0)
    for name, shape in (("odour", (8,)), ("digits", (12, 10)), ("published", (28, 28))):
        samples = random.integers(0, 256, (2, *shape), np.uint8)
        moth = Moth.naive(samples, replace(design.preset(name), cells=64))
        moth.learn(samples, "ab")
        yield moth.tables


def drivers():
    from darter.brains.connectome.graph import Graph
    from darter.brains.connectome.policies import Network
    from darter.brains.connectome.quantize import quantize

    random, neurons = np.random.default_rng(0), np.arange(9, dtype=np.int32)
    starts, sources = 3 * np.arange(10, dtype=np.int32), random.choice(neurons, 27)
    ends = neurons[:3], neurons[-3:]
    graph = Graph(starts, sources, np.ones(27, np.float32), *ends, neurons * 0, np.array(["any"]))
    for readouts, carry in ((1, True), (2, False)):
        network = Network.random(graph, readouts, carry, random)
        yield quantize(network, network.untrained())


SPECIMENS = {"connectome": drivers, "dragonfly": dragonflies, "mlp": networks, "moth": moths}


def build(core, brains, program):
    sources = [Path(__file__).with_suffix(".c")]
    sources += [core / f"{name}.c" for name in ("fixed", "link", "node", "tables")]
    sources += [file for brain in brains for file in sorted(core.glob(f"brains/{brain}/*.c"))]
    sources += sorted(core.glob("flight/*.c"))
    listing = "-DDARTER_BRAINS(X)=" + "".join(f"X({brain})" for brain in brains)
    compiler = [os.environ.get("CC", "cc"), f"-I{core}", listing]
    subprocess.run([*compiler, *SANITIZED, *sources, core / "crc.c", "-o", program], check=True)


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command(help=__doc__)
@click.argument("parsers", nargs=-1, type=click.Choice(PARSERS))
@click.option("--runs", default=10_000_000, show_default=True, help="For each parser.")
@click.option("--seed", default=0)
@click.option("--brain", "brains", multiple=True, help="[default: every one]")
@click.option("--core", type=Path, default=layout.FIRMWARE / "core", help="Another copy of it.")
def main(parsers, runs, seed, brains, core):
    parsers = parsers or PARSERS
    if {"node", "tables"} & set(parsers):
        brains = brains or sorted({file.parent.name for file in core.glob("brains/*/*.c")})
    with tempfile.TemporaryDirectory() as work:
        program, files = Path(work, "fuzz"), []
        for brain in brains:
            for number, tables in enumerate(SPECIMENS[brain]()):
                files.append(Path(work, f"{brain}{number}"))
                tables.save(files[-1])
        build(core, brains, program)
        for parser in parsers:
            started = cpu_seconds()
            command = [program, parser, str(runs), str(seed), *files]
            run = subprocess.run(command, stdout=subprocess.PIPE)
            if run.returncode:
                sys.exit(f"{parser}: a finding, with seed {seed}")
            click.echo(
                f"{parser}: no finding in {runs:,} runs, of which {int(run.stdout):,} passed every "
                f"check and were acted on ({cpu_seconds() - started:.0f} s of CPU)"
            )


if __name__ == "__main__":
    main()
