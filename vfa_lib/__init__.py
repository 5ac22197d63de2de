"""Value function approximation: problems, approximators, learners and exact answers.

The names are listed in __init__.pyi. Each is imported when first used, so that the `vfa` command
does not wait for Numba.
"""

from typing import Any

import lazy_loader

from . import reference

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    thing = globals()[name] = _load(name)
    reference.describe_all("library", {name: thing} | reference.results())
    return thing
