"""Gradient descent on the MSVE, with an oracle that knows the true values."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from .. import validate
from ..approximators.base import ValueFunction
from ..approximators.features import as_approximator
from ..exact.errors import require_rows, weighting
from ..exact.values import true_values
from ..machine.jit import jit
from ..machine.vectors import add_scaled, clear
from ..problems.alias import Alias, alias_table
from ..problems.base import Problem
from ..transitions import MAX_STEPS, Steps, Transitions, blank_steps
from .loop import Options, learn, rule
from .run import Run


@rule
class GradientDescent(NamedTuple):
    """Δw = −½α∇MSVE = α Σ μ(s)[v(s) − v̂(s,w)]∇v̂(s,w)"""

    v: np.ndarray
    mu: np.ndarray
    direction: np.ndarray

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        clear(self.direction)
        largest = 0.0
        for s in range(len(self.v)):
            value = v_hat.value(w, s)
            v_hat.add_gradient(w, s, self.mu[s] * (self.v[s] - value), self.direction)
            largest = max(largest, abs(value))
        add_scaled(w, alpha, self.direction)
        return largest


@rule
class SGD(NamedTuple):
    """Δw = α[v(S) − v̂(S,w)]∇v̂(S,w), at one state S drawn from μ."""

    v: np.ndarray

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s = data.state[t]
        value = v_hat.value(w, s)
        v_hat.add_gradient(w, s, alpha * (self.v[s] - value), w)
        return value


def gradient_descent(
    problem: Problem,
    x: Any,
    *,
    alpha: Any,
    steps: int,
    policy: Any = None,
    mu: Any = None,
    **options: Unpack[Options],
) -> Run:
    """Follow the exact gradient of the MSVE, which takes a sweep of all states for each step."""
    x = require_rows(problem, as_approximator(x))
    v, mu = true_values(problem, policy=policy), weighting(problem, policy, mu)
    descent = GradientDescent(v, mu, np.zeros(x.d))
    return learn("GD", descent, sweeps(steps, v), x, alpha, cost=len(v), **options)


def sgd(
    problem: Problem,
    x: Any,
    *,
    alpha: Any,
    steps: int,
    seed: int = 0,
    policy: Any = None,
    mu: Any = None,
    **options: Unpack[Options],
) -> Run:
    """Follow the gradient at one state a step, drawn independently from μ."""
    x = require_rows(problem, as_approximator(x))
    v, mu = true_values(problem, policy=policy), weighting(problem, policy, mu)
    data = sweeps(steps, v)
    _draw_states(
        alias_table(np.zeros(len(mu), int), mu), data.steps.state, validate.generator(seed)
    )
    return learn("SGD", SGD(v), data, x, alpha, **options)


def sweeps(steps: int, v: np.ndarray) -> Transitions:
    """Unfilled data, for a rule that gets its targets from the model and only needs a clock."""
    blank = blank_steps(validate.count("steps", steps, 1, MAX_STEPS))
    return Transitions.trusted(blank, n_states=len(v), largest_reward=float(np.abs(v).max()))


@jit
def _draw_states(mu: Alias, out: np.ndarray, rng: np.random.Generator) -> None:
    for t in range(len(out)):
        out[t] = mu.draw(0, rng)
