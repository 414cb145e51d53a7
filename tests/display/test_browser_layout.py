"""Each kind of view in JupyterLab: at several widths, in both themes and both languages."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import browser
from tests.display.accessibility import find_text_faults, find_violations

SETUP = f"""
import sys
sys.path.append({str(Path(__file__).parents[2])!r})
from fishcps import compare, display, naive, record, vm
from fishcps.support import translation
from tests.display.helpers import total
from tests.display.japanese import JapaneseCatalog, 階乗
from tests.vm.programs import create_factorial

def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def count_down(name, n):
    while n := n - 1:
        yield print(name, n)
def run_tasks(tasks):
    while tasks := [task for task in tasks if next(task, True) is None]: pass
"""
JAPANESE_SETUP = "translation._catalog, total = JapaneseCatalog(), 階乗"
VIEW_CELLS = [
    "compare(3, 3)",
    "compare(total, 900, eliminate=True)",
    "compare(fib, 4, lanes=['naive'], call_tree=True)",
    "display.frames(total, 3, eliminate=True)",
    "display.calls(naive.B)",
    "display.step_through(create_factorial(False), 3, 1)",
    "display.turns(run_tasks, [count_down('cod', 4), count_down('まぐろ', 3)])",
    "display.search_tree('(let ((x (amb 1 2 3)) (y (amb 4 5))) (require (= (+ x y) 7)) x)')",
]
# 853 by 533 is a window of 1,280 by 800 at 150% zoom.
VIEWPORTS = [(390, 844), (700, 800), (853, 533), (1280, 800)]


@pytest.fixture(scope="module")
def lab():
    if not browser.CHROMIUM_PATH:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with browser.launch_jupyterlab() as lab:
        yield lab


@pytest.fixture(scope="module", params=["", JAPANESE_SETUP], ids=["en", "ja"])
def page(lab, request):
    cells = SETUP + request.param, *VIEW_CELLS, "display.source(naive.B, tails=True)"
    page = lab.open_notebook(lab.write_notebook(*cells))
    expect(page.locator(".fishcps-view")).to_have_count(len(VIEW_CELLS), timeout=60_000)
    for slider in page.locator(".fishcps-step").all()[3:]:
        slider.fill(str(int(slider.get_attribute("max")) * 2 // 3))
    yield page
    browser.close_notebook(page)


def resize_page(page, width, height):
    """Resize `page`, and wait until the kernel has laid out every chart and tree again."""
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function(
        """(width) => document.querySelector(".jp-Notebook").clientWidth > width - 100
          && document.querySelector(".jp-Notebook").clientWidth <= width
          && [...document.querySelectorAll(".fishcps-picture svg")].every((svg) =>
            Math.abs(svg.viewBox.baseVal.width - svg.parentElement.clientWidth) < 2)""",
        arg=width,
    )


@pytest.mark.parametrize(("width", "height"), VIEWPORTS)
def test_no_text_overlaps_or_is_clipped(page, width, height):
    resize_page(page, width, height)
    outputs = page.locator(".jp-OutputArea-output").all()
    faults = [fault for output in outputs for fault in find_text_faults(output)]
    lanes = page.locator(".fishcps-view").first.locator(".fishcps-lane")
    assert len({lane.bounding_box()["y"] for lane in lanes.all()}) == (2 if width < 800 else 1)
    assert page.locator(".fishcps-speed:visible").count() == len(VIEW_CELLS)
    assert faults == []


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_axe_finds_no_violation(page, theme):
    resize_page(page, 1280, 6000)  # axe-core measures contrast only in the viewport
    browser.set_theme(page, theme)
    assert find_violations(page, ".jp-OutputArea-output") == []


def test_the_text_check_reports_overlapping_and_clipped_text(lab):
    page = lab.browser.new_page()
    page.set_content(
        '<p>first</p><p style="margin-top:-2.1em">second</p>'
        '<p style="width:1em;overflow:hidden">third</p><p style="color:#ccc">fourth</p>'
    )
    assert find_text_faults(page.locator("body")) == [
        "overlapping: first | second",
        "clipped: third",
    ]
    assert [v.split(":")[0] for v in find_violations(page, "p")] == ["color-contrast"]
    page.close()
