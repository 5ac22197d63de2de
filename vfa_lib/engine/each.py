"""`alpha=vfa.each(…)`: a run for each of many step sizes, on the same data."""

import math
from typing import Any

from .. import validate
from .machine.abreast import ABREAST
from .results import Run
from .running import Job
from .schedules import Each


def for_each_alpha(alphas: Each, job: Job, work: Any, items: list[Any], alone: bool) -> list[Any]:
    """For each α, a Run for each item. The other arguments are those of `Job.run`.

    They go abreast if the rule allows. Otherwise, and where one may have diverged, it runs by itself.
    """
    validate.count("the number of runs", len(alphas.values) * len(items), 1, validate.MAX_RUNS)
    found = []
    for first in range(0, len(alphas.values), ABREAST):
        some = alphas.values[first : first + ABREAST]
        together = job.with_alpha(Each(some)).run(work, items, alone) or [None] * len(items)
        for alpha, runs in zip(some, zip(*map(_apart, together)), strict=False):
            missing = [item for item, each in zip(items, runs, strict=True) if each is None]
            redone = iter(job.with_alpha(alpha).run(work, missing, alone) if missing else ())
            found.append([each or next(redone) for each in runs])
    return found


def _apart(runs: Run | None) -> list[Run | None]:
    """The runs that went abreast, each of which has a row of the weights. NaN marks one to redo."""
    if runs is None:
        return [None] * ABREAST
    found: list[Run | None] = []
    for w, snapshots in zip(runs.w, runs.snapshots, strict=True):
        vars(run := Run.__new__(Run)).update(vars(runs), w=w, snapshots=snapshots)  # a quick copy
        found.append(None if math.isnan(w[0]) else run)
    return found
