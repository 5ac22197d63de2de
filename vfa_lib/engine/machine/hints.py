"""What LLVM cannot know about a loop. Neither hint changes any result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable


def seldom(condition: Any) -> bool:
    """The condition of an `if` that is seldom taken, whose code should stay out of the way."""
    return bool(condition)


def short_loop(i: int) -> None:
    """Says, inside a loop over i, that it has too few turns to be worth unrolling."""


type_callable(seldom)(lambda context: lambda condition: types.boolean)
type_callable(short_loop)(lambda context: lambda i: types.none)


@lower_builtin(seldom, types.Any)
def _seldom(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    flag = ir.IntType(1)
    expect = ir.FunctionType(flag, [flag, flag])
    function = cgutils.get_or_insert_function(builder.module, expect, "llvm.expect.i1")
    condition = context.cast(builder, args[0], signature.args[0], types.boolean)
    return builder.call(function, [condition, flag(0)])


@lower_builtin(short_loop, types.Integer)
def _short_loop(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # LLVM leaves alone a loop with a call in it, and this call is no instruction at all.
    nothing = ir.InlineAsm(
        ir.FunctionType(ir.VoidType(), [args[0].type]), "", "r", side_effect=True
    )
    builder.call(nothing, args, attrs=("readnone", "nounwind"))
    return context.get_dummy_value()
