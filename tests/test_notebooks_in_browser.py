"""Chapter 04 in real JupyterLab, where a slider's callback runs on another thread than its cell."""

import os

import nbformat
import pytest

from tools import browser
from tools.notebooks import find


@pytest.mark.skipif(not (browser.chromium() or os.environ.get("CI")), reason="needs Chromium")
@pytest.mark.timeout(600)
def test_moving_a_slider_changes_the_picture():
    notebook = nbformat.read(find("04"), as_version=4)
    with browser.jupyterlab() as lab, lab.running(notebook) as page:
        first = dict(reversed(browser.sliders(page)))
        for label in "αλγ":
            picture = first[label].locator("xpath=ancestor::*[contains(@class, 'jp-Cell ')]//img")
            before = picture.get_attribute("src")
            # Both pictures are sharp ones, so only what they show can tell them apart.
            browser.press(first[label])
            picture.and_(page.locator('[src^="data:image/png"]')).wait_for()
            assert picture.get_attribute("src") != before, label
        assert browser.errors(page) == []
        assert lab.peak_memory() > 0
