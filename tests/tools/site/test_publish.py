"""The files that go into the site. These tests need no browser and no build."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fishcps.homework.catalog import load_entries
from fishcps.support.paths import CourseError, find_lesson_sources
from fishcps.tools.cli import main
from fishcps.tools.site import publish
from fishcps.tools.site.messages import EXTENSION_MESSAGES


def read_all_text(directory):
    """Return the text of every file and notebook cell in `directory`, with whitespace collapsed."""
    texts = []
    for path in filter(Path.is_file, directory.rglob("*")):
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".ipynb":
            text = "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
        texts.append(text)
    return " ".join("\n".join(texts).split())


def write_course(directory, lesson_numbers, solutions):
    publish.write_lessons(directory / "files", find_lesson_sources(lesson_numbers), solutions)
    publish.write_package(directory / "package", find_lesson_sources(lesson_numbers), solutions)


def create_files(directory, *names):
    """Create each of `names` in `directory`, holding the directory's name. Return `directory`."""
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(directory.name)
    return directory


def test_no_solution_is_published_with_no_solutions(tmp_path):
    write_course(tmp_path, [], solutions=False)
    published_text = read_all_text(tmp_path)
    solution_block = re.compile(r"### BEGIN SOLUTION\n(.*?)\n *### END SOLUTION", re.DOTALL)
    course = "\n".join(source.read_text(encoding="utf-8") for source in find_lesson_sources())
    # The textbook files are published whole, and a later lesson may build on a solution.
    public_text = " ".join(solution_block.sub("", course).split())
    public_text += read_all_text(tmp_path / "files/textbook")
    solutions = [" ".join(block.split()) for block in solution_block.findall(course)]
    private = [solution for solution in solutions if len(solution) > 50]
    private = [solution for solution in private if solution not in public_text]
    assert len(private) > 30
    assert [solution for solution in private if solution in published_text] == []
    assert not (tmp_path / "files/solutions").exists()


def test_omitted_lessons_leave_no_files_links_or_exercises(tmp_path):
    write_course(tmp_path, ["5"], solutions=True)
    numbered = [path.name for path in tmp_path.rglob("*") if re.search(r"\d\d", path.name)]
    assert sorted(numbered) == ["05-cps.ipynb", "05-cps.ipynb", "05-cps.py", "lesson05.py"]
    text = read_all_text(tmp_path / "files")
    assert "06 · Trampolines" in text
    assert set(re.findall(r'(?:\]\(|href=")(?:\.\./)?(\d\d)-', text)) == {"05"}

    program = "from fishcps.homework.catalog import *; print(*load_entries())"
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path / "package", capture_output=True, text=True
    )
    assert result.stdout.split() == [id for id in load_entries() if id.startswith("05")]


def test_new_site_replaces_the_previous_one_and_nothing_else(tmp_path):
    output = create_files(tmp_path / "output", "CNAME")
    publish.replace_site(create_files(tmp_path / "old", "files/solutions/01", "old.js"), output)
    publish.replace_site(create_files(tmp_path / "new", "files/01"), output)
    contents = {p.relative_to(output).as_posix(): p.read_text() for p in output.rglob("[C0o]*")}
    assert contents == {"CNAME": "output", "files/01": "new"}


def test_unrelated_file_is_not_overwritten(tmp_path):
    output = create_files(tmp_path / "output", "index.html")
    with pytest.raises(CourseError, match="would overwrite index.html"):
        publish.replace_site(create_files(tmp_path / "new", "index.html", "files/01"), output)
    assert [path.read_text() for path in output.iterdir()] == ["output"]


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "needs node. Install Node.js"), (["--lessons", "99"], "There is no lesson 99")],
)
def test_command_names_the_missing_tool_or_lesson(tmp_path, monkeypatch, options, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match=message):
        main(["site", str(tmp_path / "site"), *options])
    assert not (tmp_path / "site").exists()


def test_extension_uses_exactly_the_messages_in_the_table():
    scripts = read_all_text(Path(publish.__file__).with_name("extension"))
    assert set(re.findall(r'formatMessage\("(\w+)"', scripts)) <= set(EXTENSION_MESSAGES)
    assert [id for id in EXTENSION_MESSAGES if f'"{id}"' not in scripts] == []
