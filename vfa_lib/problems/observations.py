"""Gymnasium's observations as states, and back."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import validate


class Observations:
    """Those of a Box are tuples of floats. Any others are numbered, like digits of a number."""

    def __init__(self, space: Any) -> None:
        from gymnasium.spaces import Box

        self.space = space
        self.digits = [] if isinstance(space, Box) else _digits(space)
        self.n_states = math.prod(map(len, self.digits)) if self.digits else None

    def state_of(self, observation: Any) -> Any:
        if not self.n_states:
            return tuple(np.asarray(observation, float).ravel().tolist())
        numbers, s = _numbers(observation), 0
        if len(numbers) != len(self.digits) or not all(
            map(range.__contains__, self.digits, numbers)
        ):
            raise ValueError(f"An observation must be in {self.space}, got {observation}.")
        for number, digit in zip(numbers, self.digits, strict=True):
            s = s * len(digit) + digit.index(number)
        return s

    def observation_of(self, state: Any) -> Any:
        if not self.n_states:
            point = validate.array("state", state, (self.space.low.size,))
            return point.astype(self.space.dtype).reshape(self.space.shape)
        s = validate.count("state", state, 0, self.n_states - 1)
        places = np.unravel_index(s, [len(digit) for digit in self.digits])
        return _assembled(self.space, map(range.__getitem__, self.digits, places))


def _digits(space: Any) -> list[range]:
    """The values that each number of an observation may take."""
    from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

    if isinstance(space, Tuple):
        return [digit for part in space for digit in _digits(part)]
    if not isinstance(space, Discrete | MultiDiscrete):
        raise ValueError(
            "env's observation space must be a Box, or made of Discrete, MultiDiscrete and Tuple, "
            f"but it has a {type(space).__name__}. The wrapper FlattenObservation makes a Box."
        )
    sizes = _numbers(space.n if isinstance(space, Discrete) else space.nvec)
    return [range(first, first + n) for first, n in zip(_numbers(space.start), sizes, strict=True)]


def _numbers(observation: Any) -> list[Any]:
    if isinstance(observation, tuple | list):
        return [number for part in observation for number in _numbers(part)]
    return np.asarray(observation).ravel().tolist()


def _assembled(space: Any, numbers: Iterator[int]) -> Any:
    if space.shape is None:  # a Tuple
        return tuple(_assembled(part, numbers) for part in space)
    if not space.shape:
        return next(numbers)
    return np.fromiter(numbers, space.dtype, math.prod(space.shape)).reshape(space.shape)
