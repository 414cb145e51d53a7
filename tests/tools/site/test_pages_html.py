"""The HTML and the recordings of the reading pages. These tests need no browser."""

import gzip
import json
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup

from fishcps import compare, naive
from fishcps.display import source
from fishcps.support.paths import GLOSSARY_FILENAME, NOTEBOOKS_DIRECTORY, find_lesson_sources
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.site.page_blocks import render_blocks
from fishcps.tools.site.reading_pages import write_reading_pages
from fishcps.tools.site.view_recording import RECORDING_MIME_TYPE, ViewRecorder

SOURCES = {path.stem: path for path in find_lesson_sources()}
QUESTION = '[markdown] tags=["predict"]\n# Which?\n#\n# - [x] One :: Yes.\n# - [ ] Two :: No.'


def read_sample_lesson(directory, *cells):
    """Return the notebook of a lesson that has a title, and then `cells`."""
    path = directory / "src/00-start-here.py"
    path.parent.mkdir()
    cells = ["[markdown]\n# # 00 · Sample", *cells]
    path.write_text("".join(f"# %% {cell}\n\n" for cell in cells).replace("%% \n", "%%\n"), "utf-8")
    return read_lesson(path)


def render_output(directory, data):
    notebook = read_sample_lesson(directory, "\npass")
    notebook.cells[1].outputs = [nbformat.v4.new_output("display_data", data)]
    return render_blocks(notebook, "00-start-here", [])[-1]


@pytest.fixture(scope="module")
def pages():
    """Return the page of each lesson, unexecuted, and of the glossary."""
    notebooks = {name: read_lesson(path) for name, path in SOURCES.items()}
    notebooks["glossary"] = nbformat.read(NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME, 4)
    blocks = {name: render_blocks(notebooks[name], name, notebooks) for name in notebooks}
    return {name: BeautifulSoup("".join(map(str, blocks[name])), "html.parser") for name in blocks}


def test_every_page_starts_with_its_title_and_every_link_has_a_target(pages):
    for name, page in pages.items():
        assert page.contents[0].name == "h1"
        for link in page.select("a:not([href^=https])"):
            path, _, anchor = link["href"].partition("#")
            if path.startswith("../lab/index.html?path="):
                file_name = path.partition("=")[2]
                assert file_name == f"{name}.ipynb" or (NOTEBOOKS_DIRECTORY / file_name).exists()
            else:
                target = pages[path.removesuffix(".html") or name]
                assert not anchor or target.find(id=unquote(anchor)), link


def test_every_predict_box_has_one_correct_option(pages):
    for name, path in SOURCES.items():
        correct_counts = [len(box.select(".correct")) for box in pages[name].select(".predict")]
        assert correct_counts == [1] * path.read_text("utf-8").count('tags=["predict"]')


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["\na", "\nb", "[markdown]\n# c", "\nd"], "a b c"),
        (["[markdown]\n# a", "\nb", "[markdown]\n# c", "\nd"], "a b c"),
        (["\na", "[markdown]\n# b\n#\n# ## c\n#\n# d", "\ne"], "a b"),
        (["[markdown]\n# ## a\n#\n# b", "\nc", "[markdown]\n# d", "\ne"], "b c d"),
        (["\na", "[markdown]\n# b", 'tags=["answer"]\nc', "[markdown]\n# d", "\ne"], "a b c d"),
        (["\na", QUESTION, "[markdown]\n# b"], "a b"),
    ],
)
def test_answer_extends_to_the_explanation_of_the_result(tmp_path, cells, expected):
    blocks = render_blocks(read_sample_lesson(tmp_path, QUESTION, *cells), "00-start-here", [])
    page = BeautifulSoup("".join(map(str, blocks)), "html.parser")
    assert [block.text.strip() for block in page.select(".answer")] == expected.split()


def test_only_a_cell_of_imports_is_marked_for_omission_from_slides(pages):
    assert pages.pop("00-start-here").select(".imports") == []  # its imports precede other code
    assert "%load_ext" in pages["11-amb"].select_one(".imports").text
    for name in pages.keys() - {"glossary"}:
        assert "imports" in pages[name].select_one(".code")["class"]


def test_source_in_an_output_keeps_its_indentation(tmp_path):
    assert "    return " in render_output(tmp_path, {"text/html": source(naive.B).html()}).text


def test_printed_markup_stays_text(tmp_path):
    assert render_output(tmp_path, {"text/plain": "<b>1</b>"}).text == "<b>1</b>"


def test_formula_becomes_mathml(tmp_path):
    block = render_output(tmp_path, {"text/latex": r"$\displaystyle 2^{n}$", "text/plain": "2**n"})
    assert block.select_one("math msup").text == "2n"


def test_single_lesson_without_solutions_refers_to_nothing_unpublished(tmp_path):
    notebooks = {"05-cps": read_lesson(SOURCES["05-cps"])}
    write_reading_pages(tmp_path, notebooks, False, "xx", {"yy": ("Other", "yy/")})
    page = BeautifulSoup((tmp_path / "read/05-cps.html").read_bytes(), "html.parser")
    assert {link["href"] for link in page.select("a:not([href^=https], [href^='#'])")} == {
        "../index.html",
        "../lab/index.html?path=05-cps.ipynb",
        "../yy/read/05-cps.html",
        "glossary.html",
    }
    assert page.html["lang"] == "xx"
    assert "Lesson 12" in page.text
    assert "def power_k" in page.text and "power_k(b * b" not in page.text


def test_recording_has_each_run_within_the_limit_and_leaves_the_view_unchanged(tmp_path):
    view = compare(2, 2, lanes=["naive"], controls=["m", "n", "step"])
    before = view.serialize()
    index = ViewRecorder(str(tmp_path), 50).record_view(view)[RECORDING_MIME_TYPE]
    assert view.serialize() == before

    summaries = {}
    for run in index["runs"]:
        payload = json.loads(gzip.decompress((tmp_path / run["runFile"]).read_bytes()))["payload"]
        summaries[run["settings"]["m"], run["settings"]["n"]] = payload["summary"]
    # B(2, 3) makes 44 calls, B(3, 0) makes 15, and the next larger runs make more than 50.
    expected = [(m, n) for m, count in enumerate([9, 9, 4, 1]) for n in range(count)]
    assert sorted(summaries) == expected
    assert all(f"= {naive.B(m, n)}," in summary for (m, n), summary in summaries.items())
