"""Gradient TD: stochastic gradient descent on the projected Bellman error, on- or off-policy.

That gradient is a product of expectations, which one transition cannot sample. So a second
vector h learns one factor, the part of the expected δ that the features can see: hᵀx(s) ≈ E[δ|s].
"""

from typing import Any, Unpack

from ...approximators.features import Features, as_approximator
from ...engine.kept import vector
from ...engine.learn import Options, learn


def gtd2_rule(w, h, x, reward, discount, x_next, rho, alpha, beta):
    """Δw = αρ(x − γx′)(hᵀx) and Δh = βρ(δ − hᵀx)x"""
    delta, hx = reward + discount * (w @ x_next) - w @ x, h @ x
    w += alpha * rho * hx * (x - discount * x_next)
    h += beta * rho * (delta - hx) * x


def tdc_rule(w, h, x, reward, discount, x_next, rho, alpha, beta):
    """Δw = αρ[δx − γx′(hᵀx)] and Δh = βρ(δ − hᵀx)x"""
    delta, hx = reward + discount * (w @ x_next) - w @ x, h @ x
    w += alpha * rho * (delta * x - discount * hx * x_next)
    h += beta * rho * (delta - hx) * x


def nonlinear_tdc_rule(
    w, h, v_hat, grad, hessian, s, reward, discount, s_next, rho, alpha, beta, bends
):
    """TDC with gradients for x and x′, and one more term: −αρ(δ − hᵀx)∇²v̂(S,w)h."""
    x, x_next = grad(s, w), grad(s_next, w)
    delta, hx = reward + discount * v_hat(s_next, w) - v_hat(s, w), h @ x
    if bends:
        w -= alpha * rho * (delta - hx) * hessian(s, w, h)
    w += alpha * rho * (delta * x - discount * hx * x_next)
    h += beta * rho * (delta - hx) * x


def gtd2(data: Any, x: Any, *, alpha: Any, beta: Any, **options: Unpack[Options]) -> Any:
    """GTD2, for linear features. `beta` is the step size of h, and may decay as `alpha` may."""
    return learn(gtd2_rule, data, x, h=vector(), alpha=alpha, beta=beta, method="GTD2", **options)


def tdc(
    data: Any, x: Any, *, alpha: Any, beta: Any, hessian: bool = True, **options: Unpack[Options]
) -> Any:
    """TD(0) with a gradient correction. `beta` is the step size of h, usually above `alpha`.

    A non-linear v̂ needs a second correction, which `hessian=False` leaves out to show why.
    """
    given = {"h": vector(), "alpha": alpha, "beta": beta, "method": "TDC", **options}
    if isinstance(x := as_approximator(x), Features):
        return learn(tdc_rule, data, x, **given)
    return learn(nonlinear_tdc_rule, data, x, bends=bool(hessian), **given)
