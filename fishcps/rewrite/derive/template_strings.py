"""Expansion of t-strings into constructor calls, which the other passes can rewrite.

`ast.unparse` prints an interpolation's original text, so it would lose a renamed variable. A
program can also read that text, as `Interpolation.expression`, so it must not change.
"""

import ast
from typing import Any

from fishcps.analysis.ast_utils import NameGenerator


class TemplateStringExpander(ast.NodeTransformer):
    """Rewrites `t"a{x}"` as `Template("a", Interpolation(x, "x", None, ""))`."""

    def __init__(self, names: NameGenerator) -> None:
        self._names = names

    def visit_TemplateStr(self, node: Any) -> ast.AST:
        text = ast.unparse(node)
        call: Any = self._make_call("Template", [self.visit(part) for part in node.values])
        call.literal = ast.unparse(call), text  # `text` is printed if no pass changes the call
        return ast.copy_location(call, node)  # type: ignore[no-any-return]

    def visit_Interpolation(self, node: ast.Interpolation) -> ast.AST:
        self.generic_visit(node)
        conversion = ast.Constant(None if node.conversion == -1 else chr(node.conversion))
        format_spec = node.format_spec or ast.Constant("")
        arguments = [node.value, ast.Constant(node.str), conversion, format_spec]
        return self._make_call("Interpolation", arguments)

    def _make_call(self, class_name: str, arguments: list[ast.expr]) -> ast.Call:
        return ast.Call(ast.Name(self._names[class_name]), arguments)
