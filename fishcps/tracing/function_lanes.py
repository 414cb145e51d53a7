"""Running a learner's function for `compare`: once for each choice of arguments, then restored."""

import builtins
import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import closing
from functools import partial
from threading import RLock
from time import perf_counter
from types import CodeType, FunctionType, GeneratorType, MethodType
from typing import Any

from fishcps import adapters, naive
from fishcps.analysis.bytecode import GLOBAL_READS, find_code_names
from fishcps.analysis.call_graph import (
    CallGraph,
    find_reachable,
    find_recursive_inner_functions,
    unwrap_user_functions,
)
from fishcps.analysis.scope import resolve_name
from fishcps.support.monitor import Monitor, call_with_lock
from fishcps.support.paths import is_library_code
from fishcps.support.resource_limits import defer_garbage_collection
from fishcps.support.text import get_function_name
from fishcps.support.translation import format_message, join_sentences
from fishcps.support.validation import validate_callable, validate_natural_number
from fishcps.tracing.cache_hits import CacheHitRecorder, create_cache_proxy
from fishcps.tracing.inferred_lanes import apply_stack_limit, infer_cps_lane, infer_trampolined_lane
from fishcps.tracing.labels import GENERATOR_EXPRESSION_NAME
from fishcps.tracing.recorder import (
    DEFAULT_MAX_STEPS,
    GENERATOR_FLAGS,
    CodeFilter,
    get_function_code,
)
from fishcps.tracing.result_copy import copy_changed_parts
from fishcps.tracing.snapshot import Snapshot, SnapshotError
from fishcps.tracing.trace import Trace

MAX_FRAMES_PER_STEP = 4  # allows for helpers and decorators between one step and the next
_run_lock = RLock()  # a run changes the caller's data and the recursion limit until it ends


class FunctionLanes:
    """The lanes of `fn(*args, **kwargs)`.

    `trace` is the latest real run, made with `arguments`. `is_repeatable` is False once a run could
    not be undone, and `note` has sentences about anything unusual.
    """

    trace: Trace
    _trampolined: Trace | None

    def __init__(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        *,
        max_steps: int = DEFAULT_MAX_STEPS,
    ) -> None:
        self._fn = adapters.get_unchecked_function(validate_callable(fn, "fn"))
        self._max_steps = max_steps
        self._signature = inspect.signature(self._fn, annotation_format=Format.STRING)
        try:
            self.arguments = self._signature.bind(*args, **kwargs or {}).arguments
        except TypeError as error:
            raise TypeError(
                format_message(
                    "{name}: {error}. Give its arguments as compare({name}, ...)",
                    name=get_function_name(fn),
                    error=error,
                )
            ) from None
        entry = _get_entry_function(self._fn)
        graph = CallGraph(entry)
        self._is_step = _create_step_filter(entry, graph)
        self._definitions: list[tuple[Mapping[str, Any], str, Any]] = [
            (function.__globals__, name, value)
            for function in graph
            for name in find_code_names(function.__code__, *GLOBAL_READS)
            if callable(value := function.__globals__.get(name))
        ]
        functions = [entry, *(value for _, _, value in self._definitions)]
        self._definitions += [
            (vars(cls), name, value)
            for cls in graph.classes
            for name, value in vars(cls).items()
            if any(method in graph for method in unwrap_user_functions(value))
        ]
        # The pending work of a @stacksafe function is in its paused generators.
        self._k = ... if any(map(_is_stacksafe, functions)) else None
        self._can_reach_memo = any(map(_can_reach_memo, graph))
        self.is_repeatable, self.note = True, ""
        try:
            call_with_lock(_run_lock, self._record_and_restore, self.arguments)
        except SnapshotError as error:
            call_with_lock(_run_lock, self._record, self._create_roots(self.arguments))
            note = format_message("This was one ordinary call, and its changes remain.")
            self.is_repeatable, self.note = False, join_sentences(note, str(error))

    def update_arguments(self, values: Mapping[str, Any]) -> None:
        """Run again with the arguments in `values`, if they differ and the run can be undone."""
        if all(self.arguments[name] == value for name, value in values.items()):
            self.note = "" if self.is_repeatable else self.note
            return
        if not self.is_repeatable:
            raise ValueError(
                format_message("This run cannot be repeated: it may have changed its own data.")
            )
        try:
            self._check_definitions()
            call_with_lock(_run_lock, self._record_and_restore, {**self.arguments, **values})
        except SnapshotError as error:
            note = format_message("This is still the run of `{call}`.", call=self.trace.name)
            self.note = join_sentences(note, str(error))

    def get_lanes(self, max_depth: int | None = None) -> dict[str, Trace]:
        """Return the latest run in four styles, within `max_depth` frames or Python's limit."""
        limit = sys.getrecursionlimit() if max_depth is None else max_depth
        limit = validate_natural_number(limit, "max_depth")
        with defer_garbage_collection():
            if self._trampolined is None:
                self._trampolined = infer_trampolined_lane(self.trace)
            trampolined = self._trampolined if limit else apply_stack_limit(self._trampolined, 0)
            return {
                "naive": apply_stack_limit(self.trace, limit),
                "cps": infer_cps_lane(self._trampolined, limit),
                "trampolined": trampolined,
                "defunc": trampolined,
            }

    def may_have_used_memo(self) -> bool:
        """Return True if the run made no recursive call, and a memo could be the reason."""
        return self._can_reach_memo and self.trace.outcome == "returned" and len(self.trace) < 2

    def _wrap_cache(self, cached: Any) -> Any:
        """Return a proxy that reveals the hits of `cached`, if each miss runs a step at once."""
        code = getattr(cached.__wrapped__, "__code__", None)
        runs_step = code and self._is_step(code) and not code.co_flags & GENERATOR_FLAGS
        return create_cache_proxy(cached) if runs_step else cached

    def _check_definitions(self) -> None:
        """Raise SnapshotError if the old code would now call a redefined function or class."""
        for namespace, name, value in self._definitions:
            if namespace.get(name) is not value:
                raise SnapshotError(
                    format_message(
                        "`{name}` has been defined again. To use it, run this cell again.",
                        name=name,
                    )
                )

    def _create_roots(self, arguments: dict[str, Any]) -> list[Any]:
        """Return `[function, args, kwargs]`, in which a snapshot can substitute any item."""
        fn, bound = self._fn, inspect.BoundArguments(self._signature, arguments)
        if isinstance(fn, MethodType):
            return [fn.__func__, [fn.__self__, *bound.args], bound.kwargs]
        return [fn, list(bound.args), bound.kwargs]

    def _record_and_restore(self, arguments: dict[str, Any]) -> None:
        def copy_value(changed_ids: set[int]) -> None:
            if changed_ids:  # the value may hold the objects that are about to be restored
                self.trace.value = copy_changed_parts(self.trace.value, changed_ids)

        roots = self._create_roots(arguments)
        with defer_garbage_collection():
            snapshot = Snapshot(roots, self._wrap_cache)
            failure = snapshot.run_and_restore(lambda: self._record(roots), copy_value)
        self.arguments, self.is_repeatable, self.note = arguments, not failure, failure

    def _record(self, roots: list[Any]) -> None:
        fn, args, kwargs = roots
        recorder = CacheHitRecorder(self._is_step, self._max_steps, k=self._k)

        def read_input(*prompt: Any) -> Any:
            """Call `input`, and extend the timeout by the time that it takes."""
            start_time = perf_counter()
            try:
                return Monitor().run_monitored(original_input, *prompt)
            finally:
                recorder.seconds += perf_counter() - start_time

        original_input, original_limit = builtins.input, sys.getrecursionlimit()
        # The lanes without a stack must be able to finish. Python guards the C stack itself.
        raised_limit = max(original_limit, MAX_FRAMES_PER_STEP * recorder.max_steps + 1_000)
        try:
            builtins.input = read_input
            sys.setrecursionlimit(raised_limit)
            trace = recorder.run(_run_to_completion, fn, args, kwargs)
        finally:
            builtins.input = original_input
            sys.setrecursionlimit(original_limit)
        trace.name = trace.name if len(trace) else get_function_name(fn)
        self.trace, self._trampolined = trace, None


def _get_entry_function(fn: Any) -> Any:
    """Return the function that a call of the partial or class `fn` runs first; else `fn`."""
    while isinstance(fn, partial):
        fn = fn.func
    return inspect.getattr_static(fn, "__init__") if isinstance(fn, type) else fn


def _is_stacksafe(fn: Any) -> bool:
    """Return True if `fn` has @stacksafe among its decorators."""
    return hasattr(fn, "generator_function")  # `functools.wraps` and `cache` copy the attribute


def _can_reach_memo(fn: FunctionType) -> bool:
    """Return True if `fn` has a non-empty dictionary as a default, attribute or outer variable."""
    names = [*find_code_names(fn.__code__, *GLOBAL_READS), *fn.__code__.co_freevars]
    values = [resolve_name(fn, name) for name in names]
    values += [*(fn.__defaults__ or ()), *(fn.__kwdefaults__ or {}).values(), *vars(fn).values()]
    return any(isinstance(value, dict) and value for value in values)


def _create_step_filter(entry: Any, graph: CallGraph) -> CodeFilter:
    """Return a predicate that is true of the code of `entry`, and of the recursions in `graph`.

    If `graph` shows none, recursion may go through a table or an operator, so all user code counts.
    """
    decorated = {id(outer): fn for fn in graph if (outer := _resolve_own_name(fn)) is not fn}
    wrapper_codes = [fn.__code__ for fn in graph if id(fn) in decorated]
    entry_code = get_function_code(decorated.get(id(getattr(entry, "__func__", entry)), entry))
    recursive_names = {fn.__code__.co_name for fn in graph if fn in find_reachable(graph, fn)}
    # Matching by name includes Num.eval together with Add.eval.
    codes = [fn.__code__ for fn in graph if fn.__code__.co_name in recursive_names]
    codes += [code for fn in graph for code in find_recursive_inner_functions(fn)]

    def is_step(code: CodeType) -> bool:
        if code is entry_code or code in wrapper_codes:
            return code is entry_code
        if codes:
            return code in codes
        is_user_code = not is_library_code(code) or code.co_filename == naive.__file__
        return is_user_code and code.co_name not in (GENERATOR_EXPRESSION_NAME, "<module>")

    return is_step


def _resolve_own_name(fn: FunctionType) -> Any:
    """Return the value of the name that defined `fn`: `fn`, unless a decorator has replaced it."""
    *outer, name = fn.__code__.co_qualname.split(".")
    if len(outer) == 1:
        return inspect.getattr_static(fn.__globals__.get(outer[0]), name, fn)
    return fn if outer and name not in fn.__code__.co_freevars else resolve_name(fn, name)


def _run_to_completion(fn: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call `fn`. Run a coroutine to its result, and a generator to the list of its items."""
    value = fn(*args, **kwargs)
    if isinstance(value, Coroutine):
        with closing(value):
            try:
                while value.send(None) is None:
                    pass
            except StopIteration as stop:
                return stop.value
        raise RuntimeError(
            format_message("It waits for an event loop, which cannot run during a recording.")
        )
    # Unlike `list`, a comprehension is a loop that the guard can stop.
    return [item for item in value] if isinstance(value, GeneratorType) else value  # noqa: C416
