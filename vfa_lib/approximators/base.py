"""What a learner needs from any approximator."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from .. import validate
from ..machine.jit import jit

MAX_WEIGHTS = 20_000_000
MAX_TABLE = 100_000_000  # numbers in one dense table of features
ROWS_AT_ONCE = 2_000_000  # numbers in a table of continuous states that is encoded on the way


class ValueFunction(Protocol):
    """The compiled side of an approximator. Its states are the rows of a table of features."""

    def value(self, w: np.ndarray, s: int) -> float:
        """v̂(s, w)"""

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        """out ← out + scale·∇v̂(s, w), where out may be w itself."""


class Approximator(ABC):
    """A family of value functions, one for each vector of d weights."""

    name: str
    d: int
    n_states: int | None = None  # for a finite problem
    n_dims: int = 0  # for a continuous one
    width: int = 1  # the numbers stored for each state
    limit: float | None = None  # where v̂ counts as diverged, if the approximator knows best

    @abstractmethod
    def function(self, states: np.ndarray | None = None) -> Any:
        """The ValueFunction for one run: of every finite state, or of these continuous ones."""

    def initial_weights(self) -> np.ndarray:
        """Where learning starts, unless `w0` is given."""
        return np.zeros(self.d)

    def values(self, w: Any, states: Any = None) -> np.ndarray:
        """v̂ of `states`, by default of all. With several rows of weights, a row for each."""
        weights = self.weights(w)
        rows = weights.reshape(-1, self.d)
        states = self.states(states)
        if self.n_states:
            result = evaluate(self.function(), rows, states.ravel())
            return result.reshape(weights.shape[:-1] + states.shape)
        points = states.reshape(-1, self.n_dims)
        chunks = np.array_split(points, 1 + len(points) * self.width // ROWS_AT_ONCE)
        parts = [evaluate(self.function(c), rows, np.arange(len(c))) for c in chunks]
        return np.hstack(parts).reshape(weights.shape[:-1] + states.shape[:-1])

    def weights(self, w: Any) -> np.ndarray:
        """Check an array with weights on its last axis. A diverged run's need not be finite."""
        weights = np.asarray(validate.numbers("w", w), float, order="C")
        if weights.shape[-1:] != (self.d,):
            raise ValueError(f"w must hold the {self.d} weights of x, got shape {weights.shape}.")
        return weights

    def states(self, states: Any) -> np.ndarray:
        """Check one state or an array of them. None stands for every finite state."""
        if self.n_states:
            if states is None:
                return np.arange(self.n_states)
            return validate.indices("states", states, self.n_states)
        if states is None:
            raise ValueError("states must be given: a continuous problem's cannot be listed.")
        points = validate.array("states", states)
        if points.shape[-1:] != (self.n_dims,):
            raise ValueError(
                f"states must have {self.n_dims} numbers each, got shape {points.shape}."
            )
        return points

    def __repr__(self) -> str:
        states = f"{self.n_states:,} states" if self.n_states else f"{self.n_dims}-D states"
        return f"{self.name}: {self.d:,} weights for {states}"


def evaluate(v_hat: ValueFunction, weights: np.ndarray, states: np.ndarray) -> np.ndarray:
    """v̂ for each row of weights and each state, which the caller has checked."""
    out = np.empty((len(weights), len(states)))
    _evaluate(v_hat, weights, states.astype(np.int64, copy=False), out)
    return out


@jit
def _evaluate(
    v_hat: ValueFunction, weights: np.ndarray, states: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(weights)):
        w = weights[i]
        for j in range(len(states)):
            out[i, j] = v_hat.value(w, states[j])
