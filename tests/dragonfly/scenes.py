"""Frames drawn without the simulator, so that the eye is not only tested against our own camera."""

import numpy as np
from scipy import ndimage

STILL = (0.0, 0.0, 0.0)


def texture(width=64, height=64, seed=0):
    rng = np.random.default_rng(seed)
    layers = [ndimage.gaussian_filter(rng.normal(size=(height, width)), s) * s for s in (1, 2, 5)]
    return np.clip(150 + 70 * sum(layers), 70, 240)


def draw(background, places, radius=0.6, grey=20, noise=2, seed=0):
    """Opaque discs behind a lens with a blur of 0.6 pixels."""
    fine = 8
    rows, columns = (np.indices(np.multiply(background.shape, fine)) + 0.5) / fine - 0.5
    cover = np.zeros(rows.shape)
    for x, y in places:
        cover[np.hypot(columns - x, rows - y) < radius] = 1
    height, width = background.shape
    cover = ndimage.gaussian_filter(cover, 0.6 * fine, truncate=3)
    cover = cover.reshape(height, fine, width, fine).mean(axis=(1, 3))
    image = background + cover * (grey - background)
    image = image + np.random.default_rng(seed).normal(0, noise, image.shape)
    return np.clip(image.round(), 0, 255).astype(np.uint8)


def spot(background, places, contrast=-60, seed=0):
    """Points under a Gaussian blur: much quicker than `draw`."""
    rows, columns = np.indices(background.shape)
    image = background + np.random.default_rng(seed).normal(0, 2, background.shape)
    for x, y in places:
        image = image + contrast * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * 0.7**2))
    return np.clip(image.round(), 0, 255).astype(np.uint8)


def sky(width=64, height=64, grey=200.0):
    return np.full((height, width), grey)


def watch(controller, background, places_at, frames, gyro=STILL, **options):
    controller.reset()
    return [
        controller.step(spot(background, places_at(i), seed=i, **options), gyro)
        for i in range(frames)
    ]
