"""Merge a learner's notebook with the current revision of its lesson.

`fishcps update` and the browser site both use this. Notebooks are parsed JSON.
"""

import re
from copy import deepcopy
from difflib import SequenceMatcher
from typing import NamedTuple
from uuid import uuid4

from fishcps.display import theme
from fishcps.homework.catalog import load_entries
from fishcps.homework.manifest import (
    MANIFEST_KEY,
    JsonObject,
    compute_cell_digest,
    find_manifest,
    is_outdated_answer,
)
from fishcps.homework.submission.cell_names import CellNames, find_cell_names
from fishcps.support.translation import format_message, mark_message

CHOICE_KEY = "fishcps_chosen"  # in a Predict box's metadata: an option's index, or -1 if skipped
MIN_SIMILARITY = 0.3  # of a cell and its revised version

_BEFORE, _AT, _AFTER = range(3)  # a merged cell's position, relative to a cell of the lesson
_GRADING_KEYS = ("nbgrader", "deletable", "editable")


class LessonUpdate(NamedTuple):
    """A merged notebook, and the sentences that tell the learner what changed."""

    notebook: JsonObject
    report: list[str]


def has_newer_revision(notebook: JsonObject, lesson: JsonObject) -> bool:
    """Return True if `notebook` was not made from this revision of `lesson`."""
    revision = notebook["metadata"].get(MANIFEST_KEY, {}).get("revision")
    return bool(revision != lesson["metadata"][MANIFEST_KEY]["revision"])


def update_lesson(notebook: JsonObject, lesson: JsonObject, filename: str) -> LessonUpdate:
    """Return `lesson`, which has a manifest and is named `filename`, with the work in `notebook`.

    A cell of `notebook` is dropped only if its digest shows that the learner did not change it.
    Neither argument is modified.
    """
    if not has_newer_revision(notebook, lesson):
        return LessonUpdate(notebook, [])
    base, current = find_manifest(notebook, filename), lesson["metadata"][MANIFEST_KEY]
    old_cells, new_cells = deepcopy((notebook["cells"], lesson["cells"]))
    ids = _identify_cells(old_cells, base["cells"], current["cells"])
    edited = {
        index
        for index, (cell, id) in enumerate(zip(old_cells, ids, strict=True))
        if compute_cell_digest(cell) not in (base["cells"].get(id), current["cells"].get(id))
    }
    outdated = {
        id: compute_cell_digest(old_cells[index])
        for index, id in enumerate(ids)
        if index in edited and id in current["exercises"]
        if is_outdated_answer(old_cells[index], base, current["exercises"][id])
    }
    revised_ids = [id for id in outdated if base["exercises"].get(id) != current["exercises"][id]]
    counterparts = _find_counterparts(old_cells, ids, new_cells)
    dependencies = _find_dependencies(old_cells, edited, new_cells)

    extra_cells, new_index, conflict_count = [], -1, 0
    for index, (cell, id) in enumerate(zip(old_cells, ids, strict=True)):
        new_index = counterparts.get(index, new_index)
        counterpart = new_cells[new_index] if index in counterparts else None
        is_unrevised = id in current["cells"] and base["cells"].get(id) == current["cells"][id]
        if id in revised_ids:
            note = _create_revision_note("" if is_unrevised else new_cells[new_index]["source"])
            extra_cells.append((new_index, _BEFORE, note))
        if index in edited:
            is_in_place = is_unrevised or id in current["exercises"]
        else:  # its outputs stay, unless they are the verdict on a revised exercise
            has_run = cell.get("execution_count") and id.removesuffix("-check") not in revised_ids
            is_in_place = is_unrevised and bool(has_run)
        if counterpart and is_in_place:
            grading = {k: v for k, v in counterpart["metadata"].items() if k in _GRADING_KEYS}
            new_cells[new_index] = cell | {"id": id, "metadata": cell["metadata"] | grading}
        elif index in dependencies:  # the lesson's own definitions must run after it
            extra_cells.append((new_index, _BEFORE if counterpart else _AFTER, cell))
        elif index in edited or not _transfer_choice(cell, counterpart):
            extra_cells.append((new_index, _AFTER, cell))
            conflict_count += counterpart is not None

    used_ids = set(current["cells"])
    for _, _, cell in extra_cells:
        if cell.get("id") in current["cells"]:  # only the lesson's cell may be graded
            cell["metadata"] = {k: v for k, v in cell["metadata"].items() if k not in _GRADING_KEYS}
        if "id" not in cell or cell["id"] in used_ids:
            cell["id"] = uuid4().hex[:8]
        used_ids.add(cell["id"])
    positioned = [(index, _AT, cell) for index, cell in enumerate(new_cells)] + extra_cells
    merged = lesson | {
        "cells": [cell for _, _, cell in sorted(positioned, key=lambda item: item[:2])],
        "metadata": lesson["metadata"]
        | notebook["metadata"]
        | {MANIFEST_KEY: current | {"outdated": outdated}},
    }
    report = _describe_update(base, current, len(edited), conflict_count, revised_ids)
    return LessonUpdate(merged, report)


def _identify_cells(
    cells: list[JsonObject], base_digests: dict[str, str], current_digests: dict[str, str]
) -> list[str]:
    """Return the id that each of `cells` has in the lesson, or "" for one that the learner added.

    Some editors replace cell ids, so an id that no cell has is sought by grade_id, then by digest.
    """
    ids_by_digest = {digest: id for id, digest in [*base_digests.items(), *current_digests.items()]}
    unclaimed_ids, ids = {*base_digests, *current_digests}, [""] * len(cells)
    for candidates in (
        [cell.get("id") for cell in cells],
        [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in cells],
        [ids_by_digest.get(compute_cell_digest(cell)) for cell in cells],
    ):
        for index, id in enumerate(candidates):
            if id in unclaimed_ids and not ids[index]:
                ids[index] = id
                unclaimed_ids.remove(id)
    return ids


def _find_counterparts(
    old_cells: list[JsonObject], ids: list[str], new_cells: list[JsonObject]
) -> dict[int, int]:
    """Map indexes of `old_cells`, whose lesson ids are `ids`, to their versions in `new_cells`.

    Revising a cell changes its id, so between equal ids the most similar cells are paired in order.
    """
    new_ids = [cell["id"] for cell in new_cells]
    counterparts = {index: new_ids.index(id) for index, id in enumerate(ids) if id in new_ids}
    matcher = SequenceMatcher(None, ids, new_ids, autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for index in (i for i in range(old_start, old_end) if ids[i] and i not in counterparts):
            similarities = {
                i: _measure_similarity(old_cells[index], new_cells[i])
                for i in range(new_start, new_end)
                if new_ids[i] not in ids
            }
            if max(similarities.values(), default=0) >= MIN_SIMILARITY:
                counterparts[index] = max(similarities, key=similarities.__getitem__)
                new_start = counterparts[index] + 1
    return counterparts


def _measure_similarity(*cells: JsonObject) -> float:
    """Return the fraction of substrings that two `cells` share, or 0 if their kinds differ."""
    kinds = {(cell["cell_type"], "predict" in cell["metadata"].get("tags", [])) for cell in cells}
    # Tags, and the instructions that every Predict box has, say nothing about a cell.
    markup = r'(?m)<div class="fishcps-gap">.*|^\*\*Predict.*|</?[a-z][^<>]*>|&\w+;'
    texts = (" ".join(re.sub(markup, "", "".join(cell["source"])).split()) for cell in cells)
    a, b = ({text[start : start + 4] for start in range(len(text))} for text in texts)
    return len(a & b) / max(len(a | b), 1) if len(kinds) == 1 else 0


def _find_dependencies(
    old_cells: list[JsonObject], edited: set[int], new_cells: list[JsonObject]
) -> set[int]:
    """Return the indexes of `old_cells` that define what `edited` ones use and `new_cells` lack."""
    defined = set[str]().union(*(_find_names(cell).defined for cell in new_cells))
    dependencies, missing = set(), set[str]()
    for index, names in reversed(list(enumerate(map(_find_names, old_cells)))):
        if index in edited or names.defined & missing:
            dependencies.add(index)
            missing = (missing | names.used) - names.defined - defined
    return dependencies - edited


def _find_names(cell: JsonObject) -> CellNames:
    return find_cell_names("".join(cell["source"]) if cell["cell_type"] == "code" else "")


def _transfer_choice(cell: JsonObject, counterpart: JsonObject | None) -> bool:
    """Copy any Predict choice in `cell` to `counterpart`. Return False if the options differ."""
    old, new = cell["metadata"], counterpart["metadata"] if counterpart else {}
    old_key, new_key = ([v["right"] for v in x.get("fishcps_verdicts", [])] for x in (old, new))
    if old.get(CHOICE_KEY, -1) >= 0 and old_key != new_key:
        return False
    if CHOICE_KEY in old:
        new[CHOICE_KEY] = old[CHOICE_KEY]
    return True


def _create_revision_note(stub: str | list[str]) -> JsonObject:
    """Return the cell that precedes an answer to a revised exercise, with any new `stub`."""
    text = format_message(
        "This exercise was revised after you answered it. Read it, and run its check again."
    )
    source = theme.render_callout(theme.render_inline_code(text), theme.HEAP)
    if stub:
        label = format_message("Its starting code is now:")
        source += f"\n\n{label}\n\n```python\n{''.join(stub)}\n```"
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _describe_update(
    base: JsonObject,
    current: JsonObject,
    kept_count: int,
    conflict_count: int,
    revised_ids: list[str],
) -> list[str]:
    """Return the report on an update from the manifest `base` to the manifest `current`."""
    changed_count = len(set(current["cells"].values()) - set(base["cells"].values()))
    added_ids = current["exercises"].keys() - base["exercises"].keys()
    added, revised = (
        ", ".join(entry.number for id, entry in load_entries().items() if id in ids)
        for ids in (added_ids, revised_ids)
    )
    values = {
        mark_message("New or revised cells: {value}."): changed_count,
        mark_message("New exercises: {value}."): added,
        mark_message("Cells that you wrote or changed, all kept: {value}."): kept_count,
        mark_message(
            "Cells that are now in two versions, with yours second: {value}."
        ): conflict_count,
        mark_message(
            "These exercises were revised after you answered them, so check them again: {value}."
        ): revised,
    }
    return [format_message(template, value=value) for template, value in values.items() if value]
