"""Answers that block, exit or flood the output, and the learner's state after a check."""

import gc
import logging
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from queue import Queue
from time import sleep

import pytest

from fishcps.homework import isolation, observer
from fishcps.homework.catalog import find_entry
from fishcps.homework.exercise import Cases
from tests.homework.helpers import check_cells, get_verdict, power, run_cells


def print_forever(b, n):
    while True:
        try:
            print("again")
        except Exception:
            pass


def recurse_forever(b, n):
    return recurse_forever(b, n + 1)


def sleep_forever(b, n):
    while True:
        time.sleep(0.05)


def sleep_ten_minutes(b, n):
    sleep(600)


def wait_on_empty_queue(b, n):
    return Queue().get()


def read_input(b, n):
    while True:
        try:
            return int(input("n? "))
        except Exception:
            pass


def raise_recursion_limit(b, n):
    sys.setrecursionlimit(sys.getrecursionlimit() + 100)


def call_exit(b, n):
    sys.exit(3)


DEEP_TREE = reduce(lambda tree, n: (tree, n) if n % 2 else (n, tree), range(100_000), 1)


class RaisingValue:
    def __eq__(self, other):
        raise RuntimeError

    def __repr__(self):
        raise RuntimeError


@pytest.fixture
def short_timeout(monkeypatch):
    monkeypatch.setattr(observer, "TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr(isolation, "TIMEOUT_SECONDS", 0.01)


@pytest.mark.parametrize(
    ("answer", "mistake_id", "text"),
    [
        (print_forever, "limit-exceeded", "again"),
        (sleep_forever, "long-sleep", "time.sleep(0.05)"),
        (sleep_ten_minutes, "long-sleep", "sleep(600)"),
        (wait_on_empty_queue, "endless-wait", "Queue().get()"),
        (read_input, "reads-input", "asks for input"),
        (raise_recursion_limit, "missing-return", "`return` missing"),
        (recurse_forever, "stack-overflow", "closer to a base case"),
        (call_exit, "system-exit", "sys.exit(3)"),
        (lambda b, n: RaisingValue(), "wrong-value", "‹RaisingValue›"),
        (lambda b, n: 10**10_000, "wrong-value", "1.00e10000"),
        (lambda b, n, tree=DEEP_TREE: tree, "wrong-value", "(…"),
        (lambda: 1, "exception-TypeError", "takes 0 positional arguments"),
        (8, "check-arguments", "without calling"),
    ],
)
def test_a_misbehaving_answer_gets_a_short_verdict(answer, mistake_id, text, capsys, monkeypatch):
    def get_state():
        return (
            sys.getrecursionlimit(),
            sys.stdout,
            sys.stdout.write,
            print,
            input,
            sleep,
            time.sleep,
        )

    state_before = get_state()
    with monkeypatch.context() as patch:
        if answer in (print_forever, wait_on_empty_queue):  # these never end on any machine
            patch.setattr(observer, "TIMEOUT_SECONDS", 0.05)
            patch.setattr(isolation, "TIMEOUT_SECONDS", 0.01)
        verdict = get_verdict("2.1", answer)
    assert verdict.mistake_id == mistake_id and text in str(verdict) and len(str(verdict)) < 1_000
    assert get_state() == state_before
    assert capsys.readouterr() == ("", "")
    assert get_verdict("2.1", power).status == "passed"


@pytest.mark.parametrize("statement", ["logger.warning('n is %d', n)", "stream.write('n is 3\\n')"])
def test_endless_logging_is_captured(statement, short_timeout, capsys, tmp_path):
    namespace = run_cells(f"def power(b, n):\n    while True: {statement}")
    logger = namespace["logger"] = logging.Logger("learner")
    namespace["stream"] = sys.stderr
    logger.addHandler(logging.StreamHandler())
    logger.addHandler(logging.FileHandler(tmp_path / "log.txt", delay=True))
    verdict = get_verdict("2.1", namespace["power"])
    assert verdict.printed_lines == ["n is 3"] * 5 + ["…"]
    assert capsys.readouterr() == ("", "") and not (tmp_path / "log.txt").exists()


def test_debugging_calls_do_not_fail_an_answer():
    def power_slowly(b, n):
        sleep(0.1)
        breakpoint()
        logging.warning("n is %d", n)
        return b * power_slowly(b, n - 1) if n else 1

    assert get_verdict("2.1", power_slowly).status == "passed"


def test_a_coroutine_may_sleep_between_retries():
    sleeping = "except OSError:\n            await asyncio.sleep(0.01)"
    source = find_entry("13.2").solution.replace("except OSError:", sleeping)
    assert "sleep" in source
    assert check_cells("13.2", "import asyncio", source).status == "passed"


def test_other_threads_and_later_callers_get_the_original_functions(monkeypatch):
    durations = []
    monkeypatch.setattr(time, "sleep", durations.append)
    with isolation.patch_blocking_calls({}, silent=False), ThreadPoolExecutor() as pool:
        patched_sleep = time.sleep
        patched_sleep(1)
        pool.submit(patched_sleep, 600).result()
    patched_sleep(700)
    assert durations == [600, 700]


def test_an_answer_cannot_change_the_inputs_of_the_next_check(define_exercise):
    entry = define_exercise(Cases("last({})", lambda xs: xs[-1], [([1, 2],)]))
    assert [get_verdict(entry, lambda xs: xs.pop()).status for _ in range(3)] == ["passed"] * 3


INNER_CACHED_FUNCTION = """
    def create_power():
        @cache
        def go(b, n): return b * go(b, n - 1) if n else 1
        return go
    power = create_power()
"""
CACHED_ANSWERS = {
    INNER_CACHED_FUNCTION: "",
    "@cache\ndef power(b, n): return b * power(b, n - 1) if n else 1": "",
    "@cache\ndef go(b, n): return b * go(b, n - 1) if n else 1\npower = lambda b, n: go(b, n)": "",
    "@cache\ndef power(b, n): return b**n": "not-recursive",
    "@cache\ndef power(b, n): return b * power(n - 1, b) if n else 1": "swapped-arguments",
}


@pytest.mark.parametrize(("source", "mistake_id"), CACHED_ANSWERS.items())
def test_a_cached_answer_is_judged_and_no_cache_changes(source, mistake_id):
    namespace = run_cells("from functools import cache\nload = cache(lambda: object())", source)
    loaded = namespace["load"]()
    namespace["power"](3, 0)
    caches = {name: value for name, value in namespace.items() if hasattr(value, "cache_info")}
    statistics = [cache.cache_info() for cache in caches.values()]
    for _ in range(2):
        assert get_verdict("2.1", namespace["power"]).mistake_id == mistake_id
    assert [namespace[name].cache_info() for name in caches] == statistics
    assert namespace["load"]() is loaded


@pytest.mark.parametrize(
    ("call", "status"), [("power(b, n - 1)", "passed"), ("power(n - 1, b)", "failed")]
)
def test_a_check_leaves_the_learners_data_unchanged(call, status):
    source = f"""
        memo, call_count = {{(9, 1): 9}}, 0
        def power(b, n):
            global call_count
            call_count += 1
            if (b, n) not in memo:
                memo[b, n] = b * {call} if n else 1
            return memo[b, n]
    """
    namespace = run_cells(source)
    for _ in range(2):
        assert get_verdict("2.1", namespace["power"]).status == status
        assert (namespace["memo"], namespace["call_count"]) == ({(9, 1): 9}, 0)


def test_an_answer_that_reaches_an_open_file_is_still_checked(tmp_path):
    namespace = run_cells("def power(b, n): return b * power(b, n - 1) if n and file else 1")
    with (tmp_path / "notes.txt").open("w") as namespace["file"]:
        assert get_verdict("2.1", namespace["power"]).status == "passed"


def test_advice_survives_a_heap_that_is_slow_to_collect(request):
    def collect_slowly(phase, info):
        is_guarded = sys.stdout is not original_stdout
        deadline = time.perf_counter() + is_guarded
        while time.perf_counter() < deadline:
            pass

    source = """
        def power_k(b, k, n):
            garbage = [[] for _ in range(1_000)]
            return k(1) if n == 0 else power_k(b, lambda v: k(b * v), n - 1)
    """
    original_stdout = sys.stdout
    gc.callbacks.append(collect_slowly)
    request.addfinalizer(lambda: gc.callbacks.remove(collect_slowly))
    assert check_cells("5.1", source).mistake_id == "swapped-parameters"
