"""How pytest runs notebooks: what nbval compares, the memory limit, and which worker runs what."""

import re

import pytest
from xdist.scheduler import LoadFileScheduling

from tools.notebooks import MOST_MEMORY, ROOT, lasting, peak_memory


def pytest_itemcollected(item):
    if item.path.suffix == ".ipynb":
        compare = item.compare_outputs
        item.compare_outputs = lambda *both: compare(*map(lasting, both))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if item.path.suffix == ".ipynb" and item.path.parent == ROOT / "chapters":
        peak = peak_memory(item.parent.kernel.km)
        assert peak < MOST_MEMORY, f"the kernel has used {peak / 1e6:.0f} MB"
    return result


class ByChapter(LoadFileScheduling):
    """Keep a file's tests on one worker, and likewise all that share a run of one chapter."""

    def _split_scope(self, nodeid):
        match = re.search(r"chapters/test_(\d\d)|test_labs_work_at.*\[(\d\d)", nodeid)
        return f"chapter {match[1] or match[2]}" if match else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByChapter(config, log) if config.getoption("dist") == "loadfile" else None
