"""The committed lessons: up to date, runnable and well linked."""

import re
from urllib.parse import unquote

import nbformat
import pytest
from markdown_it import MarkdownIt

from fishcps.support.paths import (
    GLOSSARY_FILENAME,
    NOTEBOOKS_DIRECTORY,
    find_lesson_sources,
    get_notebook_path,
)
from fishcps.tools.build.cells import read_glossary, read_lesson
from fishcps.tools.build.notebooks import execute_notebook

ROOT = NOTEBOOKS_DIRECTORY.parent
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/*.md")),
    *map(get_notebook_path, find_lesson_sources()),
]
each_lesson = pytest.mark.parametrize(
    "source", find_lesson_sources(), ids=lambda source: source.stem
)


def list_cell_inputs(notebook):
    return [(cell.id, cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]


def list_output_types(notebook):
    """Not the output itself: pictures, timings and depths differ from one machine to the next."""
    return {
        cell.source: {kind for output in cell.outputs for kind in output.get("data", ["text"])}
        for cell in notebook.cells
        if cell.cell_type == "code"
    }


def read_markdown(page):
    if page.suffix == ".md":
        return page.read_text(encoding="utf-8")
    cells = nbformat.read(page, 4).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def find_links(page):
    return re.findall(
        r'<\w+ [^>]*?(?:href|src)="([^"]+)"', MarkdownIt().render(read_markdown(page))
    )


def find_anchors(page):
    """JupyterLab keeps a heading's case and punctuation in its anchor; GitHub does not."""
    headings = re.findall(r"^#+ (.*)", read_markdown(page), flags=re.MULTILINE)
    if page.suffix == ".md":
        headings = [re.sub(r"[^\w -]", "", heading.lower()) for heading in headings]
    return {heading.replace(" ", "-") for heading in headings}


def test_every_notebook_has_a_source():
    assert sorted(NOTEBOOKS_DIRECTORY.glob("*.ipynb")) == [
        *map(get_notebook_path, find_lesson_sources()),
        NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME,
    ]


@each_lesson
def test_the_notebook_is_up_to_date(source):
    notebook, expected = nbformat.read(get_notebook_path(source), 4), read_lesson(source)
    message = f"run: fishcps build {source.name[:2]}"
    assert list_cell_inputs(notebook) == list_cell_inputs(expected), message
    assert notebook.metadata == expected.metadata, message
    assert not any(cell.get("execution_count") for cell in notebook.cells), message


def test_the_glossary_is_up_to_date():
    assert nbformat.read(NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME, 4) == read_glossary(
        ROOT / "docs" / "glossary.md"
    )


@each_lesson
def test_the_untouched_notebook_runs_cleanly(source):
    notebook = nbformat.read(get_notebook_path(source), 4)
    committed = list_output_types(notebook)
    execute_notebook(
        notebook, source.name
    )  # raises on a traceback or on anything written to stderr
    assert list_output_types(notebook) == committed


@each_lesson
def test_a_lesson_links_back_onward_to_the_map_and_to_the_glossary(source):
    earlier = [get_notebook_path(other).name for other in find_lesson_sources() if other < source]
    later = [get_notebook_path(other).name for other in find_lesson_sources() if other > source]
    expected = {*earlier[-1:], *later[:1], "00-start-here.ipynb#The-map", GLOSSARY_FILENAME}
    assert expected <= set(find_links(get_notebook_path(source)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in find_links(page):
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            if page.suffix == ".ipynb":
                assert target.parent in (NOTEBOOKS_DIRECTORY, NOTEBOOKS_DIRECTORY / "textbook"), (
                    f"a learner's copy has no {link}"
                )
            assert not anchor or anchor in find_anchors(target), link
