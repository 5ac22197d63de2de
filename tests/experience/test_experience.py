"""Sampling, and the Transitions that it records."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa

WALK = vfa.random_walk(30, max_jump=4)


@pytest.mark.parametrize(
    "problem", [WALK, WALK.with_time_limit(5), vfa.boyan_chain(), vfa.ring()], ids=repr
)
def test_visit_counts_approach_mu(problem):
    data = vfa.sample(problem, steps=1_000_000)
    shares = np.bincount(data.state, minlength=problem.n_states) / len(data)
    assert_allclose(shares, vfa.state_distribution(problem), atol=0.002)


def test_a_finite_mdp_samples_its_arrays():
    rng = np.random.default_rng(0)
    P, R = rng.dirichlet(np.ones(5) / 2, (5, 2)), rng.normal(size=(5, 2, 5))
    b, pi = rng.dirichlet([5, 5], 5), rng.dirichlet([1, 1], 5)
    data = vfa.sample(vfa.finite_mdp(P, R, gamma=0.9), steps=500_000, policy=pi, behaviour=b)
    counts = np.zeros_like(P)
    np.add.at(counts, (data.state, data.action, data.next_state), 1)
    assert_allclose(counts / counts.sum((1, 2), keepdims=True), b[..., None] * P, atol=0.01)
    assert_array_equal(data.reward, R[data.state, data.action, data.next_state])
    assert_allclose(data.ratio, (pi / b)[data.state, data.action])


def test_gamma_relabels_discounts_and_keeps_terminations_through_zero():
    cut = WALK.with_time_limit(12)
    data = vfa.sample(cut, episodes=100)
    assert data.terminal.any() and (data.last & ~data.terminal).any()
    assert data.lengths.max() == 12
    for zero in data.with_gamma(0), vfa.sample(cut.with_gamma(0), episodes=100):
        assert_array_equal(zero.with_gamma(0.7).discount, 0.7 * data.discount)


def test_a_longer_sample_begins_with_the_shorter():
    short, long = (vfa.sample(WALK, episodes=n, seed=3) for n in (50, 20_000))
    assert (len(short.ends), len(long.ends)) == (50, 20_000)
    assert_array_equal(short.state, long.episodes(50).state)
    assert not np.array_equal(short.lengths, vfa.sample(WALK, episodes=50, seed=4).lengths)


def test_a_slice_ends_like_a_time_limit_and_leaves_the_original():
    data = vfa.sample(vfa.ring(), steps=10)
    assert data[:4].last[-1] and data[:4].discount[-1] == 0.9 and not data.last[3]


def test_checked_arrays_cannot_be_changed_afterwards():
    state = np.array([0, 1], np.int32)
    data = vfa.Transitions(
        state=state, reward=[0, 0], discount=[1, 0], next_state=[1, 1], last=[0, 1]
    )
    state[0] = 10**9
    assert data.state[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        data.state[0] = 10**9


def test_a_termination_ends_the_episode_even_if_last_is_not_set():
    data = vfa.Transitions(
        state=[0, 1, 0], reward=[1, 2, 4], discount=[1, 0, 1], next_state=[1, 1, 1], last=[0, 0, 0]
    )
    assert (list(data.lengths), list(data.returns)) == ([2, 1], [3, 4])


def test_one_discount_serves_only_where_no_episode_ends():
    laps = {"state": [0, 1], "reward": [1, 0], "next_state": [1, 0]}
    data = vfa.Transitions(**laps, discount=0.5, last=False)
    assert vfa.lstd(data, np.eye(2)).w == pytest.approx([4 / 3, 2 / 3])
    with pytest.raises(ValueError, match="discount must be an array where episodes end"):
        vfa.Transitions(**laps, discount=0.5, last=[False, True])
