"""Who handed in what: each layout gives the right students, or stops and says why."""

import re
import unicodedata

import pytest

from tests.teaching.classroom import NAME, save, zipped
from vfa_lib.teaching.grading import files as files_module
from vfa_lib.teaching.grading.classlist import ClassList
from vfa_lib.teaching.grading.files import files_in
from vfa_lib.teaching.grading.roster import roster

STEM = NAME[:-6]
ATTEMPT = "attempt_2027-01-15-10-00-00"
LAYOUTS = {
    "files": (["Ada L (1).ipynb", f"bo_{NAME}", "class list.csv"], {"Ada L": 1, "bo": 1}),
    "numbers": (["student_1.ipynb", "student_2.ipynb"], {"student_1": 1, "student_2": 1}),
    "usernames": (["js1.ipynb", "al27.ipynb"], {"js1": 1, "al27": 1}),
    "one folder": ([f"ada/{NAME}"], {"ada": 1}),
    "folders": (["ada/w/a_03.ipynb", "ada/w/b_04.ipynb", "bo/a_03.ipynb"], {"ada": 2, "bo": 1}),
    "namesakes' folders": ([f"Kim/{NAME}", f"Kim (2)/{NAME}"], {"Kim": 1, "Kim (2)": 1}),
    "wrapped folders": ([f"w1/ada/{NAME}", f"w1/bo/{NAME}"], {"ada": 1, "bo": 1}),
    "wrapped files": ([f"monday/Ada_{NAME}", "monday/Bob.ipynb.json"], {"Ada": 1, "Bob": 1}),
    "chapters' folders": (["03/Ada.ipynb", "03/Bob.ipynb", "04/Ada.ipynb"], {"Ada": 2, "Bob": 1}),
    "chapters' files": (["Ada_03.ipynb", "ada_04.ipynb", "Bob_03.ipynb"], {"Ada": 2, "Bob": 1}),
    "a course's code": (
        ["cs_234_2027_ada.ipynb", "cs_234_2027_bob.ipynb"],
        {"cs_234_2027_ada": 1, "cs_234_2027_bob": 1},
    ),
    "numbers of their own": (
        ["ada/hw_1_2027_a.ipynb", "bo/hw_1_2027_a.ipynb", "cy/a.ipynb", "cy/run_1_100_b.npy"],
        {"ada": 1, "bo": 1, "cy": 2},
    ),
    "clutter": (
        ["ada.ipynb", "__MACOSX/._ada.ipynb", ".ipynb_checkpoints/ada-checkpoint.ipynb"],
        {"ada": 1},
    ),
    "gradescope": (
        [f"export/submission_{n}/{NAME}" for n in (71, 72)] + ["export/submission_metadata.yml"],
        {"submission_71": 1, "submission_72": 1},
    ),
    "moodle": (
        [f"Kim_{n}_assignsubmission_file/{NAME}" for n in (7, 8)]
        + ["Zoë Ng_9_assignsubmission_file_a.ipynb"],
        {"Kim 7": 1, "Kim 8": 1, "Zoë Ng 9": 1},
    ),
    "canvas": (
        [
            f"ngzoe_1234_5678_{NAME}",
            "ngzoe_1234_5679_a-1.ipynb",
            "kim_LATE_999_5680_a.ipynb",
            "ngzoe_1234_5681_helpers.py",
            "ngzoe_1234_text.html",
        ],
        {"kim 999 late": 1, "ngzoe 1234": 4},
    ),
    "canvas, anonymous": (
        [
            "anon_aB3xZ_56789_a_03.ipynb",
            "anon_aB3xZ_56790_b_04.ipynb",
            "LATE_anon_Ab3Xz_56791_a_03.ipynb",
        ],
        {"anon_aB3xZ aB3xZ": 2, "anon_Ab3Xz Ab3Xz late": 1},
    ),
    "blackboard": (
        [
            f"Week_1_{who}_kim_{ATTEMPT}{end}"
            for who in ("minsu", "jiwoo")
            for end in (".txt", "_a.ipynb")
        ],
        {"minsu_kim minsu_kim": 2, "jiwoo_kim jiwoo_kim": 2},
    ),
    "brightspace": (
        [
            "12-34 - Zoë Ng-Li - Jan 15, 2027 1000 AM/a.ipynb",
            "index.html",
            "13-34 - Bo Li - Jan 15, 2027 1000 AM - a.ipynb",
        ],
        {"Zoë Ng-Li 12": 1, "Bo Li 13": 1},
    ),
}
AMBIGUOUS = [
    [f"Copy_of_{STEM}{mark}.ipynb" for mark in ("", "(1)", " (2)")],
    ["homework.ipynb", "homework (1).ipynb"],
    ["Ada.ipynb", "Bob.ipynb", NAME],
    ["monday/Ada.ipynb", "monday/Bob.ipynb", "tuesday/Cy.ipynb"],
    [f"monday/Ada_{NAME}", f"tuesday/Bob_{NAME}"],
    [f"monday/ada/{NAME}", f"monday/bob/{NAME}", f"tuesday/cy/{NAME}"],
    ["Ada.ipynb", "Bob.ipynb", "late/Cy.ipynb"],
    ["week3/Ada_03.ipynb", "week3/Bob_03.ipynb", "week4/Ada_04.ipynb"],
    ["Ada mc_03.ipynb", "Ada lambda_04.ipynb", "Bob_03.ipynb"],
    ["Cy.ipynb", "cs_234_1001_ada.ipynb", "cs_234_1002_bob.ipynb"],
    [f"Week_1_ada_{ATTEMPT}_03.ipynb", f"Week_2_ada_{ATTEMPT}_04.ipynb"],
]
PLAIN = """Class of 2027
Last name,First name,Student ID,Email
Lovelace,Ada,0012345,alovelace@example.org
Lee,Ann,12346,ann1@example.org
Lee Park,Ann,12347,ann2@example.org
Peña,José,12348,jp@example.org
Kim,Min,12349,mk1@example.org
Kim,Min,12350,mk2@example.org
"""


def students(folder, listed=None, by=None):
    files = files_in(folder)
    chapters = {
        file: frozenset(re.findall(r"(?<![\d-])(0[34])\b", file.label)[:1] or ["01"])
        for file in files
        if file.is_notebook
    }
    return roster(files, chapters, listed, by)[0]


def counts(*arguments, **options):
    return {
        f"{each.name} {each.id}{' late' * each.late}".strip(): len(each.files)
        for each in students(*arguments, **options)
        if each.files
    }


def laid_out(folder, names):
    for name in names:
        save(folder / "in" / name, b"{}")
    return folder / "in"


def class_list(folder, text=PLAIN):
    save(folder / "list.csv", text.encode())
    return ClassList(folder / "list.csv")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_same_students_zipped_or_not(tmp_path, layout):
    names, expected = LAYOUTS[layout]
    assert counts(laid_out(tmp_path, names)) == expected
    save(tmp_path / "download" / "all.zip", zipped(dict.fromkeys(names, b"{}")))
    assert counts(tmp_path / "download" / "all.zip") == expected
    # These could equally be the zip of one student.
    if layout not in ("one folder", "clutter"):
        assert counts(tmp_path / "download") == expected


@pytest.mark.parametrize("names", AMBIGUOUS, ids=lambda names: names[-1])
def test_two_readings_stop_the_grading(tmp_path, names):
    with pytest.raises(ValueError, match=r"(?s)ipynb.*\?.*--class-list"):
        students(laid_out(tmp_path, names))


def test_the_instructor_can_choose_the_reading(tmp_path):
    folder = laid_out(tmp_path, ["monday/Ada.ipynb", "monday/Bob.ipynb", "tuesday/Cy.ipynb"])
    assert counts(folder, by="file") == {"Ada": 1, "Bob": 1, "Cy": 1}
    assert counts(folder, by="folder") == {"monday": 2, "tuesday": 1}


@pytest.mark.parametrize(
    ("names", "by"), [(AMBIGUOUS[1], "folder"), (["ada/hw.ipynb", "bob/hw.ipynb"], "file")]
)
def test_the_wrong_reading_merges_no_one(tmp_path, names, by):
    with pytest.raises(ValueError, match="or two students"):
        students(laid_out(tmp_path, names), by=by)


def test_numbered_copies_are_a_student_each_by_file(tmp_path):
    assert len(counts(laid_out(tmp_path, AMBIGUOUS[0]), by="file")) == 3


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("monday/hw1 lovelace, ADA final.ipynb", "Ada Lovelace 0012345"),
        (f"Ada_{NAME}", "Ada Lovelace 0012345"),
        ("cs_234_2027_alovelace.ipynb", "Ada Lovelace 0012345"),
        (f"12345/{NAME}", "Ada Lovelace 0012345"),
        ("Ann Lee Park hw.ipynb", "Ann Lee Park 12347"),
        ("Ann Lee hw.ipynb", "Ann Lee 12346"),
        ("jose_pena.ipynb", "José Peña 12348"),
        ("Min Kim 12350.ipynb", "Min Kim 12350"),
        ("Ada Lovelace_12346_assignsubmission_file/a.ipynb", "Ada Lovelace 0012345"),
        ("12346-7 - Ada Lovelace - Jan 15, 2027 1000 AM/a.ipynb", "Ada Lovelace 0012345"),
        ("lovelaceada_12346_999_a.ipynb", "Ada Lovelace 0012345"),
        (f"Week_1_mk2_{ATTEMPT}_a.ipynb", "Min Kim 12350"),
    ],
)
def test_a_class_list_names_the_student(tmp_path, name, student):
    assert counts(laid_out(tmp_path, [name]), class_list(tmp_path)) == {student: 1}


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (["Ada Smith.ipynb"], "Ada Smith.ipynb matches no one"),
        ([f"Week 1_linda_lovelace_{ATTEMPT}_a.ipynb"], "matches no one"),
        (["Min Kim.ipynb"], r"Min Kim \(row 7\) and Min Kim \(row 8\)"),
        (["Ada Lovelace and Ann Lee.ipynb"], r"\(row 3\) and Ann Lee \(row 4\)"),
        ([f"Ann Lee_{n}_assignsubmission_file/a.ipynb" for n in (1, 2)], "both match row 4"),
    ],
)
def test_a_class_list_guesses_nothing(tmp_path, names, said):
    with pytest.raises(ValueError, match=said):
        students(laid_out(tmp_path, names), class_list(tmp_path))


def test_a_chapters_number_is_not_a_students(tmp_path):
    listed = class_list(tmp_path, "ID,Name\n2,Ada\n3,Bob\n")
    assert counts(laid_out(tmp_path, ["Ada/03.ipynb"]), listed) == {"Ada 2": 1}


def test_a_column_of_the_list_settles_any_file(tmp_path):
    listed = class_list(tmp_path, "Name,ID,Submission\nKim,a,Kim_7\nKim,b,Kim_77\n")
    folder = laid_out(tmp_path, [f"Kim_{n}_assignsubmission_file/a.ipynb" for n in (7, 77)])
    assert [min(s.files, key=str).label[:6] for s in students(folder, listed)] == [
        "Kim_7_",
        "Kim_77",
    ]


def test_a_list_in_any_language_is_searched_whole(tmp_path):
    listed = class_list(tmp_path, "№;Имя;Фамилия\n1;Иван;Петров\n2;Иван;Сидоров\n3;Анна;Ли\n")
    folder = laid_out(tmp_path, ["Петров Иван дз.ipynb", "Иван Сидоров.ipynb"])
    assert counts(folder, listed) == {"Иван Петров": 1, "Иван Сидоров": 1}


def test_a_gradebook_that_was_tidied_gives_the_same_people(tmp_path):
    tidied = "Section;SIS Login ID;ID;Student\n;;;Points Possible\nA;ada;101,0;Ada\n;;;\n;;;Total\n"
    assert class_list(tmp_path, tidied).people == {3: ("Ada", "101")}


def test_a_student_listed_twice_is_refused(tmp_path):
    with pytest.raises(ValueError, match="rows 2 and 4"):
        class_list(tmp_path, "Name\nAda\nBob\nAda\n")


def test_a_platforms_zip_may_lie_among_other_submissions(tmp_path):
    save(tmp_path / "ada.ipynb", b"{}")
    save(tmp_path / "bo.zip", zipped({NAME: "", "notes.txt": ""}))
    save(tmp_path / "late.zip", zipped({f"Cy_12_assignsubmission_file/{NAME}": ""}))
    save(tmp_path / "old" / "summary.html", b"")
    save(tmp_path / "old" / "feedback" / "ada.html", b"")
    assert counts(tmp_path) == {"ada": 1, "bo": 2, "Cy 12": 1}


def test_zips_inside_a_zip_are_read_in_place(tmp_path):
    inner = {"ada.zip": zipped({"../../a.ipynb": "mine"}), "bo.zip": zipped({NAME: ""})}
    save(tmp_path / "all.zip", zipped(inner))
    ada, _ = students(tmp_path / "all.zip")
    assert [(file.read(), place) for file, place in ada.files.items()] == [(b"mine", ("a.ipynb",))]
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]


@pytest.mark.parametrize(("form", "encoding"), [("NFD", "utf-8"), ("NFC", "cp949")])
def test_a_zip_from_a_mac_or_from_windows_keeps_hangul(tmp_path, form, encoding):
    name = unicodedata.normalize(form, "김민수").encode(encoding)
    placeholder = "x" * len(name)
    archive = zipped({f"{placeholder}.ipynb": ""}).replace(placeholder.encode(), name)
    save(tmp_path / "a.zip", archive)
    (student,) = students(tmp_path / "a.zip")
    assert student.name == "김민수"
    assert all(bool(file.guessed) == (encoding != "utf-8") for file in student.files)


def test_an_oversized_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files_module, "MOST_MEGABYTES", 1)
    save(tmp_path / "a.zip", zipped({"ada.ipynb": b" " * 2**21}))
    with pytest.raises(ValueError, match="larger than 1 MB"):
        files_in(tmp_path / "a.zip")[0].read()


def test_a_folder_without_notebooks_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no notebook"):
        files_in(tmp_path)
    with pytest.raises(ValueError, match="does not exist"):
        files_in(tmp_path / "typo")
