"""Compiling ahead. The chapters are the list of what to compile, so this simply runs them."""

import contextlib
import io
import linecache
import os
import sys
import types
import warnings
from collections.abc import Iterator
from pathlib import Path

import nbformat
import psutil

from ..engine.machine.jit import cache_folder
from .notebooks import course_folder


def run_notebook(path: Path) -> types.ModuleType:
    """Run a notebook's code in this process. Its names are the attributes of what is returned."""
    from IPython.display import display

    module = sys.modules[path.stem] = types.ModuleType(path.stem)
    vars(module)["display"] = display
    for number, cell in enumerate(nbformat.read(path, as_version=4).cells):
        if cell.cell_type == "code":
            file = f"<{path.name}, cell {number}>"
            linecache.cache[file] = len(cell.source), None, cell.source.splitlines(True), file
            with contextlib.chdir(path.parent):
                exec(compile(cell.source, file, "exec"), vars(module))
    return module


def precompile() -> Iterator[str]:
    """Fill the cache, in reading order and at low priority. Yield each chapter as it is begun."""
    from ..labs.experiment import Lab

    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    os.environ["TQDM_DISABLE"] = "1"
    for path in sorted(course_folder("chapters").glob("*.ipynb")):
        if (done := cache_folder() / f"{path.stem}.done").exists():
            continue
        yield path.stem
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            try:
                names = list(vars(run_notebook(path)).values())
            except ModuleNotFoundError as error:
                if error.name == "gymnasium":  # an optional extra
                    continue
                raise
            for lab in (thing for thing in names if isinstance(thing, Lab)):
                for settings in [{}, *lab.extremes]:
                    next(lab.stages(**settings))
        vars(sys.modules.pop(path.stem)).clear()  # or every chapter's data would stay in memory
        done.touch()
