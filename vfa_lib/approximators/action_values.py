"""q̂(s, a, w), as a value function whose "state" is a state–action pair."""

from typing import Any, NamedTuple

import numpy as np

from .. import validate
from ..machine.jit import PlainPython, compiled, helper
from .base import MAX_WEIGHTS, Approximator
from .features import Features, as_approximator

NEXT_ROW = 2**32  # a pair is row·NEXT_ROW + the index of its first weight


@compiled
class Pairs(NamedTuple):
    """q̂ from a v̂. One number, the pair, says which row of features and which weights to use."""

    v_hat: Any
    per_row: int
    per_action: int  # on to the next block of weights, or else to the next row of features

    def pair(self, row: int, a: int) -> int:
        """Action a in the state that has this row."""
        return row * self.per_row + a * self.per_action

    def locate(self, pair: int) -> tuple[int, int]:
        """The pair's row of features, and its first weight."""
        return pair >> 32, pair & NEXT_ROW - 1

    def value(self, w: np.ndarray, pair: int) -> float:
        row, first = self.locate(pair)
        return self.v_hat.value(w[first:], row)

    def each_value(self, w: np.ndarray, row: int, q: np.ndarray) -> None:
        """q[a] ← q̂ of each action."""
        if self.per_action < NEXT_ROW:
            for a in range(len(q)):
                q[a] = self.v_hat.value(w, row)
                w = w[self.per_action :]
        else:
            for a in range(len(q)):
                q[a] = self.v_hat.value(w, row * len(q) + a)

    def add_gradient(self, w: np.ndarray, pair: int, scale: float, out: np.ndarray) -> None:
        row, first = self.locate(pair)
        self.v_hat.add_gradient(w[first:], row, scale, out[first:])

    def n_active(self) -> int:
        return self.v_hat.n_active()

    def active_index(self, pair: int, k: int) -> int:
        row, first = self.locate(pair)
        return first + self.v_hat.active_index(row, k)


@compiled
class OwnRow(NamedTuple):
    """A finite state is its own row in the table of features."""

    def row_of(self, s: int, spare: int) -> int:
        return s


@compiled
class SpareRow(NamedTuple):
    """A continuous state's features are written into a spare row of the table."""

    encoder: Any
    table: np.ndarray

    def row_of(self, s: Any, spare: int) -> int:
        self.encoder.encode(s, self.table[spare])
        return spare


class PythonRows(SpareRow, PlainPython):
    """The same, for an encoder that Numba cannot compile."""


@helper
def epsilon_greedy(q: np.ndarray, epsilon: float, u: float) -> int:
    """A random action with probability ε, or else one of the best in q. u is uniform in [0, 1)."""
    if u < epsilon:
        return min(int(u / epsilon * len(q)), len(q) - 1)
    best, most, tied = 0, q[0], False
    for a in range(1, len(q)):  # no `if`: a processor that guesses the winner wrong loses its work
        tied |= q[a] == most
        best = max(best, a * (q[a] > most))
        most = max(most, q[a])
    if tied:  # always taking the first would bias an agent that knows nothing yet
        ties = 0
        for a in range(len(q)):
            ties += q[a] == most
        skip = int((u - epsilon) / (1 - epsilon) * ties)
        for a in range(best + 1, len(q)):
            if skip > 0 and q[a] == most:
                best, skip = a, skip - 1
    return int(best)


class ActionValues:
    """A family of action-value functions: `q(w, states)` has a last axis of actions.

    `x` approximates states, and each action gets a copy with its own block of weights. Or, with
    `per_pair`, row s·n_actions + a of `x` is that pair's, and all actions share the weights.
    """

    def __init__(self, x: Approximator, n_actions: int, *, per_pair: bool = False) -> None:
        self.x, self.per_pair = x, per_pair
        self.n_actions = validate.count("n_actions", n_actions, 1, 2**20)
        self.d = validate.count("x's weights", x.d * (1 if per_pair else n_actions), 1, MAX_WEIGHTS)
        self.n_states = (x.n_states or 0) // n_actions if per_pair else x.n_states
        self.n_dims, self.linear = x.n_dims, isinstance(x, Features)
        self.inputs: Any = getattr(x, "inputs", x)  # the features that a network reads
        self.encoder = None if self.n_states else self.inputs.encoder

    def __call__(self, w: Any, states: Any = None) -> np.ndarray:
        """q̂ of `states`, by default of all. With several rows of weights, a result for each."""
        w = np.asarray(validate.numbers("w", w), float)
        if w.shape[-1:] != (self.d,):
            raise ValueError(f"w must hold the {self.d} weights of q̂, got shape {w.shape}.")
        if not self.per_pair:
            blocks = w.reshape(*w.shape[:-1], self.n_actions, self.x.d)
            return np.moveaxis(self.x.values(blocks, states), w.ndim - 1, -1)
        q = self.x.values(w).reshape(*w.shape[:-1], -1, self.n_actions)
        if states is None:
            return q
        return q[..., validate.indices("states", states, q.shape[-2]), :]

    def greedy(self, w: Any, epsilon: float = 0.0) -> Any:
        """The ε-greedy policy, with ties shared evenly, for `vfa.sample`.

        On a finite problem it is the table π[s, a], which exact answers take too.
        """
        w, epsilon = validate.array("w", w, (self.d,)), validate.fraction("epsilon", epsilon)
        return shares(self(w), epsilon) if self.n_states else GreedyPolicy(self, w, epsilon)

    def initial_weights(self) -> np.ndarray:
        """Where learning starts, unless `w0` is given."""
        return np.tile(self.x.initial_weights(), self.d // self.x.d)

    def pairs(self, v_hat: Any) -> Pairs:
        """The compiled q̂ that reads x through `v_hat`."""
        strides = (self.n_actions * NEXT_ROW, NEXT_ROW) if self.per_pair else (NEXT_ROW, self.x.d)
        return Pairs(v_hat, *strides)

    def scratch(self, rows: int) -> tuple[Pairs, Any]:
        """The compiled q̂ for one run, and what finds each state a row: one of `rows` spare ones."""
        if self.n_states:
            return self.pairs(self.x.function()), OwnRow()
        table = self.inputs.blank_table(rows)
        v_hat = self.x.function_of(table)  # type: ignore[attr-defined]
        rows_class = PythonRows if isinstance(self.encoder, PlainPython) else SpareRow
        return self.pairs(v_hat), rows_class(self.encoder, table)

    def require_fit(self, problem: Any, name: str = "x") -> None:
        """Check that these are the states and actions of `problem`."""
        have = _describe(self.n_states, self.n_dims, self.n_actions)
        if have != (want := _describe(problem.n_states, len(problem.low), problem.n_actions)):
            raise ValueError(f"{name} is for {have}, but {problem.name} has {want}.")

    def __repr__(self) -> str:
        pairs = _describe(self.n_states, self.n_dims, self.n_actions)
        return f"q̂ from {self.x.name.lower()}: {self.d:,} weights for {pairs}"


def as_action_values(x: Any, n_actions: int | None = None) -> ActionValues:
    """Check the argument called `x`: an approximator of states, or a (states, actions, d) array."""
    if isinstance(x, ActionValues):
        return x
    if not isinstance(x, Approximator):
        x = validate.array("x", x, ("states", "d"), ("states", "actions", "d"))
        if x.ndim == 3:
            rows = as_approximator(x.reshape(-1, x.shape[2]))
            return ActionValues(rows, x.shape[1], per_pair=True)
    return ActionValues(as_approximator(x), validate.count("n_actions", n_actions))


def shares(q: np.ndarray, epsilon: float = 0.0) -> np.ndarray:
    """The probability that ε-greedy gives each action, from values along the last axis."""
    best = q == q.max(axis=-1, keepdims=True)
    return epsilon / q.shape[-1] + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)


@compiled
class Greedy(NamedTuple):
    """The compiled side of a GreedyPolicy."""

    q_hat: Pairs
    rows: Any
    w: np.ndarray
    epsilon: float
    q: np.ndarray  # room for each action's value

    def act(self, s: Any, rng: np.random.Generator) -> int:
        row = self.rows.row_of(s, 0)
        self.q_hat.each_value(self.w, row, self.q)
        return epsilon_greedy(self.q, self.epsilon, rng.random())


class PythonGreedy(Greedy, PlainPython):
    """The same, for an encoder that Numba cannot compile."""


class GreedyPolicy:
    """An ε-greedy policy for continuous states. `policy(s)` is the probability of each action."""

    def __init__(self, q: ActionValues, w: np.ndarray, epsilon: float) -> None:
        self.q, self.w, self.epsilon = q, w, epsilon

    def __call__(self, states: Any) -> np.ndarray:
        return shares(self.q(self.w, states), self.epsilon)

    def acting_in(self, problem: Any) -> Greedy:
        """The policy for one run, with scratch space of its own."""
        self.q.require_fit(problem, "policy")
        greedy = PythonGreedy if isinstance(self.q.encoder, PlainPython) else Greedy
        return greedy(*self.q.scratch(1), self.w, self.epsilon, np.zeros(self.q.n_actions))

    def __repr__(self) -> str:
        return f"Greedy policy, ε = {self.epsilon:g}, on {self.q}"


def _describe(n_states: int | None, n_dims: int, n_actions: int) -> str:
    states = f"{n_states:,} states" if n_states else f"{n_dims}-D states"
    return f"{states} and {n_actions} action{'s' * (n_actions > 1)}"
