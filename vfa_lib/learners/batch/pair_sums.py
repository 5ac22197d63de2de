"""LSTDQ's A and b. Only one term of A depends on the policy, so the rest is added up once."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.action_values import ActionValues, Pairs, as_action_values
from ...approximators.features import as_features
from ...approximators.padding import padded
from ...engine.machine.interrupts import Pace
from ...engine.machine.jit import helper, jit
from ...engine.machine.lanes import aligned_zeros
from ...experience.transitions import Steps, Transitions
from ..loop import Data, require_data, require_fit, tabulated
from .lspi_fit import Coverage
from .system import System, require_size

KEPT = 8_000_000  # more features of continuous states than this are computed anew each time
NONE = -1  # in place of an action


class Block(NamedTuple):
    """Some of the data, with its states as rows of the table that q̂ reads."""

    data: Transitions
    steps: Steps
    q_hat: Pairs
    reached: np.ndarray  # the rows that some step bootstraps from


@helper
def add_outer(A: np.ndarray, scale: float, x: Pairs, s: int, a: int, s2: int, a2: int) -> None:
    """A ← A + scale·x(s,a)x(s2,a2)ᵀ, where A[a] holds the rows of a's own block, if it has one."""
    row, first = x.locate(x.pair(int(s), int(a)))
    row2, first2 = x.locate(x.pair(int(s2), int(a2)))
    x.v_hat.add_outer(row, row2, scale, A[a * (first > 0)], first2)


@jit
def _add_own(A: np.ndarray, b: np.ndarray, data: Steps, x: Pairs, start: int, stop: int) -> None:
    """A ← A + x(S,A)x(S,A)ᵀ and b ← b + x(S,A)R"""
    for t in range(start, stop):
        s, a = data.state[t], data.action[t]
        add_outer(A, 1.0, x, s, a, s, a)
        if data.reward[t] != 0:
            x.add_gradient(b, x.pair(int(s), int(a)), data.reward[t], b)


@jit
def _add_next(
    A: np.ndarray, data: Steps, x: Pairs, change: tuple[np.ndarray, ...], start: int, stop: int
) -> None:
    """A ← A − γx(S,A)x(S′,π(S′))ᵀ where π has changed, after taking back the old action's term."""
    old, new, share = change
    for t in range(start, stop):
        s_next = data.next_state[t]
        if new[s_next] != old[s_next]:
            s, a, gamma = data.state[t], data.action[t], data.discount[t]
            if old[s_next] != NONE:
                add_outer(A, gamma, x, s, a, s_next, old[s_next])
            add_outer(
                A, -gamma * (share[s_next] if len(share) else 1.0), x, s, a, s_next, new[s_next]
            )


class PairSums:
    """The sums of LSTDQ. They start as if γ were 0, and `bootstrap` adds a policy's term."""

    def __init__(self, data: Data, x: Any, n_actions: int | None, ridge: float) -> None:
        self.data, self.ridge = data, validate.number("ridge", ridge, 0)
        self.q = q = _action_values(data, x, n_actions)
        x = as_features(q.x, "least squares")
        self._x = x if x.n_active else padded(x)
        d = q.d // q.x.d * self._x.d
        self._real = np.flatnonzero(np.arange(d) % self._x.d < q.x.d)
        keep = isinstance(data, Transitions) and (q.n_states or len(data) * self._x.width <= KEPT)
        self._kept = list(self._tabulated()) if keep else None
        self._A = aligned_zeros((q.d // x.d, x.d, d))  # each block's rows, with padded columns
        b, self.coverage = np.zeros(d), Coverage(q)
        self._pace = Pace(max(1, 10**7 // self._x.width**2))
        for block in self.blocks():
            self.coverage.count(block.steps, block.reached)
            for span in self._pace.slices(0, len(block.data)):
                _add_own(self._A, b, block.steps, block.q_hat, *span)
        self._b, self._squares = b[self._real], self._A.reshape(q.d, -1)[range(q.d), self._real]

    def bootstrap(self, block: Block, new: np.ndarray, old: Any = None, share: Any = ()) -> None:
        """Count new[s′] as the next action: in place of old[s′], or with probability share[s′]."""
        change = np.full_like(new, NONE) if old is None else old, new, np.array(share, float)
        for span in self._pace.slices(0, len(block.data)):
            _add_next(self._A, block.steps, block.q_hat, change, *span)

    def system(self) -> System:
        """The equations as they stand."""
        return System(self._unpadded(), self._b, self._squares, self.ridge)

    def padded(self, w: np.ndarray) -> np.ndarray:
        """The weights as a block's q̂ reads them."""
        wide = aligned_zeros(self._A.shape[2])
        wide[self._real] = w
        return wide

    def blocks(self) -> Iterable[Block]:
        """The data, in order."""
        return self._kept or self._tabulated()

    def _unpadded(self) -> np.ndarray:
        blocks = self._A.reshape(self.q.d, -1, self._x.d)
        return np.array(blocks[:, :, : self.q.x.d]).reshape(self.q.d, -1)

    def _tabulated(self) -> Iterator[Block]:
        q = ActionValues(self._x, self.q.n_actions, per_pair=self.q.per_pair)
        for block, steps, v_hat, rows in tabulated(self.data, self._x, False):
            if not len(steps.action):
                steps = steps._replace(action=np.zeros(len(block), np.int32))
            reached = np.zeros(q.n_states or rows, bool)
            reached[steps.next_state[steps.discount > 0]] = True
            yield Block(block, steps, q.pairs(v_hat), reached)


def _action_values(data: Data, x: Any, n_actions: int | None) -> ActionValues:
    require_data(data)
    known = data.n_actions if isinstance(data, Transitions) else data.problem.n_actions
    if not known:
        raise ValueError("data must record its actions: give vfa.Transitions an action array.")
    q = as_action_values(x, known if n_actions is None else n_actions)
    require_size(q.d)
    require_fit(data, q)  # type: ignore[arg-type]
    if q.n_actions < known:
        source = "n_actions" if n_actions and not q.per_pair else "x"
        raise ValueError(f"{source} allows for {q.n_actions} actions, but data has {known}.")
    return q
