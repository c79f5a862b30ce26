"""MothNet beside ordinary classifiers on the same draws of MNIST, and its cost on each board.

The other classifiers' settings are chosen on training digits outside their draws. Test labels only
score answers. Needs scikit-learn, and for the boards the `firmware` extra.
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from darter import layout
from darter.brains.moth import Moth
from darter.brains.moth.samples import read_samples
from darter.build.boards import board_names
from darter.build.firmware import build_firmware
from darter.profile.counts import count_steps

SHOTS = (1, 3, 10)
TUNING_SEEDS = range(1000, 1004)


def dropout_softmax(train, labels, test, dropout, rate, steps=2000):
    """Adam with weight decay 1e-5 on batches of one. All draws are trained side by side."""
    rng = np.random.default_rng(0)
    draws = np.arange(len(train))
    weights, mean, square = np.zeros((3, len(train), train.shape[2] + 1, 10), np.float32)
    for step, row in enumerate(np.arange(steps) % train.shape[1], 1):
        kept = rng.random(train[:, row].shape, np.float32) >= dropout
        x = np.pad(train[:, row] * kept / (1 - dropout), ((0, 0), (0, 1)), constant_values=1)
        errors = softmax((x[:, None] @ weights)[:, 0], axis=1)
        errors[draws, labels[:, row]] -= 1
        gradient = x[:, :, None] * errors[:, None] + 1e-5 * weights
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        size = rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        weights -= size * mean / (np.sqrt(square) + 1e-8)
    return np.array([(test @ w[:-1] + w[-1]).argmax(axis=1) for w in weights])


def nearest(train, labels, test, cosine):
    scaled = normalize if cosine else np.asarray
    test = scaled(test)
    pairs = zip(train, labels, strict=True)
    return np.array([y[euclidean_distances(test, scaled(x)).argmin(axis=1)] for x, y in pairs])


def svm(train, labels, test, width):
    """An RBF kernel on unit vectors. Its width is in the draw's mean squared distances."""
    answers, test = [], normalize(test)
    for x, y in zip(map(normalize, train), labels, strict=True):
        own, across = (euclidean_distances(rows, x, squared=True) for rows in (x, test))
        scale = width * own.mean()
        machine = SVC(C=100, kernel="precomputed").fit(np.exp(-own / scale), y)
        answers.append(machine.predict(np.exp(-across / scale)))
    return np.array(answers)


PEERS = {
    "dropout softmax, as published": [partial(dropout_softmax, dropout=0.9, rate=0.1)],
    "dropout softmax, tuned": [
        partial(dropout_softmax, dropout=d, rate=r) for d in (0.5, 0.9) for r in (0.01, 0.001)
    ],
    "nearest neighbour": [partial(nearest, cosine=c) for c in (False, True)],
    "SVM": [partial(svm, width=w) for w in (0.3, 1, 3, 10)],
}


def drawn(train, shots, seeds):
    """The rows that `darter moth learn --shots --seed` would take."""
    numbered = replace(train, values=np.arange(len(train.values)))
    return np.array([numbered.draw(shots, seed).values for seed in seeds])


def show(name, accuracies):
    cells = [f"{100 * a.mean():5.1f} ± {100 * a.std(ddof=1):3.1f}" for a in accuracies]
    print(f"{name:44}", *cells, sep="  ", flush=True)


def accuracy_table(train, test, seeds):
    labels, truth = train.labels.astype(int), test.labels.astype(int)
    draws = [drawn(train, shots, seeds) for shots in SHOTS]
    print(
        f"{'% right, mean ± deviation over draws':44}", *(f"{s:4} shots" for s in SHOTS), sep="  "
    )
    for preset in ("digits", "published"):

        def right(rows, seed, preset=preset):
            moth = Moth.taught(train.values[rows], labels[rows], preset, seed)
            return np.mean(np.array(moth.recall(test.values)) == test.labels)

        show(f"MothNet, {preset}", [np.array([*map(right, draw, seeds)]) for draw in draws])
    eye = Moth.naive(train.values[:1], "digits")
    inputs = {
        "pixels": lambda images: images.reshape(len(images), -1) / np.float32(255),
        "our lobe": lambda images: (eye.trace(images).rates - np.float32(128)) / 128,
    }
    for source, features in inputs.items():
        known, unknown = features(train.values), features(test.values)
        for name, candidates in PEERS.items():
            accuracies = []
            for shots, draw in zip(SHOTS, draws, strict=True):
                trial = drawn(train, shots, TUNING_SEEDS)
                rest = np.setdiff1d(np.arange(len(labels)), trial)[::4]
                best = np.argmax(
                    [
                        (c(known[trial], labels[trial], known[rest]) == labels[rest]).mean()
                        for c in candidates
                    ]
                )
                answers = candidates[best](known[draw], labels[draw], unknown)
                accuracies.append((answers == truth).mean(axis=1))
            show(f"{source}: {name}", accuracies)


def retention(train, test, seeds):
    """Digits 0-4 are taught, and then 5-9 with none of the first."""
    labels, old = train.labels.astype(int), test.labels < "5"
    draws = drawn(train, 10, seeds)
    draws = np.take_along_axis(draws, np.argsort(labels[draws] >= 5, kind="stable"), axis=1)
    images, truth, results = test.values[old], test.labels[old], []
    for rows, seed in zip(draws, seeds, strict=True):
        moth = Moth.taught(train.values[rows[:50]], labels[rows[:50]], seed=seed)
        before = moth.recall(images)
        moth.learn(train.values[rows[50:]], labels[rows[50:]])
        after = moth.respond(images)
        among_old = np.array(moth.classes)[after.scores[:, :5].argmax(axis=1)]
        results.append(
            [np.mean(np.array(a) == truth) for a in (before, among_old, moth.names(after))]
        )
    print("On 0-4: before 5-9 are taught; after, choosing among 0-4; after, among all ten")
    show("MothNet", np.transpose(results))


def costs(train, test):
    examples = train.draw(1, 0)
    images = test.values[:20].reshape(20, -1)
    senses = np.zeros(30, layout.struct("darter_sense"))
    senses["flags"][:10] = layout.constant("DARTER_SENSE_LABEL")
    senses["label"][:10] = range(10)
    inputs = np.concatenate([examples.values.reshape(10, -1), images])
    for preset in ("digits", "published"):
        moth = Moth.naive(examples.values, preset)
        for board in board_names():
            firmware = build_firmware(board, moth.tables)
            counts = count_steps(board, moth.tables, senses.view(np.uint8).reshape(30, -1), inputs)
            steps, cycles = counts.instructions["total"], counts.cycles["total"]
            print(
                f"{preset} on {board}: {firmware.flash_bytes:,} B flash, {firmware.ram_bytes:,} B "
                f"RAM; instructions to learn {steps[:10].mean():,.0f}, to recall "
                f"{steps[10:].mean():,.0f} (an estimated {cycles[10:].mean():,.0f} cycles)"
            )
        start = time.process_time()
        moth.learn(train.values, train.labels)
        middle = time.process_time()
        answers = moth.recall(test.values)
        print(
            f"{preset} on the desktop: {1e6 * (middle - start) / len(train.values):.0f} µs of "
            f"CPU to learn, {1e6 * (time.process_time() - middle) / len(answers):.0f} to "
            f"recall; {np.mean(np.array(answers) == test.labels):.1%} after all of the digits"
        )


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("part", type=click.Choice(["accuracy", "retention", "costs"]))
@click.option("--draws", default=20)
def main(folder, part, draws):
    """FOLDER holds the MNIST files."""
    train = read_samples(folder / "mnist_5k.csv.gz")
    test = read_samples(folder / "t10k-images-idx3-ubyte.gz")
    if part == "costs":
        costs(train, test)
    else:
        {"accuracy": accuracy_table, "retention": retention}[part](train, test, range(draws))


if __name__ == "__main__":
    main()
