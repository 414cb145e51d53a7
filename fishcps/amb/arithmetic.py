"""Scheme's arithmetic. Results are exact unless an operand is a float. Large numbers cost steps."""

import math
import operator
import random
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from typing import Any

from fishcps.amb.budget import charge_steps
from fishcps.amb.data import (
    MAX_DIGITS,
    NUMBER_TYPES,
    AmbError,
    Primitive,
    format_short,
    normalize_number,
    validate_value,
)
from fishcps.support.translation import format_message, mark_message
from fishcps.support.validation import MAX_BITS

Operation = Callable[..., Any]

NOT_A_NUMBER = mark_message("{value} is not a number.")
_NOT_AN_INTEGER = mark_message("{value} is not an integer.")
_ERROR_TEMPLATES: dict[type, str] = {
    ZeroDivisionError: mark_message("This is a division by zero."),
    OverflowError: mark_message("A number is too large for a float."),
    ValueError: mark_message("There is no result for {arguments}."),
}
_SMALL_INTEGER_LIMIT = 1 << 60


def is_integer(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _count_bits(number: Any) -> int:
    if type(number) not in NUMBER_TYPES:
        raise AmbError(format_message(NOT_A_NUMBER, value=format_short(number)))
    return (
        64 if type(number) is float else max(abs(number.numerator), number.denominator).bit_length()
    )


def _check_result_size(bit_count: float) -> None:
    if bit_count > MAX_BITS:
        raise AmbError(
            format_message("The result would have more than {limit:,} digits.", limit=MAX_DIGITS)
        )


def _add_checks(operation: Operation) -> Operation:
    """Wrap `operation` to validate its operands and result, and to charge for their size."""

    def call_checked(*args: Any) -> Any:
        charge_steps(2 * math.prod(1 + _count_bits(x) // 1000 for x in args))
        try:
            result = normalize_number(operation(*args))
        except (ZeroDivisionError, OverflowError, ValueError) as error:
            arguments = ", ".join(map(format_short, args))
            message = format_message(_ERROR_TEMPLATES[type(error)], arguments=arguments)
            raise AmbError(message) from None
        if type(result) is not bool:
            _check_result_size(_count_bits(result))
        return result

    return call_checked


def _add_fast_path(operation: Operation) -> Operation:
    """Wrap `operation` as _add_checks does, but skip the checks for two small integers."""
    call_checked, limit = _add_checks(operation), _SMALL_INTEGER_LIMIT
    return lambda a, b: (
        operation(a, b)
        if type(a) is int is type(b) and -limit < a < limit and -limit < b < limit
        else call_checked(a, b)
    )


def _create_fold(operation: Operation, identity: int | None = None) -> Operation:
    """Return a variadic `operation`: (- a b c) is a - b - c, and (- a) is `identity` - a."""

    def fold_operands(result: Any = identity, *others: Any) -> Any:
        for operand in others:
            result = operation(result, operand)
        return result if others else operation(result if identity is None else identity, result)

    return fold_operands


def _create_comparison(operation: Operation) -> Operation:
    """Return a variadic `operation`: (< a b c) is a < b < c. Every operand is validated."""
    compare = _add_fast_path(operation)
    return lambda a, b, *others: (
        all([compare(x, y) for x, y in pairwise((a, b, *others))]) if others else compare(a, b)
    )


def _propagate_inexactness(operation: Operation) -> Operation:
    """Wrap `operation` as _add_checks does, and return a float if any operand is a float."""
    return _add_checks(
        lambda *args: float(operation(*args)) if float in map(type, args) else operation(*args)
    )


def _require_integers(operation: Operation) -> Operation:
    """Wrap `operation` as _add_checks does, for integer operands. 4.0 counts as an integer."""

    def call_with_integers(*args: Any) -> Any:
        result = operation(*[int(validate_value(x, is_integer(x), _NOT_AN_INTEGER)) for x in args])
        return float(result) if type(result) is int and float in map(type, args) else result

    return _add_checks(call_with_integers)


def _divide_exactly(a: Any, b: Any) -> Any:
    return a / b if float in (type(a), type(b)) else Fraction(a) / b


def _divide_toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _compute_sqrt(number: Any) -> Any:
    if type(number) is not float:
        charge_steps((_count_bits(number) // 1000) ** 2)
        root = Fraction(math.isqrt(number.numerator), math.isqrt(number.denominator))
        if root * root == number:
            return root
    return math.sqrt(number)


def _compute_power(base: Any, exponent: Any) -> Any:
    if type(base) is float or type(exponent) is not int:
        return math.pow(base, exponent)
    base_bits = math.log2(max(abs(base.numerator), base.denominator))
    _check_result_size(bit_count := base_bits * min(abs(exponent), _SMALL_INTEGER_LIMIT))
    charge_steps(int(bit_count / 1000) ** 2 + _count_bits(exponent) // 10)
    return Fraction(base) ** exponent


def _draw_random_number(limit: Any) -> Any:
    return random.randrange(limit) if type(limit) is int else random.random() * limit


_OPERATIONS_BY_ARITY: dict[tuple[int, float], dict[str, Operation]] = {
    (0, math.inf): {
        "+": _create_fold(_add_fast_path(operator.add), 0),
        "*": _create_fold(_add_fast_path(operator.mul), 1),
        "gcd": _create_fold(_require_integers(math.gcd), 0),
        "lcm": _create_fold(_require_integers(math.lcm), 1),
    },
    (1, math.inf): {
        "-": _create_fold(_add_fast_path(operator.sub), 0),
        "/": _create_fold(_add_checks(_divide_exactly), 1),
        "min": _create_fold(_propagate_inexactness(min)),
        "max": _create_fold(_propagate_inexactness(max)),
    },
    (2, math.inf): {
        "=": _create_comparison(operator.eq),
        "<": _create_comparison(operator.lt),
        ">": _create_comparison(operator.gt),
        "<=": _create_comparison(operator.le),
        ">=": _create_comparison(operator.ge),
    },
    (2, 2): {
        "quotient": _require_integers(_divide_toward_zero),
        "remainder": _require_integers(lambda a, b: a - b * _divide_toward_zero(a, b)),
        "modulo": _require_integers(operator.mod),
        "expt": _add_checks(_compute_power),
    },
    (1, 1): {
        "sqrt": _add_checks(_compute_sqrt),
        "abs": _add_checks(abs),
        "random": _add_checks(_draw_random_number),
        "exact->inexact": _add_checks(float),
        "inexact->exact": _add_checks(Fraction),
        "even?": _require_integers(lambda n: n % 2 == 0),
        "odd?": _require_integers(lambda n: n % 2 == 1),
        "zero?": _add_checks(lambda x: x == 0),
        "positive?": _add_checks(lambda x: x > 0),
        "negative?": _add_checks(lambda x: x < 0),
        "number?": lambda x: type(x) in NUMBER_TYPES,
        "integer?": is_integer,
        "floor": _propagate_inexactness(math.floor),
        "ceiling": _propagate_inexactness(math.ceil),
        "round": _propagate_inexactness(round),
        "truncate": _propagate_inexactness(math.trunc),
        **{name: _add_checks(getattr(math, name)) for name in ("exp", "log", "sin", "cos", "atan")},
    },
}
ARITHMETIC_PRIMITIVES = [
    Primitive(name, *arity, operation)
    for arity, operations in _OPERATIONS_BY_ARITY.items()
    for name, operation in operations.items()
]
