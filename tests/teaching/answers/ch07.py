import numpy as np

from tests.teaching.answers import right, wrong


def bellman(w, x, P, r, gamma):
    return r + (gamma * P - np.eye(len(P))) @ x @ w


def gap(w, h, x, reward, x_next, gamma):
    """δ, and what h has yet to learn of it."""
    delta = reward - (x - gamma * x_next) @ w
    return delta, delta - h @ x


@right("bellman_errors_by_hand")
def _():
    return 7.4, 2.5


@right("projected_error")
def _(w, x, P, r, mu, gamma):
    step = x.T @ (mu * bellman(w, x, P, r, gamma))
    return step @ np.linalg.inv(x.T @ np.diag(mu) @ x) @ step


@right("projected_error")
def _(w, x, P, r, mu, gamma):
    basis = np.linalg.qr(np.sqrt(mu)[:, None] * x)[0]
    return np.sum((np.sqrt(mu) * bellman(w, x, P, r, gamma) @ basis) ** 2)


@wrong("projected_error", "not-projected")
def _(w, x, P, r, mu, gamma):
    return mu @ bellman(w, x, P, r, gamma) ** 2


@wrong("projected_error", "missing-inverse")
def _(w, x, P, r, mu, gamma):
    return np.linalg.norm(x.T @ (mu * bellman(w, x, P, r, gamma))) ** 2


@wrong("projected_error", "uniform-weights")
def _(w, x, P, r, mu, gamma):
    return np.mean((x @ np.linalg.pinv(x) @ bellman(w, x, P, r, gamma)) ** 2)


@right("tdc_update")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    correction = np.outer(x_next, x) @ h
    return [w + rho * alpha * (delta * x - gamma * correction), h + rho * beta * miss * x]


@right("tdc_update")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    _, miss = gap(w, h, x, reward, x_next, gamma)
    steps = np.array([alpha * (miss * x + (h @ x) * (x - gamma * x_next)), beta * miss * x])
    return np.array([w, h]) + rho * steps


@wrong("tdc_update", "missing-gradient-correction")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    return w + alpha * rho * delta * x, h + beta * rho * miss * x


@wrong("tdc_update", "new-values-too-soon")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    h = h + beta * rho * miss * x
    return w + alpha * rho * (delta * x - gamma * (h @ x) * x_next), h


@wrong("tdc_update", "missing-ratio")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    return w + alpha * rho * (delta * x - gamma * (h @ x) * x_next), h + beta * miss * x


@wrong("tdc_update", "ratio-on-target")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, hx = gap(w, h, x, reward, x_next, gamma)[0], h @ x
    return w + alpha * rho * (delta * x - gamma * hx * x_next), h + beta * (rho * delta - hx) * x


@right("gtd2_update")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    _, miss = gap(w, h, x, reward, x_next, gamma)
    return w + alpha * rho * np.outer(x - gamma * x_next, x) @ h, h + beta * rho * miss * x


@right("gtd2_update")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    yield w - alpha * rho * (delta - miss) * (gamma * x_next - x)
    yield h + beta * rho * miss * x


@wrong("gtd2_update", "double-sampling")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    delta, miss = gap(w, h, x, reward, x_next, gamma)
    return w + alpha * rho * delta * (x - gamma * x_next), h + beta * rho * miss * x


@wrong("gtd2_update", "wrong-sign")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    _, miss = gap(w, h, x, reward, x_next, gamma)
    return w + alpha * rho * (h @ x) * (gamma * x_next - x), h + beta * rho * miss * x


@wrong("gtd2_update", "swapped-step-sizes")
def _(w, h, x, reward, x_next, rho, gamma, alpha, beta):
    _, miss = gap(w, h, x, reward, x_next, gamma)
    return w + beta * rho * (h @ x) * (x - gamma * x_next), h + alpha * rho * miss * x


def gq(w, h, x, reward, chosen, gamma, alpha, beta, correction=1):
    delta, miss = gap(w, h, x, reward, chosen, gamma)
    return w + alpha * (delta * x - correction * gamma * (h @ x) * chosen), h + beta * miss * x


@right("greedy_gq_update")
def _(w, h, x, reward, x_next, terminal, gamma, alpha, beta):
    return gq(w, h, x, reward, max(x_next, key=w.dot), gamma * (not terminal), alpha, beta)


@right("greedy_gq_update")
def _(w, h, x, reward, x_next, terminal, gamma, alpha, beta):
    q = x_next @ w
    return gq(w, h, x, reward, 0 * x if terminal else (q == q.max()) @ x_next, gamma, alpha, beta)


@wrong("greedy_gq_update", "bootstrap-past-terminal")
def _(w, h, x, reward, x_next, terminal, gamma, alpha, beta):
    return gq(w, h, x, reward, max(x_next, key=w.dot), gamma, alpha, beta)


@wrong("greedy_gq_update", "not-greedy")
def _(w, h, x, reward, x_next, terminal, gamma, alpha, beta):
    return gq(w, h, x, reward, np.max(x_next, axis=0), gamma * (not terminal), alpha, beta)


@wrong("greedy_gq_update", "missing-gradient-correction")
def _(w, h, x, reward, x_next, terminal, gamma, alpha, beta):
    return gq(w, h, x, reward, max(x_next, key=w.dot), gamma * (not terminal), alpha, beta, 0)


@right("tame_baird")
def _():
    return [0.005, 0.05, 1e-7]


@right("tame_baird")
def _():
    return np.array([10, 20, 0.01]) / 1000


@wrong("tame_baird", "h-too-slow")
def _():
    return 0.01, 1e-5, 1e-6


@wrong("tame_baird", "step-too-large")
def _():
    return 0.05, 0.5, 1e-6


@wrong("tame_baird", "step-too-small")
def _():
    return 1e-4, 0.01, 1e-6


@wrong("tame_baird", None)
def _():
    return 0.005, 0.02, 0.01


@right("tdrc")
def _(w, h, x, reward, discount, x_next, rho, alpha, eta):
    d, e = reward + (discount * x_next - x) @ w, x @ h
    h[:] = (1 - alpha * eta) * h + alpha * rho * (d - e) * x
    w += alpha * rho * (d * x - discount * e * x_next)


@wrong("tdrc", "pull-left-out")
def _(w, h, x, reward, discount, x_next, rho, alpha, eta):
    d, e = reward + (discount * x_next - x) @ w, x @ h
    h[:] = h + alpha * rho * (d - e) * x
    w += alpha * rho * (d * x - discount * e * x_next)


@wrong("tdrc", "ratio-on-target")
def _(w, h, x, reward, discount, x_next, rho, alpha, eta):
    d, e = reward + (discount * x_next - x) @ w, x @ h
    h[:] = (1 - alpha * eta) * h + alpha * (rho * d - e) * x
    w += alpha * rho * (d * x - discount * e * x_next)


@right("tdc_margin")
def _(x, P, mu, gamma, eta):
    M = 0
    for s, t in np.ndindex(P.shape):
        A, B = np.outer(x[s], x[s] - gamma * x[t]), gamma * np.outer(x[t], x[s])
        M += mu[s] * P[s, t] * np.block([[A, B], [eta * A, eta * np.outer(x[s], x[s])]])
    return min(np.linalg.eigvals(M).real)


@wrong("tdc_margin", "wrong-coupling")
def _(x, P, mu, gamma, eta):
    M = 0
    for s, t in np.ndindex(P.shape):
        A, B = np.outer(x[s], x[s] - gamma * x[t]), gamma * np.outer(x[t], x[s])
        M += mu[s] * P[s, t] * np.block([[A, B.T], [eta * A, eta * np.outer(x[s], x[s])]])
    return min(np.linalg.eigvals(M).real)


@wrong("tdc_margin", "wrong-eigenvalue")
def _(x, P, mu, gamma, eta):
    M = 0
    for s, t in np.ndindex(P.shape):
        A, B = np.outer(x[s], x[s] - gamma * x[t]), gamma * np.outer(x[t], x[s])
        M += mu[s] * P[s, t] * np.block([[A, B], [eta * A, eta * np.outer(x[s], x[s])]])
    return max(np.linalg.eigvals(M).real)
