"""The machine: a list of frames, and a loop that runs the newest frame's next instruction."""

from dataclasses import dataclass
from math import inf
from typing import Any

from fishcps.support.formatting import format_call, format_short_repr
from fishcps.support.resource_limits import MAX_STEPS, OutOfSteps
from fishcps.support.translation import format_message, format_plural, mark_message
from fishcps.support.validation import validate_natural_number
from fishcps.vm.instructions import ARITHMETIC, Routine

MAX_DEPTH = 1_000
MAX_RESULT_BITS = 500_000  # 10,000! has 118,459 bits
BITS_PER_STEP = 256

_BAD_CALLEE = mark_message("{a} is not a function whose number of parameters is {count}.")
_BAD_OPERANDS = mark_message("The operands must be two integers, not {a} and {b}.")
_DIVISION_BY_ZERO = mark_message("This is a division by zero.")
_RESULT_TOO_LARGE = mark_message("The result has more than {limit:,} bits.")


class StackOverflow(RecursionError):
    """A call needed one more frame than max_depth allows."""


@dataclass(slots=True)
class Frame:
    """One call in progress."""

    function: Routine
    args: dict[str, Any]
    stack: list[Any]  # the operand stack
    address: int = 0  # of the next instruction; while the frame waits, its return address


class Machine:
    """One run of verified code."""

    def __init__(self, max_steps: int | None = MAX_STEPS, max_depth: int = MAX_DEPTH) -> None:
        self.max_steps = (
            inf if max_steps is None else validate_natural_number(max_steps, "max_steps")
        )
        self.max_depth = validate_natural_number(max_depth, "max_depth")
        self.frames: list[Frame] = []
        self.step_count = 0
        self.tail = False  # whether the previous instruction was the `tail.` prefix
        self.result: Any = None

    def run(self, function: Routine, args: list[Any]) -> Any:
        """Run `function` on `args`, without verifying it, and return its result."""
        self.push_frame(function, args)
        while self.frames:
            if self.step_count >= self.max_steps:
                raise self.create_out_of_steps_error()
            self.step_count += 1
            self.step(self.frames[-1])
        return self.result

    def step(self, frame: Frame) -> None:
        """Run the next instruction of `frame`."""
        op, operand = frame.function.code[frame.address]
        frame.address += 1
        stack = frame.stack
        match op:
            case "ldarg":
                stack.append(frame.args[operand])
            case "ldc" | "ldftn":
                stack.append(operand)
            case _ if op in ARITHMETIC:
                b = stack.pop()
                stack[-1] = self.apply_arithmetic(op, stack[-1], b)
            case "brfalse":
                if not stack.pop():
                    frame.address = frame.function.labels[operand]
            case "brtrue":
                if stack.pop():
                    frame.address = frame.function.labels[operand]
            case "call":
                self.call(operand, pop_values(stack, len(operand.parameters)))
            case "tail.":
                self.tail = True
            case "ret":
                self.return_value(stack.pop())
            case "br":
                frame.address = frame.function.labels[operand]
            case "starg":
                frame.args[operand] = stack.pop()
            case "dup":
                stack.append(stack[-1])
            case "pop":
                stack.pop()
            case "calli":
                callee = stack.pop()
                if type(callee) is int or len(callee.parameters) != operand:
                    raise TypeError(self.format_error(_BAD_CALLEE, callee, count=operand))
                self.call(callee, pop_values(stack, operand))

    def call(self, callee: Routine, args: list[Any]) -> None:
        """Start a call of `callee`. After a `tail.` prefix, pop the caller's frame first."""
        if self.tail:
            self.tail = False
            self.frames.pop()
        self.push_frame(callee, args)

    def return_value(self, value: Any) -> None:
        """Pop the current frame, and push `value` on the operand stack of the frame below it."""
        self.frames.pop()
        if self.frames:
            self.frames[-1].stack.append(value)
        else:
            self.result = value

    def push_frame(self, function: Routine, args: list[Any]) -> None:
        if len(self.frames) >= self.max_depth:
            raise StackOverflow(
                format_plural(
                    "The call {call} overflows the stack: max_depth allows {count:,} frame.",
                    "The call {call} overflows the stack: max_depth allows {count:,} frames.",
                    self.max_depth,
                    call=format_call(function.name, args),
                )
            )
        self.frames.append(Frame(function, dict(zip(function.parameters, args, strict=True)), []))

    def apply_arithmetic(self, op: str, a: Any, b: Any) -> Any:
        """Return `a op b`. Large numbers cost extra steps, so max_steps bounds time and memory."""
        if type(a) is not int or type(b) is not int:
            raise TypeError(self.format_error(_BAD_OPERANDS, a, b))
        if b == 0 and op in ("div", "rem"):
            raise ZeroDivisionError(self.format_error(_DIVISION_BY_ZERO))
        bit_count = a.bit_length() + b.bit_length()
        if bit_count >= BITS_PER_STEP:
            self.step_count += bit_count // BITS_PER_STEP
            if op in ("mul", "div", "rem"):
                self.step_count += a.bit_length() * b.bit_length() // BITS_PER_STEP**2
            if self.step_count > self.max_steps:
                raise self.create_out_of_steps_error(
                    format_message("Arithmetic on large numbers costs extra steps.")
                )
        value = ARITHMETIC[op][1](a, b)
        if bit_count >= MAX_RESULT_BITS and value.bit_length() > MAX_RESULT_BITS:
            raise OverflowError(self.format_error(_RESULT_TOO_LARGE, limit=MAX_RESULT_BITS))
        return value

    def format_error(self, template: str, a: Any = None, b: Any = None, **fields: Any) -> str:
        """Return the message `template` about the running instruction and its operands `a`, `b`."""
        frame, operands = self.frames[-1], {"a": format_short_repr(a), "b": format_short_repr(b)}
        return frame.function.format_error(frame.address - 1, template, **operands, **fields)

    def create_out_of_steps_error(self, *notes: str) -> OutOfSteps:
        """Return the error for an exhausted budget, with the sentences `notes` at its end."""
        message = format_plural(
            "No answer after {count:,} step. {call} was running. A larger max_steps goes further.",
            "No answer after {count:,} steps. {call} was running. A larger max_steps goes further.",
            int(self.max_steps),
            call=format_call(self.frames[-1].function.name, self.frames[-1].args.values()),
        )
        return OutOfSteps(" ".join([message, *notes]), int(self.max_steps))


def pop_values(stack: list[Any], count: int) -> list[Any]:
    """Remove the top `count` values from `stack`, and return them oldest first."""
    start = len(stack) - count
    values = stack[start:]
    del stack[start:]
    return values
