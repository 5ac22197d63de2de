"""LSTDQ and LSPI against their definition, value iteration and published results."""

import tracemalloc

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import vfa_lib as vfa
from vfa_lib.engine.least_squares import sums

PENDULUM, BUMPS = vfa.inverted_pendulum(), vfa.pendulum_features()
CHAIN = vfa.chain_walk(20)
QUARTIC = vfa.polynomial(CHAIN, order=4)


def each_pair_once(gamma=0.9, action=(0, 1, 0, 1)):
    return vfa.Transitions(
        state=[0, 0, 1, 1],
        action=action,
        reward=[0, 0, 0, 1],
        discount=[gamma] * 4,
        next_state=[0, 1, 0, 1],
        last=[False] * 4,
    )


def wrong_states(problem, fit):
    q = vfa.optimal_action_values(problem)
    return np.sum(q.max(axis=1) - (q * fit.policy).sum(axis=1) > 1e-5)


def test_two_weights_cycle_between_the_best_policy_and_the_worst():
    fit = vfa.lspi(each_pair_once(), vfa.policy_cycle().x, ridge=0.0)
    assert (fit.status, fit.period) == ("cycling", 2)
    np.testing.assert_allclose(fit.snapshots, [[0, 0], [0, 0.4], [-2.7, -5]], atol=1e-12)
    assert [pi.argmax(axis=1).tolist() for pi in fit.policies[1:]] == [[1, 1], [0, 0]]
    assert "cycling among 2 policies" in repr(fit)


def test_a_table_does_not_cycle():
    fit = vfa.lspi(each_pair_once(), np.eye(4).reshape(2, 2, 4), ridge=0.0)
    assert fit.status == "converged"
    assert fit.w == pytest.approx([8.1, 9, 8.1, 10])
    assert vfa.optimal_action_values(vfa.policy_cycle()) == pytest.approx(fit.q())
    assert vfa.lspi(each_pair_once(), np.eye(2), w0=[0, 0, 1, 1]).iterations == 1
    assert vfa.lspi(each_pair_once(), np.eye(2), iterations=1).status == "out of iterations"


@settings(derandomize=True, max_examples=25, deadline=None)
@given(seed=st.integers(0, 10_000), gamma=st.sampled_from([0.5, 0.95]))
def test_with_a_table_lspi_solves_the_empirical_model(seed, gamma):
    rng = np.random.default_rng(seed)
    s, a = np.divmod(np.r_[np.arange(18), rng.integers(18, size=40)], 3)
    s_next, reward, ends = rng.integers(6, size=58), rng.normal(size=58), rng.random(58) < 0.1
    discount = gamma * ~ends
    data = vfa.Transitions(
        state=s, action=a, reward=reward, discount=discount, next_state=s_next, last=ends
    )
    q, pair = np.zeros((6, 3)), 3 * s + a
    for _ in range(600):
        targets = reward + discount * q.max(axis=1)[s_next]
        q = (np.bincount(pair, targets) / np.bincount(pair)).reshape(6, 3)
    fit = vfa.lspi(data, np.eye(6), ridge=0.0)
    assert fit.status == "converged"
    np.testing.assert_allclose(fit.q(), q, atol=1e-9)
    assert (fit.policy.argmax(axis=1) == q.argmax(axis=1)).all()


@pytest.mark.parametrize("x", [BUMPS, vfa.tile_coding(PENDULUM, tilings=2, tiles=3)])
def test_lstdq_is_its_definition(x):
    data = vfa.sample(PENDULUM, episodes=40)
    a_next = np.where(data.next_state[:, 0] > 0, 2, 0)
    here, there = (
        (np.eye(3)[a][:, :, None] * x(s)[:, None]).reshape(len(s), -1)
        for s, a in ((data.state, data.action), (data.next_state, a_next))
    )
    A = here.T @ (here - data.discount[:, None] * there) + 0.1 * np.eye(3 * x.d)
    fit = vfa.lstdq(data, x, policy=lambda s: 2 if s[0] > 0 else 0, ridge=0.1)
    np.testing.assert_allclose(fit.w, np.linalg.solve(A, here.T @ data.reward), atol=1e-9)


def test_lstdq_finds_q_of_a_policy_that_did_not_make_the_data():
    chain, pi = vfa.chain_walk(4), np.tile([0.2, 0.8], (4, 1))
    fit = vfa.lstdq(vfa.stream(chain, steps=500_000), vfa.table_lookup(chain), policy=pi)
    np.testing.assert_allclose(fit.q(), vfa.action_values(chain, policy=pi), atol=0.03)


def test_each_iteration_is_lstdq_for_the_last_greedy_policy():
    data = vfa.sample(PENDULUM, episodes=300)
    fit = vfa.lspi(data, BUMPS)
    for policy, w in zip(fit.policies[1:], fit.snapshots[2:], strict=False):
        np.testing.assert_allclose(vfa.lstdq(data, BUMPS, policy=policy).w, w, atol=1e-6)
    assert fit.iterations > 3


def test_features_of_pairs_give_what_blocks_give():
    data = vfa.sample(CHAIN, steps=2000)
    xa = np.einsum("ab,si->sabi", np.eye(2), np.asarray(QUARTIC)).reshape(20, 2, 10)
    np.testing.assert_allclose(
        vfa.lspi(data, xa).snapshots, vfa.lspi(data, QUARTIC).snapshots, atol=1e-8
    )


@pytest.mark.parametrize(
    ("n", "order", "steps", "value", "policy", "share"),
    [(4, 2, 50, 8.1, "RRLL", 0.75), (20, 4, 5000, 9.02262, "L" * 10 + "R" * 10, 0.92)],
)
def test_the_chain_walks_policies_are_found(n, order, steps, value, policy, share):
    chain = vfa.chain_walk(n)
    q, x = vfa.optimal_action_values(chain), vfa.polynomial(chain, order=order)
    assert q[0].max() == pytest.approx(value, abs=1e-5)
    assert "".join("LR"[a] for a in q.argmax(axis=1)) == policy
    fits = [vfa.lspi(vfa.sample(chain, steps=steps, seed=seed), x) for seed in range(100)]
    assert np.mean([wrong_states(chain, fit) == 0 for fit in fits]) >= share


def test_the_long_chain_is_nearly_solved():
    chain = vfa.chain_walk(50)
    x = vfa.rbf(chain, centres=10, sigma=4, constant=True)
    assert vfa.optimal_action_values(chain)[0].max() == pytest.approx(1.53329, abs=1e-5)
    fits = [vfa.lspi(vfa.sample(chain, steps=10_000, seed=seed), x) for seed in range(30)]
    assert np.median([wrong_states(chain, fit) for fit in fits]) <= 2


def test_the_pendulum_follows_the_published_equation():
    def motion(_, s, u):
        top = 9.8 * np.sin(s[0]) - 0.05 * s[1] ** 2 * np.sin(2 * s[0]) - 0.1 * u * np.cos(s[0])
        return s[1], top / (2 / 3 - 0.1 * np.cos(s[0]) ** 2)

    for seed in range(9):
        s, a = tuple(np.random.default_rng(seed).uniform(-1, 1, 2)), seed % 3
        u = 50 * (a - 1) + np.random.default_rng(seed).uniform(-10, 10)
        exact = solve_ivp(motion, (0, 0.1), s, args=(u,), rtol=1e-9).y[:, -1]
        s_next, _, _ = PENDULUM.dynamics.step(s, a, np.random.default_rng(seed))
        np.testing.assert_allclose(s_next, exact, atol=2e-3)
    assert vfa.sample(PENDULUM, episodes=3000).lengths.mean() == pytest.approx(8.6, abs=0.3)


@pytest.mark.parametrize(("episodes", "low", "high"), [(100, 1500, 2600), (1000, 2800, 3000)])
def test_the_pendulum_is_balanced(episodes, low, high):
    def balance(seed):
        fit = vfa.lspi(vfa.sample(PENDULUM, episodes=episodes, seed=seed), BUMPS)
        return vfa.sample(PENDULUM, episodes=3, policy=fit.policy, seed=1000 + seed).lengths.mean()

    assert low <= np.mean([balance(seed) for seed in range(60)]) <= high


def test_mountain_car_is_solved_from_random_driving():
    car = vfa.mountain_car(gamma=0.99)
    tiles = vfa.tile_coding(car, tilings=4, tiles=6)
    for seed in range(3):
        fit = vfa.lspi(vfa.sample(car, episodes=5, seed=seed), tiles)
        assert (
            vfa.sample(car.with_time_limit(1000), episodes=10, policy=fit.policy).lengths.mean()
            < 200
        )
    stuck = vfa.lspi(vfa.sample(car.with_time_limit(200), episodes=20), tiles)
    assert "Every reward in the data is -1 and no episode terminates" in repr(stuck)


def test_gymnasium_problems_are_solved():
    lake = vfa.from_gymnasium(gymnasium.make("FrozenLake-v1"), gamma=0.9)
    fit = vfa.lspi(vfa.sample(lake, steps=500_000), vfa.table_lookup(lake))
    best = vfa.optimal_action_values(lake)[0].max()
    assert vfa.true_values(lake, policy=fit.policy)[0] > 0.95 * best
    assert not len(fit.uncovered_pairs)

    high = np.array([2.4, 3, 0.21, 3.5])
    pole = vfa.from_gymnasium(gymnasium.make("CartPole-v1"), gamma=0.95, low=-high, high=high)
    x = vfa.features(pole, lambda s: [1, s[2], s[3], s[2] ** 2, s[2] * s[3], s[3] ** 2])
    fit = vfa.lspi(vfa.sample(pole, steps=3000), x)
    assert vfa.sample(pole, episodes=2, policy=fit.policy).lengths.mean() > 100


def test_features_that_do_not_fit_in_memory_are_computed_again(monkeypatch):
    data, x = vfa.sample(PENDULUM, steps=300_000), BUMPS
    kept = vfa.lspi(data, x, iterations=2)
    streamed = vfa.lspi(vfa.stream(PENDULUM, steps=300_000), x, iterations=2)
    monkeypatch.setattr(sums, "KEPT", 0)
    tracemalloc.start()
    again = vfa.lspi(data, x, iterations=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) * x.d * 8 / 2
    np.testing.assert_allclose(again.w, kept.w)
    np.testing.assert_allclose(streamed.w, kept.w, atol=1e-6)


def test_an_action_that_was_never_taken_is_reported():
    data = vfa.sample(PENDULUM, episodes=50, policy=lambda s: [0.5, 0.5, 0])
    with pytest.warns(RuntimeWarning, match="never took action 2"):
        fit = vfa.lspi(data[:200], BUMPS)
    assert fit.uncovered_actions.tolist() == [2]
    assert fit.uncovered_features.tolist() == list(range(20, 30))
    assert "rank 20 of 30" in repr(fit)


def test_an_untried_pair_that_the_policy_picks_is_reported():
    data = vfa.Transitions(
        state=[0, 0, 1],
        action=[0, 1, 0],
        reward=[-1, -2, -1],
        discount=[0.9] * 3,
        next_state=[0, 1, 0],
        last=[0] * 3,
    )
    fit = vfa.lspi(data, np.eye(2))
    assert fit.uncovered_pairs.tolist() == [[1, 1]]
    assert "picks an untried action in state 1" in repr(fit)


def test_results_draw_themselves():
    data = each_pair_once()
    assert "converged" in vfa.lspi(data, np.eye(2)).plot().title
    assert "LSTDQ" in vfa.lstdq(data, np.eye(2), policy=[0, 1]).plot().title
    assert "LSTD" in vfa.lstd(data, np.eye(2)).plot().title


NO_ACTIONS = vfa.Transitions(state=[0], reward=[1], discount=[0], next_state=[0], last=[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vfa.lspi(NO_ACTIONS, np.eye(2)), "data must record its actions"),
        (lambda: vfa.lspi(CHAIN, QUARTIC), "data must be experience"),
        (lambda: vfa.lspi(each_pair_once(), np.ones((1, 2, 3))), "x has rows for states 0 to 0"),
        (lambda: vfa.lspi(each_pair_once(), np.ones((2, 1, 3))), "x allows for 1 action"),
        (lambda: vfa.lspi(each_pair_once(), np.eye(2), n_actions=1), "n_actions allows for 1"),
        (lambda: vfa.lspi(each_pair_once(), BUMPS), "x is for 2-D states"),
        (lambda: vfa.lspi(each_pair_once(), vfa.network(CHAIN)), "x must be linear"),
        (lambda: vfa.lspi(each_pair_once(), np.eye(2), w0=[0]), "w0 must have shape"),
        (lambda: vfa.lspi(each_pair_once(), np.eye(2), iterations=0), "iterations must be"),
        (lambda: vfa.lspi(each_pair_once(), np.eye(2), ridge=np.nan), "ridge must be"),
        (lambda: vfa.lspi(each_pair_once(action=[0, 0, 0, 9999]), np.eye(2)), "at most 5,000"),
        (lambda: vfa.lstdq(each_pair_once(), np.eye(2), policy=[0, 2]), "policy must be below 2"),
        (lambda: vfa.lstdq(vfa.sample(PENDULUM, steps=9), BUMPS, policy=[0]), "must be a function"),
        (lambda: vfa.chain_walk(5, paying=[5]), "paying must be below 5"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
