"""Every public call tells its arguments and its result, and has an example that runs."""

import doctest
import inspect
import linecache
import re

import pytest

import vfa_lib as vfa
from vfa_lib import labs, plots, reference

PUBLIC = {
    (part, name): getattr(module, name)
    for part, module in {"library": vfa, "plots": plots, "labs": labs}.items()
    for name in module.__all__
    if callable(getattr(module, name))
}
PUBLIC |= {("library", name): thing for name, thing in reference.results().items()}


@pytest.mark.parametrize(("part", "name"), PUBLIC)
def test_it_is_described_and_its_example_runs(part, name, tmp_path, monkeypatch):
    thing = PUBLIC[part, name]
    missing = re.findall(rf"(.*)\n *(?:>>> )?{reference.MISSING}", thing.__doc__)
    assert not missing, f"describe {missing} under [{name}] in vfa_lib/reference/{part}.toml"
    for argument in (name for name in inspect.signature(thing).parameters if name[0] != "_"):
        assert re.search(rf"(?m)^\**{argument}( : .*)?\n    \S", thing.__doc__), argument

    monkeypatch.chdir(tmp_path)
    code = "".join(line.source for line in doctest.DocTestParser().get_examples(thing.__doc__))
    file = f"<example of {part}.{name}>"
    monkeypatch.setitem(linecache.cache, file, (len(code), None, code.splitlines(True), file))
    with vfa.interpreted():
        exec(compile(code, file, "exec"), {"__name__": __name__})
    assert inspect.isclass(thing) or re.search(rf"\.{name}\(|@vfa\.{name}", code)


def test_options_are_spelled_out():
    parameters = inspect.signature(vfa.sarsa).parameters
    assert parameters["epsilon"].default == 0.1 and "episodes" in parameters
    assert "options" not in parameters and "epsilon" not in inspect.signature(vfa.td0).parameters
    assert inspect.getdoc(vfa.sarsa).startswith("Semi-gradient Sarsa")


def test_a_signature_is_shown_without_types():
    assert str(inspect.signature(vfa.lspi)).startswith("(data, x, *, ridge=None, ")


def test_every_result_class_is_found():
    listed = {name for name, table in reference.tables("library").items() if "Module" in table}
    assert set(reference.results()) == listed
