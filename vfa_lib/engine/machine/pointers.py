"""Places in memory, which compiled code indexes with no check at all, not even for a negative.

In plain Python a pointer is the rest of a flat array.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    register_model,
    type_callable,
)

from ... import validate
from .jit import INLINE
from .references import SoleModel


def at(array: Any, i: int) -> Any:
    """A pointer to entry i of a contiguous array, counted row after row; or i past a pointer."""
    return array.reshape(-1)[i:]


def view(pointer: Any, shape: Any) -> np.ndarray:
    """The array of this shape that starts at `pointer`."""
    return pointer[: np.prod(shape, dtype=int)].reshape(shape)


def lent(pointer: Any, shape: Any) -> np.ndarray:
    """The same, to read and not to change."""
    return validate.read_only(view(pointer, shape))


def put_state(states: np.ndarray, t: int, s: Any) -> None:
    """states[t] = s, whether s is a number or a tuple."""
    states[t] = s


def get_state(states: np.ndarray, t: int, like: Any) -> Any:
    """states[t], as a number or a tuple `like` another state."""
    return tuple(states[t].tolist()) if isinstance(like, tuple) else int(states[t])


def first_set(flags: Any, i: int, last: int) -> int:
    """The first index from i on whose byte is not 0, or `last` if there is none before it."""
    return i + int(np.append(flags[i:last], 1).argmax())


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Code for `at(args[0], args[1])`."""
    kind, first = signature.args[0], args[0]
    if isinstance(kind, types.Array):
        first = context.make_array(kind)(context, builder, first).data
    return builder.gep(first, [context.cast(builder, args[1], signature.args[1], types.intp)])


def is_contiguous(kind: Any) -> bool:
    """Whether a Numba type is one that `at` takes."""
    return isinstance(kind, types.CPointer) or (
        isinstance(kind, types.Array) and kind.layout == "C"
    )


@type_callable(at)
def _type_at(context: Any) -> Any:
    return lambda array, i: types.CPointer(array.dtype) if is_contiguous(array) else None


lower_builtin(at, types.Any, types.Integer)(address)


def _define_view(function: Any, readonly: bool) -> None:
    @type_callable(function)
    def result(context: Any) -> Any:
        return lambda pointer, shape: types.Array(
            pointer.dtype, len(shape) if isinstance(shape, types.BaseTuple) else 1, "C", readonly
        )

    @lower_builtin(function, types.Any, types.Any)
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, kind = args[0], signature.return_type
        if isinstance(signature.args[0], types.Array):
            first = context.make_array(signature.args[0])(context, builder, first).data
        many = isinstance(signature.args[1], types.BaseTuple)
        shape = cgutils.unpack_tuple(builder, args[1], kind.ndim) if many else [args[1]]
        strides = [size := context.get_constant(types.intp, kind.dtype.bitwidth // 8)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = context.make_array(kind)(context, builder)
        layout = {"shape": shape, "strides": strides[: kind.ndim], "itemsize": size}
        context.populate_array(array, data=first, meminfo=None, **layout)
        return array._getvalue()


_define_view(view, False)
_define_view(lent, True)


@overload(put_state, strict=False, jit_options=INLINE)
def _put_state(states: Any, t: Any, s: Any) -> Any:
    def put_number(states: np.ndarray, t: int, s: Any) -> None:
        at(states, t)[0] = s

    def put_each(states: np.ndarray, t: int, s: Any) -> None:
        for j in range(len(s)):
            at(states, t * len(s))[j] = s[j]

    return put_number if isinstance(s, types.Integer) else put_each


@overload(first_set, strict=False, jit_options=INLINE)
def _first_set(flags: Any, i: Any, last: Any) -> Any:
    def search(flags: Any, i: int, last: int) -> int:
        while i + 64 <= last:
            zeros: int = _zeros_in_64(at(flags, i))  # type: ignore[call-arg]
            if zeros < 64:
                return i + zeros
            i += 64
        while i < last and not flags[i]:
            i += 1
        return i

    return search


@intrinsic
def _zeros_in_64(context: Any, flags: Any) -> Any:
    """How many of 64 bytes are 0, before one that is not."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.IntType(8), 64)
        some = builder.load(builder.bitcast(args[0], kind.as_pointer()), align=1)
        bits = builder.bitcast(builder.icmp_unsigned("!=", some, kind(None)), ir.IntType(64))
        return builder.cttz(bits, ir.IntType(1)(0))

    return types.int64(flags), code


@type_callable(get_state)
def _type_get_state(context: Any) -> Any:
    return lambda states, t, like: like


@lower_builtin(get_state, types.Array, types.Integer, types.Any)
def _get_state(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, args[0]).data
    states = builder.bitcast(first, args[2].type.as_pointer())
    return builder.load(builder.gep(states, [args[1]]))


@intrinsic
def counter(context: Any, first: Any) -> Any:
    """A pointer to a whole number on the stack. Once all is inlined, LLVM sees through it."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return types.CPointer(types.int64)(types.int64), code


@intrinsic
def _pointer_to(context: Any, place: Any, dtype: Any) -> Any:
    """A pointer to the numbers of `dtype` whose address is `place`."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return types.CPointer(dtype.instance_type)(types.int64, dtype), code


pointer_to: Any = _pointer_to  # called without the context


def apart(memory: Any, k: int, places: tuple[int, ...]) -> Any:
    """Pointers to row k and to places in it. A helper given them must reach none by another way."""
    return tuple(memory[k, place:] for place in (0, *places))


class _Sole(types.CPointer):
    """With these, LLVM knows that a change to E leaves w as it was, and need not read it again."""

    def __init__(self) -> None:
        super().__init__(types.float64)
        self.name = "sole"

    key = "sole"  # type: ignore[assignment]


@register_model(_Sole)
class _SolePointerModel(SoleModel):
    def __init__(self, manager: Any, kind: _Sole) -> None:
        super().__init__(manager, kind, ir.DoubleType())


type_callable(apart)(lambda _: lambda memory, k, places: types.UniTuple(_Sole(), 1 + len(places)))


@lower_builtin(apart, types.Array, types.Integer, types.BaseTuple)
def _apart(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    memory = context.make_array(signature.args[0])(context, builder, args[0])
    row = builder.gep(memory.data, [builder.mul(args[1], builder.extract_value(memory.shape, 1))])
    places = cgutils.unpack_tuple(builder, args[2])
    return cgutils.pack_array(builder, [row, *(builder.gep(row, [j]) for j in places)])


def unshared(array: np.ndarray) -> np.ndarray:
    """The same array, for a helper that reaches its entries by no other way."""
    return array


class _Unshared(types.Array):
    """LLVM then checks for no overlap before it uses SIMD."""


@register_model(_Unshared)
class _UnsharedModel(models.ArrayModel):
    def from_argument(self, builder: Any, value: Any) -> Any:
        value[self.get_field_position("data")].add_attribute("noalias")
        return super().from_argument(builder, value)


type_callable(unshared)(lambda _: lambda a: _Unshared(a.dtype, 1, "C", name=f"unshared {a}"))
lower_builtin(unshared, types.Array)(lambda context, builder, signature, args: args[0])
