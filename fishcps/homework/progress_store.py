"""A learner's progress: the verdicts in their saved notebooks, and the log of the latest ones."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from fishcps.homework.card import Status
from fishcps.homework.catalog import CatalogEntry, load_lessons
from fishcps.homework.overview import ProgressOverview
from fishcps.homework.verdict import read_saved_verdict
from fishcps.support.translation import format_message

SOLUTIONS_DIRECTORY_NAME = "fishcps_solutions"  # marks a notebook of worked solutions
LOG_FILENAME = ".fishcps-progress.jsonl"  # append-only, so that several kernels can share it
LOG_FORMAT = 1

_STATUS_ORDER: list[Status] = ["not attempted", "failed", "passed"]

# This kernel's latest statuses for each course directory, in case its log is not writable.
_kernel_statuses: dict[Path, dict[str, Status]] = defaultdict(dict)


@dataclass
class SavedNotebook:
    """A notebook file, with the source of its answer cells and its best verdicts by exercise id."""

    path: Path
    notebook: dict[str, Any]  # the parsed JSON
    solved: bool = False  # it holds the course's solutions, not the learner's work
    answers: dict[str, str] = field(default_factory=dict)
    verdicts: dict[str, Status] = field(default_factory=dict)

    def get_status(self, entry: CatalogEntry) -> Status:
        """Return the status of `entry`. A written answer is at least "failed", checked or not."""
        is_started = entry.is_started(self.answers.get(entry.id, ""))
        minimum: Status = "failed" if is_started else "not attempted"
        return _select_best(minimum, self.verdicts.get(entry.id, minimum))


def progress() -> None:
    """Show every exercise of the course as passed, tried or not started."""
    directory = find_course_directory()
    notebooks, logged = find_saved_notebooks(directory), read_last_verdicts(directory)
    prefix = "" if directory == _find_notebook_path().parent else "../"
    statuses, paths, missing_numbers = {}, {}, []
    for lesson in load_lessons():
        for entry in lesson.entries:
            saved_statuses = (notebook.get_status(entry) for notebook in notebooks)
            status = _select_best(logged.get(entry.id, "not attempted"), *saved_statuses)
            copies = [notebook for notebook in notebooks if entry.id in notebook.answers]
            names = [copy.path.name for copy in copies if copy.get_status(entry) == status]
            statuses[entry.id] = status
            paths[entry.id] = prefix + (
                lesson.file if lesson.file in names or not names else names[0]
            )
            if not copies and any(notebook.path.name == lesson.file for notebook in notebooks):
                missing_numbers.append(entry.number)
    footer = format_message(
        "These exercises are not in your copies of the lessons: {numbers}. To get the new version "
        "of a lesson, run `fishcps update`, or on the site use the menu Your work.",
        numbers=", ".join(missing_numbers),
    )
    display(ProgressOverview(statuses, paths, footer if missing_numbers else ""))


def find_course_directory() -> Path:
    """Return the running notebook's directory, or its parent if it has only solved notebooks."""
    directory = _find_notebook_path().parent
    return directory.parent if _has_only_solved_notebooks(directory) else directory


def find_saved_notebooks(directory: Path) -> list[SavedNotebook]:
    """Return the learner's notebooks in `directory` that have answer cells or verdicts."""
    return [notebook for notebook in _iter_notebooks(directory) if not notebook.solved]


def read_last_verdicts(directory: Path) -> dict[str, Status]:
    """Return the last status that any kernel logged in `directory`, by exercise id."""
    statuses = dict(_kernel_statuses[directory])
    with suppress(OSError):
        for line in (directory / LOG_FILENAME).read_bytes().splitlines():
            with suppress(ValueError):  # a truncated line
                match json.loads(line):
                    case {"format": 1, "exercise": str(id), "verdict": x} if x in _STATUS_ORDER:
                        statuses[id] = x
    return statuses


def log_verdict(exercise_id: str, status: Status) -> None:
    """Log `status` for `exercise_id`, unless the running notebook is a solved one."""
    running = _read_notebook(path := _find_notebook_path())
    if running.solved if running else _has_only_solved_notebooks(path.parent):
        return
    directory = find_course_directory()
    previous_status = read_last_verdicts(directory).get(exercise_id, "not attempted")
    _kernel_statuses[directory][exercise_id] = status
    if status != previous_status:
        record = {"format": LOG_FORMAT, "exercise": exercise_id, "verdict": status}
        with suppress(OSError), (directory / LOG_FILENAME).open("a", encoding="utf-8") as log:
            log.write("\n" + json.dumps(record))


def _find_notebook_path() -> Path:
    """Return the path of the running notebook, even after `os.chdir`. Its name may be unknown.

    Jupyter Server and the site set JPY_SESSION_NAME. Other programs, such as VS Code, start the
    kernel in the notebook's directory. Colab does neither, so the working directory is the default.
    """
    session_path = Path(os.environ.get("JPY_SESSION_NAME") or "unknown")
    starting_directory = Path(getattr(get_ipython(), "starting_dir", ""))
    candidates = (x for x in (session_path.parent, starting_directory) if x.is_absolute())
    directory = next((x for x in candidates if any(_iter_notebooks(x))), Path.cwd())
    return directory / session_path.name


def _select_best(*statuses: Status) -> Status:
    return max(statuses, key=_STATUS_ORDER.index)


def _has_only_solved_notebooks(directory: Path) -> bool:
    solved_flags = (notebook.solved for notebook in _iter_notebooks(directory) if notebook.answers)
    return next(solved_flags, False) and all(solved_flags)


def _iter_notebooks(directory: Path) -> Iterator[SavedNotebook]:
    for path in sorted(directory.glob("*.ipynb")):
        if (notebook := _read_notebook(path)) and (notebook.answers or notebook.verdicts):
            yield notebook


def _read_notebook(path: Path) -> SavedNotebook | None:
    """Read the notebook at `path`, or return None if it is not a valid notebook."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        data = json.loads(path.read_bytes())
        saved = SavedNotebook(path, data, bool(data["metadata"].get(SOLUTIONS_DIRECTORY_NAME)))
        for cell in data["cells"]:
            nbgrader = cell.get("metadata", {}).get("nbgrader", {})
            if nbgrader.get("solution"):
                saved.answers[nbgrader["grade_id"]] = "".join(cell["source"])
            for verdict in filter(None, map(read_saved_verdict, cell.get("outputs", []))):
                id, status = verdict.exercise_id, verdict.progress_status
                saved.verdicts[id] = _select_best(status, saved.verdicts.get(id, status))
        return saved
    return None
