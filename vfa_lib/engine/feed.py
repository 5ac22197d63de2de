"""Feeding the runs of a group with their data, a block at a time."""

from typing import Any

import numpy as np

from ..experience.data import Data, as_rows
from ..experience.sampling import BLOCK, NEVER, Stream
from .group import Group
from .machine.lanes import aligned_empty
from .machine.tables import fill_rows, pairs
from .tape import Tapes

TABLE = 250_000  # numbers in the features of a group's continuous states, so as to fit the cache


def block_size(x: Any, runs: int) -> int:
    """How many steps each of some runs is given at a time."""
    if x.n_states:
        return BLOCK // min(2, runs)
    return max(1, min(BLOCK // 4, TABLE // (runs * x.inputs.width)))


class Feed:
    """Puts each run's next block on its tape. `held` has the block that each is at."""

    def __init__(self, group: Group, datasets: list[Data]) -> None:
        self.group, self.tapes, x = group, Tapes(len(datasets)), group.q_hat.x
        names = "i", "stop", "end", "diverged_at", "largest_reward"
        self.columns = [group.runs[name] for name in names]  # which are slow to look up
        self.held: dict[int, Any] = {}
        self.sources = {
            k: data.blocks(
                block_size(x, len(datasets)) if x.n_dims or isinstance(data, Stream) else NEVER,
                group.rule.looks_ahead,
            )
            for k, data in enumerate(datasets)
        }

    def refill(self) -> bool:
        """Give a block to each run that has used up its own. Say if any run is left."""
        group, continuous = self.group, self.group.q_hat.n_dims
        i, stop, end, diverged_at, largest = self.columns
        for k in [k for k in self.sources if i[k] == stop[k]]:
            if diverged_at[k] or (block := next(self.sources[k], None)) is None:
                del self.sources[k]
                continue
            if continuous:
                self._make_room(k, 2 * len(block))
            if k in group.pasts and k not in self.held:
                group.follow_on(k, block.steps.state[0])
            self.held[k], i[k], stop[k], end[k] = block, 0, len(block), -1
            largest[k] = max(largest[k], block.largest_reward)
            self._load(k, self._room_for_returns(k, block))
        return bool(self.sources)

    def close(self) -> None:
        """Let go of the streams, one of which may be holding a user's problem."""
        self.sources.clear()

    def _room_for_returns(self, k: int, block: Any) -> np.ndarray:
        G, width = self.tapes.tapes[k].G, self.group.width
        longest = (len(block) if width == 1 else block.lengths.max()) if self.group.rule.G else 0
        return G if len(G) > longest * width else aligned_empty(longest * width + 1)

    def _make_room(self, k: int, rows: int) -> None:
        group, n = self.group, len(self.group.runs)
        grows = rows * n > group.agent.q_hat.n_states  # for a long episode
        for each in (self.held if grows else {k} & self.held.keys()) if group.rule.waiting else ():
            group.kept(each)  # which settles its matrices, before their rows are used again
        if grows:
            q_hat, group.finder = pairs(group.q_hat, 2 * rows * n)
            group.agent = group.agent._replace(q_hat=q_hat)
            for other in self.held.keys() - {k}:
                self._load(other, self.tapes.tapes[other].G)

    def _load(self, k: int, G: np.ndarray) -> None:
        group, steps = self.group, self.held[k].steps
        columns = {"state": steps.state, "next_state": steps.next_state, "G": G}
        if group.q_hat.n_dims:
            states, rows, next_rows = as_rows(steps)
            first = k * (group.agent.q_hat.n_states // len(group.runs))
            fill_rows(group.finder, states, first)
            columns |= {"state": first + rows, "next_state": first + next_rows}
        if len(steps.ratio) or "rhos" in group.rule.needs:
            columns["ratio"] = steps.ratio if len(steps.ratio) else np.ones(len(steps.reward))
        last = steps.last.view("u1")
        self.tapes.load(k, reward=steps.reward, discount=steps.discount, last=last, **columns)
