"""A first look through every notebook: what the class was set, and what their handout said."""

from collections import Counter
from collections.abc import Iterable

from vfa_lib.teaching.grading import submission
from vfa_lib.teaching.grading.files import File
from vfa_lib.teaching.grading.roster import Handin
from vfa_lib.teaching.grading.written import fingerprint
from vfa_lib.teaching.sets import exercises


class Survey:
    """Keeps a little of each notebook, so that memory does not grow with their pictures."""

    def __init__(self, files: Iterable[File]) -> None:
        self.chapters: dict[File, frozenset[str]] = {}
        self.digests: dict[File, str] = {}
        self._set: dict[File, list[str]] = {}
        self._held: dict[File, set[str]] = {}
        self._cells: dict[File, set[str]] = {}
        self.fresh: set[File] = set()
        self._unread = ""
        for file in filter(lambda file: file.is_notebook, files):
            self.chapters[file] = frozenset()
            try:
                notebook = submission.read(file)
            except ValueError as reason:
                self._unread = f" {file.label} could not be graded: {reason}."
                continue
            self.chapters[file], self._set[file] = notebook.chapters, notebook.assignment
            self._held[file], self.digests[file] = notebook.exercises, notebook.digest
            if notebook.given:
                self.fresh.add(file)
            self._cells[file] = set(map(fingerprint, notebook.cells))

    def assignment(self, students: list[Handin]) -> list[str]:
        """The exercises that at least half the class holds. Handouts say so, and go first."""
        stamped, plain = Counter[frozenset[str]](), Counter[frozenset[str]]()
        for student in students:
            set_for = frozenset(name for f in student.files for name in self._set.get(f, ()))
            held = frozenset(name for f in student.files for name in self._held.get(f, ()))
            if set_for or held:
                (stamped if set_for else plain)[set_for or held] += 1
        ballots = stamped if stamped.total() >= plain.total() else stamped + plain
        if not ballots:
            raise ValueError(f"No notebook holds any exercise of this course.{self._unread}")
        votes = Counter(name for ballot in ballots.elements() for name in ballot)
        enough = min(ballots.total() / 2, max(votes.values()))
        return [name for name in exercises() if votes[name] >= enough]

    def shared(self, students: list[Handin]) -> set[str]:
        """The cells that two or more, and over half, of those with a chapter have in it."""
        holders, cells = Counter[str](), Counter[tuple[str, str]]()
        for student in students:
            own = [(chapter, f) for f in student.files for chapter in self.chapters.get(f, ())]
            holders.update({chapter for chapter, _ in own})
            cells.update({(chapter, cell) for chapter, f in own for cell in self._cells[f]})
        return {cell for (chapter, cell), n in cells.items() if n > max(1, holders[chapter] / 2)}
