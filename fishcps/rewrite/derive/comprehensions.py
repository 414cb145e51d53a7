"""Templates for the loops that replace comprehensions and calls such as `sum(... for ...)`."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from fishcps.analysis.scope import VariableUsage
from fishcps.rewrite.derive.function_info import FunctionInfo


class LoopTemplate(NamedTuple):
    """Source text for `parse_template`. `$0` is the item, and `$key` is the argument `key`."""

    setup: str
    step: str
    result: str


def rename_loop_variables(comprehension: Any, new_names: dict[str, str]) -> None:
    """Rename the variables of `comprehension` that are keys of `new_names`."""
    evaluated_outside = VariableUsage([comprehension.generators[0].iter]).references
    for name in VariableUsage(ast.iter_child_nodes(comprehension)).references:
        if name.id in new_names and name not in evaluated_outside:
            name.id = new_names[name.id]


def nest_loops(clauses: list[ast.comprehension], body: list[Any]) -> list[ast.stmt]:
    """Return `body` inside the loops and tests of `clauses`. A `break` leaves them all."""
    has_break = isinstance(getattr(body[-1], "body", body)[-1], ast.Break)
    for clause in reversed(clauses):
        for test in reversed(clause.ifs):
            body = [ast.If(test, body)]
        body = [ast.For(clause.target, clause.iter, body, lineno=0)]
        if has_break and clause is not clauses[0]:
            body[0].orelse = [ast.Continue()]
            body.append(ast.Break())
    return body


def make_reduction_template(
    function: FunctionInfo,
    consumer: str,
    source: Any,
    options: dict[Any, ast.expr],
    is_returned: bool,
) -> LoopTemplate | None:
    """Return the loop for `consumer(source, **options)`, or None if that builds a container.

    If `is_returned`, the function returns the result, so the loop may do so directly.
    """
    create, names = function.create_temporary, function.program.names
    match consumer:
        case "any" | "all":
            test, stop = ("if $0:", True) if consumer == "any" else ("if not $0:", False)
            if _has_short_circuit(source):  # its value is tested again, unlike in an `if`
                test = f"{(item := create('item'))} = $0\n{test.replace('$0', item)}"
            if is_returned:
                return LoopTemplate("", f"{test} return {stop}", f"{not stop}")
            name = create("found" if stop else "all_true")
            return LoopTemplate(f"{name} = {not stop}", f"{test} {name} = {stop}; break", name)
        case "next":
            name = create("found")
            return LoopTemplate(f"{name} = $start", f"{name} = $0; break", name)
        case "sum":  # only integers are added inline: `sum` rounds floats differently from `+`
            total, term = create("total"), create("term")
            return LoopTemplate(
                f"{total} = {names['Sum']}($start)" if options else f"{total} = 0",
                f"{term} = $0\n"
                f"{total} = {total} + {term} if {names['type']}({term}) is {names['int']} "
                f"else {names['add_term']}({total}, {term})",
                f"{total} if {names['type']}({total}) is {names['int']} else {total}.value",
            )
        case "min" | "max":
            return _make_extremum_template(function, consumer, options)
    return None


def _has_short_circuit(source: ast.GeneratorExp) -> bool:
    return any(
        isinstance(node, ast.BoolOp) or len(getattr(node, "ops", ())) > 1
        for node in ast.walk(source.elt)
    )


def _make_extremum_template(function: FunctionInfo, consumer: str, options: Any) -> LoopTemplate:
    """Keep the best item in a list, so that `min` or `max` itself handles an empty iterable."""
    create, operator = function.create_temporary, "<" if consumer == "min" else ">"
    best, item = create("best"), create("candidate")
    result = (
        f"{consumer}({best}, default=$default)" if "default" in options else f"{consumer}({best})"
    )
    if "key" not in options or ast.unparse(options["key"]) == "None":
        step = f"{item} = $0\nif not {best} or {item} {operator} {best}[0]: {best} = [{item}]"
        return LoopTemplate(f"{best} = []", step, result)
    score, best_score = create("score"), create("best_score")
    fallback = "" if function.is_fixed_global(options["key"]) else f"{item} if $key is None else "
    step = (
        f"{item} = $0\n{score} = {fallback}$key({item})\n"
        f"if not {best} or {score} {operator} {best_score}:\n"
        f" {best}, {best_score} = [{item}], {score}"
    )
    return LoopTemplate(f"{best}, {best_score} = [], None", step, result)


def make_container_template(
    function: FunctionInfo,
    consumer: str,
    source: Any,
    options: dict[Any, ast.expr],
    is_invariant: Callable[[ast.expr], bool],
) -> LoopTemplate:
    """Return the loop that collects the items of the comprehension `source` for `consumer`."""
    name = function.create_temporary("results")
    function.container_types[name] = {"set": set, "dict": dict}.get(consumer, list)
    match source, consumer:
        case ast.DictComp(value=None), _:
            return LoopTemplate(f"{name} = {{}}", f"{name}.update({{**$0}})", name)
        case ast.DictComp(key), _ if is_invariant(key):
            return LoopTemplate(f"{name} = {{}}", f"{name}[$0] = $1", name)
        case ast.DictComp(), _:  # an assignment would evaluate the value before the key
            key_name = function.create_temporary("key")
            return LoopTemplate(f"{name} = {{}}", f"{key_name} = $0\n{name}[{key_name}] = $1", name)
        case _, "dict":
            return LoopTemplate(f"{name} = {{}}", f"{name}.update([$0])", name)
        case _, "set":
            empty = "set()" if function.resolve_constant(ast.Name("set")) is set else "{*()}"
            return LoopTemplate(f"{name} = {empty}", f"{name}.add($0)", name)
    keywords = "".join(f", {option}=${option}" for option in options)
    result = name if consumer == "list" else f"{consumer}({name}{keywords})"
    return LoopTemplate(f"{name} = []", f"{name}.append($0)", result)
