"""Labels for continuation closures, in direct style: `lambda v: k(n + v)` is `5 + □`."""

import ast
from contextlib import suppress
from functools import lru_cache
from types import CodeType

from fishcps.analysis.ast_utils import clone_ast
from fishcps.analysis.source import NoSource, find_definition
from fishcps.tracing.expression_labels import HOLE_MARKER, TemplateBuilder
from fishcps.tracing.labels import (
    Aliases,
    LabelTemplate,
    Variables,
    escape_braces,
    get_display_name,
)

type Bindings = dict[str, ast.expr]


def create_closure_template(
    code: CodeType, variables: Variables, aliases: Aliases
) -> LabelTemplate:
    """Return the template for closures of `code`, given the `variables` that one has captured."""
    function_names = frozenset(name for name in variables if callable(variables[name]))
    if root := _find_direct_body(code, function_names):
        holes = (node for node in ast.walk(root) if getattr(node, "id", "") == HOLE_MARKER)
        replacements = dict.fromkeys(holes, HOLE_MARKER)
        return TemplateBuilder(root, variables, replacements, aliases).build_template()
    return LabelTemplate((escape_braces(f"{get_display_name(code, aliases)}("), ")"))


@lru_cache(maxsize=256)
def _find_direct_body(code: CodeType, function_names: frozenset[str]) -> ast.expr | None:
    with suppress(NoSource):
        match find_definition(code):
            case ast.Lambda(body=body) | ast.FunctionDef(body=[ast.Return(ast.expr() as body)]):
                bindings: Bindings = dict.fromkeys(code.co_varnames[:1], ast.Name(HOLE_MARKER))
                return _convert_to_direct(body, bindings, function_names)
    return None


def _convert_to_direct(
    node: ast.expr, bindings: Bindings, function_names: frozenset[str]
) -> ast.expr:
    """Undo the trampolining and the CPS of `node`, and substitute `bindings` in it."""
    match node:
        case ast.Lambda(args=ast.arguments(args=[]), body=body):
            return _convert_to_direct(body, bindings, function_names)
        case ast.Tuple([ast.Name() as fn, ast.Tuple(args)]):
            return _convert_to_direct(ast.Call(fn, args, []), bindings, function_names)
        case ast.Call(fn, [*args, ast.Lambda(args=ast.arguments(args=[result]), body=body)], []):
            call = _substitute_names(ast.Call(fn, args, []), bindings)
            return _convert_to_direct(body, bindings | {result.arg: call}, function_names)
        case ast.Call(ast.Name(name), [value], []) if name in function_names:
            return _substitute_names(value, bindings)
    return _substitute_names(node, bindings)


def _substitute_names(node: ast.expr, bindings: Bindings) -> ast.expr:
    class NameSubstitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return bindings.get(node.id, node)

    result: ast.expr = NameSubstitution().visit(clone_ast(node))
    return result
