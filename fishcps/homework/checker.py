"""Check the answers to an exercise: their values, the `Cases.manner` rules, then large inputs."""

import ast
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from fishcps.analysis.source import SourceLocation, parse_source, read_source_file
from fishcps.homework.advice import AdviceFinder, is_expected_value
from fishcps.homework.catalog import CatalogEntry, load_lessons
from fishcps.homework.exercise import Arguments, Cases, Wrong, get_code_name
from fishcps.homework.isolation import (
    call_with_rollback,
    get_namespace,
    patch_blocking_calls,
    replace_caches,
)
from fishcps.homework.lesson_source import STUB_STATEMENT
from fishcps.homework.observer import Run
from fishcps.homework.verdict import Verdict
from fishcps.support.formatting import format_full_repr
from fishcps.support.paths import PACKAGE_DIRECTORY, is_library_code
from fishcps.support.text import format_exception_line, truncate_text
from fishcps.support.translation import format_message, format_plural, mark_message
from fishcps.tracing.recorder import get_function_code
from fishcps.trampoline import BadBounce

MAX_CALLS_SHOWN = 6
MAX_PRINTED_LINES = 5
MAX_PRINTED_WIDTH = 80

# The message and the fallback advice for each kind of failure, by mistake id. An empty message
# stands for the run's stop reason.
_FAILURE_MESSAGES = {
    "wrong-value": (mark_message("That is not the right value."), ""),
    "exception": (mark_message("It raised an error."), ""),
    "system-exit": (
        mark_message("It tried to end the program."),
        mark_message("To leave a function, use `return`."),
    ),
    "stack-overflow": (
        mark_message("The stack overflowed."),
        mark_message("Follow the calls: does each get closer to a base case, and stop there?"),
    ),
    "stack-overflow-on-large-input": (
        mark_message("Small inputs work, but the stack overflowed on a large one."),
        mark_message(
            "Comparing or formatting large data can cause that, even in a `print` or an `assert`."
        ),
    ),
    "limit-exceeded": (
        "",
        mark_message("Does it end?"),
    ),
    "limit-exceeded-on-large-input": (
        "",
        mark_message(
            "It is too slow for an input this large. Comparing or formatting large data can cause "
            "that, even in a `print` or an `assert`."
        ),
    ),
}


def check_answers(entry: CatalogEntry, *answers: Any) -> Verdict:
    """Return the verdict on `answers`, the functions written for the exercise `entry`."""
    exercise = entry.exercise
    if len(answers) != exercise.takes or not all(map(callable, answers)):
        message = format_plural(
            "This check takes {count} function. Give its name, without calling it.",
            "This check takes {count} functions. Give their names, without calling them.",
            exercise.takes,
        )
        advice = format_message("In the lesson it is `{code}`.", code=entry.check)
        details = {"got": ", ".join(map(format_full_repr, answers))}
        return Verdict("failed", entry.id, message, "check-arguments", advice, details)
    return call_with_rollback(partial(_check_exercise, entry), answers)


def _check_exercise(entry: CatalogEntry, *answers: Any) -> Verdict:
    for index, cases in enumerate(entry.exercise.cases):
        # This covers the reruns that look for advice. Each trial also starts with empty caches.
        with replace_caches(answers) as isolated:
            with patch_blocking_calls(get_namespace(answers), silent=False):
                verdict = _check_cases(entry, cases, isolated)
        if not verdict:
            continue
        if verdict.status == "failed" and all(_is_unchanged(entry, answer) for answer in answers):
            message = format_message(
                "This is the code as it was given. Change it, run its cell, and check again."
            )
            return Verdict("not attempted", entry.id, message, details=verdict.details)
        verdict.is_partial = index > 0 and verdict.status == "not attempted"
        return verdict
    praise = entry.exercise.praise or mark_message("Every case is right.")
    return Verdict("passed", entry.id, format_message(praise))


def _check_cases(entry: CatalogEntry, cases: Cases, answers: tuple[Any, ...]) -> Verdict | None:
    """Return the verdict on the first of `cases` that `answers` fail, or None."""
    trial = None
    for args in cases.inputs:
        trial = Trial(entry, cases, answers, args, large=False)
        if verdict := trial.check_value():
            return verdict
    if trial and (verdict := trial.check_manner()):
        return verdict
    for args in cases.large():
        if verdict := Trial(entry, cases, answers, args, large=True).check_value():
            return verdict
    return None


def _is_unchanged(entry: CatalogEntry, answer: Any) -> bool:
    """Return True if the cell that defines `answer` has the same syntax as `entry.stub`."""
    code = get_function_code(answer)
    return code is not None and ast.compare(
        parse_source(read_source_file(code)), parse_source(entry.stub)
    )


class Trial:
    """One run of `answers` on the arguments `args`, which belong to `cases`."""

    def __init__(
        self,
        entry: CatalogEntry,
        cases: Cases,
        answers: tuple[Any, ...],
        args: Arguments,
        large: bool,
    ) -> None:
        self.entry, self.cases = entry, cases
        call = format_message(cases.call_template).format(*map(format_full_repr, args))
        self.details = {"tried": call}
        self.run = Run(answers, args, cases.reference(*args), large)
        copied_args = (
            args if large else deepcopy(args)
        )  # a large input is new, and too deep to copy
        with replace_caches(answers) as isolated:
            with patch_blocking_calls(get_namespace(answers), silent=large):
                self.run.run(cases.run, isolated[cases.answer], *copied_args)

    def check_value(self) -> Verdict | None:
        """Return None if the run returned the expected value, or else the verdict."""
        run = self.run
        if isinstance(run.error, NotImplementedError):
            return self._report_stub(run.error_location)
        if not run.large and (message := self._find_forbidden_call()):
            return self._create_failure("forbidden-call", message)
        if run.outcome == "returned" and is_expected_value(self.cases, run.value, run.expected):
            return None
        failure, fallback_advice = self._describe_failure()
        finder = AdviceFinder(self.cases, run)
        advice = finder.find_advice() or Wrong(fallback_advice, id=failure.id)
        suspects = [advice.location, failure.location, run.error_location, run.stop_location]
        origin = None if self.cases.secret else run.result_location
        readable = (x for x in [*suspects, origin] if x and read_source_file(x.code))
        if location := min(readable, key=self._is_lesson_code, default=None):
            # The origin of a wrong value is not always the line at fault, so it has its own label.
            self.details["line" if location in suspects else "origin"] = self._quote_line(location)
        verdict = self._create_failure(advice.id, str(failure), str(advice), failure.step)
        verdict.diagnostic_errors = finder.errors
        return verdict

    def check_manner(self) -> Verdict | None:
        """Return None if the run follows the rules of `cases.manner`, or else the verdict."""
        try:
            for rule in self.cases.manner:
                rule(self.run)
        except Wrong as wrong:
            call_site = None if wrong.step is None else self.run.calls[wrong.step].site
            if location := wrong.location or call_site:
                self.details["line"] = self._quote_line(location)
            message = mark_message("The values are right, but not the way they were computed.")
            return self._create_failure(wrong.id, message, str(wrong), wrong.step)
        return None

    def _is_lesson_code(self, location: SourceLocation) -> bool:
        """Return True if `location` is in a cell that the lesson provides."""
        lesson = next(x for x in load_lessons() if x.number == self.entry.lesson_number)
        return read_source_file(location.code).strip() in lesson.code

    def _quote_line(self, location: SourceLocation) -> str:
        """Quote `location`, or if it is in a lesson's function, the learner's line that uses it."""
        function_name = location.code.co_qualname.partition(".")[0]
        for code, node in self.run.written() if self._is_lesson_code(location) else []:
            if isinstance(node, ast.Name) and node.id == function_name:
                if not self._is_lesson_code(reference := SourceLocation(code, node.lineno)):
                    return str(reference)
        return str(location)

    def _report_stub(self, location: SourceLocation | None) -> Verdict:
        """Return the verdict on a run that raised NotImplementedError at `location`."""
        stub_nodes = [ast.dump(node) for node in ast.walk(parse_source(self.entry.stub))]
        for code, root in self.run.definitions:
            if location and code is location.code and isinstance(root, ast.FunctionDef):
                body = root.body[bool(ast.get_docstring(root)) :]
                if any(ast.dump(node) not in stub_nodes for node in body):
                    self.details["line"] = self._quote_line(location)
                    message = format_message(
                        "The run reached `{statement}`, which is still in `{function}`.",
                        statement=STUB_STATEMENT,
                        function=root.name,
                    )
                    advice = mark_message("Delete it, and return a value instead.")
                    return self._create_failure("leftover-stub", message, advice)
        message = format_message(
            "In `{function}`, replace `{statement}` with your answer. Then run that cell, see that "
            "it shows no error, and run this one.",
            statement=STUB_STATEMENT,
            function=get_code_name(location.code) if location else self.details["tried"],
        )
        return Verdict("not attempted", self.entry.id, message)

    def _find_forbidden_call(self) -> str | None:
        """Return a message if the run called code that does the exercise for the learner."""
        exercise = self.entry.exercise
        # PACKAGE_DIRECTORY is resolved, and the package may be imported through a symbolic link.
        paths = [Path(name).resolve() for name in {code.co_filename for code in self.run.codes}]
        for module in exercise.off_limits:
            module_path = PACKAGE_DIRECTORY.joinpath(*module.split("."))
            if any(path.with_suffix("").is_relative_to(module_path) for path in paths):
                return format_message(
                    "This calls the package's own version, in `fishcps.{module}`. Write your own.",
                    module=module,
                )
        stub_names = [x.name for x in parse_source(self.entry.stub).body if hasattr(x, "name")]
        for code in self.run.codes:
            if code.co_name in exercise.not_the_lessons and not is_library_code(code):
                if not any(name in read_source_file(code) for name in stub_names):
                    return format_message(
                        "This calls the lesson's own `{function}`. Write your own.",
                        function=code.co_name,
                    )
        return None

    def _describe_failure(self) -> tuple[Wrong, str]:
        """Fill in `details`, and return the failure with the advice to give if no mistake fits."""
        run, step = self.run, None
        match run.error:
            case Wrong():
                return run.error, ""
            case BadBounce(kind=kind):
                location = None if kind == "early start" else run.result_location
                id = f"bad-bounce-{kind.replace(' ', '-')}"
                return Wrong(str(run.error), location=location, id=id), ""
            case SystemExit():
                id = "system-exit"
            case _ if run.outcome in ("overflowed", "out of steps"):
                id = "stack-overflow" if run.outcome == "overflowed" else "limit-exceeded"
                id += "-on-large-input" if run.large else ""
                step = len(run.calls) - 1 if id == "stack-overflow" and run.calls else None
            case None:
                id, self.details["got"] = "wrong-value", format_full_repr(run.value)
            case error:
                id, self.details["raised"] = "exception", format_exception_line(error)
        if id in ("wrong-value", "exception") and not self.cases.secret:
            self.details["expected"] = format_full_repr(run.expected)
        steps = [call.step for call in run.calls if call.code.co_name[0] not in "<_"]
        if len(steps) > 1 and run.outcome != "raised":
            labels = [run.trace.calls[step] for step in steps[:MAX_CALLS_SHOWN]]
            self.details["calls"] = ", ".join(labels + ["…"] * (len(steps) > MAX_CALLS_SHOWN))
        message, advice = _FAILURE_MESSAGES[id]
        if id == "exception":  # the name of a learner's own exception class must not be in the id
            builtin = next(x for x in type(run.error).__mro__ if x.__module__ == "builtins")
            id = f"exception-{builtin.__name__}"
        return Wrong(message or run.reason, step, id=id), advice

    def _create_failure(
        self, mistake_id: str, message: str, advice: str = "", step: int | None = None
    ) -> Verdict:
        """Create a failing verdict, translating `message` and `advice` if they are templates."""
        lines = self.run.printed.splitlines()
        printed_lines = [truncate_text(x, MAX_PRINTED_WIDTH) for x in lines[:MAX_PRINTED_LINES]]
        return Verdict(
            "failed",
            self.entry.id,
            format_message(message),
            mistake_id,
            advice and format_message(advice),
            self.details,
            printed_lines + ["…"] * (len(lines) > MAX_PRINTED_LINES),
            plot=None if step is None else (self.run.trace, step),
        )
