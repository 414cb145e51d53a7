"""`progress`: what counts as a learner's work, and where it is found."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from fishcps.homework import catalog, check, hint, progress, progress_store, solution
from fishcps.homework.catalog import find_entry, load_entries
from fishcps.homework.lesson_source import render_cell_source
from fishcps.homework.progress_store import LOG_FILENAME, SOLUTIONS_DIRECTORY_NAME, _kernel_statuses
from fishcps.support.paths import NOTEBOOKS_DIRECTORY, find_lesson_sources
from tests.homework.helpers import power, stub

pytestmark = pytest.mark.usefixtures("course_directory")

RELEASE_0_1_DIRECTORY = Path(__file__).parents[1] / "data" / "solved-0.1"
PASSED_IN_0_1 = ["✓ Passed (05-power)\n", "The multiplications still wait, but in closures."]
LOG_OF_FORMAT_1 = """
{"format": 1, "exercise": "02-power", "verdict": "failed"}
{"format": 1, "exercise": "02-power", "verdict": "passed"}
{"format": 1, "exercise": "03-fib", "verdict": "failed"}"""


@pytest.fixture
def get_overview(monkeypatch):
    """Return a function that gives what `progress` displays after a kernel restart."""
    displayed = []
    monkeypatch.setattr(progress_store, "display", displayed.append)

    def restart_and_display():
        _kernel_statuses.clear()
        progress()
        return displayed.pop()

    return restart_and_display


def get_started(overview):
    return {id: status for id, status in overview.statuses.items() if status != "not attempted"}


def get_links(overview):
    matches = re.findall(r'<a href="([^"]+)" title[^>]+>. ([\d.]+)<', overview._repr_html_())
    return {number: unquote(link) for link, number in matches}


def save_lesson(path, solved=False):
    """Save lesson 05 of 0.1.0 at `path`: 5.1 has passed, 5.2 is written, the rest are stubs."""
    notebook = json.loads((RELEASE_0_1_DIRECTORY / "05-cps.ipynb").read_bytes())
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    output = {"output_type": "display_data", "data": {"text/plain": PASSED_IN_0_1}, "metadata": {}}
    cells["05-power-check"]["outputs"] = [output]
    for id in "05-m91", "05-map":
        cells[id]["source"][1:] = ["    # YOUR CODE HERE\n", "    raise NotImplementedError()"]
    notebook["metadata"].pop(SOLUTIONS_DIRECTORY_NAME, None)
    notebook["metadata"].update({SOLUTIONS_DIRECTORY_NAME: True} if solved else {})
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def test_fresh_lessons_are_not_started_and_every_link_finds_its_heading(
    course_directory, get_overview
):
    for path in NOTEBOOKS_DIRECTORY.glob("*.ipynb"):
        shutil.copy(path, course_directory)
    assert get_started(get_overview()) == {}
    assert len(get_links(get_overview())) == len(load_entries())
    for link in get_links(get_overview()).values():
        file, anchor = link.split("#")
        source = (NOTEBOOKS_DIRECTORY / "src" / file).with_suffix(".py").read_text(encoding="utf-8")
        assert f"###-{anchor}\n" in source.replace(" ", "-").replace("`", "")


def test_the_last_verdict_survives_a_restart_unsaved(get_overview):
    check("02-power", power)
    check("3.2", lambda n: 0)
    assert get_started(get_overview()) == {"02-power": "passed", "03-factorial": "failed"}
    points = sum(entry.points for entry in load_entries().values())
    assert f"1 of {len(load_entries())} exercises passed, 1 of {points} points" in str(
        get_overview()
    )
    check("02-power", lambda b, n: 0)
    assert get_overview().statuses["02-power"] == "failed"


def test_a_partial_answer_counts_as_tried(get_overview):
    def B(m, n, f):
        return f(n) if m == 0 else B(m - 1, B(m, n - 1, f) if n else 1, f)

    check("08-naive", B, stub, stub)
    assert get_started(get_overview()) == {"08-naive": "failed"}
    entry = find_entry("06-gcd")
    assert entry.is_started(entry.stub.replace("raise NotImplementedError()", "return a", 1))


def test_work_saved_with_0_1_counts_under_any_name(course_directory, get_overview):
    save_lesson(course_directory / "my cps #2.ipynb")
    shutil.copy(NOTEBOOKS_DIRECTORY / "05-cps.ipynb", course_directory)
    assert get_started(get_overview()) == {"05-power": "passed", "05-leaves": "failed"}
    assert get_links(get_overview())["5.1"].startswith("my cps #2.ipynb#5.1-")
    assert get_links(get_overview())["5.3"].startswith("05-cps.ipynb#5.3-")


def test_an_old_copy_that_lacks_an_exercise_is_pointed_out(course_directory, get_overview):
    save_lesson(path := course_directory / "05-cps.ipynb")
    path.write_text(path.read_text(encoding="utf-8").replace("05-m91", "x"), encoding="utf-8")
    assert "not in your copies of the lessons: 5.3" in str(get_overview())


def test_the_exercises_of_0_1_keep_their_numbers():
    for path in RELEASE_0_1_DIRECTORY.glob("*.ipynb"):
        pattern = r'(?s)### (\d+\.\d+) .*?check\(\\"([\w-]+)'
        for number, id in re.findall(pattern, path.read_text(encoding="utf-8")):
            assert find_entry(number).id == id


def test_worked_answers_are_never_the_learners(course_directory, get_overview, monkeypatch):
    check("02-power", power)
    save_lesson(course_directory / "solutions" / "05-cps.ipynb", solved=True)
    save_lesson(course_directory / "solved.ipynb", solved=True)
    shutil.copy(NOTEBOOKS_DIRECTORY / "03-tail-calls.ipynb", course_directory)
    monkeypatch.chdir(course_directory / "solutions")
    check("3.2", lambda n: 0)
    assert get_started(get_overview()) == {"02-power": "passed"}
    assert get_links(get_overview())["2.1"].startswith("../02-the-call-stack.ipynb#")

    monkeypatch.chdir(course_directory)
    monkeypatch.setenv("JPY_SESSION_NAME", str(course_directory / "solved.ipynb"))
    check("3.2", lambda n: 0)
    assert get_started(get_overview()) == {"02-power": "passed"}


def test_damaged_files_are_skipped(course_directory, get_overview):
    (course_directory / LOG_FILENAME).write_bytes(
        LOG_OF_FORMAT_1.encode() + b'\n\xff\n[]\n{"format": 1, "exer'
    )
    for number, text in enumerate(["", "[]", '{"cells": 3}', '{"metadata": {}, "cells": [7]}']):
        (course_directory / f"{number}.ipynb").write_text(text)
    (course_directory / "directory.ipynb").mkdir()
    check("3.2", lambda n: 0)
    assert get_started(get_overview()) == {
        "02-power": "passed",
        "03-factorial": "failed",
        "03-fib": "failed",
    }


def test_the_kernel_keeps_verdicts_if_the_log_is_not_writable(course_directory, capsys):
    (course_directory / LOG_FILENAME).mkdir()
    check("02-power", power)
    progress()
    assert "02-power: passed" in capsys.readouterr().out


def test_part_of_the_course_can_be_published_without_answers(
    course_directory, monkeypatch, capsys, request
):
    source = NOTEBOOKS_DIRECTORY / "src" / "02-the-call-stack.py"
    (course_directory / "src").mkdir()
    stubs = render_cell_source(source.read_text(encoding="utf-8"), solved=False)
    (course_directory / "src" / source.name).write_text(stubs, encoding="utf-8")
    monkeypatch.setattr(
        catalog, "find_lesson_sources", lambda: find_lesson_sources(notebooks=course_directory)
    )
    catalog.load_lessons.cache_clear()
    request.addfinalizer(catalog.load_lessons.cache_clear)

    check("2.1", power)
    for _ in range(4):
        hint("2.1")
    solution("2.1"), solution("5.4"), progress()
    output = capsys.readouterr().out
    assert "02-power: passed" in output and "05-map" not in output and "solution(" not in output
    assert "no worked answers" in output and "no exercise `'5.4'`" in output


def test_the_last_line_of_the_log_overrides_the_kernels_memory(course_directory, capsys):
    """The site's "Start afresh" moves a notebook to earlier/, and appends such lines."""
    check("02-power", power)
    save_lesson(course_directory / "earlier" / "05-cps.ipynb")
    with (course_directory / LOG_FILENAME).open("a") as log:
        log.write('\n{"format": 1, "exercise": "02-power", "verdict": "not attempted"}')
    progress()
    assert ": passed" not in capsys.readouterr().out
    check("02-power", power)
    progress()
    assert "02-power: passed" in capsys.readouterr().out


@pytest.mark.parametrize("has_session_name", [True, False])
def test_progress_is_found_after_chdir(
    has_session_name, course_directory, get_overview, monkeypatch
):
    save_lesson(course_directory / "05-cps.ipynb")
    if has_session_name:
        monkeypatch.setenv("JPY_SESSION_NAME", str(course_directory / "05-cps.ipynb"))
    else:
        shell = SimpleNamespace(starting_dir=str(course_directory))
        monkeypatch.setattr(progress_store, "get_ipython", lambda: shell)
    (course_directory / "data").mkdir()
    monkeypatch.chdir("data")
    check("02-power", power)
    assert get_started(get_overview()).keys() == {"02-power", "05-power", "05-leaves"}
    assert get_links(get_overview())["5.1"].startswith("05-cps.ipynb#")
    assert list(Path.cwd().iterdir()) == []
