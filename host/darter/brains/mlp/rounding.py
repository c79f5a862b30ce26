"""Rounding weights to bytes so that the errors cancel on inputs like the calibration's.

Each input's rounding error is passed on to the weights of the inputs that vary with it, as in
GPTQ (Frantar et al. 2022).
"""

import numpy as np

from darter.brains.mlp.network import Floats

LARGEST_WEIGHT = 127

_BLOCK = 256  # inputs that share errors; the work grows with its square


def round_weights(weights: Floats, inputs: Floats) -> Floats:
    """Whole weights near the given ones, which have a row an input and are within range."""
    centred = inputs - inputs.mean(axis=0)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(weights), _BLOCK)]
    return np.vstack([_round_block(weights[block], centred[:, block]) for block in blocks])


def _round_block(weights: Floats, inputs: Floats) -> Floats:
    samples, count = inputs.shape
    covariance = inputs.T @ inputs
    # The fewer the samples, the less their correlations are trusted.
    damping = max(0.01, count / samples) * covariance.diagonal().mean() + 1
    spread = np.linalg.cholesky(np.linalg.inv(covariance + damping * np.eye(count)))
    whole, errors = np.empty_like(weights), np.empty_like(weights)
    for i in range(count):
        wanted = weights[i] - spread[i, :i] @ errors[:i]
        # A zero stays exact, so that a layer that only rescales keeps its outputs apart.
        whole[i] = np.clip(np.rint(wanted), -LARGEST_WEIGHT, LARGEST_WEIGHT) * (weights[i] != 0)
        errors[i] = (wanted - whole[i]) / spread[i, i]
    return whole
