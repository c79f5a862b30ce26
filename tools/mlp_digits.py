"""What importing costs a 784-64-10 digit classifier, and whether every board gives the same bits.

    python tools/mlp_digits.py ../shared/data/mnist

The folder holds mnist_5k.csv.gz, to train and calibrate on, and MNIST's test set as IDX files.
"""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import jax
import numpy as np
import onnxruntime
import optax

from darter.brains import mlp
from darter.brains.mlp.importer import import_model
from darter.brains.mlp.network import Layer
from darter.brains.mlp.onnx_writer import write_onnx
from darter.build.boards import board_names
from darter.profile.counts import count_steps

SEEDS = range(3)


def train(images: np.ndarray, labels: np.ndarray, seed: int) -> list[Layer]:
    rng, optimizer = np.random.default_rng(seed), optax.adamw(2e-3)

    def loss(p, x, y):
        logits = jax.nn.relu(x @ p[0] + p[1]) @ p[2] + p[3]
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()

    @jax.jit
    def update(p, state, x, y):
        changes, state = optimizer.update(jax.grad(loss)(p, x, y), state, p)
        return optax.apply_updates(p, changes), state

    p = [rng.normal(0, 0.05, shape).astype("f4") for shape in [(784, 64), 64, (64, 10), 10]]
    state = optimizer.init(p)
    for batch in rng.integers(len(images), size=(1500, 64)):
        p, state = update(p, state, images[batch], labels[batch])
    p = [np.asarray(array) for array in p]
    return [Layer(p[0], p[1], "relu"), Layer(p[2], p[3], "softmax")]


def main(folder: Path) -> None:
    def idx(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    rows = np.loadtxt(folder / "mnist_5k.csv.gz", "f4", delimiter=",")
    images, labels = rows[:, :-1] / 255, rows[:, -1].astype(int)
    test_pixels, test_labels = idx("images-idx3", 16).reshape(-1, 784), idx("labels-idx1", 8)
    for seed in SEEDS:
        with TemporaryDirectory() as work:
            write_onnx(train(images, labels, seed), model := Path(work, "digits.onnx"))
            tables = import_model(model, images).tables
            session = onnxruntime.InferenceSession(model)
        before = session.run(None, {"input": test_pixels / np.float32(255)})[0].argmax(axis=1)
        after = mlp.Predictor(tables).predict(test_pixels).argmax(axis=1)
        print(
            f"seed {seed}: {np.mean(before == test_labels):.2%} in onnxruntime, "
            f"{np.mean(after == test_labels):.2%} imported; {np.sum(before != after)} differ"
        )
    desktop = mlp.Predictor(tables).run(test_pixels)
    for board in board_names():
        counts = count_steps(board, tables, None, test_pixels)
        print(
            f"{board}: {np.any(counts.outputs != desktop, axis=1).sum()} of {len(desktop):,} "
            f"differ from the desktop; {counts.instructions['total'].mean():,.0f} instructions"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
