import numpy as np
from numpy.typing import NDArray

LANES: int

class Lanes:
    def __init__(
        self,
        neurons: int,
        sources: NDArray[np.int32],
        targets: NDArray[np.int32],
        inputs: NDArray[np.int32],
        outputs: NDArray[np.int32],
        carry: bool,
    ) -> None: ...
    def set(self, weights: NDArray[np.float32], leaks: NDArray[np.float32]) -> None: ...
    def forward(
        self, state: NDArray[np.float32], drives: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
    def backward(
        self, d_outputs: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
