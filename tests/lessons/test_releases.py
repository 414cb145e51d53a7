"""The solved lessons of every release must run and pass in all later ones. Never remake them."""

import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from fishcps.tools.lab.launcher import CurrentPythonKernelManager

DATA = Path(__file__).parents[1] / "data"


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    sorted(DATA.glob("solved-*/*.ipynb")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_saved_lesson_runs_and_its_answers_pass(path, tmp_path):
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, kernel_manager_class=CurrentPythonKernelManager, timeout=120)
    client.execute(cwd=str(tmp_path), env={**os.environ, "NBGRADER_EXECUTION": "autograde"})
    for cell in notebook.cells:
        if cell.id.endswith("-check"):
            assert cell.outputs[-1].data["text/plain"].startswith("✓"), cell.id


@pytest.mark.parametrize(("release", "lesson_count"), [("0.1", 13), ("0.2", 15)])
def test_every_lesson_of_a_release_is_kept(release, lesson_count):
    numbers = sorted(path.name[:2] for path in DATA.glob(f"solved-{release}/*.ipynb"))
    assert numbers == [f"{number:02}" for number in range(lesson_count)]
