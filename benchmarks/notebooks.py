"""What a student waits for in a chapter: Run All, and the sliders."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from nbclient import NotebookClient
from nbformat import NotebookNode

from tools.browser import JupyterLab, Timing, jupyterlab, time_buttons, time_sliders
from tools.notebooks import peak_memory

from .measure import ROOT, compile_ahead, table

# Put ahead of a chapter, this gives it ten times the steps and episodes.
TENFOLD = f"""
import sys
sys.path.append({str(ROOT)!r})
from benchmarks.tenfold import enlarge
enlarge()
"""
# Put ahead of a chapter, this shows each lab the usual way: `interact`, and a new figure each move.
WITH_INTERACT = """
import ipywidgets, matplotlib.pyplot as plt
from vfa_lib.labs.controls import Slider
from vfa_lib.labs.experiment import Lab

def show(lab):
    sliders = {name: c for name, c in lab.controls.items() if isinstance(c, Slider)}

    def draw(**texts):
        chosen = {name: c.values[c.texts.index(texts[name])] for name, c in sliders.items()}
        picture = next(p for p in lab.stages(**chosen) if not isinstance(p, float))
        panels = getattr(picture, "frames", [picture])[-1].panels
        _, axes = plt.subplots(1, len(panels), figsize=(9, 3.5), squeeze=False)
        for panel, ax in zip(panels, axes[0]):
            panel.draw(ax)
        plt.show()

    if sliders and not lab.slow:
        made = ipywidgets.SelectionSlider
        ipywidgets.interact(
            draw, **{name: made(options=c.texts, index=c.start) for name, c in sliders.items()}
        )

Lab.show = show
"""


def read(path: Path, preamble: str = "") -> NotebookNode:
    """A chapter, with any `preamble` as its first cell."""
    notebook = nbformat.read(path, as_version=4)
    if preamble:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(preamble))
    return notebook


def run_chapter(
    path: Path, whole: bool, preamble: str = "", **environment: str
) -> tuple[float, float, float]:
    """Seconds from Run All to the first picture and to the end, and the kernel's peak megabytes."""
    notebook = read(path, preamble)
    client = NotebookClient(notebook, timeout=900, extra_arguments=["--log-level=ERROR"])
    with client.setup_kernel(cwd=str(path.parent), env=os.environ | environment):
        began, first = time.perf_counter(), None
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
            if first is None and any(
                "image/png" in o.get("data", {}) for o in cell.get("outputs", [])
            ):
                first = time.perf_counter() - began
                if not whole:
                    break
        return first or np.nan, time.perf_counter() - began, peak_memory(client.km) / 1e6


def chapters(paths: list[Path], tenfold: bool) -> None:
    """Print each chapter's time and memory."""

    def rows() -> Iterator[list[Any]]:
        for path in paths:
            with tempfile.TemporaryDirectory() as empty:
                cold = run_chapter(path, False, NUMBA_CACHE_DIR=empty)[0]
            first, whole, megabytes = np.min([run_chapter(path, True) for _ in range(2)], axis=0)
            larger = run_chapter(path, True, TENFOLD)[1:] if tenfold else ()
            yield [path.stem, *(f"{s:.1f}" for s in (cold, first, whole)), megabytes, *larger]

    columns = ["first picture, nothing compiled, s", "first picture, s", "whole, s"]
    columns += ["peak MB", *["whole at 10×, s", "peak MB at 10×"] * tenfold]
    table("Chapters", ["Chapter", *columns], rows())


def run_labs(
    lab: JupyterLab, path: Path, presses: int, preamble: str = ""
) -> tuple[list[Timing], list[float], float]:
    """The times of the sliders and buttons, and the kernel's peak megabytes."""
    notebook = read(path, preamble)
    for cell in reversed(notebook.cells):  # no code after the last lab needs to run
        if cell.cell_type == "code":
            if any("vfa-caption" in o.get("data", {}).get("text/html", "") for o in cell.outputs):
                break
            cell.source, cell.outputs = "", []
    with lab.running(notebook) as page:
        return time_sliders(page, presses), time_buttons(page), lab.peak_memory() / 1e6


def labs(paths: list[Path], presses: int, rival: bool, tenfold: bool) -> None:
    """Print each chapter's slowest slider and button, and the least advantage over `interact`."""

    def worst(timings: list[Timing]) -> str:
        slowest = max(timings, key=lambda timing: timing.median)
        return f"{slowest.median:.0f} ({slowest.label})"

    def slowest(buttons: list[float]) -> Any:
        return max(buttons, default="–")

    def row(lab: JupyterLab, path: Path) -> list[Any]:
        ours, buttons, megabytes = run_labs(lab, path, presses)
        medians = np.array([t.median for t in ours])
        usual = [np.median(medians), worst(ours), max(t.p95 for t in ours)] if ours else ["–"] * 3
        cells = [path.stem, len(ours), *usual, slowest(buttons), megabytes]
        if rival:
            theirs = [t.median for t in run_labs(lab, path, 3, WITH_INTERACT)[0]] if ours else []
            cells += [f"{(theirs / medians).min():.1f}×" if ours else "–"]
        if tenfold:
            larger, buttons, megabytes = run_labs(lab, path, min(presses, 3), TENFOLD)
            cells += [worst(larger) if larger else "–", slowest(buttons), megabytes]
        return cells

    columns = ["Chapter", "sliders", "typical median", "worst median", "worst 95th percentile"]
    columns += ["slowest button", "peak MB", *["least lead on interact"] * rival]
    columns += ["worst median at 10×", "slowest button at 10×", "peak MB at 10×"] * tenfold
    compile_ahead()  # as the first start does, or a slider's end may be timed with its compiling
    with jupyterlab() as lab:
        table("Labs: ms from key to pixels", columns, (row(lab, path) for path in paths))
