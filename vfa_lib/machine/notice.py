"""Tells a notebook's reader why a cell is waiting, for as long as Numba is compiling."""

import sys
from typing import Any

from numba.core import event

KEPT = "Compiling to machine code. This takes a few seconds, and is kept for next time."
NOT_KEPT = "Compiling to machine code, for this session. This takes a few seconds."
PASSING = {"vfa_lib": "notice"}  # the metadata by which tools know this output


class _Notice(event.Listener):
    """Numba compiles under one lock, so these calls never overlap."""

    def __init__(self) -> None:
        self.depth = 0  # one compilation sets off others
        self.cell: int | None = None
        self.output: Any = None

    def on_start(self, happening: event.Event) -> None:
        self.depth += 1
        if self.depth == 1:
            on_disk = happening.data["dispatcher"].stats.cache_path is not None
            self._say({"text/plain": KEPT if on_disk else NOT_KEPT})

    def on_end(self, happening: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self._say({})

    def _say(self, data: dict[str, str]) -> None:
        ipython = sys.modules.get("IPython")
        shell = ipython.get_ipython() if ipython else None
        if shell is None or not hasattr(shell, "kernel"):
            return
        from IPython.display import display

        if self.cell == shell.execution_count:
            self.output.update(data, metadata=PASSING, raw=True)
        elif data:
            self.cell = shell.execution_count
            self.output = display(data, metadata=PASSING, raw=True, display_id=True)


def listen() -> None:
    """Give the notice from now on."""
    event.register("numba:compile", _Notice())
