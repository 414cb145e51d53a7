"""The functions that a learner calls: `check`, `hint`, `solution`, `progress` and `hand_in`."""

import os
from collections import Counter
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from fishcps.homework.card import Card
from fishcps.homework.catalog import CatalogEntry, UnknownExerciseError, find_entry
from fishcps.homework.checker import check_answers
from fishcps.homework.confusables import explain_confusable_character
from fishcps.homework.progress_store import log_verdict, progress
from fishcps.homework.submission.hand_in_file import hand_in
from fishcps.support.translation import format_message, translate_python

__all__ = ["check", "hand_in", "hint", "progress", "solution"]

_hint_counts: Counter[str] = Counter()


def check(exercise: str | float = "", *answers: Any) -> None:
    """Run `answers`, the functions written for `exercise`, and show the verdict.

    While nbgrader is grading, raise AssertionError unless they pass.
    """
    if os.environ.get("NBGRADER_EXECUTION"):
        verdict = check_answers(find_entry(exercise), *answers)
        if verdict.status != "passed":
            raise AssertionError(str(verdict))
        display(verdict)
    elif entry := _find_entry_or_show_error(exercise):
        verdict = check_answers(entry, *answers)
        log_verdict(entry.id, verdict.progress_status)
        display(verdict)


def hint(exercise: str | float = "") -> None:
    """Show one more hint for `exercise`, such as "5.4", under the earlier ones."""
    if not (entry := _find_entry_or_show_error(exercise)):
        return
    hints = entry.exercise.hints
    count = _hint_counts[entry.id] = min(_hint_counts[entry.id] + 1, len(hints))
    if count < len(hints):
        footer = format_message("Run this cell again for the next hint.")
    elif entry.solution:
        footer = format_message(
            'That is the last hint. For a worked answer, run `solution("{number}")`.',
            number=entry.number,
        )
    else:
        footer = format_message("That is the last hint.")
    title = format_message("Hint {count} of {total}", count=count, total=len(hints))
    first, *rest = (f"{n}. {format_message(text)}" for n, text in enumerate(hints[:count], 1))
    display(Card(title, first, rest, entry.id, footer=footer))


def solution(exercise: str | float = "") -> None:
    """Show a worked answer to `exercise`, such as "5.4"."""
    if not (entry := _find_entry_or_show_error(exercise)):
        return
    if entry.solution is None:
        message = format_message(
            'This course is published without worked answers. For a hint, run `hint("{number}")`.',
            number=entry.number,
        )
        display(Card(format_message("There are no worked answers here"), message, [], entry.id))
        return
    message = format_message(
        "{number} {title}. Other answers can also be right.", number=entry.number, title=entry.title
    )
    footer = format_message("To learn it, hide this answer and write it again from memory.")
    title, code = format_message("A worked answer"), translate_python(entry.solution)
    display(Card(title, message, [], entry.id, code=code, footer=footer))


def _find_entry_or_show_error(exercise: object) -> CatalogEntry | None:
    try:
        return find_entry(exercise)
    except UnknownExerciseError as error:
        display(Card(format_message("Which exercise?"), str(error)))
        return None


def _explain_syntax_error(result: Any) -> None:
    """Show advice under a cell whose IPython `result` has a SyntaxError. `check` never sees it."""
    error = getattr(result, "error_before_exec", None)
    if isinstance(error, SyntaxError) and (advice := explain_confusable_character(error)):
        display(Card(format_message("A character that Python cannot read"), advice[0], advice[1:]))


if shell := get_ipython():
    shell.events.register("post_run_cell", _explain_syntax_error)
