"""From one student's files to their results, and what about them an instructor should look at."""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path

from vfa_lib.teaching.grading import render, submission
from vfa_lib.teaching.grading.files import File
from vfa_lib.teaching.grading.record import Result, Work, store
from vfa_lib.teaching.grading.roster import Handin
from vfa_lib.teaching.grading.submission import Submission, chapter_of
from vfa_lib.teaching.grading.supervisor import Run, Supervisor
from vfa_lib.teaching.grading.written import NO_ANSWER, Writing
from vfa_lib.teaching.kinds import Written
from vfa_lib.teaching.sets import exercises, numbering

MOST_FILES, MOST_MEGABYTES = 1000, 200
MOST_TROUBLES = 10
# Blackboard's receipt, which is all that is left of its name.
RECEIPT = (".txt",)


@dataclass(frozen=True)
class Marker:
    """Marks students for one `assignment`, and stores their written answers under `out`."""

    assignment: list[str]
    shared: Container[str]
    supervisor: Supervisor
    out: Path

    def mark(self, handin: Handin) -> tuple[dict[str, Work], list[str]]:
        """The work for each chapter that was handed in, and notes about the files."""
        notebooks, notes = {}, []
        for file in filter(lambda file: file.is_notebook, handin.files):
            try:
                notebooks[file] = submission.read(file)
            except ValueError as reason:
                notes.append(f"{file.label} was not graded: {reason}")
        work, used = {}, set[File]()
        extras = _unmentioned(handin, notebooks)
        for chapter in dict.fromkeys(map(chapter_of, self.assignment)):
            versions = {f: n for f, n in notebooks.items() if chapter in n.chapters} or {
                f: n for f, n in notebooks.items() if chapter in map(chapter_of, n.exercises)
            }
            if versions:
                work[chapter] = self._chapter(handin, chapter, versions, extras)
                used.update(versions)
        for file in notebooks.keys() - used:
            held = " and ".join(sorted(notebooks[file].chapters))
            found = f"chapter {held}" if held else "no exercise of the course"
            notes.append(f"{file.label} is the wrong chapter: it holds {found}")
        if handin.files and not any(file.is_notebook for file in handin.files):
            notes.append(f"no notebook among {_some([file.label for file in handin.files])}")
        elif extras:
            notes.append(f"also handed in {_some(extras)}")
        if len(handin.files) > MOST_FILES:
            notes.append(f"only {MOST_FILES} of {len(handin.files)} files were put beside the code")
        for encoding in {file.guessed for file in handin.files} - {""}:
            notes.append(f"the zip does not say how its names are encoded: read as {encoding}")
        return work, sorted(notes)

    def _chapter(
        self, handin: Handin, chapter: str, versions: dict[File, Submission], extras: list[str]
    ) -> Work:
        """Of several files for a chapter the best counts, and all their writing is shown."""
        names = [name for name in self.assignment if chapter_of(name) == chapter]
        questions = [name for name in names if isinstance(exercises()[name], Written)]
        checked = [name for name in names if name not in questions]
        runs = {
            file: self.supervisor.run(
                notebook.code(), checked, partial(_unpack, handin, file, notebook)
            )
            if checked
            else Run()
            for file, notebook in versions.items()
        }
        best = max(runs, key=lambda file: _points(runs[file]))
        run = runs[best]
        work = Work({n: Result(v.status, v.message, v.mistake) for n, v in run.verdicts.items()})
        work.troubles = [f"In {cell}: {why.message}" for cell, why in run.troubles.items()]
        del work.troubles[MOST_TROUBLES:]
        work.notes = list(_oddities(run, versions[best], chapter))
        if any(versions[best].given.get(n) != self.supervisor.given.get(n) for n in checked):
            work.notes.append(f"chapter {chapter} was handed out with other numbers than yours")
        if len(versions) > 1:
            work.notes.append(f"{len(versions)} files for chapter {chapter}: {best.label} counted")
        writings = {
            f: Writing(notebook, questions, self.shared) for f, notebook in versions.items()
        }
        for name in questions:
            answers = {w.html(name, partial(_picture, handin, f)): f for f, w in writings.items()}
            answers.pop("", None)
            html = "".join(
                f"<p><small>In {escape(file.label)}:</small></p>" * (len(answers) > 1) + answer
                for answer, file in answers.items()
            )
            if extras:
                also = f"<p><mark>Also handed in: {escape(_some(extras))}</mark></p>"
                html = (html or NO_ANSWER) + also
            work.written[name] = html and store(self.out, html.encode(), ".html")
            if not any(writing.answers[name] for writing in writings.values()):
                hidden = any(writing.elsewhere for writing in writings.values())
                work.notes.append(
                    f"no answer under {numbering()[name]}" + ", but text elsewhere" * hidden
                )
        return work


def _points(run: Run) -> int:
    return sum(exercises()[name].points for name, v in run.verdicts.items() if v.passed)


def _oddities(run: Run, notebook: Submission, chapter: str) -> Iterator[str]:
    if run.verdicts and all(v.status == "not attempted" for v in run.verdicts.values()):
        yield f"no code was attempted in chapter {chapter}"
    elif failed := [cell for cell, why in run.troubles.items() if why.status != "not attempted"]:
        first = run.troubles[failed[0]].message.splitlines()[0].removeprefix("Your code ")[:100]
        yield f"chapter {chapter}, {failed[0]}: {first.rstrip('.')}" + (
            f" (and {len(failed) - 1} more failed)" * (len(failed) > 1)
        )
    # The handout's own listings of a function are fenced.
    prose = "\n".join(cell.text.split("```")[0] for cell in notebook.cells if not cell.is_code)
    for name, verdict in run.verdicts.items():
        if verdict.passed:
            continue
        if re.search(rf"(?m)^\s*def {name}\(", prose):
            yield f"{name} is in a text cell, which does not run"
        elif verdict.status in ("stopped", "missing"):
            yield f"{name} was {verdict.status}"
        elif name in run.undone:
            yield f"{name} passed an earlier check, but not the last"
        elif notebook.shows_a_pass(name):
            yield f"{name} was saved as passing, but fails from the top on fresh inputs"


def _unmentioned(handin: Handin, notebooks: dict[File, Submission]) -> list[str]:
    """Files that no notebook uses, and that may hold an answer: an essay, a photograph."""
    text = "\n".join(cell.text for notebook in notebooks.values() for cell in notebook.cells)
    return [
        place[-1]
        for file, place in list(handin.files.items())[:MOST_FILES]
        if not (file.is_notebook or place == RECEIPT or place[-1].endswith(".py"))
        and place[-1] not in text
    ]


def _unpack(handin: Handin, file: File, notebook: Submission, folder: Path) -> Path:
    """Copy the student's files as they lay on their machine. Gives the notebook's folder."""
    beside = handin.files[file][:-1]
    code = "\n".join(notebook.code().values())
    places = [
        (lent, (*beside, lent.parts[-1]))
        for lent in handin.lent
        if lent.parts[:-1] == file.parts[:-1] and re.search(rf"\b{re.escape(lent.stem)}\b", code)
    ]
    own = sorted(handin.files.items(), key=lambda item: len(item[1]))[:MOST_FILES]
    # Canvas calls a file that is uploaded again helpers-1.py.
    places += [(f, (*p[:-1], re.sub(r"-\d+(?=\.\w+$)", "", p[-1]))) for f, p in own if "-" in p[-1]]
    room = MOST_MEGABYTES * 2**20
    for source, place in places + own:
        path = folder.joinpath(*place)
        with suppress(ValueError, OSError):
            if room > 0 and path.resolve().is_relative_to(folder.resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                room -= path.write_bytes(source.read())
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    home = folder.joinpath(*beside)
    return home if home.is_dir() else folder


def _picture(handin: Handin, notebook: File, address: str) -> render.Bundle:
    """A picture that a text cell points to, among the student's own files."""
    wanted = posixpath.normpath(posixpath.join(*handin.files[notebook][:-1], address))
    # A platform keeps no folders.
    for spelling in wanted, posixpath.basename(wanted):
        for file, place in handin.files.items():
            if "/".join(place) == spelling:
                with suppress(ValueError):
                    kind = mimetypes.guess_type(spelling)[0] or ""
                    return {kind: base64.b64encode(file.read()).decode()}
    return {}


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + ", …" * (len(names) > 5)
