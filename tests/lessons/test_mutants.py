"""Mutation tests: a solution with one small change fails its check, unless it is still right."""

import ast
from copy import deepcopy
from time import process_time

import pytest

from fishcps.homework.catalog import find_entry
from fishcps.homework.checker import check_answers
from fishcps.homework.exercise import Wrong
from tests.answers.equivalent_mutants import EQUIVALENT_MUTANTS
from tests.lessons.exercise_runner import (
    EXERCISE_IDS,
    collect_answers,
    create_namespace,
    freeze_garbage_collector,  # noqa: F401, an autouse fixture
    run_cell,
)
from tests.lessons.mutation_operators import generate_mutants

MAX_STEPS = 3_000  # calls and loop iterations, on one small input
MAX_CPU_SECONDS = 0.1  # for a mutant whose numbers or lists double at each step

# Mutants cause warnings, such as those for a coroutine that is never awaited.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


class StepBudgetExceeded(BaseException):
    """Stops a mutant that does not terminate."""


class StepBudget:
    def __init__(self):
        self.step_count, self.deadline = 0, process_time() + MAX_CPU_SECONDS

    def __call__(self):
        self.step_count += 1
        if self.step_count > MAX_STEPS or process_time() > self.deadline:
            raise StepBudgetExceeded


def insert_step_counting(source):
    """Return `source` with a call of `count_step` at the start of each function and loop body."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.While | ast.For):
            node.body[:0] = ast.parse("count_step()").body
    return ast.unparse(tree)


def passes_small_inputs(id, source, namespace):
    """Return True if `source` gives the expected values on the small inputs, within the budget.

    This filter rejects most mutants without the cost of recording them and searching for advice.
    """
    try:
        run_cell(insert_step_counting(source), namespace)
        answers = collect_answers(id, namespace)
        for cases in find_entry(id).exercise.cases:
            for args in cases.inputs:
                namespace["count_step"] = StepBudget()
                value = cases.run(answers[cases.answer], *deepcopy(args))
                if not cases.same(value, cases.reference(*args)):
                    return False
    except Exception, Wrong, StepBudgetExceeded:
        return False
    return True


def passes_check(id, source, namespace):
    run_cell(source, namespace)
    return check_answers(find_entry(id), *collect_answers(id, namespace)).status == "passed"


@pytest.mark.parametrize("id", EXERCISE_IDS)
def test_only_the_equivalent_mutants_pass(id):
    solution, namespace = find_entry(id).solution, create_namespace(id)
    mutants = generate_mutants(solution)
    equivalent = {name for names in EQUIVALENT_MUTANTS.get(id, {}).values() for name in names}
    assert len(mutants) > len(equivalent)
    assert passes_small_inputs(id, solution, namespace), "the filter must accept the solution"
    survivors = {
        name
        for name, source in mutants.items()
        if (name in equivalent or passes_small_inputs(id, source, namespace))
        and passes_check(id, source, namespace)
    }
    assert survivors == equivalent
