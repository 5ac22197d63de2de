"""A picture as one Matplotlib figure in the course's look, to be saved as PDF or SVG."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from .lettering import DPI, LINE, abridged, color_bars, swatch, text_width, wrap
from .style import INK, SMALL_SIZE, TITLE_SIZE

Panel = Any  # panel.py's, which is built on this file
SWATCH = 60  # CSS pixels that a legend's entry needs besides its text


def figure(rows: Sequence[Sequence[Panel]], widths: list[list[int]], height: int) -> Figure:
    """Lay out rows of panels, of these widths and this usual height in CSS pixels."""
    heights = [
        max(height * p.height + LINE * _lines(p, w) for p, w in zip(row, each, strict=True))
        for row, each in zip(rows, widths, strict=True)
    ]
    whole = Figure((sum(widths[0]) / DPI, sum(heights) / DPI), DPI, layout="constrained")
    strips = whole.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0]
    for strip, row, each in zip(strips, rows, widths, strict=True):
        axes = strip.subplots(1, len(row), squeeze=False, width_ratios=each)[0]
        for ax, panel, width in zip(axes, row, each, strict=True):
            _draw(ax, panel, width)
    return whole


def _draw(ax: Any, panel: Panel, width: int) -> None:
    frame = panel.frame()
    frame.dress(ax, twin := frame.apply(ax))
    panel.draw_marks(ax, twin, frame)
    title = "\n".join(wrap(panel.title, width - 90))
    ax.set_title(title, loc="left", size=TITLE_SIZE, weight="bold", color=INK)
    for bar in color_bars(ax, panel.keys_shown(frame)):
        bar.ax.tick_params(labelsize=SMALL_SIZE)
        bar.ax.yaxis.label.set_size(SMALL_SIZE)
    keys, texts, columns = _legend(panel, width)
    if keys:  # under the axes, where it can never hide the data
        below = 4.5 if frame.axes else 0.5
        look: Any = {"fontsize": SMALL_SIZE, "frameon": False, "ncols": columns}
        place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": below}
        ax.legend(list(map(swatch, keys)), texts, **look, **place)


def _legend(panel: Panel, width: int) -> tuple[list[Any], list[str], int]:
    """The keys, their texts wrapped to fit, and how many fit side by side."""
    keys = [key for key in abridged(panel.keys_shown()) if key.shape != "scale"]
    room = width - 80
    texts = ["\n".join(wrap(key.text, room - SWATCH, SMALL_SIZE, "normal")) for key in keys]
    widest = max((text_width(text, SMALL_SIZE) for text in texts), default=0)
    return keys, texts, max(1, int(room // (widest + SWATCH)))


def _lines(panel: Panel, width: int) -> int:
    """About how many lines the title and the legend take."""
    _, texts, columns = _legend(panel, width)
    entries = sum(text.count("\n") + 1 for text in texts)
    return len(wrap(panel.title, width - 90)) + 1 - (-entries // columns)
