"""Compiling ahead: a few steps of each pairing of a rule and features that the chapters use."""

import multiprocessing
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil

from vfa_lib.engine.machine import cache
from vfa_lib.engine.sweep import cores

MOST_PROCESSES = 4  # each takes about 400 MB


def precompile() -> Iterator[tuple[str, list[str]]]:
    """Fill the cache at low priority. Yield each topic when done, and why any of it was not kept."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(cores(), MOST_PROCESSES), spawn) as pool:
        yield from zip(TOPICS, pool.map(_compile, TOPICS), strict=True)


def _compile(topic: str) -> list[str]:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    with warnings.catch_warnings(action="ignore"):  # so few steps decide nothing
        TOPICS[topic]()
    return cache.unsaved


TOPICS: dict[str, Callable[[], Any]] = {}
