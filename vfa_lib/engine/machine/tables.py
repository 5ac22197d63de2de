"""Approximators as compiled code reads them: a table with a row for each state.

Each kind of table gives `value(w, row)`, and a linear one `add(out, c, row)` for out += c·x. Their
vectors are pointers, with room to spare for whole lanes past the last weight. A linear row is also
a number of `entries()`, and `entry(row, k)` gives the index and the value of each.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from .hints import short_loop
from .jit import PlainPython, compiled, helper, jit
from .lanes import aligned_zeros, load, store, total, whole_lanes
from .pointers import at, unshared, view

FEW = 16  # dense features are padded to at least this many


@helper
def dot(x: Any, y: Any, n: int) -> float:
    """xᵀy, for n numbers in whole lanes, and at least FEW."""
    lanes, i = load(x, 0) * load(y, 0) + load(x, 8) * load(y, 8), FEW
    while i != n:
        lanes, i = lanes + load(x, i) * load(y, i), i + 8
        short_loop(i)
    return total(lanes)


@helper
def add(out: Any, c: float, x: Any, n: int) -> None:
    """out += c·x, likewise."""
    store(out, 0, load(out, 0) + c * load(x, 0))
    store(out, 8, load(out, 8) + c * load(x, 8))
    i = FEW
    while i != n:
        store(out, i, load(out, i) + c * load(x, i))
        i += 8
        short_loop(i)


# A table whose rows have one of the commonest widths says so by the length of its `width`, which
# is part of its type. Its loops are then compiled without the loop. Otherwise `width` is empty.


@compiled
class Dense(NamedTuple):
    """Any features, with zeros to fill whole lanes."""

    rows: np.ndarray
    width: tuple[bool, ...]  # in lanes

    def value(self, w: Any, row: int) -> float:
        n = 8 * len(self.width) or self.rows.shape[1]
        return dot(at(self.rows, row * n), w, n)

    def add(self, out: Any, c: float, row: int) -> None:
        n = 8 * len(self.width) or self.rows.shape[1]
        add(out, c, at(self.rows, row * n), n)

    def entries(self) -> int:
        return 8 * len(self.width) or self.rows.shape[1]

    def entry(self, row: int, k: int) -> tuple[int, float]:
        return k, at(self.rows, row * self.entries())[k]


@compiled
class Binary(NamedTuple):
    """Features that are 0 or 1. A row lists those that are 1."""

    rows: np.ndarray
    width: tuple[bool, ...]

    def value(self, w: Any, row: int) -> float:
        n = len(self.width) or self.rows.shape[1]
        on = at(self.rows, row * n)
        if len(self.width) == 1:
            return w[on[0]]
        if len(self.width) == 8:
            low = (w[on[0]] + w[on[1]]) + (w[on[2]] + w[on[3]])
            return low + ((w[on[4]] + w[on[5]]) + (w[on[6]] + w[on[7]]))
        even, odd = w[on[0]], w[on[1]]  # two sums, so that neither waits for the other
        for k in range(1, n >> 1):
            even, odd = even + w[on[2 * k]], odd + w[on[2 * k + 1]]
            short_loop(k)
        return even + odd + (w[on[n - 1]] if n & 1 else 0.0)

    def add(self, out: Any, c: float, row: int) -> None:
        n = len(self.width) or self.rows.shape[1]
        on = at(self.rows, row * n)
        for k in range(n):
            out[on[k]] += c
            if not len(self.width):
                short_loop(k)

    def entries(self) -> int:
        return len(self.width) or self.rows.shape[1]

    def entry(self, row: int, k: int) -> tuple[Any, float]:
        return np.int64(at(self.rows, row * self.entries())[k]), 1.0


def dense(rows: np.ndarray) -> Dense:
    """The table of these padded rows."""
    return Dense(rows, (True, True) if rows.shape[1] == FEW else ())


def binary(rows: np.ndarray) -> Binary:
    """The table of these lists: of one group, of the usual eight tilings, or of any number."""
    return Binary(rows, (True,) * rows.shape[1] if rows.shape[1] in (1, 8) else ())


@compiled
class Windows(NamedTuple):
    """Binary features whose ones stand side by side, as tiles do in one dimension."""

    rows: np.ndarray  # a multiple of 8 at or before the first one, and which of these masks to use
    masks: np.ndarray  # row k: k zeros, the ones, and zeros to fill whole lanes

    def value(self, w: Any, row: int) -> float:
        place, n = at(self.rows, 2 * row), self.masks.shape[1]
        return dot(at(self.masks, place[1] * n), at(w, place[0]), n)

    def add(self, out: Any, c: float, row: int) -> None:
        place, n = at(self.rows, 2 * row), self.masks.shape[1]
        add(at(out, place[0]), c, at(self.masks, place[1] * n), n)

    def entries(self) -> int:
        return self.masks.shape[1]

    def entry(self, row: int, k: int) -> tuple[int, float]:
        place = at(self.rows, 2 * row)
        return place[0] + k, at(self.masks, place[1] * self.entries())[k]


@compiled
class Curved(NamedTuple):
    """The inputs of a non-linear `form` with d weights."""

    rows: np.ndarray
    form: Any
    d: int

    def value(self, w: Any, row: int) -> float:
        return self.form.value(self.rows[row], view(w, self.d))

    def gradient(self, w: Any, row: int, out: Any) -> None:
        self.form.gradient(self.rows[row], view(w, self.d), view(out, self.d))

    def hessian_times(self, w: Any, row: int, h: Any, out: Any) -> None:
        self.form.hessian_times(self.rows[row], view(w, self.d), view(h, self.d), view(out, self.d))


@compiled
class Pairs(NamedTuple):
    """q̂(s, a, w) from a table. v̂ is the case of one action."""

    table: Any
    n_states: int  # or, of a continuous problem, as many as have a row at one time
    n_actions: int
    d: int
    # An action leads on either to the next block of weights, or to the next row.
    block: int
    per_pair: tuple[bool, ...]  # not empty if it is the row, which is thus known when compiling

    def locate(self, s: int, a: int) -> tuple[int, int]:
        """The pair's first weight, and its row."""
        return (0, s * self.n_actions + a) if len(self.per_pair) else (a * self.block, s)

    def value(self, w: Any, s: int, a: int) -> float:
        first, row = self.locate(s, a)
        return self.table.value(at(w, first), row)


@compiled
class Numbered(NamedTuple):
    """A finite state is the number of its own row."""

    def row_of(self, s: int, spare: int) -> int:
        return s


@compiled
class Encoded(NamedTuple):
    """A continuous state's features are written into a spare row of the table."""

    encoder: Any
    rows: np.ndarray
    width: int
    known_width: tuple[bool, ...]  # as a table's

    def row_of(self, s: Any, spare: int) -> int:
        row = at(self.rows, spare * (len(self.known_width) or self.rows.shape[1]))
        self.encoder.encode(s, unshared(view(row, len(self.known_width) or self.width)))
        return spare


class PythonEncoded(Encoded, PlainPython):
    """The same, for an encoder that Numba cannot compile."""


@compiled
class AtWeights(NamedTuple):
    """q̂ at fixed weights."""

    q_hat: Pairs
    finder: Any
    w: np.ndarray

    def values(self, s: Any, q: np.ndarray) -> None:
        row = self.finder.row_of(s, 0)
        for a in range(len(q)):
            q[a] = self.q_hat.value(self.w, row, a)


class PythonAtWeights(AtWeights, PlainPython):
    """The same, for an encoder that Numba cannot compile."""


def at_weights(q_hat: Any, w: np.ndarray) -> AtWeights:
    """The compiled form of ActionValues at w, for one thread."""
    compiled_form, finder = pairs(q_hat)
    kind = PythonAtWeights if isinstance(finder, PlainPython) else AtWeights
    return kind(compiled_form, finder, np.pad(w, (0, room_for(len(w)) - len(w))))


def pairs(q_hat: Any, spare_rows: int = 1) -> tuple[Pairs, Any]:
    """The compiled form of ActionValues, for one thread, and what finds each state its row."""
    x, inputs, n = q_hat.x, q_hat.x.inputs, q_hat.n_actions
    finder: Any = Numbered()
    if x.n_states:
        table = _finite_table(x) if x is inputs else Curved(inputs.table(), x.form(), x.d)
    else:
        width = padded(x.d) if x is inputs and not x.n_active else inputs.width
        inputs.require_room(spare_rows)
        rows = aligned_zeros((spare_rows, width), inputs.dtype)
        table = (
            (binary if x.n_active else dense)(rows) if x is inputs else Curved(rows, x.form(), x.d)
        )
        plain = isinstance(inputs.encoder, PlainPython)
        finder = (PythonEncoded if plain else Encoded)(
            inputs.encoder, rows, inputs.width, table.width if isinstance(table, Binary) else ()
        )
    steps = (0, (True,)) if q_hat.per_pair else (x.d, ())
    return Pairs(table, q_hat.n_states or spare_rows, n, q_hat.d, *steps), finder


def padded(d: int) -> int:
    """How many numbers the loops visit, for d weights."""
    return max(FEW, whole_lanes(d))


@helper
def room_for(d: int) -> int:
    """The length of a vector that holds d weights, which lanes may read from any of them on."""
    return whole_lanes(d) + FEW


@functools.lru_cache(maxsize=8)
def largest_sum(x: Any) -> float:
    """The most that Σ|xᵢ| can be, or infinity if that is not known."""
    if x is not x.inputs or not (x.n_active or x.n_states):
        return np.inf
    return x.n_active or float(np.abs(x.table()).sum(axis=1).max())


@jit
def fill_rows(finder: Encoded, states: np.ndarray, first: int) -> None:
    """Give each of some continuous states a row, from row `first` on."""
    for i in range(len(states)):
        finder.row_of(states[i], first + i)


@functools.lru_cache(maxsize=8)  # a slider asks for the same one again and again
def _finite_table(x: Any) -> Any:
    rows, n = x.table(), x.n_active
    if not n:
        wide = aligned_zeros((len(rows), padded(x.d)))
        wide[:, : x.d] = rows
        return dense(wide)
    # With many weights for each that is on, a trace would be slow to sweep them all.
    if n == 1 or x.d > 32 * n or (np.ptp(rows, axis=1) != n - 1).any():
        return binary(rows)
    first, span = rows.min(axis=1).astype(np.int64), min(padded(n + 7), padded(x.d))
    start = np.minimum(first & ~7, padded(x.d) - span)
    masks = aligned_zeros((span - n + 1, span))
    for k, mask in enumerate(masks):
        mask[k : k + n] = 1
    return Windows(np.column_stack([start, first - start]), masks)
