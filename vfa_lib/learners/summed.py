"""Offline updating: the weights that a rule sees stand still until the episode ends."""

from typing import Any, NamedTuple

import numpy as np

from ..approximators.base import ValueFunction
from ..machine.jit import compiled
from ..machine.vectors import copy
from ..transitions import Steps
from .loop import Rule, rule


@compiled
class Frozen(NamedTuple):
    """v̂ at fixed weights, whichever weights it is handed."""

    v_hat: ValueFunction
    w_fixed: np.ndarray

    def value(self, w: np.ndarray, s: int) -> float:
        return self.v_hat.value(self.w_fixed, s)

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        self.v_hat.add_gradient(self.w_fixed, s, scale, out)


@rule
class Summed(NamedTuple):
    """Another rule, whose updates pile up in w unseen until the next episode."""

    inner: Any
    w_start: np.ndarray

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        if t == 0 or data.last[t - 1]:
            copy(self.w_start, w)
        return self.inner.update(data, t, Frozen(v_hat, self.w_start), w, alpha)


def summed_over_episodes(inner: Rule, d: int) -> Summed:
    """The offline form of a rule with d weights."""
    return Summed(inner, np.zeros(d))
