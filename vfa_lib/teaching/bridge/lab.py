"""A student's function as a learner, and the pictures that set it beside the library's."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import vfa_lib as vfa
from vfa_lib import plots, validate
from vfa_lib.approximators.features import as_features
from vfa_lib.learners.loop import DIVERGED
from vfa_lib.teaching.bridge.loops import ROUTES, acting, compiled
from vfa_lib.teaching.checking import exercise_of
from vfa_lib.teaching.guard import Printed
from vfa_lib.teaching.kinds import PRACTICE_SEED, Checked, takes_by_name

SEEDS = 10
# Plain Python is some twenty times slower, and a slider should still answer at once.
PLAIN_SEEDS, PLAIN_EPISODES = 1, 50


@dataclass(frozen=True)
class Yours:
    """A student's function in its loop. `run` is None until the function passes its check."""

    name: str
    run: Callable[..., Any] | None = None
    plain: bool = False

    def beside(
        self,
        learner: Callable[..., vfa.Run],
        problem: vfa.Problem,
        recorded: Sequence[vfa.Transitions],
        x: Any,
        *,
        alpha: float,
        **lam: float,
    ) -> plots.Panel:
        """Learning curves on the `recorded` episodes, with the exact fixed point of `learner`."""
        if ROUTES[self.name].loop is acting:
            raise ValueError(f"{self.name} acts, so it cannot learn from records: use `driving`.")
        if self.plain:
            recorded = [
                d.episodes(min(PLAIN_EPISODES, len(d.ends))) for d in recorded[:PLAIN_SEEDS]
            ]
        x, data = as_features(x, "your function"), [d.with_gamma(problem.gamma) for d in recorded]
        library = [learner(d, x, alpha=alpha, snapshots=d.length, **lam) for d in data]
        method = library[0].method
        runs = {method: library}
        if self.run:
            table, rates = np.array(x), tuple(map(float, (problem.gamma, *lam.values(), alpha)))
            runs["yours"] = [
                self._repeat(run, table, d, rates) for run, d in zip(library, data, strict=True)
            ]
        fixed = {method: vfa.td_fixed_point(problem, x, lam=lam.get("lam", float(method == "MC")))}
        title = self._title(len(data), data[0].length)
        return plots.learning_curves(title, problem, runs, fixed, ylim=(1e-4, 1), width=1.4)

    def driving(
        self, problem: vfa.Problem, x: Any, *, alpha: float, epsilon: float, episodes: int
    ) -> Iterator[plots.Picture]:
        """Steps in each episode, for Sarsa on tile features. Your curve grows as it learns.

        The last picture is a film of the mountain car under the first run's greedy policy.
        """
        x = as_features(x, "driving")
        if not (ROUTES[self.name].loop is acting and problem.time_limit and x.n_active * x.n_dims):
            raise ValueError("driving needs sarsa_update, a time limit, and continuous tiles.")
        seeds = range(PLAIN_SEEDS if self.plain else SEEDS)
        options: Any = {"alpha": alpha, "epsilon": epsilon, "episodes": episodes, "snapshots": 1}
        runs = {"Sarsa": [vfa.sarsa(problem, x, seed=seed, **options) for seed in seeds]}
        title = self._title(len(seeds), episodes)
        axes: Any = {"xlim": (1, episodes), "ylim": (0, 1.05 * problem.time_limit), "width": 1.4}
        if not self.run:
            yield plots.episode_curves(title, runs, **axes)
            return
        world = problem.simulator(), x.encoder, x.blank_table(1)[0]
        settings = problem.time_limit, float(epsilon), problem.gamma, float(alpha)
        rngs = [validate.generator(seed) for seed in seeds]
        blank: Any = {"w": np.zeros((problem.n_actions, x.d)), "lengths": [], "diverged_at": None}
        mine = runs["yours"] = [replace(run, **blank) for run in runs["Sarsa"]]
        for _ in range(episodes):
            for seed, run in enumerate(mine):
                if not run.diverged:
                    w, length = self.run(*world, run.w, settings, rngs[seed])
                    lengths = np.r_[run.lengths, length]
                    lost = None if np.abs(w).max() <= DIVERGED else int(lengths.sum())
                    mine[seed] = replace(run, w=w, lengths=lengths, diverged_at=lost)
            yield plots.episode_curves(title, runs, **axes)
        if not mine[0].diverged:
            policy = mine[0].q_hat.greedy(mine[0].w.ravel())
            drive = vfa.sample(problem.with_time_limit(300), episodes=1, policy=policy)
            film = plots.driving({"The car that your update trained": drive}, steps_per_frame=5)
            curves = plots.episode_curves(title, runs, **axes)
            yield plots.animation([curves, *frame.panels] for frame in film.frames)

    def _repeat(self, run: vfa.Run, x: np.ndarray, data: vfa.Transitions, rates: Any) -> vfa.Run:
        """What the student's function makes of the data behind one of the library's runs."""
        if data.unit != "episodes" or data.off_policy:
            raise ValueError("recorded must be on-policy, from vfa.sample(…, episodes=…).")
        assert self.run is not None
        kept = np.full((data.length + 1, x.shape[1]), np.nan)
        kept[0] = 0
        self.run(x, data.steps, rates, kept)
        lost = np.flatnonzero(np.isnan(kept[1:, 0]))
        diverged_at = int(data.ends[lost[0]]) if len(lost) else None
        return replace(run, method="yours", w=kept[-1], snapshots=kept, diverged_at=diverged_at)

    def _title(self, seeds: int, episodes: int) -> str:
        if not self.run:
            return f"Your curve will join the library's once {self.name} passes"
        how = "as plain Python, so on less data" if self.plain else "compiled"
        return f"Your {self.name}, {how}: {seeds} run{'s' * (seeds > 1)} of {episodes} episodes"


def yours(answer: Any) -> Yours:
    """Ready an exercise's function for its lab: checked, and then compiled if it can be."""
    exercise = exercise_of(answer, None, sys._getframe(1))
    if not isinstance(exercise, Checked) or exercise.name not in ROUTES:
        raise ValueError(f"answer must be one of the functions {', '.join(ROUTES)}.")
    name, route = exercise.name, ROUTES[exercise.name]
    if not exercise.judge(answer).passed:
        return Yours(name)
    answer, case = getattr(answer, "py_func", answer), next(exercise.draw(PRACTICE_SEED))
    by_name = takes_by_name(answer, case)
    if by_name and list(inspect.signature(answer).parameters)[: len(case)] != list(case):
        reason = "has its parameters in a new order"
    elif "print" in getattr(getattr(answer, "__code__", None), "co_names", ()):
        reason = "prints"
    else:
        if fast := compiled(answer, route):
            return Yours(name, fast)
        reason = (
            "is beyond Numba, which wants arrays and loops,\none type for each variable, "
            "and no calls to your other functions"
        )
    print(f"{name} is right, but {reason}.\nThe lab runs it as it is, on less data.")

    def update(*values: Any) -> np.ndarray:
        result = answer(**dict(zip(case, values, strict=True))) if by_name else answer(*values)
        result = list(result) if isinstance(result, Iterator) else result
        return np.asarray(result, float).reshape(values[0].shape)

    def run(*arguments: Any) -> Any:
        with vfa.interpreted(), np.errstate(all="ignore"), redirect_stdout(Printed()):  # type: ignore[type-var]
            return route.loop(update, *arguments)

    return Yours(name, run, plain=True)
