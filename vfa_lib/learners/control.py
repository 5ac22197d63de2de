"""Control. Each method is a prediction rule, applied to state–action pairs while the agent acts.

`x` is features or a network for states, of which each action gets its own copy, or a
(states, actions, d) array. `alpha` defaults to a step that suits the size of the features.
"""

from typing import Any, NamedTuple, Unpack

import numpy as np

from .. import validate
from ..approximators.action_values import ActionValues, Pairs, as_action_values
from ..approximators.features import as_features
from ..machine.lanes import aligned_zeros
from ..problems.base import Problem, as_problem
from ..transitions import Steps
from .acting import Options, control
from .control_run import ControlRun
from .forward import LambdaReturn
from .gradient_td import TDC, second_step_size
from .loop import rule
from .td import TD0, TDLambda, TrueOnlineTD
from .traces import is_binary, new_trace


@rule
class Sarsa(NamedTuple):
    """TD(λ) on pairs. At λ = 0 the trace is only ∇q̂(S,A), and plain TD(0) is cheaper."""

    one_step: TD0
    backward: TDLambda

    def update(self, data: Steps, t: int, q_hat: Pairs, w: np.ndarray, alpha: float) -> float:
        if self.backward.lam == 0:
            return self.one_step.update(data, t, q_hat, w, alpha)
        return self.backward.update(data, t, q_hat, w, alpha)

    def settle(self, w: np.ndarray) -> None:
        self.backward.settle(w)


def sarsa(
    problem: Problem,
    x: Any,
    *,
    alpha: Any = None,
    lam: float = 0.0,
    traces: str = "accumulating",
    **options: Unpack[Options],
) -> ControlRun:
    """Semi-gradient Sarsa, and with `lam` above 0 the backward view of Sarsa(λ).

    With binary features, `traces="replacing"` sets a feature's trace to 1 instead of adding 1.
    """
    lam = validate.fraction("lam", lam)
    return _backward("Sarsa(λ)" if lam else "Sarsa", problem, x, alpha, lam, traces, options)


def q_learning(
    problem: Problem,
    x: Any,
    *,
    alpha: Any = None,
    behaviour: Any = None,
    **options: Unpack[Options],
) -> ControlRun:
    """Sarsa whose target takes the best next action, whichever the agent goes on to take.

    It acts ε-greedily, or by a fixed `behaviour` policy in any form that `vfa.sample` takes.
    """
    off_policy = {"greedy_target": True, "behaviour": behaviour, **options}
    return _backward("Q-learning", problem, x, alpha, 0.0, "accumulating", off_policy)


def true_online_sarsa(
    problem: Problem, x: Any, *, alpha: Any = None, lam: float = 0.9, **options: Unpack[Options]
) -> ControlRun:
    """True online TD(λ) on pairs, for linear features."""
    method, lam = "true online Sarsa(λ)", validate.fraction("lam", lam)
    q, alpha = _prepare(problem, x, alpha, lam)
    E = new_trace(q.d, is_binary(as_features(q.x, method)))
    return control(method, TrueOnlineTD(lam, E, np.zeros(1)), problem, q, alpha, E=E, **options)


def forward_sarsa(
    problem: Problem, x: Any, *, alpha: Any = None, lam: float = 0.9, **options: Unpack[Options]
) -> ControlRun:
    """The forward view of Sarsa(λ): after each episode, update toward its λ-returns in order."""
    return _forward("forward Sarsa(λ)", problem, x, alpha, validate.fraction("lam", lam), options)


def mc_control(
    problem: Problem, x: Any, *, alpha: Any = None, **options: Unpack[Options]
) -> ControlRun:
    """Every-visit Monte Carlo control. It learns nothing until an episode ends."""
    return _forward("MC control", problem, x, alpha, 1.0, options)


def greedy_gq(
    problem: Problem,
    x: Any,
    *,
    alpha: Any = None,
    beta: Any = None,
    behaviour: Any = None,
    **options: Unpack[Options],
) -> ControlRun:
    """Gradient Q-learning: TDC with the best next action, for linear features.

    `beta` is the step size of h. It is proved to converge only under a fixed `behaviour` policy.
    """
    q, alpha = _prepare(problem, x, alpha, 0.0)
    as_features(q.x, "Greedy-GQ")
    beta = _default_alpha(problem, q) / 1000 if beta is None else beta
    tdc = TDC(aligned_zeros(q.d), second_step_size(beta))
    return control(
        "Greedy-GQ", tdc, problem, q, alpha, greedy_target=True, behaviour=behaviour, **options
    )


def _backward(
    method: str, problem: Problem, x: Any, alpha: Any, lam: float, traces: str, options: Any
) -> ControlRun:
    if traces not in ("accumulating", "replacing"):
        raise ValueError(f'traces must be "accumulating" or "replacing", got {traces!r}.')
    q, alpha = _prepare(problem, x, alpha, lam)
    if traces == "replacing" and not is_binary(q.x):
        listed = q.linear and q.n_states
        if not (listed and np.isin(np.asarray(q.x), (0, 1)).all()):
            raise ValueError(f"x must be binary for replacing traces, got {q.x.name.lower()}.")
    E = new_trace(q.d, is_binary(q.x), replacing=traces == "replacing")
    return control(method, Sarsa(TD0(), TDLambda(lam, E)), problem, q, alpha, E=E, **options)


def _forward(
    method: str, problem: Problem, x: Any, alpha: Any, lam: float, options: Options
) -> ControlRun:
    q, alpha = _prepare(problem, x, alpha, lam)
    return control(method, lambda n: LambdaReturn(lam, np.empty(n)), problem, q, alpha, **options)


def _prepare(problem: Problem, x: Any, alpha: Any, lam: float) -> tuple[ActionValues, Any]:
    q = as_action_values(x, as_problem(problem).n_actions)
    q.require_fit(problem)
    return q, (_default_alpha(problem, q) * (1 - 0.8 * lam) if alpha is None else alpha)


def _default_alpha(problem: Problem, q: ActionValues) -> float:
    """An update moves q̂ by α‖x‖² of its error. Make that a half at most, and α at most 0.1."""
    x: Any = q.x
    if not q.linear:
        return 0.001
    if x.n_active:
        return min(0.1, 0.5 / x.n_active)
    ends = np.nan_to_num([problem.low, problem.high], posinf=1.0, neginf=-1.0)
    some = x.table() if x.n_states else x(np.linspace(ends[0], ends[1], 9))
    return min(0.1, 0.1 / max(float((some**2).sum(axis=1).max()), 1e-12))
