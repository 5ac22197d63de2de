"""What DQN returns: its history, and a greedy policy."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.q_network import (
    QNetwork,
    best,
    forward,
    put_numbers,
    q_network,
    weights_by_layer,
)
from ...engine.machine.interrupts import Pace
from ...engine.machine.jit import compiled, jit
from ...experience.sampling import sample
from ...problems.base import Problem

EVALUATION_LIMIT = 1000  # steps in an evaluation episode, if the problem has no time limit


@jit
def _q_values(net: QNetwork, w: np.ndarray, states: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(states)):
        forward(net, w, states[i : i + 1])
        for a in range(net.n_actions):
            out[i, a] = net.q[0, a]


@jit
def _greedy_action(net: QNetwork, w: np.ndarray, state: np.ndarray) -> int:
    forward(net, w, state)
    return best(net, 0)


@compiled
class Greedy(NamedTuple):
    """A greedy policy as a loop sees it, with room for one state."""

    n_actions: int
    net: QNetwork
    w: np.ndarray
    state: np.ndarray

    def act(self, s: Any, rng: np.random.Generator) -> int:
        put_numbers(self.state[0], 0, s)
        return _greedy_action(self.net, self.w, self.state)


@dataclass(frozen=True, eq=False, repr=False)
class GreedyPolicy:
    """Takes the action with the largest q̂. Call it on a state, or give it to `vfa.sample`."""

    sizes: tuple[int, ...]
    one_hot: bool
    w: np.ndarray

    def q(self, states: Any = None) -> np.ndarray:
        """q̂ for every action, in one state or in several. By default, in all of a finite set."""
        n = self.sizes[0]
        if self.one_hot:
            states = np.arange(n) if states is None else states
            states = validate.indices("states", states, n, (), ("states",))[..., None]
        else:
            states = validate.array("states", states, (n,), ("states", n))
        rows = states.reshape(-1, states.shape[-1]).astype(np.float32)
        q, net = np.zeros((len(rows), self.sizes[-1])), q_network(self.sizes, self.one_hot, 1)
        for start, stop in Pace(64).slices(0, len(rows)):
            _q_values(net, self.w, rows[start:stop], q[start:stop])
        return q.reshape(*states.shape[:-1], -1)

    def __call__(self, state: Any) -> Any:
        return self.q(state).argmax(axis=-1)

    def acting_in(self, problem: Problem) -> Greedy:
        """The policy for one run on `problem`."""
        shape = bool(problem.n_states), problem.n_states or len(problem.low), problem.n_actions
        if shape != (self.one_hot, self.sizes[0], self.sizes[-1]):
            raise ValueError(f"policy was learned on other states or actions than {problem}.")
        state = np.zeros((1, len(problem.low) or 1), np.float32)
        return Greedy(problem.n_actions, q_network(self.sizes, self.one_hot, 1), self.w, state)

    def evaluate(self, problem: Problem, episodes: int, *, seed: int = 0) -> tuple[float, ...]:
        """Play, and average: the return, max q̂ at the start, and the discounted return."""
        problem = problem if problem.time_limit else problem.with_time_limit(EVALUATION_LIMIT)
        data = sample(problem, episodes=episodes, policy=self.acting_in(problem), seed=seed).steps
        ends = np.flatnonzero(data.last) + 1
        starts = np.r_[0, ends[:-1]]
        age = np.arange(ends[-1]) - np.repeat(starts, ends - starts)
        predicted = self.q(data.state[starts]).max(axis=1).mean()
        achieved = (problem.gamma**age * data.reward).sum() / len(ends)
        return data.reward.sum() / len(ends), predicted, achieved

    def __repr__(self) -> str:
        return f"The greedy policy of a {'–'.join(map(str, self.sizes))} network"


@dataclass(frozen=True, eq=False, repr=False)
class DQNRun:
    """A trained network, and how the training went.

    `returns[i]` is the undiscounted return of the training episode that ended at step `ends[i]`.
    After `at[k]` steps the greedy policy's mean return was `greedy_returns[k]`; it `predicted[k]`
    a value for its first state, and `achieved[k]` is the discounted return that followed. A run
    that diverged stopped at step `diverged_at`, and later evaluations are NaN.
    """

    method: str
    problem_name: str
    steps: int
    policy: GreedyPolicy
    returns: np.ndarray
    ends: np.ndarray
    at: np.ndarray
    greedy_returns: np.ndarray
    predicted: np.ndarray
    achieved: np.ndarray
    diverged_at: int | None

    @property
    def diverged(self) -> bool:
        return self.diverged_at is not None

    @property
    def lengths(self) -> np.ndarray:
        """The number of steps in each training episode."""
        return np.diff(self.ends, prepend=0)

    @property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's weights W, of shape (inputs, units), and biases b."""
        return weights_by_layer(self.policy.sizes, validate.read_only(self.policy.w))

    def q(self, states: Any = None) -> np.ndarray:
        """q̂ for every action, in one state or in several. By default, in all of a finite set."""
        return self.policy.q(states)

    def plot(self, ax: Any = None) -> Any:
        """A picture of the returns, on Matplotlib's `ax` if one is given."""
        from ...plots import dqn_training  # here, so that learning never waits for Matplotlib

        panel = dqn_training(self)
        return panel if ax is None else panel.draw(ax)

    def __repr__(self) -> str:
        name = f"{self.method} on {self.problem_name}"
        if self.diverged:
            return f"{name}: diverged at step {self.diverged_at:,}"
        score = f", greedy return {self.greedy_returns[-1]:.4g}" if len(self.at) else ""
        return f"{name}: {self.steps:,} steps, {len(self.returns):,} episodes{score}"
