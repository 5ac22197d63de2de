"""Chapter 07: Gradient TD."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

import vfa_lib as vfa
from vfa_lib.learners.prediction.gradient_td import gtd2_rule, tdc_rule
from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Rule, Written
from vfa_lib.teaching.sets import ch03, chains, draw
from vfa_lib.teaching.sets.ch01 import uniform
from vfa_lib.teaching.sets.slips import Mistakes, given
from vfa_lib.teaching.values import numbers
from vfa_lib.teaching.verdict import Wrong

BAIRD_STEPS = 1000

# Cases


def error_case(rng: Generator, size: int) -> Case:
    return {"w": draw.integers(rng, size)} | chains.chain_case(rng, size)


def vectors(rng: Generator, size: int) -> Case:
    return {name: draw.integers(rng, size) for name in ("w", "h", "x")} | {
        "reward": float(draw.integers(rng))
    }


def rates(rng: Generator) -> Case:
    return {"gamma": draw.fraction(rng), "alpha": 0.1, "beta": 0.5}


def two_vector_case(rng: Generator, size: int) -> Case:
    more = {"x_next": draw.integers(rng, size), "rho": float(rng.choice([0.5, 2.0, 3.0]))}
    return vectors(rng, size) | more | rates(rng)


def greedy_case(rng: Generator, size: int) -> Case:
    case, actions = vectors(rng, size), 2 + (size > 2)
    # A tie would leave more than one right answer.
    while len(set((x_next := draw.integers(rng, actions, size)) @ case["w"])) < actions:
        continue
    return case | {"x_next": x_next, "terminal": bool(rng.random() < 0.3)} | rates(rng)


# Right answers, from the library


def scored(measure: Rule) -> Rule:
    return lambda w, x, **chain: measure(x=x, w=w, **chains.visited_as(**chain))


bellman_error, projected_error = scored(vfa.msbe), scored(vfa.mspbe)


def both_errors(**case: Any) -> tuple[float, float]:
    return bellman_error(**case), projected_error(**case)


def one_step(method: Any) -> Rule:
    def rule(w: Array, h: Array, x: Array, reward: float, x_next: Array, **c: float) -> Any:
        w, h = w.astype(float), h.astype(float)
        method(w, h, x, reward, c["gamma"], x_next, c["rho"], c["alpha"], c["beta"])
        return w, h

    return rule


tdc_update, gtd2_update = one_step(tdc_rule), one_step(gtd2_rule)


def with_action(choose: Rule, rule: Rule = tdc_update) -> Rule:
    """`rule` as control, with the next features that `choose(w, h, x_next)` gives."""

    def control(x_next: Array, terminal: bool, gamma: float, **case: Any) -> Any:
        chosen = choose(case["w"], case["h"], x_next)
        return rule(x_next=chosen, rho=1.0, gamma=0.0 if terminal else gamma, **case)

    return control


def greedy(w: Array, h: Array, x_next: Array) -> Array:
    return x_next[(x_next @ w).argmax()]


greedy_gq_update = with_action(greedy)


def on_baird(alpha: float, beta: float) -> float:
    """What TDC multiplies the MSPBE by, in the median of three runs."""
    star, errors = vfa.baird(), []
    for seed in range(3):
        data = vfa.sample(
            star, steps=BAIRD_STEPS, policy=star.target, behaviour=star.behaviour, seed=seed
        )
        run = vfa.tdc(data, star.x, alpha=alpha, beta=beta, w0=star.w0, snapshots=1)
        policies = {"policy": star.target, "behaviour": star.behaviour}
        first, last = vfa.mspbe(star, star.x, run.snapshots, **policies)
        errors.append(last / first)
    return float(np.median(errors))


def tames_baird(result: Any) -> None:
    alpha, beta, slow = numbers(result, (3,))
    if not (alpha > 0 and 0 < slow < beta):
        raise Wrong("All three step sizes must be positive, and the second β below the first.")
    if (factor := on_baird(alpha, beta)) > 0.01:
        # A solid step has ρ = 7 and ‖x‖² = 5, so a step size above 2/35 makes its error worse.
        if max(alpha, beta) > 2 / 35:
            cause = "step-too-large"
        else:
            cause = "h-too-slow" if beta < alpha else "step-too-small"
        raise Wrong(f"With β = {beta:.3g} the MSPBE is multiplied by {factor:.3g}.", cause)
    if (factor := on_baird(alpha, slow)) <= 1:
        raise Wrong(f"With β = {slow:.3g} the MSPBE still shrinks, to {factor:.3g} of its start.")


# Mistakes


def expected_step(w: Array, **chain: Any) -> Array:
    A, b = chains.altered(**chain)
    return b - A @ w


def with_w(rule: Rule, mistaken: Rule) -> Rule:
    """The h of `rule`, beside the w of a mistaken one."""
    return lambda **case: (mistaken(**case)[0], rule(**case)[1])


def like_td(rule: Rule) -> Rule:
    """One of chapter 3's updates of w, off-policy."""
    return lambda h, beta, rho, alpha, **case: (rule(terminal=False, alpha=alpha * rho, **case), h)


def two_vector_mistakes(rule: Rule) -> Mistakes:
    return {
        "new-values-too-soon": [
            with_w(rule, given(rule, h=lambda case: rule(**case)[1])),
            lambda **case: (rule(**case)[0], rule(**case | {"w": rule(**case)[0]})[1]),
        ],
        "swapped-step-sizes": [
            given(rule, alpha=lambda case: case["beta"], beta=lambda case: case["alpha"]),
            given(rule, beta=lambda case: case["alpha"]),
        ],
        "missing-gamma": given(rule, gamma=1.0),
    }


def ratio_mistakes(rule: Rule) -> Mistakes:
    def on_target(**c: Any) -> tuple[Array, Array]:
        w, h = rule(**c)
        return w, h + c["beta"] * (c["rho"] - 1) * (c["h"] @ c["x"]) * c["x"]

    on_policy = given(rule, rho=1.0)
    return {
        "missing-ratio": [on_policy, with_w(on_policy, rule), with_w(rule, on_policy)],
        "ratio-on-target": on_target,
    }


uncorrected = with_w(tdc_update, like_td(ch03.td_update))

EXERCISES = [
    ByHand(
        "bellman_errors_by_hand",
        points=1,
        hints=[
            "The Bellman errors, r + γv̂(s′) − v̂(s), are 3 in state 0 and −1 in state 1.",
            "The nearest that c·x(s) comes to them is at c = Σμxδ / Σμx². Score that fit under μ.",
        ],
        given={
            "w": np.ones(1),
            "x": np.array([[1.0], [2.0]]),
            "P": np.array([[0.0, 1.0], [0.0, 1.0]]),
            "r": np.array([3.0, 0.0]),
            "mu": np.array([0.8, 0.2]),
            "gamma": 0.5,
        },
        expected=both_errors,
        mistakes={
            "uniform-weights": uniform(both_errors),
            "not-projected": lambda **case: (bellman_error(**case),) * 2,
            "root-error": lambda **case: tuple(np.sqrt(both_errors(**case))),
            "missing-inverse": lambda **c: (bellman_error(**c), (expected_step(**c) ** 2).sum()),
        },
    ),
    Function(
        "projected_error",
        points=2,
        hints=[
            "The Bellman errors of all the states are `r + gamma * P @ v - v`, with `v = x @ w`.",
            "Projecting them is chapter 2's best fit, with those errors in the place of v.",
        ],
        cases=error_case,
        sizes=(1, 2, 3),
        expected=projected_error,
        mistakes={
            "not-projected": bellman_error,
            "uniform-weights": uniform(projected_error),
            "missing-inverse": lambda **case: (expected_step(**case) ** 2).sum(),
            "root-error": lambda **case: projected_error(**case) ** 0.5,
            "missing-gamma": given(
                projected_error, r=lambda c: c["r"] + (1 - c["gamma"]) * c["P"] @ c["x"] @ c["w"]
            ),
        },
    ),
    Function(
        "tdc_update",
        points=2,
        hints=[
            "Two numbers do all the work: δ, and its running prediction `h @ x`.",
            "Compute both before changing anything, and use them for w and for h.",
        ],
        cases=two_vector_case,
        expected=tdc_update,
        mistakes={
            **two_vector_mistakes(tdc_update),
            **ratio_mistakes(tdc_update),
            "missing-gradient-correction": uncorrected,
            "double-sampling": with_w(tdc_update, like_td(ch03.full_gradient)),
        },
    ),
    FindTheBug(
        "gtd2_update",
        points=2,
        hints=[
            "The function learns h with care. Where does it use it?",
            "δ and x − γx′ come from the same S′. Replace δ with something that does not.",
        ],
        cases=two_vector_case,
        expected=gtd2_update,
        bug="double-sampling",
        mistakes={
            **two_vector_mistakes(gtd2_update),
            **ratio_mistakes(gtd2_update),
            "double-sampling": with_w(gtd2_update, like_td(ch03.full_gradient)),
            "wrong-sign": lambda w, **c: (2 * w - gtd2_update(w, **c)[0], gtd2_update(w, **c)[1]),
        },
    ),
    Function(
        "greedy_gq_update",
        points=2,
        hints=[
            "`x_next @ w` holds q̂ for each next action. Keep the row of the best one.",
            "After a terminal step, both the target and the correction lose their γ term.",
        ],
        cases=greedy_case,
        expected=greedy_gq_update,
        mistakes={
            **two_vector_mistakes(greedy_gq_update),
            "missing-gradient-correction": with_action(greedy, uncorrected),
            "bootstrap-past-terminal": given(greedy_gq_update, terminal=False),
            "not-greedy": [
                with_action(lambda w, h, x_next: x_next.max(axis=0)),
                with_action(lambda w, h, x_next: x_next.mean(axis=0)),
                with_action(lambda w, h, x_next: greedy(h, w, x_next)),
            ],
        },
    ),
    Experiment(
        "tame_baird",
        points=3,
        hints=[
            "The correction is only as good as h, so h should learn faster than w.",
            "A solid step has ρ = 7 and ‖x‖² = 5. How large can β be before it overshoots?",
            "With β near 0, h stays near 0. Which method is that?",
        ],
        holds=tames_baird,
    ),
    Written("small_error_wrong_values", points=2),
]
