"""The sentences that say how the lanes' runs ended."""

from collections.abc import Sequence

from fishcps.display.rendering.lanes import Lane
from fishcps.support.formatting import format_short_repr
from fishcps.support.translation import format_message, format_plural, join_sentences, mark_message
from fishcps.tracing.trace import Trace

_FAILURE_NOTES = {  # by outcome; `lanes` is a list of titles
    "overflowed": mark_message("{lanes} overflowed at step {step:,}."),
    "raised": mark_message("{lanes} raised an exception."),
    "out of steps": mark_message("{lanes} stopped before finishing."),
}


def format_summary(lanes: Sequence[Lane]) -> str:
    """Return the result of each distinct call in `lanes`, such as "B(3, 3) = 61, in 2,432 steps".

    A failure is included only if no lane returned from that call, and no lane is longer.
    """
    returned = {lane.trace.name for lane in lanes if lane.trace.outcome == "returned"}
    step_count = max(lane.step_count for lane in lanes)
    results = (
        _format_result(lane.trace)
        for lane in lanes
        if lane.trace.outcome == "returned"
        or (lane.trace.name not in returned and lane.step_count == step_count)
    )
    return "  ·  ".join(dict.fromkeys(results))


def format_failure_notes(lanes: Sequence[Lane], eliminate: bool) -> list[str]:
    """Return one note for each distinct way in which `lanes` failed to finish."""
    titles: dict[tuple[str, int, str], list[str]] = {}
    for lane in lanes:
        failure = lane.trace.outcome, lane.step_count, lane.trace.reason
        titles.setdefault(failure, []).append(lane.title)
    notes = [
        join_sentences(
            format_message(_FAILURE_NOTES[outcome], lanes=", ".join(names), step=step), reason
        )
        for (outcome, step, reason), names in titles.items()
        if outcome != "returned"
    ]
    if eliminate and any(lane.overflows and any(lane.trace.tail[-1:]) for lane in lanes):
        notes.append(
            format_message("Python does not drop the ghosts, so they count against the limit.")
        )
    return notes


def _format_result(trace: Trace) -> str:
    fields = {
        "call": trace.name,
        "value": format_short_repr(trace.value),
        "error": type(trace.error).__name__,
    }
    return {
        "returned": format_plural(
            "{call} = {value}, in {count:,} step",
            "{call} = {value}, in {count:,} steps",
            len(trace),
            **fields,
        ),
        "overflowed": format_plural(
            "{call} overflows the stack after {count:,} step",
            "{call} overflows the stack after {count:,} steps",
            len(trace),
            **fields,
        ),
        "raised": format_plural(
            "{call} raises {error} after {count:,} step",
            "{call} raises {error} after {count:,} steps",
            len(trace),
            **fields,
        ),
        "out of steps": format_plural(
            "{call} has no answer after {count:,} step",
            "{call} has no answer after {count:,} steps",
            len(trace),
            **fields,
        ),
    }[trace.outcome]
