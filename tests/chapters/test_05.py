"""What chapter 05 says in words."""

import numpy as np
import pytest

import vfa_lib as vfa
from vfa_lib.approximators.action_values import as_action_values


@pytest.fixture(scope="module")
def c(chapter):
    return chapter("05")


def lengths(c, **settings):
    """The mean learning curve that the tuning lab draws."""
    return c.tune(**settings)[0].marks[-1].mean


def test_blocks_by_hand():
    assert as_action_values([[1.0, 2.0]], 2)([3, 0, 1, 2], 0).tolist() == [3, 5]


def test_the_plain_loop_is_the_librarys(c):
    np.testing.assert_allclose(c.w.ravel(), c.first.w, atol=1e-10)


def test_cost_rises_in_the_valley_first_and_the_car_learns_to_back_up(c):
    early = -c.run.q_hat(c.run.snapshots[1], [(-0.5, 0), (-1.1, 0), (0.3, 0.03)]).max(axis=1)
    assert early[0] > 0 and not early[1:].any()
    slow, fast = -c.run.q([(0.1, 0.01), (0.1, 0.04)]).max(axis=1)
    assert slow > fast + 40
    assert c.drive.terminal[-1] and c.drive.state[:, 0].min() < -0.8


def test_random_actions_hurt(c):
    assert lengths(c).mean() < lengths(c, epsilon=0.1).mean() < lengths(c, epsilon=0.5).mean()


def test_traces_help_until_they_never_fade(c):
    none, long, endless = (lengths(c, lam=lam) for lam in (0.0, 0.9, 1.0))
    assert long[:30].mean() < 0.85 * none[:30].mean()
    assert endless.mean() > 1.1 * none.mean()


def test_one_tiling_and_a_short_horizon_stay_slower(c):
    usual = lengths(c)[-30:].mean()
    assert lengths(c, tilings=1)[-30:].mean() > 1.2 * usual
    assert lengths(c, gamma=0.9)[-30:].mean() > 1.2 * usual
    cost = c.tune(gamma=0.9)[1]["cost-to-go"].z
    assert np.median(cost) > 8 and cost.max() < 11


def test_we_should_bootstrap(c):
    for by_lam in c.study.mean("seed").values:
        assert (np.diff(by_lam[:-1]) < 0).all() and by_lam[-1] > by_lam[0]
    mean = {name: np.mean([run.lengths for run in runs]) for name, runs in c.race.items()}
    assert mean["MC control"] > mean["forward Sarsa(0.9)"] > 2 * mean["Sarsa"]
    assert mean["Q-learning"] == pytest.approx(mean["Sarsa"], rel=0.1)


@pytest.mark.parametrize("habit", ["honest start", "ε = 0.8", "one fine grid"])
def test_each_habit_is_stuck(c, habit):
    curves = c.stuck(habit=habit)[0]
    assert curves[habit].mean.max() < -199.5
    assert curves["Sarsa, optimistic"].mean[-10:].mean() > -165


def test_why_each_habit_is_stuck(c):
    np.testing.assert_allclose(c.attempt("honest start", 0).w, -100 / 8)
    assert np.median([(run.lengths < 200).argmax() for run in c.baseline]) < 48
    table = c.habits["one fine grid"]
    assert np.mean(c.attempt("one fine grid", 0).w != 0) < 0.5
    assert vfa.sarsa(c.gym_car, episodes=20_000, **table).returns.max() > -200
