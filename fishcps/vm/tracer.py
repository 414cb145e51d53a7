"""Record a run of the VM as a Trace, with the pending work of each waiting frame."""

from typing import Any

from fishcps.support.formatting import NamedValue, format_call, format_short_repr
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.text import HOLE
from fishcps.tracing.trace import EMPTY_STACK_INDEX, TAIL_CALL_TEXT, Trace
from fishcps.vm.function import Function, validate_call_arguments
from fishcps.vm.instructions import ARITHMETIC, CALLS, Routine
from fishcps.vm.machine import BITS_PER_STEP, MAX_DEPTH, Frame, Machine, StackOverflow, pop_values

MAX_LOOKAHEAD = 60  # instructions; the rest of a frame may be an infinite loop
MAX_LABEL_WIDTH = 40


def trace(
    function: Function, *args: Any, max_steps: int | None = 250_000, max_depth: int = MAX_DEPTH
) -> Trace:
    """Run `function(*args)` and record every call. A failure is reported in the outcome."""
    return TracingMachine(max_steps, max_depth).record_run(function, args)


class TracingMachine(Machine):
    """A machine that records each push and pop of a frame."""

    def record_run(self, function: Function, args: tuple[Any, ...]) -> Trace:
        values = validate_call_arguments(function, args)
        self.trace = trace = Trace(format_call(function.name, values))
        self.frame_steps: list[int] = []  # for each frame, the step of the trace that pushed it
        try:
            trace.value = self.run(function, values)
        except StackOverflow as error:
            trace.outcome, trace.reason = "overflowed", str(error)
        except OutOfSteps as error:
            trace.outcome, trace.reason = "out of steps", str(error)
        except (ArithmeticError, TypeError) as error:
            trace.outcome, trace.reason, trace.error = "raised", str(error), error
        return trace

    def push_frame(self, function: Routine, args: list[Any]) -> None:
        super().push_frame(function, args)
        trace, waiting_count = self.trace, len(self.frames) - 1
        caller = self.frame_steps[-1] if self.frame_steps else -1
        below = trace.stack_top[caller] if self.frame_steps else EMPTY_STACK_INDEX
        if len(self.frame_steps) > waiting_count:  # a tail call has replaced the caller's frame
            self.frame_steps.pop()
        elif waiting_count:
            frame, call = self.frames[-2], trace.call_labels[caller].text
            below = trace.push(
                format_pending_work(frame), below, has_no_pending_work(frame), call, frame.address
            )
        self.frame_steps.append(len(trace))
        trace.add_step(format_call(function.name, args), below, caller=caller)

    def return_value(self, value: Any) -> None:
        super().return_value(value)
        self.trace.add_return(self.frame_steps.pop(), format_short_repr(value))


class SymbolicValue(NamedValue):
    """A value that is not known yet. Its `name` is the expression that will compute it."""

    def __init__(self, name: str, needs_parentheses: bool = False) -> None:
        if len(name) > MAX_LABEL_WIDTH:
            name = f"…{HOLE}…" if HOLE in name else "…"
        self.name, self.needs_parentheses = name, needs_parentheses


class SymbolicMachine(Machine):
    """A machine whose arithmetic builds an expression, unless it is cheap and cannot fail."""

    def apply_arithmetic(self, op: str, a: Any, b: Any) -> Any:
        symbol, operation = ARITHMETIC[op]
        if _is_small_integer(a) and _is_small_integer(b) and (b or op not in ("div", "rem")):
            return operation(a, b)
        return SymbolicValue(f"{_format_operand(a)} {symbol} {_format_operand(b)}", True)


_symbolic_machine = SymbolicMachine()


def format_pending_work(frame: Frame) -> str:
    """Return the work that `frame` will do after its call, as an expression such as `5 * □`.

    A copy of `frame` is executed symbolically, from its return address.
    """
    if has_no_pending_work(frame):
        return TAIL_CALL_TEXT
    stack, expression = [*frame.stack, SymbolicValue(HOLE)], "…"
    frame = Frame(frame.function, dict(frame.args), stack, frame.address)
    for _ in range(MAX_LOOKAHEAD):
        op, operand = frame.function.code[frame.address]
        if op == "ret" or (op in ("brtrue", "brfalse") and isinstance(stack[-1], SymbolicValue)):
            value = format_short_repr(stack[-1])
            expression = value if op == "ret" else f"… if {value} else …"
            break
        if op in CALLS:
            name = operand.name if op == "call" else format_short_repr(stack.pop())
            args = pop_values(stack, len(operand.parameters) if op == "call" else operand)
            stack.append(SymbolicValue(format_call(name, args)))
            frame.address += 1
        else:
            _symbolic_machine.step(frame)
    # A frame that ignores the result of the call still waits for it first.
    return expression if HOLE in expression else f"{HOLE}; {expression}"


def has_no_pending_work(frame: Frame) -> bool:
    """Return True if the waiting `frame` will only return the result of its call."""
    address = frame.address
    for _ in range(MAX_LOOKAHEAD):
        op, operand = frame.function.code[address]
        if op != "br":
            break
        address = frame.function.labels[operand]
    return op == "ret"


def _is_small_integer(value: Any) -> bool:
    return type(value) is int and value.bit_length() < BITS_PER_STEP


def _format_operand(value: Any) -> str:
    text = format_short_repr(value)
    return f"({text})" if isinstance(value, SymbolicValue) and value.needs_parentheses else text
