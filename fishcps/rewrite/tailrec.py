"""The @tailrec decorator, which rewrites a function's tail calls to itself as a loop."""

import ast
import inspect
import reprlib
import warnings
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from fishcps.adapters import get_unchecked_function
from fishcps.analysis.ast_utils import (
    NameGenerator,
    clone_ast,
    collect_identifiers,
    get_parameter_defaults,
    list_parameters,
    parse_expression,
)
from fishcps.analysis.call_graph import create_callee, find_function_references
from fishcps.analysis.scope import VariableUsage, find_locals_access, mangle_name
from fishcps.analysis.syntax import UnsupportedSyntaxError
from fishcps.analysis.tail_calls import classify_calls, iter_local_nodes
from fishcps.rewrite.compiler import (
    ArgumentBinder,
    compile_in_function_scope,
    create_function_in_scope,
    get_verified_definition,
)
from fishcps.rewrite.loop_codegen import (
    ArithmeticLoopGenerator,
    InlineTrampolineGenerator,
    SelfCall,
    TrampolineGenerator,
    WhileLoopGenerator,
)
from fishcps.support.translation import format_message

type _NamedDefinition = ast.FunctionDef | ast.AsyncFunctionDef

_MAX_QUOTED_CALL_LENGTH = 50
# The free variables of the generated code, each with the lines that define it in `.source`.
_HELPER_SOURCES = {
    "itself": "{name} = {function}",
    "original": "# {name} is the function that tailrec was given.",
    "warn_of_wrapper": "# {name}(line) gives a TailCallWarning.",
    "type": "{name} = type",
    "MethodType": "# {name} is the type of bound methods, from the module `types`.",
    "Again": 'class {name}(tuple):\n    """The arguments of the next round."""',
    "UNDECIDED": "{name} = object()",
}


class TailCallWarning(UserWarning):
    """@tailrec could not convert a call, so that call still uses a frame."""


class Again(tuple[object, ...]):
    """The arguments of a trampoline's next iteration. User code never sees an instance."""

    __slots__ = ()


@dataclass
class _Conversion:
    """The result of rewriting one code object. `codes` is empty if no call became a jump."""

    source: str
    warnings: list[tuple[int, str]]  # line number and message
    codes: dict[str, CodeType] = field(default_factory=dict)  # itself, one_round, arguments
    names: dict[str, str] = field(default_factory=dict)  # the identifier of each helper
    warning_registry: dict[Any, Any] = field(default_factory=dict)  # shows each warning once


# By the id of the original code: a nested `def` is decorated many times, but rewritten once.
_conversions: dict[int, _Conversion] = {}
_decorated: weakref.WeakSet[FunctionType] = weakref.WeakSet()


def tailrec(fn: Any) -> Any:
    """Turn the tail calls that `fn` makes to itself into a loop. `fn.source` is that loop.

    Any other call to itself stays an ordinary call, and a TailCallWarning says why.
    """
    if isinstance(fn, staticmethod | classmethod):
        return type(fn)(_decorate_function(fn.__func__, type(fn)))
    return _decorate_function(get_unchecked_function(fn), FunctionType)


def is_tailrec_code(code: CodeType) -> bool:
    """Return True if `code` is a loop that @tailrec generated."""
    return any(code is conversion.codes.get("itself") for conversion in [*_conversions.values()])


def _decorate_function(fn: Any, kind: type) -> Any:
    """Return the replacement of `fn`. `kind` is staticmethod, classmethod or FunctionType."""
    inner = inspect.unwrap(fn)
    is_function = isinstance(inner, FunctionType) and not isinstance(fn, MethodType)
    if not is_function or inner.__code__.co_name == "<lambda>":
        raise TypeError(
            format_message(
                "tailrec needs a function made by `def`, not {value}.", value=reprlib.repr(fn)
            )
        )
    code = inner.__code__
    if isinstance(fn, FunctionType) and fn in _decorated:
        return fn
    if inner is not fn:
        message = format_message(
            "`{name}` is unchanged, because another decorator has wrapped it, and a jump would "
            "skip the wrapper.",
            name=code.co_name,
        )
        _emit_warning(inner, {}, code.co_firstlineno, message)
        return fn

    if id(code) not in _conversions:  # if two threads race, both use the first result
        _conversions.setdefault(id(code), _convert_function(fn, kind))
        weakref.finalize(code, _conversions.pop, id(code), None)
    conversion = _conversions[id(code)]
    warn = partial(_emit_warning, fn, conversion.warning_registry)
    for line, message in conversion.warnings:
        warn(line, message)
    new = _create_function(fn, conversion, warn)
    update_wrapper(new, fn)
    new.__defaults__, new.__kwdefaults__ = fn.__defaults__, fn.__kwdefaults__
    vars(new)["source"] = conversion.source
    _decorated.add(new)
    return new


def _create_function(
    fn: FunctionType, conversion: _Conversion, warn: Callable[[int, str], None]
) -> FunctionType:
    """Instantiate the code of `conversion`, and its helpers, with the closure of `fn`."""
    cells = {name: CellType() for name in conversion.names.values()}
    codes = conversion.codes or {"itself": fn.__code__}
    functions = {role: create_function_in_scope(fn, code, cells) for role, code in codes.items()}
    new = functions["itself"]

    def bind_arguments(*args: object, **kwargs: object) -> object:
        binder = functions["arguments"]
        binder.__defaults__, binder.__kwdefaults__ = new.__defaults__, new.__kwdefaults__
        return binder(*args, **kwargs)

    def warn_of_wrapper(line: int) -> None:
        message = format_message(
            "This call of `{name}` stays an ordinary call. The name refers to another object, "
            "such as a wrapper from a decorator above @tailrec.",
            name=fn.__name__,
        )
        warn(line, message)

    # Python names the callee in its errors about * and ** arguments.
    bind_arguments.__module__, bind_arguments.__qualname__ = fn.__module__, fn.__qualname__
    helpers: dict[str, object] = {
        **functions,
        "original": fn,
        "arguments": bind_arguments,
        "warn_of_wrapper": warn_of_wrapper,
        "MethodType": MethodType,
        "UNDECIDED": object(),
        **{cls.__name__: cls for cls in (type, int, float, NameError, Again)},
    }
    for role, name in conversion.names.items():
        cells[name].cell_contents = helpers.get(role)
    return new


def _emit_warning(fn: FunctionType, registry: dict[Any, Any], line: int, message: str) -> None:
    filename = fn.__code__.co_filename
    warnings.warn_explicit(message, TailCallWarning, filename, line, fn.__module__, registry)


def _convert_function(fn: FunctionType, kind: type) -> _Conversion:
    """Rewrite and compile `fn`. `kind` is its descriptor type, unless a decorator gives one."""
    try:
        node: Any = get_verified_definition(fn)
    except UnsupportedSyntaxError as error:
        message = f"{format_message('`{name}` is unchanged.', name=fn.__name__)} {error}"
        return _Conversion(inspect.getsource(fn), [(fn.__code__.co_firstlineno, message)])
    decorators = [ast.unparse(decorator).rpartition(".")[2] for decorator in node.decorator_list]
    for descriptor in (staticmethod, classmethod):
        if descriptor.__name__ in decorators:
            decorators.remove(descriptor.__name__)
            kind = descriptor
    names, binder = NameGenerator(node), ArgumentBinder(fn, node.args)
    calls = _find_self_calls(fn, node, kind)
    _bind_calls(fn, node, calls, binder, names)
    jumps = {call.node: call for call in calls if not call.obstacle}
    messages = [(call.node.lineno, _format_call_warning(call)) for call in calls if call.obstacle]
    if not jumps:
        message = format_message(
            "`{name}` has no tail call to itself that can become a jump, so it is unchanged.",
            name=node.name,
        )
        source = _format_definition(node, node.name) + "\n"
        return _Conversion(source, [*messages, (node.lineno, message)])

    self_names = [names["itself"]]
    if "tailrec" not in decorators:  # as in fast = tailrec(slow), where the body still calls slow
        self_names.append(names["original"])
        _redirect_calls([call.node for call in calls if call.obstacle], node, names)
    options = node, jumps, names, self_names, len(decorators) > 1
    fast_path = []
    if _can_share_variables(fn, node):
        definitions = {"itself": WhileLoopGenerator(*options).generate_function()}
        fast_path = ArithmeticLoopGenerator(*options).generate_fast_path()
    else:
        generator = InlineTrampolineGenerator if len(jumps) < len(calls) else TrampolineGenerator
        definitions = {
            "itself": generator(*options).generate_function(),
            "one_round": TrampolineGenerator(*options).generate_step_function(),
        }
    if "arguments" in names:
        definitions["arguments"] = binder.definition
    source = _format_source(definitions, names)
    definitions["itself"].body[-1:-1] = fast_path
    codes = {  # each has the function's name, which tracebacks and error messages show
        role: compile_in_function_scope(fn, [definition], names.values())[node.name]
        for role, definition in definitions.items()
    }
    return _Conversion(source, messages, codes, dict(names))


def _find_self_calls(fn: FunctionType, node: _NamedDefinition, kind: type) -> list[SelfCall]:
    """Return the calls of `fn` in its own syntax tree `node`, in source order."""
    reasons, callee = classify_calls(node), create_callee(fn, kind)
    access = find_locals_access(fn, iter_local_nodes(node))
    locals_reason = access and format_message(
        "The function uses `{name}`, which would see the variables of earlier iterations.",
        name=access[0],
    )
    nested_reason = format_message("The call is inside another function, which has its own frame.")
    references = find_function_references(fn, node, [callee] if callee.owner else [])
    calls = [
        SelfCall(
            call, callee.is_bound(call.func), reasons.get(call, nested_reason) or locals_reason
        )
        for call in ast.walk(node)
        if isinstance(call, ast.Call)
        and any(other[:2] == (fn, callee.name) for other in references.get(call.func, []))
    ]
    return sorted(calls, key=lambda call: (call.node.lineno, call.node.col_offset))


def _bind_calls(
    fn: FunctionType,
    node: _NamedDefinition,
    calls: list[SelfCall],
    binder: ArgumentBinder,
    names: NameGenerator,
) -> None:
    """Set the `arguments` of each tail call in `calls`, or its `obstacle` if they do not fit."""
    # A default is read from the function: it is evaluated only once, and can be replaced later.
    defaults = {
        name: parse_expression(
            f"{names['itself']}.__defaults__[{index}]"
            if index < 0
            else f"{names['itself']}.__kwdefaults__[{mangle_name(name, fn)!r}]"
        )
        for index, name in enumerate(get_parameter_defaults(node.args), -len(node.args.defaults))
    }
    for call in (call for call in calls if not call.obstacle):
        receiver = parse_expression(f"{names['callee']}.__self__") if call.is_bound else None
        try:
            call.arguments = binder.bind_call(call.node, defaults, receiver)
        except TypeError as error:
            call.obstacle = format_message("The arguments do not fit: {error}.", error=error)


def _redirect_calls(calls: list[ast.Call], node: _NamedDefinition, names: NameGenerator) -> None:
    """Make the `calls` in `node` reach the new function where they would reach the original."""
    local_nodes = set(iter_local_nodes(node))
    for call in calls:
        if call in local_nodes and isinstance(call.func, ast.Name):
            name = call.func.id
            text = f"{names['itself']} if {name} is {names['original']} else {name}"
            call.func = parse_expression(text)


def _can_share_variables(fn: FunctionType, node: ast.FunctionDef) -> bool:
    """Return False if a closure captures a local of `fn`, or one may be read before assignment."""
    parameters = {mangle_name(parameter.arg, fn) for parameter in list_parameters(node.args)}
    unassigned = {mangle_name(name, fn) for name in VariableUsage(node.body).read_before_assignment}
    code = fn.__code__
    return not code.co_cellvars and (unassigned - parameters).isdisjoint(code.co_varnames)


def _format_call_warning(call: SelfCall) -> str:
    text = ast.unparse(call.node)
    text = text if len(text) <= _MAX_QUOTED_CALL_LENGTH else f"{ast.unparse(call.node.func)}(...)"
    return f"{format_message('`{call}` stays an ordinary call.', call=text)} {call.obstacle}"


def _format_source(definitions: dict[str, ast.FunctionDef], names: NameGenerator) -> str:
    """Return `.source`: the `definitions`, which are keyed by role, and the helpers they use."""
    function = definitions["itself"].name
    texts = [
        _format_definition(definition, function if role == "itself" else names[role])
        for role, definition in definitions.items()
    ]
    used = set().union(*map(collect_identifiers, definitions.values()))
    for role, template in _HELPER_SOURCES.items():
        if names.get(role) in used and (role, names[role]) != ("type", "type"):
            texts.append(template.format(name=names[role], function=function))
    return "\n\n".join(texts) + "\n"


def _format_definition(node: _NamedDefinition, name: str) -> str:
    """Unparse `node` as `name`, without decorators or the parentheses in `a, b = (b, a)`."""
    node = clone_ast(node)
    node.name, node.decorator_list = name, []
    for statement in ast.walk(node):
        match statement:
            case ast.Assign(value=ast.Tuple([_, _, *_])):
                statement.value = ast.Name(ast.unparse(statement.value)[1:-1])
    return ast.unparse(ast.fix_missing_locations(node))
