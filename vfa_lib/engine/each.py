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

    They go abreast if that pays, and the rule allows. An α that may have diverged is run again.
    """
    validate.count("the number of runs", len(alphas.values) * len(items), 1, validate.MAX_RUNS)
    found = []
    for first in range(0, len(alphas.values), ABREAST):
        some = alphas.values[first : first + ABREAST]
        # What else a rule keeps usually depends on α, and Numba can take minutes to refuse that.
        pays = len(some) >= _cost(job.q_hat.x, items) and job.rule.kept.keys() <= {"E"}
        together = job.with_alpha(Each(some)).run(work, items, alone) if pays else None
        for j, alpha in enumerate(some):
            if together and not any(math.isnan(runs.w[j, 0]) for runs in together):
                found.append([_row(runs, j) for runs in together])
            else:
                found.append(job.with_alpha(alpha).run(work, items, alone))
    return found


def _cost(x: Any, items: list[Any]) -> float:
    """Roughly how many single runs take as long as sixteen abreast."""
    if any(len(times) * x.d > min(max(data.length, 2**14), 10**6) for data, times, _ in items):
        return math.inf  # the time would go on sorting out their snapshots
    return min(10, 2 + x.inputs.width / 5)


def _row(runs: Run, j: int) -> Run:
    """One of the runs that went abreast. This is several times quicker than `replace`."""
    run = Run.__new__(Run)
    vars(run).update(vars(runs), w=runs.w[j], snapshots=runs.snapshots[j])
    return run
