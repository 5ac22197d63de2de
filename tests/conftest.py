"""Chapters run in this process, once each, for the tests that look inside them."""

import functools

import matplotlib
import pytest

from tools.notebooks import find
from vfa_lib.teaching.precompile import run_notebook

matplotlib.use("agg")


@functools.cache
def run_chapter(name):
    return run_notebook(find(name))


@pytest.fixture(scope="session")
def chapter():
    """`chapter("03")` holds, as attributes, every name that chapter 03 leaves defined."""
    return run_chapter
