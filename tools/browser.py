"""Drive a notebook in real JupyterLab, and time its sliders from key press to new pixels.

    python -m tools.browser [03 04 ...]

It needs Chromium, on PATH or named by the CHROMIUM environment variable.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import nbformat
import numpy as np
import psutil
from nbformat import NotebookNode
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from .notebooks import chapters, find, peak_memory_of

SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
KERNEL_IS_IDLE = """() =>
    window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === "idle"
"""
# Resolves on the first frame after the next key press in which the cell shows a new picture. An
# earlier move's pictures do not count: neither its later stages, sent before the kernel took up
# this move, nor its sharpening, which has more pixels than CSS pixels.
WATCH = """(handle, patience) => {
    const cell = handle.closest(".jp-Cell");
    const picture = () => cell.querySelector(".jp-OutputArea img");
    const old = picture();
    const {iopubMessage} = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    let takenUp = false, answered = false;
    const listen = (_, {header, parent_header, content}) => {
        takenUp ||= content.execution_state === "busy" && parent_header.msg_type === "comm_msg";
        answered = takenUp && header.msg_type.endsWith("display_data");
        if (answered) iopubMessage.disconnect(listen);
    };
    window.moved = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("the picture did not change")), patience);
        addEventListener("keydown", key => {
            iopubMessage.connect(listen);
            const look = () => {
                const image = picture();
                const isNew = answered && image?.complete && image !== old;
                if (isNew && image.naturalWidth < 1.5 * (image.getAttribute("width") ?? Infinity))
                    resolve(performance.now() - key.timeStamp);
                else if (performance.now() - key.timeStamp < patience) requestAnimationFrame(look);
            };
            requestAnimationFrame(look);
        }, {capture: true, once: true});
    });
}"""


class Timing(NamedTuple):
    """Milliseconds from key press to new picture, for one slider."""

    label: str
    median: float
    p95: float


def chromium() -> str | None:
    """Return the path of the browser, if there is one."""
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def _server(folder: Path) -> Iterator[tuple[str, str, int]]:
    """Serve `folder` on this machine only, with throw-away settings. Yield URL, token and pid."""
    for name, values in SETTINGS.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    token = secrets.token_hex(16)
    private = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"
    env = os.environ | dict.fromkeys([*private, "JUPYTERLAB_WORKSPACES_DIR"], str(folder))
    env |= {"JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", str(folder), "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    log = folder / "server.log"
    with log.open("w") as out, subprocess.Popen(command, env=env, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 120
            while "is running at" not in log.read_text(errors="replace"):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
                time.sleep(0.1)
            url = json.loads(next(folder.glob("jpserver-*.json")).read_text())["url"]
            yield url, token, server.pid
        finally:
            server.terminate()


class JupyterLab(NamedTuple):
    """A server and a browser, which run one notebook after another."""

    folder: Path
    url: str
    token: str
    pid: int
    browser: Browser

    @contextmanager
    def running(self, notebook: NotebookNode) -> Iterator[Page]:
        """Yield a new page, in which a new kernel has run `notebook` from top to bottom."""
        name = secrets.token_hex(4)
        nbformat.write(notebook, self.folder / f"{name}.ipynb")
        with self.browser.new_page(viewport={"width": 1400, "height": 1000}) as page:
            page.set_default_timeout(120_000)
            # A shared workspace would reopen the earlier notebooks.
            page.goto(f"{self.url}lab/workspaces/{name}/tree/{name}.ipynb?token={self.token}")
            page.wait_for_function(KERNEL_IS_IDLE)
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
            page.wait_for_function(KERNEL_IS_IDLE)
            page.wait_for_timeout(1000)  # widgets are drawn a moment after their cells end
            yield page
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    def peak_memory(self) -> int:
        """Return the most bytes that the running notebook's kernel has held."""
        family = psutil.Process(self.pid).children(recursive=True)
        return max(peak_memory_of(p.pid) for p in family if "ipykernel_launcher" in p.cmdline())


@contextmanager
def jupyterlab() -> Iterator[JupyterLab]:
    """Start JupyterLab on an empty folder, and a browser."""
    if chromium() is None:
        raise RuntimeError("Chromium is not on PATH. Install it, or set CHROMIUM to its path.")
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        _server(Path(folder)) as server,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=QUIET) as browser,
    ):
        yield JupyterLab(Path(folder), *server, browser)


def errors(page: Page) -> list[str]:
    """Return the tracebacks on the page."""
    reports = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
    return reports.filter(has_text="Traceback").all_inner_texts()


def sliders(page: Page) -> list[tuple[str, Locator]]:
    """Return each slider's label and handle, in reading order."""
    found = page.locator(".jp-OutputArea .widget-slider").all()
    return [(s.locator("label").inner_text(), s.locator(".noUi-handle")) for s in found]


def press(handle: Locator, patience: float = 30) -> float:
    """Move a slider one step towards its middle. Return the milliseconds to its new picture."""
    position, end = (float(handle.get_attribute(f"aria-value{x}") or 0) for x in ("now", "max"))
    return _time_key(handle, "ArrowRight" if position <= end / 2 else "ArrowLeft", patience)


def _time_key(control: Locator, key: str, patience: float) -> float:
    control.evaluate("el => { el.closest('.jp-OutputArea').scrollIntoView(); el.focus() }")
    control.page.wait_for_timeout(300)
    control.evaluate(WATCH, patience * 1000)
    control.page.keyboard.press(key)
    return control.page.evaluate("window.moved")


def time_buttons(page: Page) -> list[float]:
    """The milliseconds to the first picture from each lab's Run button, or from its other ones."""
    times = []
    for lab in page.locator(".vfa-lab").all():
        run = lab.locator("button", has_text="Run")
        others = lab.locator("button:not(.mod-active):not(.mod-primary)")
        for button in [run] if lab.locator(".progress").count() else others.all()[:3]:
            times.append(_time_key(button, "Enter", 120))
    return times


def time_sliders(page: Page, presses: int) -> list[Timing]:
    """Time every slider on a page, except those that wait for a Run button."""
    timings = []
    for label, handle in sliders(page):
        if not handle.evaluate("el => !!el.closest('.vfa-lab')?.querySelector('.progress')"):
            times = [press(handle) for _ in range(presses)]
            timings.append(Timing(label, *np.percentile(times, [50, 95]).tolist()))
    if tracebacks := errors(page):
        raise RuntimeError(tracebacks[0])
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description="Time every slider in JupyterLab.")
    parser.add_argument("names", nargs="*", type=find, help="chapter numbers or paths")
    parser.add_argument("--presses", type=int, default=10, help="key presses for each slider")
    args = parser.parse_args()
    with jupyterlab() as lab:
        for path in args.names or chapters():
            with lab.running(nbformat.read(path, as_version=4)) as page:
                for label, median, p95 in time_sliders(page, args.presses):
                    times = f"median {median:4.0f} ms, 95th percentile {p95:4.0f}"
                    print(f"{path.stem:32} {label:16} {times}")


if __name__ == "__main__":
    main()
