"""A non-linear value function: any smooth function of a state's inputs x and the weights."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ..engine.machine.jit import jit
from .base import Approximator
from .features import Features


class Form(Protocol):
    """The function itself, with its first two derivatives in w."""

    def value(self, x: np.ndarray, w: np.ndarray) -> float:
        """v̂"""

    def gradient(self, x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
        """Write ∇v̂ into `out`, which starts at 0."""

    def hessian_times(self, x: np.ndarray, w: np.ndarray, h: np.ndarray, out: np.ndarray) -> None:
        """Write ∇²v̂ h, likewise."""


class NonLinear(Approximator):
    """`form()` makes a Form for one thread, and w0 is where its weights start."""

    def __init__(
        self,
        name: str,
        inputs: Features,
        form: Callable[[], Form],
        w0: np.ndarray,
        limit: float | None = None,
    ) -> None:
        self.name, self.inputs, self.form, self.limit = name, inputs, form, limit
        self.d, self._w0 = len(w0), w0

    def evaluate(self, weights: np.ndarray, table: np.ndarray) -> np.ndarray:
        if (weights.shape[1:], table.shape[1:]) != ((self.d,), (self.inputs.d,)):
            raise ValueError(f"Rows of {self.d} weights and {self.inputs.d} inputs are needed.")
        values = np.empty((len(weights), len(table)))
        _evaluate(self.form(), weights.copy(), table.copy(), values)
        return values

    def initial_weights(self) -> np.ndarray:
        return self._w0.copy()


@jit
def _evaluate(form: Any, weights: np.ndarray, table: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(weights)):
        for s in range(len(table)):
            values[i, s] = form.value(table[s], weights[i])
