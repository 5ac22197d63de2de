"""A problem that a student's own loop steps through, and pictures of what the loop did."""

from typing import Any

import numpy as np

import vfa_lib as vfa
from vfa_lib import plots
from vfa_lib.plots import cart_pole

MOST_FRAMES = 100


class World:
    """The mountain car or the cart-pole. It keeps each episode's length, and the last one whole."""

    def __init__(self, problem: vfa.Problem, seed: int = 0) -> None:
        if problem.name not in ("Mountain car", "Cart-pole") or not problem.time_limit:
            raise ValueError(
                "problem must be the mountain car or the cart-pole, with a time limit."
            )
        self.problem, self.limit = problem, problem.time_limit
        self.rng = np.random.default_rng(seed)
        self.lengths: list[int] = []
        self._episode: list[tuple[Any, int, float, Any]] = []

    def reset(self) -> np.ndarray:
        """Begin an episode, and return its first state."""
        self.lengths.append(0)
        self._episode = []
        return np.array(self.problem.dynamics.reset(self.rng))

    def step(self, state: Any, a: int) -> tuple[np.ndarray, float, bool]:
        """The next state, the reward, and whether the next state is terminal."""
        reached, reward, terminal = self.problem.dynamics.step(tuple(state), a, self.rng)
        self.lengths[-1] += 1
        self._episode.append((state, a, reward, reached))
        return np.array(reached), reward, bool(terminal)

    def curve(self, title: str, episodes: int | None = None) -> plots.Panel:
        """The length of each episode so far."""
        line = plots.Line(1 + np.arange(len(self.lengths)), self.lengths, label="yours")
        axes: Any = {"xlim": (0, episodes), "ylim": (0, 1.05 * self.limit)}
        return plots.Panel(
            title,
            line if self.lengths else None,
            xlabel="episode",
            ylabel="steps",
            legend=False,
            **axes,
        )

    def film(self, beside: plots.Panel) -> plots.Picture:
        """The last episode, next to a panel."""
        state, action, reward, reached = map(np.array, zip(*self._episode, strict=True))
        n = len(action)
        stride = -(-n // MOST_FRAMES)
        if self.problem.name == "Cart-pole":
            times = range(n - 1, -1, -stride)[::-1]
            scenes = [
                cart_pole(f"Its last episode: step {t + 1}", reached[t], action[t]) for t in times
            ]
        else:
            drive = vfa.Transitions(
                state=state,
                action=action,
                reward=reward,
                next_state=reached,
                discount=np.ones(n),
                last=np.arange(n) == n - 1,
            )
            film = plots.driving({"Its last episode": drive}, steps_per_frame=stride)
            scenes = [frame.panels[0] for frame in film.frames]
        return plots.animation([beside, scene] for scene in scenes)
