"""Which settings of a lab the site records: those that its text names, then a coarse grid."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from numbers import Real
from typing import Any

from vfa_lib.labs import Control, steps

Settings = tuple[int, ...]  # a position in each control
Controls = dict[str, Control]

QUESTION = re.compile(r"<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?(?:e-?\d+)?")
WORDS = dict(one=1, two=2, three=3, four=4, five=5, ten=10, twenty=20, fifty=50)
STOPS = {1: 40, 2: 10}  # of a slider, by how many controls its lab has
FEWEST_STOPS, SHORT = 5, 8  # a short slider keeps all its stops


def numbers(text: str) -> list[float]:
    """The numbers in some prose, in figures or in words."""
    figures = [float(found.replace(",", "")) for found in NUMBER.findall(text.replace("−", "-"))]
    return figures + [WORDS[word] for word in re.findall(r"\w+", text.lower()) if word in WORDS]


def _says(text: str, phrase: str) -> bool:
    ending = r"\w{0,3}" if len(phrase) > 3 else ""
    stem = re.escape(phrase.removesuffix("s") if ending else phrase)
    return bool(re.search(rf"(?<!\w){stem}{ending}(?!\w)", text, re.IGNORECASE))


def _takes(control: Any, value: float) -> bool:
    if value in control.values:
        return control.kind != "switch"
    between = getattr(control, "between", "")
    fits = between == "number" or (between and value == round(value))
    return bool(fits and control.values[0] < value < control.values[-1])


def asked(controls: Controls, prose: str) -> list[dict[str, list[Any]]]:
    """For each question in `prose`, the values that it may mean for each control.

    A number is for the controls that the question names and that can take it, or else for any that
    list it. Reading too much into a question only costs a picture.
    """
    questions = []
    for question, answer in QUESTION.findall(prose):
        named = [
            name
            for name, control in controls.items()
            if _says(question, control.title(name).split()[0]) or _says(question, name)
        ]
        values: dict[str, list[Any]] = {name: [] for name in controls}
        for value in numbers(question):
            meant = [name for name in named if _takes(controls[name], value)]
            for name in meant or [n for n, c in controls.items() if value in c.values]:
                values[name] += [value] * _takes(controls[name], value)
        for name, control in controls.items():
            if control.kind == "switch" or (name in named and control.kind == "choice"):
                values[name] += control.values if name in named else []
            elif name in named and not values[name]:  # "raise γ until…": the answer says how far
                found = [value for value in numbers(answer) if _takes(control, value)]
                values[name] += [*control.extremes, *found[:3]]
            pairs = zip(control.values, control.texts, strict=True)
            words = [(value, text) for value, text in pairs if re.search("[a-zA-Z]{2}", text)]
            values[name] += [v for v, text in words if _says(question, text) and v is not True]
        questions.append(values)
    return questions


def _widened(control: Any, values: list[Any]) -> Control:
    """A slider with a stop at each of `values`, where in Jupyter they would be typed."""
    if not getattr(control, "between", ""):
        return control
    stops = sorted({*control.values, *map(type(control.default), values)})
    return steps(stops, control.default, label=control.label)


def _position(control: Control, value: Any) -> int:
    same = (v is value or (isinstance(v, Real) and v == value) for v in control.values)
    return list(same).index(True)


def _stops(control: Control, named: list[int], count: int) -> list[int]:
    """Positions, the most wanted first: the default, those named, the ends, then the gaps."""
    size = len(control.values)
    stops = list(dict.fromkeys([control.start, *named, 0, size - 1]))
    while len(stops) < (min(count, size) if control.kind == "slider" and size > SHORT else size):
        low, high = max(pairwise(sorted(stops)), key=lambda gap: gap[1] - gap[0])
        stops.append((low + high) // 2)
    return stops


def _grid(stops: list[list[int]]) -> Iterator[Settings]:
    """Every combination: one control off its default, then two, and so on; coarse before fine."""
    for count in range(1, len(stops) + 1):
        ranks = [
            rank
            for moved in combinations(range(len(stops)), count)
            for rank in product(
                *(range(1, len(s)) if i in moved else [0] for i, s in enumerate(stops))
            )
        ]
        for rank in sorted(ranks, key=max):
            yield tuple(positions[k] for positions, k in zip(stops, rank, strict=True))


def plan(controls: Controls, prose: str) -> tuple[Controls, list[Settings], Iterator[Settings]]:
    """Return the controls to record, the settings that must be, and more in order of worth.

    The first that must be is the default. The others are what `prose` asks for, and every button.
    """
    questions = asked(controls, prose)
    wide = {n: _widened(c, [v for q in questions for v in q[n]]) for n, c in controls.items()}
    start = tuple(control.start for control in wide.values())
    needed = [start]
    for values in questions:
        needed += product(
            *([c.start, *(_position(c, v) for v in values[n])] for n, c in wide.items())
        )
    for i, control in enumerate(wide.values()):
        size = len(control.values)
        for k in (0, size - 1) if control.kind == "slider" else range(size):
            needed.append((*start[:i], k, *start[i + 1 :]))
    count = STOPS.get(len(wide), FEWEST_STOPS)
    stops = [_stops(c, [s[i] for s in needed], count) for i, c in enumerate(wide.values())]
    return wide, list(dict.fromkeys(needed)), (s for s in _grid(stops) if s not in needed)
