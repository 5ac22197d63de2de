"""Three faster forms of the Trace in traces.py, with the same methods and the same results.

Each keeps E as scale·y, and lets the real weights be w + owed·y. Decaying E, or adding it to the
weights, then changes one number. `settle` pays what is owed.
"""

from typing import Any, NamedTuple

import numpy as np

from ..approximators.base import ValueFunction
from ..approximators.windows import Windows
from ..machine.jit import compiled, helper
from ..machine.lanes import load, store, total
from ..machine.vectors import add_scaled, dot, multiply

SCALE, OWED = 0, 1
RESCALE = 1e-5  # a smaller scale would start to cost digits
FORGOTTEN = 1e-17  # an entry of E this small no longer changes any sum


@compiled
class LazyTrace(NamedTuple):
    """For any binary features. It visits only those that are on, and the live entries of y."""

    y: np.ndarray
    factors: np.ndarray  # scale and owed
    live: np.ndarray  # the indices where y is not zero, and room for one more
    n_live: np.ndarray
    replacing: bool

    def value_now(self, v_hat: Any, w: np.ndarray, s: int) -> float:
        value, owed = v_hat.value(w, s), self.factors[OWED]
        return value + owed * v_hat.value(self.y, s) if owed else value

    def decay(self, w: np.ndarray, factor: float) -> None:
        _decay(self, w, factor)

    def accumulate(self, v_hat: Any, w: np.ndarray, s: int, scale: float) -> None:
        y, added, owed = self.y, scale / self.factors[SCALE], self.factors[OWED]
        n_live = self.n_live[0]
        for k in range(v_hat.n_active()):
            i = v_hat.active_index(s, k)
            old = y[i]
            new = added if self.replacing else old + added
            self.live[n_live] = i
            n_live += old == 0  # no `if`, which the processor would often guess wrong
            # An entry stays off zero until `settle` drops it, so that it is never listed twice.
            y[i] = new if new != 0 else 1e-300
            w[i] -= owed * (new - old)  # which leaves the real weights as they were
        self.n_live[0] = n_live

    def overlap(self, v_hat: ValueFunction, s: int) -> float:
        return self.factors[SCALE] * v_hat.value(self.y, s)

    def add_to(self, w: np.ndarray, scale: float) -> None:
        self.factors[OWED] += scale * self.factors[SCALE]

    def settle(self, w: np.ndarray) -> None:
        scale, owed, kept = self.factors[SCALE], self.factors[OWED], 0
        for k in range(self.n_live[0]):
            i = self.live[k]
            w[i] += owed * self.y[i]
            entry = scale * self.y[i]
            alive = abs(entry) > FORGOTTEN
            self.y[i], self.live[kept] = (entry if alive else 0.0), i
            kept += alive
        self.factors[SCALE], self.factors[OWED], self.n_live[0] = 1.0, 0.0, kept

    def postponed(self) -> tuple[float, np.ndarray]:
        return self.factors[OWED], self.y


@compiled
class DelayedTrace(NamedTuple):
    """For dense features. What is owed reaches w at the very next step.

    That short delay lets the processor start on the next v̂ before this δ is finished.
    """

    x: np.ndarray  # the features, with zeros to fill whole lanes
    y: np.ndarray
    factors: np.ndarray

    def value_now(self, v_hat: Any, w: np.ndarray, s: int) -> float:
        return _value(self, w, self.x[s], 0)

    def decay(self, w: np.ndarray, factor: float) -> None:
        self.factors[SCALE] *= factor

    def accumulate(self, v_hat: Any, w: np.ndarray, s: int, scale: float) -> None:
        x, faded, owed = self.x[s], self.factors[SCALE], self.factors[OWED]
        for i in range(0, len(x), 8):
            y = load(self.y, i)
            store(w, i, load(w, i) + owed * y)
            store(self.y, i, faded * y + scale * load(x, i))
        self.factors[SCALE], self.factors[OWED] = 1.0, -0.0  # adding to −0 compiles to nothing

    def overlap(self, v_hat: Any, s: int) -> float:
        return self.factors[SCALE] * dot(self.x[s], self.y)

    def add_to(self, w: np.ndarray, scale: float) -> None:
        self.factors[OWED] += scale * self.factors[SCALE]

    def settle(self, w: np.ndarray) -> None:
        add_scaled(w, self.factors[OWED], self.y)
        self.factors[OWED] = 0.0


@compiled
class WindowTrace(NamedTuple):
    """For a run of binary features that are on. With few weights, `settle` can visit them all."""

    x: Windows
    y: np.ndarray
    factors: np.ndarray

    def value_now(self, v_hat: Any, w: np.ndarray, s: int) -> float:
        x, first = self.x.lanes_of(s)
        return _value(self, w, x, first)

    def decay(self, w: np.ndarray, factor: float) -> None:
        _decay(self, w, factor)

    def accumulate(self, v_hat: Any, w: np.ndarray, s: int, scale: float) -> None:
        x, first = self.x.lanes_of(s)
        added, owed = scale / self.factors[SCALE], self.factors[OWED]
        for i in range(first, first + len(x), 8):
            store(self.y, i, load(self.y, i) + added * load(x, i - first))
            store(w, i, load(w, i) - owed * added * load(x, i - first))  # the real weights stay put

    def overlap(self, v_hat: Any, s: int) -> float:
        x, first = self.x.lanes_of(s)
        return self.factors[SCALE] * dot(x, self.y[first:])

    def add_to(self, w: np.ndarray, scale: float) -> None:
        self.factors[OWED] += scale * self.factors[SCALE]

    def settle(self, w: np.ndarray) -> None:
        add_scaled(w, self.factors[OWED], self.y)
        multiply(self.y, self.factors[SCALE])
        self.factors[SCALE], self.factors[OWED] = 1.0, 0.0


@helper
def _value(E: Any, w: np.ndarray, x: np.ndarray, first: int) -> float:
    """xᵀ(w + owed·y), where x holds the whole lanes of the features from `first` on."""
    of_w, of_y = load(x, 0) * load(w, first), load(x, 0) * load(E.y, first)
    for i in range(8, len(x), 8):
        of_w = of_w + load(x, i) * load(w, first + i)
        of_y = of_y + load(x, i) * load(E.y, first + i)
    return total(of_w) + E.factors[OWED] * total(of_y)


@helper
def _decay(E: Any, w: np.ndarray, factor: float) -> None:
    E.factors[SCALE] *= factor
    if not RESCALE < E.factors[SCALE] < 1 / RESCALE:
        E.settle(w)
