"""DQN: Q-learning with a network, mini-batches from a replay memory, and fixed targets."""

import math
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.q_network import (
    QNetwork,
    backward,
    best,
    forward,
    initial_weights,
    layer_sizes,
    q_network,
)
from ...engine.divergence import Limit, as_limit
from ...engine.machine.interrupts import Pace
from ...engine.machine.jit import compiled, helper, jit
from ...engine.machine.lanes import aligned_zeros
from ...engine.machine.matrices import clear_rows, copy_rows
from ...engine.schedules import Schedule, as_schedule
from ...problems.base import GOES_ON, TERMINATED, Dynamics, Problem, as_problem
from .adam import Adam, adam, descend
from .dqn_run import DQNRun, Greedy, GreedyPolicy
from .replay_memory import Batch, empty_batch, empty_memory, recall, remember

CLIP = {"squared": math.inf, "huber": 1.0}  # where each loss stops growing steeper
DEFAULT_CAPACITY = 1_000_000
MAX_EVALUATIONS = 1_000_000


@compiled
class Agent(NamedTuple):
    """Two sets of weights, and what an update needs."""

    online: QNetwork
    target: QNetwork
    w: np.ndarray
    w_minus: np.ndarray  # without fixed targets, this is w itself
    gradient: np.ndarray
    adam: Adam
    y: np.ndarray  # a target for each transition of a batch
    double: bool
    clip: float


@compiled
class Plan(NamedTuple):
    """The settings of the loop."""

    gamma: float
    time_limit: int
    alpha: Schedule
    epsilon: float
    explore_steps: int
    warmup: int
    target_period: int
    replay: bool


@helper
def set_targets(agent: Agent, batch: Batch) -> None:
    """y = R + γ max q̂(S′, a, w⁻). Double DQN lets w choose the action that w⁻ then values."""
    forward(agent.target, agent.w_minus, batch.next_state)
    if agent.double:
        forward(agent.online, agent.w, batch.next_state)
    chooser = agent.online if agent.double else agent.target
    for i in range(len(agent.y)):
        agent.y[i] = batch.reward[i] + batch.discount[i] * agent.target.q[i, best(chooser, i)]


@jit
def update(agent: Agent, batch: Batch, alpha: float) -> float:
    """One step down L(w) = mean of (y − q̂(S, A, w))²."""
    set_targets(agent, batch)  # plain numbers from here on, so no gradient flows through them
    forward(agent.online, agent.w, batch.state)
    y, q, slope = agent.y, agent.online.q, agent.online.q_slope
    clear_rows(slope)  # the loss does not depend on the actions that were not taken
    for i in range(len(y)):
        a = batch.action[i]
        delta = y[i] - q[i, a]
        slope[i, a] = -2 * clipped(delta, agent.clip) / len(y)  # ∂L/∂q̂
    backward(agent.online, agent.w, batch.state, agent.gradient)
    descend(agent.adam, agent.w, agent.gradient, alpha)
    return _largest_q(agent, batch)  # for the loop to watch


@helper
def clipped(delta: float, clip: float) -> float:
    """δ, but no further from 0 than `clip`."""
    return min(max(np.float64(delta), -clip), clip)


@helper
def _largest_q(agent: Agent, batch: Batch) -> float:
    largest = 0.0
    for i in range(len(agent.y)):
        q = agent.online.q[i, batch.action[i]]
        largest = max(largest, abs(q)) if math.isfinite(agent.y[i] - q) else math.inf
    return largest


@jit
def train(
    dynamics: Dynamics,
    agent: Agent,
    policy: Greedy,
    memory: np.ndarray,
    batch: Batch,
    plan: Plan,
    progress: tuple[Any, int, float, float],
    start: int,
    returns: np.ndarray,
    limit: Limit,
    rng: np.random.Generator,
) -> tuple[int, tuple[Any, int, float, float]]:
    """Take a step for each entry of `returns`. Stop early, and say where, if q̂ diverges."""
    s, age, G, reward_size = progress
    for t in range(start, start + len(returns)):
        if age == 0:
            s, G = dynamics.reset(rng), 0.0
        epsilon = 1 - (1 - plan.epsilon) * min(1.0, (t + 1) / plan.explore_steps)
        a = int(rng.random() * policy.n_actions) if rng.random() < epsilon else policy.act(s, rng)
        s_next, reward, end = dynamics.step(s, a, rng)
        remember(memory, t, s, a, reward, 0.0 if end == TERMINATED else plan.gamma, s_next)
        s, age, G, reward_size = s_next, age + 1, G + reward, max(reward_size, abs(reward))
        if end != GOES_ON or age == plan.time_limit:
            returns[t - start], age = G, 0

        if t % plan.target_period == 0:
            fix_targets(agent)  # w⁻ ← w
        if t >= plan.warmup:
            recall(memory, t, plan.replay, batch, rng)
            if not limit.allows(
                update(agent, batch, plan.alpha.at(t - plan.warmup)), reward_size, t
            ):
                return t, (s, age, G, reward_size)
    return start + len(returns), (s, age, G, reward_size)


@jit
def fix_targets(agent: Agent) -> None:
    """w⁻ ← w"""
    copy_rows(agent.w_minus, agent.w)


def new_agent(
    policy: GreedyPolicy, batch: int, fixed_targets: bool, double: bool, loss: str
) -> Agent:
    """An agent that will train the weights of `policy`."""
    if not isinstance(loss, str) or loss not in CLIP:
        raise ValueError(f"loss must be 'squared' or 'huber', got {loss!r}.")
    w, shape = policy.w, (policy.sizes, policy.one_hot, batch)
    w_minus = aligned_zeros(w.shape, np.float32) if _switch("fixed_targets", fixed_targets) else w
    w_minus[:] = w
    gradient, y = aligned_zeros(w.shape, np.float32), np.zeros(batch, np.float32)
    nets = q_network(*shape), q_network(*shape)
    means = adam(w, nets[0].layers)
    return Agent(*nets, w, w_minus, gradient, means, y, _switch("double", double), CLIP[loss])


def dqn(
    problem: Problem,
    *,
    steps: int,
    seed: int = 0,
    alpha: float | Schedule = 5e-4,
    replay: bool = True,
    fixed_targets: bool = True,
    double: bool = False,
    hidden: Any = (32, 32),
    batch: int = 32,
    capacity: int = DEFAULT_CAPACITY,
    target_period: int = 100,
    loss: str = "squared",
    epsilon: float = 0.05,
    explore_steps: int = 5000,
    warmup: int = 500,
    evaluate_every: int | None = 2000,
    evaluation_episodes: int = 5,
    limit: float | None = None,
) -> DQNRun:
    """Train a network with ReLU layers of `hidden` units, by one Adam step of size α a step.

    After `warmup` steps, each update draws `batch` of the last `capacity` transitions; without
    `replay` it takes the latest `batch`. With `fixed_targets`, w⁻ ← w every `target_period` steps.
    ε falls from 1 to `epsilon` over `explore_steps`. `loss` is "squared" or "huber".

    Every `evaluate_every` steps, and at the end, the greedy policy plays `evaluation_episodes`,
    which do not affect the training. The run has diverged if |q̂| passes `limit`: by default, a
    million times the largest reward. States go in unscaled, or one-hot if the problem is finite.
    """
    problem, steps = as_problem(problem), validate.count("steps", steps)
    sizes, rng = layer_sizes(problem, hidden), validate.generator(seed)
    batch, capacity = validate.count("batch", batch), validate.count("capacity", capacity)
    episodes = validate.count("evaluation_episodes", evaluation_episodes, 1, 10_000)
    plan = Plan(
        problem.gamma,
        problem.time_limit or 0,
        as_schedule("alpha", alpha),
        validate.fraction("epsilon", epsilon),
        max(1, validate.count("explore_steps", explore_steps, 0)),
        validate.count("warmup", warmup, 0),
        validate.count("target_period", target_period),
        _switch("replay", replay),
    )
    at = _evaluation_steps(evaluate_every, steps)
    limits = as_limit(limit)
    policy = GreedyPolicy(sizes, bool(problem.n_states), initial_weights(sizes, rng))
    agent, n_dims = new_agent(policy, batch, fixed_targets, double, loss), len(problem.low) or 1
    memory = empty_memory(min(capacity if replay else batch, steps), n_dims)
    actor, drawn = policy.acting_in(problem), empty_batch(batch, n_dims)
    parts = problem.simulator(), agent, actor, memory, drawn, plan

    # Steps before the first update are far quicker, so they must not set the pace for the rest.
    warming, learning = (Pace(max(1, 10**8 // (batch * agent.w.size))) for _ in range(2))
    progress, t, diverged_at = (problem.blank_state, 0, 0.0, 1.0), 0, None
    returns, ends, scores = [], [], np.full((3, len(at)), np.nan)
    for k, pause in enumerate(at.tolist() or [steps]):
        warm = min(max(t, plan.warmup), pause)
        for start, stop in chain(warming.slices(t, warm), learning.slices(warm, pause)):
            G = np.full(stop - start, np.nan)  # a return goes where its episode ends
            t, progress = train(*parts, progress, start, G, limits, rng)
            ended = np.flatnonzero(~np.isnan(G))
            returns.append(G[ended])
            ends.append(start + 1 + ended)
            if t < stop:
                break
        if t < pause or not np.isfinite(agent.w).all():
            diverged_at = min(t + 1, pause)
            break
        if len(at):  # on random numbers of its own, so that the training is not disturbed
            scores[:, k] = policy.evaluate(problem, episodes, seed=hash((int(seed), pause)) % 2**63)
    method = "Double DQN" if double else "DQN"
    history = np.concatenate(returns), np.concatenate(ends), at, scores[0], scores[1], scores[2]
    return DQNRun(method, problem.name, steps, policy, *history, diverged_at)


def _evaluation_steps(every: int | None, steps: int) -> np.ndarray:
    if every is None:
        return np.zeros(0, int)
    every = validate.count("evaluate_every", every, -(-steps // MAX_EVALUATIONS))
    return np.r_[np.arange(every, steps, every), steps]


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)
