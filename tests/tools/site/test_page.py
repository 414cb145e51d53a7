"""The first visit to a notebook, and the layout on a phone."""

import pytest
from playwright.sync_api import expect

from tests.tools.site.site_driver import ChromiumTab, create_profile

pytestmark = pytest.mark.site


def test_cells_run_before_the_kernel_exists_give_a_live_widget(tab, profile, server):
    page, paused_routes = tab.page, []
    page.goto(tab.url)
    # This chunk of the kernel's extension creates the kernel.
    profile.route("**/pyodide-kernel-extension/static/80.*", lambda r: paused_routes.append(r))
    page.get_by_role("link", name="Run lesson 00").click()
    expect(page.get_by_role("heading", name="Start here")).to_be_visible()
    expect(page.get_by_text("Python is loading").last).to_be_visible()
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    [route] = paused_routes
    route.continue_()

    view = page.locator(".fishcps-view").first
    view.locator(".fishcps-picture").press("Home")
    view.locator(".fishcps-picture").press("ArrowRight")
    expect(view).to_have_attribute("data-step", "1")
    expect(page.get_by_text("Python is loading")).to_be_hidden()
    assert sum(size for _, size in server.responses) < 25e6


@pytest.mark.parametrize("attempt", range(4))  # the file browser opens in a race with the lesson
def test_lesson_fills_a_phone_screen_on_the_first_visit(chromium, server, attempt):
    with create_profile(chromium, viewport={"width": 390, "height": 740}) as profile:
        tab = ChromiumTab(profile, server).open_notebook("00-start-here.ipynb")
        notebook = tab.page.locator(".jp-Notebook")
        assert notebook.bounding_box()["width"] > 370

        tab.run_command("filebrowser:toggle-main")
        tab.page.locator(".jp-SideBar.jp-mod-left .lm-mod-current").click()
        tab.wait_until("document.querySelector('.jp-Notebook').offsetWidth > 370")
