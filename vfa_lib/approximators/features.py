"""Feature vectors x(s): a table of them for a finite problem, an encoder for a continuous one."""

import functools
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from .. import validate
from ..machine.jit import jit
from ..machine.lanes import aligned_zeros
from .base import MAX_TABLE, Approximator
from .linear import Binary, Dense


class Encoder(Protocol):
    """Computes the features of a continuous state."""

    def encode(self, s: Any, x: np.ndarray) -> None:
        """Write x(s) into x; or, for binary features, the indices of those that are 1."""


class Features(Approximator):
    """Linear features. `x(s)` is a feature vector, and `x.values(w)` is v̂.

    Those of a finite problem also act as the (states, d) array: `x[s]`, `x @ w`, `np.array(x)`.
    """

    def __init__(
        self,
        name: str,
        d: int,
        *,
        n_active: int = 0,
        table: np.ndarray | None = None,
        encoder: Encoder | None = None,
        n_dims: int = 0,
    ) -> None:
        """`n_active` is 0 for dense features. Give a finished `table`, or an `encoder`."""
        self.name, self.d, self.n_active, self.n_dims = name, d, n_active, n_dims
        self.width, self.encoder, self._table = n_active or d, encoder, table
        self.n_states = None if table is None else len(table)
        if table is not None and (
            table.shape[1:] != (self.width,) or (n_active and table.max() >= d)
        ):
            raise ValueError(f"table must have {self.width} columns that fit d={d}.")

    def blank_table(self, rows: int) -> np.ndarray:
        """Room for the encoder to write the features of this many states."""
        if rows * self.width > MAX_TABLE:
            raise ValueError(
                f"x is too large: {rows:,} states with {self.width:,} features each "
                f"is more than {MAX_TABLE:,} numbers."
            )
        return aligned_zeros((rows, self.width), np.uint32 if self.n_active else np.float64)

    def table(self, states: np.ndarray | None = None) -> np.ndarray:
        """A row for every finite state, or for each of these continuous ones."""
        if self._table is not None:
            return self._table
        assert states is not None and self.encoder is not None
        table = self.blank_table(len(states))
        encode_all(self.encoder, states, table, self.width)
        return table

    def function(self, states: np.ndarray | None = None) -> Any:
        return self.function_of(self.table(states))

    def function_of(self, table: np.ndarray) -> Any:
        """The ValueFunction that reads its features from `table`."""
        return Binary(table) if self.n_active else Dense(table)

    @functools.cached_property
    def matrix(self) -> Any:
        """X, with a row for each state of a finite problem: sparse if the features are binary."""
        if not self.n_states:
            raise ValueError("x is for continuous states, so it has no table: call x(states).")
        return self.as_matrix(self.table())

    def __call__(self, states: Any) -> np.ndarray:
        """x(s) for one state, or for an array of them."""
        states = self.states(states)
        if self.n_states:
            shape, table = states.shape, self.table()[states.ravel()]
        else:
            shape, table = states.shape[:-1], self.table(states.reshape(-1, self.n_dims))
        if len(table) * self.d > MAX_TABLE:
            raise ValueError(f"x would fill more than {MAX_TABLE:,} numbers: ask for fewer states.")
        rows = self.as_matrix(table).toarray() if self.n_active else table
        return rows.reshape(*shape, self.d)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self(np.arange(len(self))), dtype)

    def __getitem__(self, index: Any) -> np.ndarray:
        if isinstance(index, tuple):
            return np.asarray(self)[index]
        return self(np.arange(len(self))[index])

    def __matmul__(self, w: Any) -> np.ndarray:
        return self.matrix @ np.asarray(w)

    def as_matrix(self, table: np.ndarray) -> Any:
        """The rows of a table as a matrix, which is sparse if the features are binary."""
        if not self.n_active:
            return validate.read_only(table)
        first = np.arange(len(table) + 1) * self.n_active
        columns = table.ravel().astype(np.int64)
        return sparse.csr_array((np.ones(table.size), columns, first), (len(table), self.d))


def as_approximator(x: Any) -> Approximator:
    """Check the argument called `x`: an approximator, or a (states, d) array of features."""
    if isinstance(x, Approximator):
        return x
    if callable(x):
        raise ValueError("x must be features, not a function: use vfa.features(problem, x).")
    table = validate.array("x", x, ("states", "d"))
    n_active = int(table[0].sum())
    if n_active > 0 and ((table == 0) | (table == 1)).all() and (table.sum(1) == n_active).all():
        active = np.nonzero(table)[1].reshape(len(table), -1).astype(np.uint32)
        return Features("Binary features", table.shape[1], n_active=n_active, table=active)
    return Features("Features", table.shape[1], table=table)


def as_features(x: Any, purpose: str) -> Features:
    """Check the argument called `x`, where it has to be linear."""
    x = as_approximator(x)
    if not isinstance(x, Features):
        raise ValueError(f"x must be linear features for {purpose}, got {x.name.lower()}.")
    return x


@jit
def encode_all(encoder: Encoder, states: np.ndarray, table: np.ndarray, width: int) -> None:
    """Fill the first `width` columns of a row of the table for each state."""
    for i in range(len(states)):
        encoder.encode(states[i], table[i][:width])
