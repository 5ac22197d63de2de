"""Gradient TD: stochastic gradient descent on the projected Bellman error, on- or off-policy.

That gradient is a product of expectations, which one transition cannot sample. So a second
vector h learns one factor, the part of the expected δ that the features can see: hᵀx(s) ≈ E[δ|s].
"""

from typing import Any, NamedTuple, Unpack

import numpy as np

from ..approximators.base import ValueFunction
from ..approximators.features import Features, as_approximator, as_features
from ..machine.jit import compiled
from ..machine.lanes import aligned_zeros
from ..machine.vectors import add_scaled, clear, dot
from ..transitions import Steps
from .loop import Data, Options, learn, rule
from .run import Run
from .step_size import StepSize, as_step_size


@compiled
class SecondStepSize(NamedTuple):
    """β, the step size of h, which counts the updates itself."""

    schedule: StepSize
    updates: np.ndarray

    def now(self) -> float:
        """β for this update. Each call moves the schedule on by one."""
        self.updates[0] += 1
        return self.schedule.at(self.updates[0] - 1)


def second_step_size(beta: Any) -> SecondStepSize:
    """Check the argument called `beta`: a number or a schedule."""
    return SecondStepSize(as_step_size("beta", beta), np.zeros(1, np.int64))


@rule
class GTD2(NamedTuple):
    """Δw = αρ(x − γx′)(hᵀx) and Δh = βρ(δ − hᵀx)x"""

    h: np.ndarray
    beta: SecondStepSize

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next, gamma, rho = data.state[t], data.next_state[t], data.discount[t], data.rho(t)
        h, beta = self.h, self.beta.now()
        value, hx = v_hat.value(w, s), v_hat.value(h, s)
        delta = data.reward[t] + gamma * v_hat.value(w, s_next) - value
        v_hat.add_gradient(w, s, alpha * rho * hx, w)
        v_hat.add_gradient(w, s_next, -alpha * rho * gamma * hx, w)
        v_hat.add_gradient(w, s, beta * rho * (delta - hx), h)
        return value


@rule
class TDC(NamedTuple):
    """Δw = αρ[δx − γx′(hᵀx)] and Δh = βρ(δ − hᵀx)x"""

    h: np.ndarray
    beta: SecondStepSize

    def update(
        self, data: Steps, t: int, v_hat: ValueFunction, w: np.ndarray, alpha: float
    ) -> float:
        s, s_next, gamma, rho = data.state[t], data.next_state[t], data.discount[t], data.rho(t)
        h, beta = self.h, self.beta.now()
        value, hx = v_hat.value(w, s), v_hat.value(h, s)
        delta = data.reward[t] + gamma * v_hat.value(w, s_next) - value
        v_hat.add_gradient(w, s, alpha * rho * delta, w)  # TD(0)
        v_hat.add_gradient(w, s_next, -alpha * rho * gamma * hx, w)  # the correction
        v_hat.add_gradient(w, s, beta * rho * (delta - hx), h)
        return value


@rule
class NonlinearTDC(NamedTuple):
    """TDC with x = ∇v̂(S,w) and x′ = ∇v̂(S′,w), and one more term: −αρ(δ − hᵀx)∇²v̂(S,w)h."""

    h: np.ndarray
    beta: SecondStepSize
    hessian: bool
    x: np.ndarray
    direction: np.ndarray

    def update(self, data: Steps, t: int, v_hat: Any, w: np.ndarray, alpha: float) -> float:
        s, s_next, gamma, rho = data.state[t], data.next_state[t], data.discount[t], data.rho(t)
        h, beta, x, direction = self.h, self.beta.now(), self.x, self.direction
        clear(x)
        clear(direction)
        v_hat.add_gradient(w, s, 1.0, x)
        value, hx = v_hat.value(w, s), dot(h, x)
        delta = data.reward[t] + gamma * v_hat.value(w, s_next) - value
        add_scaled(direction, delta, x)
        v_hat.add_gradient(w, s_next, -gamma * hx, direction)
        if self.hessian:
            v_hat.add_hessian_times(w, s, h, -(delta - hx), direction)
        add_scaled(w, alpha * rho, direction)
        add_scaled(h, beta * rho * (delta - hx), x)
        return value


def gtd2(data: Data, x: Any, *, alpha: Any, beta: Any, **options: Unpack[Options]) -> Run:
    """GTD2, for linear features. `beta` is the step size of h, and may decay as `alpha` may."""
    x = as_features(x, "GTD2")
    descent = GTD2(aligned_zeros(x.d), second_step_size(beta))
    return learn("GTD2", descent, data, x, alpha, **options)


def tdc(
    data: Data, x: Any, *, alpha: Any, beta: Any, hessian: bool = True, **options: Unpack[Options]
) -> Run:
    """TD(0) with a gradient correction. `beta` is the step size of h, usually above `alpha`.

    A non-linear v̂ needs a second correction, which `hessian=False` leaves out to show why.
    """
    x = as_approximator(x)
    h, beta = aligned_zeros(x.d), second_step_size(beta)
    if isinstance(x, Features):
        return learn("TDC", TDC(h, beta), data, x, alpha, **options)
    descent = NonlinearTDC(h, beta, bool(hessian), aligned_zeros(x.d), aligned_zeros(x.d))
    return learn("TDC", descent, data, x, alpha, **options)
