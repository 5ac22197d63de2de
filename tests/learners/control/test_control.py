"""The control learners, against textbook loops, hand-worked cases and published behaviour."""

import threading
from concurrent.futures import CancelledError

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vfa_lib as vfa
from vfa_lib.approximators.action_values import as_action_values
from vfa_lib.engine.machine import interrupts
from vfa_lib.learners.control.defaults import default_alpha

CAR = vfa.mountain_car()
TILES = vfa.tile_coding(CAR, tilings=8, tiles=8)
LEARNERS = [
    vfa.mc_control,
    vfa.sarsa,
    vfa.forward_sarsa,
    vfa.true_online_sarsa,
    vfa.q_learning,
    vfa.greedy_gq,
]


@pytest.fixture
def uncompiled():
    with vfa.interpreted():
        yield


def random_mdp(seed, **options):
    rng = np.random.default_rng(seed)
    P, R = rng.dirichlet(np.ones(4), (4, 2)), rng.normal(size=(4, 2))
    return vfa.finite_mdp(P, R, gamma=0.9, **options)


def recorded(problem):
    """The same problem in plain Python, and the list of (s, a, r, s′, terminated) it is run on."""
    steps = []

    def step(s, a, rng):
        s_next, reward, terminated = problem.dynamics.step(s, a, rng)
        steps.append((s, a, reward, s_next, terminated))
        return s_next, reward, terminated

    names = ["gamma", "n_actions", "time_limit"]
    names += ["n_states"] if problem.n_states else ["low", "high"]
    shared = {name: getattr(problem, name) for name in names}
    return vfa.problem(reset=problem.dynamics.reset, step=step, **shared), steps


def textbook(method, steps, xa, w, alpha, lam, beta=0.0, gamma=0.9):
    """Dense NumPy updates on recorded episodes that all terminate."""
    E, h, q_old, episode = 0 * w, 0 * w, 0.0, []
    for (s, a, r, s_next, ended), following in zip(steps, [*steps[1:], (0, 0)], strict=True):
        greedy = method in ("q_learning", "greedy_gq")
        a_next = (xa[s_next] @ w).argmax() if greedy else following[1]
        x, x_next = xa[s, a], xa[s_next, a_next] * (not ended)
        q, q_next = x @ w, x_next @ w
        delta = r + gamma * q_next - q
        if method in ("mc_control", "forward_sarsa"):
            episode.append((x, r, q_next))
            if ended:
                G, targets = 0.0, []
                for x, r, q_next in episode[::-1]:
                    G = r + gamma * ((1 - lam) * q_next + lam * G)
                    targets.insert(0, (x, G))
                for x, G in targets:
                    w = w + alpha * (G - x @ w) * x
        elif method == "true_online_sarsa":
            E = gamma * lam * E + (1 - alpha * gamma * lam * E @ x) * x
            w, q_old = w + alpha * (delta + q - q_old) * E - alpha * (q - q_old) * x, q_next
        else:
            E = np.where(x, 1, gamma * lam * E) if method == "replacing" else gamma * lam * E + x
            w = w + alpha * (delta * E - gamma * (h @ x) * x_next)
            h = h + beta * (delta - h @ x) * x
        if ended:
            E, q_old, episode = 0 * w, 0.0, []
    return w


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5, 1.0]))
@pytest.mark.parametrize("features", ["table", "uneven binary", "dense"])
@pytest.mark.parametrize("method", [*(f.__name__ for f in LEARNERS), "replacing"])
def test_each_method_equals_its_textbook_update(method, features, seed, lam):
    rng = np.random.default_rng(seed)
    xa = np.eye(8).reshape(4, 2, 8)
    if features != "table":
        binary = features == "uneven binary" or method == "replacing"
        xa = np.maximum(xa, rng.random(xa.shape) < 0.3) if binary else rng.normal(size=xa.shape)
    lam = {"mc_control": 1.0, "q_learning": 0.0, "greedy_gq": 0.0}.get(method, lam)
    own = {"mc_control": {}, "q_learning": {}, "greedy_gq": {"beta": 0.03}}.get(
        method, {"lam": lam}
    )
    own |= {"traces": "replacing"} if method == "replacing" else {}
    (problem, steps), w0 = recorded(random_mdp(seed, terminal=[3])), rng.normal(size=8)
    with vfa.interpreted():
        learn = getattr(vfa, method, vfa.sarsa)
        run = learn(problem, xa, alpha=0.02, epsilon=0.3, episodes=6, w0=w0, seed=seed, **own)
    expected = textbook(method, steps, xa, w0, 0.02, lam, own.get("beta", 0.0))
    np.testing.assert_allclose(run.w, expected, atol=1e-10)
    assert run.lengths.sum() == len(steps)
    assert run.returns.sum() == pytest.approx(sum(step[2] for step in steps))


@pytest.mark.parametrize("traces", ["accumulating", "replacing"])
def test_lazy_traces_on_tiles_equal_dense_ones(traces):
    car, steps = recorded(CAR)
    run = vfa.sarsa(car, TILES, alpha=0.02, lam=0.9, traces=traces, episodes=3)
    s, a, r, s_next, ended = zip(*steps, strict=True)

    class Pairs:  # x(s, a) for the state at each step
        def __getitem__(self, pair):
            return np.kron(np.eye(3)[pair[1]], x[pair[0]])

    x = TILES(np.array([*s, s_next[-1]]))
    numbered = list(zip(range(len(s)), a, r, range(1, len(s) + 1), ended, strict=True))
    dense = textbook(traces, numbered, Pairs(), np.zeros(3 * TILES.d), 0.02, 0.9, gamma=1.0)
    np.testing.assert_allclose(run.w, dense, atol=1e-8)


@pytest.mark.parametrize("learn", LEARNERS)
@pytest.mark.parametrize("ending", ["time limit", "step says truncated", "budget", "terminal"])
def test_only_termination_stops_bootstrapping(learn, ending, uncompiled):
    end = {"terminal": 1, "step says truncated": 2}.get(ending, 0)
    problem = vfa.problem(
        reset=lambda rng: 0,
        step=lambda s, a, rng: (1, -1.0, end),
        n_states=2,
        gamma=0.9,
        time_limit=1 if ending == "time limit" else None,
    )
    run = learn(problem, np.eye(2), alpha=0.5, steps=1, w0=[0, 10])
    np.testing.assert_allclose(run.w, [-0.5 if ending == "terminal" else 4, 10])
    assert len(run.lengths) == (ending != "budget")


@pytest.mark.parametrize("learn", [vfa.sarsa, vfa.true_online_sarsa, vfa.forward_sarsa])
@pytest.mark.parametrize("x", [np.eye(3), np.diag([1, 1, 0.5])])
@pytest.mark.parametrize("end", [1, 2])
def test_traces_do_not_cross_episodes(learn, x, end, uncompiled):
    starts = iter([0, 1])  # only the second episode pays
    problem = vfa.problem(
        reset=lambda rng: next(starts), step=lambda s, a, rng: (2, s, end), n_states=3, gamma=1
    )
    np.testing.assert_allclose(learn(problem, x, alpha=0.5, lam=1, episodes=2).w, [0, 0.5, 0])


def test_sarsa_learns_q_of_its_behaviour_and_q_learning_learns_q_star():
    problem, table = random_mdp(0), np.eye(4)
    options = {"alpha": vfa.decaying(0.1, after=3000), "steps": 1_000_000}
    sarsa = vfa.sarsa(problem, table, epsilon=1.0, lam=0.5, **options)
    np.testing.assert_allclose(sarsa.q(), vfa.action_values(problem), atol=0.1)
    q_learning = vfa.q_learning(problem, table, epsilon=1.0, **options)
    np.testing.assert_allclose(q_learning.q(), vfa.optimal_action_values(problem), atol=0.1)
    best = vfa.true_values(problem, policy=q_learning.policy)
    np.testing.assert_allclose(best, vfa.optimal_action_values(problem).max(axis=1))


def test_on_the_cliff_sarsa_earns_more_but_q_learning_finds_the_shortest_path(newest):
    cliff = vfa.from_gymnasium(newest("CliffWalking"), gamma=1)
    sarsa, q = (
        f(cliff, vfa.table_lookup(cliff), episodes=2000) for f in (vfa.sarsa, vfa.q_learning)
    )
    assert sarsa.returns[1000:].mean() > q.returns[1000:].mean() + 15
    assert q.q(36).max() == pytest.approx(-13, abs=0.01)


@pytest.mark.parametrize(
    ("learn", "options"), [(vfa.sarsa, {}), (vfa.sarsa, {"lam": 0.9}), (vfa.q_learning, {})]
)
def test_defaults_solve_mountain_car_on_every_seed(learn, options):
    for seed in range(30):
        assert np.median(learn(CAR, TILES, seed=seed, **options).lengths[-50:]) < 190


@pytest.mark.parametrize(
    ("alpha", "first", "last"), [(0.1, 3432, 136.3), (0.2, 2475, 125.5), (0.5, 1578, 117.4)]
)
def test_mountain_car_curves_agree_with_an_independent_implementation(alpha, first, last):
    runs = [vfa.sarsa(CAR, TILES, alpha=alpha / 8, epsilon=0, seed=seed) for seed in range(30)]
    lengths = np.array([run.lengths for run in runs])
    assert lengths[:, 0].mean() == pytest.approx(first, rel=0.2)
    assert lengths[:, 450:].mean() == pytest.approx(last, abs=3)


def test_plain_python_problems_and_features_give_the_same_bits():
    options = {"alpha": 0.01, "lam": 0.7, "steps": 1500, "seed": 3}
    compiled = vfa.sarsa(CAR, TILES, **options)
    np.testing.assert_array_equal(vfa.sarsa(recorded(CAR)[0], TILES, **options).w, compiled.w)
    fourier = vfa.fourier(CAR, order=2)
    own, same = (vfa.sarsa(CAR, x, **options) for x in (vfa.features(CAR, fourier), fourier))
    np.testing.assert_array_equal(own.w, same.w)
    data = vfa.sample(CAR, steps=20, policy=own.policy)
    np.testing.assert_array_equal(data.action, own.q(data.state).argmax(axis=1))


def test_a_gymnasium_environment_is_learned_through_the_same_call():
    env = vfa.from_gymnasium(gymnasium.make("MountainCar-v0"), gamma=1)
    run = vfa.sarsa(env, vfa.tile_coding(env, tilings=8, tiles=8), lam=0.9, episodes=120)
    assert run.lengths[0] == 200 and run.lengths[-20:].mean() < 190


def test_a_long_episode_outgrows_the_buffers_and_loses_nothing():
    car, steps = recorded(CAR)
    run = vfa.mc_control(car, TILES, alpha=0.01, steps=1500)
    w = np.zeros((3, TILES.d))
    for t, (s, a, *_) in enumerate(steps):
        w[a] += 0.01 * (t - 1500 - w[a] @ TILES(s)) * TILES(s)
    np.testing.assert_allclose(run.w, w.ravel(), atol=1e-9)


@pytest.mark.parametrize("learn", [vfa.mc_control, vfa.forward_sarsa, vfa.sarsa, vfa.q_learning])
def test_a_network_learns_the_mismatch(learn, uncompiled):
    problem = vfa.mismatch()
    run = learn(problem, vfa.network(np.eye(3), hidden=8), alpha=0.05, epsilon=0.5, episodes=200)
    assert vfa.true_values(problem, policy=run.policy)[0] == 1


def test_a_network_balances_the_pole():
    pole = vfa.cart_pole()
    runs = [vfa.sarsa(pole, vfa.network(pole), steps=300_000, seed=seed) for seed in range(3)]
    assert np.median([run.lengths[-50:].mean() for run in runs]) > 100  # random actions: 22


def flips(run):
    """How often the first action's preference changed in the second half of a run."""
    q = run.q_hat(run.snapshots[len(run.at) // 2 :], 0)
    return np.count_nonzero(np.diff(q.argmax(axis=1)))


def test_chattering():
    options = {"alpha": 0.01, "epsilon": 0.1, "episodes": 100_000, "snapshots": 100_000}
    gordon, shared = vfa.gordon(), vfa.gordon_features()
    run = vfa.sarsa(gordon, shared, **options)
    assert flips(run) == pytest.approx(12_500, rel=0.15)
    w3 = run.snapshots[50_000:, 2]
    assert (w3.min(), w3.max()) == pytest.approx((-1.74, -1.01), abs=0.1)
    assert flips(vfa.sarsa(gordon, np.eye(3), **options)) == 0
    assert flips(vfa.mc_control(gordon, shared, **options)) == 0

    mismatch, shared = vfa.mismatch(), vfa.mismatch_features()
    run = vfa.mc_control(mismatch, shared, **options)
    assert flips(run) == pytest.approx(45_000, rel=0.05)
    assert run.returns.mean() == pytest.approx(0.095, abs=0.005)
    assert flips(vfa.sarsa(mismatch, shared, **options)) == pytest.approx(21_400, rel=0.15)
    table = vfa.mc_control(mismatch, np.eye(3), **options)
    assert table.returns.mean() == pytest.approx(0.95, abs=0.005)


def test_on_bairds_star_q_learning_grows_and_greedy_gq_does_not():
    star = vfa.baird()
    options = {"alpha": 0.01, "behaviour": star.behaviour, "w0": star.wa0, "steps": 10_000}
    start = np.linalg.norm(star.wa0)
    assert np.linalg.norm(vfa.q_learning(star, star.xa, **options).w) > 100 * start
    with vfa.interpreted():
        assert np.linalg.norm(vfa.greedy_gq(star, star.xa, beta=0.05, **options).w) < 15


def test_with_one_action_sarsa_diverges_on_the_spiral(uncompiled):
    spiral = vfa.spiral()
    run = vfa.sarsa(spiral, spiral.x, alpha=0.1, steps=5000)
    assert run.diverged and run.w[0] == pytest.approx(47, abs=4)


def test_divergence_is_a_result():
    run = vfa.sarsa(CAR, TILES, alpha=3.0)
    assert run.diverged and "diverged at step" in repr(run)
    assert np.isnan(run.snapshots[-1]).all() and not run.snapshots[0].any()
    assert run.plot()["Sarsa"].diverged
    with pytest.raises(ValueError, match="no policy"):
        _ = run.policy
    assert vfa.sarsa(CAR, TILES, limit=20).diverged


def test_snapshots_are_the_weights_of_shorter_runs():
    run = vfa.sarsa(CAR, TILES, lam=0.5, episodes=3000, snapshots=[7, 1500])
    assert run.at.tolist() == [0, 7, 1500, 3000] and len(run.lengths) == 3000
    short = vfa.sarsa(CAR, TILES, lam=0.5, episodes=7, snapshots=1)
    np.testing.assert_array_equal(run.snapshots[1], short.w)
    np.testing.assert_array_equal(run.snapshots[-1], run.w)
    by_steps = vfa.sarsa(CAR, TILES, lam=0.5, steps=short.lengths.sum(), snapshots=1)
    np.testing.assert_array_equal(by_steps.w, short.w)
    assert run.plot()["Sarsa(λ)"].y.mean() == pytest.approx(run.returns.mean())


def test_an_episode_that_never_ends_is_reported_and_can_be_interrupted(monkeypatch):
    frozen = {"alpha": 0.0, "epsilon": 0.0, "w0": np.repeat([0, 1, 0], TILES.d)}  # always coast
    with pytest.raises(ValueError, match=r"episode of Mountain car has not ended.*time_limit"):
        vfa.sarsa(CAR, TILES, **frozen)
    monkeypatch.setattr("vfa_lib.experience.sampling.LONGEST_EPISODE", 10**12)
    stop = threading.Event()
    token = interrupts.cancelled.set(stop)
    threading.Timer(0.05, stop.set).start()
    with pytest.raises(CancelledError):
        vfa.sarsa(CAR, TILES, **frozen)
    interrupts.cancelled.reset(token)


def test_the_default_alpha_allows_for_the_largest_features():
    square = vfa.box(low=[-10, -10], high=[10, 10])
    x = vfa.features(square, lambda s: [1, s[0] - s[1]])
    assert default_alpha(square, as_action_values(x, 1)) == pytest.approx(0.1 / 401)


def test_sarsa_cannot_be_made_into_q_learning():
    with pytest.raises(TypeError, match="no setting called greedy_target"):
        vfa.sarsa(CAR, TILES, greedy_target=True)


@pytest.mark.parametrize(
    ("learn", "changes", "message"),
    [
        (vfa.sarsa, {"lam": 1.5}, "lam must be between 0 and 1"),
        (vfa.sarsa, {"epsilon": -0.1}, "epsilon must be between 0 and 1"),
        (vfa.sarsa, {"epsilon": vfa.decaying(2, after=5)}, "epsilon must be between 0 and 1"),
        (vfa.sarsa, {"alpha": np.nan}, "alpha must be a finite number"),
        (vfa.sarsa, {"traces": "dutch"}, "traces must be"),
        (vfa.sarsa, {"episodes": 5, "steps": 5}, "either episodes or steps"),
        (vfa.sarsa, {"episodes": 0}, "episodes must be at least 1"),
        (vfa.sarsa, {"w0": np.zeros(TILES.d)}, "w0 must have shape"),
        (vfa.sarsa, {"problem": "car"}, "problem must be a problem"),
        (vfa.sarsa, {"problem": vfa.cart_pole()}, "x is for 2-D states.*Cart-pole has 4-D"),
        (vfa.sarsa, {"problem": vfa.gordon(), "x": np.ones((3, 4, 2))}, "x is for.*4 actions"),
        (vfa.sarsa, {"problem": vfa.gordon(), "x": np.eye(2)}, "x is for 2 states"),
        (vfa.sarsa, {"problem": random_mdp(0), "x": np.eye(4)}, "episodes cannot be counted"),
        (vfa.sarsa, {"x": vfa.fourier(CAR, order=1), "traces": "replacing"}, "x must be binary"),
        (vfa.true_online_sarsa, {"x": vfa.network(CAR)}, "x must be linear"),
        (vfa.greedy_gq, {"x": vfa.network(CAR)}, "x must be linear"),
        (vfa.greedy_gq, {"beta": -1}, "beta must be at least 0"),
        (vfa.sarsa, {"behaviour": lambda s: 0}, "behaviour cannot be given to Sarsa"),
        (vfa.q_learning, {"behaviour": [0, 1]}, "behaviour must be a function"),
        (vfa.q_learning, {"behaviour": lambda s: 3}, "must be below 3"),
    ],
)
def test_bad_input_is_named(learn, changes, message):
    with pytest.raises(ValueError, match=message):
        learn(**{"problem": CAR, "x": TILES} | changes)
