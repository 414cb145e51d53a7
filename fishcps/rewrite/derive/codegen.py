"""What the generators of the three forms share."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from fishcps.analysis.ast_utils import LocalScopeTransformer, clone_ast, get_parameter_defaults
from fishcps.analysis.scope import VariableUsage
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.rewrite.derive.arguments import get_literal_defaults
from fishcps.rewrite.derive.discovery import ProgramInfo
from fishcps.rewrite.derive.function_info import FunctionInfo
from fishcps.rewrite.derive.listing import (
    BLANK_LINE,
    Listing,
    create_form_listing,
    format_signature,
    make_raw_function,
    make_raw_statement,
)

type Component = list[FunctionInfo]


class FormGenerator(LocalScopeTransformer, ABC):
    """Generates one form of `program`. A function that is not recursive stays as it is."""

    step_suffix: str  # ends the name of a step function, which does the work of one call

    def __init__(self, program: ProgramInfo) -> None:
        self.program, self._names, self._k = program, program.names, program.names["k"]
        self.components = {member: group for group in program.components for member in group}
        self._generated_components: list[Component] = []

    def generate_listing(self) -> Listing:
        entry, *others = self.program.functions
        body = [node for function in [*others, entry] for node in self._make_definitions(function)]
        module = _InnerFunctionReplacer(self._make_definitions).visit(ast.Module(body))
        return create_form_listing(self.program, module.body)

    def get_step_name(self, function: FunctionInfo) -> str:
        return self._names.get_or_create(function, f"{function.name}_{self.step_suffix}")

    @abstractmethod
    def make_component_functions(self, component: Component) -> list[ast.stmt]:
        """Return the step functions of `component`, and the functions that they share."""

    @abstractmethod
    def make_entry_body(self, function: FunctionInfo) -> list[ast.stmt]:
        """Return the body of a function that has the signature of `function`, and starts a run."""

    def _make_definitions(self, function: FunctionInfo) -> list[ast.stmt]:
        """Return the definitions that replace `function`."""
        signature, component = format_signature(function), self.components.get(function)
        if not component:
            has_docstring = ast.get_docstring(function.node) is not None
            body = clone_ast(function.node.body[has_docstring:]) or [ast.Pass()]
            return [make_raw_function(function.name, signature, body)]
        definitions, body = [], self.make_entry_body(function)
        if component not in self._generated_components:
            self._generated_components.append(component)
            definitions += self.make_component_functions(component)
        if binder := function.binder_name:
            state = format_state(function.parameters)
            definitions += [
                make_raw_function(binder, signature, [make_raw_statement(f"return {state}")])
            ]
            if len(get_literal_defaults(function)) < len(
                get_parameter_defaults(function.node.args)
            ):
                # Only the binder has the defaults, so that each is a single object.
                signature = f"*{self._names['args']}, **{self._names['kwargs']}"
                body.insert(0, make_raw_statement(f"{state} = {binder}({signature})"))
        return definitions + [make_raw_function(function.name, signature, body)] * function.is_entry


class _InnerFunctionReplacer(ast.NodeTransformer):
    """Replaces the `def` of each recursive inner function with its `make_definitions`."""

    def __init__(self, make_definitions: Callable[[FunctionInfo], list[ast.stmt]]) -> None:
        self._make_definitions = make_definitions

    def visit_FunctionDef(self, node: Any) -> Any:
        if not hasattr(node, "replacements"):
            return self.generic_visit(node)
        definitions = [new for info in node.replacements for new in self._make_definitions(info)]
        return [*map(self.generic_visit, definitions), make_raw_statement(BLANK_LINE)]


def hoist_loop_else(loop: Any) -> list[ast.stmt]:
    """Return `loop`, followed by the code that was kept in its `else` if it was split."""
    if not hasattr(loop, "is_split"):
        return [loop]
    after, loop.orelse = loop.orelse, []
    return [loop, *after]


def make_declarations(function: FunctionInfo, body: list[ast.stmt]) -> list[ast.stmt]:
    """Return the `global` and `nonlocal` statements of `function` that `body` needs."""
    usage = VariableUsage(body if function.declared else [])
    return [
        declaration([name])
        for name, declaration in function.declared.items()
        if name in usage.assigned or (declaration is ast.Global and name in usage.captured)
    ]


def contains_statement(body: list[ast.stmt], statement_type: Any) -> bool:
    """Return True if `body` has a `statement_type` outside the functions that it defines."""
    nodes = iter_local_nodes(make_raw_function("", "", body))
    return any(isinstance(node, statement_type) for node in nodes)


def format_state(arguments: list[str]) -> str:
    """Return `arguments` as one value: a tuple, unless there is exactly one."""
    return arguments[0].removeprefix("*") if len(arguments) == 1 else ", ".join(arguments) or "()"
