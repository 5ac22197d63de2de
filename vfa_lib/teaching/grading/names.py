"""Reading people's names, in files' names and in tables."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from vfa_lib.teaching.notebooks import course_folder

COPY_MARK = re.compile(
    r"^copy[ _]of[ _]|^untitled\d*$|( ?\(\d{1,3}\)|[ _-]+(copy ?\d*|v\d+|final))+$", re.IGNORECASE
)


def words(text: str) -> list[str]:
    """The words and numbers, less what typing and Excel change: case, accents, leading zeros."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    found = re.findall(r"[^\W\d_]+|\d+", plain)
    return [word.lstrip("0") or "0" if word.isdecimal() else word for word in found]


def joined(words: Iterable[str]) -> str:
    """A key that is the same for "Ada Lovelace" and "adalovelace", but not for 1_23 and 123."""
    return "".join(f"<{word}>" if word.isdecimal() else word for word in words)


def key(text: str) -> str:
    return joined(words(text))


def without_title(name: str) -> str:
    """A file's name less the title of the handout that it was made from."""
    return _titles().sub("", name)


def own_name(name: str) -> str:
    """What is left of a file's name without the handout's title and the marks of a copy."""
    return COPY_MARK.sub("", without_title(name)).strip(" _-.")


@cache
def _titles() -> re.Pattern[str]:
    titles = [
        path.stem.replace("_", "[ _-]") for path in course_folder("exercises").glob("*.ipynb")
    ]
    return re.compile(f"(?:{'|'.join(titles)})(?:-\\d$)?", re.IGNORECASE)
