"""The steps that a run has yet to learn from, as the loops read them."""

import functools
from collections import namedtuple
from typing import Any

import numpy as np

from .. import validate
from .machine.jit import jit
from .machine.references import row_of_addresses

COLUMNS = {
    "state": np.int32,  # a row of the table of features
    "next_state": np.int32,
    "action": np.int32,
    "next_action": np.int32,
    "reward": np.float64,
    "discount": np.float64,
    "ratio": np.float64,
    "G": np.float64,
    "last": np.uint8,
}
PLACES = {name: j for j, name in enumerate(COLUMNS)}
Tape = namedtuple("Tape", COLUMNS)  # type: ignore[misc]
BLANK: Any = Tape(*(validate.read_only(np.ones(1, dtype)) for dtype in COLUMNS.values()))


class Tapes:
    """A Tape for each run. Compiled code is given their addresses, so that nothing is copied."""

    def __init__(self, runs: int) -> None:
        self.tapes: list[Any] = [BLANK] * runs
        self.addresses = np.empty((runs, len(COLUMNS)), np.int64)
        self._note = _note.ready(self.addresses, 0, BLANK)
        for k in range(runs):
            self._note(self.addresses, k, BLANK)

    def load(self, k: int, **columns: np.ndarray) -> None:
        """Give run k these columns. Of the others it may read the first entry, a 1."""
        tape = list(BLANK)
        for name, column in columns.items():
            tape[PLACES[name]] = np.ascontiguousarray(column, COLUMNS[name])
        self.tapes[k] = Tape(*tape)
        self._note(self.addresses, k, self.tapes[k])

    def make_room(self, room: int) -> None:
        """Give every run columns of this length to write on, and keep what they hold."""
        for k, before in enumerate(self.tapes):
            self.load(k, **{name: one.repeat(room) for name, one in BLANK._asdict().items()})
            for held, longer in (
                zip(before, self.tapes[k], strict=True) if before is not BLANK else ()
            ):
                longer[: len(held)] = held


@functools.partial(jit, nogil=False)  # too brief to let another thread in
def _note(addresses: np.ndarray, k: int, tape: Any) -> None:
    """In Python, to ask an array for its address takes longer than all this."""
    a, b, c, d, e, f, g, h, i = tape
    first = a.ctypes.data, b.ctypes.data, c.ctypes.data, d.ctypes.data, e.ctypes.data
    for j, address in enumerate(
        (*first, f.ctypes.data, g.ctypes.data, h.ctypes.data, i.ctypes.data)
    ):
        addresses[k, j] = address


def tape_of(tapes: Any, k: int) -> Any:
    """Run k's, from the list in plain Python, and from the addresses in compiled code."""
    return tapes[k]


row_of_addresses(tape_of, COLUMNS)
