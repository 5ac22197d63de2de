"""Finding the course's notebooks, and reading their cells."""

import sys
from pathlib import Path
from typing import Any

import psutil
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parent.parent
CHECKED, UNCHECKED = "nbval-check-output", "nbval-ignore-output"
WIDGET = "application/vnd.jupyter.widget-view+json"
MOST_BYTES = 600_000
MOST_MEMORY = 700_000_000


def chapters() -> list[Path]:
    """Return every chapter, in order."""
    return sorted((ROOT / "chapters").glob("*.ipynb"))


def find(name: str) -> Path:
    """Return the notebook at a path, or the chapter whose file name starts with `name`."""
    if Path(name).is_file():
        return Path(name)
    matches = [path for path in chapters() if path.name.startswith(name)]
    if len(matches) != 1:
        raise ValueError(f"name must match one chapter, but {name!r} matches {len(matches)}.")
    return matches[0]


def texts(cell: NotebookNode) -> list[str]:
    """Return what a cell printed or displayed as text. Pictures and labs' controls are not text."""
    found = []
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if output.output_type == "stream":
            found.append(output.text)
        elif "text/plain" in data and "image/png" not in data:
            found += [text for kind, text in data.items() if kind.startswith("text/")]
    return found


def peak_memory(kernel_manager: Any) -> int:
    """Return the most bytes that a running kernel has held."""
    return peak_memory_of(kernel_manager.provisioner.pid)


def peak_memory_of(pid: int) -> int:
    """Return the most bytes that a process has held. macOS only tells what it holds now."""
    if sys.platform == "linux":
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024
    # On Windows a virtual environment's python.exe only launches the real one.
    parent = psutil.Process(pid)
    usage = [process.memory_info() for process in (parent, *parent.children())]
    return max(getattr(info, "peak_wset", info.rss) for info in usage)


def is_passing(output: NotebookNode) -> bool:
    """Tell whether an output only matters while its cell runs: a notice or a progress bar."""
    data = output.get("data", {})
    if output.output_type == "stream":
        return output.name == "stderr"
    return not data or (WIDGET in data and "text/markdown" not in data)
