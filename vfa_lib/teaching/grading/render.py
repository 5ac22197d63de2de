"""Markdown, equations and pictures as HTML that needs no script and no network.

A student's own HTML is shown as text. Equations become MathML, which browsers draw themselves.
"""

import base64
import re
from collections.abc import Callable, Mapping
from html import escape, unescape
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

Bundle = Mapping[str, str]

PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
MOST_OUTPUT = 10_000
# The one tag that people need in a notebook, to set a picture's size.
IMG_TAG = re.compile(r"""<img\s[^<>]*?src=["']([^"'<>]+)["'][^<>]*>""")
# Jupyter's other spellings of $ $ and $$ $$.
BRACKETED_MATH = re.compile(r"\\\\\((.+?)\\\\\)|\\\\\[(.+?)\\\\\]", re.DOTALL)
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def markdown(text: str, find_picture: Callable[[str], Bundle] = lambda address: {}) -> str:
    return _MARKDOWN.render(IMG_TAG.sub(r"![](<\1>)", text), {"find_picture": find_picture})


def remark(text: str) -> str:
    """Text from a spreadsheet, where nobody sees a preview: alpha*delta*x keeps its stars."""
    return _REMARK.render(text)


def output(bundle: Bundle) -> str:
    """What a cell showed when the student saved it."""
    if picture := _picture(bundle, "A saved picture"):
        return picture
    if "text/markdown" in bundle:
        return markdown(bundle["text/markdown"][:MOST_OUTPUT])
    text = COLOUR_CODE.sub("", bundle.get("text/plain", ""))
    cut = "\n… (the notebook has the rest)" * (len(text) > MOST_OUTPUT)
    return f'<pre class="output">{escape(text[:MOST_OUTPUT])}{cut}</pre>' if text else ""


def _picture(bundle: Bundle, description: str) -> str:
    for kind in filter(bundle.__contains__, PICTURES):
        data = bundle[kind]
        data = base64.b64encode(data.encode()).decode() if "<" in data else "".join(data.split())
        return f'<img alt="{escape(description)}" src="data:{kind};base64,{escape(data)}">'
    return ""


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    address, description = tokens[index].attrs["src"], tokens[index].content
    inline = re.fullmatch(r"data:([\w/+]+);base64,(.*)", address)
    bundle = {inline[1]: inline[2]} if inline else env["find_picture"](unquote(address))
    missing = f"[A picture that was not handed in: {description} {unquote(address)[:200]}]"
    return _picture(bundle, description) or f"<mark>{escape(missing)}</mark>"


def _math(latex: str, block: bool) -> str:
    try:
        # The converter lines up only this one of the environments that mean the same.
        known = re.sub(r"\{(aligned|align|eqnarray\*?|gather\*?)\}", "{align*}", latex)
        # It gives a letter its font only in braces.
        known = re.sub(r"(\\math[a-z]+) +(\w)", r"\1{\2}", known)
        math = convert_to_element(known, display="block" if block else "inline")
    except Exception:  # It has a dozen errors, with no common base.
        return f"<code>{escape(latex)}</code>"
    # Its own serialiser would let the HTML in a \text{} through.
    for element in math.iter():
        element.text = element.text and unescape(element.text)
        for attribute in "href", "style", "class", "src":
            element.attrib.pop(attribute, None)
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)


def _bracketed_math(state: Any, silent: bool) -> bool:
    found = BRACKETED_MATH.match(state.src, state.pos, state.posMax)
    if found:
        state.pos = found.end()
        if not silent:
            kind = "math_inline" if found[1] else "math_inline_double"
            state.push(kind, "math", 0).content = found[1] or found[2]
    return bool(found)


def _with_math(parser: MarkdownIt) -> MarkdownIt:
    parser.inline.ruler.before("escape", "bracketed_math", _bracketed_math)
    return parser.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda latex, options: _math(latex, options["display_mode"]),
    ).use(amsmath_plugin, renderer=lambda latex: _math(latex, block=True))


_MARKDOWN = _with_math(MarkdownIt("js-default"))
_MARKDOWN.add_render_rule("image", _image)
_REMARK = _with_math(MarkdownIt("zero", {"breaks": True}))
_REMARK.enable(["newline", "escape", "backticks", "fence"])
