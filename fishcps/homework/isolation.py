"""Temporary patches that keep an answer from blocking, exiting, or changing the notebook."""

import asyncio
import builtins
import gc
import getpass
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from inspect import unwrap
from threading import Condition, get_ident
from typing import Any, NoReturn
from unittest.mock import patch

import IPython.display
from IPython.core.getipython import get_ipython

from fishcps.analysis.scope import CACHE_WRAPPER_TYPE
from fishcps.homework.exercise import Wrong
from fishcps.homework.observer import LARGE_INPUT_TIMEOUT_SECONDS, TIMEOUT_SECONDS
from fishcps.support.formatting import format_full_repr
from fishcps.support.paths import is_library_code
from fishcps.support.translation import mark_message
from fishcps.tracing.recorder import get_function_code
from fishcps.tracing.snapshot import Snapshot, SnapshotError


def get_namespace(answers: tuple[Any, ...]) -> dict[str, Any]:
    """Return the global variables of the notebook that defined `answers`."""
    return getattr(unwrap(answers[0]), "__globals__", {})


def call_with_rollback[T](function: Callable[..., T], answers: tuple[Any, ...]) -> T:
    """Return `function(*answers)`, and undo its changes to the data that `answers` can reach.

    If that data cannot be saved, such as an open file, this is an ordinary call.
    """
    roots, results = list(answers), []
    try:
        snapshot = Snapshot(roots)
    except SnapshotError:
        return function(*answers)
    snapshot.run_and_restore(lambda: results.append(function(*roots)), _ignore_call)
    return results[0]


@contextmanager
def replace_caches(answers: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    """Bind the learner's `@cache` functions to empty caches, and yield `answers` to match.

    A cache hit would hide the calls that the rules must see. The original caches are not touched.
    """
    namespace, replacements = get_namespace(answers), {}
    with ExitStack() as stack:
        for value in *answers, *namespace.values():
            code = type(value) is CACHE_WRAPPER_TYPE and get_function_code(value)
            if code and not is_library_code(code) and id(value) not in replacements:
                function = value.__wrapped__
                replacements[id(value)] = lru_cache(**value.cache_parameters())(function)
                for cell in getattr(function, "__closure__", None) or ():  # if it is an inner def
                    if any(contents is value for contents in gc.get_referents(cell)):
                        stack.callback(setattr, cell, "cell_contents", value)
                        cell.cell_contents = replacements[id(value)]
        _rebind_names(namespace, replacements, stack)
        yield tuple(replacements.get(id(answer), answer) for answer in answers)


@contextmanager
def patch_blocking_calls(namespace: dict[str, Any], silent: bool) -> Iterator[None]:
    """Keep an answer whose globals are `namespace` from blocking, exiting or flooding stdout.

    Debugging calls do not fail the answer: a short sleep is skipped, and `display` and `logging`
    print. If `silent`, all output is dropped, because formatting a large input can overflow.
    """
    total_sleep_seconds, original_wait, original_async_sleep = 0.0, Condition.wait, asyncio.sleep

    def skip_sleep(seconds: float) -> None:
        nonlocal total_sleep_seconds
        total_sleep_seconds += seconds
        if total_sleep_seconds > LARGE_INPUT_TIMEOUT_SECONDS:
            raise Wrong(
                mark_message("The run was stopped because it sleeps for too long. Remove `sleep`."),
                id="long-sleep",
            )

    def skip_async_sleep(seconds: float, result: Any = None) -> Any:
        skip_sleep(seconds)
        return original_async_sleep(0, result)

    def wait_with_timeout(condition: Condition, timeout: float | None = None) -> bool:
        if timeout is not None and timeout <= TIMEOUT_SECONDS:
            return original_wait(condition, timeout)
        if not original_wait(condition, TIMEOUT_SECONDS):
            raise Wrong(
                mark_message(
                    "The run was stopped because it waits for something that never comes."
                ),
                id="endless-wait",
            )
        return True

    def capture_write(text: str) -> int:
        """Redirect a write to a saved reference to a standard stream, as the run's `print` is."""
        return len(text) if silent or sys.stdout in streams else sys.stdout.write(text)

    def patch_for_thread(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
        """Other threads, such as the kernel's, and calls after the exit get the original."""
        original = getattr(owner, name, replacement)

        def dispatch(*args: Any, **kwargs: Any) -> Any:
            return (replacement if get_ident() in thread_ids else original)(*args, **kwargs)

        stack.enter_context(patch.object(owner, name, dispatch, create=True))
        replacements[id(original)] = dispatch

    thread_ids, streams, replacements = {get_ident()}, (sys.stdout, sys.stderr), dict[int, Any]()
    patches: list[tuple[Any, str, Callable[..., Any]]] = [
        (time, "sleep", skip_sleep),
        (asyncio, "sleep", skip_async_sleep),
        (Condition, "wait", wait_with_timeout),  # used by `Queue.get` and `Event.wait`
        (builtins, "input", _reject_input),
        (getpass, "getpass", _reject_input),
        (sys, "breakpointhook", _ignore_call),
        (os, "_exit", _raise_system_exit),
        (IPython.display, "display", _ignore_call if silent else _print_values),
        (logging.Logger, "callHandlers", _ignore_call if silent else _print_log_record),
        (logging, "basicConfig", _ignore_call),  # `logging.info` calls it, and it adds a handler
        *[(stream, "write", capture_write) for stream in streams],
        *[(builtins, "print", _ignore_call)] * silent,
    ]
    if shell := get_ipython():
        patches += [(shell.display_pub, name, _ignore_call) for name in ("publish", "clear_output")]
        patches.append((shell, "ask_exit", _raise_system_exit))
    with ExitStack() as stack:
        stack.callback(thread_ids.clear)
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        for arguments in patches:
            patch_for_thread(*arguments)
        for variables in namespace, vars(builtins):  # for aliases, as in `from time import sleep`
            _rebind_names(variables, replacements, stack)
        yield


def _rebind_names(
    variables: dict[str, Any], replacements: dict[int, Any], stack: ExitStack
) -> None:
    """Rebind `variables` whose value's id is a key of `replacements`, until `stack` closes."""
    for name, value in list(variables.items()):
        if id(value) in replacements:
            stack.callback(variables.__setitem__, name, value)
            variables[name] = replacements[id(value)]


def _reject_input(*_: Any, **__: Any) -> NoReturn:
    raise Wrong(
        mark_message("It asks for input, but a check cannot type. Use the function's arguments."),
        id="reads-input",
    )


def _raise_system_exit(*_: Any, **__: Any) -> NoReturn:
    raise SystemExit


def _ignore_call(*_: Any, **__: Any) -> None:
    pass


def _print_values(*values: Any, **_: Any) -> None:
    print(*map(format_full_repr, values))


def _print_log_record(_: logging.Logger, record: logging.LogRecord) -> None:
    with suppress(Exception):  # `logging` does not raise for a bad format string
        print(record.getMessage())
