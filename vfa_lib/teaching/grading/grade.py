"""`vfa grade`: grading a whole class, for the first time or again."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from vfa_lib.teaching.checking import fresh_seed
from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.files import files_in
from vfa_lib.teaching.grading.finish import OLD_RESULTS, finish, refuse_edited
from vfa_lib.teaching.grading.gradebook import find_column
from vfa_lib.teaching.grading.marking import Marker, digest
from vfa_lib.teaching.grading.marks import Sheet
from vfa_lib.teaching.grading.record import FOLDER, Record, Student, load, store
from vfa_lib.teaching.grading.roster import Handin, roster
from vfa_lib.teaching.grading.submission import chapter_of
from vfa_lib.teaching.grading.supervisor import Supervisor
from vfa_lib.teaching.grading.survey import Survey
from vfa_lib.teaching.sets import choose, exercises

MOST_FILES_NAMED = 20


def grade(
    folder: Path,
    out: Path,
    *,
    class_list: Path | None = None,
    column: str | None = None,
    by: str | None = None,
    assigned: list[str] | None = None,
    seed: int | None = None,
    seconds: float,
    megabytes: int,
    jobs: int,
) -> list[str]:
    """Grade the submissions in `folder`, and say how things stand.

    Whatever can be refused is refused before any notebook runs. If `out` holds earlier results,
    their marks, their settings and the students who are not in `folder` are kept.
    """
    record = load(out) or _new_record(out)
    refuse_edited(out, record)
    record.seed, record.by = seed or record.seed or fresh_seed(), by or record.by
    record.column = column or record.column
    class_list = class_list or (out / record.class_list if record.class_list else None)
    listed = ClassList(class_list) if class_list else None
    if listed:
        find_column(listed.table, record.column)
    elif column:
        raise ValueError("--column needs --class-list.")

    files = [file for file in files_in(folder) if file.path != class_list]
    survey = Survey(files)
    handins, loose = roster(files, survey.chapters, listed, record.by)
    names = _assignment(
        out, record, choose(assigned) if assigned else survey.assignment(handins), bool(assigned)
    )
    record.points = {name: exercises()[name].points for name in names}
    record.loose = [file.label for file in loose]
    fewer = sum(bool(h.files) for h in handins) < sum(bool(s.files) for s in record.students)
    record.shared = sorted(survey.shared(handins) | set(record.shared * fewer))
    digests = {id(student): student.digest for student in record.students}
    students = _enrol(record, handins, str(folder.resolve()))
    sheet = Sheet(out, record)
    for label, student in sheet.students.items():
        changed = digests.get(id(student), student.digest) != student.digest
        student.changed_since_marked |= changed and bool(sheet.marks[label].points)

    supervisor = Supervisor(record.seed, seconds, megabytes)
    marker = Marker(names, set(record.shared), supervisor, out)
    with ThreadPoolExecutor(jobs) as threads:
        try:
            marked = threads.map(marker.mark, [handin for handin, _ in students])
            for _, student in tqdm(students, desc="Grading", unit=" students"):
                work, student.notes = next(marked)
                student.work |= work
        finally:
            supervisor.cancelled.set()
            threads.shutdown(cancel_futures=True)
    if class_list:
        record.class_list = store(out, class_list.read_bytes(), class_list.suffix)
    record.save(out)
    kept = sum(bool(student.files) for student in record.students) - len(students)
    return [f"Students kept as they were graded before: {kept}."] * bool(kept) + finish(out)


def _new_record(out: Path) -> Record:
    held = {path.name for path in out.glob("[!.]*")} - {FOLDER, "marks.csv"}
    if held or out.is_file():
        raise ValueError(
            f"{out} is not empty, and may hold your own marks. Choose another --out. {OLD_RESULTS}"
        )
    return Record()


def _assignment(out: Path, record: Record, names: list[str], chosen: bool) -> list[str]:
    """Earlier results keep their assignment. Another week's must not land on their marks."""
    before = set(record.points)
    spills = not set(map(chapter_of, names)) <= set(map(chapter_of, before))
    if before and (before.isdisjoint(names) or (spills and not chosen)):
        raise ValueError(
            f"{out} holds the results of another assignment. Choose another --out or, if these "
            "submissions belong with those, name all the exercises with --assigned."
        )
    return names if chosen or not before else list(record.points)


def _enrol(record: Record, handins: list[Handin], source: str) -> list[tuple[Handin, Student]]:
    """Find each student in the record, or add them. Gives those who have files to grade."""
    labels = {id(student): label for label, student in record.labelled().items()}
    digests = [digest(handin) for handin in handins]
    earlier, found = list(record.students), dict[int, Student]()
    # The same id; the same name; or the same files in the same place, under a new name.
    for same in (
        lambda h, d, s: h.id and h.id == s.id,
        lambda h, d, s: h.name == s.name and not (h.id and s.id),
        lambda h, d, s: d and (d, source) == (s.digest, s.source),
    ):
        for place, handin in enumerate(handins):
            matches = [s for s in earlier if place not in found and same(handin, digests[place], s)]
            if matches:
                found[place] = matches[0]
                earlier = [student for student in earlier if student is not matches[0]]
    to_grade = []
    for place, handin in enumerate(handins):
        if place not in found:
            record.students.append(found.setdefault(place, Student(handin.name)))
        student = found[place]
        student.name, student.id = handin.name, handin.id or student.id
        if handin.files:
            student.late, student.digest, student.source = handin.late, digests[place], source
            student.files = ["/".join(p) for p in handin.files.values()][:MOST_FILES_NAMED]
            to_grade.append((handin, student))
    for label, student in record.labelled().items():
        if labels.get(id(student), label) not in (label, *student.earlier_labels):
            student.earlier_labels.append(labels[id(student)])
    return to_grade
