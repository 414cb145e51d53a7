"""`hand_in` in a live shell: its file, its receipt, and the state that it must not change."""

import json
import os
import re
import sys
from base64 import b64decode
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from fishcps import __version__, homework
from fishcps.homework.submission import runner
from fishcps.homework.submission.scoring import score_learners
from fishcps.support import resource_limits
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
    write_files,
)


class LearnerSession:
    """A learner's kernel, and their copy of lesson 05 in `directory`."""

    def __init__(self, shell, directory):
        self.shell, self.directory, self.saved_cells = shell, directory, []

    def run_cells(self, *cells, save=True):
        for cell in cells:
            cell = build_cell(cell) if isinstance(cell, str) else cell
            with capture_output() as captured:
                self.shell.run_cell(cell["source"], store_history=True)
            if save:
                self.saved_cells.append(
                    cell | {"outputs": [{"data": o.data} for o in captured.outputs]}
                )

    def hand_in(self, name="Ada", **options):
        """Save the lesson, call `hand_in`, and return its last output's text."""
        write_files(self.directory, [("05-cps.ipynb", build_notebook(*self.saved_cells))])
        with capture_output() as captured:
            homework.hand_in(name, **options)
        self.html_outputs = [output.data["text/html"] for output in captured.outputs]
        return captured.outputs[-1].data["text/plain"]


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "05-cps.ipynb"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance()
    shell.display_formatter.active_types = shell.display_formatter.format_types
    yield LearnerSession(shell, tmp_path)
    shell.reset()
    InteractiveShell.clear_instance()


@pytest.fixture(params=["worker", "in-process"])
def each_runner(request, monkeypatch):
    if request.param == "in-process":
        monkeypatch.setattr(resource_limits, "CAN_START_PYTHON", False)
        monkeypatch.setattr(runner, "subprocess", None)
        monkeypatch.setattr(runner, "futures", None)


def test_receipt_gives_the_graders_score_and_explains_a_lost_pass(
    session, each_runner, monkeypatch
):
    monkeypatch.syspath_prepend(write_files(Path.cwd(), [("beside.py", HELPER)]))
    session.run_cells(IMPORT, "from beside import go", USES_HELPER, CHECK, M91, CHECK_M91)
    text = session.hand_in("Ada <b>", id=7)
    del sys.modules["beside"]
    assert "Ada <b> (7): the grader will give 2 of" in text
    assert re.search(r"(?s)5\.1 passed on screen.*No module named 'beside'", text)
    content = Path("hand-in-Ada-b-7.json").read_bytes()
    for html in session.html_outputs:  # the link is there before grading ends
        assert "<b>" not in html
        assert b64decode(re.search(r'base64,([^"]+)', html)[1]) == content
    [file] = read_submissions(write_files(Path("class"), [("renamed.txt", content)]))
    assert (file.learner_name, file.learner_id) == ("Ada <b>", "7")
    assert json.loads(content)["version"] == __version__
    assert [each.score for each in score_learners([file.notebooks])[0].values()] == [2]


def test_kernel_and_files_are_unchanged(session, each_runner):
    notes = session.directory / "notes.txt"
    notes.write_text("added later")
    side_effects = (
        f"import os, sys\nopen({str(notes)!r}, 'w').close()\nsys.setrecursionlimit(5000)\n"
        "open('x', 'w').close()\nos.chdir('..')\nkept = 2\nprint(1)\ndisplay(1)\n"
        "sys.path.append('x')"
    )
    session.saved_cells.append(build_answer(f"{side_effects}\n{SOLUTION}"))
    session.run_cells("kept = 1", save=False)

    def capture_state():
        main = sys.modules["__main__"]
        return os.getcwd(), sys.getrecursionlimit(), main, [*sys.path], homework.check

    state = capture_state()
    assert "will give 1 of" in session.hand_in()
    assert capture_state() == state
    assert (session.shell.user_ns["kept"], "power_k" in session.shell.user_ns) == (1, False)
    assert sorted(os.listdir()) == [".ipython", "05-cps.ipynb", "hand-in-Ada.json", "notes.txt"]
    assert notes.read_text() == "added later"


def test_work_is_found_after_chdir(session):
    session.run_cells(IMPORT, POWER, CHECK, "import os; os.mkdir('data'); os.chdir('data')")
    assert "will give 1 of" in session.hand_in()
    assert (session.directory / "hand-in-Ada.json").exists()


def test_endless_loops_do_not_stall_the_browser(session, monkeypatch):
    monkeypatch.setattr(resource_limits, "CAN_START_PYTHON", False)
    monkeypatch.setattr(runner, "IN_PROCESS_TIMEOUT", 0.1)
    session.saved_cells += ["sum(range(10**14))", build_answer(f"{SOLUTION}\nwhile True: pass")]
    assert "will give 1 of" in session.hand_in()


@pytest.mark.parametrize("unsaved_cells", [[POWER, CHECK], [POWER], [USES_HELPER, CHECK]])
def test_unsaved_work_gets_a_warning(session, unsaved_cells):
    session.run_cells(IMPORT, STUB, CHECK, M91, CHECK_M91)
    session.run_cells(*unsaved_cells, save=False)
    assert re.search(r"5\.1\. Save it", session.hand_in())


def test_warning_appears_once_for_a_lesson_and_only_if_unsaved(session):
    session.run_cells(IMPORT, STUB, CHECK, M91, CHECK_M91)
    assert "Save it" not in session.hand_in()
    session.run_cells(POWER, CHECK, *build_exercise_cells("05-map"), save=False)
    [warning] = re.findall(r".*Save it", session.hand_in())
    assert "5.1, 5.4" in warning


def test_nothing_is_written_without_a_name_or_an_answer(session):
    session.run_cells(IMPORT, STUB, CHECK)
    assert "Give your name" in session.hand_in(" ")
    assert "nothing to hand in" in session.hand_in()
    assert not list(Path().glob("hand-in*"))


def test_no_warning_after_the_site_has_reset_a_lesson(session):
    session.run_cells(IMPORT, M91, CHECK_M91)
    log_entries = [
        {"format": 1, "exercise": "03-fib", "verdict": status}
        for status in ("passed", "not attempted")
    ]
    for log_entry, expected_warning in zip(log_entries, [True, False], strict=True):
        with open(".fishcps-progress.jsonl", "a") as log:
            log.write("\n" + json.dumps(log_entry))
        assert ("Save it" in session.hand_in()) == expected_warning


@pytest.mark.parametrize("exercises", [["5.1", 5.3], "5.1, 05-m91 5.1"])
def test_only_assigned_exercises_are_scored(session, exercises):
    session.run_cells(IMPORT, POWER, CHECK, M91, CHECK_M91)
    receipt = session.hand_in(exercises=exercises)
    assert "will give 3 of 3 points" in receipt and "Left to do" not in receipt


def test_assigned_exercise_of_an_unsaved_lesson_counts_against_the_score(session):
    session.run_cells(IMPORT, POWER, CHECK, M91, CHECK_M91)
    receipt = session.hand_in(exercises=["5.1", "3.2"])
    assert "will give 1 of 2 points" in receipt and "Left to do: 3.2." in receipt
    assert "5.3" not in receipt


def test_misspelled_exercise_writes_no_file(session):
    session.run_cells(IMPORT, POWER)
    assert "has no exercise" in session.hand_in(exercises=["5.1", "5.9"])
    assert not list(session.directory.glob("*.json"))


def test_unknown_exercise_is_reported_and_handed_in(session):
    session.run_cells(IMPORT, POWER)
    write_files(session.directory, [("77.ipynb", build_notebook(build_cell("x = 1", "77-next")))])
    assert "does not have them: 77-next." in session.hand_in()
    assert "77-next" in (session.directory / "hand-in-Ada.json").read_text(encoding="utf-8")
