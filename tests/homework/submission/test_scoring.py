"""The scores of saved notebooks, run in real worker processes."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from fishcps.homework.catalog import find_entry, load_entries, load_lessons
from fishcps.homework.lesson_source import STUB_STATEMENT
from fishcps.homework.submission.notebook import parse_submitted_notebooks
from fishcps.homework.submission.planning import plan_steps
from fishcps.homework.submission.scoring import score_learners
from fishcps.support.paths import find_lesson_sources
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.grading.files import read_submissions
from tests.homework.submission.builders import (
    CHECK,
    CHECK_M91,
    HELPER,
    IMPORT,
    M91,
    POWER,
    SOLUTION,
    STUB,
    USES_HELPER,
    build_answer,
    build_cell,
    build_exercise_cells,
    build_notebook,
    list_passed_ids,
    score_cells,
    write_files,
)

DATA_DIRECTORY = Path(__file__).parents[2] / "data"


def build_answer_using(expression):
    """Return an answer that is correct only if `expression` equals 1."""
    return build_answer(SOLUTION.replace("k(1)", f"k({expression})"))


def index_exercises(score):
    return {exercise.entry.id: exercise for exercise in score.exercises}


CORRECT_NOTEBOOKS = {
    "no metadata": [cell["source"] for cell in (IMPORT, POWER, CHECK)],
    "no check and no import": [POWER],
    "check first, answer overwritten later": [IMPORT, CHECK, POWER, "power_k = None"],
    "below the check": [IMPORT, STUB, CHECK, SOLUTION],
    "above the stub, helper below": [IMPORT, USES_HELPER["source"], STUB, CHECK, HELPER],
    "decorator below": [IMPORT, build_answer(f"@same\n{SOLUTION}"), CHECK, "same = lambda f: f"],
    "another name": [IMPORT, STUB, HELPER, 'check("05-power", go)'],
    "another name, by number": [IMPORT, STUB, CHECK, f"{HELPER}\ncheck(5.1, go)"],
    "deleted example": [build_answer_using("power(b, 0)"), "power.__name__", CHECK],
    "example named in a string": [build_answer_using("eval('power(1, 0)')")],
    "caught overflow, low limit, leftover raise": [
        build_answer(
            f"def f(): f()\ntry: f()\nexcept RecursionError:\n  {SOLUTION.replace('\n', '\n  ')}\n"
            "      raise NotImplementedError()\nimport sys; sys.setrecursionlimit(100)"
        )
    ],
    "magics": [
        f"%%writefile mine.py\n{SOLUTION}",
        build_answer("%%time\nfrom mine import power_k"),
    ],
    "await": [
        "import asyncio\nasync def one(): return 1",
        "await asyncio.sleep(600)\nONE = await one()",
        build_answer_using("ONE"),
    ],
    "star import": ["from math import *", build_answer_using("factorial(0)")],
    "table filled through functions": [
        "table = {}",
        "def add(key): table[key] = 1",
        "def fill(): add('one')",
        "if True:\n    fill()",
        build_answer_using("table['one']"),
    ],
    "global set by a function": [
        "def configure():\n    global ONE\n    ONE = 1",
        "configure()",
        build_answer_using("ONE"),
    ],
    "file written by another cell": [
        "with open('one.txt', 'w') as out: out.write('1')",
        build_answer_using("int(open('one.txt').read())"),
    ],
    "statements that work only interactively": [
        IMPORT,
        build_answer(
            "import textbook.cps\nlen(In), _\ninput()\nexit()\n%pip install x\npower?\n"
            "import time; time.sleep(600)\n"
            "hint('5.1'), solution('5.1'), progress(), hand_in('Ada')\n"
            f"{SOLUTION}\nimport sys; sys.exit()"
        ),
        "1 +",
    ],
}


@pytest.mark.parametrize("case", CORRECT_NOTEBOOKS)
def test_correct_answer_passes_in_untidy_notebook(case):
    score = score_cells(*CORRECT_NOTEBOOKS[case])
    assert list_passed_ids(score) == ["05-power"], score.exercises[0].reason


def test_cells_that_no_answer_needs_are_not_run():
    unneeded = ["while True: pass", "open('notes.txt', 'w')", "x = power_k(2, 10**9, print)"]
    content = json.loads(build_notebook(*unneeded, HELPER, USES_HELPER, CHECK, *unneeded))
    [notebook] = parse_submitted_notebooks("x.ipynb", content)
    expected = [HELPER, USES_HELPER["source"], CHECK["source"]]
    assert [step.source for step in plan_steps(notebook)] == expected


@pytest.mark.parametrize("kept_cells", [[], ["import math"]])
def test_deleted_cell_is_restored_after_its_dependencies(kept_cells, monkeypatch):
    lesson = next(lesson for lesson in load_lessons() if lesson.number == "05")
    monkeypatch.setitem(vars(lesson), "code", ("import math", "ONE = math.factorial(0)", "1 / 0"))
    score = score_cells(*kept_cells, build_answer_using("ONE"), CHECK)
    assert (list_passed_ids(score), score.cell_errors) == (["05-power"], {})


def test_tampering_earns_nothing_and_other_answers_still_count():
    tamper = "import fishcps.homework\ncheck = fishcps.homework.check = lambda *args: None"
    forged = CHECK | {"source": 'check("05-power", lambda *x: 0)\n1.0', "outputs": ["✓ Passed"]}
    wrong = build_answer("def power_k(b, n, k): return 1")
    score = score_cells(IMPORT, tamper, wrong, forged, M91, CHECK_M91)
    assert (list_passed_ids(score), score.score) == (["05-m91"], 2)
    assert "had been edited" in score.exercises[0].reason


def test_shell_commands_are_skipped_without_an_error(tmp_path):
    touch = f"touch {tmp_path / 'x'}"
    answer = build_answer(f"!{touch}\nx = !{touch}\n%sx {touch}\n{SOLUTION}")
    score = score_cells(build_answer(f"%%bash\n{touch}"), answer)
    assert (list_passed_ids(score), score.cell_errors) == (["05-power"], {})
    assert not any(tmp_path.iterdir())


def test_cell_error_is_reported_with_the_answer():
    score = score_cells(IMPORT, build_answer("def power_k(b, n, k)\n    return 1"), CHECK)
    assert score.exercises[0].status == "failed"
    assert "SyntaxError" in score.exercises[0].reason


def test_verdict_data_survives_the_worker():
    answer = build_answer(
        "def power_k(b, n, k):\n    print('one')\n    print('two')\n    return k(0)"
    )
    verdict = score_cells(answer).exercises[0].verdict
    assert verdict.printed_lines == ["one", "two"]
    assert verdict.mistake_id and verdict.details["got"] == "0"


def test_repair_exercise_counts_only_when_changed():
    entry = next(entry for entry in load_entries().values() if STUB_STATEMENT not in entry.stub)
    cells = build_exercise_cells(entry.id, solved=False)
    assert index_exercises(score_cells(*cells))[entry.id].status == "not attempted"
    assert list_passed_ids(score_cells(*cells, entry.solution)) == [entry.id]


def test_notebook_that_predates_an_exercise_says_so():
    old_cell = build_cell("import math") | {"id": sha256(b"import math").hexdigest()[:8]}
    score = score_cells(old_cell, POWER, CHECK)
    assert "from an earlier version" in index_exercises(score)["05-map"].reason
    assert find_entry("05-map").number in score.notes[0]


def test_every_solved_lesson_earns_full_points():
    notebooks = [
        notebook
        for source in find_lesson_sources()
        for notebook in parse_submitted_notebooks(source.name, read_lesson(source, solved=True))
    ]
    [scores] = score_learners([notebooks], job_count=2)
    exercises = [exercise for score in scores.values() for exercise in score.exercises]
    assert len(exercises) == len(load_entries())
    assert [(each.entry.id, each.reason) for each in exercises if not each.score] == []


def test_solved_lessons_of_0_1_earn_every_exercise_that_they_have():
    files = read_submissions(DATA_DIRECTORY / "solved-0.1")
    [scores] = score_learners([[each for file in files for each in file.notebooks]], job_count=2)
    exercises = [exercise for score in scores.values() for exercise in score.exercises]
    assert [x.reason for x in exercises if x.status not in ("passed", "predated")] == []
    assert sum(exercise.status == "passed" for exercise in exercises) == 46


def test_lesson_as_handed_out_has_no_answers():
    notebooks = [
        notebook
        for source in find_lesson_sources()
        for notebook in parse_submitted_notebooks(source.name, read_lesson(source))
    ]
    assert len(notebooks) == len(find_lesson_sources()) - 1
    assert [notebook.filename for notebook in notebooks if notebook.answer_indexes] == []


def test_hand_in_file_of_format_1_is_still_graded(tmp_path):
    data = (DATA_DIRECTORY / "hand-in-1.json").read_bytes()
    [file] = read_submissions(write_files(tmp_path, [("hand-in-1.json", data)]))
    [scores] = score_learners([file.notebooks])
    assert (file.learner_name, file.learner_id) == ("佐藤 Ada", "s1234")
    passed_ids = sorted(id for score in scores.values() for id in list_passed_ids(score))
    assert passed_ids == ["03-fib", "05-power"]
