"""Each run's random numbers, as a loop takes them: `rngs[k]` is run k's generator.

The library's own problems and policies only ever call `random()`. For them that one method of
NumPy's PCG64 is written into the loop, where it gives the same bits in half the time.
"""

import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    overload_method,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

from .jit import INLINE, PlainPython, is_compiling
from .references import SoleModel

MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
NUMBERS = 6  # in a generator's state


def for_loop(rngs: list[np.random.Generator], *arguments: Any, room: int = 1) -> Any:
    """These generators, for a loop with these other arguments. `numbers(k)` is run k's state.

    One loop is compiled for up to `room` of them.
    """
    if is_compiling() and all(map(_all_ours, arguments)):
        return Dice(np.array([as_numbers(rng) for rng in rngs]))
    return Generators(rngs + rngs[:1] * (room - len(rngs)))


def as_numbers(rng: np.random.Generator) -> np.ndarray:
    """A PCG64 generator's state, as six 64-bit numbers."""
    state: Any = rng.bit_generator.state
    halves = (*divmod(state["state"]["state"], 2**64), *divmod(state["state"]["inc"], 2**64))
    return np.array([*halves, state["has_uint32"], state["uinteger"]], np.uint64)


def as_generator(numbers: np.ndarray) -> np.random.Generator:
    """The generator in that state."""
    a, b, c, d, has_uint32, uinteger = map(int, numbers)
    rng, state = np.random.default_rng(0), {"state": a << 64 | b, "inc": c << 64 | d}
    spare = {"has_uint32": has_uint32, "uinteger": uinteger}
    rng.bit_generator.state = {"bit_generator": "PCG64", "state": state, **spare}
    return rng


def _all_ours(thing: Any) -> bool:
    if isinstance(thing, PlainPython) or getattr(thing, "numba_type", True) is None:  # a user's
        return False
    inner = [part for part in thing if isinstance(part, tuple)] if isinstance(thing, tuple) else ()
    return all(map(_all_ours, inner))


class Dice:
    """A generator's state in each row."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows

    def numbers(self, k: int) -> np.ndarray:
        return self.rows[k].copy()


class _Dice(types.Type):
    """The address of a row. Nothing else changes the state, so it can stay in registers."""


@register_model(_Dice)
class _DiceModel(SoleModel):
    def __init__(self, manager: Any, kind: _Dice) -> None:
        super().__init__(manager, kind, ir.ArrayType(ir.IntType(64), NUMBERS))


DICE, ROWS = _Dice("Dice"), types.Array(types.uint64, 2, "C")
typeof_impl.register(Dice)(lambda dice, _: DICE)
type_callable(operator.getitem)(lambda _: lambda dice, k: DICE if dice == DICE else None)


@unbox(_Dice)
def _first_row(kind: Any, dice: Any, c: Any) -> Any:
    rows = c.pyapi.object_getattr_string(dice, "rows")
    native = c.unbox(ROWS, rows)
    c.pyapi.decref(rows)
    first = c.context.make_array(ROWS)(c.context, c.builder, native.value).data
    return NativeValue(c.builder.bitcast(first, c.context.get_value_type(kind)))


@lower_builtin(operator.getitem, _Dice, types.Integer)
def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [args[1]])


@intrinsic
def _next_53_bits(context: Any, state: Any) -> Any:
    """The state is multiplied and added to. Its halves' xor, rotated by its top bits, comes out."""

    def code(context: Any, b: Any, signature: Any, args: Any) -> Any:
        half, whole = ir.IntType(64), ir.IntType(128)
        places = [cgutils.gep_inbounds(b, args[0], 0, j) for j in range(4)]
        state, increment = (
            b.or_(b.shl(b.zext(b.load(high), whole), whole(64)), b.zext(b.load(low), whole))
            for high, low in (places[:2], places[2:])
        )
        state = b.add(b.mul(state, whole(MULTIPLIER)), increment)
        high, low = b.trunc(b.lshr(state, whole(64)), half), b.trunc(state, half)
        b.store(high, places[0])
        b.store(low, places[1])
        mixed, turn = b.xor(high, low), b.lshr(high, half(58))
        rotated = b.or_(b.lshr(mixed, turn), b.shl(mixed, b.and_(b.neg(turn), half(63))))
        return b.lshr(rotated, half(11))

    return types.int64(state), code


@overload_method(_Dice, "random", strict=False, jit_options=INLINE)  # type: ignore[call-arg]
def _random(dice: Any) -> Any:
    return lambda dice: _next_53_bits(dice) * 2.0**-53  # type: ignore[call-arg]


class Generators(tuple[np.random.Generator, ...]):
    """NumPy's own, for a user's code, which may call any of their methods."""

    def numbers(self, k: int) -> np.ndarray:
        return as_numbers(self[k])


class _Generators(types.UniTuple):
    """Numba takes hold of each generator at a call. Without its runtime it would never let go."""


register_model(_Generators)(models.UniTupleModel)
typeof_impl.register(Generators)(lambda it, _: _Generators(numba.typeof(it[0]), len(it)))


@unbox(_Generators)
def _borrow(kind: Any, rngs: Any, c: Any) -> Any:
    held = c.unbox(types.UniTuple(kind.dtype, kind.count), rngs)

    def let_go() -> None:
        for rng in cgutils.unpack_tuple(c.builder, held.value):
            hold = c.context.make_helper(c.builder, kind.dtype, rng).meminfo
            release = ir.FunctionType(ir.VoidType(), [hold.type])
            name = "NRT_MemInfo_release"
            c.builder.call(cgutils.get_or_insert_function(c.builder.module, release, name), [hold])

    return NativeValue(held.value, held.is_error, let_go)
