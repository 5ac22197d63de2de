"""The tricks beneath the learners, against NumPy."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa
from vfa_lib.engine.machine.jit import OPTIONS
from vfa_lib.engine.machine.lanes import load
from vfa_lib.engine.machine.matrices import transpose
from vfa_lib.engine.machine.series import cos_of_turns, exp
from vfa_lib.engine.machine.arrays import store_what_fits

machine_code = numba.njit(**OPTIONS)


def series(z, out):
    for i in range(0, out.shape[1], 8):
        store_what_fits(out[0], i, cos_of_turns(load(z, i)))
        store_what_fits(out[1], i, exp(load(z, i)))


def test_the_series_are_right_to_rounding_and_the_same_in_plain_python():
    z = -np.r_[0, 0.5, 707.9, 708.1, 1e300, np.geomspace(1e-9, 700, 4003)]
    fast, plain = np.full((2, 2, len(z) - 3), np.nan)
    machine_code(series)(z, fast)
    with np.errstate(all="ignore"):
        series(z, plain)
    assert_array_equal(fast, plain)
    assert_allclose(fast[0], np.cos(2 * np.pi * np.fmod(z[:-3], 1)), rtol=0, atol=2e-15)
    assert_allclose(fast[1], np.exp(z[:-3]), rtol=1e-15, atol=1e-307)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_transposing_whole_squares_and_what_is_left(dtype):
    run = machine_code(lambda out, a, n: transpose(out, a, n))
    for rows, columns in (1, 1), (16, 32), (35, 19), (7, 40):
        a, out = (
            np.random.default_rng(0).random((rows, 40)).astype(dtype),
            np.zeros((41, 48), dtype),
        )
        run(out, a, columns)
        assert_array_equal(out, np.pad(a[:, :columns].T, [(0, 41 - columns), (0, 48 - rows)]))


def test_a_negative_index_that_is_written_out_counts_from_the_end():
    ends = machine_code(lambda a, i: (a[-1, i], a[i, -1], a[i][-2], a[i][-2:][0]))
    assert ends(np.arange(12).reshape(3, 4), 1) == (9, 7, 6, 6)


def test_a_car_that_remembers_its_gravity_drives_like_one_that_does_not():
    car = vfa.mountain_car(time_limit=50)
    data = vfa.sample(car, steps=300)
    for s, a, s_next in zip(data.state, data.action, data.next_state, strict=True):
        assert car.dynamics.step(tuple(s), a, None)[0] == tuple(s_next)
