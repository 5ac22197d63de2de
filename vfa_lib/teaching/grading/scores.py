"""A student's points: the automatic ones, and what a person typed."""

from dataclasses import dataclass

from vfa_lib.teaching.grading.marks import ADJUSTMENT, Marks, is_written
from vfa_lib.teaching.grading.record import Student
from vfa_lib.teaching.grading.submission import chapter_of
from vfa_lib.teaching.grading.tables import spelled


@dataclass(frozen=True)
class Score:
    """`most` is what each exercise of the assignment is worth."""

    label: str
    student: Student
    marks: Marks
    most: dict[str, int]

    def automatic(self, name: str) -> float | None:
        """None for a written answer, unless there is nothing in it to read."""
        if is_written(name):
            return None if self.student.written(name) else 0
        return self.most[name] * (self.student.result(name).status == "passed")

    def points(self, name: str) -> float | None:
        return self.marks.points.get(name, self.automatic(name))

    def overridden(self, name: str) -> bool:
        return not is_written(name) and self.points(name) != self.automatic(name)

    @property
    def adjustment(self) -> float:
        return self.marks.points.get(ADJUSTMENT, 0)

    @property
    def total(self) -> float:
        return max(0, sum(self.points(name) or 0 for name in self.most) + self.adjustment)

    @property
    def unmarked(self) -> list[str]:
        return [name for name in self.most if self.points(name) is None]

    @property
    def is_final(self) -> bool:
        """Whether the total may go in the gradebook. With nothing to grade, a person decides."""
        return not self.unmarked and bool(self.student.work or self.marks.points)

    @property
    def notes(self) -> list[str]:
        student = self.student
        if not student.files:
            return ["nothing handed in"]
        notes = ["late"] * student.late + student.notes
        for chapter in dict.fromkeys(map(chapter_of, self.most)):
            work = student.work.get(chapter)
            notes += work.notes if work else [f"nothing for chapter {chapter}"]
        return notes

    @property
    def status(self) -> str:
        changed = ["the files changed after they were marked"] * self.student.changed_since_marked
        overrides = [
            f"{name} is overridden, from {spelled(self.automatic(name) or 0)}"
            for name in filter(self.overridden, self.most)
        ]
        return "; ".join(self.notes + changed + overrides) or "ok"
