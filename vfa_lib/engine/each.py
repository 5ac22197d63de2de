"""`alpha=vfa.each(…)`: a run for each of many step sizes, on the same data."""

from typing import Any

import numpy as np

from .. import validate
from .machine.abreast import ABREAST
from .results import Run
from .running import Job
from .schedules import Each


def for_each_alpha(alphas: Each, job: Job, work: Any, items: list[Any], alone: bool) -> list[Any]:
    """For each α, a Run for each item. The other arguments are those of `Job.run`.

    They go abreast if that pays, and the rule allows. An α that may have diverged is run again.
    """
    validate.count("the number of runs", len(alphas.values) * len(items), 1, validate.MAX_RUNS)
    found = []
    for first in range(0, len(alphas.values), ABREAST):
        some = alphas.values[first : first + ABREAST]
        pays, done = _pays(job, items, len(some)), {}
        if pays and (together := job.with_alpha(Each(some)).run(work, items, alone)):
            sound = np.flatnonzero(~np.isnan([runs.w[: len(some), 0] for runs in together]).any(0))
            by_alpha = list(zip(*map(_rows, together), strict=True))
            done = {j: list(by_alpha[j]) for j in sound.tolist()}
        for j, alpha in enumerate(some):
            found.append(done.get(j) or job.with_alpha(alpha).run(work, items, alone))
    return found


def _pays(job: Job, items: list[Any], alphas: int) -> bool:
    """Whether this many step sizes are worth trying abreast."""
    x = job.q_hat.x
    # What else a rule keeps usually depends on α, and Numba can take minutes to refuse that.
    if not (job.q_hat.linear and job.rule.kept.keys() <= {"E"}):
        return False
    if any(len(times) * x.d > min(max(data.length, 2**14), 10**6) for data, times, _ in items):
        return False  # the time would go on sorting out their snapshots
    return alphas >= min(10, 2 + x.inputs.width / 5)  # single runs that take as long as sixteen


def _rows(runs: Run) -> list[Run]:
    """Each of the runs that went abreast. This is many times quicker than `replace`."""
    rows = []
    for w, snapshots in zip(runs.w, runs.snapshots, strict=False):
        rows.append(run := object.__new__(Run))
        object.__setattr__(run, "__dict__", dict(runs.__dict__, w=w, snapshots=snapshots))
    return rows
