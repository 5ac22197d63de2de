"""Temporal-difference learning, one transition at a time: TD(0), TD(λ) and true online TD(λ).

With data that has importance-sampling ratios ρ, the first two learn off-policy. On-policy ρ = 1.
"""

from typing import Any, NamedTuple, Unpack

import numpy as np

from .. import validate
from ..approximators.base import ValueFunction
from ..approximators.features import as_approximator, as_features
from ..transitions import Steps
from .loop import Data, Options, learn, require_data, require_endings, require_trajectories, rule
from .run import Run
from .summed import summed_over_episodes
from .traces import Trace, new_trace, trace_for


@rule
class TD0(NamedTuple):
    """Δw = α[R + γv̂(S′,w) − v̂(S,w)]∇v̂(S,w)"""

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next = data.state[t], data.next_state[t]
        value = v_hat.value(w, s)
        delta = data.reward[t] + data.discount[t] * v_hat.value(w, s_next) - value
        v_hat.add_gradient(w, s, alpha * data.rho(t) * delta, w)
        return value


@rule
class TDLambda(NamedTuple):
    """E ← γλE + ∇v̂(S,w), then Δw = αδE."""

    lam: float
    E: Trace

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next, gamma, E = data.state[t], data.next_state[t], data.discount[t], self.E
        value = E.value_now(v_hat, w, s)
        delta = data.reward[t] + gamma * E.value_now(v_hat, w, s_next) - value
        if data.rho(t) != 1:
            E.decay(w, data.rho(t))  # off-policy only: E ← ρE
        E.accumulate(v_hat, w, s, data.rho(t))  # E ← E + ρ∇v̂(S)
        E.add_to(w, alpha * delta)  # w ← w + αδE
        E.decay(w, 0.0 if data.last[t] else gamma * self.lam)  # E ← γλE, for the next step
        return value

    def settle(self, w: np.ndarray) -> None:
        self.E.settle(w)


@rule
class TrueOnlineTD(NamedTuple):
    """TD(λ) with a dutch trace, and a correction for how v̂(S) moved during the last step."""

    lam: float
    E: Trace
    value_old: np.ndarray  # one number: v̂(S), as it was before the last update

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next, gamma, E = data.state[t], data.next_state[t], data.discount[t], self.E
        value, value_next = E.value_now(v_hat, w, s), E.value_now(v_hat, w, s_next)
        delta = data.reward[t] + gamma * value_next - value
        moved = value - self.value_old[0]
        E.accumulate(v_hat, w, s, 1 - alpha * E.overlap(v_hat, s))  # E ← E + (1 − αEᵀx)x
        E.add_to(w, alpha * (delta + moved))  # w ← w + α(δ + moved)E
        v_hat.add_gradient(w, s, -alpha * moved, w)  # w ← w − α·moved·x
        E.decay(w, 0.0 if data.last[t] else gamma * self.lam)  # E ← γλE, for the next step
        self.value_old[0] = 0.0 if data.last[t] else value_next
        return value

    def settle(self, w: np.ndarray) -> None:
        self.E.settle(w)


def td0(data: Data, x: Any, *, alpha: Any, **options: Unpack[Options]) -> Run:
    """Semi-gradient TD(0)."""
    return learn("TD(0)", TD0(), data, as_approximator(x), alpha, **options)


def td_lambda(
    data: Data, x: Any, *, alpha: Any, lam: float, summed: bool = False, **options: Unpack[Options]
) -> Run:
    """Semi-gradient TD(λ): the backward view, with accumulating traces.

    With `summed`, every update is computed from the weights that the episode began with.
    """
    x, lam = as_approximator(x), _checked_lam(data, lam)
    backward: Any = TDLambda(lam, new_trace(x.d, False) if summed else trace_for(x))
    if summed:
        require_endings(data)
        backward = summed_over_episodes(backward, x.d)
    return learn("TD(λ)", backward, data, x, alpha, looks_ahead=summed, **options)


def true_online_td(
    data: Data, x: Any, *, alpha: Any, lam: float, **options: Unpack[Options]
) -> Run:
    """True online TD(λ). With a constant α it equals the online λ-return algorithm exactly."""
    x, lam = as_features(x, "true online TD(λ)"), _checked_lam(data, lam)
    if data.off_policy:
        raise ValueError("data must be on-policy for true online TD(λ), but it has ratios.")
    true_online = TrueOnlineTD(lam, trace_for(x), np.zeros(1))
    return learn("true online TD(λ)", true_online, data, x, alpha, **options)


def _checked_lam(data: Data, lam: float) -> float:
    lam = validate.fraction("lam", lam)
    (require_trajectories if lam > 0 else require_data)(data)
    return lam
