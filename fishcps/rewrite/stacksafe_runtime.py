"""The driver that runs @stacksafe functions, and the helpers that their generated code calls.

A *body* is a generator that runs the rewritten code of one call. Its `__name__` is FUNCTION or
GENERATOR, for the kind of the original. Bodies are never given to user code. A body yields

    another body    to call it, or to delegate to it as `yield from` does
    a `CallStack`   to have that stack run until it finishes or has an item
    RETURNING       when all that remains is to return (a generator expression just ends)
    anything else   as its next item

After RETURNING, the caller is resumed, and finishes the body with `yield from` to get its result.
That is much faster than catching StopIteration and calling `send`.
"""

import builtins  # noqa: F401, for generated code: the user's names may shadow built-ins
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType
from typing import Any, Self

from fishcps.analysis.scope import CACHE_WRAPPER_TYPE
from fishcps.rewrite.derive.runtime import TIMEOUT_SECONDS, Sum, add_term  # noqa: F401, for generated code
from fishcps.support.resource_limits import MAX_STEPS, ResourceMonitor, defer_garbage_collection
from fishcps.support.translation import format_message

type Body = Generator[Any, Any, Any]

FUNCTION, GENERATOR = "<stacksafe function>", "<stacksafe generator>"
RETURNING = object()
CONSUMER_FUNCTIONS = {
    fn.__name__: fn
    for fn in (sum, any, all, min, max, next, list, tuple, sorted, set, frozenset, dict)
}
CONSUMER_METHODS = {"str.join": "join", "bytes.join": "join", "list.extend": "extend"}
UNMONITORED_DEPTH = 1000  # Python's default limit: no budget applies to a run that stays within it
DEPTH_CHECK_INTERVAL = 64  # levels
MAX_NESTED_DRIVERS = 16  # each takes several frames, so past this the original function is called
TRACEBACK_END_LENGTH = 10  # the calls that a traceback keeps at each end


class StackUseWarning(UserWarning):
    """A recursive call in a @stacksafe function still uses the call stack."""


class _CacheMiss(Exception):
    """Ends a cache lookup before the cached function runs."""


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.running_code_ids: list[int] = []  # one for each driver on the call stack
        self.cache_replies: dict[Any, list[Any]] = {}  # by entry function: [result], or [] to miss


_thread = _ThreadState()


class CallStack:
    """Paused `bodies`, oldest first. `value` and `error` are their input, then their output."""

    value: Any = None
    error: BaseException | None = None
    handled_error: BaseException | None = None  # what `sys.exception()` returns in the bodies
    closing_depth = 0  # this many bodies must still receive GeneratorExit

    def __init__(self, *bodies: Any) -> None:
        self.bodies = [*bodies]

    def prepare_resume(self, value: Any = None, error: BaseException | None = None) -> Self:
        """Return this stack, ready for a driver to send it `value` or to throw `error` into it."""
        self.value, self.error, self.handled_error = value, error, sys.exception()
        self.closing_depth = len(self.bodies) if isinstance(error, GeneratorExit) else 0
        return self

    def get_result(self) -> Any:
        """Return `value`, or raise `error` without changing its `__context__`."""
        if (error := self.error) is None:
            return self.value
        context = error.__context__
        try:
            raise error
        finally:
            error.__context__ = context

    def start_loop(self, iterable: Any) -> Any:
        """Return `iterable`, or if it is a body, its items, each preceded by this stack."""
        if not is_generator_body(iterable := delegate(iterable)):
            return iterable
        self.bodies.append(iterable)
        return self._iter_requests_and_items()

    def _iter_requests_and_items(self) -> Iterator[Any]:
        while self.bodies:
            yield self.prepare_resume()
            item = self.get_result()
            if self.bodies:
                yield item

    def close_loop(self) -> Iterator[Self]:
        """Close the bodies of a loop that ended early. Print any error, as a finalizer does."""
        self.error, self.closing_depth = GeneratorExit(), len(self.bodies)
        self.error.__context__ = self.handled_error
        yield self
        if isinstance(self.error, Exception):
            traceback.print_exception(self.error)
        elif not isinstance(self.error, GeneratorExit):
            self.get_result()


class _Driver:
    """Lesson 13's driver. Of its `stacks`, each waits for the next, and only the last one runs."""

    depth_limit = UNMONITORED_DEPTH  # the depth at which the budgets are next checked
    monitor: ResourceMonitor | None = None  # like `cleanup`, it exists only in a deep run
    cleanup: ExitStack | None = None
    last_error: BaseException | None = None
    unwound_count = 0  # the bodies that `last_error` has left

    def __init__(self, stack: CallStack) -> None:
        self.stacks = [stack]

    def run(self) -> None:
        """Run the first stack until it finishes or has an item."""
        while self.stacks:
            try:
                self._run_stacks()
            except KeyboardInterrupt as interrupt:  # it arrived between two bodies
                if not self.stacks:
                    raise
                self.stacks[-1].error = interrupt

    def _run_stacks(self) -> None:
        ambient_error = sys.exception()
        while self.stacks:
            stack = self.stacks[-1]
            if (handled := stack.handled_error) is ambient_error or handled is None:
                self._run_stack(stack)
                continue
            saved = handled.__traceback__, handled.__context__
            try:
                raise handled
            except BaseException:
                handled.__traceback__, handled.__context__ = saved
                self._run_stack(stack)

    def _run_stack(self, stack: CallStack) -> None:
        """Run `stack` until it needs another stack, and push that. If it has an output, pop it."""
        bodies, value, error = stack.bodies, stack.value, stack.error
        while bodies:
            try:
                value, error = self._resume_bodies(stack, value, error), None
                if value is not RETURNING:
                    break
                value = None  # no caller takes this body's result, so run it to StopIteration
                continue
            except StopIteration as stop:
                value, error = stop.value, None
            except BaseException as raised:
                value, error = None, self._clean_error(raised, bodies)
                if not bodies or bodies[-1].gi_suspended:  # the driver itself was interrupted
                    continue
            bodies.pop()
            if 0 < len(bodies) < stack.closing_depth:  # as `yield from` does, close the next too
                stack.closing_depth = len(bodies)
                error = GeneratorExit() if error is None else error
        stack.value, stack.error = value, error
        if type(value) is CallStack:
            stack.value = None
            self.stacks.append(value)
        else:
            self.stacks.pop()

    def _resume_bodies(self, stack: CallStack, value: Any, error: BaseException | None) -> Any:
        """Send `value` to `stack`, or throw `error` into it, and then make its calls and returns.

        Return the first item or CallStack, or RETURNING from the oldest body or a closing one.
        """
        bodies, top = stack.bodies, len(stack.bodies) - 1
        min_top, max_top = max(stack.closing_depth - 1, 0), self.depth_limit - len(self.stacks)
        if error is None and top > max_top:
            max_top = self._check_budgets(top)
        has_no_items, body = bodies[0].__name__ is FUNCTION, bodies[top]
        request = body.send(value) if error is None else body.throw(error)
        while True:
            if request is RETURNING:
                if top <= min_top:
                    return request
                bodies.pop()
                top -= 1
                body = bodies[top]
            elif type(request) is GeneratorType and (
                has_no_items or request.__name__ in (FUNCTION, GENERATOR)
            ):
                bodies.append(body := request)
                top += 1
                if top > max_top:
                    max_top = self._check_budgets(top)
            else:
                return request
            for request in body:  # noqa: B007, like `next(body)` but with no call through C
                break
            else:
                request = RETURNING

    def _check_budgets(self, body_count: int) -> int:
        """Raise RecursionError if a budget is used up, or return the next `body_count` to check."""
        depth = body_count + len(self.stacks)
        if not self.monitor:
            self.monitor, self.cleanup = ResourceMonitor(TIMEOUT_SECONDS), ExitStack()
            self.cleanup.enter_context(defer_garbage_collection())
        self.depth_limit = depth + DEPTH_CHECK_INTERVAL
        if (exceeded := self.monitor.get_exceeded_limit()) or depth > MAX_STEPS:
            sentences = [
                format_message("The recursion was stopped at a depth of {depth:,}.", depth=depth),
                *([exceeded.message] if exceeded else []),
                format_message("Does every call reach a base case? Does the data have a cycle?"),
            ]
            raise RecursionError(" ".join(sentences))
        return body_count + DEPTH_CHECK_INTERVAL

    def _clean_error(self, error: Any, bodies: list[Any]) -> Any:
        """Return `error` as the original of `bodies[-1]` raises it, with a short traceback."""
        entries = error.__traceback__
        while entries and entries.tb_frame.f_code in _DRIVER_CODES:
            entries = entries.tb_next
        is_function = bodies and bodies[-1].__name__ is FUNCTION
        if not entries and is_function and isinstance(error.__cause__, StopIteration):
            error = error.__cause__  # a generator turns StopIteration into RuntimeError
            entries = error.__traceback__
        self.unwound_count = self.unwound_count + 1 if error is self.last_error else 1
        if min(self.unwound_count, len(bodies) + len(self.stacks) - 1) <= TRACEBACK_END_LENGTH:
            self.last_error, self.last_traceback = error, entries
        return error.with_traceback(self.last_traceback)


_DRIVER_CODES = _Driver._run_stack.__code__, _Driver._resume_bodies.__code__


def _drive(stack: CallStack) -> CallStack:
    """Run `stack` on a new driver. Warn if an outer driver is running the same function."""
    code, running = stack.bodies[0].gi_code, _thread.running_code_ids
    if id(code) in running:
        message = format_message(
            "This call of `{name}` uses the call stack. To avoid that, call it directly from the "
            "body of a function that has @stacksafe.",
            name=code.co_name,
        )
        warnings.warn(message, StackUseWarning, stacklevel=3)
    count, driver = len(running), _Driver(stack)
    try:
        running.append(id(code))
        driver.run()
    finally:
        del running[count:]
        if driver.cleanup:
            driver.cleanup.close()
    return stack


def _iter_items(stack: CallStack) -> Body:
    """Give the items of `stack` to user code, and forward `send`, `throw` and `close` to it."""
    value, error = None, None
    while True:
        item = _drive(stack.prepare_resume(value, error)).get_result()
        if not stack.bodies:
            return item
        try:
            value, error = (yield item), None
        except BaseException as thrown:
            value, error = None, thrown


def create_entry(original: Callable[..., Any], create_body: Callable[..., Any]) -> Any:
    """Return the replacement of `original`: a function that runs `create_body` on a driver."""

    def entry(*args: Any, **kwargs: Any) -> Any:
        if (reply := _thread.cache_replies.pop(entry, None)) is not None:
            if not reply:
                raise _CacheMiss
            return reply.pop()
        if len(_thread.running_code_ids) >= MAX_NESTED_DRIVERS:
            return original(*args, **kwargs)
        if create_body.__name__ is FUNCTION:
            return _drive(CallStack(create_body(*args, **kwargs))).get_result()
        # The garbage collector finalizes a cycle in creation order. `items` must close the bodies.
        items: Any = _iter_items(stack := CallStack())
        stack.bodies.append(create_body(*args, **kwargs))
        items.__name__, items.__qualname__ = entry.__name__, entry.__qualname__
        return items

    return entry


_ENTRY_CODE = create_entry(_drive, _drive).__code__


def is_entry(value: Any) -> bool:
    """Return True if `value` was returned by `create_entry`."""
    return type(value) is FunctionType and value.__code__ is _ENTRY_CODE


def is_generator_body(value: Any) -> bool:
    """Return True if `value` is a body whose original is a generator or a generator expression."""
    return type(value) is GeneratorType and value.__name__ is GENERATOR


def call(fn: Any, is_iterated: bool = False) -> Any:
    """Return a version of `fn` that returns a body, or `fn` itself if there is none.

    A generator function has such a version only if the result `is_iterated` at once.
    """
    kind = type(fn)
    if kind is FunctionType and fn.__code__ is _ENTRY_CODE:
        create_body = fn.generator_function
        return create_body if is_iterated or create_body.__name__ is FUNCTION else fn
    if kind is MethodType and (function := call(fn.__func__, is_iterated)) is not fn.__func__:
        return MethodType(function, fn.__self__)
    if kind is CACHE_WRAPPER_TYPE and is_entry(entry := fn.__wrapped__) and call(entry) != entry:
        return partial(_call_cached, fn)
    return fn


def start_iteration(iterable: Any) -> Any:
    """Call `iter(iterable)` now and only now, as a generator expression does. Keep a body as is."""
    return iterable if is_generator_body(iterable) else islice(iterable, None)


def delegate(iterable: Any) -> Any:
    """Return the body of `iterable.__iter__()` if that is a @stacksafe generator, or `iterable`."""
    method = getattr(type(iterable), "__iter__", None)
    create_body = call(method, is_iterated=True) if is_entry(method) else None
    return create_body(iterable) if create_body and create_body.__name__ is GENERATOR else iterable


class _CacheStatistics:
    """Replaces `cache_info` of the cache `wrapper`, to omit the calls that only store a result."""

    def __init__(self, wrapper: Any) -> None:
        self.wrapper, self.store_count = wrapper, 0
        vars(wrapper).update(cache_info=self, cache_clear=self.clear_cache)

    def __call__(self) -> Any:
        info = CACHE_WRAPPER_TYPE.cache_info(self.wrapper)
        return info._replace(misses=info.misses - self.store_count)

    def clear_cache(self) -> None:
        CACHE_WRAPPER_TYPE.cache_clear(self.wrapper)
        self.store_count = 0


def _call_cached(wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the result that the cache `wrapper` holds, or a body that computes and stores it."""
    try:
        return _call_wrapper(wrapper, args, kwargs, [])
    except _CacheMiss:
        return _compute_and_store(wrapper, args, kwargs)


def _call_wrapper(wrapper: Any, args: Any, kwargs: Any, reply: list[Any]) -> Any:
    """Call `wrapper`, its only interface. On a miss, its function pops `reply`, or else fails."""
    try:
        _thread.cache_replies[wrapper.__wrapped__] = reply
        return wrapper(*args, **kwargs)
    finally:
        _thread.cache_replies.pop(wrapper.__wrapped__, None)


def _compute_and_store(wrapper: Any, args: Any, kwargs: Any) -> Body:
    yield (body := call(wrapper.__wrapped__)(*args, **kwargs))
    result = yield from body
    _call_wrapper(wrapper, args, kwargs, reply := [result])
    if not reply:
        is_replaced = getattr(wrapper.cache_info, "wrapper", None) is wrapper
        (wrapper.cache_info if is_replaced else _CacheStatistics(wrapper)).store_count += 1
    yield RETURNING
    return result


def is_consumer(fn: Any, name: str) -> bool:
    """Return True if `fn` is the member `name` of CONSUMER_FUNCTIONS or CONSUMER_METHODS."""
    if name in CONSUMER_FUNCTIONS:
        return fn is CONSUMER_FUNCTIONS[name]
    return type(fn) is BuiltinFunctionType and CONSUMER_METHODS.get(fn.__qualname__) == name


def consume(helper: Any, name: str, fn: Any, items: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return `fn(items, ...)`, or a body that runs `helper`: the loop for the consumer `name`."""
    if not is_generator_body(items):
        return call(fn)(items, *args, **kwargs)
    if not is_consumer(fn, name):
        return call(fn)(_iter_items(CallStack(items)), *args, **kwargs)
    return _run_helper(helper(fn, items, *args, **kwargs))


def _run_helper(helper: Body) -> Body:
    result = yield from helper
    if type(result) is CallStack:
        result.get_result()
    yield RETURNING
    return result


_compute_and_store.__name__ = _run_helper.__name__ = FUNCTION  # their generators are bodies


def create_empty_generator(result: Any) -> Body:
    """Return `result` without yielding, so that `next` raises its own StopIteration."""
    yield from ()
    return result
