"""The exercises of lesson 04, Continuations."""

from collections.abc import Callable
from itertools import product
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.support.translation import format_message
from fishcps.tracing.recorder import get_function_code

Function = Callable[..., Any]


def is_odd(x: int) -> bool:
    return x % 2 == 1


def is_none(x: Any) -> bool:
    return x is None


def run_find(find: Function, test: Function, xs: list[Any]) -> Any:
    """Call `find`, and check that it calls one continuation and tests no item after the match."""
    tested_items, continuation_calls = [], []

    def record_test(x: Any) -> Any:
        tested_items.append(x)
        return test(x)

    def record_continuation(result: str) -> str:
        continuation_calls.append(result)
        return result

    needed_count = next((index + 1 for index, x in enumerate(xs) if test(x)), len(xs))
    result = find(
        record_test,
        xs,
        lambda x: record_continuation(f"found {x}"),
        lambda: record_continuation("missing"),
    )
    if callable(result):
        raise Wrong(
            "It returned a continuation without calling it. A call needs brackets.",
            id="continuation-returned",
        )
    if not continuation_calls:
        raise Wrong(
            "It never called `found` or `missing`. Every search must call one of them.",
            id="no-continuation-called",
        )
    if len(continuation_calls) > 1:
        raise Wrong(
            format_message(
                "It called a continuation {count} times: {results}. Calling a continuation does "
                "not stop your function. To stop, `return` what the continuation returns.",
                count=len(continuation_calls),
                results=", ".join(continuation_calls),
            ),
            id="several-continuations-called",
        )
    if any(x not in xs[:needed_count] for x in tested_items):
        raise Wrong(
            "It tested more items after the first match. Return as soon as an item matches.",
            id="tests-after-match",
        )
    return result


def outcome(v: int) -> list[int]:
    return [v]


def with_negative(v: int) -> list[int]:
    return [v, -v]


def only_odd(v: int) -> list[int]:
    return [v] * (v % 2)


def check_nested_choices(run: Run) -> None:
    choose = get_function_code(run.answers[0])
    nested_calls = [call for call in run.calls if call.code is choose and call.recursion_depth > 1]
    if not any(call.caller and call.caller.code is not choose for call in nested_calls):
        raise Wrong(
            "`two_dice` should call `choose` again inside the continuation of `choose`.",
            id="choose-not-nested",
        )


def add_one(x: int, k: Function) -> Any:
    return k(x + 1)


def double(x: int, k: Function) -> Any:
    return k(2 * x)


def stop(x: int, k: Function) -> Any:
    return ["stopped"]


def either_sign(x: int, k: Function) -> Any:
    return k(x) + k(-x)


def list_outcomes(statements: list[Function], x: int) -> list[Any]:
    """Return every outcome of running `statements` from `x`, one statement at a time."""
    values = [x]
    for statement in statements:
        if statement is stop:
            return ["stopped"] * len(values)
        values = [after for value in values for after in statement(value, outcome)]
    return values


def run_chain(chain: Function, statements: list[Function], x: int) -> Any:
    return chain(statements, x, outcome)


EXERCISES = [
    Exercise(
        "04-rest",
        Cases(
            "rest({})",
            lambda v: 98 - 2 * v,
            [(9,), (0,), (4,), (-1,), (50,)],
            mistakes=[
                like(
                    lambda v: 80,
                    "That is the expression with 9 in the hole. A continuation is a function of "
                    "the missing value, so it must use `v`.",
                    id="argument-unused",
                ),
                like(
                    lambda v: 98 - 2 * v * v,
                    "The squaring is not part of the rest. `v` is what `square(3)` returned.",
                    id="includes-square",
                ),
                like(
                    lambda v: v + 1,
                    "That is the next step only. The rest is all that remains.",
                    id="next-step-only",
                ),
            ],
        ),
        hints=[
            "Copy the expression, and write □ instead of the whole of `square(3)`.",
            "`100 - 2 * (□ + 1)` is the continuation. Now call the hole `v`.",
        ],
        praise="An expression with a hole is a function of whatever fills the hole.",
    ),
    Exercise(
        "04-find",
        Cases(
            "find({}, {}, found, missing)",
            lambda test, xs: [*(f"found {x}" for x in xs if test(x)), "missing"][0],
            [
                (is_odd, [1]),
                (is_odd, [2, 3, 5]),
                (is_odd, [2, 4]),
                (is_odd, []),
                (is_none, [0, None, 1]),
            ],
            run=run_find,
            mistakes=[
                like(
                    lambda test, xs: "missing",
                    "It stopped searching too early. Call `missing` only when every item has "
                    "failed the test.",
                    id="missing-too-early",
                )
            ],
        ),
        hints=[
            "Write it as you would with return values, and then look at each `return`.",
            "Inside the loop, `return found(x)`. What belongs after the loop?",
        ],
        praise="There is one continuation for success and one for failure. Lesson 11 builds a "
        "language from that idea.",
    ),
    Exercise(
        "04-dice",
        Cases(
            "choose({}, {})",
            lambda options, k: sum(map(k, options), []),
            [([1, 2], outcome), ([], outcome), ([1, 2], with_negative), ([1, 2, 3], only_odd)],
            mistakes=[
                like(
                    lambda options, k: list(map(k, options)),
                    "That is a list of lists. Join them, with `+=` or `extend`.",
                    id="list-of-lists",
                ),
                like(
                    lambda options, k: k(options[0]),
                    "`k` was resumed only once. A `return` inside the loop ends it early.",
                    id="resumed-once",
                ),
            ],
        ),
        Cases(
            "sorted(two_dice({}))",
            lambda k: sorted(v for a, b in product(range(1, 7), repeat=2) for v in k(a + b)),
            [(outcome,), (only_odd,)],
            run=lambda two_dice, k: sorted(two_dice(k)),
            manner=[check_nested_choices],
            mistakes=[
                when(
                    lambda run: len(run.value) == 25, "`range(1, 6)` stops at 5.", id="five-faces"
                ),
                when(
                    lambda run: len(run.value) == 36 > len(run.expected),
                    "It never called `k`.",
                    id="k-not-called",
                ),
                when(
                    lambda run: len(run.value) == 1 and isinstance(run.value[0], list),
                    "`k` was given a list, and not one sum. `choose` does not return a choice: it "
                    "passes each one to its continuation, so the rest of the work must be inside "
                    "that continuation.",
                    id="k-given-list",
                ),
            ],
            answer=1,
        ),
        takes=2,
        hints=[
            "`choose` starts with an empty list, and extends it with `k(option)` for each option.",
            "Read `choose(faces, lambda a: ...)` as: let `a` be a face, and then do the rest.",
            "The rest, after choosing `a`, is to choose `b` and continue with `k(a + b)`.",
        ],
        praise="`two_dice` looks like one throw of the dice, but it tries all 36.",
    ),
    Exercise(
        "04-chain",
        Cases(
            "chain({}, {}, outcome)",
            list_outcomes,
            [
                ([add_one], 3),
                ([add_one, double], 3),
                ([], 3),
                ([double, add_one, add_one, double], 5),
            ],
            run=run_chain,
            mistakes=[
                like(
                    lambda statements, x: list_outcomes(statements[::-1], x),
                    "The statements ran from last to first. The last must be the innermost.",
                    id="reversed",
                ),
                like(
                    lambda statements, x: list_outcomes(statements, x)[0],
                    "It never called `k`.",
                    id="k-not-called",
                ),
            ],
        ),
        Cases(
            "chain({}, {}, outcome)",
            list_outcomes,
            [
                ([add_one, stop, double], 3),
                ([either_sign, add_one], 3),
                ([either_sign, add_one, either_sign, double], 3),
            ],
            run=run_chain,
            mistakes=[
                when(
                    lambda run: True,
                    "Plain statements work, but not this one. Its continuation must run all the "
                    "later statements and then `k`, from the start, each time that it is called.",
                    id="incomplete-continuation",
                )
            ],
        ),
        hints=[
            "Recursion is easier than a loop here. What should happen with no statements left?",
            "Call the first statement with `x` and a continuation. That continuation is given the "
            "new value, and has to run the other statements.",
            "`chain` can run the other statements: `lambda y: chain(others, y, k)`.",
        ],
        praise="That is how an interpreter with continuations runs a block of any length.",
    ),
]
