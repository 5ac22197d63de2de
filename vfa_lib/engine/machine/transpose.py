"""Transposing a contiguous matrix into another."""

import numpy as np

from .jit import helper
from .lanes import BYTES, transpose_square
from .pointers import at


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
            at(out, j * out.shape[1])[i] = at(a, i * a.shape[1])[j]
