"""The diagnosis of a run that overflows or is out of steps."""

import random
import sys
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import compare, lanes, naive, record
from fishcps.rewrite.stacksafe import stacksafe
from fishcps.tracing import trace as trace_module


def get_text(trace):
    return " ".join(repr(trace).split())


def parse_sum(text, index):
    left, index = parse_sum(text, index)
    return left + int(text[index + 1]), index + 2


class Parser:
    def __init__(self, text):
        self.tokens, self.pos = list(text), 0

    def parse_sum(self):
        return [self.parse_term()]

    def parse_term(self):
        self.pos += self.tokens[self.pos] == "("
        return [self.parse_sum()]


def count_reachable(graph, node):
    return 1 + sum(count_reachable(graph, other) for other in graph[node])


def add_alternate(n):
    return 0 if n == 0 else n + add_alternate(n - 2)


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def test_a_left_recursive_function_is_reported_with_its_line():
    trace = record(parse_sum, "1+2", 0)
    assert trace.repeated_call == (0, 1)
    line = parse_sum.__code__.co_firstlineno + 1
    assert f"line {line}: `left, index = parse_sum(text, index)`" in get_text(trace)
    assert "outside the arguments" in get_text(trace) and "@stacksafe" not in get_text(trace)


def test_a_method_repeats_only_once_its_object_stops_changing():
    assert record(Parser("((1").parse_sum).repeated_call == (2, 3)
    text = get_text(trace := record(Parser("(" * 5_000).parse_sum))
    assert trace.repeated_call is None and "again" not in text
    assert f"{len(trace) - 1}).parse_sum()`" in text


@given(st.lists(st.integers(0, 7), min_size=8, max_size=8))
def test_the_first_repeat_in_a_cyclic_graph_matches_a_plain_walk(successors):
    path = [0]
    while path[-1] not in path[:-1]:
        path.append(successors[path[-1]])
    graph = {node: [other] for node, other in enumerate(successors)}
    trace = record(count_reachable, graph, 0, max_steps=20)
    assert trace.repeated_call == (path.index(path[-1]), len(path) - 1)


class Opaque:
    count = 0

    def __repr__(self):
        return "Opaque"


@dataclass
class Box:
    items: list


def increment_last(items):
    items[-1] += 1
    return items


@pytest.mark.parametrize(
    ("start", "advance"),
    [
        (1.5, lambda x: x + 1e-12),
        ("a" * 400 + "b", lambda text: text[:400] + chr(ord(text[-1]) + 1)),
        (10**100, lambda n: n + sys.hash_info.modulus),
        ([0] * 500, increment_last),
        ([0], increment_last),
        (Box([0] * 500), lambda box: increment_last(box.items) and box),
        (Opaque(), lambda value: setattr(value, "count", value.count + 1) or value),
        (iter(range(100)), lambda items: (next(items), items)[1]),
        (random.Random(0), lambda generator: (generator.random(), generator)[1]),
        (lambda: 0, lambda previous: lambda: previous() + 1),
    ],
)
def test_arguments_that_only_look_equal_are_not_a_repeat(start, advance):
    def recurse(value):
        return [recurse(advance(value))]

    trace = record(recurse, start, max_steps=20)
    assert trace.outcome == "out of steps" and trace.repeated_call is None
    assert "with equal arguments" not in get_text(trace)


def test_equal_values_of_different_types_are_not_a_repeat():
    def recurse(value):
        return recurse({int: True, bool: 1.0, float: 1.0}[type(value)])

    assert record(recurse, 1, max_steps=20).repeated_call == (2, 3)


def test_a_cycle_in_large_data_is_reported_as_possible():
    graph = {node: [(node + 1) % 50] for node in range(50)}
    trace = record(count_reachable, graph, 0, max_steps=200)
    assert trace.repeated_call is None
    assert "seems to be called again at step 51" in get_text(trace)


def test_a_call_that_has_returned_or_has_another_continuation_is_not_a_repeat():
    assert record(fib, 30, max_steps=500).repeated_call is None
    for trace in lanes(3, 3, max_steps=150).values():
        assert trace.repeated_call is None and "again" not in get_text(trace)


def test_a_missed_base_case_shows_the_first_and_last_calls():
    text = get_text(record(add_alternate, 3, max_depth=10))
    assert "reached 10 frames" in text and "@stacksafe" in text and "@tailrec" not in text
    calls = ["…" if n is None else f"`add_alternate({n})`" for n in (3, 1, -1, None, -11, -13, -15)]
    assert ", ".join(calls) in text


def test_tail_calls_are_advised_to_become_a_loop():
    assert "use a loop" in get_text(record(is_even, 5_001))


@pytest.mark.parametrize("call", [(naive.B, 4, 2), (fib, 40)])
def test_a_shallow_run_is_slow_and_not_deep(call):
    text = get_text(record(*call, max_steps=2_000))
    assert "slow rather than deep" in text and "@functools.cache" in text
    assert "@stacksafe" not in text


def test_an_overflow_in_an_unwatched_function_suggests_watch():
    assert "`watch=`" in get_text(record(lambda: add_alternate(1)))


@stacksafe
def count_down(n):
    return 0 if n == 0 else 1 + count_down(n - 1)


def test_deep_pending_work_on_the_heap_is_not_called_slow():
    text = get_text(record(count_down, -1, max_steps=2_000))
    assert "heap reached 1,999 blocks" in text and "slow" not in text


def test_the_lanes_of_a_stacksafe_function_show_its_paused_generators():
    traces = compare(count_down, 3).traces
    assert traces["naive"].stack == [1] * 4
    assert traces["naive"].heap == traces["trampolined"].heap == [0, 1, 2, 3]
    assert compare(lambda: 1 + count_down(3)).traces["naive"].stack == [1, 2, 2, 2, 2]


def test_a_run_that_returns_or_raises_is_not_diagnosed(monkeypatch):
    monkeypatch.setattr(trace_module, "diagnose_trace", None)
    for trace in record(fib, 5), record(fib, "5"):
        assert trace.repeated_call is None and "\n" not in f"{trace!r}"


def test_the_widget_names_a_repeat_as_text_and_has_a_button_for_it():
    html = compare(parse_sum, "<b>", 0, max_depth=12, max_steps=100).serialize()["html"]
    assert "again with equal arguments at step 2" in html and 'data-seek="1"' in html
    assert "&lt;b&gt;" in html and "'<b>" not in html


def test_the_widget_says_that_a_deep_run_is_finite():
    html = compare(add_alternate, 4_000).serialize()["html"]
    assert "finite: it needs 2,001 frames" in html and "@stacksafe" in html
    assert "finite" not in compare(add_alternate, 4).serialize()["html"]
