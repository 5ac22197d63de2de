"""Setting up an Agent for a few runs, and reading their results out of it."""

from typing import Any

import numpy as np

from .. import validate
from ..approximators.action_values import ActionValues
from . import outer
from .agent import RUN, Agent, Call, PythonCall
from .as_vectors import SPARE
from .calls import Way, caller
from .divergence import Limit
from .machine import tables
from .machine.interrupts import Pace
from .machine.lanes import aligned_zeros
from .rules import Rule

PROGRESS = ("t", "done", "largest_reward", "steps", "episode", "total_reward")


class Retry(Exception):
    """The rule could not be run this way. The cause says why."""


class Group:
    """Runs that start from w0, and keep snapshots at the `times` of each."""

    def __init__(
        self,
        rule: Rule,
        way: Way,
        q_hat: ActionValues,
        w0: np.ndarray,
        limit: Limit,
        times: list[np.ndarray],
        spare_rows: int,
    ) -> None:
        self.rule, self.way, self.q_hat, self.times = rule, way, q_hat, times
        k, d, most = len(times), q_hat.d, max(map(len, times))
        pairs, self.finder = tables.pairs(q_hat, spare_rows)
        first, afresh = self._lay_out(w0)
        self.pasts: dict[int, Any] = {}
        memory = aligned_zeros((k, len(first)))
        memory[:] = first
        self.runs = np.zeros(k, RUN)
        self.runs["begins"] = self.runs["scale"] = self.runs["taken"] = 1
        at, snapshots = np.full((k, most + 1), -1), np.empty((k, most + -(-8 // d), d))
        for row, each in zip(at, times, strict=True):
            row[: len(each)] = each
        snapshots[:, 0], self.runs["due"] = w0, at[:, 1]
        self.call = (PythonCall if way is Way.PYTHON else Call)(
            self.attempt(caller, rule, way),
            tuple(rule.settings.values()),
            tuple(self.places[name] for name in ("w", *rule.kept)),
        )
        self.agent = Agent(
            rule.n * rule.looks_ahead,
            pairs,
            self.runs,
            memory,
            tables.padded(d),
            pairs.table.width if isinstance(pairs.table, tables.Dense) and d <= tables.FEW else (),
            first[afresh:],
            self._lazy(pairs.table) if way is Way.LAZY else None,
            aligned_zeros(0 if q_hat.linear else SPARE * tables.padded(d)),
            np.zeros((k + 1, q_hat.n_actions)),
            limit,
            at,
            snapshots,
        )
        self._last_read: list[Any] = [(-1, {})] * k  # reading a matrix may be much work
        quick = way in (Way.LAZY, Way.VECTORS)
        self.pace = Pace(max(1, 2**18 // (k * len(first))) if quick else 1)

    def attempt(self, call: Any, *args: Any) -> Any:
        """Make a call that compiles or runs the rule."""
        try:
            return call(*args)
        except Exception as error:
            if self.way is Way.PYTHON:
                raise
            raise Retry from error

    def resume(self, k: int, past: Any) -> None:
        """Put run k where an earlier one stopped."""
        run, memory = self.runs[k : k + 1], self.agent.memory[k]
        self.agent.snapshots[k, 0], self.pasts[k] = past.w, past
        for name, part in self._parts(past.w, past.kept).items():
            memory[self.places[name] :][: part.size] = part.ravel()
        for name in PROGRESS:
            run[name] = past.progress[name]
        if self.way is Way.LAZY and not run["n_live"]:
            _, live, listed = self.agent.lazy
            run["n_live"], live[k], listed[k] = live.shape[1] - 1, np.arange(live.shape[1]), 1

    def follow_on(self, k: int, state: Any) -> None:
        """If run k's data goes on with the episode that its earlier part cut, so do its traces."""
        past = self.pasts.get(k)
        if (
            past
            and not self.rule.looks_ahead
            and np.array_equal(past.progress.get("cut_at"), state)
        ):
            self.runs["begins"][k] = 0

    def results(self, last_states: Any) -> list[dict[str, Any]]:
        """The fields of each one's Run."""
        memory, d, found = self.agent.memory, self.q_hat.d, []
        kept, w = [self.kept(k) for k in range(len(memory))], memory[:, :d].copy()
        if self.way is Way.LAZY:
            with np.errstate(all="ignore"):
                w += self.runs["owed"][:, None] * memory[:, self.places["E"] :][:, :d]
        largest = self._largest_values(w, last_states)
        columns = (self.runs[name].tolist() for name in ("t", "taken", "diverged_at"))
        for k, (t, taken, diverged_at) in enumerate(zip(*columns, strict=True)):
            snapshots = self.agent.snapshots[k, : len(self.times[k])]
            allowed = self.agent.limit.allows(largest[k], self.runs["largest_reward"][k], t)
            if taken == len(snapshots) and not allowed:  # the very last updates have done it
                taken, diverged_at = taken - 1, t
            snapshots[taken:] = np.nan
            found.append(
                {"method": self.rule.method, "w": w[k], "snapshots": snapshots}
                | {"at": self.times[k], "diverged_at": diverged_at or None}
                | {"kept": kept[k], "ran_on": self.way.value}
                | {"progress": {name: self.runs[name][k].item() for name in PROGRESS}}
            )
        return found

    def kept(self, k: Any) -> dict[str, np.ndarray]:
        """A copy of all that run k keeps, besides w."""
        x, d, t = self.q_hat.x, self.q_hat.d, self.runs["t"][k]
        if self._last_read[k][0] == t and not self.runs["diverged_at"][k]:
            return self._last_read[k][1]
        found: dict[str, np.ndarray] = {}
        self._last_read[k] = t, found
        for name, each in self.rule.kept.items():
            memory = self.agent.memory[k, self.places[name] :]
            if each.axes == 2 and self.way is Way.VECTORS:
                found[name] = outer.settled(memory, d, x, self.agent.q_hat.table).copy()
            else:
                found[name] = memory[: d**each.axes].reshape((d,) * each.axes).copy()
        if self.way is Way.LAZY:
            with np.errstate(all="ignore"):
                found["E"] *= self.runs["scale"][k]
        return found

    def set_weights(self, k: Any, w: Any) -> None:
        """Make w the weights of run k, and its latest snapshot."""
        if (w := validate.numbers("solve's result", w)).shape != (d := self.q_hat.d,):
            raise ValueError(f"solve must return the {d} weights, got shape {w.shape}.")
        self.agent.memory[k, :d] = self.agent.snapshots[k, self.runs["taken"][k] - 1] = w
        self.runs["owed"][k] = 0

    def _lay_out(self, w0: np.ndarray) -> tuple[np.ndarray, int]:
        """A run's memory at the start, and from where on an episode renews it."""
        kept, d = self.rule.kept, len(w0)
        renewed = [name for name in kept if kept[name].per_episode]
        if self.way is Way.LAZY:
            renewed.remove("E")
        order = [name for name in kept if name not in renewed] + renewed
        parts = self._parts(w0, {name: kept[name].first(name, d) for name in order})
        sizes = [tables.room_for(part.size) if part.ndim else 8 for part in parts.values()]
        starts = np.cumsum([0, *sizes]).tolist()
        self.places, first = dict(zip(parts, starts, strict=False)), np.zeros(starts[-1])
        for part, start in zip(parts.values(), starts, strict=False):
            first[start : start + part.size] = part.ravel()
        return first, starts[len(parts) - len(renewed)]

    def _parts(self, w: np.ndarray, kept: dict[str, Any]) -> dict[str, np.ndarray]:
        """These arrays, as the memory holds them."""
        parts = {"w": w} | {name: np.asarray(part) for name, part in kept.items()}
        for name in self.rule.matrices if self.way is Way.VECTORS else ():
            parts[name] = outer.laid_out(parts[name], self.rule.waiting.get(name, 0))
        return parts

    def _lazy(self, table: Any) -> tuple[int, np.ndarray, np.ndarray]:
        lanes = tables.padded(self.q_hat.d) // 8
        live, listed = np.zeros((2, len(self.runs), lanes + 1), np.uint32)
        if isinstance(table, tables.Windows):  # they are few, and to list them would cost more
            live[:, :lanes], listed[:], self.runs["n_live"] = np.arange(lanes), 2, lanes
        return self.places["E"], live, listed

    def _largest_values(self, w: np.ndarray, last_states: Any) -> list[float]:
        """Of all finite states, or of the continuous one that each run was last in."""
        if self.q_hat.n_states:
            return np.abs(self.q_hat(w)).max(axis=(1, 2)).tolist()
        each = np.abs(self.q_hat(w, last_states)).max(axis=2).diagonal()
        return np.where(np.isfinite(w).all(axis=1), each, np.inf).tolist()
