"""The benchmarks' "ten times the size" is ten times."""

import subprocess
import sys

from benchmarks.notebooks import TENFOLD

SIZES = """
import vfa_lib as vfa
from vfa_lib.labs import prediction_cells

walk, puzzle = vfa.random_walk(5), (vfa.gordon(), vfa.gordon_features())
x, pole = vfa.table_lookup(walk), vfa.cart_pole(time_limit=1)
with vfa.interpreted():
    data = vfa.sample(walk, episodes=6)
    print(len(data.ends), len(data.episodes(2).ends), len(data[:3]))
    print(vfa.td0(data, x, alpha=0.1).at[-1], vfa.sgd(walk, x, alpha=0.1, steps=4).at[-1])
    print(vfa.sarsa(*puzzle, episodes=5).at[-1], len(prediction_cells.sample(walk, steps=7)))
    print(*vfa.sweep(lambda steps: len(vfa.sample(walk, steps=steps)), steps=[8], threads=1))
    print(vfa.dqn(pole, steps=2, hidden=(2,), evaluate_every=None).steps)
"""


def test_every_size_grows_tenfold_and_only_once():
    usual, larger = (
        subprocess.check_output([sys.executable, "-c", preamble + SIZES]).split()
        for preamble in ("", TENFOLD)
    )
    assert [int(size) for size in larger] == [10 * int(size) for size in usual]
