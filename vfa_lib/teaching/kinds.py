"""The kinds of exercise, and how each judges an answer."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import takewhile
from string import Formatter
from typing import Any, Self

import numpy as np

from vfa_lib.teaching.diagnosis import Case, Diagnosis, Finding
from vfa_lib.teaching.guard import Outcome, run_guarded
from vfa_lib.teaching.mistakes import CHANGED, NOT_IN_PLACE, SLIPS, Mistake
from vfa_lib.teaching.model import Model
from vfa_lib.teaching.repair import repair
from vfa_lib.teaching.values import DIFFERENT, compare, show, show_case, was_changed
from vfa_lib.teaching.verdict import NOT_ATTEMPTED, Verdict, Wrong

Rule = Callable[..., Any]

# The student's cases never change, so that a message stays put while they debug.
PRACTICE_SEED = 0
# A grader's machine may be slower than the student's.
GRADING_PATIENCE = 4


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """What all kinds share. `name` is the answer's name in the notebook, unique in the course."""

    name: str = field(kw_only=False)
    points: int
    hints: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Written(Exercise):
    """An answer in words. A person marks it, by the model answer and rubric in solutions/."""


@dataclass(frozen=True, kw_only=True)
class Checked(Exercise):
    """An answer that is a function, called on `repeats` cases of each of `sizes`, smallest first.

    `cases(rng, size)` gives the arguments by name, in the order of the function's signature.
    A call may work for `seconds`. It must leave its arguments alone, but for those named
    `in_place`, which are then its result, after any others that it `returns`. `sets` adds the
    `mistakes` of the chapters so far.

    `given` holds the numbers that are in the question's text. `fresh(rng)` draws others for a
    handout, which `wording` puts into words: <<x[0]>> there stands for given["x"][0].
    """

    cases: Callable[[np.random.Generator, int], Case] = lambda rng, size: {}
    sizes: Sequence[int] = (1,)
    repeats: int = 1
    seconds: float = 0.6
    in_place: Sequence[str] = ()
    returns: bool = False
    mistakes: Sequence[Mistake] = tuple(SLIPS)
    given: Case = field(default_factory=dict)
    fresh: Callable[[np.random.Generator], Any] | None = None
    wording: str = ""

    def with_numbers(self, given: Case | None) -> Self:
        """The exercise as a handout set it."""
        if given is not None and not (
            isinstance(given, dict) and given.keys() == self.given.keys()
        ):
            raise ValueError(f"given does not fit {self.name}. Copy it again from the handout.")
        return self if given is None else replace(self, given={k: given[k] for k in self.given})

    def worded(self) -> str:
        """`wording`, with the numbers in it."""

        def number(place: re.Match[str]) -> str:
            value = Formatter().get_field(place[1], (), self.given)[0]
            return show(tuple(value) if isinstance(value, list) else value)

        return re.sub(r"<<(.+?)>>", number, self.wording)

    def vary(self, rng: np.random.Generator) -> tuple[Case, Any]:
        """Numbers that the public solution does not fit, and an answer that does."""
        assert self.fresh is not None
        with _quietly():
            return self.fresh(rng)

    def judge(self, answer: Any, seed: int = PRACTICE_SEED) -> Verdict:
        """Judge `answer` on the cases that `seed` draws. Any but the practice seed is grading."""
        if not callable(answer):
            return Verdict("error", f"{self.name} should be a function, but is {show(answer)}.")
        # A compiled endless loop could not be stopped.
        answer = getattr(answer, "py_func", answer)
        seconds = self.seconds * (1 if seed == PRACTICE_SEED else GRADING_PATIENCE)
        attempts = (self._attempt(answer, case, seconds) for case in self.draw(seed))
        tried: list[Attempt] = []
        for attempt in attempts:
            tried.append(attempt)
            if attempt.outcome.failure == NOT_ATTEMPTED:
                return NOT_ATTEMPTED
            if fault := self._fault(attempt):
                return self._explain(answer, fault, tried, attempts)
        printed = next((a.outcome.printed for a in tried[::-1] if a.outcome.printed), "")
        return Verdict("passed", "Correct." + (f"\nIt printed:\n{printed}" if printed else ""))

    def draw(self, seed: int) -> Iterator[Case]:
        """The cases for `seed`, smallest first."""
        rng = np.random.default_rng(seed)
        for size in self.sizes:
            for _ in range(self.repeats):
                with _quietly():
                    case = self.cases(rng, size)
                yield case

    def _attempt(self, answer: Rule, case: Case, seconds: float) -> "Attempt":
        arguments = deepcopy(case)
        outcome = run_guarded(lambda: self._call(answer, arguments), seconds)
        return Attempt(case, outcome, [n for n in case if was_changed(case[n], arguments[n])])

    def _call(self, answer: Rule, case: Case) -> Any:
        result = answer(**case) if takes_by_name(answer, case) else answer(*case.values())
        if kept := tuple(case[name] for name in self.in_place):
            if self.returns:
                return (*result, *kept) if np.iterable(result) else result
            return kept if len(kept) > 1 else kept[0]
        return list(result) if isinstance(result, Iterator) else result

    def _fault(self, attempt: "Attempt") -> Verdict | None:
        if failure := attempt.outcome.failure:
            raised = failure.detail.partition("\n")[0]
            causes = [m for m in self.mistakes if m.error and re.search(m.error, raised)]
            return replace(failure, mistakes=causes[:1])
        spoiled = " and ".join(name for name in attempt.changed if name not in self.in_place)
        try:
            with _quietly():
                self._examine(attempt.outcome.value, deepcopy(attempt.case))
        except Wrong as wrong:
            # A function that works in place often returns nothing: name the deeper cause.
            if attempt.outcome.value is not None or not spoiled:
                causes = [m for m in self.mistakes if m.key == wrong.mistake]
                return Verdict("wrong", wrong.detail, causes)
        return Verdict("wrong", f"Your function changed {spoiled}.", [CHANGED]) if spoiled else None

    def _examine(self, result: Any, case: Case) -> None:
        """Raise `Wrong` if the result is."""
        raise NotImplementedError

    def _explain(
        self, answer: Rule, fault: Verdict, tried: list["Attempt"], later: Iterator["Attempt"]
    ) -> Verdict:
        """The verdict on the `fault` of the last attempt. The `later` ones may tell more."""
        return replace(fault, detail=tried[-1].with_evidence(fault.detail))


@dataclass(frozen=True, kw_only=True)
class Function(Checked):
    """A function to implement. `rule` is the right one, in NumPy: see `Model`."""

    rule: Rule
    sizes: Sequence[int] = (1, 2, 3, 4, 6)
    repeats: int = 6
    tolerance: float = 1e-5

    def _examine(self, result: Any, case: Case) -> None:
        compare(result, self.rule(*case.values()), self.tolerance)

    def _explain(
        self, answer: Rule, fault: Verdict, tried: list["Attempt"], later: Iterator["Attempt"]
    ) -> Verdict:
        first = tried[-1]
        plain = super()._explain(answer, fault, tried, later)
        if fault.status == "stopped" or (fault.status == "error" and fault.mistakes):
            return plain
        tried += takewhile(lambda attempt: not attempt.was_stopped, later)
        spoiled = any(name not in self.in_place for each in tried for name in each.changed)
        with _quietly():
            diagnosis = self._diagnosis([a.case for a in tried], [a.outcome.value for a in tried])
            if not diagnosis.failed or (spoiled and first.outcome.value is None):
                return plain
            unmoved = [n for n in self.in_place if all(n not in each.changed for each in tried)]
            if unmoved and fault.status == "wrong":
                detail = f"Your function never changes {' or '.join(unmoved)}."
                return Verdict("wrong", detail, [NOT_IN_PLACE])
            found = diagnosis.single() or self._slip(answer, diagnosis) or diagnosis.pair()
            mistakes, shown, remark = found or Finding((), diagnosis.shown)
            attempt = tried[shown]
            seen = self._fault(attempt) or fault
            lines = [] if mistakes and seen.detail == DIFFERENT else [seen.detail]
            if not mistakes and (condition := diagnosis.condition()):
                remark = f"Among the cases tried, it fails only {condition}."
            lines += [remark] * bool(remark)
            if seen.status == "wrong":
                lines.append(f"  expected {show(diagnosis.expected[shown])}")
                lines.append(f"  got      {show(attempt.outcome.value)}")
            workings = {} if mistakes else diagnosis.model.workings(attempt.case.values())
        detail = attempt.with_evidence("\n".join(lines), workings)
        return Verdict(seen.status, detail, mistakes + (CHANGED,) * spoiled)

    def _slip(self, answer: Rule, diagnosis: Diagnosis) -> Finding | None:
        def passes(repaired: Rule) -> bool:
            for i in diagnosis.shown, *range(len(diagnosis.cases)):
                case = deepcopy(diagnosis.cases[i])
                compare(self._call(repaired, case), diagnosis.expected[i], self.tolerance)
            return True

        found = run_guarded(lambda: repair(answer, passes), 2 * self.seconds).value
        return found and Finding((found[0],), diagnosis.shown, found[1])

    def _diagnosis(self, cases: list[Case], results: list[Any]) -> Diagnosis:
        expected = [self.rule(*case.values()) for case in cases]
        return Diagnosis(Model(self.rule), self.mistakes, cases, results, expected, self.tolerance)


@dataclass(frozen=True, kw_only=True)
class FindTheBug(Function):
    """A function to repair. The notebook lists a version that makes the mistake `bug`."""

    bug: str


@dataclass(frozen=True, kw_only=True)
class ByHand(Function):
    """A value worked out on paper, returned by a function with no arguments.

    `given` holds the arguments of `rule`, so the rule of a `Function` serves here too. The right
    value is never shown, and three decimals of it are enough. `wording` is the whole question.
    """

    sizes: Sequence[int] = (1,)
    repeats: int = 1
    tolerance: float = 1e-3

    @property
    def case(self) -> Case:
        return {k: np.array(v) if isinstance(v, list) else v for k, v in self.given.items()}

    def vary(self, rng: np.random.Generator) -> tuple[Case, Any]:
        assert self.fresh is not None
        public = np.ravel(self.rule(*self.case.values()))
        while True:
            given = {name: np.asarray(value).tolist() for name, value in self.fresh(rng).items()}
            answer = self.rule(*self.with_numbers(given).case.values())
            if (abs(np.ravel(answer) - public) > 0.1).all():
                return given, answer

    def _examine(self, result: Any, case: Case) -> None:
        super()._examine(result, self.case)

    def _explain(
        self, answer: Rule, fault: Verdict, tried: list["Attempt"], later: Iterator["Attempt"]
    ) -> Verdict:
        if fault.status == "wrong":
            result = tried[-1].outcome.value
            with _quietly():
                suspects = self._diagnosis([self.case], [result]).suspects()
            sure = suspects if len(suspects) == 1 else []
            lines = [] if sure and fault.detail == DIFFERENT else [fault.detail]
            if len(suspects) > 1:
                labels = "; or ".join(each.label for each in suspects)
                lines.append(f"Several mistakes give this result: {labels}.")
            fault = Verdict("wrong", "\n".join([*lines, f"  got {show(result)}"]), sure)
        return Checked._explain(self, answer, fault, tried, later)


@dataclass(frozen=True, kw_only=True)
class Experiment(Checked):
    """A design with many right answers. `holds(result, **case)` raises `Wrong` at any other.

    It gets `given` too. `fresh` also returns a design that fits. `wording` ends the question.
    """

    holds: Callable[..., None]

    def _examine(self, result: Any, case: Case) -> None:
        if result is None:
            raise Wrong("Your function returned None. Is a `return` missing?")
        try:
            self.holds(result, **case, **self.given)
        except Wrong as wrong:
            raise Wrong(f"{wrong.detail}\n  got {show(result)}", wrong.mistake) from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            detail = f"The experiment cannot use your result: {error}\n  got {show(result)}"
            raise Wrong(detail) from None


@dataclass(frozen=True)
class Attempt:
    """One call of a student's function. `changed` lists the arguments that it overwrote."""

    case: Case
    outcome: Outcome
    changed: list[str]

    @property
    def was_stopped(self) -> bool:
        return self.outcome.failure is not None and self.outcome.failure.status == "stopped"

    def with_evidence(self, detail: str, workings: dict[str, list[str]] | None = None) -> str:
        if self.case:
            detail += f"\nA small case that fails:\n{show_case(self.case)}"
        if workings:
            detail += "\nOn the way, you should find:"
            for name, values in workings.items():
                detail += f"\n  {name} = {', then '.join(values[:8])}" + ", …" * (len(values) > 8)
        if self.outcome.printed:
            detail += f"\nIt printed:\n{self.outcome.printed}"
        return detail


@contextmanager
def _quietly() -> Iterator[None]:
    """Uncompiled is quickest on tiny cases, and warnings about them are not for the student."""
    from vfa_lib.engine.machine.jit import interpreted

    with interpreted(), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def takes_by_name(answer: Rule, case: Case) -> bool:
    """A student may reorder the parameters or rename them."""
    try:
        parameters = inspect.signature(answer).parameters
    except (TypeError, ValueError):
        return False
    return all(
        name in parameters and parameters[name].kind is not inspect.Parameter.POSITIONAL_ONLY
        for name in case
    )
