"""Smooth features: polynomials, cosines and bumps."""

from typing import Any, NamedTuple

import numpy as np

from .. import validate
from ..machine.jit import compiled
from ..machine.lanes import load
from ..machine.series import cos_of_turns, exp
from ..machine.vectors import store_what_fits
from ..problems.base import Problem, as_problem
from .features import Encoder, Features

MAX_SMOOTH_FEATURES = 100_000


@compiled
class Polynomial(NamedTuple):
    """xᵢ(s) = ∏ⱼ uⱼ^cᵢⱼ, where u is the state scaled to [−1, 1]."""

    middle: np.ndarray
    scale: np.ndarray
    c: np.ndarray

    def encode(self, s: Any, x: np.ndarray) -> None:
        for i in range(len(x)):
            x[i] = 1.0
            for j in range(len(s)):
                for _ in range(self.c[i, j]):
                    x[i] *= (s[j] - self.middle[j]) * self.scale[j]


@compiled
class Fourier(NamedTuple):
    """xᵢ(s) = cos(π cᵢᵀu), where u is the state scaled to [0, 1]."""

    low: np.ndarray
    frequency: np.ndarray  # c/2 and the scaling, multiplied out, with a row for each dimension

    def encode(self, s: Any, x: np.ndarray) -> None:
        for i in range(0, len(x), 8):  # eight features at a time
            turns = load(self.frequency[0], i) * (s[0] - self.low[0])
            for j in range(1, len(s)):
                turns = turns + load(self.frequency[j], i) * (s[j] - self.low[j])
            store_what_fits(x, i, cos_of_turns(turns))


@compiled
class RadialBasis(NamedTuple):
    """xᵢ(s) = exp(−‖s − cᵢ‖² / 2σ²)"""

    c: np.ndarray  # a row for each dimension
    per_sigma: np.ndarray  # 1/σ, likewise; a column of zeros gives a constant

    def encode(self, s: Any, x: np.ndarray) -> None:
        for i in range(0, len(x), 8):
            gap = (s[0] - load(self.c[0], i)) * load(self.per_sigma[0], i)
            squared = gap * gap
            for j in range(1, len(s)):
                gap = (s[j] - load(self.c[j], i)) * load(self.per_sigma[j], i)
                squared = squared + gap * gap
            store_what_fits(x, i, exp(-0.5 * squared))


def polynomial(problem: Problem, *, order: int) -> Features:
    """1, u, u², … up to `order`, with u from −1 to 1; in several dimensions, all products."""
    low, high = state_range(problem)
    c = _grid("order", validate.count("order", order, 0, 1000) + 1, len(low))
    encoder = Polynomial((low + high) / 2, 2 / (high - low), c)
    return encoded(problem, f"Polynomials of order {order}", encoder, len(c))


def fourier(problem: Problem, *, order: int) -> Features:
    """cos(0), cos(πu), … up to cos(order·πu), with u from 0 to 1, in every direction."""
    low, high = state_range(problem)
    c = _grid("order", validate.count("order", order, 0) + 1, len(low))
    encoder = Fourier(low, _by_dimension(c / 2 / (high - low)))
    return encoded(problem, f"Fourier basis of order {order}", encoder, len(c))


def rbf(problem: Problem, *, centres: Any, sigma: Any = None, constant: bool = False) -> Features:
    """Gaussian bumps. `centres` is how many to space evenly along each dimension, or the points.

    `sigma` is their width in the state's own units, by default the spacing. With `constant`,
    feature 0 is always 1.
    """
    low, high = state_range(problem)
    if np.ndim(centres) == 0:
        n = validate.count("centres", centres, 2)
        spacing = (high - low) / (n - 1)
        c = low + spacing * _grid("centres", n, len(low))
        sigma = spacing if sigma is None else sigma
    else:
        flat = [("centres",)] if len(low) == 1 else []
        c = validate.array("centres", centres, ("centres", len(low)), *flat).reshape(-1, len(low))
        if sigma is None:
            raise ValueError("sigma must be given when centres lists the points.")
    sigma = validate.array("sigma", sigma, (), (len(low),))
    validate.require("sigma", sigma, sigma > 0, "be above 0")
    per_sigma = np.ones_like(c) / sigma
    if constant:
        c, per_sigma = np.vstack([low, c]), np.vstack([0 * low, per_sigma])
    encoder = RadialBasis(_by_dimension(c), _by_dimension(per_sigma))
    return encoded(problem, "Radial basis functions", encoder, len(c))


def boyan_features() -> np.ndarray:
    """Four tents, peaking at states 12, 8, 4 and 0 of Boyan's chain. They can express v exactly."""
    return np.maximum(0, 1 - np.abs(np.arange(13)[:, None] - np.array([12, 8, 4, 0])) / 4)


def state_range(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest state. A finite problem's states count as points on a line."""
    if n := as_problem(problem).n_states:
        return np.zeros(1), np.array([max(n - 1.0, 1.0)])
    low, high = np.array(problem.low, float), np.array(problem.high, float)
    if not np.isfinite(high - low).all():
        raise ValueError(
            f"problem needs a finite range of states for these features, but {problem.name} has "
            f"low={problem.low} and high={problem.high}. Give it low= and high=."
        )
    return low, high


def encoded(problem: Problem, name: str, encoder: Encoder, d: int, n_active: int = 0) -> Features:
    """The features that `encoder` computes. A finite problem's are computed once, here."""
    x = Features(name, d, n_active=n_active, encoder=encoder, n_dims=len(problem.low) or 1)
    if not problem.n_states:
        return x
    table = x.table(np.arange(problem.n_states, dtype=float)[:, None])
    return Features(name, d, n_active=n_active, table=table)


def _by_dimension(rows: np.ndarray) -> np.ndarray:
    """From a row for each feature to a column for each, and zeros to fill whole lanes."""
    return np.ascontiguousarray(np.pad(rows.T, [(0, 0), (0, -len(rows) % 8)]))


def _grid(name: str, n: int, n_dims: int) -> np.ndarray:
    """Every vector of `n_dims` whole numbers below n."""
    if n**n_dims > MAX_SMOOTH_FEATURES:
        raise ValueError(
            f"{name} is too large: it gives {n**n_dims:,} features in {n_dims} dimensions, "
            f"and the most is {MAX_SMOOTH_FEATURES:,}."
        )
    return np.ascontiguousarray(np.indices((n,) * n_dims).reshape(n_dims, -1).T)
