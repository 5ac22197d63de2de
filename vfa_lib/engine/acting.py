"""The loop of control: each run chooses an action, takes it, and learns."""

from typing import Any, NamedTuple

import numpy as np

from ..approximators.greedy import epsilon_greedy
from ..problems.base import GOES_ON, TERMINATED, Dynamics
from .agent import Agent, Call, begin, estimate, snapshot, update
from .machine.hints import seldom, short_loop
from .machine.jit import FromPython, PlainPython, compiled, jit, subroutine
from .machine.pointers import apart, at, get_state, put_state, view
from .machine.tables import Numbered
from .schedules import Schedule
from .tape import tape_of

# What a run does next, if not an action that it has already chosen.
CHOOSE, BEGIN, DONE = -1, -2, -3


@compiled
class Terms(NamedTuple):
    """The numbers that stay the same through a call."""

    gamma: float
    epsilon: Schedule
    time_limit: int
    steps: int
    patience: int  # the longest episode to wait for
    lag: int  # how many steps the rule has to see before it learns from the first
    commits: bool  # whether A′, chosen before the update, is the next action


@compiled
class Player(NamedTuple):
    """An Agent that acts. A state is given to it as its row in the table of features."""

    agent: Agent
    tapes: Any
    room: int  # steps on a tape
    actions: tuple[bool, ...]  # as long as they are many, to compile without loops over them
    waits: tuple[bool, ...]  # not empty if a step may wait on the tape for later ones
    terms: Terms
    log: np.ndarray  # each run's lengths of episodes, and then their returns
    totals: np.ndarray  # its sum of rewards at each snapshot

    def choose(self, k: int, s: int, u: float) -> int:
        """An ε-greedy action in s."""
        agent = self.agent
        run, n = agent.runs[np.uint64(k)], len(self.actions) or agent.q_hat.n_actions
        q = at(agent.q_next, k * n)
        for a in range(n):
            q[a] = estimate(agent, k, s, a)
            if not len(self.actions):
                short_loop(a)
        run.epsilon = self.terms.epsilon.at(run.steps)
        return epsilon_greedy(view(q, n), run.epsilon, u)

    def learn(
        self, call: Call, k: int, s: int, a: int, reward: float, s_next: int, a_next: int, end: int
    ) -> Any:
        """Take in a step. Say what the run does next, and if it needs a longer tape or log."""
        agent, terms, tape = self.agent, self.terms, tape_of(self.tapes, k)
        run = agent.runs[np.uint64(k)]
        run.steps, run.age = run.steps + 1, run.age + 1
        run.episode_reward, run.total_reward = (
            run.episode_reward + reward,
            run.total_reward + reward,
        )
        run.largest_reward = max(run.largest_reward, abs(reward))
        over = end != GOES_ON or run.age == terms.time_limit
        waits = len(self.waits) > 0
        last, i = over or run.steps == terms.steps, run.stop if waits else 0
        tape.state[i], tape.action[i], tape.reward[i], tape.last[i] = s, a, reward, last
        tape.next_state[i], tape.next_action[i] = s_next, a_next
        tape.discount[i] = 0.0 if end == TERMINATED else terms.gamma  # a time limit bootstraps
        first, stop = run.i if waits else 0, i + 1
        run.stop, run.end = stop, i

        while stop - first >= (1 if last or not waits else terms.lag):
            if seldom(run.begins):
                rest, kept = begin(agent, k, tape, True), apart(agent.memory, k, call.places)
                call.caller.look_back(call, agent, kept, k, tape, first, run.t, rest)
            if seldom(not update(call, agent, k, tape, first, run.t, True)):
                run.diverged_at, run.i = run.steps, stop
                return DONE, False
            first, run.t, run.begins = first + 1, run.t + 1, tape.last[first] if waits else last
        run.i = first
        if first == stop:
            run.i = run.stop = 0
        elif seldom(stop == self.room and first > 0):
            _rewind(tape, run)

        if seldom(over):
            self.log[0, k, run.episode], self.log[1, k, run.episode] = run.age, run.episode_reward
            run.episode, run.age, run.episode_reward = run.episode + 1, 0, 0.0
        if seldom((run.steps if run.by_steps else run.episode) == run.due):
            self.totals[k, run.taken] = run.total_reward
            snapshot(agent, k)
        if seldom((run.due < 0) | (run.age == terms.patience)):
            return DONE, False
        full = (waits and run.stop == self.room) or run.episode == self.log.shape[2]
        return BEGIN if over else a_next if terms.commits else CHOOSE, full


@compiled
class Moves(NamedTuple):
    """An entry for each run: where it is, and the step that it is taking."""

    state: np.ndarray
    row: np.ndarray  # of the table of features. Run k of n has the spare rows k, k + n, k + 2n, …
    action: np.ndarray  # or else CHOOSE, BEGIN or DONE
    reward: np.ndarray
    end: np.ndarray
    next_row: np.ndarray
    next_action: np.ndarray
    u: np.ndarray  # the random number that chooses it


def first_moves(n: int, blank: Any) -> Moves:
    """Those of n runs that have yet to begin, whose states are like `blank`."""
    (row, end, next_row, next_action), (reward, u) = np.zeros((4, n), np.int64), np.zeros((2, n))
    return Moves(
        np.array([blank] * n), row, np.full(n, BEGIN), reward, end, next_row, next_action, u
    )


@jit
def take_turns(
    dynamics: Dynamics,
    behaviour: Any,
    rngs: Any,
    blank: Any,
    moves: Moves,
    spare_rows: int,
    finder: Any,
    player: Any,
    call: Call,
    turns: int,
) -> int:
    """Give each run a step, `turns` times, or until all are done or one is full. Say how often.

    All the runs go through each stage together, so that the processor can overlap their waits.
    """
    states, row, action, reward, end = moves.state, moves.row, moves.action, moves.reward, moves.end
    next_row, next_action, u = moves.next_row, moves.next_action, moves.u
    n = len(action)
    for turn in range(turns):
        for k in range(n):
            a, rng, s = action[k], rngs[k], get_state(states, k, blank)
            if seldom(a == DONE):
                continue
            if seldom(a == BEGIN):
                s = dynamics.reset(rng)
                row[k] = finder.row_of(s, k)
            if behaviour is not None:
                a = behaviour.act(s, rng)
            elif a < 0:
                a = player.choose(k, row[k], rng.random())
            s, reward[k], end[k] = dynamics.step(s, a, rng)
            put_state(states, k, s)
            action[k], u[k] = a, rng.random()
        for k in range(n):
            spare = row[k] + n if row[k] + n < spare_rows else k
            next_row[k] = finder.row_of(get_state(states, k, blank), spare)
        for k in range(n):
            next_action[k] = player.choose(k, next_row[k], u[k])
        going, full = False, False
        for k in range(n):
            if action[k] != DONE:
                step = row[k], action[k], reward[k], next_row[k], next_action[k], end[k]
                action[k], filled = player.learn(call, k, *step)
                row[k], going, full = next_row[k], going or action[k] != DONE, full or filled
        if full or not going:
            return turn
    return turns


def in_python(finder: Any, player: Player, attempt: Any) -> tuple[Any, Any]:
    """With a problem in plain Python the loop runs uncompiled, but these calls are machine code."""
    quick = isinstance(finder, PlainPython | Numbered)
    compiled_player = FromPython(player, _choose, _learn, through=attempt)
    return finder if quick else FromPython(finder, _row_of), compiled_player


@jit
def _row_of(finder: Any, s: Any, spare: int) -> int:
    return finder.row_of(s, spare)


@jit
def _choose(player: Player, k: int, s: int, u: float) -> int:
    return player.choose(k, s, u)


@jit
def _learn(
    player: Player, call: Call, k: int, s: int, a: int, r: float, s_next: int, a_next: int, end: int
) -> Any:
    return player.learn(call, k, s, a, r, s_next, a_next, end)


@subroutine
def _rewind(tape: Any, run: Any) -> None:
    """Move the steps that are still waiting to the start of the tape."""
    for i in range(run.stop - run.i):
        j = run.i + i
        tape.state[i], tape.next_state[i] = tape.state[j], tape.next_state[j]
        tape.action[i], tape.next_action[i] = tape.action[j], tape.next_action[j]
        tape.reward[i], tape.discount[i] = tape.reward[j], tape.discount[j]
        tape.last[i] = tape.last[j]
        short_loop(i)
    run.i, run.stop = 0, run.stop - run.i
