"""Reading a lesson's source as a notebook, for learners or with its solutions."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from fishcps.homework.manifest import MANIFEST_KEY, add_manifest
from fishcps.support.paths import PACKAGE_DIRECTORY, CourseError, find_lesson_sources
from fishcps.support.translation import format_message, get_language, use_language
from fishcps.tools.build.extraction import extract_messages
from fishcps.tools.build.markdown import (
    PredictQuestion,
    render_answer_key,
    render_map_link,
    render_navigation,
    unwrap_paragraphs,
)
from fishcps.tools.build.text_units import translate_anchors, translate_cells, translate_markdown

_EXTENSION_MESSAGES_PATH = PACKAGE_DIRECTORY / "tools/lab/extension/static/messages.js"
_METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


def read_lesson(source: Path, solved: bool = False, language: str = "en") -> NotebookNode:
    """Return the unexecuted notebook for `source` in `language`, with stubs unless `solved`."""
    with use_language(language):
        return _create_notebook(_create_cells(source, solved))


def _create_cells(source: Path, solved: bool) -> list[NotebookNode]:
    may_be_new_kernel = True  # at the first code cell, and after an instruction to restart
    cells: list[NotebookNode] = []
    questions: list[PredictQuestion] = []
    for (cell_type, id, english, tags, grading), text in translate_cells(source, solved):
        metadata: dict[str, Any] = {"tags": tags} if tags else {}
        if "hide-input" in tags:
            metadata["jupyter"] = {"source_hidden": True}
        if grading:
            metadata |= _complete_grading_metadata(grading)
        is_code = cell_type == "code"
        if not is_code:
            text = translate_anchors(text, source)
            may_be_new_kernel |= bool(re.search(r"restart\s+(the\s+kernel|Python)", english))
        elif may_be_new_kernel and get_language() != "en":
            text, may_be_new_kernel = _insert_language_call(text), False
        if re.search(r"### (BEGIN|END) (SOLUTION|BROKEN)", text):
            raise CourseError(f"{source.name} has an unpaired solution marker in:\n{text}")
        if "predict" in tags:
            questions.append(PredictQuestion(len(questions) + 1, text))
            text, metadata["fishcps_verdicts"] = questions[-1].box, questions[-1].verdicts
        create_cell: Any = v4.new_code_cell if is_code else v4.new_markdown_cell
        cells.append(create_cell(text, id=id, metadata=metadata))
    if cells[0].cell_type == "markdown":
        links = translate_anchors(render_navigation(source), source)
        cells[0].source = f"{links}\n\n{cells[0].source}"
        ending = [render_answer_key(questions)] * bool(questions) + ["---", links]
        cells.append(v4.new_markdown_cell("\n\n".join(ending), id="signpost"))
    return cells


def read_glossary(page: Path, language: str = "en") -> NotebookNode:
    """Return the Markdown file `page` in `language` as a notebook, which opens already rendered."""
    with use_language(language):
        text = translate_markdown(unwrap_paragraphs(page.read_text(encoding="utf-8")))
        text = translate_anchors(f"{render_map_link()}\n\n{text}", find_lesson_sources()[0])
        return _create_notebook([v4.new_markdown_cell(text, id="glossary")])


def _create_notebook(cells: list[NotebookNode]) -> NotebookNode:
    """Return a notebook of `cells` in the current language, with its manifest.

    A translated notebook carries the messages of the JupyterLab extension, which has no kernel.
    """
    notebook: NotebookNode = v4.new_notebook(cells=cells, metadata=_METADATA)
    if get_language() != "en":
        messages = {x: format_message(str(x)) for x in extract_messages(_EXTENSION_MESSAGES_PATH)}
        notebook.metadata[MANIFEST_KEY] = {"language": get_language(), "messages": messages}
    add_manifest(notebook)
    return notebook


def _insert_language_call(source: str) -> str:
    """Call `set_language` in `source`: before its first import of fishcps, which a `try` may guard.

    If it has no such import, the call comes first.
    """
    call = rf'\1from fishcps import set_language\n\1set_language("{get_language()}")\n\n'
    pattern = r"(?m)^( *)(?=(from|import) fishcps)"
    return re.sub(pattern if re.search(pattern, source) else "^()", call, source, count=1)


def _complete_grading_metadata(given: dict[str, Any]) -> dict[str, Any]:
    """Return a cell's complete nbgrader metadata, from the fields `given` in the source."""
    locked = not given.get("solution")
    defaults = {"grade": False, "solution": False, "task": False, "schema_version": 3}
    return {
        "deletable": False,
        "editable": not locked,
        "nbgrader": {**defaults, "locked": locked, **given},
    }
