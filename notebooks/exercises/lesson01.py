"""The exercises of lesson 01, The Fish number."""

from typing import Any

from fishcps.basics import Transform, succ
from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message

from .shared import (
    boost,
    create_direct_SS_cases,
    repeat_transform,
    toy,
    validate_pair,
)


def list_calls(m: int, n: int) -> list[tuple[int, int]]:
    calls, pending = [], [m]
    while pending:
        m = pending.pop()
        calls.append((m, n))
        if m == 0:
            n += 1
        elif n == 0:
            pending, n = [*pending, m - 1], 1
        else:
            pending, n = [*pending, m - 1, m], n - 1
    return calls


def diagnose_call_list(run: Run) -> Wrong:
    """Return advice about the first difference between the learner's list and the expected one."""
    if not isinstance(run.value, list | tuple) or any(len(call) != 2 for call in run.value):
        return Wrong(
            "Return a list, in square brackets, with a pair of numbers `(m, n)` for each call.",
            id="not-a-list-of-pairs",
        )
    calls = [tuple(call) for call in run.value]
    if sorted(calls) == sorted(run.expected):
        return Wrong(
            "Those are the right calls, in another order. List them in the order in which they "
            "begin.",
            id="wrong-order",
        )
    if calls[:1] != run.expected[:1]:
        return Wrong("The first call is B(1, 2) itself.", id="wrong-first-call")
    for index, (actual, expected) in enumerate(zip(calls, run.expected, strict=False)):
        if actual != expected:
            return Wrong(
                format_message(
                    "The list is right as far as `{call}`. Which call begins next?",
                    call=calls[index - 1],
                ),
                id="wrong-next-call",
            )
    if len(calls) < len(run.expected):
        return Wrong(
            "These calls are right, but a call of B is still waiting to be made.",
            id="too-few-calls",
        )
    return Wrong(
        "The list continues after the last call. A call of `f` is not a call of B.",
        id="too-many-calls",
    )


def evaluate_transform(t: Transform, m: int) -> tuple[int, int]:
    """Apply `t` to `m` and succ. Return the new number, and the new function's value at 10."""
    if not callable(t):
        raise Wrong(
            format_message(
                "`twice` returned `{value}`. It should return a transform, which is a function.",
                value=format_full_repr(t),
            ),
            value=t,
            id="not-a-transform",
        )
    m, g = validate_pair(t(m, succ))
    return m, g(10)


def evaluate_repeated_transform(s: Transform, count: int, m: int) -> Any:
    return evaluate_transform(lambda m, f: repeat_transform(s, count, m, f), m)


EXERCISES = [
    Exercise(
        "01-calls",
        Cases(
            "calls_by_hand()",
            lambda: list_calls(1, 2),
            [()],
            same=lambda calls, expected: [tuple(call) for call in calls] == expected,
            secret=True,
            mistakes=[diagnose_call_list],
        ),
        hints=[
            "By the third rule, B(1, 2) = B(0, B(1, 1)). Which of those two calls begins first?",
            "A call cannot begin until its arguments are known, so the inner call begins first "
            "and B(0, □) waits. Write down what is waiting.",
            "There are six calls. The first three have m = 1, and the last three have m = 0.",
        ],
        praise="The first three calls go deeper. Two of the last three were waiting during that "
        "time.",
    ),
    Exercise(
        "01-twice",
        Cases(
            "m, g = twice({})({}, succ); m, g(10)",
            lambda s, m: evaluate_repeated_transform(s, 2, m),
            [(toy, 3), (toy, 0), (boost, 3)],
            run=lambda twice, s, m: evaluate_transform(twice(s), m),
            mistakes=[
                like(
                    lambda s, m: evaluate_repeated_transform(s, 1, m),
                    "That is `s` applied once. The second `s` needs the pair that the first made.",
                    id="applied-once",
                ),
                like(
                    lambda s, m: evaluate_transform(lambda m, f: s(s(m, f)[0], f), m),
                    "The second `s` was given the old function. It needs both parts of the pair.",
                    id="old-function",
                ),
                when(
                    lambda run: run.misfit.fault == "too few" and run.misfit.callee in (toy, boost),
                    "`s` returns a pair but takes two arguments. Unpack it: `m, f = s(m, f)`.",
                    id="pair-not-unpacked",
                ),
            ],
        ),
        Cases(
            "m, g = twice(twice({}))({}, succ); m, g(10)",
            lambda s, m: evaluate_repeated_transform(s, 4, m),
            [(toy, 3), (boost, 1)],
            run=lambda twice, s, m: evaluate_transform(twice(twice(s)), m),
        ),
        hints=[
            "`twice` is not given a pair. It defines a function that takes a pair, and returns "
            "that function.",
            "Inside `twice`, write `def t(m, f):`, and end with `return t`.",
            "In `t`, begin with `m, f = s(m, f)`.",
        ],
        praise="That is the main part of SS, with 2 instead of f(m).",
    ),
    Exercise(
        "01-mend",
        *create_direct_SS_cases("mended_SS", answer=0),
        hints=[
            "From which pair does `trapped_SS` get its count: the one given to SS, or to `t`?",
            "Compute the count before you define `t`, and give it a name. `t` can use that name.",
        ],
        praise="The count is fixed when SS is applied, and `t` always uses that count.",
        not_the_lessons=["SS"],
    ),
]
