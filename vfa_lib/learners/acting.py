"""The loop that every control method runs in: act, and hand the step to a prediction rule.

The rule takes a state–action pair for a state, and so what it learns is q̂.
"""

from typing import Any, NamedTuple, TypedDict

import numpy as np

from .. import validate
from ..approximators.action_values import ActionValues, Pairs, epsilon_greedy
from ..experience import (
    LONGEST_EPISODE,
    NEEDS_EPISODES,
    NEVER,
    budget,
    may_never_end,
    require_episodes_end,
    require_patience,
)
from ..machine.interrupts import Pace
from ..machine.jit import FromPython, PlainPython, compiled, jit
from ..machine.vectors import copy
from ..policies import Uniform, as_policy
from ..problems.base import GOES_ON, TERMINATED, Dynamics, Problem
from ..problems.custom import PythonDynamics
from ..transitions import MAX_STEPS, Steps, blank_steps
from .control_run import ControlRun
from .loop import DIVERGED, as_limit, first_weights
from .run import snapshot_times
from .step_size import StepSize, as_step_size
from .traces import new_trace


class Options(TypedDict, total=False):
    """What every control learner accepts besides its own settings."""

    epsilon: Any  # the chance of a random action: a number (0.1), or a schedule from vfa.decaying
    episodes: int | None  # how long to learn (500 episodes), or else
    steps: int | None
    seed: int
    w0: Any  # the last three are as in prediction
    snapshots: Any
    limit: float | None


class Settings(NamedTuple):
    """The numbers that stay the same through a run."""

    alpha: StepSize
    epsilon: StepSize
    gamma: float
    greedy_target: bool  # bootstrap from the best next action, whichever is taken
    follows_behaviour: bool
    time_limit: int
    steps: int
    by_steps: bool
    limit: float  # the |q̂| at which the run has diverged ...
    limit_per_reward: float  # ... unless this times a reward is more


class Log(NamedTuple):
    """What a run keeps."""

    lengths: np.ndarray
    returns: np.ndarray
    due: np.ndarray  # when to take each snapshot
    snapshots: np.ndarray


@compiled
class Actor(NamedTuple):
    """Chooses by q̂, with any updates that the trace E has postponed."""

    q_hat: Pairs
    E: Any
    q: np.ndarray  # room for each action's value
    q_of_y: np.ndarray

    def choose(self, w: np.ndarray, row: int, epsilon: float, u: float) -> int:
        self.q_hat.each_value(w, row, self.q)
        owed, y = self.E.postponed()
        if owed:
            self.q_hat.each_value(y, row, self.q_of_y)
            for a in range(len(self.q)):
                self.q[a] += owed * self.q_of_y[a]
        return epsilon_greedy(self.q, epsilon, u)


@jit
def act_and_learn(
    dynamics: Dynamics,
    behaviour: Any,
    rows: Any,
    actor: Actor,
    rule: Any,
    w: np.ndarray,
    data: Steps,
    log: Log,
    how: Settings,
    progress: tuple[Any, ...],
    stop: int,
    rng: np.random.Generator,
) -> tuple[bool, tuple[Any, ...]]:
    """Go on to step `stop`, or until the log is full. Say if it diverged, and how far it got."""
    t, age, episode, kept, limit, s, row, a, total = progress
    q_hat, whole_episodes = actor.q_hat, hasattr(rule, "G")  # a return needs its episode's end
    while t < stop and episode < len(log.lengths):
        # Choose A.
        epsilon = how.epsilon.at(t)
        if age == 0:
            s, total = dynamics.reset(rng), 0.0
            row = rows.row_of(s, 0)
        if how.follows_behaviour:
            a = int(behaviour.act(s, rng))
            if not 0 <= a < len(actor.q):
                raise ValueError("behaviour chose an action that the problem does not have.")
        elif age == 0 or how.greedy_target:  # otherwise it is the last step's A′
            a = actor.choose(w, row, epsilon, rng.random())
        k = age if whole_episodes else 0
        data.state[k] = q_hat.pair(row, a)

        # Take it, see R and S′, and choose A′.
        s, reward, end = dynamics.step(s, a, rng)
        t, age, total = t + 1, age + 1, total + reward
        row = rows.row_of(s, age if whole_episodes else age & 1)
        a = actor.choose(w, row, 0.0 if how.greedy_target else epsilon, rng.random())
        over = end != GOES_ON or age == how.time_limit
        last = over or t == how.steps
        data.reward[k], data.next_state[k], data.last[k] = reward, q_hat.pair(row, a), last
        data.discount[k] = 0.0 if end == TERMINATED else how.gamma  # a time limit still bootstraps

        # Learn: from this step, or at the end from each step of the episode.
        limit = max(limit, how.limit_per_reward * abs(reward))
        if last or not whole_episodes:
            for i in range(k + 1):
                if not abs(rule.update(data, i, q_hat, w, how.alpha.at(t - 1 - k + i))) <= limit:
                    rule.settle(w)
                    return True, (t, age, episode, kept, limit, s, row, a, total)

        if over:
            log.lengths[episode], log.returns[episode] = age, total
            age, episode = 0, episode + 1
        if log.due[kept] == (t if how.by_steps else episode):
            rule.settle(w)
            copy(log.snapshots[kept], w)
            kept += 1
    return False, (t, age, episode, kept, limit, s, row, a, total)


# With anything in plain Python the loop above runs uncompiled, but these calls are machine code.
@jit
def _row_of(rows: Any, s: Any, spare: int) -> int:
    return rows.row_of(s, spare)


@jit
def _choose(actor: Actor, w: np.ndarray, row: int, epsilon: float, u: float) -> int:
    return actor.choose(w, row, epsilon, u)


@jit
def _update(rule: Any, data: Steps, t: int, q_hat: Pairs, w: np.ndarray, alpha: float) -> float:
    return rule.update(data, t, q_hat, w, alpha)


def control(
    method: str,
    make_rule: Any,
    problem: Problem,
    q: ActionValues,
    alpha: Any,
    *,
    E: Any = None,
    greedy_target: bool = False,
    behaviour: Any = None,
    epsilon: Any = 0.1,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    w0: Any = None,
    snapshots: Any = None,
    limit: float | None = None,
    **unknown: Any,
) -> ControlRun:
    """Act ε-greedily, or by `behaviour`, and apply a rule, whose trace is `E`, to each step.

    A rule that needs whole episodes is given as a function of the number of steps in view.
    """
    validate.nothing_else(method, unknown)
    unit, length = budget(500 if episodes is None and steps is None else episodes, steps)
    by_steps, whole_episodes = unit == "steps", callable(make_rule)
    if behaviour is not None and not greedy_target:
        raise ValueError(f"behaviour cannot be given to {method}, which learns on-policy.")
    policy = Uniform(1) if behaviour is None else as_policy(behaviour, problem, "behaviour")
    if whole_episodes and may_never_end(problem):
        raise ValueError(NEEDS_EPISODES)
    if not by_steps:
        require_episodes_end(problem, behaviour if isinstance(behaviour, np.ndarray) else None)
    waits = problem.time_limit is None and (whole_episodes or not by_steps)
    w = first_weights(q, w0)[: q.d]  # type: ignore[arg-type]
    rng, dynamics = validate.generator(seed), problem.simulator()
    given = as_limit(q.x.limit if limit is None else limit)
    how = Settings(
        as_step_size("alpha", alpha),
        _as_epsilon(epsilon),
        problem.gamma,
        greedy_target,
        behaviour is not None,
        problem.time_limit or NEVER,
        length if by_steps else NEVER,
        by_steps,
        given or DIVERGED * max(1.0, _largest_value(q, w, problem) if w.any() else 0.0),
        0.0 if given else DIVERGED,
    )
    # Fewer snapshots than in prediction: a hundred of a tile coding would cost as much as learning.
    at = snapshot_times(
        min(100, 10_000 // q.d + 1) if snapshots is None else snapshots, length, q.d
    )
    room = min(length, 1024)
    log = Log(np.empty(room, np.int64), np.empty(room), at, np.empty((len(at), q.d)))
    log.snapshots[0] = w
    E = new_trace(0, False) if E is None else E
    q_hat, rows, data = _buffers(q, 256 if whole_episodes else 1)
    diverged, progress = False, (0, 0, 0, 1, how.limit, problem.blank_state, 0, 0, 0.0)
    t, age, episode, kept, bound = progress[:5]
    plain = any(isinstance(part, PlainPython) for part in (dynamics, rows, policy))
    if plain and not isinstance(dynamics, PlainPython):  # so that every state has the same type
        dynamics = PythonDynamics(dynamics, problem.n_states, len(problem.low))
    pace = Pace(16 if plain else max(1, min(65_536, 10**7 // (q.x.width * q.n_actions))))

    while kept < len(at) and not diverged:
        require_patience(problem, age if waits else 0)
        if episode == len(log.lengths):
            room = min(2 * episode, length)
            log = Log(np.resize(log.lengths, room), np.resize(log.returns, room), *log[2:])
        if whole_episodes and age == len(data.reward):
            q_hat, rows, data = _buffers(q, 4 * age, rows, data)
        rule = make_rule(len(data.reward)) if whole_episodes else make_rule
        agent: tuple[Any, Any, Any] = rows, Actor(q_hat, E, *np.zeros((2, q.n_actions))), rule
        if plain:
            agent = (
                FromPython(rows, _row_of),
                FromPython(agent[1], _choose),
                FromPython(rule, _update),
            )
        ahead = len(data.reward) if whole_episodes else NEVER
        ahead = min(ahead, LONGEST_EPISODE if waits else NEVER) - age
        for _, stop in pace.slices(t, min(t + ahead, how.steps)):
            diverged, progress = act_and_learn(
                dynamics, policy, *agent, w, data, log, how, progress, stop, rng
            )
            t, age, episode, kept, bound = progress[:5]
            if diverged or episode == len(log.lengths):
                break

    if not diverged and not (
        _largest_value(q, w, problem) <= bound if q.n_states else np.isfinite(w).all()
    ):
        diverged, kept = True, kept - 1  # the very last updates may have done it
    log.snapshots[kept:] = np.nan
    lengths, returns = log.lengths[:episode], log.returns[:episode]
    return ControlRun(
        method, q, w, log.snapshots, at, unit, t if diverged else None, lengths, returns
    )


def _buffers(
    q: ActionValues, n: int, old_rows: Any = None, old_data: Any = ()
) -> tuple[Pairs, Any, Steps]:
    """Room for n steps and the features of their states, keeping the episode so far."""
    validate.count("the steps of an episode held in memory", n, 1, MAX_STEPS)
    q_hat, rows = q.scratch(n + 1)
    pairs = np.zeros((2, n), np.int64)
    data = blank_steps(n)._replace(state=pairs[0], next_state=pairs[1])
    for new, old in zip(data, old_data, strict=False):
        new[: len(old)] = old
    if hasattr(old_rows, "table"):
        rows.table[: len(old_rows.table)] = old_rows.table
    return q_hat, rows, data


def _as_epsilon(epsilon: Any) -> StepSize:
    schedule = epsilon if isinstance(epsilon, StepSize) else StepSize(epsilon)
    return schedule._replace(first=validate.fraction("epsilon", schedule.first))


def _largest_value(q: ActionValues, w: np.ndarray, problem: Problem) -> float:
    """The largest |q̂|: of all finite states, or of a usual continuous one."""
    states = None if q.n_states else np.clip(0.0, problem.low, problem.high)
    return float(np.abs(q(w, states)).max())
