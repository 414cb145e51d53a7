"""Calling a class's own `__repr__`, unless it exceeds MAX_REPR_EVENTS or has side effects."""

import ast
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from fishcps.support.monitor import Monitor, StopRun
from fishcps.support.paths import is_library_code

MAX_REPR_EVENTS = 100  # calls and loop iterations


def call_bounded_repr(method: Callable[[Any], str], value: Any) -> str | None:
    """Return `method(value)`, or None if it fails, exceeds MAX_REPR_EVENTS or has side effects."""
    with suppress(Exception, StopRun):
        # The caller may be a monitoring callback, in which Python turns all events off.
        text = sys.call_tracing(_ReprMonitor().run_monitored, (method, value))
        return text if isinstance(text, str) else None
    return None


class _ReprMonitor(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.next_check_time, self._event_count = 0, 0

    def check_limits(self, frame: FrameType) -> None:
        self._event_count += 1
        if self._event_count > MAX_REPR_EVENTS or _has_side_effects(frame.f_code):
            raise StopRun


@lru_cache(maxsize=256)
def _has_side_effects(code: CodeType) -> bool:
    """Return True if `code` is user code that names print, next or pop, or writes non-locals."""
    if is_library_code(code):
        return False
    line_numbers = {line for _, _, line in code.co_lines() if line}
    own_lines = range(code.co_firstlineno, max(line_numbers, default=0) + 1)
    tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    return not {"print", "next", "pop"}.isdisjoint(code.co_names) or any(
        isinstance(node, ast.Global | ast.Nonlocal)
        or (isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load))
        for node in ast.walk(tree)
        if getattr(node, "lineno", 0) in own_lines
    )
