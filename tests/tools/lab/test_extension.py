"""The lessons' extension, in a real JupyterLab with its default settings."""

import os
import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from fishcps.support.paths import find_lesson_sources, get_notebook_path
from fishcps.support.translation import get_translated_path
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.lab.handout import copy_lessons
from tests.browser import (
    CHROMIUM_PATH,
    SESSION_CONTEXT,
    close_notebook,
    launch_jupyterlab,
    run_command,
)

IN_CI = bool(os.environ.get("CI"))
pytestmark = pytest.mark.skipif(not (CHROMIUM_PATH or IN_CI), reason="needs Chromium")
expect.set_options(timeout=60_000)

LESSON_SOURCE = """\
# %% [markdown]
# # 90 · Sample

# %%
from fishcps import compare

# %% [markdown] tags=["predict"]
# What is B(2, 2)?
#
# - [ ] Five :: Too few, by $2$. <img src="x" onerror="window.ran = true">
# - [x] Seven :: That is correct.

# %% [markdown]
# It is seven, of course.

# %%
compare(2, 2, lanes=["naive"])
"""
VIEW, STATIC_PICTURE, NOTE = ".fishcps-view[data-step]", ".fishcps-note img", ".fishcps-note"


@pytest.fixture(scope="module")
def lab():
    with launch_jupyterlab(settings={}) as lab:
        yield lab


@pytest.fixture
def lesson(lab, tmp_path):
    source = tmp_path / "src" / "90-sample.py"
    source.parent.mkdir()
    source.write_text(LESSON_SOURCE, encoding="utf-8")
    nbformat.write(read_lesson(source), lab.directory / f"{tmp_path.name}.ipynb")
    return f"{tmp_path.name}.ipynb"


def expect_concealed(page, is_concealed):
    answer_cell = page.locator(".jp-Cell", has_text="of course").locator(".jp-Cell-inputWrapper")
    expect(answer_cell).to_have_css("opacity", "0" if is_concealed else "1")


def test_answer_is_concealed_until_the_learner_chooses_or_continues(lab, lesson):
    page = lab.open_notebook(lesson)  # Run All, as an instructor does before the class
    expect_concealed(page, True)
    expect(page.locator(".fishcps-option p", has_text="That is correct.")).to_be_hidden()
    page.locator("p", has_text="What is B(2, 2)?").dblclick()
    expect(page.locator(".jp-mod-active .cm-content")).to_contain_text("Seven")
    expect(page.locator(".jp-mod-active .cm-content")).not_to_contain_text("correct")
    expect_concealed(page, True)
    page.keyboard.press("Shift+Enter")
    expect_concealed(page, False)

    page.locator("summary", has_text="Five").click()
    expect(page.get_by_text("Too few")).to_be_visible()
    assert page.evaluate("window.ran") is None
    run_command(page, "docmanager:save")
    assert nbformat.read(lab.directory / lesson, 4).cells[2].metadata.fishcps_chosen == 0
    close_notebook(page)


def test_enter_chooses_an_option_and_shift_enter_continues(lab, lesson):
    page = lab.open_notebook(lesson, run=False)
    page.locator("summary", has_text="Five").click()
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell.jp-mod-active")).to_contain_text("It is seven")
    expect(page.get_by_text("Too few")).to_be_visible()

    page.locator("summary", has_text="Seven").press("Enter")
    expect(page.locator(".fishcps-option p", has_text="That is correct.")).to_be_visible()
    close_notebook(page)


def test_run_up_to_here_skips_a_cell_that_was_stopped_by_a_restart(lab):
    loop = "print('looping')\nimport time\nwhile True: time.sleep(0.1)"
    name = lab.write_notebook("import fishcps\nn = 6", loop, "print(n * 7)")
    page = lab.open_notebook(name, run=False)
    cells = page.locator(".jp-CodeCell")
    cells.nth(1).locator(".cm-content").press("Control+Enter")
    expect(cells.nth(1).locator(".jp-OutputArea")).to_contain_text("looping")
    page.wait_for_timeout(1500)  # LONG_RUN_MS in cell_runner.js, and a margin
    page.evaluate(f"{SESSION_CONTEXT}.restartKernel()")
    cells.nth(2).locator(".cm-content").press("Control+Enter")
    page.locator(f"{NOTE} button").click()
    expect(cells.nth(2).locator(".jp-OutputArea")).to_have_text("42")
    expect(
        page.get_by_text("did not finish the last time it ran: print('looping')")
    ).to_be_visible()
    close_notebook(page)


def test_reopened_notebook_shows_static_pictures_and_offers_to_run(lab, lesson):
    page = lab.open_notebook(lesson, run=False)
    expect_concealed(page, True)
    page.locator("summary", has_text="Seven").click()
    expect_concealed(page, False)

    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 4")
    run_command(page, "notebook:run-cell")
    expect(page.locator(NOTE)).to_contain_text("The name “compare” comes from a cell above")
    page.locator(f"{NOTE} button").click()
    expect(page.locator(VIEW)).to_be_visible()
    run_command(page, "docmanager:save")

    page.reload()  # the kernel keeps running, so the view stays live
    expect(page.locator(VIEW)).to_be_visible()
    expect(page.locator(NOTE)).to_have_count(0)
    page.evaluate(f"{SESSION_CONTEXT}.restartKernel()")
    expect(page.locator(STATIC_PICTURE)).to_be_visible()
    close_notebook(page)

    page = lab.open_notebook(lesson, run=False)  # with a new kernel
    expect(page.locator(STATIC_PICTURE)).to_be_visible()
    expect(page.get_by_text("model not found")).to_be_hidden()
    expect_concealed(page, False)
    page.locator(f"{NOTE} button").click()
    expect(page.locator(VIEW)).to_be_visible()
    expect(page.locator(NOTE)).to_have_count(0)
    close_notebook(page)


def test_link_to_another_lesson_scrolls_to_its_heading(lab):
    copy_lessons(lab.directory)
    page = lab.open_notebook("03-tail-calls.ipynb", run=False)
    page.get_by_role("link", name="The map").first.click()
    expect(page.get_by_role("heading", name="The map")).to_be_in_viewport()
    expect(page.get_by_role("link", name="01 · The Fish number").nth(1)).to_be_in_viewport()
    close_notebook(page)


@pytest.mark.skipif(not (shutil.which("geckodriver") or IN_CI), reason="needs geckodriver")
def test_in_firefox_a_choice_reveals_a_live_view(lab, lesson):
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with webdriver.Firefox(options, service) as firefox:
        wait_until = WebDriverWait(firefox, 90).until

        def wait_for_elements(selector):
            return wait_until(lambda _: firefox.find_elements(By.CSS_SELECTOR, selector))

        firefox.set_window_size(1280, 1400)
        firefox.get(f"{lab.url}/lab/workspaces/firefox/tree/{lesson}?token={lab.token}")
        is_idle = f"return {SESSION_CONTEXT}?.session?.kernel?.status === 'idle'"
        wait_until(lambda _: firefox.execute_script(is_idle))
        firefox.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')")
        wait_for_elements(".fishcps-concealed")
        (view,) = wait_for_elements(VIEW)
        wait_for_elements(".fishcps-option summary")[1].click()
        wait_until(lambda _: not firefox.find_elements(By.CSS_SELECTOR, ".fishcps-concealed"))
        view.find_element(By.CSS_SELECTOR, ".fishcps-picture").send_keys(Keys.HOME, Keys.RIGHT)
        wait_until(lambda _: view.get_attribute("data-step") == "1")


def test_messages_are_in_the_language_of_the_notebook(lab):
    source = find_lesson_sources(["05"])[0]
    shutil.copy(get_translated_path(get_notebook_path(source), "ja"), lab.directory / "ja.ipynb")
    page = lab.open_notebook("ja.ipynb", height=4000, run=False)
    prompt = page.locator("[data-fishcps-prompt]")
    expect(prompt).to_have_attribute("data-fishcps-prompt", re.compile("レッスン"))
    expect(page.locator(".fishcps-note button").first).to_have_text(re.compile("実行"))
    close_notebook(page)


@pytest.mark.parametrize("path", ["", "headings.ipynb"])
def test_link_scrolls_to_a_japanese_heading(lab, path):
    sources = [
        f"fishcps [link]({path}#5.1-べき乗（肩慣らし）)",
        *["text"] * 60,
        "### 5.1 べき乗（肩慣らし）",
    ]
    cells = list(map(nbformat.v4.new_markdown_cell, sources))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=metadata), lab.directory / "headings.ipynb"
    )
    page = lab.open_notebook("headings.ipynb", run=False)
    page.get_by_role("link", name="link", exact=True).click()
    expect(page.get_by_role("heading", name="べき乗")).to_be_in_viewport(timeout=15_000)
    close_notebook(page)
