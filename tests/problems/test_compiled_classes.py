"""A user's compiled class means what Python would, and no slip reaches unchecked memory."""

import copy
import dataclasses
from collections import namedtuple
from typing import NamedTuple

import numba
import numpy as np
import pytest

import vfa_lib as vfa

PAY, PRICES = 1.0, {"rent": 1.0}


def doubled(number):
    return 2 * number * PAY


@vfa.compiled
class Everything(NamedTuple):
    def reset(self, rng):
        return (0.0,)

    def step(self, s, a, rng):
        return s, self._pay() + a, False

    def _pay(self):
        return doubled(5)

    def encode(self, s, x):
        x[0] = doubled(1)

    def act(self, s, rng):
        return int(PAY)


def test_helpers_work_and_globals_are_those_of_now(monkeypatch):
    problem = vfa.problem(Everything(), gamma=0.5, n_actions=3, low=0, high=1)
    x = vfa.features(problem, Everything(), d=1)
    for pay in (1.0, 2.0, 1.0):
        monkeypatch.setitem(globals(), "PAY", pay)
        assert vfa.sample(problem, steps=1, policy=Everything()).reward[0] == 11 * pay
        assert x([0.0])[0] == 2 * pay


def test_what_cannot_be_compiled_is_named_in_a_line():
    @vfa.compiled
    class Priced(NamedTuple):
        def encode(self, s, x):
            x[0] = PRICES["rent"]

    @vfa.compiled
    class Fancy(NamedTuple):
        def reset(self, rng):
            return 0

        def step(self, s, a, rng):
            return 0, np.einsum("i->", np.ones(2)), False

    with pytest.raises(ValueError, match=r"^Priced cannot be compiled: PRICES is a dict\.$"):
        vfa.features(vfa.mountain_car(), Priced(), d=1)
    with pytest.raises(ValueError, match=r"^Fancy cannot be compiled: .*einsum.*, in `return 0.*$"):
        vfa.problem(Fancy(), gamma=0.5, n_states=1)


def test_the_librarys_dynamics_are_checked_in_a_users_hands():
    chain = vfa.chain_walk(4)
    with pytest.raises(IndexError):
        vfa.sample(vfa.problem(chain.dynamics, n_states=4, n_actions=10**6, gamma=0.9), steps=99)
    dynamics = chain.dynamics

    @vfa.compiled
    class Borrows(NamedTuple):
        def reset(self, rng):
            return 0

        def step(self, s, a, rng):
            return dynamics.step(s, a * 10**8, rng)

    with pytest.raises(IndexError):
        vfa.sample(vfa.problem(Borrows(), n_states=4, n_actions=2, gamma=0.9), steps=99)
    again = vfa.problem(chain.dynamics, n_states=4, n_actions=2, gamma=0.9)
    assert (vfa.sample(again, steps=50).state == vfa.sample(chain, steps=50).state).all()


def test_sizes_and_arrays_cannot_be_changed():
    chain, car = vfa.chain_walk(4), vfa.mountain_car()
    tiles = vfa.tile_coding(car, tilings=2, tiles=2)
    with pytest.raises(ValueError, match=r"Use vfa\.problem"):
        dataclasses.replace(chain, n_states=2)
    with pytest.raises(ValueError, match=r"Use vfa\.problem"):
        vfa.Problem("Mine", chain.dynamics, 0.9, 50, 4)
    assert dataclasses.replace(copy.deepcopy(chain), gamma=0.5).with_time_limit(3).gamma == 0.5
    for problem, x in ((chain, tiles), copy.deepcopy((chain, tiles))):
        for array in (problem.dynamics.next_state, problem.dynamics.starts.other, x.encoder.part):
            with pytest.raises(ValueError, match="read-only"):
                array *= 10**6
    for thing, name in ((tiles, "d"), (tiles, "encoder"), (vfa.stream(car, steps=1), "problem")):
        with pytest.raises(AttributeError, match="cannot be changed"):
            setattr(thing, name, 1)
    with pytest.raises(ValueError, match="table must"):
        vfa.Features("Mine", 2, n_active=1, table=np.array([[0], [-1]]))
    with pytest.raises(ValueError, match="rows of 2"):
        tiles.table(np.zeros((1, 9)))


@vfa.compiled
class Paying(NamedTuple):
    pay: object
    terms: tuple

    def reset(self, rng):
        return 0

    def step(self, s, a, rng):
        return 0, self.pay(self.terms.hours), True


def first_reward(dynamics):
    return vfa.sample(vfa.problem(dynamics, gamma=1, n_states=1), steps=1).reward[0]


def test_a_function_in_a_field_is_the_one_that_was_given():
    terms = namedtuple("Terms", "hours")(2.0)
    functions = numba.njit(lambda hours: hours + 1), numba.njit(lambda hours: -hours)
    assert [first_reward(Paying(pay, terms)) for pay in functions] == [3, -2]
    with pytest.raises(ValueError, match="pay is a function"):
        first_reward(Paying(doubled, terms))


def test_a_namedtuple_that_is_defined_again_is_read_in_its_new_order():
    pay = numba.njit(lambda hours: 10 * hours)
    for fields in "hours rest", "rest hours":
        assert first_reward(Paying(pay, namedtuple("Terms", fields)(hours=8.0, rest=1.0))) == 80
