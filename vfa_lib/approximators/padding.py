"""Dense features with zeros added to fill whole lanes, so that no loop has a remainder."""

import functools

import numpy as np

from ..machine.lanes import whole_lanes
from .features import Features, encode_all


class Padded(Features):
    """x(s), followed by features that are always 0, up to a multiple of 8."""

    def __init__(self, x: Features) -> None:
        super().__init__(x.name, whole_lanes(x.d), encoder=x.encoder, n_dims=x.n_dims)
        self.real = x.d
        if x.n_states:
            self.n_states, self._table = x.n_states, self.blank_table(x.n_states)
            self._table[:, : x.d] = x.matrix.toarray() if x.n_active else x.matrix

    def table(self, states: np.ndarray | None = None) -> np.ndarray:
        if states is None or self.encoder is None:
            return super().table()
        table = self.blank_table(len(states))
        encode_all(self.encoder, states, table, self.real)
        return table


padded = functools.lru_cache(maxsize=4)(Padded)  # a slider asks for the same one again and again
