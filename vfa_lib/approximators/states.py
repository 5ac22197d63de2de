"""All that an approximator needs to know of a problem: what its states are."""

from typing import Any

import numpy as np

from .. import validate


class States:
    """0 … n_states − 1, or else points whose usual range is `low` to `high`."""

    name: str
    n_states: int | None
    low: tuple[float, ...]
    high: tuple[float, ...]


def as_states(problem: Any) -> Any:
    """Check the argument called `problem`."""
    wanted = "a problem, from a call such as vfa.random_walk or vfa.from_gymnasium"
    return validate.instance("problem", problem, States, wanted)


def state_range(problem: States) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest state. A finite problem's states count as points on a line."""
    if n := as_states(problem).n_states:
        return np.zeros(1), np.array([max(n - 1.0, 1.0)])
    low, high = np.array(problem.low, float), np.array(problem.high, float)
    if not np.isfinite(high - low).all():
        raise ValueError(
            f"problem needs a finite range of states for these features, but {problem.name} has "
            f"low={problem.low} and high={problem.high}. Give it low= and high=."
        )
    flat = 0.5 * (low == high)  # a number that never changes still needs a scale
    return low - flat, high + flat


def describe(n_states: int | None, n_dims: int) -> str:
    """Such as "1,000 states", or "2-D states"."""
    return f"{n_states:,} states" if n_states else f"{n_dims}-D states"
