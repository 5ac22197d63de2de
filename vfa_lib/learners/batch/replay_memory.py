"""DQN's replay memory, and the mini-batches drawn from it."""

from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.q_network import put_numbers
from ...engine.machine.jit import compiled, helper, jit
from ...engine.machine.lanes import aligned_zeros, prefetch
from ...engine.machine.matrices import padded

MAX_NUMBERS = 500_000_000


@compiled
class Batch(NamedTuple):
    """Transitions in float32. A finite problem's state is a row of one number."""

    state: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    discount: np.ndarray  # γ, or 0 at a termination
    next_state: np.ndarray


def empty_batch(size: int, n_dims: int) -> Batch:
    """Room for `size` transitions."""
    state, next_state = np.zeros((2, size, n_dims), np.float32)
    reward, discount = np.zeros((2, size), np.float32)
    return Batch(state, np.zeros(size, np.int32), reward, discount, next_state)


def empty_memory(capacity: int, n_dims: int) -> np.ndarray:
    """A row for each transition: A, R, discount, S, S′. Together, they are fetched at one go."""
    width = padded(3 + 2 * n_dims)
    validate.count("capacity", capacity, 1, MAX_NUMBERS // width)
    return aligned_zeros((capacity, width), np.float32)


@helper
def remember(
    memory: np.ndarray, t: int, s: Any, a: int, reward: float, discount: float, s_next: Any
) -> None:
    """Keep the transition of step t. Once the memory is full, it replaces the oldest."""
    row = memory[t % len(memory)]
    row[0], row[1], row[2] = a, reward, discount
    put_numbers(row, put_numbers(row, 3, s), s_next)


@jit
def recall(
    memory: np.ndarray, t: int, shuffle: bool, batch: Batch, rng: np.random.Generator
) -> None:
    """Fill `batch` with transitions up to step t: drawn uniformly, or else simply in order."""
    kept, (size, n) = min(t + 1, len(memory)), batch.state.shape
    chosen = batch.action  # all the rows first, so that the processor can fetch several at once
    for i in range(size):
        chosen[i] = int(rng.random() * kept) if shuffle else i % kept
        prefetch(memory[chosen[i]], 0)
    for i in range(size):
        row = memory[chosen[i]]
        batch.action[i], batch.reward[i], batch.discount[i] = row[0], row[1], row[2]
        for j in range(n):
            batch.state[i, j], batch.next_state[i, j] = row[3 + j], row[3 + n + j]
