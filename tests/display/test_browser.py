"""The views in JupyterLab, in Chromium."""

import os
import re

import pytest
from playwright.sync_api import expect

from fishcps import compare
from tests import browser
from tests.display.helpers import get_image_texts

expect.set_options(timeout=30_000)
SETUP = """
import gc, os, sys, time
from fishcps import Trace, compare, display, vm
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
total = vm.Function("total", "n")
total.emit("ldarg", "n").emit("ldarg", "n").emit("call", total).emit("add").emit("ret")

def block_recording(ready_path):
    LanesView = sys.modules["fishcps.display.views.lanes_view"].LanesView
    def set_inputs(*args, set_inputs=LanesView.set_inputs):
        while not os.path.exists(ready_path):
            time.sleep(0.01)
        set_inputs(*args)
    LanesView.set_inputs = set_inputs
"""
CELLS = {
    "lanes": "compare(3, 3)",
    "tree": "compare(fib, 5, lanes=['naive'], call_tree=True)",
    "small": "display.unfold(fib, 2)",
    "machine": "display.step_through(total, 1, max_depth=6)",
    "search": "display.search_tree('(amb 1 2)')",
}


@pytest.fixture(scope="module")
def page():
    if not browser.CHROMIUM_PATH:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with browser.launch_jupyterlab() as lab:
        page = lab.open_notebook(lab.write_notebook(SETUP, *CELLS.values()), height=800)
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: requests.append(request.url))
        expect(page.locator(".fishcps-view")).to_have_count(len(CELLS))
        yield page
        browser.close_notebook(page)
        assert not [error for error in errors if "blob:" in error]  # where widget.js is loaded from
        assert all(url.startswith((lab.url, "blob:", "data:")) for url in requests)


def get_view(page, name):
    return page.locator(".jp-CodeCell").nth(1 + list(CELLS).index(name)).locator(".fishcps-view")


def rerun_cell(page, name):
    """Run the cell of the view `name` again, and return the new view."""
    view = get_view(page, name)
    view.evaluate("view => view.classList.add('old')")
    index = 1 + list(CELLS).index(name)
    page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {index}")
    browser.run_command(page, "notebook:run-cell")
    expect(view).not_to_have_class(re.compile("old"))
    return view


@pytest.fixture
def view(page):
    """Return the widget for B(3, 3), at its first step."""
    view = get_view(page, "lanes")
    view.locator("[name=m]").fill("3")
    expect(view).to_have_attribute("data-steps", "2432")
    press_key(view, "Home")
    expect_step(view, 0)
    return view


def press_key(view, key):
    view.locator(".fishcps-picture").press(key)


def expect_step(view, step):
    expect(view).to_have_attribute("data-step", re.compile(f"^{step}$"))


def get_step(view):
    return int(view.get_attribute("data-step"))


def evaluate_in_kernel(page, expression):
    """Return the repr of `expression`, evaluated after all earlier kernel messages."""
    return page.evaluate(
        f"""async (x) => (await {browser.SESSION_CONTEXT}.session.kernel.requestExecute(
          {{code: "", silent: true, user_expressions: {{x}}}}
        ).done).content.user_expressions.x.data["text/plain"]""",
        expression,
    )


def test_keys_buttons_slider_and_chart_move_one_view_only(page, view):
    before = get_step(get_view(page, "tree"))
    view.locator(".fishcps-step").press("ArrowRight")
    expect_step(view, 1)
    view.locator(".fishcps-forward").click()
    press_key(view, "Shift+ArrowRight")
    view.locator(".fishcps-back").press("Enter")
    expect_step(view, 11)
    press_key(view, "End")
    expect(view.locator(".fishcps-step")).to_have_value("2431")
    chart = view.locator(".fishcps-chart")
    box = chart.bounding_box()
    chart.hover(position={"x": box["width"] / 4, "y": 50})
    page.mouse.down()
    assert 450 < get_step(view) < 650
    chart.hover(position={"x": box["width"] * 3 / 4, "y": 50})
    page.mouse.up()
    assert 1700 < get_step(view) < 1900
    assert get_step(get_view(page, "tree")) == before


@pytest.mark.parametrize("name", ["lanes", "search"])
def test_key_presses_in_a_control_do_not_reach_the_notebook(page, name):
    controls = get_view(page, name).locator(":is(input, select, button, [tabindex]):visible")
    assert controls.count() > 6
    for control in controls.all():
        control.focus()
        for key in "x", "d", "d", "m", "b", "ArrowDown", "ArrowUp":
            page.keyboard.press(key)
        expect(control).to_be_focused()
    expect(page.locator(".jp-CodeCell")).to_have_count(1 + len(CELLS))
    rerun_cell(page, name)


def test_shift_enter_advances_to_the_next_cell(page):
    get_view(page, "small").locator(".fishcps-forward").click()
    page.keyboard.press("Shift+Enter")
    page.wait_for_function("jupyterapp.shell.currentWidget.content.activeCellIndex === 4")


@pytest.mark.parametrize(("step", "eliminate"), [(30, False), (1000, False), (2372, True)])
def test_the_page_and_the_static_image_have_the_same_texts(view, step, eliminate):
    reference = compare(3, 3, eliminate=eliminate)
    reference.step = step
    view.locator("[name=eliminate]").set_checked(eliminate)
    view.locator(".fishcps-step").fill(str(step))
    expect(view.locator(".fishcps-ghost-count:visible")).to_have_count(8 * eliminate)
    parts = "header > *, .fishcps-cells > *, .fishcps-column > :is(b, span)"
    shown = view.locator(f":is({parts}):visible").all_text_contents()
    expected = get_image_texts(reference)
    actual = list(filter(None, shown))
    assert actual == expected[expected.index("Naive") :][: len(actual)] and len(actual) > 40


def test_it_plays_while_the_kernel_is_busy(page, view):
    kernel = f"{browser.SESSION_CONTEXT}.session.kernel"
    page.evaluate(f"void {kernel}.requestExecute({{code: 'time.sleep(600)'}})")
    page.wait_for_function(f"{kernel}.status === 'busy'")
    view.locator(".fishcps-play").click()
    expect_step(view, r"\d{3}")
    view.locator(".fishcps-play").click()
    paused = get_step(view)
    view.locator(".fishcps-forward").click()
    browser.run_command(page, "kernelmenu:interrupt")
    evaluate_in_kernel(page, "1")
    expect_step(view, paused + 1)  # late responses do not change the step


def test_the_eliminate_switch_works_while_the_kernel_is_busy(page, view):
    kernel, switch = f"{browser.SESSION_CONTEXT}.session.kernel", view.locator("[name=eliminate]")
    switch.uncheck()
    view.locator("[name=m]").fill("2")
    expect(view).to_have_attribute("data-steps", "44")
    press_key(view, "End")
    widget = "sys.modules['fishcps.display.frontend']._open_widgets"
    is_sent = f"any(w.view.count == 44 and w.alternate_payload for w in {widget})"
    while evaluate_in_kernel(page, is_sent) != "True":
        page.wait_for_timeout(100)
    page.evaluate(f"void {kernel}.requestExecute({{code: 'time.sleep(600)'}})")
    page.wait_for_function(f"{kernel}.status === 'busy'")
    for eliminate in True, False, True:
        switch.set_checked(eliminate)
        expect(view.locator(".ghosts")).to_have_count(int(eliminate))
        chart = compare(2, 3, eliminate=eliminate).layout.chart.describe().replace("\n", "; ")
        assert view.locator(".fishcps-curves svg").get_attribute("aria-label").endswith(chart)
    browser.run_command(page, "kernelmenu:interrupt")
    evaluate_in_kernel(page, "1")
    expect_step(view, 43)
    expect(view.locator(".ghosts")).to_have_count(1)
    switch.uncheck()


@pytest.mark.parametrize("composition", [{"isComposing": True}, {"keyCode": 229}])
def test_keys_of_an_input_method_do_nothing(view, composition):
    picture = view.locator(".fishcps-picture")
    for key in " ", "End":
        picture.dispatch_event("keydown", {"key": key, **composition})
    picture.dispatch_event("keydown", {"key": "ArrowRight"})
    expect_step(view, 1)
    expect(view.locator(".fishcps-play")).to_have_text("Play")


def test_a_loading_indicator_is_shown_during_a_recording(page, view, tmp_path):
    ready = tmp_path / "ready"
    evaluate_in_kernel(page, f"block_recording({str(ready)!r})")
    view.locator("[name=m]").press("ArrowLeft")
    expect(view.locator(".fishcps-loading")).to_have_text("Recording…")
    ready.touch()
    expect(view).to_have_attribute("data-steps", "44")
    expect(view.locator(".fishcps-loading")).to_be_hidden()


def test_play_starts_from_the_first_step_only_until_the_view_is_moved(page):
    view = rerun_cell(page, "lanes")
    expect_step(view, 2372)
    view.locator(".fishcps-speed").fill("-6")
    press_key(view, "Space")
    expect_step(view, r"\d\d?")
    view.locator(".fishcps-step").fill("2372")
    press_key(view, "Space")
    assert get_step(view) >= 2372
    view.locator(".fishcps-speed").fill("0")
    expect_step(view, 2431)
    expect(view.locator(".fishcps-play")).to_have_text("Play")


def test_a_slider_moved_during_play_plays_the_new_run_to_its_end(view):
    view.locator(".fishcps-speed").fill("-6")
    press_key(view, "Space")
    view.locator("[name=m]").press("ArrowLeft")
    expect(view.locator(".fishcps-summary")).to_have_text("B(2, 3) = 9, in 44 steps")
    expect(view.locator(".fishcps-play")).to_have_text("Pause")
    view.locator(".fishcps-speed").fill("3")
    expect_step(view, 43)


def test_a_click_on_a_call_seeks_to_it(page):
    view = get_view(page, "tree")
    view.locator("[data-seek]", has_text="step 11").click()
    expect_step(view, 10)
    expect(view.locator(".running")).to_have_text("fib(3)")
    expect(view).to_contain_text("fib(5) calls fib(3)")
    page.keyboard.press("ArrowRight")
    expect(view).to_contain_text("fib(3) calls fib(2)")


def test_the_small_views_step_play_and_skip(page):
    view = rerun_cell(page, "small")
    view.locator(".fishcps-forward").click()
    expect(view).to_contain_text("fib(1) + fib(0)")
    view.locator(".fishcps-speed").fill("3")
    view.locator(".fishcps-play").click()
    expect(view).to_contain_text("fib(2) returns 1")
    get_view(page, "search").get_by_text("Next answer").click()
    expect(get_view(page, "search")).to_contain_text("Answer 1 is 1")


def test_running_a_cell_again_frees_its_view(page):
    count_objects = (
        "gc.collect() * 0, [sum(isinstance(x, kind) for x in gc.get_objects()) for kind in"
    )
    count_objects += " (Trace, sys.modules['ipywidgets'].Widget)]"
    before = evaluate_in_kernel(page, count_objects)
    for _ in range(2):
        rerun_cell(page, "lanes")
    assert evaluate_in_kernel(page, count_objects) == before


@pytest.mark.parametrize("zoom", [1, 1.5])
def test_controls_and_lanes_fit_one_screen(page, view, zoom):
    page.set_viewport_size({"width": round(1280 / zoom), "height": round(800 / zoom)})
    for shown, last in (view, ".fishcps-lanes"), (get_view(page, "machine"), ".fishcps-panels"):
        press_key(shown, "End")
        shown.evaluate("view => view.scrollIntoView()")
        for part in ".fishcps-playback", last:
            expect(shown.locator(part)).to_be_in_viewport(ratio=0.99)
        assert shown.evaluate("view => view.scrollWidth <= view.clientWidth + 1")
    tops = shown.locator(".fishcps-panels > div").evaluate_all("ps => ps.map(p => p.offsetTop)")
    assert tops == tops[:1] * 3  # the machine's frames stay beside its listing
    page.set_viewport_size({"width": 1280, "height": 800})


def test_a_reload_restores_the_state(page, view):
    view.locator("[name=m]").press("ArrowLeft")
    expect(view).to_have_attribute("data-steps", "44")
    view.locator("[name=call_tree]").check()
    view.locator(".fishcps-step").fill("36")
    expect(view).to_contain_text("37 calls")
    browser.run_command(page, "docmanager:save")
    page.reload()
    expect_step(view, 36)
    expect(view.locator(".fishcps-step")).to_have_value("36")
    expect(view.locator("[name=m]")).to_have_value("2")
    expect(view).to_contain_text("37 calls")
    press_key(view, "Space")
    expect(view).to_contain_text("44 calls")
