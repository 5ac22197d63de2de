"""DQN: its gradient, its optimiser, its loop, and the acrobot that it learns on."""

import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import vfa_lib as vfa
from vfa_lib.approximators.q_network import initial_weights, weights_by_layer
from vfa_lib.engine.machine import interrupts
from vfa_lib.engine.machine.jit import jit
from vfa_lib.engine.machine.matmul import matmul
from vfa_lib.learners.batch.adam import adam, descend
from vfa_lib.learners.batch.dqn import new_agent, update
from vfa_lib.learners.batch.dqn_run import GreedyPolicy
from vfa_lib.learners.batch.replay_memory import empty_batch, empty_memory, recall, remember

ACROBOT = vfa.acrobot()
SHORT = {"steps": 700, "warmup": 20, "explore_steps": 200, "evaluate_every": None}
compiled_matmul = jit(lambda out, a, b, start: matmul(out, a, b, start))


def as_python(problem):
    dynamics = problem.dynamics
    return vfa.problem(
        reset=dynamics.reset,
        step=dynamics.step,
        gamma=problem.gamma,
        n_actions=problem.n_actions,
        low=problem.low,
        high=problem.high,
        time_limit=problem.time_limit,
    )


def test_acrobot_matches_gymnasium_from_random_states():
    env, rng, endings = gymnasium.make("Acrobot-v1").unwrapped, np.random.default_rng(0), 0
    for _ in range(1000):
        env.state = rng.uniform(-1, 1, 4) * [np.pi, np.pi, 4 * np.pi, 9 * np.pi]
        (a, b), action = env.state[:2], int(rng.integers(3))
        s = (np.cos(a), np.sin(a), np.cos(b), np.sin(b), *env.state[2:])
        expected, *outcome = env.step(action)[:3]
        s_next, *ours = ACROBOT.dynamics.step(s, action, rng)
        np.testing.assert_allclose(s_next, expected, atol=2e-6)
        assert ours == outcome
        endings += ours[1]
    assert 50 < endings < 950
    np.testing.assert_allclose(ACROBOT.high, env.observation_space.high, rtol=1e-6)
    assert ACROBOT.time_limit == gymnasium.spec("Acrobot-v1").max_episode_steps


def test_compiled_acrobot_follows_gymnasium_through_an_episode():
    data = vfa.sample(ACROBOT, steps=60, seed=0)
    env, s = gymnasium.make("Acrobot-v1").unwrapped, data.state[0]
    env.state = np.r_[np.arctan2(s[[1, 3]], s[[0, 2]]), s[4:]]
    assert np.abs(env.state).max() <= 0.1
    np.testing.assert_allclose([env.step(a)[0] for a in data.action], data.next_state, atol=1e-4)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from([16, 32, 48]))
def test_matmul_is_right_and_the_same_compiled(rows, inner, columns):
    rng = np.random.default_rng(rows)
    a = rng.standard_normal((inner + 1, rows + 1), np.float32)[:inner, :rows].T
    b, start = rng.standard_normal((inner, 64), np.float32), rng.random(columns, np.float32)
    fast, slow = np.full((2, 24, 64), 7, np.float32)
    compiled_matmul(fast, a, b, start)
    matmul(slow, a, b, start)
    np.testing.assert_array_equal(fast, slow)
    np.testing.assert_allclose(fast[:rows, :columns], a @ b[:, :columns] + start, atol=1e-5)
    assert (fast[rows:] == 7).all() and (fast[:, columns:] == 7).all()


def test_plain_matmul_rounds_once():
    a, b, c = 1 + 2**-15, 2**-24 * (1 - 2**-15), 1 + 2**-23
    assert Fraction(a) * Fraction(b) < Fraction(1, 2**24)  # just under halfway to the next float32
    assert np.float32(a * b + c) != c
    out = np.zeros((1, 16), np.float32)
    matmul(out, np.float32([[a]]), np.full_like(out, b), np.full(16, c, np.float32))
    assert (out == c).all()


def q_values(layers, x):
    for W, b in layers[:-1]:
        x = np.maximum(x @ W + b, 0)
    return x @ layers[-1][0] + layers[-1][1]


def finite_differences(loss, w, sizes):
    w, gradient = w.astype(float), np.zeros(w.shape)
    real = np.zeros(w.shape, bool)
    for W, b in weights_by_layer(sizes, real):
        W[:] = b[:] = True
    for index in map(tuple, np.argwhere(real)):
        nudge = np.zeros(w.shape)
        nudge[index] = 1e-6
        gradient[index] = (loss(w + nudge) - loss(w - nudge)) / 2e-6
    return gradient


@pytest.mark.parametrize(
    ("sizes", "one_hot", "fixed", "double", "loss"),
    [
        ((6, 20, 9, 3), False, True, False, "squared"),
        ((6, 9, 35, 3), False, True, True, "squared"),
        ((4, 16, 2), False, True, False, "huber"),
        ((3, 5, 5, 5, 18), False, False, False, "squared"),
        ((7, 8, 2), True, False, True, "squared"),
        ((3, 2), False, False, False, "squared"),
    ],
)
def test_gradient_matches_finite_differences_with_the_target_held_still(
    sizes, one_hot, fixed, double, loss
):
    rng, n = np.random.default_rng(1), 13
    w = initial_weights(sizes, rng)
    for _, b in weights_by_layer(sizes, w):
        b[:] = rng.normal(0, 0.3, len(b))
    agent = new_agent(GreedyPolicy(sizes, one_hot, w), n, fixed, double, loss)
    if fixed:
        agent.w_minus[:] = initial_weights(sizes, rng)
    batch = empty_batch(n, 1 if one_hot else sizes[0])
    for states in batch.state, batch.next_state:
        states[:] = (
            rng.integers(sizes[0], size=(n, 1)) if one_hot else rng.normal(size=states.shape)
        )
    batch.action[:], batch.reward[:] = rng.integers(sizes[-1], size=n), rng.normal(size=n)
    batch.discount[:] = 0.9 * (rng.random(n) < 0.8)

    def q(w, states):
        x = np.eye(sizes[0])[states[:, 0].astype(int)] if one_hot else states
        return q_values(weights_by_layer(sizes, w.astype(float)), x)

    def L(w, chooser, valuer):
        a_next = q(chooser, batch.next_state).argmax(axis=1)
        y = batch.reward + batch.discount * q(valuer, batch.next_state)[range(n), a_next]
        size = np.abs(y - q(w, batch.state)[range(n), batch.action])
        return np.where((size < 1) | (loss == "squared"), size**2, 2 * size - 1).mean()

    held = w if double else agent.w_minus, agent.w_minus
    semi = finite_differences(lambda w: L(w, *held), w, sizes)
    full = finite_differences(lambda w: L(w, w, w), w, sizes)
    w_minus, before = agent.w_minus.copy(), w.copy()
    update(agent, batch, 0.01)
    np.testing.assert_allclose(agent.gradient, semi, atol=1e-5)
    assert np.abs(full - semi).max() > 0.01
    assert np.array_equal(agent.w_minus, w_minus) == fixed
    clear = np.abs(semi) > 1e-4  # Adam's first step is α, against the gradient
    np.testing.assert_allclose((w - before)[clear], -0.01 * np.sign(semi[clear]), rtol=1e-3)


def test_adam_by_hand():
    w = np.ones((1, 16), np.float32)
    means = adam(w, np.array([[0, len(w) - 1, w.shape[1]]]))
    descend(means, w, np.full_like(w, 2), 0.1)
    np.testing.assert_allclose(w, 0.9, rtol=1e-6)
    # m = 0.9·0.2 − 0.1 = 0.08 and v = 0.999·0.004 + 0.001 = 0.004996
    descend(means, w, np.full_like(w, -1), 0.1)
    np.testing.assert_allclose(w, 0.9 - 0.1 * (0.08 / 0.19) / (0.004996 / 0.001999) ** 0.5, 1e-6)


def test_an_idle_weights_mean_becomes_zero_and_not_denormal():
    w = np.ones((1, 16), np.float32)
    means = adam(w, np.array([[0, len(w) - 1, w.shape[1]]]))
    for t in range(1200):
        descend(means, w, np.full_like(w, t == 0), 0.1)
    assert not means.m.any()


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(("steps", "kept"), [(3, [0, 1, 2]), (12, [7, 8, 9, 10, 11])])
def test_memory_recalls_whole_transitions_evenly_and_forgets_the_oldest(shuffle, steps, kept):
    memory, batch = empty_memory(5, 2), empty_batch(3000, 2)
    for t in range(steps):
        remember(memory, t, (t, -t), t, 2 * t, 3 * t, (t + 1, 0))
    recall(memory, steps - 1, shuffle, batch, np.random.default_rng(0))
    t = batch.action
    np.testing.assert_array_equal(
        np.column_stack(batch), np.c_[t, -t, t, 2 * t, 3 * t, t + 1, 0 * t]
    )
    found, counts = np.unique(t, return_counts=True)
    assert found.tolist() == kept
    np.testing.assert_allclose(counts, 3000 / len(kept), rtol=0.15)


@pytest.mark.parametrize(("terminal", "value"), [([], 2.0), ([1], 1.0)])
def test_a_time_limit_bootstraps_and_a_termination_does_not(terminal, value):
    P = np.zeros((2, 2, 2))
    P[:, :, len(terminal)] = 1
    problem = vfa.finite_mdp(P, [1, 1], gamma=0.5, terminal=terminal, time_limit=1)
    run = vfa.dqn(problem, steps=4000)
    np.testing.assert_allclose(run.q(0), value, atol=0.01)
    assert run.returns.tolist() == [1] * 4000 and run.ends.tolist() == list(range(1, 4001))


@pytest.mark.parametrize("double", [False, True])
def test_finds_the_optimal_values_of_a_corridor(double):
    P = np.zeros((5, 2, 5))
    for s in range(4):
        P[s, 0, max(s - 1, 0)] = P[s, 1, s + 1] = 1
    corridor = vfa.finite_mdp(P, -np.ones(5), gamma=0.9, terminal=[4])
    run = vfa.dqn(corridor, steps=6000, double=double, epsilon=0.5)
    steps_left = np.array([[5, 4], [5, 3], [4, 2], [3, 1]])
    np.testing.assert_allclose(run.q()[:4], -(1 - 0.9**steps_left) / 0.1, atol=0.02)
    assert run.policy([0, 1, 2, 3]).tolist() == [1, 1, 1, 1]
    assert run.at.tolist() == [2000, 4000, 6000] and run.greedy_returns[-1] == -4
    assert run.achieved[-1] == pytest.approx(-3.439)
    assert run.predicted[-1] == run.q(0).max()


def test_a_plain_python_problem_gives_the_same_bits():
    options = SHORT | {"evaluate_every": 700, "evaluation_episodes": 1, "double": True}
    fast, slow = (vfa.dqn(problem, **options) for problem in (ACROBOT, as_python(ACROBOT)))
    np.testing.assert_array_equal(fast.policy.w, slow.policy.w)
    np.testing.assert_array_equal(fast.returns, slow.returns)
    assert (fast.predicted, fast.achieved) == (slow.predicted, slow.achieved)


def test_interpreted_gives_the_same_bits():
    options = SHORT | {"steps": 30, "hidden": (8, 8), "batch": 5, "target_period": 4}
    with vfa.interpreted():
        slow = vfa.dqn(ACROBOT, **options)
    np.testing.assert_array_equal(vfa.dqn(ACROBOT, **options).policy.w, slow.policy.w)


def test_the_code_for_narrower_registers_gives_the_same_bits(tmp_path):
    script = (
        "import numba, numpy as np; from vfa_lib.engine.machine.matmul import matmul;"
        "a = np.random.default_rng(0).standard_normal((48, 48), np.float32);"
        "fast, slow = np.zeros((2, 48, 48), np.float32); matmul(slow, a[:13], a, a[0]);"
        "numba.njit(lambda out, a: matmul(out, a[:13], a, a[0]))(fast, a);"
        "assert fast.any() and (fast == slow).all()"
    )
    plainest = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=plainest, check=True)


def test_learns_from_gymnasium():
    problem = vfa.from_gymnasium(gymnasium.make("CartPole-v1"), gamma=0.99)
    run = vfa.dqn(problem, steps=10_000, evaluate_every=10_000)
    assert run.greedy_returns[-1] > 100  # random play lasts about 22 steps
    np.testing.assert_array_equal(run.returns, np.diff(run.ends, prepend=0))


def test_what_must_not_change_the_training(monkeypatch):
    def w(**options):
        return vfa.dqn(ACROBOT, **SHORT | options).policy.w.tobytes()

    usual = w()
    assert w(evaluate_every=77) == w(capacity=700) == usual
    assert w(fixed_targets=False) == w(target_period=1) == w(fixed_targets=False, double=True)
    changes = [{"seed": 1}, {"replay": False}, {"double": True}, {"capacity": 99}]
    changes += [{"fixed_targets": False}, {"loss": "huber"}, {"epsilon": 0.5}]
    changes += [{"alpha": vfa.decaying(1e-3, after=100)}]
    assert len({usual, *(w(**change) for change in changes)}) == 1 + len(changes)
    monkeypatch.setattr(interrupts, "SLICE_SECONDS", 1e-5)
    assert w() == usual


def test_defaults_solve_acrobot():
    def score(seed):
        return vfa.dqn(ACROBOT, steps=30_000, seed=seed).greedy_returns[-5:].mean()

    assert vfa.sweep(score, seeds=range(2000, 2020), progress=False).mean() > -130


def test_the_policy_is_greedy_and_safe_to_share_between_threads():
    run = vfa.dqn(ACROBOT, **SHORT)

    def actions(seed):
        data = vfa.sample(ACROBOT, steps=5000, policy=run.policy, seed=seed)
        q = run.q(data.state)
        np.testing.assert_allclose(q, q_values(run.layers, data.state), atol=1e-3)
        return (data.action == q.argmax(axis=1)).all()

    assert vfa.sweep(actions, seeds=4, threads=4).values.all()
    with pytest.raises(ValueError, match="policy was learned on other states"):
        vfa.sample(vfa.cart_pole(), steps=5, policy=run.policy)
    with pytest.raises(ValueError, match="states must have shape"):
        run.q([0, 0])


@pytest.mark.parametrize(
    "options", [{"alpha": 1e4}, {"alpha": 1e38, "limit": np.inf}, {"limit": 1}]
)
def test_divergence_is_a_result_and_is_drawn(options):
    run = vfa.dqn(ACROBOT, steps=2500, **options)
    assert run.diverged and 500 < run.diverged_at < 2000 and "diverged at step" in repr(run)
    assert np.isnan(run.greedy_returns).all() and (run.ends <= run.diverged_at).all()
    assert "diverged" in run.plot().describe()
    run.plot(Figure().subplots())


def test_can_be_cancelled():
    stop = threading.Event()
    token = interrupts.cancelled.set(stop)
    threading.Timer(0.05, stop.set).start()
    try:
        with pytest.raises(CancelledError):
            vfa.dqn(ACROBOT, steps=10**11, evaluate_every=None)
    finally:
        interrupts.cancelled.reset(token)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("problem", "Acrobot-v1"),
        ("problem", vfa.random_walk(n_states=5, max_jump=1)),
        ("steps", 0),
        ("seed", -1),
        ("alpha", np.nan),
        ("replay", 1000),
        ("fixed_targets", "no"),
        ("double", None),
        ("hidden", (32, 0)),
        ("hidden", (32, 1.5)),
        ("hidden", [[32]]),
        ("hidden", (4096,) * 4),
        ("batch", 0),
        ("batch", 10**9),
        ("capacity", 0),
        ("target_period", 0),
        ("loss", "mse"),
        ("epsilon", 1.5),
        ("explore_steps", -1),
        ("warmup", -1),
        ("evaluate_every", 0),
        ("evaluation_episodes", 0),
        ("limit", -1),
    ],
)
def test_bad_input_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        vfa.dqn(**{"problem": ACROBOT, "steps": 100, name: value})
