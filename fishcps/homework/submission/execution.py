"""Run one notebook's cells and checks in the current Python process."""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

from IPython.core.getipython import get_ipython

from fishcps.homework.catalog import CatalogEntry, UnknownExerciseError, find_entry
from fishcps.homework.checker import check_answers
from fishcps.homework.confusables import explain_confusable_character
from fishcps.homework.progress_store import find_course_directory
from fishcps.homework.submission.sandbox import restrict_side_effects
from fishcps.homework.submission.shell import HeadlessShell, ignore_call
from fishcps.homework.verdict import Verdict
from fishcps.support.text import format_exception_line
from fishcps.support.translation import format_message
from fishcps.tracing.guard import Guard


class RunStep(NamedTuple):
    """A cell to run, or with an `exercise_id`, that exercise's original check."""

    source: str
    exercise_id: str = ""


class StepResult(NamedTuple):
    """The error of one step, if it had one, and the verdicts of the checks that it called."""

    error: str = ""
    verdicts: Sequence[Verdict] = ()


def execute_steps(steps: Sequence[RunStep], timeout: float) -> Iterator[StepResult]:
    """Run `steps` in `__main__`, each for at most `timeout` seconds. Use `isolate_interpreter`."""
    shell = HeadlessShell(vars(sys.modules["__main__"]))
    queued_checks: list[tuple[Any, ...]] = []  # they run after their cell, outside its timeout
    passed_ids: set[str] = set()
    recent_checks: set[tuple[object, ...]] = set()  # since the last cell

    def queue_check(exercise: object = "", *answers: object) -> None:
        with suppress(UnknownExerciseError):
            queued_checks.append((find_entry(exercise), *answers))

    disabled: dict[str, Any] = dict.fromkeys(
        ["hint", "solution", "progress", "hand_in"], ignore_call
    )
    with patch.multiple(sys.modules["fishcps.homework"], check=queue_check, **disabled):
        for step in steps:
            guard, verdicts = Guard(timeout), []
            guard.stops_on_overflow = False  # several lessons catch their own RecursionError
            if not step.exercise_id:
                recent_checks.clear()
                guard.call(shell.run_cell, step.source)
            elif step.exercise_id not in passed_ids:
                guard.call(exec, step.source, shell.namespace, {"check": queue_check})
            while queued_checks:
                entry, *answers = queued_checks.pop(0)
                key = entry.id, *map(id, answers)
                if entry.id not in passed_ids and key not in recent_checks:
                    recent_checks.add(key)
                    verdicts.append(_run_check(entry, answers))
                    passed_ids.update(v.exercise_id for v in verdicts if v.status == "passed")
            error = guard.reason
            if guard.outcome == "out of steps":
                error = format_message(
                    "The cell used too much time or memory, and was stopped. "
                    "Is there an endless loop?"
                )
            elif isinstance(guard.error, SyntaxError):
                error = "\n".join(explain_confusable_character(guard.error)) or error
            yield StepResult(error, verdicts)


@contextmanager
def isolate_interpreter(directory: str) -> Iterator[None]:
    """Make this process act as a new one that is confined to `directory`, and then restore it.

    It has an empty `__main__`, no display, no `sleep`, and no modules from the course directory.
    Its cells cannot change the language.
    """
    course_directory = find_course_directory()
    import_path = [directory, *(p for p in sys.path if Path(p).absolute() != course_directory)]
    saved_modules = {"__main__": sys.modules["__main__"]} | _pop_modules(course_directory)
    with ExitStack() as stack:
        stack.callback(sys.modules.update, saved_modules)
        stack.callback(_pop_modules, Path(directory))
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        for context in (
            chdir(directory),
            patch.object(sys, "path", import_path),
            patch.object(time, "sleep", ignore_call),
            patch("fishcps.set_language", ignore_call),
            patch("fishcps.support.translation.set_language", ignore_call),
            patch.object(tempfile, "tempdir", directory),
            restrict_side_effects(directory),
        ):
            stack.enter_context(context)
        if shell := get_ipython():
            stack.enter_context(
                patch.multiple(shell.display_pub, publish=ignore_call, clear_output=ignore_call)
            )
        sys.modules["__main__"] = ModuleType("__main__")
        yield


def _pop_modules(directory: Path) -> dict[str, ModuleType]:
    """Remove from `sys.modules`, and return, the modules whose files are in `directory`."""
    files = {name: getattr(module, "__file__", None) for name, module in sys.modules.items()}
    return {n: sys.modules.pop(n) for n, f in files.items() if f and Path(f).parent == directory}


def _run_check(entry: CatalogEntry, answers: list[Any]) -> Verdict:
    """Return the verdict on `answers` to `entry`, even if a cell has broken the checker."""
    try:
        return check_answers(entry, *answers)
    except Exception as error:
        message = format_message(
            "The check did not run. {error}", error=format_exception_line(error)
        )
        return Verdict("failed", entry.id, message, "check-did-not-run")
