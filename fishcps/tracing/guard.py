"""Running a function that may never return, within limits on time, memory and recursion."""

import sys
from collections.abc import Callable
from functools import cache
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any, NoReturn

from fishcps.support.monitor import EVENTS, Monitor, StartHandler, StopRun, ignore_frame
from fishcps.support.resource_limits import OutOfSteps, ResourceMonitor, measure_memory_mb
from fishcps.support.text import format_exception_line
from fishcps.tracing.exponentiation import MAX_POWER_BITS, Exponentiation, find_exponentiations
from fishcps.tracing.output import OutputCapture
from fishcps.tracing.stop_reason import Outcome, StopReason

CLEANUP_SECONDS = 0.2  # the timeout for `finally` and `with`, added again per 10,000 frames
CLEANUP_MEGABYTES = 50
# The first call imports a module, which a handler near the recursion limit could not do.
_preload_memory_measurement = cache(measure_memory_mb)


class Guard(Monitor):
    """One run with a timeout of `seconds`.

    After `call`, read `outcome`, `value`, `error`, `stop_reason`, `reason` and `printed`.
    """

    stops_on_overflow = True
    _is_cleanup_over = False

    def __init__(self, seconds: float = 3.0) -> None:
        super().__init__()
        self.seconds = seconds
        self.outcome: Outcome = "returned"
        self.value: Any = None
        self.error: BaseException | None = None
        self.stop_reason: StopReason | None = None
        self.reason = self.printed = ""
        self.powers: dict[int, dict[int, Exponentiation]] = {}  # by the id of their code
        self._last_result: dict[str, Any] = {}  # under the name of the function that returned it

    def call(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        """Run `fn(*args, **kwargs)` until it ends or is stopped."""
        _preload_memory_measurement()
        output, self._resources = OutputCapture(), ResourceMonitor(self.seconds)
        self.next_check_time = self._resources.next_check_time
        value, error = None, None
        try:
            try:
                output.install_streams()
                value = self.run_monitored(fn, *args, **kwargs)
            finally:
                output.thread_id = None  # first, in case an interrupt skips the next line
                output.restore_streams()
        except KeyboardInterrupt as interrupt:  # IPython takes minutes to show 100,000 frames
            raise interrupt.with_traceback(None) from None
        except BaseException as raised:
            error = raised
        self._handle_pending_overflow()
        if not self.stop_reason:
            self._set_result(value, error)
        self.printed = output.get_text()
        self.start_handlers.clear()  # they refer to self, and a cycle would delay freeing the run

    def create_start_handler(self, code: CodeType) -> StartHandler | None:
        if powers := find_exponentiations(code):
            self.powers[id(code)] = powers
            self.enable_events(code, EVENTS.INSTRUCTION | EVENTS.PY_RETURN)
        return None if self.stop_reason else self.create_step_handler(code)

    def create_step_handler(self, code: CodeType) -> StartHandler | None:
        """Return a start handler for `code`, if any. Such code cannot be called after a stop."""
        return None

    def get_timeout(self) -> float:
        """Return the seconds that the run is allowed so far."""
        return self.seconds

    def check_limits(self, frame: FrameType) -> None:
        self._handle_pending_overflow()
        if not self.stop_reason:
            self._resources.seconds = self.get_timeout()
            if limit := self._resources.get_exceeded_limit():
                self.stop(frame, StopReason(limit.kind, amount=limit.amount))
        elif self._is_cleanup_over or self._resources.get_exceeded_limit():
            self._is_cleanup_over, self.next_check_time = True, 0
            _raise_stop(frame)
        self.next_check_time = self._resources.next_check_time

    def on_return(self, frame: FrameType, value: Any) -> None:
        self._last_result = {frame.f_code.co_name: value}

    def on_instruction(self, frame: FrameType) -> None:
        results, self._last_result = self._last_result, {}
        power = self.powers.get(id(frame.f_code), {}).get(frame.f_lasti)
        if power and power.is_too_large(frame, results):
            self.stop(frame, StopReason("power", bits=MAX_POWER_BITS))

    def stop(self, frame: FrameType, reason: StopReason) -> NoReturn:
        """End the run for `reason`, from a handler of an event in `frame`."""
        if not self.stop_reason:
            self.begin_cleanup(frame, reason)
        _raise_stop(frame)

    def begin_cleanup(self, frame: FrameType, reason: StopReason) -> None:
        """Record `reason`, and give `frame` and those below it a short time to unwind."""
        depth = count_frames(frame)
        self._resources = ResourceMonitor(CLEANUP_SECONDS * (1 + depth / 10_000), CLEANUP_MEGABYTES)
        for code_id, handler in self.start_handlers.items():
            if handler is not ignore_frame:
                self.start_handlers[code_id] = _raise_stop
        self._set_stop_reason(reason)

    def _handle_pending_overflow(self) -> None:
        if self.overflow_frame and not self.stop_reason:
            self.begin_cleanup(self.overflow_frame, StopReason("recursion limit"))
        self.overflow_frame = None

    def _set_stop_reason(self, reason: StopReason) -> None:
        self.stop_reason, self.outcome, self.reason = reason, reason.outcome, reason.message

    def _set_result(self, value: Any, error: BaseException | None) -> None:
        self.value, self.error = value, error
        if isinstance(error, RecursionError):
            self._set_stop_reason(StopReason("recursion limit"))
        elif isinstance(error, OutOfSteps):
            self._set_stop_reason(StopReason("budget", message=str(error)))
        elif error is not None:
            self.outcome, self.reason = "raised", format_exception_line(error)


def count_frames(frame: FrameType) -> int:
    """Return the number of frames on the stack, up to and including `frame`."""
    return sum(1 for _ in walk_stack(frame))


def _raise_stop(frame: FrameType) -> NoReturn:
    if isinstance(handled := sys.exception(), StopRun):
        handled.__context__ = None  # each `finally` adds one, and Python walks the whole chain
    raise StopRun
