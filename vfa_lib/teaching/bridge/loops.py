"""The loops that hand experience to a student's function. Each runs compiled, or as it is.

The function is an argument of known type, so editing it does not recompile the loop.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import boolean, float64, int64, types
from numba.extending import overload, register_jitable

from vfa_lib.approximators.action_values import epsilon_greedy
from vfa_lib.approximators.features import Encoder
from vfa_lib.learners.loop import DIVERGED
from vfa_lib.engine.machine.arrays import copy
from vfa_lib.teaching.sets.steps import Step
from vfa_lib.experience.transitions import Steps

Update = Callable[..., np.ndarray]
Numbers = tuple[float, ...]


@register_jitable
def _step(data: Steps, t: int) -> Step:
    s, s_next = np.int64(data.state[t]), np.int64(data.next_state[t])
    return Step(s, data.reward[t], s_next, bool(data.terminal[t]), bool(data.last[t]))  # type: ignore[arg-type]


@register_jitable
def _keep(w: np.ndarray, snapshot: np.ndarray) -> bool:
    """Copy w, unless it has diverged."""
    for weight in w:
        if not abs(weight) <= DIVERGED:
            return False
    copy(snapshot, w)
    return True


def by_step(update: Update, x: np.ndarray, data: Steps, rates: Numbers, kept: np.ndarray) -> None:
    """Call `update` on each transition, and keep the weights after each episode."""
    w, episode = kept[0].copy(), 0
    for t in range(len(data.reward)):
        s, reward, s_next, terminal, last = _step(data, t)
        w = update(w, x[s], reward, x[s_next], terminal, *rates)
        episode += last
        if last and not _keep(w, kept[episode]):
            return


def by_episode(
    update: Update, x: np.ndarray, data: Steps, rates: Numbers, kept: np.ndarray
) -> None:
    """Call `update` on each episode, and keep the weights that it returns."""
    t = -1
    for episode in range(1, len(kept)):
        t += 1
        steps = [_step(data, t)]
        while not data.last[t]:
            t += 1
            steps.append(_step(data, t))
        w = update(kept[episode - 1].copy(), x, steps, *rates)
        if not _keep(w, kept[episode]):
            return


def acting(
    update: Update,
    dynamics: Any,
    tiles: Encoder,
    active: np.ndarray,
    w: np.ndarray,
    settings: tuple[int, float, float, float],
    rng: np.random.Generator,
) -> tuple[np.ndarray, int]:
    """One ε-greedy episode on tile features. Return the weights, and the number of steps."""
    time_limit, epsilon, gamma, alpha = settings
    x, a, reward, terminal = np.zeros(w.shape[1]), 0, 0.0, False
    s = dynamics.reset(rng)
    for t in range(time_limit + 1):
        tiles.encode(s, active)
        x_next, q = np.zeros(len(x)), np.zeros(len(w))
        for i in active:
            x_next[i] = 1.0
            for action in range(len(q)):
                q[action] += w[action, i]
        a_next = epsilon_greedy(q, epsilon, rng.random())
        if t > 0:
            w = update(w, x, a, reward, x_next, a_next, terminal, gamma, alpha)
        if terminal or t == time_limit:
            break
        x, a = x_next, a_next
        s, reward, terminal = dynamics.step(s, a, rng)
    return w, t


class Route(NamedTuple):
    """The loop for an exercise, and the types that it calls the student's function with."""

    loop: Callable[..., Any]
    signature: Any


VECTOR, MATRIX = float64[::1], float64[:, ::1]
STEPS = types.List(types.NamedTuple((int64, float64, int64, boolean, boolean), Step))
ROUTES = {
    "mc_episode": Route(by_episode, VECTOR(VECTOR, MATRIX, STEPS, float64, float64)),
    "td_update": Route(by_step, VECTOR(VECTOR, VECTOR, float64, VECTOR, boolean, float64, float64)),
    "td_lambda_pass": Route(by_episode, VECTOR(VECTOR, MATRIX, STEPS, float64, float64, float64)),
    "sarsa_update": Route(
        acting, MATRIX(MATRIX, VECTOR, int64, float64, VECTOR, int64, boolean, float64, float64)
    ),
}
ROUTES["true_online_pass"] = ROUTES["td_lambda_pass"]

# Never the disk cache, and every index is checked: this code is a student's.
OPTIONS: dict[str, Any] = {"boundscheck": True, "error_model": "numpy"}


def compiled(update: Update, route: Route) -> Callable[..., Any] | None:
    """The route's loop with `update` in it, as machine code, or None if Numba cannot make it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            fast = numba.njit(route.signature, **OPTIONS)(update)
    except Exception:  # Numba has many ways to refuse, not all of them its own errors
        return None

    def run(*arguments: Any) -> Any:
        return _machine_code(route, tuple(map(numba.typeof, arguments)))(fast, *arguments)

    return run


@functools.cache
def _machine_code(route: Route, argument_types: tuple[Any, ...]) -> Any:
    signature = (types.FunctionType(route.signature), *argument_types)
    return numba.njit([signature], **OPTIONS)(route.loop)


@overload(reversed, strict=False)
def _reversed(items: Any) -> Any:
    """Numba has no `reversed`, and nearly everyone writes returns with it."""
    if isinstance(items, types.RangeType):
        return lambda items: range(
            items.start + (len(items) - 1) * items.step, items.start - items.step, -items.step
        )
    return (lambda items: items[::-1]) if isinstance(items, types.List | types.Array) else None
