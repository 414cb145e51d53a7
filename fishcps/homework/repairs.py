"""Detectors of common mistakes that correct code can resemble.

Each yields candidate `Repair`s for a failed run. The advice of a repair is shown only if the
repaired answer passes.
"""

import ast
from collections.abc import Iterator
from itertools import combinations, pairwise, product

from fishcps.analysis.source import Definition, parse_source, read_source_file
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.homework.exercise import Repair, get_code_name
from fishcps.homework.observer import Run
from fishcps.homework.syntax_queries import (
    create_advice,
    create_discarded_value_advice,
    find_returned_expressions,
    find_trailing_expressions,
    get_parameters,
    iter_inner_functions,
    iter_pushed_records,
    iter_recursive_functions,
    list_names,
    parse_call,
)
from fishcps.support.translation import format_message


def repair_discarded_call(run: Run) -> Iterator[Repair]:
    """Add `return` to a call that ends a block. The call may instead be for its side effect."""
    codes = find_trailing_expressions(run)
    calls = [node for node in codes if parse_call(node.value)[0] not in ("", "print")]
    for subset in _list_singletons_and_whole(calls):
        changes: dict[ast.AST, str] = {node: f"return {ast.unparse(node)}" for node in subset}
        yield Repair(changes, create_discarded_value_advice(codes[subset[0]], subset[0]))


def repair_swapped_arguments(run: Run) -> Iterator[Repair]:
    """Exchange two arguments in a call of one of the learner's functions."""
    parameters = {code.co_name: get_parameters(root) for code, root in run.definitions}
    for code, node in run.written():
        callee, args = parse_call(node)
        bindings = zip(parameters.get(callee, ()), args, strict=False)
        for (first, x), (second, y) in combinations(bindings, 2):
            message = format_message(
                "Are two arguments swapped? `{function}` takes `{first}` before `{second}`, but "
                "here it is given `{arguments}`.",
                function=callee,
                first=first,
                second=second,
                arguments=", ".join(map(ast.unparse, args)),
            )
            advice = create_advice("swapped-arguments", code, node, message)
            yield Repair({x: ast.unparse(y), y: ast.unparse(x)}, advice)


def repair_call_to_other_cell(run: Run) -> Iterator[Repair]:
    """Call the answer's own unused function, such as `binary_apply`, in place of another cell's."""
    called = {code.co_name for code in run.codes}
    for code, root in run.definitions:
        cell = parse_source(read_source_file(code))
        defined = {node.name for node in cell.body if isinstance(node, ast.FunctionDef)}
        unused = sorted(defined.difference(list_names(cell), called))
        for own, other in product(unused, sorted(called.intersection(list_names(root)) - defined)):
            uses = [x for x in ast.walk(cell) if isinstance(x, ast.Name) and x.id == other]
            message = format_message(
                "This calls `{other}`, from another cell, and never your own `{own}`.",
                other=other,
                own=own,
            )
            advice = create_advice("call-to-other-cell", code, uses[0], message)
            yield Repair(dict.fromkeys(uses, own), advice)


def repair_uncalled_continuation(run: Run) -> Iterator[Repair]:
    """Pass the result of an inner `def` to the continuation of the recursive function around it."""
    for code, root, calls in iter_recursive_functions(run):
        k = get_parameters(root)[-1]
        inner_functions = [x for x in ast.walk(root) if isinstance(x, Definition) and x is not root]
        for result in (x for inner in inner_functions for x in find_returned_expressions(inner)):
            if result not in calls and k not in list_names(result):
                value = ast.unparse(result)
                message = format_message(
                    "This continuation returns `{value}`, and never passes it to `{k}`.",
                    value=value,
                    k=k,
                )
                advice = create_advice("accumulator-not-passed", code, result, message)
                yield Repair({result: f"{k}({value})"}, advice)


def repair_base_case(run: Run) -> Iterator[Repair]:
    """Make a base case use an accumulator or continuation that it ignores."""
    for code, root, calls in iter_recursive_functions(run):
        tests = [node.test for node in ast.walk(root) if hasattr(node, "test")]
        for result, name in product(find_returned_expressions(root), get_parameters(root)):
            if calls.isdisjoint(ast.walk(result)) and name not in list_names(result, *tests):
                message = format_message(
                    "`{name}` is passed from call to call, but the base case never uses it, so all "
                    "that it holds is lost.",
                    name=name,
                )
                advice = create_advice("base-case-ignores-accumulator", code, result, message)
                value = ast.unparse(result).removeprefix("Done")
                for replacement in name, f"{name}({value})", f"({name}, ({value},))":
                    yield Repair({result: replacement}, advice)


def repair_sequential_assignment(run: Run) -> Iterator[Repair]:
    """Merge `a = b` and a following `b = a + b` into one assignment."""
    for code, node in run.written():
        body = getattr(node, "body", None)
        for first, second in pairwise(body if isinstance(body, list) else []):
            match first, second:
                case ast.Assign([ast.Name(a)], x), ast.Assign([ast.Name(b)], y) if a in list_names(
                    y
                ):
                    merged = f"{a}, {b} = {ast.unparse(x)}, {ast.unparse(y)}"
                    message = format_message(
                        "After `{first}` the old `{name}` is lost, so `{second}` uses the new one. "
                        "Assign to both at once: `{merged}`.",
                        first=ast.unparse(first),
                        second=ast.unparse(second),
                        name=a,
                        merged=merged,
                    )
                    advice = create_advice("sequential-assignment", code, second, message)
                    yield Repair({first: merged, second: "pass"}, advice)


def repair_late_binding(run: Run) -> Iterator[Repair]:
    """Bind the variables that a closure captures as default arguments, when it is created."""
    for code, outer, inner in iter_inner_functions(run):
        names = (node for node in iter_local_nodes(outer) if isinstance(node, ast.Name))
        assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        captured = assigned.intersection(list_names(inner)).difference(get_parameters(inner))
        for subset in _list_singletons_and_whole(sorted(captured)):
            parameters = [*filter(None, [ast.unparse(inner.args)]), *(f"{x}={x}" for x in subset)]
            message = format_message(
                "This is late binding. In `{function}`, a closure uses `{names}`, which a later "
                "assignment changes. A closure sees a variable as it is when the closure runs, not "
                "as it was when the closure was made. Use a new name, or make the closure in a "
                "call of its own.",
                function=get_code_name(code),
                names="`, `".join(subset),
            )
            advice = create_advice("late-binding", code, inner, message)
            yield Repair({inner.args: ", ".join(parameters)}, advice)


def repair_rebound_list(run: Run) -> Iterator[Repair]:
    """Replace `k = k + [record]` with a call that changes the caller's list."""
    for code, node in run.written():
        match node:
            case ast.Assign([ast.Name(k)], ast.BinOp(ast.Name(left), ast.Add(), right)) if (
                k == left
            ):
                message = format_message(
                    "`{statement}` makes a new list, which the caller never sees. Change the list "
                    "that you were given, with `{k}.append(record)`.",
                    statement=ast.unparse(node),
                    k=k,
                )
                advice = create_advice("rebound-list", code, node, message)
                yield Repair({node: f"{k}.extend({ast.unparse(right)})"}, advice)


def repair_one_item_tuple(run: Run) -> Iterator[Repair]:
    """Push `("a",)` in place of `"a"`, or the reverse."""
    for code, record in iter_pushed_records(run):
        match record:
            case ast.Constant(str(tag)):
                pattern = f"({tag!r},)"
            case ast.Tuple([ast.Constant(str(tag))]):
                pattern = repr(tag)
            case _:
                continue
        message = format_message(
            'You push `{record}` but look for `{pattern}`. A comma is missing: `("{tag}",)` is a '
            'tuple of one, while `("{tag}")` is only a string.',
            record=ast.unparse(record),
            pattern=pattern,
            tag=tag,
        )
        yield Repair({record: pattern}, create_advice("one-item-tuple", code, record, message))


def _list_singletons_and_whole[T](items: list[T]) -> list[list[T]]:
    """Return the subsets of `items` to try: each item alone, then all of them."""
    return [[item] for item in items] + [items] * (len(items) > 1)
