"""The names that derived code imports. Users paste that code, so these names must keep working."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from types import MethodType
from typing import Any, NoReturn

from fishcps import trampoline as textbook
from fishcps.support import resource_limits
from fishcps.support.resource_limits import ExceededLimit, OutOfSteps, ResourceMonitor
from fishcps.support.translation import format_message

MAX_CALLS = 100_000_000  # fib(37) makes 78 million
TIMEOUT_SECONDS = 45  # for MAX_CALLS or fewer; it grows in proportion to a larger budget
_NUMBER_TYPES = {int, bool, float, complex}
_RESUMABLE_TYPES = {list, tuple, dict, set, str, range, enumerate, zip}
_RESUMABLE_TYPES |= {type({}.values()), type({}.items())}


def iterate(iterable: Iterable[Any]) -> Iterator[Any]:
    """Return an iterator that a new `for` can resume, even if `iterable.__iter__` would rewind."""
    if type(iterable) is list or type(iterable) in _RESUMABLE_TYPES:
        return iter(iterable)
    return chain(iterable)


def identity(v: Any) -> Any:
    """Return `v`. This is the final continuation."""
    return v


def is_bound(method: Any, function: Any) -> bool:
    """Return True if `method` is `function` bound to an object, and not an override of it."""
    return type(method) is MethodType and method.__func__ is function


def budget(max_steps: int | None = MAX_CALLS) -> Iterator[None]:
    """Return an iterator with one item for each call. It raises OutOfSteps after `max_steps`."""
    steps = resource_limits.iter_step_budget(max_steps, _AdvisingMonitor(max_steps))
    return steps if max_steps is None else chain(steps, map(_raise_out_of_steps, [max_steps]))


def trampoline(fn: Callable[..., Any], *args: Any, max_steps: int | None = MAX_CALLS) -> Any:
    """Run `fn(*args)` on the trampoline of lesson 06, for `max_steps` calls of two bounces each."""
    max_bounces, monitor = max_steps and 2 * max_steps, _AdvisingMonitor(max_steps)
    try:
        with resource_limits.defer_garbage_collection():
            return textbook.trampoline(fn, *args, max_steps=max_bounces, monitor=monitor)
    except OutOfSteps as error:
        if error.steps != max_bounces:
            raise
    _raise_out_of_steps(max_steps or 0)


class _AdvisingMonitor(ResourceMonitor):
    """The time and memory limits for a budget of `max_steps`, with advice in their messages."""

    def __init__(self, max_steps: int | None) -> None:
        scale = max(1, min(max_steps or 0, 10**18) / MAX_CALLS)
        super().__init__(TIMEOUT_SECONDS * scale, resource_limits.MAX_MEGABYTES)

    def get_exceeded_limit(self) -> ExceededLimit | None:
        return (limit := super().get_exceeded_limit()) and _AdvisedLimit(*limit)


class _AdvisedLimit(ExceededLimit):
    @property
    def message(self) -> str:
        return f"{super().message} {_format_advice()}"


def _raise_out_of_steps(steps: int) -> NoReturn:
    summary = format_message("No answer after {steps:,} steps.", steps=steps)
    raise OutOfSteps(f"{summary} {_format_advice()}", steps)


def _format_advice() -> str:
    return format_message(
        "Does every call reach a base case? If so, derive(fn, max_steps=None) removes the limits."
    )


class Sum:
    """A running total from `start`. It rounds floats as `sum` does, more accurately than `+`."""

    __slots__ = ("_subtotal", "_numbers")

    def __init__(self, start: Any = 0) -> None:
        self._subtotal = start if type(start) is int else sum((), start)
        # Adding built-in numbers has no side effect, so it can be deferred to one call of `sum`.
        self._numbers: list[Any] | None = [] if type(start) in _NUMBER_TYPES else None

    def __add__(self, term: Any) -> Sum:
        if self._numbers is not None and type(term) in _NUMBER_TYPES:
            self._numbers.append(term)
        else:
            self._subtotal, self._numbers = self.value + term, None
        return self

    @property
    def value(self) -> Any:
        return sum(self._numbers, self._subtotal) if self._numbers else self._subtotal


def add_term(total: int | Sum, term: object) -> Sum:
    """Add `term` to `total`, which is a plain int until the first term of another type."""
    return (total if type(total) is Sum else Sum(total)) + term


class Variables:
    """The boxed variables of one call, as attributes: those that cannot be copied."""

    def __getattr__(self, name: str) -> NoReturn:
        raise UnboundLocalError(
            f"cannot access local variable {name!r} where it is not associated with a value"
        )

    def __getitem__(self, name: str) -> Any:
        """Read the variable `name` from a closure, where Python raises a different error."""
        if name in vars(self):
            return vars(self)[name]
        raise NameError(
            f"cannot access free variable {name!r} where it is not associated with a value "
            "in enclosing scope"
        )

    def __delattr__(self, name: str) -> None:
        getattr(self, name)
        super().__delattr__(name)

    def __call__(self, /, **assignment: Any) -> Any:
        """Assign one variable and return its value: `local(x=1)` is `(x := 1)`."""
        vars(self).update(assignment)
        return assignment.popitem()[1]


def _cache_stub(*args: Any, **kwargs: Any) -> Any:
    pop_result: Any = "pop_result"  # `Cache` replaces this constant
    return pop_result()


class Cache:
    """Separate lookups and stores on the `functools.lru_cache` `wrapper`, or else on a new one.

    A wrapper's only interface is a call, which runs its function on a miss. So for the duration of
    one call, that function's code is replaced by a stub, which returns the value to store or fails
    if there is none. Keys, contents and eviction all remain the wrapper's own.
    """

    def __init__(self, maxsize: int | None = 128, typed: bool = False, wrapper: Any = None) -> None:
        self._wrapper = wrapper or lru_cache(maxsize, typed)(lambda: None)
        self._results: list[Any] = []
        stub = _cache_stub.__code__
        self._stub = stub.replace(
            co_consts=tuple(self._results.pop if c == "pop_result" else c for c in stub.co_consts),
            co_freevars=self._wrapper.__wrapped__.__code__.co_freevars,
        )

    def lookup(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """Return a list of the cached result for `args` and `kwargs`, which is empty on a miss."""
        try:
            return [self._call_wrapper(args, kwargs, [])]
        except IndexError:
            return []

    def store(self, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> Any:
        """Cache `result` for `args` and `kwargs`, and return it."""
        self._call_wrapper(args, kwargs, [result])
        return result

    def _call_wrapper(self, args: Any, kwargs: Any, results: list[Any]) -> Any:
        function = self._wrapper.__wrapped__
        code, self._results[:] = function.__code__, results
        try:
            function.__code__ = self._stub
            return self._wrapper(*args, **kwargs)
        finally:
            function.__code__ = code
