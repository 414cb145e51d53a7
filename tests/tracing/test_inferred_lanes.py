"""The inferred lanes, against the real derived forms."""

import re
import sys
from contextlib import suppress

import pytest
from hypothesis import Phase, assume, given, reject, settings
from hypothesis import strategies as st

from fishcps import compare, record
from fishcps.rewrite.derive import CannotDerive, derive
from fishcps.tracing.function_lanes import FunctionLanes
from tests.rewrite.derive.programs import arrangements, define, load, observe, programs
from tests.tracing.helpers import EVERYDAY, define_f


def is_auxiliary(name):
    """Return True if `name` is a derived function for a join point, a loop or a method check."""
    return bool(re.search(r"_(rest|loop)\d*$|^call_", name))


def measure_peak_depth(form, *args):
    """Return the most frames of steps and continuations that the derived CPS `form` really has.

    A continuation is a function that a step has received as its last argument.
    """
    depths, frames, continuation_codes = [0], [], set()

    def profile(frame, event, arg):
        code = frame.f_code
        if event == "call" and code in form.watched:
            continuation_codes.add(frame.f_locals[code.co_varnames[code.co_argcount - 1]].__code__)
        if event == "call" and (code in form.watched or code in continuation_codes):
            frames.append(frame)
            depths.append(len(frames))
        elif event == "return" and frames[-1:] == [frame]:
            frames.pop()

    sys.setprofile(profile)
    try:
        with suppress(Exception):
            form(*args)
    finally:
        sys.setprofile(None)
    return max(depths)


def check_against_derived_forms(run, fn, create_arguments):
    """Compare the inferred lanes of `run` with recordings of the derived forms of `fn`."""
    lanes, forms = run.get_lanes(), derive(fn)
    for form in forms.forms:
        inferred, real = lanes[form.style], record(form, *create_arguments())
        # A function that only starts the recursion is a step and a frame only when inferred.
        entry_count = int(len(inferred) == len(real) + 1)
        below = inferred.heap[entry_count] if len(real) else 0
        assert [size - below for size in inferred.heap[entry_count:]] == real.heap, form.source
        assert (inferred.outcome, type(inferred.error)) == (real.outcome, type(real.error))
        assert fn.__globals__["to_number"](inferred.value) == fn.__globals__["to_number"](
            real.value
        )
        depths = [
            1 + sum(not is_auxiliary(block.owner.name) for block in real.pile(top))
            for top in real.stack_top
        ]
        extra_depth = entry_count * (form.style == "cps")
        assert [depth - extra_depth for depth in inferred.stack[entry_count:]] == depths
    if not entry_count:
        peak = measure_peak_depth(forms.cps, *create_arguments())
        outcomes = [run.get_lanes(limit)["cps"].outcome for limit in (peak, peak - 1)]
        assert outcomes == [real.outcome, "overflowed"], forms.cps.source


def is_one_recursion(text):
    """Return True if the functions in `text` all call each other, as one recursion."""
    _, *parts = re.split(r"def (f|go|h|__h)\(", text)
    bodies = list(zip(parts[::2], parts[1::2], strict=True))
    if "class" in text:
        return all(".go(n" in body for _, body in bodies)
    (one, first), (other, second) = bodies[-2:]
    return f"{other}(n" in first and f"{one}(n" in second.partition("return use(go(n, x), k)")[0]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@settings(max_examples=12, phases=[Phase.generate])
@given(programs | arrangements.filter(is_one_recursion))
def test_the_inferred_lanes_are_those_of_the_derived_forms(text):
    namespace = load(text)
    try:
        assume(not derive(namespace["f"]).note)  # it has some recursion
    except CannotDerive:
        reject()
    argument = namespace["V"](5)
    run = FunctionLanes(namespace["f"], [2, argument])
    assert (argument.n, namespace["g"].n, namespace["log"], run.is_repeatable) == (5, 1, [], True)

    def create_arguments():
        observe(namespace, lambda n, x: 0)  # this only resets the namespace
        return 2, namespace["V"](5)

    check_against_derived_forms(run, namespace["f"], create_arguments)


@pytest.mark.parametrize("name", ["factorial", "gcd", "hanoi_print", "binomial"])
def test_the_inferred_cps_lane_is_exact_where_there_are_no_join_points(name):
    namespace = define(EVERYDAY[name]["source"])
    fn, args = eval(EVERYDAY[name]["entry"], namespace), eval(EVERYDAY[name]["args"], namespace)
    inferred, real = FunctionLanes(fn, args).get_lanes()["cps"], record(derive(fn).cps, *args)
    assert (inferred.stack, inferred.tail, inferred.heap) == (real.stack, real.tail, real.heap)


def test_the_lanes_without_a_stack_continue_past_its_limit():
    total, limit = define_f("def f(n): return n and n + f(n - 1)"), sys.getrecursionlimit()
    lanes = FunctionLanes(total, [20_000]).get_lanes(200)
    assert [(lane.outcome, len(lane), lane.value) for lane in lanes.values()] == [
        *[("overflowed", 200, None)] * 2,
        *[("returned", 20_001, 200_010_000)] * 2,
    ]
    assert all(lane.blocks[lane.overflow_top].height == 200 for lane in list(lanes.values())[:2])
    endless = FunctionLanes(total, [-1], max_steps=3000).get_lanes()
    assert (endless["naive"].outcome, endless["defunc"].outcome) == ("overflowed", "out of steps")
    assert sys.getrecursionlimit() == limit


# Bodies with no loop or join point, for which a derived form has no extra frames.
BODIES = st.recursive(
    st.sampled_from(["n", "1", "f(n - 1)", "f(n - 2)", "f(n // 2)"]),
    lambda part: st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part),
    max_leaves=4,
).filter(lambda body: "f(" in body)


@settings(max_examples=25)
@given(BODIES, st.integers(0, 4))
def test_the_cps_lane_overflows_exactly_past_the_peak_of_the_real_form(body, n):
    f = define_f(f"def f(n):\n if n <= 0: return 1\n return {body}")
    forms, run = derive(f), FunctionLanes(f, [n])
    peak = measure_peak_depth(forms.cps, n)
    fits, overflows = run.get_lanes(peak), run.get_lanes(peak - 1)
    assert (fits["cps"].value, overflows["cps"].outcome) == (f(n), "overflowed")
    for form in forms.forms:
        inferred, real = fits[form.style], record(form, n)
        assert (inferred.outcome, inferred.stack, inferred.heap) == (
            real.outcome,
            real.stack,
            real.heap,
        )


@pytest.mark.parametrize("failing_n", [0, 1, 3, 5])
def test_the_cps_lane_counts_the_continuations_that_ran_before_an_exception(failing_n):
    f = define_f(f"def f(n): return (n and f(n - 1)) + 1 // (n - {failing_n})")
    run, peak = FunctionLanes(f, [5]), measure_peak_depth(derive(f).cps, 5)
    outcomes = [run.get_lanes(limit)["cps"].outcome for limit in (peak, peak - 1)]
    assert (peak, outcomes) == (6 + failing_n, ["raised", "overflowed"])


def test_the_final_continuations_overflow_as_in_real_cps():
    total = define_f("def f(n): return 0 if n == 0 else n + f(n - 1)")
    with pytest.raises(RecursionError):
        derive(total).cps(800)
    traces = compare(total, 800).traces
    assert [trace.outcome for trace in traces.values()] == [
        "returned",
        "overflowed",
        "returned",
        "returned",
    ]
