"""Every workload in every contender, on one core; and vfa_lib on two."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from .measure import apart, best_time, figure, table
from .workloads import WORKLOADS

# Each peer's module here, the package it needs, and the kinds of workload it can run (or all).
PEERS = {
    "JAX": ("in_jax", "jax", None),
    "NumPy": ("textbook", "gymnasium", None),
    "MushroomRL": ("mushroom", "mushroom_rl", {"sarsa", "lspi"}),
    "Stable-Baselines3": ("stable_baselines", "stable_baselines3", {"dqn"}),
}


def run(contender: str, workload: str) -> dict[str, Any]:
    """Time each variant, and report the quickest."""
    work, results = WORKLOADS[workload], []
    module = import_module(f"{__package__}.contenders.{contender}")
    enough = 1.5 if contender in ("ours", "in_jax") or work.kind == "lspi" else 0
    for variant, job in getattr(module, work.kind)(work).items():
        first, best, (steps, scores) = best_time(job, 15, enough)
        results.append(
            {"ns": best / steps * 1e9, "compile": first - best, "variant": variant}
            | {"scores": np.asarray(scores, float).tolist()}
        )
    return min(results, key=lambda result: result["ns"])


def in_turns(runs: Sequence[Callable[[], Any]]) -> list[dict[str, Any]]:
    """Each one's first result, with its best time of three turns. A machine's speed drifts."""
    turns = [[once() for once in runs] for _ in range(3)]
    return [each[0] | {"ns": min(r["ns"] for r in each)} for each in zip(*turns, strict=True)]


def same(ours: list[float], theirs: list[float]) -> bool:
    """Whether the means are within four standard errors, or 0.1% if nothing is random."""
    spread = max((np.std(s, ddof=1) for s in (ours, theirs) if len(s) > 1), default=0.0)
    allowed = 4 * spread * np.sqrt(1 / len(ours) + 1 / len(theirs)) + 1e-3 * abs(np.mean(ours))
    return abs(np.mean(ours) - np.mean(theirs)) <= allowed


def peers(workloads: list[str], names: list[str]) -> None:
    """Print the comparison."""
    ratios = []

    def rows() -> Iterator[list[Any]]:
        for workload in workloads:
            work = WORKLOADS[workload]
            with tempfile.TemporaryDirectory() as cold:
                runs = [partial(apart, run, "ours", workload, cores=1, NUMBA_CACHE_DIR=cold)]
                if "JAX" in names and find_spec("jax"):
                    runs += [partial(apart, run, "in_jax", workload, cores=1)]
                ours, *jax = in_turns(runs)
            score = float(np.mean(ours["scores"]))
            yield [work.title, "vfa_lib", ours["ns"], "", f"{ours['compile']:.1f}", score]
            for name in names:
                module, package, kinds = PEERS[name]
                if kinds and work.kind not in kinds:
                    continue
                if find_spec(package) is None:
                    yield ["", name, "not installed", "", "", ""]
                    continue
                peer = jax[0] if name == "JAX" else apart(run, module, workload, cores=1)
                ratio, score = peer["ns"] / ours["ns"], float(np.mean(peer["scores"]))
                if name == "JAX" and work.kind != "dqn":
                    ratios.append(ratio)
                label = f"{name} ({peer['variant']})" if peer["variant"] else name
                compiling = f"{peer['compile']:.1f}" if name == "JAX" else ""
                verdict = "" if same(ours["scores"], peer["scores"]) else " DIFFERS"
                yield [
                    "",
                    label,
                    peer["ns"],
                    f"{figure(ratio)}×",
                    compiling,
                    figure(score) + verdict,
                ]

    columns = ["Workload", "In", "ns a step", "vfa_lib is faster by", "compile, s", "score"]
    table("Beside the peers, on one core", columns, rows())
    if ratios:
        print(
            f"\nLinear workloads against JAX, geometric mean: {np.exp(np.log(ratios).mean()):.1f}×"
        )


def threads(workloads: list[str]) -> None:
    """Print how much a second core helps."""

    def rows() -> Iterator[list[Any]]:
        for workload in workloads:
            if WORKLOADS[workload].seeds > 1:
                one, two = in_turns(
                    [partial(apart, run, "ours", workload, cores=n) for n in (1, 2)]
                )
                if one["scores"] != two["scores"]:
                    raise SystemExit(f"{workload} learned something else on two threads.")
                yield [WORKLOADS[workload].title, f"{one['ns'] / two['ns']:.2f}×"]

    table("Two threads against one", ["Workload", "Speed-up"], rows())
