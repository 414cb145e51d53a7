"""The exercises of lesson 02, The call stack."""

import ast
from itertools import accumulate
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import recursive
from fishcps.support.translation import format_message

from .shared import uses_syntax

FRAME_LIMIT = 25


def count_nesting_levels(x: Any) -> int:
    return max(accumulate((c == "[") - (c == "]") for c in repr(x)))


def sum_range(lo: int, hi: int) -> int:
    return (lo + hi) * (hi - lo + 1) // 2


def check_frame_limit(run: Run) -> None:
    depths = run.trace.stack
    if max(depths) >= FRAME_LIMIT:
        raise Wrong(
            format_message(
                "The stack reached {count:,} frames, and it must stay under {limit}.",
                count=max(depths),
                limit=FRAME_LIMIT,
            ),
            next(step for step, depth in enumerate(depths) if depth >= FRAME_LIMIT),
            id="too-many-frames",
        )


EXERCISES = [
    Exercise(
        "02-power",
        Cases(
            "power({}, {})",
            pow,
            [(2, 3), (5, 1), (7, 0), (0, 4), (0, 0), (2, 10), (-3, 5), (3, 40)],
            manner=[recursive],
            mistakes=[
                when(
                    lambda run: run.args == (0, 0) and run.value == 0,
                    "Every number to the power 0 is 1. That includes 0 to the power 0.",
                    id="zero-to-the-zero",
                ),
                like(
                    lambda b, n: 0,
                    "Every product is 0. What is `b` to the power 0?",
                    id="product-is-zero",
                ),
                like(
                    lambda b, n: b ** (n + 1),
                    "The product has one `b` too many. Look at the base case.",
                    id="extra-factor",
                ),
                when(
                    lambda run: run.outcome == "overflowed" and run.args[1] == 0,
                    "`n` may be 0, so the base case must be at 0.",
                    id="base-case-at-one",
                ),
            ],
        ),
        hints=[
            "Which `n` needs no multiplication? That is the base case.",
            "For any other `n`, suppose that `power(b, n - 1)` works. What is left to do?",
        ],
        praise="Each frame holds one multiplication, waiting for the frame above it.",
    ),
    Exercise(
        "02-nesting",
        Cases(
            "nesting({})",
            count_nesting_levels,
            [
                (7,),
                ([1],),
                ([1, 2, 3],),
                ([],),
                ((1, 2),),
                ([1, [2]],),
                ([[1], [2], 3],),
                ([1, [2, [3]], []],),
                (["fish", [[]]],),
                ([[0], [[[[[1]], 2]]], [3]],),
            ],
            manner=[recursive],
            mistakes=[
                when(
                    lambda run: isinstance(run.error, ValueError | IndexError),
                    "An empty list has no deepest item. Start from 0, or give `max` a `default`.",
                    id="empty-list",
                ),
                when(
                    lambda run: run.value == repr(run.args[0]).count("[") > run.expected,
                    "That counts all the lists. Only the deepest item matters.",
                    id="counts-all-lists",
                ),
            ],
        ),
        hints=[
            "First handle an `x` that is not a list.",
            "For a list, call `nesting` on each item, and keep the largest answer.",
            "Start with `deepest = 0`, so that an empty list needs no case of its own.",
        ],
        praise="Each frame kept its own position in its own list.",
    ),
    Exercise(
        "02-halves",
        Cases(
            "total_between({}, {})",
            sum_range,
            [(4, 4), (1, 2), (3, 6), (0, 10), (-3, 7), (1, 500)],
            manner=[recursive, check_frame_limit],
            large=lambda: [(1, 100_000)],
            mistakes=[
                when(
                    lambda run: uses_syntax(run, ast.Div),
                    "`/` makes a float, so `lo` and `hi` may never be equal. Round down with `//`.",
                    id="true-division",
                ),
                when(
                    lambda run: run.outcome == "overflowed" and run.args[1] - run.args[0] < 20,
                    "Both parts must be smaller than the whole, even when it has only two numbers.",
                    id="range-does-not-shrink",
                ),
            ],
        ),
        hints=[
            "If each call removes one number, each number needs a frame. Make each call remove "
            "many numbers.",
            "Split the range in the middle, and add the totals of the two halves.",
            "With `middle = (lo + hi) // 2`, the halves are `lo` to `middle` and `middle + 1` to "
            "`hi`. Stop when `lo == hi`.",
        ],
        praise="Each half finishes before the next begins, so twice as many numbers need only one "
        "more frame.",
    ),
]
