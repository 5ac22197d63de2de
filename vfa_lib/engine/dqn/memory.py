"""DQN's replay memory, and the mini-batches drawn from it."""

from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ..machine.jit import compiled, helper
from ..machine.lanes import aligned_zeros, load, prefetch, store
from ..machine.matmul import LANES
from ..machine.pointers import at, put_state, view
from .matrices import width_for
from .network import as_number

MAX_NUMBERS = 500_000_000
STATES = 3  # the column where S begins


@compiled
class Batch(NamedTuple):
    """Rows like the memory's, with the network's inputs for states. The rest repeats a column."""

    rows: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    discount: np.ndarray
    chosen: np.ndarray  # where in the memory they came from


def empty_batch(size: int, n_inputs: int) -> Batch:
    """Room for `size` transitions."""
    rows = aligned_zeros((size, width_for(STATES + 2 * n_inputs)), np.float32)
    action, reward, discount = aligned_zeros((3, width_for(size)), np.float32)
    return Batch(rows, action, reward, discount, np.zeros(size, np.int64))


def empty_memory(capacity: int, n_dims: int) -> np.ndarray:
    """A row for each transition: A, R, discount, S, S′. Together, they are fetched at one go."""
    width = width_for(STATES + 2 * n_dims)
    validate.count("capacity", capacity, 1, MAX_NUMBERS // width)
    return aligned_zeros((capacity, width), np.float32)


@helper
def remember(
    memory: np.ndarray, t: int, n: int, s: Any, a: int, reward: float, discount: float, s_next: Any
) -> None:
    """Keep step t, whose states have n numbers. Once the memory is full, it replaces the oldest."""
    row = at(memory, t % len(memory) * memory.shape[1])
    row[0], row[1], row[2] = a, reward, discount
    states = view(at(row, STATES), (2, n))
    put_state(states, 0, s)
    put_state(states, 1, s_next)


@helper
def recall(
    memory: np.ndarray, t: int, shuffle: bool, n_states: int, batch: Batch, rng: np.random.Generator
) -> None:
    """Fill `batch` with transitions up to step t: drawn uniformly, or else simply in order.

    `n_states` is 0, unless a state is a number that switches on one input of its own.
    """
    kept, (size, width), chosen = min(t + 1, len(memory)), batch.rows.shape, at(batch.chosen, 0)
    for i in range(size):  # all the rows first, so that the processor can fetch several at once
        chosen[i] = (int(rng.random() * kept) if shuffle else i % kept) * memory.shape[1]
        prefetch(at(memory, chosen[i]), 0)
    for i in range(size):
        row, out = at(memory, chosen[i]), at(batch.rows, i * width)
        batch.action[i], batch.reward[i], batch.discount[i] = row[0], row[1], row[2]
        if n_states:
            for j in range(width):
                out[j] = 0
            s, s_next = as_number(row[STATES], n_states), as_number(row[STATES + 1], n_states)
            out[STATES + s] = out[STATES + n_states + s_next] = 1
        else:
            j = 0
            while j != width:
                store(out, j, load(row, j))
                j += LANES
