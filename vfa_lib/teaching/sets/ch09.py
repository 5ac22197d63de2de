"""Chapter 09: DQN."""

from typing import Any

import numpy as np
from numpy.random import Generator

from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Written
from vfa_lib.teaching.mistakes import Mistake
from vfa_lib.teaching.sets import ch03, ch05, draw
from vfa_lib.teaching.sets.steps import (
    in_row,
)
from vfa_lib.teaching.values import numbers, parts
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
        "gamma": draw.discount(rng),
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


# Rules


def both_targets(reward, q_next, q_next_minus, gamma):
    first = reward + gamma * q_next_minus.max()
    second = reward + gamma * q_next_minus[q_next.argmax()]
    return first, second


def dqn_targets(rewards, terminal, q_next, q_next_minus, gamma, double):
    rows = np.arange(len(rewards))
    best = q_next_minus.max(axis=1)
    chosen = q_next.argmax(axis=1)
    v_next = q_next_minus[rows, chosen] if double else best  # the next values
    discount = np.where(terminal, 0, gamma)
    return rewards + discount * v_next


def loss_gradient(W1, b1, W2, b2, states, actions, y):
    hidden = np.maximum(states @ W1 + b1, 0)  # hidden
    q = hidden @ W2 + b2  # q
    taken, slope = (np.arange(len(y)), actions), np.zeros(q.shape)
    slope[taken] = -2 * (y - q[taken]) / len(y)  # ∂L/∂q
    back = (slope @ W2.T) * (hidden > 0)  # the slope before the ReLU
    return states.T @ back, back.sum(axis=0), hidden.T @ slope, slope.sum(axis=0)


def fixed_target_pass(w, X, steps, period, gamma, alpha):
    w_minus = w
    for t, step in enumerate(steps):
        s, a, reward, s_next, a_next, terminal, last = step
        x, x_next = X[s], X[s_next]
        w_minus = w if t % period == 0 else w_minus
        discount = 0 if terminal else gamma
        v = w[a] @ x
        v_next = (w_minus @ x_next).max()
        target = reward + discount * v_next  # y
        delta = target - v  # δ
        w = w + alpha * delta * in_row(w, a, x)
    return w


# Designs


def shows_the_bias(result: Any, actions: int) -> None:
    q_next, q_next_minus = (numbers(q, (TRIALS, actions), "Each table") for q in parts(result, 2))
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


EXERCISES = [
    ByHand(
        "targets_by_hand",
        points=1,
        hints=[
            "DQN looks only at the row for w⁻.",
            "Double DQN picks the action from the row for w, and reads its value in the other.",
        ],
        wording="A transition pays $R = <<reward>>$ and does not terminate. The two networks "
        "disagree about where it led:\n"
        "\n"
        "| | $a = 0$ | $a = 1$ | $a = 2$ |\n"
        "|---|---|---|---|\n"
        "| $\\hat q(S', a, w)$ | <<q_next[0]>> | <<q_next[1]>> | <<q_next[2]>> |\n"
        "| $\\hat q(S', a, w^-)$ | <<q_next_minus[0]>> | <<q_next_minus[1]>> | "
        "<<q_next_minus[2]>> |\n"
        "\n"
        "With $\\gamma = <<gamma>>$, what is DQN's target, and what is Double DQN's?",
        given={"reward": 1, "q_next": [2, 8, 5], "q_next_minus": [3, 4, 6], "gamma": 0.5},
        fresh=lambda rng: {
            "reward": rng.integers(1, 6),
            "q_next": np.sort(rng.choice(range(1, 13), 3, False))[[0, 2, 1]],
            "q_next_minus": np.sort(rng.choice(range(1, 13), 3, False)),
            "gamma": draw.discount(rng),
        },
        rule=both_targets,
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
        rule=dqn_targets,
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
        rule=loss_gradient,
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
        rule=fixed_target_pass,
        bug="online-network-in-target",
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

MISTAKES = [
    Mistake(
        "online-network-in-target",
        "the online network in DQN's target",
        "The target's value comes from the frozen weights w⁻, so that it holds still.",
        "q_next_minus -> q_next",
        "q_next_minus.max -> q_next.max",
        "(w_minus @ -> (w @",
    ),
    Mistake(
        "swapped-networks",
        "the two networks in each other's roles",
        "In Double DQN, w chooses the action and w⁻ values it.",
        "q_next.argmax -> q_next_minus.argmax && q_next_minus[ -> q_next[",
    ),
    Mistake(
        "one-network-in-double",
        "one network doing both of Double DQN's jobs",
        "w chooses the action and w⁻ values it, so that a lucky error is not both picked and "
        "believed.",
        "q_next.argmax -> q_next_minus.argmax",
        "q_next_minus[ -> q_next[",
    ),
    Mistake(
        "always-double",
        "Double DQN's target where DQN's is wanted",
        "Plain DQN takes the largest value of w⁻. It does not ask w.",
        "if double -> if True",
        "(w_minus @ x_next).max() -> w_minus[(w @ x_next).argmax()] @ x_next",
    ),
    Mistake(
        "smaller-of-two",
        "a mix of the two networks' values",
        "Double DQN does not compare or average two values. w chooses the action, and w⁻ values"
        " it.",
        "q_next_minus[rows, chosen] -> np.minimum(best, q_next.max(axis=1))",
        "q_next_minus[rows, chosen] -> (best + q_next.max(axis=1)) / 2",
        "q_next_minus[rows, chosen] -> np.minimum(q_next, q_next_minus)[rows, chosen]",
    ),
    Mistake(
        "columns-not-entries",
        "whole columns in place of one entry from each row",
        "`q[:, actions]` takes columns. One entry from each row is `q[np.arange(len(q)), "
        "actions]`.",
        "[rows, chosen] -> [:, chosen]",
        "[rows, chosen] -> [chosen]",
        "(np.arange(len(y)), actions) -> (slice(None), actions)",
    ),
    Mistake(
        "target-never-refreshed",
        "a target network that is never refreshed",
        "w⁻ holds still only for a while. Without new copies, value travels back one step and "
        "no further.",
        "if t % period == 0 -> if False",
    ),
    Mistake(
        "refreshed-at-wrong-time",
        "a copy made at the wrong steps",
        "Copy w exactly when the count of steps is a multiple of `period`.",
        "t % period == 0 -> t % period == 1",
        "t % period == 0 -> t % period == period - 1",
        "t % period == 0 -> t % period",
        "t % period == 0 -> t == period",
        "t % period == 0 -> t // period == 0",
    ),
    Mistake(
        "frozen-estimate",
        "w⁻ in the estimate as well as the target",
        "Only the target is frozen. The q̂(S,A) that is moved toward it comes from w.",
        "v = w[a] -> v = w_minus[a]",
    ),
    Mistake(
        "logged-in-q-learning",
        "the next action taken, in place of the best",
        "Q-learning's target uses the largest next value, whatever the agent did next.",
        "(w_minus @ x_next).max() -> w_minus[a_next] @ x_next",
    ),
    Mistake(
        "descent-not-gradient",
        "the direction of descent in place of the gradient",
        "The gradient points uphill: the slope of (y − q̂)² in q̂ is −2(y − q̂).",
        "-2 * -> 2 *",
    ),
    Mistake(
        "missing-two",
        "a missing factor of 2",
        "This loss has no ½ in front, so the 2 from the square stays.",
        "2 * (y -> (y",
    ),
    Mistake(
        "sum-not-mean",
        "a sum over the batch in place of its mean",
        "The loss is a mean, so that the batch size does not change the size of a step.",
        "/ len(y) ->",
    ),
    Mistake(
        "divided-too-much",
        "a mean over too many things",
        "The loss is divided once, by the size of the batch. After that, the gradients are sums.",
        "/ len(y) -> / q.size",
        "/ len(y) -> / len(y) ** 2",
        ".sum(axis=0) -> .mean(axis=0)",
    ),
    Mistake(
        "relu-ignored",
        "a slope passed through units that were off",
        "A ReLU that gave 0 is flat there, so nothing goes back through it.",
        "(hidden > 0) -> 1",
        "hidden > 0 -> hidden >= 0",
    ),
    Mistake(
        "bias-not-summed",
        "a bias's gradient that is not summed over the batch",
        "Every row of the batch uses the same bias, so their slopes add up.",
        ".sum(axis=0) ->",
    ),
    Mistake(
        "relu-slope",
        "a ReLU's output in place of its slope",
        "A ReLU's slope is 1 where it is on, and 0 where it is off.",
        "(hidden > 0) -> hidden",
        "(hidden > 0) -> (slope @ W2.T > 0)",
        "(hidden > 0) -> (states @ W1 > 0)",
    ),
    Mistake(
        "relu-skipped",
        "values from before the ReLU",
        "The second layer's input is the ReLU's output, both going forward and in W2's gradient.",
        "hidden.T -> (states @ W1 + b1).T",
        "hidden @ -> (states @ W1 + b1) @",
    ),
    Mistake(
        "greedy-not-taken",
        "the best action in place of the one taken",
        "The loss compares y with q̂ of the action in the batch.",
        ", actions) -> , q.argmax(axis=1))",
    ),
    Mistake(
        "biased-estimates",
        "estimates that are biased to begin with",
        "The surprise is that the max overestimates even when every estimate is right on average.",
    ),
    Mistake(
        "nothing-to-choose",
        "errors that give the max little to choose from",
        "The max picks the luckiest error. If all actions err together, or hardly at all, none "
        "is lucky.",
    ),
    Mistake(
        "shared-errors",
        "two networks with related errors",
        "The second opinion helps only as far as it is independent of the first.",
    ),
]
