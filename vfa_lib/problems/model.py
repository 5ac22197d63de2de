"""A finite problem written out in full, and a policy as a table."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .. import validate
from ..approximators.greedy import Policy
from .chains import Chain

MAX_OUTCOMES = 25_000_000
QUESTIONS = 2000  # that a policy is asked, at least, to see whether it is random


class MDP:
    """What exact answers need of a problem.

    P[pair, s′] has a row for each pair = s·n_actions + a. What a row lacks of 1 is `ending[s, a]`.
    r[s, a] is the expected reward, and `start` the chance that an episode starts in each state.
    """

    n_actions: int
    start: np.ndarray
    P: Any
    r: Any
    ending: Any

    @property
    def n_states(self) -> int:
        return len(self.start)

    def chain(self, policy: Any = None, name: str = "policy") -> Chain:
        """The chain of states when `policy` chooses the actions; by default, at random."""
        if policy is None:
            return self._random_chain
        return _chain(self, policy_table(policy, self.n_states, self.n_actions, name).tobytes())

    @functools.cached_property
    def _random_chain(self) -> Chain:
        return self.chain(policy_table(None, self.n_states, self.n_actions))


@dataclass(frozen=True, eq=False)
class Model(MDP):
    """An MDP as every possible outcome of a step, one entry each, sorted by pair."""

    n_actions: int
    start: np.ndarray
    pair: np.ndarray
    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    terminates: np.ndarray

    @functools.cached_property
    def P(self) -> sparse.csr_array:
        on = ~self.terminates & (self.probability > 0)
        shape = (self.n_states * self.n_actions, self.n_states)
        P = sparse.csr_array((self.probability[on], (self.pair[on], self.next_state[on])), shape)
        return validate.read_only(P)

    @functools.cached_property
    def r(self) -> np.ndarray:
        return self.expected(self.reward)

    @functools.cached_property
    def ending(self) -> np.ndarray:
        return self.expected(self.terminates)

    def expected(self, outcome: np.ndarray) -> np.ndarray:
        """The (states, actions) expectations of a number given for each outcome."""
        sums = np.bincount(self.pair, self.probability * outcome, self.n_states * self.n_actions)
        return sums.reshape(self.n_states, self.n_actions)


def policy_table(policy: Any, n_states: int, n_actions: int, name: str = "policy") -> np.ndarray:
    """π[s, a], given as that table, an action for each state, a function, or None for uniform."""
    if policy is None:
        return np.full((n_states, n_actions), 1 / n_actions)
    if callable(policy) and not isinstance(policy, Policy):
        policy = asked(policy, range(n_states), name)
    given = validate.array(name, policy, (n_states, n_actions), (n_states,))
    if given.ndim == 2:
        return validate.probabilities(name, given)
    return 1.0 * (validate.indices(name, given, n_actions)[:, None] == np.arange(n_actions))


def asked(policy: Any, states: Sequence[int], name: str) -> list[Any]:
    """What a function answers in each state, which has to be the same each time."""

    def answers() -> list[Any]:  # copied, since it may refill one array
        return [validate.numbers(f"{name}(state)", policy(s)).tolist() for s in states]

    first = answers()
    for _ in range(max(2, QUESTIONS // len(states))):
        if (again := answers()) != first:
            for s, one, other in zip(states, first, again, strict=True):
                if not np.array_equal(one, other, equal_nan=True):
                    raise ValueError(
                        f"{name} gave {one} and then {other} in state {s}. Here a random policy "
                        "must return the probability of each action, and not a draw."
                    )
    return first


def ratios(pi: np.ndarray, b: np.ndarray, pi_name: str, b_name: str) -> np.ndarray:
    """ρ[s, a] = π(a|s)/b(a|s), after checking that b may take every action that π does."""
    validate.require(pi_name, pi, (pi == 0) | (b > 0), f"take only actions that {b_name} may take")
    return np.divide(pi, b, out=np.zeros_like(pi), where=b > 0)


@functools.lru_cache(maxsize=8)
def _chain(model: MDP, policy: bytes) -> Chain:
    pi = np.frombuffer(policy).reshape(model.n_states, model.n_actions)
    pairs = np.flatnonzero(pi)
    choose = sparse.csr_array(
        (pi.flat[pairs], (pairs // model.n_actions, pairs)), (model.n_states, pi.size)
    )
    r, ending = (pi * model.r).sum(axis=1), (pi * model.ending).sum(axis=1)
    return Chain(choose @ model.P if model.n_actions > 1 else model.P, r, ending, model.start)
