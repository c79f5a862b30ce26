"""Frances Chance's dragonfly network, and the tables that run it in the core."""

from darter.brains.dragonfly.network import Layers, Network
from darter.brains.dragonfly.quantize import make_tables

__all__ = ["Layers", "Network", "make_tables"]
