"""fishcps lab, update and solutions, as a learner runs them."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from fishcps.support.paths import CourseError, find_lesson_sources, get_notebook_path
from fishcps.tools.cli import main
from fishcps.tools.lab import launcher
from fishcps.tools.lab.handout import copy_lessons, resolve_course_directory
from fishcps.tools.lab.launcher import split_arguments

NAMES = [get_notebook_path(source).name for source in find_lesson_sources()]


@pytest.fixture(autouse=True)
def isolate_jupyter_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("DATA", "CONFIG", "RUNTIME"):
        monkeypatch.setenv(f"JUPYTER_{name}_DIR", str(tmp_path / name.lower()))


def test_copying_adds_trusted_lessons_and_overwrites_nothing(tmp_path):
    (tmp_path / NAMES[1]).write_text("my work", encoding="utf-8")
    added = copy_lessons(tmp_path)
    assert [path.name for path in added] == NAMES[:1] + NAMES[2:]
    assert (tmp_path / NAMES[1]).read_text(encoding="utf-8") == "my work"
    notary = NotebookNotary()
    assert notary.check_signature(nbformat.read(added[0], 4))
    notary.store.close()
    assert copy_lessons(tmp_path) == []


@pytest.mark.parametrize("is_trusted", [True, False])
def test_lab_announces_a_revision_and_update_applies_it_once(
    tmp_path, monkeypatch, capsys, is_trusted
):
    def run_command(name):
        main([name, str(path.parent)])
        return capsys.readouterr().out

    monkeypatch.setattr(launcher, "launch_jupyterlab", lambda *arguments: None)
    (path := tmp_path / "work" / "05-cps.ipynb").parent.mkdir()
    old_data = (Path(__file__).parents[2] / "data/solved-0.1" / path.name).read_bytes()
    path.write_bytes(old_data)
    path.with_name(NAMES[1]).write_text("{damaged", encoding="utf-8")
    notary = NotebookNotary()
    if is_trusted:
        notary.sign(nbformat.read(path, 4))
    assert "newer revision: 05-cps.ipynb." in run_command("lab")

    report = run_command("update")
    assert f"{NAMES[1]} was not changed" in report and "New exercises: 5.5, 5.6" in report
    [backup] = path.parent.glob("earlier/*/*")
    assert backup.read_bytes() == old_data != path.read_bytes()
    assert notary.check_signature(nbformat.read(path, 4)) == is_trusted
    notary.store.close()

    contents = {file: file.read_bytes() for file in path.parent.rglob("*.ipynb")}
    assert "05-cps" not in run_command("update") + run_command("lab")
    assert {file: file.read_bytes() for file in path.parent.rglob("*.ipynb")} == contents


def test_update_refuses_a_missing_directory():
    with pytest.raises(SystemExit, match="not a directory"):
        main(["update", "misspelled"])


def test_solutions_fill_every_stub_and_overwrite_nothing(tmp_path):
    directory = tmp_path / "fishcps-course" / "solutions"
    directory.mkdir(parents=True)
    (directory / NAMES[0]).write_text("my notes", encoding="utf-8")
    main(["solutions"])
    assert (directory / NAMES[0]).read_text(encoding="utf-8") == "my notes"
    for name in NAMES[1:]:
        cells = nbformat.read(directory / name, 4).cells
        answers = [c.source for c in cells if c.metadata.get("nbgrader", {}).get("solution")]
        assert answers and "Worked solutions" in cells[0].source
        assert not re.search("YOUR CODE HERE|BEGIN SOLUTION", "".join(answers))


def test_inside_the_course_directory_no_second_copy_is_made(tmp_path, monkeypatch):
    assert resolve_course_directory(None).name == "fishcps-course"
    (tmp_path / "05-cps.ipynb").touch()
    assert resolve_course_directory(None) == tmp_path
    (tmp_path / "solutions").mkdir()
    monkeypatch.chdir("solutions")
    assert resolve_course_directory(None) == tmp_path


def test_from_the_labs_terminal_solutions_go_into_the_served_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("FISHCPS_COURSE", str(tmp_path / "served"))
    assert resolve_course_directory(None) == tmp_path / "served"


@pytest.mark.parametrize(
    ("line", "directory", "options"),
    [
        ("", None, ""),
        ("--port 9000", None, "--port 9000"),
        ("work --port 9000", "work", "--port 9000"),
        ("--no-browser work", "work", "--no-browser"),
        ("--port=9000 work --browser firefox", "work", "--port=9000 --browser firefox"),
    ],
)
def test_the_directory_is_told_from_the_options(line, directory, options):
    assert split_arguments(line.split()) == (directory, options.split())


def test_two_directories_are_refused():
    with pytest.raises(CourseError, match="one directory"):
        split_arguments(["my", "work"])


def wait_until_listening(port):
    """The server prints its address a moment before it answers there."""
    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)


def test_lab_serves_lesson_00_on_loopback_with_a_token_and_our_python(tmp_path):
    other_kernel = tmp_path / "elsewhere" / "kernels" / "python3" / "kernel.json"
    other_kernel.parent.mkdir(parents=True)
    other_kernel.write_text('{"argv": ["another-python"], "display_name": "x"}', encoding="utf-8")
    command = [sys.executable, "-m", "fishcps", "lab", "--no-browser", "--port", "0", "私の 講座"]
    environment = {**os.environ, "JUPYTER_PATH": str(tmp_path / "elsewhere")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as server:
        try:
            pattern = rb"(http://127.0.0.1:\d+)/lab/tree/00-start-here.ipynb\?token=(\w+)"
            match = next(filter(None, (re.search(pattern, line) for line in server.stderr)))
            url, token = (part.decode() for part in match.groups())
            wait_until_listening(int(url.rpartition(":")[2]))

            def fetch_text(path, token=token):
                request = Request(url + path, headers={"Authorization": f"token {token}"})
                with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                    return response.read().decode()

            served = sorted(f["name"] for f in json.loads(fetch_text("/api/contents"))["content"])
            assert served == [*NAMES, "glossary.ipynb", "textbook"]
            kernels = json.loads(fetch_text("/api/kernelspecs"))["kernelspecs"]
            assert [kernel["spec"]["argv"][0] for kernel in kernels.values()] == [sys.executable]
            assert "apputils-extension:announcements" in fetch_text("/lab")  # among those disabled
            with pytest.raises(HTTPError, match="403"):
                fetch_text("/api/contents", token="")
        finally:
            server.terminate()
