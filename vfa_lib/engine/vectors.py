"""The vectors that a compiled rule is handed, whose operators are loops that allocate nothing.

`alpha * delta * x` only notes what to multiply. The work is done when `+=` or `@` takes it. That
differs from NumPy if a vector changes in between, so each has a counter of its changes, and a note
that is out of date raises NeedsArrays. Where it never is, LLVM removes the counters.

A rule that uses any other operation does not compile with these, and gets ordinary arrays.
"""

import operator
from typing import Any

from .machine import tables
from .machine.hints import short_loop
from .machine.jit import helper
from .machine.kinds import NUMBER, define, kind
from .machine.lanes import load, store
from .machine.pointers import at

Vector = kind("Vector", "entries", "n", "changes")  # n is a whole number of lanes
Feature = kind("Feature", "step", "s", "a", "changes")  # x(s, a), which is read from its table
Scaled = kind("Scaled", "c", "v", "changes", "expires")  # c·v, until v.changes passes `expires`
Sum = kind("Sum", "left", "right", "changes")
Where = kind("Where", "x", "of_ones", "of_zeros")  # a comparison of x with a number
# See lazy.py. With binary features, w and E come as this pair.
LazyWeights = kind("LazyWeights", "lazy", "changes")
LazyTrace = kind("LazyTrace", "lazy", "changes")

STORED = (Vector, LazyWeights, LazyTrace)
PLAIN = (*STORED, Feature, Sum)
ANY = (*PLAIN, Scaled)


class NeedsArrays(Exception):
    """These vectors cannot give NumPy's answer to what the rule does."""


def dot(a: Any, b: Any) -> Any:
    """aᵀb, where a is stored."""


def add(target: Any, c: float, v: Any) -> None:
    """target += c·v"""


def product(stored: Any, q_hat: Any, s: int, a: int) -> Any:
    """q̂(s, a) with `stored` for the weights."""


@helper
def value(step: Any, s: int, a: int, w: Any) -> float:
    """q̂(s, a, w). The loop has found some of these already, at the weights that it handed over."""
    if w.changes[0] == 0:  # only w's counter starts at 0
        if s == step.s and a == step.a:
            return step.value
        if s == step.s_next:
            return step.q_next[a]
    return product(w, step.q_hat, s, a)


# Building an expression.


@define(operator.mul, NUMBER, PLAIN)
def _times(c: Any, v: Any) -> Any:
    return Scaled((c * 1.0, v, v.changes, v.changes[0]))


@define(operator.mul, NUMBER, Scaled)
def _times_again(c: Any, v: Any) -> Any:
    return Scaled((c * v.c, v.v, v.changes, v.expires))


define(operator.mul, ANY, NUMBER)(lambda v, c: c * v)
define(operator.truediv, ANY, NUMBER)(lambda v, c: (1 / c) * v)
define(operator.neg, ANY)(lambda v: -1.0 * v)
define(operator.add, ANY, ANY)(lambda a, b: Sum((1.0 * a, 1.0 * b, a.changes)))
define(operator.sub, ANY, ANY)(lambda a, b: Sum((1.0 * a, -1.0 * b, a.changes)))


# Taking it apart.


@define(dot, STORED, Scaled)
def _dot_scaled(a: Any, b: Any) -> float:
    if b.changes[0] > b.expires:
        raise NeedsArrays
    return b.c * dot(a, b.v)


@define(add, STORED, NUMBER, Scaled)
def _add_scaled(target: Any, c: float, v: Any) -> None:
    if v.changes[0] > v.expires:
        raise NeedsArrays
    add(target, c * v.c, v.v)


@define(add, STORED, NUMBER, Sum)
def _add_sum(target: Any, c: float, v: Any) -> None:
    add(target, c, v.left)
    target.changes[0] += 1
    add(target, c, v.right)


@define(operator.iadd, STORED, ANY)
def _plus_equals(target: Any, v: Any) -> Any:
    add(target, 1.0, v)
    target.changes[0] += 1
    return target


@define(operator.isub, STORED, ANY)
def _minus_equals(target: Any, v: Any) -> Any:
    add(target, -1.0, v)
    target.changes[0] += 1
    return target


define(dot, STORED, Sum)(lambda a, b: dot(a, b.left) + dot(a, b.right))
define(operator.matmul, STORED, Feature)(lambda a, b: value(b.step, b.s, b.a, a))
define(dot, STORED, Feature)(lambda a, b: value(b.step, b.s, b.a, a))
define(operator.matmul, STORED, (Vector, Scaled, Sum))(lambda a, b: dot(a, b))
define(operator.matmul, (Feature, Scaled, Sum), STORED)(lambda a, b: b @ a)


# The loops, for a vector that is stored as it is.

define(dot, Vector, Vector)(lambda a, b: tables.dot(a.entries, b.entries, a.n))
define(add, Vector, NUMBER, Vector)(lambda a, c, b: tables.add(a.entries, c, b.entries, a.n))
define(product, Vector, ..., int, int)(lambda w, q_hat, s, a: q_hat.value(w.entries, s, a))


@define(add, Vector, NUMBER, Feature)
def _add_feature(target: Any, c: float, x: Any) -> None:
    first, row = x.step.q_hat.locate(x.s, x.a)
    x.step.q_hat.table.add(at(target.entries, first), c, row)


@define(operator.imul, Vector, NUMBER)
def _times_equals(target: Any, c: Any) -> Any:
    target.changes[0] += 1
    factor = c * 1.0
    if factor != 1:  # as ρ is, on-policy
        entries, i = target.entries, tables.FEW
        store(entries, 0, factor * load(entries, 0))
        store(entries, 8, factor * load(entries, 8))
        while i != target.n:
            store(entries, i, factor * load(entries, i))
            i += 8
            short_loop(i)
    return target


@define(operator.itruediv, STORED, NUMBER)
def _divide_equals(target: Any, c: Any) -> Any:
    target *= 1 / c
    return target


def _comparison(compare: Any) -> None:
    @define(compare, Feature, NUMBER)
    def where(x: Any, c: Any) -> Any:
        return Where((x, compare(1.0, c * 1.0), compare(0.0, c * 1.0)))


for _each in (operator.eq, operator.ne, operator.gt):
    _comparison(_each)
