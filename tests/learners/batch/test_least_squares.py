"""Replay, LSMC and LSTD against hand-worked cases, their definitions, and exact answers."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfa_lib as vfa

WALK = vfa.random_walk(50, max_jump=8, gamma=0.95)
GROUPS, COSINES = vfa.state_aggregation(WALK, groups=5), vfa.fourier(WALK, order=10)
TILES = vfa.tile_coding(WALK, tilings=4, tiles=3)
CAR = vfa.mountain_car(gamma=0.9, time_limit=70)


def by_definition(data, x, lam):
    A, b, E = np.zeros((x.d, x.d)), np.zeros(x.d), np.zeros(x.d)
    here, there = x(data.state), x(data.next_state)
    for t in range(len(data)):
        E = (E + here[t]) * (1 if data.ratio is None else data.ratio[t])
        A += np.outer(E, here[t] - data.discount[t] * there[t])
        b += E * data.reward[t]
        E *= lam * data.discount[t] * (not data.last[t])
    return A, b


def logged(state, reward, discount, next_state, last, **more):
    return vfa.Transitions(
        state=state, reward=reward, discount=discount, next_state=next_state, last=last, **more
    )


def test_the_textbook_example_of_a_and_b():
    # Sutton and Barto's example 6.4: A, 0, B, 0 once; B, 1 six times; B, 0 once.
    ends = np.array([0] + [1] * 8)
    data = logged(ends, [0, 0] + [1] * 6 + [0], 1 - ends, [1] * 9, ends)
    assert vfa.lstd(data, np.eye(2)).w == pytest.approx([0.75, 0.75])
    assert vfa.lsmc(data, np.eye(2)).w == pytest.approx([0, 0.75])


@pytest.mark.parametrize("solve", [vfa.lstd, vfa.lsmc])
def test_a_time_limit_bootstraps_and_a_termination_does_not(solve):
    assert solve(logged([0], [1], [0.9], [0], [True]), [[1.0]]).w == pytest.approx([10])
    assert solve(logged([0], [1], [0.0], [0], [True]), [[1.0]]).w == pytest.approx([1])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    seed=st.integers(0, 1000),
    lam=st.sampled_from([0, 0.4, 1]),
    off_policy=st.booleans(),
    kind=st.integers(0, 4),
)
def test_the_sums_are_those_of_the_definition(seed, lam, off_policy, kind):
    car_features = [vfa.fourier(CAR, order=2), vfa.tile_coding(CAR, tilings=3, tiles=3)]
    x = [GROUPS, COSINES, TILES, *car_features][kind]
    data = vfa.sample(CAR if x.n_dims else WALK.with_time_limit(12), steps=150, seed=seed)
    if off_policy:
        ratio = np.random.default_rng(seed).choice([0, 0.5, 1.5], len(data))
        data = logged(
            data.state, data.reward, data.discount, data.next_state, data.last, ratio=ratio
        )
    A, b = by_definition(data, x, lam)
    fit = vfa.lstd(data, x, lam=lam, ridge=0.5)
    np.testing.assert_allclose(fit.system.A, A, atol=1e-9)
    np.testing.assert_allclose(fit.w, np.linalg.solve(A + 0.5 * np.eye(x.d), b), atol=1e-7)
    recursive = vfa.lstd(data, x, lam=lam, ridge=0.5, incremental=True)
    np.testing.assert_allclose(recursive.w, fit.w, atol=1e-7)


@pytest.mark.parametrize("x", [GROUPS, COSINES, TILES])
def test_lstd_1_is_lsmc_is_regression_on_the_returns(x):
    data = vfa.sample(WALK, episodes=100)
    G = np.zeros(len(data) + 1)
    for t in reversed(range(len(data))):
        G[t] = data.reward[t] + data.discount[t] * G[t + 1]
    regression = np.linalg.lstsq(x(data.state), G[:-1])[0]
    np.testing.assert_allclose(vfa.lsmc(data, x).w, regression, atol=1e-10)
    np.testing.assert_allclose(vfa.lstd(data, x, lam=1).w, regression, atol=1e-10)
    pairs = vfa.state_value_pairs(data.state, G[:-1])
    np.testing.assert_allclose(vfa.lsmc(pairs, x).w, regression, atol=1e-10)


@pytest.mark.parametrize("x", [GROUPS, COSINES, TILES])
@pytest.mark.parametrize(
    ("solve", "lam"), [(vfa.lsmc, {}), (vfa.lstd, {}), (vfa.lstd, {"lam": 0.8})]
)
def test_sherman_morrison_is_the_direct_solve_at_every_snapshot(x, solve, lam):
    data = vfa.sample(WALK, episodes=200)
    direct = solve(data, x, ridge=1e-3, snapshots=5, **lam)
    recursive = solve(data, x, ridge=1e-3, snapshots=5, incremental=True, **lam)
    np.testing.assert_allclose(recursive.snapshots, direct.snapshots, rtol=0, atol=1e-8)
    assert direct.snapshots[2] == pytest.approx(solve(data.episodes(80), x, ridge=1e-3, **lam).w)


@pytest.mark.parametrize(
    ("replay", "solve"), [(vfa.replay_mc, vfa.lsmc), (vfa.replay_td, vfa.lstd)]
)
def test_replay_approaches_the_solution_for_its_own_data(replay, solve):
    data = vfa.sample(WALK, episodes=20, seed=1)
    w = solve(data, GROUPS).w
    run = replay(data, GROUPS, alpha=vfa.decaying(0.1, after=1000), passes=5000)
    assert np.abs(run.w - w).max() < 0.01 < np.abs(w - vfa.td_fixed_point(WALK, GROUPS)).max() / 3


@pytest.mark.parametrize("lam", [0, 0.6, 1])
def test_lstd_approaches_the_exact_fixed_point(lam):
    w = vfa.lstd(vfa.stream(WALK, steps=2_000_000), GROUPS, lam=lam).w
    np.testing.assert_allclose(w, vfa.td_fixed_point(WALK, GROUPS, lam=lam), atol=0.004)


def test_off_policy_least_squares_reaches_the_target_policy():
    chain = vfa.chain_walk(4, gamma=0.6)
    target, x = np.tile([0.3, 0.7], (4, 1)), vfa.polynomial(chain, order=1)
    even = np.full((4, 2), 0.5)
    data = vfa.sample(chain, steps=400_000, policy=target, behaviour=even)
    for lam, fit in ((0.5, vfa.lstd(data, x, lam=0.5)), (1, vfa.lsmc(data, x))):
        exact = vfa.td_fixed_point(chain, x, lam=lam, policy=target, behaviour=even)
        np.testing.assert_allclose(fit.w, exact, atol=0.02)


@pytest.mark.parametrize("solve", [vfa.lsmc, lambda *a, **k: vfa.lstd(*a, lam=0.7, **k)])
@pytest.mark.parametrize("amount", [{"steps": 60_000}, {"episodes": 900}])
@pytest.mark.parametrize("problem", [WALK, CAR])
def test_a_stream_gives_what_its_sample_gives(solve, amount, problem):
    x = vfa.fourier(problem, order=1)
    stored, streamed = (
        solve(make(problem, **amount), x, snapshots=7) for make in (vfa.sample, vfa.stream)
    )
    np.testing.assert_allclose(streamed.snapshots, stored.snapshots, atol=1e-6)


def test_ten_million_transitions_need_no_matrix_of_features():
    vfa.lstd(vfa.stream(WALK, steps=10), COSINES, lam=0.5, ridge=1)
    tracemalloc.start()
    fit = vfa.lstd(vfa.stream(WALK, steps=10_000_000), COSINES, lam=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # the matrix would take 880 MB
    np.testing.assert_allclose(fit.w, vfa.td_fixed_point(WALK, COSINES, lam=0.5), atol=0.002)


def test_uncovered_features_are_named_and_left_at_zero():
    fit = vfa.lstd(logged([0, 2], [1, 2], [0.5, 0], [2, 2], [0, 1]), np.eye(4))
    assert fit.w == pytest.approx([2, 0, 2, 0])
    assert (fit.rank, fit.condition, fit.uncovered_features.tolist()) == (2, np.inf, [1, 3])
    assert "rank 2 of 4" in repr(fit)
    assert "never covered 2 features (1, 3)" in repr(fit)


def test_dependent_features_give_the_same_values_and_say_so():
    data, X = vfa.sample(WALK, episodes=100), np.asarray(COSINES)
    fit = vfa.lstd(data, np.c_[X, X[:, 1] + X[:, 2]], lam=0.5)
    np.testing.assert_allclose(fit.values(), vfa.lstd(data, X, lam=0.5).values(), atol=1e-9)
    assert fit.rank == 11
    assert "1 direction of w open" in repr(fit)
    assert vfa.lstd(data, TILES, ridge=1.0).rank == np.linalg.matrix_rank(np.asarray(TILES))


def test_the_scale_of_a_feature_is_not_mistaken_for_singularity():
    data, scale = vfa.sample(WALK, episodes=100), np.logspace(-5, 5, 11)
    fit = vfa.lstd(data, np.asarray(COSINES) * scale)
    assert fit.rank == 11
    np.testing.assert_allclose(fit.w * scale, vfa.lstd(data, COSINES).w, atol=1e-10)


def test_nearly_dependent_features_are_reported():
    assert "nearly singular" in repr(
        vfa.lstd(vfa.sample(WALK, episodes=200), vfa.polynomial(WALK, order=14))
    )


def test_off_policy_lstd_can_be_far_off_or_have_no_answer():
    data = logged([0, 1], [1, 0], [1, 1], [1, 1], [0, 1])
    assert vfa.lstd(data.with_gamma(0.83), [[1.0], [2.0]]).w == pytest.approx([50])
    with pytest.warns(RuntimeWarning, match="no solution"):
        fit = vfa.lstd(data.with_gamma(5 / 6), [[1.0], [2.0]])
    assert fit.rank == 0
    assert "no solution" in repr(fit)


def test_sherman_morrison_says_when_it_lost_its_accuracy():
    with pytest.warns(RuntimeWarning, match="lost its accuracy"):
        vfa.lstd(vfa.sample(WALK, episodes=50), COSINES, ridge=1e-30, incremental=True)


DATA = vfa.sample(WALK, episodes=5)
SHUFFLED = logged([0, 5], [0, 0], [1, 1], [1, 6], [0, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vfa.lstd(DATA, GROUPS, lam=1.5), "lam must be between 0 and 1"),
        (lambda: vfa.lstd(DATA, GROUPS, ridge=-1), "ridge must be at least 0"),
        (lambda: vfa.lstd(DATA, GROUPS, ridge=0, incremental=True), "ridge must be above 0"),
        (lambda: vfa.lstd(DATA, vfa.network(WALK)), "x must be linear"),
        (lambda: vfa.lstd(DATA, np.eye(3)), "x has rows for 3 states"),
        (lambda: vfa.lstd(DATA, np.full((50, 2), 1e200)), "overflowed"),
        (lambda: vfa.lstd(DATA, vfa.table_lookup(vfa.random_walk(6000))), "at most 5,000"),
        (lambda: vfa.lstd(SHUFFLED, GROUPS, lam=0.5), r"last\[0\] is false"),
        (lambda: vfa.lsmc(SHUFFLED, GROUPS), r"last\[0\] is false"),
        (lambda: vfa.lsmc([1, 2], GROUPS), "data must be experience"),
        (lambda: vfa.replay_td(DATA, GROUPS, alpha=0.1, passes=0), "passes must be"),
        (lambda: vfa.replay_td(vfa.stream(WALK, steps=9), GROUPS, alpha=0.1, passes=1), "stored"),
        (lambda: vfa.state_value_pairs([0, 1], [1.0]), "value must have shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
