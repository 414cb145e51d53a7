"""Generated wrappers around a callee: method dispatchers and cache lookups."""

import ast
from types import FunctionType
from typing import TYPE_CHECKING, Any

from fishcps.analysis.ast_utils import parse_template
from fishcps.analysis.call_graph import Callee
from fishcps.rewrite.derive.function_info import FunctionInfo

if TYPE_CHECKING:
    from fishcps.rewrite.derive.discovery import ProgramInfo


def create_cache_lookup(function: FunctionInfo) -> tuple[str, FunctionInfo]:
    """Return a name for a `runtime.Cache`, and a function that calls `function` on a miss.

    The new function takes over the name of `function`. It passes its arguments on unchanged,
    because `functools` gives `f(1)` and `f(n=1)` different keys.
    """
    name, names = function.name, function.program.names
    cache = names.create_unique(f"{function.name}_cache")
    function.name = names.create_unique(f"{function.name}_uncached")
    args, kwargs, hit, result = (names[role] for role in ("args", "kwargs", "hit", "result"))
    text = (
        f"def {name}(*{args}, **{kwargs}):\n"
        f" {hit} = {cache}.lookup({args}, {kwargs})\n"
        f" if {hit}: return {hit}[0]\n"
        f" {result} = {function.name}(*{args}, **{kwargs})\n"
        f" return {cache}.store({args}, {kwargs}, {result})"
    )
    return cache, _parse_function(function.program, function.fn, text, function.node, [function])


def redirect_method_call(program: ProgramInfo, call: Any, callees: list[Callee]) -> None:
    """Rewrite the `call` `x.f(y)` as `call_f(x.f, y)`.

    The dispatcher `call_f` calls the converted function if `x.f` turns out to be one of `callees`,
    and makes an ordinary call otherwise.
    """
    names, method, first = program.names, call.func, callees[0]
    parameters = program.sources[first.function].parameters[first.is_bound(method) :]
    keywords = [keyword.arg for keyword in call.keywords]
    given = [*parameters[: len(call.args)], *keywords]
    is_unpacked = None in keywords or any(isinstance(arg, ast.Starred) for arg in call.args)
    if is_unpacked or len(set(given)) < len(call.args) + len(keywords):
        arguments = f"*{names['args']}, **{names['kwargs']}"
        signature = f"/, {arguments}"
    else:
        signature = ", ".join(given)
        arguments = ", ".join([*given[: len(call.args)], *(f"{key}={key}" for key in keywords)])
        call.args, call.keywords = [*call.args, *(keyword.value for keyword in call.keywords)], []
    key = (arguments, *callees, *(callee.is_bound(method) for callee in callees))
    if key not in program.wrappers:
        name, actual = names.create_unique(f"call_{method.attr.strip('_')}"), names["method"]
        text = f"def {name}({actual}, {signature}):\n"
        targets = [program.get_call_target(callee) for callee in callees]
        for callee, target in zip(callees, targets, strict=True):
            constant = _add_method_constant(program, callee)
            test, receiver = f"{actual} is {constant}", ""
            if callee.is_bound(method):
                test, receiver = (
                    f"{names['is_bound']}({actual}, {constant})",
                    f"{actual}.__self__, ",
                )
            text += f" if {test}: return {target.name}({receiver}{arguments})\n"
        text += f" return {actual}({arguments})"
        program.wrappers[key] = _parse_function(program, program.fn, text, method, targets)
        program.functions.append(program.wrappers[key])
    call.args.insert(0, method)
    call.func = ast.copy_location(ast.Name(program.wrappers[key].name), method)
    call.func.callee = program.wrappers[key]


def _add_method_constant(program: ProgramInfo, method: Callee) -> str:
    """Return a name for `method` as it is now, since its class may replace it later."""
    class_path = get_class_path(method.function)
    owner = class_path if class_path.endswith(f".{method.owner}") else method.owner
    text = f"{owner}.{method.name}" + (".__func__" if method.kind is classmethod else "")
    return program.add_constant(
        f"{method.owner.strip('_')}_{method.name.strip('_')}".upper(), text, method.value
    )


def get_class_path(fn: FunctionType) -> str:
    """Return the dotted name of the class that defines `fn`, such as `Outer.Inner`."""
    return fn.__code__.co_qualname.rpartition("<locals>.")[2].rpartition(".")[0]


def _parse_function(
    program: ProgramInfo, fn: FunctionType, text: str, location: Any, callees: list[FunctionInfo]
) -> FunctionInfo:
    """Return the function that `text` defines, with its references to `callees` linked."""
    function = FunctionInfo(program, fn, parse_template(text, location)[0])
    function.is_generated, by_name = True, {callee.name: callee for callee in callees}
    for node in ast.walk(function.node):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in by_name:
            node.func.callee = by_name[node.func.id]  # type: ignore[attr-defined]
    return function
