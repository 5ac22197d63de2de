"""Numba's disk cache: a second start compiles nothing, and nothing stale is ever run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import vfa_lib as vfa

PROGRAM = """
import sys
from typing import NamedTuple
from numba.core import event
import vfa_lib as vfa

assert not {"matplotlib", "ipywidgets"} & set(sys.modules)
with event.install_recorder("numba:compile") as compilations:
    if "own" in sys.argv:
        @vfa.compiled
        class Mine(NamedTuple):
            def reset(self, rng): return 0
            def step(self, s, a, rng): return 0, 7.0, True
        problem = vfa.problem(Mine(), gamma=1, n_states=1)
    else:
        problem = vfa.random_walk(1)
    reward = abs(vfa.sample(problem, steps=1).reward[0])
print(reward, "compiled" if compilations.buffer else "cached")
"""


def test_a_copy_of_the_library_through_edits_and_restarts(tmp_path):
    package = tmp_path / "vfa_lib"
    shutil.copytree(Path(vfa.__file__).parent, package)
    cache = tmp_path / "cache" / "vfa_lib"

    def start(*args, **variables):
        env = os.environ | {"NUMBA_CACHE_DIR": str(cache.parent), **variables}
        command = [sys.executable, "-c", PROGRAM, *args]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).strip()

    assert start() == "1.0 compiled"
    files = set(cache.rglob("*.nb?"))
    # A user's class leaves nothing behind for a later process to choke on.
    assert start("own") == "7.0 compiled"
    assert set(cache.rglob("*.nb?")) == files
    assert start() == "1.0 cached"

    # The walk is compiled into a loop that lives in another file, which is not edited.
    (old,) = cache.iterdir()
    os.utime(old, (0, 0))
    walks = package / "problems" / "walks.py"
    source = walks.read_text("utf-8").replace("-1.0 if s_next < 0 else 1.0", "-22.0")
    walks.write_text(source, "utf-8")
    assert start() == "22.0 compiled"
    assert not old.exists()
    assert start(NUMBA_DISABLE_JIT="1") == "22.0 cached"


def test_a_redefined_class_runs_its_new_methods():
    def rerun_the_cell(reward):
        @vfa.compiled
        class Mine(NamedTuple):
            value: float  # named like one of the library's methods

            def reset(self, rng):
                return 0

            def step(self, s, a, rng):
                return 0, reward * self.value, True

        return vfa.sample(vfa.problem(Mine(10.0), gamma=1, n_states=1), steps=1).reward[0]

    assert [rerun_the_cell(1.0), rerun_the_cell(2.0)] == [10, 20]


def test_only_named_tuples_can_be_compiled():
    with pytest.raises(ValueError, match="NamedTuple"):
        vfa.compiled(dict)
