"""What a training run is asked to do. The defaults are the one budget of every policy."""

from dataclasses import dataclass

POLICIES = ("connectome", "rewired", "reset", "linear", "mlp")
DENSE_POLICIES = ("linear", "mlp")
RATES = {"connectome": 0.07, "rewired": 0.07, "reset": 0.07, "linear": 3e-4, "mlp": 1e-3}


@dataclass(frozen=True)
class Recipe:
    policy: str = "connectome"
    world: str = "traffic"
    seed: int = 0
    rounds: int = 6  # the first imitates the expert's drives, and the rest are DAgger
    streets: int = 40  # new ones, each round
    updates: int = 550  # each round
    rate: float | None = None  # Adam's first; None takes the policy's from RATES

    @property
    def readouts(self) -> int:
        """Steering, and speed where the world has a use for it."""
        return 2 if self.world == "crossers" else 1
