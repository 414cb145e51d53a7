"""Measure the site in Chromium, with an empty cache and a server on this machine."""

import json
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fishcps.tools.site.publish import publish_site

sys.path.append(str(Path(__file__).parents[1]))
from tests.tools.site.site_driver import (  # noqa: E402
    ChromiumTab,
    create_profile,
    launch_chromium,
    serve_site,
)

ROUND_COUNT = 3
MEASURE_FRAME_RATE = """async (view) => {
  let frameCount = 0;
  new MutationObserver(() => frameCount++).observe(view, { attributeFilter: ["data-step"] });
  await new Promise((resolve) => setTimeout(resolve, 3000));
  return frameCount / 3;
}"""
# Measures from the next keydown to the first frame in which the view shows a different run.
START_REDRAW_TIMER = """(view) => {
  const previousSteps = view.dataset.steps;
  window.redrawMs = new Promise((resolve) => document.addEventListener("keydown", (event) => {
    const poll = () => view.dataset.steps !== previousSteps
      ? resolve(performance.now() - event.timeStamp) : requestAnimationFrame(poll);
    requestAnimationFrame(poll);
  }, { once: true, capture: true }));
}"""


def write_minimal_notebook(site_directory):
    """Replace lesson 01 in `site_directory` by a title and 1 + 1. Return its file name."""
    path = site_directory / "files/01-the-fish-number.ipynb"
    notebook = json.loads(path.read_bytes())
    code_cell = next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    title_cell = notebook["cells"][0] | {"source": "# Minimal"}
    notebook["cells"] = [title_cell, code_cell | {"source": "print(1 + 1)", "outputs": []}]
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path.name


def measure_first_visit(tab, server, notebook_name, output_selector):
    """Open `notebook_name` in `tab`, and press Shift+Enter twice.

    Return the seconds until its title shows, the seconds until `output_selector` matches, and the
    megabytes fetched by then.
    """
    server.responses.clear()
    start = time.perf_counter()
    tab.page.goto(f"{tab.url}lab/index.html?path={notebook_name}")
    tab.page.locator(".jp-Notebook h1").first.click()
    title_seconds = time.perf_counter() - start
    tab.page.keyboard.press("Shift+Enter")
    tab.page.keyboard.press("Shift+Enter")
    tab.page.wait_for_function("(css) => document.querySelector(css)", arg=output_selector)
    output_seconds = time.perf_counter() - start
    return title_seconds, output_seconds, sum(size for _, size in server.responses) / 1e6


def measure_page_visit(tab, server):
    """Open lesson 00's reading page. Return the seconds and kilobytes until its widget is live."""
    server.responses.clear()
    start = time.perf_counter()
    tab.page.goto(f"{tab.url}read/00-start-here.html")
    tab.page.wait_for_function("(css) => document.querySelector(css)", arg=".fishcps-view")
    return time.perf_counter() - start, sum(size for _, size in server.responses) / 1e3


def measure_redraw_ms(view, slider_name, key):
    view.evaluate(START_REDRAW_TIMER)
    view.locator(f"[name={slider_name}]").press(key)
    return view.page.evaluate("redrawMs")


with (
    TemporaryDirectory() as directory,
    serve_site(directory) as server,
    launch_chromium() as chrome,
):
    publish_site(Path(directory), languages=["en"])
    page_visits = [
        measure_page_visit(ChromiumTab(create_profile(chrome), server), server)
        for _ in range(ROUND_COUNT)
    ]
    minimal_visits, lesson_visits, redraw_times = [], [], []
    notebooks = [
        (minimal_visits, write_minimal_notebook(Path(directory)), ".jp-OutputArea-output pre"),
        (lesson_visits, "00-start-here.ipynb", ".fishcps-view"),
    ]
    for visits, notebook_name, selector in notebooks * ROUND_COUNT:
        for profile in chrome.contexts:
            profile.close()
        tab = ChromiumTab(create_profile(chrome), server)
        visits.append(measure_first_visit(tab, server, notebook_name, selector))

    view = tab.page.locator(".fishcps-view").first
    measure_redraw_ms(view, "m", "ArrowRight")
    for _ in range(7):
        redraw_times.append(measure_redraw_ms(view, "n", "ArrowRight"))
        measure_redraw_ms(view, "n", "ArrowLeft")
    measure_redraw_ms(view, "n", "ArrowRight")
    assert view.get_attribute("data-steps") == "2432"  # B(3, 3)
    view.locator(".fishcps-picture").press("Home")
    view.locator(".fishcps-play").click()
    frame_rate = view.evaluate(MEASURE_FRAME_RATE)

title_seconds, widget_seconds, megabytes = map(median, zip(*lesson_visits, strict=True))
print_seconds = median(seconds for _, seconds, _ in minimal_visits)
extra_seconds = widget_seconds - print_seconds
page_seconds, page_kilobytes = map(median, zip(*page_visits, strict=True))
speedup = widget_seconds / page_seconds
print("| In the browser | Result |\n|---|--:|")
print(f"| The reading page's widget is live | {page_seconds:.2f} s ({speedup:.0f} times sooner) |")
print(f"| Fetched by the reading page | {page_kilobytes:.0f} kB |")
print(f"| Lesson 00 can be read | {title_seconds:.1f} s |")
print(f"| A notebook of one line prints 1 + 1 | {print_seconds:.1f} s |")
print(f"| Lesson 00's widget is live | {widget_seconds:.1f} s ({extra_seconds:+.1f} s) |")
print(f"| Fetched by then | {megabytes:.1f} MB |")
print(f"| Playback | {frame_rate:.0f} frames/s |")
print(f"| Moving n from B(3, 2) to B(3, 3) | {median(redraw_times):.0f} ms |")
