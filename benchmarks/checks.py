"""How long `check` takes to pass each solution."""

import contextlib
import io
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import IPython.display  # noqa: F401  (a kernel has this before the first `check`)
import nbformat
import numpy as np

from tools.notebooks import peak_memory_of

from .measure import ROOT, apart, table


def time_checks(path: str, times: int) -> tuple[list[float], float]:
    """The seconds of each `check` in a notebook, on `times` the cases, and the peak megabytes."""
    from vfa_lib.teaching import checking

    def with_more_cases(*args: Any, usual: Any = checking.exercise_of) -> Any:
        exercise = usual(*args)
        return replace(exercise, repeats=times * exercise.repeats)

    checking.exercise_of = with_more_cases
    names: dict[str, Any] = {}
    seconds = []
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code" and "lab" not in cell.metadata.get("tags", []):
            with contextlib.redirect_stdout(io.StringIO()) as said:
                began = time.perf_counter()
                exec(cell.source, names)
                took = time.perf_counter() - began
            if cell.source.startswith("check("):
                if not said.getvalue().startswith("✓"):  # a failure stops early, and looks quick
                    raise SystemExit(said.getvalue())
                seconds.append(took)
    return seconds, peak_memory_of(os.getpid()) / 1e6


def checks() -> None:
    """Print the time and memory of `check`, with nothing compiled."""
    from vfa_lib.teaching.kinds import Checked
    from vfa_lib.teaching.sets import exercises

    judged = sum(isinstance(exercise, Checked) for exercise in exercises().values())

    def rows() -> Iterator[list[Any]]:
        for label, times in ("usual", 1), ("10×", 10):
            seconds, peak = [], 0.0
            for path in sorted((ROOT / "solutions").glob("*.ipynb")):
                with tempfile.TemporaryDirectory() as empty:
                    took, megabytes = apart(time_checks, str(path), times, NUMBA_CACHE_DIR=empty)
                seconds, peak = seconds + took, max(peak, megabytes)
            if len(seconds) != judged:
                raise SystemExit(f"check judges {judged} exercises, but {len(seconds)} were timed.")
            yield [label, judged, float(np.median(seconds)), max(seconds), peak]

    columns = ["Cases", "exercises", "median, s", "slowest, s", "peak MB"]
    table("check, with nothing compiled", columns, rows())
    print(f"\nThe other {len(exercises()) - judged} are answered in words, which a person marks.")
