"""Under the defaults, no answer depends on the unit that a feature was measured in."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import vfa_lib as vfa

WALK = vfa.random_walk()
cases = settings(derandomize=True, deadline=None, max_examples=30)
SCALES = st.lists(st.floats(-15, 15), min_size=5, max_size=5).map(lambda e: 10 ** np.array(e))


def random_case(seed, dependent):
    """State 8 is never reached, so its values show which of many solutions was taken."""
    rng = np.random.default_rng(seed)
    P = np.pad(rng.dirichlet(np.full(8, 3), (9, 2)), [(0, 0), (0, 0), (0, 1)])
    X = rng.normal(size=(9, 5))
    if dependent:
        X[:8, 4] = X[:8, 0] - 2 * X[:8, 1]
    pi, b = rng.dirichlet([5, 5], (2, 9))
    return vfa.finite_mdp(P, rng.normal(size=(9, 2)), gamma=0.8), X, {"policy": pi, "behaviour": b}


@cases
@given(st.integers(0, 10**6), SCALES, st.booleans())
def test_exact_answers(seed, scale, dependent):
    problem, X, both = random_case(seed, dependent)
    w = np.random.default_rng(seed).normal(size=(6, 5))

    def answers(x, w):
        return np.r_[
            x @ vfa.best_fit(problem, x, **both),
            x @ vfa.td_fixed_point(problem, x, lam=0.6, **both),
            x @ vfa.td_fixed_point(problem.with_time_limit(4), x, lam=0.6, **both),
            x @ vfa.n_step_fixed_point(problem, x, n=3, **both),
            *(error(problem, x, w, **both) for error in (vfa.msve, vfa.msbe, vfa.mspbe)),
            vfa.error_split(problem, x, w, lam=0.3, **both),
        ]

    assert_allclose(answers(X * scale, w / scale), answers(X, w), rtol=1e-7, atol=1e-9)


@cases
@given(st.integers(0, 10**6), SCALES, st.booleans())
def test_least_squares_fits(seed, scale, dependent):
    problem, X, both = random_case(seed, dependent)
    data = vfa.sample(problem.with_time_limit(20), steps=400, seed=seed)

    def values(x):
        return np.r_[
            vfa.lstd(data, x).values(),
            vfa.lstd(data, x, lam=0.7).values(),
            vfa.lstd(data, x, incremental=True).values(),
            vfa.lsmc(data, x).values(),
            vfa.lstdq(data, x, policy=both["policy"]).q().ravel(),
            vfa.lspi(data, x).q().ravel(),
        ]

    assert_allclose(values(X * scale), values(X), rtol=1e-5, atol=1e-5)


@settings(cases, max_examples=5)
@given(st.integers(0, 10**6), SCALES)
def test_a_users_features_of_continuous_states(seed, scale):
    pendulum = vfa.inverted_pendulum()
    data = vfa.sample(pendulum, episodes=30, seed=seed)

    def values(scale):
        x = vfa.features(pendulum, lambda s: scale * np.array([1, *s, s[0] * s[1], s[0] ** 2]))
        fits = vfa.lstd(data, x), vfa.lstd(data, x, incremental=True), vfa.lspi(data, x)
        return [fit.values(data.state) for fit in fits]

    assert_allclose(values(scale), values(1.0), rtol=1e-5, atol=1e-6)


def test_raw_powers_of_the_state():
    x = np.arange(1000.0)[:, None] ** np.arange(7)
    scaled, data = vfa.polynomial(WALK, order=5), vfa.sample(WALK, episodes=500)
    for answer in vfa.best_fit, vfa.td_fixed_point:
        w, right = answer(WALK, x[:, :6]), vfa.msve(WALK, scaled, answer(WALK, scaled))
        assert right == pytest.approx(1.0e-6, rel=0.1)
        assert_allclose(vfa.msve(WALK, x[:, :6], [w] * 9), right, rtol=1e-6)
        assert_allclose(vfa.msve(WALK, x[:, :6], [w, w]), right, rtol=1e-6)
    fit = vfa.lstd(data, x)
    assert fit.rank == 7
    assert_allclose(fit.values(), vfa.lstd(data, vfa.polynomial(WALK, order=6)).values(), atol=1e-6)


def test_the_default_ridges_leave_small_features_alone():
    data = vfa.sample(vfa.chain_walk(4), steps=5000)
    recursive = vfa.lstd(data, 0.001 * np.eye(4), incremental=True)
    assert_allclose(recursive.values(), vfa.lstd(data, np.eye(4)).values(), rtol=1e-4)
    chain = vfa.chain_walk(20)
    data, x = vfa.sample(chain, steps=5000), np.asarray(vfa.polynomial(chain, order=4))
    assert_allclose(vfa.lspi(data, 1e-4 * x).policy, vfa.lspi(data, x).policy)


def test_a_small_feature_can_still_be_unstable():
    case = vfa.w_to_2w()
    P = np.zeros((3, 2, 3))
    P[:2, :, :2], P[2, :, 2] = np.eye(2), 1
    problem = vfa.finite_mdp(P, np.zeros(3), gamma=0.9, start=[0.25, 0.25, 0.5], time_limit=5)
    x, policies = np.array([[1e-7, 0], [2e-7, 0], [0, 1]]), (case.target, case.behaviour)
    pi, b = (np.r_[each, each[:1]] for each in policies)
    assert not vfa.expected_update(problem, x, policy=pi, behaviour=b).stable
