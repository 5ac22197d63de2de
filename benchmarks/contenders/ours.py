"""vfa_lib, through its public calls."""

from typing import Any

import numpy as np

import vfa_lib as vfa

from ..workloads import (
    ALPHAS,
    CENTRES,
    EPISODES,
    LAMS,
    PENDULUM_GAMMA,
    RIDGE,
    Workload,
    car_score,
    pendulum_samples,
    pendulum_score,
)
from . import Variants

WALK = vfa.random_walk()


def features(basis: str) -> vfa.Features:
    if basis == "fourier":
        return vfa.fourier(WALK, order=10)
    return vfa.tile_coding(WALK, tilings=50, tiles=5)


def streams(work: Workload, **budget: int) -> list[Any]:
    return [vfa.stream(WALK, seed=seed, **budget) for seed in range(work.seeds)]


def gradient_mc(work: Workload) -> Variants:
    x = vfa.state_aggregation(WALK, groups=10)

    def job() -> tuple[float, np.ndarray]:
        runs = vfa.gradient_mc(streams(work, steps=work.steps), x, alpha=work.alpha)
        return work.steps * work.seeds, vfa.msve(WALK, x, [run.w for run in runs]) ** 0.5

    return {"": job}


def td_lambda(work: Workload) -> Variants:
    x = features(work.basis)
    steps = sum(len(vfa.sample(WALK, episodes=EPISODES, seed=seed)) for seed in range(work.seeds))

    def job() -> tuple[float, np.ndarray]:
        data = streams(work, episodes=EPISODES)
        runs = vfa.td_lambda(data, x, alpha=work.alpha, lam=work.lam, snapshots=EPISODES)
        errors = np.array([vfa.msve(WALK, x, run.snapshots) for run in runs])
        return steps, np.sqrt(errors)[:, -100:].mean(axis=1)

    return {"": job}


def study(work: Workload) -> Variants:
    x = vfa.state_aggregation(WALK, groups=10)

    def job() -> tuple[float, np.ndarray]:
        data = [vfa.sample(WALK, steps=work.steps, seed=seed) for seed in range(work.seeds)]

        def weights(lam: float) -> list[list[np.ndarray]]:
            study = vfa.td_lambda(data, x, alpha=vfa.each(ALPHAS), lam=lam, snapshots=1)
            return [[run.w for run in runs] for runs in study]

        w = [weights(lam) for lam in LAMS]
        return work.steps * work.seeds * work.settings, np.sqrt(vfa.msve(WALK, x, w)).mean((0, 1))

    return {"": job}


def lstd(work: Workload) -> Variants:
    x = features(work.basis)

    def job() -> tuple[float, np.ndarray]:
        fits = vfa.lstd(streams(work, steps=work.steps), x, lam=work.lam, ridge=1e-3)
        return work.steps * work.seeds, np.sqrt(vfa.msve(WALK, x, [fit.w for fit in fits]))

    return {"": job}


def sarsa(work: Workload) -> Variants:
    car = vfa.mountain_car()
    x = vfa.tile_coding(car, tilings=8, tiles=8)
    settings = {"alpha": work.alpha, "lam": work.lam, "traces": "replacing", "epsilon": 0.0}

    def job() -> tuple[float, np.ndarray]:
        runs = vfa.sarsa(car, x, steps=work.steps, seeds=work.seeds, **settings)
        return work.steps * work.seeds, np.array([car_score(run.lengths) for run in runs])

    return {"": job}


def lspi(work: Workload) -> Variants:
    s, a, s_next, fell = pendulum_samples(work.steps)
    discount = PENDULUM_GAMMA * ~fell
    data = vfa.Transitions(
        state=s, action=a, reward=-1.0 * fell, discount=discount, next_state=s_next, last=fell
    )
    x = vfa.rbf(vfa.box(low=[-2, -9], high=[2, 9]), centres=CENTRES, sigma=1, constant=True)

    def job() -> tuple[float, np.ndarray]:
        fit = vfa.lspi(data, x, ridge=RIDGE)  # this includes computing the features
        return work.steps * fit.iterations, pendulum_score(fit.w)

    return {"": job}


def dqn(work: Workload) -> Variants:
    problem = vfa.acrobot() if work.task == "Acrobot-v1" else vfa.cart_pole()

    def job() -> tuple[float, np.ndarray]:
        runs = vfa.dqn(
            problem,
            steps=work.steps,
            seeds=work.seeds,
            alpha=work.alpha,
            hidden=(work.hidden, work.hidden),
            batch=work.batch,
            target_period=work.target_period,
            loss=work.loss,
            warmup=0,
            evaluate_every=None,
        )
        return work.steps * work.seeds, np.array([run.returns[-10:].mean() for run in runs])

    return {"": job}
