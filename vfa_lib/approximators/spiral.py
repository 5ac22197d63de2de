"""A non-linear value function with one weight, after Tsitsiklis and Van Roy."""

import math
from typing import NamedTuple

import numpy as np

from ..machine.jit import compiled
from .base import Approximator

GROWTH, TURN = 0.05, math.sqrt(3) / 2


@compiled
class SpiralValues(NamedTuple):
    """v̂(s, w) = exp(0.05w)·cos(√3w/2 + 2πs/3)"""

    def value(self, w: np.ndarray, s: int) -> float:
        return self.as_complex(w, s).real

    def add_gradient(self, w: np.ndarray, s: int, scale: float, out: np.ndarray) -> None:
        out[0] += scale * (complex(GROWTH, TURN) * self.as_complex(w, s)).real

    def add_hessian_times(
        self, w: np.ndarray, s: int, h: np.ndarray, scale: float, out: np.ndarray
    ) -> None:
        """out ← out + scale·∇²v̂(s, w)h"""
        rate = complex(GROWTH, TURN)
        out[0] += scale * (rate * rate * self.as_complex(w, s)).real * h[0]

    def as_complex(self, w: np.ndarray, s: int) -> complex:
        """v̂ is the real part of this, and each derivative multiplies it by GROWTH + i·TURN."""
        return np.exp(complex(GROWTH * w[0], TURN * w[0] + 2 * math.pi * s / 3))


class Spiral(Approximator):
    """Three values that wind outward around (0, 0, 0) as the one weight grows."""

    name, d, n_states = "A spiral", 1, 3
    # Much further out, one update can throw w far below zero, which would look like convergence.
    limit = 10.0

    def function(self, states: np.ndarray | None = None) -> SpiralValues:
        return SpiralValues()
