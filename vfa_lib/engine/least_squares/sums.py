"""Sums over all the steps of some data, written as products of matrices with a row for each step.

The matrices are never built. `X.T @ (X - discount[:, None] * X_next)` adds up outer products from
the table of the states' features, and only in the blocks of the two actions.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...approximators.action_values import ActionValues
from ...experience.coverage import Coverage
from ...experience.data import Data, as_rows
from ...experience.sampling import BLOCK, NEVER
from ...experience.transitions import Transitions
from ..machine import tables
from ..machine.hints import short_loop
from ..machine.interrupts import Pace
from ..machine.jit import helper, jit
from ..machine.lanes import aligned_zeros
from ..machine.pointers import at

KEPT = 8_000_000  # more features of continuous states than this are computed anew each time
TABLE = 200_000  # and then this many at once
TIE = 1e-11  # times the largest reward: rounding must not choose between equal actions


class Term(NamedTuple):
    """A matrix whose row t is factor[t]·x(state[t], action[t])."""

    state: np.ndarray  # a row of the table of features
    action: np.ndarray
    factor: np.ndarray


class StepMatrix:
    """A sum of Terms, with the few operations of NumPy that least squares needs."""

    __array_ufunc__ = None  # so that NumPy leaves `column * X` to this class

    def __init__(self, block: "Block", terms: list[Term]) -> None:
        self.block, self.terms = block, terms

    def __rmul__(self, column: np.ndarray) -> "StepMatrix":
        scaled = [term._replace(factor=column[:, 0] * term.factor) for term in self.terms]
        return StepMatrix(self.block, scaled)

    def __sub__(self, other: "StepMatrix") -> "StepMatrix":
        negated = [term._replace(factor=-term.factor) for term in other.terms]
        return StepMatrix(self.block, self.terms + negated)


class Transposed(NamedTuple):
    """Xᵀ, where X has the pairs that a block's steps took."""

    block: "Block"

    def __matmul__(self, other: Any) -> np.ndarray:
        block = self.block
        if not isinstance(other, StepMatrix):
            return block.paid if other is block.data.steps.reward else block.times_vector(other)
        products = [block.gram if t is block.taken else block.times(t) for t in other.terms]
        return functools.reduce(np.add, products)


class Taken(StepMatrix):
    """X itself."""

    @property
    def T(self) -> Transposed:
        return Transposed(self.block)


class Block:
    """Some steps, with the features of their states. Its rows are `span` of all the data's."""

    def __init__(self, data: Transitions, q_hat: ActionValues, first: int) -> None:
        self.data, steps, self.q_hat = data, data.steps, q_hat
        if q_hat.n_states:
            state, self.next_state, first = steps.state, steps.next_state, 0
            self.pairs = tables.pairs(q_hat)[0]
        else:
            self.states, state, self.next_state = as_rows(steps)
            self.pairs, finder = tables.pairs(q_hat, len(self.states))
            for start, stop in Pace(1 + TABLE // q_hat.x.inputs.width).slices(0, len(self.states)):
                tables.fill_rows(finder, self.states[start:stop], start)
        self.span, self.ones = slice(first, first + self.pairs.n_states), np.ones(len(data))
        action = steps.action if len(steps.action) else np.zeros(len(data), np.int32)
        self.taken = Term(state, action, self.ones)
        # In a sum, each action's weights start on lanes of their own.
        self.blocks, self.lanes = q_hat.d // q_hat.x.d, tables.padded(q_hat.x.d)
        self.wide = self.pairs._replace(block=self.lanes * (self.blocks > 1))
        self.pace = Pace(1 + 10**7 // q_hat.x.inputs.width**2)
        self._last: Term | None = None

    @functools.cached_property
    def goes_on_from(self) -> np.ndarray:
        """Which rows some step bootstraps from."""
        rows = np.zeros(self.pairs.n_states, bool)
        rows[self.next_state[self.data.steps.discount > 0]] = True
        return rows

    @functools.cached_property
    def gram(self) -> np.ndarray:
        """XᵀX, which is the same whatever the policy."""
        return self.times(self.taken)

    @functools.cached_property
    def paid(self) -> np.ndarray:
        """Xᵀ times the rewards, likewise."""
        return self.times_vector(self.data.steps.reward)

    def next_pairs(self, policy: np.ndarray) -> StepMatrix:
        """The expected x(S′,A′), where `policy` has each row's action, or its probabilities."""
        state, chosen = self.next_state, policy.take(self.next_state, axis=0)
        if policy.ndim == 1:
            return StepMatrix(self, [Term(state, chosen.astype(np.int32), self.ones)])
        each = [Term(state, np.full_like(state, a), pi) for a, pi in enumerate(chosen.T)]
        return StepMatrix(self, each)

    def times(self, term: Term) -> np.ndarray:
        """Xᵀ times a term. If it is the last one but for some actions, only those are redone."""
        blocks, lanes, d, last = self.blocks, self.lanes, self.q_hat.x.d, self._last
        if not (last and last.state is term.state and (last.factor == term.factor).all()):
            self._columns = aligned_zeros((blocks, lanes, blocks, lanes))
            last = term._replace(action=np.full_like(term.action, -1))
        for span in self.pace.slices(0, len(self.data)):
            _add_outers(self._columns, self.wide, *self.taken[:2], *term, last.action, *span)
        self._last = term
        return self._columns[:, :d, :, :d].copy().reshape(self.q_hat.d, -1).T

    def times_vector(self, factor: np.ndarray) -> np.ndarray:
        """Xᵀ times a vector."""
        out = aligned_zeros((self.blocks, self.lanes))
        _add_rows(out, self.wide, *self.taken[:2], np.ascontiguousarray(factor, float))
        return out[:, : self.q_hat.x.d].ravel()


class PairSums:
    """Some data with its actions, to be summed over again and again."""

    def __init__(self, data: Data, q_hat: ActionValues) -> None:
        self.data, self.q_hat, self.coverage = data, q_hat, Coverage(data, q_hat)
        width = 0 if q_hat.n_states else q_hat.x.inputs.width
        small = isinstance(data, Transitions) and len(data) * width <= KEPT
        self._kept = list(self._tabulated(NEVER)) if small else []

    def total(self, equations: Callable[..., Any], policy: Any) -> list[np.ndarray]:
        """Each result of `equations(X, reward, discount, X_next)`, added up over all the data.

        `policy` is what `greedy` gave, or a function from a list of states to their probabilities.
        """
        totals: list[np.ndarray] = []
        if callable(policy) and self.q_hat.n_states:
            reached = np.flatnonzero(self.coverage.reached)
            policy = self._asked(policy, reached, reached, self.q_hat.n_states)
        for block in self._blocks():
            if callable(policy):
                rows = np.flatnonzero(block.goes_on_from)
                choices = self._asked(policy, block.states[rows], rows, len(block.states))
            else:
                choices = policy[block.span]
            steps, X = block.data.steps, Taken(block, [block.taken])
            with np.errstate(all="ignore"):  # whoever solves them names an overflow
                parts = equations(X, steps.reward, steps.discount, block.next_pairs(choices))
                totals = list(map(np.add, totals, parts) if totals else parts)
        return totals

    def greedy(self, w: np.ndarray) -> np.ndarray:
        """The first of the best actions at w, in each state that the data goes on from."""
        roomy = np.zeros(tables.room_for(len(w)))
        roomy[: len(w)], tie = w, TIE * np.abs(self.coverage.rewards).max()
        each: Iterable[Any] = ((block.pairs, block.goes_on_from) for block in self._blocks())
        if self.q_hat.n_states:
            each = [(tables.pairs(self.q_hat)[0], self.coverage.reached)]
        parts = []
        for pairs, wanted in each:
            parts.append(np.zeros(len(wanted), np.int16))
            if w.any():
                _first_best(pairs, roomy, wanted, tie, parts[-1])
        return np.concatenate(parts)

    def _asked(self, policy: Any, states: np.ndarray, rows: np.ndarray, n: int) -> np.ndarray:
        pi = np.zeros((n, self.q_hat.n_actions))
        if len(rows):
            pi[rows] = policy(states)
        return pi

    def _blocks(self) -> Iterable[Block]:
        rows = BLOCK if self.q_hat.n_states else 1 + TABLE // self.q_hat.x.inputs.width
        return self._kept or self._tabulated(min(BLOCK, rows))

    def _tabulated(self, size: int) -> Iterator[Block]:
        first = 0
        for data in self.data.blocks(size, False):
            block = Block(data, self.q_hat, first)
            first = block.span.stop
            yield block


@jit
def _add_outers(
    columns: np.ndarray,
    q_hat: Any,
    state: np.ndarray,
    action: np.ndarray,
    state_2: np.ndarray,
    action_2: np.ndarray,
    factor: np.ndarray,
    before: np.ndarray,
    start: int,
    stop: int,
) -> None:
    n, table = columns.shape[0] * columns.shape[1], q_hat.table
    for t in range(np.uint64(start), np.uint64(stop)):
        if action_2[t] != before[t] and factor[t] != 0:
            first, row = q_hat.locate(np.int64(state[t]), np.int64(action[t]))
            first_2, row_2 = q_hat.locate(np.int64(state_2[t]), np.int64(action_2[t]))
            _add_outer(at(columns, first_2 * n + first), n, factor[t], table, row, row_2)
            if before[t] >= 0:
                first_2, row_2 = q_hat.locate(np.int64(state_2[t]), np.int64(before[t]))
                _add_outer(at(columns, first_2 * n + first), n, -factor[t], table, row, row_2)


@helper
def _add_outer(corner: Any, n: int, c: float, table: Any, row: int, row_2: int) -> None:
    """Add c times the outer product of two rows of the table, to columns of n numbers each."""
    for k in range(table.entries()):
        j, value = table.entry(row_2, k)
        if value != 0:
            table.add(at(corner, j * n), c * value, row)
        short_loop(k)


@jit
def _add_rows(
    out: np.ndarray, q_hat: Any, state: np.ndarray, action: np.ndarray, factor: np.ndarray
) -> None:
    for t in range(len(factor)):
        if factor[t] != 0:
            first, row = q_hat.locate(np.int64(state[t]), np.int64(action[t]))
            q_hat.table.add(at(out, first), factor[t], row)


@jit
def _first_best(
    q_hat: tables.Pairs, w: np.ndarray, wanted: np.ndarray, tie: float, out: np.ndarray
) -> None:
    for s in range(len(out)):
        if wanted[s]:
            best, most = 0, -np.inf
            for a in range(q_hat.n_actions):
                value = q_hat.value(w, s, a)
                best = max(best, a * (value > most + tie))
                most = max(most, value)
            out[s] = best
