"""Time grading lesson 05 for 30 learners. `python benchmarks/grading.py 300` adds a class of 300.

The peer is `nbgrader autograde`, which is timed on two submissions and scaled to the class size.
"""

import compileall
import csv
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from fishcps.support.paths import EXERCISES_DIRECTORY, PACKAGE_DIRECTORY, find_lesson_sources
from fishcps.tools.build.cells import read_lesson

NBGRADER_SAMPLE_SIZE = 2
[SOURCE] = find_lesson_sources(["05"])


def write_submissions(learner_count: int, directory: Path) -> None:
    """Write `learner_count` distinct notebooks in `directory`. One in three recurses endlessly."""
    notebook = read_lesson(SOURCE, solved=True)
    answer = next(cell for cell in notebook.cells if cell.id == "05-power")
    solution = answer.source
    for index in range(learner_count):
        is_wrong = index % 3 == 2
        answer.source = f"# {index}\n" + (solution.replace("n - 1", "n") if is_wrong else solution)
        assignment_directory = directory / f"learner{index:03}" / "homework"
        assignment_directory.mkdir(parents=True)
        nbformat.write(notebook, assignment_directory / f"{SOURCE.stem}.ipynb")


def time_command(directory: Path, *command: str) -> tuple[float, float]:
    """Run `python -m` with `command` in `directory`, and return its wall and CPU seconds."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])  # for alembic
    start = os.times()
    subprocess.run(
        [sys.executable, "-m", *command],
        cwd=directory,
        env={**os.environ, "PATH": path},
        check=True,
        capture_output=True,
    )
    _, _, user, system, wall = (b - a for a, b in zip(start, os.times(), strict=True))
    return wall, user + system


def time_fishcps(learner_count: int, directory: Path) -> dict[str, tuple[float, float]]:
    """Return the times of each command for `learner_count` submissions, written in `directory`."""
    write_submissions(learner_count, directory / "submitted")
    times = {
        f"`fishcps grade {option}`": time_command(
            directory, "fishcps", "grade", "submitted", option
        )
        for option in ("--list", "--jobs=2")
    }
    with (directory / "submitted-grades" / "scores.csv").open(encoding="utf-8-sig") as file:
        full_score_count = sum(row["total"] == row["out of"] for row in csv.DictReader(file))
    assert full_score_count == learner_count - learner_count // 3, full_score_count
    return times


def time_nbgrader(directory: Path) -> list[float]:
    """Return nbgrader's wall and CPU seconds for one submission, with a course in `directory`."""
    write_submissions(NBGRADER_SAMPLE_SIZE, directory / "submitted")
    (directory / "source" / "homework").mkdir(parents=True)
    nbformat.write(read_lesson(SOURCE), directory / "source" / "homework" / f"{SOURCE.stem}.ipynb")
    time_command(directory, "nbgrader", "generate_assignment", "homework")
    times = time_command(directory, "nbgrader", "autograde", "homework")
    return [seconds / NBGRADER_SAMPLE_SIZE for seconds in times]


def main(*class_sizes: int) -> None:
    for path in (PACKAGE_DIRECTORY, EXERCISES_DIRECTORY):
        compileall.compile_dir(path, quiet=1)  # as installing does, and as nbgrader's code is
    print(f"| {SOURCE.stem} | submissions | wall seconds | CPU seconds |\n|---|---:|---:|---:|")
    with TemporaryDirectory() as directory:
        peer_wall, peer_cpu = time_nbgrader(Path(directory, "nbgrader"))
        for size in sorted({30, *class_sizes}):
            times = time_fishcps(size, Path(directory, str(size)))
            peer_name = f"`nbgrader autograde`, scaled from {NBGRADER_SAMPLE_SIZE}"
            times[peer_name] = peer_wall * size, peer_cpu * size
            for name, (wall, cpu) in times.items():
                print(f"| {name} | {size} | {wall:.1f} | {cpu:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
