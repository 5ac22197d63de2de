"""The float32 matrix arithmetic that makes DQN fast. Rows are padded to whole lanes.

Every sum runs in one fixed order, so the results are the same to the bit on any processor.
"""

import numpy as np

from .arrays import clear
from .jit import helper
from .lanes import BYTES, load, store, transpose_square, where_positive
from .matmul import LANES


def padded(n: int) -> int:
    """n, rounded up to whole lanes."""
    return -(-n // LANES) * LANES


@helper
def transpose(out: np.ndarray, a: np.ndarray, n_columns: int) -> None:
    """out ← the first columns of a, as rows. Whole squares of lanes go at once."""
    side = BYTES // a.itemsize
    rows, columns = len(a) // side * side, n_columns // side * side
    for i in range(0, rows, side):
        for j in range(0, columns, side):
            transpose_square(out, a, i, j)
    for j in range(n_columns):
        for i in range(rows if j < columns else 0, len(a)):
            out[j, i] = a[i, j]


@helper
def sum_rows(out: np.ndarray, a: np.ndarray) -> None:
    """out ← the sum of the rows of a"""
    for j in range(0, len(out), LANES):
        c = load(a[0], j)
        for i in range(1, len(a)):
            c = c + load(a[i], j)
        store(out, j, c)


@helper
def keep_positive(a: np.ndarray, test: np.ndarray) -> None:
    """a ← 0 wherever test ≤ 0"""
    for i in range(len(a)):
        for j in range(0, a.shape[1], LANES):
            store(a[i], j, where_positive(load(test[i], j), load(a[i], j)))


@helper
def clear_rows(a: np.ndarray) -> None:
    """a ← 0"""
    for i in range(len(a)):
        clear(a[i])


@helper
def copy_rows(out: np.ndarray, a: np.ndarray) -> None:
    """out ← a"""
    for i in range(len(a)):
        for j in range(0, a.shape[1], LANES):
            store(out[i], j, load(a[i], j))
