"""A step size that suits the features, for a control learner that is given none."""

from typing import Any

import numpy as np

from ...approximators.action_values import ActionValues, as_action_values
from ...problems.base import Problem, as_problem


def prepare(problem: Problem, x: Any, alpha: Any, lam: float) -> tuple[ActionValues, Any]:
    """The action values that `x` gives, and α. A long trace needs a smaller one."""
    q_hat = as_action_values(x, as_problem(problem).n_actions)
    q_hat.require_fit(problem)
    return q_hat, default_alpha(problem, q_hat) * (1 - 0.8 * lam) if alpha is None else alpha


def default_alpha(problem: Problem, q_hat: ActionValues) -> float:
    """An update moves q̂ by α‖x‖² of its error. Make that a half at most, and α at most 0.1."""
    x: Any = q_hat.x
    if not q_hat.linear:
        return 0.001
    if x.n_active:
        return min(0.1, 0.5 / x.n_active)
    some = x.table() if x.n_states else x(_spread(problem, 1 + min(256, 10**6 // x.d)))
    return min(0.1, 0.1 / max(float((some**2).sum(axis=1).max()), 1e-12))


def _spread(problem: Problem, n: int) -> np.ndarray:
    """States at the corners, on the sides and in the middle of the range, where ‖x‖ is largest."""
    low, high = np.nan_to_num([problem.low, problem.high], posinf=1.0, neginf=-1.0)
    places = np.random.default_rng(0).choice([0, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1], (n, len(low)))
    return np.vstack([np.linspace(low, high, 9), low + places * (high - low)])
