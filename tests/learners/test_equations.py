"""Each of the library's rules gives the same weights called by hand on arrays as compiled."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import vfa_lib as vfa
from tests.learners.control.test_control import random_mdp, recorded
from vfa_lib.engine.rules import discounted_return
from vfa_lib.learners.control import q_learning, sarsa
from vfa_lib.learners.prediction import forward, gradient_td, off_policy, oracle, td

MDP = random_mdp(3, terminal=[3], time_limit=6)
PI, B = np.tile([0.6, 0.4], (4, 1)), np.tile([0.5, 0.5], (4, 1))
DENSE = np.random.default_rng(0).normal(size=(4, 19)) / 4
BINARY = np.eye(6)[[0, 0, 1, 2]] + np.eye(6)[[3, 5, 4, 4]]
NET = vfa.network(DENSE[:, :2], hidden=3)
SIZES = {"alpha": 0.05, "beta": 0.1, "lam": 0.7}


def call(function, offered):
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    return function(*(offered[name] for name in names))


def by_hand(rule, episodes, w, G=discounted_return, **given):
    """`episodes` lists the steps of each as dicts. All else that a rule asks for is made here."""
    given |= SIZES | {"w": w, "h": 0 * w, "direction": 0 * w}
    for steps in episodes:
        kept = {"E": 0 * w, "change": 0 * w, "F": np.array(0.0), "v_old": np.array(0.0)}
        later = call(given["final"], given | steps[-1])
        for step in steps[::-1]:
            later = step["G"] = call(G, given | step | {"G_next": later})
        for t, step in enumerate(steps):
            ahead = steps[t : t + 3]
            window = {
                f"{name}s": [each[name] for each in ahead] for name in ("reward", "discount", "rho")
            }
            now = {"s_end": ahead[-1]["s_next"], "last": step is steps[-1]}
            now |= {"q_next": step["X_next"] @ w} if "X_next" in step else {}
            call(rule, given | kept | step | window | now)
    return w


def functions_of(x):
    if x is not NET:
        return {"v_hat": lambda s, w: x[s] @ w, "grad": lambda s, w: x[s]}

    def derivative(name):
        def find(s, *vectors):
            getattr(NET.form(), name)(DENSE[s, :2], *vectors, out := np.zeros(NET.d))
            return out

        return find

    derivatives = {"grad": derivative("gradient"), "hessian": derivative("hessian_times")}
    return derivatives | {"v_hat": lambda s, w: NET.values(w, s), "bends": True}


ANY = [
    (vfa.td0, td.td0_rule, {}),
    (vfa.td_lambda, td.td_lambda_rule, {}),
    (vfa.td_lambda, td.summed_td_lambda_rule, {"summed": True}),
    (vfa.gradient_mc, forward.mc_rule, {}),
    (vfa.offline_lambda_return, forward.mc_rule, {}),
    (vfa.offline_lambda_return, forward.summed_mc_rule, {"summed": True}),
    (vfa.n_step_td, forward.n_step_rule, {"n": 3}),
    (vfa.residual_gradient, off_policy.residual_gradient_rule, {}),
    (vfa.emphatic_td, off_policy.emphatic_rule, {}),
]
LINEAR = [
    (vfa.true_online_td, td.true_online_rule, {}),
    (vfa.gtd2, gradient_td.gtd2_rule, {}),
    (vfa.tdc, gradient_td.tdc_rule, {}),
]
CURVED = [*ANY[:2], ANY[7], (vfa.tdc, gradient_td.nonlinear_tdc_rule, {})]


def sizes_for(learner):
    return {name: size for name, size in SIZES.items() if name in learner.__annotations__}


@pytest.mark.parametrize(
    ("learner", "rule", "options", "x"),
    [(*case, x) for case in ANY + LINEAR for x in (DENSE, BINARY)] + [(*c, NET) for c in CURVED],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_prediction(learner, rule, options, x):
    policies = {} if learner is vfa.true_online_td else {"policy": PI, "behaviour": B}
    data = vfa.sample(MDP, episodes=15, **policies)
    run = learner(data, x, **sizes_for(learner), **options)
    rho = data.ratio if policies else np.ones(len(data))
    steps = [
        {"s": s, "s_next": s_next, "reward": r, "discount": gamma, "rho": ratio}
        | ({} if x is NET else {"x": x[s], "x_next": x[s_next]})
        for s, s_next, r, gamma, ratio in zip(
            data.state, data.next_state, data.reward, data.discount, rho, strict=True
        )
    ]
    G = forward.lambda_return if learner is vfa.offline_lambda_return else discounted_return
    episodes = [steps[a:b] for a, b in pairwise([0, *data.ends])]
    given = functions_of(x) | {"final": lambda v_hat, s_next, w: v_hat(s_next, w)}
    assert run.ran_on.endswith("vectors")
    assert_allclose(run.w, by_hand(rule, episodes, run.snapshots[0].copy(), G, **given), atol=1e-10)


def test_the_oracle():
    v, mu, w = vfa.true_values(MDP), np.eye(4)[1], np.zeros((2, 19))
    for _ in range(5):
        oracle.sgd_rule(w[0], **functions_of(DENSE), s=1, v=v, alpha=0.1)
        oracle.gradient_descent_rule(
            w[1], np.ones(19), **functions_of(DENSE), v=v, mu=mu, alpha=0.1
        )
    for learner, expected in zip((vfa.sgd, vfa.gradient_descent), w, strict=True):
        assert_allclose(learner(MDP, DENSE, alpha=0.1, steps=5, mu=mu).w, expected)


@pytest.mark.parametrize(
    ("learner", "rule", "options"),
    [
        (vfa.sarsa, sarsa.sarsa_rule, {"lam": 0}),
        (vfa.sarsa, sarsa.sarsa_lambda_rule, {}),
        (vfa.sarsa, sarsa.replacing_rule, {"traces": "replacing"}),
        (vfa.true_online_sarsa, td.true_online_rule, {}),
        (vfa.mc_control, sarsa.mc_control_rule, {}),
        (vfa.forward_sarsa, sarsa.mc_control_rule, {}),
        (vfa.q_learning, q_learning.q_learning_rule, {}),
        (vfa.greedy_gq, q_learning.greedy_gq_rule, {}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_control(learner, rule, options):
    problem, taken = recorded(random_mdp(3, terminal=[3]))
    run = learner(problem, BINARY, episodes=15, epsilon=0.5, **sizes_for(learner) | options)
    X = np.array([np.kron(np.eye(2), x) for x in BINARY])
    steps = [
        {"s": s, "a": a, "reward": r, "discount": 0.9 * (not ended), "rho": 1, "x": X[s, a]}
        | {"s_next": s2, "a_next": then[1], "x_next": X[s2, then[1]], "X_next": X[s2]}
        for (s, a, r, s2, ended), then in zip(taken, [*taken[1:], (0, 0)], strict=True)
    ]
    G = sarsa.action_lambda_return if learner is vfa.forward_sarsa else discounted_return
    episodes = [steps[a:b] for a, b in pairwise([0, *run.lengths.cumsum()])]
    given = {
        "q_hat": lambda s, a, w: X[s, a] @ w,
        "grad": lambda s, a, w: X[s, a],
        "final": lambda: 0,
    }
    assert run.ran_on.endswith("vectors")
    assert_allclose(run.w, by_hand(rule, episodes, np.zeros(12), G, **given), atol=1e-10)
