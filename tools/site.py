"""Build the book as a static site: python -m tools.site [FOLDER], by default build/site.

The pages are the README, the notebooks with their stored outputs, docs/ and the docstrings.
Exercises store no outputs, so those with a lab are run for its picture. Nothing is downloaded,
and a broken link fails the build.
"""

import argparse
import inspect
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

import vfa_lib
from vfa_lib.plots.page import film, image

from .notebooks import ANCHOR, ROOT
from .refresh import execute, tidy

CONF = """
project = html_title = "Value function approximation"
copyright = "2027, the vfa-lib authors. MIT licence"
author = "the vfa-lib authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.mathjax", "sphinx-mathjax-offline"]
html_theme = "sphinx_book_theme"
html_theme_options = dict(home_page_in_toc=True, secondary_sidebar_items=[], navbar_persistent=[])
html_context = {"default_mode": "light"}
html_static_path = ["_static"]
html_css_files = ["book.css"]
myst_enable_extensions = ["dollarmath", "amsmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_merge_streams = True
nb_render_markdown_format = "myst"
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
add_module_names = False


def setup(app):
    def keep_bars(app, what, name, thing, options, lines):  # |q| is maths, not a substitution
        lines[:] = [line.replace("|", r"\\|") for line in lines]

    app.connect("autodoc-process-docstring", keep_bars)
"""
CSS = """
.cell_output img { max-width: 100%; height: auto !important; }
details { margin: 0.4em 0 1em; }
summary { cursor: pointer; }
pre { font-size: 0.8rem; }  /* 100 columns fit the page */
.cell_output table { font-size: 0.72rem; }
.cell_output td, .cell_output th { padding: 0.3em; }
.bd-main .bd-content .bd-article-container { max-width: 62rem; }
"""
API = {
    "problems": "Problems",
    "approximators": "Features and networks",
    "learners": "Learners",
    "exact": "Exact answers",
    "": "Experience and experiments",
}
MANUAL = ["library", "teaching", "labs", "performance", "contributing"]


def contents(caption: str, pages: list[str]) -> str:
    """A section of the navigation bar."""
    options = f":caption: {caption}\n:maxdepth: 1\n:hidden:\n"
    return "\n```{toctree}\n" + options + "\n" + "\n".join(pages) + "\n```\n"


def reference(title: str, module: str, things: dict[str, object]) -> str:
    """A page of the API reference."""
    page = f"{title}\n{'=' * len(title)}\n\n.. currentmodule:: {module}\n"
    for name, thing in things.items():
        kind, members = ("class", "   :members:\n") if inspect.isclass(thing) else ("function", "")
        page += f"\n.. auto{kind}:: {name}\n{members}"
    return page


def public(module: object) -> dict[str, object]:
    """The functions and classes that a package exports."""
    return {name: it for name, it in vars(module).items() if name[0] != "_" and callable(it)}


def picture_labs(path: Path) -> None:
    """Store what an exercise notebook's labs show before any answer is written."""
    notebook = nbformat.read(path, as_version=4)
    is_lab = ["lab" in cell.metadata.get("tags", []) for cell in notebook.cells]
    if not any(is_lab):
        return
    execute(notebook, path.parent)
    tidy(notebook)
    for cell, keep in zip(notebook.cells, is_lab, strict=True):
        if cell.cell_type == "code" and not keep:
            cell.outputs = []
    nbformat.write(notebook, path)


def add_players(path: Path) -> None:
    """Give each animation of a notebook its buttons, which a stored notebook cannot carry."""
    notebook = nbformat.read(path, as_version=4)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        data = output.get("data", {})
        if "image/png" in data and data.get("text/plain", "").startswith("Animation."):
            still = image(data["image/png"], "image/png", **output.metadata["image/png"])
            output.data = {"text/html": film(still)}
    nbformat.write(notebook, path)


def lower_anchors(path: Path) -> None:
    """Rewrite links to headings: Jupyter keeps a heading's capitals, and MyST does not."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = ANCHOR.sub(lambda link: f"]({link[1]}#{link[2].lower()})", cell.source)
    nbformat.write(notebook, path)


def stage(source: Path) -> None:
    """Lay out everything that Sphinx reads."""
    from vfa_lib import labs, plots

    for folder in "chapters", "exercises", "docs":
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns(".*"))
    for path in (source / "exercises").glob("*.ipynb"):
        picture_labs(path)
    for path in source.glob("*/*.ipynb"):
        add_players(path)
        lower_anchors(path)
    (source / "api").mkdir()
    (source / "_static").mkdir()
    files = {"conf.py": CONF, "_static/book.css": CSS}

    sections: dict[str, dict[str, object]] = {package: {} for package in API}
    for name, thing in public(vfa_lib).items():
        sections.get(thing.__module__.split(".")[1], sections[""])[name] = thing
    for package, things in sections.items():
        files[f"api/{package or 'experience'}.rst"] = reference(API[package], "vfa_lib", things)
    files["api/plots.rst"] = reference("Pictures", "vfa_lib.plots", public(plots))
    files["api/labs.rst"] = reference("Labs", "vfa_lib.labs", public(labs))

    def pages(pattern: str) -> list[str]:
        return sorted(path.relative_to(source).as_posix() for path in source.glob(pattern))

    topics = [page.removeprefix("docs/") for page in pages("docs/library/*.md")]
    library = (ROOT / "docs" / "library.md").read_text("utf-8")
    files["docs/library.md"] = library + contents("Topics", topics)
    files["index.md"] = (
        (ROOT / "README.md").read_text("utf-8")
        + contents("Chapters", pages("chapters/[0-9]*.ipynb"))
        + contents("Background", pages("chapters/[a-z]*.ipynb"))
        + contents("Exercises", pages("exercises/*.ipynb"))
        + contents("Manual", [f"docs/{page}" for page in MANUAL])
        + contents("Reference", [name for name in files if name.startswith("api/")])
    )
    for name, text in files.items():
        (source / name).write_text(text, "utf-8")


def build(out: Path) -> int:
    """Build into `out`, and return Sphinx's exit status."""
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(folder, "source"), Path(folder, "html")
        stage(source)
        status = build_main(["-q", "-W", "-d", f"{folder}/trees", str(source), str(built)])
        shutil.copytree(built, out, dirs_exist_ok=True)
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the book as a static site.")
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build" / "site")
    folder = parser.parse_args().folder
    if status := build(folder):
        sys.exit(status)
    print(f"Open {folder / 'index.html'}")
