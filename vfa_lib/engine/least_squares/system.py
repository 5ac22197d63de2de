"""Solving Aw = b from sampled sums, and saying what the data left undecided."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from ... import validate

MAX_FEATURES = 5000  # A then takes 200 MB, and a solve takes seconds
ROUNDING = 1e-12  # a singular value of the scaled A below this is what rounding left of zero
DELICATE = 1e-8
UNDERFLOW = 1e-290  # a sum of squares below this has lost its digits


class System:
    """The equations (A + ridge·I)w = b. `squares[i]` is Σxᵢ² over the data.

    A feature that the data never covered gets weight 0. Where many weights solve the rest, `w`
    is the shortest, with each feature in its own `unit`. Where none do, it comes nearest, and
    `solvable` is false. `ridge` may have an entry for each feature.
    """

    def __init__(
        self, A: np.ndarray, b: np.ndarray, squares: np.ndarray, ridge: Any, unit: np.ndarray
    ) -> None:
        if not math.isfinite(sum(map(float, (A.max(), -A.min(), squares.max(), abs(b).max())))):
            raise ValueError("The sums overflowed: x, or data's rewards or ratios, are too large.")
        self.A, self.b, self.squares, self.ridge, self.unit = A, b, squares, ridge, unit
        self._covered = on = squares > UNDERFLOW
        self._ridge, self._unit = (ridge * on)[on], unit[on]
        # So scaled, every feature is equally large in the data, and none is mistaken for rounding.
        self._scale = (squares[on] + self._ridge) ** -0.5

    @property
    def uncovered(self) -> np.ndarray:
        """The features that were 0 in all the data."""
        return np.flatnonzero(~self._covered)

    @functools.cached_property
    def w(self) -> np.ndarray:
        w = np.zeros(len(self.b))
        if len(self._scale):
            A, b = self._scaled(self._ridge), self._scale * self.b[self._covered]
            lu, pivots, _ = lapack.dgetrf(A)
            size = max(1.0, lapack.dlange("I", A.T))
            if lapack.dgecon(lu, size)[0] > ROUNDING:
                w[self._covered] = self._scale * lapack.dgetrs(lu, pivots, b)[0]
            else:
                w[self._covered] = self._shortest(A, b)
        return w

    @property
    def rank(self) -> int:
        """How many independent equations the data gave. The ridge does not count."""
        return len(self._singular_values)

    @functools.cached_property
    def condition(self) -> float:
        """The condition number of A without the ridge: infinite if its rank is not full."""
        return float(np.linalg.cond(self.A)) if self.rank == len(self.b) else np.inf

    @property
    def solvable(self) -> bool:
        return self.is_solved_by(self.w)

    def is_solved_by(self, w: np.ndarray) -> bool:
        """Whether w satisfies the equations, to within rounding."""
        with np.errstate(all="ignore"):
            both = np.array([self.A @ w + self.ridge * w - self.b, self.b])
            gap, size = np.linalg.norm(both[:, self._covered] * self._scale, axis=1)
        return bool(gap <= 1e-4 * size)

    def alarms(self, w: np.ndarray) -> list[str]:
        """Reasons not to trust a solution at all."""
        if not self.is_solved_by(w):
            return [NO_SOLUTION]
        w, b = w[self._covered], self.b[self._covered] * self._scale
        values, rewards, pull = map(
            np.linalg.norm, (w / self._scale, b, self._ridge * w * self._scale)
        )
        # A ridge too small to be meant as a prior can still hide that A has no inverse.
        propped_up = pull > 1e-3 * rewards and (self._ridge <= 1e-3 * self._unit**2).all()
        return [BLOWN_UP] if values > (500 if propped_up else 1e7) * rewards else []

    def report(self) -> list[str]:
        """The rank and conditioning, and whatever is wrong with them, in sentences."""
        d, uncovered = len(self.b), self.uncovered
        condition = f", condition number {_roughly(self.condition)}" if self.rank == d else ""
        lines = [f"A has rank {self.rank:,} of {d:,}{condition}."]
        if len(uncovered):
            lines += [f"The data never covered {listed('feature', uncovered)}: weight left at 0."]
        if (free := d - len(uncovered) - self.rank) and self.solvable:
            choice = "the ridge decides" if np.any(self.ridge) else "w is the shortest solution"
            lines += [
                f"The data leaves {free:,} direction{'s' * (free > 1)} of w open, so {choice}. "
                "Either there is too little data, or some features are sums of others."
            ]
        if self.rank and self._singular_values[-1] < DELICATE:
            lines += [
                "A is nearly singular: a little noise can move w far. "
                "Use more data, features that overlap less, or a larger ridge."
            ]
        return lines

    @functools.cached_property
    def _singular_values(self) -> np.ndarray:
        values = linalg.svdvals(self._scaled(0.0), check_finite=False)
        return values[_nonzero(values)]

    def _scaled(self, ridge: Any) -> np.ndarray:
        covered = self._covered
        A = self.A if len(self._scale) == len(self.A) else self.A[np.ix_(covered, covered)]
        A = self._scale[:, None] * A * self._scale
        A.flat[:: len(A) + 1] += ridge * self._scale**2
        return A

    def _shortest(self, A: np.ndarray, b: np.ndarray) -> np.ndarray:
        left, values, right = np.linalg.svd(A)
        used = _nonzero(values)
        scale = self._scale * self._unit
        w = scale * ((b @ left[:, used] / values[used]) @ right[used])
        free = np.linalg.qr((right[~used] * scale).T)[0]
        return (w - free @ (w @ free)) / self._unit


def _roughly(size: float) -> str:
    return f"{float(f'{size:.0e}'):g}"


def _nonzero(singular_values: np.ndarray) -> np.ndarray:
    return singular_values > ROUNDING * singular_values.max(initial=1.0)


NO_SOLUTION = (
    "A is singular and Aw = b has no solution: w means nothing. Use other data or features."
)

BLOWN_UP = (
    "A is all but singular, and w is far larger than the rewards can explain: it means nothing. "
    "The usual causes are too little data and, at γ = 1, a policy that never terminates."
)


def require_size(d: int) -> None:
    """Refuse an A that would not fit."""
    validate.count("x's number of weights, for least squares,", d, 1, MAX_FEATURES)


def listed(noun: str, items: Sequence[object] | np.ndarray) -> str:
    """Such as "feature 3", or "12 features (0, 1, 2, 3, 4, 5, …)"."""
    if len(items) == 1:
        return f"{noun} {items[0]}"
    return f"{len(items):,} {noun}s ({', '.join(map(str, items[:6]))}{', …' * (len(items) > 6)})"
