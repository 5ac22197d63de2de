"""The few lines that call one rule, written out for it, since each asks for other things.

A rule is tried four ways, from the quickest to the most general: see `Way`.
"""

import enum
import functools
import hashlib
import threading
from collections import namedtuple
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    NativeValue,
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from . import as_arrays, as_vectors
from .agent import chances, owed
from .as_vectors import is_below
from .lazy import Lazy
from .machine.abreast import Abreast, abreast
from .machine.hints import assume, short_loop
from .machine.jit import INLINE, USERS, PlainPython, compilable
from .machine.kinds import define, kind
from .machine.outside import fingerprint, without_njit
from .machine.pointers import at, counter, view
from .outer import matrix_at
from .rules import Rule, RuleError
from .schedules import Each, Schedule
from .vectors import LazyTrace, LazyWeights, Vector


class Way(enum.Enum):
    """What a rule is handed."""

    LAZY = "lazy vectors"  # w and E are the pair of lazy.py
    VECTORS = "fast vectors"
    ARRAYS = "arrays"
    PYTHON = "plain Python"


# `value` is q̂(s, a), and q_next has each action's in s_next. UNKNOWN equals no state.
FIELDS = "q_hat s a value s_next q_next spare n spared unchanging".split()  # noqa: SIM905
Step, PythonStep = kind("Step", *FIELDS), namedtuple("PythonStep", FIELDS)  # type: ignore[misc]
UNKNOWN = -(2**40)  # too large for a tape, so LLVM drops each comparison with it

UPDATE = """
def update(self, call, agent, kept, k, tape, i, t, value):
    run, n, d = agent.runs[np.uint64(k)], 8 * len(agent.few) or agent.n, agent.q_hat.d
    q_next = at(agent.q_next, k * agent.q_hat.n_actions)
    s, s_next = np.int64(tape.state[i]), np.int64(tape.next_state[i])
    end = min(i + agent.window - 1, run.end)
    a, a_next, a_end = {actions}
    assume(is_below(s, agent.q_hat.n_states) & is_below(s_next, agent.q_hat.n_states))
    assume(is_below(a, agent.q_hat.n_actions) & is_below(a_next, agent.q_hat.n_actions))
    step = Step((agent.q_hat, s, a, value, {known}, q_next, agent.spare, n, counter(0), counter(0)))
{kept}
    {call}
"""
# At the start of an episode, every return in it is found from the last step back. After a
# termination the discount is 0. After a time limit the estimate stands in for the rest.
LOOK_BACK = """
def look_back(self, call, agent, kept, k, tape, first, t, G_next):
    run, n, d = agent.runs[np.uint64(k)], 8 * len(agent.few) or agent.n, agent.q_hat.d
    q_next = at(agent.q_next, 0)
    step = Step((agent.q_hat, {no}, 0, 0.0, {no}, q_next, agent.spare, n, counter(0), counter(0)))
{kept}
    i = run.end
    while i >= first:
        s, s_next, end = np.int64(tape.state[i]), np.int64(tape.next_state[i]), i
        a, a_next, a_end = {actions}
        G_next = abreast(tape.G, agent.abreast)[run.end - i] = {call}
        i -= 1
        short_loop(i)
"""
NO_RETURN = "def look_back(self, call, agent, kept, k, tape, first, t, G_next): pass"
ACTIONS = "np.int64(tape.action[i]), np.int64(tape.next_action[i]), np.int64(tape.next_action[end])"

OPTIONS = {False: INLINE, True: INLINE | {"_nrt": True}}  # by whether it makes arrays

_calls: dict[Any, Any] = {}
_ours: dict[Any, Any] = {}
_classes: dict[str, type] = {}
_lock = threading.Lock()


class Caller:
    """Has the methods `update` and `look_back` of one rule, for compiled code to call."""

    name: str
    allocates: bool


def caller(rule: Rule, way: Way) -> Any:
    """The Caller of a rule. One that is defined again, unchanged, is not compiled again."""
    if not rule.is_ours:
        return _caller(rule, way)
    # The library's own never change, so there is no need to read them again.
    settings = tuple((name, type(value)) for name, value in rule.settings.items())
    kept = tuple((name, each.axes) for name, each in rule.kept.items())
    key = rule.function, rule.G, way, rule.acts, rule.linear, rule.supplied["rho"], settings, kept
    return _ours.get(key) or _ours.setdefault(key, _caller(rule, way))


def _caller(rule: Rule, way: Way) -> Any:
    source, functions = _source(rule, way), {"rule": rule.function, "G": rule.G}
    outside = functions | {f"given_{name}": value for name, value in rule.constants.items()}
    if way is Way.PYTHON:
        names = {name: without_njit(value) for name, value in outside.items()}
        return _made(PlainPython, source, _tools(way, rule.acts, rule.linear) | names)()
    key = source, way.name, rule.acts, rule.linear, tuple(map(fingerprint, outside.values()))
    with _lock:
        if key not in _calls:
            names = {name: compilable(value) for name, value in outside.items()}
            cls = _made(Caller, source, _tools(way, rule.acts, rule.linear) | names)
            cls.allocates, text = way is Way.ARRAYS, ascii(key)
            digest = hashlib.sha256(text.encode()).hexdigest()[:16]
            cls.name = f"{USERS}{len(_classes)}" if USERS in text else digest
            _calls[key], _classes[cls.name] = cls(), cls
        return _calls[key]


def _made(base: type, source: str, names: dict[str, Any]) -> Any:
    names["__name__"] = __name__
    exec(_code(source), names)
    return type("Caller", (base,), {name: names[name] for name in ("update", "look_back")})


@functools.lru_cache(maxsize=256)
def _code(source: str) -> Any:
    return compile(source, "<the call of a rule>", "exec")


def _source(rule: Rule, way: Way) -> str:
    values = dict(rule.supplied) | {name: f"given_{name}" for name in rule.constants}
    for j, (name, setting) in enumerate(rule.settings.items()):
        values[name] = f"call.settings[{j}]" + ".at(t)" * isinstance(setting, Schedule)
        if isinstance(setting, Each):
            values[name] = f"abreast(at(call.settings[{j}], 0), agent.abreast)[0]"
    lines = ["weights = abreast(at(kept[0], 0), agent.abreast)"]
    if way is Way.LAZY:
        lists = ", ".join(f"at(agent.lazy[{j}], k * agent.lazy[{j}].shape[1])" for j in (1, 2))
        lines += [f"y = at(kept[{1 + list(rule.kept).index('E')}], 0)"]
        lines += [f"lazy = Lazy((weights, y, owed(y, agent.abreast), run, {lists}))"]
    for j, (name, axes) in enumerate({"w": 1, **{n: k.axes for n, k in rule.kept.items()}}.items()):
        values[name], place = f"kept_{name}", f"at(kept[{j}], 0)" if j else "weights"
        changes = f"counter({int(j > 0)})"
        if way is Way.LAZY and name in ("w", "E"):
            made = f"{'LazyTrace' if j else 'LazyWeights'}((lazy, {changes}))"
        elif axes == 1 and way in (Way.LAZY, Way.VECTORS):
            made = f"Vector(({place}, n, {changes}))"
        elif axes == 2 and way is Way.VECTORS:
            made = f"matrix_at({place}, n, d, {changes})"
        else:
            made = f"view({place}, ({'d, ' * axes}))"
        lines += [f"kept_{name} = {made}"]

    def call(function: str, parameters: dict[str, Any]) -> str:
        by_name = {name: each.kind == each.KEYWORD_ONLY for name, each in parameters.items()}
        arguments = (f"{name}=" * named + f"({values[name]})" for name, named in by_name.items())
        return f"{function}({', '.join(arguments)})"

    parts = {
        "kept": "\n".join(f"    {line}" for line in lines),
        "actions": ACTIONS if rule.acts else "0, 0, 0",
        "known": "s_next" if rule.acts and not rule.looks_ahead else UNKNOWN,
        "no": UNKNOWN,
    }
    update = f"nothing_new({call('rule', rule.parameters)}, kept_w, rule)"
    look_back = (
        LOOK_BACK.format(call=call("G", rule.G_parameters), **parts) if rule.G else NO_RETURN
    )
    return UPDATE.format(call=update, **parts) + look_back


@functools.cache
def _tools(way: Way, acts: bool, linear: bool) -> dict[str, Any]:
    """The names that the source uses."""
    made: Any = as_vectors if way in (Way.LAZY, Way.VECTORS) else as_arrays
    estimate, gradient = made.estimate, made.linear_gradient if linear else made.gradient
    hessian = made.hessian
    functions: dict[str, Any] = {
        "Estimate": lambda f, s, w: estimate(f.step, s, 0, w),
        "Gradient": lambda f, s, w: gradient(f.step, s, 0, w),
        "Hessian": lambda f, s, w, h: hessian(f.step, s, w, h),
    }
    if acts:
        functions["Estimate"] = lambda f, s, a, w: estimate(f.step, s, a, w)
        functions["Gradient"] = lambda f, s, a, w: gradient(f.step, s, a, w)
    tools = {name: getattr(made, name) for name in ("features", "rows", "lent")}
    tools |= {each.__name__: each for each in (abreast, assume, at, chances, is_below, owed, view)}
    tools |= {"np": np, "short_loop": short_loop, "nothing_new": _nothing_new}
    if way is Way.PYTHON:
        holder = namedtuple("holder", "step")
        tools |= {"Step": lambda fields: PythonStep(*fields), "counter": int}
        return tools | {n: type(n, (holder,), {"__call__": f})._make for n, f in functions.items()}  # type: ignore[attr-defined]
    for name, function in functions.items():
        tools[name] = kind(f"{name}_{way.name}_{acts}_{linear}", "step")
        given, options = [...] * (function.__code__.co_argcount - 1), OPTIONS[way is Way.ARRAYS]
        define("__call__", tools[name], *given, options=options)(function)
    vectors = {"Lazy": Lazy, "LazyTrace": LazyTrace, "LazyWeights": LazyWeights, "Vector": Vector}
    return tools | vectors | {"Step": Step, "counter": counter, "matrix_at": matrix_at}


def _nothing_new(result: Any, w: Any, rule: Any) -> None:
    """A rule may return a number, such as δ. New weights would be lost."""
    for each in result if isinstance(result, tuple) else (result,):
        if np.shape(each) == w.shape and np.ndim(each) and each.base is not w.base:
            code = rule.__code__
            message = "it returns a new vector, which is lost. Change w in place: `w += …`."
            raise RuleError(code.co_name, code.co_filename, code.co_firstlineno, message)


@overload(_nothing_new, strict=False, jit_options=INLINE)
def _compiled_nothing_new(result: Any, w: Any, rule: Any) -> Any:
    # Arrays have had a trial in Python. Anything doubtful among fast vectors is left to that too.
    harmless = types.NoneType, types.Number, types.Boolean, Abreast, type(w)
    parts = getattr(result, "types", (result,))  # a tuple's, or its own
    if isinstance(w, types.Array) or all(isinstance(each, harmless) for each in parts):
        return lambda result, w, rule: None
    return None


# Compiled code knows a Caller by its name alone. So it can be kept on disk, even a user's.


class _CallerType(types.Type):
    def __init__(self, caller: str) -> None:
        self.caller = caller
        super().__init__(f"Caller({caller})")


class _Frugal(_CallerType):
    """Counts no references, which would cost more than its update."""


class _Allocating(_CallerType):
    """Frees the arrays that it makes."""


def _register(numba_type: type, options: dict[str, Any]) -> None:
    how: Any = {"strict": False, "jit_options": options}
    register_model(numba_type)(models.OpaqueModel)
    unbox(numba_type)(lambda kind, value, c: NativeValue(c.context.get_dummy_value()))
    for name in ("update", "look_back"):

        def choose(
            self: Any,
            call: Any,
            agent: Any,
            kept: Any,
            k: Any,
            tape: Any,
            i: Any,
            t: Any,
            value: Any,
            name: str = name,
        ) -> Any:
            return getattr(_classes[self.caller], name)

        choose.__wrapped__ = lambda self, call, agent, kept, k, tape, i, t, value: None  # type: ignore[attr-defined]
        overload_method(numba_type, name, **how)(choose)


_register(_Frugal, OPTIONS[False])
_register(_Allocating, OPTIONS[True])
typeof_impl.register(Caller)(lambda it, _: (_Allocating if it.allocates else _Frugal)(it.name))
