"""The exercises of lesson 11, amb: a search program, and three new forms for the evaluator."""

import re
from collections.abc import Callable
from typing import Any

from fishcps import amb
from fishcps.amb.reader import read
from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Mistake,
    Wrong,
    like,
    when,
)
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message, join_sentences, mark_message

Code = Callable[..., Any]

# Advice for the unbound names that a Python programmer is likely to write.
_UNBOUND_NAME_ADVICE = {
    "==": mark_message("Scheme compares numbers with a single `=`."),
    **dict.fromkeys(["**", "^"], mark_message("The square of `a` is `(* a a)`.")),
    "a": mark_message("If the choice of `b` uses `a`, it needs `let*` instead of `let`."),
    "two-squares": mark_message("Begin with `(define (two-squares n)`, with a hyphen."),
}
_INFIX_ADVICE = mark_message(
    "The first thing in brackets is called, so write `(+ a b)` for a sum and `(list a b)` for a "
    "list."
)


def _list_square_pairs(n: int) -> list[str]:
    sides = range(1, n + 1)
    return [f"({a} {b})" for a in sides for b in sides if a <= b and a * a + b * b == n]


def _list_pairs_in_both_orders(n: int) -> list[str]:
    sides = range(1, n + 1)
    return [f"({a} {b})" for a in sides for b in sides if a * a + b * b == n]


def _read_definitions(text: str) -> list[Any]:
    """Return the definitions in `text`, ignoring a `%%amb` line and any other expressions."""
    program = read(re.sub(r"(?m)^[ \t]*%%amb.*", "", text))
    return [x for x in program if isinstance(x, amb.Pair) and next(iter(x)) == "define"]


def _run_two_squares(answer: Callable[[], Any], n: int) -> list[str]:
    text = answer()
    if not isinstance(text, str):
        raise Wrong(
            "`two_squares` must return the Scheme definition as a string.", id="not-a-string"
        )
    try:
        program = _read_definitions(text) + read(f"(two-squares {n})")
        search = amb.Session().start_search(program, max_steps=1000 + 100 * n * n)
        return [amb.write(value) for value in search]
    except amb.AmbError as error:
        sentences = [format_message("The Scheme program has an error: `{error}`", error=error)]
        if type(error.details.get("operator")) is int:
            sentences.append(format_message(_INFIX_ADVICE))
        elif advice := _UNBOUND_NAME_ADVICE.get(error.details.get("unbound_name")):
            sentences.append(format_message(advice))
        raise Wrong(join_sentences(*sentences), id="scheme-error") from None
    except OutOfSteps:
        raise Wrong(
            "The search takes too many steps. Give every choice an upper bound: neither number "
            "can be more than `n`.",
            id="search-too-long",
        ) from None


def _run_form(form: Callable[[Code], Code], *runs: list[Any]) -> list[Any]:
    """Return the values of `form(code)`, run once for each list of choices in `runs`.

    The calls are deferred, as on a trampoline, to detect an answer that waits for a result.
    """
    collected: list[Any] = []
    env: dict[str, Any] = {}
    deferred_calls: list[Callable[[], Any]] = []

    def offer_choices(choices: Any, succeed: Code, fail: Code) -> Any:
        if not choices:
            return defer_call(fail)
        return defer_call(
            lambda: succeed(choices[0], lambda: offer_choices(choices[1:], succeed, fail))
        )

    def defer_call(call: Callable[[], Any]) -> Any:
        deferred_calls.append(call)
        return call

    def expression(actual_env: Any, succeed: Code, fail: Code) -> Any:
        if actual_env is not env:
            raise Wrong(
                "Run the expression in the `env` that your code was given.", id="wrong-environment"
            )
        return offer_choices(env["choices"], succeed, fail)

    def start_run(choices: list[Any], fail: Code) -> Any:
        env["choices"] = choices
        return code(env, collect_value, fail)

    def collect_value(value: Any, fail: Code) -> Any:
        collected.append(value)
        return defer_call(fail)

    code = form(expression)
    if not callable(code):
        raise Wrong(
            "It must return code: a function of `env`, `succeed` and `fail`.", id="not-code"
        )
    result = offer_choices(runs, start_run, lambda: collected)
    while deferred_calls:
        if result is not deferred_calls.pop() or deferred_calls:
            raise Wrong(
                "Your code must end in one tail call, of the expression or of a continuation, and "
                "return its result. Is a `return` missing, or does it wait for a call to return?",
                id="not-a-tail-call",
            )
        result = result()
    if result is not collected:
        raise Wrong(
            "The search stopped early. Every path must end by calling `succeed` or `fail`.",
            id="no-continuation-called",
        )
    return list(collected)


def _create_form_cases(reference: Code, inputs: list[Any], *mistakes: Mistake) -> list[Cases]:
    """Return cases that run the form once on each of `inputs`, and then twice in one search."""
    return [
        Cases(
            "your form, on code that gives each of {}",
            reference,
            [(choices,) for choices in inputs],
            run=_run_form,
            mistakes=mistakes,
        ),
        Cases(
            "your form, run twice in one search, on code that gives each of {} and then each of {}",
            reference,
            [(inputs[0], inputs[1]), (inputs[-1], inputs[0])],
            run=_run_form,
            mistakes=mistakes,
        ),
    ]


EXERCISES = [
    Exercise(
        "11-squares",
        Cases(
            "(two-squares {})",
            _list_square_pairs,
            [(2,)],
            large=lambda: [(5,), (3,), (25,), (50,), (65,)],  # recording the evaluator is slow
            run=_run_two_squares,
            mistakes=[
                like(
                    _list_pairs_in_both_orders,
                    "Each pair appears in both orders. Start `b` from `a`.",
                    id="both-orders",
                ),
                when(
                    lambda run: run.value == [] and run.args[0] in (2, 50),
                    "`a` and `b` may be equal.",
                    id="equal-sides-excluded",
                ),
            ],
        ),
        hints=[
            "Choose `a`, choose `b`, `require` what must be true, and end with `(list a b)`.",
            "Start from `splits`. Choose `b` too, with `(an-integer-between a n)`.",
            "In Scheme, a² + b² is `(+ (* a a) (* b b))`, and `(= x n)` compares it with `n`.",
        ],
        praise="You said what a solution is, and the evaluator did the search.",
    ),
    Exercise(
        "11-require",
        *_create_form_cases(
            lambda *runs: ["ok" for choices in runs for x in choices if x is not False],
            [[True], [False], [False, True], [True, True], [0, False, ""], []],
            like(
                lambda *runs: ["ok" for choices in runs for x in choices if x],
                "Only `False` is false here. Test with `is False`, so that 0 passes.",
                id="python-truthiness",
            ),
            when(
                lambda run: len(run.value) < len(run.expected),
                "The test's other choices were lost. Use the failure continuation that came "
                "with its value, both to fail and to succeed.",
                id="stale-failure-continuation",
            ),
        ),
        hints=[
            "It has the shape of `conditional`: run `test` with a continuation of your own.",
            "That continuation takes `value` and `fail2`, and calls `fail2` or `succeed`.",
        ],
        praise="It makes no failure continuation. It only calls the newest, or passes it to "
        "`succeed`.",
    ),
    Exercise(
        "11-once",
        *_create_form_cases(
            lambda *runs: [choices[0] for choices in runs if choices],
            [[1, 2, 3], [7], [False, 1], []],
            like(
                lambda *runs: [x for choices in runs for x in choices],
                "The newest failure continuation leads back into the expression. Pass on the one "
                "that your code was given.",
                id="backtracks-into-expression",
            ),
        ),
        hints=[
            "In this exercise, break the rule about the newest failure continuation.",
            "Run `expression` with a success continuation that ignores the `fail2` it is given.",
        ],
        praise="Discarding `fail2` discards the choice points, and any `undo` that was among them.",
    ),
    Exercise(
        "11-all",
        *_create_form_cases(
            lambda *runs: list(runs),
            [[1, 2], [3], [4, 4, False], []],
            when(
                lambda run: len(run.args) == 2 and run.value[1] == run.args[0] + run.args[1],
                "The second run still has the values of the first. Make the list when the code "
                "runs, not when it is made.",
                id="shared-list",
            ),
            when(
                lambda run: run.args == ([],) and run.value == [],
                "With no values it should still succeed, with an empty list.",
                id="empty-list-fails",
            ),
        ),
        hints=[
            "Look at `values`. It keeps each value, and then fails on purpose.",
            "The expression's last failure means that the list is complete: call `succeed` then.",
        ],
        praise="After each success it fails on purpose, and after the last failure it succeeds.",
    ),
]
