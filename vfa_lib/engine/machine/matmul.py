"""The float32 matrix product, on which DQN spends most of its time.

As with lanes, plain Python says what it means, and compiled code gets the same bits from LLVM
instructions: a tile of the result stays in registers until its sums are complete.
"""

import itertools
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from .jit import subroutine
from .lanes import BYTES, Lanes, as_lanes, llvm_function

LANES = BYTES // 4


@subroutine
def matmul(out: np.ndarray, a: np.ndarray, b: np.ndarray, start: np.ndarray) -> None:
    """out ← start + a @ b, in as many rows as a has, and as many columns as `start` has.

    Those must be whole lanes. Only a may have any strides.
    """
    _product(out, a, b, start)


def _product(out: np.ndarray, a: np.ndarray, b: np.ndarray, start: np.ndarray) -> None:
    sums = start
    for k in range(a.shape[1]):
        sums = _fma(a[:, k, None], b[k, : len(start)], sums)
    out[: len(a), : len(start)] = sums


def _fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """a·b + c, rounded to float32 once, as the processor's one instruction does it."""
    product = a.astype(np.float64) * b  # exact
    result = product + c
    # Rounding twice could miss by a bit. An odd last bit records that the sum was inexact.
    lost = (product - (result - (result - product))) + (c - (result - product))
    odd = np.nextafter(result, np.copysign(np.inf, lost))
    inexact = (np.abs(lost) > 0) & (result.view(np.int64) % 2 == 0)
    return np.where(inexact, odd, result).astype(np.float32)


@type_callable(_product)
def _type_product(context: Any) -> Any:
    def result(out: Any, a: Any, b: Any, start: Any) -> Any:
        dense = out.layout == b.layout == start.layout == "C"
        single = out.dtype == a.dtype == b.dtype == start.dtype == types.float32
        return types.none if dense and single else None

    return result


@lower_builtin(_product, types.Array, types.Array, types.Array, types.Array)
def _lower_product(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.function.attributes.add("optsize")  # unrolling would only use up the registers
    lanes, number = Lanes(types.float32), context.get_value_type(types.intp)
    vector = context.get_value_type(lanes).as_pointer()
    out, a, b, start = (
        (kind, context.make_array(kind)(context, builder, value))
        for kind, value in zip(signature.args, args, strict=True)
    )
    n_rows, inner = cgutils.unpack_tuple(builder, a[1].shape)
    last = builder.sub(n_rows, number(1))

    def at(array: Any, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, array[0], array[1], index)

    def load(array: Any, *index: Any) -> Any:
        return builder.load(builder.bitcast(at(array, *index), vector), align=4)

    def tiles(height: int, width: int, first: Any, stop: Any) -> None:
        """Code for the columns from `first` to `stop`, by tiles of height × width registers."""
        with (
            cgutils.for_range_slice(builder, first, stop, number(width * LANES)) as (j, _),
            cgutils.for_range_slice(builder, number(0), n_rows, number(height)) as (i, _),
        ):
            rows = [builder.add(i, number(r)) for r in range(height)]
            # Rows past the end of a repeat its last one.
            rows = [builder.select(builder.icmp_signed("<", r, last), r, last) for r in rows]
            columns = [builder.add(j, number(c * LANES)) for c in range(width)]
            cells = list(itertools.product(range(height), range(width)))
            sums = [cgutils.alloca_once_value(builder, load(start, columns[c])) for _, c in cells]
            with cgutils.for_range(builder, inner) as k:
                left = [builder.load(at(a, row, k.index)) for row in rows]
                left = [as_lanes(context, builder, x, types.float32, lanes) for x in left]
                right = [load(b, k.index, column) for column in columns]
                for (r, c), total in zip(cells, sums, strict=True):
                    terms = left[r], right[c], builder.load(total)
                    builder.store(llvm_function(builder, "fma", lanes, *terms), total)
            for (r, c), total in zip(cells, sums, strict=True):
                place = builder.bitcast(at(out, rows[r], columns[c]), vector)
                builder.store(builder.load(total), place, align=4)

    n_columns = start[1].nitems
    if "+avx512f" in context.codegen().magic_tuple()[2]:  # 32 registers, each of whole lanes
        pairs = builder.and_(n_columns, number(-2 * LANES))
        with builder.if_else(builder.icmp_signed("<=", n_rows, number(4))) as (few, many):
            with few:
                tiles(4, 2, number(0), pairs)
            with many:
                tiles(8, 2, number(0), pairs)
        tiles(8, 1, pairs, n_columns)
    else:  # lanes take two of AVX2's 16 registers, or four of NEON's 32
        tiles(4, 1, number(0), n_columns)
    return context.get_dummy_value()
