"""A kept matrix among the fast vectors: `A += np.outer(u, v)`, `B @ v`, `u @ B` and `B *= c`.

It is stored by columns, so adding uvᵀ adds u to a column for each entry of v that is not 0.

If a rule only ever adds to a matrix, the work can wait. To add ux(s)ᵀ is then to add u to a spare
column that stands for state s, in O(d). Later, one product with the table of features settles all.
"""

import operator
from typing import Any

import numpy as np

from .machine import tables
from .machine.hints import short_loop
from .machine.jit import helper
from .machine.kinds import NUMBER, define, kind
from .machine.lanes import load, store
from .machine.pointers import at, counter
from .machine.tables import Binary, Dense, Windows
from .vectors import ANY, Feature, NeedsArrays, Scaled, Sum, Vector, add

SMALL_TABLE = 1_000_000  # numbers in the spare columns, unless dense features are MANY
MANY = 32
PRODUCTS = 4  # vectors to hold B @ v and u @ B, which are used in turn
HEAD = 8  # its memory starts with how many columns may wait; then come those vectors, and one more

Matrix = kind("Matrix", "columns", "n", "d", "waiting", "spare", "products")
Outer = kind("Outer", "left", "right")
Squared = kind("Squared", "x", "changes")


def waiting_columns(x: Any, traced: bool) -> int:
    """How many rows of the table of x are worth a spare column. `traced` says that u is dense."""
    small = x.n_states and x.n_states * x.d <= SMALL_TABLE
    if x.n_active:
        return x.n_states if small and x.n_active > (2 if traced else 8) else 0
    return (x.n_states or SMALL_TABLE // 2 // x.d) if small or x.d > MANY else 0


def laid_out(start: np.ndarray, waiting: int) -> np.ndarray:
    """The memory of a matrix that holds `start`."""
    d = len(start)
    memory = np.zeros(HEAD + (PRODUCTS + 1 + d + waiting) * tables.padded(d))
    memory[0], _columns(memory, d)[:d] = waiting, start.T
    return memory


def settled(memory: np.ndarray, d: int, x: Any, table: Any) -> np.ndarray:
    """Add what was waiting for the rows of x's `table`, and return a view of the matrix."""
    columns = _columns(memory, d)
    if len(waiting := columns[d:]):
        X = x.matrix if x.n_states else table.rows[:, :d]
        with np.errstate(all="ignore"):
            if d > MANY:  # little data reaches few states, and it pays to find them
                used = np.flatnonzero(waiting.any(axis=1))
                columns[:d] += X[used].T @ waiting[used]
            else:
                columns[:d] += X.T @ waiting
        waiting[:] = 0
    return columns[:d].T


def _columns(memory: np.ndarray, d: int) -> np.ndarray:
    n, count = tables.padded(d), d + int(memory[0])
    return memory[HEAD + (PRODUCTS + 1) * n :][: count * n].reshape(count, n)[:, :d]


@helper
def matrix_at(memory: Any, n: int, d: int, products: Any) -> Any:
    """The Matrix in this memory. `products` is a counter from 1, on the stack of the caller."""
    spare = at(memory, HEAD)
    return Matrix((at(spare, (PRODUCTS + 1) * n), n, d, np.int64(memory[0]), spare, products))


# Adding an outer product.


def add_outer(M: Any, c: float, u: Any, v: Any) -> None:
    """M += c·uvᵀ"""


define(np.outer, ANY, ANY)(lambda u, v: Outer((1.0 * u, 1.0 * v)))
define(operator.mul, NUMBER, Outer)(lambda c, uv: Outer((c * uv.left, uv.right)))
define(operator.mul, Outer, NUMBER)(lambda uv, c: c * uv)
define(operator.truediv, Outer, NUMBER)(lambda uv, c: (1 / c) * uv)


@define(operator.iadd, Matrix, Outer)
def _plus_equals(M: Any, uv: Any) -> Any:
    add_outer(M, 1.0, uv.left, uv.right)
    return M


@define(operator.isub, Matrix, Outer)
def _minus_equals(M: Any, uv: Any) -> Any:
    add_outer(M, -1.0, uv.left, uv.right)
    return M


@define(add_outer, Matrix, NUMBER, ..., Scaled)
def _add_scaled(M: Any, c: float, u: Any, v: Any) -> None:
    if v.changes[0] > v.expires:
        raise NeedsArrays
    add_outer(M, c * v.c, u, v.v)


@define(add_outer, Matrix, NUMBER, ..., Sum)
def _add_sum(M: Any, c: float, u: Any, v: Any) -> None:
    add_outer(M, c, u, v.left)
    add_outer(M, c, u, v.right)


@define(add_outer, Matrix, NUMBER, ..., Vector)
def _add_vector(M: Any, c: float, u: Any, v: Any) -> None:
    for j in range(M.d):
        _add_to_column(M, j, c * v.entries[j], u)
        short_loop(j)


@define(add_outer, Matrix, NUMBER, ..., Feature)
def _add_feature(M: Any, c: float, u: Any, x: Any) -> None:
    first, row = x.step.q_hat.locate(x.s, x.a)
    if row < M.waiting:
        _add_to_column(M, M.d + row, c, u)
        return
    table = x.step.q_hat.table
    for k in range(table.entries()):
        j, value = table.entry(row, k)
        if value != 0:
            _add_to_column(M, first + j, c * value, u)
        short_loop(k)


@helper
def _add_to_column(M: Any, j: Any, c: float, u: Any) -> None:
    add(Vector((at(M.columns, j * M.n), M.n, counter(1))), c, u)  # type: ignore[call-arg]


# Products, each of which expires when its vector's turn comes round again.


@define(operator.matmul, Matrix, ANY)
def _times_vector(M: Any, v: Any) -> Any:
    entries, out = _written_out(M, v), _next_product(M)
    for j in range(M.d):
        if entries[j] != 0:
            tables.add(out.v.entries, entries[j], at(M.columns, j * M.n), M.n)
    return out


@define(operator.matmul, ANY, Matrix)
def _vector_times(u: Any, M: Any) -> Any:
    entries, out = _written_out(M, u), _next_product(M)
    for j in range(M.d):
        out.v.entries[j] = tables.dot(entries, at(M.columns, j * M.n), M.n)
    return out


@define(operator.matmul, (Feature, Scaled, Sum), Scaled)
def _dot_product(u: Any, v: Any) -> float:
    if v.changes[0] > v.expires:
        raise NeedsArrays
    return v.c * (v.v @ u)


@define(operator.matmul, Scaled, (Feature, Sum))
def _product_dot(u: Any, v: Any) -> float:
    return v @ u


@helper
def _zeros(M: Any, j: int) -> Any:
    entries = at(M.spare, j * M.n)
    for i in range(M.n):
        entries[i] = 0.0
    return Vector((entries, M.n, M.products))


@helper
def _written_out(M: Any, v: Any) -> Any:
    entries = _zeros(M, PRODUCTS).entries
    add(Vector((entries, M.n, counter(1))), 1.0, v)  # type: ignore[call-arg]
    return entries


@helper
def _next_product(M: Any) -> Any:
    M.products[0] += 1
    vector = _zeros(M, M.products[0] % PRODUCTS)
    return Scaled((1.0, vector, M.products, M.products[0] + PRODUCTS - 1))


@define(operator.imul, Matrix, NUMBER)
def _times_equals(M: Any, c: Any) -> Any:
    entries = Vector((M.columns, M.d * M.n, counter(1)))  # type: ignore[call-arg]
    entries *= c
    return M


@define(operator.itruediv, Matrix, NUMBER)
def _divide_equals(M: Any, c: Any) -> Any:
    M *= 1 / c
    return M


# x**2, the diagonal of xxᵀ.


@define(operator.pow, Feature, int)
def _squared(x: Any, power: int) -> Any:
    if power != 2:
        raise NeedsArrays
    return Scaled((1.0, Squared((x, x.changes)), x.changes, x.changes[0]))


def _add_squares(out: Any, c: float, table: Any, row: int) -> None:
    """out += c·x², for a row of the table."""


@define(add, Vector, NUMBER, Squared)
def _add_squared(target: Any, c: float, v: Any) -> None:
    first, row = v.x.step.q_hat.locate(v.x.s, v.x.a)
    _add_squares(at(target.entries, first), c, v.x.step.q_hat.table, row)


@define(_add_squares, ..., NUMBER, Dense, int)
def _add_dense_squares(out: Any, c: float, table: Any, row: int) -> None:
    i, n = 0, table.entries()
    while i != n:
        x = load(table.rows, row * n + i)
        store(out, i, load(out, i) + c * (x * x))
        i += 8


define(_add_squares, ..., NUMBER, (Binary, Windows), int)(
    lambda out, c, table, row: table.add(out, c, row)
)
