"""A loop's random numbers are NumPy's, and no generator outlives its run."""

import gc
import sys
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import vfa_lib as vfa
from vfa_lib import validate
from vfa_lib.engine.machine.dice import Dice, as_generator, for_loop
from vfa_lib.engine.machine.jit import jit


@jit
def in_turn(rngs, out):
    for t in range(out.shape[1]):
        for k in range(len(out)):
            out[k, t] = rngs[k].random()


@given(st.lists(st.integers(0, 2**128), min_size=1, max_size=5))
def test_dice_give_numpys_numbers_and_end_in_its_state(seeds):
    dice, out = for_loop([np.random.default_rng(s) for s in seeds]), np.empty((len(seeds), 300))
    assert isinstance(dice, Dice)
    in_turn(dice, out)
    for k, seed in enumerate(seeds):
        rng = np.random.default_rng(seed)
        assert_array_equal(out[k], rng.random(300))
        assert_array_equal(as_generator(dice.numbers(k)).normal(size=3), rng.normal(size=3))


def test_the_cart_pole_starts_where_numpys_uniform_puts_it():
    first = vfa.sample(vfa.cart_pole(), steps=1, seed=7).state[0]
    assert_array_equal(first, np.random.default_rng(7).uniform(-0.05, 0.05, 4))


@vfa.compiled
class Drift(NamedTuple):
    def reset(self, rng):
        return (rng.normal(),)

    def step(self, s, a, rng):
        return (s[0] + a - rng.exponential(),), -1.0, abs(s[0]) > 3


@vfa.compiled
class Coin(NamedTuple):
    def act(self, s, rng):
        return rng.binomial(1, 0.3)


CAR = vfa.mountain_car()
DRIFT = vfa.problem(Drift(), gamma=0.9, n_actions=2, low=[-3], high=[3])
CALLS = {
    "sample": lambda: vfa.sample(CAR, steps=20),
    "your problem": lambda: vfa.sample(DRIFT, steps=20),
    "your policy": lambda: vfa.sample(CAR, steps=20, policy=Coin()),
    "sarsa": lambda: vfa.sarsa(CAR, vfa.tile_coding(CAR, tilings=8, tiles=4), steps=20, seeds=3),
    "sarsa on yours": lambda: vfa.sarsa(DRIFT, vfa.fourier(DRIFT, order=2), steps=20, seeds=3),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_generator_is_let_go(name, monkeypatch):
    CALLS[name]()  # compiling keeps its arguments for a while
    made, generator = [], validate.generator
    monkeypatch.setattr(validate, "generator", lambda s: made.append(generator(s)) or made[-1])
    CALLS[name]()
    gc.collect()
    assert made
    made.append(generator(0))  # which nothing else has ever held
    assert len({sys.getrefcount(made[k]) for k in range(len(made))}) == 1
