"""Walker's alias method: a draw from any discrete distribution, in constant time."""

from typing import NamedTuple

import numpy as np

from ..engine.machine.jit import compiled, jit


@compiled
class Alias(NamedTuple):
    """Many distributions. Number `row` is over the entries first[row] to first[row + 1] − 1."""

    first: np.ndarray
    keep: np.ndarray
    other: np.ndarray

    def draw(self, row: int, rng: np.random.Generator) -> int:
        # One random number does twice: its whole part picks an entry, its fraction may swap it.
        u = rng.random() * (self.first[row + 1] - self.first[row])
        k = self.first[row] + int(u)
        other = self.other[k]
        return k if u - int(u) < self.keep[k] else other


def alias_table(row: np.ndarray, probability: np.ndarray) -> Alias:
    """The table for entries sorted by `row`, whose probabilities sum to 1 in each row."""
    sizes = np.bincount(row).astype(np.int64)
    first = np.concatenate([[0], np.cumsum(sizes)])
    table = Alias(first, probability * sizes[row], np.arange(len(row), dtype=np.int64))
    _pair_up(table, np.empty(sizes.max(), np.int64))
    return table


@jit
def _pair_up(table: Alias, stack: np.ndarray) -> None:
    """Top up each entry that has less than an even share from one that has more."""
    for row in range(len(table.first) - 1):
        small, large = 0, len(stack)  # two stacks, growing from the two ends
        for k in range(table.first[row], table.first[row + 1]):
            if table.keep[k] < 1:
                stack[small] = k
                small += 1
            else:
                large -= 1
                stack[large] = k
        while small > 0 and large < len(stack):
            poor, rich = stack[small - 1], stack[large]
            table.other[poor] = rich
            table.keep[rich] -= 1 - table.keep[poor]
            if table.keep[rich] < 1:
                stack[small - 1] = rich
                large += 1
            else:
                small -= 1
