import numpy as np
from numpy.typing import NDArray

WIDTH: int
HEIGHT: int
MAP_STEP: float

def render(
    poses: NDArray[np.float64],
    maps: NDArray[np.float32],
    scenery: NDArray[np.float64],
    obstacles: NDArray[np.float64],
    wanted: NDArray[np.uint8],
) -> NDArray[np.uint8]: ...
