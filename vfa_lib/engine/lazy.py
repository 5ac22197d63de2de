"""A trace whose cost follows the binary features that are on, and not the number of weights.

E is kept as scale·y, and the weights as u + owed·y. To decay E, or to add it to the weights, then
changes one number. `settle` pays what is owed, visiting only the lanes of y that are live.
"""

import operator
from typing import Any

from .machine import tables
from .machine.hints import seldom, short_loop
from .machine.jit import subroutine
from .machine.kinds import NUMBER, define, kind
from .machine.lanes import all_zero, load, store, where_positive
from .machine.pointers import at
from .vectors import Feature, LazyTrace, LazyWeights, NeedsArrays, Where, add, product

# `listed[i]` is 1 where lanes i are among the first run.n_live of `live`, or 2 if always.
Lazy = kind("Lazy", "u", "y", "owed", "run", "live", "listed")
RESCALE = 1e-5  # a smaller scale, or a larger than its inverse, would start to cost digits
FORGOTTEN = 1e-17  # an entry of E this small no longer changes any sum

# The weights u + owed·y, to be read as if they were stored.
Owing = kind("Owing", "u", "y", "owed")
define(at, Owing, int)(lambda w, i: Owing((at(w.u, i), at(w.y, i), w.owed)))
define(load, Owing, int)(lambda w, i: load(w.u, i) + w.owed * load(w.y, i))
define(operator.getitem, Owing, int)(lambda w, i: w.u[i] + w.owed * w.y[i])


@subroutine
def settle(u: Any, y: Any, owing: Any, run: Any, live: Any, listed: Any) -> None:
    """Make u the weights, and y the trace."""
    scale, owed, kept = run.scale, owing[0], 0
    for k in range(run.n_live):
        lanes = live[k]
        i = 8 * lanes
        store(u, i, load(u, i) + owed * load(y, i))
        E = scale * load(y, i)
        E = where_positive(E * E - FORGOTTEN**2, E)
        store(y, i, E)
        live[kept] = lanes
        still = listed[lanes] - ((listed[lanes] == 1) & all_zero(E))
        listed[lanes], kept = still, kept + (still > 0)
        short_loop(k)
    run.scale, owing[0], run.n_live = 1.0, 0.0, kept


@define(product, LazyWeights, ..., int, int)
def _weights_value(w: Any, q_hat: Any, s: int, a: int) -> float:
    return q_hat.value(Owing((w.lazy.u, w.lazy.y, w.lazy.owed[0])), s, a)


@define(product, LazyTrace, ..., int, int)
def _trace_value(E: Any, q_hat: Any, s: int, a: int) -> float:
    return E.lazy.run.scale * q_hat.value(E.lazy.y, s, a)


@define(add, LazyWeights, NUMBER, LazyTrace)
def _add_trace(w: Any, c: float, E: Any) -> None:
    w.lazy.owed[0] += c * w.lazy.run.scale


@define(add, LazyWeights, NUMBER, Feature)
def _add_to_weights(w: Any, c: float, x: Any) -> None:
    first, row = x.step.q_hat.locate(x.s, x.a)
    x.step.q_hat.table.add(at(w.lazy.u, first), c, row)


@define(add, LazyTrace, NUMBER, Feature)
def _add_to_trace(E: Any, c: float, x: Any) -> None:
    first, row = x.step.q_hat.locate(x.s, x.a)
    _change(E.lazy, x.step.q_hat.table, first, row, 0.0, c / E.lazy.run.scale)


@define(operator.setitem, LazyTrace, Where, NUMBER)
def _replace(E: Any, where: Any, c: Any) -> None:
    if where.of_zeros or not where.of_ones:
        raise NeedsArrays
    x = where.x
    first, row = x.step.q_hat.locate(x.s, x.a)
    E.changes[0] += 1
    _change(E.lazy, x.step.q_hat.table, first, row, 1.0, c / E.lazy.run.scale)


@define(operator.imul, LazyTrace, NUMBER)
def _decay(E: Any, c: Any) -> Any:
    lazy = E.lazy
    E.changes[0] += 1
    lazy.run.scale *= c * 1.0
    if seldom(not RESCALE < lazy.run.scale < 1 / RESCALE):
        settle(lazy.u, lazy.y, lazy.owed, lazy.run, lazy.live, lazy.listed)
    return E


def _change(lazy: Any, table: Any, first: int, row: int, lost: float, added: float) -> None:
    """y += added − lost·y where the features are on, and leave the weights as they were."""


@define(_change, Lazy, tables.Binary, int, int, NUMBER, NUMBER)
def _change_each(lazy: Any, table: Any, first: int, row: int, lost: float, added: float) -> None:
    n, owed = len(table.width) or table.rows.shape[1], lazy.owed[0]
    on, n_live = at(table.rows, row * n), lazy.run.n_live
    for k in range(n):
        i = first + on[k]
        change = added - lazy.y[i] if lost else added
        lazy.y[i] += change
        lazy.u[i] -= owed * change
        lazy.live[n_live] = i >> 3
        n_live += lazy.listed[i >> 3] == 0  # no `if`, which the processor would often guess wrong
        lazy.listed[i >> 3] = 1
        if not len(table.width):
            short_loop(k)
    lazy.run.n_live = n_live


@define(_change, Lazy, tables.Windows, int, int, NUMBER, NUMBER)
def _change_lanes(lazy: Any, table: Any, first: int, row: int, lost: float, added: float) -> None:
    place, n, owed = at(table.rows, 2 * row), table.masks.shape[1], lazy.owed[0]
    mask, u, y = at(table.masks, place[1] * n), at(lazy.u, first), at(lazy.y, first)
    for k in range(n >> 3):
        i = place[0] + 8 * k
        change = added * load(mask, 8 * k)
        if lost:
            change = change - load(mask, 8 * k) * load(y, i)
        store(y, i, load(y, i) + change)
        store(u, i, load(u, i) - owed * change)
        short_loop(k)
