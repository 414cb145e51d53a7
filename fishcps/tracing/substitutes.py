"""Copies that replace, during a run, the few objects that Python can copy but cannot restore."""

import gc
from collections import deque
from functools import lru_cache, partial
from io import BytesIO, StringIO
from typing import Any

from fishcps.analysis.call_graph import (
    CallGraph,
    find_recursive_components,
    find_recursive_inner_functions,
)
from fishcps.support.formatting import IDENTITY_EQ

# An iterator that has been exhausted, or a stream that has been closed, cannot be rewound.
ITERATOR_AND_STREAM_TYPES = {StringIO, BytesIO} | {
    type(create_iterator(sequence))
    for create_iterator in (iter, reversed)
    for sequence in ([0], (0,), "e", "é", range(1))
}


def list_cache_entries(cached: Any) -> list[tuple[Any, Any]]:
    """Return the keys and results in the `lru_cache` wrapper `cached`, least recently used first.

    Only the garbage collector exposes them. It visits the wrapper's type, then three objects for
    each entry of a bounded cache (key, result and entry type), then the dictionary of entries.
    """
    referents, info = gc.get_referents(cached), cached.cache_info()
    if info.maxsize is None:
        return list(referents[1].items())
    entries = referents[1 : 1 + 3 * info.currsize]
    return list(zip(entries[::3], entries[1::3], strict=True))


def copy_cache(cached: Any, roots: list[Any]) -> Any:
    """Return a new `lru_cache` wrapper with the function and the entries of `cached`.

    If it holds the recursion of `roots`, the copy is empty so that its calls are recorded, unless
    a result compares by identity and so could not be computed again.
    """
    entries, parameters = list_cache_entries(cached), cached.cache_parameters()
    results: deque[Any] = deque(result for _, result in entries)
    if all(result is None or type(result).__eq__ is not IDENTITY_EQ for result in results):
        entries = [] if entries and _is_main_recursion(cached, roots) else entries
    # Fill the copy by calling it, then redirect `target`. A partial adds no Python frame.
    target: Any = partial(lambda *args, **kwargs: results.popleft())
    duplicate = lru_cache(**parameters)(target if entries else cached.__wrapped__)
    separator = next(part for part in gc.get_referents(cached)[::-1] if type(part) is object)
    for key, _ in entries:
        args, kwargs = _decode_key(key, separator, parameters["typed"])
        duplicate(*args, **kwargs)
    target.__setstate__((cached.__wrapped__, (), {}, None))
    vars(duplicate).update(vars(cached))
    return duplicate


def _is_main_recursion(cached: Any, roots: list[Any]) -> bool:
    """Return True if `cached` is in `roots`, in a cycle with the first, or its only recursion."""
    graph, own_graph = CallGraph(roots[0]), CallGraph(cached.__wrapped__)
    cycles = find_recursive_components(graph)
    is_only = len(cycles) == 1 and not any(map(find_recursive_inner_functions, graph))
    return id(cached) in map(id, roots) or any(
        next(iter(own_graph), None) in cycle and (is_only or next(iter(graph)) in cycle)
        for cycle in cycles
    )


def _decode_key(key: Any, separator: object, is_typed: bool) -> tuple[Any, dict[str, Any]]:
    """Return the arguments in `key`: (*args, separator, name, value, ..., *types if `is_typed`)."""
    if type(key) is not tuple:  # a single int or str
        return (key,), {}
    index = next((index for index, part in enumerate(key) if part is separator), None)
    if index is None:
        return key[: len(key) // (1 + is_typed)], {}
    keyword_count = (len(key) - 1 - index * (1 + is_typed)) // (2 + is_typed)
    keywords = key[index + 1 :][: 2 * keyword_count]
    return key[:index], dict(zip(keywords[::2], keywords[1::2], strict=True))
