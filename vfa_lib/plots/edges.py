"""Where curves leave their axes: a triangle on the edge, and words for the legend."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .frame import Scale

MARKERS = {"above": "^", "below": "v", "left of": "<", "right of": ">"}
HAIR = 0.005  # of an axis: a curve that is no further out is still seen, on the edge


class Exit(NamedTuple):
    """The curves of one mark that cross one edge."""

    side: str
    curves: np.ndarray  # their row numbers
    x: np.ndarray  # where each last does so, as fractions of the axes
    y: np.ndarray
    wholly: bool  # nothing of the mark is in view

    def draw(self, ax: Axes, color: str) -> None:
        look = {"marker": MARKERS[self.side], "linestyle": "none", "color": color}
        flags = Line2D(self.x, self.y, transform=ax.transAxes, clip_on=False, zorder=3)
        ax.add_artist(flags).update(look)


def lost_tail(y: np.ndarray) -> np.ndarray:
    """Mark infinities, and NaNs that last to the end of their row. Other NaNs are gaps."""
    return np.isinf(y) | np.logical_and.accumulate(~np.isfinite(y[:, ::-1]), axis=1)[:, ::-1]


def escaped(y: np.ndarray, limits: tuple[float, float], log: bool) -> np.ndarray:
    """Send each row of `y` that diverged off to infinity, and end it there."""
    lost = np.logical_or.accumulate(lost_tail(y), axis=1)
    if not lost.any():
        return y
    first = lost & ~np.pad(lost, ((0, 0), (1, 0)))[:, :-1]
    before = np.pad(y, ((0, 0), (1, 0)), mode="edge")[:, :-1]
    beyond = np.where((before < limits[0]) & (not log), -np.inf, np.inf)
    return np.where(first, beyond, np.where(lost, np.nan, y))


def exits(x: np.ndarray, y: np.ndarray, across: Scale, up: Scale) -> list[Exit]:
    """Find where the rows of `y`, of shape (curves, points), are outside the axes."""
    u, v = np.broadcast_arrays(_fraction(x, across), _fraction(escaped(y, up.limits, up.log), up))
    known = ~np.isnan(v)
    left, right = known & (u < -HAIR), known & (u > 1 + HAIR)
    u = np.where(np.isnan(u), np.roll(u, 1, axis=1), u)  # a path that diverged lost its x too
    between = np.abs(u - 0.5) <= 0.5 + HAIR
    wholly = not (between & (np.abs(v - 0.5) <= 0.5 + HAIR)).any()
    sides = [between & (v > 1 + HAIR), between & (v < -HAIR), left, right]
    if x.ndim == 1 and (np.diff(x) > 0).all() and between.any():
        del sides[2:]  # limits on a graph's x only choose the stretch to look at
    found = []
    for side, outside in zip(MARKERS, sides, strict=False):
        rows = np.flatnonzero(outside.any(axis=1))
        if len(rows):
            at = np.clip([_crossing(u[i], v[i], outside[i], side) for i in rows], 0, 1)
            found.append(Exit(side, rows, at[:, 0], at[:, 1], wholly))
    return found


def remark(found: list[Exit], y: np.ndarray) -> str:
    """Say which rows of `y` leave the chart. Those that diverged have been counted already."""
    diverged = lost_tail(y).any(axis=1)
    ways = {f"{way.side} the chart": way.curves for way in found}
    if found[0].wholly and not diverged.any():
        return next(iter(ways)) if len(ways) == 1 else "off the chart"
    if any("of" in way.side for way in found):  # a path may wander over every edge
        ways = {"off the chart": np.unique(np.concatenate(list(ways.values())))}
    counts = {where: int((~diverged[rows]).sum()) for where, rows in ways.items()}
    share = "more" if diverged.any() else f"of {len(y)}"
    return ", ".join(
        f"{f'{n} {share} ' if len(y) > 1 else ''}{'goes' if n == 1 else 'go'} {where}"
        for where, n in counts.items()
        if n
    )


def _fraction(values: np.ndarray, scale: Scale) -> np.ndarray:
    """How far along an axis each value is. Those far outside are pulled in, to stay finite."""
    ends = np.array(scale.limits)
    with np.errstate(all="ignore"):
        if scale.log:
            values, ends = np.log10(np.maximum(values, 0)), np.log10(ends)
        return np.clip((values - ends[0]) / (ends[1] - ends[0]), -1e3, 1e3)


def _crossing(u: np.ndarray, v: np.ndarray, outside: np.ndarray, side: str) -> np.ndarray:
    """The point where a curve last goes out over an edge, or else where it first comes in."""
    points = np.c_[u, v]
    seen = np.flatnonzero(~np.isnan(u + v))
    points, outside = points[seen], outside[seen]
    changes = np.flatnonzero(np.diff(outside))
    if not len(changes):
        return points[len(points) // 2]
    leaving = changes[outside[changes + 1]]
    a, b = points[leaving[-1] if len(leaving) else changes[0] :][:2]
    axis, edge = int(side in ("above", "below")), float(side in ("above", "right of"))
    return a + (b - a) * np.clip((edge - a[axis]) / (b[axis] - a[axis] or 1.0), 0, 1)
