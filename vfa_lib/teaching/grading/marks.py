"""marks.csv: the one place where a person types marks, comments and overrides."""

import locale
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vfa_lib.teaching.grading.names import key
from vfa_lib.teaching.grading.record import Record, Student, replace_file, store
from vfa_lib.teaching.grading.tables import Table, as_text, number, read_table, refuse
from vfa_lib.teaching.kinds import Written
from vfa_lib.teaching.sets import exercises, numbering

# Points added to the total or taken from it, as for lateness. Its comment is about the whole.
ADJUSTMENT = "adjustment"
# What a grades.csv has besides marks, so that one can serve as marks.csv.
PASSED_OVER = ("student", "id", "total", "status", "late", "unmarked")


@dataclass
class Marks:
    """What was typed for one student, by exercise."""

    points: dict[str, float] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)


def is_written(name: str) -> bool:
    return isinstance(exercises()[name], Written)


class Sheet:
    """The file, checked against the record. `marks` go by the students' labels."""

    def __init__(self, out: Path, record: Record) -> None:
        self.out, self.path, self.record = out, out / "marks.csv", record
        self.students = record.labelled()
        self.marks = {label: Marks() for label in self.students}
        self.table = Table(str(self.path), ["student", "id"], {}, _list_separator())
        if self.path.exists():
            self.table = read_table(self.path, lambda cell: key(cell) == "student")
        self._read_header()
        self._read_rows()

    def update(self) -> None:
        """Add the students and the columns that are missing. Nothing typed is changed."""
        table = self.table
        before = table.header[:], [row[:] for row in table.rows.values()]
        in_order = sorted(self.record.points, key=lambda name: not is_written(name))
        for name in [*in_order, ADJUSTMENT]:
            for is_comment in False, True:
                if (name, is_comment) not in self.columns:
                    table.add_column(self._heading(name, is_comment), len(table.header))
        rows = {label: table.rows[line] for label, line in self.lines.items()}
        for label, student in self.students.items():
            if label not in rows:
                rows[label] = [""] * len(table.header)
            if key(rows[label][self.student]) != key(label) or not rows[label][self.student]:
                rows[label][self.student] = _kept_as_text(label)
            if self.id is not None and not rows[label][self.id]:
                rows[label][self.id] = _kept_as_text(student.id)
        if (table.header, list(rows.values())) != before:
            if self.path.exists():
                store(self.out, self.path.read_bytes(), "-earlier-marks.csv")
            fresh = Table("", table.header, dict(enumerate(rows.values())), table.delimiter)
            replace_file(self.path, fresh.to_bytes())

    def _heading(self, name: str, is_comment: bool) -> str:
        if name == ADJUSTMENT:
            return "comment" if is_comment else name
        if is_comment:
            return f"{numbering()[name]} comment"
        what = "mark" if is_written(name) else "override"
        return f"{numbering()[name]} {what} (of {self.record.points[name]})"

    def _read_header(self) -> None:
        keys = list(map(key, self.table.header))
        if "student" not in keys:
            raise ValueError(f'{self.path} has lost its header, which starts with "student".')
        self.student, self.id = keys.index("student"), keys.index("id") if "id" in keys else None
        known = {numbering()[name]: name for name in self.record.points}
        known |= {name: name for name in [*self.record.points, ADJUSTMENT]} | {
            "comment": ADJUSTMENT
        }
        self.columns: dict[tuple[str, bool], int] = {}
        self.unread = []
        for column, heading in enumerate(self.table.header):
            first = re.match(r"\s*([\w.]*)", heading.lower().replace(",", "."))
            used = [line for line, row in self.table.rows.items() if row[column].strip()]
            if first and first[1] in known:
                role = known[first[1]], "comment" in keys[column]
                if self.columns.setdefault(role, column) != column:
                    raise ValueError(f'{self.path} has two columns for "{heading}".')
            elif used and not heading.strip():
                raise ValueError(f"{self.path}, row {used[0]}: a cell has no heading above it.")
            elif used and keys[column] not in PASSED_OVER:
                self.unread.append(heading)

    def _read_rows(self) -> None:
        self.lines: dict[str, int] = {}
        faults, finder = [], _Finder(self.students)
        for line, row in self.table.rows.items():
            who, id_ = row[self.student], "" if self.id is None else row[self.id]
            where = f"{self.path}, row {line}"
            typed = {role: row[c].strip() for role, c in self.columns.items() if row[c].strip()}
            label = finder.find(who, id_)
            if label is None or label in self.lines:
                if typed or any(row[self.table.header.index(h)].strip() for h in self.unread):
                    why = f"is also in row {self.lines[label]}" if label else "matches no one"
                    faults.append(f'{where}: "{who}" {why}.')
                continue
            self.lines[label] = line
            for (name, is_comment), cell in typed.items():
                most = self.record.points.get(name, sum(self.record.points.values()))
                least, points = -most * (name == ADJUSTMENT), number(cell)
                if is_comment:
                    self.marks[label].comments[name] = cell
                elif points is not None and least <= points <= most:
                    self.marks[label].points[name] = points
                else:
                    heading = self.table.header[self.columns[name, False]]
                    faults.append(
                        f'{where} ({label}): "{heading}" must be a number from {least} to {most}, '
                        f'got "{cell}".'
                    )
        refuse(faults)


class _Finder:
    """Finds the one student that a row means: by their label as it is, was, or was mangled."""

    def __init__(self, students: dict[str, Student]) -> None:
        self.index: dict[tuple[str, str], set[str]] = defaultdict(set)
        for label, student in students.items():
            self.index["exact", _kept_as_text(label)].add(label)
            self.index["name", key(label)].add(label)
            self.index["id", key(student.id)].add(label)
            for earlier in student.earlier_labels:
                self.index["earlier", key(earlier)].add(label)

    def find(self, who: str, id_: str) -> str | None:
        tries = [("exact", who), ("name", key(who)), ("earlier", key(who)), ("id", key(id_))]
        found = (self.index.get(each, ()) for each in tries if each[1])
        return next((min(labels) for labels in found if len(labels) == 1), None)


def _kept_as_text(cell: str) -> str:
    """Excel would save a long student number as 2.03E+11."""
    return f"'{cell}" if re.fullmatch(r"\d{11,}", cell) else as_text(cell)


def _list_separator() -> str:
    """Where the decimal mark is a comma, Excel opens a CSV by its semicolons."""
    before = locale.setlocale(locale.LC_NUMERIC)
    with suppress(locale.Error):
        locale.setlocale(locale.LC_NUMERIC, "")
    mark = locale.localeconv()["decimal_point"]
    locale.setlocale(locale.LC_NUMERIC, before)
    return ";" if mark == "," else ","
