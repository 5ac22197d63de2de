"""What a rule may ask for by name. Each is an expression in the source that calls.py writes."""

STEP = {
    "reward": "tape.reward[i]",
    "discount": "tape.discount[i]",
    "last": "tape.last[i] != 0",
    "rho": "np.float64(1.0)",
    "t": "t",
    "s": "s",
    "s_next": "s_next",
    "x": "features(step, s, a)",
    "x_next": "features(step, s_next, a_next)",
    "grad": "Gradient((step,))",
}
PREDICTION = STEP | {"v_hat": "Estimate((step,))", "hessian": "Hessian((step,))"}
OFF_POLICY = {"rho": "tape.ratio[i & run.off_policy]"}  # where any of the data is
CONTROL = STEP | {
    "q_hat": "Estimate((step,))",
    "a": "a",
    "a_next": "a_next",
    "X": "rows(step, s)",
    "X_next": "rows(step, s_next)",
    "q_next": "lent(q_next, agent.q_hat.n_actions)",
    "pi_next": "lent(chances(agent, k), agent.q_hat.n_actions)",
    "epsilon": "run.epsilon",
}
# The next n steps from this one, or as many as its episode has left.
WINDOW = {
    "rewards": "lent(at(tape.reward, i), end + 1 - i)",
    "discounts": "lent(at(tape.discount, i), end + 1 - i)",
    "rhos": "lent(at(tape.ratio, i), end + 1 - i)",
    "s_end": "np.int64(tape.next_state[end])",
    "a_end": "a_end",
    "x_end": "features(step, np.int64(tape.next_state[end]), a_end)",
}
RETURN = {"G": "abreast(tape.G, agent.abreast)[run.end - i]"}  # so that few places are ever used

LINEAR = {"x", "x_next", "x_end", "X", "X_next"}
AT_ONCE = {"q_next", "pi_next", "epsilon"}  # these are gone by the time a later step is taken
COMMITS = {"a_next", "x_next", *RETURN, *WINDOW}  # these need A′ to be the action that is taken
RATIOS = {"rho", "rhos"}
