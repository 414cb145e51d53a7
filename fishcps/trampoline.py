"""A trampoline: the loop that makes tail calls on behalf of functions that only return them.

Where a function would end in `return g(x, k)`, it adds a comma and ends in `return g, (x, k)`.
Its frame is popped before g's is pushed. `Done` is the last continuation: it ends the loop.
"""

from collections.abc import Callable
from typing import Any

from fishcps.support.formatting import format_call, format_full_repr
from fishcps.support.resource_limits import MAX_STEPS, OutOfSteps, ResourceMonitor, iter_step_budget
from fishcps.support.text import get_function_name
from fishcps.support.translation import format_message, mark_message


class Done:
    """The end of a run: there is no next call, and `value` is the answer."""

    __slots__ = ("value",)
    __match_args__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"Done({self.value!r})"


Bounce = tuple[Callable[..., Any], tuple[Any, ...]] | Done


def trampoline(
    fn: Callable[..., Any],
    *args: Any,
    max_steps: int | None = MAX_STEPS,
    monitor: ResourceMonitor | None = None,
) -> Any:
    """Call fn(*args), then the call that it returns, and so on until one returns Done."""
    if not callable(fn):
        raise BadBounce(fn, "early start")
    bounce: Any = fn, args
    try:
        for _ in iter_step_budget(max_steps, monitor):
            bounce = fn(*args)
            if type(bounce) is Done:
                return bounce.value
            fn, args = bounce
    except TypeError, ValueError:
        check_bounce(bounce)
        raise
    check_bounce(bounce)
    raise OutOfSteps(
        format_message(
            "No answer after {steps:,} steps. The next call was {call}. "
            "A larger max_steps goes further.",
            steps=max_steps,
            call=format_call(get_function_name(fn), args),
        ),
        max_steps or 0,
    )


# That is the whole trampoline. The rest explains a run that goes wrong.


class BadBounce(TypeError):
    """A trampoline received `bounce`, which is neither a call nor Done. `kind` names the error."""

    def __init__(self, bounce: Any, kind: str) -> None:
        super().__init__(bounce, kind)
        self.bounce, self.kind = bounce, kind

    def __str__(self) -> str:
        return format_message(_BAD_BOUNCE_MESSAGES[self.kind], value=format_full_repr(self.bounce))


_BAD_BOUNCE_MESSAGES = {
    "loose arguments": mark_message(
        "A trampoline needs (function, arguments) or Done(value), but got {value}. The arguments "
        "go in a tuple of their own, g, (a, b), and a tuple of one takes a comma: k, (v,)."
    ),
    "early start": mark_message(
        "trampoline starts from a function, but got {value}. "
        "It makes the first call too: write trampoline(g, a, b)."
    ),
    "thunk": mark_message(
        "A trampoline needs (function, arguments) or Done(value), but got {value}. "
        "That is a thunk, and this trampoline runs pairs."
    ),
    "value": mark_message(
        "A trampoline needs (function, arguments) or Done(value), but got {value}."
    ),
}


def check_bounce(bounce: Any) -> None:
    """Raise BadBounce, unless `bounce` is a pair of a function and its arguments."""
    match bounce:
        case (fn, tuple() | list()) if callable(fn):
            return
        case (fn, *_) if callable(fn):
            kind = "loose arguments"
        case _:
            kind = "thunk" if callable(bounce) else "value"
    raise BadBounce(bounce, kind) from None
