"""The procedures that are implemented in Python. Those that traverse a list charge steps for it."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from itertools import product
from math import inf
from types import SimpleNamespace
from typing import Any

from fishcps.amb.arithmetic import ARITHMETIC_PRIMITIVES, NOT_A_NUMBER
from fishcps.amb.budget import charge_steps
from fishcps.amb.data import (
    NIL,
    NUMBER_TYPES,
    AmbError,
    Pair,
    Primitive,
    Procedure,
    SourceForm,
    Symbol,
    build_list,
    format_short,
    is_equal,
    is_eqv,
    unpack_list,
    validate_value,
    write,
)
from fishcps.amb.evaluator import Fail, Succeed, apply, call_cc
from fishcps.support.translation import format_message, mark_message
from fishcps.trampoline import Bounce

_NOT_A_LIST = mark_message("{value} is not a list.")
_LIST_TOO_SHORT = mark_message("The list {value} is too short.")

output_state = SimpleNamespace(is_mid_line=False)  # whether the last output lacked a newline


def _get_list_items(value: Any) -> list[Any]:
    items, tail = unpack_list(value)
    validate_value(value, tail is NIL, _NOT_A_LIST)
    return items


def _validate_string(value: Any) -> Any:
    validate_value(value, type(value) is str, mark_message("{value} is not a string."))
    charge_steps(len(value) // 16)
    return value


def _apply_car_cdr(path: str, value: Any) -> Any:
    """Take the car of `value` for each "a" in `path`, and the cdr for each "d". cadr is "da"."""
    for letter in path:
        if not isinstance(value, Pair):
            raise AmbError(format_message("{value} is not a pair.", value=format_short(value)))
        value = value.car if letter == "a" else value.cdr
    return value


def _append_lists(*lists: Any) -> Any:
    items = [item for value in lists[:-1] for item in _get_list_items(value)]
    return build_list(items, lists[-1]) if lists else NIL


def _get_list_tail(items: Any, index: Any) -> Any:
    validate_value(
        index, type(index) is int and index >= 0, mark_message("{value} is not an index.")
    )
    tail = items
    for _ in range(index):
        validate_value(items, isinstance(tail, Pair), _LIST_TOO_SHORT)
        tail = tail.cdr
    charge_steps(index // 4)
    return tail


def _get_list_item(items: Any, index: Any) -> Any:
    validate_value(items, isinstance(tail := _get_list_tail(items, index), Pair), _LIST_TOO_SHORT)
    return tail.car


def _find_member(is_match: Callable[[Any, Any], bool], target: Any, items: Any) -> Any:
    tail, index = items, 0
    while isinstance(tail, Pair) and not is_match(target, tail.car):
        tail, index = tail.cdr, index + 1
    charge_steps(index // 2)
    return tail is not NIL and validate_value(tail, isinstance(tail, Pair), _NOT_A_LIST)


def _find_association(is_match: Callable[[Any, Any], bool], key: Any, entries: Any) -> Any:
    tail = _find_member(lambda key, entry: is_match(key, _apply_car_cdr("a", entry)), key, entries)
    return tail and tail.car


def _print_text(text: str) -> None:
    charge_steps(25 + 4 * len(text))  # expensive, so that a loop cannot flood the notebook
    print(text, end="")
    output_state.is_mid_line = text[-1] != "\n" if text else output_state.is_mid_line


def _raise_error(message: Any, *irritants: Any) -> None:
    parts = [format_short(message, 200, quoted=False), *map(format_short, irritants[:10])]
    raise AmbError(" ".join(parts))


def _apply_to_list(
    form: SourceForm, succeed: Succeed, fail: Fail, operator: Any, *args: Any
) -> Bounce:
    all_args = [*args[:-1], *_get_list_items(args[-1])]
    charge_steps(len(all_args))
    return apply, (form, operator, all_args, succeed, fail)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "cons": Pair,
    **{
        f"c{''.join(letters)}r": partial(_apply_car_cdr, "".join(reversed(letters)))
        for length in range(1, 5)
        for letters in product("ad", repeat=length)
    },
    "list": lambda *items: build_list(items),
    "length": lambda items: len(_get_list_items(items)),
    "append": _append_lists,
    "reverse": lambda items: build_list(_get_list_items(items)[::-1]),
    "list-ref": _get_list_item,
    "list-tail": _get_list_tail,
    "memq": partial(_find_member, is_eqv),
    "memv": partial(_find_member, is_eqv),
    "member": partial(_find_member, is_equal),
    "assq": partial(_find_association, is_eqv),
    "assv": partial(_find_association, is_eqv),
    "assoc": partial(_find_association, is_equal),
    "eq?": is_eqv,
    "eqv?": is_eqv,
    "equal?": is_equal,
    "not": lambda x: x is False,
    "null?": lambda x: x is NIL,
    "pair?": lambda x: isinstance(x, Pair),
    "list?": lambda x: unpack_list(x)[1] is NIL,
    "boolean?": lambda x: type(x) is bool,
    "symbol?": lambda x: type(x) is Symbol,
    "string?": lambda x: type(x) is str,
    "procedure?": lambda x: isinstance(x, Procedure),
    "string=?": lambda a, b: _validate_string(a) == _validate_string(b),
    "string-length": lambda text: len(_validate_string(text)),
    "string-append": lambda *texts: "".join(map(_validate_string, texts)),
    "string->symbol": lambda text: Symbol(_validate_string(text)),
    "symbol->string": lambda x: _validate_string(
        str(validate_value(x, type(x) is Symbol, mark_message("{value} is not a symbol.")))
    ),
    "number->string": lambda x: _validate_string(
        write(validate_value(x, type(x) in NUMBER_TYPES, NOT_A_NUMBER))
    ),
    "display": lambda x: _print_text(write(x, quoted=False)),
    "write": lambda x: _print_text(write(x)),
    "newline": lambda: _print_text("\n"),
    "error": _raise_error,
}


def _create_primitive(name: str, function: Callable[..., Any]) -> Primitive:
    parameters = signature(function).parameters.values()
    min_args = sum(parameter.kind is not parameter.VAR_POSITIONAL for parameter in parameters)
    return Primitive(name, min_args, min_args if min_args == len(parameters) else inf, function)


PRIMITIVES = [
    *ARITHMETIC_PRIMITIVES,
    *(_create_primitive(name, function) for name, function in _FUNCTIONS.items()),
    Primitive("apply", 2, inf, _apply_to_list, takes_continuations=True),
    Primitive("call/cc", 1, 1, call_cc, takes_continuations=True),
    Primitive("call-with-current-continuation", 1, 1, call_cc, takes_continuations=True),
]
