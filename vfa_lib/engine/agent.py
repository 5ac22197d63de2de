"""A few runs of one rule, which take their steps in turn: all that they hold, and one update.

One run alone keeps the processor waiting, since each δ needs the last one's weights. Runs share
nothing that they change, so each gives the same bits whichever it is beside.
"""

from typing import Any, NamedTuple

import numpy as np

from ..approximators.greedy import probabilities
from .divergence import Limit, Watch
from .lazy import Owing, settle
from .machine.abreast import ABREAST, abreast
from .machine.hints import seldom, short_loop
from .machine.jit import PlainPython, compiled, helper
from .machine.kinds import define
from .machine.lanes import load, store
from .machine.pointers import apart, at, view
from .machine.tables import Pairs

WHOLE = (
    "i stop end begins",  # on its tape: the next step, how far it is filled, the episode's last
    "t off_policy diverged_at",  # t counts updates; off_policy is −1 if true, to mask an index
    "by_steps done taken due",  # in steps or in episodes: how far it is, and the next snapshot
    "pauses",  # at each snapshot, for Python to solve for w
    "n_live",
    "steps age episode",  # these are for control
)
REAL = "scale largest_reward epsilon episode_reward total_reward"
FIELDS = dict.fromkeys(" ".join(WHOLE).split(), np.int64) | dict.fromkeys(REAL.split(), np.float64)
OWED = -ABREAST  # where, from y, a lazy run has the number that its weights are owed
RUN = np.dtype((np.record, list(FIELDS.items())))


@compiled
class Agent(NamedTuple):
    """Each array has a row for each run."""

    window: int  # how many steps it sees at once, or 0 if it does not look ahead
    q_hat: Pairs
    runs: np.ndarray  # of RUN
    memory: np.ndarray  # w, then all that the rule keeps
    n: int  # the length of a vector, in whole lanes
    few: tuple[bool, ...]  # as long as those lanes are many, if that is part of the table's type
    afresh: np.ndarray  # what the end of the memory holds when an episode begins
    lazy: Any  # None; or where y is, and the lists of its live lanes
    abreast: tuple[bool, ...]  # not empty if each weight is a number for each of several α
    spare: np.ndarray
    q_next: np.ndarray
    limit: Limit | Watch
    at: np.ndarray
    snapshots: np.ndarray


@compiled
class Call(NamedTuple):
    """A rule with its keywords. It is apart from the Agent, whose code then serves every rule."""

    caller: Any
    settings: tuple[Any, ...]
    places: tuple[int, ...]  # where in the memory, after w, each thing that the rule keeps starts


class PythonCall(Call, PlainPython):
    """The same, for a rule that is not compiled."""


@helper
def owed(y: Any, wide: tuple[bool, ...]) -> Any:
    """A pointer to what a lazy run's weights are owed."""
    return abreast(at(y, OWED), wide)


def weights(memory: Any, lazy: Any, wide: tuple[bool, ...]) -> Any:
    """A run's w, to read."""
    return memory


define(weights, ..., None, ...)(lambda memory, lazy, wide: abreast(memory, wide))


@define(weights, ..., tuple, ...)
def _lazy_weights(memory: Any, lazy: Any, wide: tuple[bool, ...]) -> Any:
    y = at(memory, lazy[0])
    return Owing((abreast(memory, wide), y, owed(y, wide)[0]))


@helper
def estimate(agent: Agent, k: int, s: Any, a: Any) -> Any:
    """q̂(s, a) at run k's weights."""
    memory = at(agent.memory, k * agent.memory.shape[1])
    return agent.q_hat.value(weights(memory, agent.lazy, agent.abreast), s, a)


@helper
def update(call: Call, agent: Agent, k: int, tape: Any, i: int, t: int, acts: bool) -> bool:
    """Make run k's update number t, from step i. Return false, instead, if it has diverged."""
    run = agent.runs[np.uint64(k)]
    s, a = np.int64(tape.state[i]), np.int64(tape.action[i]) if acts else 0
    value = estimate(agent, k, s, a)
    if seldom(not agent.limit.allows(value, run.largest_reward, t + run.stop - i)):
        return False
    call.caller.update(call, agent, apart(agent.memory, k, call.places), k, tape, i, t, value)
    return True


@helper
def begin(agent: Agent, k: int, tape: Any, acts: bool) -> float:
    """Start on an episode, seen from run.i to run.end. Return the estimate after its last step."""
    run, size = agent.runs[np.uint64(k)], agent.memory.shape[1]
    memory = at(agent.memory, k * size)
    _forget(memory, agent.lazy, agent.abreast, run, k)
    for j in range(0, len(agent.afresh), 8):
        store(memory, size - len(agent.afresh) + j, load(agent.afresh, j))
        short_loop(j)
    if not agent.window:
        return 0.0
    s, a = np.int64(tape.next_state[run.end]), np.int64(tape.next_action[run.end]) if acts else 0
    return estimate(agent, k, s, a)


@helper
def _forget(memory: Any, lazy: Any, wide: tuple[bool, ...], run: Any, k: int) -> None:
    if lazy is not None and run.n_live and run.t:
        run.scale, row, y = 0.0, k * lazy[1].shape[1], at(memory, lazy[0])
        settle(abreast(memory, wide), y, owed(y, wide), run, at(lazy[1], row), at(lazy[2], row))


@helper
def snapshot(agent: Agent, k: int) -> None:
    """Keep run k's weights, and look up when that is next due."""
    run, (_, most, d, _) = agent.runs[np.uint64(k)], agent.snapshots.shape
    out = at(abreast(at(agent.snapshots, 0), agent.abreast), (k * most + run.taken) * d)
    w = weights(at(agent.memory, k * agent.memory.shape[1]), agent.lazy, agent.abreast)
    for j in range(0, d, 8):  # what this writes past d is in the next snapshot's place, or spare
        store(out, j, load(w, j))
        short_loop(j)
    run.taken += 1
    run.due = agent.at[k, run.taken]


@helper
def chances(agent: Agent, k: int) -> Any:
    """The probability of each next action, in run k."""
    n = agent.q_hat.n_actions
    pi = at(agent.q_next, len(agent.runs) * n)  # the row after the runs'
    probabilities(view(at(agent.q_next, k * n), n), agent.runs[k].epsilon, view(pi, n))
    return pi
