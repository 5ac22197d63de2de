"""Chapter 01: gradient descent."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

import vfa_lib as vfa
from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Rule, Written
from vfa_lib.teaching.sets import draw
from vfa_lib.teaching.sets.read import parts
from vfa_lib.teaching.values import numbers
from vfa_lib.teaching.verdict import Wrong

# Cases


def fit_case(rng: Generator, size: int) -> Case:
    states = size + 1
    w, x, v = (draw.integers(rng, *shape) for shape in [(size,), (states, size), (states,)])
    return {"w": w, "x": x, "v": v}


def error_case(rng: Generator, size: int) -> Case:
    return fit_case(rng, size) | {"mu": draw.distribution(rng, size + 1)}


def gd_case(rng: Generator, size: int) -> Case:
    return error_case(rng, size) | {"alpha": draw.fraction(rng)}


def sgd_case(rng: Generator, size: int) -> Case:
    return fit_case(rng, size) | {"states": rng.integers(size + 1, size=size), "alpha": 0.1}


def chain_case(rng: Generator, size: int) -> Case:
    states = size + 1
    # Each row also has a last entry, the chance of ending, which is dropped.
    P = np.array([draw.distribution(rng, states + 1)[:-1] for _ in range(states)])
    return {"P": P, "start": draw.distribution(rng, states)}


# Right answers, from the library


def oracle(v: Array, mu: Array | None = None) -> vfa.Problem:
    """A problem with these true values, whose next state is always drawn from μ."""
    mu = np.full(len(v), 1 / len(v)) if mu is None else mu
    return vfa.finite_mdp(np.tile(mu, (len(v), 1)), v, gamma=0.0)


def msve(w: Array, x: Array, v: Array, mu: Array) -> float:
    return vfa.msve(oracle(v), x, w, mu=mu)


def gd_step(w: Array, x: Array, v: Array, mu: Array, alpha: float) -> Array:
    return vfa.gradient_descent(oracle(v), x, alpha=alpha, steps=1, mu=mu, w0=w).w


def sgd_pass(w: Array, x: Array, v: Array, states: Array, alpha: float) -> Array:
    # In an episode of one step that pays v(S), the return is the oracle's answer.
    ends = np.ones(len(states), bool)
    data = vfa.Transitions(
        state=states, reward=v[states], discount=0.0 * states, next_state=states, last=ends
    )
    return vfa.gradient_mc(data, x, alpha=alpha, w0=w, limit=1e100).w


def episodic_mu(P: Array, start: Array) -> Array:
    n = len(P)
    with_end = np.block([[P, 1 - P.sum(axis=1, keepdims=True)], [np.zeros(n), 1]])
    chain = vfa.finite_mdp(with_end, np.zeros(n + 1), gamma=1.0, start=[*start, 0], terminal=[n])
    return vfa.state_distribution(chain)[:n]


def only_sgd_blows_up(result: Any, alpha: float) -> None:
    x, mu = (numbers(np.ravel(part), (2,)) for part in parts(result, 2))
    if mu.min() <= 0 or abs(mu.sum() - 1) > 1e-9:
        raise Wrong("μ must be two positive numbers that sum to 1.")
    factors = 1 - alpha * x**2  # what a visit to each state multiplies w by
    gd, sgd = mu @ factors, np.prod(abs(factors) ** mu)
    if abs(gd) >= 1:
        cause = "past-the-edge" if gd < 0 else None
        raise Wrong(f"GD does not settle: each step multiplies w by {gd:.3g}.", cause)
    if sgd <= 1:
        cause = "overshoot-undone" if factors.min() < -1 else "no-state-overshoots"
        raise Wrong(f"SGD does not blow up: a typical step multiplies |w| by {sgd:.3g}.", cause)


# Mistakes


def uniform(rule: Rule) -> Rule:
    return lambda mu, **case: rule(mu=np.full(len(mu), 1 / len(mu)), **case)


def unweighted(rule: Rule) -> Rule:
    return lambda mu, **case: len(mu) * uniform(rule)(mu=mu, **case)


def scaled_step(rule: Rule, factor: float) -> Rule:
    return lambda w, **case: w + factor * (rule(w=w, **case) - w)


def each_state(step: Rule) -> Rule:
    """A pass that adds α × step(error, features) at each state."""

    def rule(w: Array, x: Array, v: Array, states: Array, alpha: float) -> Array:
        for s in states:
            w = w + alpha * step(v[s] - x[s] @ w, x[s])
        return w

    return rule


def visits(P: Array, start: Array) -> Array:
    return np.linalg.solve(np.eye(len(P)) - P.T, start)


ERROR_MISTAKES: dict[str, Rule | list[Rule]] = {
    "uniform-weights": [uniform(msve), unweighted(msve)],
    "root-error": lambda **case: msve(**case) ** 0.5,
    "unsquared-error": [
        lambda w, x, v, mu: mu @ (v - x @ w),
        lambda w, x, v, mu: mu @ abs(v - x @ w),
        lambda w, x, v, mu: (mu @ (v - x @ w)) ** 2,
    ],
}

EXERCISES = [
    ByHand(
        "msve_by_hand",
        points=1,
        hints=[
            "At w = 2 the three estimates are 2, 4 and 6.",
            "Square each error, then weight it.",
        ],
        given={
            "w": np.array([2.0]),
            "x": np.array([[1.0], [2.0], [3.0]]),
            "v": np.array([3.0, 3.0, 3.0]),
            "mu": np.array([0.5, 0.3, 0.2]),
        },
        expected=msve,
        mistakes=ERROR_MISTAKES,
    ),
    Function(
        "value_error",
        points=2,
        hints=["`v - x @ w` holds every state's error.", "Square, weight by μ, add up."],
        cases=error_case,
        expected=msve,
        mistakes=ERROR_MISTAKES,
    ),
    Function(
        "gd_step",
        points=2,
        hints=[
            "The gradient of [v(s) − x(s)ᵀw]² is −2[v(s) − x(s)ᵀw]x(s).",
            "So Δw = α Σ μ(s)[v(s) − v̂(s,w)]x(s). `x.T @ …` does the sum over states.",
        ],
        cases=gd_case,
        expected=gd_step,
        mistakes={
            "uniform-weights": [
                uniform(gd_step),
                lambda w, x, v, mu, alpha: w + alpha * x.T @ (v - x @ w),
            ],
            "wrong-sign": scaled_step(gd_step, -1),
            "factor-of-two": [scaled_step(gd_step, 2), scaled_step(gd_step, 0.5)],
            "missing-alpha": lambda alpha, **case: gd_step(alpha=1.0, **case),
            "step-not-weights": lambda w, **case: gd_step(w=w, **case) - w,
        },
    ),
    Function(
        "sgd_pass",
        points=2,
        hints=[
            "For a linear v̂, the gradient at state s is its row of features, `x[s]`.",
            "Work out each error with the weights that the previous update left.",
        ],
        cases=sgd_case,
        expected=sgd_pass,
        mistakes={
            "wrong-sign": each_state(lambda error, x: -error * x),
            "factor-of-two": each_state(lambda error, x: 2 * error * x),
            "missing-gradient": each_state(lambda error, x: error),
            "gradient-of-error": each_state(lambda error, x: -x * x),
            "stale-weights": lambda w, x, v, states, alpha: (
                w + alpha * (v - x @ w)[states] @ x[states]
            ),
        },
    ),
    FindTheBug(
        "episodic_mu",
        points=2,
        hints=[
            "Visits to s′ come from starting there, or from visiting some s and moving to s′.",
            "Write that as η(s′) = start(s′) + Σ η(s)P[s, s′]. Which index of P is summed?",
        ],
        cases=chain_case,
        expected=episodic_mu,
        bug="transposed-p",
        mistakes={
            "transposed-p": lambda P, start: visits(P.T, start) / visits(P.T, start).sum(),
            "not-normalised": visits,
            "start-not-counted": lambda P, start: episodic_mu(P, start @ P / (start @ P).sum()),
        },
    ),
    Experiment(
        "sgd_blows_up",
        points=3,
        hints=[
            "A visit to s multiplies w by 1 − αx(s)². GD multiplies it by the mean of those "
            "factors under μ, and a run of SGD by their product.",
            "A factor of −2 doubles |w|, and a factor of 1 leaves it alone. What is their mean?",
        ],
        cases=lambda rng, size: {"alpha": draw.fraction(rng) / 10 ** (size - 1)},
        sizes=(1, 2, 3),
        holds=only_sgd_blows_up,
    ),
    Written("noise_floor", points=2),
]
