"""The exercises of lesson 10, A tail-call instruction. The rules inspect the VM's own frames."""

import math
from collections.abc import Callable
from typing import Any

from fishcps import vm
from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Rule,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.support.formatting import format_short_repr
from fishcps.support.translation import format_message
from fishcps.tracing.trace import Trace
from fishcps.vm.function import DuplicateLabelError

from .shared import ackermann

MAX_STEPS = 10_000
MAX_DEPTH = 100

# Takes the learner's answer and an input, and returns the trace of the VM's run.
TraceAnswer = Callable[..., Trace]  # from the learner's answer to a VM function


def trace_function(function: Any, args: tuple[int, ...]) -> Trace:
    """Return the trace of the VM `function` on `args`. Raise Wrong unless the run returns."""
    if not isinstance(function, vm.Function):
        raise Wrong(
            format_message(
                "Return the `vm.Function` that you emitted, not `{value}`.",
                value=format_short_repr(function),
            ),
            value=function,
            id="not-a-vm-function",
        )
    try:
        trace = vm.trace(function, *args, max_steps=MAX_STEPS, max_depth=MAX_DEPTH)
    except vm.VerifyError as error:
        raise Wrong(
            format_message("The verifier refuses the code. {error}", error=error), id="verify-error"
        ) from None
    if trace.outcome == "raised":
        raise Wrong(
            format_message(
                "The VM stopped with an error. {error} Are the operands in the right order?",
                error=trace.reason,
            ),
            id="vm-error",
        )
    if trace.outcome != "returned":
        raise Wrong(
            format_message(
                "The run does not end. Its first calls are {calls}. Check each branch and call.",
                calls=", ".join(f"`{call}`" for call in trace.calls[:4]),
            ),
            id="does-not-terminate",
        )
    return trace


def trace_emitted(answer: Callable[[], Any], *args: int) -> Trace:
    return trace_function(answer(), args)


def run_emitted(answer: Callable[[], Any], *args: int) -> Any:
    return trace_emitted(answer, *args).value


def trace_compiled(emit_body: Callable[..., Any], expression: Any, n: int) -> Trace:
    """Compile `expression` as the body of f, with new functions for F and G, and trace f(`n`)."""
    g = vm.Function("g", "a", "b").emit("ldc", 10).emit("ldarg", "a").emit("mul")
    functions = {"f": vm.Function("f", "n"), "g": g.emit("ldarg", "b").emit("add").emit("ret")}

    def substitute(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(substitute, part))
        return functions[part.name] if isinstance(part, vm.Function) else part

    emit_body(functions["f"], substitute(expression))
    return trace_function(functions["f"], (n,))


def create_prefix_rule(min_calls: int, trace_answer: TraceAnswer = trace_emitted) -> Rule:
    """Return the rule that the run makes `min_calls` calls, and each tail call has the prefix."""

    def check_prefixes(run: Run) -> None:
        trace = trace_answer(run.answers[0], *run.args)
        if len(trace) < min_calls:
            raise Wrong(
                format_message(
                    "The definition makes {expected} calls here, and yours makes {actual}.",
                    expected=min_calls,
                    actual=len(trace),
                ),
                id="too-few-calls",
            )
        for block in filter(trace.is_tail, trace.blocks):
            raise Wrong(
                format_message(
                    "`{call}` keeps its frame only to return: instruction {address} is a tail "
                    "call with no prefix. It needs `tail.` directly before it, and `ret` directly "
                    "after it.",
                    call=block.call,
                    address=block.line - 1,
                ),
                id="prefix-missing",
            )

    return check_prefixes


def check_single_frame(run: Run) -> None:
    if (peak := max(trace_emitted(run.answers[0], *run.args).stack)) > 1:
        raise Wrong(
            format_message("It has up to {count} frames, and should have only one.", count=peak),
            id="too-many-frames",
        )


def create_compiler_cases(
    expression: Any, reference: Callable[[int], int], min_calls: int = 1
) -> Cases:
    """Return the cases for f(n) with the body `expression`, which must equal `reference(n)`."""
    return Cases(
        "emit_body(f, {}); f({}), where g(a, b) is 10 * a + b",
        lambda expression, n: reference(n),
        [(expression, n) for n in (0, 1, 2, 5)],
        run=lambda *args: trace_compiled(*args).value,
        manner=[create_prefix_rule(min_calls, trace_compiled)],
        mistakes=[
            when(
                lambda run: isinstance(run.error, DuplicateLabelError),
                'Two `"if"` expressions got the same label. Put a new number in the labels of '
                "each.",
                id="duplicate-label",
            )
        ],
    )


F, G = vm.Function("f", "n"), vm.Function("g", "a", "b")  # placeholders, for trace_compiled
N_MINUS_1 = ("sub", "n", 1)

EXERCISES = [
    Exercise(
        "10-triangle",
        Cases(
            "emit_triangle()({})",
            lambda n: sum(range(n + 1)),
            [(4,), (1,), (0,), (7,), (100,)],
            run=run_emitted,
            mistakes=[
                like(
                    lambda n: n * ((n + 1) // 2),
                    "`div` rounds down, so multiply first.",
                    id="divides-first",
                ),
                like(
                    lambda n: 2 // (n * (n + 1)),
                    "`div` divides by the value on top: push 2 last.",
                    id="division-swapped",
                ),
            ],
        ),
        hints=[
            "An operation comes after both its operands: `n + 1` is `ldarg n`, `ldc 1`, `add`.",
            "Push `n`, then compute `n + 1` above it, and `mul`. Then divide by 2, and `ret`.",
        ],
        praise="No brackets were needed: the order of the instructions determines the grouping.",
        off_limits=(),
    ),
    Exercise(
        "10-gcd",
        Cases(
            "emit_gcd()({}, {})",
            math.gcd,
            [(12, 18), (7, 0), (0, 5), (1071, 462), (144, 89)],
            run=run_emitted,
            manner=[create_prefix_rule(11), check_single_frame],
        ),
        hints=[
            "Follow `emit_factorial`, but branch on `b`, and return `a` at the label.",
            "Push the new arguments in order: first `b`, and then `a % b`, using `rem`.",
            "The last three instructions before the label are `tail.`, `call` and `ret`.",
        ],
        praise="Every call after the first replaces the frame of the previous call.",
        off_limits=(),
    ),
    Exercise(
        "10-b",
        Cases(
            "emit_b()({}, {})",
            ackermann,
            [(0, 4), (1, 0), (1, 1), (2, 0), (3, 0), (2, 3)],
            run=run_emitted,
            manner=[create_prefix_rule(44)],
        ),
        hints=[
            "Branch on `m`, then on `n`, and end each of the three cases in `ret`.",
            "In the last case, push `m - 1` first. It waits while the inner call is made.",
            "The inner call has work after it, so it is a plain `call`. The other two take `tail.`",
        ],
        praise="The frames that remain are real pending work, `B(m - 1, □)`. No prefix removes it.",
        off_limits=(),
    ),
    Exercise(
        "10-compiler",
        create_compiler_cases(("sub", ("mul", "n", 3), ("add", "n", 1)), lambda n: 2 * n - 1),
        create_compiler_cases(("if", "n", 7, 8), lambda n: 7 if n else 8),
        create_compiler_cases(("call", G, "n", 3), lambda n: 10 * n + 3, 2),
        create_compiler_cases(("call", G, ("call", G, 1, "n"), 2), lambda n: 102 + 10 * n, 3),
        create_compiler_cases(
            ("if", "n", ("mul", "n", ("call", F, N_MINUS_1)), 1), math.factorial, 6
        ),
        create_compiler_cases(
            ("if", "n", ("call", F, N_MINUS_1), ("call", G, 4, 2)), lambda n: 42, 7
        ),
        create_compiler_cases(
            ("add", ("if", "n", ("call", G, 1, 2), 3), ("if", N_MINUS_1, 100, 200)),
            lambda n: (12 if n else 3) + (100 if n - 1 else 200),
            2,
        ),
        create_compiler_cases(
            (
                "if",
                ("if", "n", ("call", G, 0, N_MINUS_1), 0),
                ("if", 1, ("call", F, N_MINUS_1), 0),
                "n",
            ),
            lambda n: min(n, 1),
            10,
        ),
        hints=[
            "Write a recursive helper, `emit(expression, tail)`, where `tail` says whether the "
            "expression's value is to be returned unchanged. For the whole body, it is.",
            'The `yes` and `no` of an `"if"` have the same `tail` as the `"if"` itself. For its '
            "test, and for operands and arguments, `tail` is false.",
            "When `tail` is true, let `yes` and `no` each end in a `ret` of its own. A `br` would "
            "come between a call and its `ret`.",
            'For labels that differ, use the address of the branch: `f"else {len(f.code)}"`.',
        ],
        praise="That one flag, passed to each subexpression, is how a compiler finds tail calls.",
        off_limits=(),
    ),
]
