"""What a rule keeps from step to step, besides w. Give one as a keyword, and change it in place."""

from typing import Any, NamedTuple

import numpy as np

from .. import validate

MAX_NUMBERS = 100_000_000


class Kept(NamedTuple):
    """An array with this many axes, each as long as w."""

    axes: int
    start: Any
    per_episode: bool

    def first(self, name: str, d: int) -> np.ndarray:
        """The array that a run starts with."""
        validate.count(f"the size of {name}", d**self.axes, 1, MAX_NUMBERS)
        shape = (d,) * self.axes
        if isinstance(self.start, float) and self.start == 0:
            return np.zeros(shape)
        return np.full(shape, validate.array(name, self.start, *dict.fromkeys([(), shape])))


def number(start: float = 0.0, *, per_episode: bool = False) -> Kept:
    """A running number, as an array with no axes: `F += 1` changes it, and `F[...] = 0` sets it.

    With `per_episode`, it goes back to `start` whenever an episode begins.
    """
    return Kept(0, start, bool(per_episode))


def vector(start: Any = 0.0, *, per_episode: bool = False) -> Kept:
    """A vector with an entry for each weight. `start` is one number for them all, or a vector."""
    return Kept(1, start, bool(per_episode))


def matrix(start: Any = 0.0, *, per_episode: bool = False) -> Kept:
    """A matrix with a row and a column for each weight."""
    return Kept(2, start, bool(per_episode))
