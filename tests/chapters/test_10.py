"""What chapter 10 says in words."""

import numpy as np
import pytest

import vfa_lib as vfa
from vfa_lib.labs import final_control_table


@pytest.fixture(scope="module")
def c(chapter):
    return chapter("10")


def wrong(c, **settings):
    return int(c.chain_lab(**settings)[1].title.split()[5])


def test_the_case_by_hand(c):
    q = vfa.lstdq(c.log, np.eye(2), policy=[1, 1], ridge=0).q()
    np.testing.assert_allclose(q, [[8.1, 9], [8.1, 10]])


def test_the_chain_gets_worse_and_then_optimal_with_a_wrong_q(c):
    assert wrong(c, iteration=2) > wrong(c, iteration=1) > wrong(c) == 0
    assert c.chain_lab(iteration=1)[1]["right"].x[-3:].tolist() == [17, 18, 19]
    assert c.chain_lab(iteration=2)[0]["q̂, left"].y.min() < -5
    values = c.chain_lab()[0]
    assert np.abs(values["q̂, left"].y - values["q*, left"].y).max() > 0.3


def test_the_long_chain_needs_sharper_features(c):
    assert wrong(c, states=50) >= 4
    assert "converged" not in c.chain_lab(states=50, basis="RBF", size=12)[0].title
    assert wrong(c, states=50, basis="table", samples=20_000) <= 2


def test_the_pole_is_balanced_from_falls_alone(c):
    assert c.falls.terminal.sum() == 1000 and c.falls.lengths.mean() < 10
    assert not c.play.terminal.any()


def outcomes(c, **settings):
    panel = c.pendulum_lab(**settings)[1]
    return np.concatenate([mark.y for mark in panel.marks]), len(panel["converged"].y)


def test_a_hundred_falls_are_a_gamble_and_a_thousand_are_not(c):
    steps, converged = outcomes(c)
    assert (steps == 3000).sum() >= 5 and (steps < 200).sum() >= 5 and converged <= 14
    assert ((steps == 3000) | (steps < 200)).mean() > 0.7
    steps, converged = outcomes(c, episodes=1000)
    assert (steps == 3000).sum() >= 18 and converged >= 18
    assert outcomes(c, ridge=1.0)[0].mean() < 100


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_alarms_are_drawn_and_not_printed(c):
    assert len(c.pendulum_lab()[1]["raised an alarm"].y) == 0
    assert len(c.pendulum_lab(episodes=10)[1]["raised an alarm"].y) >= 1
    assert (outcomes(c, episodes=10)[0] < 300).sum() >= 17
    policies = c.chain_lab(states=50, samples=100, gamma=0.99, size=12)[1]
    assert "alarm" in policies.marks[-1].text


def test_the_car_is_driven_once_the_data_reaches_the_goal(c):
    assert c.lengths.max() < 200
    assert "Every reward" not in repr(c.driver)


def test_the_cycle_is_that_of_an_unstable_fixed_point(c):
    assert c.cycle.status == "cycling"
    assert vfa.lstdq(c.log, [[1.0], [2.0]], policy=[1, 1]).system.A[1, 1] == pytest.approx(-0.4)
    table = final_control_table()
    assert table.rows == ["MC control", "Sarsa", "Q-learning", "LSPI"]
    assert table["LSPI", "linear"].verdicts == {"chattered": 5}
    assert table["LSPI", "table"].verdicts == {"settled": 5}
    assert table["Q-learning", "linear"].verdicts == {"diverged": 5}


def test_methods_that_keep_their_data_need_the_least(c):
    def enough(name):
        sizes = [n for (other, n), (y, _) in c.results.items() if other == name and y.mean() > 250]
        return min(sizes)

    assert 3 * max(map(enough, ["LSPI", "DQN"])) <= min(map(enough, c.linear))
