"""The step and memory budget of a search."""

from contextvars import ContextVar
from math import inf

from fishcps.support.resource_limits import OutOfSteps, ResourceMonitor
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_natural_number

MAX_AMB_STEPS = 5_000_000
MAX_MEGABYTES = 250  # allocated while searching for one value, per MAX_AMB_STEPS of the budget
MEMORY_CHECK_INTERVAL = 5_000  # steps


class SearchBudget:
    """Counts steps: procedure calls, choices, and the work that primitives do on large values."""

    def __init__(self, max_steps: int | None) -> None:
        self.max_steps = (
            inf if max_steps is None else validate_natural_number(max_steps, "max_steps")
        )
        self.step_count = 0
        self.next_check_step: float = 0

    def start_memory_monitor(self) -> None:
        """Reset the memory baseline, so that allocations between two values are not counted."""
        megabytes = MAX_MEGABYTES * max(1, self.max_steps / MAX_AMB_STEPS)
        self.monitor = ResourceMonitor(megabytes=megabytes)

    def check_limits(self) -> None:
        """Raise OutOfSteps if the search has exceeded `max_steps` or its memory limit."""
        if self.step_count > self.max_steps:
            raise self.create_out_of_steps_error()
        self.next_check_step = min(self.step_count + MEMORY_CHECK_INTERVAL, self.max_steps)
        if self.monitor.get_exceeded_limit():
            message = format_message(
                "The search stopped after {steps:,} steps, because it used {megabytes:,.0f} MB of "
                "memory. A recursion or a list may be growing without limit. A larger max_steps "
                "allows more memory.",
                steps=self.step_count,
                megabytes=self.monitor.megabytes,
            )
            raise OutOfSteps(message, self.step_count)

    def create_out_of_steps_error(self) -> OutOfSteps:
        message = format_message(
            "The search stopped after {steps:,} steps. It may be infinite. A larger max_steps "
            "allows a longer search.",
            steps=self.max_steps,
        )
        return OutOfSteps(message, int(self.max_steps))


current_budget: ContextVar[SearchBudget | None] = ContextVar("current_budget", default=None)


def charge_steps(count: int) -> None:
    """Charge `count` steps to the running search, if there is one."""
    if budget := current_budget.get():
        budget.step_count += count
        if budget.step_count > budget.next_check_step:
            budget.check_limits()
