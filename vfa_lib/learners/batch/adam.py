"""Adam (Kingma and Ba, 2015): SGD in which each weight moves by about α, whatever its gradient."""

import math
from typing import NamedTuple

import numpy as np

from ...engine.machine.jit import compiled, helper
from ...engine.machine.lanes import aligned_zeros, load, sqrt, store, where_positive
from ...engine.machine.matmul import LANES

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
TINY = 1e-30


@compiled
class Adam(NamedTuple):
    """Running means of the gradient and of its square."""

    m: np.ndarray
    v: np.ndarray
    unfilled: np.ndarray  # β₁ᵗ and β₂ᵗ: how much of each mean is still the 0 that it began at
    widths: np.ndarray  # how much of each row of w is more than padding


def adam(w: np.ndarray, layers: np.ndarray) -> Adam:
    """Adam before its first step, for the weights w of a QNetwork with these layers."""
    first, bias, units = layers.T
    m, v = aligned_zeros((2, *w.shape), np.float32)
    return Adam(m, v, np.ones(2), np.repeat(units, bias + 1 - first))


@helper
def descend(means: Adam, w: np.ndarray, gradient: np.ndarray, alpha: float) -> None:
    """w ← w − α m̂ / (√v̂ + ε), where m̂ and v̂ are the means corrected for their start at 0."""
    means.unfilled[0] *= BETA_1
    means.unfilled[1] *= BETA_2
    root = math.sqrt(1 - means.unfilled[1])
    size, epsilon = np.float32(alpha * root / (1 - means.unfilled[0])), np.float32(EPSILON * root)
    for i in range(len(w)):
        for j in range(0, means.widths[i], LANES):
            g = load(gradient[i], j)
            m = BETA_1 * load(means.m[i], j) + (1 - BETA_1) * g
            v = BETA_2 * load(means.v[i], j) + (1 - BETA_2) * g * g
            store(w[i], j, load(w[i], j) - size * m / (sqrt(v) + epsilon))
            # An idle weight's means would fade into denormal numbers, which are very slow.
            store(means.m[i], j, where_positive(m * m - TINY, m))
            store(means.v[i], j, where_positive(v - TINY, v))
