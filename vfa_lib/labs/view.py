"""A lab on the page: its widgets, its picture, and the job that keeps the picture up to date."""

import asyncio
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import ipywidgets as widgets
from IPython.display import DisplayHandle, display

from ..plots.raster import Bundle, Painter, finish
from .controls import Cells, Control

WIDGET = "application/vnd.jupyter.widget-view+json"
# In seconds: the pause that lets a waiting move in, the least time between two stages shown, and
# how long the controls must rest before the picture is sharpened.
BREATH, REFRESH, REST = 0.002, 0.15, 0.6

CSS = """<style>
.vfa-lab { flex-flow: row wrap; align-items: center; gap: 2px 18px; max-width: 960px }
.vfa-lab .widget-readout { min-width: 54px; margin-left: 6px; text-align: left }
/* Room for all 100 columns of a `source` listing, whose Markdown cannot carry a style. */
.jp-OutputArea-output.jp-RenderedMarkdown > pre { margin: 0.5em 0 }
.jp-OutputArea-output.jp-RenderedMarkdown > pre > code { font-size: var(--jp-code-font-size) }
.vfa-waiting { pointer-events: none; opacity: 0.6 }
.vfa-choice { display: flex; flex-direction: row; align-items: center }
.vfa-choice button { margin: 1px }
.vfa-choice label { margin-right: 8px }
.vfa-cells { width: 100%; gap: 3px; margin-bottom: 6px }
.vfa-cells > * { width: auto; height: auto; margin: 0; white-space: pre-line }
.vfa-cells button { line-height: 1.35; padding: 5px 8px; border-radius: 4px }
.vfa-cells .widget-html-content { line-height: 1.35; align-self: center; padding: 2px 6px }
.vfa-heading { font-weight: 600 }
.vfa-heading, .vfa-blank { text-align: center }
</style>"""


class View:
    """One display of a lab.

    The picture is an ordinary output, apart from the widgets, so a saved notebook keeps it.
    """

    def __init__(
        self, stages: Callable[..., Iterator[Any]], controls: dict[str, Control], slow: bool
    ) -> None:
        self.stages, self.controls, self.slow = stages, controls, slow
        self.inputs = {name: control.widget(name) for name, control in controls.items()}
        self.painter = Painter(title_lines=2)
        self.output = DisplayHandle()
        self.job: Iterator[float] | None = None
        self.extras = [widgets.HTML(CSS, layout={"display": "none"})]
        if slow:
            self.button = widgets.Button(description="Run", icon="play", button_style="primary")
            self.bar = widgets.FloatProgress(max=1.0)
            self.button.on_click(self._run_or_stop)
            self.extras += [self.button, self.bar]
        for widget in self.inputs.values():
            widget.observe(self._stop if slow else self._start, "index")

    def open(self) -> None:
        """Display the controls, then the finished picture. An error here is the cell's own."""
        box = widgets.Box([*self.inputs.values(), *self.extras]).add_class("vfa-lab")
        box.add_class("vfa-waiting")  # a move made now would have no picture to update
        reference = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
        display({WIDGET: reference, "text/markdown": self._caption()}, raw=True)
        picture = deque(filter(None, self._stages()), maxlen=1).pop()
        data, metadata = picture.bundle(finish(picture.encode(self.painter)))
        self.output.display(data, metadata=metadata, raw=True)
        picture.sketch(self.painter)  # draws the axes now, rather than at the first move
        box.remove_class("vfa-waiting")

    def _caption(self) -> str:
        """Return what a reader sees in place of the widgets, on GitHub or the site."""
        captions = {c.caption(name): isinstance(c, Cells) for name, c in self.controls.items()}
        tables = [text for text, is_table in captions.items() if is_table]
        settings = ", ".join(text for text, is_table in captions.items() if not is_table)
        at = f", shown at {settings}" if settings else ""
        return "\n\n".join([*tables, f"*Lab{at}. Run the cell to use its controls.*"])

    def _stages(self) -> Iterator[Any]:
        """Run the experiment. Yield its pictures, and None where it only reports progress."""
        chosen = {name: self.controls[name].values[w.index] for name, w in self.inputs.items()}
        for stage in self.stages(**chosen):
            if self.slow and isinstance(stage, Real):
                self.bar.value = stage
            yield None if isinstance(stage, Real) else stage
        if self.slow:
            self.bar.value = 1.0

    def _redraw(self) -> Iterator[float]:
        """Bring the picture up to date in short slices, yielding the seconds to wait between."""
        picture: Any = None
        drawn, due = None, 0.0
        for stage in self._stages():
            picture = stage or picture
            if picture is not drawn and time.monotonic() >= due:
                self._show(picture.sketch(self.painter))
                drawn, due = picture, time.monotonic() + REFRESH
            yield BREATH
        if picture is not drawn:
            self._show(picture.sketch(self.painter))
        yield BREATH if self.slow else REST
        encoding = picture.encode(self.painter)
        try:
            while True:
                next(encoding)
                yield BREATH
        except StopIteration as end:
            self._show(picture.bundle(end.value))

    def _show(self, bundle: Bundle) -> None:
        self.output.update(bundle[0], metadata=bundle[1], raw=True)

    def _start(self, _: Any = None) -> None:
        self.job = self._redraw()
        self._advance(self.job)

    def _advance(self, job: Iterator[float]) -> None:
        """Do one slice of `job`, unless a later move has replaced it."""
        if job is not self.job:
            return
        try:
            pause = next(job, None)
        except Exception:
            # Jupyter would send a callback's error to its log, which nobody reads.
            self._show(({"application/vnd.jupyter.stderr": traceback.format_exc()}, {}))
            pause = None
        if pause is not None:
            asyncio.get_running_loop().call_later(pause, self._advance, job)
        elif job is self.job:
            self._idle()

    def _idle(self) -> None:
        self.job = None
        if self.slow:
            self.button.description, self.button.icon = "Run", "play"

    def _stop(self, _: Any = None) -> None:
        self._idle()
        self.bar.value = 0.0

    def _run_or_stop(self, _: Any) -> None:
        running = self.job is not None
        self._stop()
        if not running:
            self.button.description, self.button.icon = "Stop", "stop"
            self._start()
