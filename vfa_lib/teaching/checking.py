"""`check` and `hint`: what a student calls."""

import io
import os
import re
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from html import escape
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vfa_lib.teaching.kinds import Checked, Exercise
    from vfa_lib.teaching.verdict import Verdict

MARKS = {"passed": ("✓", "#009E73"), "not attempted": ("○", "#999999")}
FAILED = ("✗", "#E69F00")

_hints_given: Counter[str] = Counter()
# While `vfa grade` runs a notebook, every check is handed to this.
grader: "Callable[[Checked, Any], None] | None" = None


def check(answer: Any, name: str | None = None, *, given: dict[str, Any] | None = None) -> None:
    """Say whether `answer` solves its exercise and, if it does not, why.

    The exercise is the one that the function is named after, unless `name` gives another.
    A handout with numbers of its own passes them as `given`.
    """
    from vfa_lib.teaching.kinds import PRACTICE_SEED, Checked

    # nbgrader gives full marks to a test cell that ends quietly, so there a failure raises.
    nbgrader = os.environ.get("NBGRADER_EXECUTION")
    exercise = exercise_of(answer, name, sys._getframe(1))
    if not isinstance(exercise, Checked):
        message = _unknown(answer, name) if exercise is None else "A person marks this answer."
        if nbgrader:
            raise AssertionError(message)
        print(message)
        return
    if grader:
        grader(exercise, answer)
        return
    exercise = exercise.with_numbers(given)
    # nbgrader also fails a test cell that writes to stderr, as a notice of compilation does.
    with _kernel_kept_alive(answer), redirect_stderr(io.StringIO() if nbgrader else sys.stderr):
        verdict = exercise.judge(answer, fresh_seed() if nbgrader == "autograde" else PRACTICE_SEED)
    if nbgrader and not verdict.passed:
        raise AssertionError(f"{exercise.name}: {verdict.message}")
    _display(exercise, verdict)


def hint(answer: Any) -> None:
    """Print one more hint than last time, for a function or for an exercise's name."""
    name = answer if isinstance(answer, str) else None
    exercise = exercise_of(answer, name, sys._getframe(1))
    if exercise is None:
        print(_unknown(answer, name))
        return
    _hints_given[exercise.name] += 1
    for number, text in enumerate(exercise.hints[: _hints_given[exercise.name]], start=1):
        print(f"Hint {number} of {len(exercise.hints)}: {text}")
    if not exercise.hints:
        print("This exercise has no hints.")


def fresh_seed() -> int:
    """A seed that no student has seen."""
    return 1 + secrets.randbelow(2**32)


def exercise_of(answer: Any, name: str | None, caller: FrameType) -> "Exercise | None":
    """The exercise that `answer`, as the `caller` names it, is meant for."""
    from vfa_lib.teaching.sets import exercises

    # The name in the call comes first: a lambda or a decorated function has another of its own.
    called = [word for word in caller.f_code.co_names if caller.f_globals.get(word) is answer]
    names = [name] if name else [*called, getattr(answer, "__name__", "")]
    return next((exercises()[word] for word in names if word in exercises()), None)


def _unknown(answer: Any, name: str | None) -> str:
    if name is None and not callable(answer):
        return "Pass the function itself, without calling it: check(sgd_update)."
    name = name or getattr(answer, "__name__", "this")
    return f"No exercise is called {name!r}. Keep the name that the exercise gave the function."


@contextmanager
def _kernel_kept_alive(answer: Any) -> Iterator[None]:
    """A notebook's own `exit` would end the kernel, where Python's raises an exception."""
    namespace = getattr(answer, "__globals__", {})
    kept = {word: namespace[word] for word in ("exit", "quit") if word in namespace}
    namespace.update(dict.fromkeys(kept, sys.exit))
    try:
        yield
    finally:
        namespace.update(kept)


def _display(exercise: "Exercise", verdict: "Verdict") -> None:
    from IPython import get_ipython
    from IPython.display import display

    mark, colour = MARKS.get(verdict.status, FAILED)
    headline, _, evidence = f"{mark} {exercise.name}: {verdict.message}".partition("\n")
    text = f"{headline}\n{evidence}".strip()
    if get_ipython() is None:
        print(text)
        return
    page = (
        f'<div class="tex2jax_ignore" style="border-left: 4px solid {colour}; padding: 4px 10px">'
        f"{_prose(headline)}"
        + (f'<pre style="margin: 6px 0">{escape(evidence)}</pre>' if evidence else "")
        + ("" if verdict.passed else _folded(exercise.hints))
        + "</div>"
    )
    display({"text/plain": text, "text/html": page}, raw=True)


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _folded(hints: Sequence[str]) -> str:
    """Each hint lies inside the one before, so they open one at a time."""
    opened = "".join(
        f'<details style="margin-top: 4px"><summary style="cursor: pointer">'
        f"Hint {number} of {len(hints)}</summary>{_prose(text)}"
        for number, text in enumerate(hints, start=1)
    )
    return opened + "</details>" * len(hints)
