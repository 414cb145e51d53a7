"""Executes a lesson's source, and writes the notebook that learners get."""

import json
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from fishcps.support.paths import (
    GLOSSARY_FILENAME,
    NOTEBOOKS_DIRECTORY,
    CourseError,
    get_notebook_path,
)
from fishcps.support.translation import get_translated_path
from fishcps.tools.build.catalogs import compile_catalogs
from fishcps.tools.build.cells import read_glossary, read_lesson
from fishcps.tools.build.extraction import GLOSSARY_SOURCE
from fishcps.tools.lab.launcher import CurrentPythonKernelManager

_WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
_CELL_TIMEOUT_SECONDS = 120


def build_lesson(source: Path, language: str = "en") -> Path:
    """Write the notebook for `source` in `language`. If a cell fails, it is not written."""
    compile_catalogs(language)
    notebook = read_lesson(source, language=language)
    execute_notebook(notebook, source.name)
    return _write_notebook(notebook, get_notebook_path(source), language)


def build_glossary(language: str = "en") -> None:
    """Write docs/glossary.md as a notebook in `language`."""
    compile_catalogs(language)
    notebook = read_glossary(GLOSSARY_SOURCE, language)
    _write_notebook(notebook, NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME, language)


def _write_notebook(notebook: NotebookNode, english_path: Path, language: str) -> Path:
    path = get_translated_path(english_path, language)
    path.parent.mkdir(exist_ok=True)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    return path


def execute_notebook(notebook: NotebookNode, name: str) -> None:
    """Run `notebook` in place, keeping the output that needs no kernel. Errors call it `name`."""
    metadata = notebook.metadata.copy()
    with TemporaryDirectory() as working_directory:
        client = NotebookClient(
            notebook,
            kernel_manager_class=CurrentPythonKernelManager,
            timeout=_CELL_TIMEOUT_SECONDS,
            allow_errors=True,
            record_timing=False,
            store_widget_state=False,
            coalesce_streams=True,
        )
        try:
            client.execute(cwd=working_directory, env={**os.environ, "FISHCPS_BUILDING": "1"})
        except (CellTimeoutError, DeadKernelError) as error:
            raise CourseError(f"{name} did not finish: {error}") from None
    notebook.metadata = metadata  # running adds this machine's Python version

    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if problem := _find_output_problem(output, working_directory):
                raise CourseError(f"In {name}, this cell:\n\n{cell.source}\n\n{problem}")
        if cell.cell_type == "code":
            _clear_execution_state(cell)


def _clear_execution_state(cell: NotebookNode) -> None:
    """Keep the outputs of `cell` as illustrations, and remove the signs that it was executed."""
    cell.execution_count = None
    if "live-only" in cell.metadata.get("tags", []) or "nbgrader" in cell.metadata:
        cell.outputs = []  # they are about this machine, or are verdicts
    for output in cell.outputs:
        if output.output_type == "execute_result":
            output.output_type = "display_data"
            del output["execution_count"]
        if output.get("data", {}).pop(_WIDGET_MIME_TYPE, None) is not None:
            output.metadata["fishcps_still"] = True  # the extension says how to make it move


def _find_output_problem(output: NotebookNode, working_directory: str) -> str | None:
    """Return why `output` must not be published, or None."""
    data = output.get("data", {})
    if output.output_type == "error":
        return "raised an error:\n" + re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output.traceback))
    if output.get("name") == "stderr":
        return f"wrote to stderr:\n{output.text}"
    if _WIDGET_MIME_TYPE in data and "image/png" not in data:
        return "shows a widget that has no PNG for readers without a kernel."
    text = output.get("text", "") + json.dumps([data[k] for k in data if k.startswith("text/")])
    directories = "|".join(
        map(re.escape, [working_directory, sys.prefix, str(NOTEBOOKS_DIRECTORY.parent)])
    )
    if path := re.search(rf"({directories}|ipykernel_\d+)[/\\]\S*", text):
        return f"shows a path on this machine: {path[0]}"
    return None
