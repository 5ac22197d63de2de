"""The Numba glue: `jit` for loops, `helper` for small functions, `compiled` for classes.

The library's compiled code allocates nothing and checks no bounds. Its callers validate, and pass
in buffers.
"""

import contextlib
import functools
import gc
import operator
import threading
import uuid
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

import numba
import numpy as np
from numba import types
from numba.extending import (
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
    unbox,
)

from . import cache, notice
from .outside import USERS, NotCompilable, copied, fingerprint, is_ours, methods, refusal
from .references import Reference, ReferenceModel, unboxed

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

# Without Numba's runtime there is no reference counting, which would cost more than an update.
# No fastmath, so that a seed gives the same bits on every processor.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINE: Any = OPTIONS | {"forceinline": True}
# A user's code may make arrays. An index out of range is an IndexError.
GUARDED = INLINE | {"_nrt": True, "boundscheck": True}
ONE_TYPE = {int, float, bool, type(None), np.int64, np.float64}  # whatever their value

# A user's Python function may keep something hidden, so no two threads are in one at a time.
USERS_CODE = threading.RLock()
_interpreting = ContextVar("interpreting", default=False)
_compiling = threading.RLock()
_users_types: dict[type, Callable[[Any], Any]] = {}  # what finds each class its Numba type


class PlainPython:
    """Base of objects that Numba cannot see into. A loop that is given one runs uncompiled."""


def helper(function: F) -> F:
    """Let compiled code inline `function`. Called from Python, it stays plain Python."""
    return register_jitable(**INLINE)(function)


def guarded(function: F) -> F:
    """Like `helper`, for a function that may make arrays, and has its indices checked."""
    return register_jitable(**GUARDED)(function)


def subroutine(function: F) -> F:
    """Like `helper`, for a function so large or so seldom run that it is not worth a copy."""
    return register_jitable(**OPTIONS, forceinline=False)(function)


def jit(function: Callable[..., Any], nogil: bool = True) -> Any:
    """Compile `function` when first called. It releases the GIL and is cached on disk.

    `.ready(*args)` gives what a call with arguments of those types runs, to call many times.
    """
    known: dict[Any, Any] = {}  # machine code, or the error with which Numba refused

    def as_it_is(*args: Any) -> Any:
        with np.errstate(all="ignore"):  # divergence is a result, not a warning
            return function(*args)

    def ready(*args: Any) -> Callable[..., Any]:
        if not is_compiling() or any(isinstance(arg, PlainPython) for arg in args):
            return as_it_is
        if (kinds := _kinds(args)) not in known:
            with _compiling, _garbage_kept():
                try:
                    known[kinds] = known.get(kinds) or _machine_code(function, args, nogil)
                except Exception as error:
                    known[kinds] = error
        if isinstance(known[kinds], Exception):
            raise known[kinds].with_traceback(None)
        return known[kinds]

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return ready(*args)(*args)

    call.ready = ready  # type: ignore[attr-defined]
    overload(call, strict=False, jit_options=INLINE)(functools.wraps(function)(lambda *_: function))
    return call


class FromPython(PlainPython):
    """A compiled object, for a loop in plain Python that calls its methods at every step.

    Each of `methods` is a @jit function named like one of them, but for an underscore. Its machine
    code is looked up once, so its arguments must keep their types. Calls go `through` a function.
    """

    def __init__(self, inner: Any, *methods: Any, through: Any = operator.call) -> None:
        def first_call(method: Any, name: str, *args: Any) -> Any:
            setattr(
                self, name, functools.partial(through, through(method.ready, inner, *args), inner)
            )
            return getattr(self, name)(*args)

        for method in methods:
            name = method.__name__.lstrip("_")
            setattr(self, name, functools.partial(first_call, method, name))


def compiled(cls: C) -> C:
    """Make the methods of a NamedTuple class callable from compiled code."""
    if not (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        raise ValueError(f"cls must be a typing.NamedTuple class, got {cls.__name__}.")
    if is_ours(cls):
        numba_type = cls.numba_type = _reference_type(cls)  # type: ignore[attr-defined]
        typeof_impl.register(cls)(lambda it, c: numba_type(*(typeof_impl(f, c) for f in it)))
        return cls
    versions: dict[Any, Any] = {}

    def current(_: Any) -> Any:
        """Machine code holds the globals that it read, so each set of them has its own type."""
        try:
            key = fingerprint(tuple(methods(cls).values()))
        except NotCompilable as error:
            raise NotCompilable(f"{cls.__name__} cannot be compiled: {error}.") from None
        if key not in versions:
            # Numba tells NamedTuples apart by name, and a cell that is rerun reuses the name.
            name = f"{USERS}{cls.__name__}_{uuid.uuid4().hex[:8]}"
            copies = {name: compilable(each) for name, each in methods(cls).items()}
            versions.setdefault(key, _tuple_type(namedtuple(name, cls._fields), copies))  # type: ignore[attr-defined]
        return versions[key]

    cls.numba_type, _users_types[cls] = None, current  # type: ignore[attr-defined]
    typeof_impl.register(cls)(lambda it, c: current(it)(tuple(typeof_impl(f, c) for f in it)))
    return cls


def _reference_type(cls: Any) -> Any:
    """A type for one of the library's classes, named so that the cache can find it again."""
    place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.numba_type"}
    numba_type = type(cls.__name__, (Reference,), place | {"fields": cls._fields})
    register_model(numba_type)(ReferenceModel)
    unbox(numba_type)(unboxed)
    return _with_methods(numba_type, methods(cls), INLINE)


def _tuple_type(cls: Any, functions: dict[str, Any]) -> Any:
    """What makes the type for a user's class, from those of its fields."""
    numba_type = type(cls.__name__, (_Instance,), {})
    register_model(numba_type)(models.TupleModel)
    _with_methods(numba_type, functions, GUARDED)
    return lambda fields: numba_type(fields, cls)


def _with_methods(numba_type: Any, functions: dict[str, Any], options: Any) -> Any:
    how: Any = {"strict": False, "jit_options": options}
    for name, method in functions.items():
        choose = functools.wraps(method)(lambda *_, _method=method: _method)
        overload_method(numba_type, name, **how)(choose)
    return numba_type


def compilable(value: Any) -> Any:
    """A copy of a user's function that compiled code can call, with every index checked."""
    return copied(value, guarded, as_users)


def as_users(thing: Any) -> Any:
    """The same value, with indices checked even in the parts that are the library's."""
    if (cls := type(thing)) is tuple:
        return tuple(map(as_users, thing))
    if is_compiled(thing) and is_ours(cls):
        cls = _checked_twin(cls)  # type: ignore[arg-type]
    return cls._make(map(as_users, thing)) if hasattr(cls, "_make") else thing


@functools.cache
def _checked_twin(cls: type) -> type:
    return compiled(type(cls.__name__, (cls,), methods(cls) | {"__module__": "__main__"}))


def require_compiles(users: Any, loop: Any, *args: Any) -> None:
    """Compile a small `loop` that calls a user's object, and say in a line why Numba refuses."""
    try:
        loop.ready(*args)
    except NotCompilable:
        raise
    except Exception as error:
        raise refusal(users, error) from None


def is_compiled(thing: object) -> bool:
    """Whether `thing` is an instance of a class marked `@compiled`."""
    return hasattr(type(thing), "numba_type")


def is_compiling() -> bool:
    """False inside `interpreted()`, and with NUMBA_DISABLE_JIT=1."""
    return not (numba.config.DISABLE_JIT or _interpreting.get())  # type: ignore[attr-defined]


@contextlib.contextmanager
def interpreted() -> Iterator[None]:
    """Run the library as plain Python: no wait for Numba, and open to a debugger."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


class _Instance(types.NamedTuple):
    def __bool__(self) -> bool:
        return True  # even without fields, or Numba would not pass `self` to a method


def _kinds(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """What decides Numba's types for `parts`. This is many times quicker than asking it."""
    kinds: list[Any] = []
    left = list(parts)
    for part in left:  # which grows
        if (cls := type(part)) is np.ndarray:
            kinds += part.dtype, part.ndim, part.flags.num & 0x503  # order, alignment, writability
        elif isinstance(part, tuple):
            kinds += _users_types[cls](part) if cls in _users_types else cls, len(part)
            left += part
        else:
            kinds.append(cls if cls in ONE_TYPE else numba.typeof(part))
    return tuple(kinds)


@contextlib.contextmanager
def _garbage_kept() -> Iterator[None]:
    """Numba makes so many objects that looking for garbage would take a sixth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _machine_code(function: Callable[..., Any], args: Any, nogil: bool) -> Callable[..., Any]:
    signature = tuple(map(numba.typeof, args))
    options: Any = OPTIONS | {"nogil": nogil}
    if USERS in str(signature):
        return numba.njit(**options)(function).compile(signature)
    return cache.machine_code(function, signature, options)


notice.listen()
