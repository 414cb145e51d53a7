"""`fishcps grade`, from the command line to its reports, with real worker processes."""

import csv
import json
import re
import sys
import zipfile
from pathlib import Path

import pytest

from fishcps.homework.submission import runner
from fishcps.tools.cli import main
from fishcps.tools.grading.report import escape_csv_text
from tests.homework.submission.builders import (
    LESSON_03,
    LESSON_05,
    M91,
    POWER,
    SOLUTION,
    STUB,
    build_answer,
    build_cell,
    build_hand_in_file,
    build_notebook,
    build_zip,
    expand_files,
    write_files,
)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def grade_files(tmp_path):
    """Return a function that grades files, and returns the rows of scores.csv by learner."""

    def run_grader(files, *options):
        main(["grade", str(write_files(tmp_path / "class", files)), *options])
        return {row["learner"]: row for row in read_csv(tmp_path / "class-grades/scores.csv")}

    return run_grader


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_a_windows_editor_are_graded(grade_files, encoding):
    files = {
        "Ada/x.ipynb": build_notebook(SOLUTION.replace("\n", "\r\n"), 'check("05-power", power_k)'),
        "x.json": build_hand_in_file("Bo", "", LESSON_05),
    }
    scores = grade_files([(path, text.encode(encoding)) for path, text in files.items()])
    assert scores["Ada"]["05-power"] == scores["Bo"]["05-power"] == "1"


def test_unreadable_file_affects_only_its_owner_and_gives_the_reason(grade_files):
    corrupt_zip = bytearray(build_zip(["{05}.ipynb"], compression=zipfile.ZIP_LZMA))
    corrupt_zip[44:70] = b"\xff" * 26
    newer = json.loads(build_hand_in_file("j", "", LESSON_05)) | {
        "fishcps_hand_in": 2,
        "version": "9",
    }
    cases = {
        "a.ipynb": (b"", "is empty"),
        "b - 05-cps.ipynb": (LESSON_05[:200], "is damaged"),
        "c/homework.docx": (b"PK\xff", "is not a notebook"),
        "d.ipynb": (b'{"cells": [1]}', "is damaged"),
        "e.ipynb": (b"[" * 100_000, "is damaged"),
        "f.zip": (b"PK", "cannot be opened"),
        "g/g.ipynb": (build_notebook("1 + 1"), "none of the course's exercises"),
        "h.zip": (bytes(corrupt_zip), "cannot be opened"),
        "i.zip": (build_zip(["é.ipynb"]).replace("é".encode(), b"\xff\xfe"), "cannot be opened"),
        "j.json": (json.dumps(newer), "needs fishcps 9"),
        "k.tar.gz": (b"\x1f\x8b", "must be unpacked"),
        "l/x.ipynb": (
            LESSON_05.replace("def", "# 累乗\\ndef").encode("cp932"),
            "not encoded as UTF-8",
        ),
    }
    scores = grade_files([*((path, data) for path, (data, _) in cases.items()), "ok/x.ipynb"])
    assert scores.pop("ok")["05-power"] == "1"
    for (name, row), (_, reason) in zip(scores.items(), cases.values(), strict=True):
        assert (row["total"], reason in row["notes"]) == ("0", True), name


def test_worker_that_fails_to_start_affects_one_learner(grade_files, monkeypatch, tmp_path):
    (token := tmp_path / "token").mkdir()
    start_once = f"import os; os.rmdir({str(token)!r}); {runner._WORKER_COMMAND[-1]}"
    monkeypatch.setattr(runner, "_WORKER_COMMAND", [sys.executable, "-c", start_once])
    scores = grade_files(["ada/x.ipynb", ("bo/x.ipynb", build_notebook(M91))], "--jobs", "1")
    assert (scores["ada"]["total"], scores["bo"]["total"]) == ("1", "0")
    assert "Python did not start" in scores["bo"]["notes"]


def test_best_answer_counts_and_its_file_is_named(grade_files, tmp_path):
    second = build_notebook(STUB, M91)
    files = ["doejo_LATE_12_67_{05}.ipynb", ("doejo_LATE_12_68_{05}-1.ipynb", second)]
    row = grade_files(files)["doejo"]
    assert list(row)[:3] + list(row)[-4:] == [
        *("learner", "total", "out of", "notes", "id", "late", "hand-in id")
    ]
    assert [row[x] for x in ("05-power", "05-m91", "id", "late")] == ["1", "2", "12", "yes"]
    assert "2 notebooks" in row["notes"]
    sources = {x["exercise"]: x["file"] for x in read_csv(tmp_path / "class-grades/reasons.csv")}
    assert [sources["05-power"], sources["05-m91"]] == list(expand_files(files))
    submitted = {path.name: path.read_text("utf-8") for path in (tmp_path / "class").iterdir()}
    assert submitted == expand_files(files)


@pytest.mark.parametrize(("options", "has_05"), [([], False), (["--lessons", "3", "5"], True)])
def test_only_lessons_with_answers_count_by_default(grade_files, options, has_05):
    unanswered = build_notebook(STUB, 'hint("5.1")\nhand_in("Ada")')
    row = grade_files(["ada/{03}.ipynb", ("ada/{05}.ipynb", unanswered)], *options)["ada"]
    assert ("03-fib" in row, "05-power" in row) == (True, has_05)


def test_only_assigned_exercises_count_across_lessons(grade_files, tmp_path):
    files = ["ada/{03}.ipynb", ("ada/{05}.ipynb", build_notebook(POWER, M91)), "bo/{05}.ipynb"]
    scores = grade_files(files, "--exercises", "5.1,", "03-fib")
    assert list(scores["ada"])[3:-4] == ["03-fib", "05-power"]
    assert scores["ada"]["total"] == scores["ada"]["out of"] and not scores["ada"]["notes"]
    reasons = read_csv(tmp_path / "class-grades/reasons.csv")
    assert [row["mistake"] for row in reasons] == ["", "", "not-submitted", ""]
    with pytest.raises(SystemExit, match="--exercises.*no exercise.*5.9"):
        grade_files(files, "--exercises", "5.9")


def test_unknown_exercise_is_reported_even_in_an_unknown_lesson(grade_files):
    content = json.loads(
        build_hand_in_file("Ada", "", build_notebook(POWER, build_cell("x = 1", "05-new")))
    )
    content["notebooks"]["77.ipynb"] = json.loads(build_notebook('check("77-next", f)'))
    scores = grade_files([("a.json", json.dumps(content)), ("bo/x.ipynb", LESSON_03)])
    assert "does not have them: 05-new, 77-next." in scores["Ada"]["notes"]
    assert "does not have" not in scores["bo"]["notes"]


def test_answer_to_an_earlier_revision_is_reported(grade_files):
    data = Path(__file__).parents[2] / "data"
    files = [
        (f"{name}/x.ipynb", (data / f"solved-{release}/12-your-own-function.ipynb").read_bytes())
        for name, release in [("ada", "0.1"), ("bo", "0.2")]
    ]
    scores = grade_files(files, "--exercises", "12.2", "12.3")
    assert "earlier revision of their exercise: 12.2." in scores["ada"]["notes"]
    assert scores["bo"]["notes"] == ""


def test_summary_groups_mistakes_with_anonymous_examples_worst_first(grade_files, tmp_path):
    def build_submission(name, body):
        source = f'# by {name}, room 9\ndef power_k(b, n, k):\n    """Mail me."""\n    {body}'
        notebook = build_notebook(build_answer(source), M91)
        return f"{name}.json", build_hand_in_file(name, f"s{len(name)}00", notebook)

    files = [
        build_submission("Ada Byron", "return byron_power(b, 's900 <i>')"),
        build_submission("Bo", "return k(0)"),
        build_submission("Cleo", "return k(-1)"),
        ("Di/x.ipynb", build_notebook(POWER, M91)),
    ]
    grade_files(files, "--exercises", "5.3", "5.2", "5.1")
    page = (tmp_path / "class-grades/summary.html").read_text(encoding="utf-8")
    assert re.findall(r'href="#(.*?)"', page) == ["05-leaves", "05-power", "05-m91"]
    assert re.findall(r"<td>(\d+)%", page) == ["0", "25", "100"]
    reasons = read_csv(tmp_path / "class-grades/reasons.csv")
    ada, bo, cleo, di = (row["mistake"] for row in reasons if row["exercise"] == "05-power")
    assert ada != bo == cleo and di == ""
    assert re.findall(r"<h3>(\d).*<span>(.*?)<", page) == [("2", bo), ("1", ada)]
    assert "return k(0)" in page and "k(-1)" not in page
    assert not re.search(r"(?i)byron|\bbo\b|s900|room 9|mail me|<i>|src=|<link", page)


def test_list_shows_owners_and_runs_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(runner, "subprocess", None)
    files = [("doejo_LATE_12_67_x.ipynb", build_notebook(POWER)), "roster.csv"]
    source = write_files(tmp_path / "class", files)
    main(["grade", str(source), "--list"])
    assert capsys.readouterr().out.splitlines() == [
        *("doejo  [Canvas, id 12, late]", "    doejo_LATE_12_67_x.ipynb: 05"),
        *("Ignored, with no owner:", "    roster.csv is not a notebook."),
        "Learners: 1. Lessons: 05.",
    ]
    assert list(tmp_path.iterdir()) == [source]


EVALUATED = "=1+1|+1|-A1|@x|＝1|007|3-14|1e5|9999999999999999|May 5|5-Jan|TRUE|false|3 PM|$5|1月5日"


@pytest.mark.parametrize("text", EVALUATED.split("|"))
def test_text_that_a_spreadsheet_would_evaluate_is_escaped(text):
    assert escape_csv_text(text) == escape_csv_text(f"\t{text}") == f"'{text}"


@pytest.mark.parametrize("text", ["Anne-Marie", "山田", "May", "20271234", "05-power", "e1234"])
def test_other_text_is_not_escaped(text):
    assert escape_csv_text(text) == text


def test_reports_keep_names_code_and_printed_lines_as_text(grade_files, tmp_path):
    answer = build_answer(
        "def power_k(b, n, k):\n    print('first'.upper())\n    print('second'.upper())\n"
        "    raise ValueError('x;=1 <u>\\ud800 <script>')"
    )
    names = ["=<i>", "=*i*", "山田"]
    scores = grade_files(
        (f"{index}.json", build_hand_in_file(name, "", build_notebook(answer)))
        for index, name in enumerate(names)
    )
    output_directory = tmp_path / "class-grades"
    assert set(scores) == {"'=<i>", "'=*i*", "山田"}
    assert (output_directory / "scores.csv").read_bytes().startswith(b"\xef\xbb\xbflearner,")
    assert "x;'=1" in read_csv(output_directory / "reasons.csv")[0]["reason"]
    pages = [path.read_text(encoding="utf-8") for path in (output_directory / "feedback").iterdir()]
    assert len(pages) == 3
    for page in pages:
        assert "&lt;script&gt;" in page and "<h3>" in page
        assert not any(tag in page for tag in ("<script>", "<u>", "<i>"))
        assert re.search(r">FIRST\nSECOND<", page)  # one block, apart from the advice


def test_output_is_neither_among_the_submissions_nor_over_earlier_results(tmp_path):
    source = write_files(tmp_path / "class", [("ada/x.ipynb", build_notebook(STUB))])
    for expected_name in ("class-grades", "class-grades-2"):
        main(["grade", str(source)])
        assert (tmp_path / expected_name / "scores.csv").exists()
    with pytest.raises(SystemExit, match="not empty"):
        main(["grade", str(source), "--output", str(tmp_path / "class-grades")])
    with pytest.raises(SystemExit, match="among the submissions"):
        main(["grade", str(source), "--output", str(source / "grades")])


def test_source_with_nothing_to_grade_is_an_error(tmp_path):
    write_files(tmp_path, [("notes.txt", "hello")])
    with pytest.raises(SystemExit, match="(?s)no exercises.*notes.txt is not a notebook"):
        main(["grade", str(tmp_path)])
    with pytest.raises(SystemExit, match="not a directory"):
        main(["grade", str(tmp_path / "notes.txt")])
