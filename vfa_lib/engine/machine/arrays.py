"""The vector arithmetic of every dense update: eight numbers at a time, then the remainder."""

import numpy as np

from .jit import helper
from .lanes import load, store, total


@helper
def dot(x: np.ndarray, w: np.ndarray) -> float:
    """xᵀw, over the length of x."""
    whole, result = len(x) & ~7, 0.0
    if whole:
        lanes = load(x, 0) * load(w, 0)
        for i in range(8, whole, 8):
            lanes = lanes + load(x, i) * load(w, i)
        result = total(lanes)
    rest = 0.0
    for i in range(len(x) & 7):
        rest += x[whole + i] * w[whole + i]
    return result + rest


@helper
def add_scaled(out: np.ndarray, scale: float, x: np.ndarray) -> None:
    """out ← out + scale·x, over the length of x."""
    whole = len(x) & ~7
    for i in range(0, whole, 8):
        store(out, i, load(out, i) + scale * load(x, i))
    for i in range(len(x) & 7):
        out[whole + i] += scale * x[whole + i]


@helper
def multiply(x: np.ndarray, scale: float) -> None:
    """x ← scale·x"""
    whole = len(x) & ~7
    for i in range(0, whole, 8):
        store(x, i, scale * load(x, i))
    for i in range(len(x) & 7):
        x[whole + i] *= scale


@helper
def clear(x: np.ndarray) -> None:
    """x ← 0"""
    for i in range(len(x)):
        x[i] = 0


@helper
def add_product(out: np.ndarray, first: int, scale: float, x: np.ndarray, y: np.ndarray) -> None:
    """out ← out + scale·xyᵀ, from column `first` on. y must fill whole lanes."""
    for j in range(0, len(y), 8):
        lanes = scale * load(y, j)
        for i in range(len(out)):
            store(out[i], first + j, load(out[i], first + j) + x[i] * lanes)


@helper
def sum_at(w: np.ndarray, at: np.ndarray) -> float:
    """The sum of w[at]. For eight, the usual number of tilings, a loop costs more than its sums."""
    if len(at) == 1:
        return w[at[0]]
    if len(at) == 8:  # a loop of known length is compiled without the loop
        low = (w[at[0]] + w[at[1]]) + (w[at[2]] + w[at[3]])
        return low + ((w[at[4]] + w[at[5]]) + (w[at[6]] + w[at[7]]))
    even = odd = 0.0  # two sums, so that neither waits for the other
    for k in range(len(at) // 2):
        even, odd = even + w[at[2 * k]], odd + w[at[2 * k + 1]]
    return even + odd + (w[at[-1]] if len(at) % 2 else 0.0)


@helper
def add_at(out: np.ndarray, at: np.ndarray, amount: float) -> None:
    """out[at] ← out[at] + amount"""
    if len(at) == 1:
        out[at[0]] += amount
    elif len(at) == 8:
        for k in range(8):
            out[at[k]] += amount
    else:
        for k in range(len(at)):
            out[at[k]] += amount


@helper
def store_what_fits(out: np.ndarray, i: int, lanes: np.ndarray) -> None:
    """Write eight numbers from index i on, or as many of them as `out` has room for."""
    if i + 8 <= len(out):
        store(out, i, lanes)
    else:
        for k in range(7):
            if i + k < len(out):
                out[i + k] = lanes[k]


@helper
def copy(out: np.ndarray, x: np.ndarray) -> None:
    """out ← x, over the length of out."""
    for i in range(len(out)):
        out[i] = x[i]
