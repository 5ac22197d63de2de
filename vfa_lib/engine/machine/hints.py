"""What LLVM cannot know about a loop. No hint changes any result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

FLAG = ir.IntType(1)


def seldom(condition: Any) -> bool:
    """The condition of an `if` that is seldom taken, whose code should stay out of the way."""
    return bool(condition)


def short_loop(i: int) -> None:
    """Says, inside a loop over i, that it has too few turns to be worth unrolling."""


def assume(condition: Any) -> None:
    """Something that has been checked already, so that compiled code need not look again."""


type_callable(assume)(lambda context: lambda condition: types.none)
type_callable(seldom)(lambda context: lambda condition: types.boolean)
type_callable(short_loop)(lambda context: lambda i: types.none)


def llvm_call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call one of LLVM's own functions, which it translates for whatever processor this is."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


@lower_builtin(seldom, types.Any)
def _seldom(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    condition = context.cast(builder, args[0], signature.args[0], types.boolean)
    return llvm_call(builder, "expect.i1", FLAG, condition, FLAG(0))


@lower_builtin(assume, types.Boolean)
def _assume(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    llvm_call(builder, "assume", ir.VoidType(), *args)
    return context.get_dummy_value()


@lower_builtin(short_loop, types.Integer)
def _short_loop(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # LLVM leaves alone a loop with a call in it, and this call is no instruction at all.
    nothing = ir.InlineAsm(
        ir.FunctionType(ir.VoidType(), [args[0].type]), "", "r", side_effect=True
    )
    builder.call(nothing, args, attrs=("readnone", "nounwind"))
    return context.get_dummy_value()
