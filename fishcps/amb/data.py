"""Scheme's values and errors, with equality and printing. No function here recurses on a list.

Numbers are int, Fraction and float. Booleans and strings are Python's. None is the unspecified
value, which (newline) returns.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import isfinite, log10
from typing import Any, final

from fishcps.amb.budget import charge_steps
from fishcps.support.translation import format_message, mark_message
from fishcps.support.validation import MAX_BITS

NUMBER_TYPES = (int, Fraction, float)
MAX_DIGITS = int(MAX_BITS * log10(2))  # of an exact number
MAX_CHARACTERS = 10_000_000  # in the written form of one value


class AmbError(Exception):
    """An error in a Scheme program. The message begins with the location of `form`, if given.

    `details` lets a caller identify some errors without parsing the message. It has the key
    "unbound_name" for an unbound name, or "operator" for a call of a value that is no procedure.
    """

    def __init__(self, message: str, form: SourceForm | None = None, **details: Any) -> None:
        if form:
            fields = {"line": form.line, "expression": format_short(form), "message": message}
            message = format_message(form.origin.error_template, **fields)
        super().__init__(message)
        self.details = details


@dataclass
class SourceOrigin:
    """Shared by all the forms of one text. It says how errors describe their location."""

    error_template: str = mark_message("Line {line}, in {expression}: {message}")


class Symbol(str):
    """A Scheme symbol."""

    __slots__ = ()


class SchemeList:
    """The base class of pairs, and the class of NIL. It is iterable, and prints as Scheme."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(unpack_list(self)[0])

    def __repr__(self) -> str:
        return format_short(self, 10_000)


NIL = SchemeList()
QUOTE = Symbol("quote")


@dataclass(slots=True, eq=False, repr=False)
class Pair(SchemeList):
    car: Any
    cdr: Any

    def __eq__(self, other: object) -> bool:
        return is_equal(self, other)


@dataclass(slots=True, eq=False, repr=False)
class SourceForm(Pair):
    """A list in a program's text, with its location."""

    line: int
    origin: SourceOrigin
    binding_name: str = ""  # the variable that receives its value, for messages and the view


@dataclass(slots=True, eq=False, repr=False)
class Procedure:
    """The base class of compound and primitive procedures."""

    name: str
    min_args: int
    max_args: float

    def __repr__(self) -> str:
        return f"#<procedure {self.name}>"


@final
@dataclass(slots=True, eq=False, repr=False)
class CompoundProcedure(Procedure):
    """The value of a lambda. If `max_args` is infinite, the last parameter is a rest parameter."""

    parameters: list[str]
    body: Callable[..., Any]
    env: Any


@final
@dataclass(slots=True, eq=False, repr=False)
class Primitive(Procedure):
    """A procedure that is implemented in Python."""

    function: Callable[..., Any]
    takes_continuations: bool = False


def normalize_number(number: Any) -> Any:
    """Return `number`, as an int if it is a Fraction whose denominator is 1."""
    return number.numerator if type(number) is Fraction and number.denominator == 1 else number


def build_list(items: Sequence[Any], tail: Any = NIL) -> Any:
    """Return a chain of pairs that holds `items`, and whose last cdr is `tail`."""
    charge_steps(len(items))
    for item in reversed(items):
        tail = Pair(item, tail)
    return tail


def unpack_list(chain: Any) -> tuple[list[Any], Any]:
    """Return the items of `chain` and its last cdr, which is NIL for a proper list."""
    items = []
    while isinstance(chain, Pair):
        items.append(chain.car)
        chain = chain.cdr
    charge_steps(len(items) // 8)
    return items, chain


def is_eqv(a: Any, b: Any) -> bool:
    """Implement eqv?: `a` and `b` are one object, or equal symbols or numbers of one type."""
    return a is b or (type(a) is type(b) and type(a) in (Symbol, *NUMBER_TYPES) and a == b)


def is_equal(a: Any, b: Any) -> bool:
    """Implement equal?: `a` and `b` have the same structure and contents."""
    if type(a) is int:  # fast path
        return type(b) is int and a == b
    stack, visited = [(a, b)], set()
    while stack:
        a, b = stack.pop()
        if isinstance(a, Pair) and isinstance(b, Pair):
            charge_steps(1)
            if isinstance(a.car, Pair):  # shared structure is compared only once
                if (id(a), id(b)) in visited:
                    continue
                visited.add((id(a), id(b)))
            stack += (a.cdr, b.cdr), (a.car, b.car)
        elif type(a) is type(b) is str:
            charge_steps(len(a) // 10_000)
            if a != b:
                return False
        elif not is_eqv(a, b):
            return False
    return True


def write(value: Any, *, quoted: bool = True) -> str:
    """Return `value` as Scheme prints it. Strings are in quotation marks if `quoted` is true."""
    text = format_short(value, MAX_CHARACTERS + 1, quoted, abbreviate_quote=False)
    if len(text) > MAX_CHARACTERS:
        raise AmbError(
            format_message(
                "The written value would have more than {limit:,} characters.", limit=MAX_CHARACTERS
            )
        )
    return text


def format_short(
    value: Any, width: int = 60, quoted: bool = True, abbreviate_quote: bool = True
) -> str:
    """Return `value` truncated to `width` characters. With `abbreviate_quote`, (quote x) is 'x."""
    tokens, length = [], 0
    for token in _iter_output_tokens(value, quoted, abbreviate_quote):
        tokens.append(token)
        if (length := length + len(token)) > width:
            return "".join(tokens)[: width - 1] + "…"
    return "".join(tokens)


def _iter_output_tokens(value: Any, quoted: bool, abbreviate_quote: bool) -> Iterator[str]:
    tails = []  # the unprinted part of each open list
    while True:
        while isinstance(value, Pair):
            is_two_items = isinstance(value.cdr, Pair) and value.cdr.cdr is NIL
            if is_two_items and abbreviate_quote and is_eqv(value.car, QUOTE):
                yield "'"
                value = value.cdr.car
            else:
                yield "("
                tails.append(value.cdr)
                value = value.car
        yield value if type(value) is Symbol else _format_atom(value, quoted)
        while tails and not isinstance(tails[-1], Pair):
            yield ")" if (end := tails.pop()) is NIL else f" . {_format_atom(end, quoted)})"
        if not tails:
            return
        yield " "
        value, tails[-1] = tails[-1].car, tails[-1].cdr


_STRING_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\r"})


def _format_atom(value: Any, quoted: bool) -> str:
    match value:
        case bool():
            return "#t" if value else "#f"
        case int():
            charge_steps((value.bit_length() // 1000) ** 2)
            return str(Decimal(value))  # str(value) refuses more than 4,300 digits
        case Symbol() | Procedure():
            return str(value)
        case str():
            charge_steps(len(value) // 100)
            return f'"{value.translate(_STRING_ESCAPES)}"' if quoted else value
        case Fraction(numerator=numerator, denominator=denominator):
            return f"{_format_atom(numerator, quoted)}/{_format_atom(denominator, quoted)}"
        case float() if isfinite(value):
            digits, _, exponent = repr(value).partition("e")
            return digits + ".0" * ("." not in digits) + (exponent and f"e{int(exponent)}")
        case float():
            return f"{value:+}.0"
        case SchemeList():
            return "()"
        case None:
            return "#<unspecified>"
    raise TypeError(
        format_message(
            "write takes one Scheme value, but was given a Python {type}.",
            type=type(value).__name__,
        )
    )


def validate_value(value: Any, is_valid: bool, error_template: str) -> Any:
    """Return `value` if `is_valid`. Otherwise raise AmbError, with `value` in `error_template`."""
    if not is_valid:
        raise AmbError(format_message(error_template, value=format_short(value)))
    return value
