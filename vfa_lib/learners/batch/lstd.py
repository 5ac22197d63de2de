"""Least-squares prediction: solve for the weights at which the summed update is zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import validate
from ...approximators.base import ValueFunction
from ...approximators.features import as_features
from ...engine.machine.arrays import add_scaled, clear, dot, multiply
from ...engine.machine.lanes import aligned_zeros
from ...engine.results import Run, snapshot_times
from ...experience.sampling import Stream
from ...experience.transitions import Steps, Transitions
from ..loop import Data, learn, require_fit, require_trajectories, rule
from .lstd_sums import systems
from .replay import leaps
from .system import Diagnosed, System, require_size, sound

FIRST_RIDGE = 1e-3  # Sherman–Morrison has to start from a matrix with an inverse


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Run, Diagnosed):
    """A Run that also holds the `system` it solved, and reports on it."""

    system: System
    alarms: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n  ".join([super().__repr__(), *self.report()])


def lstd(
    data: Data,
    x: Any,
    *,
    lam: float = 0.0,
    ridge: float | None = None,
    incremental: bool = False,
    snapshots: Any = 1,
) -> Fit:
    """LSTD(λ): w = (A + ridge·I)⁻¹b, where A = Σ E(x − γx′)ᵀ and b = Σ ER.

    Data with ratios is learned from off-policy. `incremental` keeps the inverse up to date by
    Sherman–Morrison; its ridge is 0.001 by default, and otherwise the default is 0.
    `snapshots` is how many times to solve along the way, or a list of when.
    """
    if (lam := validate.fraction("lam", lam)) > 0:
        require_trajectories(data)
    fit = _fit("LSTD(λ)" if lam else "LSTD", data, x, lam, ridge, incremental, snapshots)
    sound(fit.alarms)
    return fit


def lsmc(
    data: Data, x: Any, *, ridge: float | None = None, incremental: bool = False, snapshots: Any = 1
) -> Fit:
    """Least-squares Monte Carlo: w = (Σ xxᵀ + ridge·I)⁻¹ Σ xG, with the options of `lstd`.

    As in `gradient_mc`, v̂ stands in for the rest of an episode that a time limit cut.
    """
    require_trajectories(data)
    pairs = Leaps(data) if isinstance(data, Stream) else leaps(data)
    fit = _fit("LSMC", pairs, x, 0.0, ridge, incremental, snapshots)
    sound(fit.alarms)
    return fit


@rule
class ShermanMorrison(NamedTuple):
    """With B = A⁻¹ and u = x − γx′: k = BE / (1 + uᵀBE), w ← w + kδ, B ← B − k(uᵀB)."""

    lam: float
    B: np.ndarray
    E: np.ndarray
    u: np.ndarray  # these three are only room to work in
    BE: np.ndarray
    uB: np.ndarray

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next, gamma = data.state[t], data.next_state[t], data.discount[t]
        lam, B, E, u, BE, uB = self  # α is not needed: k takes its place
        v_hat.add_gradient(w, s, 1.0, E)  # E ← E + x
        multiply(E, data.rho(t))  # off-policy only: E ← ρE
        clear(u)
        v_hat.add_gradient(w, s, 1.0, u)
        v_hat.add_gradient(w, s_next, -gamma, u)  # u = x − γx′
        clear(uB)
        for i in range(len(B)):  # N rows, at O(N) each
            BE[i] = dot(B[i], E)
            if u[i] != 0:
                add_scaled(uB, u[i], B[i])
        gain, delta = 1 / (1 + dot(u, BE)), data.reward[t] - dot(u, w)
        add_scaled(w, gain * delta, BE)  # w ← w + kδ, where k = gain·BE
        for i in range(len(B)):
            add_scaled(B[i], -gain * BE[i], uB)  # B ← B − k(uᵀB)
        multiply(E, 0.0 if data.last[t] else gamma * lam)  # E ← γλE, for the next step
        return v_hat.value(w, s)


def _fit(
    method: str, data: Data, x: Any, lam: float, ridge: Any, incremental: bool, snapshots: Any
) -> Fit:
    x = as_features(x, "least squares")
    require_fit(data, x)
    require_size(x.d)
    if incremental:
        ridge = validate.positive("ridge", FIRST_RIDGE if ridge is None else ridge)
        recursion = ShermanMorrison(lam, np.eye(x.d) / ridge, *aligned_zeros((4, x.d)))
        options: Any = {"cost": x.d**2 // x.width, "snapshots": snapshots, "limit": np.inf}
        run = learn(method, recursion, data, x, 1.0, **options)
        (system,) = systems(data, x, lam, ridge, np.array([data.length]))
        lost = "Sherman–Morrison lost its accuracy: use a larger ridge, or solve directly."
        alarms = tuple(system.alarms(run.w)) if system.is_solved_by(run.w) else (lost,)
        return Fit(**vars(run), system=system, alarms=alarms)

    ridge = validate.number("ridge", 0.0 if ridge is None else ridge, 0)
    at = snapshot_times(snapshots, data.length, x.d)
    kept = np.zeros((len(at), x.d))
    for k, system in enumerate(systems(data, x, lam, ridge, at[1:]), 1):
        kept[k] = system.w
    alarms = tuple(system.alarms(system.w))
    return Fit(method, x, system.w, kept, at, data.unit, system=system, alarms=alarms)


class Leaps(Stream):
    """The leaps of a stream, made a few whole episodes at a time."""

    def __init__(self, source: Stream) -> None:
        vars(self).update(vars(source), source=source)

    def blocks(self, size: int, whole_episodes: bool) -> Iterator[Transitions]:
        for episodes in self.source.blocks(size, True):  # type: ignore[attr-defined]
            yield from leaps(episodes).blocks(size, False)
