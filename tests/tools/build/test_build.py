"""From a lesson's source to its notebook."""

import re
import sys

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbformat import v4
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.preprocessors import ClearSolutions

from fishcps.support.paths import CourseError, find_lesson_sources, get_notebook_path
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.build.markdown import PredictQuestion, unwrap_paragraphs
from fishcps.tools.build.notebooks import _find_output_problem, build_lesson

EXERCISE = """\
# %% nbgrader={"grade_id": "90-gcd", "solution": true}
def gcd(a, b):
    ### BEGIN SOLUTION
    if b == 0:
        return a

    return gcd(b, a % b)
    ### END SOLUTION


# %% nbgrader={"grade_id": "90-gcd-check", "grade": true, "points": 2}
print(gcd.__name__)
"""
WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture
def write_source(tmp_path):
    def write(text):
        source = tmp_path / "src" / "90-sample.py"
        source.parent.mkdir(exist_ok=True)
        source.write_text(text, encoding="utf-8")
        return source

    return write


def test_stubs_and_metadata_are_what_nbgrader_makes_and_accepts(write_source):
    built = read_lesson(write_source(EXERCISE))
    MetadataValidator().validate_nb(built)
    nbformat.validate(built)
    expected = read_lesson(write_source(EXERCISE))
    expected.cells[0].source = EXERCISE.split("\n", 1)[1].split("\n\n\n")[0]
    ClearSolutions().preprocess(expected, {})
    assert built.cells == expected.cells
    assert [cell.metadata.editable for cell in built.cells] == [True, False]


def test_the_solved_lesson_runs(write_source):
    names = {}
    exec(read_lesson(write_source(EXERCISE), solved=True).cells[0].source, names)
    assert names["gcd"](12, 18) == 6


def test_ids_are_distinct_and_survive_an_insertion(write_source):
    text = "# %%\n1\n\n# %%\n1\n\n" + EXERCISE
    before = [cell.id for cell in read_lesson(write_source(text)).cells]
    after = [cell.id for cell in read_lesson(write_source("# %%\n0\n\n" + text)).cells]
    assert len(set(before)) == 4
    assert after[1:] == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EXERCISE.replace("    ### END SOLUTION\n", ""), "unpaired"),
        (EXERCISE + "\n" + EXERCISE, "90-gcd twice"),
        ('# %% [markdown] tags=["predict"]\n# Q?\n#\n# - [ ] a :: b\n# - [ ] c :: d', "one marked"),
        ('# %% [markdown] tags=["predict"]\n# Q?\n#\n# - [x] a\n# - [ ] c :: d', "explanation"),
    ],
)
def test_a_faulty_source_is_refused(write_source, text, message):
    with pytest.raises(CourseError, match=message):
        read_lesson(write_source(text))


def test_unwrapping_joins_paragraphs_and_nothing_else():
    kept = "\n\n```\na\nb\n```\n\n| a |\n|---|\n| 1 |\n\n$$\na\nb\n$$\n\nline\\\nbreak"
    wrapped = "one\ntwo\n\n> three\n> four\n\n- five\n  six\n- seven"
    assert (
        unwrap_paragraphs(wrapped + kept) == "one two\n\n> three four\n\n- five six\n- seven" + kept
    )


def test_a_question_keeps_its_verdicts_out_of_its_box():
    text = "What?\n\n```python\nf(x)\n```\n\n- [ ] `a < b` :: *Never*.\n- [x] Two :: `k`."
    question = PredictQuestion(3, text)
    page = MarkdownIt().render(question.box)
    assert '<code class="language-python">f(x)' in page
    assert "<li><strong>A</strong>\u2002<code>a &lt; b</code></li>" in page
    assert not re.search("Never|Right|`k`", question.box)
    assert question.verdicts == [
        {"right": False, "text": "**✗ Not quite.** *Never*."},
        {"right": True, "text": "**✓ Right.** `k`."},
    ]
    assert question.answer == "**Predict 3: B.** `k`."


def test_a_build_keeps_the_picture_and_nothing_of_this_machine(write_source):
    view = f"display({{{WIDGET!r}: {{}}, 'image/png': 'AAAA'}}, raw=True)"
    python = f"import sys\nassert sys.executable == {sys.executable!r}"
    source = write_source(f"# %%\n{view}\n\n# %%\n{python}\n\n{EXERCISE}")
    notebook = nbformat.read(build_lesson(source), 4)
    assert notebook.cells[0].outputs[0].data == {"image/png": "AAAA"}
    assert notebook.cells[-1].outputs == []  # a verdict would make the lesson look run
    assert {cell.execution_count for cell in notebook.cells} == {None}
    assert notebook.metadata == read_lesson(source).metadata
    assert notebook.cells[0].metadata == {}


def test_a_traceback_fails_the_build_and_writes_nothing(write_source):
    source = write_source("# %%\n1 / 0\n")
    with pytest.raises(CourseError, match=r"(?s)90-sample.*1 / 0.*ZeroDivisionError"):
        build_lesson(source)
    assert not get_notebook_path(source).exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (v4.new_output("stream", name="stderr", text="Warning"), "stderr"),
        (v4.new_output("stream", text="File /scratch/a.py"), "path"),
        (v4.new_output("display_data", {"text/html": "ipykernel_12/3.py"}), "path"),
        (v4.new_output("display_data", {WIDGET: {}}), "no PNG"),
    ],
)
def test_unpublishable_output_is_reported(output, message):
    assert message in _find_output_problem(output, "/scratch")


def test_lessons_are_chosen_by_number():
    assert [source.stem for source in find_lesson_sources(["5"])] == ["05-cps"]
    with pytest.raises(CourseError, match="no lesson 77"):
        find_lesson_sources(["77"])
