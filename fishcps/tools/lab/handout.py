"""Write and update a learner's own copy of the lessons, and write the worked solutions.

New files are in the current language. An existing notebook keeps its own.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4
from nbformat.sign import NotebookNotary

from fishcps.display.theme import HEAP, render_callout
from fishcps.homework.lesson_update import has_newer_revision, update_lesson
from fishcps.homework.manifest import JsonObject, add_manifest, get_notebook_language
from fishcps.homework.progress_store import SOLUTIONS_DIRECTORY_NAME
from fishcps.support.paths import (
    GLOSSARY_FILENAME,
    NOTEBOOKS_DIRECTORY,
    PACKAGE_DIRECTORY,
    find_lesson_sources,
    get_notebook_path,
)
from fishcps.support.translation import (
    format_message,
    get_language,
    get_translated_path,
    list_languages,
    use_language,
)
from fishcps.tools.build.cells import read_lesson

COURSE_DIRECTORY_VARIABLE = "FISHCPS_COURSE"  # set by `fishcps lab` to the server's root directory
TEXTBOOK_FILENAMES = ("naive.py", "cps.py", "defunc.py")
BACKUP_DIRECTORY_FORMAT = "earlier/%Y-%m-%d %H.%M.%S"  # as on the browser site

_INVALID_NOTEBOOK_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError)


def resolve_course_directory(given: str | None) -> Path:
    """Return `given`, or the copy of the course around the working directory, or the default."""
    if requested := given or os.environ.get(COURSE_DIRECTORY_VARIABLE):
        return Path(requested).expanduser()
    current = Path.cwd()
    current = current.parent if current.name in ("solutions", "textbook") else current
    has_lessons = any(
        (current / get_notebook_path(source).name).exists() for source in find_lesson_sources()
    )
    return (
        current
        if has_lessons and current.resolve() != NOTEBOOKS_DIRECTORY
        else Path("fishcps-course")
    )


def find_course_language(directory: Path) -> str | None:
    """Return the language of the first readable lesson in `directory`, if it has one."""
    for source in find_lesson_sources():
        with suppress(*_INVALID_NOTEBOOK_ERRORS):
            notebook = json.loads((directory / get_notebook_path(source).name).read_bytes())
            if (language := get_notebook_language(notebook)) in list_languages():
                return language
    return None


def copy_lessons(directory: Path, notebooks: Path = NOTEBOOKS_DIRECTORY) -> list[Path]:
    """Copy the lessons that `directory` lacks, with the files they link to; return their paths."""
    for name in TEXTBOOK_FILENAMES:
        _write_if_absent(
            directory / "textbook" / name, (PACKAGE_DIRECTORY / name).read_text(encoding="utf-8")
        )
    lessons = {x.name: _read_edition(x, get_language()) for x in sorted(notebooks.glob("*.ipynb"))}
    return [x for x in _write_trusted_notebooks(lessons, directory) if x.name != GLOSSARY_FILENAME]


def find_outdated_lessons(directory: Path, notebooks: Path = NOTEBOOKS_DIRECTORY) -> list[str]:
    """Return the names of the files in `directory` that have a newer revision in `notebooks`."""
    names = []
    for path in sorted(notebooks.glob("*.ipynb")):
        with suppress(*_INVALID_NOTEBOOK_ERRORS):
            if has_newer_revision(*_read_with_revision(directory / path.name, path)):
                names.append(path.name)
    return names


def update_lessons(directory: Path, notebooks: Path = NOTEBOOKS_DIRECTORY) -> Iterator[str]:
    """Merge each lesson in `directory` with its revision in `notebooks`, and yield the report."""
    for path in copy_lessons(directory, notebooks):
        yield format_message("{filename} was added.", filename=path.name)
    for path in sorted(notebooks.glob("*.ipynb")):
        try:
            yield from _update_file(directory / path.name, path)
        except _INVALID_NOTEBOOK_ERRORS as error:
            yield format_message(
                "{filename} was not changed, because it could not be read or written ({error}).",
                filename=path.name,
                error=error,
            )


def _update_file(path: Path, english_path: Path) -> Iterator[str]:
    """Copy `path`, merge it with its edition of `english_path`, and yield the report's lines."""
    notebook, lesson = _read_with_revision(path, english_path)
    if not has_newer_revision(notebook, lesson):
        return
    with use_language(get_notebook_language(notebook)):
        merged, report = update_lesson(notebook, lesson, path.name)
    text = nbformat.writes(nbformat.from_dict(merged)) + "\n"
    backup_path = path.parent / time.strftime(BACKUP_DIRECTORY_FORMAT) / path.name
    backup_path.parent.mkdir(parents=True, exist_ok=True)
    with backup_path.open("xb") as backup:
        backup.write(path.read_bytes())
    temporary_path = path.with_name(f".{path.name}.tmp")  # an interrupt leaves `path` complete
    temporary_path.write_text(text, encoding="utf-8")
    shutil.copymode(path, temporary_path)
    temporary_path.replace(path)
    with closing((notary := NotebookNotary()).store):
        if notary.check_signature(nbformat.v4.to_notebook_json(notebook)):
            notary.sign(nbformat.reads(text, 4))
    yield format_message(
        "{filename} was updated. The old file is {backup}.",
        filename=path.name,
        backup=backup_path.relative_to(path.parent),
    )
    yield from (f"    {sentence}" for sentence in report)


def _read_with_revision(path: Path, english_path: Path) -> tuple[JsonObject, NotebookNode]:
    """Return the learner's notebook at `path`, and the lesson `english_path` in its language."""
    notebook = json.loads(path.read_bytes())
    return notebook, _read_edition(english_path, get_notebook_language(notebook))


def _read_edition(english_path: Path, language: str) -> NotebookNode:
    """Return the built notebook `english_path` in `language`, with a current manifest."""
    lesson: NotebookNode = nbformat.read(get_translated_path(english_path, language), 4)
    add_manifest(lesson)
    return lesson


def write_solutions(directory: Path, notebooks: Path = NOTEBOOKS_DIRECTORY) -> list[Path]:
    """Write the solved lessons that `directory`, a subdirectory of a course, lacks; return them."""
    lessons = find_lesson_sources(notebooks=notebooks)
    return _write_trusted_notebooks(
        {get_notebook_path(source).name: _create_solved_notebook(source) for source in lessons},
        directory,
    )


def _create_solved_notebook(source: Path) -> NotebookNode:
    """Return the built notebook of `source`, with its worked answers and a banner."""
    solved = {cell.id: cell for cell in read_lesson(source, True, get_language()).cells}
    notebook = _read_edition(get_notebook_path(source), get_language())
    banner = render_callout(
        format_message(
            "<b>Worked solutions.</b> This is not your copy, and nothing here counts as your work. "
            '<a href="{url}">Go to your own.</a>',
            url=f"../{get_notebook_path(source).name}",
        ),
        HEAP,
    )
    cells = [v4.new_markdown_cell(banner, id="worked-solutions")]
    for cell in notebook.cells:
        cell = solved[cell.id] if "nbgrader" in cell.metadata else cell
        if cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = f"# {format_message('A worked solution')}\n{cell.source}"
        elif cell.cell_type == "markdown":
            cell.source = re.sub(rf"\]\((?={GLOSSARY_FILENAME}|textbook/)", "](../", cell.source)
        cells.append(cell)
    notebook.cells, notebook.metadata[SOLUTIONS_DIRECTORY_NAME] = cells, True
    add_manifest(notebook)
    return notebook


def _write_trusted_notebooks(notebooks: dict[str, NotebookNode], directory: Path) -> list[Path]:
    notary = NotebookNotary()
    written = []
    for name, notebook in notebooks.items():
        if _write_if_absent(directory / name, nbformat.writes(notebook) + "\n"):
            notary.sign(notebook)  # JupyterLab hides some output of a notebook it does not trust
            written.append(directory / name)
    notary.store.close()
    return written


def _write_if_absent(path: Path, text: str) -> bool:
    """Write `text` to `path` unless it exists, and return whether it was written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(text)
        return True
    return False
