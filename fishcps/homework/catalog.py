"""The course's lessons and exercises.

notebooks/src/NN-name.py has each exercise's heading, points and solution.
notebooks/exercises/lessonNN.py has its cases and hints.
notebooks/exercises/revisions.toml has its revision number, which manifest.py reads.
"""

import re
import sys
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from unicodedata import normalize

from fishcps.homework.exercise import Exercise
from fishcps.homework.lesson_source import (
    STUB_STATEMENT,
    LessonCell,
    read_lesson_cells,
    render_cell_source,
)
from fishcps.support.formatting import format_full_repr
from fishcps.support.paths import (
    EXERCISES_DIRECTORY,
    find_lesson_sources,
    get_notebook_path,
    read_lesson_heading,
)
from fishcps.support.translation import format_message, strip_comments

_HEADING_PATTERN = re.compile(r"^### (\d+\.\d+) (.+)", re.MULTILINE)

# The exercises directory is imported as a package, so that its modules can import one another.
_PACKAGE_NAME = "fishcps_exercises"
sys.modules.setdefault(_PACKAGE_NAME, ModuleType(_PACKAGE_NAME)).__path__ = [
    str(EXERCISES_DIRECTORY)
]


class UnknownExerciseError(LookupError):
    """No exercise has the given name. The message suggests similar names."""


@dataclass(frozen=True)
class CatalogEntry:
    """One exercise, as its lesson presents it."""

    id: str  # "05-map"
    number: str  # "5.4"
    english_title: str
    points: int
    stub: str  # the source of the answer cell, as learners receive it
    solution: str | None  # the solved cell, or None if the course is published without solutions
    check: str  # the source of the check cell

    @property
    def title(self) -> str:
        """The title in the current language."""
        return format_message(self.english_title)

    @property
    def lesson_number(self) -> str:
        return self.id[:2]

    @property
    def exercise(self) -> Exercise:
        """The cases and hints. Reading this imports only this lesson's exercises."""
        return load_exercises(self.lesson_number)[self.id]

    def is_stub(self, source: str) -> bool:
        """Return True if `source` is the current stub, in any language."""
        return strip_comments(source) == strip_comments(self.stub)

    def is_started(self, source: str) -> bool:
        """Return True if `source`, an answer cell, is not the stub of any release."""
        if STUB_STATEMENT not in source:
            return bool(source.strip()) and not self.is_stub(source)
        stub_names = {x.partition("(")[0] for x in self.stub.split("def ") if STUB_STATEMENT in x}
        completed = (part for part in source.split("def ") if STUB_STATEMENT not in part)
        return any(part.partition("(")[0] in stub_names for part in completed)


@dataclass(frozen=True)
class Lesson:
    number: str  # "05"
    english_title: str
    file: str  # "05-cps.ipynb"
    entries: tuple[CatalogEntry, ...]
    code: tuple[str, ...]  # the source of each code cell that is neither an answer nor a check
    cells: list[LessonCell] = field(compare=False)

    @property
    def title(self) -> str:
        """The title in the current language."""
        return format_message(self.english_title)


@cache
def load_lessons() -> tuple[Lesson, ...]:
    """Return the published lessons, in order."""
    return tuple(map(_read_lesson, find_lesson_sources()))


def load_entries() -> dict[str, CatalogEntry]:
    """Return every exercise of the course by id, in order."""
    return {entry.id: entry for lesson in load_lessons() for entry in lesson.entries}


def load_exercises(lesson_number: str) -> dict[str, Exercise]:
    """Return the cases and hints of the exercises of lesson `lesson_number`, by id."""
    module = import_module(f"{_PACKAGE_NAME}.lesson{lesson_number}")
    return {exercise.id: exercise for exercise in module.EXERCISES}


def find_entry(name: object) -> CatalogEntry:
    """Return the exercise whose id or number is `name`, such as "05-map", "5.4" or 5.4."""
    entries = {key: entry for entry in load_entries().values() for key in (entry.id, entry.number)}
    query = normalize("NFKC", str(name)) if isinstance(name, str | float | int) else ""
    query = query.strip().lower().replace("_", "-").removesuffix("-check").lstrip("0")
    for key, entry in entries.items():
        if key.lstrip("0") == query:
            return entry
    advice = format_message('Name an exercise by its number, such as `"2.1"`, or by its id.')
    if not query:
        raise UnknownExerciseError(advice)
    if similar_keys := get_close_matches(query, entries, n=1):
        advice = format_message("Did you mean `{name}`?", name=f'"{similar_keys[0]}"')
    problem = format_message("This course has no exercise `{name}`.", name=format_full_repr(name))
    raise UnknownExerciseError(f"{problem} {advice}")


def _read_lesson(path: Path) -> Lesson:
    cells, entries = read_lesson_cells(path), []
    number = title = answer = ""
    for cell in cells:
        if cell.cell_type == "markdown":
            number, title = [(number, title), *_HEADING_PATTERN.findall(cell.source)][-1]
        elif cell.nbgrader.get("solution"):
            answer = cell.source
        elif cell.nbgrader.get("grade"):
            id, points = cell.id.removesuffix("-check"), cell.nbgrader["points"]
            stub = render_cell_source(answer, solved=False)
            solution = None if stub == answer else render_cell_source(answer, solved=True)
            entries.append(CatalogEntry(id, number, title, points, stub, solution, cell.source))
    code = tuple(cell.source for cell in cells if cell.cell_type == "code" and not cell.nbgrader)
    title = read_lesson_heading(path).removeprefix(f"{path.name[:2]} · ")
    return Lesson(path.name[:2], title, get_notebook_path(path).name, tuple(entries), code, cells)
