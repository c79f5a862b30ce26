"""MothNet in floating point: the definition that the integer core approximates."""

import numpy as np
from scipy import ndimage

from darter.brains.moth import weights
from darter.brains.moth.design import Design
from darter.brains.moth.weights import BUNDLE, RETINA, Floats


def gaze(image: Floats, view: Floats) -> Floats:
    """The retina's image of a figure that has been centred, stood upright and scaled."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    ink = np.abs(image - border.mean())
    mass = np.maximum(ink - ink.max() / 4, 0).ravel()
    places = np.indices(image.shape)[::-1].reshape(2, -1)
    (xx, xy), (_, yy) = np.cov(places, aweights=mass, ddof=0)
    slant = np.clip(xy / max(yy, 0.25), -1.5, 1.5)
    across = np.sqrt(max(xx - 2 * slant * xy + slant**2 * yy, 0.25))
    down = max(np.sqrt(yy), 0.5, across / 2)
    shape = np.array([[across**0.75 * down**0.25, slant * down], [0, down]])
    v, u = np.indices((RETINA, RETINA)).reshape(2, -1) - (RETINA - 1) / 2
    centre = np.average(places, axis=1, weights=mass)
    x, y = centre[:, None] + shape @ view @ np.array([np.ones_like(u), u, v])
    retina = ndimage.map_coordinates(ink, [y, x], order=1, mode="grid-constant")
    return np.asarray(retina).reshape(RETINA, RETINA)


def edges(retina: Floats) -> Floats:
    """The responses of the oriented receptive fields, by row, column and direction."""
    dx, dy = (ndimage.sobel(retina, axis, mode="constant") for axis in (1, 0))
    off_axis = np.arctan2(dy, dx)[..., None] - np.arange(8) * np.pi / 4
    off_axis = np.abs((off_axis + np.pi) % (2 * np.pi) - np.pi)
    parts = np.hypot(dx, dy)[..., None] * np.sqrt(2) * np.sin(np.maximum(np.pi / 4 - off_axis, 0))
    fields = np.sqrt(np.einsum("vi,vud,uj->ijd", weights.pooling(), parts, weights.pooling()))
    return np.asarray(fields - 0.75 * fields.mean(axis=-1, keepdims=True)).ravel()


def lobe(design: Design, responses: Floats) -> Floats:
    """Rates from -1 to 1, about rest."""
    contrast = responses - design.inhibition * responses.mean()
    rates = contrast / (4 * np.abs(contrast).mean())
    return np.asarray(np.clip(rates, 0 if design.rectified else -1, 1))


def kenyon(design: Design, rates: Floats, share: float, seed: int) -> Floats:
    """1 for each of the most driven cells, and 0 for the rest."""
    ring = np.resize(rates, len(rates) + BUNDLE)
    inputs = weights.wiring(design, len(rates), seed)[..., None] + np.arange(BUNDLE)
    drives = np.concatenate([ring, -ring])[inputs].sum(axis=1).ravel()[: design.cells]
    return np.asarray(drives >= np.quantile(drives, 1 - share), float)


def score(design: Design, taught: Floats, fired: Floats) -> float:
    """A readout's answer to `fired`, after learning each row of `taught` in turn. Synapses are
    unbounded here; the core halves them when they fill."""
    strength = np.zeros(design.cells)
    for cells in taught:
        strength += design.growth * cells - design.decay * strength * (1 - cells)
    efficacy = strength**design.efficacy_power
    return float(efficacy @ fired / np.linalg.norm(efficacy) / np.linalg.norm(fired))
