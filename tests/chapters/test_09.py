"""What chapter 9 says in words."""

import numpy as np
import pytest


@pytest.fixture(scope="module")
def ch(chapter):
    return chapter("09")


def late(runs, what):
    return np.mean([getattr(run, what)[-5:] for run in runs])


def lab_curves(ch, name="DQN", **settings):
    """The lab's two panels, once four seeds are in."""
    pictures = (stage for stage in ch.dqn_lab.stages(**settings) if not isinstance(stage, float))
    next(pictures)
    returns, values = next(pictures).panels
    return (
        returns[name].mean[-5:].mean(),
        values[f"{name}: predicted"].mean,
        values[f"{name}: achieved"].y,
    )


def test_plain_q_learning_forgets_and_dqn_does_not(ch):
    returns = ch.naive.greedy_returns
    assert returns.max() > -200 and returns[returns.argmax() :].min() == -500
    assert ch.trained.greedy_returns[-5:].min() > -200


def test_the_ablation(ch):
    scores = {name: ch.scores(runs) for name, runs in ch.ablation.items()}
    dqn, replay, fixed, neither = (each.mean() for each in scores.values())
    assert dqn > replay > -250 > -300 > max(fixed, neither)
    assert abs(fixed - neither) < 2.26 * scores["neither"].std(ddof=1) / np.sqrt(10)
    assert scores["DQN"].std() < scores["replay only"].std()
    early = {name: np.mean([r.greedy_returns[:4] for r in ch.ablation[name]]) for name in scores}
    assert early["DQN"] < early["replay only"]


def test_every_variant_found_its_step_size_and_dqn_took_the_largest(ch):
    assert all(ch.alphas[0] < alpha < ch.alphas[-1] for alpha in ch.best.values())
    assert all(alpha < ch.best["DQN"] for name, alpha in ch.best.items() if name != "DQN")


def test_the_order_on_atari(ch):
    for game, scores in ch.published.items():
        order = np.argsort(scores)[::-1].tolist()
        assert order == ([0, 2, 1, 3] if game == "Seaquest" else [0, 1, 2, 3])


def test_cart_pole_is_easy_and_its_values_are_impossible(ch):
    score = {name: late(runs, "greedy_returns") for name, runs in ch.easy.items()}
    assert min(score.values()) > 120 and score["replay only"] > score["DQN"] - 15 > 160
    assert late(ch.easy["DQN"], "predicted") > 115


def test_double_dqn_removes_about_a_third_of_the_delusion(ch):
    single, double = (late(runs, "predicted") for runs in ch.gamblers.values())
    assert single > 0.3 and 0.25 < 1 - double / single < 0.42


def test_on_the_acrobot_both_keep_their_promises_in_the_end(ch):
    for runs in ch.gymnasts.values():
        assert late(runs, "predicted") == pytest.approx(late(runs, "achieved"), abs=5)
        assert all(run.predicted[0] > run.achieved[0] + 30 for run in runs)


def test_a_long_target_period_sees_only_30_steps_ahead(ch):
    score, predicted, _ = lab_curves(ch, target_period=1000)
    assert round(sum(0.99**k for k in range(30))) == 26
    assert -28 < predicted[-1] < -20 and (np.diff(predicted) < 0).all() and score < -250


def test_a_small_memory_is_far_better_than_none(ch):
    assert lab_curves(ch, memory=300)[0] > lab_curves(ch, "DQN without replay", memory=32)[0] + 150


def test_a_small_discount_predicts_well_and_plays_badly(ch):
    score, predicted, achieved = lab_curves(ch, gamma=0.9)
    np.testing.assert_allclose([predicted[-1], achieved[-1]], -10, atol=0.5)
    assert score < -300


def test_the_cart_pole_plays_and_other_problems_are_refused(ch):
    film = ch.plots.playing(ch.cart_pole, ch.easy["DQN"][0].policy)
    last = film.frames[-1].panels[0]
    assert last.title.split()[1] == last.title.split()[3]
    with pytest.raises(ValueError, match="problem must be"):
        ch.plots.playing(ch.casino, ch.gamblers["DQN"][0].policy)
