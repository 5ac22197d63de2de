"""The prediction learners: hand-worked cases, identities between methods, and exact limits."""

from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa

WALK = vfa.random_walk(12, max_jump=3, gamma=0.9)
DENSE = np.random.default_rng(0).normal(size=(12, 11)) / 3
TILES = vfa.tile_coding(WALK, tilings=3, tiles=2)
SCATTERED = np.array(TILES)[:, [4, 0, 8, 2, 6, 1, 5, 3, 7]]
FEATURES = pytest.mark.parametrize("x", [DENSE, TILES, SCATTERED], ids=["dense", "runs", "binary"])
cases = given(seed=st.integers(0, 999), lam=st.floats(0, 1), gamma=st.floats(0, 1))
quick = settings(derandomize=True, deadline=None, max_examples=12)


def some_cut_short(seed, gamma):
    return vfa.sample(WALK.with_gamma(gamma).with_time_limit(9), episodes=6, seed=seed)


def episodes(data):
    return [range(a, b) for a, b in pairwise([0, *data.ends])]


@given(tilings=st.integers(2, 40), tiles=st.integers(1, 6), lam=st.floats(0, 1))
@quick
def test_each_fast_trace_learns_what_the_equations_do(tilings, tiles, lam):
    walk = vfa.random_walk(200, gamma=0.95)
    x, alpha = np.array(vfa.tile_coding(walk, tilings=tilings, tiles=tiles)), 0.05 / tilings
    data = vfa.sample(walk.with_time_limit(150), steps=600)
    w, E = np.zeros((2, x.shape[1]))
    for s, r, gamma, s_next, last in zip(*data.steps[:5], strict=True):
        E = E + x[s]
        w, E = w + alpha * (r + gamma * x[s_next] @ w - x[s] @ w) * E, gamma * lam * E * (not last)
    order = np.random.default_rng(0).permutation(len(w))
    for columns, scale in (slice(None), 1), (order, 1), (order, 2):  # runs, binary, dense
        run = vfa.td_lambda(data, scale * x[:, columns], alpha=alpha / scale**2, lam=lam)
        assert_allclose(scale * run.w, w[columns], atol=1e-9)


@pytest.mark.parametrize(("discount", "expected"), [(0.9, [4, 10]), (0.0, [-0.5, 10])])
@pytest.mark.parametrize(
    "learner",
    [
        vfa.td0,
        vfa.gradient_mc,
        partial(vfa.n_step_td, n=3),
        partial(vfa.td_lambda, lam=0.7),
        partial(vfa.true_online_td, lam=0.7),
    ],
)
def test_a_time_limit_bootstraps_and_a_termination_does_not(learner, discount, expected):
    data = vfa.Transitions(state=[0], reward=[-1], discount=[discount], next_state=[1], last=[True])
    assert_allclose(learner(data, np.eye(2), alpha=0.5, w0=[0, 10]).w, expected)


def test_true_online_td_by_hand():
    data = vfa.Transitions(
        state=[0, 0], reward=[1, 1], discount=[1, 0], next_state=[0, 0], last=[False, True]
    )
    assert_allclose(vfa.true_online_td(data, [[1.0]], alpha=0.5, lam=1).w, [1])


@quick
@cases
def test_table_features_give_tabular_td(seed, lam, gamma):
    data, V, E = some_cut_short(seed, gamma), np.zeros(12), np.zeros(12)
    for t, s in enumerate(data.state):
        E[s] += 1
        V += 0.2 * (data.reward[t] + data.discount[t] * V[data.next_state[t]] - V[s]) * E
        E *= 0 if data.last[t] else gamma * lam
    run = vfa.td_lambda(data, vfa.table_lookup(WALK), alpha=0.2, lam=lam)
    assert_allclose(run.w, V, atol=1e-10)


@pytest.mark.parametrize("x", [DENSE, TILES, vfa.network(WALK)], ids=["dense", "binary", "network"])
@quick
@cases
def test_offline_forward_and_backward_views_agree(x, seed, lam, gamma):
    data, settings = some_cut_short(seed, gamma), {"alpha": 0.03, "lam": lam, "summed": True}
    forward = vfa.offline_lambda_return(data, x, **settings)
    assert_allclose(forward.w, vfa.td_lambda(data, x, **settings).w, rtol=0, atol=1e-10)


def online_lambda_return(data, X, alpha, lam, w):
    """The definition: at each horizon, redo the episode so far with truncated λ-returns."""
    for episode in episodes(data):
        w_start, next_value = w.copy(), {}
        for h in episode:
            next_value[h] = X[data.next_state[h]] @ w
            G, targets = next_value[h], {}
            for t in range(h, episode.start - 1, -1):
                G = data.reward[t] + data.discount[t] * ((1 - lam) * next_value[t] + lam * G)
                targets[t] = G
            w = w_start.copy()
            for t in range(episode.start, h + 1):
                w += alpha * (targets[t] - X[data.state[t]] @ w) * X[data.state[t]]
    return w


@FEATURES
@quick
@cases
def test_true_online_td_is_the_online_lambda_return_algorithm(x, seed, lam, gamma):
    data, X = some_cut_short(seed, gamma), np.array(x)
    w0 = np.linspace(-1, 1, X.shape[1])
    run = vfa.true_online_td(data, x, alpha=0.1, lam=lam, w0=w0)
    assert_allclose(run.w, online_lambda_return(data, X, 0.1, lam, w0), rtol=0, atol=1e-10)


@FEATURES
def test_lambda_zero_and_one_step_are_td0(x):
    data = some_cut_short(1, 0.9)
    expected = vfa.td0(data, x, alpha=0.1).w
    assert expected.any()
    assert_allclose(vfa.td_lambda(data, x, alpha=0.1, lam=0).w, expected, atol=1e-12)
    assert_allclose(vfa.true_online_td(data, x, alpha=0.1, lam=0).w, expected, atol=1e-12)
    assert_allclose(vfa.n_step_td(data, x, alpha=0.1, n=1).w, expected, atol=1e-12)


@FEATURES
def test_on_complete_episodes_lambda_one_is_every_visit_mc(x):
    data, X = vfa.sample(WALK, episodes=30, seed=2), np.array(x)
    w = np.zeros(X.shape[1])
    for episode in episodes(data):
        for t in episode:
            G = sum(0.9 ** (k - t) * data.reward[k] for k in range(t, episode.stop))
            w += 0.1 * (G - X[data.state[t]] @ w) * X[data.state[t]]
    assert_allclose(vfa.gradient_mc(data, x, alpha=0.1).w, w, atol=1e-10)
    assert_allclose(vfa.true_online_td(data, x, alpha=0.1, lam=1).w, w, atol=1e-10)
    assert_allclose(vfa.n_step_td(data, x, alpha=0.1, n=10**6).w, w, atol=1e-10)


SHORT = vfa.random_walk(20, max_jump=3, gamma=0.95)
RING = vfa.ring()
PAIRS = vfa.state_aggregation(SHORT, groups=4)


@pytest.mark.parametrize("problem", [SHORT, RING, RING.with_time_limit(7)], ids=repr)
@pytest.mark.parametrize(
    ("learner", "lam"),
    [(vfa.td0, 0), (vfa.gradient_mc, 1)]
    + [
        (partial(learner, lam=0.6), 0.6)
        for learner in (vfa.td_lambda, vfa.true_online_td, vfa.offline_lambda_return)
    ],
)
def test_a_decaying_alpha_reaches_the_fixed_point(problem, learner, lam):
    if problem is RING and getattr(learner, "func", None) is vfa.offline_lambda_return:
        problem = RING.with_time_limit(200)  # it learns only between episodes

    def weights(seed):
        data = vfa.stream(problem, steps=1_500_000, seed=seed)
        return learner(data, PAIRS, alpha=vfa.decaying(0.02, after=5000)).w

    w = vfa.sweep(weights, seeds=6).values.mean(0)
    distance = {
        other: np.abs(w - vfa.td_fixed_point(problem, PAIRS, lam=other)).max()
        for other in (0, 0.6, 1)
    }
    assert distance[lam] < 0.012
    if problem is SHORT:  # here the three fixed points are far enough apart to tell
        assert min(distance, key=distance.get) == lam


def test_n_step_td_gd_and_sgd_reach_their_limits():
    alpha, best = vfa.decaying(0.02, after=2000), vfa.best_fit(SHORT, PAIRS)
    run = vfa.n_step_td(vfa.stream(SHORT, steps=2_000_000), PAIRS, alpha=alpha, n=3)
    assert_allclose(run.w, vfa.n_step_fixed_point(SHORT, PAIRS, n=3), atol=0.008)
    assert_allclose(vfa.sgd(SHORT, PAIRS, alpha=alpha, steps=500_000).w, best, atol=0.003)
    assert_allclose(vfa.gradient_descent(SHORT, PAIRS, alpha=1, steps=500).w, best, atol=1e-12)


def test_gradient_descent_is_stable_up_to_two_over_the_largest_eigenvalue():
    edge = 2 / np.linalg.eigvalsh(DENSE.T * vfa.state_distribution(WALK) @ DENSE).max()
    assert not vfa.gradient_descent(WALK, DENSE, alpha=0.99 * edge, steps=3000).diverged
    assert vfa.gradient_descent(WALK, DENSE, alpha=1.01 * edge, steps=3000).diverged


def test_a_network_learns_the_walk():
    net = vfa.network(SHORT)
    run = vfa.td0(vfa.stream(SHORT, steps=300_000), net, alpha=0.002)
    assert vfa.msve(SHORT, net, run.w) < 0.02 * vfa.msve(SHORT, net, run.snapshots[0])


@FEATURES
@pytest.mark.parametrize("alpha", [5, 1e300])
@pytest.mark.parametrize("limit", [None, np.inf])
def test_divergence_is_a_result(x, alpha, limit):
    run = vfa.td_lambda(vfa.sample(WALK, steps=5000), x, alpha=alpha, lam=0.9, limit=limit)
    errors = vfa.msve(WALK, x, run.snapshots)
    assert run.diverged and "diverged" in repr(run)
    assert np.isfinite(errors[0]) and (errors[run.at >= run.diverged_at] == np.inf).all()


def test_divergence_in_the_very_last_update_is_noticed():
    data = vfa.Transitions(state=[0], reward=[1], discount=[0], next_state=[0], last=[True])
    assert vfa.td0(data, [[1.0]], alpha=1e9).diverged


def test_large_rewards_are_not_divergence():
    rich = vfa.finite_mdp([[1.0]], [1e9], gamma=0.9)
    run = vfa.td0(vfa.sample(rich, steps=1000), [[1.0]], alpha=0.5)
    assert not run.diverged and run.w == pytest.approx(1e10)


@FEATURES
def test_a_snapshot_is_what_a_shorter_run_ends_with(x):
    data = vfa.sample(WALK, episodes=5000)
    run = vfa.td_lambda(data, x, alpha=0.01, lam=0.8, snapshots=[3, 4000])
    assert (run.unit, list(run.at)) == ("episodes", [0, 3, 4000, 5000])
    for n, w in zip(run.at[1:], run.snapshots[1:], strict=True):
        assert_allclose(w, vfa.td_lambda(data.episodes(n), x, alpha=0.01, lam=0.8).w, atol=1e-9)


@pytest.mark.parametrize("learner", [vfa.gradient_mc, partial(vfa.td_lambda, lam=0.8)])
@pytest.mark.parametrize(
    ("problem", "budget"), [(SHORT, {"episodes": 9000}), (vfa.ring(), {"steps": 100_001})]
)
def test_a_stream_learns_the_same_bits_as_a_sample(learner, problem, budget):
    both = (make(problem, seed=4, **budget) for make in (vfa.sample, vfa.stream))
    assert_array_equal(*(learner(data, PAIRS, alpha=0.01).snapshots for data in both))


@FEATURES
@pytest.mark.parametrize("learner", [vfa.td_lambda, vfa.true_online_td])
def test_plain_python_agrees_to_rounding(x, learner):
    def run():
        return learner(vfa.sample(WALK, steps=300), x, alpha=0.05, lam=0.7).w

    with vfa.interpreted():
        slow = run()
    assert_allclose(slow, run(), rtol=0, atol=1e-11)


def test_arguments_are_not_changed():
    w0 = np.ones(11)
    vfa.td0(vfa.sample(WALK, steps=100), DENSE, alpha=0.1, w0=w0)
    assert (w0 == 1).all()
