"""Memory that is used again. A fresh page from the system costs more than sampling into it."""

import collections
import weakref

import numpy as np

LARGEST = 4_000_000  # bytes
_unused: collections.deque[np.ndarray] = collections.deque(maxlen=8)


def borrowed(size: int) -> np.ndarray:
    """Bytes that hold anything. They are handed on once no array refers to them any more."""
    if size > LARGEST:
        return np.empty(size, np.uint8)
    try:
        memory = _unused.pop()
    except IndexError:
        memory = np.empty(LARGEST, np.uint8)  # pages that are never touched cost nothing
    lent = np.frombuffer(memory.data, np.uint8, size)
    weakref.finalize(lent, _unused.append, memory)
    return lent
