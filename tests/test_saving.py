"""Saving, loading and resuming. A resumed run is held against one that never stopped."""

import dataclasses
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import vfa_lib as vfa

WALK, CAR = vfa.random_walk(12, max_jump=3, gamma=0.9), vfa.mountain_car(time_limit=300)
DATA = vfa.sample(WALK.with_time_limit(9), episodes=40)
GROUPS, TILES = vfa.state_aggregation(WALK, groups=4), vfa.tile_coding(CAR, tilings=8, tiles=8)
SLOWING = vfa.decaying(0.1, after=50)
DRIVE = vfa.sample(CAR, steps=200)


@pytest.fixture
def again(tmp_path):
    def again(result, **options):
        vfa.save(tmp_path / "result", result)
        return vfa.load(tmp_path / "result", **options)

    return again


TRACED = [
    partial(vfa.td_lambda, lam=0.9),
    partial(vfa.true_online_td, lam=0.9),
    partial(vfa.emphatic_td, lam=0.5),
    partial(vfa.tdc, beta=SLOWING),
]


@pytest.mark.parametrize("learner", [*TRACED, vfa.gradient_mc, partial(vfa.n_step_td, n=3)])
def test_prediction_resumed_between_episodes_has_the_same_bits(learner, again):
    learn = partial(learner, x=GROUPS, alpha=SLOWING, snapshots=1000)
    whole, resumed = (
        learn(DATA),
        learn(DATA.episodes(17, 40), resume=again(learn(DATA.episodes(17)))),
    )
    assert_array_equal(resumed.snapshots, whole.snapshots)
    assert_array_equal(resumed.at, whole.at)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, len(DATA) - 1), st.sampled_from(TRACED))
def test_traces_go_on_through_a_break_at_any_step(cut, learner):
    learn = partial(learner, x=GROUPS, alpha=SLOWING)
    assert_allclose(learn(DATA[cut:], resume=learn(DATA[:cut])).w, learn(DATA).w, atol=1e-10)


def test_least_squares_adds_to_its_sums(again):
    fit = again(vfa.lstd(DATA[:100], GROUPS, lam=0.5))
    assert_allclose(
        vfa.lstd(DATA[100:], GROUPS, lam=0.5, resume=fit).w, vfa.lstd(DATA, GROUPS, lam=0.5).w
    )


def test_control_resumed_by_episodes_is_the_unbroken_run(again):
    learn = partial(vfa.sarsa, CAR, TILES, alpha=vfa.decaying(0.06, after=5000), lam=0.9)
    learn = partial(learn, epsilon=vfa.decaying(0.3, after=1000), snapshots=1000)
    first = again(learn(episodes=7, seeds=[3, 4]))
    for resumed, whole in zip(
        learn(episodes=20, resume=first), learn(episodes=20, seeds=[3, 4]), strict=True
    ):
        for name in "snapshots", "at", "lengths", "returns", "total_reward":
            assert_allclose(getattr(resumed, name), getattr(whole, name), atol=1e-8)


def test_dqn_is_resumed_in_another_process(tmp_path):
    call = "vfa.dqn(vfa.cart_pole(), alpha=vfa.decaying(1e-3, after=500), evaluate_every=400, {})"
    vfa.save(tmp_path / "a.npz", eval(call.format("steps=800")))
    resume = call.format("steps=1500, resume=vfa.load('a.npz')")
    program = f"import vfa_lib as vfa; vfa.save('b.npz', {resume})"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    resumed, whole = vfa.load(tmp_path / "b.npz"), eval(call.format("steps=1500"))
    for name in "w", "returns", "greedy_returns":
        assert_array_equal(getattr(resumed, name), getattr(whole, name))


def results():
    chain = vfa.chain_walk(4)
    stroll = vfa.sample(chain, steps=60)
    smooth = vfa.polynomial(CAR, order=1), vfa.fourier(CAR, order=1), vfa.rbf(CAR, centres=2)
    networks = vfa.network(CAR, hidden=2), vfa.network(smooth[1], hidden=2, seed=3)
    return {
        "prediction": [vfa.td0(DRIVE[:20], x, alpha=0.01) for x in (*smooth, *networks, TILES)],
        "spiral": [vfa.td0(vfa.sample(vfa.spiral(), steps=9), vfa.spiral().x, alpha=0.1)],
        "diverged": [vfa.td0(DATA, np.ones((12, 1)), alpha=1e9)],
        "control": [vfa.sarsa(vfa.gordon(), vfa.gordon_features(), episodes=5)],
        "fits": [vfa.lstd(stroll, np.eye(4)), vfa.lspi(stroll, np.eye(4))],
        "dqn": [vfa.dqn(chain, steps=9, hidden=2, evaluate_every=None)],
    }


def assert_same(loaded, made):
    assert loaded.keys() == made.keys()
    for ours, theirs in zip(*(sum(each.values(), []) for each in (loaded, made)), strict=True):  # noqa: RUF017
        assert type(ours) is type(theirs) and repr(ours) == repr(theirs)
        assert_allclose(ours.snapshots, theirs.snapshots, atol=1e-6)
        states = DRIVE.state[:5] if theirs.x.n_dims else None
        assert_allclose(ours.values(states), theirs.values(states), atol=1e-6)


def test_every_kind_of_result_comes_back(again):
    with vfa.interpreted():
        assert_same(again(made := results()), made)
        assert_array_equal(again(made["fits"][1].policy), made["fits"][1].policy)


def test_a_file_of_format_1_still_opens():
    """Written by `vfa.save(path, results())`, under `vfa.interpreted()`, when it was new."""
    with vfa.interpreted():
        assert_same(vfa.load(Path(__file__).with_name("format_1.npz")), results())


def test_a_sweep_comes_back_with_its_axes_and_failures(again):
    with pytest.warns(UserWarning, match="failed"):
        made = vfa.sweep(lambda f, seed: f(DATA, GROUPS, alpha=1 / seed), f=[vfa.td0], seeds=3)
    loaded = again(made)
    assert loaded.axes == {"f": ["td0"], "seed": [0, 1, 2]} and loaded[0, 0] is None
    assert loaded.failures == [({"f": "td0", "seed": 0}, "division by zero")]
    assert_array_equal(loaded[0, 2].w, made[0, 2].w)


def test_the_caller_gives_their_own_features_again(again):
    x = vfa.features(CAR, lambda s: [1, s[0]])
    with vfa.interpreted():
        run = vfa.td0(DRIVE, x, alpha=0.1)
    assert again(run, x=x).values((0.3, 0)) == run.values((0.3, 0))
    for given_again, message in (None, "give them again"), (TILES, "x must be 2 features"):
        with pytest.raises(ValueError, match=message):
            again(run, x=given_again)


def test_other_files_are_refused_and_none_is_lost(tmp_path):
    path = tmp_path / "run.npz"
    vfa.save(path, [1.0])
    with pytest.raises(ValueError, match="A function cannot be saved"):
        vfa.save(path, lambda: 0)
    assert vfa.load(path) == [1.0] and list(tmp_path.iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:50])
    np.savez(tmp_path / "pickled.npz", outline=np.array([{}]))
    for name in "run.npz", "pickled.npz":
        with pytest.raises(ValueError, match="damaged, or was not written"):
            vfa.load(tmp_path / name)
    np.savez(path, outline=np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8))
    with pytest.raises(ValueError, match="later release"):
        vfa.load(path)


def test_a_run_that_cannot_go_on_is_named():
    run = vfa.td0(DATA, GROUPS, alpha=0.1)
    for message, call in {
        "cannot resume this run of TD": lambda: vfa.td_lambda(
            DATA, GROUPS, alpha=1, lam=1, resume=run
        ),
        "counted episodes": lambda: vfa.td0(DATA[:9], GROUPS, alpha=1, resume=run),
        "weights must have shape": lambda: vfa.td0(DATA, np.eye(12), alpha=1, resume=run),
        "a run for each": lambda: vfa.td0([DATA, DATA], GROUPS, alpha=1, resume=run),
        "can go on": lambda: vfa.td0(
            DATA, GROUPS, alpha=1, resume=dataclasses.replace(run, diverged_at=1)
        ),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
