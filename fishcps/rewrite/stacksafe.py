"""The @stacksafe decorator, which rewrites a function as a generator for lesson 13's driver."""

import ast
import reprlib
import warnings
import weakref
from functools import lru_cache, update_wrapper
from inspect import isgeneratorfunction
from types import CellType, CodeType, FunctionType
from typing import Any

from fishcps.adapters import get_unchecked_function
from fishcps.analysis.call_graph import find_recursive_inner_functions
from fishcps.analysis.scope import CACHE_WRAPPER_TYPE, find_locals_access
from fishcps.analysis.source import find_definition
from fishcps.analysis.syntax import UnsupportedSyntaxError
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.rewrite import stacksafe_runtime as runtime
from fishcps.rewrite.compiler import (
    compile_in_function_scope,
    create_function_in_scope,
    get_verified_definition,
)
from fishcps.rewrite.stacksafe_codegen import generate_definition, generate_source
from fishcps.support.translation import format_message

# The generator version of one code object, its `.source`, and the free variables that it adds.
type _Rewritten = tuple[CodeType, str, list[str]]

# By the id of the original code: a nested `def` is decorated many times, but rewritten once.
_rewritten: dict[int, _Rewritten] = {}


def stacksafe(fn: Any) -> Any:
    """Keep the calls from `fn` to @stacksafe functions on the heap. `fn.source` shows how."""
    if isinstance(fn, staticmethod | classmethod):
        return type(fn)(stacksafe(fn.__func__))
    if type(fn) is CACHE_WRAPPER_TYPE:
        return lru_cache(**fn.cache_parameters())(stacksafe(fn.__wrapped__))
    if runtime.is_entry(fn := get_unchecked_function(fn)):
        return fn
    if type(fn) is not FunctionType or fn.__code__.co_name == "<lambda>":
        message = format_message(
            "stacksafe needs a function made by `def`, not {value}.", value=reprlib.repr(fn)
        )
        raise TypeError(message)
    if id(code := fn.__code__) not in _rewritten:
        _rewritten.setdefault(id(code), _rewrite_function(fn))
        weakref.finalize(code, _rewritten.pop, id(code), None)
    new_code, source, names = _rewritten[id(code)]
    cells = {name: CellType() for name in names}
    generator = create_function_in_scope(fn, new_code, cells)
    generator.__defaults__, generator.__kwdefaults__ = fn.__defaults__, fn.__kwdefaults__
    generator.__name__ = runtime.GENERATOR if isgeneratorfunction(fn) else runtime.FUNCTION
    entry: Any = update_wrapper(runtime.create_entry(fn, generator), fn)
    entry.generator_function, entry.source = generator, source
    entry.watched = (new_code,)  # the code whose calls `record` counts
    for cell, value in zip(cells.values(), (runtime, type, entry, generator), strict=True):
        cell.cell_contents = value
    return entry


def _rewrite_function(fn: FunctionType) -> _Rewritten:
    """Rewrite and compile `fn`, or raise a SourceError that says why that is not possible."""
    if hasattr(fn, "__wrapped__") and fn.__code__.co_name == getattr(fn.__wrapped__, "__name__", 0):
        raise UnsupportedSyntaxError(
            format_message("`{name}` has already been rewritten.", name=fn.__name__),
            format_message("Use only one of @tailrec and @stacksafe."),
        )
    node = get_verified_definition(fn)
    if not isinstance(node, ast.FunctionDef):
        raise UnsupportedSyntaxError(
            format_message("`{name}` is defined with `async def`.", name=fn.__name__),
            format_message("Write it with a plain `def`, without `await`."),
        )
    if access := find_locals_access(fn, iter_local_nodes(node)):
        raise UnsupportedSyntaxError(
            format_message(
                "`{name}` uses `{accessor}`, which would see the variables that @stacksafe adds.",
                name=fn.__name__,
                accessor=access[0],
            ),
            format_message("Name the variables that you need directly."),
        )
    for inner in find_recursive_inner_functions(fn):
        if not getattr(find_definition(inner, fn.__globals__), "decorator_list", True):
            message = format_message(
                "The inner function `{name}` uses the call stack. Put @stacksafe above it too.",
                name=inner.co_name,
            )
            location = inner.co_filename, inner.co_firstlineno
            warnings.warn_explicit(message, runtime.StackUseWarning, *location)
    definition, names = generate_definition(fn, node)
    code = compile_in_function_scope(fn, [definition], names)[node.name]
    return code, generate_source(fn, node), names
