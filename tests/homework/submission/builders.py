"""Build small notebooks and hand-in files from the course's real exercises."""

import json
import zipfile
from io import BytesIO

from fishcps.homework.catalog import find_entry
from fishcps.homework.submission.notebook import parse_submitted_notebooks
from fishcps.homework.submission.scoring import score_learners


def build_cell(source, id=None):
    grading = {"nbgrader": {"grade_id": id, "solution": not id.endswith("-check")}} if id else {}
    return {"cell_type": "code", "source": source, "metadata": grading, "outputs": []}


def build_exercise_cells(id, solved=True):
    """Return the cells of the exercise `id`: an import, the answer and the check."""
    entry = find_entry(id)
    return (
        build_cell("from fishcps.homework import *"),
        build_cell(entry.solution if solved else entry.stub, id),
        build_cell(entry.check, f"{id}-check"),
    )


def build_answer(source):
    """Return the answer cell of 05-power, containing `source`."""
    return build_cell(source, "05-power")


def build_notebook(*cells, **metadata):
    """Return a notebook's text. Each of `cells` is a cell, or the source of one."""
    cells = [build_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def build_hand_in_file(name, id, notebook):
    header = {"fishcps_hand_in": 1, "name": name, "id": id, "version": "0.2.0"}
    return json.dumps(header | {"notebooks": {"lesson.ipynb": json.loads(notebook)}})


def expand_files(files):
    """Return contents by path. Each of `files` is `(path, content)`, or only a path.

    A bare path gets lesson 03 if it contains {03}, and else lesson 05, with one answer.
    """
    contents = {}
    for file in files:
        if isinstance(file, str):
            is_notebook = not file.endswith((".pdf", ".csv", ".html", ".py"))
            file = file, (LESSON_03 if "{03}" in file else LESSON_05) if is_notebook else "%PDF"
        contents[file[0].replace("{03}", "03-tail-calls").replace("{05}", "05-cps")] = file[1]
    return contents


def build_zip(files, **options):
    data = BytesIO()
    with zipfile.ZipFile(data, "w", **options) as archive:
        for name, content in expand_files(files).items():
            archive.writestr(name, content)
    return data.getvalue()


def write_files(directory, files):
    """Write `files`, as `expand_files` takes them, under `directory`, and return `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in expand_files(files).items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory


def score_cells(*cells, timeout=30):
    """Return the LessonScore of a notebook of `cells`."""
    notebooks = parse_submitted_notebooks("x.ipynb", json.loads(build_notebook(*cells)))
    [score] = score_learners([notebooks], timeout)[0].values()
    return score


def list_passed_ids(score):
    return [exercise.entry.id for exercise in score.exercises if exercise.score]


IMPORT, POWER, CHECK = build_exercise_cells("05-power")
_, STUB, _ = build_exercise_cells("05-power", solved=False)
_, M91, CHECK_M91 = build_exercise_cells("05-m91")
SOLUTION = POWER["source"]
HELPER = SOLUTION.replace("power_k", "go")
USES_HELPER = build_answer("def power_k(b, n, k):\n    return go(b, n, k)")
LESSON_03 = build_notebook(*build_exercise_cells("03-fib"))
LESSON_05 = build_notebook(IMPORT, POWER, CHECK)
