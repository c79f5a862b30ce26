"""Synthetic samples with known classes."""

import cv2
import numpy as np

STROKES = {
    "ring": [[np.cos(a), np.sin(a)] for a in np.linspace(0, 2 * np.pi, 13)],
    "seven": [[-1, -1], [1, -1], [0, 1]],
    "vee": [[-1, -1], [0, 1], [1, -1]],
    "zed": [[-1, -1], [1, -1], [-1, 1], [1, 1]],
    "cup": [[-1, -1], [-1, 1], [1, 1], [1, -1]],
}


def figures(each, seed, shape=(28, 28), wobble=1.0):
    """Strokes of varied place, size and slant."""
    rng = np.random.default_rng(seed)
    labels = np.tile(list(STROKES), each)
    images = np.zeros((len(labels), *shape), np.uint8)
    for image, label in zip(images, labels, strict=True):
        move = np.eye(2) + wobble * rng.uniform(-0.2, 0.2, (2, 2)) * [[1, 0.3], [1, 1]]
        points = np.array(STROKES[label]) @ move * min(shape) / 4.5
        points += np.array(shape[::-1]) / 2 + wobble * rng.uniform(-3, 3, 2)
        cv2.polylines(image, [np.int32(16 * points)], False, 255, 2, cv2.LINE_AA, 4)
    return images, labels


def odours(each, seed, classes=6, sensors=16, concentrations=(0.3, 3.0)):
    patterns = np.random.default_rng(99).uniform(0.1, 1, (classes, sensors))
    patterns *= np.geomspace(0.01, 1000, sensors)
    rng = np.random.default_rng(seed)
    which = np.tile(np.arange(classes), each)
    strengths = np.exp(rng.uniform(*np.log(concentrations), (len(which), 1)))
    noise = rng.normal(1, 0.08, (len(which), sensors))
    return patterns[which] * strengths * noise, np.array([f"odour {i}" for i in which])


def write_rows(path, samples, labels=None, header=None):
    rows = [list(map(str, sample.ravel())) for sample in samples]
    if labels is not None:
        rows = [[*row, str(label)] for row, label in zip(rows, labels, strict=True)]
    path.write_text("".join(",".join(row) + "\n" for row in [header] * bool(header) + rows))
    return path
