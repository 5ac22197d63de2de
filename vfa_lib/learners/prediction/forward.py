"""Forward views: Monte Carlo, n-step TD and the λ-return look ahead for their targets."""

from typing import Any, Unpack

from ... import validate
from ...engine.kept import vector
from ...engine.learn import Options, learn
from ...experience.data import require_endings


def mc_rule(w, v_hat, grad, s, G, alpha):
    """Δw = α[G − v̂(S,w)]∇v̂(S,w), for each step of an episode once it is over."""
    w += alpha * (G - v_hat(s, w)) * grad(s, w)


def summed_mc_rule(w, change, v_hat, grad, s, G, last, alpha):
    """The same, with w held still until the episode's last step."""
    change += alpha * (G - v_hat(s, w)) * grad(s, w)
    if last:
        w += change


def lambda_return(G_next, w, v_hat, reward, discount, s_next, rho, lam):
    """Gₜ = R + γ[(1 − λ)v̂(S′,w) + λGₜ₊₁], from the end of the episode back."""
    return rho * (reward + discount * ((1 - lam) * v_hat(s_next, w) + lam * G_next))


def n_step_rule(w, v_hat, grad, s, rewards, discounts, rhos, s_end, alpha):
    """The target is the next n rewards, and then v̂ of the state reached."""
    G = v_hat(s_end, w)
    for k in reversed(range(len(rewards))):
        G = rhos[k] * (rewards[k] + discounts[k] * G)
    w += alpha * (G - v_hat(s, w)) * grad(s, w)


def gradient_mc(data: Any, x: Any, *, alpha: Any, **options: Unpack[Options]) -> Any:
    """Every-visit gradient Monte Carlo. Off-policy, a reward is weighted by the ratios so far."""
    return learn(mc_rule, data, x, alpha=alpha, method="MC", **options)


def offline_lambda_return(
    data: Any, x: Any, *, alpha: Any, lam: float, summed: bool = False, **options: Unpack[Options]
) -> Any:
    """The forward view of TD(λ): after each episode, update toward its λ-returns in order.

    The returns bootstrap from the weights that the episode began with, so a continuing task needs
    a time limit. With `summed`, so does the rest of every update.
    """
    if (lam := validate.fraction("lam", lam)) < 1 or summed:
        require_endings(data)
    given = {"G": lambda_return, "alpha": alpha, "lam": lam, "method": "λ-return", **options}
    if summed:
        return learn(summed_mc_rule, data, x, change=vector(per_episode=True), **given)
    return learn(mc_rule, data, x, **given)


def n_step_td(data: Any, x: Any, *, alpha: Any, n: int, **options: Unpack[Options]) -> Any:
    """Semi-gradient n-step TD."""
    return learn(n_step_rule, data, x, alpha=alpha, n=n, method="n-step TD", **options)
