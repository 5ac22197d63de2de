"""Submissions for chapter 01, as students might hand them in, on the handout of release 0.1.0."""

import csv
import io
import json
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("release_0_1_0")
NAME = "01_gradient_descent.ipynb"
FULL = {
    "msve_by_hand": 1,
    "value_error": 2,
    "gd_step": 2,
    "sgd_pass": 2,
    "episodic_mu": 2,
    "sgd_blows_up": 3,
}


def code(text):
    return {"cell_type": "code", "metadata": {}, "source": text, "outputs": []}


def text(words, **more):
    return {"cell_type": "markdown", "metadata": {}, "source": words} | more


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, held in files.items():
            archive.writestr(name, held if isinstance(held, bytes | str) else json.dumps(held))
    return buffer.getvalue()


def notebook(folder="solutions", before=(), after=(), **cells):
    """The chapter's notebook, with the named answers' cells replaced or, by None, deleted."""
    document = json.loads((RELEASED / f"{folder}.json").read_bytes())
    for cell in list(document["cells"]):
        role = cell["metadata"].get("nbgrader", {})
        name = role.get("grade_id", "").removesuffix("-answer")
        if role.get("solution") and name in cells:
            cell["source"] = cells[name]
            if cells[name] is None:
                document["cells"].remove(cell)
    document["cells"] = [*map(code, before), *document["cells"], *map(code, after)]
    return document


def gd_step(*lines):
    return "\n    ".join(["def gd_step(w, x, v, mu, alpha):", *lines])


RIGHT_STEP = "return w + alpha * x.T @ (mu * (v - x @ w))"
UNIFORM_STEP = "return w + alpha * x.T @ (v - x @ w) / len(v)"


def save(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())


def grades(results):
    with (results / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
