"""JAX: each experiment as one compiled scan, in float32 except LSPI. The best variant counts."""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..workloads import (
    ALPHAS,
    EPISODES,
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
    walk_solution,
)
from . import Variants
from .jax_dqn import dqn_run

# Let XLA compile a whole loop into one kernel. It is read when the backend starts.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)


def over_seeds(work: Workload, run: Callable[[Array], Array], score: Callable) -> Variants:
    """The seeds side by side, and one after another."""
    keys = jax.random.split(jax.random.key(0), work.seeds)

    def job(batched: Callable[[Array], Array]) -> tuple[float, np.ndarray]:
        return work.steps * work.seeds * work.settings, score(np.asarray(batched(keys)))

    ways = {"vmap": jax.vmap(run), "lax.map": lambda keys: lax.map(run, keys)}
    return {name: functools.partial(job, jax.jit(way)) for name, way in ways.items()}


def walk(key: Array, steps: int) -> tuple[Array, Array]:
    """States and next states of back-to-back episodes; outside 0 to 999 is terminal."""
    k = (jax.random.uniform(key, (steps,)) * 200).astype(jnp.int32) - 100
    jumps = k + (k >= 0)

    def step(s: Array, jump: Array) -> tuple[Array, Array]:
        s2 = s + jump
        return jnp.where((s2 < 0) | (s2 > 999), 499, s2), s

    states = lax.scan(step, jnp.int32(499), jumps)[1]
    return states, states + jumps


def reward_of(s2: Array) -> Array:
    return (s2 > 999).astype(jnp.float32) - (s2 < 0)


def gradient_mc(work: Workload) -> Variants:
    def back(g: Array, r: Array) -> tuple[Array, Array]:
        g = jnp.where(r != 0, r, g)
        return g, g

    def update(w: Array, sample: tuple[Array, Array]) -> tuple[Array, None]:
        group, g = sample  # g is 0 only in the unfinished last episode
        return w + jnp.where(jnp.arange(10) == group, work.alpha * jnp.abs(g) * (g - w), 0), None

    def run(key: Array) -> Array:
        states, nexts = walk(key, work.steps)
        returns = lax.scan(back, jnp.float32(0), reward_of(nexts), reverse=True)[1]
        return lax.scan(update, jnp.zeros(10), (states // 100, returns))[0]

    return over_seeds(work, run, lambda w: rms(np.repeat(w, 100, axis=1)))


def td_lambda(work: Workload) -> Variants:
    table, (v, mu) = walk_features(work.basis), walk_solution()
    x = jnp.asarray(table, jnp.float32)
    # QR reduces the error from 1000 states to d + 1 terms.
    r = jnp.asarray(np.linalg.qr(np.sqrt(mu)[:, None] * np.c_[table, v], mode="r"), jnp.float32)

    def step(carry: tuple[Array, ...], move: tuple[Array, Array]) -> tuple[tuple, None]:
        (w, z, history, episode), (s, s2) = carry, move
        done = (s2 < 0) | (s2 > 999)
        delta = reward_of(s2) + jnp.sum(w * (jnp.where(done, 0, x[jnp.clip(s2, 0, 999)]) - x[s]))
        z = z + x[s]
        w = w + work.alpha * delta * z
        history = lax.dynamic_update_index_in_dim(history, w, episode, 0)
        return (w, jnp.where(done, 0, work.lam * z), history, episode + done), None

    def run(key: Array) -> Array:
        zeros = jnp.zeros(x.shape[1])
        start = (zeros, zeros, jnp.full((EPISODES, x.shape[1]), jnp.nan), jnp.int32(0))
        history = lax.scan(step, start, walk(key, work.steps))[0][2]
        return jnp.linalg.norm(history @ r[:, :-1].T - r[:, -1], axis=1)

    return over_seeds(work, run, lambda errors: np.nanmean(errors[:, -100:], axis=1))


def study(work: Workload) -> Variants:
    """Every setting learns from the same steps at once, with the settings on either axis."""
    lam, alpha = (jnp.float32(each.ravel()) for each in np.meshgrid(LAMS, ALPHAS, indexing="ij"))

    def by_mask(carry: tuple[Array, Array], move: tuple[Array, Array]) -> tuple[tuple, None]:
        (w, z), (s, s2) = carry, move
        done, groups = (s2 < 0) | (s2 > 999), jnp.arange(10)
        x, x2 = 1.0 * (groups == s // 100), 1.0 * (groups == s2 // 100)  # 0 past either end
        z = z + x
        w = w + (alpha * (reward_of(s2) + w @ (x2 - x)))[:, None] * z
        return (w, jnp.where(done, 0, lam[:, None] * z)), None

    def by_index(carry: tuple[Array, Array], move: tuple[Array, Array]) -> tuple[tuple, None]:
        (w, z), (s, s2) = carry, move
        done = (s2 < 0) | (s2 > 999)
        delta = reward_of(s2) + jnp.where(done, 0, w[jnp.clip(s2 // 100, 0, 9)]) - w[s // 100]
        z = z + (jnp.arange(10) == s // 100)[:, None]
        return (w + alpha * delta * z, jnp.where(done, 0, lam * z)), None

    def run(step: Callable, key: Array) -> Array:
        zeros = jnp.zeros((work.settings, 10) if step is by_mask else (10, work.settings))
        w = lax.scan(step, (zeros, zeros), walk(key, work.steps))[0][0]
        return w if step is by_mask else w.T

    def score(w: np.ndarray) -> np.ndarray:
        return group_rms(w).mean(axis=1)

    return {
        f"{way}, {step.__name__}": job
        for step in (by_mask, by_index)
        for way, job in over_seeds(work, functools.partial(run, step), score).items()
    }


def lstd(work: Workload) -> Variants:
    table = walk_features(work.basis)
    x = jnp.asarray(table, jnp.float32)

    def trace(z: Array, sample: tuple[Array, Array]) -> tuple[Array, Array]:
        z = z + sample[0]
        return work.lam * sample[1] * z, z

    def run(key: Array) -> Array:
        s, s2 = walk(key, work.steps)
        alive = (s2 >= 0) & (s2 <= 999)
        z = lax.scan(trace, jnp.zeros(11), (x[s], alive))[1]
        a = z.T @ (x[s] - alive[:, None] * x[jnp.clip(s2, 0, 999)])
        return jnp.linalg.solve(a + 1e-3 * jnp.eye(11), reward_of(s2) @ z)

    return over_seeds(work, run, lambda w: rms(w @ table.T))


def sarsa(work: Workload) -> Variants:
    def tiles(p: Array, v: Array) -> Array:
        k = jnp.arange(8)
        column = ((p + 1.2) * (64 / 1.7)).astype(jnp.int32)
        row = ((v + 0.07) * (64 / 0.14)).astype(jnp.int32)
        return k * 81 + ((column + k) >> 3) * 9 + ((row + (3 * k & 7)) >> 3)

    def scatter(table: Array, rows: Array, a: Array, values: Array) -> Array:
        return table.at[rows, a].set(values, mode="promise_in_bounds")

    def slices(table: Array, rows: Array, a: Array, values: Array) -> Array:
        def one(k: Array, t: Array) -> Array:
            return lax.dynamic_update_slice(t, values[k].reshape(1, 1), (rows[k], a))

        return lax.fori_loop(0, 8, one, table)

    def step(put: Callable, carry: tuple[Array, ...], start: Array) -> tuple[tuple, Array]:
        w, z, p, v, a = carry
        active = tiles(p, v)
        v = jnp.clip(v + 0.001 * (a - 1) - 0.0025 * jnp.cos(3 * p), -0.07, 0.07)
        p = jnp.maximum(p + v, -1.2)
        done = p >= 0.5
        p, v = jnp.where(done, start, p), jnp.where(done | (p <= -1.2), 0, v)
        q = w.at[tiles(p, v)].get(mode="promise_in_bounds").sum(0)
        old = w.at[active, a].get(mode="promise_in_bounds")
        change = work.alpha * (-1 + jnp.where(done, 0, q.max()) - old.sum())
        if work.lam == 0:
            w = put(w, active, a, old + change)
        else:
            z = put(z, active, a, jnp.ones(8))
            w, z = w + change * z, z * jnp.where(done, 0, work.lam)
        return (w, z, p, v, q.argmax()), done

    def run(put: Callable, key: Array) -> Array:
        starts = jax.random.uniform(key, (work.steps + 1,), minval=-0.6, maxval=-0.4)
        w = jnp.zeros((648, 3))
        first = (w, w, starts[0], jnp.float32(0), jnp.int32(0))
        return lax.scan(functools.partial(step, put), first, starts[1:])[1]

    def score(done: np.ndarray) -> np.ndarray:
        return np.array([car_score(np.diff(np.flatnonzero(d), prepend=-1)) for d in done])

    # One scatter suits vmap. Eight slice updates let XLA fuse a lax.map loop.
    return {
        f"{way}, {put.__name__}": job
        for put in (scatter, slices)
        for way, job in over_seeds(work, functools.partial(run, put), score).items()
    }


def lspi(work: Workload) -> Variants:
    jax.config.update("jax_enable_x64", True)

    def by_action(x: Any, a: Any) -> Array:
        return (jax.nn.one_hot(a, 3)[:, :, None] * x[:, None]).reshape(len(x), -1)

    @jax.jit
    def lstdq(x: Array, r: Array, x2: Array, w: Array) -> Array:
        a = x.T @ (x - PENDULUM_GAMMA * by_action(x2, (x2 @ w.T).argmax(1)))
        return jnp.linalg.solve(a + RIDGE * jnp.eye(30), r @ x).reshape(3, 10)

    s, a, s_next, fell = pendulum_samples(work.steps)
    x_next = pendulum_features(s_next) * ~fell[:, None]
    data = by_action(pendulum_features(s), a), jnp.asarray(-1.0 * fell), jnp.asarray(x_next)

    def job() -> tuple[float, np.ndarray]:  # the features are ready, and not timed
        w = jnp.zeros((3, 10))
        for _ in range(10):
            w = lstdq(*data, w)
        return 10 * work.steps, pendulum_score(np.asarray(w))

    return {"": job}


def dqn(work: Workload) -> Variants:
    def score(returns: np.ndarray) -> np.ndarray:
        return np.array([each[each != 0][-10:].mean() for each in returns])

    return over_seeds(work, functools.partial(dqn_run, work), score)
