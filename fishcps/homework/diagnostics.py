"""Detectors of common mistakes that are certain from the source and the failed run.

Advice must be true of the learner's code. A mistake that correct code can resemble belongs in
repairs.py, where it is verified before it is reported.
"""

import ast
import sys
from annotationlib import Format
from difflib import get_close_matches
from inspect import signature
from itertools import pairwise
from keyword import kwlist
from types import CodeType

from fishcps.analysis.source import Definition
from fishcps.analysis.tail_calls import iter_local_nodes
from fishcps.homework.exercise import Wrong, get_code_name
from fishcps.homework.observer import Run, iter_nested_values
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
from fishcps.support.formatting import format_full_repr
from fishcps.support.paths import is_library_code
from fishcps.support.translation import format_message, format_plural, join_sentences, mark_message
from fishcps.tracing.recorder import get_function_code
from fishcps.trampoline import BadBounce, Done

_IN_PLACE_METHODS = {"append", "extend", "insert", "remove", "reverse", "sort"}
# The mistake id and the message, by whether the record's tag equals the pattern's.
_RECORD_MISMATCHES = {
    False: (
        "record-tag-mismatch",
        mark_message("You push `{record}` but look for `{pattern}`. They must have the same tag."),
    ),
    True: (
        "record-length-mismatch",
        mark_message(
            "You push `{record}` but look for `{pattern}`. They must have the same number of items."
        ),
    ),
}


def detect_undefined_name(run: Run) -> Wrong | None:
    """Detect a NameError in `run`, and suggest its likeliest cause."""
    if type(run.error) is not NameError or not (name := run.error.name):
        return None
    parent = run.error_location.find_enclosing_nodes()[1:2] if run.error_location else []
    similar_names = get_close_matches(name, run.variables.keys() - kwlist, n=1, cutoff=0.8)
    last_arguments = [arg for _, node in run.written() for arg in parse_call(node)[1][-1:]]
    if name in sys.stdlib_module_names and any(isinstance(x, ast.Attribute) for x in parent):
        id, advice = "missing-import", format_message("It needs `import {name}`.", name=name)
    elif similar_names:
        id, advice = (
            "misspelled-name",
            format_message("Did you mean `{name}`?", name=similar_names[0]),
        )
    elif any(name in list_names(*parse_call(arg)[1]) for arg in last_arguments):
        id, advice = (
            "missing-lambda",
            format_message(
                "If it is a result that comes later, wait for it: `lambda {name}: ...`.", name=name
            ),
        )
    else:
        id, advice = "undefined-name", format_message("If another cell defines it, run that cell.")
    return Wrong(
        join_sentences(format_message("There is no `{name}` here.", name=name), advice), id=id
    )


def detect_invalid_call(run: Run) -> Wrong | None:
    """Detect a call in `run` of a non-function, or with the wrong number of arguments."""
    if not (call := run.misfit):
        return None
    if call.fault == "not callable":
        message = format_message(
            "A function is needed here, but the value that is called is `{value}`.",
            value=format_full_repr(call.callee),
        )
        return Wrong(message, id="not-callable")
    code = get_function_code(call.callee)
    has_own_name = code and not (is_library_code(code) and call.written)
    message = format_plural(
        "The call gives {count} argument to `{function}`, which takes `({parameters})`.",
        "The call gives {count} arguments to `{function}`, which takes `({parameters})`.",
        call.given,
        function=get_code_name(code) if code and has_own_name else call.written,
        parameters=", ".join(signature(call.callee, annotation_format=Format.STRING).parameters),
    )
    return Wrong(message, id=f"{call.fault.replace(' ', '-')}-arguments")


def detect_in_place_result(run: Run) -> Wrong | None:
    """Detect the None from a method such as `append` being passed, assigned or returned."""
    for code, node in run.written() if _is_caused_by_none(run) else []:
        has_value = isinstance(node, ast.Assign | ast.Return | ast.keyword)
        for value in [getattr(node, "value", None)] if has_value else parse_call(node)[1]:
            match value:
                case ast.Call(ast.Attribute(target, method)) if method in _IN_PLACE_METHODS:
                    message = format_message(
                        "`{call}` changes `{list}` and returns `None`, so `None` is used here. "
                        "Call it on a line of its own and then use `{list}`, or make a new list.",
                        call=ast.unparse(value),
                        list=ast.unparse(target),
                    )
                    return create_advice("in-place-result", code, value, message)
    return None


def detect_discarded_value(run: Run) -> Wrong | None:
    """Detect a block that ends in an expression with no side effect, and no `return`."""
    for node, code in find_trailing_expressions(run).items():
        match node.value:
            case ast.Constant(int()) | ast.Name() | ast.BinOp() | ast.Tuple() | ast.Lambda():
                return create_discarded_value_advice(code, node)
    return None


def detect_missing_return(run: Run) -> Wrong | None:
    """Detect a function of `run` that returned None implicitly where a value was needed."""
    location = run.implicit_return_location
    if not (location and _is_caused_by_none(run)):
        return None
    name = get_code_name(location.code)
    root = dict(run.definitions).get(location.code)  # absent if Python kept no source
    for node in iter_local_nodes(root) if root else []:
        if isinstance(node, ast.Return) and node.lineno <= location.line <= (node.end_lineno or 0):
            if not node.value:
                message = format_message("Here `{name}` returns `None`, and no value.", name=name)
                return Wrong(message, location=location, id="bare-return")
            if any(isinstance(x, ast.Constant) and x.value is None for x in ast.walk(node.value)):
                return None  # an explicit None is intended
    message = format_message(
        "Is a `return` missing? `{function}` reached its end without one, so it returned `None`.",
        function=name,
    )
    if run.printed:
        message += " " + format_message("Printing is not returning.")
    return Wrong(message, location=location, id="missing-return")


def detect_unevaluated_result(run: Run) -> Wrong | None:
    """Detect a thunk, a bounce or a `Done` in place of the value that `run` should return."""
    if isinstance(run.error, BadBounce) and run.error.kind == "thunk":
        return Wrong(
            mark_message(
                "For thunks, use `bounce`, with a last continuation that returns its value."
            ),
            id="thunk-in-trampoline",
        )
    match None if callable(run.expected) else run.value:
        case (function, tuple()) if callable(function):
            return Wrong(
                mark_message("That is a pair for a call not yet made. `trampoline` runs pairs."),
                id="pair-not-run",
            )
        case function if callable(function):
            return Wrong(
                mark_message(
                    "That is a function that has yet to be called, and not its result. If it is "
                    "the next thunk, a loop such as `bounce` has to run it."
                ),
                id="function-not-called",
            )
        case Done():
            return Wrong(
                mark_message("The answer is still inside `Done`. Return the value itself."),
                id="done-not-unwrapped",
            )
    return None


def detect_unpassed_accumulator(run: Run) -> Wrong | None:
    """Detect a recursive tail call that omits the accumulator or continuation."""
    for code, root, calls in iter_recursive_functions(run):
        *others, last = get_parameters(root)
        results, nodes = find_returned_expressions(root), list(iter_local_nodes(root))
        updates = [node for node in nodes if _get_assigned_name(node) == last]
        use_count = list_names(*results, *updates).count(last)
        if not (others and 0 < use_count == list_names(root).count(last)):
            continue
        # A call that passes a named inner function is not at fault: that function omits `last`.
        carriers = {last, *(node.name for node in nodes if isinstance(node, ast.FunctionDef))}
        for node in results:
            if node in calls and carriers.isdisjoint(list_names(node)):
                message = format_message(
                    "This call makes no use of `{name}`, so what `{name}` held is lost.", name=last
                )
                return create_advice("accumulator-not-passed", code, node, message)
    return None


def detect_unused_parameter(run: Run) -> Wrong | None:
    """Detect a closure, such as a continuation, that never uses its only parameter."""
    for code, root in run.definitions:
        match get_parameters(root):
            case [name] if code.co_freevars and name[0] != "_" and not _is_used(code, root, name):
                message = format_message(
                    "Here `{function}` is given `{name}`, and never uses it.",
                    function=get_code_name(code),
                    name=name,
                )
                return create_advice("unused-parameter", code, root, message)
    return None


def detect_shadowed_parameter(run: Run) -> Wrong | None:
    """Detect nested continuations whose only parameter has the same name."""
    for code, outer, inner in iter_inner_functions(run):
        names = get_parameters(inner)
        if (
            len(names) == 1
            and names == get_parameters(outer)
            and not _is_used(code, outer, names[0])
        ):
            message = format_message(
                "Two functions here call their value `{name}`. The inner one hides the outer, "
                "whose value is lost. Give them different names.",
                name=names[0],
            )
            return create_advice("shadowed-parameter", code, inner, message)
    return None


def detect_unparenthesized_pair(run: Run) -> Wrong | None:
    """Detect `lambda v: k, (v,)`, in which the lambda ends at the first comma."""
    for code, node in run.written():
        items = node.args if isinstance(node, ast.Call) else getattr(node, "elts", [])
        for first, second in pairwise(items):
            match first, second:
                case ast.Lambda(body=ast.Name(k)), ast.Tuple() if k not in get_parameters(first):
                    actual = ast.unparse(first)
                    message = format_message(
                        "A lambda ends at the first comma, so this one is only `{actual}`. Put "
                        "parentheses around its pair: `{expected}`.",
                        actual=actual,
                        expected=f"{actual.removesuffix(k)}({k}, {ast.unparse(second)})",
                    )
                    return create_advice("unparenthesized-pair", code, first, message)
    return None


def detect_unparenthesized_record(run: Run) -> Wrong | None:
    """Detect `k.append("tag", x)`, which passes a record as several arguments."""
    if not run.misfit or getattr(run.misfit.callee, "__qualname__", "") != "list.append":
        return None
    message = format_message(
        "A record is one tuple, so it needs parentheses of its own: `{example}`.",
        example=f'{run.misfit.written}(("tag", x))',
    )
    return Wrong(message, id="unparenthesized-record")


def detect_unmatched_record(run: Run) -> Wrong | None:
    """Detect a record that is pushed with one tag or length, and matched with another."""
    cases = (node for _, node in run.written() if isinstance(node, ast.match_case))
    patterns = {_get_record_shape(case.pattern): case.pattern for case in cases}
    patterns_by_tag = {shape[0]: pattern for shape, pattern in patterns.items() if shape}
    for code, record in iter_pushed_records(run) if None not in patterns else []:
        if (shape := _get_record_shape(record)) and shape not in patterns:
            for tag in get_close_matches(shape[0], patterns_by_tag, n=1, cutoff=0.7):
                id, template = _RECORD_MISMATCHES[tag == shape[0]]
                pattern = f"({ast.unparse(patterns_by_tag[tag])[1:-1]})"
                message = format_message(template, record=ast.unparse(record), pattern=pattern)
                return create_advice(id, code, record, message)
    return None


def _is_caused_by_none(run: Run) -> bool:
    """Return True if the wrong value of `run` contains None, or a None may explain its error."""
    match run.error:
        case None:
            return any(part is None for part in iter_nested_values(run.value, depth=7))
        case Wrong(value=value) | BadBounce(bounce=value) | AttributeError(obj=value):
            return value is None
    return isinstance(run.error, TypeError) and (not run.misfit or run.misfit.callee is None)


def _is_used(code: CodeType, function: Definition, parameter: str) -> bool:
    """Return True if `function`, compiled as `code`, or a closure in it reads `parameter`."""
    return parameter in code.co_cellvars or any(
        isinstance(node, ast.Name) and node.id == parameter for node in iter_local_nodes(function)
    )


def _get_assigned_name(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            return name
    return None


def _get_record_shape(node: ast.AST) -> tuple[str, int] | None:
    """Return the tag and field count of `node`, a record or a pattern for one kind of record."""
    match node:
        case ast.Tuple([ast.Constant(str(tag)), *fields]) | ast.MatchSequence(
            [ast.MatchValue(ast.Constant(str(tag))), *fields]
        ) if not any(isinstance(field, ast.Starred | ast.MatchStar) for field in fields):
            return tag, len(fields)
    return None
