"""The evaluator: for each kind of expression, a function that returns the closure that runs it.

Those functions have the same names as in lesson 11. Three kinds of closure pass control:

    code(env, succeed, fail)    evaluates an expression
    succeed(value, fail)        continues with its value
    fail()                      backtracks to the latest choice point that has an untried choice

None of them calls another. Each returns the next call, and the trampoline makes it.

A failure continuation is written `partial(f, x, fail)`. Unlike `lambda: f(x, fail)`, it can be
inspected, so the search view can list the pending ones.
"""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from math import inf
from random import sample
from typing import Any

from fishcps.amb.budget import charge_steps
from fishcps.amb.data import (
    AmbError,
    CompoundProcedure,
    Primitive,
    Procedure,
    SourceForm,
    Symbol,
    build_list,
    format_short,
)
from fishcps.support.translation import format_message, format_plural
from fishcps.trampoline import Bounce

Env = dict[str | None, Any]  # the key None holds the enclosing environment
Fail = Callable[[], Bounce]
Succeed = Callable[[Any, Fail], Bounce]
Code = Callable[[Env, Succeed, Fail], Bounce]
CallPart = Code | str | int  # a variable or an integer cannot fail, so it needs no continuation

OK = Symbol("ok")
MAX_UNDO_SEARCH_DEPTH = 16


# Expressions that pass `fail` on unchanged.


def constant(value: Any) -> Code:
    return lambda env, succeed, fail: (succeed, (value, fail))


def variable(name: str, parent: SourceForm | None = None) -> Code:
    return lambda env, succeed, fail: (succeed, (find_scope(name, env, parent)[name], fail))


def procedure(name: str, parameters: list[str], is_variadic: bool, body: Code) -> Code:
    min_args, max_args = len(parameters) - is_variadic, inf if is_variadic else len(parameters)
    create = partial(CompoundProcedure, name, min_args, max_args, parameters, body)
    return lambda env, succeed, fail: (succeed, (create(env), fail))


def sequence(first: Code, second: Code) -> Code:
    def code(env: Env, succeed: Succeed, fail: Fail) -> Bounce:
        return first, (env, lambda _, fail: (second, (env, succeed, fail)), fail)

    return code


def conditional(test: Code, yes: Code | None, no: Code) -> Code:
    """Return the code of an `if`. If `yes` is None, a true `test` is the value, as in `or`."""

    def code(env: Env, succeed: Succeed, fail: Fail) -> Bounce:
        def select_branch(value: Any, fail: Fail) -> Bounce:
            branch = no if value is False else yes
            return (branch, (env, succeed, fail)) if branch else (succeed, (value, fail))

        return test, (env, select_branch, fail)

    return code


def definition(name: str, expression: Code) -> Code:
    def code(env: Env, succeed: Succeed, fail: Fail) -> Bounce:
        def bind_name(value: Any, fail: Fail) -> Bounce:
            env[name] = value
            return succeed, (OK, fail)

        return expression, (env, bind_name, fail)

    return code


def call(form: SourceForm, parts: list[CallPart]) -> Code:
    return lambda env, succeed, fail: evaluate_parts(form, parts, 0, None, env, succeed, fail)


def evaluate_parts(
    form: SourceForm,
    parts: list[Any],
    index: int,
    values: Any,
    env: Env,
    succeed: Succeed,
    fail: Fail,
) -> Bounce:
    """Evaluate `parts[index:]` from left to right, and then make the call.

    `values` holds the earlier results as nested tuples, newest first. It must be immutable,
    because a continuation can be resumed more than once.
    """
    while index < len(parts):
        part = parts[index]
        index += 1
        if type(part) is str:
            values = find_scope(part, env, form)[part], values
        elif type(part) is int:
            values = part, values
        else:
            resume = create_part_continuation(form, parts, index, values, env, succeed)
            return part, (env, resume, fail)
    args = []
    while values:
        value, values = values
        args.append(value)
    args.pop()  # the operator, which is now `value`
    args.reverse()
    return apply(form, value, args, succeed, fail)


def create_part_continuation(
    form: SourceForm, parts: list[CallPart], index: int, values: Any, env: Env, succeed: Succeed
) -> Succeed:
    return lambda value, fail: evaluate_parts(
        form, parts, index, (value, values), env, succeed, fail
    )


def apply(form: SourceForm, operator: Any, args: list[Any], succeed: Succeed, fail: Fail) -> Bounce:
    """Call `operator` with `args`. A body gets the caller's `succeed`, for proper tail calls."""
    charge_steps(1)
    if type(operator) is not Primitive and type(operator) is not CompoundProcedure:
        message = format_message("{value} is not a procedure.", value=format_short(operator))
        raise AmbError(message, form, operator=operator)
    if not operator.min_args <= len(args) <= operator.max_args:
        raise AmbError(format_arity_error(operator, len(args)), form)
    if type(operator) is CompoundProcedure:
        if operator.max_args is inf:
            args[operator.min_args :] = [build_list(args[operator.min_args :])]
        env: Env = dict(zip(operator.parameters, args))  # noqa: B905, the count is checked above
        env[None] = operator.env
        return operator.body, (env, succeed, fail)
    try:
        if operator.takes_continuations:
            return operator.function(form, succeed, fail, *args)  # type: ignore[no-any-return]
        return succeed, (operator.function(*args), fail)
    except AmbError as error:
        raise AmbError(str(error), form) from None


def call_cc(form: SourceForm, succeed: Succeed, fail: Fail, receiver: Any) -> Bounce:
    """Call `receiver` with `succeed`, as a procedure that discards its caller's continuation."""
    resume = lambda form, discarded, fail, value=None: (succeed, (value, fail))
    return apply, (form, receiver, [Primitive("continuation", 0, 1, resume, True)], succeed, fail)


# Expressions that backtrack: they create failure continuations.


def amb(form: SourceForm, choices: list[Code], is_shuffled: bool = False) -> Code:
    def code(env: Env, succeed: Succeed, fail: Fail) -> Bounce:
        order = sample(choices, len(choices)) if is_shuffled else choices
        return try_choice, (form, order, 0, env, succeed, fail)

    return code


def try_choice(
    form: SourceForm, choices: list[Code], index: int, env: Env, succeed: Succeed, fail: Fail
) -> Bounce:
    """Evaluate `choices[index]`. After a failure, the next choice gets the same `succeed`."""
    charge_steps(1)
    if index + 1 < len(choices):
        fail = partial(try_choice, form, choices, index + 1, env, succeed, fail)
    return (choices[index], (env, succeed, fail)) if choices else (fail, ())


def assignment(name: str, expression: Code, is_permanent: bool, parent: SourceForm) -> Code:
    def code(env: Env, succeed: Succeed, fail: Fail) -> Bounce:
        def assign_value(value: Any, fail: Fail) -> Bounce:
            scope = find_scope(name, env, parent)
            return assign_variable, (scope, name, value, is_permanent, succeed, fail)

        return expression, (env, assign_value, fail)

    return code


def assign_variable(
    env: Env, name: str, value: Any, is_permanent: bool, succeed: Succeed, fail: Fail
) -> Bounce:
    if not is_permanent and not find_pending_undo(fail, env, name):
        fail = partial(undo_assignment, env, name, env[name], fail)
    env[name] = value
    return succeed, (OK, fail)


def undo_assignment(env: Env, name: str, old_value: Any, fail: Fail) -> Bounce:
    env[name] = old_value
    return fail, ()


def find_pending_undo(fail: Any, env: Env, name: str) -> Any:
    """Return the continuation in `fail` that restores `env[name]` before any retry, or None.

    One undo is enough between two choices, so a loop that assigns does not accumulate them.
    """
    for _ in range(MAX_UNDO_SEARCH_DEPTH):
        if getattr(fail, "func", None) is not undo_assignment:
            return None
        if fail.args[0] is env and fail.args[1] == name:
            return fail
        fail = fail.args[-1]


# Variable lookup and errors.


def find_scope(name: str, env: Env, form: SourceForm | None = None) -> Env:
    """Return the innermost environment of `env` that binds `name`, which occurs in `form`."""
    scope = env
    while name not in scope:
        scope = scope[None]
        if scope is None:
            raise AmbError(format_unbound_name_error(name, env), form, unbound_name=name)
    return scope


def format_unbound_name_error(name: str, env: Env) -> str:
    if name == "try-again":
        return format_message("Put try-again on its own line in a %%amb cell. In Python, use next.")
    bound_names: list[str] = []
    while env is not None:
        bound_names += filter(None, env)
        env = env[None]
    for similar in get_close_matches(name, bound_names, 1, 0.8):
        return format_message(
            "The name {name} is unbound. Did you mean {similar}?", name=name, similar=similar
        )
    return format_message("The name {name} is unbound.", name=name)


def format_arity_error(operator: Procedure, given: int) -> str:
    fields = {"name": operator.name, "given": given}
    if operator.min_args == operator.max_args:
        return format_plural(
            "{name} takes {count} argument but was given {given}.",
            "{name} takes {count} arguments but was given {given}.",
            operator.min_args,
            **fields,
        )
    if given < operator.min_args:
        return format_plural(
            "{name} takes at least {count} argument but was given {given}.",
            "{name} takes at least {count} arguments but was given {given}.",
            operator.min_args,
            **fields,
        )
    return format_plural(
        "{name} takes at most {count} argument but was given {given}.",
        "{name} takes at most {count} arguments but was given {given}.",
        int(operator.max_args),
        **fields,
    )
