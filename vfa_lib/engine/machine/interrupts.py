"""Compiled code cannot be interrupted, so long work returns to Python every few milliseconds."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar

SLICE_SECONDS = 0.02

# Only the main thread hears an interrupt. A sweep passes it on to its threads through this.
cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


class Pace:
    """Cuts ranges of steps into slices that take about SLICE_SECONDS each."""

    def __init__(self, first: int = 8192) -> None:
        self.size = first

    def slices(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Yield (start, stop) pairs that cover the range. No result may depend on the cuts."""
        while start < stop:
            began, end = _now(), min(start + self.size, stop)
            yield start, end
            self._adjust(end - start, began)
            start = end

    def repeat(self, work: Callable[[int], int]) -> None:
        """Call `work(steps)`, which says how many of them it took, until it takes fewer."""
        while True:
            began, asked = _now(), self.size
            if work(asked) < asked:
                return
            self._adjust(asked, began)

    def _adjust(self, done: int, began: float) -> None:
        rate = done / max(time.perf_counter() - began, 1e-6)
        self.size = max(1, min(int(rate * SLICE_SECONDS), 32 * self.size))


def _now() -> float:
    if (event := cancelled.get()) and event.is_set():
        raise CancelledError
    return time.perf_counter()
