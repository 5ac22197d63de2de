"""How heavy the built site is, and what it can do without."""

import functools
import gzip
import re
from pathlib import Path
from typing import NamedTuple

MOST_SITE, MOST_PAGE = 150e6, 2e6
FONTS = 300_000  # allowed for those that styles and MathJax load, which no page names
NEAR = 4  # how many pictures are so near the top that they load at once
NAMED = re.compile(r'<(?:script|link)\b[^>]*?(?:src|href)="([^"?#]+)')
PICTURED = re.compile(r'<(?:img|vfa-reel)\b[^>]*?src="([^"]+)')
ICON = re.compile(r"fa-[\w-]+")
ICON_RULE = re.compile(r'(?<=})\.fa-[\w,.-]+\{--fa:"[^"]*"}')
# What MathJax's loader fetches, for the parts that site.py asks of it.
MATHJAX = "core input/tex output/chtml output/chtml/fonts/tex a11y/assistive-mml"


class Weight(NamedTuple):
    """The bytes that a page loads while no control is touched."""

    opened: int
    read: int  # once it has been scrolled to its end
    sent: int  # the same, with gzip


def drop_unused_icons(site: Path) -> None:
    """The theme brings two thousand icons to every page, once as a script and once as a style."""
    scripts, style = site / "_static/scripts", site / "_static/styles/pydata-sphinx-theme.css"
    (scripts / "fontawesome.js").write_text("")
    users = [*site.rglob("*.html"), *scripts.glob("*.js")]
    used = {name for path in users for name in ICON.findall(path.read_text("utf-8"))}

    def if_used(rule: re.Match[str]) -> str:
        return rule[0] if used.intersection(ICON.findall(rule[0])) else ""

    style.write_text(ICON_RULE.sub(if_used, style.read_text("utf-8")), "utf-8")


def site_size(site: Path) -> int:
    """The bytes in all its files."""
    return sum(path.stat().st_size for path in site.rglob("*") if path.is_file())


def weigh(page: Path) -> Weight:
    """What one page loads."""

    def files(pattern: re.Pattern[str]) -> list[Path]:
        paths = ((page.parent / link).resolve() for link in pattern.findall(html))
        return [path for path in dict.fromkeys(paths) if path.suffix != ".html" and path.is_file()]

    html = page.read_text("utf-8")
    always, pictures = [page, *files(NAMED)], files(PICTURED)
    for loader in [path for path in always if path.match("mathjax/startup.js")]:
        always += [loader.parent / f"{part}.js" for part in MATHJAX.split()]
    return Weight(
        opened=FONTS + sum(path.stat().st_size for path in always + pictures[:NEAR]),
        read=FONTS + sum(path.stat().st_size for path in always + pictures),
        sent=FONTS + sum(map(_zipped, always + pictures)),
    )


def heaviest(site: Path) -> Weight:
    """The most that any page loads, by each measure."""
    return Weight(*map(max, zip(*map(weigh, site.rglob("*.html")), strict=True)))


@functools.cache
def _zipped(path: Path) -> int:
    return len(gzip.compress(path.read_bytes(), 6))
