"""Forward views: Monte Carlo, n-step TD and the λ-return look ahead for their targets."""

from typing import Any, NamedTuple, Unpack

import numpy as np

from .. import validate
from ..approximators.base import ValueFunction
from ..approximators.features import as_approximator
from ..machine.jit import helper
from ..transitions import Steps
from .loop import Data, Options, learn, require_endings, require_trajectories, rule
from .run import Run
from .summed import summed_over_episodes


@helper
def lambda_returns(
    data: Steps, first: int, v_hat: ValueFunction, w: np.ndarray, lam: float, G: np.ndarray
) -> None:
    """Gₜ = R + γ[(1 − λ)v̂(S′) + λGₜ₊₁] for the episode that starts at `first`, from its end."""
    end = first
    while not data.last[end]:
        end += 1
    # After a termination the discount is 0. After a time limit v̂ stands in for the rest.
    later = v_hat.value(w, data.next_state[end])
    for t in range(end, first - 1, -1):
        if lam < 1:
            later = (1 - lam) * v_hat.value(w, data.next_state[t]) + lam * later
        reward, gamma = data.rho(t) * data.reward[t], data.rho(t) * data.discount[t]
        later = reward + gamma * later
        G[t] = later


@rule
class LambdaReturn(NamedTuple):
    """Δw = α[G − v̂(S,w)]∇v̂(S,w), once the episode is over. At λ = 1, G is the plain return."""

    lam: float
    G: np.ndarray

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        if t == 0 or data.last[t - 1]:
            lambda_returns(data, t, v_hat, w, self.lam, self.G)
        s = data.state[t]
        value = v_hat.value(w, s)
        v_hat.add_gradient(w, s, alpha * (self.G[t] - value), w)
        return value


@rule
class NStepTD(NamedTuple):
    """The target is n rewards, and then v̂ of the state reached."""

    n: int

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        end = t
        while end < t + self.n - 1 and not data.last[end]:
            end += 1
        G = v_hat.value(w, data.next_state[end])
        for k in range(end, t - 1, -1):
            G = data.rho(k) * (data.reward[k] + data.discount[k] * G)
        s = data.state[t]
        value = v_hat.value(w, s)
        v_hat.add_gradient(w, s, alpha * (G - value), w)
        return value


def gradient_mc(data: Data, x: Any, *, alpha: Any, **options: Unpack[Options]) -> Run:
    """Every-visit gradient Monte Carlo. Off-policy, a reward is weighted by the ratios so far."""
    return _forward("MC", data, x, alpha, 1.0, False, options)


def offline_lambda_return(
    data: Data, x: Any, *, alpha: Any, lam: float, summed: bool = False, **options: Unpack[Options]
) -> Run:
    """The forward view of TD(λ): after each episode, update toward its λ-returns in order.

    The returns bootstrap from the weights that the episode began with, so a continuing task needs
    a time limit. With `summed`, so does the rest of every update.
    """
    return _forward("λ-return", data, x, alpha, validate.fraction("lam", lam), summed, options)


def n_step_td(data: Data, x: Any, *, alpha: Any, n: int, **options: Unpack[Options]) -> Run:
    """Semi-gradient n-step TD."""
    require_trajectories(data)
    n, x = validate.count("n", n, 1, 10**9), as_approximator(x)
    return learn("n-step TD", NStepTD(n), data, x, alpha, looks_ahead=True, cost=n, **options)


def _forward(
    method: str, data: Data, x: Any, alpha: Any, lam: float, summed: bool, options: Options
) -> Run:
    require_trajectories(data)
    if lam < 1 or summed:
        require_endings(data)
    x = as_approximator(x)

    def make_rule(n_steps: int) -> Any:
        forward = LambdaReturn(lam, np.empty(n_steps))
        return summed_over_episodes(forward, x.d) if summed else forward

    return learn(method, make_rule, data, x, alpha, looks_ahead=True, **options)
