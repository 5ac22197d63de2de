"""DQN's loop: act, remember, and update. With a problem in plain Python, only `train` is too."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...problems.base import GOES_ON, TERMINATED, Dynamics
from ..divergence import Limit
from ..machine.jit import compiled, helper, jit
from ..machine.lanes import load, store, where_positive
from ..machine.matmul import LANES
from ..schedules import Schedule
from .matrices import as_indices, as_layers, as_matrix, as_row, emptied, entry, one_for_each_layer
from .memory import STATES, Batch, empty_batch, recall, remember
from .network import Network, QNetwork

TINY = 1e-30


@compiled
class Plan(NamedTuple):
    """The settings of the loop."""

    gamma: float
    time_limit: int
    alpha: Schedule
    epsilon: float
    explore_steps: int
    warmup: int
    batch: int
    replay: bool
    capacity: int
    fixed_targets: bool
    target_period: int
    limit: Limit


@compiled
class Learner(NamedTuple):
    """All that an update reads and writes. w⁻, m, v and the gradient are laid out as net.w is."""

    update: Any
    net: Network
    w_minus: np.ndarray  # without fixed targets, this is w itself
    m: np.ndarray
    v: np.ndarray
    gradient: np.ndarray
    batch: Batch
    room: np.ndarray


def new_learner(update: Any, q_hat: QNetwork, w: np.ndarray, batch: int, fixed: bool) -> Learner:
    """A learner before its first step."""
    room, net = q_hat.room(batch), q_hat.at_weights(w)
    drawn = empty_batch(batch, q_hat.sizes[0])
    w_minus, (m, v, gradient) = q_hat.spread(w) if fixed else net.w, map(q_hat.spread, (0, 0, 0))
    return Learner(update, net, w_minus, m, v, gradient, drawn, room)


@jit
def train(
    dynamics: Dynamics,
    learner: Learner,
    memory: np.ndarray,
    plan: Plan,
    progress: tuple[Any, int, float, float, float],
    start: int,
    returns: np.ndarray,
    rngs: Any,
) -> tuple[int, tuple[Any, int, float, float, float]]:
    """Take a step for each entry of `returns`. Stop early, and say where, if q̂ diverges."""
    (s, age, G, total, largest_reward), net, rng = progress, learner.net, rngs[0]
    for t in range(start, start + len(returns)):
        if age == 0:
            s, G = dynamics.reset(rng), 0.0
        epsilon = 1 - (1 - plan.epsilon) * min(1.0, (t + 1) / plan.explore_steps)
        a = int(rng.random() * net.q.shape[1]) if rng.random() < epsilon else net.act(s, rng)
        s_next, reward, end = dynamics.step(s, a, rng)
        discount = 0.0 if end == TERMINATED else plan.gamma
        remember(memory, t, net.state.shape[1], s, a, reward, discount, s_next)
        s, age, G, total = s_next, age + 1, G + reward, total + reward
        largest_reward = max(largest_reward, abs(reward))
        if end != GOES_ON or age == plan.time_limit:
            returns[t - start], age = G, 0

        if t % plan.target_period == 0:
            _copy(learner.w_minus, net.w)
        if t >= plan.warmup:
            alpha = plan.alpha.at(t - plan.warmup)
            largest = replay(learner, memory, t, plan.replay, t - plan.warmup + 1.0, alpha, rngs)
            if not plan.limit.allows(largest, largest_reward, t):
                return t, (s, age, G, total, largest_reward)
    return start + len(returns), (s, age, G, total, largest_reward)


@jit
def replay(
    learner: Learner,
    memory: np.ndarray,
    t: int,
    shuffle: bool,
    count: float,
    alpha: float,
    rngs: Any,
) -> float:
    """Make update number `count`. Return the largest |q̂(S, A)| that it saw, or ∞ for a NaN."""
    room, table, drawn = emptied(learner.room), learner.net.table, learner.batch
    recall(memory, t, shuffle, learner.net.n_states, drawn, rngs[0])
    n, inputs = len(drawn.rows), table[0, 1]
    x = as_matrix(drawn.rows, STATES, inputs, room)
    x_next = as_matrix(drawn.rows, STATES + inputs, inputs, room)
    action = as_indices(drawn.action, n, room)
    reward, discount = as_row(drawn.reward, n, room), as_row(drawn.discount, n, room)
    loss_gradient, _ = learner.update.halves()
    q = loss_gradient(
        as_layers(learner.net.w, table, room),
        as_layers(learner.w_minus, table, room),
        (x, action, reward, discount, x_next),
        learner.update.double,
        learner.update.clip,
        one_for_each_layer(x),
        as_layers(learner.gradient, table, room),
    )
    descend(learner, count, alpha)
    largest = 0.0
    for i in range(n):
        size = abs(entry(q, i, int(drawn.action[i])))
        largest = math.inf if math.isnan(size) else max(largest, size)
    return largest


@helper
def descend(learner: Learner, n: float, alpha: float) -> None:
    """Adam's step number n. Each weight's is its own affair, so they go a register at a time."""
    w, m, v, g = learner.net.w, learner.m, learner.v, learner.gradient
    _, adam = learner.update.halves()
    for i in range(0, len(w), LANES):
        w_i, m_i, v_i = adam(load(w, i), load(m, i), load(v, i), load(g, i), n, alpha)
        store(w, i, w_i)
        # An idle weight's means would fade into denormal numbers, which are very slow.
        store(m, i, where_positive(m_i * m_i - TINY, m_i))
        store(v, i, where_positive(v_i - TINY, v_i))


@jit
def _copy(out: np.ndarray, w: np.ndarray) -> None:
    for i in range(0, len(w), LANES):
        store(out, i, load(w, i))
