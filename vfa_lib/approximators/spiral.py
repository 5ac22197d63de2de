"""A non-linear value function with one weight, after Tsitsiklis and Van Roy."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.machine.jit import compiled
from .base import with_recipe
from .features import as_features
from .nonlinear import NonLinear

RATE = complex(0.05, math.sqrt(3) / 2)


@compiled
class Spiral(NamedTuple):
    """v̂(s, w) = exp(0.05w)·cos(√3w/2 + 2πs/3), whose one input is s."""

    def as_complex(self, x: np.ndarray, w: np.ndarray) -> complex:
        """v̂ is the real part of this, and each derivative multiplies it by RATE."""
        return np.exp(complex(RATE.real * w[0], RATE.imag * w[0] + 2 * math.pi * x[0] / 3))

    def value(self, x: np.ndarray, w: np.ndarray) -> float:
        return self.as_complex(x, w).real

    def gradient(self, x: np.ndarray, w: np.ndarray, out: np.ndarray) -> None:
        out[0] = (RATE * self.as_complex(x, w)).real

    def hessian_times(self, x: np.ndarray, w: np.ndarray, h: np.ndarray, out: np.ndarray) -> None:
        out[0] = (RATE * RATE * self.as_complex(x, w)).real * h[0]


@with_recipe
def spiral_values() -> NonLinear:
    """Three values that wind outward around (0, 0, 0) as the one weight grows."""
    # Much further out, one update can throw w far below zero, which would look like convergence.
    states = as_features([[0], [1], [2]], "a spiral")
    return NonLinear("A spiral", states, Spiral, np.zeros(1), limit=10.0)
