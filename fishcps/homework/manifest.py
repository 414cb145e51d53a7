"""A notebook's manifest: the record of the lesson as it was handed out.

It is in `metadata.fishcps`, under these keys:

    format      1
    revision    a digest of `cells` and `exercises`
    cells       the digest of each cell, by cell id
    exercises   the revision number of each exercise, by exercise id
    outdated    after an update, the digest of each answer to an earlier revision, by exercise id
    language    in a translated notebook, its code, such as "ja"
    messages    in a translated notebook, the JupyterLab extension's messages, by their English

Releases 0.1.0 and 0.2.0 wrote no manifest. released_manifests.json has theirs, and never changes.
"""

import json
import re
import tomllib
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from fishcps.support.paths import EXERCISES_DIRECTORY

type JsonObject = dict[str, Any]

MANIFEST_KEY = "fishcps"
MANIFEST_FORMAT = 1

# A site that omits a lesson replaces each link to it by the link's text.
_LESSON_LINK = re.compile(
    r"\[([^][]*)\]\((?:\.\./)?\d\d-[\w-]+\.ipynb[^)]*\)"
    r'|<a [^>]*href="(?:\.\./)?\d\d-[\w-]+\.ipynb[^>]*>(.*?)</a>'
)


def add_manifest(lesson: JsonObject) -> None:
    """Record the present cells of the notebook `lesson` in its metadata."""
    cells = {cell["id"]: compute_cell_digest(cell) for cell in lesson["cells"]}
    exercises = {id: get_exercise_revision(id) for id in map(get_answer_id, lesson["cells"]) if id}
    lesson["metadata"][MANIFEST_KEY] = lesson["metadata"].get(MANIFEST_KEY, {}) | {
        "format": MANIFEST_FORMAT,
        "revision": _compute_digest(json.dumps([cells, exercises])),
        "cells": cells,
        "exercises": exercises,
    }


def find_manifest(notebook: JsonObject, filename: str) -> JsonObject:
    """Return the manifest of `notebook`, or else of the most similar release of `filename`."""
    match notebook.get("metadata"):
        case {"fishcps": {"format": 1, "cells": {}, "exercises": {}} as manifest}:
            return dict(manifest)
    digests = set(map(compute_cell_digest, notebook["cells"]))
    return max(
        _load_released_manifests().get(filename, [{"cells": {}, "exercises": {}}]),
        key=lambda release: len(digests.intersection(release["cells"].values())),
    )


def get_notebook_language(notebook: JsonObject) -> str:
    """Return the code of the language in which `notebook` was handed out."""
    return str(notebook["metadata"].get(MANIFEST_KEY, {}).get("language", "en"))


def is_outdated_answer(cell: JsonObject, manifest: JsonObject, revision: int) -> bool:
    """Return True if `manifest` shows that the answer `cell` predates its exercise's `revision`."""
    id = get_answer_id(cell)
    is_flagged = manifest.get("outdated", {}).get(id) == compute_cell_digest(cell)
    return bool(is_flagged or manifest["exercises"].get(id, revision) < revision)


def get_answer_id(cell: JsonObject) -> str:
    """Return the id of the exercise whose answer cell is `cell`, or an empty string."""
    match cell:
        case {"metadata": {"nbgrader": {"solution": True, "grade_id": str(id)}}}:
            return id
    return ""


def get_exercise_revision(exercise_id: str) -> int:
    """Return the current revision number of `exercise_id`."""
    return _load_exercise_revisions().get(exercise_id, 1)


def compute_cell_digest(cell: JsonObject) -> str:
    """Return a digest of the type and the source of `cell`."""
    source = "".join(cell["source"]).replace("\r\n", "\n").rstrip()
    return _compute_digest(cell["cell_type"] + _LESSON_LINK.sub(r"\1\2", source))


def _compute_digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:10]


@cache
def _load_exercise_revisions() -> dict[str, int]:
    return tomllib.loads((EXERCISES_DIRECTORY / "revisions.toml").read_text(encoding="utf-8"))


@cache
def _load_released_manifests() -> dict[str, list[JsonObject]]:
    """Return the manifests of each notebook file name, newest first."""
    return dict(json.loads(Path(__file__).with_name("released_manifests.json").read_bytes()))
