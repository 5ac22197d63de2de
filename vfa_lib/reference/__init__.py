"""Completes each public docstring with its arguments, its result and an example.

The text is in the TOML files here, so that what many calls share is written once and the learners
stay short. A call's table describes its own arguments. For the rest it looks in the tables that it
is `Like`, and then in `any`. An example starts with whichever lines of `given` it needs.
"""

import functools
import inspect
import re
import sys
import textwrap
import tomllib
import typing
from importlib.resources import files
from typing import Any

MISSING = "Not described."
_done: set[Any] = set()


@functools.cache
def tables(part: str) -> dict[str, Any]:
    """The text for "library", "plots" or "labs"."""
    return tomllib.loads(files(__package__).joinpath(f"{part}.toml").read_text("utf-8"))


def _look_up(part: str, name: str, key: str) -> str:
    own = tables(part).get(name, {})
    for table in own, *(tables(part)[like] for like in own.get("Like", [])), tables(part)["any"]:
        if key in table:
            return table[key]
    return MISSING


def example(part: str, name: str) -> str:
    """A whole program that uses `name`."""
    code = _look_up(part, name, "Example").strip()
    given = tables("library")["given"] | tables(part).get("given", {})
    for word, line in reversed(given.items()):  # each line needs only those above it
        if re.search(rf"(?<![\w.\"]){word}\b(?! ?=[^=])", code):
            code = f"{line}\n{code}"
    return code


def _plain_signature(function: Any) -> inspect.Signature:
    """Without the types, which the text explains, and with what `**options: Unpack[...]` means."""
    parameters = list(inspect.signature(function).parameters.values())
    if parameters and typing.get_origin(parameters[-1].annotation) is typing.Unpack:
        (options,) = typing.get_args(parameters.pop().annotation)
        module = sys.modules[options.__module__]  # it is named after the call that takes them
        taken = inspect.signature(getattr(module, module.__name__.rpartition(".")[2])).parameters
        parameters += [p for name, p in taken.items() if name in options.__annotations__]
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def _arguments(part: str, name: str, thing: Any) -> str:
    entries = []
    for argument in inspect.signature(thing).parameters.values():
        if argument.name[0] == "_":
            continue
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(argument.kind.name, "")
        default = argument.default
        is_plain = isinstance(default, int | float | str | tuple) and default not in ("", ())
        heading = stars + argument.name + (f" : default {default!r}" if is_plain else "")
        entries.append(f"{heading}\n{_indented(_look_up(part, name, argument.name))}")
    return "\n".join(entries)


def _indented(text: str) -> str:
    return textwrap.fill(text, 80, initial_indent="    ", subsequent_indent="    ")


def describe(part: str, name: str, thing: Any) -> None:
    """Add the sections to the docstring of a function or a class, once."""
    if thing in _done:
        return
    _done.add(thing)
    if inspect.isfunction(thing):
        thing.__signature__ = _plain_signature(thing)  # type: ignore[attr-defined]
    sections = {"Parameters": _arguments(part, name, thing)}
    if not inspect.isclass(thing):
        kind, _, meaning = _look_up(part, name, "Returns").partition(": ")
        sections["Returns"] = f"{kind}\n{_indented(meaning)}".rstrip()
    lines = example(part, name).splitlines()
    sections["Examples"] = "\n".join(
        ("... " if s[:1] in " )" or above[:1] == "@" else ">>> ") + s
        for above, s in zip(["", *lines], lines, strict=False)
    )
    added = [f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text]
    thing.__doc__ = "\n\n".join([inspect.cleandoc(thing.__doc__ or ""), *added])


def describe_all(part: str, names: dict[str, Any]) -> None:
    """Describe every public function and class among a package's `names`."""
    for name, thing in names.items():
        if name[0] != "_" and callable(thing):
            describe(part, name, thing)


def results() -> dict[str, Any]:
    """The classes that calls return but the package does not export, of those now imported."""
    homes = {name: t["Module"] for name, t in tables("library").items() if "Module" in t}
    found = {n: getattr(sys.modules.get(f"vfa_lib.{home}"), n, None) for n, home in homes.items()}
    return {name: thing for name, thing in found.items() if thing}
