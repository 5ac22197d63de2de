"""How heavy the built site is."""

import functools
import gzip
import re
from pathlib import Path

MOST_SITE, MOST_PAGE = 150e6, 2e6
FONTS = 350_000  # allowed for those that styles and MathJax load, which no page names
LOADED = re.compile(r'<(?:script|img|link)\b[^>]*?(?:src|href)="([^"?#]+)')


def site_size(site: Path) -> int:
    """The bytes in all its files."""
    return sum(path.stat().st_size for path in site.rglob("*") if path.is_file())


def heaviest_page(site: Path) -> tuple[int, int, str]:
    """The most bytes that a page loads untouched, with gzip and without, and which page it is."""

    @functools.cache
    def sizes(path: Path) -> tuple[int, int]:
        data = path.read_bytes()
        return len(gzip.compress(data, 6)), len(data)

    def weigh(page: Path) -> tuple[int, int, str]:
        named = {(page.parent / link).resolve() for link in LOADED.findall(page.read_text("utf-8"))}
        files = [page, *(path for path in named if path.suffix != ".html" and path.is_file())]
        sent, stored = map(sum, zip(*map(sizes, files), strict=True))
        return sent + FONTS, stored + FONTS, page.relative_to(site).as_posix()

    return max(map(weigh, site.rglob("*.html")))
