"""The features, values and gradients that a rule asks for, as the fast vectors of vectors.py.

as_arrays.py has the same names. In each, `step` is a Step.
"""

import operator
from typing import Any

import numpy as np

from .machine.hints import seldom
from .machine.jit import helper
from .machine.kinds import define, kind
from .machine.pointers import at, lent  # noqa: F401
from .vectors import Feature, Scaled, Vector, value

SPARE = 4  # vectors to hold a network's gradients, which are used in turn
Rows = kind("Rows", "step", "s")


@helper
def is_below(i: int, n: int) -> Any:
    """Whether 0 ≤ i < n, in one comparison."""
    return np.uint64(np.int64(i)) < np.uint64(n)


@helper
def require_pair(q_hat: Any, s: int, a: int) -> None:
    """The rule may have made up these numbers."""
    if seldom(not (is_below(s, q_hat.n_states) and (a == 0 or is_below(a, q_hat.n_actions)))):
        raise IndexError("there is no such state or action")


@helper
def rows(step: Any, s: int) -> Any:
    """What gives x(s, a) when it is indexed by a."""
    return Rows((step, s))


define(len, Rows)(lambda X: X.step.q_hat.n_actions)
define(operator.getitem, Rows, int)(lambda X, a: linear_gradient(X.step, X.s, a, None))


@helper
def features(step: Any, s: int, a: int) -> Any:
    """x(s, a)"""
    return Feature((step, s, a, step.unchanging))


@helper
def estimate(step: Any, s: int, a: int, w: Any) -> float:
    """q̂(s, a, w)"""
    require_pair(step.q_hat, s, a)
    return value(step, s, a, w)


@helper
def linear_gradient(step: Any, s: int, a: int, w: Any) -> Any:
    """∇q̂(s, a, w), which is x(s, a)."""
    require_pair(step.q_hat, s, a)
    return Feature((step, np.int64(s), np.int64(a), step.unchanging))


@helper
def gradient(step: Any, s: int, a: int, w: Any) -> Any:
    """∇q̂(s, a, w)"""
    require_pair(step.q_hat, s, a)
    (first, row), out = step.q_hat.locate(s, a), _spare(step)
    step.q_hat.table.gradient(at(w.entries, first), row, at(out.v.entries, first))
    return out


@helper
def hessian(step: Any, s: int, w: Any, h: Any) -> Any:
    """∇²v̂(s, w)h"""
    require_pair(step.q_hat, s, 0)
    out = _spare(step)
    step.q_hat.table.hessian_times(w.entries, s, h.entries, out.v.entries)
    return out


@helper
def _spare(step: Any) -> Any:
    """A vector of zeros, as an expression that expires when its turn comes round again."""
    step.spared[0] += 1
    entries = at(step.spare, step.spared[0] % SPARE * step.n)
    for i in range(step.n):
        entries[i] = 0.0
    vector = Vector((entries, step.n, step.unchanging))
    return Scaled((1.0, vector, step.spared, step.spared[0] + SPARE - 1))
