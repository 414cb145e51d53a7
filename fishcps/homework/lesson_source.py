"""The parser of a lesson's source, notebooks/src/NN-name.py.

A source is in jupytext's percent format. The browser has no jupytext, so this module reads the
subset that the lessons use, and rejects other cell options.
"""

import json
import re
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from fishcps.support.paths import CourseError

STUB_STATEMENT = "raise NotImplementedError()"

_SOLUTION_PATTERN = re.compile(
    r"^(?P<indent> *)### BEGIN SOLUTION\n(?P<solution>.*?)\n *### END SOLUTION$"
    r"(?:\n *### BEGIN BROKEN\n(?P<broken>.*?)\n *### END BROKEN$)?",
    re.MULTILINE | re.DOTALL,
)
_HEADER_PATTERN = re.compile(
    r'(?: (?P<markdown>\[markdown\])| (?P<commented>active="ipynb")'
    r"| tags=(?P<tags>\[.*?\])| nbgrader=(?P<nbgrader>\{.*\}))*"
)


class LessonCell(NamedTuple):
    """One cell of a lesson. Its `source` still has the solution markers."""

    cell_type: str  # "code" or "markdown"
    id: str
    source: str
    tags: list[str]
    nbgrader: dict[str, Any]  # only the fields that the source gives


def read_lesson_cells(path: Path) -> list[LessonCell]:
    """Parse the lesson source at `path`.

    A cell's id is its grade_id, or else a digest of its source, so editing one cell does not
    change the ids of the others.
    """
    cells = []
    id_counts: Counter[str] = Counter()
    for section in re.split(r"(?m)^# %%(?!\S)", path.read_text(encoding="utf-8"))[1:]:
        header, _, source = section.partition("\n")
        if not (options := _HEADER_PATTERN.fullmatch(header.rstrip())):
            raise CourseError(f"{path.name} has a cell header that is not supported: # %%{header}")
        is_commented = options["markdown"] or options["commented"]
        source = re.sub(r"(?m)^# ?" if is_commented else r"(?m)^# (?=%\w)", "", source.strip("\n"))
        tags, nbgrader = (
            json.loads(options["tags"] or "[]"),
            json.loads(options["nbgrader"] or "{}"),
        )
        id = nbgrader.get("grade_id") or sha256(source.encode()).hexdigest()[:8]
        if nbgrader and id_counts[id]:
            raise CourseError(f"{path.name} uses the grade_id {id} twice.")
        unique_id = f"{id}-{id_counts[id]}" if id_counts[id] else id
        id_counts[id] += 1
        cell_type = "markdown" if options["markdown"] else "code"
        cells.append(LessonCell(cell_type, unique_id, source, tags, nbgrader))
    return cells


def render_cell_source(source: str, solved: bool) -> str:
    """Replace the solution markers in `source`: by the solutions if `solved`, or else by stubs."""

    def render_answer(answer: re.Match[str]) -> str:
        if solved:
            return answer["solution"]
        if answer["broken"]:
            return re.sub(r"(?m)^ *#$|^( *)# ", r"\1", answer["broken"])
        return f"{answer['indent']}# YOUR CODE HERE\n{answer['indent']}{STUB_STATEMENT}"

    return _SOLUTION_PATTERN.sub(render_answer, source)
