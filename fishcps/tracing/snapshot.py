"""Save the state that a call can reach, and restore it after the call.

The call runs on the caller's own objects, so identity, sharing and order are as in plain Python.
Each object's references are saved separately, so depth and cycles need no special handling.
"""

import builtins
import copy
import gc
import operator
import random
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from traceback import walk_stack
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fishcps.analysis.bytecode import GLOBAL_READS, IMPORTS, find_code_names
from fishcps.analysis.scope import CACHE_WRAPPER_TYPE
from fishcps.analysis.source import iter_code_objects
from fishcps.support.paths import is_library_code, is_library_file
from fishcps.support.translation import format_message
from fishcps.tracing.object_state import (
    IMMUTABLE_SCALAR_TYPES,
    NAMESPACE_ACCESSOR,
    Accessor,
    Layout,
    get_layout,
    is_mutable_class,
)
from fishcps.tracing.substitutes import ITERATOR_AND_STREAM_TYPES, copy_cache, list_cache_entries

MAX_SAVED_MEGABYTES = 200  # of arrays and images; detecting changes doubles the memory
_NAMESPACE_OWNERS = FunctionType, ModuleType, type
# The names in a class or module that Python or IPython maintain, and that hold no user data.
_METADATA_NAMES = {
    *("__builtins__", "__builtin__", "__spec__", "__loader__", "__path__", "__warningregistry__"),
    *("__annotations__", "__annotations_cache__", "__dataclass_fields__"),
}
_IPYTHON_NAMES = {"In", "Out", "exit", "quit", "get_ipython"}

type _SavedState = tuple[Accessor, Any, list[Any]]  # an accessor, its object, and what it read


class SnapshotError(Exception):
    """The state cannot be saved. The message is a whole sentence that gives the reason."""


class Snapshot:
    """The state that the list `roots` can reach, through references, closures and globals.

    Raise SnapshotError, with nothing changed, if any of it could not be restored. The items of
    `roots` may be replaced by copies during `run_and_restore`, so read them only then.
    """

    def __init__(
        self, roots: list[Any], wrap_cache: Callable[[Any], Any] = lambda cached: cached
    ) -> None:
        _validate_no_user_thread()
        self._wrap_cache = wrap_cache  # applied to the copy of each cache
        self._saved: list[_SavedState] = []
        self._substitutes: dict[int, Any] = {}  # by the id of the original
        self._fixed_ids: set[int] = set()  # of the objects that an immutable object refers to
        self._user_codes: list[CodeType] = []
        self._module_names = set(sys.modules)
        numpy_random = getattr(sys.modules.get("numpy.random"), "random", None)
        self._create_substitutes(self._save_reachable([roots, random.random, numpy_random]), roots)

    def run_and_restore(
        self, run: Callable[[], None], on_change: Callable[[set[int]], None]
    ) -> str:
        """Call `run`, pass the ids of the changed objects to `on_change`, and restore them.

        They are restored after an exception or interrupt too. Return "", or a sentence that names
        an object that could not be restored.
        """
        try:
            for accessor, value, saved in self._saved if self._substitutes else ():
                if not self._substitutes.keys().isdisjoint(map(id, saved)):
                    accessor.write(value, [self._substitutes.get(id(old), old) for old in saved])
            copy_context().run(run)
            changes = list(filter(_has_changed, self._saved))
            on_change({id(value) for _, value, _ in changes})
            return self._restore(changes)
        except BaseException:  # including an interrupt in the middle of restoring
            while True:
                try:
                    self._restore(self._saved)
                    break
                except KeyboardInterrupt:
                    continue
            raise

    def _restore(self, states: list[_SavedState]) -> str:
        """Write back those `states` that have changed, and unload newly imported user modules."""
        for name in sys.modules.keys() - self._module_names:
            path = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if path.endswith(".py") and not is_library_file(path):
                del sys.modules[name]
        # Hash tables are last, since a key's hash can depend on its attributes. A second pass
        # serves any other dependency, such as that of a read-only array view on its base.
        states = sorted(states, key=lambda state: isinstance(state[1], set | dict))
        for accessor, value, saved in filter(_has_changed, states * 2):
            with suppress(Exception):
                accessor.write(value, saved)
        for _, value, _ in filter(_has_changed, states):
            return format_message(
                "The call changed an object of type `{type_name}`, which could not be restored.",
                type_name=type(value).__name__,
            )
        return ""

    def _save_reachable(self, pending: list[Any]) -> Iterable[Any]:
        """Save and return all the objects that those in `pending` can reach."""
        seen: dict[int, Any] = {}
        layouts: dict[type, Layout | None] = {}
        namespaces: dict[int, Any] = {}
        byte_count, max_byte_count = 0, MAX_SAVED_MEGABYTES << 20
        for value in pending:
            if (cls := type(value)) in IMMUTABLE_SCALAR_TYPES or (key := id(value)) in seen:
                continue
            seen[key] = value
            if cls not in layouts:
                layouts[cls] = _SUBSTITUTED_LAYOUTS.get(cls) or get_layout(cls)
                pending.append(cls)
            if (layout := layouts[cls]) is None:
                raise _create_unsupported_error(value)
            accessors, get_fixed_references, count_bytes = layout[:3]
            if count_bytes and (byte_count := byte_count + count_bytes(value)) > max_byte_count:
                raise SnapshotError(
                    format_message(
                        "The function can reach more than {limit} MB of arrays or images, "
                        "which is too much to save.",
                        limit=MAX_SAVED_MEGABYTES,
                    )
                )
            try:
                for accessor in accessors:
                    self._saved.append((accessor, value, saved := accessor.read(value)))
                    pending += () if accessor.is_raw_data else saved
                if get_fixed_references:
                    pending += (references := get_fixed_references(value))
                    self._fixed_ids.update(map(id, references))
            except Exception as error:  # such as an image that has been closed
                raise _create_unsupported_error(value) from error
            if issubclass(cls, _NAMESPACE_OWNERS) and _is_user_defined(value):
                namespace, visible_values = _find_visible_values(value)
                namespaces[id(namespace)] = namespace
                pending += visible_values
                self._user_codes += iter_code_objects(value.__code__) if cls is FunctionType else ()
        self._saved += [
            (NAMESPACE_ACCESSOR, owner, NAMESPACE_ACCESSOR.read(owner))
            for owner in namespaces.values()
        ]
        return seen.values()

    def _create_substitutes(self, objects: Iterable[Any], roots: list[Any]) -> None:
        """Copy the caches and streams in `objects`, unless the run could detect the snapshot."""
        uses_id = any("id" in find_code_names(code, *GLOBAL_READS) for code in self._user_codes)
        # By default, ndarray.resize refuses an array that has other references, such as ours.
        counts_references = any(
            "resize" in code.co_names and ("refcheck",) not in code.co_consts
            for code in self._user_codes
        )
        for value in objects:
            cls = type(value)
            if (uses_id and cls in ITERATOR_AND_STREAM_TYPES) or (
                counts_references and cls.__name__ == "ndarray"
            ):
                raise _create_unsupported_error(value)
            if cls in ITERATOR_AND_STREAM_TYPES or (
                cls is CACHE_WRAPPER_TYPE and not _is_library_cache(value)
            ):
                with suppress(Exception):  # for example, a closed stream cannot be copied
                    self._substitutes[id(value)] = (
                        copy.copy(value)
                        if cls in ITERATOR_AND_STREAM_TYPES
                        else self._wrap_cache(copy_cache(value, roots))
                    )
                if id(value) not in self._substitutes or id(value) in self._fixed_ids:
                    raise _create_unsupported_error(value)


def _has_changed(state: _SavedState) -> bool:
    accessor, value, saved = state
    try:
        current = accessor.read(value)
    except Exception:  # it could be read before the run
        return True
    if accessor.is_raw_data:
        return current != saved
    return len(current) != len(saved) or not all(map(operator.is_, current, saved))  # noqa: B912


def _create_unsupported_error(value: Any) -> SnapshotError:
    return SnapshotError(
        format_message(
            "The function can reach an object of type `{type_name}`, "
            "whose state cannot be restored.",
            type_name=type(value).__name__,
        )
    )


def _validate_no_user_thread() -> None:
    """Raise SnapshotError if another thread is running user code, or is waiting to run it."""
    frames = sys._current_frames()
    # threading.enumerate takes a lock. An interrupt could leave it held, and block new threads.
    for thread in list(vars(threading)["_active"].values()):
        if thread is not threading.current_thread() and thread.ident in frames:
            target = getattr(thread, "function", None) or getattr(thread, "_target", None)
            codes = (frame.f_code for frame, _ in walk_stack(frames[thread.ident]))
            is_library = all(map(is_library_code, codes))
            if not is_library or _is_user_defined(getattr(target, "__func__", target)):
                raise SnapshotError(
                    format_message(
                        "Your thread {name} is running, and may be using the same data.",
                        name=repr(thread.name),
                    )
                )


def _is_user_defined(value: Any) -> bool:
    """Return True if `value` is a function, class or module that belongs to no library."""
    if isinstance(value, FunctionType):
        return not is_library_code(value.__code__) and value.__code__.co_name != "__annotate__"
    if isinstance(value, type):
        module = sys.modules.get(value.__module__, builtins)  # `exec` puts a class in builtins
        return is_mutable_class(value) and (module is builtins or _is_user_defined(module))
    if not isinstance(value, ModuleType):
        return False
    package = vars(value).get("__name__", "").partition(".")[0]
    path = getattr(sys.modules.get(package, value), "__file__", None)
    if package == "__main__" or not path:
        return package not in sys.stdlib_module_names
    return not is_library_file(path)


def _is_library_cache(cached: Any) -> bool:
    """Return True if `cached` is a library's own cache, such as `urlsplit`."""
    module = sys.modules.get(getattr(cached, "__module__", ""), builtins)
    return vars(module).get(getattr(cached, "__name__", "")) is cached and not _is_user_defined(
        module
    )


def _list_cache_references(cached: Any) -> list[Any]:
    return (
        [] if _is_library_cache(cached) else [*vars(cached).values(), *list_cache_entries(cached)]
    )


def _find_visible_values(value: Any) -> tuple[Any, list[Any]]:
    """Return the namespace of the function, class or module `value`, and the values it can use."""
    if not isinstance(value, FunctionType):
        members = [member for name, member in vars(value).items() if name not in _METADATA_NAMES]
        is_class = isinstance(value, type)
        return (value, [*members, *value.__bases__]) if is_class else (vars(value), members)
    code, namespace = value.__code__, value.__globals__
    names: Iterable[str] = find_code_names(code, *GLOBAL_READS)
    if {"globals", "eval", "exec"}.intersection(names) - namespace.keys():  # any global is visible
        names = [*names, *(name for name in namespace.keys() - _IPYTHON_NAMES if name[:1] != "_")]
    modules = map(sys.modules.get, find_code_names(code, *IMPORTS))
    defaults = value.__defaults__, value.__kwdefaults__
    return namespace, [*map(namespace.get, set(names) - _METADATA_NAMES), *modules, *defaults]


_SUBSTITUTED_LAYOUTS: dict[type, Layout] = {
    CACHE_WRAPPER_TYPE: Layout(get_fixed_references=_list_cache_references),
    **dict.fromkeys(ITERATOR_AND_STREAM_TYPES, Layout(get_fixed_references=gc.get_referents)),
}
