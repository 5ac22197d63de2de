"""Titles and legends as small images, each drawn once and remembered."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image

from .edges import MARKERS
from .frame import number
from .marks import Key
from .style import INK, SMALL_SIZE, TITLE_SIZE, Style

DPI = 96
SHARP = 2  # pixels for each CSS pixel, in a picture at rest
LINE = 18  # the height of a line of text, in CSS pixels


def to_image(renderer: RendererAgg) -> Image.Image:
    """Copy what a renderer has drawn."""
    size = int(renderer.width), int(renderer.height)
    return Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")


@lru_cache
def _sheet(zoom: float) -> Figure:
    """Return a figure that only tells loose artists their resolution."""
    return Figure(dpi=DPI * zoom)


def _strip(artist: Any, width: float, zoom: float) -> Image.Image:
    """Draw one artist, placed in pixels, on a white strip one line high."""
    renderer = RendererAgg(round(width * zoom), round(LINE * zoom), DPI * zoom)
    np.asarray(renderer.buffer_rgba())[:] = 255
    artist.set_figure(_sheet(zoom))
    artist.draw(renderer)
    return to_image(renderer)


@lru_cache(maxsize=4096)
def _advance(text: str, size: float, weight: Any, zoom: float) -> float:
    """Return how many pixels `text` moves the pen. The bars make spaces at its ends count."""
    font = FontProperties(size=size, weight=weight)
    measure = RendererAgg(1, 1, DPI * zoom).get_text_width_height_descent
    if text.count("$") >= 2:
        return measure(text, font, True)[0]
    span = measure(f"|{text}|", font, False)[0]
    return span - _advance("", size, weight, zoom) if text else span


def text_width(text: str, size: float, weight: str = "normal") -> float:
    """Return the width of the longest line in CSS pixels. All digits are equally wide."""
    lines = re.sub("[0-9]", "0", text).split("\n")
    return max(_advance(line, size, weight, SHARP) for line in lines) / SHARP


@lru_cache(maxsize=1024)
def _piece(text: str, size: float, weight: str, zoom: float) -> np.ndarray:
    artist = Text(zoom, 4.5 * zoom, text, size=size, weight=weight, color=INK)
    return np.asarray(_strip(artist, _advance(text, size, weight, zoom) / zoom + 3, zoom))


@lru_cache(maxsize=256)
def lettering(text: str, size: float, weight: str, zoom: float) -> Image.Image:
    """Draw a line of text. Digits are set one by one, so a new number costs no new drawing."""
    pieces = [text] if "$" in text else re.findall("[0-9]|[^0-9]+", text)
    starts = np.cumsum([0, *(_advance(piece, size, weight, zoom) for piece in pieces)])
    line = np.full((round(LINE * zoom), round(starts[-1] + 3 * zoom) + 2, 3), 255, np.uint8)
    for piece, start in zip(pieces, starts, strict=False):
        ink = _piece(piece, size, weight, zoom)
        under = line[:, round(start) :][:, : ink.shape[1]]
        np.minimum(under, ink, out=under)
    return Image.fromarray(line)


def wrap(text: str, width: float, size: float = TITLE_SIZE, weight: str = "bold") -> list[str]:
    """Break text into lines no wider than `width`. Words are measured singly, as they recur."""
    lines = []
    for paragraph in text.split("\n"):
        words: list[str] = []
        used = 0.0
        for word in paragraph.split(" "):
            needed = text_width(word + " ", size, weight)
            if words and used + needed > width and " ".join(words).count("$") % 2 == 0:
                lines.append(" ".join(words))
                words, used = [], 0.0
            words.append(word)
            used += needed
        lines.append(" ".join(words))
    return lines


def swatch(key: Key) -> Line2D:
    """Return the sample that stands for a mark in a legend."""
    look: Any = {"color": key.style.color, "alpha": key.opacity}
    if key.shape == "line":
        return Line2D([], [], linestyle=key.style.dashes, linewidth=1.6, **look)
    if key.shape == "patch":
        return Line2D([], [], linewidth=8, solid_capstyle="butt", **look)
    return Line2D([], [], linestyle="none", marker=key.shape, markersize=6, **look)


def abridged(keys: Sequence[Key]) -> Sequence[Key]:
    """Where several curves leave by one edge, give each that edge's triangle, and say so once."""
    for side, triangle in ("above", "▲"), ("below", "▼"):
        words = f"goes {side} the chart"
        ending = f": {words}"
        if sum(key.text.endswith(ending) for key in keys) > 1:
            keys = [key._replace(text=key.text.replace(ending, f" {triangle}")) for key in keys]
            keys.append(Key(words, MARKERS[side], Style(INK)))
    return keys


def color_bars(ax: Any, keys: Sequence[Key]) -> list[Any]:
    """Put the scale of each heat map beside Matplotlib axes."""
    scales = (key for key in keys if key.shape == "scale")
    return [
        ax.figure.colorbar(ScalarMappable(Normalize(*k.ends), k.style.color), ax=ax, label=k.text)
        for k in scales
    ]


@lru_cache(maxsize=256)
def _sample(key: Key, zoom: float) -> Image.Image:
    if key.shape == "scale":
        colors = colormaps[key.style.color](np.linspace(0, 1, round(70 * zoom)), bytes=True)
        strip = np.full((round(LINE * zoom), len(colors), 3), 255, np.uint8)
        strip[round(4 * zoom) : round(15 * zoom)] = colors[:, :3]
        return Image.fromarray(strip)
    line = swatch(key)
    x = np.array({"line": [0, 27], "patch": [9, 27]}.get(key.shape, [20])) * zoom
    line.set_data(x, np.full(len(x), 8.5 * zoom))
    return _strip(line, 27, zoom)


def legend(keys: Sequence[Key], width: int, zoom: float) -> Iterator[tuple[Image.Image, int, int]]:
    """Lay a legend out in lines under its panel, where it can never hide the data."""
    margin = 24
    x, y = margin, 0
    for key in abridged(keys):
        first, *rest = wrap(key.text, width - margin - 40, SMALL_SIZE, "normal")
        low, high = (number(end, 3) for end in key.ends)
        sample = _sample(key._replace(text="", ends=(0.0, 1.0)), zoom)
        parts: list[Any] = (
            [f"{first}:", low, sample, high] if key.shape == "scale" else [sample, first]
        )
        images = [
            lettering(p, SMALL_SIZE, "normal", zoom) if isinstance(p, str) else p for p in parts
        ]
        widths = [round(image.width / zoom) + 5 for image in images]
        if x > margin and x + sum(widths) > width:
            x, y = margin, y + LINE
        for image, taken in zip(images, widths, strict=True):
            yield image, x, y
            x += taken
        for line in rest:
            x, y = width, y + LINE
            yield lettering(line, SMALL_SIZE, "normal", zoom), margin + widths[0], y
        x += 8
