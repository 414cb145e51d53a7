"""The exercises of lesson 09, Tail calls into loops."""

import ast
import re
from collections.abc import Callable
from itertools import combinations
from math import gcd
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import MIN_RECURSION_DEPTH, constant_stack, no_loops, tail_recursive
from fishcps.rewrite.tailrec import is_tailrec_code
from fishcps.support.translation import format_message

from .shared import uses_syntax

Function = Callable[..., Any]


def check_manual_loop(run: Run) -> None:
    if any(map(is_tailrec_code, run.codes)):
        raise Wrong("`@tailrec` wrote that loop. This time, write it yourself.", id="uses-tailrec")
    constant_stack(run)


def check_has_loop(run: Run) -> None:
    if run.definitions and not uses_syntax(run, ast.While | ast.For | ast.comprehension):
        raise Wrong(
            "Your function has no loop. Write the loop yourself, instead of calling a library "
            "function such as `math.gcd`.",
            id="no-loop",
        )


def check_tailrec_loop(run: Run) -> None:
    if any(call.recursion_depth >= MIN_RECURSION_DEPTH for call in run.calls):
        tail_recursive(run)
        raise Wrong(
            "The calls are tail calls, but Python still keeps their frames. Put `@tailrec` on the "
            "line above the `def` of the function that calls itself.",
            id="tailrec-missing",
        )
    if not any(map(is_tailrec_code, run.codes)):
        raise Wrong(
            "`@tailrec` did not write this loop. Keep the function recursive, with a tail call to "
            "itself, and put `@tailrec` above its `def`.",
            id="manual-loop",
        )


def count_collatz_steps(n: int) -> int:
    steps = 0
    while n != 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    return steps


def sum_integers(words: list[str]) -> int:
    return sum(int(word) for word in words if re.fullmatch(r"[+-]?\d+(_\d+)*", word))


def apply_steps(steps: list[Function], k: Function, v: Any) -> Any:
    for step in reversed(steps):
        v = step(v)
    return k(v)


def find_pair(xs: list[int], target: int) -> tuple[int, int] | None:
    pairs = combinations(range(len(xs)), 2)
    return next(((i, j) for i, j in pairs if xs[i] + xs[j] == target), None)


def run_find_pair(answer: Function, xs: list[int], target: int) -> Any:
    match result := answer(xs, target):
        case None if pair := find_pair(xs, target):
            raise Wrong(
                format_message(
                    "It missed the pair `{pair}`. Does `j` start again for each `i`?", pair=pair
                ),
                id="pair-missed",
            )
        case int(i), int(j) if i >= j:
            raise Wrong(
                format_message(
                    "It gave `{pair}`, but the second index must come after the first.", pair=result
                ),
                id="index-order",
            )
    return result


def double(x: int) -> int:
    return 2 * x


def square(x: int) -> int:
    return x * x


def negate(x: int) -> int:
    return -x


def find_minimum(xs: list[int]) -> int:
    return min(xs)


def to_string(x: int) -> str:
    return str(x)


def build_chain(answer: Function, steps: list[Function], k: Function) -> Any:
    function = answer(steps, k)
    if not callable(function):
        raise Wrong(
            "`chain` should return a function, for its caller to call later.", id="not-a-function"
        )
    return function


EXERCISES = [
    Exercise(
        "09-gcd",
        Cases(
            "gcd({}, {})",
            gcd,
            [(48, 18), (7, 0), (0, 5), (18, 48), (17, 5), (10946, 6765)],
            manner=[check_manual_loop, check_has_loop],
            large=lambda: [(3**4000, 2**6000)],
            mistakes=[
                like(
                    lambda a, b: 0,
                    "Once `b` is 0, the answer is the other number.",
                    id="returns-zero",
                ),
            ],
        ),
        hints=[
            "Put the whole body inside `while True:`, and leave the base case as it is.",
            "The call `gcd(b, a % b)` gives `a` and `b` new values. Do that in one assignment.",
        ],
        praise="The loop has the same values as the recursion, one pair at a time, in one frame.",
    ),
    Exercise(
        "09-collatz",
        Cases(
            "collatz({})",
            count_collatz_steps,
            [(6,), (1,), (2,), (16,), (27,)],
            manner=[check_tailrec_loop],
            large=lambda: [(2**5000,), (2**1000 - 1,)],
            mistakes=[
                like(
                    lambda n: count_collatz_steps(n) + 1,
                    "That is one too many: `collatz(1)` is 0.",
                    id="off-by-one",
                ),
                when(
                    lambda run: isinstance(run.error, OverflowError),
                    "`/` makes a float, which cannot hold such a large number. Divide with `//`.",
                    id="true-division",
                ),
            ],
        ),
        hints=[
            "What waits for the call is `1 + □`. Do the addition before the call instead.",
            "Keep the number of steps so far in an accumulator, and return it when `n` is 1.",
            "Start with `def collatz(n, steps=0):`, and put `@tailrec` on the line above.",
        ],
        praise="You moved the pending work into an argument, and `@tailrec` did the rest.",
    ),
    Exercise(
        "09-add-up",
        Cases(
            "add_up({})",
            sum_integers,
            [
                (["1", "fish", "-3", "fish"],),
                ([],),
                (["fish"],),
                (["red", "40", "2"],),
                (["+2", "5"],),
                (["2.5", "1_000", "--4", "-", "1e3"],),
                ("1 fish 2 fish red fish 30 40 50 blue fish -7 8 9".split(),),
            ],
            manner=[check_tailrec_loop],
            large=lambda: [(["7", "fish"] * 10_000,)],
            mistakes=[
                when(
                    lambda run: {"+2", "2.5"} & {*run.args[0]},
                    '`int` can read `"+2"` and `"1_000"`, but not `"2.5"` or `"--4"`. Call `int` '
                    "in a `try` statement to find out whether it can read a word.",
                    id="not-parsed-by-int",
                ),
                like(
                    lambda words: sum_integers([word for word in words if word.isdigit()]),
                    "A negative number was skipped. Let `int` decide what it can read.",
                    id="negative-skipped",
                ),
            ],
        ),
        hints=[
            "Which small part of the function can raise ValueError? Only that needs the `try`.",
            "Let the `try` statement compute what to add: the number, or else 0.",
            "Then make one call, after the `try` statement and not inside `except`.",
        ],
        praise="The `try` ends before the call is made, so the frame has nothing left to do.",
    ),
    Exercise(
        "09-chain",
        Cases(
            "chain({}, {})({})",
            apply_steps,
            [
                ([double], to_string, 5),
                ([], to_string, 5),
                ([double, square], to_string, 5),
                ([negate, double, square], double, 3),
                ([negate, find_minimum], to_string, [4, -7]),
            ],
            run=lambda answer, steps, k, v: build_chain(answer, steps, k)(v),
            mistakes=[
                when(
                    lambda run: isinstance(run.error, IndexError),
                    "The closure looks at your variables when it is called, and by then the loop "
                    "has removed all the steps. Each closure needs its own function from `steps`.",
                    id="late-bound-steps",
                ),
                when(
                    lambda run: run.outcome == "overflowed",
                    "The closure looks at `k` when it is called, and by then `k` is that same "
                    "closure, so it calls itself. Each closure needs a `k` of its own.",
                    id="late-bound-k",
                ),
                like(
                    lambda steps, k, v: apply_steps(steps[::-1], k, v),
                    "The steps run in the wrong order. The last in the list is applied first.",
                    id="reversed",
                ),
                like(
                    lambda steps, k, v: apply_steps(steps[-1:] * len(steps), k, v),
                    "Every closure used the last step, because they share one variable for it.",
                    id="late-bound-step",
                ),
            ],
        ),
        Cases(
            "callable(chain({}, {}))",
            lambda steps, k: True,
            [([double] * 12, to_string)],
            run=lambda answer, steps, k: callable(answer(steps, k)),
            manner=[check_manual_loop],
        ),
        hints=[
            "Which of the loop's variables does the lambda use? When does it look at them?",
            "Each closure needs a `k` and a step that no later iteration can change. A call makes "
            "new variables.",
            "Write a helper that takes `k` and one step, and returns the lambda. Call it in the "
            "loop.",
        ],
        praise="The loop has one frame, and each closure still has variables of its own.",
    ),
    Exercise(
        "09-pair",
        Cases(
            "find_pair({}, {})",
            find_pair,
            [
                ([5, 1, 4, 2], 6),
                ([5, 1, 4, 2], 7),
                ([5, 1, 4, 2], 3),
                ([3, 1, 5], 6),
                ([1, 2, 3, 4], 5),
                ([1, 2, 3, 9], 6),
                ([1, 3, 9], 6),
                ([1, 2], 9),
                ([], 0),
                (list(range(12)), 21),
            ],
            run=run_find_pair,
            manner=[no_loops, check_tailrec_loop],
            large=lambda: [([0] * 1_198 + [1, 2], 3)],
            mistakes=[
                when(
                    lambda run: (
                        run.args[0][run.value[0]] + run.args[0][run.value[1]] == run.args[1]
                    ),
                    "That pair has the right sum, but the original finds another pair first. It "
                    "tries every `j` before it increases `i`.",
                    id="loops-swapped",
                ),
                when(
                    lambda run: run.outcome == "overflowed",
                    "`@tailrec` converts only calls of the same function to jumps. If two "
                    "functions call each other, the stack still grows.",
                    id="mutual-recursion",
                ),
            ],
        ),
        hints=[
            "The variables of the loops, `i` and `j`, become the parameters.",
            "There are two ways to continue: the inner loop advances, or it has ended and the "
            "outer loop advances. Each is a tail call, and both can call the same function.",
        ],
        praise="Two loops became one function, with a tail call for each way to continue.",
    ),
]
