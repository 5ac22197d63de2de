"""Plain NumPy, as a textbook's scripts would have it. One seed is enough to time it."""

from collections.abc import Iterator

import gymnasium
import numpy as np

from ..workloads import (
    ALPHAS,
    LAMS,
    PENDULUM_GAMMA,
    RIDGE,
    Workload,
    car_score,
    group_rms,
    pendulum_features,
    pendulum_samples,
    pendulum_score,
    rms,
    walk_features,
)
from . import Variants


def walk(steps: int) -> Iterator[tuple[int, float, int, bool]]:
    rng, s = np.random.default_rng(0), 499
    for _ in range(steps):
        jump = int(rng.integers(-100, 100))
        s_next = s + jump + (jump >= 0)
        done = not 0 <= s_next < 1000
        yield s, float(np.sign(s_next)) if done else 0.0, s if done else s_next, done
        s = 499 if done else s_next


def gradient_mc(work: Workload) -> Variants:
    def job() -> tuple[float, np.ndarray]:
        w, visited = np.zeros(10), []
        for s, reward, _, done in walk(work.steps):
            visited.append(s)
            if done:
                for state in visited:
                    w[state // 100] += work.alpha * (reward - w[state // 100])
                visited = []
        return work.steps, rms(np.repeat(w, 100)[None])

    return {"": job}


def td_lambda(work: Workload) -> Variants:
    x = walk_features(work.basis)

    def job() -> tuple[float, np.ndarray]:
        w, E, errors = np.zeros(x.shape[1]), np.zeros(x.shape[1]), []
        for s, reward, s_next, done in walk(work.steps):
            delta = reward + (0 if done else x[s_next] @ w) - x[s] @ w
            E = work.lam * E + x[s]
            w += work.alpha * delta * E
            if done:
                E[:] = 0
                errors.append(rms(x @ w))
        return work.steps, np.array([np.mean(errors[-100:])])

    return {"": job}


def study(work: Workload) -> Variants:
    lam, alpha = (each.ravel() for each in np.meshgrid(LAMS, ALPHAS, indexing="ij"))

    def job() -> tuple[float, np.ndarray]:
        w, E = np.zeros((2, 10, work.settings))  # every setting at once
        for s, reward, s_next, done in walk(work.steps):
            delta = reward + (0 if done else w[s_next // 100]) - w[s // 100]
            E[s // 100] += 1
            w += alpha * delta * E
            E *= 0 if done else lam
        return work.steps * work.settings, group_rms(w.T).mean(keepdims=True)

    return {"": job}


def lstd(work: Workload) -> Variants:
    x = walk_features(work.basis)

    def job() -> tuple[float, np.ndarray]:
        A, b, E = 1e-3 * np.eye(11), np.zeros(11), np.zeros(11)
        for s, reward, s_next, done in walk(work.steps):
            E = work.lam * E + x[s]
            A += np.outer(E, x[s] if done else x[s] - x[s_next])
            b += reward * E
            if done:
                E[:] = 0
        return work.steps, rms((x @ np.linalg.solve(A, b))[None])

    return {"": job}


def sarsa(work: Workload) -> Variants:
    k = np.arange(8)

    def tiles(p: float, v: float) -> np.ndarray:
        column, row = int((p + 1.2) * 64 / 1.7), int((v + 0.07) * 64 / 0.14)
        return k * 81 + (min(column, 63) + k) // 8 * 9 + (min(row, 63) + 3 * k % 8) // 8

    def job() -> tuple[float, np.ndarray]:
        rng, w, lengths = np.random.default_rng(0), np.zeros((648, 3)), []
        while sum(lengths) < work.steps:
            p, v, E, length = rng.uniform(-0.6, -0.4), 0.0, np.zeros_like(w), 0
            active = tiles(p, v)
            a = w[active].sum(0).argmax()
            while p < 0.5:
                v = min(max(v + 0.001 * (a - 1) - 0.0025 * np.cos(3 * p), -0.07), 0.07)
                p, v = (p + v, v) if p + v > -1.2 else (-1.2, 0.0)
                active_next = tiles(p, v)
                q = w[active_next].sum(0)
                delta = -1 + (q.max() if p < 0.5 else 0) - w[active, a].sum()
                if work.lam:
                    E[active, a] = 1
                    w += work.alpha * delta * E
                    E *= work.lam
                else:
                    w[active, a] += work.alpha * delta
                active, a, length = active_next, q.argmax(), length + 1
            lengths.append(length)
        return sum(lengths), np.array([car_score(lengths)])

    return {"": job}


def lspi(work: Workload) -> Variants:
    s, a, s_next, fell = pendulum_samples(work.steps)

    def by_action(x: np.ndarray, actions: np.ndarray) -> np.ndarray:
        return (np.eye(3)[actions][:, :, None] * x[:, None]).reshape(len(x), -1)

    def job() -> tuple[float, np.ndarray]:
        x, x_next = by_action(pendulum_features(s), a), pendulum_features(s_next) * ~fell[:, None]
        w, old, iterations = np.zeros(30), None, 0
        while not np.array_equal(greedy := (x_next @ w.reshape(3, 10).T).argmax(1), old):
            A = x.T @ (x - PENDULUM_GAMMA * by_action(x_next, greedy))
            w = np.linalg.solve(A + RIDGE * np.eye(30), -1.0 * fell @ x)
            old, iterations = greedy, iterations + 1
        return work.steps * iterations, pendulum_score(w)

    return {"": job}


def dqn(work: Workload) -> Variants:
    env = gymnasium.make(work.task)
    sizes = env.observation_space.shape[0], work.hidden, work.hidden, int(env.action_space.n)

    def layers(w: list[np.ndarray], x: np.ndarray) -> list[np.ndarray]:
        h1 = np.maximum(x @ w[0] + w[1], 0)
        h2 = np.maximum(h1 @ w[2] + w[3], 0)
        return [x, h1, h2, h2 @ w[4] + w[5]]

    def job() -> tuple[float, np.ndarray]:
        rng, w, returns = np.random.default_rng(0), [], [0.0]
        for i, gain in enumerate((2, 2, 1)):
            w += [rng.normal(0, (gain / sizes[i]) ** 0.5, sizes[i : i + 2]), np.zeros(sizes[i + 1])]
        m, v = [0 * p for p in w], [0 * p for p in w]
        states, others = np.zeros((work.steps, 2, sizes[0])), np.zeros((work.steps, 3))
        s, rows = env.reset(seed=0)[0], np.arange(work.batch)
        for t in range(work.steps):
            if t % work.target_period == 0:
                target = [p.copy() for p in w]
            explore = rng.random() < max(0.05, 1 - t / 5000)
            a = int(rng.integers(sizes[-1]) if explore else layers(w, s)[-1].argmax())
            s_next, reward, terminated, truncated, _ = env.step(a)
            states[t], others[t] = (s, s_next), (a, reward, 0.99 * (not terminated))
            s, returns[-1] = s_next, returns[-1] + reward
            if terminated or truncated:
                s, returns = env.reset()[0], [*returns, 0.0]

            drawn = rng.integers(t + 1, size=work.batch)
            action, r, discount = others[drawn].T
            y = r + discount * layers(target, states[drawn, 1])[-1].max(1)
            h, back = layers(w, states[drawn, 0]), np.zeros((work.batch, sizes[-1]))
            error = h[-1][rows, action.astype(int)] - y
            error = np.clip(error, -1, 1) if work.loss == "huber" else error
            back[rows, action.astype(int)], gradient = error / work.batch, []
            for i in (2, 1, 0):
                gradient = [h[i].T @ back, back.sum(0), *gradient]
                back = back @ w[2 * i].T * (h[i] > 0)
            for i, g in enumerate(gradient):
                m[i], v[i] = 0.9 * m[i] + 0.1 * g, 0.999 * v[i] + 0.001 * g * g
                size = np.sqrt(v[i] / (1 - 0.999 ** (t + 1))) + 1e-8
                w[i] -= work.alpha / (1 - 0.9 ** (t + 1)) * m[i] / size
        return work.steps, np.array([np.mean(returns[-11:-1])])

    return {"": job}
