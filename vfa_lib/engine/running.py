"""Running a rule many times: in groups, on all cores, the quickest way that is right."""

import copy
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import validate
from ..approximators.action_values import ActionValues
from .agent import update
from .calls import Way
from .divergence import NoLimit, as_limit
from .group import Group, Retry
from .machine.abreast import ABREAST
from .machine.interrupts import cancelled
from .machine.jit import is_compiling
from .machine.outside import reason
from .rules import Rule
from .schedules import Each, Schedule
from .sweep import cores, on_threads
from .tape import COLUMNS, Tapes

TURNS = 4  # runs in a group: enough to keep the processor busy
MANY_TURNS = 12  # more only save setting up groups
WORTH_THREADS = 2_000_000  # steps × features; less takes about as long as starting them
CACHE = 2**17  # numbers; a group whose vectors are larger has fewer runs


class Job:
    """What all the runs of one call share."""

    def __init__(
        self, rule: Rule, q_hat: ActionValues, w0: Any, limit: Any, threads: Any, recorded: int = 0
    ) -> None:
        """`recorded` counts the steps of all the runs, if each is in memory as a loop reads it."""
        self.rule, self.q_hat, self.turns = rule, q_hat, MANY_TURNS if recorded else TURNS
        self.plans: dict[Way, Any] = {}
        self.w0 = q_hat.initial_weights() if w0 is None else validate.array("w0", w0, (q_hat.d,))
        usual = None if q_hat.n_states else q_hat.x.inputs.usual
        first_value = float(np.abs(q_hat(self.w0, usual)).max()) if self.w0.any() else 0.0
        self.limit = as_limit(q_hat.x.limit if limit is None else limit, first_value)
        if "w" not in rule.needs:
            self.limit = NoLimit()  # type: ignore[assignment]
        if threads is None:
            width = max(8, getattr(q_hat.x, "n_active", 0) or q_hat.d)
            brief = 0 < recorded * width < WORTH_THREADS
            threads = 1 if brief or cancelled.get() else cores()  # a sweep has the cores busy
        self.threads = validate.count("threads", threads, 1, 1024)

    def with_alpha(self, alpha: float | Each) -> "Job":
        """The same job at another step size, or at several abreast."""
        job, setting = copy.copy(self), alpha if isinstance(alpha, Each) else Schedule(alpha)
        job.rule, job.plans = copy.copy(self.rule), {}
        job.rule.settings = self.rule.settings | {"alpha": setting}
        return job

    def group(self, way: Way, times: list[np.ndarray], spare_rows: int, pasts: Any = ()) -> Group:
        """Runs that are ready for their first step."""
        group = Group(
            self.rule, way, self.q_hat, self.w0, self.limit, times, spare_rows, self.plans
        )
        for k, past in enumerate(pasts):
            if past is not None:
                group.resume(k, past)
        return group

    def run(self, work: Callable[..., list[Any]], items: Sequence[Any], alone: bool) -> Any:
        """A result for each item, from `work(job, way, some items)`. Those that are `alone` wait.

        It is None if the rule was to go abreast, and cannot.
        """
        refusal: Any = None
        for way in self._ways():
            if self.rule.abreast and way in (Way.ARRAYS, Way.PYTHON):
                return None
            try:
                results = self._in_groups(work, way, items, alone or way is Way.PYTHON)
                if way is Way.ARRAYS and not self.rule.is_ours:
                    self._try_shapes()
            except Retry as retry:
                refusal = retry.__cause__
                if way is Way.ARRAYS and self.rule.is_ours:
                    raise refusal from None  # the fault is in the problem, or in the features
            except Exception as error:
                if (blamed := self.rule.blame(error)) is error:
                    raise
                raise blamed from None
            else:
                break
        if way is Way.PYTHON and refusal:
            why = f" ({told})" if (told := reason(refusal)) else ""
            message = f"{self.rule.method} cannot be compiled{why}, so it ran as plain Python."
            warnings.warn(message + " That is right, but about 1,000 times slower.", stacklevel=4)
        return results

    def _ways(self) -> Any:
        if is_compiling():
            if "E" in self.rule.kept and not self.rule.own_trace and self.q_hat.linear:
                yield from [Way.LAZY] * bool(self.q_hat.x.n_active and not self.rule.matrices)  # type: ignore[attr-defined]
            yield Way.VECTORS
            yield Way.ARRAYS
        yield Way.PYTHON

    def _in_groups(self, work: Any, way: Way, items: Sequence[Any], alone: bool) -> list[Any]:
        threads = 1 if alone else min(self.threads, len(items))
        size = self.q_hat.d * (ABREAST if self.rule.abreast else 1)
        size += sum(self.q_hat.d**each.axes for each in self.rule.kept.values())
        size += self.q_hat.d * sum(self.rule.waiting.values())
        most = 1 if alone else max(1, min(self.turns, CACHE // size))
        n = min(len(items), -(-len(items) // (most * threads)) * threads)
        each, extra = divmod(len(items), n)  # the larger go first, so that threads end together
        starts = [j * each + min(j, extra) for j in range(n + 1)]
        groups = [items[start:stop] for start, stop in itertools.pairwise(starts)]
        if threads == 1:
            return [result for group in groups for result in work(self, way, group)]
        found = on_threads(
            work, [{"job": self, "way": way, "some": group} for group in groups], threads
        )
        return [result for results in found for result in results]

    def _try_shapes(self) -> None:
        """Numba lets `a += b` pass where NumPy refuses their shapes. So let NumPy see two steps."""
        if "print" in self.rule.function.__code__.co_names:  # it would show them
            return
        group, tapes = self.group(Way.PYTHON, [np.arange(2)], 1), Tapes(1)
        made_up = {name: np.zeros(2) for name in COLUMNS} | {"last": np.arange(2)}
        tapes.load(0, **made_up | dict.fromkeys(["reward", "discount", "ratio"], np.ones(2)))
        group.runs["stop"], group.runs["end"] = 2, 1
        try:
            with np.errstate(all="ignore"):
                for i in range(2):
                    update(group.call, group.agent, 0, tapes.tapes[0], i, i, self.rule.acts)
        except ValueError as error:
            raise Retry from error
        except Exception:  # perhaps the made-up steps' fault; compiled code will see any other
            return
