"""`vfa grade`: grading a whole class, for the first time or again."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from vfa_lib.teaching.checking import fresh_seed
from vfa_lib.teaching.grading import submission
from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.enrol import enrol
from vfa_lib.teaching.grading.files import files_in
from vfa_lib.teaching.grading.finish import OLD_RESULTS, finish, refuse_edited
from vfa_lib.teaching.grading.gradebook import find_column
from vfa_lib.teaching.grading.marking import Marker
from vfa_lib.teaching.grading.marks import Sheet
from vfa_lib.teaching.grading.record import FOLDER, Record, load, store
from vfa_lib.teaching.grading.roster import roster
from vfa_lib.teaching.grading.submission import chapter_of
from vfa_lib.teaching.grading.supervisor import Supervisor
from vfa_lib.teaching.grading.survey import Survey
from vfa_lib.teaching.grading.written import fingerprint
from vfa_lib.teaching.sets import choose, exercises


def grade(
    folder: Path,
    out: Path,
    *,
    class_list: Path | None = None,
    column: str | None = None,
    by: str | None = None,
    handout: Path | None = None,
    assigned: list[str] | None = None,
    seed: int | None = None,
    seconds: int | None = None,
    megabytes: int | None = None,
    jobs: int,
) -> list[str]:
    """Grade the submissions in `folder`, and say how things stand.

    Whatever can be refused is refused before any notebook runs. If `out` holds earlier results,
    their marks, their settings and the students who are not in `folder` are kept.
    """
    record = load(out) or _new_record(out)
    refuse_edited(out, record)
    record.seed, record.by = seed or record.seed or fresh_seed(), by or record.by
    record.seconds, record.megabytes = seconds or record.seconds, megabytes or record.megabytes
    record.column = column or record.column
    class_list = class_list or (out / record.class_list if record.class_list else None)
    listed = ClassList(class_list) if class_list else None
    if listed:
        find_column(listed.table, record.column)
    elif column:
        raise ValueError("--column needs --class-list.")

    if handout:
        _read_handout(handout, record)

    files = [file for file in files_in(folder) if file.path != class_list]
    survey = Survey(files)
    handins, loose = roster(files, survey.chapters, listed, record.by)
    if not record.handout and any(survey.fresh.intersection(h.files) for h in handins):
        raise ValueError(
            "these notebooks have fresh numbers, which a student can edit. Give your own copy of "
            "the handout with --handout FOLDER."
        )
    names = _assignment(
        out, record, choose(assigned) if assigned else survey.assignment(handins), bool(assigned)
    )
    record.points = {name: exercises()[name].points for name in names}
    record.loose = [file.label for file in loose]
    fewer = sum(bool(h.files) for h in handins) < sum(bool(s.files) for s in record.students)
    record.shared = sorted(survey.shared(handins) | set(record.shared * fewer))
    source = str(folder.resolve())
    students, changed = enrol(record, handins, survey, source)
    sheet = Sheet(out, record)
    again = [who for who, s in sheet.students.items() if s in changed and sheet.marks[who].points]
    for label in again:
        sheet.students[label].changed_since_marked = True

    supervisor = Supervisor(record.seed, record.seconds, record.megabytes, record.given)
    marker = Marker(names, {*record.shared, *record.handout}, supervisor, out)
    with ThreadPoolExecutor(jobs) as threads:
        try:
            marked = threads.map(marker.mark, [handin for handin, _ in students])
            for _, student in tqdm(students, desc="Grading", unit=" students"):
                work, student.notes = next(marked)
                student.work |= {c: replace(each, source=source) for c, each in work.items()}
        finally:
            supervisor.cancelled.set()
            threads.shutdown(cancel_futures=True)
    if class_list:
        record.class_list = store(out, class_list.read_bytes(), class_list.suffix)
    record.save(out)
    kept = sum(bool(student.files) for student in record.students) - len(students)
    said = [f"Students kept as they were graded before: {kept}."] * bool(kept)
    if again:
        said.append(f"New files, whose old marks stand until you change them: {'; '.join(again)}.")
    return said + finish(out)


def _read_handout(place: Path, record: Record) -> None:
    record.given, record.handout = {}, []
    for file in filter(lambda file: file.is_notebook, files_in(place)):
        try:
            notebook = submission.read(file)
        except ValueError as reason:
            raise ValueError(f"the handout {file.label} cannot be used: {reason}.") from None
        if any(record.given.get(name, each) != each for name, each in notebook.given.items()):
            raise ValueError(f"{place} holds handouts with different numbers. Grade each apart.")
        record.given |= notebook.given
        record.handout += map(fingerprint, notebook.cells)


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
