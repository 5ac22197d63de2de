"""The float32 matrices beneath DQN, against NumPy."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from vfa_lib.approximators.q_network import by_layer, forward, initial_weights
from vfa_lib.engine.dqn.loop import new_learner, replay
from vfa_lib.engine.dqn.memory import empty_memory
from vfa_lib.engine.dqn.network import QNetwork
from vfa_lib.engine.machine.dice import for_loop
from vfa_lib.engine.machine.jit import OPTIONS
from vfa_lib.engine.machine.matmul import matmul
from vfa_lib.engine.machine.pointers import at
from vfa_lib.engine.machine.transpose import transpose
from vfa_lib.learners.batch.dqn import Update

machine_code = numba.njit(**OPTIONS)


@machine_code
def transposed_times(out, a, b, start):
    shape = a.shape[1], len(b), b.shape[1]
    matmul(at(out, 0), at(a, 0), (1, a.shape[1]), at(b, 0), at(start, 0), shape)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from([16, 32, 48]))
def test_matmul_is_right_and_writes_nothing_else(rows, inner, columns):
    rng = np.random.default_rng(rows)
    a, b = (rng.standard_normal((inner, n), np.float32) for n in (rows, columns))
    out, start = np.full((24, columns), 7, np.float32), rng.random(columns, np.float32)
    transposed_times(out, a, b, start)
    assert_allclose(out[:rows], a.T @ b + start, atol=1e-5)
    assert (out[rows:] == 7).all()


def test_the_code_for_narrower_registers_gives_the_same_bits():
    script = (
        "import sys, numba, numpy as np; from vfa_lib.engine.machine.matmul import matmul;"
        "from vfa_lib.engine.machine.pointers import at;"
        "a = np.random.default_rng(0).standard_normal((48, 48), np.float32); out = 0 * a;"
        "f = lambda o, a: matmul(at(o, 0), at(a, 0), (48, 1), at(a, 0), at(a, 0), (13, 48, 48));"
        "numba.njit(f)(out, a); assert out.any(); sys.stdout.buffer.write(out.tobytes())"
    )
    here, plainest = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | processor)
        for processor in ({}, {"NUMBA_CPU_NAME": "generic"})
    )
    assert here == plainest


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_transposing_whole_squares_and_what_is_left(dtype):
    run = machine_code(lambda out, a, n: transpose(out, a, n))
    for rows, columns in (1, 1), (16, 32), (35, 19), (7, 40):
        a = np.random.default_rng(0).random((rows, 40)).astype(dtype)
        out = np.zeros((41, 48), dtype)
        run(out, a, columns)
        assert_array_equal(out, np.pad(a[:, :columns].T, [(0, 41 - columns), (0, 48 - rows)]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 70), min_size=2, max_size=12), st.integers(1, 70))
def test_any_network_has_room_and_does_not_mind_what_was_in_it(sizes, batch):
    rng, q_hat = np.random.default_rng(batch), QNetwork(tuple(sizes), False)
    w, memory = initial_weights(q_hat.sizes, rng), empty_memory(batch, sizes[0])
    memory[:, 1:] = rng.random(memory[:, 1:].shape)
    clean, dirty = (new_learner(Update(True, 1.0), q_hat, w, batch, True) for _ in range(2))
    dirty.room[:] = -1  # NaN
    for learner in clean, dirty:
        replay(learner, memory, batch - 1, False, 1.0, 0.01, for_loop([rng]))
    assert_array_equal(clean.net.w, dirty.net.w)
    x = rng.random((3, sizes[0]))
    assert_allclose(q_hat(w, x), forward(by_layer(w, q_hat.sizes), x, {}), rtol=1e-4, atol=1e-4)


def test_too_little_room_is_an_error():
    q_hat = QNetwork((3, 8, 2), False)
    learner = new_learner(Update(False, 1.0), q_hat, 0, 32, True)._replace(room=q_hat.room(1))
    with pytest.raises(MemoryError, match="too small"):
        replay(
            learner, empty_memory(1, 3), 0, False, 1.0, 0.01, for_loop([np.random.default_rng(0)])
        )
