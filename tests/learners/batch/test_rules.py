"""Each least-squares rule gives the same, called by hand on arrays as run by the library."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa
from vfa_lib.learners.batch.lspi import lstdq_sums, policy_iteration
from vfa_lib.learners.batch.lstd import lstd_lambda_rule, lstd_rule, sherman_morrison_rule

WALK = vfa.random_walk(50, max_jump=8, gamma=0.95).with_time_limit(15)
CAR = vfa.mountain_car(gamma=0.9, time_limit=70)
CASES = {
    "groups": (WALK, vfa.state_aggregation(WALK, groups=5)),
    "few cosines": (WALK, vfa.fourier(WALK, order=10)),
    "many cosines": (WALK, vfa.fourier(WALK, order=40)),
    "tiles": (WALK, vfa.tile_coding(WALK, tilings=4, tiles=3)),
    "few cosines of the car": (CAR, vfa.fourier(CAR, order=2)),
    "many cosines of the car": (CAR, vfa.fourier(CAR, order=5)),
    "tiles of the car": (CAR, vfa.tile_coding(CAR, tilings=3, tiles=3)),
}
each_case = pytest.mark.parametrize(("problem", "x"), CASES.values(), ids=CASES)


@each_case
def test_lstd_and_sherman_morrison(problem, x):
    data, d = vfa.sample(problem, steps=300), x.d
    plain, traced = ((np.zeros((d, d)), np.zeros(d), np.zeros(d)) for _ in range(2))
    w, B, (E, E_of_B) = np.zeros(d), np.eye(d) / 0.5, np.zeros((2, d))
    for t in range(len(data)):
        step = x(data.state[t]), data.reward[t], data.discount[t], x(data.next_state[t]), 1.0
        lstd_rule(*plain, *step)
        lstd_lambda_rule(*traced, E, *step, 0.7)
        sherman_morrison_rule(w, B, E_of_B, *step, 0.7)
        if data.last[t]:
            E[:] = E_of_B[:] = 0
    for lam, (A, b, squares) in (0, plain), (0.7, traced):
        fit = vfa.lstd(data, x, lam=lam, ridge=0.5)
        assert fit.ran_on == "fast vectors"
        assert_allclose(fit.w, np.linalg.solve(A + 0.5 * np.eye(d), b), atol=1e-9)
        assert_allclose(fit.kept["squares"], squares)
    fit = vfa.lstd(data, x, lam=0.7, ridge=0.5, incremental=True)
    assert fit.ran_on == "fast vectors"
    assert_allclose(fit.w, w, atol=1e-9)
    assert_allclose(fit.kept["B"], B, atol=1e-9)


@pytest.mark.parametrize(
    ("problem", "x"),
    [
        (chain := vfa.chain_walk(20), vfa.polynomial(chain, order=4)),
        (chain, vfa.tile_coding(chain, tilings=3, tiles=2)),
        (vfa.inverted_pendulum(), vfa.pendulum_features()),
    ],
)
def test_lspi(problem, x):
    data, n = vfa.sample(problem, steps=2000), problem.n_actions
    here, there = (np.kron(np.eye(n), x(s)[:, None]) for s in (data.state, data.next_state))
    steps = np.arange(len(data))

    def evaluate(actions):
        X, X_next = here[steps, data.action], there[steps, actions]
        A, b, _ = lstdq_sums(X, data.reward, data.discount, X_next)
        return np.linalg.solve(A + 0.01 * np.eye(len(b)), b)

    def improve(w):
        return (there @ w).argmax(axis=1) * (data.discount > 0)

    weights, period = policy_iteration(np.zeros(n * x.d), improve, evaluate, 20)
    fit = vfa.lspi(data, x, ridge=0.01)
    assert fit.period == period
    assert_allclose(fit.snapshots, weights, atol=1e-7)


@pytest.mark.parametrize("case", ["few cosines", "many cosines of the car"])
@pytest.mark.parametrize(
    "learner",
    [
        lambda data, x, **more: vfa.lstd(data, x, lam=0.5, snapshots=3, **more),
        lambda data, x, **more: vfa.lsmc(data, x, ridge=1, incremental=True, **more),
        lambda data, x, **more: vfa.replay_td(data, x, alpha=0.01, passes=2, **more),
        lambda data, x, **more: vfa.replay_mc(data, x, alpha=0.01, passes=2, **more),
    ],
    ids=["lstd", "lsmc", "replay_td", "replay_mc"],
)
def test_a_list_gives_the_bits_that_each_gives_alone(learner, case):
    problem, x = CASES[case]
    datasets = [vfa.sample(problem, steps=9000 + 1000 * seed, seed=seed) for seed in range(3)]
    alone = [learner(data, x).snapshots for data in datasets]
    for threads in 1, 2:
        assert_array_equal([run.snapshots for run in learner(datasets, x, threads=threads)], alone)


@pytest.mark.parametrize("make", [vfa.sample, vfa.stream])
def test_sums_of_many_continuous_features_over_many_blocks(make):
    x, data = CASES["many cosines of the car"][1], vfa.sample(CAR, steps=30_000)
    X, X_next = x(data.state), x(data.next_state)
    A = X.T @ (X - data.discount[:, None] * X_next)
    assert_allclose(vfa.lstd(make(CAR, steps=30_000), x, ridge=1).system.A, A, atol=1e-7)


def test_replay_is_td_on_the_steps_drawn():
    x, data = CASES["few cosines"][1], vfa.sample(WALK, steps=40)
    w = np.zeros(x.d)
    for t in np.random.default_rng(3).integers(40, size=120):
        here, there = x(data.state[t]), x(data.next_state[t])
        w += 0.1 * (data.reward[t] + data.discount[t] * w @ there - w @ here) * here
    assert_allclose(vfa.replay_td(data, x, alpha=0.1, passes=3, seed=3).w, w, atol=1e-12)


def test_every_fit_is_a_run():
    data, x = vfa.sample(chain, steps=500), vfa.polynomial(chain, order=2)
    improved = vfa.lspi(data, x)
    evaluated = vfa.lstdq(data, x, policy=improved.policy)
    for fit in vfa.lstd(data, x), vfa.lsmc(data, x), improved, evaluated:
        assert isinstance(fit, vfa.Run) and not fit.diverged and repr(fit).startswith(fit.method)
        assert fit.snapshots.shape == (len(fit.at), len(fit.w))
        assert_array_equal(fit.snapshots[-1], fit.w)
    assert all(isinstance(pi, vfa.Policy) for pi in (evaluated.policy, *improved.policies))
    assert_allclose(evaluated.w, vfa.lstdq(data, x, policy=np.array(improved.policy)).w)


@each_case
def test_plain_python_gives_the_same(problem, x):
    data = vfa.sample(problem, steps=40)

    def weights():
        return np.r_[
            vfa.lstd(data, x, lam=0.5, ridge=1).w,
            vfa.lsmc(data, x, ridge=1, incremental=True).w,
            vfa.lspi(data, x, ridge=1, iterations=2).w if data.n_actions else [],
            vfa.msve(problem, x, np.eye(x.d)) if x.n_states else [],
        ]

    with vfa.interpreted():
        plain = weights()
    assert_allclose(weights(), plain, atol=1e-9)
