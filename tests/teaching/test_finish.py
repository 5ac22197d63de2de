"""From marks typed in a spreadsheet to totals, feedback and each platform's gradebook."""

import csv
import io
import json
import shutil
from dataclasses import asdict

import pytest

from tests.teaching.classroom import (
    NAME,
    UNIFORM_STEP,
    contents,
    gd_step,
    grades,
    notebook,
    save,
    zipped,
)
from vfa_lib.teaching.cli import main
from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.gradebook import filled
from vfa_lib.teaching.grading.record import load

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (51),Week 10 (52),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,28.00,10.00,(read only)
"Lovelace, Ada",101,007,ada,Monday,,3.00,30.00
"Kim, Min",102,008,mk1,Monday,,,
"Kim, Min",103,009,mk2,Friday,,,
"Peña, José",104,010,jp,Friday,EX,,
"""
MARK, OVERRIDE = "1.7 mark (of 2)", "1.3 override (of 2)"
FIRST_TRY = notebook(gd_step=gd_step(UNIFORM_STEP), noise_floor="Hm.")


def rows_of(text, delimiter=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def type_in(out, typed, delimiter=",", encoding="utf-8-sig"):
    """Fill in marks.csv, and save it as some Excel would."""
    header, *rows = rows_of((out / "marks.csv").read_text("utf-8-sig"))
    for row in rows:
        for heading, cell in typed.get(row[0], {}).items():
            row[header.index(heading)] = cell
    with (out / "marks.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["Week 1"], header, *rows[::-1], [""] * 9])


def vfa(*words):
    return main(list(map(str, words)))


def column(out, name="total"):
    return {student: row[name] for student, row in grades(out).items()}


def gradebook(out):
    return [row[5] for row in rows_of((out / "gradebook.csv").read_text("utf-8"))[3:]]


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    home = tmp_path_factory.mktemp("week")
    download = {
        f"lovelaceada_101_901_{NAME}": notebook(gd_step="from helpers import gd_step"),
        "lovelaceada_101_902_helpers-1.py": gd_step("return w + alpha * x.T @ (mu * (v - x @ w))"),
        f"kimmin_LATE_102_903_{NAME}": FIRST_TRY,
        f"kimmin_103_904_{NAME}": notebook(noise_floor="YOUR ANSWER HERE"),
    }
    save(home / "all.zip", zipped(download))
    save(home / "canvas.csv", CANVAS.encode())
    options = "--class-list", home / "canvas.csv", "--column", "week 1"
    assert vfa("grade", home / "all.zip", "--out", home / "out", *options) == 0
    return home


@pytest.fixture
def out(week, tmp_path):
    return shutil.copytree(week / "out", tmp_path / "out")


def test_only_finished_totals_reach_the_gradebook(out):
    assert column(out, "id") == {
        "Kim, Min (102)": "102",
        "Kim, Min (103)": "103",
        "Lovelace, Ada": "101",
        "Peña, José": "104",
    }
    statuses = ["late", "no answer under 1.7", "ok", "nothing handed in"]
    assert list(column(out, "status").values()) == statuses
    assert gradebook(out) == ["", "", "24", "EX"]


@pytest.mark.parametrize(
    ("delimiter", "encoding", "mark"),
    [(",", "utf-8-sig", "1.5"), (";", "cp1252", "1,5"), ("\t", "utf-16", " 1,50 ")],
)
def test_marks_comments_and_overrides_reach_everything(out, delimiter, encoding, mark):
    typed = {
        "Lovelace, Ada": {MARK: mark, "1.7 comment": 'Très bien; "mais",\nvoir <b>é</b>'},
        "Kim, Min (102)": {MARK: "0", OVERRIDE: "1", "adjustment": "-2", "comment": "Two days."},
    }
    type_in(out, typed, delimiter, encoding)
    marks = (out / "marks.csv").read_bytes()
    assert vfa("finish", out) == 0
    assert list(column(out).values()) == ["9", "12", "13.5", "0"]
    assert gradebook(out) == ["27", "18", "24", "EX"]
    ada, kim = ((out / "feedback" / f"{name}.html").read_text("utf-8") for name in typed)
    for phrase in "13.5 of 14", "Très bien", "&lt;b&gt;é", "1.7 Explain: the noise floor":
        assert phrase in ada
    for phrase in "9 of 14", "1 of 2, set by your instructor", "Two days.":
        assert phrase in kim
    before = contents(out)
    assert vfa("finish", out) == 0
    assert contents(out) == before
    assert before[out / "marks.csv"] == marks


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({MARK: "3"}, f'row 4 (Lovelace, Ada): "{MARK}" must be a number from 0 to 2, got "3"'),
        ({OVERRIDE: "-1"}, "row 4 (Lovelace, Ada)"),
        ({MARK: "1/2"}, 'got "1/2"'),
        ({MARK: "nan"}, 'got "nan"'),
        ({MARK: "1", "student": "Adam", "id": ""}, 'row 4: "Adam" matches no one'),
        ({MARK: "1", "student": "Peña, José"}, 'row 4: "Peña, José" is also in row 3'),
    ],
)
def test_a_slip_in_the_marks_names_its_row_and_changes_nothing(out, capsys, cells, said):
    type_in(out, {"Lovelace, Ada": cells})
    before = contents(out)
    assert vfa("finish", out) == 1
    assert said in capsys.readouterr().err
    assert contents(out) == before


def test_a_comment_reaches_the_student_as_it_was_typed(out):
    comment = "> 0.5: alpha*delta*x, not gamma**k**2\n# of steps in `w` is $n$"
    type_in(out, {"Lovelace, Ada": {"comment": comment}})
    assert vfa("finish", out) == 0
    shown = "&gt; 0.5: alpha*delta*x, not gamma**k**2<br>\n# of steps in <code>w</code> is <span"
    assert shown in (out / "feedback" / "Lovelace, Ada.html").read_text("utf-8")


def test_late_work_joins_the_rest_and_the_marks_stay(out, week, tmp_path, capsys):
    type_in(out, {"Lovelace, Ada": {MARK: "2"}, "Kim, Min (102)": {MARK: "1"}}, ";")
    save(tmp_path / "late" / "jose pena.ipynb", notebook(noise_floor="YOUR ANSWER HERE"))
    save(tmp_path / "late" / "mk1.ipynb", notebook())
    assert vfa("grade", tmp_path / "late", "--out", out) == 0
    assert gradebook(out) == ["28", "26", "24", "24"]
    assert "changed after they were marked" in column(out, "status")["Kim, Min (102)"]
    assert column(out, "status")["Lovelace, Ada"] == "ok"
    assert "until you change them: Kim, Min (102)." in capsys.readouterr().out
    page = (out / "written" / "noise_floor.html").read_text("utf-8")
    assert page.count("changed after marking") == 1
    # The first download still holds the version that the late one replaced.
    assert vfa("grade", week / "all.zip", "--out", out) == 0
    assert gradebook(out) == ["28", "26", "24", "24"]
    assert (out / "written" / "noise_floor.html").read_text("utf-8").count("Hm.") == 0
    # To go back to that version, hand it in where the late one lay.
    save(tmp_path / "late" / "mk1.ipynb", FIRST_TRY)
    assert vfa("grade", tmp_path / "late", "--out", out) == 0
    assert gradebook(out) == ["28", "22", "24", "24"]


def test_the_same_files_in_another_folder_are_graded_again(out, week, tmp_path, capsys):
    assert vfa("grade", shutil.copy(week / "all.zip", tmp_path), "--out", out) == 0
    assert "kept" not in capsys.readouterr().out


def test_a_newer_export_is_filled_without_grading_again(out, tmp_path, capsys):
    type_in(out, {"Lovelace, Ada": {MARK: "2"}, "Kim, Min (102)": {MARK: "1"}})
    newer = CANVAS.replace("Lovelace", "King").replace("3.00", "9.00").replace(",103,", ",105,")
    save(tmp_path / "newer.csv", newer.encode())
    assert vfa("finish", out, "--class-list", tmp_path / "newer.csv") == 0
    assert "not in the class list: Kim, Min (103)." in capsys.readouterr().out
    assert vfa("finish", out) == 0
    assert gradebook(out) == ["28", "22", "", "EX"]
    assert '"King, Ada","101","007","ada","Monday","28","9.00"' in (
        out / "gradebook.csv"
    ).read_text("utf-8")


def test_a_list_of_names_is_filled_for_students_first_known_by_id(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    save(folder / "Min Kim_7_assignsubmission_file" / NAME, notebook())
    save(tmp_path / "list.csv", b"Name\nMin Kim\n")
    assert vfa("grade", folder, "--out", out, "--assigned", "1.3") == 0
    assert vfa("grade", folder, "--out", out, "--class-list", tmp_path / "list.csv") == 0
    assert rows_of((out / "gradebook.csv").read_text("utf-8"))[1] == ["Min Kim", "2"]


def test_the_limits_are_kept_and_a_record_without_them_opens_whole(out, week):
    path, whole = out / "record" / "record.json", load(out)
    older = json.loads(path.read_bytes())
    del older["seconds"], older["megabytes"]
    save(path, older | {"format": 1})
    assert load(out).seconds == 60
    assert vfa("finish", out) == 0
    assert asdict(load(out)) == asdict(whole)
    assert vfa("grade", week / "all.zip", "--out", out, "--seconds", 90, "--megabytes", 3000) == 0
    assert vfa("grade", week / "all.zip", "--out", out) == 0
    assert (load(out).seconds, load(out).megabytes) == (90, 3000)


def test_marks_follow_a_student_who_gains_a_name_or_a_namesake(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    save(folder / "kimmin_102_903_a.ipynb", notebook())
    assert vfa("grade", folder, "--out", out, "--assigned", "1.7") == 0
    type_in(out, {"kimmin": {MARK: "1", "1.7 comment": "=good"}})
    save(tmp_path / "late" / "kimmin_103_904_a.ipynb", notebook())
    assert vfa("grade", tmp_path / "late", "--out", out) == 0
    assert column(out, "noise_floor") == {"kimmin (102)": "1", "kimmin (103)": ""}
    save(tmp_path / "canvas.csv", CANVAS.encode())
    assert vfa("grade", folder, "--out", out, "--class-list", tmp_path / "canvas.csv") == 0
    assert list(column(out, "noise_floor").values()) == ["1", "", "0", "0"]
    assert "=good" in (out / "marks.csv").read_text("utf-8")
    assert {page.stem for page in (out / "feedback").iterdir()} == set(column(out))


def test_a_file_that_is_renamed_or_taken_out_leaves_no_one_behind(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    for name in "ada", "bob", "hw", "stray":
        save(folder / f"{name}.ipynb", notebook(noise_floor=f"By {name}."))
    assert vfa("grade", folder, "--out", out, "--assigned", "1.7") == 0
    type_in(out, {"hw": {MARK: "1"}})
    (folder / "hw.ipynb").rename(folder / "cy.ipynb")
    (folder / "stray.ipynb").unlink()
    assert vfa("grade", folder, "--out", out) == 0
    assert column(out, "noise_floor") == {"ada": "", "bob": "", "cy": "1"}
    assert set(column(out, "status").values()) == {"ok"}
    # The folder is emptied and used again, for a late student who copied.
    (folder / "ada.ipynb").rename(folder / "dee.ipynb")
    for name in "bob", "cy":
        (folder / f"{name}.ipynb").unlink()
    assert vfa("grade", folder, "--out", out) == 0
    assert column(out, "noise_floor") == {"ada": "", "bob": "", "cy": "1", "dee": ""}


def test_marks_typed_in_the_wrong_file_are_not_written_over(out, week, capsys):
    with (out / "grades.csv").open("a") as file:
        file.write("Ada,2")
    before = contents(out)
    assert vfa("finish", out) == vfa("grade", week / "all.zip", "--out", out) == 1
    assert "Marks count only in marks.csv" in capsys.readouterr().err
    assert contents(out) == before


def test_another_week_does_not_land_on_these_marks(out, tmp_path, capsys):
    assert vfa("assign", "02", "--out", tmp_path / "in" / "ada") == 0
    before = contents(out)
    assert vfa("grade", tmp_path / "in", "--out", out) == 1
    assert "another assignment" in capsys.readouterr().err
    assert contents(out) == before


def test_the_first_releases_results_are_left_alone_and_their_marks_carry_over(tmp_path, capsys):
    old = '\ufeff"student","gd_step","noise_floor","total","status"\r\n"ada",0,1.5,0,"ok"\r\n'
    save(tmp_path / "old" / "grades.csv", old.encode())
    save(tmp_path / "in" / "ada.ipynb", notebook())
    grade = "grade", tmp_path / "in", "--assigned", "1.3", "1.7", "--out"
    assert vfa(*grade, tmp_path / "old") == vfa("finish", tmp_path / "old") == 1
    assert "as marks.csv" in capsys.readouterr().err
    assert contents(tmp_path / "old") == {tmp_path / "old" / "grades.csv": old.encode()}
    save(tmp_path / "new" / "marks.csv", old.encode())
    assert vfa(*grade, tmp_path / "new") == 0
    assert column(tmp_path / "new") == {"ada": "1.5"}
    assert column(tmp_path / "new", "status") == {"ada": "gd_step is overridden, from 2"}


BLACKBOARD = (
    "Last Name\tFirst Name\tUsername\tWeek 1 [Total Pts: 100 Score] |53\r\nKim\t민수\tmk\t{}\r\n"
)
WORKSHEET = (
    "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)\n"
    "Participant 7,Min Kim,Submitted,{},100.00,Yes,-\n"
)
# platform: (its export, its encoding, --column, what it must be given back for 7 of 14 points)
EXPORTS = {
    "blackboard": (BLACKBOARD.format(""), "utf-16", "Week 1", BLACKBOARD.format(50)),
    "moodle's worksheet": (WORKSHEET.format(""), "utf-8-sig", "", WORKSHEET.format(50)),
    "moodle": (
        "First name,Last name,Email address,Assignment: Week 1 (Real)\nMin,Kim,mk@example.org,-\n",
        "utf-8",
        "Assignment: Week 1",
        "First name,Last name,Email address,Assignment: Week 1 (Real)\nMin,Kim,mk@example.org,7\n",
    ),
    "brightspace": (
        "OrgDefinedId,Last Name,End-of-Line Indicator\n#007,Kim,#\n",
        "utf-8",
        "",
        "OrgDefinedId,Last Name,Set Points Grade,End-of-Line Indicator\n#007,Kim,7,#",
    ),
    "brightspace's own item": (
        "Username,W1 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#mk,,#\n",
        "utf-8",
        "W1",
        "Username,W1 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#mk,5,#\n",
    ),
    "canvas in german": (
        "Student;ID;SIS Login ID;Section;Set (5)\n Points Possible;;;;5,00\nKim, Min;1;mk;A;\n",
        "utf-8-sig",
        "",
        "Student;ID;SIS Login ID;Section;Set (5)\n Points Possible;;;;5,00\nKim, Min;1;mk;A;2,5\n",
    ),
    "canvas, a new column": (
        'Student,ID,SIS Login ID,Section\n Points Possible,,,\n"Kim, Min",1,mk,A\n',
        "utf-8",
        "",
        'Student,ID,SIS Login ID,Section,Set\n Points Possible,,,,14\n"Kim, Min",1,mk,A,7\n',
    ),
    "typed": ("Name,submission\nMin Kim,a\n", "utf-8", "", "Name,Set\nMin Kim,7\n"),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_each_platform_gets_its_own_file_back(tmp_path, platform):
    export, encoding, wanted, expected = EXPORTS[platform]
    save(tmp_path / "list.csv", export.encode(encoding))
    listed = ClassList(tmp_path / "list.csv")
    (row,) = listed.people
    table, said = filled(listed, {row: 7}, 14, wanted, "Set")
    assert "out of 14" in said or "scaled from 14" in said
    delimiter = next(mark for mark in "\t;," if mark in export)
    assert rows_of(table.to_bytes().decode(encoding), delimiter) == rows_of(expected, delimiter)


def test_a_column_that_is_not_there_stops_before_grading(week, tmp_path, capsys):
    options = "--class-list", week / "canvas.csv", "--column", "Week"
    assert vfa("grade", week / "all.zip", "--out", tmp_path / "out", *options) == 1
    assert "Week 1 (51); Week 10 (52)" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
