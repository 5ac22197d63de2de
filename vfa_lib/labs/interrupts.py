"""Passing Jupyter's Interrupt on to labs, which work between cells and often on another thread.

The kernel ignores the signal unless a cell is running, and only its main thread ever hears it.
"""

import asyncio
import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.getipython import get_ipython

count = 0  # of interrupts so far
_working: set[int] = set()
_lock = threading.RLock()


def listen() -> None:
    """Hear interrupts from now on. Call this from a cell."""
    shell: Any = get_ipython()
    if hasattr(shell, "kernel") and threading.current_thread() is threading.main_thread():
        shell.events.register("post_run_cell", _after_cell)
        _between_cells()


@contextmanager
def heard(since: int) -> Iterator[None]:
    """Raise KeyboardInterrupt in this thread as soon as `count` has gone past `since`."""
    try:
        with _lock:
            _working.add(threading.get_ident())
        if count != since:
            raise KeyboardInterrupt
        yield
    finally:
        with _lock:
            _working.discard(threading.get_ident())


def _between_cells() -> None:
    """Take the signal over once the kernel has put back its own handler, which ignores it."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    elif handler is signal.default_int_handler:
        asyncio.get_running_loop().call_later(0.01, _between_cells)


def _after_cell(result: Any) -> None:
    if result is not None and isinstance(result.error_in_exec, KeyboardInterrupt):
        interrupt()


def interrupt(*_: Any) -> None:
    """Stop every lab that is at work."""
    global count
    with _lock:
        count += 1
        while _working:
            thread, error = ctypes.c_ulong(_working.pop()), ctypes.py_object(KeyboardInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)
