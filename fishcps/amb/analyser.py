"""The analyser: it checks each expression's syntax once, and builds its evaluator closure."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from typing import Any

from fishcps.amb import evaluator
from fishcps.amb.data import (
    NIL,
    AmbError,
    Pair,
    SourceForm,
    Symbol,
    format_short,
    is_eqv,
    unpack_list,
)
from fishcps.amb.evaluator import CallPart, Code
from fishcps.support.translation import format_message, mark_message

MAX_BINDINGS = 2_000  # in a let*, where each binding adds a scope that later lookups must search

SPECIAL_FORM_SYNTAX = {
    "quote": "(quote datum)",
    "if": "(if test consequent alternative)",
    "define": "(define name value) | (define (name parameter ...) body ...)",
    "lambda": "(lambda (parameter ...) body ...)",
    "begin": "(begin expression ...)",
    "cond": "(cond (test expression ...) ... (else expression ...))",
    "and": "(and expression ...)",
    "or": "(or expression ...)",
    "let": "(let ((name value) ...) body ...)",
    "let*": "(let* ((name value) ...) body ...)",
    "letrec": "(letrec ((name value) ...) body ...)",
    "set!": "(set! name value)",
    "permanent-set!": "(permanent-set! name value)",
    "amb": "(amb choice ...)",
    "ramb": "(ramb choice ...)",
    "if-fail": "(if-fail attempt fallback)",
}
_TEST_VALUE = "test value"  # a variable that no program can name, because it contains a space

Binding = tuple[str, Code]


def analyse(expression: Any, parent: SourceForm | None = None, binding_name: str = "") -> Code:
    """Return the closure that evaluates `expression`, which is a part of the form `parent`.

    `binding_name` is the variable that receives its value, if there is one.
    """
    if type(expression) is Symbol:
        return evaluator.variable(_validate_name(expression, parent), parent)
    if expression is NIL:
        message = format_message("() is not an expression. The empty list is written '().")
        raise AmbError(message, parent)
    if type(expression) is not SourceForm:
        return evaluator.constant(expression)
    expression.binding_name = binding_name
    parts, tail = unpack_list(expression)
    if tail is not NIL:
        raise AmbError(format_message("An expression cannot contain a dot."), expression)
    if type(parts[0]) is Symbol and parts[0] in SPECIAL_FORM_SYNTAX:
        return _analyse_special_form(expression, parts)
    return evaluator.call(expression, [_analyse_call_part(part, expression) for part in parts])


def analyse_sequence(expressions: list[Any], parent: SourceForm | None = None) -> Code:
    """Return the closure that evaluates `expressions` in order, and has the last one's value."""
    return _fold_right(evaluator.sequence, [analyse(x, parent) for x in expressions or [None]])


def _analyse_call_part(part: Any, form: SourceForm) -> CallPart:
    if type(part) is Symbol:
        return _validate_name(part, form)
    return part if type(part) is int else analyse(part, form)


def _analyse_special_form(form: SourceForm, parts: list[Any]) -> Code:
    match parts:
        case "quote", datum:
            return evaluator.constant(datum)
        case "if", test, consequent, *alternative if len(alternative) <= 1:
            return evaluator.conditional(
                analyse(test, form), analyse(consequent, form), analyse_sequence(alternative, form)
            )
        case "define", Symbol() as name, value:
            return evaluator.definition(*_analyse_binding(form, name, value))
        case "define", Pair(name, parameters), *body if body:
            code = _analyse_lambda(form, name, parameters, body)
            return evaluator.definition(_validate_name(name, form), code)
        case "lambda", parameters, *body if body:
            return _analyse_lambda(form, form.binding_name or "lambda", parameters, body)
        case "begin", *body:
            return analyse_sequence(body, form)
        case "cond", *clauses if clauses:
            return _analyse_cond(form, clauses)
        case "and", *tests:
            conjoin = lambda a, b: evaluator.conditional(a, b, evaluator.constant(False))
            return _fold_right(conjoin, [analyse(test, form) for test in tests or [True]])
        case "or", *tests:
            disjoin = lambda a, b: evaluator.conditional(a, None, b)
            return _fold_right(disjoin, [analyse(test, form) for test in tests or [False]])
        case "let", Symbol() as name, specs, *body if body:
            bindings, code = _analyse_bindings(form, specs), analyse_sequence(body, form)
            return _create_let(form, bindings, code, _validate_name(name, form))
        case ("let" | "let*" | "letrec") as keyword, specs, *body if body:
            bindings, code = _analyse_bindings(form, specs), analyse_sequence(body, form)
            if keyword == "letrec":
                definitions = [evaluator.definition(*binding) for binding in bindings]
                bindings, code = [], _fold_right(evaluator.sequence, [*definitions, code])
            elif keyword == "let*" and len(bindings) > MAX_BINDINGS:
                template = mark_message("A let* can have at most {limit:,} bindings.")
                raise AmbError(format_message(template, limit=MAX_BINDINGS), form)
            while keyword == "let*" and len(bindings) > 1:
                code = _create_let(form, [bindings.pop()], code)
            return _create_let(form, bindings, code)
        case ("set!" | "permanent-set!") as keyword, name, value:
            is_permanent = keyword == "permanent-set!"
            return evaluator.assignment(*_analyse_binding(form, name, value), is_permanent, form)
        case ["amb" | "ramb", *_] | ["if-fail", _, _]:  # a fallback is a second choice
            return evaluator.amb(form, [analyse(x, form) for x in parts[1:]], parts[0] == "ramb")
    raise _create_syntax_error(form)


def _fold_right(combine: Callable[[Code, Code], Code], codes: list[Code]) -> Code:
    """Return combine(a, combine(b, c)) for the `codes` a, b, c. It does not recurse."""
    return reduce(lambda rest, first: combine(first, rest), reversed(codes))


def _analyse_cond(form: SourceForm, clauses: list[Any]) -> Code:
    code = evaluator.constant(None)
    for clause in reversed(clauses):
        match unpack_list(clause):
            case [Symbol("else"), *body], tail if body and tail is NIL and clause is clauses[-1]:
                code = analyse_sequence(body, form)
            case [test, Symbol("=>"), receiver], tail if tail is NIL:
                consequent = evaluator.call(clause, [analyse(receiver, form), _TEST_VALUE])
                code = evaluator.conditional(evaluator.variable(_TEST_VALUE), consequent, code)
                code = _create_let(clause, [(_TEST_VALUE, analyse(test, form))], code)
            case [test, *body], tail if tail is NIL and not is_eqv(test, Symbol("else")):
                code = evaluator.conditional(
                    analyse(test, form), analyse_sequence(body, form) if body else None, code
                )
            case _:
                raise _create_syntax_error(form)
    return code


def _analyse_lambda(form: SourceForm, name: str, parameters: Any, body: list[Any]) -> Code:
    required, rest = unpack_list(parameters)
    names = [_validate_name(x, form) for x in required + [rest] * (rest is not NIL)]
    return _create_procedure(form, name, names, rest is not NIL, analyse_sequence(body, form))


def _create_procedure(
    form: SourceForm, name: str, parameters: list[str], is_variadic: bool, body: Code
) -> Code:
    if len(set(parameters)) < len(parameters):
        ((duplicate, _),) = Counter(parameters).most_common(1)
        raise AmbError(format_message("The name {name} is bound twice.", name=duplicate), form)
    return evaluator.procedure(name, parameters, is_variadic, body)


def _create_let(form: SourceForm, bindings: list[Binding], body: Code, loop_name: str = "") -> Code:
    """Return a let as a call of a lambda. A named let binds that lambda to `loop_name`."""
    operator = _create_procedure(form, loop_name or "let", [x for x, _ in bindings], False, body)
    if loop_name:
        definition = evaluator.definition(loop_name, operator)
        operator = _create_let(
            form, [], evaluator.sequence(definition, evaluator.variable(loop_name))
        )
    return evaluator.call(form, [operator, *(code for _, code in bindings)])


def _analyse_bindings(form: SourceForm, specs: Any) -> list[Binding]:
    """Return the name and the closure for each (name value) in the list `specs`."""
    items, tail = unpack_list(specs)
    pairs = [unpack_list(item) for item in items]
    if tail is not NIL or any(len(pair) != 2 or end is not NIL for pair, end in pairs):
        raise _create_syntax_error(form)
    return [_analyse_binding(form, *pair) for pair, _ in pairs]


def _analyse_binding(form: SourceForm, name: Any, value: Any) -> Binding:
    return _validate_name(name, form), analyse(value, form, name)


def _validate_name(name: Any, form: SourceForm | None) -> str:
    """Return `name` as a str, if it is a symbol that a variable may have."""
    if type(name) is not Symbol:
        raise AmbError(format_message("{value} is not a name.", value=format_short(name)), form)
    if name in SPECIAL_FORM_SYNTAX:
        raise AmbError(format_message("{name} is a special form, not a name.", name=name), form)
    return str(name)  # dict lookup is fastest with an exact str


def _create_syntax_error(form: SourceForm) -> AmbError:
    syntax = SPECIAL_FORM_SYNTAX[form.car]
    message = format_message("The syntax of {name} is {syntax}.", name=form.car, syntax=syntax)
    return AmbError(message, form)
