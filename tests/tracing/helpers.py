"""Functions to record, and readers of a trace, for the tests of `fishcps.tracing`."""

import tomllib
from pathlib import Path
from textwrap import dedent

from tests.rewrite.derive.programs import define

DATA = Path(__file__).parents[1] / "data"


EVERYDAY = {
    name: case
    for file in ("everyday.toml", "one_run_kinds.toml")
    for name, case in tomllib.loads((DATA / file).read_text(encoding="utf-8")).items()
}


def define_cell(text):
    return define(dedent(text))


def define_f(text):
    return define_cell(text)["f"]


def check_lanes(run):
    """Return the naive lane, after checking that the others hold the same work at every step."""
    lanes = run.get_lanes()
    assert list(lanes) == ["naive", "cps", "trampolined", "defunc"]
    naive = lanes.pop("naive")
    for trace in lanes.values():
        assert (trace.calls, trace.outcome, trace.reason) == (
            naive.calls,
            naive.outcome,
            naive.reason,
        )
        assert trace.value is naive.value
        for step, top in enumerate(naive.stack_top):
            frames = [block.label for block in naive.pile(top) if not naive.is_tail(block)]
            assert [block.label for block in trace.pile(trace.heap_top[step])] == frames
    assert set(lanes["trampolined"].stack) == set(lanes["defunc"].stack) == {1}
    return naive


def total(n):
    return 0 if n == 0 else n + total(n - 1)


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def fib_k(n, k):
    return k(n) if n < 2 else fib_k(n - 1, lambda a: fib_k(n - 2, lambda b: k(a + b)))


def get_labels(trace, top):
    return [block.label for block in trace.pile(top)]


def get_pending_work(trace, step):
    frames = [b.label for b in trace.pile(trace.stack_top[step]) if not trace.is_tail(b)]
    return frames + get_labels(trace, trace.heap_top[step])
