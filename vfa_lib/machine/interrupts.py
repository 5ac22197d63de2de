"""Compiled code cannot be interrupted, so long work returns to Python every few milliseconds."""

import threading
import time
from collections.abc import Iterator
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
            if (event := cancelled.get()) and event.is_set():
                raise CancelledError
            began, end = time.perf_counter(), min(start + self.size, stop)
            yield start, end
            rate = (end - start) / max(time.perf_counter() - began, 1e-6)
            start, self.size = end, max(1, min(int(rate * SLICE_SECONDS), 32 * self.size))
