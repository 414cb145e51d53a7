"""Binding of a recursive call's arguments to the parameters of its callee."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fishcps.analysis.ast_utils import get_parameter_defaults
from fishcps.rewrite.compiler import ArgumentBinder
from fishcps.rewrite.derive.function_info import FunctionInfo


def bind_arguments(call: Any, is_invariant: Callable[[ast.expr], bool]) -> None:
    """Give `call` one positional argument for each parameter, without changing their effects.

    If that cannot be done now, the derived code calls a binder: a function with the callee's
    signature that returns its parameters. Python then binds them, and reports any mistake.
    """
    callee: FunctionInfo = call.recursive_callee
    arguments = _bind_statically(call, callee, is_invariant)
    if arguments is None:
        callee.binder_name = callee.program.names.get_or_create(callee, f"{callee.name}_arguments")
        bound = ast.Call(ast.Name(callee.binder_name), call.args, call.keywords)
        arguments = [bound if len(callee.parameters) == 1 else ast.Starred(bound)]
    call.args, call.keywords = arguments, []


def _bind_statically(
    call: ast.Call, callee: FunctionInfo, is_invariant: Callable[[ast.expr], bool]
) -> list[ast.expr] | None:
    signature, has_star = callee.node.args, any(isinstance(arg, ast.Starred) for arg in call.args)
    is_positional = len(call.args) == len(signature.args) == len(callee.parameters)
    if is_positional and not has_star and not call.keywords:  # the usual case needs no compilation
        return call.args
    try:
        values = ArgumentBinder(callee.fn, signature).bind_call(call, get_literal_defaults(callee))
    except TypeError:  # an invalid call, which must fail only when it is reached
        return None
    if values is None:
        return None
    # `values` is in the order of evaluation, in which only invariant arguments may move.
    evaluated = [name for name, value in values.items() if not is_invariant(value)]
    is_in_order = evaluated == [name for name in callee.parameters if name in evaluated]
    return [values[name] for name in callee.parameters] if is_in_order else None


def get_literal_defaults(function: FunctionInfo) -> dict[str, ast.expr]:
    """Return the defaults of `function` that can be repeated at each call: immutable literals."""
    fn, literals, actual = function.defaults_source, {}, {}
    if fn:  # `inspect.signature` would evaluate the annotations
        names = fn.__code__.co_varnames[: fn.__code__.co_argcount]
        actual = dict(
            zip(names[::-1], (fn.__defaults__ or ())[::-1], strict=False),
            **(fn.__kwdefaults__ or {}),
        )
    for name, default in get_parameter_defaults(function.node.args).items():
        with suppress(ValueError, TypeError, KeyError):
            hash(value := ast.literal_eval(default))
            if not fn or (type(value) is type(actual[name]) and value == actual[name]):
                literals[name] = default
    return literals
