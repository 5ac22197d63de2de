"""The Numba glue: `jit` for loops, `helper` for small functions, `compiled` for classes.

Compiled code allocates nothing and checks no bounds. Its callers validate and pass in buffers.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba import types
from numba.core.typing.collections import NamedTupleAttribute
from numba.core.typing.templates import infer_getattr
from numba.extending import (
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
)

from . import notice
from .lowering import Pipeline

F = TypeVar("F", bound=Callable[..., Any])
C = TypeVar("C", bound=type)

# Without Numba's runtime there is no reference counting, which would cost more than an update.
# No fastmath, so that NUMBA_DISABLE_JIT=1 gives the same bits.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
OPTIONS["pipeline_class"] = Pipeline
INLINE: Any = OPTIONS | {"forceinline": True}
# A user's methods may make arrays and use negative indices. One out of range is an IndexError.
GUARDED = INLINE | {"_nrt": True, "boundscheck": True, "pipeline_class": None}
PACKAGE = Path(__file__).parents[1]
KEEP_UNUSED_CACHE_DAYS = 14

_interpreting = ContextVar("interpreting", default=False)
_building = threading.Lock()
_method_names: set[str] = set()
_user_classes: set[type] = set()


class PlainPython:
    """Base of objects that Numba cannot see into. A loop that is given one runs uncompiled."""


@functools.cache
def cache_folder() -> Path:
    """The user's folder of machine code for these very sources.

    Numba notices an edit only in a function's own file, so the name is a hash of all of them.
    """
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.relative_to(PACKAGE).parts[0] not in ("plots", "labs", "teaching"):
            digest.update(path.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "vfa_lib"
    folder = root / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder)
    for other in root.iterdir():
        with contextlib.suppress(FileNotFoundError):  # another process may be pruning too
            if time.time() - other.stat().st_mtime > KEEP_UNUSED_CACHE_DAYS * 86_400:
                shutil.rmtree(other, ignore_errors=True)
    return folder


def helper(function: F) -> F:
    """Let compiled code inline `function`. Called from Python, it stays plain Python."""
    return register_jitable(**INLINE)(function)


def jit(function: F) -> F:
    """Compile `function` when first called. It releases the GIL and is cached on disk."""

    @functools.cache
    def machine_code(signature: tuple[Any, ...]) -> Callable[..., Any]:
        if any(_is_users(part) for part in signature):
            # A user's class in the disk cache would break every later process.
            return numba.njit(nogil=True, **OPTIONS)(function)
        return _cached(function, signature)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        if (
            numba.config.DISABLE_JIT  # type: ignore[attr-defined]
            or _interpreting.get()
            or _any_plain(tuple(map(type, args)))
        ):
            with np.errstate(all="ignore"):  # divergence is a result, not a warning
                return function(*args)
        return machine_code(_classes(args))(*args)

    call.machine_code = machine_code  # type: ignore[attr-defined]
    overload(call, strict=False, jit_options=INLINE)(functools.wraps(function)(lambda *_: function))
    return cast(F, call)


class FromPython(PlainPython):
    """A compiled object, for a loop in plain Python that calls one of its methods at every step.

    `method` is a @jit function named like that method, but for an underscore. Its machine code is
    looked up once, which saves most of a call's cost, so its arguments must keep their types.
    """

    def __init__(self, inner: Any, method: Any) -> None:
        name = method.__name__.lstrip("_")

        def first_call(*args: Any) -> Any:
            code = method.machine_code(_classes((inner, *args)))
            entry = code.compile(tuple(numba.typeof(arg) for arg in (inner, *args)))
            setattr(self, name, functools.partial(entry, inner))
            return entry(inner, *args)

        self.inner = inner
        uncompiled = numba.config.DISABLE_JIT or _interpreting.get()  # type: ignore[attr-defined]
        slow = uncompiled or isinstance(inner, PlainPython)
        setattr(self, name, getattr(inner, name) if slow else first_call)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inner, name)


def compiled(cls: C) -> C:
    """Make the methods of a NamedTuple class callable from compiled code."""
    if not (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        raise ValueError(f"cls must be a typing.NamedTuple class, got {cls.__name__}.")
    methods = {
        name: method
        for name, method in vars(cls).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    if _is_users(cls):
        own_type = _own_type(cls)
        for name, method in methods.items():
            _register(own_type, name, method, GUARDED)
        return cls
    for name in methods.keys() - _method_names:
        # One overload serves the whole library, so methods of one name take as many arguments.
        _register(types.BaseNamedTuple, name, methods[name], INLINE)
    _method_names.update(methods)
    return cls


def is_compiled(thing: object) -> bool:
    """Whether `thing` is an instance of a class marked `@compiled`."""
    cls = type(thing)
    return cls in _user_classes or (hasattr(cls, "_fields") and not _is_users(cls))


@contextlib.contextmanager
def interpreted() -> Iterator[None]:
    """Run the library as plain Python: the same bits, no wait for Numba, open to a debugger."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


def _register(numba_type: type, name: str, method: Callable[..., Any], options: Any) -> None:
    settings: Any = {"strict": False, "jit_options": options}

    @overload_method(numba_type, name, **settings)
    @functools.wraps(method)  # Numba needs the real signature
    def choose(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, name, None)


def _own_type(cls: type) -> type:
    """A Numba type for a user's class alone, so that its methods may be whatever they like."""
    # Numba tells NamedTuples apart by name, and a cell that is rerun reuses the name.
    cls.__name__ += f"_{uuid.uuid4().hex[:8]}"
    _user_classes.add(cls)
    own_type = type(cls.__name__, (types.NamedTuple,), {})
    register_model(own_type)(models.TupleModel)
    # Its fields come before the library's methods of the same name.
    infer_getattr(type("Fields", (NamedTupleAttribute,), {"key": own_type}))

    @typeof_impl.register(cls)
    def type_of(instance: Any, context: Any) -> Any:
        return own_type(tuple(typeof_impl(field, context) for field in instance), cls)

    return own_type


def _classes(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """The tuple classes among `parts`, at any depth, in order."""
    found, where = _tuples_among(tuple(map(type, parts)))
    for i in where:
        found += _classes(parts[i])
    return found


# These two run at every call, while the GIL is held, so they remember their answers.
@functools.cache
def _tuples_among(kinds: tuple[type, ...]) -> tuple[tuple[type, ...], list[int]]:
    where = [i for i, kind in enumerate(kinds) if issubclass(kind, tuple)]
    return tuple(kinds[i] for i in where), where


@functools.cache
def _any_plain(kinds: tuple[type, ...]) -> bool:
    return any(issubclass(kind, PlainPython) for kind in kinds)


def _is_users(cls: type) -> bool:
    return cls is not tuple and not cls.__module__.startswith(f"{PACKAGE.name}.")


def _cached(function: Callable[..., Any], classes: tuple[type, ...]) -> Callable[..., Any]:
    # A folder for each combination of classes: Numba numbers the entries of one index without a
    # lock, so two processes that compile different ones at once could swap their machine code.
    names = " ".join(f"{cls.__module__}.{cls.__name__}" for cls in classes)
    folder = cache_folder() / hashlib.sha256(names.encode()).hexdigest()[:12]
    config: Any = numba.config
    with _building:
        saved, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            return numba.njit(cache=True, nogil=True, **OPTIONS)(function)
        finally:
            config.CACHE_DIR = saved


notice.listen()
# Numba passes `self` only if its type is truthy, which a NamedTuple without fields is not.
types.BaseNamedTuple.__bool__ = lambda self: True  # type: ignore[attr-defined]
