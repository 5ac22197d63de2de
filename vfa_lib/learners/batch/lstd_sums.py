"""LSTD's A and b: for each step, E ← ρ(γλE + x), A ← A + E(x − γx′)ᵀ and b ← b + ER.

That outer product would cost O(d²) a step. Adding E to a row for each of the two states costs
O(d), and with those rows Z, one product at the end gives A = ZᵀX.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...approximators.features import Features
from ...approximators.linear import Binary, Dense
from ...approximators.padding import padded
from ...engine.machine.arrays import add_scaled, multiply
from ...engine.machine.interrupts import Pace
from ...engine.machine.jit import jit
from ...engine.machine.lanes import aligned_zeros, load, store
from ...experience.transitions import Steps
from ..loop import Data, due_in, tabulated
from .system import System

SMALL_TABLE = 1_000_000


class Sums(NamedTuple):
    """What is added up."""

    Z: np.ndarray
    b: np.ndarray
    E: np.ndarray
    visits: np.ndarray  # to each state


@jit
def _add_by_state(sums: Sums, data: Steps, x: Dense, lam: float, start: int, stop: int) -> None:
    """Z[S] ← Z[S] + E and Z[S′] ← Z[S′] − γE, for eight features at a time.

    S′ is usually the next step's S. So its term is carried over, and that row is written once.
    """
    Z = sums.Z
    for j in range(0, len(sums.b), 8):
        E, b = load(sums.E, j), load(sums.b, j)
        carried, s_next = 0.0 * E, data.state[start]
        for t in range(start, stop):
            s, gamma = data.state[t], data.discount[t]
            if s != s_next:
                store(Z[s_next], j, load(Z[s_next], j) - carried)
                carried = 0.0 * E
            E = E + load(x.x[s], j)
            if len(data.ratio):
                E = data.ratio[t] * E
            store(Z[s], j, load(Z[s], j) + (E - carried))
            carried, s_next = gamma * E, data.next_state[t]
            b = b + data.reward[t] * E
            E = (0.0 if data.last[t] else gamma * lam) * E
            if j == 0:
                sums.visits[s] += data.rho(t)
        store(Z[s_next], j, load(Z[s_next], j) - carried)
        store(sums.E, j, E)
        store(sums.b, j, b)


@jit
def _add_by_feature(sums: Sums, data: Steps, x: Binary, lam: float, start: int, stop: int) -> None:
    """With few features on, E can go straight to their rows, and Z is Aᵀ itself."""
    Z, b, E, visits = sums
    for t in range(start, stop):
        s, s_next, gamma, rho = data.state[t], data.next_state[t], data.discount[t], data.rho(t)
        visits[s] += rho
        if lam == 0:  # E is just ρx, and as sparse
            x.add_outer(s, s, rho, Z, 0)
            x.add_outer(s_next, s, -gamma * rho, Z, 0)
            x.add_gradient(b, s, rho * data.reward[t], b)
            continue
        x.add_gradient(E, s, 1.0, E)
        for k in range(x.n_active()):
            add_scaled(Z[x.active_index(s, k)], rho, E)
            add_scaled(Z[x.active_index(s_next, k)], -gamma * rho, E)
        add_scaled(b, rho * data.reward[t], E)
        multiply(E, 0.0 if data.last[t] else rho * gamma * lam)


def systems(data: Data, x: Features, lam: float, ridge: float, at: np.ndarray) -> Iterator[System]:
    """Yield the equations as they stand after each number of steps, or of episodes, in `at`."""
    d, many_rows = x.d, lam > 0 and x.n_active > 2
    by_state = not x.n_active or (many_rows and 0 < (x.n_states or 0) * d <= SMALL_TABLE)
    x, add = (padded(x), _add_by_state) if by_state else (x, _add_by_feature)
    A, squares, b, E = np.zeros((x.d, x.d)), np.zeros(x.d), np.zeros(x.d), aligned_zeros(x.d)
    pace, done, sums = Pace(max(1, 10**6 // x.d)), 0, None
    for block, steps, v_hat, n in tabulated(data, x, False):
        if sums is None or not x.n_states:
            sums = Sums(aligned_zeros((n if by_state else x.d, x.d)), b, E, np.zeros(n))
            X = x.matrix if x.n_states else x.as_matrix(v_hat[0])
        due, done = due_in(block, data.unit, at, done)
        for k, span in enumerate(itertools.pairwise([0, *due.tolist(), len(block)])):
            for start, stop in pace.slices(*span):
                add(sums, steps, v_hat, lam, start, stop)
            if k < len(due) or (not x.n_states and span[0] < span[1]):
                with np.errstate(all="ignore"):  # System names an overflow
                    A = A + (sums.Z.T @ X if by_state else sums.Z.T)
                    squares = squares + sums.visits @ (X * X if by_state else X)
                sums.Z[:], sums.visits[:] = 0, 0
            if k < len(due):
                yield System(A[:d, :d], b[:d].copy(), squares[:d], ridge)
