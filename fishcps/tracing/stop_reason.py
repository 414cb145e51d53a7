"""How a run ended, as data: an outcome, and the limit that stopped it."""

from typing import Any, Literal

from fishcps.support.translation import format_message, mark_message

type Outcome = Literal["returned", "overflowed", "out of steps", "raised"]

_MESSAGES = {
    "steps": mark_message("The run was stopped at its limit of {steps:,} steps."),
    "time": mark_message("The run was stopped after {amount:.1f} seconds."),
    "memory": mark_message("The run was stopped after it took {amount:,.0f} MB of memory."),
    "power": mark_message("The run was stopped before a power of more than {bits:,} bits."),
    "budget": "{message}",  # the code raised OutOfSteps, whose message is already translated
    "stack limit": mark_message("The stack limit is {frames:,} frames."),
    "recursion limit": mark_message("Python's recursion limit was reached."),
    "source overflow": mark_message("The original function overflowed at {frames:,} frames."),
}


class StopReason:
    """Why a run was stopped. `kind` is a stable key of _MESSAGES, and `fields` fill its message."""

    def __init__(self, kind: str, **fields: Any) -> None:
        self.kind, self.fields = kind, fields

    @property
    def outcome(self) -> Outcome:
        return "overflowed" if self.kind in ("stack limit", "recursion limit") else "out of steps"

    @property
    def message(self) -> str:
        """The reason as a whole sentence."""
        return format_message(_MESSAGES[self.kind], **self.fields)
