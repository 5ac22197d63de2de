"""The one catalogue of known mistakes. Exercises refer to them by key."""

from typing import NamedTuple


class Mistake(NamedTuple):
    """What the mistake is called, and the understanding that repairs it."""

    label: str
    explanation: str


MISTAKES: dict[str, Mistake] = {
    # Any exercise
    "changed-argument": Mistake(
        "a changed argument",
        "The caller still needs its arrays. `w += step` overwrites the caller's array, "
        "while `w = w + step` makes a new one.",
    ),
    # The objective and its gradient
    "uniform-weights": Mistake(
        "uniform weights in place of μ",
        "Each state counts in proportion to the time spent in it, μ(s), not equally.",
    ),
    "root-error": Mistake(
        "the root of the error", "The MSVE is a mean of squares, with no square root."
    ),
    "unsquared-error": Mistake(
        "an error that is not squared", "Square each state's error, then weight it by μ(s)."
    ),
    "wrong-sign": Mistake(
        "a step in the wrong direction",
        "The error is target − estimate, and the step is +α × error × gradient.",
    ),
    "factor-of-two": Mistake(
        "a stray factor of 2",
        "The 2 from differentiating the square cancels the ½ in Δw = −½α∇J.",
    ),
    "missing-gradient": Mistake(
        "an update without the gradient",
        "Each weight moves in proportion to its own effect on v̂. For linear v̂ that is x(S).",
    ),
    "missing-alpha": Mistake("a missing α", "The whole update is scaled by the step size α."),
    "step-not-weights": Mistake(
        "Δw in place of the new weights", "Add the step to w, and return the sum."
    ),
    "stale-weights": Mistake(
        "errors computed from old weights",
        "An online method measures each error with the weights that the last update left.",
    ),
    "gradient-of-error": Mistake(
        "the gradient of the error in place of the error",
        "The update is α[target − v̂]∇v̂. The bracket is a number, and is not differentiated.",
    ),
    "missing-weights": Mistake(
        "features without weights", "The estimate is the number xᵀw, not the vector x."
    ),
    # The state distribution
    "start-not-counted": Mistake(
        "visits that leave out the start",
        "The first state of an episode is a visit too: η = start + Pᵀη.",
    ),
    "not-normalised": Mistake(
        "visit counts in place of μ", "μ is a distribution: divide the visits by their sum."
    ),
    "transposed-p": Mistake(
        "a transposed P",
        "P[s, s′] leads from s to s′. Values flow back through P, and visits forward through Pᵀ.",
    ),
    # Features
    "no-generalisation": Mistake(
        "a table's way of thinking",
        "An update changes weights, and so changes every state whose features use them.",
    ),
    "unscaled-state": Mistake(
        "a state that is not scaled to [0, 1]",
        "The first state is u = 0 and the last is u = 1, so u = s / (n_states − 1).",
    ),
    "missing-constant": Mistake(
        "a missing constant feature",
        "Without a feature that is the same everywhere, v̂ cannot move up or down as a whole.",
    ),
    "missing-top-order": Mistake(
        "a basis that stops one short",
        "Order n has n + 1 features: i runs from 0 to n, both included.",
    ),
    "full-period": Mistake(
        "2π in place of π",
        "Over a full period both ends of the range look alike. Half a period lets them differ.",
    ),
    "error-for-each-weight": Mistake(
        "a separate error for each weight",
        "A state has one estimate and so one error. Find it first, and let all its weights share "
        "it.",
    ),
    "rescaled-alpha": Mistake(
        "α divided by the number of tilings",
        "That is a good way to choose α, but it is the caller's job. The update uses α as given.",
    ),
    "squared-weights": Mistake(
        "μ² in place of μ",
        "Least squares squares each row's error, and with it any factor that the row was scaled "
        "by.",
    ),
    "one-sided-weights": Mistake(
        "μ on one side of the equations only",
        "The best fit solves Σμxxᵀ w = Σμvx, with the same weighting on both sides.",
    ),
    "features-fitted-apart": Mistake(
        "each feature fitted alone",
        "Features overlap, so each weight's best value depends on the others: solve for all at "
        "once.",
    ),
    "too-many-features": Mistake(
        "more features than the job needs",
        "Every weight has to be learned from data. Knowing the shape of v lets a few do the work.",
    ),
    "features-too-coarse": Mistake(
        "features that cannot follow a slope",
        "States with the same features get the same value, whatever the weights are.",
    ),
    "features-too-smooth": Mistake(
        "features with no jump where v has one",
        "Smooth features blur a jump. Give it a feature that switches on at that very state.",
    ),
    # Step sizes
    "past-the-edge": Mistake(
        "a step size past the stability edge",
        "Gradient descent settles only when α < 2 / (largest eigenvalue of Σμxxᵀ).",
    ),
    "no-state-overshoots": Mistake(
        "features too short to overshoot",
        "An update makes its own state's error worse only when α‖x‖² is above 2.",
    ),
    "overshoot-undone": Mistake(
        "an overshoot that the other state undoes",
        "One state's visits make |w| grow, but the other's shrink it faster.",
    ),
    "step-too-small": Mistake(
        "a step size too small for the data",
        "With so small an α the weights have barely moved when the data runs out.",
    ),
    "step-too-large": Mistake(
        "a step size that overshoots",
        "One update moves v̂(S) by α‖x‖² times its error. Past 1 it overshoots, and past 2 it "
        "makes the error worse.",
    ),
    # Targets
    "full-gradient": Mistake(
        "the full gradient in place of the semi-gradient",
        "In semi-gradient TD the target is a constant, so only the gradient at S is in the update.",
    ),
    "gradient-at-next-state": Mistake(
        "the gradient at S′", "The state being updated is S, so the gradient is taken at S."
    ),
    "value-at-next-state": Mistake(
        "v̂(S′) subtracted from the target",
        "The error compares the target with v̂(S), the state being updated.",
    ),
    "bootstrap-past-terminal": Mistake(
        "bootstrapping past a terminal state",
        "Nothing follows a terminal state. Its value is 0, whatever its features are.",
    ),
    "no-bootstrap-at-time-limit": Mistake(
        "not bootstrapping at a time limit",
        "A time limit stops the recording, not the task, so the target still includes γv̂(S′).",
    ),
    "missing-gamma": Mistake("a missing γ", "What comes one step later is discounted by γ."),
    "reward-not-return": Mistake(
        "one reward in place of the return",
        "Monte Carlo's target is all the discounted reward from this step to the episode's end.",
    ),
    "return-from-the-start": Mistake(
        "a return counted from the episode's start",
        "Each step has a return of its own, in which its own reward is not discounted: Gₜ = R + "
        "γGₜ₊₁.",
    ),
    "reversed-order": Mistake(
        "updates made from the last step to the first",
        "That learns too, but each update moves w, so the order matters. Find the returns "
        "backward, then update forward.",
    ),
    "first-visit": Mistake(
        "first-visit Monte Carlo",
        "Here every visit makes an update. That is how busy states come to count in proportion to "
        "μ.",
    ),
    "tail-discount": Mistake(
        "the wrong discount on v̂",
        "After n rewards the estimate is n steps away, so it is discounted by γⁿ.",
    ),
    "missing-tail": Mistake(
        "a return that never bootstraps",
        "An n-step return is n rewards, and then γⁿv̂ in place of all the rest.",
    ),
    "swapped-lambda": Mistake(
        "λ and 1 − λ swapped",
        "λ is the share that looks further ahead: λ = 0 is TD(0), and λ = 1 is Monte Carlo.",
    ),
    "exact-features": Mistake(
        "features that can express v exactly",
        "Then TD's fixed point is v itself. Bootstrapping only magnifies an error that is already "
        "there.",
    ),
    "constant-feature": Mistake(
        "a feature that cannot tell the states apart",
        "With one constant feature, TD and the best fit both find the mean value under μ.",
    ),
    "short-horizon": Mistake(
        "a γ too small for bootstrapping to matter",
        "TD's error is at most 1/(1 − γ) times the best fit's.",
    ),
    # Traces
    "trace-not-reset": Mistake(
        "a trace that is not reset",
        "A new episode owes nothing to the last one's states: set E to 0 whenever an episode ends.",
    ),
    "trace-not-decayed": Mistake(
        "a trace that does not decay", "Credit fades by γλ at every step: E ← γλE + x(S)."
    ),
    "trace-from-the-future": Mistake(
        "a trace built from later steps",
        "The trace remembers the past: E_t = γλE_{t−1} + x(S_t), not γλE_{t+1} + x(S_t).",
    ),
    "online-equals-offline": Mistake(
        "online updates where the views need offline ones",
        "The forward and backward views agree only with updates summed offline, "
        "or with true online traces.",
    ),
    "trace-without-gamma": Mistake(
        "a trace that decays by λ alone",
        "A reward one step further off is worth γ less, so the trace decays by γλ.",
    ),
    "trace-updated-late": Mistake(
        "a trace updated after it is used",
        "The state that was just left deserves the most credit: add x(S) to E before updating w.",
    ),
    "trace-unused": Mistake(
        "the latest features in place of the trace",
        "The trace also holds what is left of earlier states' features, so that δ reaches them "
        "too.",
    ),
    "accumulating-not-dutch": Mistake(
        "an accumulating trace in place of the dutch one",
        "True online TD adds (1 − αγλEᵀx)x to the decayed trace, and not all of x.",
    ),
    "missing-online-correction": Mistake(
        "true online TD without its correction",
        "The last update moved v̂(S) by m. Two terms in the update of w make up for that.",
    ),
    "no-revisit": Mistake(
        "an episode that never comes back",
        "In a table, a weight that has been updated is read again only if its state is visited "
        "again.",
    ),
    "nothing-learned-yet": Mistake(
        "a return to a state that has learned nothing yet",
        "While δ is 0 the weights stand still, and online is the same as offline.",
    ),
    # Control
    "same-pair-twice": Mistake(
        "q̂(S,A) on both sides of δ", "The target uses the next pair, q̂(S′,A′)."
    ),
    "same-action-twice": Mistake(
        "the old action in the next state",
        "The target values what happens next in S′: the chosen A′ for Sarsa, the best action for "
        "Q-learning.",
    ),
    "max-in-sarsa": Mistake(
        "Q-learning's max in Sarsa",
        "Sarsa learns about the policy that it follows, slips and all, so its target uses the A′ "
        "that was chosen.",
    ),
    "every-action-updated": Mistake(
        "an update to every action",
        "A transition says something only about the action that was taken. The others get no "
        "error.",
    ),
    "not-greedy": Mistake(
        "a next action that is not the greedy one",
        "Find q̂ for each action from w, and take the one action where it is largest.",
    ),
    "no-optimism": Mistake(
        "a start that is not optimistic",
        "With ε = 0, an action that starts out looking worse than the one in hand is never tried.",
    ),
    "optimism-lingers": Mistake(
        "optimism that has not worn off",
        "Each q̂ has to come down to earth before the best action can show. Start nearer, or "
        "learn faster.",
    ),
    # Off-policy learning
    "missing-ratio": Mistake(
        "a missing importance-sampling ratio",
        "The data follows b. Weighting by ρ = π(A|S)/b(A|S) makes its average that of π.",
    ),
    "inverted-ratio": Mistake(
        "b/π in place of π/b",
        "Actions that π likes more than b does are too rare in the data, so they must count for "
        "more.",
    ),
    "ratio-on-target": Mistake(
        "ρ on the target alone",
        "That has the same mean, but more noise: where ρ = 0 it drags the estimate to 0. "
        "Weight the "
        "whole error.",
    ),
    "one-ratio-only": Mistake(
        "one ratio where a product is needed",
        "A reward depends on every action that led to it, so it is weighted by all their ratios.",
    ),
    "later-ratios": Mistake(
        "a reward weighted by actions that came after it",
        "That has the same mean, but more noise. A later action cannot change a reward that is "
        "already paid.",
    ),
    "symmetric-a": Mistake(
        "A treated as symmetric",
        "A = Σ x(x − γx′)ᵀ is not symmetric, and nor is its inverse, so left and right matter.",
    ),
    "wrong-eigenvalue": Mistake(
        "the wrong eigenvalue",
        "One direction that grows is enough, so what decides is the smallest real part, with its "
        "sign.",
    ),
    "on-policy": Mistake(
        "an on-policy μ",
        "When states are updated as often as the chain itself visits them, linear TD is always "
        "stable.",
    ),
    "no-shared-weights": Mistake(
        "a weight for each state",
        "Then raising v̂(S) need not raise v̂(S′), and nothing chases its own target. Make the "
        "states share.",
    ),
    "target-never-outgrows": Mistake(
        "a target that never outgrows the estimate",
        "w runs away only if some update raises γv̂(S′) by more than it raises v̂(S).",
    ),
    "corrected-too-often": Mistake(
        "a runaway that is corrected too often",
        "Updates at the state with the larger feature pull w back. Give that state less of μ.",
    ),
    # Gradient TD
    "not-projected": Mistake(
        "the Bellman error, not projected",
        "The MSPBE counts only the part of the Bellman error that the features can express.",
    ),
    "missing-inverse": Mistake(
        "the size of the expected update",
        "The MSPBE is E[δx]ᵀ E[xxᵀ]⁻¹ E[δx]. Without the inverse it would depend on the features' "
        "units.",
    ),
    "missing-gradient-correction": Mistake(
        "plain TD, without the correction",
        "The term −γx′(hᵀx) is what makes the update follow a gradient.",
    ),
    "double-sampling": Mistake(
        "δ in place of hᵀx",
        "δ and x′ from one transition are correlated, so their product has the wrong mean. h is "
        "there to supply an independent estimate of δ.",
    ),
    "new-values-too-soon": Mistake(
        "one update fed into the other",
        "Both right-hand sides use the old w and the old h. Find δ and hᵀx first.",
    ),
    "swapped-step-sizes": Mistake("α and β mixed up", "α is the step size of w, and β that of h."),
    "h-too-slow": Mistake(
        "an h that learns more slowly than w",
        "The correction is only as good as h. While h lags, TDC is plain TD, and runs away as TD "
        "does.",
    ),
    # Batch methods
    "transposed-a": Mistake(
        "a transposed A", "A = Σ x(x − γx′)ᵀ is not symmetric: x, or the trace, is on the left."
    ),
    "logged-action": Mistake(
        "the logged action in LSTDQ",
        "LSTDQ evaluates π, so the next action is π(S′), whatever was done in the data.",
    ),
    "online-network-in-target": Mistake(
        "the online network in DQN's target",
        "The target's value comes from the frozen weights w⁻, so that it holds still.",
    ),
    "replay-in-order": Mistake(
        "one pass in order, and no replay",
        "Replay learns from the transitions that are drawn, in the order and as often as they are "
        "drawn.",
    ),
    "missing-ridge": Mistake(
        "a missing ridge",
        "Add ridge·I to A before solving. It keeps the answer sane where the data says little.",
    ),
    "ridge-on-the-mean": Mistake(
        "a ridge that grows with the data",
        "The ridge is added once, to the summed A, so that plenty of data drowns it out.",
    ),
    "ridge-everywhere": Mistake(
        "a ridge added to every entry",
        "`A + ridge` adds to all of A. The ridge belongs on the diagonal: `ridge * np.eye(d)`.",
    ),
    "missing-denominator": Mistake(
        "the wrong denominator", "The change to the inverse is divided by the number 1 + uᵀBx."
    ),
    "inner-product": Mistake(
        "an inner product in place of an outer one",
        "In NumPy, `p @ q` of two vectors is a number. The matrix pqᵀ is `np.outer(p, q)`.",
    ),
    "elementwise-product": Mistake(
        "an elementwise product in place of an outer one",
        "In NumPy, `p * q` of two vectors is a vector. The matrix pqᵀ is `np.outer(p, q)`.",
    ),
    "nothing-to-bootstrap": Mistake(
        "episodes of one step",
        "If every step terminates, TD's target is the return, and the two methods are one.",
    ),
    "nothing-to-pool": Mistake(
        "data that gives TD nothing to pool",
        "TD differs when a state leads to another whose value is also learned from other episodes.",
    ),
    "state-not-covered": Mistake(
        "data that leaves out a state",
        "Least squares can say nothing about a feature that the data never switches on.",
    ),
    "action-not-covered": Mistake(
        "data that leaves out an action",
        "To know that an action is worse, the learner has to see it tried.",
    ),
    "repeated-samples": Mistake(
        "samples spent on what is already known",
        "Least squares keeps all that a sample tells it. Where there is no chance, once is enough.",
    ),
    "policy-at-wrong-state": Mistake(
        "π applied at the wrong state",
        "The pair being updated is the logged (S,A). π chooses only the next action, at S′.",
    ),
    "policy-not-improved": Mistake(
        "a policy that is never improved",
        "Each iteration evaluates the policy that is greedy for the latest w.",
    ),
    "sums-not-reset": Mistake(
        "sums carried over between iterations",
        "A belongs to one policy. Each iteration builds it afresh from the same data.",
    ),
    "overlapping-blocks": Mistake(
        "blocks that overlap",
        "Each action needs d weights of its own, or learning about one action changes another.",
    ),
    "one-block-for-all": Mistake(
        "the same features for every action",
        "Then q̂ is the same for every action, and there is nothing to choose by.",
    ),
    "interleaved-blocks": Mistake(
        "weights ordered by feature",
        "That would learn as well, but here each action's d weights sit side by side.",
    ),
    # DQN
    "one-network-in-double": Mistake(
        "one network doing both of Double DQN's jobs",
        "w chooses the action and w⁻ values it, so that a lucky error is not both picked and "
        "believed.",
    ),
    "target-never-refreshed": Mistake(
        "a target network that is never refreshed",
        "w⁻ holds still only for a while. Without new copies, value travels back one step and no "
        "further.",
    ),
    "frozen-estimate": Mistake(
        "w⁻ in the estimate as well as the target",
        "Only the target is frozen. The q̂(S,A) that is moved toward it comes from w.",
    ),
    "descent-not-gradient": Mistake(
        "the direction of descent in place of the gradient",
        "The gradient points uphill: the slope of (y − q̂)² in q̂ is −2(y − q̂).",
    ),
    "missing-two": Mistake(
        "a missing factor of 2", "This loss has no ½ in front, so the 2 from the square stays."
    ),
    "sum-not-mean": Mistake(
        "a sum over the batch in place of its mean",
        "The loss is a mean, so that the batch size does not change the size of a step.",
    ),
    "relu-ignored": Mistake(
        "a slope passed through units that were off",
        "A ReLU that gave 0 is flat there, so nothing goes back through it.",
    ),
    "biased-estimates": Mistake(
        "estimates that are biased to begin with",
        "The surprise is that the max overestimates even when every estimate is right on average.",
    ),
    "nothing-to-choose": Mistake(
        "errors that give the max little to choose from",
        "The max picks the luckiest error. If all actions err together, or hardly at all, none is "
        "lucky.",
    ),
    "shared-errors": Mistake(
        "two networks with related errors",
        "The second opinion helps only as far as it is independent of the first.",
    ),
    # A problem of your own
    "sold-from-an-empty-shelf": Mistake(
        "sales of stock that is not there",
        "A learner exploits every slip in a simulator. This one would teach it never to order.",
    ),
    "delivered-too-soon": Mistake(
        "crates that arrive before the sales",
        "They come after closing time. That delay is why the shop has to look ahead.",
    ),
    "state-out-of-range": Mistake(
        "a next state outside the range",
        "The features know only the states that you declared. What does not fit on the shelf is "
        "lost.",
    ),
    "fee-without-an-order": Mistake(
        "a delivery fee on a day with no delivery",
        "The fee is what makes one large order better than several small ones.",
    ),
    "short-sighted": Mistake(
        "a policy that sees only today",
        "An order costs today and pays later. The target must carry that value back, and the "
        "features must show it.",
    ),
    "ignores-the-state": Mistake(
        "the same action in every state",
        "The best action depends on the state only if each action has its own weights on features "
        "that vary.",
    ),
    "fitted-to-noise": Mistake(
        "a policy fitted to noise",
        "Neighbouring states get very different actions. With few samples each, let them share "
        "weights.",
    ),
    "scored-where-tuned": Mistake(
        "a score from the runs that chose the winner",
        "The best of several noisy means is too high on average, like the max in Q-learning. "
        "Score on fresh seeds.",
    ),
    "luckiest-seed": Mistake(
        "a choice made by the luckiest seed",
        "A seed is not a setting. Compare step sizes by their means.",
    ),
    "spread-not-error": Mistake(
        "the spread of the runs in place of the error of their mean",
        "A mean of n runs is √n times steadier than one run.",
    ),
    "spread-too-small": Mistake(
        "a spread divided by n",
        "A few runs lie closer to their own mean than to the true one. `ddof=1` makes up for it.",
    ),
}
