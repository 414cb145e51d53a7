"""The diagnosis of a run that did not finish: is the recursion infinite, deep or only slow?

It is computed from a finished Trace, and only when it is read.
"""

import linecache
import sys
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from fishcps.support.text import truncate_text
from fishcps.support.translation import format_message, format_plural, join_sentences, mark_message
from fishcps.tracing.distinct_labels import format_distinct_label

if TYPE_CHECKING:
    from fishcps.tracing.trace import Trace

SHOWN_CALL_COUNT = 3  # at each end of a list of calls
BASE_FRAME_COUNT = 100  # the part of the recursion limit that a notebook's own frames may take
MAX_CALL_LENGTH, MAX_LINE_LENGTH = 60, 80

_EQUAL_CALL = mark_message(
    "`{call}` is called at step {first:,}, and again with equal arguments at step {second:,}, "
    "before the first call has returned."
)
_SIMILAR_CALL = mark_message(
    "`{call}` is called at step {first:,}, and seems to be called again at step {second:,}, "
    "before the first call has returned. The arguments look equal, but the recorder could not "
    "compare them completely."
)
_POSSIBLY_INFINITE = mark_message(
    "If they are equal, the recursion is probably infinite. Look for a cycle in the data, or a "
    "call that is made before any input is consumed."
)
_INFINITE = mark_message(
    "Unless something outside the arguments changes, such as a global variable, this recursion is "
    "infinite, and a larger stack will not help. Look for a missing base case, a cycle in the "
    "data, or a call that is made before any input is consumed."
)
_UNWATCHED = mark_message(
    "The overflow happened in calls that are not steps. If another of your functions is recursive, "
    "give it to `record` as `watch=`. Built-ins such as `repr` and `==` also recurse on deep data."
)
_CHECK_BASE_CASE = mark_message(
    "Check that these calls approach a base case. If they do not, the recursion is infinite."
)
_USE_LOOP = mark_message(
    "If the depth is necessary, use a loop: every waiting call is a tail call. `@tailrec` writes "
    "the loop for a function that calls itself, and `@stacksafe` also handles mutual recursion."
)
_USE_HEAP = mark_message(
    "If the depth is necessary, put `@stacksafe` above each recursive function, or use an explicit "
    "stack. `sys.setrecursionlimit` is enough if the depth has a bound and the recursion does not "
    "pass through C code, such as `sum` or `@cache`."
)
_SLOW = mark_message(
    "So far the run is slow rather than deep, and a larger stack will not help. Try a smaller "
    "input, and check that each loop ends."
)
_USE_CACHE = mark_message(
    "Most calls repeat an earlier one. If the result depends only on the arguments, "
    "`@functools.cache` avoids the repeated work."
)


class Diagnosis(NamedTuple):
    """The `paragraphs` that explain a run, and the `step` of the repeated call that they name."""

    paragraphs: list[str]
    step: int | None = None


def find_repeated_call(trace: Trace, *, is_exact: bool = True) -> tuple[int, int] | None:
    """Return the first two steps on the final stack of `trace` whose arguments were equal.

    Without `is_exact`, equal labels are enough, if they repeat periodically over half of the stack.
    """
    if trace.outcome not in ("overflowed", "out of steps"):
        return None
    steps, first_indexes = _list_stack_steps(trace, len(trace) - 1), dict[object, int]()
    # In CPS every earlier call is on the stack, so the continuation must be the same too.
    keys = [(trace.call_labels[step], trace.heap_top[step]) for step in steps]
    is_exact_label, half = cache(attrgetter("is_exact")), len(keys) // 2
    for index, key in enumerate(keys):
        first = first_indexes.setdefault(key, index)
        if first < index and (not is_exact or is_exact_label(key[0])):
            is_repeat = is_exact or keys[index : index + half] == keys[first : first + half]
            return (steps[first], steps[index]) if is_repeat else None
    return None


def diagnose_trace(trace: Trace) -> Diagnosis:
    """Explain why `trace` did not finish or, if it returned, how much stack it needs."""
    if trace.outcome == "raised" or not (len(trace) and trace.call_labels[0].code):
        return Diagnosis([])  # the error explains itself, or the steps are not Python calls
    if pair := trace.repeated_call:
        return Diagnosis(
            [_format_repeat(trace, _EQUAL_CALL, *pair), format_message(_INFINITE)], pair[1]
        )
    if pair := find_repeated_call(trace, is_exact=False):
        repeat = _format_repeat(trace, _SIMILAR_CALL, *pair)
        return Diagnosis(
            [repeat, format_message(_POSSIBLY_INFINITE), *_describe_depth(trace)], pair[1]
        )
    return Diagnosis(_describe_depth(trace))


def _describe_depth(trace: Trace) -> list[str]:
    """Return the depth of `trace`, its first and last calls, and the remedies that fit."""
    depth, limit = max(trace.stack), sys.getrecursionlimit() - BASE_FRAME_COUNT
    deepest_step = trace.stack.index(depth)
    remedy = _USE_LOOP if trace.tail[deepest_step] == depth - 1 else _USE_HEAP
    if trace.outcome == "returned":
        text = format_plural(
            "The recursion is finite: it needs {count:,} frame.",
            "The recursion is finite: it needs {count:,} frames.",
            depth,
        )
        calls = _format_calls(trace, _list_stack_steps(trace, deepest_step))
        return [join_sentences(text, calls), format_message(remedy)] if depth > limit else [text]
    text = format_plural(
        "The stack reached {count:,} frame.", "The stack reached {count:,} frames.", depth
    )
    steps: list[int] | range = range(len(trace))
    if trace.stop_reason and trace.stop_reason.kind == "recursion limit" and depth < limit // 2:
        advice = [_UNWATCHED]
    elif trace.outcome == "overflowed" or depth > limit:
        steps, advice = _list_stack_steps(trace, deepest_step), [_CHECK_BASE_CASE, remedy]
    elif (count := max(trace.heap)) > limit:
        text = format_message("The pending work on the heap reached {count:,} blocks.", count=count)
        advice = [_CHECK_BASE_CASE]
    else:
        distinct_count = len(set(trace.call_labels))
        advice = [_SLOW, _USE_CACHE] if 2 * distinct_count < len(trace.results) else [_SLOW]
    return [
        join_sentences(text, _format_calls(trace, steps)),
        join_sentences(*map(format_message, advice)),
    ]


def _list_stack_steps(trace: Trace, step: int) -> list[int]:
    """Return `step` and the steps that wait for it, oldest first."""
    steps = []
    while step >= 0:
        steps.append(step)
        step = trace.callers[step]
    return steps[::-1]


def _format_calls(trace: Trace, steps: list[int] | range) -> str:
    """Return a sentence that lists the calls at the first and the last few of `steps`."""
    count = SHOWN_CALL_COUNT
    labels = [trace.call_labels[step] for step in [*steps[:count], *steps[count:][-count:]]]
    calls = [f"`{format_distinct_label(label, labels, MAX_CALL_LENGTH)}`" for label in labels]
    calls[count:count] = ["…"] * (len(steps) > 2 * count)
    return format_message("The calls were {calls}.", calls=", ".join(calls))


def _format_repeat(trace: Trace, template: str, first: int, second: int) -> str:
    """Fill in `template` for the steps `first` and `second`, and name the line of `second`."""
    text = format_message(
        template, call=trace.call_labels[first], first=first + 1, second=second + 1
    )
    if not (location := trace.place(second)):
        return text
    source = linecache.getline(location.code.co_filename, location.line).strip()
    origin = format_message(
        "The second call comes from line {line}: `{source}`",
        line=location.line,
        source=truncate_text(source or "…", MAX_LINE_LENGTH),
    )
    return join_sentences(text, origin)
