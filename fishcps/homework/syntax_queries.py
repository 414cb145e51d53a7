"""Queries on the syntax of a learner's functions, shared by the diagnostics and the repairs."""

import ast
from collections.abc import Iterator
from types import CodeType
from typing import Any

from fishcps.analysis.source import Definition, SourceLocation
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.homework.exercise import Wrong, get_code_name
from fishcps.homework.observer import Run
from fishcps.support.text import truncate_text
from fishcps.support.translation import format_message


def create_advice(id: str, code: CodeType, node: Any, message: str) -> Wrong:
    """Create the advice `message` for the mistake `id`, quoting the line of `node` in `code`."""
    return Wrong(message, location=SourceLocation(code, node.lineno), id=id)


def create_discarded_value_advice(code: CodeType, node: ast.Expr) -> Wrong:
    """Create the advice that the statement `node` in `code` lacks a `return`."""
    message = format_message(
        "Is a `return` missing? `{function}` computes `{expression}` and discards it.",
        function=get_code_name(code),
        expression=truncate_text(ast.unparse(node), 60),
    )
    return create_advice("missing-return", code, node, message)


def list_names(*nodes: ast.AST) -> list[str]:
    """Return every occurrence of a variable name in `nodes`."""
    return [x.id for node in nodes for x in ast.walk(node) if isinstance(x, ast.Name)]


def get_parameters(function: Definition) -> list[str]:
    """Return the names of the positional parameters of `function`."""
    return [arg.arg for arg in function.args.posonlyargs + function.args.args]


def parse_call(node: ast.AST) -> tuple[str, list[ast.expr]]:
    """Return the callee's name and the arguments if `node` is a call or a bounce, or ("", [])."""
    match node:
        case ast.Call(ast.Name("trampoline"), [ast.Name(callee), *args]):
            return callee, args
        case ast.Call(ast.Name(callee), args) | ast.Tuple([ast.Name(callee), ast.Tuple(args)]):
            return callee, args
    return "", []


def find_returned_expressions(function: Definition) -> list[ast.expr]:
    """Return the expressions that `function` returns, with each arm of a conditional separate."""
    returns = (node for node in iter_local_nodes(function) if isinstance(node, ast.Return))
    results = [node.value for node in returns if node.value]
    for node in results:
        results += [node.body, node.orelse] if isinstance(node, ast.IfExp) else []
    return [node for node in results if not isinstance(node, ast.IfExp)]


def find_trailing_expressions(run: Run) -> dict[ast.Expr, CodeType]:
    """Map each expression statement that ends a block to its innermost function's code."""
    return {
        block[-1]: code
        for code, node in run.written()
        for block in (getattr(node, "body", None), getattr(node, "orelse", None))
        if isinstance(block, list) and block and isinstance(block[-1], ast.Expr)
    }


def iter_inner_functions(run: Run) -> Iterator[tuple[CodeType, Definition, Definition]]:
    """Yield the code and syntax of each function of `run`, with each function directly in it."""
    for code, outer in run.definitions:
        yield from ((code, outer, x) for x in iter_local_nodes(outer) if isinstance(x, Definition))


def iter_recursive_functions(run: Run) -> Iterator[tuple[CodeType, ast.FunctionDef, set[ast.AST]]]:
    """Yield each function of `run` that has parameters and calls itself, with those calls."""
    for code, root in run.definitions:
        if isinstance(root, ast.FunctionDef) and get_parameters(root):
            if calls := {node for node in ast.walk(root) if parse_call(node)[0] == root.name}:
                yield code, root, calls


def iter_pushed_records(run: Run) -> Iterator[tuple[CodeType, ast.expr]]:
    """Yield each expression that the functions of `run` append to a list that they also pop."""
    methods = {ast.unparse(node) for _, node in run.written() if isinstance(node, ast.Attribute)}
    for code, node in run.written():
        match node:
            case ast.Call(ast.Attribute(ast.Name(k), "append"), [record]) if f"{k}.pop" in methods:
                yield code, record
