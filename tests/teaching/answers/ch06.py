import numpy as np

from tests.teaching.answers import right, wrong


def td_step(w, x, reward, x_next, terminal, gamma):
    return (reward + gamma * (not terminal) * w @ x_next - w @ x) * x


def key_matrix(x, P, mu, gamma):
    return (x.T * mu) @ (np.eye(len(P)) - gamma * P) @ x


@right("runaway_by_hand")
def _():
    return 28.9


@right("off_policy_update")
def _(w, x, reward, x_next, terminal, a, pi, b, gamma, alpha):
    return w + (alpha * pi / b)[a] * td_step(w, x, reward, x_next, terminal, gamma)


@right("off_policy_update")
def _(w, x, reward, x_next, terminal, a, pi, b, gamma, alpha):
    E = x * pi[a] / b[a]
    return list(w - alpha * E * (w @ x - reward - (0 if terminal else gamma * w @ x_next)))


@wrong("off_policy_update", "missing-ratio")
def _(w, x, reward, x_next, terminal, a, pi, b, gamma, alpha):
    return w + alpha * td_step(w, x, reward, x_next, terminal, gamma)


@wrong("off_policy_update", "inverted-ratio")
def _(w, x, reward, x_next, terminal, a, pi, b, gamma, alpha):
    return w + alpha * b[a] / pi[a] * td_step(w, x, reward, x_next, terminal, gamma)


@wrong("off_policy_update", "ratio-on-target")
def _(w, x, reward, x_next, terminal, a, pi, b, gamma, alpha):
    return w + alpha * (pi[a] / b[a] * (reward + gamma * (not terminal) * w @ x_next) - w @ x) * x


@right("weighted_returns")
def _(rewards, rho, gamma):
    return [np.cumprod(gamma * rho[t:]) @ rewards[t:] / gamma for t in range(len(rho))]


@right("weighted_returns")
def _(rewards, rho, gamma):
    return np.linalg.solve(np.eye(len(rho)) - gamma * np.diag(rho[:-1], 1), rho * rewards)


@wrong("weighted_returns", "missing-ratio")
def _(rewards, rho, gamma):
    return [np.polyval(rewards[t:][::-1], gamma) for t in range(len(rho))]


@wrong("weighted_returns", "later-ratios")
def _(rewards, rho, gamma):
    return [np.prod(rho[t:]) * np.polyval(rewards[t:][::-1], gamma) for t in range(len(rho))]


@wrong("weighted_returns", "one-ratio-only")
def _(rewards, rho, gamma):
    return [np.polyval((rho * rewards)[t:][::-1], gamma) for t in range(len(rho))]


@right("stability_margin")
def _(x, P, mu, gamma):
    return min(value.real for value in np.linalg.eig(key_matrix(x, P, mu, gamma).T)[0])


@right("stability_margin")
def _(x, P, mu, gamma):
    return -np.roots(np.poly(-key_matrix(x, P, mu, gamma))).real.max()


@wrong("stability_margin", "symmetric-a")
def _(x, P, mu, gamma):
    A = key_matrix(x, P, mu, gamma)
    return min(np.linalg.eigvals((A + A.T) / 2))


@wrong("stability_margin", "wrong-eigenvalue")
def _(x, P, mu, gamma):
    return np.abs(np.linalg.eigvals(key_matrix(x, P, mu, gamma))).min()


@wrong("stability_margin", "transposed-p")
def _(x, P, mu, gamma):
    return np.linalg.eigvals(key_matrix(x, P.T, mu, gamma)).real.min()


@right("break_td")
def _(gamma):
    return [1, 10 / gamma], [[0, 1], [0, 1]], [1 - gamma**2 / 100, gamma**2 / 100]


@right("break_td")
def _(gamma):
    rare = gamma**2 / 100
    return [[5 / gamma, 0], [1, 0]], [[0.5, 0.5], [1, 0]], (rare, 1 - rare)


@wrong("break_td", "on-policy")
def _(gamma):
    return [1, 100], np.full((2, 2), 0.5), [0.5, 0.5]


@wrong("break_td", "no-shared-weights")
def _(gamma):
    return np.eye(2), [[0, 1], [0, 1]], [0.99, 0.01]


@wrong("break_td", "target-never-outgrows")
def _(gamma):
    return [1, 2], [[0, 1], [0, 1]], [0.99, 0.01]


@wrong("break_td", "corrected-too-often")
def _(gamma):
    return [1, 100], [[0, 1], [0, 1]], [0.5, 0.5]


@right("shrinking_td")
def _(w, x, reward, discount, x_next, rho, alpha, eta):
    step = rho * (reward + (discount * x_next - x) @ w) * x
    w[:] = (1 - alpha * eta) * w + alpha * step


@wrong("shrinking_td", "pull-scaled")
def _(w, x, reward, discount, x_next, rho, alpha, eta):
    step = rho * (reward + (discount * x_next - x) @ w) * x
    w[:] = (1 - eta) * w + alpha * step


@wrong("shrinking_td", "missing-ratio")
def _(w, x, reward, discount, x_next, rho, alpha, eta):
    step = (reward + (discount * x_next - x) @ w) * x
    w[:] = (1 - alpha * eta) * w + alpha * step


@wrong("break_td", "target-never-outgrows")
def _(gamma):
    return [[1], [50]], [[0, 1], [0, 1]], [1 - 1e-6, 1e-6]
