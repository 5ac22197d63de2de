"""Binary features: a table, groups of states, and overlapping tilings."""

from typing import Any, NamedTuple

import numpy as np

from .. import validate
from ..engine.machine.jit import compiled
from .base import MAX_WEIGHTS, with_recipe
from .features import Features, encoded
from .states import States, as_states, state_range


@compiled
class Tiles(NamedTuple):
    """Finds the one tile of each tiling that holds a state.

    Along dimension j, the tilings' edges together cut the range into fine cells. A tile's index
    is a sum over the dimensions, and part[j, cell, k] is dimension j's term for tiling k.
    """

    low: np.ndarray
    cells_per_unit: np.ndarray
    part: np.ndarray

    def encode(self, s: Any, x: np.ndarray) -> None:
        for j in range(len(s)):
            u = (s[j] - self.low[j]) * self.cells_per_unit[j]
            cell = int(min(u, self.part.shape[1] - 1.0)) if u > 0 else 0  # outside: the edge's
            part = self.part[j, cell]
            for k in range(len(x)):
                x[k] = part[k] + (x[k] if j else 0)


def table_lookup(problem: States) -> Features:
    """One weight for each state."""
    n = _n_states(problem)
    return Features("Table lookup", n, n_active=1, table=np.arange(n, dtype=np.uint32)[:, None])


def state_aggregation(problem: States, *, groups: int) -> Features:
    """One weight for each of `groups` equal runs of neighbouring states."""
    n = _n_states(problem)
    groups = validate.count("groups", groups, 1, n)
    group = (np.arange(n) * groups // n).astype(np.uint32)
    return Features("State aggregation", groups, n_active=1, table=group[:, None])


@with_recipe
def tile_coding(problem: States, *, tilings: int, tiles: int) -> Features:
    """`tilings` grids with `tiles` tiles across each dimension, each shifted from the last.

    The shift is 1/tilings of a tile times 1, 3, 5, … in successive dimensions, which keeps the
    tilings off the diagonal. A shifted grid needs one more tile to cover the range.
    """
    low, high = state_range(problem)
    if problem.n_states:  # each state owns the half step on either side of it
        low, high = low - 0.5, low + problem.n_states - 0.5
    tilings, tiles = validate.count("tilings", tilings), validate.count("tiles", tiles)
    n_dims, side, cells = len(low), tiles + (tilings > 1), tiles * tilings
    d = tilings * side**n_dims
    if (size := max(d, n_dims * cells * tilings)) > MAX_WEIGHTS:
        raise ValueError(
            f"tilings={tilings} and tiles={tiles} need {size:,} numbers in {n_dims} dimensions, "
            f"and the most is {MAX_WEIGHTS:,}."
        )
    j, cell, k = np.ogrid[:n_dims, :cells, :tilings]
    part = (cell + (2 * j + 1) * k % tilings) // tilings * side ** (n_dims - 1 - j)
    if n_dims == 1:  # from left to right, so that a state's tiles are neighbours in w
        part = part * tilings + (tilings - 1 - k)
    else:  # one whole tiling after another
        part[0] += k[0] * side**n_dims
    encoder = Tiles(low, cells / (high - low), part.astype(np.uint32))
    return encoded(problem, f"Tile coding, {tilings} tilings", encoder, d, n_active=tilings)


def _n_states(problem: States) -> int:
    if n := as_states(problem).n_states:
        return n
    raise ValueError(
        f"problem must be finite, but {problem.name} is continuous. "
        "To group its states, use tile_coding with tilings=1."
    )
