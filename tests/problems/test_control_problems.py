"""The control problems, exact action values, and q̂."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfa_lib as vfa
from vfa_lib.approximators.action_values import as_action_values
from vfa_lib.approximators.greedy import epsilon_greedy


@pytest.mark.parametrize(
    ("problem", "name"), [(vfa.mountain_car(), "MountainCar-v0"), (vfa.cart_pole(), "CartPole-v1")]
)
def test_dynamics_match_gymnasium_step_for_step(problem, name):
    rng, env, endings = np.random.default_rng(0), gymnasium.make(name).unwrapped, 0
    for _ in range(200):
        env.reset(seed=0)
        env.state = s = tuple(rng.uniform(problem.low, problem.high))
        for a in rng.integers(problem.n_actions, size=60).tolist():
            _, reward, terminated, *_ = env.step(a)
            s, *outcome = problem.dynamics.step(s, a, rng)
            np.testing.assert_allclose(s, env.state, rtol=0, atol=1e-11)
            assert outcome == [reward, terminated]
            if terminated:
                endings += 1
                break
    assert endings > 10
    ours = np.array([problem.dynamics.reset(rng) for _ in range(500)])
    theirs = np.array([env.reset()[0] for _ in range(500)])
    for extreme in (np.min, np.max):
        np.testing.assert_allclose(extreme(ours, 0), extreme(theirs, 0), atol=0.005)


def test_gravity_is_the_cosine_on_and_off_the_hill():
    step = vfa.mountain_car().dynamics.step
    for x in np.linspace(-1.199, 3, 300):
        assert step((x, 0.0), 1, None)[0][1] / -0.0025 == pytest.approx(np.cos(3 * x), abs=1e-13)


def test_action_values_by_hand():
    np.testing.assert_allclose(vfa.action_values(vfa.mismatch()), [[0.5, 0.5], [0, 1], [1, 0]])
    always_0 = vfa.action_values(vfa.mismatch(), policy=[0, 0, 0])
    np.testing.assert_allclose(always_0, [[0, 1], [0, 1], [1, 0]])
    np.testing.assert_allclose(vfa.optimal_action_values(vfa.gordon())[0], [-2, -1])


def value_iteration(problem, sweeps):
    model, v = problem.model, np.zeros(problem.n_states)
    for _ in range(sweeps):
        q = model.expected(model.reward + problem.gamma * ~model.terminates * v[model.next_state])
        v = q.max(axis=1)
    return q


@pytest.mark.parametrize("gamma", [0.9, 1.0])
@pytest.mark.parametrize("name", ["CliffWalking", "Taxi", "FrozenLake"])
def test_optimal_action_values_agree_with_value_iteration(name, gamma, newest):
    problem = vfa.from_gymnasium(newest(name), gamma=gamma)
    q = vfa.optimal_action_values(problem)
    np.testing.assert_allclose(q, value_iteration(problem, 2000), atol=1e-8)
    if gamma == 1 and not name.startswith("Taxi"):
        start = q[problem.model.start.argmax()].max()
        assert start == pytest.approx(-13 if name.startswith("Cliff") else 14 / 17)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5, 0.95]))
def test_optimal_action_values_satisfy_the_bellman_equation(seed, gamma):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.full(5, 0.3), (5, 3)), rng.normal(size=(5, 3))
    q = vfa.optimal_action_values(vfa.finite_mdp(P, R, gamma=gamma))
    np.testing.assert_allclose(q, R + gamma * P @ q.max(axis=1), atol=1e-9)


def test_a_lock_that_random_actions_never_open():
    n = 100  # action 1 advances, and action 0 goes back to the start
    P = np.stack([np.eye(n)[[0] * n], np.eye(n)[np.minimum(np.arange(n) + 1, n - 1)]], axis=1)
    lock = vfa.finite_mdp(P, -np.ones(n), gamma=1, terminal=[n - 1])
    np.testing.assert_allclose(vfa.optimal_action_values(lock)[0], [-100, -99])


def test_endless_reward_is_refused():
    P = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    with pytest.raises(ValueError, match="gamma must be below 1"):
        vfa.optimal_action_values(vfa.finite_mdp(P, [[1, 0], [0, 0]], gamma=1, terminal=[1]))


def test_q_hat_has_a_block_for_each_action_or_a_row_for_each_pair():
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(5, 3)), rng.normal(size=(4, 6))
    xa = np.einsum("ab,si->sabi", np.eye(2), x).reshape(5, 2, 6)
    for q in (as_action_values(x, 2), as_action_values(xa)):
        np.testing.assert_allclose(q(w), np.einsum("sai,ki->ksa", xa, w))
        np.testing.assert_allclose(q(w[0], 3), xa[3] @ w[0])
        np.testing.assert_array_equal(q.greedy(w[0]).argmax(1), (xa @ w[0]).argmax(1))


@pytest.mark.parametrize("epsilon", [0.0, 0.25, 1.0])
@pytest.mark.parametrize("w", [[0, 0, 0, 0], [1, 2, 0, 2], [3, 3, 4, 1], [5, 1, 5, 5]])
def test_greedy_ties_break_evenly(w, epsilon):
    q, w = as_action_values(np.ones((1, 1)), 4), np.array(w, float)
    draws = (np.arange(480) + 0.5) / 480
    chosen = np.bincount([epsilon_greedy(w, epsilon, u) for u in draws], minlength=4)
    best = w == w.max()
    np.testing.assert_allclose(chosen / 480, epsilon / 4 + (1 - epsilon) * best / best.sum())
    np.testing.assert_allclose(q.greedy(w, epsilon)[0], chosen / 480)


def test_a_greedy_policy_drives_sample():
    car = vfa.mountain_car()
    q = as_action_values(vfa.tile_coding(car, tilings=8, tiles=8), 3)
    w = np.random.default_rng(0).normal(size=q.d)
    data = vfa.sample(car, steps=500, policy=q.greedy(w))
    np.testing.assert_array_equal(data.action, q(w, data.state).argmax(1))
    with pytest.raises(ValueError, match="policy is for 2-D states and 3 actions"):
        vfa.sample(vfa.cart_pole(), steps=5, policy=q.greedy(w))


def test_tile_coding_at_and_beyond_the_edges():
    car = vfa.mountain_car()
    tiles = vfa.tile_coding(car, tilings=8, tiles=8)
    low, high = np.array(car.low), np.array(car.high)
    sides = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    corners, outward = np.where(sides, high, low), 2 * sides - 1
    x = tiles(corners)
    assert (x.reshape(4, 8, 81).sum(axis=2) == 1).all()  # one tile of each tiling
    np.testing.assert_array_equal(x @ x.T, 8 * np.eye(4))  # nothing wraps round
    for distance in (-1e-9, 1e-9, 1.0, 1e300):
        np.testing.assert_array_equal(tiles(corners + distance * outward), x)
