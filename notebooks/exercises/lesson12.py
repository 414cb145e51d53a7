"""The exercises of lesson 12, Your own function."""

import re
from functools import cache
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
    bounced,
    bounces,
    constant_stack,
    in_cps,
    machine,
    machine_holding,
    one_step_at_a_time,
    recursive,
    with_k,
)
from fishcps.rewrite.derive import CannotDerive, derive
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message

from .shared import Tree, check_list_unchanged, create_two_sided_tree, create_zigzag_tree

OFF_LIMITS_MODULES = ("naive", "cps", "defunc", "rewrite")
NESTS: list[tuple[Tree]] = [(7,), ((1, 2),), ((),), ((5,),), ((1, (2, 3), (), 4),), (((8, 9), 6),)]


def run_serve(answer: Any, names: list[str], tickets: list[int]) -> Any:
    original_names, expected_tickets = list(names), tickets[len(names) :]
    pairs = with_k(answer, names, tickets)
    if tickets != expected_tickets:
        raise Wrong(
            format_message(
                "`serve` would leave `{expected}` in the list, and yours leaves `{actual}`.",
                expected=format_full_repr(expected_tickets),
                actual=format_full_repr(tickets),
            ),
            id="tickets-not-removed",
        )
    check_list_unchanged("names", original_names, names)
    return pairs


def serve(names: list[str], tickets: list[int]) -> list[tuple[str, int]]:
    return list(zip(names, tickets, strict=False))


def format_nest(nest: Tree) -> str:
    """Return `nest` in Lisp notation, by joining tokens and then removing the extra spaces."""
    tokens, stack = [], [nest]
    while stack:
        item = stack.pop()
        if isinstance(item, tuple):
            stack += [")", *reversed(item), "("]
        else:
            tokens.append(str(item))
    return " ".join(tokens).replace("( ", "(").replace(" )", ")")


def sum_nest(nest: Tree) -> int:
    return sum(map(int, re.findall(r"\d+", format_nest(nest))))


def run_derived(answer: Any, nest: Tree) -> Any:
    try:
        forms = derive(answer)
    except CannotDerive as error:
        raise Wrong(
            format_message(
                "`derive` refuses your function. {reason} {rewrite}",
                reason=error.reason,
                rewrite=error.rewrite,
            ),
            id="derive-refuses",
        ) from None
    return forms.defunc(nest)


@cache
def tak(x: int, y: int, z: int) -> int:
    return z if y >= x else tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))


def run_tak_checking_calls(step: Any, state: tuple[int, int, int]) -> Any:
    """Run the machine `step` from `state`, and check that each state is a call that tak makes."""
    expected_calls = [state]
    for x, y, z in expected_calls:
        if y < x:
            inner_calls = [(x - 1, y, z), (y - 1, z, x), (z - 1, x, y)]
            outer_call = tuple(tak(*call) for call in inner_calls)
            expected_calls += {*inner_calls, outer_call}.difference(expected_calls)

    def check_and_step(state: Any, k: list[Any]) -> Any:
        match state:
            case int(x), int(y), int(z) if (x, y, z) not in expected_calls:
                raise Wrong(
                    format_message(
                        "The machine reached the state `{state}`, but `tak` never makes that "
                        "call. Compare the arguments of each call with those in `tak`.",
                        state=(x, y, z),
                    ),
                    id="different-calls",
                )
        return step(state, k)

    return machine(check_and_step, state)


def compute_third_call(x: int, y: int, z: int) -> int:
    return z if y >= x else compute_third_call(z - 1, x, y)


def reverse_nest(nest: Tree) -> Tree:
    return tuple(map(reverse_nest, reversed(nest))) if isinstance(nest, tuple) else nest


def create_large_nests() -> list[tuple[Tree]]:
    return [(create_zigzag_tree(20_000),), (tuple(range(3000)),)]


# What `best` still has to run when each of its calls returns.
REMAINING_CODE = [
    "if weight > room: return □; best(items, i + 1, room - weight); max(□, □ + worth)",
    "max(skip, □ + worth)",
]
VARIABLES = {"items", "i", "room", "weight", "worth", "skip", "take"}


def list_live_variables() -> list[set[str]]:
    return [VARIABLES.intersection(re.findall(r"\w+", code)) for code in REMAINING_CODE]


def run_live(answer: Any) -> list[set[str]]:
    result = answer()
    if not isinstance(result, list | tuple) or len(result) != 2 or str in map(type, result):
        raise Wrong(
            'Return a list of two sets of names, such as `[{"i", "room"}, {"take"}]`.',
            id="not-two-sets",
        )
    return [set(names) for names in result]


def diagnose_live_variables(run: Run) -> Wrong | None:
    records = zip([1, 2], ["skip", "take"], run.value, run.expected, strict=True)
    for number, hole, actual, expected in records:
        if hole in actual:
            return Wrong(
                format_message(
                    "`{name}` is the hole of call {number}. It does not exist yet.",
                    name=hole,
                    number=number,
                ),
                id="includes-hole",
            )
        for name in sorted(actual - expected):
            return Wrong(
                format_message(
                    "Nothing reads `{name}` after call {number}, so that record does not need it.",
                    name=name,
                    number=number,
                ),
                id="dead-variable",
            )
        if expected - actual:
            return Wrong(
                format_message(
                    "The record for call {number} lacks a variable. Read from that call to the "
                    "end of the function.",
                    number=number,
                ),
                id="missing-variable",
            )
    return None


WRITE_MISTAKES = [
    like(
        lambda nest: format_nest(reverse_nest(nest)),
        "The items are in reverse order.",
        id="reversed",
    ),
    when(
        lambda run: isinstance(run.error, IndexError),
        "It asks for an item that is not there. Remember the empty tuple, which is written `()`.",
        id="empty-tuple",
    ),
    when(
        lambda run: run.value.replace(" ", "") == run.expected.replace(" ", ""),
        'Only the spaces are wrong. Collect the parts, and use `" ".join` at the end.',
        id="wrong-spaces",
    ),
]

EXERCISES = [
    Exercise(
        "12-tickets",
        Cases(
            "serve_k({}, {}, k)",
            serve,
            [
                (["cod", "eel"], [1, 2, 3]),
                ([], [1]),
                (["ray"], [7]),
                (list("abcdefghijkl"), list(range(20, 34))),
            ],
            run=run_serve,
            manner=[in_cps],
            mistakes=[
                like(
                    lambda names, tickets: serve(names, tickets[: len(names)][::-1]),
                    "The last in the queue got the first ticket, because the pops happen after "
                    "the recursive calls. Pop before the call, outside the lambda.",
                    id="pop-in-continuation",
                ),
                like(
                    lambda names, tickets: serve(names, tickets)[::-1],
                    "The list is in reverse order. The new pair goes in front of `v`.",
                    id="reversed",
                ),
            ],
        ),
        hints=[
            "In `serve`, which happens first: the `pop` or the recursive call?",
            "Pop in a statement of its own, and let the lambda capture the ticket.",
        ],
        praise="The effect stays where it was, and only its value waits.",
        off_limits=OFF_LIMITS_MODULES,
    ),
    Exercise(
        "12-add-up",
        Cases(
            "add_up({})",
            sum_nest,
            [*NESTS, (create_two_sided_tree(12),)],
            manner=[recursive],
            mistakes=[
                when(
                    lambda run: isinstance(run.error, IndexError),
                    "It asks for an item that does not exist. An empty tuple needs a base case of "
                    "its own.",
                    id="empty-tuple",
                ),
                when(
                    lambda run: any(
                        type(run.variables.get(v)) is list
                        for v in run.error_location.code.co_varnames
                    ),
                    "A list is not a nest, and `first, *rest = nest` makes one. Use `nest[1:]`.",
                    id="list-as-nest",
                ),
            ],
        ),
        Cases(
            "derive(add_up).defunc({})",
            sum_nest,
            [],
            run=run_derived,
            large=lambda: [((1, (2, 3), (), 4),), (create_zigzag_tree(20_000),)],
        ),
        hints=[
            "The `try` is there only to find out whether `nest` has items. It does not need to "
            "enclose the calls.",
            "Ask that question first, with `isinstance` or with a `try` around `iter(nest)` alone.",
        ],
        praise="No handler waits for the calls now, so a record can hold all the work that waits.",
    ),
    Exercise(
        "12-tak",
        Cases(
            "run_machine(tak_step, {})",
            lambda state: tak(*state),
            [
                ((1, 2, 3),),
                ((2, 1, 0),),
                ((3, 1, 2),),
                ((2, 0, 3),),
                ((6, 4, 2),),
                ((7, 3, 5),),
                ((5, 2, -1),),
            ],
            run=machine_holding(0),
            mistakes=[
                like(
                    lambda state: compute_third_call(*state),
                    "That is the value of the third inner call. The outer call, on all three "
                    "values, must still be made.",
                    id="outer-call-missing",
                )
            ],
        ),
        Cases(
            "run_machine(tak_step, {})",
            lambda state: tak(*state),
            [((10, 4, 1),)],
            run=machine_holding(5),
            manner=[constant_stack, one_step_at_a_time],
        ),
        Cases(
            "run_machine(tak_step, {})",
            lambda state: tak(*state),
            [((6, 4, 2),), ((10, 4, 1),)],
            run=run_tak_checking_calls,
        ),
        hints=[
            "Write the CPS first. It has three lambdas, one inside another, so there are three "
            "kinds of record.",
            "The first record needs `x`, `y` and `z`. The second needs those and the first "
            "result. The third needs only the first two results.",
            "The outer call is a tail call. For the third record, `apply` pushes nothing and "
            "returns the three results as the next state.",
        ],
        praise="Now compare your records with those of `derive(tak)`.",
        off_limits=OFF_LIMITS_MODULES,
    ),
    Exercise(
        "12-write",
        Cases(
            "write_k({}, k)",
            format_nest,
            [*NESTS, (create_two_sided_tree(10),)],
            run=with_k,
            manner=[in_cps],
            mistakes=WRITE_MISTAKES,
        ),
        Cases(
            "trampoline(write_bouncing, {}, Done)",
            format_nest,
            [*NESTS, (create_two_sided_tree(12),)],
            run=bounced,
            manner=[bounces(12)],
            large=create_large_nests,
            mistakes=WRITE_MISTAKES,
            answer=1,
        ),
        Cases(
            "run_machine(write_step, {})",
            format_nest,
            NESTS,
            run=machine_holding(0),
            mistakes=WRITE_MISTAKES,
            answer=2,
        ),
        Cases(
            "run_machine(write_step, {})",
            format_nest,
            [(create_two_sided_tree(12),)],
            run=machine_holding(6),
            manner=[constant_stack, one_step_at_a_time],
            answer=2,
        ),
        Cases(
            "run_machine(write_step, {})",
            format_nest,
            [],
            run=machine,
            large=create_large_nests,
            answer=2,
        ),
        takes=3,
        hints=[
            "First remove the loop, in direct style. A helper `loop(nest, parts)` writes the next "
            "item and calls itself, or joins the parts if no item is left.",
            "In CPS, the continuation of writing an item calls `loop` again with one more part: "
            "`lambda v: loop(nest, [*parts, v], k)`.",
            "For `write_bouncing`, add the commas. That includes the call of `loop` inside the "
            "lambda, and each call of `k`.",
            "There is one lambda, so one kind of record, holding `nest` and `parts`. `apply` adds "
            "`v` to the parts. Then it either pushes the record back and returns the next item, "
            "or joins the parts and continues with the record below.",
        ],
        praise="You have used frames, closures and records. Now compare yours with those of "
        "`derive(write)`.",
        off_limits=OFF_LIMITS_MODULES,
    ),
    Exercise(
        "12-live",
        Cases(
            "live()",
            list_live_variables,
            [()],
            run=run_live,
            secret=True,
            mistakes=[diagnose_live_variables],
        ),
        hints=[
            "Ignore every line up to and including the call. Which variables do the remaining "
            "lines read?",
            "Omit those that get their values from the call or after it. The first call's record "
            "must also hold whatever the second call's record will need.",
        ],
        praise="A record holds what the rest of the work will read, even if it reads it much "
        "later.",
    ),
]
