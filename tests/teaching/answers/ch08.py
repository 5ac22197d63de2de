import numpy as np

from tests.teaching.answers import right, wrong
from tests.teaching.answers.ch04 import episodes, td_error


def columns(x, steps, gamma):
    """X, X − γX′ and R, with a row for each step."""
    s, reward, s_next, terminal, _ = (np.array(column) for column in zip(*steps, strict=True))
    return x[s], x[s] - gamma * ~terminal[:, None] * x[s_next], reward


def traces(X, decay):
    age = np.subtract.outer(range(len(X)), range(len(X)))
    return np.tril(decay ** abs(age)) @ X


@right("lstd_by_hand")
def _():
    return 2


@right("replay_pass")
def _(w, x, steps, draws, gamma, alpha):
    X, U, R = columns(x, steps, gamma)
    for t in draws:
        w = w + alpha * (R[t] - U[t] @ w) * X[t]
    return w


@right("replay_pass")
def _(w, x, steps, draws, gamma, alpha):
    w = np.array(w)
    for step in map(steps.__getitem__, draws):
        w += alpha * td_error(w, x, step, gamma) * x[step.s]
    return w


@wrong("replay_pass", "replay-in-order")
def _(w, x, steps, draws, gamma, alpha):
    for step in steps:
        w = w + alpha * td_error(w, x, step, gamma) * x[step.s]
    return w


@wrong("replay_pass", "stale-weights")
def _(w, x, steps, draws, gamma, alpha):
    X, U, R = columns(x, steps, gamma)
    targets = R + (X - U) @ w
    for t in draws:
        w = w + alpha * (targets[t] - X[t] @ w) * X[t]
    return w


@wrong("replay_pass", "no-bootstrap-at-time-limit")
def _(w, x, steps, draws, gamma, alpha):
    for s, reward, s_next, _, last in (steps[t] for t in draws):
        w = w + alpha * (reward + gamma * (not last) * x[s_next] @ w - x[s] @ w) * x[s]
    return w


@right("lsmc_weights")
def _(x, states, returns, ridge):
    d = x.shape[1]
    return np.linalg.lstsq(np.r_[x[states], ridge**0.5 * np.eye(d)], np.r_[returns, [0] * d])[0]


@right("lsmc_weights")
def _(x, states, returns, ridge):
    X = x[states]
    return X.T @ np.linalg.solve(X @ X.T + ridge * np.eye(len(X)), returns)


@wrong("lsmc_weights", "missing-ridge")
def _(x, states, returns, ridge):
    return np.linalg.pinv(x[states]) @ returns


@wrong("lsmc_weights", "ridge-on-the-mean")
def _(x, states, returns, ridge):
    X, n = x[states], len(states)
    return np.linalg.solve(X.T @ X / n + ridge * np.eye(x.shape[1]), X.T @ returns / n)


@wrong("lsmc_weights", "ridge-everywhere")
def _(x, states, returns, ridge):
    return np.linalg.inv(x[states].T @ x[states] + ridge) @ x[states].T @ returns


@right("lstd_weights")
def _(x, steps, gamma, ridge):
    X, U, R = columns(x, steps, gamma)
    return np.linalg.inv(X.T @ U + ridge * np.eye(x.shape[1])) @ X.T @ R


@right("lstd_weights")
def _(x, steps, gamma, ridge):
    def total(w):
        return sum(td_error(w, x, step, gamma) * x[step.s] for step in steps) - ridge * w

    b = total(0 * x[0])
    return np.linalg.solve(np.column_stack([b - total(e) for e in np.eye(len(b))]), b)


@wrong("lstd_weights", "transposed-a")
def _(x, steps, gamma, ridge):
    X, U, R = columns(x, steps, gamma)
    return np.linalg.solve(U.T @ X + ridge * np.eye(x.shape[1]), X.T @ R)


@wrong("lstd_weights", "full-gradient")
def _(x, steps, gamma, ridge):
    _, U, R = columns(x, steps, gamma)
    return np.linalg.solve(U.T @ U + ridge * np.eye(x.shape[1]), U.T @ R)


@wrong("lstd_weights", "missing-gamma")
def _(x, steps, gamma, ridge):
    X, U, R = columns(x, steps, 1)
    return np.linalg.solve(X.T @ U + ridge * np.eye(x.shape[1]), X.T @ R)


def by_episode(x, steps, gamma, decay):
    E = np.vstack([traces(columns(x, episode, gamma)[0], decay) for episode in episodes(steps)])
    _, U, R = columns(x, steps, gamma)
    return E.T @ U, E.T @ R


@right("lstd_sums")
def _(x, steps, gamma, lam):
    return by_episode(x, steps, gamma, gamma * lam)


@right("lstd_sums")
def _(x, steps, gamma, lam):
    """The forward view: each state collects what comes after it."""
    A = b = u = G = 0
    for s, reward, s_next, terminal, last in reversed(steps):
        u = x[s] - gamma * (not terminal) * x[s_next] + gamma * lam * (not last) * u
        G = reward + gamma * lam * (not last) * G
        A, b = A + np.outer(x[s], u), b + x[s] * G
    return [A, b]


@wrong("lstd_sums", "trace-not-reset")
def _(x, steps, gamma, lam):
    return by_episode(
        x, [s._replace(last=s.terminal or s is steps[-1]) for s in steps], gamma, gamma * lam
    )


@wrong("lstd_sums", "trace-without-gamma")
def _(x, steps, gamma, lam):
    return by_episode(x, steps, gamma, lam)


@wrong("lstd_sums", "transposed-a")
def _(x, steps, gamma, lam):
    A, b = by_episode(x, steps, gamma, gamma * lam)
    return A.T, b


@right("sherman_morrison")
def _(B, x, u):
    gain = B @ x / (1 + u @ (B @ x))
    return B - gain[:, None] * (B.T @ u)


@right("sherman_morrison")
def _(B, x, u):
    x, u = x.reshape(-1, 1), u.reshape(-1, 1)
    return B - (B @ x) @ (u.T @ B) / (1 + u.T @ B @ x)


@wrong("sherman_morrison", "symmetric-a")
def _(B, x, u):
    return B - np.outer(B.dot(x), B.dot(u)) / (1 + u.dot(B).dot(x))


@wrong("sherman_morrison", "transposed-a")
def _(B, x, u):
    return B - B @ np.outer(u, x) @ B / (1 + x @ B @ u)


@wrong("sherman_morrison", "elementwise-product")
def _(B, x, u):
    return B - B.dot(x) * u.T.dot(B) / (1 + u.T @ B @ x)


@wrong("sherman_morrison", "inner-product")
def _(B, x, u):
    return B - np.dot(B @ x, u.T @ B) / (1 + u.T @ B @ x)


@wrong("sherman_morrison", "missing-denominator")
def _(B, x, u):
    return B - B @ np.outer(x, u) @ B


@right("same_data_two_answers")
def _():
    return [((1, 0), 1.0), (np.zeros(10, int), 0.0)]


@right("same_data_two_answers")
def _():
    return (([k % 2] * (10 if k < 2 else 1), k < 2) for k in range(8))


@wrong("same_data_two_answers", "state-not-covered")
def _():
    return [([0, 0], 1), ([0], 0)]


@wrong("same_data_two_answers", "nothing-to-bootstrap")
def _():
    return [([0], 1), ([1], 0), ([1], 1)]


@wrong("same_data_two_answers", "nothing-to-pool")
def _():
    return [([0, 1], 0), *[([1], 1)] * 6, ([1], 0)]


@right("n_step_lstd")
def _(x, rewards, n, gamma, ridge):
    T, d = x.shape
    ahead = sum(gamma**k * np.eye(T, k=k) for k in range(n))
    A = x.T @ (np.eye(T) - gamma**n * np.eye(T, k=n)) @ x
    return np.linalg.solve(A + ridge * np.eye(d), x.T @ ahead @ rewards)


@wrong("n_step_lstd", "tail-discount")
def _(x, rewards, n, gamma, ridge):
    T, d = x.shape
    ahead = sum(gamma**k * np.eye(T, k=k) for k in range(n))
    A = x.T @ (np.eye(T) - gamma * np.eye(T, k=n)) @ x
    return np.linalg.solve(A + ridge * np.eye(d), x.T @ ahead @ rewards)


@wrong("n_step_lstd", "transposed-a")
def _(x, rewards, n, gamma, ridge):
    T, d = x.shape
    ahead = sum(gamma**k * np.eye(T, k=k) for k in range(n))
    A = x.T @ (np.eye(T) - gamma**n * np.eye(T, k=-n)) @ x
    return np.linalg.solve(A + ridge * np.eye(d), x.T @ ahead @ rewards)


@right("own_step_sizes")
def _(w, m, x, reward, discount, x_next, alpha):
    m += x**2
    w += alpha / m * (reward + (discount * x_next - x) @ w) * x


@wrong("own_step_sizes", "wrong-sum")
def _(w, m, x, reward, discount, x_next, alpha):
    m += x**2
    w += alpha / m**0.5 * (reward + (discount * x_next - x) @ w) * x


@wrong("own_step_sizes", "one-step-size")
def _(w, m, x, reward, discount, x_next, alpha):
    m += x @ x
    w += alpha / m * (reward + (discount * x_next - x) @ w) * x
