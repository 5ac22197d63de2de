"""`learn`: any rule, applied to each transition of some experience."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np

from ..approximators.action_values import ActionValues
from ..approximators.features import as_approximator
from ..experience.data import Data, as_rows, each_of, require_fit, require_trajectories
from ..experience.sampling import BLOCK, NEVER, Stream
from . import supplies
from .agent import Agent, Call, begin, snapshot, update
from .calls import Way
from .machine.hints import seldom
from .machine.jit import jit
from .machine.tables import fill_rows, pairs
from .results import Run, snapshot_times
from .rules import Rule
from .running import Job
from .sweep import one_blas_thread
from .tape import Tapes, tape_of

TABLE = 250_000  # numbers in the features of a group's continuous states, so as to fit the cache


class Options(TypedDict, total=False):
    """What every prediction learner passes on to `learn`."""

    w0: Any
    snapshots: Any
    limit: float | None
    threads: int | None


def learn(
    rule: Callable[..., Any],
    data: Data | Sequence[Data],
    x: Any,
    /,
    *,
    w0: Any = None,
    snapshots: Any = None,
    limit: float | None = None,
    threads: int | None = None,
    method: str | None = None,
    solve: Callable[..., Any] | None = None,
    **keywords: Any,
) -> Any:
    """Call `rule` on each transition of `data`, and return the Run; or, for a list, a Run for each.

    The rule changes `w` in place. Its parameters are matched by name: each step supplies `x`,
    `reward`, `discount`, `x_next`, `rho`, `last` and a trace `E`, among others, and `keywords`
    supply the rest. `vfa.vector()` and `vfa.number()` give it more to keep.

    `x` is the approximator, and `w0` its first weights. `snapshots` is how many copies of w to
    keep on the way (100), or a list of when. A run has diverged once |v̂| passes `limit`. `method`
    names it in pictures. The runs of a list share `threads`, by default one for each core.

    A rule may just add things up, as least squares does. Then `solve` is a function of what it
    keeps, matched by name, that gives w at each snapshot.
    """
    x, datasets = as_approximator(x), each_of(data)
    q_hat = ActionValues(x, 1)
    job = Job(Rule(rule, q_hat, False, method, keywords), q_hat, w0, limit, threads)
    solver = None if solve is None else job.rule.solver(solve)
    for each in datasets:
        require_fit(each, x)
        if job.rule.follows_episodes:
            require_trajectories(each)
        if each.off_policy and not job.rule.needs & supplies.RATIOS:
            raise ValueError(f"data must be on-policy for {job.rule.method}, which has no rho.")
    times = {n: snapshot_times(snapshots, n, x.d) for n in {each.length for each in datasets}}
    alone = any(each.is_plain for each in datasets)
    with one_blas_thread() if solver or job.rule.waiting else contextlib.nullcontext():
        runs = job.run(lambda way, some: _learn(job, way, some, times, solver), datasets, alone)
    return runs[0] if isinstance(data, Data) else runs


@jit
def _take_turns(call: Call, agent: Agent, tapes: Any, episodic: bool, turns: int) -> int:
    """Give each run a step, `turns` times, or until one has used up its tape. Say how often."""
    runs, done, used_up = agent.runs, 0, False
    while done < turns and not used_up:
        n = turns - done  # how many turns will pass with no more to do than the rule
        for k in range(len(runs)):
            run, tape = runs[k], tape_of(tapes, k)
            if run.i < run.stop:
                if run.i > run.end:
                    end = run.i if episodic else run.stop - 1
                    while not tape.last[end] and end < run.stop - 1:
                        end += 1
                    run.end = end
                    if run.begins:
                        rest = begin(agent, k, tape, False)
                        call.caller.look_back(call, agent, k, tape, run.i, run.t, rest)
                n = min(n, run.end + 1 - run.i, run.due - run.done if run.by_steps else n)

        for ahead in range(n):
            for k in range(len(runs)):
                run = runs[k]
                if seldom(run.i == run.stop):
                    continue
                if seldom(not update(call, agent, k, tape_of(tapes, k), ahead, False)):
                    run.diverged_at, run.stop, used_up = run.t + ahead + 1, run.i, True

        for k in range(len(runs)):
            run = runs[k]
            if run.i < run.stop:
                run.i, run.t = run.i + n, run.t + n
                run.begins = tape_of(tapes, k).last[run.i - 1]
                run.done += n if run.by_steps else run.begins
                if run.done == run.due:
                    snapshot(agent, k)
                    used_up |= run.pauses != 0
                used_up |= run.i == run.stop
        done += n
    return done - used_up


def _learn(
    job: Job, way: Way, datasets: list[Data], times: dict[int, np.ndarray], solver: Any
) -> list[Run]:
    x, rule, n = job.q_hat.x, job.rule, len(datasets)
    size = BLOCK // n if x.n_states else max(1, min(BLOCK // 4, TABLE // (n * x.inputs.width)))
    group = job.group(way, [times[data.length] for data in datasets], 2 * size * n * bool(x.n_dims))
    runs, tapes = group.runs, Tapes(n)
    runs["by_steps"] = [data.unit != "episodes" for data in datasets]
    runs["off_policy"] = [-data.off_policy for data in datasets]
    runs["pauses"], solved = solver is not None, np.ones(n, int)
    whole = [x.n_states and not isinstance(data, Stream) for data in datasets]
    sources = {
        k: data.blocks(NEVER if whole[k] else size, rule.looks_ahead)
        for k, data in enumerate(datasets)
    }
    held: dict[int, Any] = {}  # each run's block

    def load(k: int) -> None:
        steps = held[k].steps
        columns = {
            "reward": steps.reward,
            "discount": steps.discount,
            "last": steps.last.view("u1"),
        }
        columns |= {"state": steps.state, "next_state": steps.next_state}
        if x.n_dims:
            states, rows, next_rows = as_rows(steps)
            first = k * (group.agent.q_hat.n_states // n)
            fill_rows(group.finder, states, first)
            columns |= {"state": first + rows, "next_state": first + next_rows}
        if len(steps.ratio) or "rhos" in rule.needs:
            columns["ratio"] = steps.ratio if len(steps.ratio) else np.ones(len(steps.reward))
        tapes.load(k, **columns, **{"G": np.empty(len(steps.reward))} if rule.G else {})

    episodic = rule.follows_episodes or not runs["by_steps"].all()
    given = tapes.tapes if way is Way.PYTHON else tapes.addresses
    take_turns = group.attempt(_take_turns.ready, group.call, group.agent, given, episodic, 1)
    while True:
        for k in np.flatnonzero(runs["taken"] > solved).tolist() if solver else ():
            group.set_weights(k, solver(group.kept(k)))
            solved[k] += 1
        for k in [k for k in sources if runs["i"][k] == runs["stop"][k]]:
            if x.n_dims and rule.waiting and k in held:
                group.kept(k)  # which settles the matrices, before these rows are used again
            if runs["diverged_at"][k] or (block := next(sources[k], None)) is None:
                del sources[k]
                continue
            held[k], runs["i"][k], runs["stop"][k], runs["end"][k] = block, 0, len(block), -1
            runs["largest_reward"][k] = max(runs["largest_reward"][k], block.largest_reward)
            if x.n_dims and 2 * len(block) * n > group.agent.q_hat.n_states:  # a long episode
                q_hat, group.finder = pairs(job.q_hat, 4 * len(block) * n)
                group.agent = group.agent._replace(q_hat=q_hat)
                for other in held:
                    load(other)
            load(k)
        if not sources:
            break
        group.pace.repeat(
            lambda turns: group.attempt(take_turns, group.call, group.agent, given, episodic, turns)
        )
    last_states = [block.steps.state[-1] for block in held.values()]
    return [
        Run(x=x, unit=data.unit, **fields)
        for data, fields in zip(datasets, group.results(last_states), strict=True)
    ]
