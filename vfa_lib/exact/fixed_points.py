"""Where linear TD ends up: the weights at which its expected update, b − Aw, is zero."""

import functools
from typing import Any, NamedTuple

import numpy as np

from .. import validate
from ..approximators.features import Features, as_features
from ..problems.base import Problem
from ..problems.model import Chain, policy_table, ratios
from .errors import MAX_EXACT_FEATURES, best_fit, msve, orthonormal, require_rows
from .solve import solve
from .values import occupancy, state_distribution, visits


def td_system(
    problem: Problem, x: Any, *, lam: float = 0.0, policy: Any = None, behaviour: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """A and b in TD(λ)'s expected update, α(b − Aw), when `behaviour` acts to evaluate `policy`."""
    x = _features(problem, x)
    chain, acting = _chains(problem, policy, behaviour)
    lam = validate.fraction("lam", lam)
    return _system(chain, acting, problem.time_limit, np.asarray(x), problem.gamma, lam)


def td_fixed_point(
    problem: Problem, x: Any, *, lam: float = 0.0, policy: Any = None, behaviour: Any = None
) -> np.ndarray:
    """The w with Aw = b; the shortest, if the features are dependent.

    At λ = 1 it is the best fit, unless a time limit makes the returns bootstrap.
    """
    find = (
        _fixed_point if isinstance(x, Features) else _fixed_point.__wrapped__
    )  # arrays can change
    x = _features(problem, x)
    chain, acting = _chains(problem, policy, behaviour)
    lam = validate.fraction("lam", lam)
    return find(chain, acting, problem.time_limit, x, problem.gamma, lam).copy()


def n_step_fixed_point(problem: Problem, x: Any, *, n: int, policy: Any = None) -> np.ndarray:
    """Where on-policy n-step TD ends up: v̂ is the best fit to its own n-step targets."""
    x = _features(problem, x)
    if problem.time_limit:
        raise ValueError("problem must have no time limit for an exact n-step fixed point.")
    chain, _ = _chains(problem, policy, None)
    basis = orthonormal(x, state_distribution(problem, policy=policy).tobytes())
    X = np.asarray(x) @ basis.to_weights
    rewards, X_ahead = np.zeros(len(X)), X
    for _ in range(validate.count("n", n, 1, 10_000)):
        rewards = chain.r + problem.gamma * (chain.P @ rewards)
        X_ahead = problem.gamma * (chain.P @ X_ahead)
    weighted = X.T * basis.mu
    return basis.to_weights @ _solution(weighted @ (X - X_ahead), weighted @ rewards)


class ErrorSplit(NamedTuple):
    """Three parts that sum to the MSVE."""

    features: float  # what the features cannot express: the best fit's MSVE
    bootstrapping: float  # what the fixed point's MSVE adds to that
    noise: float  # the rest, from noise and unfinished learning; it can be negative


def error_split(problem: Problem, x: Any, w: Any, *, lam: float, policy: Any = None) -> ErrorSplit:
    """Split the MSVE of weights that TD(λ) learned, or Monte Carlo for lam=1.

    Given the weights of several runs, it splits their mean MSVE.
    """
    x = _features(problem, x)
    ideals = best_fit(problem, x, policy=policy), td_fixed_point(problem, x, lam=lam, policy=policy)
    best, fixed, learned = (np.mean(msve(problem, x, u, policy=policy)) for u in (*ideals, w))
    return ErrorSplit(float(best), float(fixed - best), float(learned - fixed))


def _system(
    chain: Chain, acting: Chain, time_limit: int | None, X: np.ndarray, gamma: float, lam: float
) -> tuple[np.ndarray, np.ndarray]:
    # Row s of E is the expected trace in state s, times μ(s). It obeys E = DX + γλPᵀE.
    counts = visits(acting, time_limit)
    if time_limit and lam > 0:  # the cut resets the trace, so follow an episode step by step
        E, now = np.zeros_like(X), np.zeros_like(X)
        for here in occupancy(acting, time_limit):
            now = here[:, None] * X + gamma * lam * (chain.P.T @ now)
            E += now
    else:
        E = solve(chain.P.T, gamma * lam, counts[:, None] * X)
    E /= counts.sum()
    return E.T @ (X - gamma * (chain.P @ X)), E.T @ chain.r


@functools.lru_cache(maxsize=32)
def _fixed_point(
    chain: Chain, acting: Chain, time_limit: int | None, x: Features, gamma: float, lam: float
) -> np.ndarray:
    counts = visits(acting, time_limit)
    to_weights = orthonormal(x, (counts / counts.sum()).tobytes()).to_weights
    A, b = _system(chain, acting, time_limit, np.asarray(x) @ to_weights, gamma, lam)
    return to_weights @ _solution(A, b)


def _solution(A: np.ndarray, b: np.ndarray) -> np.ndarray:
    try:
        inverse = np.linalg.inv(A)
    except np.linalg.LinAlgError:
        inverse = np.full_like(A, np.inf)
    # The features are orthonormal here, so A's size says how near it is to singular.
    if np.abs(inverse).max(initial=0) > 1e12:
        raise ValueError("TD has no single fixed point for this x, gamma and lam: A is singular.")
    return inverse @ b


def _features(problem: Problem, x: Any) -> Features:
    x = require_rows(problem, as_features(x, "an exact fixed point"))
    validate.count("x's number of features", x.d, 1, MAX_EXACT_FEATURES)
    return x


def _chains(problem: Problem, policy: Any, behaviour: Any) -> tuple[Chain, Chain]:
    chain = problem.model.chain(policy)
    if problem.gamma == 1:
        chain.require_ending()
    if behaviour is not None:
        shape = problem.model.n_states, problem.n_actions
        pi, acting = policy_table(policy, *shape), policy_table(behaviour, *shape, "behaviour")
        ratios(pi, acting, "policy", "behaviour")  # for its check
    return chain, chain if behaviour is None else problem.model.chain(behaviour, "behaviour")
