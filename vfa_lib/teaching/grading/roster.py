"""Who handed in which files. Where the files' names allow two readings, this stops and asks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.files import File
from vfa_lib.teaching.grading.names import key, own_name, without_title, words
from vfa_lib.teaching.grading.platforms import Owner, owners
from vfa_lib.teaching.grading.tables import refuse

Chapters = Mapping[File, frozenset[str]]

MOST_COMPARED = 20
TO_SETTLE = (
    "Nothing was graded. To settle who is who, give --class-list FILE, or put each student's files "
    "in a folder with their name and give --by folder. If each file's own name is its student's, "
    "give --by file."
)
TO_MATCH = (
    "Nothing was graded. Add a student who is missing to the class list. For any other file, put "
    'the student\'s id in its name, or add a column "submission" to the list, with a part of the '
    "file's name in that student's row. Then give the list again, with --class-list."
)


@dataclass
class Handin:
    """One student's files, each with its place among them. `lent` files may be anyone's."""

    name: str
    id: str = ""
    late: bool = False
    files: dict[File, tuple[str, ...]] = field(default_factory=dict)
    lent: list[File] = field(default_factory=list)


def roster(
    files: list[File], chapters: Chapters, listed: ClassList | None = None, by: str | None = None
) -> tuple[list[Handin], list[File]]:
    """The students, and the files that are nobody's. `chapters` is what each notebook holds."""
    owned = {} if by == "file" else owners(files)
    canvas = [owner for owner in owned.values() if owner.platform == "Canvas"]
    if listed and not listed.is_canvas and not any(listed.rows_for("", o, []) for o in canvas):
        # The names only looked like Canvas's.
        owned = {f: o for f, o in owned.items() if o.platform != "Canvas" or o.name == "anon"}
    layout = Layout([file for file in files if file not in owned], chapters, by)
    students = _listed(files, owned, layout, listed) if listed else _unlisted(owned, layout)
    taken = {file for student in students for file in student.files}
    loose = [file for file in files if file not in taken]
    for student in students:
        folders = {file.parts[:-1] for file in student.files if file.is_notebook}
        student.lent = [file for file in loose if file.parts[:-1] in folders]
        student.late = any(owned[file].late for file in student.files if file in owned)
    return students, loose


class Layout:
    """The names in the paths of files that no platform named."""

    def __init__(self, files: list[File], chapters: Chapters, by: str | None) -> None:
        self.files, self.chapters, self.by = files, chapters, by
        self.notebooks = [file for file in files if file.is_notebook]
        self.names = {file: [*map(own_name, (*file.parts[:-1], file.stem))] for file in files}
        self._drop_chapter_numbers()
        self.wrapper: tuple[str, ...] = ()
        # Folders that hold the whole class name no one.
        for depth in range(min((len(file.parts) for file in self.notebooks), default=0)):
            if len({file.parts[depth] for file in self.notebooks}) > 1:
                named = {self._name(file, depth) for file in self.notebooks} - {""}
                in_folders = all(len(file.parts) > depth + 1 for file in self.notebooks)
                if len(named) > 1 and (by != "folder" or in_folders):
                    self.wrapper = self.notebooks[0].parts[:depth]
                break

    def depth(self, file: File) -> int:
        """Which part of the file's path names its student."""
        last = len(file.parts) - 1
        start = len(self.wrapper) * (file.parts[: len(self.wrapper)] == self.wrapper)
        named = (depth for depth in range(start, last) if self.names[file][depth])
        return last if self.by == "file" else next(named, last)

    def in_folder(self, file: File) -> bool:
        return self.depth(file) < len(file.parts) - 1

    def student(self, file: File) -> str:
        return self._name(file, self.depth(file)) or (file.stem if self.by == "file" else "")

    def _name(self, file: File, start: int) -> str:
        """The first name in the path, from this depth on."""
        depth = next((d for d, name in enumerate(self.names[file]) if name and d >= start), -1)
        name, part = self.names[file][depth], file.parts[depth]
        # "Kim" and "Kim (2)" are two folders, and so two students.
        if 0 <= depth < len(file.parts) - 1 and name == own_name(part):
            return without_title(part).strip(" _-.")
        return name

    def inner(self, file: File) -> set[str]:
        """The words of a path that come after the student's name, and add to it."""
        later = " ".join(self.names[file][self.depth(file) + 1 :])
        return set(words(later)) - set(words(self.student(file)))

    def _drop_chapter_numbers(self) -> None:
        """Ada_03 and Ada_04 are Ada, if they hold those chapters. student_1 and 2 stay apart."""
        alike = defaultdict(list)
        for file in self.notebooks:
            for depth, name in enumerate(self.names[file]):
                if re.search(r"\d", name):
                    alike[depth, key(re.sub(r"\d+", "", name))].append(file)
        for (depth, _), group in alike.items():
            # The 3 of a username such as js3 is no chapter's, unless js4 holds chapter 4.
            several = len({self.chapters[file] for file in group} - {frozenset()}) > 1
            shorter = {}
            for file in filter(self.chapters.get, group):
                held = "|".join(
                    re.sub("^0", "0?" if several else "0", c) for c in self.chapters[file]
                )
                number = rf"[ _.-]*(?<!\d)({held})(?!\d)"
                shorter[file] = re.subn(number, "", self.names[file][depth], count=1)
            if all(count for _, count in shorter.values()):
                renamed = {f.parts[: depth + 1]: name for f, (name, _) in shorter.items()}
                for file in self.files:
                    if file.parts[: depth + 1] in renamed:
                        self.names[file][depth] = renamed[file.parts[: depth + 1]].strip(" _-.")


def _unlisted(owned: dict[File, Owner], layout: Layout) -> list[Handin]:
    students: dict[tuple[str, str], Handin] = {}
    for file, owner in owned.items():
        name = f"anon_{owner.id}" if owner.name == "anon" else owner.name
        student = students.setdefault((owner.platform, owner.id), Handin(name, owner.id))
        student.files[file] = owner.place
    has_folders = any(map(layout.in_folder, layout.notebooks))
    for file in layout.notebooks + [file for file in layout.files if not file.is_notebook]:
        name = layout.student(file)
        who = ("", name if layout.in_folder(file) else " ".join(words(name)) or name)
        if ("", name) in students:
            who = "", name
        if (
            file.is_notebook
            or (who in students and name)
            or (has_folders and layout.in_folder(file))
        ):
            student = students.setdefault(who, Handin(name or file.stem))
            student.files[file] = file.parts[layout.depth(file) + layout.in_folder(file) :]
    found = list(students.values())
    doubts = list(_maybe_several(found, owned, layout))
    refuse(doubts if layout.by else doubts + list(_maybe_one(found, layout)), TO_SETTLE)
    return found


def _maybe_several(found: list[Handin], owned: dict[File, Owner], layout: Layout) -> Iterator[str]:
    """Doubts about a student who may be several, or may be no student at all."""
    by_hand = [file for file in layout.notebooks if layout.chapters[file]]
    mostly_flat = 2 * sum(map(layout.in_folder, by_hand)) < len(by_hand)
    in_canvas = {owner.id for owner in owned.values() if owner.platform == "Canvas"}

    def may_differ(a: File, b: File) -> bool:
        if a in owned:
            # One "Canvas" student may be a class's own habit, such as cs_234_1001_ada.
            return in_canvas == {owned[a].id} and not layout.by
        elsewhere = a.parts[:-1] != b.parts[:-1]
        if layout.in_folder(a) and layout.in_folder(b):
            return not layout.by and (elsewhere or layout.inner(a) != layout.inner(b))
        return elsewhere or layout.by != "file"

    def has_two_names(file: File) -> bool:
        name = layout.names[file][-1]
        fresh = layout.inner(file) and set(words(name)) <= layout.inner(file)
        return bool(fresh and (mostly_flat or (name and without_title(file.stem) != file.stem)))

    for student in found:
        own = [file for file in student.files if layout.chapters.get(file)][:MOST_COMPARED]
        twice = [(a, b) for a, b in combinations(own, 2) if layout.chapters[a] & layout.chapters[b]]
        own = [file for file in own if file not in owned]
        if apart := [pair for pair in twice if may_differ(*pair)]:
            yield f"Are {_both(*apart[0])} one student's, or two students'?"
        elif not layout.by and (doubled := list(filter(has_two_names, own))):
            yield f"Does the folder or the file name the student in {doubled[0].label}?"
        elif own and not layout.student(own[0]) and len(found) > 1:
            yield f"Whose is {own[0].label}? Its name holds only the handout's."


def _maybe_one(found: list[Handin], layout: Layout) -> Iterator[str]:
    """Doubts about students who share a rare word, and each lack the other's chapters."""
    notebooks = [[file for file in student.files if layout.chapters.get(file)] for student in found]
    held = [{chapter for file in own for chapter in layout.chapters[file]} for own in notebooks]
    sharing, chapters = defaultdict(list), len(set().union(*held))
    for place, student in enumerate(found):
        # A platform's number is proof. A folder that holds two notebooks may be one student's.
        if held[place] and not student.id.isdecimal():
            for word in {*words(student.name), *["/".join(layout.wrapper)] * bool(layout.wrapper)}:
                sharing[word].append(place)
    rare = (places for places in sharing.values() if len(places) <= chapters)
    for a, b in sorted({pair for places in rare for pair in combinations(places, 2)}):
        if held[a].isdisjoint(held[b]):
            yield f"Are {_both(notebooks[a][0], notebooks[b][0])} one student's, or two students'?"


def _listed(
    files: list[File], owned: dict[File, Owner], layout: Layout, listed: ClassList
) -> list[Handin]:
    students = {row: Handin(*person) for row, person in listed.people.items()}
    stems = {frozenset(words(file.stem)) for file in layout.notebooks}
    usual = {w for w, n in Counter(w for s in stems for w in s).items() if n == len(stems) > 1}
    faults = []
    accounts: dict[tuple[int, str], dict[str, File]] = defaultdict(dict)
    for file in files:
        owner, names = owned.get(file), layout.names.get(file, [])
        readings = (
            [own_name(p) for p, n in zip((*file.parts[:-1], file.stem), names, strict=False) if n],
            names,
            [" ".join(word for word in words(name) if word not in usual) for name in names],
        )
        rows = next(filter(None, (listed.rows_for(file.label, owner, r) for r in readings)), set())
        if len(rows) == 1:
            (row,) = rows
            students[row].files[file] = owner.place if owner else _place(file, rows, layout, listed)
            if owner and owner.platform != "Blackboard":
                accounts[row, owner.platform][owner.id] = file
        elif file.is_notebook or owner:
            some = [f"{students[row].name} (row {row})" for row in sorted(rows)[:5]]
            faults.append(
                f"{file.label} matches {' and '.join(some) or 'no one'} in the class list."
            )
    faults += [
        f"{_both(*list(by_id.values())[:2])} are two people's, but both match row {row}."
        for (row, _), by_id in accounts.items()
        if len(by_id) > 1
    ]
    refuse(faults, TO_MATCH)
    return list(students.values())


def _place(file: File, rows: set[int], layout: Layout, listed: ClassList) -> tuple[str, ...]:
    """A file's path from the folder that names its student, or else its whole path."""
    for depth, name in enumerate(layout.names[file][:-1]):
        if listed.rows_for("", None, [name]) == rows:
            return file.parts[depth + 1 :]
    return file.parts


def _both(a: File, b: File) -> str:
    return f"{a.label} and {b.label}"
