"""Lesson 13's driver: the loop that makes calls on behalf of generators that only yield them.

Where a function would call `f(x)`, it writes `(yield f(x))`. @stacksafe makes that change for you.
"""

from collections.abc import Generator
from typing import Any


def drive(generator: Generator[Any, Any, Any]) -> Any:
    """Return the result of `generator`. Run each generator that it yields, as a call."""
    value: Any
    paused, value, failed = [generator], None, False
    while paused:
        resume = paused[-1].throw if failed else paused[-1].send
        try:
            paused.append(resume(value))  # it made a call
            value, failed = None, False
        except StopIteration as stop:  # it returned
            paused.pop()
            value, failed = stop.value, False
        except Exception as error:  # it raised
            paused.pop()
            value, failed = error, True
    if failed:
        raise value
    return value
