"""The one `sys.monitoring` client, which sends each thread's events to that thread's Monitor.

It needs no signal, thread or process. A handler stops the monitored code by raising an exception.
"""

from collections.abc import Callable
from math import inf
from sys import _getframe, monitoring
from threading import RLock, get_ident
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

EVENTS = monitoring.events
EXIT_EVENTS = EVENTS.PY_RETURN | EVENTS.PY_YIELD
TOOL_ID, TOOL_NAME = 4, "fishcps"  # Python reserves 0, 1, 2 and 5, and Hypothesis uses 3

type StartHandler = Callable[[FrameType], object]

_active_monitors: dict[int, Monitor | None] = {}  # the innermost one of each thread
_instrumented_code: dict[int, CodeType] = {}  # all code with local events, by id
_lock = RLock()


class StopRun(BaseException):
    """Unwinds a monitored run. It is not an Exception, so `except Exception` does not catch it."""


class Monitor:
    """Receives the events of one run. Subclasses override the handlers; these ignore all events.

    A run that starts inside another, on the same thread, suspends the outer one until it ends.
    """

    stops_on_overflow = False  # if False, the monitored code can catch its RecursionError

    def __init__(self) -> None:
        self.next_check_time = inf  # the perf_counter value after which `check_limits` is called
        self.overflow_frame: FrameType | None = None  # the one that reached the recursion limit
        self.start_handlers: dict[int, StartHandler] = {}  # by id, since hashing code is slow
        self.codes: list[CodeType] = []  # all the code that has run; this keeps the ids unique

    def run_monitored(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Return `fn(*args, **kwargs)`, and handle its events."""
        thread_id = get_ident()
        outer_monitor = _active_monitors.get(thread_id)
        try:
            call_with_lock(_lock, _start_events, self)
            return fn(*args, **kwargs)
        finally:
            _active_monitors[thread_id] = outer_monitor  # first, so no interrupt can skip it
            call_with_lock(_lock, _stop_events_if_idle)

    def enable_events(self, code: CodeType, events: int) -> None:
        """Turn on the return, yield, line or instruction `events` of `code`."""
        _instrumented_code[id(code)] = code
        events |= monitoring.get_local_events(TOOL_ID, code)
        monitoring.set_local_events(TOOL_ID, code, events)

    def create_callbacks(self) -> dict[int, Callable[..., Any]]:
        """Return faster callbacks to register, by event. They receive the events of all threads.

        Each must pass any event that it does not handle to `dispatch_start` or `dispatch_return`.
        """
        return {}

    def create_start_handler(self, code: CodeType) -> StartHandler | None:
        """Return the function to call whenever a frame of `code` starts or resumes, if any."""
        return None

    def check_limits(self, frame: FrameType) -> None:
        """Handle a call or a loop iteration in `frame`, once `next_check_time` has passed."""

    def on_return(self, frame: FrameType, value: Any) -> None:
        """Handle the return of `value` from `frame`."""

    def on_yield(self, frame: FrameType, value: Any) -> None:
        """Handle the suspension of `frame`, which yields `value`."""

    def on_unwind(self, frame: FrameType, error: BaseException) -> None:
        """Handle the exit of `frame` by `error`. This event is on for all code."""

    def on_line(self, frame: FrameType) -> None:
        """Handle the start of a line in `frame`."""

    def on_instruction(self, frame: FrameType) -> None:
        """Handle the start of an instruction in `frame`."""


def ignore_frame(frame: FrameType) -> None:
    """Do nothing. This is the start handler of code that has no other."""


def call_with_lock(lock: RLock, fn: Callable[..., None], *args: Any) -> None:
    """Call `fn(*args)` holding `lock`. An interrupt as `with lock` starts would leave it held."""
    try:
        lock.acquire()
        fn(*args)
    finally:
        lock.release()


def _start_events(monitor: Monitor) -> None:
    if monitoring.get_tool(TOOL_ID) != TOOL_NAME:
        monitoring.use_tool_id(TOOL_ID, TOOL_NAME)
    for event, callback in (_CALLBACKS | monitor.create_callbacks()).items():
        monitoring.register_callback(TOOL_ID, event, callback)
    monitoring.set_events(TOOL_ID, _GLOBAL_EVENTS)
    _active_monitors[get_ident()] = monitor


def _stop_events_if_idle() -> None:
    if not any(_active_monitors.values()):
        if monitoring.get_tool(TOOL_ID) == TOOL_NAME:
            for code in _instrumented_code.values():
                monitoring.set_local_events(TOOL_ID, code, EVENTS.NO_EVENTS)
            monitoring.clear_tool_id(TOOL_ID)
        _instrumented_code.clear()
        _active_monitors.clear()


def dispatch_start(code: CodeType, offset: int, frame: FrameType | None = None) -> None:
    """Send the start of `frame`, by default the caller's, to this thread's monitor."""
    if (monitor := _active_monitors.get(get_ident())) is None:
        return
    frame = frame or _getframe(1)
    try:
        if perf_counter() > monitor.next_check_time:
            monitor.check_limits(frame)
        if (handler := monitor.start_handlers.get(id(code))) is None:
            monitor.codes.append(code)
            handler = monitor.create_start_handler(code) or ignore_frame
            monitor.start_handlers[id(code)] = handler
        handler(frame)
    except RecursionError:
        # The handler runs above `frame`, so it reaches the limit first. A call here overflows.
        if not monitor.stops_on_overflow:
            raise
        monitor.overflow_frame, monitor.next_check_time = monitor.overflow_frame or frame, 0
        raise StopRun from None


def _dispatch_jump(code: CodeType, offset: int, destination: int) -> Any:
    if destination > offset:  # only a backward jump can make a loop
        return monitoring.DISABLE
    monitor = _active_monitors.get(get_ident())
    if monitor is not None and perf_counter() > monitor.next_check_time:
        monitor.check_limits(_getframe(1))
    return None


def dispatch_return(
    code: CodeType, offset: int, value: Any, frame: FrameType | None = None
) -> None:
    """Send the return of `value` from `frame`, by default the caller, to this thread's monitor."""
    if (monitor := _active_monitors.get(get_ident())) is not None:
        monitor.on_return(frame or _getframe(1), value)


def _create_dispatcher(method_name: str) -> Callable[..., None]:
    def dispatch(code: CodeType, position: int, *values: Any) -> None:
        if (monitor := _active_monitors.get(get_ident())) is not None:
            getattr(monitor, method_name)(_getframe(1), *values)

    return dispatch


_START_EVENTS = EVENTS.PY_START | EVENTS.PY_RESUME | EVENTS.PY_THROW
_GLOBAL_EVENTS = _START_EVENTS | EVENTS.JUMP | EVENTS.PY_UNWIND
_CALLBACKS: dict[int, Callable[..., Any]] = {
    EVENTS.PY_START: dispatch_start,
    EVENTS.PY_RESUME: dispatch_start,
    EVENTS.PY_THROW: lambda code, offset, error: dispatch_start(code, offset, _getframe(1)),
    EVENTS.JUMP: _dispatch_jump,
    EVENTS.PY_RETURN: dispatch_return,
    EVENTS.PY_YIELD: _create_dispatcher("on_yield"),
    EVENTS.PY_UNWIND: _create_dispatcher("on_unwind"),
    EVENTS.LINE: _create_dispatcher("on_line"),
    EVENTS.INSTRUCTION: _create_dispatcher("on_instruction"),
}
