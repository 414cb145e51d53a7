"""The receipt that `hand_in` shows: the score, warnings, and a link to the hand-in file."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from IPython.core.getipython import get_ipython

from fishcps.display import theme
from fishcps.homework.catalog import CatalogEntry
from fishcps.homework.progress_store import SavedNotebook
from fishcps.homework.submission.cell_names import find_cell_names, find_checked_names
from fishcps.homework.submission.notebook import SubmittedNotebook
from fishcps.homework.submission.scoring import LessonScore
from fishcps.support.translation import format_message, join_sentences


@dataclass(repr=False)
class Receipt:
    """A message from `hand_in`. In `lines` and `warnings`, backticks mark code."""

    title: str
    lines: Sequence[str]
    download: tuple[str, bytes] | None = None  # the hand-in file's name and content
    warnings: Sequence[str] = ()
    color: str = theme.MUTED

    def __repr__(self) -> str:
        return "\n".join([self.title, *self.lines, *self.warnings])

    def _repr_html_(self) -> str:
        html = f"<strong>{escape(self.title)}</strong>" + "".join(map(_render_line, self.lines))
        for warning in self.warnings:
            callout = theme.render_callout(_render_line(warning), theme.ERROR)
            html += f'<div style="margin-top:8px">{callout}</div>'
        if self.download:
            filename, content = self.download
            html += (
                f'<a download="{escape(filename)}" '
                f'href="data:application/octet-stream;base64,{b64encode(content).decode()}" '
                'style="display:inline-block;margin:10px 0 4px;padding:5px 14px;color:inherit;'
                f"border:1px solid {theme.STACK};border-radius:4px;font-weight:600;"
                f'background-color:{theme.make_translucent(theme.STACK)}">'
                f"{escape(format_message('Download {filename}', filename=filename))}</a>"
            )
        return theme.render_callout(html, self.color)


def summarize_lesson(score: LessonScore) -> str:
    """Return the receipt's line for the lesson `score`."""
    sentences = [
        format_message(
            "{number} {title}: {score} of {max_score}.",
            number=score.lesson.number,
            title=score.lesson.title,
            score=score.score,
            max_score=score.max_score,
        )
    ]
    if numbers := [each.entry.number for each in score.exercises if not each.score]:
        sentences.append(format_message("Left to do: {numbers}.", numbers=", ".join(numbers)))
    return join_sentences(*sentences, *score.notes)


def find_warnings(
    entries: Iterable[CatalogEntry],
    scores: Sequence[LessonScore],
    saved_notebooks: Sequence[SavedNotebook],
    last_statuses: Mapping[str, str],
    unsaved_names: set[str],
) -> Iterator[str]:
    """Yield a warning for each of `entries` that scores 0 in `scores` but may have unsaved work.

    The evidence is a pass in `saved_notebooks`, `last_statuses` (the last verdict's status
    for each exercise id), or an answer among `unsaved_names`.
    """
    results = {each.entry.id: each for score in scores for each in score.exercises}
    unsaved_numbers = defaultdict(list)  # by lesson number
    for entry in entries:
        result = results.get(entry.id)
        if result and result.score:
            continue
        reason = result.reason if result and result.answer else ""
        if any(saved.verdicts.get(entry.id) == "passed" for saved in saved_notebooks):
            yield format_message(
                "Exercise {number} passed on screen, but it does not pass when the saved notebook "
                "runs from the top. Is it saved? Was a cell changed or deleted? Does it use "
                "another file?\n{reason}",
                number=entry.number,
                reason=reason or format_message("The saved notebook no longer has its answer."),
            )
        elif (
            last_statuses.get(entry.id) == "passed"
            or (last_statuses.get(entry.id) == "failed" and not reason)
            or (result and find_checked_names(entry) & unsaved_names)
        ):
            unsaved_numbers[entry.lesson_number].append(entry.number)
    for lesson_number, numbers in unsaved_numbers.items():
        yield format_message(
            "Lesson {lesson} was saved without your latest work on {numbers}. "
            "Save it (Ctrl+S, or Cmd+S on a Mac), and run this cell again.",
            lesson=lesson_number,
            numbers=", ".join(numbers),
        )


def find_unsaved_names(notebooks: Sequence[SubmittedNotebook]) -> set[str]:
    """Return the names whose latest definition in this kernel is in none of `notebooks`."""
    shell = get_ipython()
    history = shell.history_manager.input_hist_raw if shell and shell.history_manager else []
    latest = {
        name: source.strip() for source in history for name in find_cell_names(source).defined
    }
    saved_sources = {cell.source for notebook in notebooks for cell in notebook.cells}
    return {name for name, source in latest.items() if source not in saved_sources}


def _render_line(text: str) -> str:
    """Return `text` as a block of HTML."""
    return f'<div style="margin:4px 0;white-space:pre-wrap">{theme.render_inline_code(text)}</div>'
