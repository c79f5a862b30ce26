"""Loading and inference on a synthetic graph of MaleCNS's size, beside SciPy's CSR product.

    python tools/connectome_large.py FOLDER

It writes Feather files with the release's columns and row count, unless the folder has them.
Sources are uniformly random, which is the worst case for caches, and in-degrees are log-normal.
Each stage has its own process, so that its peak memory is its own. Times are CPU times.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

NEURONS, EDGES, ROWS = 165_122, 25_563_197, 152_000_000
INPUTS, OUTPUTS = 4114, 708
BATCH = 65_536
REPEATS = 15


def write(folder):
    import pyarrow as pa
    from pyarrow import feather

    rng = np.random.default_rng(0)
    ids = 10_000 + 3 * np.arange(NEURONS)
    types = np.repeat(["ol_sensory", "vnc_motor", "other"], [INPUTS, OUTPUTS, NEURONS])[:NEURONS]
    nodes = {"bodyId": ids, "status": ["Traced"] * NEURONS, "superclass": rng.permutation(types)}
    feather.write_feather(pa.table(nodes), folder / "body-annotations.feather")
    popularity = rng.lognormal(0, 1, NEURONS)
    degrees = rng.multinomial(EDGES, popularity / popularity.sum())
    pre = np.concatenate([rng.choice(ids, degree, replace=False) for degree in degrees])
    post = np.repeat(ids, degrees)
    schema = pa.schema(dict.fromkeys(["body_pre", "body_post", "weight"], pa.int64()))
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(folder / "connectome-weights.feather", schema, options=options) as file:
        table = pa.table([pre, post, rng.geometric(0.25, EDGES)], schema=schema)
        file.write_table(table, BATCH)
        fragments = [10**9 + np.arange(BATCH), rng.choice(ids, BATCH), np.ones(BATCH, np.int64)]
        for _ in range((ROWS - EDGES) // BATCH):
            file.write_table(pa.table(fragments, schema=schema))


def load(folder):
    from scipy import sparse

    from darter.brains.connectome.loading import find_tables, load_graph
    from darter.brains.connectome.policies import Network
    from darter.brains.connectome.quantize import quantize

    graph = load_graph(*find_tables(folder))
    print(f"loaded {graph.neurons:,} neurons and {len(graph.sources):,} edges: {usage()}")
    network = Network.random(graph, 1, True, np.random.default_rng(0))
    quantize(network, network.untrained()).save(folder / "driver.tables")
    print(f"and quantized them: {usage()}")
    matrix = sparse.csr_array((graph.shares() / 2, graph.sources, graph.starts))
    sparse.save_npz(folder / "matrix.npz", matrix, compressed=False)


def race(folder):
    from darter.brains.connectome.driving import CorePilot
    from darter.tables import Tables

    rng = np.random.default_rng(0)
    pilot = CorePilot(Tables.load(folder / "driver.tables"), 1)
    frame = rng.integers(0, 256, (1, 32, 64), np.uint8)
    pilot(frame)
    print(f"opened the tables and made a decision: {usage()}")

    from scipy import sparse

    matrix = sparse.load_npz(folder / "matrix.npz")
    state = rng.standard_normal(NEURONS, np.float32)
    rivals = (lambda: pilot(frame), lambda: [matrix @ state for _ in range(4)])
    ours, scipy = np.median([[seconds(rival) for rival in rivals] for _ in range(REPEATS)], axis=0)
    print(f"a whole decision in the core: {1e3 * ours:.1f} ms, {1 / ours:.1f} a second")
    print(f"four {matrix.dtype} CSR products: {1e3 * scipy:.1f} ms, {scipy / ours:.2f}× as long")


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def usage():
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return f"{time.process_time():.1f} s, peak {int(peak) * 1024 / 1e6:.0f} MB"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if len(sys.argv) > 2:
        {"write": write, "load": load, "race": race}[sys.argv[2]](folder)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        written = (folder / "connectome-weights.feather").exists()
        for stage in ["write", "load", "race"][written:]:
            subprocess.run([sys.executable, __file__, folder, stage], check=True)
