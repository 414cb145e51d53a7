"""Tail-call analysis, shared by the recorder, the source view, @tailrec and derive."""

import ast
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from fishcps.analysis.ast_utils import COMPREHENSIONS, get_body, get_parameter_defaults
from fishcps.analysis.bytecode import is_result_returned
from fishcps.analysis.source import Definition, SourceLocation
from fishcps.support.translation import format_message, mark_message


class NonTailReason(Enum):
    """Why a call is not a tail call. `name` is stable, and `str` gives a translated sentence."""

    TESTED = mark_message("The result of the call still has to be tested.")
    CALLED = mark_message("The result of the call still has to be called.")
    ARGUMENT = mark_message("The result of the call is an argument of another call.")
    OPERAND = mark_message("An operator is waiting for the result of the call.")
    ASSIGNED = mark_message("The result of the call is stored in a variable first.")
    DISCARDED = mark_message("The result of the call is not returned.")
    COMPREHENSION = mark_message("A comprehension is collecting the result of the call.")
    USED = mark_message("The result of the call is used before the function returns.")
    TRY = mark_message("The call is inside `try`, which must stay active until the call returns.")
    WITH = mark_message("The call is inside `with`, which must clean up after the call returns.")
    GENERATOR = mark_message("The call is in a generator or coroutine, which keeps its frame.")

    def __str__(self) -> str:
        return format_message(self.value)


def classify_calls(function: Definition) -> dict[ast.Call, NonTailReason | None]:
    """Map each call that `function` itself makes to why it is not a tail call, or to None."""
    can_suspend = isinstance(function, ast.AsyncFunctionDef) or any(
        isinstance(node, ast.Yield | ast.YieldFrom) for node in iter_local_nodes(function)
    )
    context = NonTailReason.GENERATOR if can_suspend else None
    # With each node: the reason from the use of its value, and the reason from enclosing blocks.
    pending: list[tuple[ast.AST, NonTailReason | None, NonTailReason | None]]
    pending = [(statement, None, context) for statement in reversed(get_body(function))]
    reasons = {}
    while pending:
        node, usage, context = pending.pop()
        if isinstance(node, ast.Call):
            reasons[node] = usage or context
        elif isinstance(node, ast.Try | ast.TryStar):
            context = context or NonTailReason.TRY
        elif isinstance(node, ast.With | ast.AsyncWith):
            context = context or NonTailReason.WITH
        for child in reversed(_list_eager_children(node)):
            pending.append((child, _classify_usage(node, child, usage), context))
    return reasons


def find_tail_calls(function: Definition) -> set[ast.Call]:
    """Return the calls whose result `function` returns with no further work."""
    return {call for call, reason in classify_calls(function).items() if reason is None}


@lru_cache(maxsize=1024)
def is_tail_call_at(location: SourceLocation) -> bool:
    """Return True if the instruction at `location` is a tail call, with or without source."""
    if nodes := location.find_enclosing_nodes():
        function = next((node for node in nodes[1:] if isinstance(node, Definition)), None)
        return function is not None and nodes[0] in find_tail_calls(function)
    return is_result_returned(location.code, location.offset)


def iter_local_nodes(function: Definition) -> Iterator[ast.AST]:
    """Yield the nodes in the body of `function`, except nested function bodies and annotations."""
    pending: list[ast.AST] = [*reversed(get_body(function))]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(_list_eager_children(node))


def _list_eager_children(node: ast.AST) -> list[ast.AST]:
    """Return the children of `node` that are evaluated when `node` is."""
    match node:
        case ast.Lambda() | ast.FunctionDef() | ast.AsyncFunctionDef():
            decorators = getattr(node, "decorator_list", [])
            return [*decorators, *get_parameter_defaults(node.args).values()]
        case ast.AnnAssign(target, _, value):
            return [target, value] if value else [target]
        case ast.TypeAlias() | ast.type_param():
            return []
    return list(ast.iter_child_nodes(node))


def _classify_usage(
    parent: ast.AST, child: ast.AST, parent_usage: NonTailReason | None
) -> NonTailReason | None:
    """Return what `parent` does with the value of `child`, or None if that value is returned."""
    match parent:
        case ast.Return():
            return None
        case ast.IfExp() if child is not parent.test:
            return parent_usage
        case ast.BoolOp() if child is parent.values[-1]:
            return parent_usage
        case ast.BoolOp() | ast.IfExp() | ast.If() | ast.While() | ast.Assert() | ast.Match():
            return NonTailReason.TESTED
        case ast.Call() if child is parent.func:
            return NonTailReason.CALLED
        case ast.Call() | ast.keyword():
            return NonTailReason.ARGUMENT
        case ast.Starred():
            return parent_usage
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            return NonTailReason.OPERAND
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.NamedExpr():
            return NonTailReason.ASSIGNED
        case ast.Expr():
            return NonTailReason.DISCARDED
    return NonTailReason.COMPREHENSION if isinstance(parent, COMPREHENSIONS) else NonTailReason.USED
