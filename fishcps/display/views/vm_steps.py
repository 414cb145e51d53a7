"""A run of the VM, one instruction at a time: the listing, the operand stack and the frames."""

from functools import cache
from typing import Any

from fishcps.display.rendering.scene import Line, Panel, Scene, create_pile_panel
from fishcps.display.views.source_code import select_window
from fishcps.display.widget import Stepper, create_stepper
from fishcps.support.formatting import format_call, format_short_repr
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message, mark_message
from fishcps.vm.function import Function, validate_call_arguments
from fishcps.vm.instructions import ARITHMETIC, BRANCHES, Routine
from fishcps.vm.machine import MAX_DEPTH, Frame, Machine, StackOverflow
from fishcps.vm.tracer import format_pending_work

MAX_STEPS = 2_000
MAX_LISTING_LINES = 18  # a longer listing scrolls
MAX_PILE_BLOCKS = 8
_CAPTIONS = {  # by opcode, or by effect where that depends on more than the opcode
    "push": mark_message("Next, `{instruction}` pushes {value}."),
    "starg": mark_message("Next, `{instruction}` pops {value} and stores it in `{operand}`."),
    "dup": mark_message("Next, `{instruction}` pushes another {value}."),
    "pop": mark_message("Next, `{instruction}` discards {value}."),
    "arithmetic": mark_message("Next, `{instruction}` pops two values and pushes `{value}`."),
    "br": mark_message("Next, `{instruction}` jumps."),
    "branch taken": mark_message("Next, `{instruction}` pops {value}, and so jumps."),
    "branch not taken": mark_message("Next, `{instruction}` pops {value}, and so does not jump."),
    "tail.": mark_message("Next, `{instruction}` marks the call after it as a tail call."),
    "ret": mark_message("Next, `{instruction}` ends this frame and returns {value}."),
    "call": mark_message(
        "Next, `{instruction}` leaves this frame waiting, and pushes a frame for `{value}`."
    ),
    "tail call": mark_message(
        "Next, `{instruction}` drops this frame, then pushes a frame for `{value}`."
    ),
}


def step_through(function: Function, *args: Any, max_depth: int = MAX_DEPTH) -> Stepper:
    """Step through `function(*args)`, or through the first 2,000 steps of a longer run."""
    machine, values = _RecordingMachine(max_depth), validate_call_arguments(function, args)
    scenes = machine.scenes
    try:
        value = format_short_repr(machine.run(function, values))
        call = format_call(function.name, values)
        machine.add_scene(format_message("`{call}` has returned {value}.", call=call, value=value))
    except OutOfSteps:
        # A tail call has two scenes, and arithmetic on large numbers costs several steps.
        count = min(len(scenes), MAX_STEPS)
        caption = format_message(
            "The run continues, but this view stops after {count:,} steps.", count=count
        )
        scenes[count - 1 :] = [Scene(scenes[count - 1].panels, caption)]
        del machine.poster_scores[count:]
    except (StackOverflow, ArithmeticError, TypeError) as error:
        if not scenes:
            raise
        scenes.append(Scene(scenes[-1].panels, f"{type(error).__name__}: {error}"))
    return create_stepper(scenes, machine.poster_scores.index(max(machine.poster_scores)))


class _RecordingMachine(Machine):
    """A machine that adds a Scene before each instruction, and in the middle of a tail call."""

    def __init__(self, max_depth: int) -> None:
        super().__init__(MAX_STEPS, max_depth)
        self.scenes: list[Scene] = []
        # The static image shows a tail call if there is one, and otherwise the tallest piles.
        self.poster_scores: list[tuple[bool, int, int]] = []
        get_listing = cache(Routine.format_lines)
        self._get_listing_panel = cache(
            lambda routine, address: _create_listing_panel(get_listing(routine), address)
        )
        self._in_tail_call = False

    def step(self, frame: Frame) -> None:
        self._routine = frame.function
        self.add_scene(self._describe_instruction(frame), frame)
        self._in_tail_call = self.tail
        super().step(frame)

    def push_frame(self, function: Routine, args: list[Any]) -> None:
        if self._in_tail_call:
            self.add_scene(
                format_message(
                    "The caller's frame is gone. The frame for `{call}` does not exist yet.",
                    call=format_call(function.name, args),
                )
            )
        super().push_frame(function, args)

    def add_scene(self, caption: str, running: Frame | None = None) -> None:
        """Record the current state. `running` is the frame whose instruction runs next."""
        stack = running.stack if running else []
        pop_count = running.function.code[running.address].pop_count if running else 0
        operands: list[Line] = [
            [(format_short_repr(stack[index]), "now" if index >= -pop_count else "plain")]
            for index in range(-min(len(stack), MAX_PILE_BLOCKS), 0)
        ]
        frames = [_format_frame(frame, running) for frame in self.frames[-MAX_PILE_BLOCKS:]]
        panels = [
            self._get_listing_panel(self._routine, running.address if running else -1),
            create_pile_panel(format_message("Operand stack"), "stack", operands, len(stack)),
            create_pile_panel(format_message("Frames"), "stack", frames, len(self.frames)),
        ]
        self.scenes.append(Scene(panels, caption))
        self.poster_scores.append((self.tail, len(panels[2].lines), len(panels[1].lines)))

    def _describe_instruction(self, frame: Frame) -> str:
        """Return a sentence that says what the next instruction of `frame` will do."""
        opcode, operand = instruction = frame.function.code[frame.address]
        popped = frame.stack[len(frame.stack) - instruction.pop_count :]
        effect, value = opcode, format_short_repr(popped[-1]) if popped else ""
        if opcode in ("ldc", "ldftn", "ldarg"):
            effect, value = (
                "push",
                format_short_repr(frame.args[operand] if opcode == "ldarg" else operand),
            )
        elif opcode in ARITHMETIC:
            effect, value = (
                "arithmetic",
                f"{format_short_repr(popped[0])} {ARITHMETIC[opcode][0]} {value}",
            )
        elif opcode in BRANCHES and popped:
            effect = (
                "branch taken" if bool(popped[0]) == (opcode == "brtrue") else "branch not taken"
            )
        elif opcode in ("call", "calli"):
            callee = format_short_repr(operand if opcode == "call" else popped.pop())
            effect, value = "tail call" if self.tail else "call", format_call(callee, popped)
        return format_message(
            _CAPTIONS[effect], instruction=instruction, operand=operand, value=value
        )


def _create_listing_panel(listing: list[tuple[int | None, str]], current_address: int) -> Panel:
    """Return the part of `listing` around `current_address`. Its first row is the title."""
    (_, title), *rows = listing
    current_row = next((i for i, (address, _) in enumerate(rows) if address == current_address), 0)
    window = select_window(range(len(rows)), current_row, MAX_LISTING_LINES)
    lines: list[Line] = [
        [(f"→{text} ", "now")]
        if address == current_address
        else [(text, "muted")]
        if address is None
        else f" {text} "
        for address, text in map(rows.__getitem__, window)
    ]
    for edge, last_row in (0, 0), (-1, len(rows) - 1):
        if window[edge] != last_row:
            lines[edge] = [("   ⋮", "muted")]
    return Panel(title, lines)


def _format_frame(frame: Frame, running: Frame | None) -> Line:
    call = format_call(frame.function.name, frame.args.values())
    if frame is running:
        return [(call, "now")]
    values = ", ".join(["…"] * (len(frame.stack) > 4) + [*map(format_short_repr, frame.stack[-4:])])
    state = (
        format_message(
            "holds {values}, resumes at {address}:", values=values, address=frame.address
        )
        if values
        else format_message("holds nothing, resumes at {address}:", address=frame.address)
    )
    return [call, (f"  {state}  ", "muted"), format_pending_work(frame)]
