"""Every lesson's exercises, run from the cells that learners get. See docs/exercises.md."""

import ast
import re
from textwrap import dedent

import pytest

from fishcps.homework.advice import EARLY_DIAGNOSTICS
from fishcps.homework.catalog import find_entry, load_exercises
from fishcps.homework.checker import Trial
from fishcps.homework.exercise import Wrong
from fishcps.support.paths import EXERCISES_DIRECTORY
from tests.lessons.exercise_runner import (
    EXERCISE_IDS,
    LESSON_NUMBERS,
    check_exercise,
    freeze_garbage_collector,  # noqa: F401, an autouse fixture
    load_answers,
    read_exercise_cells,
    run_cell,
)


def list_answer_parameters(kind):
    """Return (exercise id, item) for each item of every lesson's "RIGHT" or "WRONG" answers."""
    return [
        pytest.param(id, item, id=f"{id}-{index}")
        for number in LESSON_NUMBERS
        for id, items in load_answers(number)[kind].items()
        for index, item in enumerate(items)
    ]


@pytest.mark.parametrize("number", LESSON_NUMBERS)
def test_lesson_module_and_answers_agree(number):
    graded = [cell for cell in read_exercise_cells(number, True) if "nbgrader" in cell.metadata]
    ids = list(load_exercises(number))
    assert [cell.id for cell in graded] == [id + suffix for id in ids for suffix in ("", "-check")]
    assert [find_entry(id).number for id in ids] == [
        f"{int(number)}.{index + 1}" for index in range(len(ids))
    ]
    for id, exercise in load_exercises(number).items():
        assert 2 <= len(exercise.hints) <= 4
        assert load_answers(number)["RIGHT"].get(id), f"{id} needs an alternative right answer"
        assert load_answers(number)["WRONG"].get(id), f"{id} needs a wrong answer"


@pytest.mark.parametrize("number", LESSON_NUMBERS)
def test_the_catalog_and_the_build_read_the_same_cells(number):
    stubs, solved = (
        {cell.id: cell for cell in read_exercise_cells(number, flag)} for flag in (False, True)
    )
    for entry in map(find_entry, load_exercises(number)):
        check = stubs[f"{entry.id}-check"]
        assert (entry.stub, entry.solution) == (stubs[entry.id].source, solved[entry.id].source)
        assert (entry.check, entry.points) == (check.source, check.metadata.nbgrader.points)
        assert entry.is_started(entry.solution) and not entry.is_started(entry.stub)


@pytest.mark.parametrize("id", EXERCISE_IDS)
def test_stub_is_not_attempted(id):
    verdict = check_exercise(id, solved=False)
    assert verdict.status == "not attempted", verdict


@pytest.fixture
def assert_no_early_diagnostic_matches(monkeypatch):
    """Run the diagnostics that read source code on a right answer. None of them may match."""
    check_manner, advice = Trial.check_manner, set()

    def diagnose_and_check_manner(trial):
        results = (diagnose(trial.run) for diagnose in EARLY_DIAGNOSTICS)
        advice.update(str(result) for result in results if isinstance(result, str | Wrong))
        return check_manner(trial)

    monkeypatch.setattr(Trial, "check_manner", diagnose_and_check_manner)
    yield
    assert not advice


@pytest.mark.parametrize("id", EXERCISE_IDS)
def test_solution_passes(id, assert_no_early_diagnostic_matches):
    verdict = check_exercise(id)
    assert verdict.status == "passed", verdict


@pytest.mark.parametrize(("id", "answer"), list_answer_parameters("RIGHT"))
def test_alternative_right_answer_passes(id, answer, assert_no_early_diagnostic_matches):
    verdict = check_exercise(id, answer)
    assert verdict.status == "passed", verdict


@pytest.mark.parametrize(("id", "wrong_answer"), list_answer_parameters("WRONG"))
def test_wrong_answer_gets_its_mistake_id(id, wrong_answer):
    mistake_id, answer, *expected_texts = wrong_answer
    verdict = check_exercise(id, answer)
    assert (verdict.status, verdict.mistake_id) == ("failed", mistake_id), verdict
    assert not verdict.diagnostic_errors
    for text in expected_texts:
        assert text in str(verdict)
    visible_code = dedent(answer) + "".join(c.source for c in read_exercise_cells(id[:2], True))
    for key in verdict.details.keys() & {"line", "origin"}:
        assert verdict.details[key].partition(": ")[2] in visible_code


@pytest.mark.parametrize("number", [number for number in LESSON_NUMBERS if number <= "08"])
def test_examples_in_the_statements_are_true(number):
    """Evaluate each "`call` is `value`" in the workshop's exercises."""
    namespace, examples = {}, []
    for cell in read_exercise_cells(number, True):
        if cell.cell_type == "markdown":
            examples += re.findall(r"`([^`]+)`\s+is\s+`([^`]+)`", cell.source)
        elif not cell.id.endswith("-check"):
            run_cell(cell.source, namespace)
    assert examples
    for call, value in examples:
        assert eval(call, namespace) == ast.literal_eval(value), call


@pytest.mark.parametrize("path", sorted(EXERCISES_DIRECTORY.glob("*.py")), ids=lambda p: p.name)
def test_every_mistake_has_an_id_and_a_translatable_message(path):
    message_indexes = {"Wrong": 0, "like": 1, "when": 1, "format_message": 0, "mark_message": 0}
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(ast.Name(name), args, keywords) if name in message_indexes:
                assert not isinstance(args[message_indexes[name]], ast.JoinedStr | ast.BinOp)
                assert name.endswith("_message") or "id" in [keyword.arg for keyword in keywords]
