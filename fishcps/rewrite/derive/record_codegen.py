"""Generation of the defunctionalized form, in which a continuation is a list of records."""

import ast
from typing import Any

from fishcps.analysis.ast_utils import (
    LocalScopeTransformer,
    clone_ast,
    strip_trailing_continue,
)
from fishcps.analysis.scope import VariableUsage
from fishcps.rewrite.derive.basic_blocks import TAIL_CALL_NUMBER, BasicBlock, Jump, RecursiveCall
from fishcps.rewrite.derive.codegen import (
    Component,
    FormGenerator,
    contains_statement,
    format_state,
    hoist_loop_else,
    make_declarations,
)
from fishcps.rewrite.derive.function_info import FunctionInfo
from fishcps.rewrite.derive.listing import (
    add_highlight,
    format_expression,
    format_tuple,
    make_raw_function,
    make_raw_statement,
)

MAX_INLINED_LOOP_STATEMENTS = 10


class RecordFormGenerator(FormGenerator):
    """Generates a record tag and a case of `apply` for each block except the entry block."""

    step_suffix = "step"

    def make_component_functions(self, component: Component) -> list[ast.stmt]:
        k, v, done = self._k, self._names["v"], self._names["Done"]
        apply = self._names.get_or_create(component[0], "apply")
        blocks = [block for function in component for block in function.blocks]
        separate = [b for b in blocks if b.tag != "start" and _needs_own_frame(b, component)]
        bodies = {
            block: _LoopInliner(separate).visit_block(clone_ast(block.body)) for block in blocks
        }
        reachable = [function.blocks[0] for function in component]
        for block in reachable:  # a loop that is inlined everywhere needs no record
            successors = (
                getattr(n, "successor", None) for n in ast.walk(ast.Module(bodies[block]))
            )
            reachable += [new for new in dict.fromkeys(successors) if new and new not in reachable]
        steps, cases, helpers = [], [], []
        apply_declarations: dict[str, ast.stmt] = {}
        for block in sorted(reachable, key=blocks.index):
            function, body = block.function, bodies[block]
            declarations = make_declarations(function, body)
            if block is function.blocks[0]:
                body = declarations + _ExitRewriter(self, block, f"{apply}({k}, {{}})").visit_block(
                    body
                )
                signature = ", ".join([*function.parameters, k])
                steps.append(make_raw_function(self.get_step_name(function), signature, body))
            elif block in separate:
                body = declarations + _ExitRewriter(self, block, f"{done}({{}})").visit_block(body)
                name = self._names.get_or_create(block, f"after_{block.tag}")
                signature = ", ".join([*block.live_names, *filter(None, [block.result_name]), k])
                helpers.append(make_raw_function(name, signature, body))
                cases.append(self._make_case(block, self._make_helper_call(block, name)))
            else:
                apply_declarations |= {ast.unparse(node): node for node in declarations}
                cases.append(self._make_case(block, self._make_inline_body(block, body)))
        dispatch: list[ast.stmt] = [ast.Match(ast.Name(f"{k}.pop()"), cases)]
        if len(cases) == 1 and contains_statement(cases[0].body, ast.For | ast.While):
            only = reachable[-1]  # with one kind of record, unpacking is faster than `match`
            targets = format_tuple([self._names["tag"], *self._get_fields(only.live_names)])
            dispatch = [
                make_raw_statement(f"{_highlight_block(only, targets)} = {k}.pop()"),
                *cases[0].body,
            ]
        loop = [ast.While(ast.Name(k), dispatch)] if cases else []
        body = [*apply_declarations.values(), *loop, make_raw_statement(f"return {done}({v})")]
        driver = [self._make_driver(component)] if len(component) > 1 else []
        return [*steps, make_raw_function(apply, f"{k}, {v}", body), *helpers, *driver]

    def make_entry_body(self, function: FunctionInfo) -> list[ast.stmt]:
        k, state, parameters = self._k, self._names["state"], function.parameters
        if len(component := self.components[function]) > 1:
            first_state = format_tuple([f'"{function.name}"', *parameters])
            driver = self._names.get_or_create(component[0], "run")
            return [make_raw_statement(f"return {driver}(({first_state}))")]
        if len(parameters) == 1:  # the state is the next argument itself
            setup = make_raw_statement(f"{k}, {state} = [], {parameters[0]}")
            return [setup, self._make_loop(self._make_step(function, [state]))]
        unpack = [make_raw_statement(f"{format_state(parameters)} = {state}")] if parameters else []
        loop = self._make_loop(self._make_step(function, parameters), *unpack)
        return [make_raw_statement(f"{k} = []"), loop]

    def _make_driver(self, component: Component) -> ast.stmt:
        """Return the loop for several functions, whose state starts with the name of the next."""
        state, cases = self._names["state"], []
        for function in component:
            pattern = self._format_pattern(function.name, function.parameters)
            step = self._make_step(function, self._get_fields(function.parameters))
            cases.append(ast.match_case(ast.MatchAs(None, pattern), None, [step]))
        loop = self._make_loop(ast.Match(ast.Name(state), cases))
        body = [make_raw_statement(f"{self._k} = []"), loop]
        return make_raw_function(self._names.get_or_create(component[0], "run"), state, body)

    def _make_step(self, function: FunctionInfo, args: list[str]) -> ast.stmt:
        call = f"{self.get_step_name(function)}({', '.join([*args, self._k])})"
        return make_raw_statement(f"{self._names['state']} = {call}")

    def _make_loop(self, step: ast.stmt, *after: ast.stmt) -> ast.stmt:
        """Return a loop that runs `step`, and then `after` unless the state is Done."""
        names, state = self._names, self._names["state"]
        is_done = ast.Name(f"{names['type']}({state}) is {names['Done']}")
        body = [step, ast.If(is_done, [make_raw_statement(f"return {state}.value")]), *after]
        budget = ast.Name(f"{names['budget']}()")
        return ast.For(ast.Name(names["_"]), budget, body, lineno=0)

    def _get_fields(self, variables: list[str]) -> list[str]:
        """Return the pattern variables for `variables`. In a pattern, `_` would bind nothing."""
        return [self._names["underscore"] if name == "_" else name for name in variables]

    def _format_pattern(self, tag: str, variables: list[str]) -> str:
        pattern = format_tuple([f'"{tag}"', *self._get_fields(variables)])
        return pattern if variables else f"({pattern})"

    def _make_case(self, block: BasicBlock, body: list[ast.stmt]) -> ast.match_case:
        if "_" in block.live_names:
            body.insert(0, make_raw_statement(f"_ = {self._names['underscore']}"))
        pattern = _highlight_block(block, self._format_pattern(block.tag, block.live_names))
        return ast.match_case(ast.MatchAs(None, pattern), None, body)

    def _make_helper_call(self, block: BasicBlock, name: str) -> list[ast.stmt]:
        """Return the body of a case that calls `name`, the separate function for `block`."""
        names, v, state = self._names, self._names["v"], self._names["state"]
        args = ", ".join([*block.live_names, *([v] if block.result_name else []), self._k])
        is_call = ast.Name(f"{names['type']}({state}) is not {names['Done']}")
        return [
            make_raw_statement(f"{state} = {name}({args})"),
            ast.If(is_call, [make_raw_statement(f"return {state}")]),
            make_raw_statement(f"{v} = {state}.value"),
        ]

    def _make_inline_body(self, block: BasicBlock, body: list[ast.stmt]) -> list[ast.stmt]:
        """Return `body`, the statements of `block`, as the body of a case of `apply`."""
        v, rewriter = self._names["v"], _ExitRewriter(self, block, None)
        if block.result_name in block.function.temporaries:
            rewriter.renamed_to_v = block.result_name
            for name in VariableUsage(body).references:
                name.id = v if name.id == block.result_name else name.id
        elif block.result_name:
            body.insert(0, make_raw_statement(f"{block.result_name} = {v}"))
        return strip_trailing_continue(rewriter.visit_block(body))


class _LoopInliner(LocalScopeTransformer):
    """Replaces each jump to a short loop with that loop, which saves a record per iteration."""

    def __init__(self, separate_blocks: list[BasicBlock]) -> None:
        self._separate_blocks = separate_blocks

    def visit_Jump(self, node: Jump) -> Any:
        block = node.successor
        size = sum(isinstance(part, ast.stmt) for part in block.iter_nodes())
        is_short_loop = hasattr(block.body[0], "is_split") and size <= MAX_INLINED_LOOP_STATEMENTS
        return (
            clone_ast(block.body) if is_short_loop and block not in self._separate_blocks else node
        )


class _ExitRewriter(LocalScopeTransformer):
    """Rewrites the exits of `block`.

    A value is returned in the format string `result_format`. If that is None, `block` is a case of
    `apply`, which assigns the value to v and continues with the next record.
    """

    def __init__(
        self, generator: RecordFormGenerator, block: BasicBlock, result_format: str | None
    ) -> None:
        self._names, self._result_format = generator.program.names, result_format
        self._has_tagged_states = len(generator.components[block.function]) > 1
        self._next_record: ast.stmt = ast.Continue()
        self.renamed_to_v: str | None = None

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        value, v = format_expression(node.value), self._names["v"]
        if self._result_format:
            return [make_raw_statement(f"return {self._result_format.format(value)}")]
        return [*([] if value == v else [make_raw_statement(f"{v} = {value}")]), self._next_record]

    def visit_Jump(self, node: Jump) -> list[ast.stmt]:
        """Push a record that is popped at once, and so is never pending during a call."""
        resume = self.visit_Return(ast.Return(ast.Constant(None)))[-1]
        return [self._make_push(node.successor), resume]

    def visit_RecursiveCall(self, node: RecursiveCall) -> list[ast.stmt]:
        args, tag = [*map(format_expression, node.args)], f'"{node.callee_info.name}"'
        next_state = format_tuple([tag, *args]) if self._has_tagged_states else format_state(args)
        if node.successor is None:
            return [make_raw_statement(add_highlight(TAIL_CALL_NUMBER, f"return {next_state}"))]
        push = self._make_push(node.successor)
        if VariableUsage(node.args).written:  # the record must hold what `:=` has assigned
            state = self._names["state"]
            assignment = make_raw_statement(f"{state} = {next_state}")
            return [assignment, push, make_raw_statement(f"return {state}")]
        return [push, make_raw_statement(f"return {next_state}")]

    def visit_For(self, node: Any) -> Any:
        """Visit a loop, from which a case must `break` before it continues with the next record."""
        is_split_case = not self._result_format and hasattr(node, "is_split")
        if not (is_split_case and contains_statement(node.body, ast.Return | Jump)):
            return hoist_loop_else(self.generic_visit(node))
        outer, self._next_record = self._next_record, ast.Break()
        node.body, self._next_record = self.visit_block(node.body), outer
        node.orelse = [line for line in self.visit_block(node.orelse) if line is not outer]
        return [node, outer]

    visit_While = visit_For

    def _make_push(self, block: BasicBlock) -> ast.stmt:
        fields = [self._names["v"] if n == self.renamed_to_v else n for n in block.live_names]
        record = _highlight_block(block, f"({format_tuple([f'"{block.tag}"', *fields])})")
        return make_raw_statement(f"{self._names['k']}.append({record})")


def _needs_own_frame(block: BasicBlock, component: Component) -> bool:
    """Return True if `block` cannot share the variables and the loop of `apply`.

    A closure created there would see the next record's values, a variable of another function in
    `component` would hide a global, and a `continue` would continue the user's own loop.
    """
    usage, function = VariableUsage(block.body), block.function
    variables = {*function.locals, *function.temporaries, *function.declared, *block.live_names}
    nonlocal_names = ({name.id for name in usage.references} | usage.assigned) - function.locals
    return (
        bool(usage.captured & variables)
        or any(nonlocal_names & other.locals for other in component)
        or any(
            contains_statement(node.body, ast.Return)
            for node in block.iter_nodes()
            if isinstance(node, ast.For | ast.While) and not hasattr(node, "is_split")
        )
    )


def _highlight_block(block: BasicBlock, text: str) -> str:
    return add_highlight(block.call_number, text) if block.call_number else text
