"""The exercises of lesson 15, From interpreter to machine."""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from fishcps.homework.exercise import Cases, Exercise, Wrong, like, when
from fishcps.homework.manner import machine
from fishcps.support.text import format_exception_line
from fishcps.support.translation import format_message

MAX_MACHINE_STEPS = 500
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "=": operator.eq}

OR_VALUES = {
    "(+ 1 2)": 3,
    "(or 5 6)": 5,
    "(or 0 6)": 6,
    "(or 0 0)": 0,
    "(or 7 unknown)": 7,
    "(or (- 3 3) (* 2 4))": 8,
    "(- 10 (or 0 (or 3 unknown)))": 7,
    "(or (or 0 0) (if 0 1 2))": 2,
    "((lambda x (or ((lambda x x) 0) x)) 9)": 9,
    "((lambda x (or x 1)) 4)": 4,
}
HANDLE_VALUES = {
    "(+ 1 2)": 3,
    "(- 10 (handle (+ 1 2) x c unknown))": 7,
    "(handle (+ 1 (perform 5)) x c x)": 5,
    "(- 100 (handle (+ 1 (perform (* 2 3))) x c x))": 94,
    "(handle (+ 1 (perform 5)) x c (c (* x 10)))": 51,
    "(handle (- 100 (* 2 (perform 5))) x c (+ 1 (c x)))": 91,
    "(handle (+ (perform 1) (perform 2)) x c (c (* x 10)))": 30,
    "(handle (* 2 (perform 5)) x c (- (c x) (c 1)))": 8,
    "(handle (+ 1 (handle (perform 5) x c (* x 2))) y d 0)": 11,
    "(handle (handle (perform 5) x c (perform (+ x 1))) y d (* y 2))": 12,
    "((lambda n (handle ((lambda n (perform n)) 1) x c (- n x))) 10)": 9,
    "((lambda n (handle n x c 0)) 4)": 4,
    "((lambda x (handle (perform 1) x c x)) 9)": 1,
    "(handle (perform (handle 3 x c 0)) y d (+ y 1))": 4,
}
EITHER_VALUES = {
    "(reset (either 3))": 3,
    "(reset (+ 10 (either 3)))": 23,
    "(+ 100 (reset (- 10 (either 4))))": 116,
    "(reset (* (either 2) (either 3)))": 6,
    "(reset (+ 1 (+ (either 2) (either 5))))": sum(1 + a + b for a, b in product([0, 2], [0, 5])),
}


def parse_program(text: str) -> Any:
    """Return the one expression in `text`, as nested tuples."""
    stack: list[list[Any]] = [[]]
    for token in text.replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            finished = tuple(stack.pop())
            stack[-1].append(finished)
        else:
            stack[-1].append(int(token) if token.isdigit() else token)
    if len(stack) != 1 or len(stack[0]) != 1:
        raise Wrong(
            "The text must be exactly one expression. Check that its parentheses are balanced.",
            id="unbalanced-parentheses",
        )
    return stack[0][0]


def run_program(
    step: Callable[..., Any], text: str, observe: Callable[..., None] = lambda *_: None
) -> Any:
    """Return the value of `text` on the machine `step`. `observe(state, k)` sees every state."""
    budget = iter(range(MAX_MACHINE_STEPS))

    def run_step(state: Any, k: list[Any]) -> Any:
        if next(budget, None) is None:
            raise Wrong(
                "The machine never finishes. Does each case pop the record that it handles?",
                id="machine-never-finishes",
            )
        observe(state, k)
        return step(state, k)

    return machine(run_step, ("evaluate", parse_program(text), {}))


def run_checking_or(step: Callable[..., Any], text: str) -> Any:
    """Run `text`, in which 1 must be evaluated only once, and 2 is in tail position."""
    evaluated = []

    def observe(state: Any, k: list[Any]) -> None:
        if state[:2] == ("evaluate", 1) and evaluated:
            raise Wrong(
                "`first` was evaluated twice. Push a record, and test the value when it arrives.",
                id="first-evaluated-twice",
            )
        if state[:2] == ("evaluate", 2) and k:
            raise Wrong(
                "A record is waiting while `second` is evaluated, so `second` is not in tail "
                "position. Pop the record before you evaluate it.",
                id="second-not-in-tail-position",
            )
        evaluated.extend([state] * (state[:2] == ("evaluate", 1)))

    return run_program(step, text, observe)


def evaluate_in_cps(expression: Any, env: dict[str, Any], k: Callable[[Any], Any]) -> Any:
    """Evaluate `expression`, with `k` as its continuation as far as the nearest `reset`."""
    match expression:
        case int():
            return k(expression)
        case str():
            return k(env[expression])
        case "lambda", name, body:
            return k(lambda x, k: evaluate_in_cps(body, env | {name: x}, k))
        case "let", name, value, body:
            return evaluate_in_cps((("lambda", name, body), value), env, k)
        case "reset", body:
            return k(evaluate_in_cps(body, env, lambda v: v))
        case "shift", name, body:
            return evaluate_in_cps(body, env | {name: lambda x, then: then(k(x))}, lambda v: v)
        case "if", test, yes, no:
            return evaluate_in_cps(test, env, lambda v: evaluate_in_cps(yes if v else no, env, k))
        case op, left, right:
            return evaluate_in_cps(
                left, env, lambda a: evaluate_in_cps(right, env, lambda b: k(OPERATORS[op](a, b)))
            )
    function, argument = expression
    return evaluate_in_cps(
        function, env, lambda f: evaluate_in_cps(argument, env, lambda x: f(x, k))
    )


def run_with_either(answer: Callable[[], Any], text: str) -> Any:
    definition = answer()
    if not isinstance(definition, str):
        raise Wrong("`either_text` must return the function as a string.", id="not-a-string")
    program = "let", "either", parse_program(definition), parse_program(text)
    try:
        return evaluate_in_cps(program, {}, lambda v: v)
    except (KeyError, TypeError, ValueError) as error:
        message = format_message(
            "The program has an error: `{error}`. Check its names, and the parts of each form.",
            error=format_exception_line(error),
        )
        raise Wrong(message, id="program-error") from None


def list_waiting_records() -> list[Any]:
    """Return `k` at the test of exercise 15.1, by following the path to it from the root."""
    op, a, (inner_op, (_, _, yes, no), right) = parse_program("(* 2 (- (if (= 3 4) 5 6) 1))")
    return [("right", op, a), ("left", inner_op, right, {}), ("test", yes, no, {})]


EXERCISES = [
    Exercise(
        "15-records",
        Cases(
            "records_by_hand()",
            list_waiting_records,
            [()],
            secret=True,
            mistakes=[
                like(
                    lambda: list_waiting_records()[::-1],
                    "Those are the right records, in reverse order. The oldest is first.",
                    id="reverse-order",
                ),
                when(
                    lambda run: len(run.value) != 3,
                    "Count the forms that surround `(= 3 4)`. Each of them has one record.",
                    id="wrong-record-count",
                ),
                when(
                    lambda run: run.value[0][0] == "left",
                    "The left operand of `*` already has its value. Which record replaces its "
                    '`"left"` record?',
                    id="left-operand-finished",
                ),
            ],
        ),
        hints=[
            "Replace `(= 3 4)` with a hole. Then write each surrounding form with its own hole, "
            "from the outside in.",
            "The pending work is `(* 2 □)`, `(- □ 1)` and `(if □ 5 6)`. Find each in the table of "
            "records. Some records also hold the environment.",
        ],
        praise="K is the expression around the hole, with one record for each form.",
    ),
    Exercise(
        "15-or",
        Cases(
            "run(step_with_or, {})",
            OR_VALUES.get,
            [(text,) for text in OR_VALUES],
            run=run_program,
            mistakes=[
                when(
                    lambda run: run.error.args == ("unknown",),
                    "`second` was evaluated although `first` was true.",
                    id="second-always-evaluated",
                ),
                when(
                    lambda run: run.error.args == ("or",),
                    "The `or` form reached `step`, which treats it as an operator. Handle it "
                    "before you call `step`.",
                    id="form-not-handled",
                ),
            ],
        ),
        Cases(
            "run(step_with_or, {})",
            {"(or 1 2)": 1, "(or 0 (or 0 2))": 2}.get,
            [("(or 1 2)",), ("(or 0 (or 0 2))",)],
            run=run_checking_or,
        ),
        hints=[
            "Follow the two cases for `if`. One pushes a record and evaluates `first`. The other "
            "pops that record when the value arrives.",
            "The record needs `second` and `env`. To recognise it, write "
            '`case "apply", v if k and k[-1][0] == "or":`.',
        ],
        praise="`second` gets the continuation of the whole form, so a call there is a tail call.",
    ),
    Exercise(
        "15-either",
        Cases(
            "run(step_with_shift, {})",
            EITHER_VALUES.get,
            [(text,) for text in EITHER_VALUES],
            run=run_with_either,
        ),
        hints=[
            "Start as `yield` does, with a `lambda` whose body is a `shift`.",
            "Inside the `shift`, `c` is the rest of the `reset`. Call it twice, and add the "
            "results.",
        ],
        praise="This is `choose` from lesson 04, but the code that calls it is in direct style.",
    ),
    Exercise(
        "15-handle",
        Cases(
            "run(step_with_handle, {})",
            HANDLE_VALUES.get,
            [(text,) for text in HANDLE_VALUES],
            run=run_program,
            mistakes=[
                when(
                    lambda run: isinstance(run.error, IndexError),
                    "A `perform` found no `handle` record. Does calling `c` push that record "
                    "back, with the others?",
                    id="handler-not-restored",
                ),
            ],
        ),
        hints=[
            "Start from `step_with_shift`. `handle` is like `reset`, but its record also holds the "
            "two names, the handler and the environment.",
            "`perform` must evaluate its expression first, so it needs a record of its own. Remove "
            "the records when the value arrives.",
            "Keep the `handle` record among the removed records. Then calling `c` only has to "
            "extend `k` with them.",
        ],
        praise="Exceptions, generators and `await` can all be written as effect handlers.",
    ),
]
