"""Every public learner with every kind of features, at a usual size and at ten times it."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import vfa_lib as vfa

from .measure import best_time, figure, table

STEPS = 100_000
WALK, CAR = vfa.random_walk(), vfa.mountain_car(time_limit=1000)
SMALL: dict[str, Any] = {"alpha": 1e-5}  # so that no run ends early by diverging
TRACED = SMALL | {"lam": 0.8}
Learner = Callable[[Any, int], Any]  # from features and a number of steps


def streamed(learner: Callable[..., Any], problem: Any = WALK, **settings: Any) -> Learner:
    return lambda x, steps: learner(vfa.stream(problem, steps=steps), x, **settings)


def recorded(learner: Callable[..., Any], problem: Any = WALK, **settings: Any) -> Learner:
    return lambda x, steps: learner(vfa.sample(problem, steps=steps), x, **settings)


def acting(learner: Callable[..., Any], problem: Any = CAR, **settings: Any) -> Learner:
    return lambda x, steps: learner(problem, x, steps=steps, **settings)


PREDICTION = {
    "gradient_descent": lambda x, n: vfa.gradient_descent(WALK, x, steps=n // 1000, **SMALL),
    "sgd": acting(vfa.sgd, WALK, **SMALL),
    "gradient_mc": streamed(vfa.gradient_mc, **SMALL),
    "td0": streamed(vfa.td0, **SMALL),
    "n_step_td": streamed(vfa.n_step_td, n=4, **SMALL),
    "offline_lambda_return": streamed(vfa.offline_lambda_return, **TRACED),
    "td_lambda": streamed(vfa.td_lambda, **TRACED),
    "true_online_td": streamed(vfa.true_online_td, **TRACED),
    "gtd2": streamed(vfa.gtd2, beta=1e-4, **SMALL),
    "tdc": streamed(vfa.tdc, beta=1e-4, **SMALL),
    "residual_gradient": streamed(vfa.residual_gradient, **SMALL),
    "emphatic_td": streamed(vfa.emphatic_td, **SMALL),
    "replay_mc": recorded(vfa.replay_mc, passes=1, **SMALL),
    "replay_td": recorded(vfa.replay_td, passes=1, **SMALL),
    "lsmc": streamed(vfa.lsmc, ridge=1e-3),
    "lstd": streamed(vfa.lstd, lam=0.8, ridge=1e-3),
}
CONTROL = {
    "mc_control": acting(vfa.mc_control, **SMALL),
    "sarsa": acting(vfa.sarsa, **SMALL),
    "sarsa, λ = 0.8": acting(vfa.sarsa, **TRACED),
    "forward_sarsa": acting(vfa.forward_sarsa, **TRACED),
    "true_online_sarsa": acting(vfa.true_online_sarsa, **TRACED),
    "q_learning": acting(vfa.q_learning, **SMALL),
    "greedy_gq": acting(vfa.greedy_gq, **SMALL),
    "lspi, 3 iterations": recorded(vfa.lspi, CAR.with_gamma(0.95), iterations=3, ridge=1e-3),
}


def peak_megabytes(job: Callable[[], Any]) -> float:
    """What a job allocates at most. Compiled code allocates nothing, so NumPy's arrays are all."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows(learners: dict[str, Learner], features: dict[str, Any], steps: int) -> Iterator[list[Any]]:
    for name, learner in learners.items():
        cells: list[Any] = []
        growth, memory = [], []
        for x in features.values():
            jobs = [partial(learner, x, n) for n in (steps, 10 * steps)]
            try:
                usual, large = (best_time(job, 5, 0.2)[1] for job in jobs)
            except ValueError as error:
                if "must be linear" not in str(error):
                    raise
                cells.append("–")
                continue
            cells.append(usual / steps * 1e9)
            growth.append(large / usual)
            memory.append([peak_megabytes(job) for job in jobs])
        usual_mb, large_mb = (max(column) for column in zip(*memory, strict=True))
        yield [
            f"`{name}`",
            *cells,
            f"{max(growth):.1f}×",
            f"{figure(usual_mb)} → {figure(large_mb)}",
        ]


def learners() -> None:
    """Print ns a step, and the worst growth in time and memory over the kinds of features."""
    on_the_walk = {
        "table": vfa.table_lookup(WALK),
        "10 groups": vfa.state_aggregation(WALK, groups=10),
        "polynomial": vfa.polynomial(WALK, order=5),
        "Fourier": vfa.fourier(WALK, order=20),
        "RBF": vfa.rbf(WALK, centres=16),
        "tiles": vfa.tile_coding(WALK, tilings=8, tiles=10),
        "network": vfa.network(WALK),
    }
    on_the_car = {
        "polynomial": vfa.polynomial(CAR, order=3),
        "Fourier": vfa.fourier(CAR, order=3),
        "RBF": vfa.rbf(CAR, centres=4),
        "tiles": vfa.tile_coding(CAR, tilings=8, tiles=8),
        "network": vfa.network(CAR),
    }
    dqn = {"dqn": lambda problem, steps: vfa.dqn(problem, steps=steps, evaluate_every=None)}
    problems = {"Acrobot": vfa.acrobot(), "cart-pole": vfa.cart_pole()}
    for title, group, features, steps in [
        ("Prediction on the 1000-state walk", PREDICTION, on_the_walk, STEPS),
        ("Control of mountain car", CONTROL, on_the_car, STEPS),
        ("DQN", dqn, problems, 30_000),
    ]:
        columns = ["Learner", *features, "10× the steps", "peak MB"]
        table(f"{title}: ns a step, in {steps:,} steps", columns, rows(group, features, steps))
