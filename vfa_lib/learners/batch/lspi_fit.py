"""What LSTDQ and LSPI return: q̂, its policy, and what the data could not tell them."""

import functools
from typing import Any

import numpy as np

from ...approximators.action_values import ActionValues
from ...experience.transitions import Steps
from .system import Diagnosed, System, listed


class Coverage:
    """What the data held."""

    def __init__(self, q: ActionValues) -> None:
        self.q, self.rewards, self.terminates = q, (np.inf, -np.inf), False
        self.counts = np.zeros((q.n_states or 1, q.n_actions), np.int64)
        self.reached = np.zeros(len(self.counts), bool)

    def count(self, steps: Steps, reached: np.ndarray) -> None:
        """Take in some steps, and which states they go on from."""
        pairs = steps.action
        if self.q.n_states:
            pairs = pairs + steps.state * np.int64(self.q.n_actions)
            self.reached |= reached
        self.counts += np.bincount(pairs, minlength=self.counts.size).reshape(self.counts.shape)
        low, high = self.rewards
        self.rewards = min(low, steps.reward.min()), max(high, steps.reward.max())
        self.terminates |= bool(steps.terminal.any())


class QFit(Diagnosed):
    """The weights `w` of q̂, and the `system` that they solve."""

    def __init__(self, system: System, coverage: Coverage) -> None:
        self.system, self.w, self.q_hat, self._coverage = system, system.w, coverage.q, coverage

    def q(self, states: Any = None) -> np.ndarray:
        """q̂ of `states`, by default of all, with a last axis of actions."""
        return self.q_hat(self.w, states)

    @property
    def policy(self) -> Any:
        """The greedy policy, for `vfa.sample`. On a finite problem, the table π[s, a]."""
        return self.q_hat.greedy(self.w)

    @property
    def action_counts(self) -> np.ndarray:
        """How often the data took each action."""
        return self._coverage.counts.sum(axis=0)

    @property
    def uncovered_actions(self) -> np.ndarray:
        """The actions that the data never took."""
        return np.flatnonzero(self.action_counts == 0)

    @property
    def uncovered_pairs(self) -> np.ndarray:
        """Rows of (state, action) that were never tried, in the finite states the data reached."""
        counts, reached = self._coverage.counts, self._coverage.reached
        met = (reached | counts.any(axis=1)) & bool(self.q_hat.n_states)
        return np.argwhere((counts == 0) & met[:, None])

    @functools.cached_property
    def alarms(self) -> list[str]:  # type: ignore[override]
        alarms = self.system.alarms(self.system.w)
        if len(missing := self.uncovered_actions):
            alarms += [f"The data never took {listed('action', missing)}: q̂ there is a guess."]
        return alarms

    def report(self) -> list[str]:
        lines, (low, high) = super().report(), self._coverage.rewards
        if low == high and (low == 0 or not self._coverage.terminates):
            ending = " and no episode terminates" if low else ""
            lines += [
                f"Every reward in the data is {low:g}{ending}, so all policies look alike. "
                "Collect data that reaches the goal."
            ]
        if len(pairs := self.uncovered_pairs):
            lines += [f"The data never tried {listed('pair', list(map(tuple, pairs.tolist())))}."]
            if len(blind := pairs[self.policy[tuple(pairs.T)] > 0, 0]):
                states = listed("state", np.unique(blind))
                lines += [f"The greedy policy picks an untried action in {states}."]
        return lines

    def plot(self, ax: Any = None) -> Any:
        """A picture of the result, on Matplotlib's `ax` if one is given."""
        from ...plots.least_squares import summary

        return summary(self) if ax is None else summary(self).draw(ax)

    def __repr__(self) -> str:
        return "\n  ".join([self.headline(), *self.report()])

    def headline(self) -> str:
        return f"LSTDQ on {self.action_counts.sum():,} steps"


class PolicyIteration(QFit):
    """The last of LSPI's fits. `snapshots[k]` holds the weights after k iterations.

    `period` is how many policies repeat for ever: 1 if it converged, 0 if none has repeated yet.
    """

    def __init__(
        self, system: System, coverage: Coverage, snapshots: np.ndarray, period: int
    ) -> None:
        super().__init__(system, coverage)
        self.snapshots, self.period, self.iterations = snapshots, period, len(snapshots) - 1

    @property
    def status(self) -> str:
        """How it ended: "converged", "cycling" or "out of iterations"."""
        return {0: "out of iterations", 1: "converged"}.get(self.period, "cycling")

    @property
    def policies(self) -> list[Any]:
        """The greedy policy of each snapshot."""
        return [self.q_hat.greedy(w) for w in self.snapshots]

    def headline(self) -> str:
        among = f" among {self.period} policies" if self.period > 1 else ""
        unit = f" iteration{'s' * (self.iterations > 1)}" if self.period else ""
        after = f"after {self.iterations}{unit}"
        return f"LSPI on {self.action_counts.sum():,} steps: {self.status}{among} {after}"
