"""Fitting in on a user's own Matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color
from matplotlib.lines import Line2D
from matplotlib.text import Text

from .style import INK


def follow_style(artist: Any, ax: Axes) -> None:
    """Size what a mark drew as the user's style does. Colours stand for methods, and so stay."""
    if isinstance(artist, Text):
        artist.set_fontsize(float(artist.get_fontsize()) * _relative("font.size"))
        if box := artist.get_bbox_patch():
            box.set_facecolor(ax.get_facecolor())
    elif isinstance(artist, Line2D | LineCollection):
        artist.set_linewidth(np.multiply(artist.get_linewidth(), _relative("lines.linewidth")))
    if isinstance(artist, Text | Line2D) and same_color(artist.get_color(), INK):
        artist.set_color(rcParams["text.color"])  # the background may be dark


def extend_legend(ax: Axes) -> None:
    """List all that has a label, after the entries of any legend that is there."""
    entries: dict[str, Any] = {}
    if old := ax.get_legend():
        entries = dict(
            zip((text.get_text() for text in old.texts), old.legend_handles, strict=True)
        )
    handles, labels = ax.get_legend_handles_labels()
    entries |= zip(labels, handles, strict=True)
    ax.legend(entries.values(), entries.keys(), title=old and old.get_title().get_text())


def _relative(setting: Any) -> Any:
    return rcParams[setting] / rcParamsDefault[setting]
