"""Writing lanes into an array that is not padded."""

import numpy as np

from .jit import helper
from .lanes import store


@helper
def store_what_fits(out: np.ndarray, i: int, lanes: np.ndarray) -> None:
    """Write eight numbers from index i on, or as many of them as `out` has room for."""
    if i + 8 <= len(out):
        store(out, i, lanes)
    else:
        for k in range(7):
            if i + k < len(out):
                out[i + k] = lanes[k]
