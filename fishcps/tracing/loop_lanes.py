"""The trampolined and defunctionalized lanes of B(m, n).

These styles return to a loop after each step. Here that loop runs their real step functions and
logs each step, which is several times faster than monitoring events.
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any

from fishcps import adapters, cps, defunc
from fishcps.analysis.source import NoSource, find_definition
from fishcps.basics import Function, succ
from fishcps.tracing.continuations import ContinuationTracker
from fishcps.tracing.guard import Guard
from fishcps.tracing.labels import Label
from fishcps.tracing.record_labels import create_defunc_label
from fishcps.tracing.recorder import SECONDS_PER_STEP, TEXTBOOK_ALIASES
from fishcps.tracing.stop_reason import StopReason
from fishcps.tracing.trace import EMPTY_LABEL, EMPTY_STACK_INDEX, Blocks, Trace
from fishcps.trampoline import Done

_ARITHMETIC_NODES = ast.BinOp | ast.Add | ast.Sub | ast.Mult | ast.Name | ast.Load | ast.Constant


def is_arithmetic(f: Function) -> bool:
    """Return True if `f` is `succ`, or a lambda that only adds and multiplies, and so must end."""
    with suppress(NoSource):
        if type(f) is FunctionType and not (f.__code__.co_names or f.__closure__):
            if isinstance(node := find_definition(f.__code__), ast.Lambda):
                return all(isinstance(part, _ARITHMETIC_NODES) for part in ast.walk(node.body))
    return f is succ


class LoopRecorder(Guard, ABC):
    """Records up to `max_steps` of B with `f`. It monitors events only if `f` might not end.

    `get_call_label(m, n)` gives the label of a step.
    """

    def __init__(
        self, f: Function, max_steps: int, get_call_label: Callable[[int, int], Label]
    ) -> None:
        super().__init__()
        self.seconds += SECONDS_PER_STEP * max_steps
        self.max_steps, self.get_call_label = max_steps, get_call_label
        self._needs_guard = not is_arithmetic(f)
        # If f is a function that S returned, cps and defunc would inline it as more steps of B.
        self.f: Function = (lambda x: f(x)) if self._needs_guard else f

    def record(self, m: int, n: int) -> Trace:
        """Return the trace of B(m, n)."""
        trace = Trace(self.get_call_label(m, n).text)
        self.call(self.run_loop, m, n, trace, trace.blocks)
        trace.copy_outcome(self)
        if self.outcome == "returned" and self.value is None:
            trace.set_stopped(StopReason("steps", steps=self.max_steps))
        trace.stack_top, trace.callers = [EMPTY_STACK_INDEX] * len(trace), [-1] * len(trace)
        blocks, block_count = trace.blocks, len(trace.blocks)
        blocks.tails, blocks.locations = [0] * block_count, [0] * block_count
        blocks.owners = [EMPTY_LABEL] * block_count
        return trace

    def run_monitored(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return super().run_monitored(fn, *args) if self._needs_guard else fn(*args)

    @abstractmethod
    def run_loop(self, m: int, n: int, trace: Trace, blocks: Blocks) -> int | None:
        """Return B(m, n), or None after `max_steps`. Append to `trace` and its heap `blocks`.

        A step of B adds one link to the continuation, removes one, or does neither.
        """


class TrampolineRecorder(LoopRecorder):
    """Measures the continuation closures of `cps.B_k`."""

    def run_loop(self, m: int, n: int, trace: Trace, blocks: Blocks) -> int | None:
        calls, tops, get_call_label = trace.call_labels, trace.heap_top, self.get_call_label
        labels, below, heights = blocks.labels, blocks.below, blocks.heights
        read_link: Any = ContinuationTracker(blocks, aliases=TEXTBOOK_ALIASES).read_link
        labels_by_m: dict[int, Label] = {}
        bounce: Any = cps.B_k, (m, n, adapters.convert_function_to_cps(self.f), Done)
        newest, older, top = Done, list[Any]([None]), EMPTY_STACK_INDEX
        for _ in range(self.max_steps):
            step, (m, n, f, k) = bounce
            if k is older[-1]:
                newest, top = older.pop(), below[top]
            elif k is not newest:  # the new closure has captured this m, and `newest`
                label = labels_by_m.get(m) or labels_by_m.setdefault(m, read_link(k, "k")[0])
                labels.append(label)
                below.append(top)
                heights.append(len(older))
                older.append(newest)
                newest, top = k, len(labels) - 1
            calls.append(get_call_label(m, n))
            tops.append(top)
            if type(bounce := step(m, n, f, k)) is Done:
                return int(bounce.value)
        return None


class MachineRecorder(LoopRecorder):
    """Measures the list of records of `defunc.B_step`."""

    def run_loop(self, m: int, n: int, trace: Trace, blocks: Blocks) -> int | None:
        calls, tops, get_call_label = trace.call_labels, trace.heap_top, self.get_call_label
        labels, below, heights = blocks.labels, blocks.below, blocks.heights
        get_record_label, step = cache(create_defunc_label), defunc.B_step
        state: Any = "B", m, n, self.f
        k, top = list[defunc.Record](), EMPTY_STACK_INDEX
        for _ in range(self.max_steps):
            if (length := len(k)) < heights[top]:
                top = below[top]
            elif length > heights[top]:
                labels.append(get_record_label(k[-1]))
                below.append(top)
                heights.append(length)
                top = len(labels) - 1
            _, m, n, f = state
            calls.append(get_call_label(m, n))
            tops.append(top)
            if type(state := step(m, n, f, k)) is Done:
                return int(state.value)
        return None


LOOP_RECORDERS: dict[str, type[LoopRecorder]] = {
    "trampolined": TrampolineRecorder,
    "defunc": MachineRecorder,
}
