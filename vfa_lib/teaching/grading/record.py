"""What grading found, kept in the results so that they can be finished, and graded again."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

# The version of record/record.json. Version 1 lacks `seconds` and `megabytes`.
FORMAT = 2
FOLDER = "record"
# The limits on a notebook, unless others are chosen.
SECONDS, MEGABYTES = 60, 2000


@dataclass
class Result:
    """A verdict in words, which a later release with other mistakes can still read."""

    status: str
    message: str
    mistake: str | None = None

    @property
    def keys(self) -> list[str]:
        """Of each mistake that was named."""
        return (self.mistake or "").split()


@dataclass
class Work:
    """One student's chapter. `written` names each answer's stored HTML, or is "" for a blank."""

    results: dict[str, Result] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    troubles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    source: str = ""


@dataclass(eq=False)
class Student:
    """`digests` stand for every notebook of theirs that has been graded."""

    name: str
    id: str = ""
    late: bool = False
    files: list[str] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    source: str = ""
    work: dict[str, Work] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    earlier_labels: list[str] = field(default_factory=list)
    changed_since_marked: bool = False

    def result(self, name: str) -> Result:
        found = (work.results[name] for work in self.work.values() if name in work.results)
        return next(found, Result("missing", "Nothing that you handed in holds this exercise."))

    def written(self, name: str) -> str:
        return next((work.written[name] for work in self.work.values() if name in work.written), "")


@dataclass
class Record:
    """`points` is the assignment. Digests stand for the notebooks that each of the `sources` held,
    and for each table as it was last `saved`. `given` holds the fresh numbers of the instructor's
    copy of the handout, and `handout` the fingerprints of its cells.
    """

    seed: int = 0
    points: dict[str, int] = field(default_factory=dict)
    students: list[Student] = field(default_factory=list)
    sources: dict[str, list[str]] = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    class_list: str = ""
    given: dict[str, Any] = field(default_factory=dict)
    handout: list[str] = field(default_factory=list)
    column: str = ""
    by: str | None = None
    saved: dict[str, str] = field(default_factory=dict)
    pages: list[str] = field(default_factory=list)
    seconds: int = SECONDS
    megabytes: int = MEGABYTES

    def labelled(self) -> dict[str, Student]:
        """The students in alphabetical order. Namesakes have their id after their name."""
        namesakes, labelled = Counter(student.name for student in self.students), {}
        for student in sorted(self.students, key=lambda s: (s.name.casefold(), s.name, s.id)):
            label = student.name + f" ({student.id})" * (
                namesakes[student.name] > 1 and student.id != ""
            )
            while label in labelled:
                label += " (again)"
            labelled[label] = student
        return labelled

    def save(self, out: Path) -> None:
        text = json.dumps({"format": FORMAT} | asdict(self), indent=1)
        replace_file(out / FOLDER / "record.json", text.encode())


def load(out: Path) -> Record | None:
    path = out / FOLDER / "record.json"
    if not path.exists():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") > FORMAT:
            raise ValueError(f"{out} comes from a newer version of the course. Upgrade vfa-lib.")
        for student in fields["students"]:
            for chapter, work in student["work"].items():
                results = {name: Result(**result) for name, result in work["results"].items()}
                student["work"][chapter] = Work(**work | {"results": results})
        return Record(**fields | {"students": [Student(**each) for each in fields["students"]]})
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError):
        raise ValueError(
            f"{path} is damaged. Copy marks.csv into a new folder, and grade with that as --out."
        ) from None


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def store(out: Path, contents: bytes, ending: str) -> str:
    """Keep a file under a name that its contents give, so that nothing stored is ever replaced."""
    name = f"{FOLDER}/{digest(contents)}{ending}"
    replace_file(out / name, contents)
    return name


def replace_file(path: Path, contents: bytes) -> None:
    """Write all of it or none."""
    if path.exists() and path.read_bytes() == contents:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{id(contents)}")
    draft.write_bytes(contents)
    try:
        draft.replace(path)
    except PermissionError:
        draft.unlink()
        raise ValueError(f"{path} cannot be written. If it is open in Excel, close it.") from None
