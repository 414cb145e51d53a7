"""@stacksafe: each kind of recursion at depth, errors, reports and refusals."""

import gc
import inspect
import re
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from textwrap import dedent

import pytest

from fishcps import StackUseWarning, compare, record, stacksafe, tailrec
from fishcps.analysis.syntax import SourceError
from fishcps.rewrite import stacksafe_runtime
from tests.rewrite.derive.programs import define

pytestmark = pytest.mark.filterwarnings("error::fishcps.StackUseWarning")

# The body of f(n) for n > 0. Each returns n.
FUNCTION_BODIES = [
    "return 1 + f(n - 1)",
    "return 1 + {'f': f}['f'](n=n - 1)",
    "return 1 + getattr(sys, 'missing', f)(*[n - 1])",
    "try: return 1 + f(n - 1)\nfinally: pass",
    "try: raise KeyError\nexcept KeyError as e:\n e.__context__ = None\n return 1 + f(n - 1)",
    "try: pass\nfinally: m = f(n - 1)\nreturn m + 1",
    "with nullcontext(): return 1 + f(n - 1)",
    "while True:\n for m in [f(n - 1)]: return m + 1",
    "match n:\n case _ if (m := f(n - 1)) >= 0: return m + 1",
    "return 1 + [f(m) for m in [n - 1]][0]",
    "return 1 + {0: f(m) for m in [n - 1]}[0]",
    "return 1 + {f(m) for m in [n - 1]}.pop()",
    "[m for _ in 'a' if (m := f(n - 1))]\nreturn m + 1",
    "return sum((f(m) for m in [n - 1]), 1)",
    "return 1 + max((f(m) for m in [n - 1]), default=0)",
    "return n * all(f(m) == m for m in [n - 1])",
    "return 1 + next(f(m) for m in [n - 1])",
    "return 1 + int(''.join(str(f(m)) for m in [n - 1]))",
    "out = []\nout.extend(f(m) for m in [n - 1])\nreturn out[0] + 1",
]
OTHER_PROGRAMS = [
    "@cache\n@stacksafe\ndef f(n): return n and 1 + f(n - 1)",
    "@stacksafe\n@lru_cache(2)\ndef f(n): return n and 1 + f(n - 1)",
    "@stacksafe\ndef f(n): return n and 1 + pow(n - 1)\n@stacksafe\ndef pow(n): return f(n)",
    "def f(n):\n @stacksafe\n def go(m): return m < n and 1 + go(m + 1)\n return go(0)",
    """
    class Base:
        @stacksafe
        def get(self, n): return n and 1 + self.__step(n)
        @classmethod
        @stacksafe
        def __step(cls, n): return cls.create(n - 1)
        @stacksafe
        @staticmethod
        def create(n): return Child().get(n)
    class Child(Base):
        @stacksafe
        def get(self, n): return super().get(n)
    f = Child().get
    """,
    """
    def logged(fn):
        @stacksafe
        @wraps(fn)
        def wrapper(*args): return fn(*args)
        return wrapper
    @logged
    @stacksafe
    def f(n): return n and 1 + f(n - 1)
    """,
    "@stacksafe\ndef g(n):\n if n: yield from g(n - 1); yield 1\ndef f(n): return sum(g(n))",
    """
    @stacksafe
    def g(n):
        if not n: yield 0; return
        for m in g(n - 1): yield m + 1
    def f(n): return next(g(n))
    """,
    """
    @stacksafe
    def g(n):
        if not n: yield 0; return
        yield from (m + 1 for m in g(n - 1))
    def f(n): return next(g(n))
    """,
    """
    class Chain:
        def __init__(self, length): self.length = length
        @stacksafe
        def __iter__(self):
            if self.length:
                yield from Chain(self.length - 1)
                yield 1
    def f(n): return sum(Chain(n))
    """,
]
PROGRAMS = [
    "@stacksafe\ndef f(n):\n if not n: return 0\n " + body.replace("\n", "\n ")
    for body in FUNCTION_BODIES
] + OTHER_PROGRAMS
IMPORTS = "import sys\nfrom contextlib import nullcontext\nfrom functools import *\n"


def load_function(text):
    return define(IMPORTS + dedent(text), stacksafe=stacksafe)["f"]


@stacksafe
def total(n):
    """Add the numbers up to n."""
    if n == 0:
        return 0
    return n + total(n - 1)


@stacksafe
def descend(n, action, log):
    try:
        return descend(n - 1, action, log) if n else action()
    finally:
        log.append(n)


@stacksafe
def count_up(n, log):
    try:
        if n:
            yield from count_up(n - 1, log)
        yield n
    finally:
        log.append(n)


@pytest.mark.parametrize("depth", [3_000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("text", PROGRAMS)
def test_each_kind_of_recursion_passes_the_recursion_limit(text, depth):
    assert load_function(text)(depth) == depth


def test_the_function_keeps_its_metadata_and_shows_its_source():
    assert (total.__name__, total.__doc__) == ("total", "Add the numbers up to n.")
    assert str(inspect.signature(total)) == "(n)" and stacksafe(total) is total
    assert total.source.endswith("    return n + (yield call(total)(n - 1))\n")
    assert "yield call(count_up)(n - 1, log)" in count_up.source
    with pytest.raises(TypeError, match=r"^total\(\) missing 1 required"):
        total()


def test_a_generator_is_lazy_and_is_closed_from_the_inside():
    items = count_up(3_000, log := [])
    assert inspect.isgenerator(items) and list(islice(items, 3)) == [0, 1, 2] and log == [0, 1]
    del items
    assert log == list(range(3_001))


def test_an_item_costs_the_same_at_any_depth():
    def count_events(depth):
        next(items := count_up(depth, []))
        events = []
        sys.setprofile(lambda *event: events.append(event))
        next(items)
        sys.setprofile(None)
        return len(events)

    assert count_events(10) == count_events(900)


def test_results_and_items_can_be_generators_and_tuples():
    f = load_function("@stacksafe\ndef f(n, x): return f(n - 1, x) if n else x")
    g = load_function("@stacksafe\ndef f(n, x): yield from f(n - 1, x) if n else [x]; yield x")
    for value in (x for x in "a"), (1,), count_up(1, []):
        assert f(2, value) is value and list(g(0, value)) == [value, value]


def test_sum_rounds_as_python_does():
    f = load_function("@stacksafe\ndef f(x): return sum(f(y) for y in x) if type(x) is list else x")
    assert f([0.1] * 10) == sum([0.1] * 10) == 1.0


def test_a_cache_is_shared_with_ordinary_calls_and_keeps_its_size():
    calls = []

    @lru_cache(maxsize=3)
    @stacksafe
    def fib(n):
        calls.append(n)
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    assert (fib(30), fib(29), len(calls), fib.cache_info().currsize) == (832040, 514229, 31, 3)


def test_an_ordinary_result_is_freed_at_once():
    log = []

    @stacksafe
    def f():
        for _ in count_up.__wrapped__(0, log):
            break
        return log[:]

    assert f() == [0]


def test_a_traceback_is_short_and_names_the_lines():
    with pytest.raises(ZeroDivisionError) as caught:
        descend(5_000, lambda: 1 / 0, log := [])
    entries = traceback.extract_tb(caught.value.__traceback__)
    lines = [entry.line for entry in entries if entry.name == "descend"]
    assert lines == ["return descend(n - 1, action, log) if n else action()"] * 20
    assert len(entries) == 24 and entries[-1].name == "<lambda>" and log == list(range(5_001))


@pytest.mark.parametrize(
    "text",
    [
        "@stacksafe\ndef f(): return f()",
        "@stacksafe\ndef f(): return sum(f() for _ in 'a')",
        "@stacksafe\ndef g(): yield from g()\ndef f(): next(g())",
        "@stacksafe\ndef g():\n for x in g(): yield x\ndef f(): next(g())",
    ],
)
def test_infinite_recursion_is_stopped(text, monkeypatch):
    monkeypatch.setattr(stacksafe_runtime, "MAX_STEPS", 5_000)
    thresholds = gc.get_threshold()
    with pytest.raises(RecursionError, match="depth of 5,0.*base case"):
        load_function(text)()
    assert gc.get_threshold() == thresholds


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_an_interrupt_at_any_moment_reaches_the_caller_and_runs_the_cleanup():
    @stacksafe
    def spin(n):
        return sum(spin(n - 1) + total(3) for _ in range(9)) if n else 0

    @stacksafe
    def spin_until_interrupted():
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        return spin(5)

    gc.disable()  # Python ignores an interrupt that arrives in a finalizer or a GC callback
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(200):
            with pytest.raises(KeyboardInterrupt):
                descend(5, spin_until_interrupted, log := [])
            assert log == [0, 1, 2, 3, 4, 5] and total(3) == 6
    finally:
        signal.signal(signal.SIGALRM, previous)
        gc.enable()


def test_threads_do_not_share_state():
    @cache
    @stacksafe
    def count(key, n):
        return n and key + count(key, n - 1)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, [1, 2, 3], [5_000] * 3)) == [5_000, 10_000, 15_000]


@pytest.mark.parametrize(
    "line",
    [
        "return 1 + (lambda: f(n - 1))()",
        "return 1 + sum(map(f, [n - 1]))",
        "items = (f(m) for m in [n - 1]); return 1 + sum(items)",
    ],
)
def test_a_call_that_stays_on_the_stack_is_right_and_reported(line):
    f = load_function(f"@stacksafe\ndef f(n):\n if not n: return 0\n {line}")
    with pytest.warns(StackUseWarning, match="`f` uses the call stack") as caught:
        assert f(200) == 200
    assert {warning.lineno for warning in caught} == {7}


def test_an_undecorated_inner_recursion_is_reported():
    with pytest.warns(StackUseWarning, match="inner function `go`"):
        f = load_function(
            "@stacksafe\ndef f(n):\n def go(m): return m and go(m - 1)\n return go(n)"
        )
    assert f(5) == 0


def test_a_rebound_name_is_called_as_it_is_now():
    f = load_function("@stacksafe\ndef f(n): return 1 + f(n - 1)")
    f.__wrapped__.__globals__["f"] = abs
    assert f(-5) == 7


def test_what_cannot_be_preserved_is_refused_by_name():
    with pytest.raises(SourceError, match="`locals`"):
        load_function("@stacksafe\ndef f(n): return locals()")
    with pytest.raises(SourceError, match="`async def`"):
        load_function("@stacksafe\nasync def f(n): await f(n)")
    with pytest.raises(SourceError, match="only one of"):
        stacksafe(define("@tailrec\ndef f(n): return f(n)", tailrec=tailrec)["f"])
    for value in lambda: 0, abs, int, 5:
        with pytest.raises(TypeError, match="made by `def`"):
            stacksafe(value)


def test_the_examples_in_the_manual_run(capsys):
    text = (Path(__file__).parents[3] / "docs" / "stacksafe.md").read_text("utf-8")
    define("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)))
    assert f"```text\n{capsys.readouterr().out.strip()}\n```" in text


def test_record_and_compare_show_the_waiting_calls_on_the_heap():
    f = load_function("@stacksafe\ndef f(n): return 0 if n == 0 else n + f(n - 1)")
    trace = record(f, 3)
    assert (trace.value, trace.stack, trace.heap) == (6, [1, 1, 1, 1], [0, 1, 2, 3])
    assert [block.label for block in trace.pile(trace.heap_top[2])] == ["3 + □", "2 + □"]
    assert compare(f, 3).traces["naive"].heap == [0, 1, 2, 3]


def test_the_cps_lane_of_a_generator_expression_is_that_of_the_original():
    text = "def f(tree): return 1 + sum(f(child) for child in tree)"
    plain, decorated = (
        compare(load_function(prefix + text), [[[], []], []]).traces["cps"].stack
        for prefix in ("", "@stacksafe\n")
    )
    assert decorated == plain
