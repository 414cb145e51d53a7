"""The exercises of lesson 03, Tail calls."""

import ast
from math import factorial
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import no_loops, tail_recursive
from fishcps.support.translation import format_message, mark_message
from fishcps.tracing.recorder import get_function_code

from .shared import uses_syntax

NON_TAIL_REASONS = {
    "a": mark_message("When `a` returns, the `if` must still test its result."),
    "c": mark_message("When `c` returns, `b` must still be called with its result."),
    "d": mark_message("`d(x)` is written last, but when it returns there is still 1 to add."),
    "f": mark_message("When `f` returns, `[0]` must still be taken from its result."),
    "h": mark_message(
        "`h(x)` is the last line, but there is no `return`. When it returns, `puzzle` must still "
        "discard the result and return `None`."
    ),
}


def parse_names(answer: Any) -> set[str]:
    return set(answer) - set(", ")


def diagnose_tail_call_names(run: Run) -> Wrong:
    for name in sorted(parse_names(run.value) - run.expected):
        if name in NON_TAIL_REASONS:
            return Wrong(format_message(NON_TAIL_REASONS[name]), id=f"not-a-tail-call-{name}")
        return Wrong('Name each call by its letter alone, such as `"a"`.', id="not-a-letter")
    return Wrong(
        "At least one tail call is missing. A tail call does not have to be recursive or on the "
        "last line. It may be one branch of a conditional expression.",
        id="missing-tail-call",
    )


def check_both_functions_ran(run: Run) -> None:
    if not all(get_function_code(answer) in run.codes for answer in run.answers):
        raise Wrong(
            "One function did all the work. Call the other function when the state changes.",
            id="one-function",
        )


def fib(n: int) -> int:
    current, following = 0, 1
    for _ in range(n):
        current, following = following, current + following
    return current


def list_prime_factors(n: int) -> list[int]:
    """Return the prime factors of `n`, which must all be less than 100, in ascending order."""
    primes = [p for p in range(2, 100) if all(p % d for d in range(2, p))]
    return [p for p in primes for power in range(1, n.bit_length()) if n % p**power == 0]


EXERCISES = [
    Exercise(
        "03-spot",
        Cases(
            "tail_calls_in_puzzle()",
            lambda: set("abcdefgh") - set(NON_TAIL_REASONS),
            [()],
            same=lambda answer, expected: parse_names(answer) == expected,
            secret=True,
            mistakes=[diagnose_tail_call_names],
        ),
        hints=[
            "For each call, imagine that it has just returned. What does `puzzle` do next?",
            "It is a tail call only if `puzzle` returns exactly that value, unchanged. There are "
            "three tail calls.",
        ],
        praise="A tail call depends on the work that remains, not on where the call is written.",
    ),
    Exercise(
        "03-factorial",
        Cases(
            "factorial({})",
            factorial,
            [(3,), (1,), (0,), (5,), (20,)],
            manner=[tail_recursive],
            mistakes=[
                like(
                    lambda n: 0,
                    "One factor of the product is 0. Is it the starting value, or is it the last "
                    "`n`?",
                    id="product-is-zero",
                ),
            ],
        ),
        hints=[
            "Let `acc` be the product of the numbers that have already been multiplied.",
            "`factorial(5, 1)` should become `factorial(4, 5)`, and then `factorial(3, 20)`.",
            "When `n` reaches 0 there is nothing left to multiply, so return `acc`.",
        ],
        praise="The stack still grows, but now no frame has anything left to do.",
    ),
    Exercise(
        "03-words",
        Cases(
            "between({}, {})",
            lambda text, count: count + len(text.split()),
            [
                ("", 0),
                ("fish", 0),
                ("  ", 0),
                ("a b", 0),
                (" a", 0),
                ("don't", 0),
                ("2 fish, 1 + x", 0),
                (" red fish ", 0),
                ("blue", 3),
                ("one fish  two fish   red fish  blue fish", 0),
            ],
            manner=[tail_recursive, check_both_functions_ran],
            mistakes=[
                when(
                    lambda run: (
                        any(
                            {"isalpha", "isalnum"} & {*code.co_names} for code, _ in run.definitions
                        )
                        and not run.args[0].replace(" ", "a").isalpha()
                        and run.args[0]
                    ),
                    "Only a space separates words. Every other character is part of a word.",
                    id="separator-is-not-a-space",
                ),
                like(
                    lambda text, count: count + len(text.replace(" ", "")),
                    "That counts letters. Add 1 only when `between` calls `within`.",
                    id="counts-letters",
                ),
                like(
                    lambda text, count: count + len((text + ".").split()) - 1,
                    "That is one word too few. Does `count` increase when a word begins?",
                    id="one-word-too-few",
                ),
            ],
        ),
        Cases(
            "within({}, {})",
            lambda text, count: count + len(("x" + text).split()) - 1,
            [("", 1), ("ish", 1), ("ne fish", 1), (" fish", 2), (" a", 1), ("'t go", 1)],
            answer=1,
            mistakes=[
                when(
                    lambda run: run.value == run.expected + 1,
                    "`within` starts inside a word that has begun, so `count` includes it already.",
                    id="current-word-counted-twice",
                )
            ],
        ),
        takes=2,
        hints=[
            "Each function has three cases: no text is left, `text[0]` is a space, or it is not.",
            "A space always leads to `between(text[1:], count)`.",
            "Any other character leads to `within`. From which state does it begin a new word?",
        ],
        praise="The state is simply which function is running, and every call is a jump.",
    ),
    Exercise(
        "03-fib",
        Cases(
            "fib({})",
            fib,
            [(4,), (0,), (1,), (2,), (5,), (10,)],
            manner=[tail_recursive],
            large=lambda: [(90,)],
            mistakes=[
                like(
                    lambda n: fib(n + 1),
                    "That is the next Fibonacci number. `fib(0)` is 0.",
                    id="next-number",
                )
            ],
        ),
        hints=[
            "How would a loop do it? Its variables will be your accumulators.",
            "Pass two consecutive Fibonacci numbers, starting with 0 and 1, and count `n` down.",
            "One step turns `(n, a, b)` into `(n - 1, b, a + b)`. When `n` is 0, return `a`.",
        ],
        praise="There is one call for each number, and no work waits. It is like a loop, except "
        "that it uses frames.",
    ),
    Exercise(
        "03-factors",
        Cases(
            "factors({})",
            list_prime_factors,
            [(2,), (1,), (6,), (8,), (60,), (13,), (2 * 2 * 3 * 29,)],
            manner=[no_loops, tail_recursive],
            large=lambda: [(3**40,)],
            mistakes=[
                when(
                    lambda run: run.args[0] > 2**53 and uses_syntax(run, ast.Div),
                    "`/` makes a float, which cannot hold a large number exactly. Divide with "
                    "`//`.",
                    id="true-division",
                ),
                when(
                    lambda run: run.args == (1,) and 2 in run.value,
                    "A factor remains from an earlier call. A default value such as `[]` is made "
                    "only once, so appending to it changes it for every later call.",
                    id="mutable-default",
                ),
                like(
                    lambda n: list_prime_factors(n)[::-1],
                    "The factors are in reverse order. The smallest comes first.",
                    id="reversed",
                ),
                when(
                    lambda run: run.value == [2, 4] and run.args == (8,),
                    "4 is not prime. After dividing, the inner loop tries the same `d` again.",
                    id="divisor-skipped",
                ),
            ],
        ),
        hints=[
            "Which variables change while the loops run? Each becomes a parameter.",
            "Each iteration of either loop becomes one tail call, with the variables' new values.",
            "One function is enough. It has a case for the end, a case where `d` divides `n`, and "
            "a case where it does not.",
        ],
        praise="The loops' variables became parameters, and each iteration became a tail call.",
    ),
]
