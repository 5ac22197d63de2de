"""Logs as people have them: columns, with `terminated` and `truncated`, and perhaps blanks."""

import itertools
from typing import Any

import numpy as np

from .. import validate
from .transitions import Transitions

NAMES = ("state", "reward", "terminated", "truncated", "next_state", "action", "ratio", "episode")


def from_log(log: Any = None, *, gamma: float, **columns: Any) -> Transitions:
    """Transitions from a DataFrame or a dict of columns, with a row for each step.

    It reads `state`, `reward`, `terminated` and `truncated`, and if they are there `next_state`,
    `action`, `ratio` and `episode`. A keyword gives a column's name in `log`, several names for a
    continuous state, or the values themselves; None leaves a column out.

    Without `next_state`, S′ is the state of the episode's next row. A step that is cut short with
    no S′ cannot be learned from, so it is left out, and the episode ends one step earlier.
    """
    validate.nothing_else("from_log", {k: v for k, v in columns.items() if k not in NAMES})
    log = {} if log is None else log
    if not hasattr(log, "keys"):
        raise ValueError(f"log must be a DataFrame or a dict of columns, got {type(log).__name__}.")
    found = {name: _find(log, name, columns.get(name, _usual(log, name))) for name in NAMES}
    in_order = found["next_state"] is None
    for name in NAMES[: 4 if in_order and found["episode"] is None else 3]:
        if found[name] is None:
            never = f", or {name}=False if no step is" * name.endswith("ated")
            raise ValueError(f"{name} is not among the columns {list(log)}. Give {name}={never}.")

    state = validate.array("state", found["state"], ("steps",), ("steps", "dimensions"))
    n = len(state)
    terminated, truncated = (_flags(name, found[name], n) for name in ("terminated", "truncated"))
    last = terminated | truncated | _episode_ends(found["episode"], n, in_order)
    next_state = np.roll(state, -1, axis=0) if in_order else found["next_state"]
    if next_state.shape != state.shape:
        raise ValueError(f"next_state must have shape {state.shape}, got {next_state.shape}.")
    unknown = last if in_order else last & np.isnan(next_state).reshape(n, -1).any(axis=1)
    if not (kept := terminated | ~unknown).any():
        raise ValueError("log has no step that terminates or whose next state is known.")
    last[-1] = truncated[-1]  # if not, its episode may go on in a later log
    data = Transitions(
        state=state,
        reward=found["reward"],
        discount=1.0 * ~terminated,
        next_state=np.where(unknown, state.T, next_state.T).T,  # these are not used, or not kept
        last=last,
        action=found["action"],
        ratio=found["ratio"],
    )
    return data[kept].with_gamma(gamma)


def _usual(log: Any, name: str) -> Any:
    """The column of that name, or else name_0, name_1, … as `to_pandas` writes a state."""
    numbered = itertools.takewhile(log.__contains__, (f"{name}_{j}" for j in itertools.count()))
    return name if name in log else list(numbered) or None


def _find(log: Any, name: str, given: Any) -> Any:
    """An array, with NaN for blanks."""
    if isinstance(given, list | tuple) and given and all(isinstance(each, str) for each in given):
        if name != "episode":
            return np.column_stack([_find(log, each, each) for each in given])
    elif isinstance(given, str):
        if given not in log:
            raise ValueError(f"{given!r} is not among the columns {list(log)}.")
        given = log[given]
    if given is None or name == "episode":
        return given
    if isinstance(given, list | tuple) or getattr(given, "dtype", None) == np.dtype(object):
        # A cell may hold a whole observation, or nothing.
        blank = given.isna() if hasattr(given, "isna") else [cell is None for cell in given]
        cells = [None if b else cell for cell, b in zip(given, blank, strict=True)]
        nothing = np.full(next((np.shape(c) for c in cells if c is not None), ()), np.nan)
        given = [nothing if cell is None else cell for cell in cells]
    return validate.numbers(name, given)


def _flags(name: str, column: Any, n: int) -> np.ndarray:
    return np.full(n, column is not None and validate.indices(name, column, 2, (n,), ()), bool)


def _episode_ends(episode: Any, n: int, in_order: bool) -> np.ndarray:
    """The rows after which the episode's label changes, and the last of all."""
    labels = np.zeros(n) if episode is None else np.asarray(episode)
    if labels.shape != (n,) or (hasattr(episode, "isna") and episode.isna().any()):
        raise ValueError(f"episode must have a label for each of the {n:,} rows.")
    ends = np.append(labels[1:] != labels[:-1], True)
    if in_order and len(set(labels[ends].tolist())) < ends.sum():
        raise ValueError(
            "Without next_state, each episode's rows must be together and in order. "
            "Sort the log by episode and time."
        )
    return ends
