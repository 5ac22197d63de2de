"""Adam (Kingma and Ba, 2015): SGD in which each weight moves by about α, whatever its gradient."""

import numpy as np

from ...engine.machine.jit import helper

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


@helper
def adam(w, m, v, g, t, alpha):
    """The new w, m and v after step t = 1, 2, …, whose gradient is g: Δw = −α m̂ / (√v̂ + ε).

    m and v are running means that start at 0, which m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ)
    correct. As the paper suggests, we move both corrections into α and ε.
    """
    m = BETA_1 * m + (1 - BETA_1) * g
    v = BETA_2 * v + (1 - BETA_2) * g * g
    root = (1 - BETA_2**t) ** 0.5
    alpha_t, epsilon_t = alpha * root / (1 - BETA_1**t), EPSILON * root
    return w - alpha_t * m / (np.sqrt(v) + epsilon_t), m, v
