"""The pieces of machine code that stand in for a line of NumPy."""

import gc
import math

import numpy as np
import pytest
from numba import TypingError
from numpy.testing import assert_allclose

from vfa_lib.engine.machine.eights import cos
from vfa_lib.engine.machine.jit import jit
from vfa_lib.engine.machine.pointers import at, first_set
from vfa_lib.engine.machine.spare import borrowed


@jit
def search(flags, i, last):
    return first_set(at(flags, 0), i, last)


@jit
def cosine(z):
    return cos(z)


def test_the_first_flag_is_found_at_any_distance():
    for flag in range(3, 200):
        flags = np.isin(np.arange(200), [2, flag, flag + 1]).astype(np.uint8)
        for last in (3, 66, 67, 150, 199):
            assert search(flags, 3, last) == first_set(flags, 3, last) == min(flag, last)


def test_cos_is_right_to_rounding_over_the_cars_range():
    angles = np.linspace(-3.6, 1.8, 2001).tolist()
    assert list(map(cosine, angles)) == list(map(cos, angles))
    assert_allclose(list(map(cosine, angles)), list(map(math.cos, angles)), rtol=0, atol=2e-15)


def test_borrowed_memory_is_handed_on_only_when_nothing_refers_to_it():
    part = np.ndarray(4, float, borrowed(64), 8)[1:]
    address = part.ctypes.data - 16
    assert not any(np.shares_memory(part, each) for each in [borrowed(64) for _ in range(20)])
    del part
    assert borrowed(64).ctypes.data == address


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting):
    def refused(x):
        return x.no_such_thing

    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(TypingError):
            jit(refused)(1.0)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
