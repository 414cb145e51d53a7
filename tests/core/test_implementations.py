"""naive, cps and defunc, against published values, plain Python and each other."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import OutOfSteps, cps, defunc, naive, succ
from fishcps.trampoline import Done, trampoline

DATA = Path(__file__).parents[1] / "data"
VALUES = json.loads((DATA / "values.json").read_text(encoding="utf-8"))
every_style = pytest.mark.parametrize("style", [naive, cps, defunc])
constant_stack_styles = pytest.mark.parametrize("style", [cps, defunc])


def increment_m(m, f):
    return m + 1, f


def compute_B_by_rows(m, n, f):
    """Return B(m, n, f) without nested recursion: row m is row m - 1, iterated."""
    if m == 0:
        return f(n)
    value = 1
    for _ in range(n + 1):
        value = compute_B_by_rows(m - 1, value, f)
    return value


@every_style
@pytest.mark.parametrize("case", [c for c in VALUES["B"] if c["max_stack"] < 500], ids=str)
def test_published_values(style, case):
    assert style.B(case["m"], case["n"]) == case["value"]


@every_style
@given(st.integers(0, 2), st.integers(0, 3), st.lists(st.integers(0, 5), min_size=1, max_size=6))
def test_any_f(style, m, n, table):
    f = lambda x: table[x % len(table)]
    assert style.B(m, n, f) == compute_B_by_rows(m, n, f)


@every_style
def test_S(style):
    expected = VALUES["S(3, x+1)"]
    m, g = style.S(3, succ)
    assert (m, [g(x) for x in range(4)]) == (expected["m"], expected["g(0..3)"])
    assert [style.B(1, 0, g), style.B(1, 1, g), style.B(2, 0, g)] == [3, 61, 61]
    assert style.S(1, g)[0] == 61


@every_style
def test_SS_fixes_its_count(style):
    triple, results = (3, succ, increment_m), []
    for _ in range(3):
        triple = style.SS(*triple)
        results.append(triple[0])
    assert results == [7, 39, 1319]
    assert triple[1] is succ
    assert style.SS(3, succ, increment_m)[2](1000, succ) == (1004, succ)


@every_style
def test_SS_of_S_and_small_fish(style):
    assert style.SS(0, succ, style.S)[0] == style.fish(1, 0) == 1
    assert style.fish(0) == 3
    assert style.fish(3, 3, lambda x: x) == 1


@every_style
@pytest.mark.parametrize("other", [naive, cps, defunc])
def test_styles_take_each_others_functions(style, other):
    assert style.B(1, 1, other.S(0, succ)[1]) == 61
    assert style.SS(*other.SS(3, succ, increment_m))[0] == 39
    assert style.SS(0, succ, other.S)[1](2) == 7


@constant_stack_styles
def test_constant_stack_all_the_way_through(style):
    assert style.B(1, 100_000) == 100_002
    pair = 0, lambda x: 0
    triple = 3, lambda x: 1, increment_m
    for _ in range(1500):
        pair, triple = style.S(*pair), style.SS(*triple)
    assert (pair[0], pair[1](0)) == (0, 0)
    assert (triple[0], triple[2](0, succ)[0]) == (1503, 1)


@constant_stack_styles
def test_the_budget_admits_B_3_8_and_stops_the_fish(style):
    assert style.B(3, 8) == 2045
    with pytest.raises(OutOfSteps, match=r"after 3,000,000 steps.*B(_k)?\(\d"):
        style.fish()


@constant_stack_styles
def test_a_step_is_a_call_of_B(style):
    assert style.B(3, 3, max_steps=2432) == style.B(3, 3, max_steps=None) == 61
    with pytest.raises(OutOfSteps) as stop:
        style.B(3, 3, max_steps=2431)
    assert stop.value.steps == 2431


def test_the_naive_fish_overflows():
    with pytest.raises(RecursionError):
        naive.fish()


@every_style
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.B(-1, 0), ValueError, "m must be 0 or more, not -1"),
        (lambda s: s.B(1, 2.0), TypeError, "n must be an integer, not 2.0"),
        (lambda s: s.B(True, "2"), TypeError, "m must be an integer"),
        (lambda s: s.B(1, 1, 3), TypeError, "f must be a function"),
        (lambda s: s.B(0, 0, lambda x: -1), ValueError, r"f\(x\) must be 0 or more"),
        (lambda s: s.B(1, 1, lambda x: x / 1), TypeError, r"f\(x\) must be an integer"),
        (lambda s: s.B(1, 50, lambda x: x * x + 1), OverflowError, "more than 100,000 bits"),
        (lambda s: s.S(-2, succ), ValueError, "must be 0 or more"),
        (lambda s: s.S(0, succ)[1](-1), ValueError, "must be 0 or more"),
        (lambda s: s.SS(1, succ, lambda m, f: m), TypeError, "must return a pair"),
        (lambda s: s.SS(1, succ, lambda m, f: (-1, f)), ValueError, r"s\(m, f\)\[0\] must"),
        (lambda s: s.SS(1, succ, None), TypeError, "s must be a function"),
        (lambda s: s.fish(-1), ValueError, "iterations must be 0 or more"),
    ],
)
def test_bad_input(style, call, error, message):
    with pytest.raises(error, match=message):
        call(style)


@every_style
def test_numpy_integers_do_not_wrap(style):
    assert style.B(np.int8(1), np.int8(127)) == 129


def capture_out_of_steps(call):
    with pytest.raises(OutOfSteps) as stop:
        call()
    return stop.value


@given(st.integers(0, 40))
def test_a_stopped_run_can_be_pickled_and_resumed(steps):
    stop = capture_out_of_steps(lambda: defunc.SS(40, succ, increment_m, max_steps=steps))
    for machine in pickle.loads(pickle.dumps(stop)).machine, stop.machine:
        assert machine.steps == steps
        assert machine.run()[0] == 81


def test_deeply_nested_records_print_and_pickle():
    g, t = succ, increment_m
    for _ in range(5000):
        g, t = defunc.Diagonal(g), defunc.Repeated(t, 1)
    g, t = pickle.loads(pickle.dumps((g, t)))
    assert (g(0), t(0, succ)[0], repr(g), repr(t)) == (1, 1, "g₅₀₀₀", "increment_m^1")


def test_a_machine_saved_by_version_0_1_resumes():
    """Learners keep these files. When the records change, migrate them; never remake this one."""
    small, fish = pickle.loads((DATA / "machines-0.1.pickle").read_bytes())
    assert (small.run(), small.steps) == (61, 2432)
    resumed = capture_out_of_steps(lambda: fish.run(2000)).machine
    fresh = capture_out_of_steps(
        lambda: defunc.fish(max_steps=4999)
    ).machine  # 0.1 gave SS's f(m) a step
    assert (resumed.steps, repr(resumed.state), repr(resumed.k)) == (
        5000,
        repr(fresh.state),
        repr(fresh.k),
    )


def test_a_machine_that_version_0_1_saved_at_any_step_resumes():
    saved = pickle.loads((DATA / "every-step-0.1.pickle").read_bytes())
    assert {machine.run() for machine in saved} == {1}
    assert len(saved) > 20


def test_a_machine_survives_an_error_in_f_but_not_an_interrupt():
    errors = [KeyboardInterrupt, ZeroDivisionError]

    def f(x):
        if errors:
            raise errors.pop()
        return x + 1

    machine = defunc.Machine("B", 2, 2, f)
    with pytest.raises(ZeroDivisionError):
        machine.run()
    with pytest.raises(KeyboardInterrupt):
        machine.run()
    with pytest.raises(RuntimeError, match="interrupted"):
        machine.run()


def test_SS_can_be_resumed_after_an_error_in_f():
    errors = [ZeroDivisionError]

    def f(x):
        if errors:
            raise errors.pop()
        return x + 1

    machine = defunc.Machine("SS", 3, f, increment_m)
    with pytest.raises(ZeroDivisionError):
        machine.run()
    assert machine.k == [] and machine.run()[:2] == (7, f)


@every_style
def test_a_function_that_goes_in_comes_back_out(style):
    f, seen = (lambda x: x + 2), []
    assert style.SS(1, f, lambda m, f: seen.append(f) or (m, f))[1] is f
    assert seen == [f, f, f]


def test_the_trampoline_explains_a_call_made_too_soon():
    assert trampoline(lambda k: (k, (len,)), Done) is len
    with pytest.raises(TypeError, match=r"\(function, arguments\).*got 5"):
        trampoline(lambda: 5)
    with pytest.raises(TypeError, match="takes a comma"):
        trampoline(lambda k: (k, 5), Done)


def test_importing_loads_nothing_heavy():
    code = "import fishcps, sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "fishcps.defunc" in loaded
    assert not {"matplotlib", "ipywidgets", "sympy", "numpy", "IPython"} & set(loaded.split())
