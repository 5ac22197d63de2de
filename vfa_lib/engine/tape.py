"""The steps that a run has yet to learn from, as the loops read them."""

from collections import namedtuple
from typing import Any

import numpy as np

from .machine.kinds import define, kind
from .machine.pointers import pointer_to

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
Tape = namedtuple("Tape", COLUMNS)  # type: ignore[misc]  # noqa: PYI024
_Pointers = kind("Tape", *COLUMNS)
BLANK = Tape(*(np.zeros(1, dtype) for dtype in COLUMNS.values()))


class Tapes:
    """A Tape for each run. Compiled code is given their addresses, so that nothing is copied."""

    def __init__(self, runs: int) -> None:
        self.tapes = [BLANK] * runs
        self.addresses = np.zeros((runs, len(COLUMNS)), np.int64)

    def load(self, k: int, **columns: np.ndarray) -> None:
        """Give run k these columns. It must not read the others."""
        ready = {name: np.ascontiguousarray(c, COLUMNS[name]) for name, c in columns.items()}
        self.tapes[k] = BLANK._replace(**ready)
        for j, name in enumerate(COLUMNS):
            if name in ready:
                self.addresses[k, j] = ready[name].__array_interface__["data"][0]


def tape_of(tapes: Any, k: int) -> Any:
    """Run k's, from the list in plain Python, and from the addresses in compiled code."""
    return tapes[k]


@define(tape_of, ..., int)
def _tape_of(addresses: Any, k: int) -> Any:
    at = addresses[np.uint64(k)]
    return _Pointers(
        (
            pointer_to(at[0], np.int32),
            pointer_to(at[1], np.int32),
            pointer_to(at[2], np.int32),
            pointer_to(at[3], np.int32),
            pointer_to(at[4], np.float64),
            pointer_to(at[5], np.float64),
            pointer_to(at[6], np.float64),
            pointer_to(at[7], np.float64),
            pointer_to(at[8], np.uint8),
        )
    )
