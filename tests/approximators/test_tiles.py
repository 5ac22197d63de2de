"""Tiles for each dimension, hashed tiles, and features that would not fit."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vfa_lib as vfa


@pytest.mark.parametrize("tiles", [3, (2, 5, 1)])
def test_tiles_are_those_of_shifted_grids(tiles):
    states, sides = np.random.default_rng(0).uniform(-0.2, 1.2, (50, 3)), np.add(tiles, [1, 1, 1])
    with vfa.interpreted():
        X = vfa.tile_coding(vfa.box(low=[0] * 3, high=[1] * 3), tilings=4, tiles=tiles)(states)
    right = np.zeros((50, 4, *sides))
    for k in range(4):
        corner = states.clip(0, 1 - 1e-9) * tiles + np.array([1, 3, 5]) * k / 4 % 1
        right[np.arange(50), k, *corner.astype(int).T] = 1
    assert_array_equal(X, right.reshape(50, -1))


def test_hashed_tiles_generalise_as_the_grids_do_and_collide_by_chance():
    cube, rng = vfa.box(low=[0] * 8, high=[1] * 8), np.random.default_rng(0)
    with pytest.raises(ValueError, match="Give max_weights"):
        vfa.tile_coding(cube, tilings=16, tiles=6)
    x = vfa.tile_coding(cube, tilings=16, tiles=6, max_weights=4100)
    a, far = rng.random((2, 2000, 8))
    near = (a + rng.normal(0, 0.01, a.shape)).clip(0, 1 - 1e-9)
    assert x.d == 4096 and (x(a[:50]).reshape(50, 16, 256).sum(axis=2) == 1).all()
    shift = np.outer(np.arange(16), np.arange(1, 16, 2)) / 16 % 1
    same_tile = (np.floor(6 * a[:, None] + shift) == np.floor(6 * near[:, None] + shift)).all(2)
    assert same_tile.mean() > 0.5 and (x.table(a) == x.table(near))[same_tile].all()
    assert (x.table(a) == x.table(far)).mean() == pytest.approx(1 / 256, rel=0.4)
    with vfa.interpreted():
        plain = x.table(a[:20])
    assert_array_equal(plain, x.table(a[:20]))


def test_tiles_that_fit_are_not_hashed():
    car = vfa.mountain_car()
    both = (vfa.tile_coding(car, tilings=8, tiles=8, max_weights=n) for n in (None, 4096))
    assert_array_equal(*(x([[0.1, 0.02]]) for x in both))
    with pytest.raises(ValueError, match="tiles must be one number, or 2"):
        vfa.tile_coding(car, tilings=8, tiles=[4, 4, 4])


@pytest.mark.parametrize(
    "make",
    [
        vfa.table_lookup,
        vfa.network,
        lambda p: vfa.state_aggregation(p, groups=2),
        lambda p: vfa.fourier(p, order=1),
        lambda p: vfa.polynomial(p, order=1),
        lambda p: vfa.rbf(p, centres=2),
        lambda p: vfa.tile_coding(p, tilings=1, tiles=2),
        lambda p: vfa.features(p, lambda s: [1]),
    ],
)
def test_a_billion_states_are_refused(make):
    huge = vfa.problem(reset=print, step=print, gamma=0.9, n_states=10**9)
    with pytest.raises(ValueError, match="1,000,000,000"):
        make(huge)


def test_a_function_may_refill_one_array():
    row = np.ones(2)

    def refill(s):
        row[1] = np.ravel(s)[0]
        return row

    right = [[1, 0], [1, 1], [1, 2]]
    assert_array_equal(vfa.features(vfa.random_walk(3), refill), right)
    assert_array_equal(vfa.features(vfa.box(low=0, high=2), refill)([[0], [1], [2]]), right)
