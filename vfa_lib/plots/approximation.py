"""Pictures of an approximator: its wiring, its features, and the bowl that its error makes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..approximators.features import as_features
from ..exact.errors import best_fit, msve
from ..problems.base import Problem
from .layout import Grid, row
from .marks import Area, Arrows, Contours, Heat, Line, Lines, Mark, Note, Points, Shape
from .panel import Panel
from .style import BLUE, INK, SKY, shades

MOST_COLUMNS = 250  # more states than this would be narrower than a pixel or two


def features(title: str, x: Any, **options: Any) -> Panel:
    """Each feature of a finite problem as a curve; or, if they are 0 or 1, as a row of a map."""
    x = as_features(x, "a picture of them")
    states = np.unique(np.linspace(0, len(x) - 1, MOST_COLUMNS).round()).astype(int)
    X = x(states).T
    if x.n_active:
        ylabel = "feature"
        if x.name.startswith("Tile coding"):  # in w the tilings take turns, which would hide them
            X = X[np.argsort(np.arange(x.d) % x.n_active, kind="stable")]
            ylabel = "tile, tiling by tiling"
        on = Heat(states, np.arange(x.d), X, limits=(0, 1.2), colormap="Blues")
        return Panel(title, on, xlabel="state", ylabel=ylabel).but(**options)
    curves = Lines(states, X, colors=shades(x.d), width=1.3)
    return Panel(title, curves, xlabel="state", ylabel="x(s)").but(**options)


def spread(title: str, change: np.ndarray, state: int, **options: Any) -> Panel:
    """The `change` in every state's value after one update at `state`."""
    states = np.arange(len(change))
    marks = (
        Area(states, change, color=BLUE),
        Points(state, change[state], color=INK, label="updated"),
    )
    return Panel(title, marks, xlabel="state", ylabel="Δv̂", ylim=(-0.5, 2)).but(**options)


def shapes() -> Grid:
    """The three ways to wire an approximator."""
    return row(
        _box("The value of a state", ["s"], ["v̂(s, w)"]),
        _box("The value of one action", ["s", "a"], ["q̂(s, a, w)"]),
        _box("The values of all actions", ["s"], ["q̂(s, a₁, w)", "q̂(s, a₂, w)", "q̂(s, a₃, w)"]),
    )


def _box(title: str, inputs: list[str], outputs: list[str]) -> Panel:
    marks: list[Mark] = [
        Shape([2.2, 5, 5, 2.2], [-1.5, -1.5, 1.5, 1.5], color=SKY, opacity=0.35),
        Note("w", (3.6, 0), size=14),
    ]
    for names, tail, text in ((inputs, 1.0, 0.4), (outputs, 5.1, 6.4)):
        heights = (len(names) - 1) / 2 - np.arange(len(names))
        marks.append(Arrows(tail, heights, 1.1, 0, color=INK))
        marks += [
            Note(name, (text, y), align="left", size=11)
            for name, y in zip(names, heights, strict=True)
        ]
    return Panel(title, marks, xlim=(0, 10.5), ylim=(-1.8, 1.8), axes=False, height=0.45)


def error_bowl(
    title: str,
    problem: Problem,
    x: Any,
    paths: Mapping[str, np.ndarray] | None = None,
    *,
    xlim: tuple[float, float],
    ylim: tuple[float, float],
    **options: Any,
) -> Panel:
    """Contours of the MSVE over two weights, with its lowest point and each path of snapshots."""
    x = as_features(x, "an error bowl")
    if x.d != 2:
        raise ValueError(f"x must have 2 features for an error bowl, got {x.d}.")
    w0, w1 = np.linspace(*xlim, 81), np.linspace(*ylim, 81)
    errors = msve(problem, x, np.stack(np.meshgrid(w0, w1), axis=-1))
    best = best_fit(problem, x)
    # The root of the excess error is a cone, whose contours a coarse grid gets right.
    heights = np.sqrt(np.maximum(errors - msve(problem, x, best), 0))
    levels = heights.max() * np.linspace(0, 1, 12)[1:] ** 1.5
    marks: list[Mark] = [Contours(w0, w1, heights, levels=levels)]
    for label, path in (paths or {}).items():
        marks.append(Line(path[:, 0], path[:, 1], label=label, width=1.4))
    marks.append(Points(best[0], best[1], marker="*", size=11, label="best fit", color=INK))
    # On equal scales a gradient crosses the contours at right angles.
    panel = Panel(title, marks, xlim=xlim, ylim=ylim, xlabel="w₀", ylabel="w₁", equal=True)
    return panel.but(**options)
