"""Features against their formulas, and the network's gradient against finite differences."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa

WALK, S = vfa.random_walk(), np.arange(1000)[:, None]


def test_bases_on_a_finite_problem():
    assert_array_equal(vfa.state_aggregation(WALK, groups=10), np.arange(10) == S // 100)
    assert_allclose(vfa.polynomial(WALK, order=3), (S / 499.5 - 1) ** np.arange(4), atol=1e-14)
    assert_allclose(vfa.fourier(WALK, order=5), np.cos(np.pi * S / 999 * np.arange(6)), atol=1e-14)
    bumps = np.exp(-((S - np.linspace(0, 999, 4)) ** 2) / (2 * 333**2))
    assert_allclose(vfa.rbf(WALK, centres=4, constant=True), np.c_[np.ones(1000), bumps])


def test_the_textbooks_fifty_tilings():
    expected, k = np.zeros((1000, 300)), np.arange(50)
    expected[S, (S + 4 * k) // 200 * 50 + 49 - k] = 1
    assert_array_equal(vfa.tile_coding(WALK, tilings=50, tiles=5), expected)


@given(s=st.tuples(st.floats(-40, 40), st.floats(-40, 40)), order=st.integers(1, 5))
@settings(derandomize=True, deadline=None)
def test_smooth_bases_follow_their_formulas_far_outside_the_range(s, order):
    box, c = vfa.box(low=[0, 0], high=[1, 1]), np.indices((order + 1,) * 2).reshape(2, -1).T
    assert_allclose(vfa.fourier(box, order=order)(s), np.cos(np.pi * (c @ s)), atol=1e-12)
    bumps = np.exp(-((c - s) ** 2).sum(axis=1) / 2)
    assert_allclose(vfa.rbf(box, centres=c, sigma=1)(s), bumps, rtol=1e-12, atol=1e-307)


def test_features_act_as_their_array():
    x, w = vfa.state_aggregation(WALK, groups=4), np.array([1.0, 2, 3, 4])
    assert x.shape == (1000, 4) and list(x[999]) == list(x(999)) == [0, 0, 0, 1]
    assert_array_equal(x @ w, np.repeat(w, 250))
    assert_array_equal(x.values([w, 2 * w], [0, 999]), [[1, 4], [2, 8]])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 999), st.integers(1, 20))
def test_the_networks_gradient_matches_finite_differences(s, hidden):
    net = vfa.network(vfa.fourier(WALK, order=2), hidden=hidden, seed=s)
    w, nudges = np.random.default_rng(s).normal(size=net.d), 1e-6 * np.eye(net.d)
    slopes = (net.values(w + nudges, s) - net.values(w - nudges, s)) / 2e-6
    # One TD step with α = 1 and an error of exactly 1 adds the gradient to w.
    reward = net.values(w, s) + 1
    data = vfa.Transitions(state=[s], reward=[reward], discount=[0], next_state=[s], last=[True])
    assert_allclose(vfa.td0(data, net, alpha=1, w0=w).w - w, slopes, atol=1e-6)
