"""The class list given back with one column filled, as its platform imports it."""

import re
from collections.abc import Mapping
from copy import deepcopy

from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.tables import Table, number, spelled

# What a column is out of, in the headings of Blackboard and of Brightspace.
OUT_OF = re.compile(r"(?:\[Total Pts: (?:up to )?|MaxPoints:)([\d.,]+)")


def filled(
    original: ClassList, totals: Mapping[int, float], most: int, column: str, title: str
) -> tuple[Table, str]:
    """The table with `totals`, by row, under `column` or else `title`; and what was done."""
    listed = deepcopy(original)
    table, points_row = listed.table, listed.points_row()
    place = find_column(table, column or "Grade" * listed.is_worksheet)
    if place is None:
        brightspace = "endoflineindicator" in listed.headings
        title += " Points Grade" * brightspace
        named = [
            c for c, text in enumerate(table.header) if re.match(rf" *{title}($| [(\[<])", text)
        ]
        end = listed.headings.index("endoflineindicator") if brightspace else len(table.header)
        place = named[0] if named else end
        if not named:
            table.add_column(title, place)
            if points_row:
                points_row[place] = str(most)
    stated = OUT_OF.search(table.header[place])
    worth = stated[1] if stated else points_row[place] if points_row else ""
    if listed.is_worksheet:
        worth = table.rows[min(listed.people)][listed.headings.index("maximumgrade")]
    out_of = number(worth)
    if worth.strip() and out_of is None:
        raise ValueError(
            f'"{table.header[place]}" in the class list is out of "{worth}", which is no number. '
            "Choose another --column."
        )
    comma = table.delimiter == ";" or any(
        re.fullmatch(r"\d+,\d\d", cell) for row in table.rows.values() for cell in row
    )
    for row, total in totals.items():
        points = spelled(total * (out_of or most) / most)
        table.rows[row][place] = points.replace(".", ",") if comma else points
    said = f'"{table.header[place]}" is filled for {len(totals)} of {len(listed.people)} students'
    if out_of and out_of != most:
        said += f", scaled from {most} points to its {spelled(out_of)}"
    else:
        said += f", out of {most}"
    for own in reversed([c for c, text in enumerate(table.header) if text.lower() == "submission"]):
        table.drop_column(own)
    return table, said


def find_column(table: Table, wanted: str) -> int | None:
    """The column with this heading, or else the only one whose heading starts with these words."""
    if not wanted:
        return None
    for ending in r"$", r"( Points Grade)? ?[(\[<]", r"\b":
        pattern = re.compile(re.escape(wanted.strip()) + ending, re.IGNORECASE)
        found = [c for c, text in enumerate(table.header) if pattern.match(text.strip())]
        if len(found) == 1:
            return found[0]
    raise ValueError(
        f'--column "{wanted}" must name one column of the class list. It has: '
        + "; ".join(table.header)
    )
