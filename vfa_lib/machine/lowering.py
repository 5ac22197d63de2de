"""What the compiler may take for granted: that some branches are rare, and indices not negative.

Python counts a negative index from the end, and checking for one costs as much as the lookup.
So compiled library code may write `a[-1]`, but never `a[i]` or `a[i:j]` with i below 0.
"""

from typing import Any

from llvmlite.ir import FunctionType, VoidType
from numba import types
from numba.core import cgutils, compiler, ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.extending import lower_builtin, type_callable


def rarely(condition: bool) -> bool:
    """The condition of an `if` that is seldom taken, so that the processor need not wait for it."""
    return condition


@type_callable(rarely)
def _type_rarely(context: Any) -> Any:
    return lambda condition: types.boolean


@lower_builtin(rarely, types.Boolean)
def _rarely(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    with cgutils.if_unlikely(builder, args[0]):  # the empty instruction keeps the branch a branch
        builder.asm(FunctionType(VoidType(), []), "", "", [], side_effect=True)
    return args[0]


class _Lower(lowering.Lower):
    def lower_inst(self, inst: Any) -> None:
        value = inst.value if isinstance(inst, ir.Assign) else None
        if isinstance(inst, ir.SetItem):
            self._not_negative(inst.index)
        elif isinstance(value, ir.Expr) and value.op == "getitem":
            self._not_negative(value.index)
        super().lower_inst(inst)

    def _not_negative(self, index: ir.Var) -> None:
        kind: Any = self.typeof(index.name)
        value = self.loadvar(index.name)
        parts = [(kind, value)]
        if hasattr(kind, "types"):  # a tuple, as in a[i, j]
            parts = [(k, self.builder.extract_value(value, i)) for i, k in enumerate(kind.types)]
        for kind, value in parts:
            if isinstance(kind, types.SliceType):
                kind, value = types.intp, self.builder.extract_value(value, 0)  # its start
            if kind in types.signed_domain:  # a literal, such as −1, has a type of its own
                self.builder.assume(self.builder.icmp_signed(">=", value, value.type(0)))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "vfa_lowering"
    lowering_class = _Lower


class Pipeline(compiler.CompilerBase):
    """Numba's usual passes, with the lowering above."""

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, text)
            for step, text in passes.passes
        ]
        passes.finalize()
        return [passes]
