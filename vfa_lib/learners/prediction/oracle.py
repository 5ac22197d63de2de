"""Gradient descent on the MSVE, with an oracle that knows the true values v."""

from typing import Any, Unpack

from ... import validate
from ...approximators.features import as_approximator
from ...engine.kept import vector
from ...engine.learn import Options, learn
from ...exact.errors import require_rows, values_and_weighting
from ...experience.draws import Draws
from ...problems.base import Problem


def gradient_descent_rule(w, direction, v_hat, grad, v, mu, alpha):
    """Δw = −½α∇MSVE = α Σ μ(s)[v(s) − v̂(s,w)]∇v̂(s,w)"""
    direction *= 0
    for s in range(len(v)):
        direction += mu[s] * (v[s] - v_hat(s, w)) * grad(s, w)
    w += alpha * direction


def sgd_rule(w, v_hat, grad, s, v, alpha):
    """Δw = α[v(S) − v̂(S,w)]∇v̂(S,w), at one state S drawn from μ."""
    w += alpha * (v[s] - v_hat(s, w)) * grad(s, w)


def gradient_descent(
    problem: Problem,
    x: Any,
    *,
    alpha: Any,
    steps: int,
    policy: Any = None,
    behaviour: Any = None,
    mu: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Follow the exact gradient of the MSVE, which takes a sweep of all states for each step."""
    x = require_rows(problem, as_approximator(x))
    v, mu = values_and_weighting(problem, policy, behaviour, mu)
    clock, given = Draws(mu, steps, 0, v), {"alpha": alpha, "method": "GD", **options}
    return learn(gradient_descent_rule, clock, x, direction=vector(), v=v, mu=mu, **given)


def sgd(
    problem: Problem,
    x: Any,
    *,
    alpha: Any,
    steps: int,
    seed: int | None = None,
    seeds: Any = None,
    policy: Any = None,
    behaviour: Any = None,
    mu: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Follow the gradient at one state a step, drawn independently from μ."""
    x = require_rows(problem, as_approximator(x))
    v, mu = values_and_weighting(problem, policy, behaviour, mu)
    data = [Draws(mu, steps, each, v) for each in validate.seeds(seed, seeds)]
    given = {"v": v, "alpha": alpha, "method": "SGD", **options}
    return learn(sgd_rule, data[0] if seeds is None else data, x, **given)
