"""The moth's fixed weights, as floats. None of them depends on any data."""

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.brains.moth.design import Design

Floats = NDArray[np.float64]

RETINA = layout.constant("DARTER_MOTH_RETINA")
SITES = layout.constant("DARTER_MOTH_SITES")
BUNDLE = layout.constant("DARTER_MOTH_BUNDLE")

PATCHED_SIDE = 28
_PATCHES = 85

_SPAN = np.array([4.4, 4.0])  # of the retina, across and down, in the figure's standard deviations
_FIELD_WIDTH = 0.5  # of a receptive field, in sites
_FIELD_SPREAD = 0.9  # the outer sites are drawn in, to where there is ink
_TURN = 0.3  # rad
_SHIFT = 0.8  # retina samples


def views(jitter: bool) -> Floats:
    """n×2×3: each maps (1, u, v) on the retina to (x, y) in the figure's standard deviations."""
    moves = [(0.0, 0.0)]
    if jitter:
        moves += [(_TURN, 0.0), (-_TURN, 0.0), (0.0, _SHIFT), (0.0, -_SHIFT)]
    placed = [
        [[0.0, np.cos(turn), -np.sin(turn)], [shift, np.sin(turn), np.cos(turn)]]
        for turn, shift in moves
    ]
    return np.asarray(np.array(placed) * _SPAN[:, None] / RETINA)


def pooling() -> Floats:
    """RETINA×SITES Gaussian receptive fields along one axis, peaking at 1."""
    spacing = RETINA / SITES
    centres = (np.arange(SITES) - (SITES - 1) / 2) * spacing * _FIELD_SPREAD
    samples = np.arange(RETINA) - (RETINA - 1) / 2
    return np.asarray(np.exp(-0.5 * ((samples[:, None] - centres) / (_FIELD_WIDTH * spacing)) ** 2))


def patches() -> NDArray[np.intp]:
    """The top left pixels of 85 of the 12×12 patches of a digit cropped by 2: those in an upright
    ellipse, where the authors take the most active in a separate set of digits."""
    rows, columns = np.mgrid[2:26:2, 2:26:2].reshape(2, -1)
    distance = np.hypot(rows - 13.6, 1.3 * (columns - 13.4))
    kept = np.sort(np.argsort(distance, kind="stable")[:_PATCHES])
    return np.asarray(rows[kept] * PATCHED_SIDE + columns[kept])


def wiring(design: Design, glomeruli: int, seed: int) -> NDArray[np.intp]:
    """bundles×fan_in entries of the lobe's output, drawn at random."""
    bundles = -(-design.cells // BUNDLE)
    entries = np.random.default_rng(seed).integers(glomeruli, size=(bundles, design.fan_in))
    if design.inhibitory_inputs:
        entries[:, ::2] += glomeruli + BUNDLE
    return entries


def efficacy(design: Design) -> Floats:
    """A synapse's effect, from 0 to 1, at each of its 256 strengths."""
    return np.asarray(np.linspace(0.0, 1.0, 256) ** design.efficacy_power)
