"""The recorder, against functions that measure their own stack."""

import ast
import contextlib
import functools
import re
import sys
from itertools import takewhile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import lanes, naive, record
from fishcps.support.formatting import format_short_repr
from tests.rewrite.derive.programs import define
from tests.tracing.helpers import fib_k, get_pending_work, total


def test_frames_agree_with_a_function_that_counts_its_own():
    depths = []

    def helper(n):
        return 1 + walk(n - 1)

    def walk(n):
        frame, depth = sys._getframe(), 0
        while frame:
            frame, depth = frame.f_back, depth + 1
        depths.append(depth)
        return 0 if n <= 0 else helper(n) + sum(walk(m) for m in range(n - 2))

    trace = record(walk, 6)
    assert trace.stack == [depth - depths[0] + 1 for depth in depths]


def test_a_continuation_is_found_by_its_use_and_not_by_its_name():
    def count(n, then):
        return then(0) if n == 0 else count(n - 1, lambda v: then(v + 1))

    def choose(n, k):
        return 1 if k in (0, n) else choose(n - 1, k - 1) + choose(n - 1, k)

    assert record(count, 3, str).heap == [0, 1, 2, 3]
    trace = record(choose, 3, 1)
    assert (trace.name, max(trace.heap)) == ("choose(3, 1)", 0)


def test_a_call_in_try_is_no_tail_call_with_or_without_source():
    text = "def f(n):\n  if n > 2: return f(n - 1)\n  try: return n and f(n - 1)\n  finally: pass"
    namespace = {}
    exec(text, namespace)

    def f(n):
        if n > 2:
            return f(n - 1)
        try:
            return n and f(n - 1)
        finally:
            pass

    assert record(f, 4).tail == record(namespace["f"], 4).tail == [0, 1, 2, 2, 2]


def test_decorated_functions_methods_and_mutual_recursion():
    @functools.cache
    def cached(n):
        return n if n < 2 else cached(n - 1) + cached(n - 2)

    class Counter:
        def down(self, n):
            return n and self.down(n - 1)

    even = lambda n: n == 0 or odd(n - 1)
    odd = lambda n: n != 0 and even(n - 1)
    assert len(record(cached, 20)) == 21
    assert record(Counter().down, 2).stack == [1, 2, 3]
    assert record(even, 4).stack == [1, 3, 5]
    assert record(even, 4, watch=[even, odd]).tail == [0, 1, 2, 3, 4]


def test_an_exception_keeps_the_partial_trace():
    def fails(n):
        return 1 / n + fails(n - 1)

    trace = record(fails, 2)
    assert (trace.outcome, len(trace), trace.returns) == ("raised", 3, [])
    assert isinstance(trace.error, ZeroDivisionError)
    assert record(sys.exit).outcome == "raised"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: record(total(3)), "must be a function"),
        (lambda: record(total, 3, max_steps=-1), "max_steps must be 0 or more"),
        (lambda: record(total, 3, max_steps=10**9), "at most 1,000,000"),
        (lambda: lanes(1, 1, only=["fast"]), "choose lanes from"),
        (lambda: lanes(1.5, 1), "m must be an integer"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_the_call_tree_agrees_with_a_function_that_keeps_its_own():
    steps, below = [], [-1]

    def walk(n):
        step = len(steps)
        steps.append({"caller": below[-1], "n": n})
        below.append(step)
        value = n + sum(walk(m) for m in range(n))
        steps[below.pop()].update(end=len(steps) - 1, value=str(value))
        return value

    trace = record(walk, 4)
    assert steps == [
        {"caller": trace.callers[i], "n": step["n"], "end": trace.ends[i], "value": result.text}
        for i, step in enumerate(steps)
        if (result := trace.result(i))
    ]
    assert len(set(trace.call_labels)) == len({step["n"] for step in steps})
    location = trace.place(1)
    assert ast.unparse(location.find_enclosing_nodes()[0]) == "walk(m)" and "walk(m)" in str(
        location
    )


def test_the_continuation_is_declared_or_detected():
    def subsets(xs, k):
        return subsets(xs[1:], k) + subsets(xs[1:], [*k, ("x", xs[0])]) if xs else [k]

    def leaves(tree, k):
        return [leaves(x, k) for x in tree] if type(tree) is list else k(tree)

    def step(n, todo):
        todo.append(n)

    def step_k(n, k):
        k.append(("add", n))

    def loop(fn):
        todo = []
        return [fn(n, todo) for n in range(3)]

    for trace in record(subsets, [1], [7]), record(leaves, [[1]], lambda v: v, k=None):
        assert not any(trace.heap)
    assert record(subsets, [1], [7]).name == "subsets([1], [7])"
    assert record(loop, step, watch=step).heap == [0, 0, 0]
    assert record(loop, step, watch=step, k="todo").heap == [0, 1, 2]
    assert get_pending_work(record(loop, step_k, watch=step_k), 2) == ["add(0)", "add(1)"]
    assert record(fib_k, 3, str, k=None).heap == [0] * 5
    with pytest.raises(ValueError, match="k must name a parameter"):
        record(total, 3, k="cont")


def drive(generator):
    waiting, send, value = [generator], type(generator).send, None
    while waiting:
        try:
            waiting.append(send(waiting[-1], value))
            send, value = type(generator).send, None
        except StopIteration as end:
            waiting.pop()
            send, value = type(generator).send, end.value
        except KeyError as error:
            waiting.pop()
            send, value = type(generator).throw, error
    return value


def test_paused_generators_are_the_heap():
    def B(m, n):
        if m == 0:
            return n + 1
        if n == 0:
            return (yield B(m - 1, 1))
        return (yield B(m - 1, (yield B(m, n - 1))))

    direct, driven = record(naive.B, 2, 2), record(drive, B(2, 2), watch=B)
    assert (driven.calls, driven.value, set(driven.stack)) == (direct.calls, 7, {1})
    assert driven.heap == [frames - 1 for frames in direct.stack]
    assert get_pending_work(driven, 3) == ["yield B(1, □)", "yield B(1, □)", "return □"]


def test_a_generator_that_an_exception_has_ended_is_not_paused():
    def failing(n):
        if n == 0:
            raise KeyError
        yield failing(n - 1)

    def twice():
        for _ in range(2):
            with contextlib.suppress(KeyError):
                yield failing(1)

    assert record(drive, twice(), watch=[twice, failing]).heap == [0, 1, 2, 1, 2]


def test_the_examples_in_the_manual_run():
    page = (Path(__file__).parents[2] / "docs" / "recording.md").read_text(encoding="utf-8")
    namespace = define("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    assert namespace["runs"]["naive"].value == 7


@given(st.lists(st.sampled_from([0, 1, True, 1.0, -5, 10**70, "a", None, (1,)]), min_size=1))
def test_repeated_calls_are_logged_like_first_calls(values):
    expected = []

    def walk(depth, value):
        expected.append((f"walk({depth}, {format_short_repr(value)})", depth + 1, value))
        for item in values[: 3 * (depth < 2)]:
            walk(depth + 1, item)
        return value

    trace = record(walk, 0, 0)
    assert list(zip(trace.calls, trace.stack, strict=True)) == [entry[:2] for entry in expected]
    assert [trace.result(step).text for step in range(len(trace))] == [
        format_short_repr(value) for _, _, value in expected
    ]


@given(st.lists(st.sampled_from([0, 1, True, 1.0, 10**70, "a", None, (1,), ()]), min_size=1))
def test_an_only_argument_is_never_confused_with_an_equal_one(values):
    remaining = values[:0:-1]

    def walk(value):
        return remaining and walk(remaining.pop())

    assert record(walk, values[0]).calls == [f"walk({format_short_repr(x)})" for x in values]


@given(st.integers(0, 12), st.integers(0, 300))
def test_a_run_stops_at_the_first_step_past_a_limit(max_depth, max_steps):
    depths = []

    def fib(n, depth):
        depths.append(depth)
        return n if n < 2 else fib(n - 2, depth + 1) + fib(n - 1, depth + 1)

    fib(10, 1)
    expected = list(takewhile(lambda depth: depth <= max_depth, depths[:max_steps]))
    assert record(fib, 10, 1, max_depth=max_depth, max_steps=max_steps).stack == expected


def test_every_step_before_an_overflow_has_its_continuation():
    def total_k(n, k):
        return total_k(n - 1, lambda v: k(n + v))

    trace = record(total_k, 0, str)
    assert (trace.outcome, trace.heap) == ("overflowed", list(range(len(trace))))
