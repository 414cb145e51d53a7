"""The classes and functions that define an exercise. See docs/exercises.md."""

import ast
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from hashlib import sha256
from types import CodeType
from typing import Any, NamedTuple

from fishcps.analysis.source import SourceLocation
from fishcps.homework.observer import Run

__all__ = [
    *("Arguments", "Cases", "Exercise", "Mistake", "Repair", "Rule", "Run", "Wrong"),
    *("get_code_name", "like", "when"),
]

DEFAULT_OFF_LIMITS = (
    "naive",
    "cps",
    "defunc",
    "magnitude",
    "rewrite.derive",
    "rewrite.stacksafe_runtime",
)


class Wrong(BaseException):
    """A reason to fail an answer. An `except Exception` in the answer does not catch it.

    `message` is translated when the verdict is created. `step` adds the depth plot with that call
    marked, `location` quotes a source line, and `value` is the value at fault. `id` identifies the
    kind of mistake, and defaults to the name of the function that creates this object.
    """

    def __init__(
        self,
        message: str,
        step: int | None = None,
        location: SourceLocation | None = None,
        value: Any = ...,
        *,
        id: str = "",
    ) -> None:
        super().__init__(message)
        self.step, self.location, self.value = step, location, value
        self.id = id or create_mistake_id(sys._getframe(1).f_code.co_qualname)


class Repair(NamedTuple):
    """Advice to show only if the answer passes once `changes` replaces some nodes with new text."""

    changes: dict[ast.AST, str]
    advice: Wrong


Arguments = tuple[Any, ...]
Rule = Callable[[Run], None]  # raises Wrong if the run used the wrong technique
Mistake = Callable[[Run], str | Wrong | Iterator[Repair] | None]  # gives advice on a failed run


@dataclass(frozen=True)
class Cases:
    """Inputs on which an answer must agree with `reference`, and the rules that it must follow."""

    call_template: str  # the call as the learner would type it, with {} for each argument
    reference: Callable[..., Any]
    inputs: Sequence[Arguments]  # small enough to record every call
    _: KW_ONLY
    run: Callable[..., Any] = operator.call  # run(answer, *arguments) returns the value to compare
    same: Callable[[Any, Any], bool] = operator.eq
    manner: Sequence[Rule] = ()  # applied to the run of the last input
    large: Callable[[], Sequence[Arguments]] = tuple  # creates inputs that are too large to record
    mistakes: Sequence[Mistake] = ()
    answer: int | slice = 0  # which of the answers these cases run
    secret: bool = False  # hide the expected value, because it is the whole answer


class Exercise:
    """Groups of `cases`, checked in order, with `hints`, and `praise` for a pass."""

    def __init__(
        self,
        id: str,
        *cases: Cases,
        hints: Sequence[str],
        praise: str = "",
        takes: int = 1,
        off_limits: Sequence[str] = DEFAULT_OFF_LIMITS,
        not_the_lessons: Sequence[str] = (),
    ) -> None:
        self.id, self.cases, self.hints, self.praise = id, cases, hints, praise
        self.takes = takes  # the number of answers that `check` receives
        self.off_limits = off_limits  # modules of fishcps that an answer must not call
        self.not_the_lessons = not_the_lessons  # functions of the lesson that it must not call


def when(test: Callable[[Run], object], advice: str, *, id: str = "") -> Mistake:
    """Create a mistake that gives `advice` if `test(run)` is true.

    `id` defaults to a digest of the untranslated `advice`.
    """
    id = id or f"advice-{sha256(advice.encode()).hexdigest()[:8]}"
    return lambda run: Wrong(advice, id=id) if test(run) else None


def like(mistaken: Callable[..., Any], advice: str, *, id: str = "") -> Mistake:
    """Create a mistake that gives `advice` if the answer returned the same as `mistaken`."""
    return when(
        lambda run: run.outcome == "returned" and run.value == mistaken(*run.args), advice, id=id
    )


def create_mistake_id(qualified_name: str) -> str:
    """Return the default id of a mistake that the function `qualified_name` reports."""
    return qualified_name.partition(".")[0].strip("_<>").replace("_", "-")


def get_code_name(code: CodeType) -> str:
    """Return the function name of `code` for a message: its own, or "lambda"."""
    return code.co_name.strip("<>")
