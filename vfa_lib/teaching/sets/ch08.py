"""Chapter 08: replay and least squares."""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

import vfa_lib as vfa
from vfa_lib.teaching.kinds import ByHand, Case, Experiment, FindTheBug, Function, Rule, Written
from vfa_lib.teaching.sets import ch03, ch04, chains, draw
from vfa_lib.teaching.sets.read import indices, parts
from vfa_lib.teaching.sets.slips import Mistakes, given, wrong_endings
from vfa_lib.teaching.sets.steps import Step, draw_steps, in_a_row, learned, recorded
from vfa_lib.teaching.values import numbers
from vfa_lib.teaching.verdict import Wrong

# With whole features and γ in tenths, no single feature's A can cancel this.
RIDGE = 0.25

# Cases


def replay_case(rng: Generator, size: int) -> Case:
    case = ch03.pass_case(rng, size)
    rates = {name: case.pop(name) for name in ("gamma", "alpha")}
    return case | {"draws": rng.integers(size, size=size + 1)} | rates


def pairs_case(rng: Generator, size: int) -> Case:
    n = size + 1
    states = rng.permutation([*range(n), *rng.integers(n, size=size - 1)])
    x = chains.independent_features(rng, n, size)
    return {"x": x, "states": states, "returns": draw.integers(rng, len(states)), "ridge": RIDGE}


def lstd_case(rng: Generator, size: int) -> Case:
    d = min(size, 3)
    while True:
        x, gamma = draw.integers(rng, d + 1, d, most=2), draw.fraction(rng)
        case: Case = {"x": x, "steps": draw_steps(rng, d + 1, size + d - 1), "gamma": gamma}
        A, _ = lstd_sums(lam=0.0, **case)
        if is_well_posed(A):
            return case | {"ridge": RIDGE}


def is_well_posed(A: Array) -> bool:
    """Whether any way of solving gives the same answer, with the ridge or without."""
    both = [A, A + RIDGE * np.eye(len(A))]
    return bool(np.linalg.svd(both, compute_uv=False).min() > 0.01)


def sums_case(rng: Generator, size: int) -> Case:
    case = ch04.lambda_case(rng, size)
    return {name: case[name] for name in ("x", "steps", "gamma", "lam")}


def inverse_case(rng: Generator, size: int) -> Case:
    while True:
        B = (draw.integers(rng, size, size) + 7 * np.eye(size)) / 10
        x, u = draw.integers(rng, 2, size, most=2)
        if min(abs(np.linalg.det(B)), abs(1 + u @ B @ x), abs(1 + x @ B @ u)) > 0.01:
            return {"B": B, "x": x, "u": u}


# Right answers, from the library


def replay_pass(w: Array, x: Array, steps: list[Step], draws: Array, **rates: float) -> Array:
    return learned(vfa.td0, w, x, [steps[t] for t in draws], **rates)


def lsmc_weights(x: Array, states: Array, returns: Array, ridge: float) -> Array:
    return vfa.lsmc(vfa.state_value_pairs(states, returns), x, ridge=ridge).w


def lstd_weights(x: Array, steps: list[Step], gamma: float, ridge: float) -> Array:
    return vfa.lstd(recorded(steps, gamma), x, ridge=ridge).w


def lstd_sums(x: Array, steps: list[Step], gamma: float, lam: float) -> tuple[Array, Array]:
    system = vfa.lstd(recorded(steps, gamma), x, lam=lam, ridge=np.pi).system
    return system.A, system.b


def sherman_morrison(B: Array, x: Array, u: Array) -> Array:
    # The long way round, which is what the exercise avoids.
    return np.linalg.inv(np.linalg.inv(B) + np.outer(x, u))


def methods_disagree(result: Any) -> None:
    if not 0 < len(result) <= 20:
        raise Wrong("Give 1 to 20 episodes.")
    steps = []
    for episode in result:
        visited, paid = parts(episode, 2)
        states, reward = indices(visited, "states", 2, most=10), float(numbers(paid, ()))
        if not 0 <= reward <= 1:
            raise Wrong("An episode's final reward must be between 0 and 1.")
        steps += in_a_row(reward * np.eye(len(states))[-1], states=states)
    if len({step.s for step in steps}) < 2:
        raise Wrong("Visit both states.", "state-not-covered")
    data = recorded(steps, 1.0)
    mc, td = vfa.lsmc(data, np.eye(2)).w, vfa.lstd(data, np.eye(2)).w
    if abs(mc - td).min() < 0.4:
        if all(step.last for step in steps):
            cause: str | None = "nothing-to-bootstrap"
        else:
            cause = "nothing-to-pool" if np.isclose(mc, td).any() else None
        raise Wrong(f"LSMC gives {mc.round(3).tolist()}, and LSTD {td.round(3).tolist()}.", cause)


# Mistakes


def replay_from_start(w: Array, draws: Array, **case: Any) -> Array:
    return w + sum(replay_pass(w, draws=np.array([t]), **case) - w for t in draws)


def replay_old_targets(w: Array, x: Array, steps: list[Step], **case: Any) -> Array:
    ahead = [case["gamma"] * (not step.terminal) * x[step.s_next] @ w for step in steps]
    fixed = [Step(s.s, s.reward + v, s.s, True, True) for s, v in zip(steps, ahead, strict=True)]
    return replay_pass(w, x, fixed, **case)


def each_state_once(x: Array, states: Array, returns: Array, ridge: float) -> Array:
    means = np.bincount(states, returns) / np.bincount(states)
    return lsmc_weights(x, np.arange(len(x)), means, ridge)


def solved(sums: Rule) -> Rule:
    """The weights for a mistaken `sums(**case)`, which gives A and b."""

    def rule(ridge: float, **case: Any) -> Array:
        A, b = sums(**case)
        return np.linalg.solve(A + ridge * np.eye(len(b)), b)

    return rule


def transposed(sums: Rule) -> Rule:
    return lambda **case: (sums(**case)[0].T, sums(**case)[1])


def ridge_mistakes(rule: Rule, samples: str) -> Mistakes:
    return {
        "missing-ridge": given(rule, ridge=0.0),
        "ridge-on-the-mean": given(rule, ridge=lambda case: case["ridge"] * len(case[samples])),
    }


def squared_bellman_sums(x: Array, steps: list[Step], gamma: float) -> tuple[Array, Array]:
    u = np.array([x[s.s] - gamma * (not s.terminal) * x[s.s_next] for s in steps])
    return u.T @ u, u.T @ [step.reward for step in steps]


def sums_with(decay: Rule = np.multiply, resets: Rule = lambda step: step.last) -> Rule:
    def rule(x: Array, steps: list[Step], gamma: float, lam: float) -> tuple[Array, Array]:
        E, A, b = 0 * x[0], np.outer(0 * x[0], x[0]), 0 * x[0]
        for step in steps:
            E = decay(gamma, lam) * E + x[step.s]
            A += np.outer(E, x[step.s] - gamma * (not step.terminal) * x[step.s_next])
            b, E = b + step.reward * E, E * (not resets(step))
        return A, b

    return rule


def inverse_with(change: Rule) -> Rule:
    return lambda B, x, u: B + change(np.outer(B @ x, u @ B), 1 + u @ B @ x)


td0_sums = given(lstd_sums, lam=0.0)

EXERCISES = [
    ByHand(
        "lstd_by_hand",
        points=1,
        hints=[
            "With one feature, A = Σ x(x − γx′) and b = Σ xR are numbers.",
            "On the last step there is no next value, so it adds just x² to A.",
        ],
        given={
            "x": np.array([[1.0], [2.0], [5.0]]),
            "steps": in_a_row([3.0, 3.0]),
            "gamma": 0.25,
            "ridge": 0.0,
        },
        expected=lstd_weights,
        mistakes={
            "bootstrap-past-terminal": wrong_endings(lstd_weights)["bootstrap-past-terminal"],
            "missing-gamma": given(lstd_weights, gamma=1.0),
            "full-gradient": solved(squared_bellman_sums),
        },
    ),
    Function(
        "replay_pass",
        points=2,
        hints=[
            "Loop over `draws`, not over `steps`. A step may come up twice, or never.",
            "The memory holds transitions, not targets. Bootstrap from the weights of the moment.",
        ],
        cases=replay_case,
        expected=replay_pass,
        mistakes={
            **wrong_endings(replay_pass),
            "replay-in-order": given(replay_pass, draws=lambda case: range(len(case["steps"]))),
            "stale-weights": [replay_from_start, replay_old_targets],
        },
    ),
    Function(
        "lsmc_weights",
        points=2,
        hints=[
            "Set the gradient to 0: (Σ xxᵀ + ridge·I)w = Σ xG, summed over the pairs.",
            "`x[states]` has a row for each pair. Call it X, and the sums are XᵀX and XᵀG.",
        ],
        cases=pairs_case,
        sizes=(1, 2, 3, 4),
        expected=lsmc_weights,
        mistakes={
            **ridge_mistakes(lsmc_weights, "states"),
            "uniform-weights": each_state_once,
            "ridge-everywhere": lambda x, states, returns, ridge: np.linalg.solve(
                x[states].T @ x[states] + ridge, returns @ x[states]
            ),
        },
    ),
    Function(
        "lstd_weights",
        points=3,
        hints=[
            "Σ δx = Σ xR − Σ x(x − γx′)ᵀw. Call that b − Aw.",
            "`np.outer(p, q)` is pqᵀ. At a terminal step, leave γx′ out.",
        ],
        cases=lstd_case,
        expected=lstd_weights,
        mistakes={
            "transposed-a": solved(transposed(td0_sums)),
            "full-gradient": solved(squared_bellman_sums),
            **wrong_endings(solved(td0_sums)),
            **ridge_mistakes(solved(td0_sums), "steps"),
        },
    ),
    FindTheBug(
        "lstd_sums",
        points=2,
        hints=[
            "Follow E across the end of the first episode.",
            "Whose credit is the second episode's first reward? Clear E after any `last` step.",
        ],
        cases=sums_case,
        expected=lstd_sums,
        bug="trace-not-reset",
        mistakes={
            "trace-not-reset": [
                sums_with(resets=lambda step: False),
                sums_with(resets=lambda step: step.terminal),
            ],
            "trace-without-gamma": sums_with(decay=lambda gamma, lam: lam),
            "transposed-a": transposed(lstd_sums),
            **wrong_endings(lstd_sums),
        },
    ),
    Function(
        "sherman_morrison",
        points=2,
        hints=[
            "Bx and uᵀB are vectors, at O(N²) each. Their outer product costs O(N²) too.",
            "B is not symmetric, so `u @ B` and `B @ u` differ.",
        ],
        cases=inverse_case,
        sizes=(1, 2, 3),
        expected=sherman_morrison,
        mistakes={
            "transposed-a": lambda B, x, u: sherman_morrison(B, u, x),
            "symmetric-a": lambda B, x, u: B - np.outer(B @ x, B @ u) / (1 + u @ B @ x),
            "missing-denominator": [
                inverse_with(lambda top, bottom: -top),
                inverse_with(lambda top, bottom: -top / (bottom - 1)),
            ],
            "inner-product": lambda B, x, u: B - (B @ x) @ (u @ B) / (1 + u @ B @ x),
            "elementwise-product": lambda B, x, u: B - (B @ x) * (u @ B) / (1 + u @ B @ x),
        },
    ),
    Experiment(
        "same_data_two_answers",
        points=3,
        hints=[
            "LSMC averages the returns that followed a state. LSTD solves the data's own model.",
            "Let state 0 be seen once, on its way to state 1, in an episode that was unlucky.",
            "A state can lead to itself. LSMC counts every visit's return. What does LSTD count?",
        ],
        holds=methods_disagree,
    ),
    Written("samples_or_seconds", points=2),
]
