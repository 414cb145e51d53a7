"""The exercises of lesson 05, CPS."""

import re
from collections.abc import Callable
from math import isqrt
from typing import Any

from fishcps.analysis.source import iter_code_objects
from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import in_cps, recursive, with_k
from fishcps.support.translation import format_message

from .shared import Tree, check_list_unchanged, count_parameters, create_two_sided_tree, m91

Function = Callable[..., Any]


def list_leaves(tree: Tree) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", repr(tree))]


def square_k(x: int, k: Function) -> Any:
    return k(x * x)


def invert_k(x: int, k: Function) -> Any:
    return k(1 / x) if x else "cannot divide by zero"


def run_map(map_k: Function, f_k: Function, xs: list[int]) -> Any:
    original = list(xs)
    result = with_k(map_k, f_k, xs)
    check_list_unchanged("xs", original, xs)
    return result


def record_mapped_items(map_k: Function, xs: list[int]) -> list[int]:
    """Return the items of `xs` in the order in which `map_k` passes them to its function."""
    items = []

    def record_item_k(x: int, k: Function) -> Any:
        items.append(x)
        return square_k(x, k)

    with_k(map_k, record_item_k, xs)
    return items


def check_m91_call_count(run: Run) -> None:
    expected_count = 2 * (101 - run.args[0]) + 1
    if len(run.calls) < expected_count:
        raise Wrong(
            format_message(
                "It makes too few calls: `m91({n})` makes {count}. Convert both calls in "
                "`m91(m91(n + 11))`, so that the continuation of the inner call makes the outer "
                "call.",
                n=run.args[0],
                count=expected_count,
            ),
            id="too-few-calls",
        )


def check_direct_style(run: Run) -> None:
    """Require a recursion whose results are returned, not passed to a continuation."""
    recursive(run)
    inner_codes = list(
        iter_code_objects(max(run.calls, key=lambda call: call.recursion_depth).code)
    )[1:]
    for call in run.calls:
        is_generator_expression = ".0" in call.code.co_varnames
        if call.site and call.tail and call.code in inner_codes and not is_generator_expression:
            raise Wrong(
                format_message(
                    "That is still CPS: `{call}` passes a result to a continuation. In direct "
                    "style, a call returns its result, and the continuation's work is written "
                    "after the call.",
                    call=run.trace.calls[call.step],
                ),
                call.step,
                id="still-cps",
            )


CONTINUATION_MISTAKES = [
    when(
        lambda run: run.misfit.fault == "not callable",
        "Was a value passed where a continuation belongs? `k(...)` runs immediately. To delay it "
        "until there is a result, wrap it: `lambda v: k(...)`.",
        id="value-as-continuation",
    ),
    when(
        lambda run: run.misfit.given == 1 and count_parameters(run.misfit.callee) == 0,
        "A continuation takes one argument, the value that it was waiting for: `lambda v: ...`.",
        id="continuation-without-parameter",
    ),
]


class ComparisonRecorder:
    """Compares equal to `number`, and records each leaf that it is compared with."""

    def __init__(self, number: int) -> None:
        self.number, self.compared_leaves = number, []

    def __eq__(self, leaf: object) -> bool:
        self.compared_leaves.append(leaf)
        return leaf == self.number


def record_searched_leaves(contains_k: Function, tree: Tree, x: int) -> list[int]:
    recorder = ComparisonRecorder(x)
    with_k(contains_k, tree, recorder)
    return recorder.compared_leaves


def hofstadter_g(n: int) -> int:
    """Return the integer part of (n + 1) divided by the golden ratio."""
    return (isqrt(5 * (n + 1) ** 2) - n - 1) // 2


EXERCISES = [
    Exercise(
        "05-power",
        Cases(
            "power_k({}, {}, k)",
            pow,
            [(2, 3), (7, 0), (0, 0), (5, 1), (2, 10), (-3, 5), (3, 40)],
            run=with_k,
            manner=[in_cps],
            mistakes=[
                like(
                    lambda b, n: 1,
                    "The multiplication is missing. Does `b * □` wait in the continuation of the "
                    "call?",
                    id="multiplication-lost",
                ),
                *CONTINUATION_MISTAKES,
            ],
        ),
        hints=[
            "Where `power` returns 1, `power_k` passes 1 to `k`.",
            "When `n` is even, nothing waits for the call. Does it need a new continuation?",
            "When `n` is odd, `b * □` waits, and after that comes `k`. Write both as one lambda.",
        ],
        praise="Only a call that has work waiting for it needs a new continuation.",
    ),
    Exercise(
        "05-leaves",
        Cases(
            "leaves_k({}, k)",
            list_leaves,
            [(7,), ((1, 2),), (((1, 2), 3),), ((1, (2, 3)),), (create_two_sided_tree(5),)],
            run=with_k,
            manner=[in_cps],
            mistakes=[
                like(
                    lambda tree: list_leaves(tree)[::-1],
                    "Left and right are swapped. The leaves of the left tree come first.",
                    id="reversed",
                ),
                like(
                    lambda tree: tree if isinstance(tree, int) else [],
                    "Even a single leaf must be put in a list.",
                    id="leaf-not-in-list",
                ),
                *CONTINUATION_MISTAKES,
            ],
        ),
        hints=[
            "Name the results first: `a = leaves(left)`, `b = leaves(right)`, `return a + b`.",
            "Each of those assignments becomes a call whose continuation is all the later lines.",
            "The second call goes inside the first's continuation, where it can use `a`.",
        ],
        praise="The left tree's leaves wait in a closure while the right tree is visited.",
    ),
    Exercise(
        "05-m91",
        Cases(
            "m91_k({}, k)",
            m91,
            [(101,), (150,), (100,), (99,), (87,), (70,)],
            run=with_k,
            manner=[in_cps, check_m91_call_count],
            mistakes=[
                when(
                    lambda run: run.args[0] <= 100 and run.value > 91,
                    "That is more than 91. Is the outer call made, in the continuation of the "
                    "inner one? If so, compare the numbers with those of `m91`.",
                    id="outer-call-missing",
                ),
                *CONTINUATION_MISTAKES,
            ],
        ),
        hints=[
            "Which of the two calls in `m91(m91(n + 11))` happens first? Start with that one.",
            "What waits for it is `m91(□)`, so its continuation makes a call of `m91_k`.",
            "Only `k` waits for the outer call, so that call is given `k` itself.",
        ],
        praise="CPS changed the order of the text: the call that runs first is written first.",
    ),
    Exercise(
        "05-map",
        Cases(
            "map_k({}, {}, k)",
            lambda f_k, xs: [f_k(x, lambda y: y) for x in xs],
            [
                (square_k, []),
                (square_k, [3]),
                (square_k, [1, 2, 3]),
                (invert_k, [2, 4]),
                (square_k, list(range(12))),
            ],
            run=run_map,
            manner=[in_cps],
            mistakes=[
                when(
                    lambda run: run.misfit.fault == "too few",
                    "Each call of `f_k` or `map_k` needs a continuation as its last argument.",
                    id="continuation-not-passed",
                ),
                when(
                    lambda run: run.value == run.expected[::-1],
                    "The list is in reverse order. The first result goes before the others.",
                    id="reversed",
                ),
                *CONTINUATION_MISTAKES,
            ],
        ),
        Cases(
            "map_k(invert_k, {}, identity)",
            lambda xs: "cannot divide by zero",
            [([2, 0, 4],), ([0],)],
            run=lambda map_k, xs: map_k(invert_k, xs, lambda v: v),
            mistakes=[
                when(
                    lambda run: True,
                    "`f_k` could not abandon the computation, because something was waiting for "
                    "it to return. Its continuation must be all the rest of the work.",
                    id="cannot-abort",
                )
            ],
        ),
        Cases(
            "map_k(f_k, {}, k), recording each item that f_k is given",
            list,
            [([1, 2, 3],)],
            run=record_mapped_items,
            mistakes=[
                when(
                    lambda run: True,
                    "The list is right, but `f_k` must be applied once to each item, from left to "
                    "right. Call it first, and map the rest inside its continuation.",
                    id="wrong-evaluation-order",
                )
            ],
        ),
        hints=[
            "There are two calls to convert, `f(xs[0])` and `map_list(f, xs[1:])`, in that order.",
            "Begin with `return f_k(xs[0], lambda y: ...)`.",
            "Inside that, map the rest of the list, with a continuation that gives `k` `[y] + ys`.",
        ],
        praise="Nothing waits on the stack, so `invert_k` can stop everything by not calling `k`.",
    ),
    Exercise(
        "05-repair",
        Cases(
            "contains_k({}, {}, k)",
            lambda tree, x: x in list_leaves(tree),
            [
                (7, 7),
                ((1, 2), 3),
                ((1, 2), 2),
                ((1, 2), 1),
                (((1, 2), (3, 4)), 3),
                (create_two_sided_tree(5), 99),
            ],
            run=with_k,
            manner=[in_cps],
            mistakes=CONTINUATION_MISTAKES,
        ),
        Cases(
            "contains_k({}, {}, k), recording each leaf that it looks at",
            lambda tree, x: list_leaves(tree)[: list_leaves(tree).index(x) + 1],
            [((1, 2), 1), (((1, 2), (3, 4)), 3)],
            run=record_searched_leaves,
            mistakes=[
                when(
                    lambda run: True,
                    "The answer is right, but `or` looks at the left first, and at the right only "
                    "if that is necessary. The conversion must do the same.",
                    id="no-short-circuit",
                )
            ],
        ),
        hints=[
            'Try a continuation that shows when it runs, such as `lambda v: f"k got {v}"`. Look '
            "for a leaf on the left, and then for one on the right.",
            "`return a or b` is two returns in one: `a` if that is true, and otherwise `b`. Each "
            "needs one of the four rules.",
        ],
        praise="With `identity` for `k`, a call of `k` that is missing makes no difference.",
    ),
    Exercise(
        "05-direct",
        Cases(
            "mystery({})",
            hofstadter_g,
            [(0,), (1,), (2,), (3,), (5,), (10,)],
            manner=[check_direct_style],
            mistakes=[
                like(
                    lambda n: (n + 1) // 2,
                    "That is the value with only one call. There are two, and the second is "
                    "given the result of the first.",
                    id="one-call-only",
                )
            ],
        ),
        hints=[
            "Each `call(..., lambda name:` was originally a line, `name = call(...)`.",
            "There are two such lines. Then `k(n - b)` was originally a `return`.",
        ],
        praise="That is Hofstadter's G sequence. Like B, it has one call inside another.",
    ),
]
