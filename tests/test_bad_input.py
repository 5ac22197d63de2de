"""Bad input gets a ValueError that names the argument."""

import numpy as np
import pytest

import vfa_lib as vfa

WALK, X, NAN = vfa.random_walk(5), np.eye(5), float("nan")
COIN = np.full((2, 2), 0.5)
GOOD = {"state": [0, 1], "reward": [0, 1], "discount": [1, 0], "next_state": [1, 1], "last": [0, 1]}


def data(**changes):
    return vfa.Transitions(**GOOD | changes)


def lap():
    return vfa.sample(vfa.ring(5), steps=9)


def stuck():
    car = vfa.mountain_car()
    always_left = np.repeat([1.0, 0, 0], 648)
    return vfa.sarsa(car, vfa.tile_coding(car, tilings=8, tiles=8), w0=always_left, steps=1).policy


def test_a_stray_keyword_is_named():
    with pytest.raises(TypeError, match=r"TD\(0\) has no setting called gamma.*with_gamma"):
        vfa.td0(data(), X, alpha=1, gamma=0.9)


@pytest.mark.parametrize("solve", [vfa.lspi, lambda *args: vfa.lstd(*args, incremental=True)])
def test_a_default_ridge_does_not_hide_an_endless_undiscounted_loop(solve):
    loop = data(state=[0, 0], next_state=[0, 0], discount=[1, 1], action=[0, 0])
    with pytest.warns(RuntimeWarning, match="never terminates"):
        solve(loop, [[1.0]])


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (
            "lam must be between 0 and 1, got 1.5",
            lambda: vfa.td_lambda(data(), X, alpha=1, lam=1.5),
        ),
        ("lam", lambda: vfa.td_fixed_point(WALK, X, lam=NAN)),
        ("alpha", lambda: vfa.td0(data(), X, alpha=-1)),
        ("alpha", lambda: vfa.td0(data(), X, alpha="0.1")),
        ("n must", lambda: vfa.n_step_td(data(), X, alpha=1, n=0)),
        ("w0", lambda: vfa.td0(data(), X, alpha=1, w0=[0, 0])),
        ("limit", lambda: vfa.td0(data(), X, alpha=1, limit=NAN)),
        ("snapshots", lambda: vfa.td0(data(), X, alpha=1, snapshots=[3])),
        ("x must have shape", lambda: vfa.td0(data(), np.ones(5), alpha=1)),
        ("x must be finite", lambda: vfa.td0(data(), X * NAN, alpha=1)),
        ("x must be an array", lambda: vfa.td0(data(), [[1], [1, 2]], alpha=1)),
        ("x has rows", lambda: vfa.td0(data(next_state=[1, 5]), X, alpha=1)),
        ("x has rows", lambda: vfa.td0(vfa.stream(WALK, steps=9), X[:4], alpha=1)),
        ("x is for finite", lambda: vfa.td0(data(state=COIN, next_state=COIN), X, alpha=1)),
        ("x must be linear", lambda: vfa.true_online_td(data(), vfa.network(WALK), alpha=1, lam=0)),
        ("x must have a row", lambda: vfa.best_fit(WALK, X[:4])),
        ("w must", lambda: vfa.msve(WALK, X, np.zeros(4))),
        ("w must", lambda: vfa.msve(WALK, X, np.full(5, NAN))),
        ("mu", lambda: vfa.msve(WALK, X, np.zeros(5), mu=np.ones(5))),
        ("data must", lambda: vfa.td0(WALK, X, alpha=1)),
        (r"last\[0\]", lambda: vfa.gradient_mc(data(next_state=[3, 1]), X, alpha=1)),
        ("state must", lambda: data(state=[-1, 0])),
        ("state must", lambda: data(state=[0.5, 0])),
        ("state must", lambda: data(state=[2**40, 0])),
        ("state must", lambda: data(state=[])),
        ("reward", lambda: data(reward=[0, NAN])),
        ("reward", lambda: data(reward=[0])),
        ("discount", lambda: data(discount=[1.1, 0])),
        ("ratio", lambda: data(ratio=[-1, 1])),
        ("states", lambda: vfa.table_lookup(WALK)(5)),
        (r"P\[1\] sums to 0.9", lambda: vfa.finite_mdp([[1, 0], [0.4, 0.5]], [0, 0], gamma=0.9)),
        ("P must not be neg", lambda: vfa.finite_mdp([[2, -1], [0, 1]], [0, 0], gamma=0.9)),
        ("P must", lambda: vfa.finite_mdp(np.ones((2, 3)) / 3, [0, 0], gamma=0.9)),
        ("R must", lambda: vfa.finite_mdp(COIN, [0, 0, 0], gamma=0.9)),
        ("start", lambda: vfa.finite_mdp(COIN, [0, 0], gamma=0.9, start=2)),
        ("start", lambda: vfa.finite_mdp(COIN, [0, 0], gamma=0.9, terminal=[0])),
        ("terminal", lambda: vfa.finite_mdp(COIN, [0, 0], gamma=0.9, terminal=[2])),
        ("gamma must be below 1", lambda: vfa.finite_mdp(COIN, [0, 1], gamma=1)),
        ("gamma must be below 1", lambda: vfa.ring().with_gamma(1)),
        ("gamma", lambda: vfa.random_walk(gamma=1.01)),
        ("start", lambda: vfa.random_walk(5, start=5)),
        ("n_states", lambda: vfa.random_walk(10**12)),
        ("n_states × max_jump", lambda: vfa.true_values(vfa.random_walk(10**6))),
        ("groups", lambda: vfa.state_aggregation(WALK, groups=6)),
        ("tilings", lambda: vfa.tile_coding(WALK, tilings=10**6, tiles=10**6)),
        ("order", lambda: vfa.fourier(WALK, order=10**9)),
        ("episodes", lambda: vfa.sample(vfa.ring(), episodes=1)),
        ("episodes", lambda: vfa.sample(WALK, episodes=10**11)),
        ("episodes or steps", lambda: vfa.sample(WALK)),
        ("steps", lambda: vfa.sample(WALK, steps=10**10)),
        ("seed", lambda: vfa.sample(WALK, steps=1, seed=None)),
        ("policy", lambda: vfa.sample(WALK, steps=1, policy=np.ones((5, 2)) / 2)),
        ("problem", lambda: vfa.true_values("walk")),
        ("with_time_limit", lambda: vfa.offline_lambda_return(lap(), X, alpha=1, lam=0.5)),
        ("with_time_limit", lambda: vfa.td_lambda(lap(), X, alpha=1, lam=0.5, summed=True)),
        ("with_time_limit", lambda: vfa.mc_control(vfa.chain_walk(4), np.eye(4), steps=9)),
        ("with_time_limit", lambda: vfa.sample(vfa.mountain_car(), episodes=1, policy=stuck())),
        (
            "policy",
            lambda: vfa.td_fixed_point(vfa.w_to_2w(), COIN, policy=[1, 1], behaviour=[0, 0]),
        ),
        ("vfa.features", lambda: vfa.td0(data(), np.sin, alpha=1)),
        ("vfa.decaying", lambda: vfa.td0(data(), X, alpha=np.sin)),
        ("alpha must be a list", lambda: vfa.sweep(print, alpha=0.1)),
    ],
)
def test_the_error_names_the_argument(message, call):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("part", ["data", "indices", "indptr"])
def test_the_sparse_matrices_that_the_library_keeps_cannot_be_overwritten(part):
    tiles = vfa.tile_coding(WALK, tilings=2, tiles=2)
    for matrix in WALK.model.P, vfa.boyan_chain().model.P, tiles.matrix:
        with pytest.raises(ValueError, match="read-only"):
            getattr(matrix, part)[:] = 10**6
