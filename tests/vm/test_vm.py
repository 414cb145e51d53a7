import json
import math
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishcps import OutOfSteps, vm
from tests.vm.programs import (
    assemble,
    compile_to_python,
    compile_to_vm,
    create_factorial,
    create_function,
    programs,
)

VALUES = json.loads((Path(__file__).parents[1] / "data/values.json").read_text(encoding="utf-8"))


def get_pending_labels(trace, step):
    return [block.label for block in trace.pile(trace.stack_top[step])]


def test_factorial_of_five_takes_six_frames_or_one():
    plain, prefixed = (vm.trace(create_factorial(prefix), 5, 1) for prefix in (False, True))
    assert plain.value == prefixed.value == 120
    assert plain.calls == prefixed.calls
    assert (plain.stack, plain.tail) == ([1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5])
    assert prefixed.stack == [1] * 6
    assert [r.call for r in plain.returns] == plain.calls[::-1]
    assert [(r.call, r.value) for r in prefixed.returns] == [("fact(0, 120)", "120")]


def test_a_large_result_is_exact_and_printable():
    value = create_factorial(True)(10_000, 1, max_depth=1)
    assert value == math.factorial(10_000)
    assert len(str(value)) == 35_660


def test_mutual_recursion_between_different_arities_needs_one_frame():
    even, odd = vm.Function("even", "n"), vm.Function("odd", "n", "spare")
    body = "ldarg n; brtrue go; ldc {}; ret; go:; ldarg n; ldc 1; sub; {} tail.; call other; ret"
    assemble(even, body.format(1, "ldc 0;"), other=odd)
    assemble(odd, body.format(0, ""), other=even)
    assert [even(n, max_depth=1) for n in (5000, 5001)] == [1, 0]


def test_a_tail_call_to_a_function_that_was_passed_in():
    double = create_function("ldarg x; ldc 2; mul; ret", "x")
    apply_to_21 = create_function("ldc 21; ldarg k; tail.; calli 1; ret", "k")
    assert apply_to_21(double, max_depth=1) == 42
    with pytest.raises(vm.VerifyError, match="without a ret"):
        apply_to_21(create_function("ldarg x", "x"))


@pytest.mark.parametrize("prefix", ["", "tail.;"])
def test_b_has_the_published_steps(prefix):
    b = create_function(
        "ldarg m; brtrue deep; ldarg n; ldc 1; add; ret; deep:; ldarg m; ldc 1; sub; ldarg n;"
        f"brtrue inner; ldc 1; {prefix} call self; ret;"
        f"inner:; ldarg m; ldarg n; ldc 1; sub; call self; {prefix} call self; ret",
        *"mn",
    )
    trace, steps = vm.trace(b, 2, 1), VALUES["steps of B(2,1) as [m, n, stack, pending]"]
    assert trace.calls == [f"f({m}, {n})" for m, n, _, _ in steps]
    assert trace.stack == [pending + 1 if prefix else stack for _, _, stack, pending in steps]
    assert get_pending_labels(trace, 1) == ["f(1, □)"]
    assert max(vm.trace(b, 3, 3).stack) == (60 if prefix else 63)


@settings(max_examples=200)
@given(programs, st.integers(1, 3), st.integers(-9, 9), st.integers(-9, 9))
def test_random_programs_agree_with_python_call_for_call(bodies, n, a, b):
    calls, depths, tails, active = [], [], [], []

    def call(is_tail, function, *args):
        active.append(is_tail)
        calls.append((function.__name__, args))
        depths.append(len(active))
        tails.append(sum(active))
        value = function(*args)
        active.pop()
        return value

    try:
        expected = call(False, compile_to_python(bodies, call)[0], n, a, b)
    except ZeroDivisionError:
        expected = None
    plain, prefixed = (
        vm.trace(compile_to_vm(bodies, prefix)[0], n, a, b) for prefix in (False, True)
    )
    for trace in plain, prefixed:
        assert trace.value == expected
        assert isinstance(trace.error, ZeroDivisionError) == (expected is None)
        if all(abs(arg) < 10**12 for _, args in calls for arg in args):
            assert trace.calls == [f"{name}{args}" for name, args in calls]
        assert all("□" in block.label for block in list(trace.blocks)[1:])
    assert (plain.stack, plain.tail) == (depths, tails)
    assert prefixed.stack == [depth - tail for depth, tail in zip(depths, tails, strict=True)]
    if expected is not None:
        assert compile_to_vm(bodies, True)[0](n, a, b) == expected


INSTRUCTIONS = (
    "ldc 0; ldc 3; ldarg x; ldarg x; starg x; dup; pop; mul; div; ldftn self; calli 1; call self;"
    "tail.; ret; br a; brtrue a; brfalse b"
).split(";")


def test_whatever_the_verifier_accepts_the_machine_can_run():
    random, accepted_count = Random(0), 0
    for _ in range(1000):
        instructions = ["ldarg x", *random.choices(INSTRUCTIONS, k=random.randrange(6)), "ret"]
        for label in "a:", "b:":
            instructions.insert(random.randrange(len(instructions)), label)
        try:
            trace = vm.trace(create_function(";".join(instructions), "x"), 2, max_steps=100)
        except vm.VerifyError as error:
            assert str(error).startswith("f, instruction ")
        else:
            assert trace.error is None or trace.reason.startswith("f, instruction ")
            accepted_count += len(instructions) > 4
    assert accepted_count > 100


def test_straight_code_is_accepted_exactly_when_a_plain_list_can_run_it():
    stack_effects = {"ldc 3": (0, 1), "dup": (1, 2), "pop": (1, 0), "mul": (2, 1)}
    for instructions in product(stack_effects, repeat=4):
        stack = [0]
        try:
            for pop_count, push_count in map(stack_effects.get, instructions):
                for _ in range(pop_count):
                    stack.pop()
                stack += [0] * push_count
        except IndexError:
            stack = []
        with nullcontext() if stack == [0] else pytest.raises(vm.VerifyError):
            vm.verify(create_function(";".join(["ldarg x", *instructions, "ret"]), "x"))


@pytest.mark.parametrize(
    "text, message",
    [
        ("ldc 1; tail.; ret", "1 (tail.): The next instruction must be a call"),
        ("tail.; tail.; call self; ret", "0 (tail.): The next instruction must be a call"),
        ("ldc 1; ret; tail.", "2 (tail.): The next instruction must be a call"),
        (
            "ldc 2; tail.; call self; mul; ret",
            "1 (tail.): The call after this prefix must be followed",
        ),
        ("tail.; call self", "0 (tail.): The call after this prefix must be followed"),
        (
            "ldc 2; tail.; call self; ret",
            "2 (call f): The size of the operand stack is 1, but a tail",
        ),
        ("br in; tail.; in:; call self; ret", "0 (br in): This jumps between a tail. prefix"),
        (
            "ldc 1; add; ret",
            "1 (add): The size of the operand stack is 1, but this instruction pops 2",
        ),
        ("ldftn self; calli 1; ret", "1 (calli 1): The size of the operand stack is 1, but"),
        ("ret", "0 (ret): The size of the operand stack is 0, but this instruction pops 1"),
        ("ldc 1; dup; ret", "2 (ret): The size of the operand stack is 2, but it must hold"),
        ("top:; ldc 1; br top", "0 (ldc 1): The size of the operand stack is 0 on one path and 1"),
        ("ldc 1; ret; br away", "2 (br away): There is no label 'away'"),
        ("ldc 1", "0 (ldc 1): The code ends after this instruction, without a ret"),
        ("br end; end:", "0 (br end): The code ends after this"),
    ],
)
def test_the_verifier_names_the_instruction(text, message):
    broken = create_function(text)
    caller = assemble(vm.Function("caller"), "ldc 1; ret; call broken; ret", broken=broken)
    for action in broken, caller, lambda: vm.verify(broken), lambda: vm.trace(broken):
        with pytest.raises(vm.VerifyError) as caught:
            action()
        assert str(caught.value).startswith(f"f, instruction {message}")


def test_code_emitted_after_a_run_is_verified_too():
    f = create_function("ldc 1; ret")
    assert f() == 1
    with pytest.raises(vm.VerifyError, match="no label"):
        f.emit("br", "away")()


@pytest.mark.parametrize(
    "action, error, message",
    [
        (lambda f: f.emit("tail"), ValueError, "Did you mean 'tail.'"),
        (lambda f: f.emit("ldc"), TypeError, "ldc needs an integer as its operand, not None"),
        (lambda f: f.emit("ldc", 1.5), TypeError, "not 1.5"),
        (lambda f: f.emit("mul", 2), TypeError, "mul takes no operand"),
        (lambda f: f.emit("ldarg", "y"), ValueError, r"f\(x\) has no parameter 'y'"),
        (lambda f: f.emit("call", "f"), TypeError, "without quotes"),
        (lambda f: f.emit("calli", -1), TypeError, "a number of arguments"),
        (lambda f: f.label("a").label("a"), ValueError, "already has a label 'a'"),
        (lambda f: f(1), vm.VerifyError, "no instructions yet"),
        (lambda f: f(1, 2), TypeError, r"f\(x\) takes 1 argument but was given 2"),
        (lambda f: f("1"), TypeError, "values are integers"),
        (lambda f: f(1, max_steps=-1), ValueError, "max_steps must be 0 or more"),
        (lambda f: vm.trace(abs, 1), TypeError, "needs a vm.Function"),
        (lambda f: vm.verify(abs), TypeError, "needs a vm.Function"),
        (lambda f: vm.Function("g", "x", "x"), ValueError, "same name"),
        (lambda f: vm.Function("g", ["x"]), TypeError, "must be a string"),
    ],
)
def test_invalid_arguments(action, error, message):
    with pytest.raises(error, match=message):
        action(vm.Function("f", "x"))


@pytest.mark.parametrize(
    "text, error, outcome, message",
    [
        ("call self; ret", vm.StackOverflow, "overflowed", "max_depth allows 1,000 frames"),
        ("ldc 2; top:; dup; mul; br top", OverflowError, "raised", "more than 500,000 bits"),
        ("ldc 1; ldc 0; rem; ret", ZeroDivisionError, "raised", r"2 \(rem\): .*division by zero"),
        ("ldc 1; ldftn self; add; ret", TypeError, "raised", "two integers, not 1 and f"),
        ("ldc 1; calli 0; ret", TypeError, "raised", "1 is not a function whose .* is 0"),
        ("ldc 1; ldftn self; calli 1; ret", TypeError, "raised", "f is not a function .* is 1"),
    ],
)
def test_runtime_errors(text, error, outcome, message):
    with pytest.raises(error, match=message) as caught:
        create_function(text)()
    trace = vm.trace(create_function(text), max_steps=2_000_000)
    assert (trace.outcome, trace.reason) == (outcome, str(caught.value))


@pytest.mark.parametrize("text", ["top:; br top", "tail.; call self; ret"])
def test_infinite_loops_raise_out_of_steps(text):
    with pytest.raises(OutOfSteps, match=r"after 500 steps. f\(\) was running"):
        create_function(text)(max_steps=500)
    assert vm.trace(create_function(text)).outcome == "out of steps"


def test_large_numbers_cost_extra_steps():
    with pytest.raises(OutOfSteps, match="large numbers"):
        create_function("top:; ldarg x; dup; mul; pop; br top", "x")(3**100_000)


def test_the_limits_are_exact():
    f = create_factorial(False)  # ten instructions for each call, and four for the base case
    assert f(5, 1, max_steps=54, max_depth=6) == f(5, 1, max_steps=None) == 120
    with pytest.raises(OutOfSteps):
        f(5, 1, max_steps=53)
    with pytest.raises(RecursionError, match=r"fact\(0, 120\) overflows"):
        f(5, 1, max_depth=5)


@pytest.mark.parametrize(
    "text, label, tail",
    [
        ("ldarg n; call g; mul; ret", "5 * □", False),
        ("call g; ldarg n; ldc 2; sub; call self; add; ret", "□ + f(3)", False),
        ("ldc 2; call g; ldc 1; add; mul; ret", "2 * (□ + 1)", False),
        ("call g; ldc 1; ldc 0; div; add; ret", "□ + (1 // 0)", False),
        ("call g; starg n; ldarg n; ldftn self; calli 1; ret", "f(□)", False),
        ("call g; brtrue a; a:; ldc 1; ret", "… if □ else …", False),
        ("call g; ldarg n; brtrue a; ret; a:; dup; add; ret", "□ + □", False),
        ("call g; pop; ldc 7; ret", "□; 7", False),
        ("call g; a:; br a", "□; …", False),
        ("call g; call g; pop; ret", "□", False),
        ("call g; br a; a:; ret", "return □", True),
    ],
)
def test_pending_work_labels(text, label, tail):
    trace = vm.trace(create_function(text, "n", g=create_function("ldc 1; ret")), 5, max_steps=20)
    assert (get_pending_labels(trace, 1), trace.tail[1]) == ([label], tail)


def test_the_listing():
    f = create_function("ldarg n; brfalse a; a:; b:; ldc -1; tail.; call self; ret; end:", "n")
    assert str(f).splitlines() == [
        "f(n)",
        "   0  ldarg n",
        "   1  brfalse a",
        "a:",
        "b:",
        "   2  ldc -1",
        "   3  tail.",
        "   4  call f",
        "   5  ret",
        "end:",
    ]
