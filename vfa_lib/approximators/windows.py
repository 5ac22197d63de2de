"""Binary features whose ones stand side by side, as in a tile coding of one dimension.

The weights of such a window can be read in lanes, instead of one index at a time.
"""

import functools
from typing import NamedTuple

import numpy as np

from ..machine.jit import compiled
from ..machine.lanes import aligned_zeros, whole_lanes
from .features import Features


@compiled
class Windows(NamedTuple):
    """x(s) is 1 from first[s] on, for a fixed number of features."""

    first: np.ndarray
    start: np.ndarray  # a multiple of 8, at or just before it
    shifted: np.ndarray  # row k: k zeros, the ones, and zeros to fill whole lanes

    def lanes_of(self, s: int) -> tuple[np.ndarray, int]:
        """The whole lanes of x(s) that hold its ones, and the index at which they start."""
        start = self.start[s]
        return self.shifted[self.first[s] - start], start


@functools.lru_cache(maxsize=8)
def windows(x: Features) -> Windows | None:
    """The binary features of a finite problem as Windows, if their ones do stand side by side."""
    active, n = np.sort(x.table(), axis=1), x.n_active
    if (np.diff(active, axis=1) != 1).any():
        return None
    first, span = active[:, 0].astype(np.int32), min(whole_lanes(n + 7), whole_lanes(x.d))
    shifted = aligned_zeros((span - n + 1, span))
    for k, row in enumerate(shifted):
        row[k : k + n] = 1
    return Windows(first, np.minimum(first & ~7, whole_lanes(x.d) - span), shifted)
