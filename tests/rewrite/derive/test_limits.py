"""Recursion depth, output size, nesting limits and budgets."""

from itertools import islice

import pytest

from fishcps import OutOfSteps, derive
from fishcps.analysis.syntax import MAX_NESTING
from fishcps.rewrite.derive import CannotDerive, runtime
from fishcps.support import resource_limits
from tests.rewrite.derive.classics import ackermann, fib
from tests.rewrite.derive.programs import define, define_function

DEEP_RECURSION = {
    "plain": "def f(n): return 1 + f(n - 1) if n else 0",
    "through a join": "def f(n):\n x = f(n - 1) if n else -1\n x += 1\n return x",
    "with a closure": "def f(n): return (lambda x: x + n - n + 1)(f(n - 1)) if n else 0",
    "in a loop": "def f(n):\n for _ in range(bool(n)):\n  return 1 + f(n - 1)\n return 0",
    "mutual": "def f(n): return 1 + g(n - 1) if n else 0\ndef g(n): return 1 + f(n - 1)",
    "a helper": "def f(n):\n def go(i): return 1 + go(i - 1) if i else 0\n return go(n)",
    "methods": "class K:\n def f(self, n): return self.g(n)\n"
    " def g(self, n): return 1 + self.g(n - 1) if n else 0\nf = K().f",
    "through a class that inherits": "class A:\n def f(s, n): return s.g(n - 1) if n else 0\n"
    "class B(A):\n def g(s, n): return 1 + B.f(s, n)\nf = B().f",
    "named like a dict's method": "class K:\n def get(s, n):\n  s.up = {}\n  s.up = s\n"
    "  return 1 + s.up.get(n - 1) if n else 0\nf = K().get",
    "separate frame": "def f(n):\n x = f(n - 1) if n else -1\n return (lambda: x + 1)()",
}


@pytest.mark.parametrize("text", DEEP_RECURSION.values(), ids=DEEP_RECURSION)
def test_recursion_deeper_than_the_stack(text):
    forms = derive(define_function(text))
    assert forms.trampolined(10_000) == forms.defunc(10_000) == 10_000
    with pytest.raises(RecursionError):
        forms.cps(10_000)


BODY_GENERATORS = {
    "ifs": lambda n: " x = 0\n" + " if n % 2:\n  x += f(n - 1)\n" * n + " return x",
    "statements": lambda n: " x = 0\n" + " x += f(n - 1)\n" * n + " return x",
    "conditionals": lambda n: " return " + " + ".join(["(f(n - 1) if n % 2 else 1)"] * n),
    "arguments": lambda n: f" return sum([{'f(n - 1), ' * n}])",
    "ors": lambda n: " x = " + " or ".join(["f(n - 1)"] * n) + "\n print(end='')\n return x",
}


@pytest.mark.parametrize("body", BODY_GENERATORS.values(), ids=BODY_GENERATORS)
def test_output_grows_linearly(body):
    sizes = []
    for calls in 20, 60:
        fn = define_function(f"def f(n):\n if n == 0:\n  return 1\n{body(calls)}")
        forms = derive(fn).forms
        assert [form(1) for form in forms] == [fn(1)] * 3
        sizes.append([len(form.source) for form in forms])
    assert all(large < 3.6 * small for small, large in zip(*sizes, strict=True))


@pytest.mark.parametrize("style", ["trampolined", "defunc"])
def test_no_base_case_runs_out_of_steps_memory_or_time(style, monkeypatch):
    def run(text, argument, **budget):
        getattr(derive(define_function(text), **budget), style)(argument)

    with pytest.raises(OutOfSteps, match="base case"):
        run("def f(n): return 1 + f(n + 1)", 0, max_steps=1000)
    monkeypatch.setattr(resource_limits, "MAX_MEGABYTES", 20)
    with pytest.raises(OutOfSteps, match="20 MB of memory"):
        run("def f(xs): return f(xs + [0]) + xs", [])
    with pytest.raises(OutOfSteps, match="20 MB of memory"):  # the base case is at 1 GB
        run("def f(s): return len(s) < 2**30 and f(s + s)", "x")
    monkeypatch.setattr(runtime, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(OutOfSteps, match="seconds.*base case"):
        run("def f(n): return f(n * 3)", 1)


def test_the_budget_counts_calls_and_can_be_removed():
    assert derive(fib, max_steps=177).defunc(10) == derive(fib, max_steps=177).trampolined(10) == 55
    with pytest.raises(OutOfSteps):
        derive(fib, max_steps=176).defunc(10)
    assert derive(ackermann, max_steps=None).defunc(2, 3) == 9


def test_the_default_budget_allows_fib_35():
    calls = 2 * 14_930_352 - 1  # of fib(35)
    assert sum(1 for _ in islice(runtime.budget(), calls - 1, calls)) == 1


def test_an_infinite_loop_around_a_call_runs_out_of_steps():
    f = define("def f(n):\n while n:\n  f(0)")["f"]
    for form in derive(f, max_steps=1000).forms[1:]:
        with pytest.raises(OutOfSteps, match="base case"):
            form(1)


@pytest.mark.parametrize(
    "generate_body",
    [
        lambda n: " return " + " + ".join(["f(0)", *["1"] * n]),
        lambda n: " return " + " or ".join(["0"] * n + ["f(0)"]),
        lambda n: " return " + "0 if n > 5 else " * n + "f(0)",
        lambda n: " if n > 5: return 0\n" + " elif n > 5: return 0\n" * n + " else: return f(0)",
    ],
    ids=["operators", "or", "conditionals", "elif"],
)
def test_nesting_is_accepted_up_to_the_limit(generate_body):
    def define_nested(levels):
        return define("def f(n):\n if not n: return 1\n" + generate_body(levels))["f"]

    assert derive(define_nested(MAX_NESTING - 8)).defunc(1) == define_nested(MAX_NESTING - 8)(1)
    with pytest.raises(CannotDerive, match=f"the limit is {MAX_NESTING}"):
        derive(define_nested(MAX_NESTING))
