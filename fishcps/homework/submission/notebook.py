"""Parse a saved notebook: which lesson it is, and which cells answer each exercise."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from fishcps.homework.catalog import CatalogEntry, Lesson, load_entries, load_lessons
from fishcps.homework.manifest import (
    compute_cell_digest,
    find_manifest,
    get_answer_id,
    get_exercise_revision,
    is_outdated_answer,
)
from fishcps.homework.submission.cell_names import find_cell_names, find_checked_names
from fishcps.support.translation import format_message


class CodeCell(NamedTuple):
    """The parts of a code cell that affect a score. Outputs, points and tags do not."""

    source: str
    ids: frozenset[str] = frozenset()  # its cell id, its grade_id, and its id in the manifest
    is_original: bool = False  # a given cell, as some release handed it out in some language

    def is_check_of(self, entry: CatalogEntry) -> bool:
        """Return True if this cell calls `check` for `entry`."""
        return entry.id in _find_checked_exercises(self.source)

    def belongs_to(self, entry: CatalogEntry) -> bool:
        """Return True if this is the answer cell, the stub or a check of `entry`."""
        return entry.id in self.ids or entry.is_stub(self.source) or self.is_check_of(entry)


@dataclass
class SubmittedNotebook:
    """A learner's copy of one lesson."""

    lesson: Lesson
    filename: str
    cells: tuple[CodeCell, ...]
    entries: tuple[CatalogEntry, ...]  # the exercises to score
    outdated_ids: set[str]  # the exercises whose answer cells are from an earlier revision

    @cached_property
    def edited_indexes(self) -> set[int]:
        """The indexes of the cells that the learner wrote or changed."""
        given = {*self.lesson.code, *(entry.check for entry in self.lesson.entries)}
        return {
            index
            for index, cell in enumerate(self.cells)
            if not (cell.is_original or cell.source in given or self._is_stub(cell))
        }

    @cached_property
    def defined_names(self) -> list[frozenset[str]]:
        """The names that each cell defines. A stub does not redefine an answer in another cell."""
        defined = [find_cell_names(cell.source).defined for cell in self.cells]
        edited = frozenset[str]().union(*(defined[index] for index in self.edited_indexes))
        return [
            names - edited if self._is_stub(cell) else names
            for cell, names in zip(self.cells, defined, strict=True)
        ]

    @cached_property
    def answer_indexes(self) -> dict[CatalogEntry, list[int]]:
        """For each attempted exercise, the indexes of the edited cells that answer or check it."""
        answers = {}
        for entry in self.entries:
            names = find_checked_names(entry).union(re.findall(r"(?m)^def (\w+)", entry.stub))
            sources = {
                index: self.cells[index].source
                for index in sorted(self.edited_indexes)
                if self.cells[index].belongs_to(entry)
                or (self.defined_names[index] & names and not self.is_other_answer(index, entry))
            }
            # Another release's stub is not an answer, but an answer may end in a stub's last line.
            if any(entry.is_started(source) or "return" in source for source in sources.values()):
                answers[entry] = list(sources)
        return answers

    def is_other_answer(self, index: int, entry: CatalogEntry) -> bool:
        """Return True if cell `index` is the answer cell of an exercise other than `entry`."""
        return any(e.id in self.cells[index].ids for e in self.lesson.entries if e != entry)

    def _is_stub(self, cell: CodeCell) -> bool:
        return any(entry.is_stub(cell.source) for entry in self.lesson.entries)


def parse_submitted_notebooks(filename: str, content: dict[str, Any]) -> list[SubmittedNotebook]:
    """Return a notebook for each lesson in `content`, the JSON of the file `filename`.

    A lesson is recognized by its exercises, or else by having most of its other code cells.
    """
    manifest = find_manifest(content, filename)
    given_ids = {
        str(digest): id
        for id, digest in manifest["cells"].items()
        if id.removesuffix("-check") not in manifest["exercises"]
    }
    all_cells = (_parse_cell(c, given_ids) for c in content["cells"] if c["cell_type"] == "code")
    cells = tuple(cell for cell in all_cells if cell.source)
    ids = {id for cell in cells for id in (*cell.ids, *_find_checked_exercises(cell.source))}
    sources = {cell.source for cell in cells}
    lessons = [each for each in load_lessons() if any(e.id in ids for e in each.entries)] or [
        each for each in load_lessons() if len(sources.intersection(each.code)) > len(each.code) / 2
    ]
    return [
        SubmittedNotebook(lesson, filename, cells, lesson.entries, _find_outdated(content, lesson))
        for lesson in lessons
        if lesson.entries
    ]


def describe_unknown_exercises(contents: Iterable[dict[str, Any]]) -> list[str]:
    """Return a note, if the notebooks `contents` have exercises that this course does not."""
    cells = [cell for content in contents for cell in content["cells"]]
    ids = {*map(get_answer_id, cells)}.union(
        *(_find_checked_exercises("".join(c["source"])) for c in cells if c["cell_type"] == "code")
    )
    unknown = [id for id in ids - load_entries().keys() if re.fullmatch(r"\d\d-[a-z0-9-]+", id)]
    note = format_message(
        "These exercises were not scored, because this copy of fishcps does not have them: {ids}.",
        ids=", ".join(sorted(unknown)),
    )
    return [note] if unknown else []


def _find_outdated(content: dict[str, Any], lesson: Lesson) -> set[str]:
    """Return the ids of the exercises of `lesson` that are newer than their cells in `content`."""
    manifest = find_manifest(content, lesson.file)
    return {
        id
        for cell in content["cells"]
        if (id := get_answer_id(cell))
        if is_outdated_answer(cell, manifest, get_exercise_revision(id))
    }


def _parse_cell(cell: dict[str, Any], given_ids: dict[str, str]) -> CodeCell:
    """Parse the code cell `cell`. `given_ids` has the ids of the given cells, by their digests."""
    grade_id = ((cell.get("metadata") or {}).get("nbgrader") or {}).get("grade_id")
    id, source = str(cell.get("id")), "".join(cell["source"]).replace("\r\n", "\n")
    digest = sha256(source.encode(errors="replace")).hexdigest()  # an English cell's id
    given_id = given_ids.get(compute_cell_digest(cell))
    ids = frozenset([id, str(grade_id), str(given_id)])
    return CodeCell(source.strip(), ids, bool(given_id) or id[:8] == digest[:8])


@cache
def _find_checked_exercises(source: str) -> list[str]:
    """Return the ids of the exercises for which the cell `source` calls `check`."""
    names = re.findall(r"(?m)^[^#\n]*\bcheck\(\s*['\"]?([\w.-]+)", source)
    ids_by_number = {entry.number: entry.id for entry in load_entries().values()}
    return [ids_by_number.get(name, name) for name in names]
