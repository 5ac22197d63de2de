import re
import subprocess
import sys
import tomllib
from unittest.mock import Mock

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import course
from tools import refresh
from tools.notebooks import CHECKED, ROOT, UNCHECKED
from tools.prose import unsupported

LAB = """
import sys
from vfa_lib import labs, plots
print("compiling", file=sys.stderr)
print(6 * 7)

@labs.lab(lam=labs.slider(0, 1, 0.8))
def demo(lam):
    return plots.Panel("Title", plots.Level(lam))
"""


def printing(text, tag=CHECKED, source="pass"):
    return new_code_cell(
        source, outputs=[new_output("stream", text=text)], metadata={"tags": [tag]}
    )


def complaints(*cells):
    return [line.split(" in ")[0] for line in unsupported(new_notebook(cells=list(cells)))]


@pytest.mark.parametrize(
    ("prose", "printed", "supported"),
    [
        ("about 0.054", "0.0543770", True),
        ("about 0.055", "0.0543770", False),
        ("about 0.050", "0.0543770", False),
        ("12%", "0.1234", True),
        (r"$12.3\%$", "12.34%", True),
        ("13%", "0.1234", False),
        ("1,200 steps", "1234", True),
        ("1,000 steps", "1400", False),
        (r"$3 \times 10^{-5}$ or 3.1×10⁻⁵", "3.14e-05", True),
        ("3×10⁻⁴", "3.14e-05", False),
        ("Sutton (1988), Figure 9.1, [link](a/1.5), 10 groups, Sections 9.3 and 9.4", "", True),
    ],
)
def test_a_quoted_number_must_round_from_a_printed_one(prose, printed, supported):
    assert (not complaints(printing(printed), new_markdown_cell(prose))) == supported


def test_where_a_quoted_number_may_come_from():
    prose = new_markdown_cell("It is 0.25.")
    assert not complaints(printing("", source="f(1,0.25)"), prose)
    assert not complaints(new_markdown_cell("It is 25%.", metadata={"given": [0.25]}))
    assert complaints(printing("", source="# 0.25"), prose) == ["0.25"]
    assert complaints(printing("0.25", UNCHECKED), prose) == ["0.25"]
    assert complaints(printing("0.25"), new_markdown_cell("End.\n## Next"), prose) == ["0.25"]


def test_a_refreshed_notebook_is_clean_and_nbval_compares_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    path = tmp_path / "demo.ipynb"
    cells = [new_code_cell(LAB), new_code_cell("labs.source(plots.row)")]
    nbformat.write(new_notebook(cells=cells), path)
    refresh.refresh(path)
    stored = path.read_text(encoding="utf-8")
    assert "vnd.jupyter.widget" not in stored and '"stderr"' not in stored
    assert "λ = 0.8" in stored and "image/png" in stored and len(stored) < 30_000

    notebook = nbformat.reads(stored, as_version=4)
    refresh.tidy(notebook)
    assert nbformat.writes(notebook) + "\n" == stored

    path.write_text(stored.replace("side by side", "stale"), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval-lax", "-p", "conftest", path.name]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
    assert b"1 failed, 1 passed" in report and b"FAILED demo.ipynb::Cell 1" in report


@pytest.mark.parametrize(
    ("code", "error"),
    [("1 / 0", CellExecutionError), ("print(1)", ValueError)],
)
def test_a_failing_or_oversized_notebook_is_left_alone(tmp_path, monkeypatch, code, error):
    monkeypatch.setattr(refresh, "MOST_BYTES", 100)
    path = tmp_path / "demo.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(code)]), path)
    before = path.read_bytes()
    with pytest.raises(error):
        refresh.refresh(path)
    assert path.read_bytes() == before


def test_an_option_without_a_command_goes_to_jupyterlab(monkeypatch):
    started = []
    monkeypatch.setattr(course, "plan", lambda *words: started.append(words) or sys.exit())
    with pytest.raises(SystemExit):
        course.main("--allow-root", "--no-browser")
    assert started == [("start", ["--allow-root", "--no-browser"])]


def test_an_intel_mac_is_told_which_python_to_use(monkeypatch):
    monkeypatch.setattr(course, "sys", Mock(version_info=(3, 14), platform="darwin", exit=sys.exit))
    monkeypatch.setattr(course.platform, "machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.13"):
        course.main()


def test_the_lock_and_the_conda_environment_cover_the_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = project["project"]["dependencies"]
    lists = project["project"]["optional-dependencies"] | project["dependency-groups"]
    optional = [line for name, lines in lists.items() if name != "peers" for line in lines]
    lock = (ROOT / "requirements.lock").read_text()
    assert "://" not in lock
    pins = re.findall(r"(?m)^(\S+)==(\S+)", lock)
    for requirement in map(Requirement, needed + optional):
        versions = [pin for name, pin in pins if name == canonicalize_name(requirement.name)]
        assert list(requirement.specifier.filter(versions)), f"{requirement}: run `course.py lock`"
    conda = (ROOT / "environment.yml").read_text().replace("-base", "").split()
    assert [line for line in needed if line not in conda and ";" not in line] == []
