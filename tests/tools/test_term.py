"""An instructor's term on the command line, in a copy of the project with one short lesson."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest

from fishcps.support.paths import EXERCISES_DIRECTORY, PACKAGE_DIRECTORY
from tests.homework.submission.builders import M91, SOLUTION, build_zip
from tests.tools.grading.test_grade import read_csv

DATA = Path(__file__).parents[1] / "data"
EXERCISE = """
# %% [markdown]
# ### {0} Convert {1}

# %% nbgrader={{"grade_id": "05-{1}", "solution": true}}
def {1}_k(*arguments):
    ### BEGIN SOLUTION
    pass
    ### END SOLUTION

# %% nbgrader={{"grade_id": "05-{1}-check", "grade": true, "points": 1}}
check("05-{1}", {1}_k)
"""
LESSON = (
    "# %% [markdown]\n# # 05 · CPS\n#\n# Every call is a tale call.\n\n"
    "# %%\nfrom fishcps.homework import check\n"
    + "".join(EXERCISE.format(*x) for x in [(5.1, "power"), (5.2, "leaves"), (5.3, "m91")])
)
ANSWERS = {
    ("Jo Doe", "s1234"): {"05-power": SOLUTION, "05-m91": M91["source"]},
    ("Li Núñez", "007"): {"05-power": SOLUTION, "05-m91": "def m91_k(n, k):\n    return k(0)"},
}


def run_python(project, *arguments, directory=None):
    """Run Python with `arguments` on the copy of fishcps in `project`, and return its output."""
    variables = {"PYTHONPATH": str(project), "JUPYTER_DATA_DIR": str(project / "jupyter")}
    return subprocess.check_output(
        [sys.executable, *map(str, arguments)],
        cwd=directory or project,
        env=os.environ | variables | {"PYTHONUTF8": "1"},
        encoding="utf-8",
        timeout=300,
    )


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """Hand out, answer, revise, update and hand in. Return the project and the hand-in files."""
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(PACKAGE_DIRECTORY, project / "fishcps")
    shutil.copytree(EXERCISES_DIRECTORY, project / "notebooks/exercises")
    source = project / "notebooks/src/05-cps.py"
    for path, text in {source: LESSON, project / "docs/glossary.md": "# Glossary"}.items():
        path.parent.mkdir()
        path.write_text(text, encoding="utf-8")
    run_python(project, "-m", "fishcps", "build")

    for (name, _), answers in ANSWERS.items():
        (project / name).mkdir()
        assert "05-cps.ipynb was added" in run_python(project, "-m", "fishcps", "update", name)
        notebook = nbformat.read(project / name / "05-cps.ipynb", 4)
        for cell in notebook.cells:
            cell.source = answers.get(cell.id, cell.source)
        nbformat.write(notebook, project / name / "05-cps.ipynb")

    source.write_text(LESSON.replace("tale", "tail"), encoding="utf-8")
    (project / "notebooks/exercises/revisions.toml").write_text("05-m91 = 2", encoding="utf-8")
    run_python(project, "-m", "fishcps", "build")

    files = []
    for name, id in ANSWERS:
        report = run_python(project, "-m", "fishcps", "update", name)
        assert "check them again: 5.3." in report and "glossary" not in report
        text = (project / name / "05-cps.ipynb").read_text(encoding="utf-8")
        assert "a tail call" in text and "tale" not in text
        code = f"from fishcps.homework import *; hand_in({name!r}, {id!r}, ['5.1', '5.3'])"
        receipt = run_python(project, "-c", code, directory=project / name)
        assert f"will give {2 - len(files)} of 2 points" in receipt
        files += (project / name).glob("hand-in-*.json")
    return project, files


@pytest.mark.parametrize(
    ("export", "prefixes", "column"),
    [
        ("canvas-gradebook.csv", ["doejo_12_67_", "nunezli_13_68_"], "Homework 3 (4567)"),
        (
            "moodle-worksheet.csv",
            ["Jo Doe_12_assignsubmission_file/", "Li Núñez_13_assignsubmission_file/"],
            "Grade",
        ),
    ],
    ids=["Canvas", "Moodle"],
)
def test_term_ends_in_files_that_the_site_imports(term, tmp_path, export, prefixes, column):
    project, files = term
    uploads = {p + file.name: file.read_bytes() for p, file in zip(prefixes, files, strict=True)}
    (tmp_path / "hw.zip").write_bytes(build_zip(uploads.items()))
    options = ["--exercises", "5.1", "5.3", "--gradebook", DATA / export]
    options += ["--assignment", "Homework 3"] if "canvas" in export else []
    run_python(project, "-m", "fishcps", "grade", tmp_path / "hw.zip", *options)
    output = tmp_path / "hw-grades"

    expected = read_csv(DATA / export)
    expected[-3][column], expected[-2][column] = "20", "10"
    assert read_csv(output / "gradebook.csv") == expected
    jo, li, sam = read_csv(output / "scores.csv")
    assert (jo["id"], jo["hand-in id"], li["total"], sam["id"]) == ("12", "s1234", "1", "14")
    assert "earlier revision of their exercise: 5.3" in li["notes"]
    assert "Nothing was submitted" in sam["notes"]
    assert "return k(0)" in (output / "summary.html").read_text(encoding="utf-8")

    archive = zipfile.ZipFile(output / "feedback.zip")
    jo_name, li_name = archive.namelist()
    assert b"Feedback for Jo Doe" in archive.read(jo_name)
    if "canvas" in export:  # it takes the first two numbers as the user and the attachment
        assert [part for part in li_name.split("_") if part.isdigit()][:2] == ["13", "68"]
        assert "5.3 Convert m91: 0 / 1" in json.loads(archive.read(li_name))
    else:  # it takes the second field as the participant, and the next two as the plugin
        assert re.fullmatch(r"[^_]+_13_assignsubmission_file_?/feedback\.html", li_name)
