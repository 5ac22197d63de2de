"""A short way to give Numba a new kind of value, and to say what its operators do."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
)

from .abreast import ONE
from .jit import INLINE
from .references import Composite

NUMBER = float  # in a definition, any real number, or one for each of some runs abreast
PLAIN = {int: types.Integer, tuple: types.BaseTuple, None: types.NoneType}


class _Kind(Composite):
    mutable = True  # or Numba would turn += into +


def kind(name: str, *fields: str) -> Any:
    """A structure that exists only in compiled code, made there by `Name((field, ...))`."""
    numba_type: Any = type(name, (_Kind,), {})

    @register_model(numba_type)
    class Model(models.StructModel):
        def __init__(self, manager: Any, instance: _Kind) -> None:
            super().__init__(manager, instance, list(zip(fields, instance.parts, strict=True)))

        def traverse(self, builder: Any) -> list[Any]:
            return []  # it only borrows its fields, so there are no references to count

        # It is never stored, so it is returned as it is. Numba would copy a record inside it.
        def get_return_type(self) -> Any:
            return self.get_value_type()

        def as_return(self, builder: Any, value: Any) -> Any:
            return value

        from_return = as_return

    for field in fields:
        make_attribute_wrapper(numba_type, field, field)

    @intrinsic
    def make(context: Any, parts: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return cgutils.make_anonymous_struct(builder, cgutils.unpack_tuple(builder, args[0]))

        return numba_type(*map(types.unliteral, parts.types))(parts), code

    make.numba_type = numba_type  # type: ignore[attr-defined]
    return make


def define(operation: Any, *operands: Any, options: Any = INLINE) -> Callable[[Any], Any]:
    """Let the function below be `operation` for these kinds of operands. A tuple offers a choice.

    A name stands for that method of the first operand, and `...` for an operand of any type.
    """

    def register(body: Any) -> Any:
        def choose(*given: Any) -> Any:
            fits = len(given) == len(operands) and all(map(_is, given, operands))
            return body if fits else None

        # Machine code from two processes is linked by name, and one closure may serve + and −.
        body.__qualname__ += f".{getattr(operation, '__name__', operation)}"
        choose.__wrapped__ = body  # type: ignore[attr-defined]
        how: Any = {"jit_options": options, "strict": False}
        if not isinstance(operation, str):
            overload(operation, **how)(choose)
            return body
        owner = operands[0].numba_type
        overload_method(owner, operation, **how)(choose)
        if operation == "__call__":
            lower_builtin(owner, owner, types.VarArg(types.Any))(_call)
        return body

    return register


def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_function((type(signature.args[0]), "__call__"), signature)(builder, args)


def _is(given: Any, wanted: Any) -> bool:
    if wanted is NUMBER:
        if isinstance(given, types.Array) and given.ndim == 0:
            given = given.dtype
        return isinstance(given, types.Integer | types.Float | types.Boolean) or given == ONE
    if wanted in PLAIN:
        return isinstance(given, PLAIN[wanted])
    if isinstance(wanted, tuple):
        return any(_is(given, each) for each in wanted)
    return wanted is ... or isinstance(given, wanted.numba_type)
