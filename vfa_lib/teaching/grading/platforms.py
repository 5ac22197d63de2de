"""Whose a file is, where a learning platform has written that into its name."""

import re
from collections import defaultdict
from collections.abc import Iterable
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
    upload: str = ""
    titled: str = ""


def owners(files: Iterable[File]) -> dict[File, Owner]:
    """The files that a platform named."""
    found = {file: owner for file in files if (owner := _owner(file))}
    if not _could_be_canvas([owner for owner in found.values() if owner.platform == "Canvas"]):
        found = {file: owner for file, owner in found.items() if owner.platform != "Canvas"}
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
                late, upload = bool(said.get("late")), said.get("upload", "")
                return Owner(platform, said["name"], said["id"], late, place or (part,), upload)
    return None


def _could_be_canvas(found: list[Owner]) -> bool:
    """A class may name its files cs_234_2027_ada. In Canvas, no two uploads share a number."""
    uploads, names = defaultdict(set), defaultdict(set)
    for owner in found:
        names[owner.id].add(owner.name)
        if owner.upload:
            uploads[owner.upload].add((owner.id, owner.place[0]))
    return all(len(each) == 1 for each in uploads.values()) and all(
        len(each) == 1 for each in names.values()
    )
