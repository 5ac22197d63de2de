"""Whose a file is, where a learning platform has written that into its name."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile

from vfa_lib.teaching.grading.files import File

CANVAS_UPLOAD = r"((?P<upload>\d{3,})_|(?=(text|link)\.html$))"
# Each matches the prefix that the platform adds. What follows is the student's own name for it.
PREFIXES = [
    ("Moodle", r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]*_?"),
    ("Blackboard", r"(?P<id>(?P<name>.+_.+?))_attempt_\d{4}(-\d\d){2,5}(_|(?=\.txt$)|$)"),
    ("Brightspace", r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (.*?\d{4}.*?( - |$))?"),
    ("Canvas", rf"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]{{5}})_{CANVAS_UPLOAD}"),
    ("Canvas", rf"(?P<name>\w+?)_(?P<late>LATE_|late_)?(?P<id>\d+)_{CANVAS_UPLOAD}"),
]


@dataclass(frozen=True)
class Owner:
    """`place` is where the file lay among the student's own, before the platform renamed it."""

    platform: str
    name: str
    id: str
    late: bool
    place: tuple[str, ...]
    folder: tuple[str, ...]
    upload: str = ""
    titled: str = ""


def owners(files: list[File]) -> dict[File, Owner]:
    """The files that a platform named."""
    found = {file: owner for file in files if (owner := _owner(file))}
    canvas = {file: owner for file, owner in found.items() if owner.platform == "Canvas"}
    unnamed = sum(file.is_notebook and file not in found for file in files)
    folders = _canvas_folders(canvas, unnamed)
    found = {f: o for f, o in found.items() if f not in canvas or o.folder in folders}
    # Blackboard's title and username may both hold underscores. The title is what all share.
    titled = {owner.id for owner in found.values() if owner.platform == "Blackboard"}
    pieces = zip(*(each.split("_")[:-1] for each in titled), strict=False)
    shared = len(list(takewhile(lambda alike: len(set(alike)) == 1 < len(alike), pieces)))
    for file, owner in found.items():
        if owner.platform == "Blackboard":
            username = owner.id.split("_", max(1, shared))[-1]
            found[file] = replace(owner, name=username, id=username, titled=owner.id)
    return found


def _owner(file: File) -> Owner | None:
    for platform, prefix in PREFIXES:
        for depth, part in enumerate(file.parts):
            if match := re.match(prefix, part):
                said = match.groupdict("")
                place = tuple(filter(None, (part[match.end() :], *file.parts[depth + 1 :])))
                who = platform, said["name"], said["id"], bool(said.get("late"))
                return Owner(*who, place or (part,), file.parts[:depth], said.get("upload", ""))
    return None


def _canvas_folders(found: dict[File, Owner], unnamed: int) -> set[tuple[str, ...]]:
    """The folders that came from Canvas. Anyone might name a file cs_234_2027_ada.

    But Canvas names most of the class's notebooks, and gives no number twice.
    """
    folders = [owner.folder for file, owner in found.items() if file.is_notebook]
    meanings: dict[tuple[str, str], set[object]] = defaultdict(set)
    for owner in (owner for owner in found.values() if owner.folder in folders):
        meanings["user", owner.id].add(owner.name)
        if owner.upload:
            meanings["upload", owner.upload].add((owner.folder, owner.id, owner.place[0]))
    believed = len(folders) > unnamed and all(len(each) == 1 for each in meanings.values())
    return set(folders) if believed else set()
