"""The exercises of lesson 07, Defunctionalization."""

from collections.abc import Callable
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import (
    constant_stack,
    converted,
    machine,
    machine_holding,
    no_loops,
    one_step_at_a_time,
    recursive,
)
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message
from fishcps.tracing.recorder import get_function_code
from fishcps.trampoline import Done

from .shared import Tree, create_two_sided_tree, create_zigzag_tree, m91


def apply_all(k: list[tuple[str, int]], v: int) -> int:
    for tag, a in reversed(k):
        v = {"add": a + v, "times": a * v, "from": a - v}[tag]
    return v


def apply_with_swapped_subtraction(k: list[tuple[str, int]], v: int) -> int:
    return apply_all([("add", -a) if tag == "from" else (tag, a) for tag, a in k], v)


def format_binary(n: int) -> str:
    return f"{n:b}"


def evaluate(expression: Tree) -> int:
    """Return the value of `expression`. A leaf is negated once for each right branch above it."""
    total, stack = 0, [(expression, 1)]
    while stack:
        node, sign = stack.pop()
        if isinstance(node, tuple):
            stack += [(node[0], sign), (node[1], -sign)]
        else:
            total += sign * node
    return total


def check_step_function_ran(run: Run) -> None:
    if get_function_code(run.answers[0]) not in run.codes:
        raise Wrong(
            "`binary` never called `binary_step`. It should be the loop that runs it.",
            id="step-function-unused",
        )


def diagnose_missing_pop_or_done(run: Run) -> Wrong | None:
    names = {name for call in run.calls for name in call.code.co_names}
    if run.outcome == "out of steps" and "Done" in names and "pop" not in names:
        return Wrong(
            "A record must be popped when it is used, or it will be used again.",
            id="record-not-popped",
        )
    if run.outcome != "returned" and "pop" in names and "Done" not in names and not run.misfit:
        return Wrong(
            "The loop treats every value except `Done` as the next state. When no records are "
            "left, the machine must return `Done(v)`.",
            id="done-missing",
        )
    return None


def riddle(n: int) -> int:
    values = [1]
    for i in range(1, n + 1):
        values.append(3 * values[-1] - values[i // 2])
    return values[n]


def evaluate_record(tag: str, number: int, v: int) -> int:
    return 3 * v - riddle(number // 2) if tag == "red" else number - v


def evaluate_label(label: Callable[..., Any], tag: str, number: int, v: int) -> Any:
    """Return the value of the expression `label(tag, number)`, with `v` in its hole."""
    text = label(tag, number)
    if not isinstance(text, str):
        raise Wrong(
            format_message(
                'A label is a string, such as `"5 + v"`, but this is `{value}`.',
                value=format_full_repr(text),
            ),
            id="not-a-string",
        )
    try:
        return eval(text.replace("□", "v"), {"riddle": riddle, "v": v})
    except (SyntaxError, NameError, TypeError) as error:
        raise Wrong(
            format_message(
                "The label `{label}` cannot be evaluated: `{error}`. It may use `v`, `riddle` and "
                "numbers. Use an f-string to insert the record's number.",
                label=text,
                error=error,
            ),
            id="invalid-label",
        ) from None


def list_marks(n: int) -> list[int]:
    older, newer = [], []
    for i in range(1, n + 1):
        older, newer = newer, [*newer, i, *older]
    return newer


def check_work_waits_in_frames(run: Run) -> None:
    if all(call.tail for call in run.calls if call.recursion_depth > 1):
        raise Wrong(
            "Every recursive call is a tail call, so this is still the loop, with its stack as a "
            "parameter. Let the frames keep the work that waits.",
            id="only-tail-calls",
        )


NESTED_DONE_MISTAKE = when(
    lambda run: isinstance(run.value, Done),
    "The answer was wrapped in `Done` twice. Does `apply` call the step function? It should "
    "return the argument, and leave the call to the loop. Or does the step wrap what `apply` "
    "returns?",
    id="nested-done",
)

EXERCISES = [
    Exercise(
        "07-apply",
        Cases(
            "apply_all({}, {})",
            apply_all,
            [
                ([], 4),
                ([("add", 1)], 4),
                ([("from", 10)], 4),
                ([("times", 2), ("add", 1)], 9),
                ([("from", 100), ("times", 2), ("add", 1)], 9),
                ([("add", 3), ("times", -1), ("from", 7)] * 4, 2),
            ],
            manner=[constant_stack],
            large=lambda: [([("add", 3), ("from", 7)] * 10_000, 2)],
            mistakes=[
                like(
                    apply_with_swapped_subtraction,
                    "The subtraction is swapped. It is `a - v`.",
                    id="subtraction-swapped",
                ),
                like(
                    lambda k, v: apply_all(k[::-1], v),
                    "The records were taken oldest first. The newest, at the end, gets `v` first.",
                    id="oldest-first",
                ),
                like(
                    lambda k, v: apply_all(k[-1:], v),
                    "Only one record was applied. Continue until the list is empty.",
                    id="one-record-only",
                ),
            ],
        ),
        hints=[
            "Loop `while k:`, taking the newest record with `k.pop()`.",
            "Each kind of record gives `v` a new value. When none is left, `v` is the answer.",
        ],
        praise="The bodies of the lambdas have all moved into one function.",
    ),
    Exercise(
        "07-binary",
        Cases(
            "binary_step, from {} until it is Done",
            format_binary,
            [(1,), (0,), (2,), (6,), (11,)],
            run=machine_holding(0),
            mistakes=[
                diagnose_missing_pop_or_done,
                like(
                    lambda n: "1",
                    "The other digits are lost. Is each one pushed on `k`, and does "
                    "`binary_apply` use them all?",
                    id="digits-lost",
                ),
                like(
                    lambda n: format_binary(n)[::-1],
                    "The digits are in reverse order. A record's digit goes after `v`.",
                    id="reversed",
                ),
            ],
        ),
        Cases(
            "binary_step, from {} until it is Done",
            format_binary,
            [(1_000_000,)],
            run=machine_holding(10),
            manner=[converted, constant_stack, one_step_at_a_time],
        ),
        Cases(
            "binary({})",
            format_binary,
            [(6,), (1,), (11,), (1_000_000,)],
            manner=[constant_stack, check_step_function_ran],
            large=lambda: [(3**3000,)],
            answer=1,
        ),
        takes=2,
        hints=[
            "There is one lambda, so there is one kind of record. What does the lambda need to "
            "remember, besides `k`?",
            "Where `binary_k` makes the lambda, append a record and return `n // 2`. Where it "
            "calls `k`, return `binary_apply(k, str(n))`.",
            "`binary_apply` pops each record and does what the lambda did. Then it returns `Done`.",
            "The loop is `while type(state) is not Done: state = binary_step(state, k)`.",
        ],
        praise="With records, `apply` and a loop, the stack is now a list that you can inspect.",
    ),
    Exercise(
        "07-m91",
        Cases(
            "run_machine(m91_step, {})",
            m91,
            [(101,), (150,), (100,), (99,), (87,)],
            run=machine_holding(0),
            mistakes=[
                diagnose_missing_pop_or_done,
                NESTED_DONE_MISTAKE,
                when(
                    lambda run: run.value > 91 == run.expected,
                    "That is more than 91. Does `apply` make the call that a record represents, "
                    "by returning `v` as the next state? If so, check the step's numbers.",
                    id="record-makes-no-call",
                ),
            ],
        ),
        Cases(
            "run_machine(m91_step, {})",
            m91,
            [(0,)],
            run=machine_holding(5, or_steps=203),  # m91(0) makes that many calls
            manner=[converted, constant_stack, one_step_at_a_time],
        ),
        hints=[
            "The lambda captures only `k`, so its record is only a tag.",
            "The lambda's body is a call, `m91_k(v, k)`. A machine makes a call by returning the "
            "argument to the loop.",
            "So `m91_apply` pops one record and returns `v`, or `Done(v)` if there is none.",
        ],
        praise="Every record is the same, so only their number matters: a counter would be enough.",
    ),
    Exercise(
        "07-evaluate",
        Cases(
            "run_machine(evaluate_step, {})",
            evaluate,
            [(7,), ((10, 4),), ((10, (4, 1)),), (((10, 4), 1),), (((9, 2), (5, 1)),)],
            run=machine_holding(0),
            mistakes=[
                diagnose_missing_pop_or_done,
                NESTED_DONE_MISTAKE,
                like(
                    lambda expression: -evaluate(expression),
                    "The subtraction is swapped. The record holds the left value, and `v` is the "
                    "right one.",
                    id="subtraction-swapped",
                ),
            ],
        ),
        Cases(
            "run_machine(evaluate_step, {})",
            evaluate,
            [(create_two_sided_tree(12),)],
            run=machine_holding(6),
            manner=[converted, constant_stack, one_step_at_a_time],
        ),
        Cases(
            "run_machine(evaluate_step, {})",
            evaluate,
            [],
            run=machine,
            large=lambda: [(create_zigzag_tree(20_000),)],
        ),
        hints=[
            "In CPS it is `evaluate_k(left, lambda a: evaluate_k(right, lambda b: k(a - b)))`. "
            "That is two lambdas, so two kinds of record.",
            "The outer lambda remembers `right`. The inner one remembers `a`.",
            "When `apply` pops the first kind, it pushes the second, holding `v`, and returns "
            "`right` as the next state. When it pops the second, it subtracts and continues.",
        ],
        praise="You have derived a stack machine from an evaluator, only by following the rules.",
    ),
    Exercise(
        "07-label",
        Cases(
            "label({}, {}), with v = {}",
            evaluate_record,
            [("blue", 9, 2), ("blue", 4, 7), ("red", 6, 10), ("red", 9, 1), ("red", 1, 1)],
            run=evaluate_label,
            mistakes=[
                like(
                    lambda tag, a, v: v - a, "The subtraction is swapped.", id="subtraction-swapped"
                ),
                when(
                    lambda run: run.value in (3 * run.args[2], run.args[1] // 2),
                    "That is only the next step. A label shows all the work that the record "
                    "represents, until it passes a value to the record below.",
                    id="next-step-only",
                ),
                like(
                    lambda tag, n, v: riddle(n // 2),
                    "That is the call that a red record makes. What then happens to its result?",
                    id="call-only",
                ),
            ],
        ),
        hints=[
            "Start with blue. Its case only changes `v`, so its label is that arithmetic.",
            "Returning a state is making a call of `riddle`. The result of that call will go to "
            "the record that has just been pushed.",
            "So red's label is blue's, with `3 * v` for its number and a call in its hole.",
        ],
        praise="Put `riddle(n - 1)` into red's hole, and you have the line of the original "
        "function.",
    ),
    Exercise(
        "07-marks",
        Cases(
            "marks({})",
            list_marks,
            [(0,), (1,), (2,), (3,), (4,), (7,)],
            manner=[no_loops, recursive, check_work_waits_in_frames],
            mistakes=[
                when(
                    lambda run: run.outcome == "overflowed",
                    "Does every call reach a base case? Subtracting 2 from `n` can skip 0.",
                    id="base-case-skipped",
                ),
                like(
                    lambda n: list(range(1, n + 1)),
                    "The list stops too early. After `found.append(n)`, the loop continues with "
                    "`n - 2`, and that is a second call.",
                    id="second-call-missing",
                ),
            ],
        ),
        hints=[
            "A push is a call that will be waited for. Its argument is the new `n`.",
            "A pop means that the call has returned. What does the loop do next, with the `n` that "
            "it saved?",
            "Nothing is pushed for `n -= 2`, because nothing is left to do after that second call.",
        ],
        praise="Each number on the stack was the record of a call that was waiting.",
    ),
]
