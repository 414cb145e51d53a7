"""Labels of calls, waiting frames and continuations."""

from collections import Counter

import numpy
import pytest

from fishcps import record
from fishcps.tracing.labels import split_around_hole
from fishcps.tracing.recorder import Recorder, create_code_filter
from tests.rewrite.derive.programs import define
from tests.tracing.helpers import fib, fib_k, get_labels, get_pending_work


def test_frames_and_closures_hold_the_same_work():
    direct = record(fib, 6)
    in_cps = Recorder(create_code_filter(fib_k), aliases={"fib_k": "fib"}).run(
        fib_k, 6, lambda v: v
    )
    assert all(
        get_pending_work(direct, i) == get_pending_work(in_cps, i) for i in range(len(direct))
    )
    assert get_pending_work(direct, direct.calls.index("fib(0)")) == [
        *("□ + fib(4)", "□ + fib(3)", "□ + fib(2)", "□ + fib(1)", "1 + □")
    ]


def test_labels_evaluate_plain_lookups_and_call_no_method():
    class LoggingList(list):
        def __getitem__(self, index):
            requested.append(index)
            return super().__getitem__(index)

    def walk(xs, i):
        return 0 if i == 2 else walk(xs, i + 1) + xs[i] + len(xs[i + 1 :])

    requested = []
    assert get_pending_work(record(walk, [7, 8], 0), 2) == ["□ + 7 + len([8])", "□ + 8 + len([])"]
    assert record(walk, [7], 0).outcome == "raised"
    assert record(walk, LoggingList([7, 8]), 0).value == 16 and len(requested) == 4


def test_a_comprehensions_own_variable_keeps_its_name():
    def trees(n):
        return sum(trees(i) * trees(n - 1 - i) for i in range(n)) or 1

    assert all("for i in" in b.label for b in record(trees, 3).blocks if " for " in b.label)


def test_only_equal_calls_share_a_label():
    class Leaf:
        pass

    def each(items):
        return [visit_item(item) for item in items]

    def visit_item(item):
        pass

    long = list(range(100))
    items = [1, True, 1.0, Leaf(), Leaf(), long, [*long[:-1], 0], "x" * 999, "x" * 998 + "y"]
    trace = record(each, [*items, 1, [1, (2,)], [1, (2,)], items[3]], watch=visit_item)
    assert len(set(trace.call_labels)) == len(items) + 1


def test_a_label_shows_an_argument_as_it_was():
    def fill(grid, n):
        grid[0].append(n)
        return n and fill(grid, n - 1)

    assert record(fill, [[]], 2).calls == ["fill([[]], 2)", "fill([[2]], 1)", "fill([[2, 1]], 0)"]


def test_a_truncated_label_has_a_full_text():
    def distance(a, b, *rest, cost=1, **options):
        pass

    text = "the quick brown fox jumps over"
    [call] = record(distance, text, [*range(20)], 7, cost=2, fast=True).call_labels
    assert call.full == f"distance({text!r}, {[*range(20)]}, 7, cost=2, fast=True)"
    assert "…" in call.text and call.name == "distance"


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ("return OPS[op](f(0), f(n - 2))", "OPS['+'](□, f(0))"),
        ("return minus ** f(0)", "(-2) ** □"),
        ("return minus * f(0) - (n - 5)", "-2 * □ - -3"),
        ("return f'{{{f(0):>3}}} {n}'", "f'{{{□:>3}}} {2}'"),
        ("return (n := f(0)) + n", "(n := □) + n"),
        ("return f(0) + len('□{0}')", "□ + len('□{0}')"),
        ("return sum(map(f, [0]))", "return sum(… □ …)"),
        ("a, b = f(0), 1", "a, b = (□, 1); …"),
        ("n += f(0)", "n += □; …"),
        ("for x in [f(0)]: pass", "for x in [□]: …"),
        ("f(0); print; f(n - 2)", "□; …; f(0)"),
        ("f(0); n -= 2; f(n)", "□; …"),
        ("f(0)", "□; return None"),
    ],
)
def test_the_label_of_a_waiting_frame(body, label):
    text = f"OPS = {{'+': max}}\ndef f(n, op='+', minus=-2):\n if not n: return 1\n {body}"
    assert get_pending_work(record(define(text)["f"], 2), 1) == [label]


def test_nested_labels_get_the_parentheses_that_they_need():
    def f(n):
        return 1 if n == 0 else n * f(n - 1) if n % 3 else max(f(n - 1), 0) - 1

    trace = record(f, 5)
    left, right = split_around_hole(block.waiting for block in trace.pile(trace.stack_top[-1]))
    assert left + "1" + right == "5 * (4 * (max(2 * (1 * 1), 0) - 1))"
    assert eval(left + "1" + right) == trace.value


def test_names_are_shown_as_written():
    def top_k(xs, k):
        return [] if k == 0 else [max(xs), *top_k(xs[1:], k - 1)]

    trace = record(top_k, [3, 2], k=2)
    assert trace.calls == ["top_k([3, 2], 2)", "top_k([2], 1)", "top_k([], 0)"]
    assert get_pending_work(record(fib_k, 3, str), 1) == ["□ + fib_k(1)"]


def test_division_and_remainder_are_evaluated():
    def halve(xs, n):
        return halve(xs[: n // 2], n // 2) + halve(xs[n // 2 :], n % 2) if n > 1 else xs

    trace = record(halve, [1, 2, 3], 3)
    assert get_labels(trace, trace.stack_top[1]) == ["□ + halve([2, 3], 1)"]


def test_a_cached_result_is_shown():
    namespace = define("""
from functools import cache
@cache
def paths(a, b): return paths(a - 1, b) + paths(a, b - 1) if a and b else 1
@cache
def steps(n): return steps(n - 1) + steps(n - 2) if n > 1 else 1
""")
    namespace["paths"](2, 2), namespace["steps"](1)
    paths, steps = record(namespace["paths"], 3, 2), record(namespace["steps"], 2)
    assert get_labels(paths, paths.stack_top[-1]) == ["6 + □", "3 + □"]
    assert get_labels(steps, steps.stack_top[-1]) == ["1 + □"]


def test_a_loop_never_shows_a_result_of_an_earlier_iteration():
    f = define("""
from functools import cache
@cache
def f(n):
    for i in (1, 2) if n == 0 else ():
        total = f(i) + f(10 * i)
    return n
""")["f"]
    f(2)
    trace = record(f, 0)
    assert get_labels(trace, trace.stack_top[-1]) == ["total = 2 + □; …"]


def test_a_generator_expression_has_a_readable_name():
    def leaves(tree):
        return sum([leaves(x) for x in tree]) + sum(leaves(x) for x in tree) if tree else 1

    trace = Recorder(lambda code: code.co_filename == __file__).run(leaves, ((),))
    assert set(trace.calls) - {"[… for …]"} == {"leaves(((),))", "leaves(())", "(… for …)"}


def test_a_repr_with_side_effects_is_not_called():
    class Counts:
        def __init__(self):
            self.shown = 0

        def __repr__(self):
            self.shown += 1
            return "counts"

    trace = record(lambda counts: counts.shown, Counts())
    assert (trace.name, trace.value) == ("λ(Counts(0))", 0)


def visit(value):
    pass


def test_objects_are_shown_by_their_repr_or_their_fields():
    class Tree:
        def __init__(self, *children):
            self.children = children

        def __repr__(self):
            return f"T{self.children}"

    class Endless:
        def __repr__(self):
            while True:
                pass

    deep = Tree()
    for _ in range(10**4):
        deep = Tree(deep)
    values = Tree(Tree()), deep, Endless(), numpy.int64(3), Counter("aab"), set(), numpy.eye(2)
    assert record(lambda value: [visit(x) for x in value], values, watch=visit).calls == [
        *("visit(T(T(),))", "visit(Tree((Tree((…,)),)))", "visit(Endless())", "visit(3)"),
        *("visit(Counter({'a': 2, …}))", "visit(set())", "visit([[1.0, 0.0], [0.0, 1.0]])"),
    ]


def test_a_rebound_argument_is_shown_with_its_new_value():
    def count(n):
        if n == 0:
            return 0
        n, step = n - 1, 10 * n
        return count(n) + n + count(0) * step

    trace = record(lambda: [count(2), count(2)], watch=count)
    second_run = trace.calls.index("count(2)", 1)
    for first_step in 0, second_run:
        assert get_pending_work(trace, first_step + 1) == ["□ + 1 + count(0) * 20"]


def test_equal_calls_show_their_own_earlier_results():
    results = iter(range(100))

    def draw(n):
        return draw(0) + draw(0) if n else next(results)

    trace = record(lambda: [draw(1), draw(1), draw(1)], watch=draw)
    assert [get_pending_work(trace, step) for step in (2, 5, 8)] == [
        ["0 + □"],
        ["2 + □"],
        ["4 + □"],
    ]
