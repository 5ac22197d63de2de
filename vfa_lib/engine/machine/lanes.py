"""Lanes: 64 bytes of an array, held in one processor register and computed on at once.

In plain Python they are a NumPy slice. Compiled, they are an LLVM vector. The order of every
sum is the same both ways, which a compiler's own vectorisation could not promise.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .hints import llvm_call
from .jit import helper
from .pointers import address, is_contiguous

BYTES = 64


def aligned_empty(shape: Any, dtype: Any = np.float64, make: Any = np.empty) -> np.ndarray:
    """An array that starts on a cache line, so that lanes do not straddle two."""
    raw = make((math.prod(shape) if isinstance(shape, tuple) else shape) + BYTES, dtype)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % BYTES)


def aligned_zeros(shape: Any, dtype: Any = np.float64) -> np.ndarray:
    """The same, full of zeros."""
    return aligned_empty(shape, dtype, np.zeros)


@helper
def whole_lanes(n: int) -> int:
    """n float64s, rounded up to fill their last lanes."""
    return n + -n % 8


def load(array: np.ndarray, i: int) -> np.ndarray:
    """The lanes of a pointer, or of a contiguous 1-D array, that start at index i."""
    return array[i : i + BYTES // array.itemsize].copy()


def store(array: np.ndarray, i: int, lanes: np.ndarray) -> None:
    """Write lanes back, starting at index i."""
    array[i : i + len(lanes)] = lanes


def total(lanes: np.ndarray) -> float:
    """The sum of the lanes, by adding one half to the other."""
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    return lanes[0]


def all_zero(lanes: np.ndarray) -> bool:
    """Whether every lane is 0."""
    return not lanes.any()


def transpose_square(out: np.ndarray, a: np.ndarray, i: int, j: int) -> None:
    """Transpose the square of a, as wide as lanes, whose first entry a[i, j] goes to out[j, i]."""
    side = BYTES // a.itemsize
    out[j : j + side, i : i + side] = a[i : i + side, j : j + side].T


def prefetch(array: np.ndarray, i: int) -> None:
    """Ask for the lanes at index i to be brought into the cache, without waiting for them."""


def sqrt(lanes: np.ndarray) -> np.ndarray:
    """The square root of each lane."""
    return np.sqrt(lanes)


def nearest_whole(lanes: np.ndarray) -> np.ndarray:
    """Each lane, rounded."""
    return np.rint(lanes)


def power_of_two(k: np.ndarray) -> np.ndarray:
    """2ᵏ, for float64 lanes of whole numbers from −1022 to 1023."""
    return np.exp2(k)


def where_positive(test: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """`lanes`, with 0 wherever test ≤ 0. A NaN passes the test, so that it is never hidden."""
    return np.where(test <= 0, 0, lanes)


class Lanes(types.Type):
    """Numba's type for lanes."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")

    def unify(self, context: Any, other: Any) -> Any:
        return self if other == self.dtype else None  # so that a sum of lanes may start from 0.0


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _holds_numbers(array: Any) -> bool:
    return is_contiguous(array) and isinstance(array.dtype, types.Number)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    lanes = context.get_value_type(Lanes(signature.args[0].dtype))
    return builder.bitcast(address(context, builder, signature, args), lanes.as_pointer())


def _shuffle(builder: Any, vector: Any, order: Any, second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
    return builder.shuffle_vector(vector, vector if second is None else second, mask)


def as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """Code for `value` as lanes: a number is copied into each."""
    if given == lanes:
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    number = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * lanes.count)


@type_callable(load)
def _type_load(context: Any) -> Any:
    return lambda array, i: Lanes(array.dtype) if _holds_numbers(array) else None


@lower_builtin(load, types.Any, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=4)


@type_callable(store)
def _type_store(context: Any) -> Any:
    return lambda array, i, lanes: (
        types.none if _holds_numbers(array) and lanes == Lanes(array.dtype) else None
    )


@lower_builtin(store, types.Any, types.Integer, Lanes)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, signature, args), align=4)
    return context.get_dummy_value()


@type_callable(total)
def _type_total(context: Any) -> Any:
    return lambda lanes: lanes.dtype if isinstance(lanes, Lanes) else None


@lower_builtin(total, Lanes)
def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector, n = args[0], signature.args[0].count
    while n := n // 2:
        vector = builder.fadd(*(_shuffle(builder, vector, range(k, k + n)) for k in (0, n)))
    return builder.extract_element(vector, ir.IntType(32)(0))


@type_callable(all_zero)
def _type_all_zero(context: Any) -> Any:
    return lambda lanes: types.boolean if isinstance(lanes, Lanes) else None


@lower_builtin(all_zero, Lanes)
def _all_zero(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bits = ir.IntType(signature.args[0].count)
    others = builder.fcmp_unordered("!=", args[0], ir.Constant(args[0].type, None))
    return builder.icmp_unsigned("==", builder.bitcast(others, bits), bits(0))


@type_callable(transpose_square)
def _type_transpose_square(context: Any) -> Any:
    return lambda out, a, i, j: types.none if out == a and a.layout == "C" else None


@lower_builtin(transpose_square, types.Array, types.Array, types.intp, types.intp)
def _transpose_square(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (out, a, i, j) = signature.args[0], args
    lanes = Lanes(kind.dtype)
    n = lanes.count

    def at(array: Any, row: Any, k: int, column: Any) -> Any:
        array = context.make_array(kind)(context, builder, array)
        index = [builder.add(row, row.type(k)), column]
        entry = cgutils.get_item_pointer(context, builder, kind, array, index)
        return builder.bitcast(entry, context.get_value_type(lanes).as_pointer())

    # Riffling the top half of the rows with the bottom half, log n times, transposes them.
    rows = [builder.load(at(a, i, k, j), align=4) for k in range(n)]
    riffle = [k // 2 + n * (k % 2) for k in range(2 * n)]
    for _ in range(n.bit_length() - 1):
        pairs = zip(rows[: n // 2], rows[n // 2 :], strict=True)
        rows = [_shuffle(builder, x, riffle[k : k + n], y) for x, y in pairs for k in (0, n)]
    for k, row in enumerate(rows):
        builder.store(row, at(out, j, k, i), align=4)
    return context.get_dummy_value()


def llvm_function(builder: Any, name: str, lanes: Any, *args: Any) -> Any:
    """LLVM's function of this name, on each lane."""
    size = f"v{lanes.count}f{lanes.dtype.bitwidth}" if isinstance(lanes, Lanes) else "f64"
    return llvm_call(builder, f"{name}.{size}", args[0].type, *args)


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda array, i: types.none if is_contiguous(array) else None


@lower_builtin(prefetch, types.Any, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
    how = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, soon, as data
    llvm_call(builder, "prefetch.p0", ir.VoidType(), address, *how)
    return context.get_dummy_value()


@type_callable(sqrt)
@type_callable(nearest_whole)
@type_callable(power_of_two)
def _type_each(context: Any) -> Any:
    return lambda lanes: lanes


@lower_builtin(sqrt, Lanes)
def _sqrt(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return llvm_function(builder, "sqrt", signature.return_type, *args)


@lower_builtin(nearest_whole, Lanes)
@lower_builtin(nearest_whole, types.float64)
def _nearest_whole(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return llvm_function(builder, "rint", signature.return_type, *args)


@lower_builtin(power_of_two, Lanes)
def _power_of_two(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # Adding 2⁵² leaves k + 1023 in the lowest bits, from which it is shifted into the exponent.
    floats, bits = args[0].type, ir.VectorType(ir.IntType(64), args[0].type.count)
    low = builder.bitcast(builder.fadd(args[0], floats(2.0**52 + 1023)), bits)
    return builder.bitcast(builder.shl(low, bits(52)), floats)


@type_callable(operator.getitem)
def _type_one_lane(context: Any) -> Any:
    return lambda lanes, k: lanes.dtype if isinstance(lanes, Lanes) else None


@lower_builtin(operator.getitem, Lanes, types.Integer)
def _one_lane(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_element(*args)


@type_callable(where_positive)
def _type_where_positive(context: Any) -> Any:
    return lambda test, lanes: lanes if test == lanes else None


@lower_builtin(where_positive, Lanes, Lanes)
def _where_positive(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    zeros = ir.Constant(args[0].type, None)
    return builder.select(builder.fcmp_ordered("<=", args[0], zeros), zeros, args[1])


def _arithmetic(symbol: Callable[..., Any], instruction: str) -> None:
    @type_callable(symbol)
    def result(context: Any) -> Any:
        def of(a: Any, b: Any) -> Any:
            lanes = {side for side in (a, b) if not isinstance(side, types.Number)}
            return lanes.pop() if list(map(type, lanes)) == [Lanes] else None

        return of

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.Number)
    @lower_builtin(symbol, types.Number, Lanes)
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sides = zip(args, signature.args, strict=True)
        return getattr(builder, instruction)(
            *(as_lanes(context, builder, *side, signature.return_type) for side in sides)
        )


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")
