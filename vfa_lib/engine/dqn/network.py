"""DQN's q̂: the shape of a network, and its `forward` compiled for one state at a time."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.greedy import Policy, epsilon_greedy
from ...approximators.q_network import forward
from ...approximators.states import describe
from ...problems.base import Problem
from ..machine.interrupts import Pace
from ..machine.jit import compiled, helper, jit
from ..machine.lanes import aligned_zeros
from ..machine.pointers import at, put_state, view
from . import matrices
from .matrices import as_layers, as_matrix, emptied, one_for_each_layer, width_for

MAX_NUMBERS = 20_000_000  # in the weights, or in the activations of one batch


class QNetwork:
    """A family of networks: `q_hat(w, states)` has a last axis of actions.

    `sizes` counts the inputs, then each layer's units. w lists each layer's W, by rows, and its b.
    """

    def __init__(self, sizes: tuple[int, ...], one_hot: bool) -> None:
        self.sizes, self.one_hot, self.n_actions = sizes, one_hot, sizes[-1]
        self.n_states = sizes[0] if one_hot else None
        self.n_dims = 0 if one_hot else sizes[0]
        self.d = sum((inputs + 1) * units for inputs, units in pairwise(sizes))
        ends = np.cumsum(
            [0, *((inputs + 1) * width_for(units) for inputs, units in pairwise(sizes))]
        )
        validate.count("the weights that hidden gives this problem", ends[-1], 1, MAX_NUMBERS)
        self._table = np.column_stack([ends[:-1], sizes[:-1], sizes[1:]])
        rows = (np.tile(np.arange(width_for(units)) < units, n + 1) for n, units in pairwise(sizes))
        self._real = np.concatenate(list(rows))

    def __call__(self, w: Any, states: Any = None) -> np.ndarray:
        """q̂ of `states`, by default of all. With several rows of weights, a result for each."""
        w = validate.numbers("w", w)
        if w.shape[-1:] != (self.d,):
            raise ValueError(f"w must hold the {self.d} weights of q̂, got shape {w.shape}.")
        if self.n_states:
            states = np.arange(self.n_states) if states is None else states
            states = validate.indices("states", states, self.n_states)[..., None]
        else:
            states = validate.array("states", states, (self.n_dims,), ("states", self.n_dims))
        rows = states.reshape(-1, states.shape[-1]).astype(np.float32)
        q, pace = np.zeros((w.size // self.d, len(rows), self.n_actions)), Pace(64)
        for each, out in zip(w.reshape(-1, self.d), q, strict=True):
            net = self.at_weights(each)
            for start, stop in pace.slices(0, len(rows)):
                _q_values(net, rows[start:stop], out[start:stop])
        return q.reshape(*w.shape[:-1], *states.shape[:-1], self.n_actions)

    def greedy(self, w: Any, epsilon: float = 0.0) -> Policy:
        """The ε-greedy policy at weights w."""
        w = validate.array("w", w, (self.d,))
        return Policy(self, w, validate.fraction("epsilon", epsilon))

    def at_weights(self, w: np.ndarray) -> "Network":
        """For one thread's compiled loop: its `values(s, q)` writes each action's q̂ into q."""
        state, q = np.zeros((1, self.n_dims or 1), np.float32), np.zeros((1, self.n_actions))
        n = self.n_states or 0
        one_hot = (np.arange(2 * n) == n - 1).astype(np.float32)
        return Network(self.spread(w), self._table.copy(), n, one_hot, state, q, self.room(1))

    def require_fit(self, problem: Problem, name: str = "x") -> None:
        """Check that these are the states and actions of `problem`."""
        have = self.n_states, self.n_dims, self.n_actions
        if have != (problem.n_states or None, len(problem.low), problem.n_actions):
            raise ValueError(f"{name} was learned on other states or actions than {problem}.")

    def spread(self, w: Any) -> np.ndarray:
        """A number for each weight, in the padded rows that compiled code works on."""
        out = aligned_zeros(len(self._real), np.float32)
        out[self._real] = w
        return out

    def gathered(self, spread: np.ndarray) -> np.ndarray:
        """The reverse of `spread`."""
        return spread[self._real]

    def room(self, batch: int) -> np.ndarray:
        """Room for all the matrices of an update: three passes forward, and one back."""
        width = sum(map(width_for, self.sizes[1:]))
        validate.count("batch × units", batch * (self.sizes[0] + width), 1, MAX_NUMBERS)
        turned = sum((units + 2) * width_for(inputs) for inputs, units in pairwise(self.sizes))
        return matrices.new_room((7 * batch + 2) * width + 2 * turned + 16 * width_for(batch))

    def __repr__(self) -> str:
        pairs = f"{describe(self.n_states, self.n_dims)} and {self.n_actions} actions"
        return f"q̂ from a {'–'.join(map(str, self.sizes))} network: {self.d:,} weights for {pairs}"


def network_for(problem: Problem, hidden: Any) -> QNetwork:
    """Check the argument called `hidden`."""
    hidden = np.atleast_1d(validate.numbers("hidden", hidden)).tolist()
    validate.count("the number of hidden layers", len(hidden), 0, matrices.MAX_LAYERS - 1)
    units = [validate.count("hidden", n, 1, 4096) for n in hidden]
    n_actions = validate.count("the problem's number of actions", problem.n_actions, 2, 4096)
    sizes = (problem.n_states or len(problem.low), *units, n_actions)
    return QNetwork(sizes, bool(problem.n_states))


@compiled
class Network(NamedTuple):
    """A network at some weights, with room for one state to pass through."""

    w: np.ndarray
    table: np.ndarray
    n_states: int  # 0 if states are continuous
    one_hot: np.ndarray  # a 1 amid zeros: each state's inputs are a window on it
    state: np.ndarray
    q: np.ndarray
    room: np.ndarray

    def values(self, s: Any, q: np.ndarray) -> None:
        put_state(self.state, 0, s)
        _q_values(self, self.state, q)

    def act(self, s: Any, rng: np.random.Generator) -> int:
        """A greedy action. It draws nothing, so where episodes start does not depend on w."""
        put_state(self.state, 0, s)
        return _q_values(self, self.state, self.q)


@helper
def as_number(s: float, n_states: int) -> int:
    """A finite problem's state, checked before it serves as an index."""
    if not 0 <= s < n_states:
        raise ValueError("problem went to a state that it does not have.")
    return int(s)


@jit
def _q_values(net: Network, states: np.ndarray, out: np.ndarray) -> int:
    """Write each state's q̂ into out, and return the best action in the first."""
    n_actions, n = out.shape[-1], net.table[0, 1]
    for i in range(len(states)):
        room, inputs = emptied(net.room), at(states, i * states.shape[1])
        if net.n_states:
            inputs = at(net.one_hot, n - 1 - as_number(inputs[0], n))
        x = as_matrix(view(inputs, (1, n)), 0, n, room)
        q = forward(as_layers(net.w, net.table, room), x, one_for_each_layer(x))
        for a in range(n_actions):
            at(out, i * n_actions)[a] = matrices.entry(q, 0, a)
    return epsilon_greedy(view(at(out, 0), n_actions), 0.0, 0.0)
