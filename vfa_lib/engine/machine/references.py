"""The library's NamedTuples as compiled code holds them: by one address.

Numba would hand each helper every number in them, a hundred for an Agent, which is slow to compile.
"""

import functools
import hashlib
from collections.abc import Iterator
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from .outside import USERS


class Composite(types.Type):
    """A type with a type for each part. Its name is short, as it goes into each function's."""

    def __init__(self, *parts: Any) -> None:
        self.parts, spelled = parts, f"{type(self).__module__}{parts}"
        digest = hashlib.sha256(spelled.encode()).hexdigest()[:16]
        super().__init__(f"{USERS * (USERS in spelled)}{type(self).__name__}_{digest}")

    def __eq__(self, other: Any) -> bool:
        """Parts may differ and be spelled alike, as when a cell defines a namedtuple again."""
        return super().__eq__(other) and self.parts == other.parts

    __hash__ = types.Type.__hash__


class Reference(Composite):
    """Its fields are filled in when Python makes the call, and are only read after that."""

    fields: tuple[str, ...]


class SoleModel(models.PrimitiveModel):
    """The only address by which some memory is reached, so that no other store can change it."""

    def __init__(self, manager: Any, kind: Any, layout: Any) -> None:
        super().__init__(manager, kind, layout.as_pointer())
        self.size = layout.get_abi_size(llvm.create_target_data("i64:64"))

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # LLVM may then read it once, before a loop
        value.attributes.dereferenceable, value.attributes.align = self.size, 8
        return value


class ReferenceModel(SoleModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, _layout(manager, kind))


def _parts(kind: Any) -> Any:
    """Of a Reference or a plain tuple. These are laid out inside what holds them."""
    plain = type(kind) in (types.Tuple, types.UniTuple)
    return kind.types if plain else kind.parts if isinstance(kind, Reference) else None


def _layout(manager: Any, kind: Any) -> Any:
    if (parts := _parts(kind)) is None:
        return manager[kind].get_data_type()
    return ir.LiteralStructType([_layout(manager, part) for part in parts])


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:  # type: ignore[override]
        return kind.parts[kind.fields.index(name)] if name in kind.fields else None


@lower_getattr_generic(Reference)
def _field(context: Any, builder: Any, kind: Reference, value: Any, name: str) -> Any:
    j = kind.fields.index(name)
    return _read(context, builder, kind.parts[j], cgutils.gep_inbounds(builder, value, 0, j))


def _read(context: Any, builder: Any, kind: Any, place: Any) -> Any:
    if isinstance(kind, Reference):
        return place
    if (parts := _parts(kind)) is None:
        return context.unpack_value(builder, kind, place)
    places = (cgutils.gep_inbounds(builder, place, 0, j) for j in range(len(parts)))
    values = [_read(context, builder, *each) for each in zip(parts, places, strict=True)]
    return context.make_tuple(builder, kind, values)


def row_of_addresses(function: Any, columns: dict[str, Any]) -> None:
    """In compiled code, let `function(addresses, k)` be row k, read as a pointer to each column."""
    cls = type(function.__name__, (Reference,), {"fields": tuple(columns)})
    register_model(cls)(ReferenceModel)
    kind = cls(*(types.CPointer(numba.from_dtype(dtype)) for dtype in columns.values()))
    type_callable(function)(lambda context: lambda addresses, k: kind)

    @lower_builtin(function, types.Array, types.Integer)
    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.gep(builder.bitcast(first, context.get_value_type(kind)), [args[1]])


def unboxed(kind: Reference, value: Any, c: Any) -> Any:
    """Code that lays out a NamedTuple on the stack of the call."""
    place = cgutils.alloca_once(c.builder, _layout(c.context.data_model_manager, kind))
    natives = list(_written(kind, value, c, place))
    failed = functools.reduce(c.builder.or_, (n.is_error for n in natives), cgutils.false_bit)
    return NativeValue(place, failed, lambda: [n.cleanup() for n in natives if n.cleanup])


def _written(kind: Any, value: Any, c: Any, place: Any) -> Iterator[NativeValue]:
    if (parts := _parts(kind)) is None:
        yield (native := c.unbox(kind, value))
        c.context.pack_value(c.builder, kind, native.value, place)
    for j, part in enumerate(parts or ()):
        inner = cgutils.gep_inbounds(c.builder, place, 0, j)
        yield from _written(part, c.pyapi.tuple_getitem(value, j), c, inner)
