"""Views of a small run, call by call: as an expression, frames, bounces or a machine's state."""

import copy
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, Literal, NamedTuple

from fishcps.defunc import Machine
from fishcps.display.rendering.scene import (
    Line,
    Panel,
    Scene,
    Span,
    create_history_panel,
    create_pile_panel,
)
from fishcps.display.views.source_code import highlight_excerpt, read_function_excerpt
from fishcps.display.widget import Stepper
from fishcps.support.formatting import format_short_repr
from fishcps.support.text import get_function_name, truncate_text
from fishcps.support.text_width import get_display_width, get_padding, wrap_text
from fishcps.support.translation import format_message
from fishcps.tracing.continuations import ContinuationTracker
from fishcps.tracing.labels import split_around_hole
from fishcps.tracing.record_labels import format_machine_formula
from fishcps.tracing.recorder import get_function_code, record
from fishcps.tracing.trace import EMPTY_STACK_INDEX, Block, Trace
from fishcps.trampoline import Bounce, Done, check_bounce, trampoline

MAX_CALLS, MAX_MACHINE_STEPS = 1_000, 20_000
MAX_PANEL_LINES = 12
MAX_HISTORY_LINES = 22  # of `unfold`, when it shows no piles
MAX_CONTEXT_LENGTH = 72  # the columns around the current call in `unfold`


class CallEvent(NamedTuple):
    """The start of `call`, or its return if `value` is not None."""

    call: str
    value: str | None
    stack_top: int  # the index of the top block that waits for the call
    heap_top: int = EMPTY_STACK_INDEX
    code: CodeType | None = None

    def format_caption(self) -> str:
        if self.value is None:
            return format_message("`{call}` is called.", call=self.call)
        return format_message("`{call}` returns `{value}`.", call=self.call, value=self.value)

    def get_top_span(self) -> Span:
        """Return the text and style of the stack's top block."""
        return (self.call, "now") if self.value is None else (f"↓ {self.value}", "value")


def unfold(fn: Callable[..., Any], *args: Any, watch: Any = None, piles: bool = True) -> Stepper:
    """Show `fn(*args)` as an expression that grows and shrinks; `piles` adds stack and heap."""
    trace, events = _record_events(fn, args, watch)
    if not trace.returns:  # in CPS, no call returns before the final result
        events.append(CallEvent(trace.name, format_short_repr(trace.value), EMPTY_STACK_INDEX))
    formulas = [_split_formula(trace, event) for event in events]
    texts = ["".join(parts) for parts in formulas]
    changes = [index for index, text in enumerate(texts) if not index or text != texts[index - 1]]
    indexes = range(len(events)) if piles else changes
    max_lines = MAX_PANEL_LINES if piles else MAX_HISTORY_LINES

    def create_scene(step: int) -> Scene:
        event, (before, focus, after) = events[indexes[step]], formulas[indexes[step]]
        earlier = [texts[index] for index in changes if index <= indexes[step]][:-1]
        if len(earlier) >= max_lines:
            earlier[1 : 3 - max_lines] = ["⋮"]
        current: Line = [before, (focus, event.get_top_span()[1]), after]
        panels = [
            create_history_panel(format_message("What is left to compute"), earlier, current),
            _create_trace_panel(trace, "stack", event.stack_top, [event.get_top_span()]),
            _create_trace_panel(trace, "heap", event.heap_top),
        ]
        return Scene(panels[: 2 + any(trace.heap) if piles else 1], event.format_caption())

    poster = _find_deepest_event(trace, events) if piles else len(indexes) - 1
    return Stepper(create_scene, len(indexes), poster=poster)


def frames(
    fn: Callable[..., Any], *args: Any, watch: Sequence[Any] = (), eliminate: bool = False
) -> Stepper:
    """Show the frames of `fn(*args)` with their return addresses, beside the source of `watch`.

    `eliminate` adds the same stack without the frames that made tail calls.
    """
    functions = list(watch) or [fn]
    trace, events = _record_events(fn, args, functions)
    # The functions may be in different cells, so their lines are renumbered as one listing.
    listing: list[Line] = []
    first_lines, line_offsets = {}, {}
    for function in functions:
        excerpt, code = read_function_excerpt(function), get_function_code(function)
        first_lines[code], line_offsets[code] = (
            len(listing) + 1,
            len(listing) + 1 - excerpt.first_line,
        )
        listing += highlight_excerpt(excerpt)

    def create_scene(step: int) -> Scene:
        event = events[step]
        waiting = [
            (b, b.line + line_offsets.get(b.owner.code, 0)) for b in trace.pile(event.stack_top)
        ]
        return_line = waiting[-1][1] if waiting else 0
        current_line = first_lines.get(event.code) if event.value is None else return_line
        arrow = "▶", event.get_top_span()[1]
        lines: list[Line] = [
            [arrow if number == current_line else " ", (f"{number:2} ", "muted"), *line]
            for number, line in enumerate(listing, 1)
        ]
        source = Panel(format_message("Source"), lines)
        stack = _create_frames_panel(format_message("Stack"), waiting, event)
        if not eliminate:
            return Scene([source, stack], event.format_caption())
        kept = [(block, line) for block, line in waiting if not trace.is_tail(block)]
        eliminated = _create_frames_panel(format_message("Tail calls eliminated"), kept, event)
        # The source is last, so that the two stacks stay adjacent on a narrow page.
        return Scene([stack, eliminated, source], event.format_caption())

    return Stepper(create_scene, len(events), poster=_find_deepest_event(trace, events))


def bounces(fn: Callable[..., Any], *args: Any) -> Stepper:
    """Show each (function, arguments) pair that a trampoline receives, from `fn(*args)` to Done."""
    trace = Trace("")
    tracker = ContinuationTracker(trace.blocks)
    rows: list[tuple[str, str, int]] = []  # the pair, the call, and the top block of k

    def record_bounce(fn: Callable[..., Any], args: tuple[Any, ...]) -> Bounce:
        if len(rows) == MAX_CALLS:
            raise ValueError(
                format_message("This view is for runs of up to {count:,} bounces.", count=MAX_CALLS)
            )
        k = args[-1] if args and callable(args[-1]) else fn
        heap_top = tracker.measure(k, "k")
        name = "k" if fn is k and heap_top else get_function_name(fn)
        text = ", ".join("k" if arg is k and heap_top else format_short_repr(arg) for arg in args)
        rows.append((f"{name}, ({text}{',' * (len(args) == 1)})", f"{name}({text})", heap_top))
        if type(bounce := fn(*args)) is Done:
            return bounce
        check_bounce(bounce)
        return record_bounce, bounce

    value = trampoline(record_bounce, fn, args)
    rows.append((f"Done({format_short_repr(value)})", "", EMPTY_STACK_INDEX))

    def create_scene(step: int) -> Scene:
        pair, call, heap_top = rows[step]
        earlier = [text for text, _, _ in rows[: step + 1][-MAX_PANEL_LINES:-1]]
        stack: list[Line] = [format_message("the loop"), *[[(call, "now")]] * bool(call)]
        panels = [
            create_history_panel(
                format_message("Returned to the loop"),
                earlier,
                [(pair, "now" if call else "value")],
            ),
            Panel(format_message("Stack"), stack, "stack"),
            _create_trace_panel(trace, "heap", heap_top),
        ]
        caption = format_message("The loop calls `{call}`.", call=call)
        return Scene(panels, caption if call else format_message("The loop has its answer."))

    return Stepper(create_scene, len(rows), poster=min(len(rows) // 2 + 1, len(rows) - 1))


def machine(start: Machine, steps: int = 200, poster: int = 0) -> Stepper:
    """Show the next `steps` of a copy of `start`, as records and as a formula."""
    if not 1 <= steps <= MAX_MACHINE_STEPS:
        raise ValueError(
            format_message(
                "steps must be from 1 to {maximum:,}, not {steps}",
                maximum=MAX_MACHINE_STEPS,
                steps=steps,
            )
        )
    running, states = copy.copy(start), []
    running.k = list(start.k)
    for _ in range(steps):
        top_records = running.k[2 - MAX_PANEL_LINES :]
        states.append(
            (running.steps, format_machine_formula(running, 8), len(running.k), top_records)
        )
        if isinstance(running.state, Done):
            break
        running.step()

    def create_scene(step: int) -> Scene:
        step_count, formula, size, records = states[step]
        blocks = [f"({tag!r}, {', '.join(map(format_short_repr, rest))})" for tag, *rest in records]
        panels = [
            Panel(format_message("The machine as a formula"), wrap_text(formula, 54)),
            create_pile_panel(format_message("Its list of records"), "heap", blocks, size),
        ]
        caption = format_message(
            "Steps made: {steps:,}. Records waiting: {records:,}.", steps=step_count, records=size
        )
        return Scene(panels, caption)

    return Stepper(create_scene, len(states), poster=min(poster, len(states) - 1))


def _record_events(
    fn: Callable[..., Any], args: tuple[Any, ...], watch: Any
) -> tuple[Trace, list[CallEvent]]:
    """Record `fn(*args)`, and return its trace and its calls and returns in order."""
    trace = record(fn, *args, watch=watch, max_steps=MAX_CALLS)
    if trace.outcome != "returned":
        raise trace.error or ValueError(
            format_message(
                "This view is for small runs, but {call} did not finish.", call=trace.name
            )
            + f" {trace.reason}"
        )
    steps = enumerate(zip(trace.call_labels, trace.stack_top, trace.heap_top, strict=True))
    events = [
        (step, CallEvent(c.text, None, stack, heap, c.code)) for step, (c, stack, heap) in steps
    ]
    events += [(r.after_step, CallEvent(r.call, r.value, r.frames)) for r in trace.returns]
    return trace, [event for _, event in sorted(events, key=lambda pair: pair[0])]


def _find_deepest_event(trace: Trace, events: list[CallEvent]) -> int:
    sizes = [(trace.blocks[e.heap_top].height, trace.blocks[e.stack_top].height) for e in events]
    return sizes.index(max(sizes))


def _split_formula(trace: Trace, event: CallEvent) -> tuple[str, str, str]:
    """Return the pending expression's text before, at and after the call or value of `event`."""
    waiting = [block for block in trace.pile(event.stack_top) if not trace.is_tail(block)]
    before, after = split_around_hole(
        block.waiting for block in trace.pile(event.heap_top) + waiting
    )
    if get_display_width(before + after) > MAX_CONTEXT_LENGTH:
        before = truncate_text(before[::-1], MAX_CONTEXT_LENGTH * 3 // 4)[::-1]
        after = truncate_text(after, MAX_CONTEXT_LENGTH // 4)
    return before, event.call if event.value is None else event.value, after


def _create_trace_panel(
    trace: Trace, kind: Literal["stack", "heap"], top: int, *running: Line
) -> Panel:
    """Return the pile of `trace` whose top block is `top`, with `running` above it."""
    title = format_message("Stack") if kind == "stack" else format_message("Heap: k")
    blocks = [*(block.label for block in trace.pile(top)), *running]
    return create_pile_panel(title, kind, blocks, limit=MAX_PANEL_LINES - 1)


def _create_frames_panel(title: str, waiting: list[tuple[Block, int]], event: CallEvent) -> Panel:
    """Return a stack with each frame's call and return address. `waiting` has line numbers."""
    size, waiting = len(waiting) + 1, waiting[-MAX_PANEL_LINES:]
    calls = [*((block.call, "plain") for block, _ in waiting), event.get_top_span()]
    # If `waiting` was truncated, its first row is not visible.
    addresses = [format_message("the cell")] + [
        format_message("line {line}: {code}", line=line, code=block.label)
        for block, line in waiting
    ]
    width = max(map(get_display_width, [event.call, *(block.call for block, _ in waiting)]))
    blocks: list[Line] = [
        [(text + get_padding(text, width), style), (" → ", "muted"), address]
        for (text, style), address in zip(calls, addresses, strict=True)
    ]
    return create_pile_panel(title, "stack", blocks, size, limit=MAX_PANEL_LINES - 1)
