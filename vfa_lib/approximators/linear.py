"""Linear value functions, v̂(s, w) = x(s)ᵀw, whose gradient is x(s)."""

from typing import NamedTuple

import numpy as np

from ..machine.jit import compiled
from ..machine.vectors import add_at, add_product, add_scaled, dot, sum_at


@compiled
class Dense(NamedTuple):
    """Any features: row s of x is x(s)."""

    x: np.ndarray

    def value(self, w: np.ndarray, s: int) -> float:
        return dot(self.x[s], w)

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        add_scaled(out, scale, self.x[s])

    def add_outer(self, s: int, s2: int, scale: float, out: np.ndarray, first: int) -> None:
        """out ← out + scale·x(s)x(s2)ᵀ, from column `first` on. For least squares."""
        add_product(out, first, scale, self.x[s], self.x[s2])


@compiled
class Binary(NamedTuple):
    """Features that are 0 or 1: row s of `active` lists those that are 1."""

    active: np.ndarray

    def value(self, w: np.ndarray, s: int) -> float:
        return sum_at(w, self.active[s])

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        add_at(out, self.active[s], scale)

    def n_active(self) -> int:
        return self.active.shape[1]

    def active_index(self, s: int, k: int) -> int:
        return self.active[s, k]

    def add_outer(self, s: int, s2: int, scale: float, out: np.ndarray, first: int) -> None:
        for k in range(self.n_active()):
            row = out[self.active[s, k]][first:]
            self.add_gradient(row, s2, scale, row)
