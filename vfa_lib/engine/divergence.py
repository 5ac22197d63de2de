"""When a run counts as diverged: the one test, for every learner."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from .. import validate
from .machine.abreast import ABREAST, beyond
from .machine.hints import seldom
from .machine.jit import compiled

DIVERGED = 1e6


@compiled
class Limit(NamedTuple):
    """How large an estimate may be."""

    least: float
    grows: bool  # with the rewards, unless the caller has set it

    def allows(self, value: float, largest_reward: float, steps: int) -> bool:
        if seldom(not abs(value) <= self.least):
            # A true value can be as large as all the rewards so far.
            return self.grows and abs(value) <= largest_reward * max(DIVERGED, 10.0 * steps)
        return True


@compiled
class NoLimit(NamedTuple):
    """For a rule that is not given w, and so cannot move it."""

    least: float = math.inf

    def allows(self, value: float, largest_reward: float, steps: int) -> bool:
        return True


@compiled
class Watch(NamedTuple):
    """For runs abreast, of which none can stop alone. It notes those that have to be run again."""

    least: float
    passed: np.ndarray  # one number, with a bit for each α

    def allows(self, values: Any, largest_reward: float, steps: int) -> bool:
        self.passed[0] |= beyond(values, self.least)
        return self.passed[0] != 2**ABREAST - 1


def as_limit(limit: Any, first_value: float = 0.0) -> Limit:
    """Check the argument called `limit`. Even with an infinite one, an infinite v̂ has diverged."""
    if limit is None:
        return Limit(min(DIVERGED * max(1.0, first_value), sys.float_info.max), True)
    most = sys.float_info.max if limit == math.inf else validate.positive("limit", limit)
    return Limit(most, False)
