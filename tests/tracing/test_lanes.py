"""The four lanes of B, against published depths and the invariant."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import cps, defunc, lanes, naive, record, succ
from fishcps.tracing.record_labels import format_machine_formula
from tests.tracing.helpers import get_pending_work

VALUES = json.loads(
    (Path(__file__).parents[1] / "data" / "values.json").read_text(encoding="utf-8")
)


def test_the_published_steps_of_B_2_1():
    steps = VALUES["steps of B(2,1) as [m, n, stack, pending]"]
    runs = lanes(2, 1)
    assert runs["naive"].stack == [stack for _, _, stack, _ in steps]
    for lane in "cps", "trampolined", "defunc":
        assert runs[lane].calls == [f"B({m}, {n})" for m, n, _, _ in steps]
        assert runs[lane].heap == [waiting for *_, waiting in steps]


@pytest.mark.parametrize("case", [c for c in VALUES["B"] if c["calls"] < 50_000], ids=str)
def test_published_counts(case):
    direct, trampolined, machine = (record(s.B, case["m"], case["n"]) for s in (naive, cps, defunc))
    for run in direct, trampolined, machine:
        assert (run.outcome, run.value, len(run)) == ("returned", case["value"], case["calls"])
    assert max(direct.stack) == case["max_stack"]
    assert max(trampolined.heap) == max(machine.heap) == case["max_pending"]


FUNCTIONS = [succ, lambda x: x + 2, lambda x: 2 * x, lambda x: x % 3, naive.S(0, lambda x: x)[1]]


@given(st.integers(0, 4), st.integers(0, 5), st.sampled_from(FUNCTIONS), st.integers(1, 150))
def test_the_invariant(m, n, f, max_depth):
    runs = lanes(m, n, f, max_steps=400, max_depth=max_depth)
    direct, in_cps, trampolined, machine = runs.values()
    assert trampolined.calls == machine.calls and trampolined.heap == machine.heap
    assert set(trampolined.stack) == set(machine.stack) == {1}
    for run in direct, in_cps:
        assert run.calls == machine.calls[: len(run)]
        assert max(run.stack) <= max_depth
    for i in range(len(direct)):
        assert direct.stack[i] - direct.tail[i] - 1 == machine.heap[i]
        assert (
            get_pending_work(direct, i)
            == get_pending_work(trampolined, i)
            == get_pending_work(machine, i)
        )
    assert all(s - t == 1 for s, t in zip(in_cps.stack, in_cps.tail, strict=True))


@pytest.mark.parametrize("style", [naive, cps, defunc])
def test_calls_of_B_inside_f_are_steps_of_no_lane(style):
    _, g = style.S(0, succ)
    for f in g, lambda x: g(x):
        for run in lanes(1, 1, f).values():
            assert (run.calls, run.value) == (["B(1, 1)", "B(1, 0)", "B(0, 1)", "B(0, 3)"], 61)


def test_the_fish_number_holds_the_same_work_in_closures_and_records():
    trampolined, machine = (record(style.fish, max_steps=3000) for style in (cps, defunc))
    assert trampolined.outcome == machine.outcome == "out of steps"
    assert max(trampolined.stack) == max(machine.stack) == 1
    assert (
        trampolined.calls[:2433] == machine.calls[:2433] and trampolined.calls[2432] == "B(61, 61)"
    )
    assert trampolined.heap[:2433] == machine.heap[:2433]


def test_a_trace_grows_with_steps_and_not_with_depth():
    trace = lanes(1, 20_000, only="trampolined")["trampolined"]
    assert max(trace.heap) == 20_000 and len(trace.blocks) <= len(trace)


def test_the_loop_lanes_equal_recordings_of_cps_and_defunc():
    runs = lanes(2, 3, max_steps=40)
    for lane, style in ("trampolined", cps), ("defunc", defunc):
        inferred, real = runs[lane], record(style.B, 2, 3, max_steps=40)
        assert (inferred.calls, inferred.stack, inferred.reason) == (
            real.calls,
            real.stack,
            real.reason,
        )
        assert all(get_pending_work(inferred, i) == get_pending_work(real, i) for i in range(40))
    assert {run.reason for run in lanes(1, 1, lambda x: -x).values()} == {
        "ValueError: f(x) must be 0 or more, not -1"
    }


def test_a_machines_formula_always_has_the_final_value():
    machine = defunc.Machine("B", 2, 2, succ)
    for _ in range(28):
        assert eval(format_machine_formula(machine), {"B": naive.B}) == 7
        machine.step()
    assert format_machine_formula(machine) == "7"


def test_an_f_that_never_returns_is_stopped_in_a_loop_lane():
    def f(x):
        return f(x)

    assert {trace.outcome for trace in lanes(1, 1, f).values()} == {"overflowed"}


@pytest.mark.parametrize("limit", [{"max_steps": 0}, {"max_depth": 0}])
def test_a_limit_of_zero_allows_no_step(limit):
    assert {len(trace) for trace in lanes(1, 1, **limit).values()} == {0}
