"""Run each notebook in a worker process, so that one which hangs or crashes affects no other.

A browser cannot start a process, so there the notebooks run in the learner's own.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event
from typing import IO

from fishcps.homework.submission.execution import (
    RunStep,
    StepResult,
    execute_steps,
    isolate_interpreter,
)
from fishcps.homework.verdict import Verdict
from fishcps.support import resource_limits
from fishcps.support.translation import format_message, get_language, set_language

CELL_TIMEOUT_SECONDS = 30  # seconds for one cell
IN_PROCESS_TIMEOUT = 2  # in a browser, where the learner cannot interrupt a cell
KILL_DELAY = 5  # a worker is killed after twice the timeout, plus these seconds, with no result
START_TIMEOUT = 120
POLL_INTERVAL = 0.1
MAX_WORKER_MB = 3000

_WORKER_COMMAND = [sys.executable, "-c", f"from {__name__} import run_worker; run_worker()"]
_STARTED = b"started\n"


class WorkerStartError(Exception):
    """A worker process ended before it ran any step."""


RunResult = list[StepResult] | WorkerStartError


def run_notebooks(
    plans: Sequence[Sequence[RunStep]], timeout: float, job_count: int
) -> Iterator[RunResult]:
    """Yield the result of each of `plans`, with `job_count` workers and `timeout` for a cell."""
    if not resource_limits.CAN_START_PYTHON:
        for steps in plans:
            with TemporaryDirectory() as directory, isolate_interpreter(directory):
                results = list(execute_steps(steps, min(timeout, IN_PROCESS_TIMEOUT)))
            yield results
        return
    cancelled = Event()
    with futures.ThreadPoolExecutor(job_count) as pool:
        try:
            yield from pool.map(lambda steps: _run_with_retries(steps, timeout, cancelled), plans)
        finally:
            cancelled.set()  # after an interrupt, the running workers are killed


def run_worker() -> None:
    """Read steps from standard input, and write a line of JSON to standard output for each."""
    steps, timeout, language = json.load(sys.stdin)
    set_language(language)
    output = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # discard what the cells print
    os.environ["MPLBACKEND"] = "agg"
    output.write(_STARTED)
    with isolate_interpreter(os.getcwd()):
        for error, verdicts in execute_steps([RunStep(*step) for step in steps], timeout):
            output.write(
                json.dumps([error, [each.to_json() for each in verdicts]]).encode() + b"\n"
            )
        os._exit(0)  # without waiting for threads that the cells started


def _run_with_retries(steps: Sequence[RunStep], timeout: float, cancelled: Event) -> RunResult:
    """Run `steps` in a worker. If a step ends the worker, run the others again without it."""
    fatal_results: dict[int, StepResult] = {}  # by step index
    while True:
        remaining = [RunStep("") if i in fatal_results else step for i, step in enumerate(steps)]
        try:
            results, error = _run_in_worker(remaining, timeout, cancelled)
        except (OSError, WorkerStartError) as start_error:
            return WorkerStartError(start_error)
        if len(results) >= len(steps) or len(results) in fatal_results or cancelled.is_set():
            results += [StepResult(error)] * (len(steps) - len(results))
            return [fatal_results.get(index, result) for index, result in enumerate(results)]
        fatal_results[len(results)] = StepResult(error)


def _run_in_worker(
    steps: Sequence[RunStep], timeout: float, cancelled: Event
) -> tuple[list[StepResult], str]:
    """Return the results of the `steps` that one worker finished, and the error for the next."""
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        TemporaryFile() as stdin,
        TemporaryFile() as stdout,
    ):
        stdin.write(json.dumps([steps, timeout, get_language()]).encode())
        stdin.seek(0)
        worker = subprocess.Popen(
            _WORKER_COMMAND, cwd=directory, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL
        )
        try:
            error = _wait_for_worker(worker, stdout, timeout, cancelled)
        finally:
            worker.kill()
            worker.wait()
        stdout.seek(0)
        _, has_started, lines = stdout.read().partition(_STARTED)
    if not has_started:
        raise WorkerStartError(f"exit status {worker.returncode}")
    return [
        StepResult(step_error, [Verdict.from_json(verdict) for verdict in verdicts])
        for step_error, verdicts in map(json.loads, lines.split(b"\n")[:-1])
    ], error


def _wait_for_worker(
    worker: subprocess.Popen[bytes], output: IO[bytes], timeout: float, cancelled: Event
) -> str:
    """Wait until `worker` exits or must be killed, and return the error for an unfinished step."""
    output_size, deadline = 0, time.monotonic() + START_TIMEOUT
    while worker.returncode is None and not cancelled.is_set():
        if (size := os.fstat(output.fileno()).st_size) > output_size:
            output_size, deadline = size, time.monotonic() + 2 * timeout + KILL_DELAY
        if time.monotonic() > deadline:
            return format_message(
                "The code did not stop after {seconds:g} seconds. Is there an endless loop?",
                seconds=timeout,
            )
        if resource_limits.measure_memory_mb(worker.pid) > MAX_WORKER_MB:
            return format_message("The code used more than {mb:,} MB of memory.", mb=MAX_WORKER_MB)
        with suppress(subprocess.TimeoutExpired):
            worker.wait(POLL_INTERVAL)
    return format_message("The code crashed Python.")
