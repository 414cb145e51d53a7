"""The exercises of lesson 06, Trampolines."""

from collections.abc import Callable
from math import gcd
from typing import Any

from fishcps.homework.exercise import Cases, Exercise, Mistake, Wrong, like, when
from fishcps.homework.manner import bounces, constant_stack
from fishcps.support.translation import format_message, mark_message
from fishcps.trampoline import BadBounce

from .shared import Tree, count_parameters, create_two_sided_tree, create_zigzag_tree


def countdown(n: int) -> Any:
    return (lambda: countdown(n - 1)) if n else "lift-off"


def measure_height(tree: Tree) -> int:
    height, level = -1, [tree]
    while level:
        height += 1
        level = [branch for node in level if isinstance(node, tuple) for branch in node]
    return height


def create_bare_value_mistake(advice: str) -> Mistake:
    """Return the mistake of giving the trampoline a value that is not a call or Done."""
    return when(
        lambda run: isinstance(run.error, BadBounce) and run.error.kind == "value",
        advice,
        id="bare-value",
    )


def run_gcd_checking_steps(answer: Callable[[int, int], int], a: int, b: int) -> int:
    """Call `answer(a, b)`, and check that it subtracts only the pairs that Euclid's method does."""
    expected_pairs = [sorted((a, b))]
    for smaller, larger in expected_pairs:
        if smaller < larger:
            expected_pairs.append(sorted((smaller, larger - smaller)))

    class CheckedInt(int):
        def __sub__(self, other: int) -> int:
            if isinstance(other, CheckedInt) and sorted((self, other)) not in expected_pairs:
                raise Wrong(
                    format_message(
                        "It computes `{a} - {b}`, which `gcd_direct` does not. Each step must "
                        "keep the smaller number, and replace the larger one with the difference.",
                        a=self,
                        b=other,
                    ),
                    id="different-steps",
                )
            return CheckedInt(int(self) - other)

    return answer(CheckedInt(a), CheckedInt(b))


BOUNCE_MISTAKES = [
    when(
        lambda run: (
            run.error.kind == "value"
            and run.result_location.code.co_argcount == 1
            and not any("Done" in call.code.co_names for call in run.calls)
        ),
        "The last continuation must be `Done`, which ends the run.",
        id="last-continuation-not-done",
    ),
    create_bare_value_mistake(mark_message("Pass each value to `k`, as `k, (v,)`.")),
    when(
        lambda run: (
            run.misfit.fault == "too few"
            and type(run.variables["args"][0]) is tuple
            and len(run.calls) == 1
        ),
        "Look at the brackets. The arguments of the first call are not in a tuple: `trampoline(g, "
        "x, Done)`.",
        id="first-arguments-in-tuple",
    ),
    when(
        lambda run: run.misfit.given == 1 and count_parameters(run.misfit.callee) == 0,
        "A continuation takes a value, and then returns the thunk: `lambda v: lambda: k(...)`.",
        id="continuation-without-parameter",
    ),
]

EXERCISES = [
    Exercise(
        "06-count",
        Cases(
            "count_bounces(countdown({}))",
            lambda n: ("lift-off", n),
            [(3,), (1,), (0,), (40,)],
            run=lambda count_bounces, n: count_bounces(countdown(n)),
            manner=[constant_stack],
            large=lambda: [(100_000,)],
            mistakes=[
                when(
                    lambda run: run.misfit.fault == "not callable",
                    "`x` was called too early. It may be a value already, so test it with "
                    "`callable` first.",
                    id="value-called",
                ),
                when(
                    lambda run: abs(run.value[1] - run.expected[1]) == 1,
                    "The count is wrong by 1. Count each call of a thunk, starting from 0.",
                    id="off-by-one",
                ),
                like(
                    lambda n: (n, "lift-off"),
                    "The pair is swapped: the value comes first.",
                    id="pair-swapped",
                ),
            ],
        ),
        Cases(
            "count_bounces(lambda: {})",
            lambda value: (value, 1),
            [(0,), (None,), ([1, 2],)],
            run=lambda count_bounces, value: count_bounces(lambda: value),
        ),
        hints=[
            "Start from the lesson's `bounce`: `while callable(x): x = x()`.",
            "Add a counter that increases inside the loop, and return both.",
        ],
        praise="A step budget, a progress report or a pause could be added at the same line as "
        "your counter.",
    ),
    Exercise(
        "06-gcd",
        Cases(
            "gcd({}, {})",
            gcd,
            [(12, 18), (5, 5), (18, 12), (35, 64), (1801, 60)],
            manner=[bounces(40)],
            large=lambda: [(100_001, 1)],
            mistakes=[
                create_bare_value_mistake(
                    mark_message("When the numbers are equal, finish with `return Done(a)`.")
                )
            ],
        ),
        Cases("gcd({}, {})", gcd, [(35, 64), (64, 35)], run=run_gcd_checking_steps),
        hints=[
            "Copy `gcd_direct`, and put `lambda:` in front of each tail call.",
            "The thunks must call `gcd_bouncing`. Calling `gcd` would start a second trampoline.",
            "`gcd` is one line: pass `gcd_bouncing(a, b)` to `bounce`.",
        ],
        praise="There were 100,000 tail calls, and each frame was gone before the next was pushed.",
    ),
    Exercise(
        "06-alternate",
        Cases(
            "alternate({})",
            lambda xs: sum(xs[::2]) - sum(xs[1::2]),
            [([],), ([5],), ([10, 3],), ([10, 3, 1],), ([n * n for n in range(40)],)],
            manner=[bounces(20)],
            large=lambda: [(list(range(20_000)),)],
            mistakes=[
                *BOUNCE_MISTAKES,
                when(
                    lambda run: run.outcome == "out of steps" and len(run.args[0]) > 1_000,
                    "If you pass `xs[1:]`, each step copies the list. Increase the index instead.",
                    id="list-copied",
                ),
                like(
                    lambda xs: -sum(xs),
                    "The subtraction is swapped. It is `xs[i]` minus the rest.",
                    id="subtraction-swapped",
                ),
            ],
        ),
        hints=[
            "`alternate_k` has three tail calls. One is inside the lambda.",
            "With pairs, `k(0)` becomes `k, (0,)`. In a lambda the pair needs brackets around it: "
            "`lambda v: (k, (...,))`.",
            "`alternate` starts the run with `trampoline(alternate_bouncing, xs, 0, Done)`.",
        ],
        praise="The stack stayed flat during the calls and during the continuations. The "
        "subtractions waited on the heap.",
    ),
    Exercise(
        "06-height",
        Cases(
            "height({})",
            measure_height,
            [(7,), ((1, 2),), (((1, 2), 3),), ((1, (2, (3, 4))),), (create_two_sided_tree(15),)],
            manner=[bounces(20)],
            large=lambda: [(create_zigzag_tree(20_000),)],
            mistakes=BOUNCE_MISTAKES,
        ),
        hints=[
            "First write `height_k` in plain CPS, and try it on a small tree.",
            "It has the shape of `fib_k`: the call for `right` is in the continuation of the call "
            "for `left`, and the innermost continuation gives `k` `1 + max(a, b)`.",
            "Now turn all four tail calls into bounces. A `def` for the outer continuation makes "
            "the brackets easier to read.",
        ],
        praise="Those two steps, CPS and then a trampoline, work for any recursive function.",
    ),
]
