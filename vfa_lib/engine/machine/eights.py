"""Eight features at once, from a formula that is written for one.

The formula is handed an index that stands for eight in a row, so what it looks up comes in lanes.
cos and exp are Taylor series, right to about 1e-15, and the same on every processor.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import lower_cast, overload

from .arrays import store_what_fits
from .hints import short_loop
from .jit import INLINE, compiled, helper
from .kinds import define, kind
from .lanes import Lanes, as_lanes, load, nearest_whole, power_of_two, where_positive
from .pointers import at

COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(16))
EXP = tuple(1 / math.factorial(k) for k in range(16))
LOG_2 = 0.693359375, -2.1219444005469058e-4  # in two parts, so that k times the first is exact

Eight = kind("Eight", "first")


def by_formula(formula: type, *arrays: np.ndarray) -> "ByFormula":
    """The encoder for `formula(*arrays).feature(s, i)`. Matrices have a column for each i."""

    def widened(array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.pad(array, [(0, 0), (0, -array.shape[1] % 8)]), float)

    return ByFormula(formula(*(widened(each) if each.ndim == 2 else each for each in arrays)))


@compiled
class ByFormula(NamedTuple):
    """An encoder that asks its formula for each feature."""

    formula: Any

    def encode(self, s: Any, x: np.ndarray) -> None:
        for i in range(0, len(x), 8):
            store_what_fits(x, i, self.formula.feature(s, eight(i)))
            short_loop(i)


def eight(first: int) -> Any:
    """The index for eight features."""
    return slice(first, first + 8)


define(eight, int)(lambda first: Eight((first,)))


@overload(operator.getitem, strict=False, jit_options=INLINE)
def _look_up(array: Any, index: Any) -> Any:
    if isinstance(index, types.Tuple) and Eight.numba_type in map(type, index.types):
        return lambda array, index: load(at(array, index[0] * array.shape[1]), index[1].first)
    return None


@lower_cast(types.Float, Lanes)
def _in_each_lane(context: Any, builder: Any, given: Any, lanes: Lanes, value: Any) -> Any:
    return as_lanes(context, builder, value, given, lanes)


@helper
def cos(z: Any) -> Any:
    """cos z. Of one number too, it is quicker than a call to C."""
    turns = z * (1 / (2 * math.pi))
    near_zero = 2 * math.pi * (turns - nearest_whole(turns))
    return _series(COS, near_zero * near_zero)


def exp(z: Any) -> Any:
    """eᶻ, for z ≤ 0."""
    return np.exp(z)


@overload(exp, strict=False, jit_options=INLINE)
def _exp(z: Any) -> Any:
    def series(z: Any) -> Any:  # 2ᵏ times e to the power of what is left
        k = nearest_whole(z * (1 / math.log(2)))
        rest = z - k * LOG_2[0] - k * LOG_2[1]
        return where_positive(z + 708, power_of_two(k) * _series(EXP, rest))  # smaller ones are 0

    return series if isinstance(z, Lanes) else None


@helper
def _series(c: tuple[float, ...], y: Any) -> Any:
    """Σ cₖyᵏ. Added up as a tree, few of its terms wait for one another."""
    y2 = y * y
    y4 = y2 * y2
    first = (c[0] + c[1] * y) + y2 * (c[2] + c[3] * y)
    second = (c[4] + c[5] * y) + y2 * (c[6] + c[7] * y)
    third = (c[8] + c[9] * y) + y2 * (c[10] + c[11] * y)
    fourth = (c[12] + c[13] * y) + y2 * (c[14] + c[15] * y)
    return (first + y4 * second) + y4 * y4 * (third + y4 * fourth)
