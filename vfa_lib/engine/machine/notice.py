"""Tells the reader why a cell is waiting: a notice of compiling, and a progress bar.

In a notebook each is a plain output that is emptied afterwards. A widget would be saved, and show
as an error the next day.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

KEPT = "Compiling to machine code. This takes a few seconds, and is kept for next time."
NOT_KEPT = "Compiling to machine code, for this session. This takes a few seconds."
PASSING = {"vfa_lib": "notice"}  # the metadata by which tools know such an output


def _notebook() -> Any:
    """The shell of this kernel, or None in a script or a terminal."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


class _Output:
    """One output in the running cell, rewritten each time."""

    cell: int | None = None
    handle: Any = None

    def show(self, data: dict[str, str]) -> None:
        if (shell := _notebook()) is None:
            return
        from IPython.display import display

        if self.cell == shell.execution_count:
            self.handle.update(data, metadata=PASSING, raw=True)
        elif data:
            self.cell = shell.execution_count
            self.handle = display(data, metadata=PASSING, raw=True, display_id=True)


class _Compiling(event.Listener):
    """Numba compiles under one lock, so these calls never overlap."""

    depth = 0  # one compilation sets off others
    output = _Output()

    def on_start(self, happening: event.Event) -> None:
        self.depth += 1
        if self.depth == 1:
            on_disk = happening.data["dispatcher"].stats.cache_path is not None
            self.output.show({"text/plain": KEPT if on_disk else NOT_KEPT})

    def on_end(self, happening: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.output.show({})


def listen() -> None:
    """Give the notice of compiling from now on."""
    event.register("numba:compile", _Compiling())


@contextmanager
def progress_bar(runs: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function that shows how many of the `runs` are done."""
    if _notebook() is None:
        from tqdm import tqdm

        with tqdm(total=runs, unit="run", leave=False) as bar:
            yield lambda done: bar.update(done - bar.n)
        return
    output = _Output()
    bar = f'<progress value="{{0}}" max="{runs}"></progress> {{0}} of {runs} runs'
    try:
        yield lambda done: output.show({"text/html": bar.format(done)})
    finally:
        output.show({})
