"""Select the advice for a failed run, and verify the repairs that diagnostics propose."""

import ast
from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from functools import partial
from itertools import combinations
from typing import Any

from fishcps.analysis.source import SourceLocation
from fishcps.homework import diagnostics, repairs
from fishcps.homework.exercise import Cases, Mistake, Repair, Wrong, create_mistake_id
from fishcps.homework.isolation import get_namespace
from fishcps.homework.observer import Run
from fishcps.support.resource_limits import ResourceMonitor, defer_garbage_collection
from fishcps.support.text import format_exception_line, get_function_name
from fishcps.support.translation import format_message
from fishcps.tracing.guard import Guard
from fishcps.tracing.recorder import get_function_code

DIAGNOSTIC_TIMEOUT_SECONDS = 2.0  # for one diagnostic, or one comparison of values
RERUN_TIMEOUT_SECONDS = 0.2  # for a repaired answer on one input
TOTAL_REPAIR_TIMEOUT_SECONDS = 1.0
MAX_SWAPPABLE_PARAMETERS = 4

# The first match gives the advice. An exercise's own mistakes are tried between the two lists.
EARLY_DIAGNOSTICS: list[Mistake] = [
    diagnostics.detect_unparenthesized_pair,
    diagnostics.detect_undefined_name,
    repairs.repair_call_to_other_cell,
    diagnostics.detect_unparenthesized_record,
    repairs.repair_one_item_tuple,
    diagnostics.detect_unmatched_record,
    repairs.repair_rebound_list,
    diagnostics.detect_in_place_result,
    diagnostics.detect_discarded_value,
    repairs.repair_discarded_call,
    diagnostics.detect_missing_return,
    repairs.repair_swapped_arguments,
    diagnostics.detect_shadowed_parameter,
    repairs.repair_uncalled_continuation,
    diagnostics.detect_unpassed_accumulator,
    repairs.repair_sequential_assignment,
]
LATE_DIAGNOSTICS: list[Mistake] = [
    repairs.repair_base_case,
    diagnostics.detect_unevaluated_result,
    repairs.repair_late_binding,
    diagnostics.detect_invalid_call,
    diagnostics.detect_unused_parameter,
]


class AdviceFinder:
    """The search for advice on `run`, a failed run of one of the inputs of `cases`."""

    def __init__(self, cases: Cases, run: Run) -> None:
        self.cases, self.run = cases, run
        self.errors: list[str] = []  # exceptions raised by built-in diagnostics, which are bugs

    def find_advice(self) -> Wrong | None:
        """Return the advice of the first detector that matches. One that raises is skipped."""
        if advice := self._detect_swapped_parameters():
            return advice
        monitor = ResourceMonitor(TOTAL_REPAIR_TIMEOUT_SECONDS)
        for mistake in *EARLY_DIAGNOSTICS, *self.cases.mistakes, *LATE_DIAGNOSTICS:
            guard, name = (
                _call_guarded(_apply_mistake, mistake, self.run),
                get_function_name(mistake),
            )
            if guard.error and mistake not in self.cases.mistakes:
                self.errors.append(f"{name}: {format_exception_line(guard.error)}")
            found = guard.value
            if isinstance(found, list):
                found = self._select_repair(found, monitor)
            if found:
                return (
                    found if isinstance(found, Wrong) else Wrong(found, id=create_mistake_id(name))
                )
        return None

    def _select_repair(self, candidates: list[Repair], monitor: ResourceMonitor) -> Wrong | None:
        """Return the advice of the first of `candidates` that makes the answer pass."""
        for changes, advice in candidates:
            if self.run.large or monitor.get_exceeded_limit():
                break
            if self._is_correct(self._redefine(changes)) and not self._is_correct(
                self._redefine({})
            ):
                return advice
        return None

    def _redefine(self, changes: dict[ast.AST, str]) -> Any:
        """Return the answer with `changes` applied, defined in a copy of the learner's globals."""
        namespace = dict(get_namespace(self.run.answers))
        for code, root in self.run.definitions:
            if code.co_qualname == getattr(root, "name", None):
                _call_guarded(exec, ast.unparse(_apply_changes(root, changes)), namespace)
        answers = tuple(namespace.get(get_function_name(x), x) for x in self.run.answers)
        return answers[self.cases.answer]

    def _detect_swapped_parameters(self) -> Wrong | None:
        """Return advice if the answer passes when two of its arguments are exchanged."""
        answer: Any = self.run.answers[self.cases.answer]
        code = get_function_code(answer)
        is_slow = self.run.large or self.run.outcome == "out of steps"
        if not code or code.co_argcount > MAX_SWAPPABLE_PARAMETERS or is_slow:
            return None
        for i, j in combinations(range(code.co_argcount), 2):
            if self._is_correct(partial(_call_swapped, answer, i, j)):
                message = format_message(
                    "It is right with two arguments swapped: `{second}` goes before `{first}`.",
                    first=code.co_varnames[i],
                    second=code.co_varnames[j],
                )
                location = SourceLocation(code, code.co_firstlineno)
                return Wrong(message, location=location, id="swapped-parameters")
        return None

    def _is_correct(self, answer: Any) -> bool:
        """Return True if `answer` returns the expected value for every ordinary input."""
        for args in self.run.args, *self.cases.inputs:
            rerun = _call_guarded(
                self.cases.run, answer, *deepcopy(args), timeout=RERUN_TIMEOUT_SECONDS
            )
            if rerun.outcome != "returned" or not is_expected_value(
                self.cases, rerun.value, self.cases.reference(*args)
            ):
                return False
        return True


def is_expected_value(cases: Cases, value: Any, expected: Any) -> bool:
    """Compare `value` with `expected`. That can run the learner's code, so an error means False."""
    return _call_guarded(lambda: bool(cases.same(value, expected))).value is True


def _call_guarded(
    function: Callable[..., Any], *args: Any, timeout: float = DIAGNOSTIC_TIMEOUT_SECONDS
) -> Guard:
    guard = Guard(timeout)
    with defer_garbage_collection():  # collecting a large heap can take longer than `timeout`
        guard.call(function, *args)
    return guard


def _apply_mistake(mistake: Mistake, run: Run) -> str | Wrong | list[Repair] | None:
    """Return `mistake(run)`, with any generator exhausted, so that all its code is guarded."""
    found = mistake(run)
    return list(found) if isinstance(found, Iterator) else found


def _apply_changes(node: Any, changes: dict[ast.AST, str]) -> Any:
    """Copy `node` for `ast.unparse`, with `changes` applied.

    Decorators are removed, because `@tailrec` would read the unchanged source.
    """
    if isinstance(node, list):
        return [_apply_changes(item, changes) for item in node]
    if not isinstance(node, ast.AST):
        return node
    if node in changes:
        text = ast.Name(changes[node])
        return ast.Expr(text) if isinstance(node, ast.stmt) else text
    copied = copy(node)
    for name, child in ast.iter_fields(node):
        setattr(copied, name, [] if name == "decorator_list" else _apply_changes(child, changes))
    return copied


def _call_swapped(function: Callable[..., Any], i: int, j: int, *args: Any) -> Any:
    """Call `function` with the arguments at the indexes `i` and `j` exchanged."""
    swapped = list(args)
    swapped[i], swapped[j] = args[j], args[i]
    return function(*swapped)
