"""Tables of text, as learning platforms export them and as Excel saves them in any locale."""

import csv
import io
import re
import statistics
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import chardet

MOST_MEGABYTES = 20
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass
class Table:
    """`rows` go by the number that a spreadsheet shows, and all are as wide as the `header`."""

    name: str
    header: list[str]
    rows: dict[int, list[str]]
    delimiter: str = ","
    encoding: str = "utf-8-sig"

    def add_column(self, heading: str, place: int) -> None:
        self.header.insert(place, heading)
        for row in self.rows.values():
            row.insert(place, "")

    def drop_column(self, place: int) -> None:
        for row in self.header, *self.rows.values():
            del row[place]

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        # Blackboard wants every cell between commas in quotes.
        writer = csv.writer(
            text,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_ALL if self.delimiter == "," else csv.QUOTE_MINIMAL,
        )
        writer.writerows([self.header, *self.rows.values()])
        return text.getvalue().encode(self.encoding)


def read_table(path: Path, is_heading: Callable[[str], object]) -> Table:
    """Read the table in a file. Its header is the first row with a cell that `is_heading`."""
    if path.stat().st_size > MOST_MEGABYTES * 2**20:
        raise ValueError(f"{path} is larger than {MOST_MEGABYTES} MB.")
    contents = path.read_bytes()
    encoding = encoding_of(contents)
    try:
        text = contents.decode(encoding)
    except UnicodeError:
        raise ValueError(f"{path} is not a table in text. Save it as CSV UTF-8.") from None
    readings = []
    for delimiter in "\t,;|":
        cells = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            rows = {n: row for n, row in enumerate(cells, start=1) if _filled(row)}
        except csv.Error as error:
            raise ValueError(f"{path}, line {cells.line_num}: {error}.") from None
        if not rows:
            raise ValueError(f"{path} is empty.")
        known = [n for n, row in rows.items() if any(is_heading(cell.strip()) for cell in row)]
        usual = statistics.median_low(map(_filled, rows.values()))
        top = min(known or (n for n, row in rows.items() if _filled(row) >= usual))
        readings.append(((bool(known), _filled(rows[top])), delimiter, top, rows))
    (_, columns), delimiter, top, rows = max(readings, key=lambda reading: reading[0])
    rows = {n: row for n, row in rows.items() if n >= top}
    width = max(map(len, rows.values()))
    for n, row in rows.items():
        if any(cell.count(delimiter) >= columns - 1 > 0 and "\n" in cell for cell in row):
            raise ValueError(f"{path}, row {n}: a quotation mark is never closed.")
        row += [""] * (width - len(row))
    return Table(str(path), rows.pop(top), rows, delimiter if width > 1 else ",", encoding)


def encoding_of(contents: bytes) -> str:
    return (chardet.detect(contents)["encoding"] or "utf-8").lower().replace("ascii", "utf-8")


def number(cell: str) -> float | None:
    """A number with either decimal mark. Points never reach the thousands."""
    text = unicodedata.normalize("NFKC", cell).translate(str.maketrans(",٫−", "..-")).strip()
    return float(text) if NUMBER.fullmatch(text) else None


def spelled(points: float) -> str:
    return f"{round(points, 2) + 0.0:g}"


def as_text(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula, or does so after a separator."""
    return re.sub(r"(^|[,;\t\r\n])(\s*[=+\-@])", r"\1'\2", cell)


def refuse(faults: Sequence[str], advice: str = "") -> None:
    """Name every fault at once, so that they can all be mended before the next try."""
    if faults:
        more = [f"… and {len(faults) - 20} more."] * (len(faults) > 20)
        raise ValueError("\n".join([*faults[:20], *more, advice]).strip())


def _filled(row: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
