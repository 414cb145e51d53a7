"""Generation of the CPS and trampolined forms, in which a continuation is a closure."""

import ast
from typing import Any

from fishcps.analysis.ast_utils import clone_ast
from fishcps.analysis.scope import VariableUsage
from fishcps.rewrite.derive.basic_blocks import TAIL_CALL_NUMBER, BasicBlock, Jump, RecursiveCall
from fishcps.rewrite.derive.codegen import (
    Component,
    FormGenerator,
    contains_statement,
    hoist_loop_else,
    make_declarations,
)
from fishcps.rewrite.derive.discovery import ProgramInfo
from fishcps.rewrite.derive.function_info import FunctionInfo
from fishcps.rewrite.derive.listing import (
    LINE_BREAK,
    add_highlight,
    format_expression,
    format_tuple,
    make_raw_function,
    make_raw_statement,
    measure_width,
)

MAX_RETURN_WIDTH = 76  # a longer `return` is broken before the body of each long lambda
LONG_LAMBDA_WIDTH = 20


class ClosureFormGenerator(FormGenerator):
    """Generates a closure for each block that follows a call, and a function for other blocks."""

    step_suffix = "k"

    def __init__(self, program: ProgramInfo, is_trampolined: bool) -> None:
        super().__init__(program)
        self._is_trampolined = is_trampolined

    def make_component_functions(self, component: Component) -> list[ast.stmt]:
        definitions: list[ast.stmt] = []
        for function in component:
            start, *others = function.blocks
            heads = [(self.get_step_name(function), function.parameters, start)]
            heads += [(self._get_name(b), b.live_names, b) for b in others if not b.call_number]
            definitions += [
                make_raw_function(name, ", ".join([*parameters, self._k]), self._make_body(block))
                for name, parameters, block in heads
            ]
        return definitions

    def make_entry_body(self, function: FunctionInfo) -> list[ast.stmt]:
        names, step = self._names, self.get_step_name(function)
        if self._is_trampolined:
            call = (
                f"{names['trampoline']}({', '.join([step, *function.parameters, names['Done']])})"
            )
        else:
            call = self._format_call(step, [*function.parameters, names["identity"]])
        return [make_raw_statement(f"return {call}")]

    def visit_Return(self, node: Any) -> list[ast.stmt]:
        successor = node.successor if isinstance(node, RecursiveCall) else None
        inner = [self._make_def(successor)] if successor and not _fits_lambda(successor) else []
        text = f"return {self._format_exit(node)}"
        is_long = measure_width(text) > MAX_RETURN_WIDTH
        return [*inner, make_raw_statement(text if is_long else text.replace(LINE_BREAK, " "))]

    visit_RecursiveCall = visit_Jump = visit_Return

    def visit_For(self, node: Any) -> Any:
        return hoist_loop_else(self.generic_visit(node))

    visit_While = visit_For

    def _format_exit(self, node: Any, *assignments: Any) -> str:
        """Return the tail call for the exit `node`. A jump's `assignments` become arguments."""
        if isinstance(node, ast.Return):
            return self._format_call(self._k, [format_expression(node.value)])
        block = node.successor
        if isinstance(node, Jump):
            values = {line.targets[0].id: format_expression(line.value) for line in assignments}
            args = [values.get(name, name) for name in block.live_names]
            return self._format_call(self._get_name(block), [*args, self._k])
        step, args = self.get_step_name(node.callee_info), [*map(format_expression, node.args)]
        if block is None:
            return add_highlight(TAIL_CALL_NUMBER, self._format_call(step, [*args, self._k]))
        if not _fits_lambda(block):
            continuation = add_highlight(block.call_number, self._get_name(block))
            return self._format_call(step, [*args, continuation])
        head = add_highlight(block.call_number, f"lambda {block.result_name or self._names['_']}:")
        body = self._format_exit(*reversed(block.body))
        body = f"({body})" if self._is_trampolined else body
        separator = " " if measure_width(body) < LONG_LAMBDA_WIDTH else LINE_BREAK
        return self._format_call(step, [*args, head + separator + body])

    def _format_call(self, name: str, args: list[str]) -> str:
        if self._is_trampolined:
            return f"{name}, ({format_tuple(args)})"
        return f"{name}({', '.join(args)})"

    def _make_body(self, block: BasicBlock) -> list[ast.stmt]:
        return make_declarations(block.function, block.body) + self.visit_block(
            clone_ast(block.body)
        )

    def _make_def(self, block: BasicBlock) -> ast.stmt:
        """Return the continuation for `block` as an inner function."""
        assigned = VariableUsage(block.body).assigned
        outer = [name for name in block.live_names if name in assigned]
        if not contains_statement(block.body, ast.Return | RecursiveCall | Jump):
            outer.append(self._k)  # it only raises; naming k keeps the pending work in one chain
        name, body = add_highlight(block.call_number, self._get_name(block)), self._make_body(block)
        parameter = block.result_name or self._names["_"]
        return make_raw_function(name, parameter, [ast.Nonlocal(outer), *body] if outer else body)

    def _get_name(self, block: BasicBlock) -> str:
        prefix = "after" if block.call_number else block.function.name
        return self._names.get_or_create(block, f"{prefix}_{block.tag}")


def _fits_lambda(block: BasicBlock) -> bool:
    """Return True if `block` can be written as one expression that assigns nothing."""
    match block.body:
        case [RecursiveCall(successor=BasicBlock() as successor)] if not _fits_lambda(successor):
            return False
        case [ast.Return() | RecursiveCall() | Jump()]:
            return not VariableUsage(block.body).written
        case [ast.Assign([ast.Name(name)], value), Jump(successor=successor)] if (
            name in successor.live_names and not isinstance(value, ast.IfExp)  # too long to read
        ):
            usage = VariableUsage([value])
            return not usage.written and not usage.captured
    return False
