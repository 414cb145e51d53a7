"""Worker processes: timeouts, crashes, memory limits and cancellation."""

import tempfile
from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from fishcps.homework.submission import runner
from fishcps.homework.submission.execution import RunStep
from tests.homework.submission.builders import (
    M91,
    SOLUTION,
    build_answer,
    list_passed_ids,
    score_cells,
)


def test_cell_past_its_timeout_is_stopped_and_keeps_its_definitions():
    score = score_cells(build_answer(f"{SOLUTION}\nwhile True: print('again')"), timeout=0.1)
    assert list_passed_ids(score) == ["05-power"]
    assert "endless loop" in "".join(score.cell_errors.values())


@pytest.mark.parametrize(
    ("source", "expected_reason"),
    [
        ("import signal\ndef power_k(b, n, k): signal.raise_signal(signal.SIGTERM)", "crashed"),
        ("open('stuck', 'w'), sum(range(10**14))", "did not stop"),
        ("x = b'x' * 400_000_000, sum(range(10**14))", "memory"),
    ],
)
def test_cell_that_ends_its_worker_loses_only_its_own_exercise(
    source, expected_reason, monkeypatch, tmp_path
):
    hours = count(3600, 3600)

    def read_fake_clock():
        """Advance only while a cell says that it is stuck."""
        return next(hours) if any(tmp_path.glob("*/stuck")) else 0

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(runner, "time", SimpleNamespace(monotonic=read_fake_clock))
    monkeypatch.setattr(runner, "MAX_WORKER_MB", 300)
    score = score_cells(build_answer(source), M91)
    assert list_passed_ids(score) == ["05-m91"]
    assert expected_reason in score.exercises[0].reason


def test_abandoning_the_results_kills_the_workers():
    children_before = set(psutil.Process().children())
    endless = [RunStep("sum(range(10**14))")]
    results = runner.run_notebooks([[RunStep("1")], endless, endless, endless], 600, 2)
    assert [result.error for result in next(results)] == [""]
    results.close()
    assert set(psutil.Process().children()) <= children_before
