"""Chapter 09: DQN."""

from itertools import chain
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from vfa_lib.approximators.q_network import backward, forward
from vfa_lib.learners.batch.dqn import double_targets, loss_slope, targets
from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Rule, Written
from vfa_lib.teaching.sets import ch03, ch05, draw
from vfa_lib.teaching.sets.read import parts
from vfa_lib.teaching.sets.slips import Mistakes, given, wrong_endings
from vfa_lib.teaching.sets.steps import ActionStep
from vfa_lib.teaching.values import numbers
from vfa_lib.teaching.verdict import Wrong

TRIALS = 2000

# Cases


def targets_case(rng: Generator, size: int) -> Case:
    # No row holds a tie, which would leave Double DQN more than one right answer.
    rows = [rng.choice(9, 2 + (size > 2), replace=False) + 1.0 for _ in range(2 * size)]
    return {
        "rewards": draw.integers(rng, size),
        "terminal": rng.random(size) < 0.3,
        "q_next": np.array(rows[:size]),
        "q_next_minus": np.array(rows[size:]),
        "gamma": draw.fraction(rng),
        "double": bool(rng.integers(2)),
    }


def gradient_case(rng: Generator, size: int) -> Case:
    inputs = min(size, 2)
    return {
        "W1": draw.integers(rng, inputs, size, most=2),
        "b1": draw.integers(rng, size) - 0.5,  # so that no unit sits on the ReLU's corner
        "W2": draw.integers(rng, size, 2, most=2),
        "b2": draw.integers(rng, 2),
        "states": draw.integers(rng, size, inputs, most=2),
        "actions": rng.integers(2, size=size),
        "y": draw.integers(rng, size),
    }


def training_case(rng: Generator, size: int) -> Case:
    case = ch05.acting(rng, ch03.pass_case(rng, size))
    rates = {name: case.pop(name) for name in ("gamma", "alpha")}
    return case | {"period": int(rng.integers(2, 4))} | rates


# Right answers, from the library


def dqn_targets(
    rewards: Array, terminal: Array, q_next: Array, q_next_minus: Array, gamma: float, double: bool
) -> Array:
    terms = rewards, gamma * ~terminal, q_next_minus
    return (double_targets(*terms, q_next) if double else targets(*terms)).round(5)


def both_targets(**case: Any) -> tuple[float, float]:
    return dqn_targets(double=False, **case)[0], dqn_targets(double=True, **case)[0]


def loss_gradient(
    W1: Array, b1: Array, W2: Array, b2: Array, states: Array, actions: Array, y: Array
) -> tuple[Array, ...]:
    w, h = [(W1, b1), (W2, b2)], [states] * 2
    gradient = w.copy()
    backward(w, h, loss_slope(forward(w, states, h), actions, y, np.inf), gradient)
    return tuple(chain(*gradient))


def training(copies: Rule = lambda t, period: t % period == 0, frozen_guess: bool = False) -> Rule:
    """Q-learning toward targets from w⁻, which `copies` says when to refresh."""

    def rule(w: Array, x: Array, steps: list[ActionStep], period: int, **rates: float) -> Array:
        w_minus = w
        for t, (s, a, reward, s_next, _, terminal, _) in enumerate(steps):
            w_minus = w if copies(t, period) else w_minus
            y = reward + (0 if terminal else rates["gamma"]) * (w_minus @ x[s_next]).max()
            y += frozen_guess * (w - w_minus)[a] @ x[s]
            w = ch05.sarsa_update(w, x[s], a, x[s], a, reward=y, terminal=True, **rates)
        return w

    return rule


fixed_target_pass = training()


def shows_the_bias(result: Any, actions: int) -> None:
    q_next, q_next_minus = (numbers(q, (TRIALS, actions)) for q in parts(result, 2))
    for q in q_next, q_next_minus:
        if abs(q.mean()) > 0.1 or abs(q.mean(axis=0)).max() > 0.2:
            raise Wrong("Each action's estimates must average about 0.", "biased-estimates")
        if q.std() > 1.2:
            raise Wrong(f"The errors have standard deviation {q.std():.2g}. Keep it near 1.")
    single = q_next_minus.max(axis=1).mean()
    double = q_next_minus[np.arange(TRIALS), q_next.argmax(axis=1)].mean()
    outcome = f"DQN's target averages {single:.2f}, and Double DQN's {double:.2f}."
    if single < 0.4:
        raise Wrong(outcome, "nothing-to-choose")
    if abs(double) > 0.15:
        raise Wrong(outcome, "shared-errors")


# Mistakes


def scaled(factor: Rule) -> Rule:
    return lambda **case: tuple(factor(len(case["y"])) * part for part in loss_gradient(**case))


def toward_y_everywhere(actions: Array, **case: Any) -> tuple[Array, ...]:
    each = [loss_gradient(actions=0 * actions + a, **case) for a in range(len(case["b2"]))]
    return tuple(np.sum(layer, axis=0) for layer in zip(*each, strict=True))


def through_units_that_are_off(**case: Any) -> tuple[Array, ...]:
    # A single state's gradient for b2 is ∂L/∂q̂.
    rows = [{k: case[k][[i]] for k in ("states", "actions", "y")} for i in range(len(case["y"]))]
    back = np.array([loss_gradient(**case | row)[3] for row in rows]) @ case["W2"].T / len(rows)
    return case["states"].T @ back, back.sum(axis=0), *loss_gradient(**case)[2:]


def double_from_w(q_next_minus: Array, **case: Any) -> Any:
    """DQN's target is right, but Double DQN's both chooses and values with w."""
    if "double" not in case:
        return tuple(double_from_w(q_next_minus, double=d, **case)[0] for d in (False, True))
    return dqn_targets(q_next_minus=case["q_next"] if case["double"] else q_next_minus, **case)


def target_mistakes(rule: Rule) -> Mistakes:
    swapped = {"q_next": lambda c: c["q_next_minus"], "q_next_minus": lambda c: c["q_next"]}
    return {
        "online-network-in-target": [
            given(rule, q_next_minus=lambda case: case["q_next"]),
            given(rule, **swapped),
        ],
        "one-network-in-double": [
            given(rule, q_next=lambda case: case["q_next_minus"]),
            double_from_w,
        ],
        "missing-gamma": given(rule, gamma=1.0),
    }


EXERCISES = [
    ByHand(
        "targets_by_hand",
        points=1,
        hints=[
            "DQN looks only at the row for w⁻.",
            "Double DQN picks the action from the row for w, and reads its value in the other.",
        ],
        given={
            "rewards": np.ones(1),
            "terminal": np.zeros(1, bool),
            "q_next": np.array([[2.0, 8.0, 5.0]]),
            "q_next_minus": np.array([[3.0, 4.0, 6.0]]),
            "gamma": 0.5,
        },
        expected=both_targets,
        mistakes=target_mistakes(both_targets),
    ),
    Function(
        "dqn_targets",
        points=2,
        hints=[
            "Choose an action for each row with `argmax(axis=1)`. Only the chooser differs.",
            "`q[np.arange(len(q)), actions]` picks one entry from each row.",
        ],
        cases=targets_case,
        sizes=(1, 2, 3),
        expected=dqn_targets,
        mistakes={
            **target_mistakes(dqn_targets),
            "bootstrap-past-terminal": given(dqn_targets, terminal=lambda c: c["terminal"] & False),
        },
    ),
    Function(
        "loss_gradient",
        points=3,
        hints=[
            "Start with ∂L/∂q̂. It is −2(y − q̂)/batch at each action taken, and 0 elsewhere.",
            "If out = inputs @ W + b has slope g, then W has `inputs.T @ g`, b has `g.sum(0)`, "
            "and the inputs have `g @ W.T`.",
            "A ReLU passes the slope back where it was on, and nothing where it was off.",
        ],
        cases=gradient_case,
        sizes=(1, 2, 3),
        repeats=4,
        expected=loss_gradient,
        mistakes={
            "descent-not-gradient": scaled(lambda batch: -1),
            "missing-two": scaled(lambda batch: 0.5),
            "sum-not-mean": scaled(lambda batch: batch),
            "every-action-updated": toward_y_everywhere,
            "relu-ignored": through_units_that_are_off,
        },
    ),
    FindTheBug(
        "fixed_target_pass",
        points=2,
        hints=[
            "Add `print(w_minus is w)` inside the loop.",
            "In NumPy, `=` gives an array a second name. It does not make a second array.",
        ],
        cases=training_case,
        sizes=(1, 2, 3, 5, 6),
        expected=fixed_target_pass,
        bug="online-network-in-target",
        mistakes={
            "online-network-in-target": training(copies=lambda t, period: True),
            "target-never-refreshed": training(copies=lambda t, period: False),
            "frozen-estimate": training(frozen_guess=True),
            **wrong_endings(fixed_target_pass),
        },
    ),
    Experiment(
        "noisy_estimates",
        points=3,
        hints=[
            "`np.random.default_rng(0).normal(size=…)` draws errors with mean 0 and spread 1.",
            "The max needs errors that differ between actions. Double DQN needs them to differ "
            "between the networks too.",
        ],
        cases=lambda rng, size: {"actions": size + int(rng.integers(2))},
        sizes=(2, 5),
        holds=shows_the_bias,
    ),
    Written("reading_the_ablation", points=2),
]
