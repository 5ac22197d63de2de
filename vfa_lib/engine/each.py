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
    shared: Any = {"kept": runs.kept, "progress": runs.progress, "ran_on": runs.ran_on}
    rows = zip(runs.w, runs.snapshots, np.isnan(runs.w[:, 0]).tolist(), strict=True)
    return [
        None if redo else Run(runs.method, runs.x, w, snapshots, runs.at, runs.unit, **shared)
        for w, snapshots, redo in rows
    ]
