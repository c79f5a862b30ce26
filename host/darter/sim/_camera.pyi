import numpy as np
from numpy.typing import NDArray

class Camera:
    def __init__(
        self,
        width: int,
        height: int,
        focal_px: float,
        blur_px: float,
        surroundings: NDArray[np.uint8],
        orientation: NDArray[np.float64],
        walls_m: float,
        noise: NDArray[np.float32],
    ) -> None: ...
    def render(
        self,
        body: NDArray[np.float64],
        spheres: NDArray[np.float64],
        exposure: float,
        noise_start: int,
    ) -> NDArray[np.uint8]: ...
