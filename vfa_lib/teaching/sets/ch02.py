"""Chapter 02: linear features."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

import vfa_lib as vfa
from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Written
from vfa_lib.teaching.sets import draw
from vfa_lib.teaching.sets.ch01 import oracle, sgd_pass, uniform
from vfa_lib.teaching.sets.read import table
from vfa_lib.teaching.sets.slips import given
from vfa_lib.teaching.verdict import Wrong

# Cases


def bowl_case(rng: Generator, size: int) -> Case:
    x = draw.integers(rng, size + 1, size)
    while np.linalg.matrix_rank(x) < size:
        x = draw.integers(rng, size + 1, size)
    return {"x": x, "mu": draw.distribution(rng, size + 1)}


def fourier_case(rng: Generator, size: int) -> Case:
    n_states = 2 * size + int(rng.integers(1, 4))
    return {"s": int(rng.integers(1, n_states)), "n_states": n_states, "order": size}


def tile_case(rng: Generator, size: int) -> Case:
    active = 2 * np.arange(size) + rng.integers(2, size=size)
    w, target = draw.integers(rng, 2 * size), float(draw.integers(rng, most=9))
    return {"w": w, "active": active, "target": target, "alpha": draw.fraction(rng)}


def fit_case(rng: Generator, size: int) -> Case:
    bowl = bowl_case(rng, size)
    return {"x": bowl["x"], "v": draw.integers(rng, size + 1), "mu": bowl["mu"]}


def toll_case(rng: Generator, size: int) -> Case:
    n_states = 5 * size + int(rng.integers(1, 4))
    return {"n_states": n_states, "toll": int(rng.integers(2, n_states - 1))}


# Right answers, from the library


def update(w: Array, x: Array, target: float, alpha: float) -> Array:
    return sgd_pass(w, x[None], np.array([target]), np.zeros(1, int), alpha)


def neighbour(w: Array, x: Array, other: Array, target: float, alpha: float) -> float:
    return other @ update(w, x, target, alpha)


def fourier_features(s: int, n_states: int, order: int) -> Array:
    return vfa.fourier(vfa.random_walk(n_states), order=order)(s)


def tile_update(w: Array, active: Array, target: float, alpha: float) -> Array:
    return update(w, np.eye(len(w))[active].sum(axis=0), target, alpha)


def best_weights(x: Array, v: Array, mu: Array) -> Array:
    return vfa.best_fit(oracle(v), x, mu=mu)


def fits_every_road(result: Any, n_states: int, toll: int) -> None:
    x, s = table(result, n_states), np.arange(n_states)
    if x.shape[1] > 3:
        raise Wrong(f"You may use 3 features, and these are {x.shape[1]}.", "too-many-features")
    parts = {
        "v(s) = 1": (np.ones(n_states), "missing-constant"),
        "v(s) = s": (1.0 * s, "features-too-coarse"),
        "a v that is 0 before the toll and 1 from it on": (
            1.0 * (s >= toll),
            "features-too-smooth",
        ),
    }
    for name, (v, mistake) in parts.items():
        if vfa.msve(oracle(v), x, vfa.best_fit(oracle(v), x)) > 1e-9:
            raise Wrong(f"No weights give {name}.", mistake)


# Mistakes


def one_at_a_time(w: Array, active: Array, target: float, alpha: float) -> Array:
    for i in active:
        w[i] += alpha * (target - w[active].sum())
    return w


def each_alone(w: Array, active: Array, target: float, alpha: float) -> Array:
    w[active] += alpha * (target - w[active])
    return w


def cosines(order: int, angle: float) -> Array:
    return np.cos(np.arange(order + 1) * angle)


EXERCISES = [
    ByHand(
        "spread_by_hand",
        points=1,
        hints=[
            "Before the update, v̂(A) = 3. So what is the error?",
            "Only the weights of A's features move. B shares one of them.",
        ],
        given={
            "w": np.array([1.0, 2.0, 3.0]),
            "x": np.array([1.0, 1.0, 0.0]),
            "other": np.array([0.0, 2.0, 1.0]),
            "target": 7.0,
            "alpha": 0.25,
        },
        expected=neighbour,
        mistakes={
            "no-generalisation": given(neighbour, alpha=0.0),
            "missing-alpha": given(neighbour, alpha=1.0),
            "factor-of-two": given(neighbour, alpha=0.5),
            "wrong-sign": lambda w, x, other, target, alpha: (
                other @ (2 * w - update(w, x, target, alpha))
            ),
            "missing-gradient": lambda w, x, other, target, alpha: (
                other @ (w + alpha * (target - x @ w))
            ),
        },
    ),
    Function(
        "fourier_features",
        points=2,
        hints=[
            "First scale: state 0 becomes u = 0, and the last state, `n_states - 1`, becomes 1.",
            "`np.arange(order + 1)` holds every i at once.",
        ],
        cases=fourier_case,
        expected=fourier_features,
        mistakes={
            "unscaled-state": [
                lambda s, n_states, order: cosines(order, np.pi * s),
                lambda s, n_states, order: fourier_features(s, n_states + 1, order),
            ],
            "missing-constant": lambda **case: fourier_features(**case)[1:],
            "missing-top-order": lambda **case: fourier_features(**case)[:-1],
            "full-period": lambda s, n_states, order: cosines(
                order, 2 * np.pi * s / (n_states - 1)
            ),
        },
    ),
    Function(
        "tile_update",
        points=2,
        hints=[
            "With features of 0 and 1, xᵀw is the sum of the active weights: `w[active].sum()`.",
            "Find the error once. Then add α × error to each active weight, in a copy of w.",
        ],
        cases=tile_case,
        expected=tile_update,
        mistakes={
            "missing-gradient": lambda w, active, target, alpha: (
                w + alpha * (target - w[active].sum())
            ),
            "error-for-each-weight": [each_alone, one_at_a_time],
            "rescaled-alpha": given(tile_update, alpha=lambda c: c["alpha"] / len(c["active"])),
            "wrong-sign": lambda w, **case: 2 * w - tile_update(w, **case),
        },
    ),
    FindTheBug(
        "best_weights",
        points=2,
        hints=[
            "`lstsq` squares whatever it is given. What weight does state s end up with?",
            "Either scale the rows by √μ, or solve Σμxxᵀ w = Σμvx directly.",
        ],
        cases=fit_case,
        expected=best_weights,
        bug="squared-weights",
        mistakes={
            "squared-weights": given(best_weights, mu=lambda c: c["mu"] ** 2 / (c["mu"] @ c["mu"])),
            "uniform-weights": uniform(best_weights),
            "features-fitted-apart": lambda x, v, mu: (mu * v) @ x / (mu @ x**2),
            "one-sided-weights": [
                lambda x, v, mu: uniform(best_weights)(x=x, v=mu * v, mu=mu),
                lambda x, v, mu: np.linalg.solve((x.T * mu) @ x, v @ x),
            ],
        },
    ),
    Experiment(
        "toll_road_features",
        points=3,
        hints=[
            "Write the formula for v as xᵀw, with w = (a, b, c).",
            "A feature can be any function of the state, even an `if`. "
            "`np.column_stack` makes columns into an array.",
        ],
        cases=toll_case,
        sizes=(1, 2, 4),
        holds=fits_every_road,
    ),
    Written("wide_or_narrow", points=2),
]
