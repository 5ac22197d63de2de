"""Sixteen runs abreast: a number that has a value for each of them, and is computed on at once.

Given a pointer to such numbers, the loops that are written for one run serve all sixteen. Each sum
keeps its order, so each run gets the bits that it has alone.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from .lanes import Lanes, as_lanes, llvm_function, load, store, total
from .pointers import address

ABREAST = 16
BITS = 1 << np.arange(ABREAST)
LANES = Lanes(types.float64)
REGISTER = ir.VectorType(ir.DoubleType(), LANES.count)
EACH = ABREAST // LANES.count  # registers for one number


def abreast(pointer: Any, yes: tuple[bool, ...]) -> Any:
    """The same place, read as numbers abreast unless `yes` is empty. Only compiled code does so."""
    return pointer


def beyond(values: Any, limit: float) -> int:
    """A bit for each run, which is set if its value is NaN, or larger in size than `limit`."""
    return int(~(np.abs(values) <= limit) @ BITS)


class Abreast(types.Type):
    """Numba's type for one such number, or for the eight that `load` gives."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Abreast({count})")

    def unify(self, context: Any, other: Any) -> Any:
        return self if self.can_convert_from(context, other) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.count == 1 and isinstance(other, types.Float) else None


ONE, EIGHT = Abreast(1), Abreast(LANES.count)
POINTER = types.CPointer(ONE)


@register_model(Abreast)
class _AbreastModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Abreast) -> None:
        super().__init__(manager, kind, ir.ArrayType(REGISTER, EACH * kind.count))


def _registers(context: Any, builder: Any, value: Any, kind: Any, count: int) -> list[Any]:
    """Those that hold `value`, once it is spread over `count` numbers abreast."""
    if isinstance(kind, Abreast):
        held = [builder.extract_value(value, j) for j in range(EACH * kind.count)]
        return held * (count // kind.count)
    if kind == LANES:
        entries = [builder.extract_element(value, ir.IntType(32)(j)) for j in range(count)]
        spread = [as_lanes(context, builder, each, types.float64, LANES) for each in entries]
        return [register for register in spread for _ in range(EACH)]
    return [as_lanes(context, builder, value, kind, LANES)] * (EACH * count)


def _joined(builder: Any, registers: list[Any]) -> Any:
    value = ir.Constant(ir.ArrayType(REGISTER, len(registers)), ir.Undefined)
    for j, register in enumerate(registers):
        value = builder.insert_value(value, register, j)
    return value


@lower_cast(types.Float, ONE)
def _for_each_run(context: Any, builder: Any, given: Any, kind: Any, value: Any) -> Any:
    return _joined(builder, _registers(context, builder, value, given, 1))


type_callable(abreast)(lambda context: lambda pointer, yes: POINTER if len(yes) else pointer)
type_callable(beyond)(lambda context: lambda values, limit: types.int64)
type_callable(load)(lambda context: lambda pointer, i: EIGHT if pointer == POINTER else None)
type_callable(total)(lambda context: lambda eight: ONE if eight == EIGHT else None)
type_callable(operator.neg)(lambda context: lambda a: a if a == ONE else None)
type_callable(store)(
    lambda context: lambda at, i, eight: types.none if (at, eight) == (POINTER, EIGHT) else None
)


@lower_builtin(abreast, types.CPointer, types.Any)
def _abreast(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@lower_builtin(beyond, ONE, types.Float)
def _beyond(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bits, limit = ir.IntType(64)(0), as_lanes(context, builder, args[1], types.float64, LANES)
    for j, register in enumerate(_registers(context, builder, args[0], ONE, 1)):
        over = builder.fcmp_unordered(">", llvm_function(builder, "fabs", LANES, register), limit)
        byte = builder.zext(builder.bitcast(over, ir.IntType(8)), bits.type)
        bits = builder.or_(bits, builder.shl(byte, bits.type(8 * j)))
    return bits


def _eight_at(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = address(context, builder, signature, args)
    return builder.bitcast(first, context.get_value_type(EIGHT).as_pointer())


@lower_builtin(load, POINTER, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_eight_at(context, builder, signature, args))


@lower_builtin(store, POINTER, types.Integer, EIGHT)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _eight_at(context, builder, signature, args))
    return context.get_dummy_value()


@lower_builtin(total, EIGHT)
def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    terms = _registers(context, builder, args[0], EIGHT, EIGHT.count)
    while (half := len(terms) // 2) >= EACH:
        terms = list(map(builder.fadd, terms[:half], terms[half:]))
    return _joined(builder, terms)


@lower_builtin(operator.neg, ONE)
def _negative(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _joined(builder, list(map(builder.fneg, _registers(context, builder, args[0], ONE, 1))))


def _widest(a: Any, b: Any) -> Any:
    known = all(isinstance(x, Abreast | types.Float | types.Integer) or x == LANES for x in (a, b))
    if known and Abreast in (type(a), type(b)):
        return EIGHT if {a, b} & {EIGHT, LANES} else ONE
    return None


def _arithmetic(name: str, instruction: str) -> None:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count, given = signature.return_type.count, zip(args, signature.args, strict=True)
        sides = (_registers(context, builder, *side, count) for side in given)
        return _joined(builder, list(map(getattr(builder, instruction), *sides)))

    for symbol in getattr(operator, name), getattr(operator, f"i{name}"):
        type_callable(symbol)(lambda context: _widest)
        for other in (Abreast, Lanes, types.Number):
            for sides in {(Abreast, other), (other, Abreast)}:
                lower_builtin(symbol, *sides)(code)


_arithmetic("add", "fadd")
_arithmetic("sub", "fsub")
_arithmetic("mul", "fmul")
_arithmetic("truediv", "fdiv")
