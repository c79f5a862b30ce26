"""The camera and gyro of one simulated body, with their noise and faults."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from darter.config import Config
from darter.sim._camera import Camera
from darter.sim.geometry import Floats

Frame = NDArray[np.uint8]
Rates = tuple[float, float, float]

EXPOSURE_STEP_S = 0.2  # when `camera.exposure_step` takes effect


@lru_cache(maxsize=4)
def _noise_stock(deviation: float) -> NDArray[np.float32]:
    """Each frame takes its noise from a random place in this, which is far cheaper than drawing."""
    return np.random.default_rng(0).normal(0, deviation, 1 << 20).astype(np.float32)


class Sensors:
    def __init__(
        self,
        config: Config,
        rng: np.random.Generator,
        surroundings: Frame,
        orientation: Floats,
        steps: int,
    ) -> None:
        camera, gyro = config.camera, config.gyro
        self._camera = Camera(
            camera.width,
            camera.height,
            camera.focal_px,
            camera.blur_px,
            surroundings,
            orientation,
            config.scene.walls_m or 0.0,
            _noise_stock(camera.noise),
        )
        times = np.arange(steps) / camera.fps
        lamp = np.sin(2 * np.pi * (camera.flicker_hz * times + rng.random()))
        stepped = np.where(times < EXPOSURE_STEP_S, 1, camera.exposure_step)
        self._exposures = (1 + camera.flicker * lamp) * stepped
        self._noise_starts = rng.integers(1 << 30, size=steps)
        self._dead = rng.choice(camera.width * camera.height, camera.dead_pixels, replace=False)
        self._stuck_at = rng.choice([0, 255], camera.dead_pixels)
        errors = rng.normal(0, gyro.noise, (steps, 3)) + rng.normal(0, gyro.bias, 3)
        self._gyro_errors = errors if gyro.present else None

    def see(self, pose: Floats, spheres: Floats, step: int) -> Frame:
        frame = self._camera.render(pose, spheres, self._exposures[step], self._noise_starts[step])
        if len(self._dead):
            frame.put(self._dead, self._stuck_at)
        return frame

    def feel(self, rate: Rates, step: int) -> Rates | None:
        if self._gyro_errors is None:
            return None
        x, y, z = self._gyro_errors[step].tolist()
        return rate[0] + x, rate[1] + y, rate[2] + z
