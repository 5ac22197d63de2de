"""Off-policy learners and Gradient TD, against exact answers and the known counterexamples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import vfa_lib as vfa
from vfa_lib.approximators.features import as_approximator

STAR = vfa.baird()
STAR_POLICIES = {"policy": STAR.target, "behaviour": STAR.behaviour}
X = as_approximator([[1.0, 0.0], [0.5, 2.0]])


def record(case, steps, seed=0):
    return vfa.sample(case, steps=steps, policy=case.target, behaviour=case.behaviour, seed=seed)


def repeated(n, reward=0.0, discount=0.9, ratio=1.0):
    """The step from state 0 to state 1, as n episodes that a time limit cuts."""
    row = {"state": 0, "next_state": 1, "reward": reward, "discount": discount, "ratio": ratio}
    return vfa.Transitions(**{name: [value] * n for name, value in row.items()}, last=[True] * n)


@pytest.fixture(scope="module")
def task():
    """An episodic task, its policies, and features for which the methods' limits differ."""
    rng = np.random.default_rng(0)
    P = 0.8 * rng.dirichlet(np.full(5, 0.3), (5, 2)) + 0.2 * np.eye(5)[4]
    problem = vfa.finite_mdp(P, rng.normal(1, 1, (5, 2)), gamma=0.9, terminal=[4])
    pi, b = np.tile([0.65, 0.35], (5, 1)), np.tile([0.45, 0.55], (5, 1))
    data = vfa.sample(problem, steps=1_000_000, policy=pi, behaviour=b)
    return problem, as_approximator(rng.normal(size=(5, 2))), data, {"policy": pi, "behaviour": b}


def test_w_to_2w_grows_by_eight_percent_a_step():
    run = vfa.td0(repeated(100), vfa.w_to_2w().x, alpha=0.1, w0=[1])
    assert_allclose(run.w, 2199.76, atol=0.005)


def test_two_steps_by_hand():
    # Step 1: δ = 1, h becomes (1, 0). TDC's w is then (0.2, 0), and GTD2's is still 0.
    data = repeated(2, reward=1, discount=0.5, ratio=2)
    assert_allclose(vfa.gtd2(data, X, alpha=0.1, beta=0.5).w, [0.15, -0.2])
    assert_allclose(vfa.tdc(data, X, alpha=0.1, beta=0.5).w, [0.2 + 0.2 * (0.85 - 0.25), -0.2])
    assert_allclose(vfa.residual_gradient(data[:1], X, alpha=0.1).w, [0.15, -0.2])


def test_tdc_without_its_second_vector_is_td0(task):
    _, x, data, _ = task
    assert_allclose(
        vfa.tdc(data[:500], x, alpha=0.1, beta=0).w, vfa.td0(data[:500], x, alpha=0.1).w
    )


def test_a_decaying_beta_keeps_counting_across_a_streams_blocks():
    settings = {"steps": 60_000, **STAR_POLICIES}
    sizes = {"alpha": 0.001, "beta": vfa.decaying(0.05, after=100), "w0": STAR.w0}
    whole = vfa.tdc(vfa.sample(STAR, **settings), STAR.x, **sizes)
    assert_allclose(vfa.tdc(vfa.stream(STAR, **settings), STAR.x, **sizes).w, whole.w, rtol=0)
    assert not np.allclose(
        vfa.tdc(record(STAR, 60_000), STAR.x, **sizes | {"beta": 0.05}).w, whole.w
    )


ALPHA, BETA = vfa.decaying(0.02, after=300), vfa.decaying(0.05, after=300, power=0.7)


@pytest.mark.parametrize(
    ("learner", "settings", "lam"),
    [
        (vfa.td0, {}, 0),
        (vfa.td_lambda, {"lam": 0.6}, 0.6),
        (vfa.gradient_mc, {}, 1),
        (vfa.tdc, {"beta": BETA}, 0),
        (vfa.gtd2, {"beta": BETA}, 0),
    ],
)
def test_a_decaying_alpha_reaches_the_exact_off_policy_limit(task, learner, settings, lam):
    problem, x, data, policies = task
    limit = vfa.td_fixed_point(problem, x, lam=lam, **policies)
    assert_allclose(learner(data, x, alpha=ALPHA, **settings).w, limit, atol=0.03)
    ignoring_ratios = vfa.td_fixed_point(problem, x, lam=lam, policy=policies["behaviour"])
    assert np.abs(ignoring_ratios - limit).max() > 0.06


def test_emphatic_td_reaches_its_own_limit(task):
    problem, x, data, policies = task
    mean = vfa.expected_update(problem, x, emphatic=True, **policies)
    limit = np.linalg.solve(mean.A, mean.b)
    assert_allclose(vfa.emphatic_td(data, x, alpha=ALPHA).w, limit, atol=0.03)
    assert np.abs(vfa.td_fixed_point(problem, x, **policies) - limit).max() > 0.06


def test_emphatic_td_at_lambda_one_is_td_one(task):
    _, x, data, _ = task
    runs = [each(data[:2000], x, alpha=0.01, lam=1) for each in (vfa.emphatic_td, vfa.td_lambda)]
    assert_allclose(runs[0].w, runs[1].w)


def test_residual_gradient_learns_wrong_values_even_with_a_table():
    # State 0 leads to 1 or 2, which end with 1 and 0. Least squared δ is at 3/4 and 1/4.
    P = [[0, 0.5, 0.5, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1]]
    split = vfa.finite_mdp(P, [0, 1, 0, 0], gamma=1, terminal=[3])
    run = vfa.residual_gradient(vfa.sample(split, steps=200_000), np.eye(4), alpha=ALPHA)
    assert_allclose(run.w[:3], [0.5, 0.75, 0.25], atol=0.01)


def test_td_leaves_bairds_star_at_the_rate_of_the_eigenvalue():
    settings = {"alpha": 0.001, "w0": STAR.w0, "limit": np.inf, "snapshots": 2}
    for seed in range(5):
        run = vfa.td0(record(STAR, 200_000, seed), STAR.x, **settings)
        _, half, end = np.linalg.norm(run.snapshots, axis=1)
        assert np.log(end / half) / 100_000 == pytest.approx(0.001 * 0.23925, rel=0.05)


@pytest.mark.parametrize(("lam", "size"), [(0, 445), (0.5, 353), (0.9, 261), (1, 243)])
def test_sampled_td_lambda_grows_on_bairds_star_even_where_its_mean_is_stable(lam, size):
    runs = [
        vfa.td_lambda(record(STAR, 1000, seed), STAR.x, alpha=0.01, lam=lam, w0=STAR.w0)
        for seed in range(100)
    ]
    assert np.median([np.linalg.norm(run.w) for run in runs]) == pytest.approx(size, rel=0.3)


@pytest.mark.parametrize("learner", [vfa.tdc, vfa.gtd2])
def test_gradient_td_repairs_bairds_star_but_the_value_error_stalls(learner):
    for seed in range(5):
        w = learner(record(STAR, 20_000, seed), STAR.x, alpha=0.005, beta=0.05, w0=STAR.w0).w
        assert vfa.mspbe(STAR, STAR.x, w, **STAR_POLICIES) ** 0.5 < 0.01
        assert vfa.msve(STAR, STAR.x, w, mu="uniform") ** 0.5 == pytest.approx(1.93, abs=0.01)


@pytest.mark.parametrize("stay", [None, 0.6])
def test_the_spiral_diverges_under_td_and_not_under_true_gradients(stay):
    case = vfa.spiral(stay=stay)
    for seed in range(5):
        data, x = record(case, 60_000, seed), case.x
        td = vfa.td0(data, x, alpha=0.01)
        assert td.diverged and td.w[0] > 46
        assert vfa.td_lambda(data, x, alpha=0.01, lam=0.5).diverged
        assert vfa.tdc(data, x, alpha=0.01, beta=0.05, hessian=False).diverged
        assert vfa.tdc(data, x, alpha=0.01, beta=0.05).w[0] < 0
        assert vfa.gradient_mc(data, x, alpha=0.01).w[0] < 0


def test_the_spirals_expected_drift():
    case, w = vfa.spiral(), np.array([3.0])
    v, slope = case.x.values(w), (case.x.values(w + 1e-6) - case.x.values(w - 1e-6)) / 2e-6
    drift = np.mean((0.9 * (v + np.roll(v, -1)) / 2 - v) * slope)
    assert drift == pytest.approx(0.149375 * np.exp(0.3), rel=1e-5)


@pytest.mark.parametrize("x", [vfa.spiral().x, vfa.network([[1.0, 0.3], [-0.5, 0.8], [0.2, -1]])])
def test_gradients_and_hessians_match_finite_differences(x):
    rng, form = np.random.default_rng(0), x.form()
    w, h = rng.normal(size=(2, x.d))

    def gradient(inputs, w):
        form.gradient(inputs, w, out := np.zeros(x.d))
        return out

    for inputs in x.inputs.table():
        slope = (form.value(inputs, w + 1e-6 * h) - form.value(inputs, w - 1e-6 * h)) / 2e-6
        assert gradient(inputs, w) @ h == pytest.approx(slope)
        form.hessian_times(inputs, w, h, product := np.zeros(x.d))
        bend = (gradient(inputs, w + 1e-6 * h) - gradient(inputs, w - 1e-6 * h)) / 2e-6
        assert_allclose(product, bend, atol=1e-7)


def test_non_linear_tdc_descends_the_projected_bellman_error_at_its_exact_slope():
    # With one weight MSPBE = E[δ∇v̂]² / E[∇v̂²], which on the spiral is c·exp(0.1w).
    c = 0.149375**2 / ((0.05**2 + 0.75) / 2)
    case, steps, alpha = vfa.spiral(), 2_000_000, 1e-4
    w = vfa.tdc(record(case, steps), case.x, alpha=alpha, beta=0.002).w[0]
    # Solving dw/dt = −½α·0.1c·exp(0.1w) from w = 0:
    assert w == pytest.approx(-10 * np.log(1 + 0.005 * c * alpha * steps), rel=0.25)


def test_tdc_with_a_network_learns_the_true_values():
    walk = vfa.random_walk(5)
    x = vfa.network(walk, hidden=8)
    data = vfa.sample(walk, steps=200_000)
    run = vfa.tdc(data, x, alpha=vfa.decaying(0.02, after=10_000), beta=0.01)
    assert vfa.msve(walk, x, run.w) < 0.003 < 0.1 < vfa.msve(walk, x, run.snapshots[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: vfa.tdc(data, X, alpha=0.1, beta=-1), "beta must be at least 0"),
        (lambda data: vfa.gtd2(data, X, alpha=0.1, beta=np.nan), "beta must be a finite"),
        (lambda data: vfa.gtd2(data, vfa.spiral().x, alpha=0.1, beta=0.1), "x must be linear"),
        (lambda data: vfa.emphatic_td(data, X, alpha=0.1, lam=2), "lam must be between 0 and 1"),
        (lambda data: vfa.residual_gradient([data, 1], X, alpha=0.1), "data must be experience"),
        (lambda data: vfa.tdc(record(STAR, 99), vfa.spiral().x, alpha=1, beta=1), "x has rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(repeated(3))
