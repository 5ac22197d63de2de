"""The MSVE of many weight vectors at once, for overlapping binary features.

Neighbouring states share most of their tiles. So walking along the states, and adding or removing
only the weights that change, is far quicker than summing every state's tiles afresh.
"""

import functools

import numpy as np

from ..approximators.features import Features
from ..engine.machine.arrays import store_what_fits
from ..engine.machine.jit import jit
from ..engine.machine.lanes import aligned_zeros, load
from ..engine.machine.matrices import transpose


def errors_by_changes(x: Features, v: np.ndarray, mu: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The MSVE of each row of weights."""
    index, sign, last_change = _changes(x)
    # The states that one change completes share a value, so only their mean of v matters.
    share = np.bincount(last_change, mu, len(index))
    mean = np.bincount(last_change, mu * v, len(index)) / np.where(share > 0, share, 1)
    errors = np.empty(len(rows))
    _walk(rows, index, sign, share, mean, aligned_zeros((x.d + 1, 8)), errors)
    return errors + mu @ (v - mean[last_change]) ** 2


@functools.lru_cache(maxsize=8)
def _changes(x: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each weight that comes or goes, in order, and the change that completes each state."""
    first, later = x.matrix[:1], x.matrix[1:] - x.matrix[:-1]
    index = np.r_[first.indices, later.indices].astype(np.uint32)
    return index, np.r_[first.data, later.data], first.nnz - 1 + later.indptr


@jit
def _walk(
    rows: np.ndarray,
    index: np.ndarray,
    sign: np.ndarray,
    share: np.ndarray,
    mean: np.ndarray,
    turned: np.ndarray,
    out: np.ndarray,
) -> None:
    """Eight rows at a time, each in a lane. `turned` is room for them as columns."""
    for k in range(0, len(rows), 8):
        transpose(turned, rows[k : k + 8], rows.shape[1])
        value = error = load(turned[-1], 0)  # zeros
        for j in range(len(index)):
            value = value + sign[j] * load(turned[index[j]], 0)
            error = error + share[j] * (mean[j] - value) * (mean[j] - value)
        store_what_fits(out, k, error)
