"""cos and exp from their Taylor series, which the processor can work on in lanes.

They are right to about 1e-15, several times faster than `math`'s, and the same on every machine.
"""

import math
from typing import Any

from .jit import helper
from .lanes import nearest_whole, power_of_two, where_positive

COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(16))
EXP = tuple(1 / math.factorial(k) for k in range(16))
LOG_2 = 0.693359375, -2.1219444005469058e-4  # in two parts, so that k times the first is exact


@helper
def cos_near_zero(z: Any) -> Any:
    """cos z, for |z| up to 4."""
    return _series(COS, z * z)


@helper
def cos_of_turns(turns: Any) -> Any:
    """cos(2π·turns) in each lane."""
    return cos_near_zero(2 * math.pi * (turns - nearest_whole(turns)))


@helper
def exp(z: Any) -> Any:
    """eᶻ in each lane, for z ≤ 0. It is 2ᵏ times e to the power of what is left."""
    k = nearest_whole(z * (1 / math.log(2)))
    rest = z - k * LOG_2[0] - k * LOG_2[1]
    return where_positive(z + 708, power_of_two(k) * _series(EXP, rest))  # smaller ones are 0


@helper
def _series(c: tuple[float, ...], y: Any) -> Any:
    """Σ cₖyᵏ. Added up as a tree, few of its terms wait for one another."""
    y4 = (y * y) * (y * y)
    low, high = _four(c, 0, y) + y4 * _four(c, 4, y), _four(c, 8, y) + y4 * _four(c, 12, y)
    return low + y4 * y4 * high


@helper
def _four(c: tuple[float, ...], k: int, y: Any) -> Any:
    return (c[k] + c[k + 1] * y) + y * y * (c[k + 2] + c[k + 3] * y)
