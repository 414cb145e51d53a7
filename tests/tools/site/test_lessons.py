"""The course on the site's Python, which is one version older than the package's."""

import re
from itertools import takewhile
from textwrap import dedent

import pytest

from fishcps.homework.catalog import load_entries, load_lessons
from tests.lessons.exercise_runner import load_answers, read_exercise_cells

pytestmark = pytest.mark.site

DEEP_LESSONS = ["06", "07", "12", "13", "14"]  # `make test-site-all` runs the others too
IMPORT_ALL = """
import importlib, pathlib, sys, fishcps
from fishcps.homework.catalog import load_entries

root = pathlib.Path(fishcps.__file__).parent
for path in sorted(root.rglob("*.py")):
    parts = path.relative_to(root.parent).with_suffix("").parts
    try:
        if "notebooks" not in parts:
            importlib.import_module(".".join(parts).removesuffix(".__init__"))
    except ModuleNotFoundError as error:
        if error.name != "matplotlib":
            raise
print(sys.version_info[:2], len([entry.exercise for entry in load_entries().values()]))
"""
CHECK_ANSWER = """
import linecache
from fishcps.homework.catalog import find_entry
from fishcps.homework.checker import check_answers

def print_verdict(verdict):
    print(f"<{verdict.mistake_id}> {verdict}")

def check_answer(exercise_id, cells, answer):
    def run_cell(source):
        name = f"<cell {hash(source)}>"
        linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
        exec(compile(source, name, "exec"), namespace)

    namespace = {"__name__": "__main__"}
    for cell_id, source in cells:
        run_cell(source)
        if cell_id == exercise_id:
            run_cell(answer)
    namespace["check"] = lambda id, *answers: print_verdict(check_answers(find_entry(id), *answers))
    run_cell(find_entry(exercise_id).check)
"""


def test_every_module_and_exercise_loads_on_python_3_14(tab):
    output = tab.open_notebook(load_lessons()[0].file).execute_code(IMPORT_ALL)
    assert output == f"(3, 14) {len(load_entries())}"


@pytest.mark.parametrize(
    "lesson",
    load_lessons(),
    ids=lambda lesson: f"{lesson.number}-{'deep' if lesson.number in DEEP_LESSONS else 'shallow'}",
)
def test_solved_lesson_runs_and_passes(each_browser_tab, server, lesson):
    tab = each_browser_tab.open_notebook(f"solutions/{lesson.file}")
    cells = [cell for cell in tab.run_all_cells() if cell["cell_type"] == "code"]
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"] == []
    assert all(cell["execution_count"] for cell in cells if cell["source"])
    for entry in lesson.entries:
        [check] = [cell for cell in cells if cell["id"] == f"{entry.id}-check"]
        assert "✓" in "".join(check["outputs"][-1]["data"]["text/plain"]), check["outputs"]

    text = tab.evaluate("() => document.querySelector('.jp-Notebook').textContent")
    assert not re.findall(r"(?i).*(?:\bterminal\b|model not found|javascript error).*", text)
    has_fetched_sympy = any("sympy" in path for path, _ in server.responses)
    assert has_fetched_sympy == (lesson.number == "08")


def test_every_listed_answer_gets_its_verdict(tab):
    """No listed mistake may crash Python, or get a different verdict on Python 3.14."""
    tab.open_notebook(load_lessons()[0].file).execute_code(CHECK_ANSWER)
    mismatches = []
    for exercise_id in load_entries():
        answers, all_cells = (
            load_answers(exercise_id[:2]),
            read_exercise_cells(exercise_id[:2], True),
        )
        code_cells = [(cell.id, cell.source) for cell in all_cells if cell.cell_type == "code"]
        preceding = takewhile(lambda cell, id=exercise_id: cell[0] != f"{id}-check", code_cells)
        cells = [(id, source) for id, source in preceding if not id.endswith("-check")]
        correct = [("", answer) for answer in answers["RIGHT"][exercise_id]]
        for mistake_id, answer, *_ in correct + answers["WRONG"][exercise_id]:
            call = f"check_answer({exercise_id!r}, {cells!r}, {dedent(answer)!r})"
            if f"<{mistake_id}>" not in (verdict := tab.execute_code(call)):
                mismatches.append((exercise_id, mistake_id, verdict))
    assert not mismatches, "\n".join(map(str, mismatches[:20]))
