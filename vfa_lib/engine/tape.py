"""The steps that a run has yet to learn from, as the loops read them."""

from collections import namedtuple
from typing import Any

import numpy as np

from .machine.kinds import define, kind
from .machine.pointers import at, pointer_to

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
WIDTH, PLACES = len(COLUMNS), {name: j for j, name in enumerate(COLUMNS)}
Tape = namedtuple("Tape", COLUMNS)  # type: ignore[misc]
_Pointers = kind("Tape", *COLUMNS)
BLANK: Any = Tape(*(np.ones(1, dtype) for dtype in COLUMNS.values()))
BLANK_ADDRESSES = [column.ctypes.data for column in BLANK]


class Tapes:
    """A Tape for each run. Compiled code is given their addresses, so that nothing is copied."""

    def __init__(self, runs: int) -> None:
        self.tapes: list[Any] = [BLANK] * runs
        self.addresses = np.array([BLANK_ADDRESSES] * runs, np.int64)

    def load(self, k: int, **columns: np.ndarray) -> None:
        """Give run k these columns. Of the others it may read the first entry, a 1."""
        tape, addresses = list(BLANK), list(BLANK_ADDRESSES)
        for name, column in columns.items():
            j = PLACES[name]
            tape[j] = np.ascontiguousarray(column, COLUMNS[name])
            addresses[j] = tape[j].ctypes.data
        self.tapes[k], self.addresses[k] = Tape._make(tape), addresses

    def make_room(self, room: int) -> None:
        """Give every run columns of this length to write on, and keep what they hold."""
        old, runs = self.tapes, np.arange(len(self.tapes))
        columns = [np.ones((len(runs), room), dtype) for dtype in COLUMNS.values()]
        self.tapes = list(map(Tape._make, zip(*columns, strict=True)))
        firsts, strides = np.array([(c.ctypes.data, c.strides[0]) for c in columns]).T
        self.addresses[:] = firsts + runs[:, None] * strides
        for before, after in zip(old, self.tapes, strict=True):
            for held, longer in zip(before, after, strict=True) if before is not BLANK else ():
                longer[: len(held)] = held


def tape_of(tapes: Any, k: int) -> Any:
    """Run k's, from the list in plain Python, and from the addresses in compiled code."""
    return tapes[k]


@define(tape_of, ..., int)
def _tape_of(addresses: Any, k: int) -> Any:
    row = at(addresses, k * WIDTH)
    return _Pointers(
        (
            pointer_to(row[0], np.int32),
            pointer_to(row[1], np.int32),
            pointer_to(row[2], np.int32),
            pointer_to(row[3], np.int32),
            pointer_to(row[4], np.float64),
            pointer_to(row[5], np.float64),
            pointer_to(row[6], np.float64),
            pointer_to(row[7], np.float64),
            pointer_to(row[8], np.uint8),
        )
    )
