"""Liveness analysis: which variables each basic block needs, and how they get there.

Most variables are copied from block to block. A copy would be wrong for a variable that may be
unbound, or that changes while a closure refers to it. Such a variable is *boxed*: it becomes the
attribute `local.x` of a `runtime.Variables`, and that object is copied instead.
"""

import ast
from typing import Any

from fishcps.analysis.ast_utils import make_assignment
from fishcps.analysis.scope import VariableUsage, mangle_name
from fishcps.rewrite.derive.basic_blocks import BasicBlock
from fishcps.rewrite.derive.comprehensions import rename_loop_variables
from fishcps.rewrite.derive.errors import create_derive_error
from fishcps.rewrite.derive.function_info import FunctionInfo

MAX_LIVE_NAMES = 12  # listing more in every record would make the output quadratic in size
_BOXABLE_BINDERS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Import | ast.ImportFrom


def assign_live_names(function: FunctionInfo) -> None:
    """Set `live_names` on each block of `function`, after boxing the variables that need it."""
    usages = _compute_liveness(function)
    unboxable = {
        name: binder
        for usage in usages
        for name, binder in usage.implicit_bindings
        if not isinstance(binder, _BOXABLE_BINDERS)
    }
    boxed = _find_uncopyable_names(function, usages)
    for name in sorted(boxed & unboxable.keys()):
        raise create_derive_error(function.fn, "unboxable_variable", unboxable[name], variable=name)
    for block in function.blocks[1:]:
        if len(block.live_names) > MAX_LIVE_NAMES:
            boxed |= block.live_names - unboxable.keys()
    if boxed:
        _VariableBoxer(function, usages, boxed).rewrite_blocks()
        usages = _compute_liveness(function)
    # CPython inlines comprehensions, so the x of `[x for x in xs]` can hide an outer x from a
    # lambda in the same function.
    outer = {name.id for usage in usages for name in usage.references} - function.locals
    outer.update(*(block.live_names for block in function.blocks[1:]))
    for node in (node for block in function.blocks for node in block.iter_nodes()):
        if isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            shadowing = outer & VariableUsage(clause.target for clause in node.generators).assigned
            rename_loop_variables(
                node,
                {name: function.program.names.create_unique(name) for name in sorted(shadowing)},
            )


def _compute_liveness(function: FunctionInfo) -> list[VariableUsage]:
    """Iterate `live_names` to a fixed point, and return the variable usage of each block."""
    blocks, order = function.blocks, [*function.parameters]
    for block in blocks:
        block.live_names = []
        order += [block.result_name or "", *sorted(VariableUsage(block.body).assigned)]
    variables = [
        n for n in dict.fromkeys(order + sorted(function.locals)) if n not in function.declared
    ]
    while True:
        previous, usages = [block.live_names for block in blocks], []
        for block in reversed(blocks):
            usages.append(VariableUsage(block.body, [block.result_name or ""]))
            block.live_names = [
                name for name in variables if name in usages[-1].read_before_assignment
            ]
        if previous == [block.live_names for block in blocks]:
            return usages[::-1]


def _find_uncopyable_names(function: FunctionInfo, usages: list[VariableUsage]) -> set[str]:
    blocks, usage_of = function.blocks, dict(zip(function.blocks, usages, strict=True))
    live = {name for block in blocks[1:] for name in block.live_names}
    unbound = set(blocks[0].live_names) - set(function.parameters)
    uncopyable = (unbound & live) | (unbound - usages[0].assigned)
    captured_before: dict[BasicBlock, set[str]] = {block: set() for block in blocks}
    for block in (pending := blocks[:]):
        usage, captured = usage_of[block], captured_before[block] | usage_of[block].captured
        uncopyable |= (usage.deleted | usage.closure_assigned) & live
        uncopyable |= captured_before[block] & {*usage.written, block.result_name}
        for successor in (getattr(node, "successor", None) for node in block.iter_nodes()):
            if successor and not captured_before[successor] >= captured:
                captured_before[successor] |= captured
                pending.append(successor)
    return uncopyable - set(function.declared)


class _VariableBoxer(ast.NodeTransformer):
    """Rewrites each x in `boxed` as `local.x`, or as `local["x"]` where a closure reads it."""

    def __init__(
        self, function: FunctionInfo, usages: list[VariableUsage], boxed: set[str]
    ) -> None:
        self._function, self._boxed = function, boxed
        self._box_name = function.program.names.create_unique("local")
        self._references = {
            node for usage in usages for node in usage.references if node.id in boxed
        }
        self._binders = [
            pair for usage in usages for pair in usage.implicit_bindings if pair[0] in boxed
        ]

    def rewrite_blocks(self) -> None:
        function = self._function
        for block in function.blocks:
            block.body = self.visit(ast.Module(block.body)).body
            if block.result_name in self._boxed:
                name, block.result_name = block.result_name, function.create_temporary("result")
                block.body.insert(0, self._make_store(name, block.result_name))
        box = ast.Call(ast.Name(function.program.names["Variables"]))
        function.blocks[0].body[:0] = [
            make_assignment(self._box_name, box),
            *(self._make_store(name, name) for name in function.parameters if name in self._boxed),
        ]

    def _make_store(self, name: str, value_name: str) -> ast.stmt:
        return make_assignment(self._make_reference(name, ast.Store()), ast.Name(value_name))

    def _make_reference(self, name: str, context: ast.expr_context) -> ast.Attribute:
        attribute = mangle_name(name, self._function.fn)
        return ast.Attribute(ast.Name(self._box_name), attribute, context)

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        stores = [self._make_store(name, name) for name, binder in self._binders if binder is node]
        return [result, *stores] if stores else result

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node not in self._references:
            return node
        reference = self._make_reference(node.id, node.ctx)
        if hasattr(node, "is_free") and isinstance(node.ctx, ast.Load):
            return ast.Subscript(reference.value, ast.Constant(reference.attr))
        return reference

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        if node.target not in self._references:
            return self.generic_visit(node)
        reference = self._make_reference(node.target.id, ast.Store())
        return ast.Call(reference.value, [], [ast.keyword(reference.attr, self.visit(node.value))])

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        """Visit `node`. Its own local variables shadow the boxed ones of the same name."""
        outer, self._boxed = (
            self._boxed,
            self._boxed - VariableUsage(node.body).get_local_names(node.args),
        )
        self.generic_visit(node)
        self._boxed, node.body = outer, node.body or [ast.Pass()]
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Nonlocal(self, node: ast.Nonlocal) -> ast.stmt | None:
        node.names = [name for name in node.names if name not in self._boxed]
        return node if node.names else None
