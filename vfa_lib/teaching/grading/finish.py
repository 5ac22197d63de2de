"""`vfa finish`: from what grading found and what was typed, to totals, feedback and a gradebook."""

from pathlib import Path

from vfa_lib.teaching.grading import gradebook
from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.marks import Sheet
from vfa_lib.teaching.grading.pages import write_pages
from vfa_lib.teaching.grading.record import Record, digest, load, replace_file, store
from vfa_lib.teaching.grading.scores import Score
from vfa_lib.teaching.grading.submission import chapter_of
from vfa_lib.teaching.grading.tables import Table, as_text, spelled
from vfa_lib.teaching.sets import numbering

OLD_RESULTS = (
    "To carry over the marks in an earlier grades.csv, copy it into a new folder as marks.csv, "
    "and grade with that folder as --out."
)


def finish(out: Path, column: str | None = None, class_list: Path | None = None) -> list[str]:
    """Write all the results afresh, and say how things stand.

    `class_list` is a newer export of the one that the class was graded with.
    """
    record = load(out)
    if record is None:
        raise ValueError(f"{out} holds no results that can be finished. {OLD_RESULTS}")
    record.column = column or record.column
    if (record.column or class_list) and not record.class_list:
        raise ValueError(f"{out} has no class list. Run vfa grade again, with --class-list FILE.")
    refuse_edited(out, record)
    sheet = Sheet(out, record)
    scores = [
        Score(label, student, sheet.marks[label], record.points)
        for label, student in sheet.students.items()
    ]
    title = f"Exercises {' and '.join(dict.fromkeys(map(chapter_of, record.points)))}"
    tables, said = {"grades.csv": _grades(record, scores)}, _standing(out, record, scores)
    if record.class_list:
        path = class_list or out / record.class_list
        listed = ClassList(path)
        # An id outlasts a change of name. A label is a name that no one else has.
        rows = {id_ or name: row for row, (name, id_) in listed.people.items()}
        final = [(rows.get(s.student.id) or rows.get(s.label), s) for s in scores if s.is_final]
        totals = {row: score.total for row, score in final if row}
        name, most = f"gradebook{path.suffix}", sum(record.points.values())
        tables[name], filled = gradebook.filled(listed, totals, most, record.column, title)
        said.append(f"In {out / name}, {filled}.")
        if absent := [score.label for row, score in final if not row]:
            said.append(f"Graded, but not in the class list: {'; '.join(absent)}.")
        record.class_list = store(out, path.read_bytes(), path.suffix)
    if sheet.unread:
        said.append(f"These columns of marks.csv count for nothing: {'; '.join(sheet.unread)}.")
    sheet.update()
    for name, table in tables.items():
        replace_file(out / name, table.to_bytes())
        record.saved[name] = digest((out / name).read_bytes())
        record.save(out)
    # Old pages go first: on some disks, a new name may differ from an old one only in case.
    for name in record.pages:
        (out / name).unlink(missing_ok=True)
    record.pages = write_pages(out, record, scores, title)
    record.save(out)
    return said


def refuse_edited(out: Path, record: Record) -> None:
    """Marks typed in the wrong file would be written over."""
    for name, saved in record.saved.items():
        if (out / name).exists() and digest((out / name).read_bytes()) != saved:
            raise ValueError(
                f"{out / name} has been edited, and this would write over it. Marks count only in "
                f"marks.csv: put yours there, then move {name} away and run this again."
            )


def _grades(record: Record, scores: list[Score]) -> Table:
    header = ["student", *record.points, "total", "status", "id", "late", "unmarked"]
    rows = [
        [
            as_text(score.label),
            *("" if (p := score.points(name)) is None else spelled(p) for name in record.points),
            spelled(score.total),
            as_text(score.status),
            as_text(score.student.id),
            "late" * score.student.late,
            " ".join(score.unmarked),
        ]
        for score in scores
    ]
    return Table("grades.csv", header, dict(enumerate(rows)))


def _standing(out: Path, record: Record, scores: list[Score]) -> list[str]:
    odd = sum(score.status != "ok" for score in scores)
    said = [
        f"Exercises: {', '.join(numbering()[name] for name in record.points)}",
        f"Students: {len(scores)}. Submissions to look at: {odd}. See {out / 'summary.html'}",
    ]
    if record.loose:
        said.append(f"Files that are nobody's: {len(record.loose)}, such as {record.loose[0]}")
    if left := sum(len(score.unmarked) for score in scores):
        said.append(
            f"Written answers left to mark: {left}. Read them in {out / 'written'}, type the marks "
            f"in {out / 'marks.csv'}, and run vfa finish."
        )
    else:
        said.append(f"All is marked. The totals are in {out / 'grades.csv'}")
    return said
