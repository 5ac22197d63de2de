"""Pictures as HTML, for what a bare image cannot do: an animation's buttons."""

import html
from importlib.resources import files

PLAYER = files(__package__).joinpath("film.js").read_text("utf-8")


def image(data: str, kind: str, width: int, alt: str) -> str:
    """Return the element for a base64 image."""
    return f'<img alt="{html.escape(alt)}" width="{width}" src="data:{kind};base64,{data}">'


def film(picture: str) -> str:
    """Give the element of an animated PNG its player."""
    return f'<vfa-film>{picture}</vfa-film><script type="module">{PLAYER}</script>'
