"""The moth's output bytes, as arrays."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.brains import Bytes
from darter.brains.moth.anatomy import Anatomy


class Outputs(NamedTuple):
    """A row a sample. `rates` and `fired` have no columns unless the tables ask for traces."""

    winners: NDArray[np.int16]
    scores: NDArray[np.float64]  # from 0 to 1, for each readout
    rates: Bytes  # of each glomerulus
    fired: Bytes  # 1 for each active Kenyon cell

    @classmethod
    def parse(cls, anatomy: Anatomy, rows: Bytes) -> Self:
        head = layout.struct("darter_moth_output")
        sizes = [head.itemsize, 2 * anatomy.fields["classes"], anatomy.fields["glomeruli"]]
        first, scores, rates, fired = np.split(rows, np.cumsum(sizes), axis=1)
        return cls(
            first.copy().view(head)[:, 0]["winner"],
            scores.copy().view("<u2") / layout.constant("DARTER_MOTH_SCORE_ONE"),
            rates,
            fired,
        )
