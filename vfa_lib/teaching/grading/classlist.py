"""A class list, which may be a platform's gradebook: who is in it, and whose a file is."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from vfa_lib.teaching.grading.names import joined, key, words
from vfa_lib.teaching.grading.platforms import Owner
from vfa_lib.teaching.grading.tables import read_table, refuse

# Headings, as `key` spells them. A list with none of these is searched in all its columns.
GIVEN = re.compile("firstname|first|givenname|forename|vorname|prenom|nombre")
NAME = re.compile(
    f"{GIVEN.pattern}|student|(student|full|last|family|sur|nach|vollstandiger)?name|last"
    f"|nom(complet)?|nombrecompleto|apellidos?|{key('이름')}|{key('성명')}|{key('성')}|氏名|姓名"
)
ID = re.compile(
    "(student|user|sisuser|sislogin|login|net|orgdefined)?id(number)?|identifier|username|login"
    f"|studentnumber|matrikelnummer|email(address|adresse)?|{key('학번')}"
)
OWN_IDS = ("id", "identifier")
# The instructor's own column, for a file that nothing else settles.
SUBMISSION = re.compile("submission")
# Shorter ids and usernames could stand in a file's name by chance.
SHORTEST_SURE = 5


class ClassList:
    """`people` gives each student's name and id, by their row."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(
            path, lambda c: NAME.fullmatch(key(c)) or ID.fullmatch(key(c))
        )
        self.headings = list(map(key, table.header))
        self.is_canvas = {"id", "sisloginid", "section"} <= set(self.headings)
        self.is_worksheet = {"identifier", "maximumgrade"} <= set(self.headings)
        given, self.submission = self._columns(GIVEN), self._columns(SUBMISSION)
        names = sorted(self._columns(NAME), key=lambda column: column not in given)
        self.ids = sorted(self._columns(ID), key=lambda c: self.headings[c] not in OWN_IDS)
        searched = names or [c for c in range(len(table.header)) if c not in self.submission]
        if not (names or self.ids):
            names = [column for column in searched if self._has_letters(column)][:2] or [0]
        self.people = {}
        for number, row in table.rows.items():
            id_ = next(filter(None, (_plain_id(row[column]) for column in self.ids)), "")
            name = " ".join(" ".join(row[column] for column in names).split()) or id_
            if key(name) not in ("", "total") and not self._is_points_row(row):
                self.people[number] = name, id_
        if not self.people:
            raise ValueError(f"{path} lists no students under its header, {table.header}.")
        self._refuse_repeats()
        # A sure key may stand anywhere in a file's name. Any other must be the whole of it.
        self._sure: dict[str, set[int]] = defaultdict(set)
        self._whole: dict[str, set[int]] = defaultdict(set)
        self._usernames: dict[str, set[int]] = defaultdict(set)
        # Canvas's "101" and Moodle's "Participant 101" are the numbers in their files' names.
        self._accounts = {joined(words(id_)[-1:]): {n} for n, (_, id_) in self.people.items()}
        for number in self.people:
            self._index(number, [table.rows[number][column] for column in searched])

    def points_row(self) -> list[str] | None:
        """Canvas's row of what each assignment is worth."""
        return next(filter(self._is_points_row, self.table.rows.values()), None)

    def rows_for(self, label: str, owner: Owner | None, names: Iterable[str]) -> set[int]:
        """The rows that a file could belong to, given the `names` in its path."""
        rows = self.table.rows
        if told := {n for c in self.submission for n in self.people if _says(rows[n][c], label)}:
            return told
        if owner is None:
            return self._named(names)
        # Moodle's number is a participant's, and only its grading worksheet has that.
        if {"Canvas": self.is_canvas, "Moodle": self.is_worksheet}.get(owner.platform):
            return self._accounts.get(key(owner.id), set())
        if owner.platform == "Blackboard":
            pieces = owner.titled.split("_")
            usernames = (key("_".join(pieces[start:])) for start in range(1, len(pieces)))
            return next(filter(None, map(self._usernames.get, usernames)), set())
        return self._named([owner.name, *names])

    def _named(self, names: Iterable[str]) -> set[int]:
        """The rows that all the names agree on or, if they disagree, that any of them gives."""
        found = [rows for name in names for rows in self._found_in(words(name))]
        return set.intersection(*found) or set.union(*found) if found else set()

    def _found_in(self, text: list[str]) -> list[set[int]]:
        if rows := self._whole.get(joined(text)):
            return [rows]
        # Ann Lee Park is not Ann Lee: a run of words inside a longer one does not count.
        found, reached = [], 0
        for start in range(len(text)):
            for end in range(len(text), max(start, reached), -1):
                if rows := self._sure.get(joined(text[start:end])):
                    found.append(rows)
                    reached = end
                    break
        return found

    def _index(self, number: int, cells: list[str]) -> None:
        row, name = self.table.rows[number], self.people[number][0]
        spellings = [name, *cells, *(f"{a} {b}" for a, b in pairwise(cells) if a and b)]
        single = set(words(name)) if len(words(name)) > 1 else set()
        for text in map(words, spellings):
            # The family name may come first or last.
            for turn in range(len(text)):
                spelling = joined(text[turn:] + text[:turn])
                self._whole[spelling].add(number)
                # A Korean or Chinese name is whole without a space.
                if len(text) > 1 or (text == words(name) and not spelling.isascii()):
                    self._sure[spelling].add(number)
        for word in single:
            self._whole[word].add(number)
        for id_ in (_plain_id(row[c]) for c in self.ids or range(len(row))):
            for text in filter(None, map(words, (id_, id_.split("@")[0]))):
                self._whole[joined(text)].add(number)
                self._usernames[joined(text)].add(number)
                if len("".join(text)) >= SHORTEST_SURE and joined(text) not in single:
                    self._sure[joined(text)].add(number)

    def _columns(self, heading: re.Pattern[str]) -> list[int]:
        return [column for column, text in enumerate(self.headings) if heading.fullmatch(text)]

    def _has_letters(self, column: int) -> bool:
        return all(re.search(r"[^\W\d]", row[column]) for row in self.table.rows.values())

    def _is_points_row(self, row: list[str]) -> bool:
        return "pointspossible" in map(key, row)

    def _refuse_repeats(self) -> None:
        rows = defaultdict(list)
        for number, (name, id_) in self.people.items():
            rows[id_ or name].append(number)
        refuse(
            [
                f"{self.table.name}, rows {' and '.join(map(str, numbers))}: each is {who}."
                for who, numbers in rows.items()
                if len(numbers) > 1
            ],
            "Give each student one row, and namesakes an id.",
        )


def _plain_id(cell: str) -> str:
    """Brightspace puts a # before an id, and a spreadsheet may give it decimals."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip().lstrip("#"))


def _says(cell: str, label: str) -> bool:
    """Whether the cell's text stands in the label, and not as a piece of a longer word."""
    text = re.escape(cell.strip())
    return bool(text and re.search(rf"(?<![^\W_]){text}(?![^\W_])", label, re.IGNORECASE))
