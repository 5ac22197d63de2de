"""Experience replay: keep the data, and learn from transitions drawn from it at random."""

from typing import Any, Unpack

import numpy as np

from ... import validate
from ...engine.learn import Options, learn
from ...experience.data import for_each
from ...experience.rearranged import Replay, leaps
from ...experience.transitions import Transitions
from ..prediction.td import td0_rule


def replay_td(
    data: Any, x: Any, *, alpha: Any, passes: float, seed: int = 0, **options: Unpack[Options]
) -> Any:
    """TD(0) on `passes` × len(data) random transitions. On-policy, it approaches LSTD."""
    drawn = for_each(data, lambda memory: Replay(memory, passes, seed))
    return learn(td0_rule, drawn, x, alpha=alpha, method="replayed TD", **options)


def replay_mc(
    data: Any, x: Any, *, alpha: Any, passes: float, seed: int = 0, **options: Unpack[Options]
) -> Any:
    """SGD on `passes` × len(data) random ⟨state, return⟩ pairs. It approaches LSMC.

    Each step becomes one leap to the end of its episode, so that its TD target is its return.
    """
    drawn = for_each(data, lambda memory: Replay(leaps(memory), passes, seed))
    return learn(td0_rule, drawn, x, alpha=alpha, method="replayed MC", **options)


def state_value_pairs(state: Any, value: Any) -> Transitions:
    """Supervised data for `replay_mc` and `lsmc`: each pair is an episode of one step."""
    state = validate.array("state", state, ("pairs",), ("pairs", "dimensions"))
    value, ends = validate.array("value", value, (len(state),)), np.ones(len(state))
    return Transitions(state=state, reward=value, discount=0 * ends, next_state=state, last=ends)
