"""Run a lesson's exercise cells, as learners get them, without a kernel."""

import gc
import linecache
import re
import runpy
from functools import cache
from itertools import count
from pathlib import Path
from textwrap import dedent

import pytest

from fishcps.homework.catalog import find_entry, load_exercises, load_lessons
from fishcps.homework.checker import check_answers
from fishcps.support.paths import find_lesson_sources
from fishcps.tools.build.cells import read_lesson

LESSON_NUMBERS = [lesson.number for lesson in load_lessons() if lesson.entries]
EXERCISE_IDS = [id for number in LESSON_NUMBERS for id in load_exercises(number)]
_cell_numbers = count()


@pytest.fixture(autouse=True, scope="module")
def freeze_garbage_collector():
    """Large inputs trigger many collections, and each would traverse all of pytest's objects."""
    gc.freeze()
    yield
    gc.unfreeze()


@cache
def read_exercise_cells(number, solved):
    """Return lesson `number` from its "## Exercises" heading, after its prerequisites."""
    cells = read_lesson(find_lesson_sources([number])[0], solved).cells
    start = next(i for i, cell in enumerate(cells) if re.search(r"(?m)^## Exercises", cell.source))
    return [
        cell
        for index, cell in enumerate(cells)
        if "prerequisite" in (tags := cell.metadata.get("tags", []))
        or (index >= start and "live-only" not in tags)
    ]


@cache
def load_answers(number):
    """Return the variables of tests/answers/lessonNN.py, which include RIGHT and WRONG."""
    return runpy.run_path(str(Path(__file__).parents[1] / "answers" / f"lesson{number}.py"))


def run_cell(source, namespace):
    """Execute `source` in `namespace`, and register it with linecache as IPython does."""
    filename = f"<cell {next(_cell_numbers)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    exec(compile(source, filename, "exec"), namespace)


def create_namespace(id, solved=True):
    """Run the cells up to and including the answer cell of exercise `id`. Return the globals."""
    namespace = {"__name__": "__main__", "hint": find_entry}
    for cell in read_exercise_cells(id[:2], solved):
        if cell.cell_type == "code" and not cell.id.endswith("-check"):
            run_cell(cell.source, namespace)
        if cell.id == id:
            return namespace
    raise AssertionError(f"no answer cell has the id {id}")


def collect_answers(id, namespace):
    """Return the functions in `namespace` that the check cell of exercise `id` passes to check."""
    checked_id, *answers = eval(find_entry(id).check, namespace | {"check": lambda *args: args})
    assert checked_id == id
    return tuple(answers)


def check_exercise(id, answer="", solved=True):
    """Return the verdict on exercise `id`, with `answer` run directly after its answer cell."""
    namespace = create_namespace(id, solved)
    run_cell(dedent(answer), namespace)
    return check_answers(find_entry(id), *collect_answers(id, namespace))
