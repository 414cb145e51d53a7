"""The exercises of lesson 08, How big is it? The last three cover B, S and SS."""

import ast
from collections.abc import Callable
from fractions import Fraction
from traceback import walk_tb
from typing import Any

from fishcps.analysis.source import SourceLocation, find_definition, iter_code_objects
from fishcps.basics import succ
from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    get_code_name,
    like,
    when,
)
from fishcps.homework.manner import (
    bounced,
    bounces,
    constant_stack,
    converted,
    machine,
    machine_holding,
    recursive,
)
from fishcps.support.translation import format_message, mark_message
from fishcps.tracing.recorder import get_function_code

from .shared import (
    COUNT_RECOMPUTED_ADVICE,
    ackermann,
    count_parameters,
    create_direct_SS_cases,
    validate_pair,
    validate_triple,
)

Function = Callable[..., Any]

CLOSED_FORM_ADVICE = mark_message(
    "A closed form has no loop or recursion in it, only arithmetic on `n`."
)
SMALL_B_INPUTS = [(0, 4), (1, 0), (1, 1), (2, 0), (2, 3)]


def count_B2_calls(n: int) -> int:
    """Return 5 plus, for each i < `n`, one call and the 2(2i + 3) + 2 calls of B(1, 2i + 3)."""
    return 5 + 9 * n + 4 * (n * (n - 1) // 2)


def run_closed_form(answer: Function, n: int) -> Any:
    """Pass a large `n` as a Fraction, which `range` rejects: `sum(range(n))` cannot be stopped."""
    if n < 1_000:
        return answer(n)
    try:
        return answer(Fraction(n))
    except TypeError as error:
        if any("range" in frame.f_code.co_names for frame, _ in walk_tb(error.__traceback__)):
            raise Wrong(CLOSED_FORM_ADVICE, id="not-closed-form") from None
    return answer(n)  # `comb` and `<<` reject a Fraction too


def twice_plus_one(x: int) -> int:
    return 2 * x + 1


def diagonal(x: int) -> int:
    return ackermann(x, x)


def compute_S_result(m: int, x: int) -> tuple[int, int]:
    return diagonal(m), diagonal(x)


def compute_second_S(m: int) -> int:
    return ackermann(m, m, diagonal)


def run_direct_S(S: Function, m: int, x: int) -> Any:
    m, g = validate_pair(S(m, succ))
    return m, g(x)


def succ_k(x: int, k: Function) -> Any:
    return k, (x + 1,)


def twice_plus_one_k(x: int, k: Function) -> Any:
    return k, (twice_plus_one(x),)


def toy_k(m: int, f: Function, k: Function) -> Any:
    return k, ((m + 1, f),)


def stride_k(m: int, f: Function, k: Function) -> Any:
    return k, ((m + 2, twice_plus_one_k),)


def run_cps_S(S_k: Function, m: int, x: int) -> Any:
    m, g = validate_pair(bounced(S_k, m, succ_k))
    return m, bounced(g, x)


def run_cps_SS(SS_k: Function, m: int, s: Function) -> Any:
    m, g, _ = validate_triple(bounced(SS_k, m, succ_k, s))
    return m, bounced(g, 10)


def run_cps_transform(SS_k: Function, m: int, next_m: int) -> Any:
    return validate_pair(bounced(bounced(SS_k, m, succ_k, toy_k)[2], next_m, succ_k))[0]


def evaluate_state(state: tuple[Any, ...]) -> Any:
    """Return the value that the machine must compute from `state`."""
    match state:
        case "B", m, n, f:
            return ackermann(m, n, succ if f == "succ" else diagonal)
        case "S", m, f:
            return evaluate_state(("B", m, m, f)), ("diagonal", f)
        case "SS", m, f, s:
            count = evaluate_state(("B", 0, m, f))
            for _ in range(count):
                m, f = evaluate_state(("S", m, f)) if s == "S" else (m + 1, f)
            return m, f, ("repeated", s, count)
    raise ValueError(state)


def check_single_trampoline(run: Run) -> None:
    if run.waits_for_trampoline:
        raise Wrong(
            "A call of `trampoline` is still to be converted: a frame waits while it runs. Bounce "
            "to that function instead, with a continuation that holds the work that is left.",
            id="nested-trampoline",
        )


def diagnose_again_record(run: Run) -> Wrong | None:
    """Test how `apply` handles the lesson's "again" record, by passing it a pair through `step`."""
    if run.args[0][0] != "SS":
        return None
    state = run.answers[0](("transform", "toy", 0, "succ"), [("again", "toy", 5)])
    if state == ("repeat", "toy", 4, 1, "succ"):
        return None
    if state == ("repeat", "toy", 5, 1, "succ"):
        return Wrong(
            'The count never decreases, because the `- 1` is missing. The record `("again", s, '
            'count)` leads to the state `("repeat", s, count - 1, m, f)`.',
            id="count-not-decremented",
        )
    return Wrong(
        'Look at how `apply` handles our record. Given the pair `(m, f)`, `("again", s, count)` '
        'leads to the state `("repeat", s, count - 1, m, f)`.',
        id="again-record-misread",
    )


def diagnose_outer_continuation(run: Run) -> Wrong | None:
    """Detect an inner function that receives a continuation, but uses the enclosing function's."""
    for outer, _ in run.definitions:
        k = outer.co_varnames[outer.co_argcount - 1]
        for inner in list(iter_code_objects(outer))[1:]:
            parameters, misfit = inner.co_varnames[: inner.co_argcount], run.misfit
            lacks_parameter = (
                misfit
                and get_function_code(misfit.callee) is inner
                and misfit.given == len(parameters) + 1
            )
            names = [x.id for x in ast.walk(find_definition(inner)) if isinstance(x, ast.Name)]
            ignores_parameter = len(parameters) > 1 and parameters[-1] not in names
            if k in inner.co_freevars and (lacks_parameter or ignores_parameter):
                return Wrong(
                    format_message(
                        "Here `{inner}` continues with `{k}`, which is the continuation of "
                        "`{outer}`. But `{inner}` can be called much later. It must take a "
                        "continuation as its last argument, and use that one.",
                        inner=get_code_name(inner),
                        k=k,
                        outer=get_code_name(outer),
                    ),
                    location=SourceLocation(inner, inner.co_firstlineno),
                    id="outer-continuation",
                )
    return None


UNWRAPPED_TUPLE_MISTAKE = when(
    lambda run: run.misfit.fault == "too many" and count_parameters(run.misfit.callee) == 1,
    "A continuation takes one value, so a pair or a triple needs brackets of its own: "
    "`k, ((m, f),)`.",
    id="tuple-not-wrapped",
)
DIRECT_CALL_MISTAKE = when(
    lambda run: run.misfit.fault == "too few" or run.misfit.callee.__name__ in ("g", "t"),
    "`f`, `g`, `s` and `t` are all in CPS here: each takes a continuation as its last argument.",
    id="continuation-not-passed",
)
BARE_VALUE_MISTAKE = when(
    lambda run: run.error.kind == "value",
    "Do not return an answer directly. Pass it to `k`.",
    id="bare-value",
)
BOUNCE_MISTAKES = [
    diagnose_outer_continuation,
    DIRECT_CALL_MISTAKE,
    UNWRAPPED_TUPLE_MISTAKE,
    BARE_VALUE_MISTAKE,
]
F_IGNORED_MISTAKE = when(
    lambda run: run.outcome == "returned",
    "It works for x + 1 only. When `m` is 0, B must call `f`.",
    id="f-ignored",
)
MACHINE_CALL = "run_machine(step, {})"
DIAGONAL_RECORD = ("diagonal", "succ")

EXERCISES = [
    Exercise(
        "08-calls",
        Cases(
            "calls_of_B2({})",
            count_B2_calls,
            [(0,), (1,), (2,), (3,), (10,), (10**12 + 1,)],
            run=run_closed_form,
            mistakes=[
                like(
                    lambda n: 2 * n + 3,
                    "That is the value of B(2, n), not its number of calls.",
                    id="value-not-count",
                ),
                like(
                    lambda n: count_B2_calls(n) - n,
                    "Each increase of `n` by 1 also adds one call of its own.",
                    id="own-call-missing",
                ),
                when(
                    lambda run: run.args[0] > 10 and isinstance(run.value, float),
                    "A float loses digits. Use only integers, and divide with `//`.",
                    id="float-precision",
                ),
                when(
                    lambda run: run.outcome in ("overflowed", "out of steps"),
                    CLOSED_FORM_ADVICE,
                    id="not-closed-form",
                ),
            ],
        ),
        hints=[
            "Call the count c(n). Combine the facts: c(n) = c(n−1) + 1 + 2v + 2, where v = 2(n−1) "
            "+ 3.",
            "So c(n) = c(n−1) + 4n + 5, and c(0) = 5. Give that to `rsolve`, or compute the sum.",
            "4 × (1 + 2 + ... + n) is 2n(n + 1). Add n fives, and the 5 that you start from.",
        ],
        praise="The value of B(2, n) grows like n, but the work grows like n squared.",
    ),
    Exercise(
        "08-naive",
        Cases(
            "B({}, {}, succ)",
            ackermann,
            SMALL_B_INPUTS,
            run=lambda B, m, n: B(m, n, succ),
            manner=[recursive],
        ),
        Cases(
            "B({}, {}, lambda x: 2 * x + 1)",
            lambda m, n: ackermann(m, n, twice_plus_one),
            [(0, 4), (1, 2), (2, 1)],
            run=lambda B, m, n: B(m, n, twice_plus_one),
            mistakes=[F_IGNORED_MISTAKE],
        ),
        Cases(
            "m, g = S({}, succ); m, g({})",
            compute_S_result,
            [(2, 1), (0, 2), (1, 0)],
            run=run_direct_S,
            mistakes=[
                like(
                    lambda m, x: (diagonal(m), ackermann(m, x)),
                    "`g(x)` is `B(x, x, f)`: both arguments are `x`, and `m` is not used.",
                    id="g-uses-m",
                ),
                like(
                    lambda m, x: (diagonal(m), x + 1),
                    "The number is right, but the function acts like `f`. S returns the new `g`.",
                    id="returns-f",
                ),
            ],
            answer=1,
        ),
        Cases(
            "S({}, S(0, succ)[1])[0]",
            compute_second_S,
            [(0,), (1,)],
            run=lambda S, m: S(m, S(0, succ)[1])[0],
            mistakes=[F_IGNORED_MISTAKE],
            answer=1,
        ),
        *create_direct_SS_cases("SS", answer=2),
        takes=3,
        hints=[
            "B is one `if` for each line of its definition. Pass `f` in every call.",
            "S defines `g` inside itself, so that `g` can use `f`, and returns `g(m), g`.",
            "SS computes `count = f(m)` first. Then it defines `t`, which applies `s` to its own "
            "arguments `count` times.",
        ],
        praise="That is the Fish number, with its pending work in frames.",
    ),
    Exercise(
        "08-cps",
        Cases(
            "trampoline(B_k, {}, {}, succ_k, Done)",
            ackermann,
            [*SMALL_B_INPUTS, (2, 8)],
            run=lambda B_k, m, n: bounced(B_k, m, n, succ_k),
            manner=[converted, check_single_trampoline, bounces(40)],
            large=lambda: [(1, 5_000)],
            mistakes=BOUNCE_MISTAKES,
        ),
        Cases(
            "trampoline(B_k, {}, {}, lambda x, k: (k, (2 * x + 1,)), Done)",
            lambda m, n: ackermann(m, n, twice_plus_one),
            [(0, 4), (1, 2), (2, 1)],
            run=lambda B_k, m, n: bounced(B_k, m, n, twice_plus_one_k),
            mistakes=[F_IGNORED_MISTAKE],
        ),
        Cases(
            "m, g = trampoline(S_k, {}, succ_k, Done); m, trampoline(g, {}, Done)",
            compute_S_result,
            [(0, 2), (1, 0), (2, 1)],
            run=run_cps_S,
            manner=[converted, check_single_trampoline, bounces(10)],
            mistakes=BOUNCE_MISTAKES,
            answer=1,
        ),
        Cases(
            "g = trampoline(S_k, 0, succ_k, Done)[1]; trampoline(S_k, {}, g, Done)[0]",
            compute_second_S,
            [(0,), (1,)],
            run=lambda S_k, m: bounced(S_k, m, bounced(S_k, 0, succ_k)[1])[0],
            mistakes=[F_IGNORED_MISTAKE],
            answer=1,
        ),
        Cases(
            "m, g, t = trampoline(SS_k, {}, succ_k, {}, Done); m, trampoline(g, 10, Done)",
            lambda m, s: (2 * m + 1, 11) if s is toy_k else (3 * m + 2, 21),
            [(3, toy_k), (0, toy_k), (2, stride_k), (30, toy_k)],
            run=run_cps_SS,
            manner=[converted, check_single_trampoline, bounces(15)],
            large=lambda: [(5_000, toy_k)],
            mistakes=BOUNCE_MISTAKES,
            answer=2,
        ),
        Cases(
            "t = trampoline(SS_k, {}, succ_k, toy_k, Done)[2]; trampoline(t, {}, succ_k, Done)[0]",
            lambda m, next_m: next_m + m + 1,
            [(3, 10), (5, 0)],
            run=run_cps_transform,
            mistakes=[
                like(
                    lambda m, next_m: 2 * next_m + 1, COUNT_RECOMPUTED_ADVICE, id="count-recomputed"
                ),
                *BOUNCE_MISTAKES,
            ],
            answer=2,
        ),
        takes=3,
        hints=[
            "In `B_k`, the case `m == 0` is a tail call of `f`: `return f, (n, k)`. Only the last "
            "case needs a new continuation, for `B(m - 1, □)`.",
            "In `S_k`, define `g(x, k)` to bounce to `B_k`. Then bounce to `g` with `m`, and a "
            "continuation that gives `k` the pair `(v, g)`.",
            "In `SS_k`, even f(m) needs a continuation. Write `def with_count(count):` for all the "
            "rest, and end with `return f, (m, with_count)`.",
            "Inside `with_count`, define `t(m, f, k)` to bounce to `repeat_k`. Then bounce to "
            "`t`, with a continuation that gives `k` the triple `(*pair, t)`.",
        ],
        praise="That is the Fish number on a flat stack, with its pending work in closures.",
    ),
    Exercise(
        "08-defunc",
        Cases(
            MACHINE_CALL,
            evaluate_state,
            [
                *[(("B", m, n, "succ"),) for m, n in SMALL_B_INPUTS],
                (("B", 0, 2, DIAGONAL_RECORD),),
                (("B", 1, 0, DIAGONAL_RECORD),),
            ],
            run=machine_holding(0),
            mistakes=[
                when(
                    lambda run: run.misfit.fault == "not callable",
                    '`f` is data here. To call it, return the state `("call", f, n)`.',
                    id="record-called",
                ),
                when(
                    lambda run: (
                        isinstance(run.error, ValueError) and run.variables["state"] == run.expected
                    ),
                    "A value goes to `apply`, which returns `Done(v)` when no records are left.",
                    id="done-missing",
                ),
                when(
                    lambda run: run.args[0][3] == DIAGONAL_RECORD and F_IGNORED_MISTAKE(run),
                    "When `m` is 0, B must call `f`.",
                    id="f-ignored",
                ),
            ],
        ),
        Cases(
            MACHINE_CALL,
            evaluate_state,
            [(("B", 2, 8, "succ"),)],
            run=machine_holding(10),
            manner=[converted, constant_stack],
        ),
        Cases(
            MACHINE_CALL,
            evaluate_state,
            [
                (("S", 0, "succ"),),
                (("S", 2, "succ"),),
                (("S", 0, DIAGONAL_RECORD),),
                (("SS", 3, "succ", "toy"),),
                (("SS", 0, "succ", "S"),),
                (("SS", 2, DIAGONAL_RECORD, "toy"),),
                (("SS", 20, "succ", "toy"),),
            ],
            run=machine_holding(0),
            manner=[converted, constant_stack],
            mistakes=[
                diagnose_again_record,
                when(
                    lambda run: run.value == run.expected[:-1] or run.value == run.expected[0],
                    "The last part of the result is missing. Push a record that will add it.",
                    id="result-incomplete",
                ),
            ],
        ),
        *[
            Cases(MACHINE_CALL, evaluate_state, [(state,)], run=machine, manner=[converted])
            for state in [
                ("S", 2, "succ"),
                ("SS", 2, DIAGONAL_RECORD, "toy"),
                ("SS", 0, "succ", "S"),
            ]
        ],
        Cases(
            MACHINE_CALL,
            evaluate_state,
            [(("S", 2, "succ"),), (("SS", 3, "succ", "toy"),)],
            run=machine_holding(1),
        ),
        Cases(
            MACHINE_CALL,
            evaluate_state,
            [],
            run=machine,
            large=lambda: [(("B", 1, 5_000, "succ"),), (("SS", 5_000, "succ", "toy"),)],
        ),
        hints=[
            "Your answer to 8.3 has four continuations: one in `B_k`, one in `S_k` and two in "
            "`SS_k`. For each, list the variables that it uses, besides `k`. That is its record.",
            'A bounce becomes a state: `f, (n, k)` is `"call", f, n`. A bounce with a new '
            "continuation becomes `k.append(record)`, and then the state.",
            "In `apply`, a record whose continuation called `k` only changes `v`; the loop "
            "continues. One whose continuation called anything else returns a state. For "
            "example, `again` returns a state, with 1 subtracted from its count.",
            '`SS_step` pushes `("count", m, f, s)` and returns `"call", f, m`. For that record, '
            '`apply` makes `t = ("repeated", s, v)`, pushes a record that will add `t` to the '
            'pair, and returns `"transform", t, m, f`.',
        ],
        praise="Frames, closures and records hold the same pending work, and you have written all "
        "three.",
    ),
]
