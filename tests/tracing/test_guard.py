"""Limits: no run hangs or kills Python, and none leaves monitoring on."""

import contextlib
import subprocess
import sys
import threading
import time

import pytest

from fishcps import record
from fishcps.support.monitor import TOOL_ID
from fishcps.tracing.function_lanes import FunctionLanes
from fishcps.tracing.guard import Guard
from fishcps.tracing.recorder import Recorder, create_code_filter
from tests.homework.helpers import get_verdict
from tests.tracing.helpers import fib, total


def test_limits_keep_the_partial_trace():
    assert record(total, 9, max_depth=10).value == 45
    deep, long = record(total, 10, max_depth=10), record(fib, 20, max_steps=50)
    assert (deep.outcome, deep.stack) == ("overflowed", list(range(1, 11)))
    assert (long.outcome, len(long), long.value) == ("out of steps", 50, None)
    real = record(total, 10**6)
    assert real.outcome == "overflowed" and len(real) > sys.getrecursionlimit() - 200


def loop_forever():
    while True: pass  # fmt: skip  # noqa: E701


def retry_forever(n=0):
    try:
        return retry_forever(n + 1)
    except BaseException:
        return retry_forever(n + 1)


def catch_everything():
    while True:
        try:
            while True:
                print("again")
        except BaseException:
            pass


def double_text(text="x"):
    return double_text(text + text)


@pytest.mark.parametrize(
    ("fn", "outcome"),
    [
        (loop_forever, "out of steps"),
        (retry_forever, "overflowed"),
        (lambda: retry_forever(), "overflowed"),
        (catch_everything, "out of steps"),
        (double_text, "out of steps"),
    ],
)
def test_a_runaway_is_stopped_and_global_state_is_restored(fn, outcome):
    before = 0, sys.getrecursionlimit(), sys.stdout
    trace = Recorder(create_code_filter(fn), seconds=0.2).run(fn)
    assert trace.outcome == outcome and len(trace.printed) < 21_000
    assert (sys.monitoring.get_events(TOOL_ID), sys.getrecursionlimit(), sys.stdout) == before


def test_clean_up_runs_when_a_run_is_stopped():
    cleaned = []

    def clean_up(n):
        try:
            return clean_up(n + 1)
        finally:
            (lambda: cleaned.append(n))()

    assert record(clean_up, 0, max_steps=800).outcome == "out of steps"
    assert cleaned == list(reversed(range(800)))


def test_clean_up_has_a_timeout():
    cleaned = []

    def slow(n):
        try:
            return slow(n + 1)
        finally:
            for _ in range(10):
                time.sleep(0.01)
            cleaned.append(n)

    assert record(slow, 0, max_steps=300).outcome == "out of steps" and len(cleaned) < 100


def test_output_appears_once_and_other_threads_are_not_captured(capsys):
    def print_from_two_threads():
        other = threading.Thread(target=print, args=["theirs"])
        other.start()
        other.join()
        print("mine")

    assert record(print_from_two_threads).printed == "mine\n"
    assert capsys.readouterr().out == "theirs\nmine\n"


def test_recording_off_the_main_thread():
    traces = []
    thread = threading.Thread(target=lambda: traces.append(record(total, 10**6)))
    thread.start()
    thread.join()
    assert traces[0].outcome == "overflowed"


def test_a_huge_power_is_not_started():
    def tower(height):
        return 1 if height == 0 else 2 ** tower(height - 1)

    def tower_acc(height, acc=1):
        return acc if height == 0 else tower_acc(height - 1, pow(2, acc))

    def tower_named(height):
        below = height and tower_named(height - 1)
        return 1 << below

    assert record(tower, 5).value == record(tower_acc, 5).value == 2**65536
    assert record(tower_named, 5).value == 2**65536
    for fn in tower, tower_acc, tower_named:
        assert "10,000,000 bits" in record(fn, 6).reason


THROUGH_C = """
import functools, sys, threading
from fishcps import record
from fishcps.tracing.function_lanes import FunctionLanes
cached = functools.cache(lambda n: 1 + cached(n + 1))
def by_key(n): [n + 1].sort(key=by_key)
def total(n): return n and n + total(n - 1)
def at_the_bottom(n): return at_the_bottom(n - 1) if n else by_key(0)
def afterwards(n): return total(n) + by_key(0)
def runs():
    for fn in cached, by_key, at_the_bottom, afterwards:
        print(FunctionLanes(fn, [5_000]).trace.outcome, record(fn, 5_000).outcome, end=" ")
runs()
sys.setrecursionlimit(10**6)
threading.stack_size(2**23)
thread = threading.Thread(target=runs)
thread.start(), thread.join()
print(record(total, 20_000).value, sys.getrecursionlimit())
"""


def test_recursion_through_C_cannot_kill_python_whatever_the_limit(tmp_path):
    (program := tmp_path / "program.py").write_text(THROUGH_C)
    done = subprocess.run([sys.executable, program], capture_output=True, text=True)
    assert done.stdout == "overflowed " * 16 + "200010000 1000000\n"


def recurse_in_finally(n=0):
    try:
        return recurse_in_finally(n + 1)
    finally:
        recurse_in_finally(n + 1)


def loop_in_handler():
    while True:
        try:
            int("x")
        except BaseException:
            continue


@pytest.mark.parametrize("fn", [recurse_in_finally, loop_in_handler, retry_forever])
def test_a_runaway_that_makes_no_steps_is_stopped(fn):
    guard = Guard(0.1)
    guard.call(fn)
    assert guard.stop_reason.kind in ("time", "recursion limit")


def test_a_finally_that_recurses_is_stopped_under_compare():
    assert FunctionLanes(recurse_in_finally, max_steps=5_000).trace.stop_reason.kind == "steps"


def test_the_reason_for_a_stop_is_data_and_a_sentence():
    stopped = record(fib, 20, max_steps=1_500), record(total, 9, max_depth=3), record(total, -1)
    assert [(x.stop_reason.kind, x.stop_reason.fields, x.reason) for x in stopped] == [
        ("steps", {"steps": 1_500}, "The run was stopped at its limit of 1,500 steps."),
        ("stack limit", {"frames": 3}, "The stack limit is 3 frames."),
        ("recursion limit", {}, "Python's recursion limit was reached."),
    ]


def test_a_run_may_be_allowed_to_catch_its_recursion_error():
    def catch_overflow():
        with contextlib.suppress(RecursionError):
            total(-1)
        return "caught"

    guard = Guard()
    guard.stops_on_overflow = False
    guard.call(catch_overflow)
    assert (guard.value, record(catch_overflow).outcome) == ("caught", "overflowed")


def test_a_recording_inside_a_check_has_its_own_steps_and_the_check_continues():
    def power(b, n):
        assert record(total, 3).stack == [1, 2, 3, 4]
        return b * power(b, n - 1) if n else 1

    def endless_power(b, n):
        if n < 3:
            record(total, 3)
        return b * endless_power(b, n + 1)

    assert get_verdict("2.1", power).status == "passed"
    verdict = get_verdict("2.1", endless_power)
    assert verdict.status == "failed" and "endless_power(b, n + 1)" in verdict.details["line"]


def test_a_nested_recording_has_its_own_steps():
    inner_traces = []

    def outer(n):
        inner_traces.append(record(fib, 6))
        return n and fib(2) + outer(n - 1)

    trace = record(outer, 2, watch=[outer, fib])
    assert trace.calls == [
        "outer(2)",
        *["fib(2)", "fib(1)", "fib(0)"],
        "outer(1)",
        *["fib(2)", "fib(1)", "fib(0)"],
        "outer(0)",
    ]
    assert [inner.stack for inner in inner_traces] == [record(fib, 6).stack] * 3


def test_threads_record_the_same_function_independently():
    expected, traces = record(fib, 16), []
    threads = [threading.Thread(target=lambda: traces.append(record(fib, 16))) for _ in range(3)]
    threads.append(threading.Thread(target=fib, args=[22]))
    interval, streams = sys.getswitchinterval(), (sys.stdout, sys.stderr)
    sys.setswitchinterval(1e-4)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
        sys.stdout, sys.stderr = streams
    assert [(x.calls, x.stack, x.ends) for x in traces] == [
        (expected.calls, expected.stack, expected.ends)
    ] * 3
    assert sys.monitoring.get_events(TOOL_ID) == 0


def test_a_debuggers_trace_function_is_left_in_place():
    events = []
    previous = sys.gettrace()
    sys.settrace(lambda frame, event, arg: events.append(frame.f_code.co_name))
    try:
        trace = record(total, 3)
    finally:
        sys.settrace(previous)
    assert (trace.stack, events.count("total")) == ([1, 2, 3, 4], 4)
