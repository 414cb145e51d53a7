"""The committed translations: complete, up to date and runnable."""

import nbformat
import pytest

from fishcps.support.paths import (
    GLOSSARY_FILENAME,
    NOTEBOOKS_DIRECTORY,
    get_notebook_path,
)
from fishcps.support.translation import get_translated_path, list_languages
from fishcps.tools.build import notebooks
from fishcps.tools.build.catalogs import validate_catalogs
from fishcps.tools.build.cells import read_glossary, read_lesson
from fishcps.tools.build.extraction import GLOSSARY_SOURCE
from tests.lessons.test_notebooks import each_lesson, list_cell_inputs

pytestmark = pytest.mark.parametrize("language", list_languages()[1:])


def test_the_catalogs_are_valid(language):
    problems = list(validate_catalogs(language))
    assert not problems, "\n".join(problems[:40])


@each_lesson
def test_the_notebook_is_up_to_date(source, language):
    notebook = nbformat.read(get_translated_path(get_notebook_path(source), language), 4)
    expected = read_lesson(source, language=language)
    assert list_cell_inputs(notebook) == list_cell_inputs(expected), "run: fishcps build"
    assert notebook.metadata == expected.metadata


def test_the_glossary_is_up_to_date(language):
    path = get_translated_path(NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME, language)
    assert nbformat.read(path, 4) == read_glossary(GLOSSARY_SOURCE, language)


@pytest.mark.slow
@each_lesson
def test_the_solved_lesson_passes_with_no_untranslated_message(source, language, monkeypatch):
    monkeypatch.setenv("FISHCPS_REPORT_UNTRANSLATED", "1")
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")  # a check that fails then raises
    notebook = read_lesson(source, solved=True, language=language)
    notebooks.execute_notebook(notebook, source.name)  # raises on an error or a warning
