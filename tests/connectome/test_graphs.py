from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather

from darter.brains.connectome import loading
from darter.brains.connectome.loading import find_tables, load_graph
from darter.errors import InputError

NODES = "skid,celltype\n5,sensory\n9,\n2,DN-VNC\n"
EDGES = "pre,post,weight\n5,9,2\n9,2,1\n5,2,1\n9,2,2\n2,2,0\n"


def load(folder, nodes=NODES, edges=EDGES, **options):
    (folder / "nodes.csv").write_text(nodes, "utf-8")
    (folder / "edges.csv").write_text(edges, "utf-8")
    return load_graph(*find_tables(folder), **options)


def edge_list(graph):
    return sorted(zip(graph.sources, graph.targets, graph.counts, strict=True))


def test_repeated_edges_add_up_and_shares_are_of_the_target(tmp_path):
    graph = load(tmp_path)
    assert edge_list(graph) == [(0, 1, 2), (0, 2, 1), (1, 2, 3)]
    assert graph.shares().tolist() == [1, 0.25, 0.75]
    assert (graph.inputs.tolist(), graph.outputs.tolist()) == ([0], [2])
    assert graph.type_names[graph.cell_types[1]] == "untyped"


def test_tables_as_a_spreadsheet_saves_them(tmp_path):
    def saved(text):
        return "\ufeffMy brain\r\n" + text.upper().replace(",", ";").replace("\n", "\r\n\r\n")

    assert edge_list(load(tmp_path, saved(NODES), saved(EDGES))) == edge_list(load(tmp_path))


def test_neurons_may_have_names_in_place_of_numbers(tmp_path):
    nodes = "Neuron,Type\nASHL,sensory\nAVAL,\nDA1,DN-VNC\n"
    edges = "pre,post,weight\nASHL,AVAL,2\nAVAL,DA1,3\nASHL,DA1,1\n"
    assert edge_list(load(tmp_path, nodes, edges)) == edge_list(load(tmp_path))
    with pytest.raises(InputError, match="'AVAR' is not in the node table"):
        load(tmp_path, nodes, edges + "ASHL,AVAR,1\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": NODES + "5,KC\n"}, "neuron 5 is listed more than once"),
        ({"nodes": NODES.replace("sensory", "eye")}, "name one with --inputs"),
        ({"edges": EDGES + "5,77,1\n"}, "'77' is not in the node table"),
        ({"edges": EDGES + "5,9,-1\n"}, "not a count of synapses"),
        ({"edges": "pre,post,weight\n2,5,1\n"}, "no path leads"),
        ({"edges": "pre,post,weight\n5,2,0\n"}, "no edge joins"),
        ({"inputs": ["sensry"]}, "did you mean 'sensory'"),
        ({"outputs": ["sensory"]}, "skips the wiring"),
    ],
)
def test_faults_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, **change)


def test_too_many_edges_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_EDGES", 3)
    with pytest.raises(InputError, match="at most 3 edges"):
        load(tmp_path)


def test_feather_files_with_the_columns_of_malecns(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_SLICE", 3)
    big = 2**40
    nodes = {
        "status": pa.array(["Traced", "Orphan", "Traced", None, "Traced"]).dictionary_encode(),
        "bodyId": [big, 7, 8, 6, 9],
        "somaLocation": [[1, 2, 3]] * 5,
        "superclass": ["ol_sensory", "ol_sensory", None, None, "vnc_motor"],
    }
    edges = {
        "body_pre": [big, 7, 8, 55, 8],
        "body_post": [8, 8, 9, 9, 6],
        "weight": [3, 1, 4, 1, 5],
    }
    feather.write_feather(pa.table(nodes), tmp_path / "body-annotations-male-cns.feather")
    weights = tmp_path / "connectome-weights-male-cns.feather"
    feather.write_feather(pa.table(edges), weights, chunksize=2)
    graph = load_graph(*find_tables(tmp_path))
    assert edge_list(graph) == [(0, 1, 3), (1, 2, 4)]
    assert (graph.inputs.tolist(), graph.outputs.tolist()) == ([0], [2])

    weights.write_bytes(weights.read_bytes()[:-40])
    with pytest.raises(InputError, match="cannot read this Feather file"):
        load_graph(*find_tables(tmp_path))
    feather.write_feather(pa.table(edges).drop_columns("weight"), weights)
    with pytest.raises(InputError, match="no column named 'weight'"):
        load_graph(*find_tables(tmp_path))


def test_rewiring_keeps_degrees_and_little_else(tiny_graph):
    rewired = tiny_graph.rewired(np.random.default_rng(0))
    assert np.array_equal(rewired.starts, tiny_graph.starts)
    assert np.array_equal(np.bincount(rewired.sources), np.bincount(tiny_graph.sources))
    before, after = ({edge[:2] for edge in edge_list(graph)} for graph in (tiny_graph, rewired))
    assert len(after) == len(before)
    assert len(after & before) < 0.25 * len(before)


def test_a_graph_cannot_point_outside_itself(tiny_graph):
    for field in ("starts", "sources", "inputs", "outputs", "cell_types"):
        with pytest.raises(InputError, match="do not fit"):
            replace(tiny_graph, **{field: getattr(tiny_graph, field) + 1000})


def test_the_larval_graph(shared_data):
    graph = load_graph(*find_tables(shared_data / "connectome"))
    assert (graph.neurons, len(graph.sources)) == (2952, 110_677)
    assert (len(graph.inputs), len(graph.outputs), graph.reachable_outputs()) == (430, 182, 182)
