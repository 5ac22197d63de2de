"""How far v̂ is from obeying the Bellman equation: all of that error, or the part x can see."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..approximators.features import as_approximator, as_features
from ..problems.base import Problem
from .errors import basis, require_rows, scores
from .values import acting_distribution


def msbe(problem: Problem, x: Any, w: Any, *, policy: Any = None, behaviour: Any = None) -> Any:
    """MSBE(w) = Σ μ(s)E[δ|s]². Like `msve`, it scores one weight vector or many."""
    x = require_rows(problem, as_approximator(x))
    mu, delta = acting_distribution(problem, policy, behaviour), _expected_delta(problem, policy)
    return scores(x, w, lambda v_hat: delta(v_hat) ** 2 @ mu)


def mspbe(problem: Problem, x: Any, w: Any, *, policy: Any = None, behaviour: Any = None) -> Any:
    """The same for the best fit of the features to E[δ|s]. It is 0 at TD(0)'s fixed point."""
    x = require_rows(problem, as_features(x, "a projected Bellman error"))
    mu, delta = acting_distribution(problem, policy, behaviour), _expected_delta(problem, policy)
    T = basis(x, mu.tobytes())
    return scores(x, w, lambda v_hat: (((mu * delta(v_hat)) @ x.matrix @ T) ** 2).sum(axis=1))


def _expected_delta(problem: Problem, policy: Any) -> Callable[[np.ndarray], np.ndarray]:
    chain = problem.model.chain(policy)
    return lambda v_hat: chain.r + problem.gamma * (chain.P @ v_hat.T).T - v_hat
