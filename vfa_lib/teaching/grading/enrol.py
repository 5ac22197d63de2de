"""Joining a folder's students to those who were graded before, so that marks stay with them."""

from collections import defaultdict

from vfa_lib.teaching.grading.files import File
from vfa_lib.teaching.grading.record import Record, Student
from vfa_lib.teaching.grading.roster import Handin
from vfa_lib.teaching.grading.survey import Survey

MOST_FILES_NAMED = 20


def enrol(
    record: Record, handins: list[Handin], survey: Survey, source: str
) -> tuple[list[tuple[Handin, Student]], set[Student]]:
    """Bring the record's students up to date. Gives those to grade, and those with new files.

    A folder that still has most of its notebooks replaces what was found in it before. Any other
    only adds, as late work does, and does not bring back a notebook that later work replaced.
    """
    digests = survey.digests
    labels = {student: label for label, student in record.labelled().items()}
    before, now = set(record.sources.get(source, ())), set(digests.values())
    replaces = 2 * len(before & now) > len(before)
    record.sources[source] = sorted(now)
    replaced = set()
    for student in record.students if replaces else ():
        kept = {chapter: work for chapter, work in student.work.items() if work.source != source}
        if not kept and (student.work or student.source == source):
            replaced.add(student)
            student.files = []
        student.work = kept

    own = [frozenset(digests[file] for file in h.files if file in digests) for h in handins]
    found = _recognise(record.students, replaced, handins, own)
    to_grade, changed = [], set()
    for place, handin in enumerate(handins):
        student = found.setdefault(place, Student(handin.name))
        student.name, student.id = handin.name, handin.id or student.id
        outdated = [f for f in handin.files if _is_outdated(f, student, record, survey, source)]
        for file in outdated:
            del handin.files[file]
        if handin.files and (not outdated or any(file in digests for file in handin.files)):
            to_grade.append((handin, student))
            if student in labels and not own[place] <= set(student.digests):
                changed.add(student)
            student.late, student.source = handin.late, source
            student.digests = sorted(own[place].union(student.digests))
            files = student.files + ["/".join(parts) for parts in handin.files.values()]
            student.files = list(dict.fromkeys(files))[:MOST_FILES_NAMED]
    record.students = list(dict.fromkeys([*found.values(), *(s for s in labels if s.files)]))
    for label, student in record.labelled().items():
        if labels.get(student, label) not in (label, *student.earlier_labels):
            student.earlier_labels.append(labels[student])
    return to_grade, changed


def _is_outdated(file: File, student: Student, record: Record, survey: Survey, source: str) -> bool:
    """Whether this notebook was graded before, and one from another folder has taken its place."""
    digest = survey.digests.get(file)
    others = {w.source for c, w in student.work.items() if c in survey.chapters.get(file, ())}
    return digest in student.digests and any(
        digest not in record.sources[other] for other in others - {source}
    )


def _recognise(
    earlier: list[Student], replaced: set[Student], handins: list[Handin], own: list[frozenset[str]]
) -> dict[int, Student]:
    """By the same id; else the same name; else the same notebooks, renamed in the same folder."""
    index: dict[tuple[int, object], list[Student]] = defaultdict(list)
    for student in earlier:
        notebooks = frozenset(student.digests if student in replaced else ())
        for kind, clue in enumerate([student.id, student.name, notebooks]):
            index[kind, clue].append(student)
    found, taken = dict[int, Student](), set[Student]()
    for kind in range(3):
        for place, handin in enumerate(handins):
            clue = [handin.id, handin.name, own[place]][kind]
            for student in index[kind, clue] if clue else ():
                namesake = kind == 1 and handin.id and student.id
                if not (namesake or place in found or student in taken):
                    found[place] = student
                    taken.add(student)
    return found
