"""The Numba glue: `jit` for loops, `helper` for small functions, `compiled` for classes.

The library's compiled code allocates nothing and checks no bounds. Its callers validate, and pass
in buffers.
"""

import contextlib
import functools
import inspect
import operator
import threading
import uuid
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
)

from . import cache, notice

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

# Without Numba's runtime there is no reference counting, which would cost more than an update.
# No fastmath, so that a seed gives the same bits on every processor.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
INLINE: Any = OPTIONS | {"forceinline": True}
# A user's code may make arrays. An index out of range is an IndexError.
GUARDED = INLINE | {"_nrt": True, "boundscheck": True}
USERS = "users_"  # in the name of any type that is a user's, and so must stay out of the cache

# A user's Python function may keep something hidden, so no two threads are in one at a time.
USERS_CODE = threading.RLock()
_interpreting = ContextVar("interpreting", default=False)
_compiling = threading.RLock()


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


def jit(function: Callable[..., Any]) -> Any:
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
            with _compiling:
                try:
                    known[kinds] = known.get(kinds) or _machine_code(function, args)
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
    ours = is_ours(cls)
    if not ours:  # Numba tells NamedTuples apart by name, and a cell that is rerun reuses the name
        cls.__name__ = f"{USERS}{cls.__name__}_{uuid.uuid4().hex[:8]}"
    # A type for this class alone, named so that the cache can find it again.
    place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.numba_type"}
    numba_type = cls.numba_type = type(cls.__name__, (_Instance,), place)  # type: ignore[attr-defined]
    register_model(numba_type)(models.TupleModel)

    @typeof_impl.register(cls)
    def type_of(instance: Any, context: Any) -> Any:
        return numba_type(tuple(typeof_impl(field, context) for field in instance), cls)

    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            options: Any = {"strict": False, "jit_options": INLINE if ours else GUARDED}
            choose = functools.wraps(method)(lambda *_, _method=method: _method)
            overload_method(numba_type, name, **options)(choose)
    return cls


def is_compiled(thing: object) -> bool:
    """Whether `thing` is an instance of a class marked `@compiled`."""
    return hasattr(type(thing), "numba_type")


def is_ours(thing: Any) -> bool:
    """Whether a class or a function is the library's."""
    return str(thing.__module__).startswith(f"{cache.PACKAGE.name}.")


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
    return tuple(
        [
            (part.dtype, part.ndim, part.flags.num & 0x503)  # the order, alignment and writability
            if type(part) is np.ndarray
            else (type(part), _kinds(part))
            if isinstance(part, tuple)
            else type(part)
            for part in parts
        ]
    )


def _machine_code(function: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    signature = tuple(map(numba.typeof, args))
    options: Any = OPTIONS | {"nogil": True}
    if USERS in str(signature):
        return numba.njit(**options)(function).compile(signature)
    return cache.machine_code(function, signature, options)


notice.listen()
