"""Off-policy control: the target takes the best next action, whichever the agent goes on to take.

`q_next` holds q̂(S′, a, w) for every action a, and `X_next` has a row x(S′, a) for each.
"""

from typing import Any, Unpack

from ...engine.control import ControlOptions, control
from ...engine.kept import vector
from ...problems.base import Problem
from .defaults import default_alpha, prepare


def q_learning_rule(w, q_hat, grad, s, a, reward, discount, q_next, alpha):
    """Δw = α[R + γ max q̂(S′,a,w) − q̂(S,A,w)]∇q̂(S,A,w)"""
    delta = reward + discount * max(q_next) - q_hat(s, a, w)
    w += alpha * delta * grad(s, a, w)


def greedy_gq_rule(w, h, x, reward, discount, q_next, X_next, alpha, beta):
    """TDC, whose x′ is that of the best next action."""
    x_next = X_next[q_next.argmax()]
    delta, hx = reward + discount * (w @ x_next) - w @ x, h @ x
    w += alpha * (delta * x - discount * hx * x_next)
    h += beta * (delta - hx) * x


def q_learning(
    problem: Problem,
    x: Any,
    *,
    alpha: Any = None,
    behaviour: Any = None,
    **options: Unpack[ControlOptions],
) -> Any:
    """Semi-gradient Q-learning.

    It acts ε-greedily, or by a fixed `behaviour` policy in any form that `vfa.sample` takes.
    """
    q_hat, alpha = prepare(problem, x, alpha, 0.0)
    given = {"alpha": alpha, "behaviour": behaviour, "method": "Q-learning", **options}
    return control(q_learning_rule, problem, q_hat, **given)


def greedy_gq(
    problem: Problem,
    x: Any,
    *,
    alpha: Any = None,
    beta: Any = None,
    behaviour: Any = None,
    **options: Unpack[ControlOptions],
) -> Any:
    """Gradient Q-learning, for linear features.

    `beta` is the step size of h. It is proved to converge only under a fixed `behaviour` policy.
    """
    q_hat, alpha = prepare(problem, x, alpha, 0.0)
    beta = default_alpha(problem, q_hat) / 1000 if beta is None else beta
    given = {"alpha": alpha, "beta": beta, "behaviour": behaviour, "method": "Greedy-GQ", **options}
    return control(greedy_gq_rule, problem, q_hat, h=vector(), **given)
