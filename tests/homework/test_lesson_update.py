"""Merging a learner's notebook with a newer revision of its lesson."""

import ast
import json
from copy import deepcopy
from functools import cache
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat import v4

from fishcps.homework.catalog import load_entries
from fishcps.homework.lesson_update import has_newer_revision, update_lesson
from fishcps.homework.manifest import (
    add_manifest,
    find_manifest,
    get_answer_id,
    get_exercise_revision,
)
from fishcps.homework.submission.notebook import parse_submitted_notebooks
from fishcps.support.paths import find_lesson_sources
from fishcps.tools.build.cells import read_lesson

DATA = Path(__file__).parents[1] / "data"
RELEASED_PATHS = sorted(DATA.glob("solved-*/*.ipynb"))
FILENAME = "05-cps.ipynb"


@cache
def read_current_lesson(filename):
    add_manifest(lesson := read_lesson(*find_lesson_sources([filename[:2]])))
    return lesson


def list_sources(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"]]


def build_lesson(*cells):
    """Return a lesson of `cells`. A string is a code cell, whose id depends on its source."""
    cells = [v4.new_code_cell(c, id=c.encode().hex()[-40:]) if type(c) is str else c for c in cells]
    add_manifest(lesson := v4.new_notebook(cells=cells))
    return lesson


def build_stub(source):
    grading = {"nbgrader": {"solution": True, "grade_id": "05-power"}}
    return v4.new_code_cell(source, id="05-power", metadata=grading)


def build_predict_box(id, text, right_index):
    verdicts = [{"right": index == right_index} for index in range(3)]
    metadata = {"tags": ["predict"], "fishcps_verdicts": verdicts}
    return v4.new_markdown_cell(text, id=id, metadata=metadata)


@pytest.mark.parametrize("path", RELEASED_PATHS, ids=lambda p: f"{p.parent.name}/{p.name[:2]}")
def test_released_lesson_becomes_the_current_one_with_its_answers_and_choices(path):
    notebook, lesson = json.loads(path.read_bytes()), read_current_lesson(path.name)
    boxes = [cell for cell in notebook["cells"] if "fishcps_verdicts" in cell["metadata"]]
    for box in boxes:
        box["metadata"]["fishcps_chosen"] = 1
    merged, report = update_lesson(notebook, lesson, path.name)
    nbformat.validate(merged)
    answers = {id: "".join(c["source"]) for c in notebook["cells"] if (id := get_answer_id(c))}
    sources = dict(zip((c["id"] for c in merged["cells"]), list_sources(merged), strict=True))
    assert [sources.pop(c.id) for c in lesson.cells] == [
        answers.get(cell.id, cell.source) for cell in lesson.cells
    ]
    assert sum(c["metadata"].get("fishcps_chosen", 0) for c in merged["cells"]) == len(boxes)
    old_prose = {"".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "markdown"}
    assert all("**Predict" in source for source in old_prose.intersection(sources.values()))
    assert update_lesson(merged, lesson, path.name) == (merged, [])


@pytest.mark.parametrize("path", RELEASED_PATHS, ids=lambda p: f"{p.parent.name}/{p.name[:2]}")
def test_exercise_whose_check_call_has_changed_declares_a_revision(path):
    notebook = json.loads(path.read_bytes())
    sources = dict(zip((c["id"] for c in notebook["cells"]), list_sources(notebook), strict=True))
    for id, revision in find_manifest(notebook, path.name)["exercises"].items():
        old, new = (
            ast.dump(ast.parse(x)) for x in (sources[f"{id}-check"], load_entries()[id].check)
        )
        assert old == new or revision < get_exercise_revision(id), "see revisions.toml"


EDITS = st.lists(
    st.tuples(
        st.sampled_from(["change", "add", "copy", "delete", "move", "convert", "remove id"]),
        st.integers(0, 200),
        st.integers(0, 200),
        st.text(max_size=8),
    ),
    max_size=12,
)


@given(st.sampled_from(["0.1", "0.2", "current"]), EDITS, st.sets(st.integers(0, 50), max_size=20))
def test_no_text_of_the_learner_is_lost(release, edits, revised_indexes):
    lesson = deepcopy(read_current_lesson(FILENAME))
    path = DATA / f"solved-{release}" / FILENAME
    notebook = deepcopy(lesson) if release == "current" else nbformat.read(path, 4)
    cells = notebook.cells
    for number, (action, index, target, text) in enumerate(edits):
        cell, text = cells[index := index % len(cells)], f"\n# learner {number} {text}"
        match action:
            case "change":
                cell.source += text
            case "add":
                cells.insert(index, v4.new_code_cell(text))
            case "copy":
                cells.insert(target, nbformat.from_dict(cell | {"source": cell.source + text}))
            case "delete":
                cells.pop(index)
            case "move":
                cells.insert(target, cells.pop(index))
            case "convert":
                cells[index] = v4.new_raw_cell(cell.source + text, id=cell.get("id", "raw"))
            case "remove id":
                cell.pop("id", None)
    expected = sorted(source for source in list_sources(notebook) if "# learner" in source)
    for round_number in range(2):
        for index, cell in enumerate(lesson.cells):
            if index in revised_indexes or index == 0:
                cell.source += f"\n# revision {round_number}"
                cell.id += "" if "nbgrader" in cell.metadata else "r"
        add_manifest(lesson)
        before = deepcopy((notebook, lesson))
        merged = update_lesson(notebook, lesson, FILENAME).notebook
        assert (notebook, lesson) == before
        assert sorted(x for x in list_sources(merged) if "# learner" in x) == expected
        ids = [cell["id"] for cell in merged["cells"]]
        assert len(set(ids)) == len(ids) and {cell.id for cell in lesson.cells} <= set(ids)
        assert update_lesson(merged, lesson, FILENAME) == (merged, [])
        notebook = merged


def test_added_and_changed_cells_keep_their_positions():
    notebook = build_lesson("first_value = 1", "second_value = 2", "third = 3", "fourth = 4")
    notebook.cells.insert(1, v4.new_markdown_cell("my note"))
    notebook.cells[2].source, notebook.cells[3].source = "second_value = 20", "third = 30"
    lesson = build_lesson("new = 0", "first_value = 1.0", "second_value = 2.0", "third = 3")
    merged, report = update_lesson(notebook, lesson, FILENAME)
    assert list_sources(merged) == [
        *("new = 0", "first_value = 1.0", "my note"),
        *("second_value = 2.0", "second_value = 20", "third = 30"),
    ]
    assert [line[-2] for line in report] == ["3", "3", "1"]


def test_removed_definition_stays_if_the_learners_code_needs_it():
    notebook = build_lesson("a = 1", "b = a", "unused = 2", build_stub("pass"))
    notebook.cells[-1].source = "print(b)"
    merged, _ = update_lesson(notebook, build_lesson(build_stub("pass")), FILENAME)
    assert list_sources(merged) == ["a = 1", "b = a", "print(b)"]


def test_outputs_of_an_unrevised_cell_stay():
    notebook = build_lesson("print(1)")
    notebook.cells[0].update(execution_count=1, outputs=[v4.new_output("stream", text="1")])
    merged, _ = update_lesson(notebook, build_lesson("print(1)", "2"), FILENAME)
    assert merged["cells"][0] == notebook.cells[0]


@pytest.mark.parametrize(("right_index", "expected_choices"), [(0, [2]), (1, [None, 2])])
def test_choice_moves_to_a_reworded_box_only_if_its_options_agree(right_index, expected_choices):
    notebook = build_lesson(build_predict_box("old", "How deep does the stack get?", 0))
    notebook.cells[0].metadata.fishcps_chosen = 2
    lesson = build_lesson(build_predict_box("new", "How deep does the stack grow?", right_index))
    merged, _ = update_lesson(notebook, lesson, FILENAME)
    assert [c["metadata"].get("fishcps_chosen") for c in merged["cells"]] == expected_choices


def test_rewording_is_a_newer_lesson_but_not_a_revised_exercise():
    notebook = build_lesson(v4.new_markdown_cell("Write it.", id="a"), build_stub("# to do"))
    lesson = build_lesson(v4.new_markdown_cell("これを書こう。", id="a"), build_stub("# 未完成"))
    lesson.metadata.fishcps.language = "ja"
    notebook.cells[1].source = "answer = 1"
    assert has_newer_revision(notebook, lesson)
    merged, report = update_lesson(notebook, lesson, FILENAME)
    assert list_sources(merged) == ["これを書こう。", "answer = 1"] and "5.1" not in str(report)
    assert merged["metadata"]["fishcps"]["language"] == "ja"


def test_answer_to_a_revised_exercise_is_flagged_until_it_is_edited():
    filename = "12-your-own-function.ipynb"
    notebook, lesson = (
        nbformat.read(DATA / "solved-0.1" / filename, 4),
        read_current_lesson(filename),
    )
    merged, report = update_lesson(notebook, lesson, filename)
    index = [cell["id"] for cell in merged["cells"]].index("12-add-up")
    assert "12.2" in report[-1]
    assert load_entries()["12-add-up"].stub in merged["cells"][index - 1]["source"]
    assert "12-add-up" in parse_submitted_notebooks(filename, merged)[0].outdated_ids
    merged["cells"][index]["source"] += "\n# checked again"
    assert "12-add-up" not in parse_submitted_notebooks(filename, merged)[0].outdated_ids


def test_link_that_a_site_removed_is_not_the_learners_edit():
    notebook = build_lesson(v4.new_markdown_cell("See [06](06-trampolines.ipynb#x).", id="a"))
    notebook.cells[0].source = "See 06."
    assert list_sources(update_lesson(notebook, build_lesson("1"), FILENAME).notebook) == ["1"]


def test_stored_manifest_of_format_1_is_read():
    notebook = json.loads((DATA / "manifest-1.ipynb").read_bytes())
    assert parse_submitted_notebooks(FILENAME, notebook)[0].outdated_ids == {"05-power"}
    merged, _ = update_lesson(notebook, read_current_lesson(FILENAME), FILENAME)
    text = "\n".join(list_sources(merged))
    assert "My note." in text and "return k(b**n)" in text and "An old sentence." not in text
