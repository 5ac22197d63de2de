"""DQN's network: a batch of states in, one to a row, and q̂ for every action out.

`w[l]` is layer l's weights W, of shape (inputs, units), and its biases b.
"""

from itertools import pairwise

import numpy as np

from ..engine.machine.jit import subroutine


@subroutine
def forward(w, x, h):
    """q̂ for each row of x. It notes each layer's input in h, which by hand may start as {}."""
    h[0], last = x, len(w) - 1
    for l in range(last):
        W, b = w[l]
        h[l + 1] = np.maximum(0, h[l] @ W + b)  # ReLU units
    W, b = w[last]
    return h[last] @ W + b


@subroutine
def backward(w, h, slope, gradient):
    """Backpropagation: from the slope ∂L/∂q̂, and h from `forward`, to each ∂L/∂W and ∂L/∂b."""
    for l in range(len(w) - 1, -1, -1):
        gradient[l] = h[l].T @ slope, slope.sum(axis=0)
        if l > 0:
            W, _ = w[l]
            slope = (slope @ W.T) * (h[l] > 0)  # a unit that was off passes nothing back


def by_layer(w: np.ndarray, sizes: tuple[int, ...]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's W and b, as views of one vector. `sizes` counts the inputs, then the units."""
    layers = []
    for inputs, units in pairwise(sizes):
        W, b, w = np.split(w, [inputs * units, (inputs + 1) * units])
        layers.append((W.reshape(inputs, units), b))
    return layers


def initial_weights(sizes: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Random weights, scaled so that signals neither grow nor fade with depth. Biases are 0."""
    parts = []
    for l, (inputs, units) in enumerate(pairwise(sizes)):
        gain = 2 if l < len(sizes) - 2 else 1  # a ReLU drops half of the signal
        parts += [rng.normal(0, np.sqrt(gain / inputs), inputs * units), np.zeros(units)]
    return np.concatenate(parts, dtype=np.float32)
