"""Marking of the calls to convert, and refusal of those that cannot be converted exactly."""

import ast
import logging
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from types import FunctionType
from typing import Any

from fishcps.analysis.call_graph import find_function_ast, find_reachable
from fishcps.analysis.scope import VariableUsage, resolve_global_expression
from fishcps.analysis.source import build_parent_map
from fishcps.analysis.tail_calls import find_tail_calls, iter_local_nodes
from fishcps.rewrite.derive.control_flow import (
    contains_recursive_call,
    is_guarded_field,
    is_recursive_loop,
    iter_exits,
)
from fishcps.rewrite.derive.errors import create_derive_error
from fishcps.rewrite.derive.function_info import FunctionInfo

# The functions that read the exception being handled. Their names also match a logger's method.
_EXCEPTION_READERS = (
    sys.exception,
    sys.exc_info,
    traceback.format_exc,
    traceback.print_exc,
    logging.exception,
)
_EXCEPTION_READER_NAMES = {reader.__name__ for reader in _EXCEPTION_READERS}


def mark_recursive_calls(function: FunctionInfo, component: list[FunctionInfo]) -> None:
    """Set `recursive_callee` and `is_tail` on each call from `function` into `component`.

    Raise CannotDerive if converting those calls would change what `function` does.
    """
    fn, calls = function.fn, []
    for node in iter_local_nodes(function.node):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            raise create_derive_error(fn, "generator", node, function=function.node.name)
    parents, tail_calls = build_parent_map(function.node), find_tail_calls(function.node)
    for name, callee in function.iter_references():
        if callee in component:
            call: Any = parents[name]
            if getattr(call, "func", None) is not name:
                raise create_derive_error(fn, "passed_as_value", name, function=callee.name)
            call.recursive_callee, call.is_tail = callee, call in tail_calls
            calls.append(call)
    for node in ast.walk(function.node):
        _mark_eager_generator(function, node)
    parents = build_parent_map(function.node)
    for call in calls:
        _validate_call_position(function, call, parents)
    _validate_exception_state(function)


def _mark_eager_generator(function: FunctionInfo, node: Any) -> None:
    """If `node` consumes a generator expression at once, mark that expression as `eager`."""
    consumer = function.get_consumer_name(node)
    if consumer and isinstance(items := node.args[0], ast.GeneratorExp):
        vars(items)["eager"] = not contains_recursive_call(*node.args[1:], *node.keywords)
        if is_recursive_loop(items):
            # A generator turns StopIteration into RuntimeError, and `map` stops at it. The loop
            # that replaces them does neither.
            trees = _find_function_asts(
                [function.fn, *find_reachable(function.program.graph, function.fn)]
            )
            _refuse_matching_node(
                trees, "stop_iteration", _raises_stop_iteration, _get_protected_body
            )
            if consumer == "join":  # it starts by making a list
                node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)


def _validate_call_position(function: FunctionInfo, call: ast.AST, parents: dict[Any, Any]) -> None:
    node = call
    while (parent := parents[node]) is not function.node:
        if isinstance(parent, ast.comprehension) and node is parents[parent].generators[0].iter:
            parent = parents[parent]  # this is evaluated once, before the loop starts
        elif kind := _get_refusal_kind(parent, node):
            raise create_derive_error(function.fn, kind, call)
        node = parent
    if node not in function.node.body:
        raise create_derive_error(function.fn, "call_in_signature", call)


def _get_refusal_kind(parent: Any, child: ast.AST) -> str | None:
    """Return a key of REFUSALS if a call in `child`, a part of `parent`, cannot be converted."""
    match parent:
        case ast.GeneratorExp() if not getattr(parent, "eager", False):
            return "call_in_generator_expression"
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() if (
            VariableUsage(loop.target for loop in parent.generators).assigned
            & VariableUsage(ast.iter_child_nodes(parent)).captured
        ):
            return "call_in_capturing_comprehension"
        case ast.Lambda():
            return "call_in_lambda"
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.TypeAlias():
            return "call_in_definition"
        case ast.Try() | ast.TryStar() if child in parent.body or is_guarded_field(
            parent, "orelse"
        ):
            return "call_in_try"
        case ast.ExceptHandler() if child is parent.type:
            return "call_in_exception_type"
        case ast.With():
            return "call_in_with"
        case ast.For() | ast.comprehension() if child is parent.target:
            return "call_in_loop_target"
        case ast.match_case() if child is parent.guard:
            return "call_in_case_guard"
        case ast.Assert() if child is parent.msg:
            return "call_in_assert_message"
        case ast.AnnAssign() if child is parent.annotation or not parent.value:
            return "call_in_annotation"
        case ast.FormattedValue() if child is parent.format_spec and parent.conversion != -1:
            return "call_in_format_spec"
    return None


def _validate_exception_state(function: FunctionInfo) -> None:
    """Refuse code that would see a different current exception once `function` is converted.

    A recursive call inside `except` leaves the handler early. A `return` there calls its
    continuation before it leaves the handler.
    """
    handlers = [n for n in iter_local_nodes(function.node) if isinstance(n, ast.ExceptHandler)]
    has_call = contains_recursive_call(*handlers)
    if has_call or any(iter_exits(handlers, ast.Return)):
        others = _find_function_asts(
            function.program.graph if has_call else function.program.sources
        )
        trees = [(function.fn, function.node), *others]
        _refuse_matching_node(
            trees, "current_exception", _reads_current_exception, _get_handler_prefix
        )


def _find_function_asts(functions: Iterable[FunctionType]) -> list[tuple[FunctionType, ast.AST]]:
    return [(fn, tree) for fn in dict.fromkeys(functions) if (tree := find_function_ast(fn))]


def _refuse_matching_node(
    trees: list[tuple[FunctionType, ast.AST]],
    kind: str,
    is_match: Callable[[FunctionType, ast.AST], bool],
    get_exempt_statements: Callable[[ast.AST], Iterable[ast.stmt]],
) -> None:
    """Raise a refusal of `kind` for the first match in `trees` that is in no exempt statement."""
    for fn, tree in trees:
        for node in filter(partial(is_match, fn), ast.walk(tree)):
            exempt = [line for part in ast.walk(tree) for line in get_exempt_statements(part)]
            if node not in ast.walk(ast.Module(exempt)):
                raise create_derive_error(fn, kind, node)


def _reads_current_exception(fn: FunctionType, node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)) | ast.alias(name, str()):
            return name in _EXCEPTION_READER_NAMES
        case ast.Raise(None) | ast.keyword("exc_info") | ast.Attribute(_, "__context__"):
            return True
        case ast.Name() | ast.Attribute():  # a reader under another name, or used as a value
            value = resolve_global_expression(fn, node)
            return any(value is reader for reader in _EXCEPTION_READERS)
    return False


def _get_handler_prefix(node: ast.AST) -> Iterable[ast.stmt]:
    """If `node` is an `except` clause, return its statements before the first recursive call."""
    body = node.body if isinstance(node, ast.ExceptHandler) else []
    return takewhile(lambda line: not contains_recursive_call(line), body)


def _raises_stop_iteration(fn: FunctionType, node: ast.AST) -> bool:
    match node:
        case (
            ast.Call(ast.Name("next"), [_])
            | ast.Attribute(_, "__next__")
            | ast.Raise(ast.Name("StopIteration") | ast.Call(ast.Name("StopIteration")))
        ):
            return True
    return False


def _get_protected_body(node: ast.AST) -> Iterable[ast.stmt]:
    """If `node` is a `try` statement that catches StopIteration, return its body."""
    catches = isinstance(node, ast.Try) and any(
        getattr(part, "id", None) in ("StopIteration", "Exception", "BaseException")
        for handler in node.handlers
        for part in ast.walk(handler.type or ast.Name("BaseException"))
    )
    return vars(node)["body"] if catches else ()
