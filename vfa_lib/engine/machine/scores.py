"""Σ μ(s)[v(s) − x(s)ᵀw]² for many weight vectors at once, without a sweep of the states for each.

Dense features shrink to a triangle with the same sums of squares. With binary ones, neighbouring
states share most of their tiles: walk along them, and add or remove only the weights that change.
"""

import functools
from typing import Any

import numpy as np

from .arrays import store_what_fits
from .jit import jit
from .lanes import aligned_zeros, load
from .transpose import transpose


def shortcut(x: Any, v: np.ndarray, mu: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    """The sum for each row of weights; or None if the plain way is as quick, or is the only one."""
    if x.inputs is not x or len(rows) <= 4:
        return None
    if x.n_active:
        return _by_changes(x, v, mu, rows)
    if x.d > min(4 * len(rows), len(v) // 2):
        return None
    R = _triangle(x, v.tobytes(), mu.tobytes())
    gaps = R[:, :-1] @ rows.T
    gaps -= R[:, -1:]
    return np.einsum("ij,ij->j", gaps, gaps)


@functools.lru_cache(maxsize=8)
def _triangle(x: Any, v: bytes, mu: bytes) -> np.ndarray:
    weighted = np.sqrt(np.frombuffer(mu))[:, None] * np.c_[x.matrix, np.frombuffer(v)]
    return np.asarray(np.linalg.qr(weighted, mode="r"))


def _by_changes(x: Any, v: np.ndarray, mu: np.ndarray, rows: np.ndarray) -> np.ndarray:
    index, sign, last_change = _changes(x)
    # The states that one change completes share a value, so only their mean of v matters.
    share = np.bincount(last_change, mu, len(index))
    mean = np.bincount(last_change, mu * v, len(index)) / np.where(share > 0, share, 1)
    errors = np.empty(len(rows))
    _walk(rows, index, sign, share, mean, aligned_zeros((x.d + 1, 8)), errors)
    return errors + mu @ (v - mean[last_change]) ** 2


@functools.lru_cache(maxsize=8)
def _changes(x: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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
