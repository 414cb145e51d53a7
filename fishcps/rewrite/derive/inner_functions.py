"""Discovery of the recursive functions that are defined inside another function."""

import ast
import functools
from collections.abc import Iterator
from typing import Any

from fishcps.analysis.ast_utils import clone_ast, make_assignment, parse_template
from fishcps.analysis.call_graph import find_recursive_components
from fishcps.analysis.scope import VariableUsage
from fishcps.analysis.source import build_parent_map
from fishcps.rewrite.derive.errors import create_derive_error
from fishcps.rewrite.derive.function_info import FunctionInfo
from fishcps.rewrite.derive.wrappers import create_cache_lookup


def iter_inner_components(outer: FunctionInfo, tree: ast.AST) -> Iterator[list[FunctionInfo]]:
    """Yield the recursive components among the `def`s in `tree`, which is part of `outer`.

    Each of those `def`s gets a `replacements` attribute.
    """
    for body in (value for _, value in ast.iter_fields(tree) if isinstance(value, list)):
        definitions = [node for node in body if isinstance(node, ast.FunctionDef)]
        free = {node: {name.id for name in _find_free_names(node)} for node in definitions}
        graph = {node: [other for other in free if other.name in free[node]] for node in free}
        for component in find_recursive_components(graph):
            yield _create_component(outer, body, component)
        for node in body:
            if isinstance(node, ast.stmt | ast.excepthandler | ast.match_case):
                yield from (
                    () if hasattr(node, "replacements") else iter_inner_components(outer, node)
                )


def _create_component(outer: FunctionInfo, body: Any, definitions: list[Any]) -> list[FunctionInfo]:
    """Return the linked functions of `definitions`, which are statements of `body`."""
    bindings = VariableUsage(outer.node.body).bindings
    functions = [FunctionInfo(outer.program, outer.fn, clone_ast(node)) for node in definitions]
    for node, function in zip(definitions, functions, strict=True):
        if bindings.count(node.name) > 1:
            raise create_derive_error(outer.fn, "name_reassigned", node, variable=node.name)
        setup, node.replacements = _extract_type_parameters(function), [function]
        if node.decorator_list:
            constructor = _make_cache_constructor(outer, node)
            cache_name, lookup = create_cache_lookup(function)
            setup.append(make_assignment(cache_name, constructor))
            node.replacements.insert(0, lookup)
        body[body.index(node) : body.index(node)] = setup
        node.replacements[0].is_entry = True
    entries = {node.name: node.replacements[0] for node in definitions}
    for function in functions:
        references = [name for name in _find_free_names(function.node) if name.id in entries]
        function.expand_map_calls(references)
        parents = build_parent_map(function.node)
        for name in references:
            if not isinstance(parents[name], ast.Attribute):
                name.callee = entries[name.id]  # type: ignore[attr-defined]
    return [function for node in definitions for function in node.replacements]


def _extract_type_parameters(function: FunctionInfo) -> list[Any]:
    """Return statements that create the type parameters that the body of `function` uses.

    The body becomes several functions, which must all see the same `T`. It is given a new name,
    because the statements run in the enclosing scope.
    """
    node, names = function.node, function.program.names
    parameters = [vars(parameter)["name"] for parameter in node.type_params]
    references = [name for name in _find_free_names(node) if name.id in parameters]
    if not references:
        return []
    new_names = {name: names.create_unique(name) for name in parameters}
    for name in references:
        name.id = new_names[name.id]
    holder = names.create_unique(f"{function.name}_generic")
    text = f"def {holder}(): pass\n{', '.join(new_names.values())}, = {holder}.__type_params__"
    statements = parse_template(text, node)
    statements[0].type_params = node.type_params
    return statements


def _make_cache_constructor(outer: FunctionInfo, node: ast.FunctionDef) -> ast.Call:
    """Return the `Cache(...)` that replaces the decorator of `node`. Refuse other decorators."""
    decorator, *others = node.decorator_list
    call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator)
    value = outer.resolve_constant(call.func)
    if others or (value is not functools.cache and value is not functools.lru_cache):
        raise create_derive_error(outer.fn, "decorated", node, function=node.name)
    for part in ast.walk(outer.node):
        match part:
            case ast.Attribute(ast.Name(node.name), name) if name.startswith("cache_"):
                raise create_derive_error(outer.fn, "cache_attribute", part, attribute=name)
    arguments: list[ast.expr] = [ast.Constant(None)] if value is functools.cache else call.args
    return ast.Call(ast.Name(outer.program.names["Cache"]), arguments, call.keywords)


def _find_free_names(node: ast.FunctionDef) -> list[ast.Name]:
    """Return the names in the body of `node` that are not its own variables."""
    usage = VariableUsage(node.body)
    own = usage.get_local_names(node.args)
    return [name for name in usage.references if name.id not in own]
