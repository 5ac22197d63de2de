"""DQN's network: a batch of states in, q̂ for every action out, through layers of ReLU units.

The weights w are one float32 matrix. Each layer has a row for each input, then a row of biases.
Columns beyond a layer's units are padding, and stay 0.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from .. import validate
from ..engine.machine.jit import INLINE, compiled, helper, subroutine
from ..engine.machine.lanes import aligned_zeros
from ..engine.machine.matmul import matmul
from ..engine.machine.matrices import keep_positive, padded, sum_rows, transpose
from ..problems.base import Problem

MAX_NUMBERS = 20_000_000  # in the weights, or in the activations of one batch


@compiled
class QNetwork(NamedTuple):
    """The shape of a network, and room for one batch to pass through it."""

    layers: np.ndarray  # for each: its first row in w, its row of biases, its padded units
    n_actions: int
    one_hot: bool  # whether a state is a number, which switches on one input
    q: np.ndarray  # h[-1], whose first columns are the actions
    q_slope: np.ndarray  # slope[-1], which is ∂L/∂q̂
    x: np.ndarray  # (batch, inputs)
    h: np.ndarray  # (layers, batch, units): each layer's output, ending with q̂
    slope: np.ndarray  # ∂L/∂h
    W_T: np.ndarray
    zeros: np.ndarray


@subroutine
def forward(net: QNetwork, w: np.ndarray, states: np.ndarray) -> None:
    """net.q[i, a] ← q̂(states[i], a, w)"""
    below = states
    if net.one_hot:  # a numbered state switches on one input of its own
        _switch_on(net.x, states)
        below = net.x
    for l in range(len(net.layers)):
        W, b = layer(net, w, l)
        h = net.h[l]
        matmul(h, below[:, : len(W)], W, b)  # h = below·W + b
        if l < len(net.layers) - 1:  # the last h is q̂ itself
            relu(h)
        below = h


@subroutine
def backward(net: QNetwork, w: np.ndarray, states: np.ndarray, gradient: np.ndarray) -> None:
    """Backpropagation: from ∂L/∂q̂ in net.q_slope, for the last `forward`, to ∂L/∂w."""
    for l in range(len(net.layers) - 1, -1, -1):
        W, b = layer(net, w, l)
        dW, db = layer(net, gradient, l)
        below, slope = net.h[l - 1] if l else net.x if net.one_hot else states, net.slope[l]
        used = net.n_actions if l == len(net.layers) - 1 else len(b)
        if l and used <= 4:  # so few columns would leave the lanes empty, so work out dWᵀ
            matmul(net.W_T, slope[:, :used].T, below, net.zeros[: net.layers[l - 1, 2]])
            transpose(dW, net.W_T[:used], len(W))
        else:
            matmul(dW, below[:, : len(W)].T, slope, net.zeros[: len(b)])  # dW = belowᵀ·slope
        sum_rows(db, slope)
        if l:
            transpose(net.W_T, W, used)
            matmul(net.slope[l - 1], slope[:, :used], net.W_T, net.zeros[: net.layers[l - 1, 2]])
            keep_positive(net.slope[l - 1], below)  # a unit that was off passes nothing back


@helper
def layer(net: QNetwork, w: np.ndarray, l: int) -> tuple[np.ndarray, np.ndarray]:
    """The parts of w that are layer l's W and b."""
    first, bias, units = net.layers[l, 0], net.layers[l, 1], net.layers[l, 2]
    return w[first:bias], w[bias, :units]


@helper
def relu(h: np.ndarray) -> None:
    """h ← max(0, h)"""
    keep_positive(h, h)


@helper
def best(net: QNetwork, i: int) -> int:
    """The action with the largest q̂ for state i of the batch."""
    choice, top = 0, net.q[i, 0]
    for a in range(1, net.n_actions):
        choice, top = (a, net.q[i, a]) if net.q[i, a] > top else (choice, top)
    return choice


@helper
def _switch_on(x: np.ndarray, states: np.ndarray) -> None:
    for i in range(len(x)):
        for j in range(x.shape[1]):
            x[i, j] = j == states[i, 0]


def put_numbers(row: np.ndarray, at: int, s: Any) -> int:
    """Write a state, which is a number or a tuple, into `row` from `at`. Return where it ends."""
    return _put_tuple(row, at, s if isinstance(s, tuple) else (s,))


@overload(put_numbers, strict=False, jit_options=INLINE)
def _put_numbers(row: Any, at: Any, s: Any) -> Any:
    if isinstance(s, types.Integer):
        return lambda row, at, s: _put_tuple(row, at, (s,))
    return lambda row, at, s: _put_tuple(row, at, s)


@helper
def _put_tuple(row: np.ndarray, at: int, numbers: tuple[float, ...]) -> int:
    for j in range(len(numbers)):
        row[at + j] = numbers[j]
    return at + len(numbers)


def layer_sizes(problem: Problem, hidden: Any) -> tuple[int, ...]:
    """Check `hidden`, and return the number of inputs, then of units in each layer."""
    hidden = np.atleast_1d(validate.numbers("hidden", hidden)).tolist()
    validate.count("the number of hidden layers", len(hidden), 0, 100)
    units = [validate.count("hidden", n, 1, 4096) for n in hidden]
    sizes = (problem.n_states or len(problem.low), *units, problem.n_actions)
    weights = sum(n + 1 for n in sizes[:-1]) * padded(max(sizes[1:]))
    validate.count("the number of weights that hidden gives this problem", weights, 1, MAX_NUMBERS)
    validate.count("the problem's number of actions", problem.n_actions, 2, 4096)
    return sizes


def q_network(sizes: tuple[int, ...], one_hot: bool, batch: int) -> QNetwork:
    """A network with room for `batch` states."""
    width, ends = padded(max(sizes[1:])), np.cumsum([0] + [n + 1 for n in sizes[:-1]])
    validate.count("batch × units", batch * (sizes[0] + width * len(sizes)), 1, MAX_NUMBERS)
    layers = np.column_stack([ends[:-1], ends[1:] - 1, [padded(n) for n in sizes[1:]]])
    each = (len(layers), batch, width)
    shapes = (batch, sizes[0] if one_hot else 0), each, each, (width, width), width
    x, h, slope, *rest = (aligned_zeros(shape, np.float32) for shape in shapes)
    return QNetwork(layers, sizes[-1], one_hot, h[-1], slope[-1], x, h, slope, *rest)


def initial_weights(sizes: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Random weights, scaled so that signals neither grow nor fade with depth. Biases are 0."""
    w = aligned_zeros((sum(n + 1 for n in sizes[:-1]), padded(max(sizes[1:]))), np.float32)
    for l, (W, _) in enumerate(weights_by_layer(sizes, w)):
        gain = 2 if l < len(sizes) - 2 else 1  # a ReLU drops half of the signal
        W[:] = rng.normal(0, np.sqrt(gain / len(W)), W.shape)
    return w


def weights_by_layer(sizes: tuple[int, ...], w: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Views of each layer's W, of shape (inputs, units), and b."""
    layers = []
    for inputs, units in pairwise(sizes):
        layers.append((w[:inputs, :units], w[inputs, :units]))
        w = w[inputs + 1 :]
    return layers
