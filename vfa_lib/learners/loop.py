"""The loop that every prediction rule runs in. It keeps snapshots and watches for divergence."""

import math
from collections.abc import Iterator
from typing import Any, Protocol, TypedDict, TypeVar

import numpy as np

from .. import validate
from ..approximators.base import ROWS_AT_ONCE, Approximator, ValueFunction, evaluate
from ..experience import BLOCK, NEEDS_EPISODES, NEVER, Stream
from ..machine.interrupts import Pace
from ..machine.jit import compiled, jit
from ..machine.lanes import aligned_zeros, whole_lanes
from ..machine.vectors import copy
from ..transitions import Steps, Transitions
from .run import Run, snapshot_times
from .step_size import StepSize, as_step_size

C = TypeVar("C", bound=type)
Data = Transitions | Stream
DIVERGED = 1e6  # times the largest reward or starting value


class Options(TypedDict, total=False):
    """What every prediction learner accepts besides its own settings."""

    w0: Any  # the first weights; by default zeros, or a network's own
    snapshots: Any  # how many to keep, evenly spaced (100), or a list of when
    limit: float | None  # the |v̂| at which the run has diverged


class Rule(Protocol):
    """One way to update the weights."""

    def update(self, data: Steps, t: int, v_hat: Any, w: np.ndarray, alpha: float) -> float:
        """Learn from transition t, changing w in place. Return the v̂(Sₜ) that was used."""


def rule(cls: C) -> C:
    """Mark a NamedTuple as a Rule. One that postpones updates to w makes them in `settle`."""

    def settle(self: Any, w: np.ndarray) -> None:
        """Nothing was postponed."""

    if not hasattr(cls, "settle"):
        cls.settle = settle  # type: ignore[attr-defined]
    return compiled(cls)


@jit
def _learn(
    rule: Any,
    data: Steps,
    v_hat: ValueFunction,
    w: np.ndarray,
    alpha: StepSize,
    span: tuple[int, int, int],
    limit: float,
    due: np.ndarray,
    snapshots: np.ndarray,
) -> int:
    """Run over a span of the data, keeping w after each step in `due`. Return where it stopped."""
    start, stop, earlier = span
    for k in range(len(due) + 1):
        pause = due[k] if k < len(due) else stop
        for t in range(start, pause):
            if not abs(rule.update(data, t, v_hat, w, alpha.at(earlier + t))) <= limit:
                rule.settle(w)
                return t
        if k < len(due):
            rule.settle(w)
            copy(snapshots[k], w)
        start = pause
    return stop


def learn(
    method: str,
    make_rule: Any,
    data: Data,
    x: Approximator,
    alpha: Any,
    *,
    looks_ahead: bool = False,
    cost: int = 1,
    w0: Any = None,
    snapshots: Any = None,
    limit: float | None = None,
    **unknown: Any,
) -> Run:
    """Apply a rule to each transition in turn.

    `make_rule` is the rule. One that `looks_ahead` sees whole episodes, and may be given as a
    function of the number of steps in view, called anew for each block.
    `cost` is roughly how many states one update visits.
    """
    validate.nothing_else(method, unknown)
    require_fit(data, x)
    alpha, wide = as_step_size("alpha", alpha), first_weights(x, w0)
    w = wide[: x.d]
    at = snapshot_times(snapshots, data.length, x.d)
    kept = np.empty((len(at), x.d))
    kept[0], k = w, 1
    given, scale = as_limit(x.limit if limit is None else limit), 1.0
    steps_done = units_done = 0
    pace, diverged_at = Pace(max(1, min(16_384, 10**8 // (cost * x.width)))), None

    for block, steps, v_hat, rows in tabulated(data, x, looks_ahead):
        if steps_done == 0 and w.any():
            scale = max(scale, _largest_value(v_hat, w, rows))
        scale = max(scale, block.largest_reward)
        bound = given or DIVERGED * scale
        rule = make_rule(len(block)) if callable(make_rule) else make_rule
        due, units_done = due_in(block, data.unit, at, units_done)
        for start, stop in pace.slices(0, len(block)):
            n = int(due.searchsorted(stop, "right"))
            span = (start, stop, steps_done)
            reached = _learn(rule, steps, v_hat, wide, alpha, span, bound, due[:n], kept[k:])
            if reached < stop:
                kept[k + due.searchsorted(reached, "right") :] = np.nan
                return Run(method, x, w, kept, at, data.unit, steps_done + reached + 1)
            due, k = due[n:], k + n
        steps_done += len(block)

    if not _largest_value(v_hat, w, rows) <= bound:  # the very last updates may have done it
        kept[-1], diverged_at = np.nan, steps_done
    return Run(method, x, w, kept, at, data.unit, diverged_at)


def due_in(block: Transitions, unit: str, at: np.ndarray, done: int) -> tuple[np.ndarray, int]:
    """After which of a block's steps the times `at` fall, and the units `done` at its end."""
    by_episodes = unit == "episodes"
    end = done + (len(block.ends) if by_episodes else len(block))
    due = at[at.searchsorted(done, "right") : at.searchsorted(end, "right")] - done
    return (block.ends[due - 1] if by_episodes else due), end


def tabulated(
    data: Data, x: Approximator, whole_episodes: bool
) -> Iterator[tuple[Transitions, Steps, Any, int]]:
    """Yield each block, its steps with states as rows of a table, v̂ on that, and its height."""
    if x.n_states:
        v_hat = x.function()
        for block in data.blocks(BLOCK if isinstance(data, Stream) else NEVER, whole_episodes):
            yield block, block.steps, v_hat, x.n_states
        return
    size = max(1, min(BLOCK // 4, ROWS_AT_ONCE // x.width))  # the table too should fit the cache
    for block in data.blocks(size, whole_episodes):
        steps, n = block.steps, len(block)
        # S′ is usually the next step's S, and then shares its row.
        differs = np.flatnonzero(steps.next_state[:-1] != steps.state[1:]) // x.n_dims
        apart = np.append(differs[np.diff(differs, prepend=-1) > 0], n - 1)
        rows = np.arange(n, dtype=np.int32)
        next_rows = rows + 1
        next_rows[apart] = n + np.arange(len(apart))
        states = np.concatenate([steps.state, steps.next_state.take(apart, axis=0)])
        steps = steps._replace(state=rows, next_state=next_rows)
        yield block, steps, x.function(states), len(states)


def require_fit(data: Any, x: Approximator) -> None:
    """Check that `x` has features for every state in `data`."""
    require_data(data)
    if data.n_dims != x.n_dims:
        have, want = (f"{n}-D" if n else "finite" for n in (data.n_dims, x.n_dims))
        raise ValueError(f"x is for {want} states, but data has {have} states.")
    if x.n_states and data.n_states > x.n_states:
        raise ValueError(
            f"x has rows for states 0 to {x.n_states - 1}, "
            f"but a state or next_state in data reaches {data.n_states - 1}."
        )


def require_trajectories(data: Any) -> None:
    """Returns and traces follow an episode from step to step, so it has to be in order."""
    require_data(data)
    if (t := data.first_gap) is not None:
        raise ValueError(
            f"last[{t}] is false, but next_state[{t}] is not state[{t + 1}]. "
            "This method follows episodes in order: mark the end of each in last."
        )


def require_endings(data: Data) -> None:
    """Offline updates wait for the end of an episode, so there has to be one."""
    if data.endless:
        raise ValueError(NEEDS_EPISODES)


def first_weights(x: Approximator, w0: Any) -> np.ndarray:
    """A private copy of the weights to start from, and then zeros to fill whole lanes."""
    w = aligned_zeros(whole_lanes(x.d))
    w[: x.d] = x.initial_weights() if w0 is None else validate.array("w0", w0, (x.d,))
    return w


def as_limit(limit: Any) -> float | None:
    """Check a limit. Even with an infinite one, an infinite v̂ has diverged."""
    if limit is None:
        return None
    return float(np.finfo(float).max) if limit == math.inf else validate.positive("limit", limit)


def require_data(data: Any) -> None:
    """Check the argument called `data`."""
    if not isinstance(data, Data):
        raise ValueError(
            "data must be experience from vfa.sample, vfa.stream or vfa.Transitions, "
            f"got a {type(data).__name__}."
        )


def _largest_value(v_hat: ValueFunction, w: np.ndarray, rows: int) -> float:
    return float(np.abs(evaluate(v_hat, w[None], np.arange(rows))).max())
