"""Graphs from node and edge tables, as text or as the Feather files of the MaleCNS release."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from darter.brains.connectome.graph import MAX_EDGES, MAX_NEURONS, Graph, Indices, Singles
from darter.errors import InputError, unknown
from darter.progress import Progress, silent
from darter.tabular import Table

Ids = NDArray[np.int64] | NDArray[np.object_]  # numbers, or names such as AVAL
Edges = tuple[Indices, Indices, Singles]  # sources, targets, counts

INPUT_TYPES = ("sensory", "ol_sensory")
OUTPUT_TYPES = ("DN-VNC", "vnc_motor")
MAX_NODE_BYTES = 256 << 20
MAX_EDGE_BYTES = 4 << 30

_UNTYPED = "untyped"
_SLICE = 1 << 20  # rows


@dataclass(frozen=True)
class _Nodes:
    ids: Ids
    cell_types: Indices
    type_names: list[str]

    @property
    def are_named(self) -> bool:
        return self.ids.dtype == object

    def positions(self, ids: Ids | pa.Array) -> Indices:
        """Where each id is among the nodes, or -1."""
        found = pc.index_in(ids, pa.array(self.ids))
        return np.asarray(found.fill_null(-1).to_numpy())

    def of_types(self, given: Sequence[str], usual: Sequence[str], option: str) -> Indices:
        known = [name.casefold() for name in self.type_names]
        for name in given:
            if name.casefold() not in known:
                raise unknown("cell type", name, self.type_names)
        wanted = {name.casefold() for name in given or usual}
        chosen = np.isin(self.cell_types, [i for i, name in enumerate(known) if name in wanted])
        if not chosen.any():
            raise InputError(f"no neuron is of type {' or '.join(usual)}: name one with {option}")
        return np.flatnonzero(chosen).astype(np.int32)


def find_tables(folder: Path) -> tuple[Path, Path]:
    """The node table and the edge table in a folder, by their names."""

    def named(*beginnings: str) -> Path:
        found = sorted(p for p in folder.iterdir() if p.name.lower().startswith(beginnings))
        if len(found) != 1:
            names = " or ".join(f"{beginning}*" for beginning in beginnings)
            raise InputError(
                f"{folder}: expected one file named {names} and found {len(found)}: "
                "give --nodes and --edges"
            )
        return found[0]

    return named("nodes", "body-annotations"), named("edges", "connectome-weights")


def load_graph(
    nodes_path: Path,
    edges_path: Path,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    progress: Progress = silent,
) -> Graph:
    """`inputs` and `outputs` name cell types. Repeated edges add up."""
    nodes = _feather_nodes(nodes_path) if _is_feather(nodes_path) else _text_nodes(nodes_path)
    _check_ids(nodes.ids, nodes_path)
    fed = nodes.of_types(inputs, INPUT_TYPES, "--inputs")
    read = nodes.of_types(outputs, OUTPUT_TYPES, "--outputs")
    if np.intersect1d(fed, read).size:
        raise InputError("a neuron cannot be both an input and an output: that skips the wiring")
    batches = (_feather_edges if _is_feather(edges_path) else _text_edges)(edges_path, nodes)
    matrix = _assemble(batches, len(nodes.ids), edges_path, progress)
    starts, sources = (a.astype(np.int32, copy=False) for a in (matrix.indptr, matrix.indices))
    names = np.array(nodes.type_names)
    graph = Graph(starts, sources, matrix.data, fed, read, nodes.cell_types, names)
    if not graph.reachable_outputs():
        raise InputError(f"{edges_path}: no path leads from an input neuron to an output neuron")
    return graph


def _check_ids(ids: Ids, path: Path) -> None:
    if not 0 < len(ids) <= MAX_NEURONS:
        raise InputError(f"{path}: a graph has 1 to {MAX_NEURONS:,} neurons, not {len(ids):,}")
    distinct, copies = np.unique(ids, return_counts=True)
    if copies.max() > 1:
        raise InputError(f"{path}: neuron {distinct[copies.argmax()]} is listed more than once")


def _assemble(
    batches: Iterator[Edges], neurons: int, path: Path, progress: Progress
) -> sparse.csr_array:
    # Pages count towards memory only once written, and this spares joining the batches.
    sources, targets = np.empty((2, MAX_EDGES), np.int32)
    counts = np.empty(MAX_EDGES, np.float32)
    size = 0
    for batch in batches:
        kept = (batch[0] >= 0) & (batch[1] >= 0) & (batch[2] > 0)
        end = size + int(kept.sum())
        if end > MAX_EDGES:
            raise InputError(f"{path}: a graph has at most {MAX_EDGES:,} edges")
        sources[size:end], targets[size:end], counts[size:end] = (a[kept] for a in batch)
        size = end
        progress("Reading edges", size, None)
    if not size:
        raise InputError(f"{path}: no edge joins two neurons of the node table")
    ends = (targets[:size], sources[:size])
    return sparse.coo_array((counts[:size], ends), (neurons, neurons)).tocsr()


def _text_nodes(path: Path) -> _Nodes:
    table = Table(path, MAX_NODE_BYTES)
    ids = table.require("skid", "id", "bodyId", "root_id", "neuron", "name")
    types = table.require("celltype", "superclass", "type", "class")
    rows = table.read([ids, types])
    names, codes = rows.categories(types)
    found = rows.integers(ids) if rows.is_numeric(ids) else rows.text(ids)
    return _Nodes(found, codes, [name or _UNTYPED for name in names])


def _text_edges(path: Path, nodes: _Nodes) -> Iterator[Edges]:
    table = Table(path, MAX_EDGE_BYTES)
    pre = table.require("pre", "source", "body_pre", "pre_root_id")
    post = table.require("post", "target", "body_post", "post_root_id")
    weight = table.require("weight", "count", "syn_count")
    for rows in table.batches([pre, post, weight]):
        read = rows.text if nodes.are_named else rows.integers
        sources, targets = (nodes.positions(read(end)) for end in (pre, post))
        counts = rows.numbers(weight)
        for column, wrong, problem in (
            (pre, sources < 0, "is not in the node table"),
            (post, targets < 0, "is not in the node table"),
            (weight, (counts < 0) | (counts > 1e9), "is not a count of synapses, from 0 to 1e9"),
        ):
            if wrong.any():
                raise rows.error(column, int(wrong.argmax()), problem)
        yield sources, targets, counts.astype(np.float32)


def _is_feather(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(6) == b"ARROW1"


def _feather_batches(path: Path, schema: pa.Schema, max_bytes: int) -> Iterator[pa.RecordBatch]:
    """These columns only, with one of the file's record batches in memory at a time."""
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes >> 20:,} MiB")
    try:
        with pa.OSFile(str(path)) as file:
            present = pa.ipc.open_file(file).schema.names
            if missing := [name for name in schema.names if name not in present]:
                raise InputError(f"{path}: no column named {missing[0]!r}")
            fields = [present.index(name) for name in schema.names]
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=fields))
            for index in range(reader.num_record_batches):
                yield reader.get_batch(index).select(schema.names).cast(schema)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: cannot read this Feather file: {error}") from None


def _feather_nodes(path: Path) -> _Nodes:
    schema = pa.schema({"bodyId": pa.int64(), "status": pa.string(), "superclass": pa.string()})
    table = pa.Table.from_batches(_feather_batches(path, schema, MAX_NODE_BYTES), schema)
    table = table.filter((pc.field("status") == "Traced") & pc.field("bodyId").is_valid())
    types = table["superclass"].fill_null(_UNTYPED).combine_chunks().dictionary_encode()
    codes = types.indices.to_numpy()
    return _Nodes(table["bodyId"].to_numpy(), codes, types.dictionary.to_pylist())


def _feather_edges(path: Path, nodes: _Nodes) -> Iterator[Edges]:
    """Most of the release's rows join untraced fragments, which are left out."""
    if nodes.are_named:
        raise InputError(f"{path}: these edges join numbered neurons, but the nodes have names")
    schema = pa.schema({"body_pre": pa.int64(), "body_post": pa.int64(), "weight": pa.uint32()})
    for batch in _grouped(_feather_batches(path, schema, MAX_EDGE_BYTES)):
        counts = batch["weight"].fill_null(0).to_numpy().astype(np.float32)
        yield nodes.positions(batch["body_pre"]), nodes.positions(batch["body_post"]), counts


def _grouped(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Each look-up of ids hashes all the nodes first, so it should serve many rows."""
    group: list[pa.RecordBatch] = []
    for batch in batches:
        group.append(batch)
        if sum(map(len, group)) >= _SLICE:
            yield pa.Table.from_batches(group)
            group = []
    if group:
        yield pa.Table.from_batches(group)
