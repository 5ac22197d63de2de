"""Ten times the work for a notebook that is otherwise unchanged."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import vfa_lib as vfa
from vfa_lib.labs import batch_cells, control_cells, prediction_cells
from vfa_lib.plots import layout

TIMES = 10


def enlarge() -> None:
    """Multiply the `steps` and `episodes` that a notebook and its labs ask the library for.

    Only their names for a function are replaced. The library's calls to itself use others, so
    nothing is multiplied twice. A learner that is given data grows with the data.
    """
    for name in vfa.__all__:
        function = getattr(vfa, name)
        # A sweep only hands its settings on, to an experiment that makes the calls.
        if inspect.isfunction(function) and function is not vfa.sweep:
            longer = _longer(function)
            for module in vfa, prediction_cells, control_cells, batch_cells:
                if getattr(module, name, None) is function:
                    setattr(module, name, longer)
    # Otherwise data[:2000] and data.episodes(5) would cut the data back to its usual size.
    for name in "__getitem__", "episodes":
        setattr(vfa.Transitions, name, _wider(getattr(vfa.Transitions, name)))
    layout.MOST_FRAMES *= TIMES  # a longer drive makes a longer film


def _longer(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **settings: Any) -> Any:
        sizes = {unit: _more(settings[unit]) for unit in ("steps", "episodes") if unit in settings}
        return function(*args, **settings | sizes)

    return call


def _wider(cut: Callable[..., Any]) -> Callable[..., Any]:
    def call(data: vfa.Transitions, *bounds: Any) -> Any:
        by_library = sys._getframe(1).f_globals["__name__"].startswith("vfa_lib.")
        return cut(data, *(bounds if by_library else map(_more, bounds)))

    return call


def _more(size: Any) -> Any:
    if isinstance(size, slice):
        return slice(_more(size.start), _more(size.stop), size.step)
    return None if size is None else TIMES * size
