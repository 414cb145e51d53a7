"""`hand_in`: write a learner's saved work to one file that declares its owner, and score it."""

import json
import re
from collections.abc import Iterable
from typing import Any

from IPython.display import DisplayHandle

from fishcps import __version__
from fishcps.display import theme
from fishcps.homework.catalog import CatalogEntry, UnknownExerciseError, find_entry, load_entries
from fishcps.homework.manifest import MANIFEST_KEY
from fishcps.homework.progress_store import (
    find_course_directory,
    find_saved_notebooks,
    read_last_verdicts,
)
from fishcps.homework.submission.notebook import (
    describe_unknown_exercises,
    parse_submitted_notebooks,
)
from fishcps.homework.submission.receipt import (
    Receipt,
    find_unsaved_names,
    find_warnings,
    summarize_lesson,
)
from fishcps.homework.submission.scoring import (
    complete_scores,
    create_assignment,
    score_learners,
    select_assigned,
)
from fishcps.support.translation import format_message

HAND_IN_KEY = "fishcps_hand_in"  # identifies a hand-in file; its value is the format number
HAND_IN_FORMAT = 1


def hand_in(name: str = "", id: str | int = "", exercises: Iterable[str | float] = ()) -> None:
    """Write your saved lessons to one file, with your `name` and `id`, and show its score.

    With `exercises`, such as ["5.1", "5.4"], only those are scored.
    """
    output = DisplayHandle()
    if not (isinstance(name, str) and name.strip()):
        advice = format_message(
            'Give your name, and your id if you have one: `hand_in("Your Name", id="s1234")`.'
        )
        output.display(Receipt(format_message("Whose work is this?"), [advice]))
        return
    try:
        entries = _find_entries(exercises)
    except UnknownExerciseError as error:
        output.display(Receipt(format_message("Which exercise?"), [str(error)]))
        return
    name, id = " ".join(name.split()), str(id or "").strip()
    directory = find_course_directory()
    saved_notebooks = find_saved_notebooks(directory)
    contents = {saved.path.name: _extract_code(saved.notebook) for saved in saved_notebooks}
    notebooks = [each for item in contents.items() for each in parse_submitted_notebooks(*item)]
    unknown_notes = describe_unknown_exercises(contents.values())
    if not (answered := [notebook for notebook in notebooks if notebook.answer_indexes]):
        advice = format_message(
            "No saved lesson in your course directory has an answer. Is your lesson still open? "
            "Save it (Ctrl+S, or Cmd+S on a Mac), and run this cell again."
        )
        output.display(
            Receipt(format_message("There is nothing to hand in yet"), [advice, *unknown_notes])
        )
        return

    # The file is written and offered before any cell runs, in case a cell cannot be stopped.
    # The grader may know an exercise that this copy of fishcps does not, so its notebook goes too.
    contents = {
        filename: content
        for filename, content in contents.items()
        if any(n.filename == filename for n in answered) or describe_unknown_exercises([content])
    }
    header = {HAND_IN_KEY: HAND_IN_FORMAT, "name": name, "id": id, "version": __version__}
    data = json.dumps(header | {"notebooks": contents}, indent=1).encode("ascii")
    filename = "-".join(["hand-in", *re.findall(r"\w+", f"{name} {id}")])[:70] + ".json"
    (directory / filename).write_bytes(data)

    def describe_progress(done_count: int, total_count: int) -> Receipt:
        line = format_message(
            "Lessons done: {done} of {total}.", done=done_count, total=total_count
        )
        return Receipt(format_message("Grading your saved lessons…"), [line], (filename, data))

    assignment = create_assignment(entries or [e for each in answered for e in each.entries])
    assigned = select_assigned(answered, assignment)
    output.display(describe_progress(0, len(assigned)))
    [scores_by_lesson] = score_learners(
        [assigned],
        job_count=2,
        report_progress=lambda done, total: output.update(describe_progress(done, total)),
    )
    scores = complete_scores(scores_by_lesson, assignment)
    title = format_message(
        "{learner}: the grader will give {score} of {max_score} points",
        learner=f"{name} ({id})" if id else name,
        score=sum(score.score for score in scores),
        max_score=sum(score.max_score for score in scores),
    )
    lines = [
        *map(summarize_lesson, scores),
        format_message(
            "Submit the one file `{filename}`. It is also in your course directory.",
            filename=filename,
        ),
    ]
    last_statuses, unsaved_names = read_last_verdicts(directory), find_unsaved_names(notebooks)
    warnings = [
        *find_warnings(
            entries or load_entries().values(),
            scores,
            saved_notebooks,
            last_statuses,
            unsaved_names,
        ),
        *unknown_notes,
    ]
    color = theme.MUTED if warnings else theme.SUCCESS
    output.update(Receipt(title, lines, (filename, data), warnings, color))


def _find_entries(exercises: Iterable[str | float] | float) -> list[CatalogEntry]:
    """Return the entries that `exercises` names. It may also be one number, or "5.1, 5.4"."""
    if isinstance(exercises, str) or not isinstance(exercises, Iterable):
        exercises = re.findall(r"[^\s,、，]+", str(exercises))
    return list(dict.fromkeys(map(find_entry, exercises)))


def _extract_code(content: dict[str, Any]) -> dict[str, Any]:
    """Return the notebook JSON `content` with only its manifest and its code, without outputs."""
    keys = ("cell_type", "id", "metadata", "source")
    code_cells = (cell for cell in content["cells"] if cell["cell_type"] == "code")
    return {
        "cells": [{key: cell[key] for key in keys if key in cell} for cell in code_cells],
        "metadata": {MANIFEST_KEY: content["metadata"].get(MANIFEST_KEY)},
    }
