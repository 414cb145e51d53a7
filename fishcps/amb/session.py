"""Run programs: the final two continuations, the iterator over values, and shared definitions."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files
from typing import Any

from fishcps.amb.analyser import analyse_sequence
from fishcps.amb.budget import MAX_AMB_STEPS, SearchBudget, current_budget
from fishcps.amb.data import AmbError, SourceOrigin
from fishcps.amb.evaluator import Code, Env, Fail
from fishcps.amb.primitives import PRIMITIVES
from fishcps.amb.reader import read
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message, mark_message
from fishcps.trampoline import Bounce, Done, trampoline

PRELUDE_ORIGIN = SourceOrigin(
    mark_message("In {expression}, which is part of a built-in procedure: {message}")
)
_PRIMITIVE_ENV: Env = {None: None, **{primitive.name: primitive for primitive in PRIMITIVES}}
# A step is a few trampoline bounces. Code with no calls charges no steps, so bounces are limited.
_BOUNCES_PER_STEP = 8
_EXTRA_BOUNCES = 1_000_000


def return_value(value: Any, fail: Fail) -> Done:
    """End with `value`, as the final success continuation. Calling `fail` finds the next value."""
    return Done((value, fail))


def end_search() -> Done:
    """End with no value, as the final failure continuation."""
    return Done(None)


def iter_failure_continuations(fail: Any) -> Iterator[partial[Bounce]]:
    """Yield `fail` and the failure continuations that it holds, except for `end_search`."""
    while fail is not end_search:
        yield fail
        fail = fail.args[-1]


class Search:
    """An iterator over the values of a program. It ends at the first error.

    If `bounce_hook` is set, the trampoline starts from `bounce_hook(function, args)` in place of
    `function(*args)`.
    """

    def __init__(self, code: Code, env: Env, max_steps: int | None) -> None:
        self.budget = SearchBudget(max_steps)
        self.fail: Fail = partial(code, env, return_value, end_search)
        self.bounce_hook: Callable[..., Bounce] | None = None

    def __iter__(self) -> Search:
        return self

    def __next__(self) -> Any:
        self.budget.start_memory_monitor()
        remaining_steps = min(self.budget.max_steps - self.budget.step_count, 2**58)
        max_bounces = _BOUNCES_PER_STEP * max(0, int(remaining_steps)) + _EXTRA_BOUNCES
        try:
            with current_budget.set(self.budget):
                outcome = trampoline(self._resume_search, max_steps=max_bounces)
        except (AmbError, OutOfSteps) as error:
            # The traceback would keep all the pending work alive, and has no Scheme frames.
            error.__context__ = error.__traceback__ = None
            is_bounce_limit = isinstance(error, OutOfSteps) and error.steps == max_bounces
            raise (self.budget.create_out_of_steps_error() if is_bounce_limit else error) from None
        if outcome is None:
            raise StopIteration
        value, self.fail = outcome
        return value

    def _resume_search(self) -> Bounce:
        fail, self.fail = self.fail, end_search
        return (self.bounce_hook, (fail, ())) if self.bounce_hook else (fail, ())


class Session:
    """Programs that run in one session share their definitions."""

    def __init__(self) -> None:
        builtins: Env = _PRIMITIVE_ENV.copy()
        trampoline(_load_prelude(), builtins, return_value, end_search)
        self.env: Env = {None: builtins}
        self.current_search: Search | None = None  # the search that try-again continues

    def run(self, text: str, max_steps: int | None = MAX_AMB_STEPS) -> Search:
        """Return an iterator over the values of the last expression in `text`."""
        return self.start_search(read(text), max_steps)

    def start_search(self, program: list[Any], max_steps: int | None) -> Search:
        """Do the same as `run`, for a `program` that `read` has returned."""
        if not program:
            raise AmbError(format_message("The program contains no expression."))
        return Search(analyse_sequence(program), self.env, max_steps)


def run(text: str, max_steps: int | None = MAX_AMB_STEPS) -> Search:
    """Return a lazy iterator over the values of the last expression in `text`.

    The whole search may take `max_steps` steps, and then raises OutOfSteps. None means no limit.
    An error in the program raises AmbError.
    """
    return Session().run(text, max_steps)


@cache
def _load_prelude() -> Code:
    text = files("fishcps.amb").joinpath("prelude.scm").read_text(encoding="utf-8")
    return analyse_sequence(read(text, PRELUDE_ORIGIN))
