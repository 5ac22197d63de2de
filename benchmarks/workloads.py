"""The work that every contender does, and the NumPy that they share to set it up and score it."""

import functools
from typing import NamedTuple

import numpy as np


class Workload(NamedTuple):
    """`kind` names the contenders' function. Simulation is timed too, except in LSTDQ."""

    title: str
    kind: str
    steps: int  # for each seed
    seeds: int = 30
    alpha: float = 0.0
    lam: float = 0.0
    basis: str = ""
    task: str = ""
    hidden: int = 0
    batch: int = 0
    target_period: int = 0
    loss: str = ""
    settings: int = 1  # each seed's data is learned from at this many


WORKLOADS = {
    "mc": Workload("gradient MC, 10 groups", "gradient_mc", 830_000, alpha=2e-4),
    "fourier": Workload("TD(λ), Fourier", "td_lambda", 83_000, 30, 5e-4, 0.8, "fourier"),
    "tilings": Workload("TD(λ), 50 tilings", "td_lambda", 83_000, 30, 2e-4, 0.8, "tiles"),
    "sarsa": Workload("Sarsa, mountain car", "sarsa", 34_000, alpha=0.5 / 8),
    "sarsa-lambda": Workload("Sarsa(λ), mountain car", "sarsa", 28_000, alpha=0.5 / 8, lam=0.9),
    "study": Workload("TD(λ), 16 α × 4 λ, 10 groups", "study", 8_300, 10, settings=64),
    "lstd": Workload("LSTD(λ), Fourier", "lstd", 83_000, lam=0.8, basis="fourier"),
    "lspi": Workload("LSPI, pendulum", "lspi", 10_000, seeds=1),
    "dqn": Workload("DQN 6-32-32-3, Acrobot", "dqn", 20_000, 4, 1e-3)._replace(
        task="Acrobot-v1", hidden=32, batch=32, target_period=100, loss="squared"
    ),
    "dqn-wide": Workload("DQN 4-64-64-2, cart-pole", "dqn", 20_000, 4, 5e-4)._replace(
        task="CartPole-v1", hidden=64, batch=64, target_period=250, loss="huber"
    ),
}
ALPHAS, LAMS = np.geomspace(1e-3, 0.05, 16), np.array([0.2, 0.5, 0.8, 0.9])  # of the study
EPISODES = 1000  # of the walk, in about 83,000 steps; TD(λ) is scored after each
CENTRES = np.array([(i * np.pi / 4, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])
PENDULUM_GAMMA, RIDGE = 0.95, 1e-6


@functools.cache
def walk_solution() -> tuple[np.ndarray, np.ndarray]:
    """v and μ of the 1000-state walk."""
    s = np.arange(1000)
    gap = np.abs(s[:, None] - s)
    system = np.eye(1000) - ((gap > 0) & (gap <= 100)) / 200
    reward = (np.maximum(s - 899, 0) - np.maximum(100 - s, 0)) / 200
    visits = np.linalg.solve(system.T, 1.0 * (s == 499))
    return np.linalg.solve(system, reward), visits / visits.sum()


def walk_features(basis: str) -> np.ndarray:
    """The dense (1000, d) table of a basis."""
    s, k = np.arange(1000)[:, None], np.arange(50)
    if basis == "fourier":
        return np.cos(np.pi * s / 999 * np.arange(11))
    tiles = np.zeros((1000, 300))
    tiles[s, (s + 4 * k) // 200 + 6 * k] = 1
    return tiles


def rms(values: np.ndarray) -> np.ndarray:
    """The RMS error under μ of values on the last axis."""
    v, mu = walk_solution()
    return np.sqrt((values - v) ** 2 @ mu)


def group_rms(w: np.ndarray) -> np.ndarray:
    """The same for ten groups' weights, without visiting every state."""
    v, mu = (each.reshape(10, 100) for each in walk_solution())
    return np.sqrt(w**2 @ mu.sum(1) - 2 * w @ (mu * v).sum(1) + (mu * v**2).sum())


def car_score(lengths: np.ndarray) -> float:
    """The mean length of episodes 101 to 150."""
    return float(np.mean(lengths[100:150]))


def pendulum_samples(n: int) -> tuple[np.ndarray, ...]:
    """S, A, S′ and whether it fell, under random actions. Every contender gets these same ones."""
    rng, rows, s = np.random.default_rng(0), [], np.zeros(2)
    for a in rng.integers(3, size=n):
        force, cos = 50 * (a - 1) + rng.uniform(-10, 10), np.cos(s[0])
        push = 9.8 * np.sin(s[0]) - 0.05 * s[1] ** 2 * np.sin(2 * s[0]) - 0.1 * cos * force
        s_next = s + 0.1 * np.array([s[1], push / (2 / 3 - 0.1 * cos**2)])
        rows.append((s, a, s_next, fell := abs(s_next[0]) > np.pi / 2))
        s = rng.uniform(-0.1, 0.1, 2) if fell else s_next
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def pendulum_features(states: np.ndarray) -> np.ndarray:
    """A constant and nine Gaussians."""
    bumps = np.exp(-((states[:, None] - CENTRES) ** 2).sum(-1) / 2)
    return np.c_[np.ones(len(states)), bumps]


def pendulum_score(w: np.ndarray) -> np.ndarray:
    """The best q̂ of the upright pendulum."""
    return (pendulum_features(np.zeros((1, 2))) @ np.reshape(w, (3, 10)).T).max(axis=1)
