"""A learner's path through the Japanese edition of the site, from the front page to feedback."""

import re

import pytest
from playwright.sync_api import expect

from fishcps.tools.cli import main
from tests.tools.site.site_driver import BASE_PATH, PANEL

pytestmark = pytest.mark.site

WRONG_ANSWER = "def power_k(b, n, k):\n    return b ** n"
# Code, the titles of English works, and an off-screen link that JupyterLab does not translate.
IGNORED_SELECTOR = "code, pre, .cm-editor, [style*=monospace], a[href^=https], .jp-skiplink"
FIND_ENGLISH = f"""() => {{
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const phrases = [];
  while (walker.nextNode()) {{
    const {{ parentElement: element, data }} = walker.currentNode;
    const isProse = element.checkVisibility() && !element.closest("{IGNORED_SELECTOR}");
    if (isProse && /[A-Za-z]{{2,}} [a-z]{{2,}} /.test(data + " ")) phrases.push(data);
  }}
  return phrases;
}}"""


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("both-editions")
    main(["site", str(directory), "--lessons", "05"])
    return directory


def run_cell(tab, source):
    """Run `source` in a new cell after the active one, and return the locator of its output."""
    tab.run_command("notebook:insert-cell-below")
    tab.evaluate(f"(s) => {PANEL}.content.activeCell.model.sharedModel.setSource(s)", source)
    tab.run_command("notebook:run-cell")
    return tab.page.locator(".jp-Cell.jp-mod-active .jp-OutputArea")


def test_a_learner_meets_no_english_from_the_front_page_to_feedback(tab, server, tmp_path):
    def assert_japanese():
        assert page.locator("html").get_attribute("lang").startswith("ja")
        assert page.evaluate(FIND_ENGLISH) == []

    page = tab.page
    page.goto(f"{tab.url}index.html")
    page.get_by_role("link", name="日本語").click()
    page.wait_for_url("**/ja/index.html")
    assert_japanese()
    page.locator("a.primary").click()
    page.wait_for_url("**/ja/read/05-cps.html")
    assert_japanese()
    page.locator("header a.primary").click()
    tab.wait_until_idle()
    expect(page.get_by_role("menuitem", name="ファイル")).to_be_visible()
    expect(page.locator(".fishcps-note button").first).to_have_text(re.compile("実行"))

    tab.set_source("05-power", WRONG_ANSWER)
    cells = tab.run_all_cells()
    index = [cell["id"] for cell in cells].index("05-power-check")
    assert cells[index]["outputs"][0]["metadata"]["fishcps_verdict"]["status"] == "failed"
    tab.evaluate(f"(index) => {{ ({PANEL}).content.activeCellIndex = index }}", index)
    for source, expected in [
        ('hint("05-power")', "ヒント"),
        ("from fishcps.homework import *\nprogress()", "べき乗"),
        ('hand_in("山田 花子")', "山田 花子"),
    ]:
        expect(output := run_cell(tab, source)).to_contain_text(expected)
        assert_japanese()
    with page.expect_download() as download:
        output.locator("a[download]").click()
    download.value.save_as(tmp_path / "class" / download.value.suggested_filename)

    # The English edition has its own storage, and fetches nothing Japanese.
    server.responses.clear()
    page.get_by_role("menuitem", name="自分の作業", exact=True).click()
    page.get_by_role("menuitem", name="English").click()
    page.wait_for_url(f"**{BASE_PATH}lab/index.html?path=05-cps.ipynb")
    assert "NotImplementedError" in tab.wait_until_idle().get_source("05-power")
    assert tab.execute_code("import fishcps; fishcps.set_language('ja')") == ""
    assert [path for path, _ in server.responses if re.search(r"/ja[/._]", path)] == []

    main(["grade", str(tmp_path / "class"), "--language", "ja"])
    page.set_content((tmp_path / "class-grades/feedback/山田 花子.html").read_text("utf-8"))
    expect(page.locator("main")).to_contain_text("return b ** n")
    assert_japanese()
