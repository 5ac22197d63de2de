"""Which states, actions and rewards some data holds, and so what it cannot tell a learner."""

import numpy as np

from ..approximators.action_values import ActionValues
from .data import Data
from .sampling import BLOCK


class Coverage:
    """`counts[s, a]` is how often a pair was tried; continuous states all count as state 0.

    `reached` marks the finite states that some step goes on from, and `rewards` is their range.
    """

    def __init__(self, data: Data, q_hat: ActionValues) -> None:
        self.finite, self.terminates = bool(q_hat.n_states), False
        self.counts = np.zeros((q_hat.n_states or 1, q_hat.n_actions), np.int64)
        self.reached, low, high = np.zeros(len(self.counts), bool), np.inf, -np.inf
        for block in data.blocks(BLOCK, False):
            steps = block.steps
            pairs = steps.action if len(steps.action) else np.zeros(len(block), np.int32)
            if self.finite:
                pairs = pairs + steps.state * np.int64(q_hat.n_actions)
                self.reached[steps.next_state[steps.discount > 0]] = True
            self.counts += np.bincount(pairs, minlength=self.counts.size).reshape(self.counts.shape)
            low, high = min(low, steps.reward.min()), max(high, steps.reward.max())
            self.terminates |= bool(steps.terminal.any())
        self.rewards, self.steps = (low, high), int(self.counts.sum())

    @property
    def unused_actions(self) -> np.ndarray:
        """The actions that were never taken."""
        return np.flatnonzero(~self.counts.any(axis=0))

    @property
    def untried(self) -> np.ndarray:
        """Rows of (state, action) that were never tried, in the finite states the data met."""
        met = (self.reached | self.counts.any(axis=1)) & self.finite
        return np.argwhere((self.counts == 0) & met[:, None])
