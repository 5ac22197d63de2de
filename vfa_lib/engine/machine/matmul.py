"""The float32 matrix product, on which DQN spends most of its time.

A tile of the result stays in registers until its sums are complete. Each sum runs in order, by
fused multiply-adds, so that its bits do not depend on the size of the tiles.
"""

import itertools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import subroutine
from .lanes import BYTES, Lanes, as_lanes, llvm_function

LANES = BYTES // 4


@subroutine
def matmul(out: Any, a: Any, strides: Any, b: Any, start: Any, shape: Any) -> None:
    """out ← start + a @ b, for pointers in compiled code. `shape` is (rows, inner, columns).

    The rows of out and b are `columns` apart, which must be whole lanes. `start` is one row.
    """
    _product(out, a, strides, b, start, shape)  # type: ignore[call-arg]


@intrinsic
def _product(context: Any, out: Any, a: Any, strides: Any, b: Any, start: Any, shape: Any) -> Any:
    floats = types.CPointer(types.float32)
    pair, triple = types.UniTuple(types.intp, 2), types.UniTuple(types.intp, 3)
    return types.none(floats, floats, pair, floats, floats, triple), _code


def _code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.function.attributes.add("optsize")  # unrolling would only use up the registers
    lanes, number = Lanes(types.float32), context.get_value_type(types.intp)
    vector = context.get_value_type(lanes).as_pointer()
    out, a, strides, b, start, shape = args
    down, across = cgutils.unpack_tuple(builder, strides)
    n_rows, inner, n_columns = cgutils.unpack_tuple(builder, shape)
    last = builder.sub(n_rows, number(1))

    def entry_of_a(i: Any, k: Any) -> Any:
        row = builder.gep(a, [builder.mul(i, down)])
        return builder.load(builder.gep(row, [builder.mul(k, across)]))

    def place(first: Any, i: Any, j: Any) -> Any:
        row = builder.gep(first, [builder.mul(i, n_columns)])
        return builder.bitcast(builder.gep(row, [j]), vector)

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
            starts = [builder.load(place(start, number(0), c), align=4) for c in columns]
            sums = [cgutils.alloca_once_value(builder, starts[c]) for _, c in cells]
            with cgutils.for_range(builder, inner) as k:
                left = [entry_of_a(row, k.index) for row in rows]
                left = [as_lanes(context, builder, x, types.float32, lanes) for x in left]
                right = [builder.load(place(b, k.index, c), align=4) for c in columns]
                for (r, c), total in zip(cells, sums, strict=True):
                    terms = left[r], right[c], builder.load(total)
                    builder.store(llvm_function(builder, "fma", lanes, *terms), total)
            for (r, c), total in zip(cells, sums, strict=True):
                builder.store(builder.load(total), place(out, rows[r], columns[c]), align=4)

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
