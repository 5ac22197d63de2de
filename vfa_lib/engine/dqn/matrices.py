"""The float32 matrices that DQN's compiled functions are handed, and the NumPy that they know.

Each row is padded to whole lanes. A result goes in the next free part of a `room`,
which is emptied before each pass. Only `@`, `.T` and `> 0` wait for the operation that takes them.
Every sum runs in one fixed order, so the bits are the same on any processor.

In plain Python, `as_matrix`, `as_row` and `as_layers` give ordinary arrays.
"""

# mypy: disable-error-code="call-arg"
# Numba supplies an intrinsic's first argument.

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    overload,
    overload_attribute,
    overload_method,
    type_callable,
)

from ..machine.jit import INLINE, OPTIONS, helper, subroutine
from ..machine.kinds import NUMBER, define, kind
from ..machine.lanes import BYTES, Lanes, aligned_zeros, as_lanes, load, sqrt, store, where_positive
from ..machine.matmul import LANES, matmul
from ..machine.pointers import at, pointer_to, view
from ..machine.transpose import transpose

MAX_LAYERS = 101
APART = OPTIONS | {"forceinline": False}
NARROW = 4  # columns; so few would leave most lanes empty

Matrix32 = kind(
    "Matrix32", "entries", "rows", "columns", "width", "room"
)  # width counts the padding
Row = kind("Row", "entries", "n", "room")
Transposed = kind("Transposed", "of")
Product = kind("Product", "a", "b")
Crossed = kind("Crossed", "a", "b")  # a.T @ b
Positive = kind("Positive", "of")
Layers = kind("Layers", "entries", "table", "n", "room")


@helper
def width_for(n: Any) -> Any:
    """n, rounded up to whole lanes."""
    return (n + LANES - 1) & -LANES


def new_room(numbers: int) -> np.ndarray:
    """Room for results. It begins with two addresses: of its free part, and of its end."""
    return aligned_zeros((4 * numbers + BYTES) // 8, np.int64)


@helper
def emptied(room: np.ndarray) -> Any:
    """The room for a new pass, which overwrites the results of the last."""
    room[0], room[1] = room.ctypes.data + BYTES, room.ctypes.data + 8 * len(room)
    return at(room, 0)


def as_matrix(array: np.ndarray, first: int, columns: int, room: Any) -> Any:
    """Some columns of `array`. Unless they are all, and padded, they may only be left of an `@`."""
    return array[:, first : first + columns]


def as_row(array: np.ndarray, n: int, room: Any) -> Any:
    """The vector that `array` holds, padded."""
    return array[:n]


def as_layers(w: np.ndarray, table: np.ndarray, room: Any) -> Any:
    """Each layer's (W, b). Row l of `table` has where in w it starts, its inputs and its units."""
    blocks = (view(at(w, start), (n + 1, width_for(units)))[:, :units] for start, n, units in table)
    return _Views((block[:-1], block[-1]) for block in blocks)


def as_indices(array: np.ndarray, n: int, room: Any) -> Any:
    """The same, for whole numbers."""
    return array[:n].astype(int)


def entry(matrix: Any, i: int, j: int) -> Any:
    """matrix[i, j]"""
    return matrix[i, j]


class _Views(list[Any]):
    def __setitem__(self, l: Any, parts: Any) -> None:
        self[l][0][:], self[l][1][:] = parts


def one_for_each_layer(like: Any) -> Any:
    """A list for matrices. Compiled, it is on the caller's stack."""
    return [like] * MAX_LAYERS


@type_callable(one_for_each_layer)
def _type_list(context: Any) -> Any:
    return lambda like: types.CPointer(like)


@lower_builtin(one_for_each_layer, types.Any)
def _list(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return cgutils.alloca_once(builder, context.get_data_type(signature.args[0]), MAX_LAYERS)


define(as_matrix, ..., int, int, ...)(
    lambda a, first, n, room: Matrix32((at(a, first), len(a), n, a.shape[1], room))
)
define(as_row, ..., int, ...)(lambda a, n, room: Row((at(a, 0), n, room)))
define(as_indices, ..., int, ...)(lambda a, n, room: Row((at(a, 0), n, room)))
define(as_layers, ..., ..., ...)(lambda w, t, room: Layers((at(w, 0), at(t, 0), len(t), room)))
define(entry, Matrix32, int, int)(lambda a, i, j: a.entries[i * a.width + j])
define(len, Matrix32)(lambda a: a.rows)
define(len, (Row, Layers))(lambda a: a.n)


@intrinsic
def _keep_apart(context: Any) -> Any:
    """Keep the calling function short, and never copy it: LLVM goes over it for each caller."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), code


@helper
def _new(room: Any, rows: int, columns: int) -> Any:
    entries: Any = pointer_to(room[0], np.float32)
    width = width_for(columns)
    room[0] += 4 * rows * width
    if room[0] > room[1]:
        raise MemoryError("The room for a network's matrices is too small.")
    return Matrix32((entries, rows, columns, width, room))


@helper
def _zeros(room: Any, rows: int, columns: int) -> Any:
    out = _new(room, rows, columns)
    for i in range(0, rows * out.width, LANES):
        store(out.entries, i, _lanes_of(0.0, i))
    return out


@subroutine
def _transpose(out: Any, a: Any) -> None:
    _keep_apart()
    turned = view(out.entries, (out.rows, out.width))
    transpose(turned, view(a.entries, (a.rows, a.width)), out.rows)


@helper
def _only(given: int, known: int) -> None:
    if given != known:
        raise NotImplementedError("DQN's matrices do not know this axis, or this number.")


def _along(name: str, known: int, function: Any, *more: Any) -> None:
    """Let `function` be the method `name`, for the axis `known`."""

    def method(a: Any, axis: int) -> Any:
        _only(axis, known)
        return function(a, *more)

    options: Any = {"jit_options": INLINE, "strict": False}
    overload_method(Matrix32.numba_type, name, **options)(lambda a, axis: method)


# Products.


@overload_attribute(Matrix32.numba_type, "T", jit_options=INLINE, strict=False)
def _transposed(a: Any) -> Any:
    return lambda a: Transposed((a,))


define(operator.matmul, Matrix32, Matrix32)(lambda a, b: Product((a, b)))
define(operator.matmul, Transposed, Matrix32)(lambda a, b: Crossed((a.of, b)))


@define(operator.gt, Matrix32, int)
def _positive(a: Any, zero: int) -> Any:
    _only(zero, 0)
    return Positive((a,))


@define(operator.matmul, Matrix32, Transposed)
def _times_transposed(a: Any, b: Any) -> Any:
    turned = _new(a.room, b.of.columns, b.of.rows)
    _transpose(turned, b.of)
    return Product((a, turned))


@define(operator.add, Product, Row, options=APART)
def _product_plus(product: Any, start: Any) -> Any:
    _keep_apart()
    a, b = product.a, product.b
    out, shape = _new(a.room, a.rows, b.columns), (a.rows, a.columns, b.width)
    matmul(out.entries, a.entries, (a.width, 1), b.entries, start.entries, shape)
    return out


@define(operator.mul, Product, Positive, options=APART)
def _product_where(product: Any, test: Any) -> Any:
    _keep_apart()
    a, b = product.a, product.b
    out, shape = _new(a.room, a.rows, b.columns), (a.rows, a.columns, b.width)
    zeros = _zeros(a.room, 1, b.width).entries
    matmul(out.entries, a.entries, (a.width, 1), b.entries, zeros, shape)
    for i in range(0, out.rows * out.width, LANES):
        store(out.entries, i, where_positive(load(test.of.entries, i), load(out.entries, i)))
    return out


@define(operator.getitem, Layers, int)
def _layer(w: Any, l: int) -> Any:
    first, inputs, units = at(w.entries, w.table[3 * l]), w.table[3 * l + 1], w.table[3 * l + 2]
    W = Matrix32((first, inputs, units, width_for(units), w.room))
    return W, Row((at(first, inputs * W.width), units, w.room))


@define(operator.setitem, Layers, int, ..., options=APART)
def _set_layer(w: Any, l: int, parts: Any) -> None:
    _keep_apart()
    (W, b), (crossed, row) = w[l], parts
    # For a narrow W, work out the transpose. Layer 0's inputs are not padded, so not for that.
    turn = l > 0 and W.columns <= NARROW
    left, right = (crossed.b, crossed.a) if turn else (crossed.a, crossed.b)
    out = _new(w.room, W.columns, W.rows) if turn else W
    zeros, shape = _zeros(w.room, 1, out.width).entries, (out.rows, left.rows, out.width)
    matmul(out.entries, left.entries, (1, left.width), right.entries, zeros, shape)
    if turn:
        _transpose(W, out)
    for j in range(0, b.n, LANES):
        store(b.entries, j, load(row.entries, j))


# Sums, maxima, and one entry of each row, as in a[range(len(a)), columns].


@subroutine
def _sum_of_rows(a: Any) -> Any:
    _keep_apart()
    out = _new(a.room, 1, a.columns).entries
    for j in range(0, a.width, LANES):
        total = load(a.entries, j)
        for i in range(1, a.rows):
            total = total + load(a.entries, i * a.width + j)
        store(out, j, total)
    return Row((out, a.columns, a.room))


@subroutine
def _best_of_each_row(a: Any, where: bool) -> Any:
    _keep_apart()
    out = _new(a.room, 1, a.rows).entries
    for i in range(a.rows):
        row = at(a.entries, i * a.width)
        best, most = 0, row[0]
        for j in range(1, a.columns):
            best = max(best, j * (row[j] > most))  # with no branch to mispredict
            most = row[j] if row[j] > most else most
        out[i] = best if where else most
    return Row((out, a.rows, a.room))


_along("sum", 0, _sum_of_rows)
_along("max", 1, _best_of_each_row, False)
_along("argmax", 1, _best_of_each_row, True)


@define(operator.getitem, Matrix32, ..., options=APART)
def _one_of_each_row(a: Any, taken: Any) -> Any:
    _keep_apart()
    out = _new(a.room, 1, a.rows).entries
    for i in range(a.rows):
        out[i] = a.entries[i * a.width + int(taken[1].entries[i])]
    return Row((out, a.rows, a.room))


@define(operator.setitem, Matrix32, ..., Row, options=APART)
def _set_one_of_each_row(a: Any, taken: Any, values: Any) -> None:
    _keep_apart()
    for i in range(a.rows):
        a.entries[i * a.width + int(taken[1].entries[i])] = values.entries[i]


# Entry by entry.

define(np.zeros_like, Matrix32)(lambda a: _zeros(a.room, a.rows, a.columns))


@overload(np.sqrt, jit_options=INLINE, strict=False)
def _root(x: Any) -> Any:
    return (lambda x: sqrt(x)) if isinstance(x, Lanes) else None


@define(np.maximum, int, Matrix32, options=APART)
def _relu(zero: int, a: Any) -> Any:
    _keep_apart()
    _only(zero, 0)
    out = _new(a.room, a.rows, a.columns)
    for i in range(0, a.rows * a.width, LANES):
        z = load(a.entries, i)
        store(out.entries, i, where_positive(z, z))
    return out


@define(np.clip, Row, NUMBER, NUMBER, options=APART)
def _clip(a: Any, low: float, high: float) -> Any:
    _keep_apart()
    out = _new(a.room, 1, a.n).entries
    for i in range(a.n):
        x = a.entries[i]
        out[i] = np.float32(low) if x < low else np.float32(high) if x > high else x
    return Row((out, a.n, a.room))


@intrinsic
def _lanes_of(context: Any, operand: Any, i: Any) -> Any:
    """A Row's lanes from index i on, or a number in each lane."""
    lanes = Lanes(types.float32)

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(operand, types.Number):
            return as_lanes(context, builder, args[0], operand, lanes)
        first = builder.gep(builder.extract_value(args[0], 0), [args[1]])
        vector = context.get_value_type(lanes).as_pointer()
        return builder.load(builder.bitcast(first, vector), align=4)

    return lanes(operand, i), code


def _arithmetic(operation: Any) -> None:
    @define(operation, Row, (Row, NUMBER), options=APART)
    def each(a: Any, b: Any) -> Any:
        _keep_apart()
        out = _new(a.room, 1, a.n).entries
        for i in range(0, a.n, LANES):
            store(out, i, operation(load(a.entries, i), _lanes_of(b, i)))
        return Row((out, a.n, a.room))


for _each in (operator.add, operator.sub, operator.mul, operator.truediv):
    _arithmetic(_each)
define(operator.mul, NUMBER, Row)(lambda c, a: a * c)
