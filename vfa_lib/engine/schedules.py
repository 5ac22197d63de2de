"""A setting such as α or ε: a number, or a schedule that decays."""

from typing import Any, NamedTuple

from .. import validate
from .machine.hints import seldom
from .machine.jit import compiled


@compiled
class Schedule(NamedTuple):
    """αₜ = first / (1 + rate·t)^power, where t counts updates from 0."""

    first: float
    rate: float = 0.0
    power: float = 1.0

    def at(self, t: int) -> float:
        if seldom(self.rate > 0):
            slowing = 1 + self.rate * t
            return self.first / (slowing if self.power == 1 else slowing**self.power)
        return self.first


def decaying(first: float, *, after: float, power: float = 1.0) -> Schedule:
    """The schedule αₜ = first / (1 + t/after)^power. With power 1 it has halved at step `after`.

    A power above ½ and at most 1 meets the conditions of the convergence theorems.
    """
    rate = 1 / validate.positive("after", after)
    return Schedule(validate.number("first", first, 0), rate, validate.fraction("power", power))


def as_schedule(name: str, value: Any, most: float = float("inf")) -> Schedule:
    """Check a setting that may decay, and is never negative."""
    if callable(value):
        raise ValueError(f"{name} must be a number or vfa.decaying(…), not a function.")
    schedule = value if isinstance(value, Schedule) else Schedule(value)
    return schedule._replace(first=validate.number(name, schedule.first, 0, most))
