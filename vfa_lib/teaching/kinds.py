"""The kinds of exercise, and how each judges an answer."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from vfa_lib.teaching.guard import Outcome, run_guarded
from vfa_lib.teaching.values import DIFFERENT, agrees, compare, show, show_case, was_changed
from vfa_lib.teaching.verdict import NOT_ATTEMPTED, Verdict, Wrong

Case = dict[str, Any]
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
    A call may work for `seconds`. The library runs uncompiled for the judging, which is the
    quickest way on tiny cases, unless `compiled` is set.
    """

    cases: Callable[[np.random.Generator, int], Case] = lambda rng, size: {}
    sizes: Sequence[int] = (1,)
    repeats: int = 1
    seconds: float = 0.6
    compiled: bool = False

    def judge(self, answer: Any, seed: int = PRACTICE_SEED) -> Verdict:
        """Judge `answer` on the cases that `seed` draws. Any but the practice seed is grading."""
        if not callable(answer):
            return Verdict("error", f"{self.name} should be a function, but is {show(answer)}.")
        # A compiled endless loop could not be stopped.
        answer = getattr(answer, "py_func", answer)
        seconds = self.seconds * (1 if seed == PRACTICE_SEED else GRADING_PATIENCE)
        attempts = (_attempt(answer, case, seconds) for case in self.draw(seed))
        printed = ""
        for attempt in attempts:
            if attempt.outcome.failure == NOT_ATTEMPTED:
                return NOT_ATTEMPTED
            if fault := attempt.outcome.failure or self._fault(attempt, attempts):
                return replace(fault, detail=attempt.with_evidence(fault.detail))
            printed = attempt.outcome.printed or printed
        return Verdict("passed", "Correct." + (f"\nIt printed:\n{printed}" if printed else ""))

    def draw(self, seed: int) -> Iterator[Case]:
        """The cases for `seed`, smallest first."""
        rng = np.random.default_rng(seed)
        for size in self.sizes:
            for _ in range(self.repeats):
                with self._library():
                    case = self.cases(rng, size)
                yield case

    def _fault(self, attempt: "Attempt", later: Iterator["Attempt"]) -> Verdict | None:
        try:
            self._examine(attempt, later)
        except Wrong as wrong:
            # A function that works in place often returns nothing: name the deeper cause.
            if wrong.mistake or attempt.outcome.value is not None or not attempt.changed:
                return Verdict("wrong", wrong.detail, wrong.mistake)
        if attempt.changed:
            return Verdict("wrong", f"Your function changed {attempt.changed}.", "changed-argument")
        return None

    def _examine(self, attempt: "Attempt", later: Iterator["Attempt"]) -> None:
        """Raise `Wrong` if the result is. The `later` attempts may be used up to tell why."""
        raise NotImplementedError

    def _library(self) -> AbstractContextManager[Any]:
        from vfa_lib.engine.machine.jit import interpreted

        return nullcontext() if self.compiled else interpreted()

    def _apply(self, rule: Rule, case: Case) -> Any:
        # What the library thinks of a tiny case, or of a mistake, is not the student's concern.
        with self._library(), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return rule(**deepcopy(case))


@dataclass(frozen=True, kw_only=True)
class Function(Checked):
    """A function to implement. `expected(**case)` asks the library for the right result.

    `mistakes` maps keys of the catalogue to a rule that makes the mistake, or to a list of them.
    One is named only if it gives the student's result on the failing case and all later ones.
    """

    expected: Rule
    mistakes: Mapping[str, Rule | Sequence[Rule]] = field(default_factory=dict)
    sizes: Sequence[int] = (1, 2, 3, 4, 6)
    repeats: int = 6
    tolerance: float = 1e-5

    def _examine(self, attempt: "Attempt", later: Iterator["Attempt"]) -> None:
        expected = self._apply(self.expected, attempt.case)
        try:
            compare(attempt.outcome.value, expected, self.tolerance)
        except Wrong as wrong:
            mistake = self._recognise(attempt, later)
            preface = "" if mistake and wrong.detail == DIFFERENT else f"{wrong.detail}\n"
            contrast = self._contrast(expected, attempt.outcome.value)
            raise Wrong(preface + contrast, mistake) from None

    def _contrast(self, expected: Any, result: Any) -> str:
        return f"  expected {show(expected)}\n  got      {show(result)}"

    def _recognise(self, attempt: "Attempt | None", later: Iterator["Attempt"]) -> str | None:
        suspects = [
            (key, rule)
            for key, rules in self.mistakes.items()
            for rule in ([rules] if callable(rules) else rules)
        ]
        while suspects and attempt:
            suspects = [(key, rule) for key, rule in suspects if self._explains(rule, attempt)]
            attempt = next(later, None) if suspects else None
        return suspects[0][0] if suspects else None

    def _explains(self, rule: Rule, attempt: "Attempt") -> bool:
        # A mistaken rule may break down on some case, and the student's then does too.
        try:
            mistaken = self._apply(rule, attempt.case)
        except (ArithmeticError, LookupError, ValueError):
            return attempt.outcome.failure is not None
        if not agrees(mistaken, mistaken, self.tolerance):
            return not agrees(attempt.outcome.value, attempt.outcome.value, self.tolerance)
        return agrees(attempt.outcome.value, mistaken, self.tolerance)


@dataclass(frozen=True, kw_only=True)
class FindTheBug(Function):
    """A function to repair. The notebook lists a version that makes the mistake `bug`."""

    bug: str


@dataclass(frozen=True, kw_only=True)
class ByHand(Function):
    """A value worked out on paper, returned by a function with no arguments.

    `expected` and `mistakes` are called with the keywords `given`, so the rules of a `Function`
    serve here too. The right value is never shown, and three decimals of it are enough.
    """

    given: Case = field(default_factory=dict)
    sizes: Sequence[int] = (1,)
    repeats: int = 1
    tolerance: float = 1e-3

    def _apply(self, rule: Rule, case: Case) -> Any:
        return super()._apply(rule, self.given)

    def _contrast(self, expected: Any, result: Any) -> str:
        return f"  got {show(result)}"


@dataclass(frozen=True, kw_only=True)
class Experiment(Checked):
    """A design with many right answers. `holds(result, **case)` raises `Wrong` at any other."""

    holds: Callable[..., None]

    def _examine(self, attempt: "Attempt", later: Iterator["Attempt"]) -> None:
        result = attempt.outcome.value
        if result is None:
            raise Wrong("Your function returned None. Is a `return` missing?")
        try:
            self._apply(lambda **case: self.holds(result, **case), attempt.case)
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
    changed: str = ""

    def with_evidence(self, detail: str) -> str:
        if self.case:
            detail += f"\nThe smallest failing case:\n{show_case(self.case)}"
        if self.outcome.printed:
            detail += f"\nIt printed:\n{self.outcome.printed}"
        return detail


def _attempt(answer: Rule, case: Case, seconds: float) -> Attempt:
    arguments = deepcopy(case)

    def call() -> Any:
        result = answer(**arguments) if takes_by_name(answer, case) else answer(*arguments.values())
        return list(result) if isinstance(result, Iterator) else result

    outcome = run_guarded(call, seconds)
    changed = [name for name in case if was_changed(case[name], arguments[name])]
    return Attempt(case, outcome, " and ".join(changed))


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
