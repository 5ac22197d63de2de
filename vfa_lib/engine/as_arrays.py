"""The features, values and gradients that a rule asks for, as new arrays that it may use freely.

These run compiled, with every index checked, or as they are. as_vectors.py has the same names.
"""

from typing import Any

import numpy as np

from .as_vectors import require_pair
from .machine.jit import guarded
from .machine.tables import room_for


@guarded
def lent(pointer: Any, n: int) -> np.ndarray:
    """Some of the loop's own numbers."""
    copy = np.empty(n)
    for i in range(n):
        copy[i] = pointer[i]
    return copy


@guarded
def rows(step: Any, s: int) -> np.ndarray:
    """A row x(s, a) for each action."""
    X = np.zeros((step.q_hat.n_actions, step.q_hat.d))
    for a in range(len(X)):
        for i, entry in enumerate(features(step, s, a)):
            X[a, i] = entry
    return X


@guarded
def features(step: Any, s: int, a: int) -> np.ndarray:
    """x(s, a)"""
    require_pair(step.q_hat, s, a)
    (first, row), x = step.q_hat.locate(s, a), np.zeros(room_for(step.q_hat.d))
    step.q_hat.table.add(x[first:], 1.0, row)
    return x[: step.q_hat.d]


@guarded
def estimate(step: Any, s: int, a: int, w: np.ndarray) -> float:
    """q̂(s, a, w)"""
    require_pair(step.q_hat, s, a)
    return step.q_hat.value(_roomy(step, w), s, a)


@guarded
def linear_gradient(step: Any, s: int, a: int, w: np.ndarray) -> np.ndarray:
    """∇q̂(s, a, w), which is x(s, a)."""
    return features(step, s, a)


@guarded
def gradient(step: Any, s: int, a: int, w: np.ndarray) -> np.ndarray:
    """∇q̂(s, a, w)"""
    require_pair(step.q_hat, s, a)
    (first, row), out, weights = step.q_hat.locate(s, a), np.zeros(step.q_hat.d), _roomy(step, w)
    step.q_hat.table.gradient(weights[first:], row, out[first:])
    return out


@guarded
def hessian(step: Any, s: int, w: np.ndarray, h: np.ndarray) -> np.ndarray:
    """∇²v̂(s, w)h"""
    require_pair(step.q_hat, s, 0)
    out = np.zeros(step.q_hat.d)
    step.q_hat.table.hessian_times(_roomy(step, w), s, _roomy(step, h), out)
    return out


@guarded
def _roomy(step: Any, w: np.ndarray) -> np.ndarray:
    if w.shape != (step.q_hat.d,):
        raise ValueError("the weights must be a vector as long as w")
    roomy = np.zeros(room_for(len(w)))
    for i in range(len(w)):
        roomy[i] = w[i]
    return roomy
