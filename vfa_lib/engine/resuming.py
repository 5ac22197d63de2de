"""Going on with runs from where they stopped."""

from typing import Any

import numpy as np

from .. import validate
from .results import Run
from .rules import Rule


def pasts_of(resume: Any, rule: Rule, d: int, unit: str | list[str]) -> list[Run]:
    """Check the argument called `resume`: a run, or a list of them, which count in these units."""
    pasts = list(resume) if isinstance(resume, list | tuple) else [resume]
    units = unit if isinstance(unit, list) else [unit] * len(pasts)
    if len(pasts) != len(units) or not pasts:
        raise ValueError(f"resume must have a run for each one to go on with, got {len(pasts)}.")
    for past, counted in zip(pasts, units, strict=True):
        validate.instance("resume", past, Run, "a result of the same call")
        if past.diverged or getattr(past, "stuck", False):
            raise ValueError(f"resume needs a run that can go on, got {past}.")
        alike = past.kept.keys() == rule.kept.keys() and ("generator" in past.progress) == rule.acts
        if not (alike and past.progress):
            raise ValueError(f"{rule.method} cannot resume this run of {past.method}.")
        if past.unit != counted:
            raise ValueError(f"resume counted {past.unit}, so it cannot go on in {counted}.")
        validate.array("resume's weights", past.w, (d,))
        for name, kept in rule.kept.items():
            kept._replace(start=past.kept[name]).first(f"resume's {name}", d)
    return pasts


def joined(past: Run | None, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a run, with the history of its earlier part before its own."""
    if past is None:
        return fields
    names = ("at", "snapshots", "total_reward")
    return fields | {
        name: np.concatenate([getattr(past, name), fields[name][1:]])
        for name in names
        if name in fields
    }
