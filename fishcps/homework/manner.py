"""Runners for `Cases.run`, and rules for `Cases.manner`: the technique that an answer must use."""

import ast
from collections.abc import Callable
from itertools import takewhile
from math import inf
from typing import Any

from fishcps.analysis.source import Definition
from fishcps.homework.exercise import Rule, Wrong, get_code_name
from fishcps.homework.observer import (
    PROBE_CODE,
    Call,
    Run,
    create_probe_continuation,
    iter_nested_functions,
)
from fishcps.homework.syntax_queries import create_advice
from fishcps.rewrite.tailrec import is_tailrec_code
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message, join_sentences, mark_message
from fishcps.tracing.recorder import get_function_code
from fishcps.trampoline import Bounce, Done, check_bounce, trampoline

MIN_RECURSION_DEPTH = 3  # this many frames of one function on the stack prove recursion
MIN_GROWING_DEPTH = 6  # this many prove that the stack grows with the input, whatever the helpers

Function = Callable[..., Any]


def with_k(answer: Function, *args: Any) -> Any:
    """Call the CPS function `answer` with `args`. It must call `k` once and return its result."""
    values: list[Any] = []
    result = answer(*args, create_probe_continuation(values))
    if not values:
        message = format_message(
            "It returned `{value}` and never called `k`. In CPS every answer goes to a "
            "continuation.",
            value=format_full_repr(result),
        )
        raise Wrong(message, value=result, id="k-not-called")
    if len(values) > 1:
        message = format_message(
            "It called `k` {count} times. `k` is the whole rest of the program, so it should be "
            "called once, with the final answer.",
            count=len(values),
        )
        raise Wrong(message, id="k-called-repeatedly")
    if result is not None and result != values[0]:
        message = format_message(
            "It gave `k` the value `{value}`, but continued working after `k` had returned. That "
            "work belongs inside a new continuation.",
            value=format_full_repr(values[0]),
        )
        raise Wrong(message, id="work-after-k")
    return result


def bounced(answer: Function, *args: Any) -> Any:
    """Run the trampolined CPS function `answer` with `args`. It may return thunks or pairs."""

    def run_step(function: Function, args: tuple[Any, ...]) -> Bounce:
        bounce = function(*args)
        if type(bounce) is Done:
            return bounce
        check_bounce(bounce := (bounce, ()) if callable(bounce) else bounce)
        return run_step, bounce

    return trampoline(run_step, answer, (*args, Done), max_steps=None)


def machine(step: Function, state: Any) -> Any:
    """Run a machine from `state`. `step(state, k)` must return the next state, or `Done`."""
    k: list[Any] = []
    while type(state) is not Done:
        state = step(state, k)
        if state is None:
            raise Wrong(
                mark_message(
                    "A step returned `None`, where the loop needs the next state or `Done`."
                ),
                value=None,
                id="step-returned-none",
            )
    return state.value


def machine_holding(records: int, or_steps: float = inf) -> Function:
    """Create a runner like `machine` that requires plain data in `k`, and `records` items at once.

    Taking `or_steps` steps also passes, for exercises where a counter can replace the records.
    """

    def run_machine(step: Function, state: Any) -> Any:
        lengths = [0]

        def run_step(state: Any, k: list[Any]) -> Any:
            state = step(state, k)
            lengths.append(len(k))
            for function in iter_nested_functions(k, depth=20):
                message = format_message(
                    "`k` holds a function, `{function}`. A list of functions is still CPS. A "
                    "record holds only data: a tag, and the values that the closure captured. "
                    "The code goes in `apply`.",
                    function=format_full_repr(function),
                )
                raise Wrong(message, id="function-in-record")
            return state

        value = machine(run_step, state)
        if max(lengths) < records and len(lengths) <= or_steps:
            message = format_message(
                "The pending work was not in `k` as one record for each call that waits: its "
                "length never passed {length}. A step does the work of one call. It appends a "
                "record of what must wait, and returns the next state to the loop.",
                length=max(lengths),
            )
            raise Wrong(message, id="too-few-records")
        return value

    return run_machine


def recursive(run: Run) -> None:
    """Require that some function of `run` has MIN_RECURSION_DEPTH frames on the stack."""
    if _find_deepest_recursion(run).recursion_depth >= MIN_RECURSION_DEPTH:
        return
    if any(map(is_tailrec_code, run.codes)):
        raise Wrong(
            mark_message(
                "`@tailrec` turned the recursion into a loop. Here the stack should grow."
            ),
            id="unexpected-tailrec",
        )
    raise Wrong(
        mark_message(
            "The stack did not grow, so a loop or a formula did the work. This exercise asks for "
            "recursion: a function that calls itself on a smaller problem. If yours remembers "
            "earlier answers, run its cell again so that it forgets them."
        ),
        id="not-recursive",
    )


def no_loops(run: Run) -> None:
    """Require that no function of the learner's in `run` contains a loop or a comprehension."""
    for code, node in run.written():
        if isinstance(node, ast.For | ast.While | ast.comprehension):
            message = format_message(
                "There is a loop in `{function}`. Make each iteration a call instead.",
                function=get_code_name(code),
            )
            raise create_advice("uses-loop", code, getattr(node, "iter", node), message)


def one_step_at_a_time(run: Run) -> None:
    """Require that only the loop calls a machine's step function, one of `run.answers`."""
    step_codes = [get_function_code(answer) for answer in run.answers]
    for call in run.calls:
        if call.recursion_depth > 1 and call.caller and call.code in step_codes:
            message = format_message(
                "Here `{caller}` calls `{callee}` itself. A machine makes a call by returning the "
                "next state, so that the loop takes every step.",
                caller=get_code_name(call.caller.code),
                callee=get_code_name(call.code),
            )
            raise Wrong(message, call.step, id="recursive-step")


def tail_recursive(run: Run) -> None:
    """Require that `run` recurses, and only by tail calls. `@tailrec` may have made them a loop."""
    if not any(map(is_tailrec_code, run.codes)):
        recursive(run)
    # A helper may be called in any position, but no function may have two frames with pending work.
    # For each call, this maps the id of each code with pending work below it to its non-tail call.
    non_tail_calls: dict[Call | None, dict[int, Call]] = {None: {}}
    for call in run.calls:
        pending = non_tail_calls[call.caller]
        if call.caller and not call.tail:
            if first := pending.get(id(call.caller.code)):
                raise Wrong(_explain_non_tail_call(run, first), first.step, id="not-tail-call")
            pending = {**pending, id(call.caller.code): call}
        non_tail_calls[call] = pending


def in_cps(run: Run) -> None:
    """Require that the recursion of `run` reaches `k` by tail calls only. Use it with `with_k`."""
    stack = list(next(call for call in run.calls if call.code is PROBE_CODE).stack())
    is_recursive = max(call.recursion_depth for call in stack) >= MIN_RECURSION_DEPTH
    if not is_recursive and not any(map(is_tailrec_code, run.codes)):
        message = format_message(
            "The answer was computed first, in direct style or by a loop, and only then passed to "
            "`k`. In CPS the recursive call is itself given a continuation, which holds the work "
            "that is left to do."
        )
        if call := _find_unconverted_call(run):
            message += " " + _format_unconverted_call(run, call)
        raise Wrong(message, call.step if call else None, id="direct-style-then-k")
    for call in stack:
        if not call.tail:
            raise Wrong(_explain_non_tail_call(run, call), call.step, id="not-tail-call")
    converted(run)


def converted(run: Run) -> None:
    """Require that no frame of `run` waits for a recursion, or for another call of an answer."""
    if call := _find_unconverted_call(run):
        message = join_sentences(
            _format_unconverted_call(run, call), _explain_non_tail_call(run, call)
        )
        raise Wrong(message, call.step, id="unconverted-call")


def constant_stack(run: Run) -> None:
    """Require that the stack of `run` does not grow with the input."""
    _require_flat_stack(
        run,
        format_message(
            "Python keeps a frame for every call that has not returned, tail call or not."
        ),
    )


def bounces(at_least: int) -> Rule:
    """Create a rule that requires a flat stack, and `at_least` bounces on a trampoline."""

    def check_bounces(run: Run) -> None:
        thunk, pair = "`lambda: g(x)`", "`g, (x,)`"
        example = thunk if run.thunk_count * 2 > run.bounce_count else pair
        advice = format_message(
            "That call was made too early. Return it for the trampoline to make, in this form: "
            "{example}. The same applies to calls of a continuation, and one trampoline must run "
            "them all.",
            example=example if run.bounce_count else f"{thunk} / {pair}",
        )
        _require_flat_stack(run, advice)
        if 0 < run.bounce_count < at_least:
            message = format_message(
                "It made too few bounces: {count} in all. Take the same steps as the function that "
                "you are converting, and make each of its calls a bounce.",
                count=run.bounce_count,
            )
            raise Wrong(message, id="too-few-bounces")
        if run.bounce_count < at_least:
            raise Wrong(
                mark_message(
                    "The work did not go through a trampoline. A loop keeps the stack flat too, "
                    "but here each step should return the next call, for a trampoline to make."
                ),
                id="no-trampoline",
            )

    return check_bounces


def _find_deepest_recursion(run: Run) -> Call:
    """Return the call of `run` whose function has the most frames on the stack."""
    if not run.calls:
        raise Wrong(
            mark_message("No function of yours was called. This exercise asks you to write one."),
            id="no-function-called",
        )
    return max(run.calls, key=lambda call: call.recursion_depth)


def _require_flat_stack(run: Run, advice: str) -> None:
    """Raise Wrong, ending with the translated `advice`, if the stack of `run` grows."""
    deepest = _find_deepest_recursion(run)
    if deepest.recursion_depth < MIN_GROWING_DEPTH:
        return
    problem = format_message(
        "The stack grew to {count:,} frames, and it should stay flat.", count=max(run.trace.stack)
    )
    second = [call for call in deepest.stack() if call.recursion_depth == 2][-1]
    first = second.caller
    if first and first.code is second.code and first.caller and not second.tail:
        cause = format_message("It recurses in direct style.")
        message = join_sentences(problem, _format_unconverted_call(run, first), cause)
        raise Wrong(message, first.step, id="unconverted-call")
    cause = format_message(
        "The call `{call}` began while an earlier call of `{function}` was still waiting.",
        call=run.trace.calls[second.step],
        function=get_code_name(second.code),
    )
    raise Wrong(f"{problem} {cause} {advice}", second.step, id="stack-grows")


def _find_unconverted_call(run: Run) -> Call | None:
    """Return the first non-tail call of `run` under which a function recurses or an answer runs."""
    answer_code_ids = {id(get_function_code(answer)) for answer in run.answers}
    # For each call under a non-tail call: that non-tail call, and the ids of the codes since it.
    contexts: dict[Call | None, tuple[Call, set[int]]] = {}
    debugging_calls: set[Call] = set()
    for call in run.calls:
        if call.caller in debugging_calls or _is_debugging_call(call):
            debugging_calls.add(call)
        elif not call.tail or call.caller in contexts:
            non_tail_call, code_ids = contexts.get(call.caller, (call, answer_code_ids))
            if id(call.code) in code_ids:
                return non_tail_call
            contexts[call] = non_tail_call, code_ids | {id(call.code)}
    return None


def _is_debugging_call(call: Call) -> bool:
    """Return True if `call` is inside an `assert`, or an argument of `print` or `display`."""
    for node in call.site.find_enclosing_nodes() if call.site else []:
        match node:
            case ast.Assert() | ast.Call(ast.Name("print" | "display")):
                return True
    return False


def _format_unconverted_call(run: Run, call: Call) -> str:
    label = run.trace.calls[call.step]
    return format_message("The call `{call}` is still to be converted.", call=label)


def _explain_non_tail_call(run: Run, call: Call) -> str:
    assert call.caller and call.waiting and call.site
    fields = {"call": run.trace.calls[call.step], "caller": get_code_name(call.caller.code)}
    for node in takewhile(
        lambda node: not isinstance(node, Definition), call.site.find_enclosing_nodes()
    ):
        if isinstance(node, ast.Try | ast.TryStar | ast.With):
            return format_message(
                "`{call}` is not a tail call: it is made inside the `{keyword}` statement, so the "
                "frame of `{caller}` has to stay. Let the `{keyword}` end first, and make the call "
                "after it.",
                keyword="with" if isinstance(node, ast.With) else "try",
                **fields,
            )
    return format_message(
        "`{call}` is not a tail call: `{caller}` waits for it with `{pending}` still to do. A tail "
        "call is the whole of what is returned.",
        pending=call.waiting.label,
        **fields,
    )
