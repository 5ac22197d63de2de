"""Bellman errors and the expected update, against hand-worked cases and plain matrix algebra."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import vfa_lib as vfa

quick = settings(max_examples=20, derandomize=True, deadline=None)


def policies(case):
    return {"policy": case.target, "behaviour": case.behaviour}


def expected(case, **options):
    return vfa.expected_update(case, case.x, **policies(case), **options)


def random_case(seed, gamma=0.9, n=5, d=3):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.full(n, 0.3), (n, 2)), rng.normal(size=(n, 2))
    pi, b = rng.dirichlet([1, 1], (2, n))
    return vfa.finite_mdp(P, R, gamma=gamma), P, R, rng.normal(size=(n, d)), pi, b


def test_bellman_errors_of_w_to_2w_by_hand():
    # At w = 1 the errors are 0.8 and −0.2. Their best fit by (c, 2c) has c = 0.08.
    case = vfa.w_to_2w()
    assert vfa.msbe(case, case.x, [1], **policies(case)) == pytest.approx(0.34)
    assert vfa.mspbe(case, case.x, [1], **policies(case)) == pytest.approx(0.016)


@quick
@given(st.integers(0, 10**6))
def test_bellman_errors_match_their_definitions(seed):
    problem, P, R, X, pi, b = random_case(seed)
    mu, w = vfa.state_distribution(problem, policy=b), np.random.default_rng(seed).normal(size=3)
    errors = (pi * (R + 0.9 * P @ X @ w)).sum(axis=1) - X @ w
    projected = X @ np.linalg.solve((X.T * mu) @ X, X.T @ (mu * errors))
    both = {"policy": pi, "behaviour": b}
    assert_allclose(vfa.msbe(problem, X, w, **both), mu @ errors**2)
    assert_allclose(vfa.mspbe(problem, X, w, **both), mu @ projected**2)
    assert_allclose(vfa.mspbe(problem, np.c_[X, X], np.r_[w, w] / 2, **both), mu @ projected**2)
    assert_allclose(vfa.mspbe(problem, np.eye(5), X @ w, **both), mu @ errors**2)
    assert vfa.mspbe(problem, X, vfa.td_fixed_point(problem, X, **both), **both) < 1e-18


def test_many_weights_are_scored_at_once_and_nan_scores_infinity():
    walk = vfa.random_walk(19)
    x, w = vfa.state_aggregation(walk, groups=4), np.random.default_rng(0).normal(size=(2, 3, 4))
    w[1, 2] = np.nan
    for error in vfa.msbe, vfa.mspbe:
        scores = error(walk, x, w)
        assert scores.shape == (2, 3) and scores[1, 2] == np.inf
        assert_allclose(scores[0], [error(walk, x, each) for each in w[0]])


def test_bairds_figures():
    star = vfa.baird()
    assert_allclose(vfa.state_distribution(star, policy=star.behaviour), 1 / 7)
    assert_allclose(vfa.msve(star, star.x, star.w0, mu="uniform") ** 0.5, 5.31843, atol=1e-5)
    assert_allclose(vfa.mspbe(star, star.x, star.w0, **policies(star)) ** 0.5, 8.22141, atol=1e-5)
    assert_allclose(expected(star).eigenvalues, [-0.23925, -0.022178, 0, *[4 / 7] * 5], atol=1e-6)
    (w,) = expected(star).path(star.w0, alpha=0.01, at=[1000])
    assert_allclose(w, [*[114.434] * 6, 6.85003, 335.001], rtol=5e-6)


def test_stability_changes_at_the_known_edges():
    assert expected(vfa.baird(gamma=0.88235)).stable
    assert not expected(vfa.baird(gamma=0.88236)).stable
    assert expected(vfa.baird(), lam=0.92425).stable
    assert not expected(vfa.baird(), lam=0.92424).stable
    assert expected(vfa.w_to_2w(gamma=0.83)).stable
    assert not expected(vfa.w_to_2w(gamma=0.84)).stable
    assert not vfa.exact.stability.ExpectedUpdate(np.zeros((1, 1)), np.ones(1)).stable


def test_w_to_2w_has_a_fixed_point_as_wrong_as_you_like():
    case = vfa.w_to_2w(gamma=0.83, reward=1)
    assert_allclose(vfa.true_values(case, policy=case.target), [1, 0])
    assert_allclose(vfa.td_fixed_point(case, case.x, **policies(case)), 50)
    assert_allclose(expected(case).path([0], alpha=0.5, at=[0, 1, 10**5]), [[0], [0.25], [50]])
    assert expected(case).growth(0.5) == pytest.approx(1 - 0.5 * 0.01)


@quick
@given(st.integers(0, 10**6), st.floats(0, 1), st.floats(0, 0.999))
def test_on_policy_and_emphatic_updates_are_always_stable(seed, lam, gamma):
    problem, _, _, X, pi, b = random_case(seed, gamma)
    assert vfa.expected_update(problem, np.c_[X, X[:, 0]], lam=lam, policy=pi).stable
    assert vfa.expected_update(problem, X, policy=pi, behaviour=b, emphatic=True).stable


def test_a_path_that_overflows_is_nan():
    path = expected(vfa.w_to_2w()).path([1], alpha=1, at=[1, 10**6])
    assert_allclose(path, [[1.2], [np.nan]])


STAR = vfa.baird()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vfa.baird(solid=2), "solid must be between 0 and 1"),
        (lambda: vfa.baird(gamma=1), "gamma must be below 1"),
        (lambda: vfa.spiral(stay=-1), "stay must be between"),
        (lambda: vfa.w_to_2w(reward=np.nan), "reward must be a finite"),
        (lambda: vfa.msbe(STAR, STAR.x, [1, 2]), "w must hold the 8 weights"),
        (lambda: vfa.msbe(STAR, STAR.x, [np.nan] * 8), "w must not be NaN"),
        (lambda: vfa.msbe(STAR, np.eye(3), np.ones(3)), "x must have a row for each"),
        (lambda: vfa.mspbe(STAR, STAR.x, STAR.w0, behaviour=[0.5]), "behaviour must have shape"),
        (lambda: vfa.mspbe(vfa.spiral(), vfa.spiral().x, [0]), "x must be linear"),
        (lambda: expected(vfa.baird(solid=0)), "only actions that behaviour may take"),
        (lambda: expected(STAR, lam=0.5, emphatic=True), "emphatic needs lam=0"),
        (lambda: expected(STAR).path(STAR.w0, alpha=0.1, at=[2, 1]), "at must not decrease"),
        (lambda: expected(STAR).growth(-1), "alpha must be at least 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
