"""The reading pages of two lessons in Chromium. They are built without JupyterLite."""

import pytest
from playwright.sync_api import expect

from fishcps import naive
from fishcps.support.paths import find_lesson_sources
from fishcps.tools.site.publish import write_pages
from tests.display.accessibility import find_text_faults, find_violations

pytestmark = pytest.mark.site

FIRST_PAGE, SECOND_PAGE = "read/00-start-here.html", "read/02-the-call-stack.html"


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    write_pages(directory, find_lesson_sources(["00", "02"]), solutions=True, links={})
    return directory


@pytest.fixture
def open_page(tab):
    """Yield a function that opens a path of the site. Afterwards, assert that no script failed."""
    errors = []
    tab.page.on("pageerror", lambda error: errors.append(error))

    def open_path(path, width=1280, height=720):
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.page.goto(tab.url + path)
        return tab.page

    yield open_path
    assert errors == []


def show_everything(page):
    """Open every Predict option, and wait until every view is mounted."""
    page.evaluate("document.querySelectorAll('details').forEach((x) => (x.open = true))")
    page.keyboard.press("Tab")
    expect(page.locator(".view:not(.mounted), .answer:not(.revealed)")).to_have_count(0)
    page.wait_for_load_state("networkidle")


def test_first_lesson_plays_within_the_size_budget(open_page, server):
    page = open_page("index.html")
    server.responses.clear()
    page.get_by_role("link", name="Read lesson 00").click()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".fishcps-view")).to_have_attribute("data-step", "2")
    assert sum(size for _, size in server.responses) < 500_000


def test_sliders_and_switches_show_recorded_runs(open_page):
    page = open_page(FIRST_PAGE)
    summary = page.locator(".fishcps-summary")
    page.get_by_label("call tree", exact=True).check()
    expect(page.locator(".fishcps-frame svg")).to_contain_text("B(2, 2)")
    page.get_by_label("call tree", exact=True).uncheck()
    for m, n in (0, 8), (3, 3), (3, 5):
        page.locator("[name=m]").fill(str(m))
        page.locator("[name=n]").fill(str(n))
        expect(summary).to_contain_text(f"B({m}, {n}) = {naive.B(m, n)},")
    page.locator("[name=m]").fill("4")
    expect(summary).to_contain_text("B(4, 5)")
    page.get_by_label("eliminate tail calls").check()
    expect(page.locator(".fishcps-view .ghost, .fishcps-view .ghosts").first).to_be_visible()


def test_control_that_needs_a_kernel_is_reset_and_links_to_the_notebook(open_page):
    page = open_page(FIRST_PAGE)
    page.locator("select").select_option("2x")
    link = page.locator(".view").get_by_role("link")
    expect(link).to_have_attribute("href", "../lab/index.html?path=00-start-here.ipynb")
    expect(page.locator("select")).to_have_value("x + 1")
    page.locator("[name=n]").fill("3")
    expect(link).to_be_hidden()


def test_failed_download_is_reported_and_can_be_repeated(open_page):
    page = open_page(FIRST_PAGE)
    expect(page.locator(".view.mounted")).to_be_visible()
    page.route("**/*.packed", lambda route: route.abort())
    page.locator("[name=n]").fill("3")
    expect(page.get_by_text("could not be loaded")).to_be_visible()
    page.unroute("**/*.packed")
    page.locator("[name=n]").fill("3")
    expect(page.locator(".fishcps-summary")).to_contain_text("B(2, 3) = 9")


def test_every_view_steps_from_its_first_frame_to_its_last(open_page):
    page = open_page(SECOND_PAGE)
    show_everything(page)
    pictures = page.locator(".fishcps-picture").all()
    assert len(pictures) >= 4
    for picture in pictures:
        picture.press("Home")
        page.wait_for_load_state("networkidle")
        first_text = picture.text_content()
        picture.press("End")
        expect(picture).not_to_have_text(first_text)


def test_predict_box_hides_the_result_until_an_option_is_chosen(open_page):
    page = open_page(FIRST_PAGE)
    result = page.get_by_role("cell", name="overflowed").first
    expect(result).to_be_hidden()
    page.locator(".option summary").first.press("Enter")
    expect(page.get_by_text("Not quite").first).to_be_visible()
    expect(page.get_by_text("✓ Right")).to_be_hidden()
    expect(result).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Show the result").click()
    expect(result).to_be_visible()


@pytest.mark.parametrize(("width", "color_scheme"), [(390, "dark"), (1280, "light")])
@pytest.mark.parametrize("path", ["index.html", FIRST_PAGE, SECOND_PAGE, "read/glossary.html"])
def test_page_fits_the_screen_and_meets_wcag_aa(open_page, path, width, color_scheme):
    page = open_page(path, width)
    page.emulate_media(color_scheme=color_scheme)
    show_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert find_text_faults(page.locator("body")) == []
    assert find_violations(page) == []


def test_slides_show_each_block_once_and_fit_the_screen(open_page):
    page = open_page(SECOND_PAGE)
    page.get_by_role("button", name="Present").click()
    slide_count, shown = int(page.inner_text("#slide-number").split("/")[1]), []
    for _ in range(slide_count):
        assert page.locator("main > :is(.view, .predict):visible").count() <= 1
        expect(page.locator(".view:visible:not(.mounted)")).to_have_count(0)
        page.wait_for_function("document.documentElement.scrollHeight <= innerHeight + 1")
        shown += page.locator("main > :is(h2, .view, .predict, .code):visible").evaluate_all(
            "(blocks) => blocks.map((block) => [...block.parentNode.children].indexOf(block))"
        )
        page.keyboard.press("ArrowRight")
    assert shown == sorted(set(shown))
    expected_blocks = page.locator("main > :is(h2, .view, .predict, .code):not(.imports)")
    assert len(shown) == expected_blocks.count()
    assert find_violations(page) == []
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="Further reading")).to_be_in_viewport()


def test_long_line_of_code_does_not_wrap_on_a_slide(open_page, site_directory):
    long_line = "x" * 100
    html = (site_directory / SECOND_PAGE).read_text("utf-8")
    html = html.replace("</h1>", f'</h1><pre class="code"><code>{long_line}</code></pre>')
    (site_directory / "read/long-line.html").write_text(html, "utf-8")
    page = open_page("read/long-line.html")
    page.get_by_role("button", name="Present").click()
    assert page.get_by_text(long_line).evaluate("(code) => code.getClientRects().length") == 1


def test_focused_view_keeps_the_arrow_keys_in_a_presentation(open_page):
    page = open_page(FIRST_PAGE)
    page.get_by_role("button", name="Present").click()
    page.keyboard.press("ArrowRight")
    for key in "Home", "ArrowRight":
        page.locator(".fishcps-picture").press(key)
    expect(page.locator(".fishcps-view")).to_have_attribute("data-step", "1")
    expect(page.locator("#slide-number")).to_contain_text("2 /")
    page.keyboard.press("PageDown")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#slide-number")).to_contain_text("4 /")


def test_handout_has_stills_and_no_answer_even_after_answering(open_page):
    page = open_page(FIRST_PAGE)
    page.locator(".option.correct summary").click()
    expect(page.get_by_role("cell", name="overflowed").first).to_be_visible()
    page.emulate_media(media="print")
    text = page.inner_text("body")
    assert "My answer" in text and "All four" in text
    assert [x for x in ("Right.", "overflowed", "thousand pieces", "Play\n") if x in text] == []
    expect(page.locator(".still")).to_be_visible()
    get_colors = "(options) => options.map((x) => getComputedStyle(x).backgroundColor)"
    assert len(set(page.locator(".option").evaluate_all(get_colors))) == 1
