"""Exact answers against published figures, closed forms and the definitions themselves."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import vfa_lib as vfa

WALK = vfa.random_walk()
GROUPS = vfa.state_aggregation(WALK, groups=10)


def six_digits(actual, expected):
    assert [float(f"{value:.6g}") for value in np.atleast_1d(actual)] == list(expected)


def test_the_1000_state_walk():
    v, mu = vfa.true_values(WALK), vfa.state_distribution(WALK)
    six_digits(v[[0, 249, 499]], [-0.921960, -0.472702, -0.000943496])
    six_digits(mu[[499, 498, 0, 999]], [0.0136923, 0.00172576, 0.000147134, 0.000146857])
    six_digits(1 / (mu @ WALK.model.chain().ending), [83.1524])


@pytest.mark.parametrize(
    ("lam", "rms", "first"),
    [
        (1, 0.0543770, -0.830053),
        (0.9, 0.0559270, -0.815722),
        (0.5, 0.0798245, -0.759588),
        (0, 0.116735, -0.693224),
    ],
)
def test_fixed_points_with_ten_groups(lam, rms, first):
    w = vfa.td_fixed_point(WALK, GROUPS, lam=lam)
    six_digits([vfa.msve(WALK, GROUPS, w) ** 0.5, w[0]], [rms, first])


def test_best_fits_under_both_weightings():
    def rms(problem, x):
        fits = [vfa.best_fit(problem, x, mu=mu) for mu in (None, "uniform")]
        return vfa.msve(problem, x, fits) ** 0.5

    six_digits(rms(WALK, GROUPS), [0.0543770, 0.0547892])
    six_digits(rms(WALK, vfa.state_aggregation(WALK, groups=2)), [0.234660, 0.273485])
    line = rms(WALK.with_gamma(0.9), vfa.polynomial(WALK, order=1))
    assert_allclose(line, [0.074330, 0.088343], atol=5e-7)


def test_the_19_state_walk():
    walk, s = vfa.random_walk(19), np.arange(1, 20)
    assert_allclose(vfa.true_values(walk), (s - 10) / 10, atol=1e-12)
    assert_allclose(vfa.state_distribution(walk), np.minimum(s, 20 - s) / 100)
    errors = [vfa.msve(walk, np.eye(19), np.zeros(19), mu=mu) for mu in ("uniform", None)]
    six_digits(np.sqrt(errors), [0.547723, 0.406202])


@pytest.mark.parametrize("lam", [0, 0.4, 1])
def test_boyans_chain(lam):
    chain = vfa.boyan_chain()
    assert_allclose(vfa.true_values(chain), -2 * np.arange(13))
    w = vfa.td_fixed_point(chain, vfa.boyan_features(), lam=lam)
    assert_allclose(w, [-24, -16, -8, 0], atol=1e-10)
    six_digits(1 / (vfa.state_distribution(chain) @ chain.model.chain().ending), [8.22217])


def test_time_on_the_ring_is_inverse_to_speed():
    waits = 1 / (0.5 + 0.4 * np.cos(2 * np.pi * np.arange(20) / 20))
    assert_allclose(vfa.state_distribution(vfa.ring()), waits / waits.sum())


def test_mu_ignores_a_transient_start_and_copes_with_a_period():
    P = [[0, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert_allclose(vfa.state_distribution(vfa.finite_mdp(P, [0, 0, 1], gamma=0.5)), [0, 0.5, 0.5])


@pytest.mark.parametrize(("n", "right"), [(20, 0.9), (200, 0.9), (200, 0.1), (2000, 0.6)])
def test_mu_of_a_drifting_chain_is_geometric(n, right):
    P = right * np.eye(n, k=1) + (1 - right) * np.eye(n, k=-1)
    P[0, 0], P[-1, -1] = 1 - right, right
    logs = np.arange(n) * np.log(right / (1 - right))
    shape = np.exp(logs - logs.max())
    mu = vfa.state_distribution(vfa.finite_mdp(P, np.zeros(n), gamma=0.9))
    assert_allclose(mu, shape / shape.sum(), atol=1e-12)


def test_a_policy_may_be_a_function_and_a_walk_has_action_values():
    chain = vfa.chain_walk(4)
    by_function = vfa.true_values(chain, policy=lambda s: int(s < 2))
    assert_allclose(by_function, vfa.optimal_action_values(chain).max(axis=1))
    assert_allclose(vfa.optimal_action_values(WALK)[:, 0], vfa.true_values(WALK))


def test_two_traps_have_no_single_mu():
    traps = vfa.finite_mdp([[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]], [0, 0, 1], gamma=0.5)
    with pytest.raises(ValueError, match="no single μ"):
        vfa.state_distribution(traps)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.floats(0, 0.99), st.floats(0, 1))
def test_a_random_mdp_obeys_the_definitions(seed, gamma, lam):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.ones(6), (6, 2)), rng.normal(size=(6, 2))
    pi, X = rng.dirichlet(np.ones(2), 6), rng.normal(size=(6, 3))
    mdp = vfa.finite_mdp(P, R, gamma=gamma)
    P, r = np.einsum("sa,sat->st", pi, P), (pi * R).sum(1)
    v, mu = vfa.true_values(mdp, policy=pi), vfa.state_distribution(mdp, policy=pi)
    assert_allclose(v, r + gamma * P @ v, atol=1e-9)
    assert_allclose(mu, mu @ P)

    def projected(values):
        return np.linalg.solve(X.T * mu @ X, X.T * mu @ values)

    w = vfa.td_fixed_point(mdp, X, lam=lam, policy=pi)
    target = np.linalg.solve(np.eye(6) - gamma * lam * P, r + gamma * (1 - lam) * P @ X @ w)
    assert_allclose(w, projected(target), atol=1e-8)
    assert_allclose(vfa.best_fit(mdp, X, policy=pi), projected(v), atol=1e-8)
    two = vfa.n_step_fixed_point(mdp, X, n=2, policy=pi)
    assert_allclose(two, projected(r + gamma * P @ (r + gamma * P @ X @ two)), atol=1e-8)

    many = rng.normal(size=(4, 3))
    assert_allclose(vfa.msve(mdp, X, many, policy=pi), (v - many @ X.T) ** 2 @ mu)
    split = vfa.error_split(mdp, X, many[0], lam=lam, policy=pi)
    assert sum(split) == pytest.approx(vfa.msve(mdp, X, many[0], policy=pi))
    bound = (1 - gamma * lam) / (1 - gamma)  # Tsitsiklis and Van Roy
    assert -1e-9 <= split.bootstrapping <= (bound**2 - 1) * split.features + 1e-9


def test_dependent_features_get_the_shortest_weights():
    x = vfa.tile_coding(WALK, tilings=4, tiles=5)
    root = np.sqrt(vfa.state_distribution(WALK))
    shortest = np.linalg.pinv(root[:, None] * np.array(x), 1e-10) @ (root * vfa.true_values(WALK))
    assert_allclose(vfa.best_fit(WALK, x), shortest, atol=1e-9)
    assert_allclose(vfa.td_fixed_point(WALK, x, lam=1), shortest, atol=1e-9)


def test_higher_order_polynomials_never_fit_worse():
    bases = [vfa.polynomial(WALK, order=order) for order in range(1, 26, 4)]
    assert (np.diff([vfa.msve(WALK, x, vfa.best_fit(WALK, x)) for x in bases]) < 0).all()


def test_changing_an_answer_does_not_change_the_next():
    for answer in vfa.true_values, vfa.state_distribution, lambda p: vfa.td_fixed_point(p, GROUPS):
        answer(WALK)[:] = 0
        assert answer(WALK).any()


def test_a_large_sparse_problem_with_a_wide_band():
    ring = vfa.ring(2000, gamma=0.999)
    v, chain = vfa.true_values(ring), ring.model.chain()
    assert_allclose(v, chain.r + 0.999 * chain.P @ v)


@pytest.mark.parametrize(
    "x",
    [
        GROUPS,
        vfa.tile_coding(WALK, tilings=7, tiles=3),
        vfa.fourier(WALK, order=6),
        vfa.network(WALK),
    ],
    ids=repr,
)
def test_many_weights_score_as_each_does_alone(x):
    many = np.random.default_rng(0).normal(size=(2, 9, x.d))
    errors = (vfa.true_values(WALK) - x.values(many)) ** 2 @ vfa.state_distribution(WALK)
    assert_allclose(vfa.msve(WALK, x, many), errors)
    assert vfa.msve(WALK, x, many[1, 3]) == pytest.approx(errors[1, 3])


def test_a_policy_function_may_refill_one_array():
    chain, row = vfa.chain_walk(4), np.zeros(2)

    def policy(s):
        row[:] = s >= 2, s < 2
        return row

    expected = vfa.true_values(chain, policy=[1, 1, 0, 0])
    assert_allclose(vfa.true_values(chain, policy=policy), expected)


@pytest.mark.parametrize("chance", [0.5, 0.02])
def test_a_policy_function_that_draws_its_action_is_refused(chance):
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="must return the probability of each action"):
        vfa.true_values(vfa.chain_walk(4), policy=lambda s: int(rng.random() < chance))


def test_a_loop_that_the_start_never_reaches_costs_only_its_own_states(newest):
    cliff = vfa.from_gymnasium(newest("CliffWalking"), gamma=1)
    policy = vfa.optimal_action_values(cliff).argmax(axis=1)
    policy[0] = 0  # in the top corner, walk into the wall
    q = vfa.action_values(cliff, policy=policy)
    assert (q[36].max(), q[0, 0], q[0, 1]) == (pytest.approx(-13), -np.inf, pytest.approx(-14))
    table = vfa.table_lookup(cliff)
    for w in (
        vfa.best_fit(cliff, table, policy=policy),
        vfa.td_fixed_point(cliff, table, lam=1, policy=policy),
    ):
        assert w[36] == pytest.approx(-13)
        assert vfa.msve(cliff, table, w, policy=policy) < 1e-20
    with pytest.raises(ValueError, match=r"v\[0\] is -inf"):
        vfa.msve(cliff, table, np.zeros(48), policy=policy, mu="uniform")


@pytest.mark.parametrize(
    ("rewards", "value"),
    [((0, 0), 5), ((0, -1), -np.inf), ((2, -1), np.inf), ((1, -2), -np.inf), ((1, -1), np.nan)],
)
def test_the_undiscounted_value_of_going_round_for_ever(rewards, value):
    # Action 0 leads from state 0 into a loop of states 1 and 2. Action 1 ends the episode.
    P = np.stack([np.eye(4)[[1, 2, 1, 3]], np.eye(4)[[3] * 4]], axis=1)
    loop = vfa.finite_mdp(P, [5, *rewards, 0], gamma=1, terminal=[3])
    assert_allclose(vfa.true_values(loop, policy=[0] * 4)[[0, 3]], [value, 0])
    assert_allclose(vfa.true_values(loop, policy=[1, 0, 0, 0])[0], 5)


@pytest.mark.parametrize("limit", [1, 7, 300, 5001])
@pytest.mark.parametrize("lam", [0.5, 1])
@pytest.mark.parametrize("problem", [vfa.ring(6), vfa.random_walk(9)], ids=repr)
def test_a_time_limit_against_its_definition(problem, lam, limit):
    chain, X = problem.model.chain(), np.asarray(vfa.fourier(problem, order=2))
    P, here, visits, trace, E = chain.P.toarray(), chain.start, 0, 0 * X, 0
    for _ in range(limit):
        trace = here[:, None] * X + problem.gamma * lam * P.T @ trace
        visits, E, here = visits + here, E + trace, here @ P
    cut = problem.with_time_limit(limit)
    assert_allclose(vfa.state_distribution(cut), visits / visits.sum())
    A = E.T @ (X - problem.gamma * P @ X) / visits.sum()
    assert_allclose(vfa.td_system(cut, X, lam=lam)[0], A, atol=1e-12)


def test_a_huge_time_limit_is_answered_or_refused_at_once():
    flip = vfa.finite_mdp([[0, 1], [1, 0]], [0, 1], gamma=0.5)
    for problem in vfa.ring(10), flip, WALK:
        cut, x = problem.with_time_limit(10**9), vfa.polynomial(problem, order=1)
        assert_allclose(vfa.state_distribution(cut), vfa.state_distribution(problem), atol=1e-8)
        fixed_points = (vfa.td_fixed_point(each, x, lam=1) for each in (cut, problem))
        assert_allclose(*fixed_points, atol=1e-7)
    with pytest.raises(ValueError, match="time limit is too long"):
        vfa.state_distribution(vfa.random_walk(10**5, max_jump=1).with_time_limit(10**9))


def test_a_wide_walk_needs_only_a_few_bands_of_memory():
    n, jump = 4000, 400
    tracemalloc.start()
    v = vfa.true_values(vfa.random_walk(n))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (n * 2 * jump * 8)
    ahead = np.r_[-np.ones(jump), v, np.ones(jump)]
    assert_allclose(v, (np.convolve(ahead, np.ones(2 * jump + 1), "valid") - v) / (2 * jump))


def test_a_walk_may_jump_further_than_it_is_long():
    assert_allclose(vfa.true_values(vfa.random_walk(2, max_jump=5)), [-1 / 11, 1 / 11])
    assert_allclose(vfa.true_values(vfa.random_walk(1)), [0])


def test_the_behaviour_gives_mu_and_the_policy_gives_v():
    chain, rng = vfa.chain_walk(4), np.random.default_rng(0)
    (pi, b), X, w = rng.dirichlet([1, 1], (2, 4)), rng.normal(size=(4, 2)), rng.normal(size=2)
    both, v = {"policy": pi, "behaviour": b}, vfa.true_values(chain, policy=pi)
    mu = vfa.state_distribution(chain, policy=b)
    assert_allclose(vfa.state_distribution(chain, **both), mu)
    assert vfa.msve(chain, X, w, **both) == pytest.approx(mu @ (v - X @ w) ** 2)
    best = np.linalg.solve(X.T * mu @ X, X.T * mu @ v)
    assert_allclose(vfa.best_fit(chain, X, **both), best)
    assert_allclose(vfa.n_step_fixed_point(chain, X, n=500, **both), best)
    assert_allclose(vfa.gradient_descent(chain, X, alpha=0.2, steps=20_000, **both).w, best)
    assert sum(vfa.error_split(chain, X, w, lam=0, **both)) == pytest.approx(mu @ (v - X @ w) ** 2)
    star = vfa.baird()
    first = vfa.msve(star, star.x, star.w0, policy=star.target, behaviour=star.behaviour)
    six_digits(first**0.5, [5.31843])
    with pytest.raises(ValueError, match="either mu or behaviour"):
        vfa.msve(chain, X, w, mu="uniform", behaviour=b)
