"""The eligibility trace E, as a plain vector, and the choice of a faster form for features.

A learner uses every form through the same methods. It asks the trace for v̂ too, because the fast
forms postpone their updates to w.
"""

from typing import Any, NamedTuple

import numpy as np

from ..approximators.base import Approximator, ValueFunction
from ..approximators.features import Features
from ..approximators.padding import padded
from ..approximators.windows import windows
from ..machine.jit import compiled
from ..machine.lanes import aligned_zeros, whole_lanes
from ..machine.vectors import add_scaled, multiply
from .fast_traces import DelayedTrace, LazyTrace, WindowTrace


@compiled
class Trace(NamedTuple):
    """E as a vector like w."""

    E: np.ndarray
    replacing: bool  # a binary feature that is on sets its entry to 1, instead of adding 1

    def value_now(self, v_hat: ValueFunction, w: np.ndarray, s: int) -> float:
        """v̂(s, w)"""
        return v_hat.value(w, s)

    def decay(self, w: np.ndarray, factor: float) -> None:
        """E ← factor·E"""
        multiply(self.E, factor)

    def accumulate(self, v_hat: ValueFunction, w: np.ndarray, s: int, scale: float) -> None:
        """E ← E + scale·∇v̂(s, w)"""
        v_hat.add_gradient(w, s, scale, self.E)
        if self.replacing:
            for i in range(len(self.E)):
                self.E[i] = min(self.E[i], 1.0)

    def overlap(self, v_hat: ValueFunction, s: int) -> float:
        """Eᵀx(s), for linear features."""
        return v_hat.value(self.E, s)

    def add_to(self, w: np.ndarray, scale: float) -> None:
        """w ← w + scale·E"""
        add_scaled(w, scale, self.E)

    def settle(self, w: np.ndarray) -> None:
        """Bring w up to date, as it already is."""

    def postponed(self) -> tuple[float, np.ndarray]:
        """The number and vector whose product `settle` will add to w."""
        return 0.0, self.E


def trace_for(x: Approximator) -> Any:
    """E = 0, in the form that is quickest for prediction with x."""
    if isinstance(x, Features) and x.n_states:
        if not x.n_active:
            return DelayedTrace(padded(x).table(), *_empty(whole_lanes(x.d)))
        if x.n_active > 1 and x.d <= 32 * x.n_active and (runs := windows(x)):
            return WindowTrace(runs, *_empty(whole_lanes(x.d)))
    crowded = x.width >= 32 and x.d <= 12 * x.width  # so many are on that laziness saves nothing
    return new_trace(x.d, is_binary(x) and not crowded)


def is_binary(x: Approximator) -> bool:
    """Whether the lazy trace can serve."""
    return isinstance(x, Features) and x.n_active > 0


def new_trace(d: int, binary: bool, replacing: bool = False) -> Any:
    """E = 0, in the form that suits the features."""
    if binary:
        return LazyTrace(*_empty(d), np.zeros(d + 1, np.uint32), np.zeros(1, np.int64), replacing)
    return Trace(aligned_zeros(d), replacing)


def _empty(d: int) -> tuple[np.ndarray, np.ndarray]:
    """A fast trace's y and factors, with nothing owed."""
    return aligned_zeros(d), np.array([1.0, 0.0])
