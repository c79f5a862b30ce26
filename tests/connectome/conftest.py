import numpy as np
import pytest

from darter.brains.connectome.loading import find_tables, load_graph
from darter.brains.connectome.policies import Network

TYPES = ["sensory"] * 200 + ["inter"] * 40 + ["DN-VNC"] * 23


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """Sensory neurons feed interneurons, which feed each other and the descending ones."""
    rng = np.random.default_rng(0)
    wired = np.zeros((len(TYPES), len(TYPES)), bool)
    wired[:240, 200:240] = rng.random((240, 40)) < 0.15
    wired[200:, 240:] = rng.random((63, 23)) < 0.2
    wired[200:, :200] = rng.random((63, 200)) < 0.01
    folder = tmp_path_factory.mktemp("graph")
    nodes = [f"{1000 + 7 * i},{name}" for i, name in enumerate(TYPES)]
    edges = [f"{1000 + 7 * a},{1000 + 7 * b},{rng.integers(1, 9)}" for a, b in np.argwhere(wired)]
    (folder / "nodes.csv").write_text("\n".join(["skid,celltype", *nodes]))
    (folder / "edges.csv").write_text("\n".join(["pre,post,weight", *edges]))
    return folder


@pytest.fixture(scope="session")
def tiny_graph(tiny_folder):
    return load_graph(*find_tables(tiny_folder))


@pytest.fixture
def random_driver(tiny_graph):
    """Makes a network with scattered parameters."""

    def make(readouts=2, carry=True, graph=tiny_graph):
        rng = np.random.default_rng(1)
        network = Network.random(graph, readouts, carry, rng)
        shapes = network.shapes.items()
        return network, {name: 2 * rng.standard_normal(shape, np.float32) for name, shape in shapes}

    return make


@pytest.fixture(scope="session")
def frames():
    return np.random.default_rng(2).integers(0, 256, (12, 32, 64), np.uint8)
