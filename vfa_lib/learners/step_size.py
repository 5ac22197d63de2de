"""The step size α: a number, or a schedule that decays."""

from typing import Any, NamedTuple

from .. import validate
from ..machine.jit import compiled


@compiled
class StepSize(NamedTuple):
    """αₜ = first / (1 + rate·t)^power, where t counts updates from 0."""

    first: float
    rate: float = 0.0
    power: float = 1.0

    def at(self, t: int) -> float:
        if self.rate == 0:
            return self.first
        slowing = 1 + self.rate * t
        return self.first / (slowing if self.power == 1 else slowing**self.power)


def decaying(first: float, *, after: float, power: float = 1.0) -> StepSize:
    """The schedule αₜ = first / (1 + t/after)^power. With power 1 it has halved at step `after`.

    A power above ½ and at most 1 meets the conditions of the convergence theorems.
    """
    rate = 1 / validate.positive("after", after)
    return StepSize(validate.number("first", first, 0), rate, validate.fraction("power", power))


def as_step_size(name: str, alpha: Any) -> StepSize:
    """Check a step size."""
    if callable(alpha):
        raise ValueError(f"{name} must be a number or vfa.decaying(…), not a function.")
    return alpha if isinstance(alpha, StepSize) else StepSize(validate.number(name, alpha, 0))
