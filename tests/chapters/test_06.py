"""What chapter 06 says in words."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import vfa_lib as vfa


@pytest.fixture(scope="module")
def c(chapter):
    return chapter("06")


def stable(picture):
    (title,) = (panel.title for panel in picture.panels if panel.title.startswith("Expected"))
    return "unstable" not in title


def changes(picture):
    """How often the best action's lead changed sign in the second half of the run."""
    return np.diff(picture[0].marks[0].y[125:] > 0).sum()


def test_only_monte_carlo_has_a_symmetric_matrix_and_both_arrive(c):
    mc, td = c.updates["MC"].A, c.updates["TD(0)"].A
    assert_allclose(mc, mc.T, atol=1e-12)
    assert td[0, 1] == pytest.approx(-td[1, 0]) and td[1, 0] > 0.1
    assert np.abs(np.array(list(c.paths.values()))[:, :, -1]).max() < 1e-3


def test_ratios_give_the_targets_values(c):
    assert_allclose(c.learned.w, [1, 0], atol=0.01)


@pytest.mark.parametrize(("p", "gamma"), [(0.5, 0.9), (0.2, 0.3), (1.0, 0.99)])
def test_the_formula_for_a(c, p, gamma):
    (A,) = c.two_states(right=p, gamma=gamma)[1]["eigenvalues of A"].x
    assert pytest.approx((1 - p) * (1 - 2 * gamma) + p * 2 * (2 - 2 * gamma)) == A


def test_what_saves_w_to_2w(c):
    assert not stable(c.two_states(right=0.666)) and stable(c.two_states(right=0.667))
    assert stable(c.two_states(right=1e-3, gamma=0.5))
    assert not stable(c.two_states(right=1e-3, gamma=0.51))
    for p, grows in (0.5, True), (0.8, False):
        errors = c.two_states(right=p)[0]["TD(0)"].y
        assert ((errors[:, -1] > errors[:, 0]) == grows).all()


def test_any_leg_of_the_triad_stops_the_growth(c):
    assert not stable(c.triad()) and (c.triad()[2]["TD(λ)"].y[:, -1] > 1e6).all()
    for leg in "approximation", "off_policy":
        picture = c.triad(**{leg: False})
        assert stable(picture) and picture[2]["TD(λ)"].y.max() < 200
        assert 0 < picture[0]["eigenvalues of A"].x.min() < 0.02
        faster = c.triad(**{leg: False}, gamma=0.5)[2]["TD(λ)"].y
        assert (faster[:, -1] < faster[:, 0] / 2).all()
    table = c.triad(approximation=False)[2]["TD(λ)"].y
    assert (table[:, -1] > table[:, 0]).all()
    mc = c.triad(bootstrapping=False)
    assert stable(mc) and np.median(mc[2]["MC"].y[:, -1]) < 1e-3


def test_where_the_star_turns_stable(c):
    edge, late = c.triad(gamma=0.89), c.triad(lam=0.94)
    assert stable(c.triad(gamma=0.88)) and not stable(edge)
    values = edge[0]["eigenvalues of A"]
    assert (values.y[values.x < 0] != 0).sum() == 2
    assert not stable(c.triad(lam=0.92)) and stable(late)
    assert np.median(late[2]["TD(λ)"].y[:, -1]) > 1e5


def test_the_run_whose_weights_are_shown_is_a_typical_one(c):
    _, weights, errors = c.triad(lam=1.0).panels
    assert (
        np.median(errors["TD(λ)"].y[:, -1]) > 1e5 and np.abs(weights.marks[0].y[:, -1]).max() > 100
    )


def test_the_legend_counts_every_run_that_leaves_the_chart(c):
    text = c.two_states(right=0.1)[0].keys_shown()[0].text
    assert sum(map(int, re.findall(r"(\d+) (?:of 10|more)", text))) == 10


def test_runs_follow_the_eigenvalue_only_without_long_traces(c):
    short, long = c.panels
    gap = np.log(short["TD(λ)"].y[:, -1]) / np.log(short["expected update"].y[-1])
    assert_allclose(gap, 1, atol=0.07)
    assert long["expected update"].y[-1] < 1e-6 < 1e6 < long["TD(λ)"].y[:, -1].min()


def test_a_target_must_look_thirteen_steps_ahead():
    # Any number of solid steps ends at the centre, so n-step TD is TD(0) with a discount of γⁿ.
    for n, holds in (12, False), (13, True):
        star = vfa.baird(gamma=0.99**n)
        update = vfa.expected_update(star, star.x, policy=star.target, behaviour=star.behaviour)
        assert update.stable == holds
    assert round(np.log10(7**13)) == 11


def test_the_spiral_turns_round(c):
    assert c.spiral()[1]["TD(λ)"].diverged == 10 and (c.spiral()[1]["MC"].y[:, -1] < 0).all()
    calm = c.spiral(lam=0.8)[1]["TD(λ)"]
    assert not calm.diverged and (calm.y[:, -1] > 0).all()
    assert vfa.td_lambda(vfa.sample(c.ring, steps=100_000), c.ring.x, alpha=0.01, lam=0.8).diverged
    for settings, sign in [({"lam": 0.92}, -1), ({"gamma": 0.11}, -1), ({"gamma": 0.15}, 1)]:
        assert np.sign(c.spiral(**settings)[1]["TD(λ)"].mean[-1]) == sign


@pytest.mark.parametrize("method", ["Sarsa", "MC control"])
def test_who_chatters(c, method):
    mismatch = c.chatter(method=method)
    assert changes(mismatch) > 20
    assert mismatch[1][method].y.mean() == pytest.approx(0.095, abs=0.005)
    assert (changes(c.chatter(puzzle="Gordon", method=method)) > 3) == (method == "Sarsa")
    for puzzle in c.puzzles:
        assert changes(c.chatter(puzzle=puzzle, method=method, shared=False)) == 0
