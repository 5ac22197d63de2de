"""What a saved notebook keeps of a lab: a picture, its settings, and how to wake it."""

import re

from ..plots.raster import Bundle

WAKE = "choose Run → Run All Cells."
# With its kernel gone, JupyterLab would put an error where the widget was.
STYLE = """<style>
.jp-OutputArea:has(.vfa-saved) .jp-OutputArea-output.lm-Panel:not(:has(*)) { display: none }
</style>"""
CAPTION = re.compile(r'<div class="vfa-caption">.*?</div>', re.DOTALL)


def output(name: str, tables: list[str], settings: list[str], picture: Bundle | None) -> Bundle:
    """Return the output that stands under a lab's widget, which hides it by its class `name`.

    `tables` and `settings` are HTML. Caption and picture are one output, so they always agree.
    """
    data, metadata = picture or ({"text/html": ""}, {})
    at = f", shown at {', '.join(settings)}" if settings and picture else ""
    words = f"Lab{at}. To use its controls in Jupyter, {WAKE}"
    caption = f'<div class="vfa-caption">{"".join(tables)}<p><em>{words}</em></p></div>'
    page = f'{STYLE}<div class="vfa-saved {name}">{caption}{data["text/html"]}</div>'
    return data | {"text/html": page}, metadata
