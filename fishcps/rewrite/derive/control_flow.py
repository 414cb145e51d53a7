"""Queries about recursive calls and exit statements, which several passes share."""

import ast
from collections.abc import Iterator
from typing import Any

from fishcps.analysis.ast_utils import COMPREHENSIONS

LOOP_EXITS = ast.Break | ast.Continue


class LoopExhausted(ast.Break):
    """Leaves a loop through its `else`, as a `while` does when its test fails."""


def is_recursive_call(node: ast.AST) -> bool:
    """Return True if `node` is a call to convert."""
    return hasattr(node, "recursive_callee")


def contains_recursive_call(*nodes: ast.AST) -> bool:
    """Return True if there is a call to convert anywhere in `nodes`."""
    return any(is_recursive_call(part) for node in nodes for part in ast.walk(node))


def is_recursive_loop(node: Any) -> bool:
    """Return True if `node` is a loop or comprehension that recurses outside its iterable."""
    if isinstance(node, COMPREHENSIONS):
        first = node.generators[0]
        others = [part for part in ast.iter_child_nodes(node) if part is not first]
        return contains_recursive_call(first.target, *first.ifs, *others)
    return isinstance(node, ast.For | ast.While) and contains_recursive_call(
        *node.body, *node.orelse, node.test if isinstance(node, ast.While) else node.target
    )


def iter_exits(
    body: list[Any], exit_type: Any, is_guarded: bool = False
) -> Iterator[tuple[Any, Any, bool]]:
    """Yield (parent list, statement, is_guarded) for each `exit_type` that leaves `body`."""
    for node in body:
        if isinstance(node, exit_type):
            yield body, node, is_guarded
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            for field in "body", "orelse", "handlers", "finalbody", "cases":
                is_inner_loop = field == "body" and isinstance(node, ast.For | ast.While)
                if exit_type is ast.Return or not is_inner_loop:
                    is_inner_guarded = is_guarded or is_guarded_field(node, field)
                    yield from iter_exits(getattr(node, field, []), exit_type, is_inner_guarded)


def is_guarded_field(node: ast.AST, field: str) -> bool:
    """Return True if `node` catches exceptions from its `field`, or cleans up after it."""
    if isinstance(node, ast.Try):
        return field == "body" or bool(node.finalbody)
    return isinstance(node, ast.With | ast.TryStar)
