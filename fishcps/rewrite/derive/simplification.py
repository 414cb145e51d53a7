"""Removal of the statements and `return` positions that later passes do not handle."""

import ast
from typing import Any

from fishcps.analysis.ast_utils import (
    LocalScopeTransformer,
    make_arguments,
    make_assignment,
    make_function_def,
    parse_template,
)
from fishcps.analysis.scope import VariableUsage
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.rewrite.derive.control_flow import (
    LOOP_EXITS,
    contains_recursive_call,
    is_recursive_loop,
    iter_exits,
)
from fishcps.rewrite.derive.errors import create_derive_error
from fishcps.rewrite.derive.function_info import FunctionInfo


def simplify_body(function: FunctionInfo) -> list[ast.stmt]:
    """Return the body of `function` with no docstring, declaration or guarded `return`."""
    _mark_free_names(function.node)
    return _GuardedReturnRewriter(function).visit_block(
        _DeclarationRemover().visit_block(function.node.body)
    )


def _mark_free_names(definition: ast.FunctionDef) -> None:
    """Set `is_free` on the names inside closures, where an unbound variable is a NameError."""
    local = set(iter_local_nodes(definition))
    for node in [node for node in local if isinstance(node, ast.GeneratorExp)]:
        local -= set(ast.walk(node)) - set(ast.walk(node.generators[0].iter))
    for name in ast.walk(definition):
        if isinstance(name, ast.Name) and name not in local:
            vars(name)["is_free"] = True


class _DeclarationRemover(LocalScopeTransformer):
    """Drops docstrings, annotations, `global` and `nonlocal`, and gives each `return` a value."""

    def visit_Global(self, node: ast.AST) -> None:
        return None  # each generated function declares what it needs

    visit_Nonlocal = visit_Global

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt | None:
        if node.value:
            return make_assignment(node.target, node.value)
        return None if isinstance(node.target, ast.Name) else node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        return node if node.value else ast.Return(ast.Constant(None))

    def visit_Try(self, node: ast.Try) -> ast.AST:
        had_finally = bool(node.finalbody)
        self.generic_visit(node)
        node.finalbody = node.finalbody or [ast.Pass()] * had_finally
        return node


class _GuardedReturnRewriter(LocalScopeTransformer):
    """Moves `return` out of `try` and `with`, which would otherwise enclose the call of k.

    A `return` that ends a `try` body moves to its `else`. In other cases the statement becomes the
    inner function `attempt`, which has returned before k is called.
    """

    def __init__(self, function: FunctionInfo) -> None:
        self._function, self._usage = function, VariableUsage(function.node.body)

    def visit_For(self, node: Any) -> Any:
        if is_recursive_loop(node):
            for _, statement, is_guarded in iter_exits(node.body, LOOP_EXITS):
                if is_guarded:
                    raise create_derive_error(self._function.fn, "exit_from_try", statement)
            return self.generic_visit(node)
        if not any(is_guarded for *_, is_guarded in iter_exits([node], ast.Return)):
            return node
        match node:
            case ast.Try([*before, ast.Return(ast.expr() as value)], finalbody=[]) if not any(
                iter_exits(before, ast.Return)
            ):
                result = self._function.create_temporary("result")
                node.body[-1] = make_assignment(result, value)
                node.orelse = [ast.Return(ast.Name(result))]
        match node:
            case ast.Try(body, finalbody=[]) if not any(iter_exits(body, ast.Return)):
                return self.generic_visit(node)
        return self._extract_function(node)

    visit_While = visit_Try = visit_TryStar = visit_With = visit_For

    def _extract_function(self, node: Any) -> list[ast.stmt]:
        """Return statements that run `node` in an inner function, and return its result if any."""
        setup, names = [], self._function.program.names
        if isinstance(node, ast.For):  # a recursive call in the iterable must stay outside
            setup = [make_assignment(items := self._function.create_temporary("items"), node.iter)]
            node.iter = ast.Name(items)
        if contains_recursive_call(node) or any(iter_exits([node], LOOP_EXITS)):
            raise create_derive_error(self._function.fn, "exit_from_try", node)
        attempt, outcome = names.create_unique("attempt"), names.create_unique("outcome")
        for _, statement, _ in iter_exits([node], ast.Return):
            statement.value = ast.Call(ast.Name(names["Done"]), [statement.value])
        return [
            *setup,
            make_function_def(attempt, make_arguments(), [*self._make_declarations(node), node]),
            *parse_template(f"{outcome} = {attempt}()\nif {outcome}: return {outcome}.value", node),
        ]

    def _make_declarations(self, node: ast.stmt) -> list[ast.stmt]:
        """Declare the variables that `node` assigns, except those that no other code uses."""
        whole, inside = self._usage, VariableUsage([node])
        used_outside = {name.id for name in set(whole.references) - set(inside.references)}
        stored = {name.id for name in whole.references if isinstance(name.ctx, ast.Store)}
        caught = {
            name
            for name, binder in inside.implicit_bindings
            if isinstance(binder, ast.ExceptHandler)
        }
        needed = {
            *self._function.parameters,
            *self._function.declared,
            *inside.read_before_assignment,
        }
        return [
            self._function.declared.get(name, ast.Nonlocal)([name])
            for name in sorted(inside.assigned & (needed | used_outside - (caught - stored)))
        ]
