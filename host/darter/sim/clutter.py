"""Made-up cluttered rooms, as 360° pictures."""

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 1024, 512


def make_clutter(seed: int) -> NDArray[np.uint8]:
    """Overlapping boxes and discs of every size, cables and lamps, under uneven light."""
    rng = np.random.default_rng(seed)
    room = np.full((HEIGHT, WIDTH), 140, np.uint8)

    def anywhere() -> tuple[int, int]:
        return int(rng.integers(WIDTH)), int(rng.integers(HEIGHT))

    # Large things go down first. Many small and few large ones is the law of natural scenes.
    for size in np.sort(4 / np.sqrt(rng.uniform(0.001, 1, 2500)))[::-1]:
        (x, y), grey = anywhere(), int(np.clip(rng.normal(140, 45), 15, 250))
        across, up = (int(size * side) for side in rng.uniform(0.4, 1.6, 2))
        if rng.random() < 0.7:
            cv2.rectangle(room, (x - across, y - up), (x + across, y + up), grey, cv2.FILLED)
        else:
            cv2.ellipse(room, (x, y), (across, up), rng.uniform(0, 180), 0, 360, grey, cv2.FILLED)
    for _ in range(25):
        cv2.line(room, anywhere(), anywhere(), 25, int(rng.integers(1, 3)), cv2.LINE_AA)
    light = cv2.resize(
        rng.uniform(0.7, 1.2, (6, 12)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    room = np.clip(room * light, 0, 255).astype(np.uint8)
    for _ in range(12):
        cv2.circle(room, anywhere(), int(rng.integers(2, 9)), 255, cv2.FILLED, cv2.LINE_AA)
    return np.asarray(room, np.uint8)
