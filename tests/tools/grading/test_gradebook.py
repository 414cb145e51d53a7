"""Gradebook exports, and the files that go back to Canvas and Moodle."""

import csv
import json
import zipfile
from io import BytesIO, StringIO
from pathlib import Path

import nbformat
import pytest

from fishcps.homework.submission import runner
from fishcps.tools.cli import main
from tests.homework.submission.builders import (
    LESSON_05,
    build_hand_in_file,
    build_zip,
    write_files,
)
from tests.tools.grading.test_grade import read_csv

DATA = Path(__file__).parents[2] / "data"
CANVAS = (DATA / "canvas-gradebook.csv").read_text(encoding="utf-8")
MOODLE = (DATA / "moodle-worksheet.csv").read_text(encoding="utf-8")
JAPANESE_MOODLE = """\
ID,フルネーム,グループ,評点,最大評点,最終更新日時 (評定)
参加者12,山田 花子,1班,,100.00,-
参加者13,佐藤 圭,2班,,100.00,-
参加者14,鈴木 翔,2班,,100.00,-
"""
CANVAS_FILE = "doejo_12_67_{05}.ipynb"
MOODLE_FILE = "Jo Doe_12_assignsubmission_file/{05}.ipynb"
HOMEWORK = "Homework 3 (4567)"


def parse_rows(text):
    return list(csv.reader(StringIO(text)))


@pytest.fixture
def grade_class(tmp_path, monkeypatch):
    """Return a function that grades 5.1 and 5.3 (1 and 2 points), and returns the output path."""
    monkeypatch.setattr(runner.resource_limits, "CAN_START_PYTHON", False)  # it is faster

    def run_grader(export, files, assignment="4567"):
        path = tmp_path / "export.csv"
        path.write_bytes(export if isinstance(export, bytes) else export.encode())
        options = [
            "--gradebook",
            str(path),
            "--assignment",
            assignment,
            "--exercises",
            "5.1",
            "5.3",
        ]
        main(["grade", str(write_files(tmp_path / "class", files)), *options])
        return tmp_path / "class-grades"

    return run_grader


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("export", "file", "cell"), [(CANVAS, CANVAS_FILE, (3, 6)), (MOODLE, MOODLE_FILE, (1, 5))]
)
def test_export_saved_by_a_spreadsheet_changes_in_one_cell(
    grade_class, export, file, cell, delimiter
):
    expected, saved = parse_rows(export), StringIO()
    padded_rows = [row for each in expected for row in ([*each, ""], [""] * len(each), [])]
    csv.writer(saved, delimiter=delimiter).writerows([["Term 1"], *padded_rows])
    output = grade_class(saved.getvalue().encode("utf-8-sig"), [file])
    expected[cell[0]][cell[1]] = "6.67"
    assert parse_rows((output / "gradebook.csv").read_text(encoding="utf-8")) == expected


@pytest.mark.parametrize(
    ("maximum", "expected"), [("7,5", "2.5"), ("1,500.00", "500"), ("1.500,00", "500"), ("3", "1")]
)
def test_score_is_scaled_to_the_maximum(grade_class, maximum, expected):
    output = grade_class(CANVAS.replace("20.00", f'"{maximum}"'), [CANVAS_FILE], "homework 3")
    assert read_csv(output / "gradebook.csv")[2][HOMEWORK] == expected


def test_excused_learner_stays_excused(grade_class):
    output = grade_class(CANVAS, [CANVAS_FILE, "nunezli_13_68_{05}.ipynb"], "Quiz 1 (4566)")
    grades = [row["Quiz 1 (4566)"] for row in read_csv(output / "gradebook.csv")[2:]]
    assert grades == ["3.33", "EX", "9.00"]


def test_grader_failure_is_not_imported_as_zero(grade_class, monkeypatch):
    monkeypatch.setattr(runner.resource_limits, "CAN_START_PYTHON", True)
    monkeypatch.setattr(runner, "_WORKER_COMMAND", [runner.sys.executable, "-c", ""])
    assert read_csv(grade_class(CANVAS, [CANVAS_FILE]) / "gradebook.csv")[2][HOMEWORK] == ""


def test_japanese_worksheet_with_a_group_submission(grade_class):
    output = grade_class(JAPANESE_MOODLE, ["2班_assignsubmission_file/{05}.ipynb"])
    assert [row["評点"] for row in read_csv(output / "gradebook.csv")] == ["", "33.33", "33.33"]
    assert zipfile.ZipFile(output / "feedback.zip").namelist() == [
        "佐藤 圭_13_assignsubmission_file_/feedback.html",
        "鈴木 翔_14_assignsubmission_file_/feedback.html",
    ]


def test_work_from_elsewhere_needs_both_the_id_and_the_name(grade_class, capsys):
    files = [
        ("a.json", build_hand_in_file("Jo Doe", "S1234", LESSON_05)),
        ("b.json", build_hand_in_file("Max Poe", "s1236", LESSON_05)),
        "lnunez/{05}.ipynb",
    ]
    output = grade_class(CANVAS, files)
    assert [row[HOMEWORK] for row in read_csv(output / "gradebook.csv")[2:]] == ["6.67", "6.67", ""]
    assert "Not in the gradebook: Max Poe" in capsys.readouterr().out
    notes = {row["learner"]: row["notes"] for row in read_csv(output / "scores.csv")}
    assert "Not in the gradebook." in notes["Max Poe"]
    assert "Nothing was submitted." in notes["Roe, Sam"]


def test_id_that_two_submissions_share_fills_no_grade(grade_class, capsys):
    output = grade_class(CANVAS, [CANVAS_FILE, "ann_13_15_{05}.ipynb", "bob_13_15_{05}.ipynb"])
    assert [row[HOMEWORK] for row in read_csv(output / "gradebook.csv")[2:]] == ["6.67", "", ""]
    assert "Not in the gradebook: ann; bob" in capsys.readouterr().out


def test_canvas_feedback_has_the_name_and_type_of_the_upload(grade_class):
    files = [
        *("doejo_LATE_12_66_notes.pdf", "doejo_LATE_12_67_x.ipynb"),
        ("nunezli_13_68_h.json", build_hand_in_file("Li Núñez", "", LESSON_05)),
        ("roesam_14_69_work.zip", build_zip(["{05}.ipynb"])),
    ]
    archive = zipfile.ZipFile(grade_class(CANVAS, files) / "feedback.zip")
    assert len(archive.namelist()) == 3
    notebook = nbformat.reads(archive.read("doejo_LATE_12_67_x.ipynb").decode(), 4)
    nbformat.validate(notebook)
    assert "1 / 3" in notebook.cells[0].source and "\n" not in notebook.cells[0].source
    assert "Feedback for Li Núñez: 1 / 3" in json.loads(archive.read("nunezli_13_68_h.json"))
    inner_archive = zipfile.ZipFile(BytesIO(archive.read("roesam_14_69_work.zip")))
    assert b"Feedback for roesam" in inner_archive.read("feedback.html")


@pytest.mark.parametrize(
    ("export", "assignment", "expected_error"),
    [
        (CANVAS, "", r'--assignment.*"Quiz 1 \(4566\)", "Homework 3 \(4567\)"\.'),
        (CANVAS, "Homework 4", "--assignment must name one column"),
        (CANVAS.replace("Student,ID", "Student,No."), "4567", '"ID" column'),
        (CANVAS.replace("Student,ID", "ID,Student"), "4567", '"Student" first'),
        (CANVAS.replace("Points Possible", ""), "4567", "Points Possible"),
        (CANVAS.replace("20.00", "0.00"), "4567", r'"Homework 3 \(4567\)" needs a maximum'),
        (CANVAS.replace("20.00", '"1,000"'), "4567", "needs a maximum.*1,000"),
        (CANVAS.replace(",13,", ",12,"), "4567", "\"ID\".*'12' for 'Núñez, Li'"),
        (CANVAS.replace(",13,", ",1.3E+13,"), "4567", '"ID" needs a different number'),
        (CANVAS + "x,15,,,,,,,,extra\n", "4567", "'extra' has no heading"),
        (CANVAS.replace(",12,", ",99,"), "4567", "No submission matches"),
        (MOODLE.replace("Maximum grade", "Scale"), "", '"Maximum grade" column'),
        (MOODLE.replace("Identifier", "Nr"), "", '"Identifier" column'),
        (JAPANESE_MOODLE.encode("cp932"), "", "CSV UTF-8"),
        ("", "", '"Student".*"Identifier"'),
    ],
    ids=lambda value: "export" if len(value) > 60 else None,
)
def test_bad_export_is_refused_before_grading(
    grade_class, tmp_path, export, assignment, expected_error
):
    with pytest.raises(SystemExit, match=expected_error):
        grade_class(export, [CANVAS_FILE], assignment)
    assert not (tmp_path / "class-grades").exists()
