"""Every Python example in the README and the manual runs, and the site builds and renders."""

import re
import subprocess
import sys
import types

import pytest

from tools.browser import QUIET, chromium
from tools.notebooks import ROOT

EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, str(page), "exec"), vars(module))


def test_the_site_builds_and_its_equations_render_offline(tmp_path):
    subprocess.run([sys.executable, "-m", "tools.site", tmp_path], cwd=ROOT, check=True)
    assert "td_fixed_point" in (tmp_path / "api" / "exact.html").read_text("utf-8")
    assert "bootstrap" in (tmp_path / "searchindex.js").read_text("utf-8")
    for chapter in (tmp_path / "chapters").glob("*.html"):
        html = chapter.read_text("utf-8")
        assert "_images/" in html
        assert not re.search(r'<(script|link)[^>]*(src|href)="https?:', html)
    exercises = (tmp_path / "exercises" / "03_monte_carlo_and_td.html").read_text("utf-8")
    assert exercises.count('<img alt="Your curve will join') == 2
    assert "Not attempted" not in exercises
    if chromium() is None:
        pytest.skip("Chromium is not installed")

    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium(), args=QUIET).new_page()
        page.goto((tmp_path / "chapters" / "04_td_lambda.html").as_uri())
        page.wait_for_selector("mjx-container")
        page.evaluate("MathJax.startup.promise")
        assert page.locator("mjx-merror").count() == 0
        assert not re.search(r"\\[a-z]{3}|\$", page.locator("article").inner_text())

        page.goto((tmp_path / "chapters" / "05_control.html").as_uri())
        film = page.locator("vfa-film").nth(1)
        film.get_by_label("frame").press("Home")
        film.get_by_role("button", name="Step").click()
        assert film.locator("span").inner_text().startswith("2 / ")
