"""Least-squares control. LSTDQ evaluates any policy from any data, and LSPI improves on it."""

import functools
import hashlib
from typing import Any

import numpy as np

from ... import validate
from ...approximators.action_values import GreedyPolicy, Pairs
from ...engine.machine.jit import is_compiled, jit
from ...problems.model import policy_table
from ..loop import Data
from .lspi_fit import PolicyIteration, QFit
from .pair_sums import NONE, PairSums
from .system import sound

RIDGE = 1e-6
TIE = 1e-11  # times the largest reward: rounding must not choose between equal actions


def lstdq(
    data: Data, x: Any, *, policy: Any, ridge: float = RIDGE, n_actions: int | None = None
) -> QFit:
    """The q̂ of `policy`, from A = Σ x(S,A)[x(S,A) − γx(S′,π(S′))]ᵀ and b = Σ x(S,A)R.

    `policy` is an action for each state, a (states, actions) table of probabilities, or a function
    of the state. Whichever policy made the data, no ratios are needed. `x` is as for `lspi`.
    """
    sums = PairSums(data, x, n_actions, ridge)
    q = sums.q
    if is_compiled(policy):
        policy = functools.partial(policy.act, rng=np.random.default_rng(0))
    for block in sums.blocks():
        if not callable(policy):
            if not q.n_states:
                raise ValueError("policy must be a function, as the states are continuous.")
            pi = policy_table(policy, q.n_states, q.n_actions)
        else:
            pi = np.zeros((len(block.reached), q.n_actions))
            rows, t = np.unique(block.steps.next_state, return_index=True)
            pi[rows] = _probabilities(policy, block.data.steps.next_state[t], q.n_actions)
        for a in range(q.n_actions):
            sums.bootstrap(block, np.where(pi[:, a] > 0, a, NONE).astype(np.int16), share=pi[:, a])
    fit = QFit(sums.system(), sums.coverage)
    sound(fit.alarms)
    return fit


def lspi(
    data: Data,
    x: Any,
    *,
    ridge: float = RIDGE,
    iterations: int = 20,
    w0: Any = None,
    n_actions: int | None = None,
) -> PolicyIteration:
    """Evaluate the greedy policy by LSTDQ, again and again on the same data, until one repeats.

    `x` is state features, with a block of weights for each action, or a (states, actions, d)
    array. Ties go to the first action. Give `n_actions` if logged data may lack the last one.
    """
    iterations = validate.count("iterations", iterations, 1, 10_000)
    sums = GreedySums(data, x, n_actions, ridge)
    w = np.zeros(sums.q.d) if w0 is None else validate.array("w0", w0, (sums.q.d,))
    weights, (*earlier, last) = policy_iteration(sums, w, iterations)
    period = len(earlier) - earlier.index(last) if last in earlier else 0
    fit = PolicyIteration(sums.solved, sums.coverage, np.array(weights), period)
    sound(fit.alarms)
    return fit


def policy_iteration(sums: "GreedySums", w: np.ndarray, iterations: int) -> tuple[list, list]:
    """Improve and evaluate, until a policy comes up again. Return every w and every policy."""
    weights, policies = [w], [sums.improve(w)]
    for _ in range(iterations):
        w = sums.evaluate()  # w ← LSTDQ(D, π)
        policy = sums.improve(w)  # π(s) ← argmax q̂(s, a, w)
        weights.append(w)
        policies.append(policy)
        if policy in policies[:-1]:
            break
    return weights, policies


class GreedySums(PairSums):
    """LSTDQ's sums, kept up to date for a greedy policy that changes."""

    def __init__(self, data: Data, x: Any, n_actions: int | None, ridge: float) -> None:
        super().__init__(data, x, n_actions, ridge)
        self._actions: dict[int, np.ndarray] = {}  # for each block, in each state that it reaches

    def improve(self, w: np.ndarray) -> bytes:
        """Make A that of the greedy policy, and return a fingerprint of that policy.

        Only the samples whose next action has changed are visited, and they soon grow few.
        """
        w, fingerprint = self.padded(w), hashlib.sha1(usedforsecurity=False)
        for k, block in enumerate(self.blocks()):
            old, new = self._actions.get(k), np.zeros(len(block.reached), np.int16)
            if w.any():
                tie = TIE * block.data.largest_reward
                _choose(block.q_hat, self.q.n_actions, w, block.reached, tie, new)
            if old is None or (new != old).any():
                self.bootstrap(block, new, old)
            self._actions[k] = new
            fingerprint.update(new.data)
        return fingerprint.digest()

    def evaluate(self) -> np.ndarray:
        """The weights of that policy's q̂."""
        self.solved = self.system()
        return self.solved.w


@jit
def _choose(
    q_hat: Pairs, n_actions: int, w: np.ndarray, reached: np.ndarray, tie: float, out: np.ndarray
) -> None:
    """π(s) = argmax q̂(s, a, w), for each state that is reached."""
    for s in range(len(out)):
        if reached[s]:
            best, most = 0, q_hat.value(w, q_hat.pair(s, 0))
            for a in range(1, n_actions):
                value = q_hat.value(w, q_hat.pair(s, a))
                best = max(best, a * (value > most + tie))
                most = max(most, value)
            out[s] = best


def _probabilities(policy: Any, states: np.ndarray, n_actions: int) -> np.ndarray:
    if isinstance(policy, GreedyPolicy):
        return policy_table(policy(states), len(states), n_actions)
    choices = [policy(s if states.ndim == 1 else tuple(s)) for s in states.tolist()]
    return policy_table(choices, len(states), n_actions, "policy(state)")
