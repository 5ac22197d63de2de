"""A small neural network as a value function."""

from typing import Any, NamedTuple

import numpy as np

from .. import validate
from ..machine.jit import compiled
from ..machine.vectors import add_scaled, copy, dot
from ..problems.base import Problem
from .base import MAX_WEIGHTS, Approximator
from .bases import encoded, state_range
from .features import Features, as_features


@compiled
class OneHiddenLayer(NamedTuple):
    """v̂(s, w) = uᵀ max(0, Wᵀx(s) + b) + c, where w lists u, b, the rows of W, and c."""

    x: np.ndarray
    h: np.ndarray  # room for the hidden layer

    def value(self, w: np.ndarray, s: int) -> float:
        h, n, inputs = self.h, len(self.h), self.x.shape[1]
        copy(h, w[n : 2 * n])
        for i in range(inputs):
            add_scaled(h, self.x[s, i], w[(2 + i) * n : (3 + i) * n])
        for j in range(n):
            h[j] = max(h[j], 0.0)
        return dot(h, w) + w[(2 + inputs) * n]

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        self.value(w, s)
        h, n, inputs = self.h, len(self.h), self.x.shape[1]
        for j in range(n):
            u = w[j]  # read first, since out may be w
            out[j] += scale * h[j]
            h[j] = u if h[j] > 0 else 0.0  # the chain rule: now h is ∂v̂/∂b
        add_scaled(out[n:], scale, h)
        for i in range(inputs):
            add_scaled(out[(2 + i) * n :], scale * self.x[s, i], h)
        out[(2 + inputs) * n] += scale

    def add_hessian_times(
        self, w: np.ndarray, s: int, h: np.ndarray, scale: float, out: np.ndarray
    ) -> None:
        """out ← out + scale·∇²v̂(s, w)h. Only a live unit's weights in and out interact."""
        self.value(w, s)
        n = len(self.h)
        for j in range(n):
            if self.h[j] > 0:
                out[j] += scale * h[n + j]
                out[n + j] += scale * h[j]
                for i in range(self.x.shape[1]):
                    out[j] += scale * self.x[s, i] * h[(2 + i) * n + j]
                    out[(2 + i) * n + j] += scale * self.x[s, i] * h[j]


@compiled
class Scaled(NamedTuple):
    """The state itself, scaled to [−1, 1]."""

    middle: np.ndarray
    scale: np.ndarray

    def encode(self, s: Any, x: np.ndarray) -> None:
        for j in range(len(s)):
            x[j] = (s[j] - self.middle[j]) * self.scale[j]


class Network(Approximator):
    """One hidden layer of ReLU units on top of dense `inputs`."""

    def __init__(self, inputs: Features, hidden: int, seed: int) -> None:
        self.inputs, self.hidden = inputs, hidden
        self.name, self.d = f"A network with {hidden} hidden units", (inputs.d + 2) * hidden + 1
        self.n_states, self.n_dims, self.width = inputs.n_states, inputs.n_dims, inputs.d
        rng = validate.generator(seed)
        # Equal weights would make every unit learn the same thing. Random biases spread the
        # units' kinks over the range, and a small output layer starts v̂ near zero.
        u = rng.normal(0, 0.1 / np.sqrt(hidden), hidden)
        b = rng.uniform(-1, 1, hidden)
        W = rng.normal(0, np.sqrt(2 / inputs.d), inputs.d * hidden)
        self._w0 = np.concatenate([u, b, W, [0.0]])

    def function(self, states: np.ndarray | None = None) -> Any:
        return self.function_of(self.inputs.table(states))

    def function_of(self, table: np.ndarray) -> OneHiddenLayer:
        """The ValueFunction that reads its inputs from `table`."""
        return OneHiddenLayer(table, np.zeros(self.hidden))

    def initial_weights(self) -> np.ndarray:
        return self._w0.copy()


def network(inputs: Any, *, hidden: int = 16, seed: int = 0) -> Network:
    """A network whose inputs are a problem's state, scaled to [−1, 1], or any features."""
    if isinstance(inputs, Problem):
        low, high = state_range(inputs)
        x = encoded(inputs, "State", Scaled((low + high) / 2, 2 / (high - low)), len(low))
    else:
        x = as_features(inputs, "a network's inputs")
    if x.n_active and not x.n_states:
        raise ValueError("inputs must be dense features where states are continuous, not tiles.")
    if x.n_active:
        x = Features(x.name, x.d, table=np.asarray(x))
    hidden = validate.count("hidden", hidden, 1, MAX_WEIGHTS // (x.d + 2))
    return Network(x, hidden, seed)
