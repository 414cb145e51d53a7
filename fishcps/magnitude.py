"""The size of B when f is x + 1: closed forms, exact values, and the Fish number's last digits.

sympy is slow to import, so only the functions that do algebra import it.
"""

from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from functools import cache
from importlib import import_module
from typing import Any

from fishcps.support.text import format_integer
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_natural_number

MAX_N_BY_M = {3: 1_000_000, 4: 2, 5: 0}  # for m >= 3, the largest n for which B(m, n) is computed
MAX_DIGITS = 2_000  # the largest k that last_digits accepts


def closed_form(m: int) -> Any:
    """Return B(m, n) as a sympy formula in n, for `m` up to 3."""
    from sympy import Function, Symbol, rsolve

    m, n = _validate_formula_row(m), Symbol("n")
    if m == 0:
        return n + 1
    previous_row, b = closed_form(m - 1), Function("b")
    initial_value = {b(0): previous_row.subs(n, 1)}  # B(m, 0) = B(m-1, 1)
    recurrence = b(n + 1) - previous_row.subs(n, b(n))  # B(m, n+1) = B(m-1, B(m, n))
    return rsolve(recurrence, b(n), initial_value)


def call_count(m: int) -> Any:
    """Return the number of calls that B(m, n) makes, as a sympy formula in n, for `m` up to 3."""
    from sympy import Dummy, Integer, Symbol, expand, summation

    m, n, i = _validate_formula_row(m), Symbol("n"), Dummy("i")
    if m == 0:
        return Integer(1)
    previous_row = call_count(m - 1)
    base_count = 1 + previous_row.subs(n, 1)  # B(m, 0) is one call, and then B(m-1, 1)
    # B(m, i+1) makes one call more than B(m, i), and then the calls of B(m-1, B(m, i)).
    increment = 1 + previous_row.subs(n, closed_form(m).subs(n, i))
    return expand(base_count + summation(expand(increment), (i, 0, n - 1)))


def ackermann(m: int, n: int) -> int:
    """Return B(m, n) exactly, by the closed forms. Raise OverflowError if `n` > MAX_N_BY_M[m]."""
    m, n = _validate_arguments(m, n)
    match m:
        case 0:
            value = n + 1
        case 1:
            value = n + 2
        case 2:
            value = 2 * n + 3
        case 3:
            value = 2 ** (n + 3) - 3
        case _:
            value = ackermann(m - 1, ackermann(m, n - 1) if n else 1)
    return make_printable(value)


def calls(m: int, n: int) -> int:
    """Return the exact number of calls that B(m, n) makes, within the limits of `ackermann`."""
    m, n = _validate_arguments(m, n)
    if m <= 3:
        count = int(_get_cached_call_count(m).subs("n", n))
    elif n == 0:
        count = 1 + calls(m - 1, 1)
    else:
        count = 1 + calls(m, n - 1) + calls(m - 1, ackermann(m, n - 1))
    return make_printable(count)


def last_digits(k: int) -> str:
    """Return the last `k` digits of the Fish number, a very tall tower of twos, minus 3.

    Every tower from 2 ** 2 ** 2 ** 2 up ends in 36. And if x is the last few digits of a very
    tall tower, then 2 ** x ends in those same digits and has one more correct digit.
    """
    k = validate_natural_number(k, "k")
    if k > MAX_DIGITS:
        raise ValueError(
            format_message(
                "k must be at most {limit:,}, not {k}.", limit=MAX_DIGITS, k=format_integer(k)
            )
        )
    modulus = 10**k
    power = 2**36  # invariant: 2 ** x, where x is the digits found so far
    multiplier = 2**100  # invariant: 2 ** 10 ** position
    for position in range(2, k):
        digit = power // 10**position % 10
        power = power * multiplier**digit % modulus  # x has gained digit * 10 ** position
        multiplier = pow(multiplier, 10, modulus)
    return str(modulus + (power - 3) % modulus)[1:]  # the extra 1 keeps any leading zeros


class PrintableInt(int):
    """An int that prints in full. A plain int raises ValueError beyond 4,300 digits."""

    def __repr__(self) -> str:
        return str(_convert_to_decimal(int(self)))

    def __format__(self, spec: str) -> str:
        if spec.endswith(("b", "o", "x", "X")):  # these bases have no limit
            return super().__format__(spec)
        spec = spec.removesuffix("d")
        if spec.endswith("_"):  # Decimal groups only with commas
            return format(self, spec[:-1] + ",").replace(",", "_")
        return format(_convert_to_decimal(int(self)), spec)


def make_printable(value: int) -> int:
    """Return `value`, as a PrintableInt if it may be too long for `str`."""
    return PrintableInt(value) if value.bit_length() > 2_000 else value


def _convert_to_decimal(value: int) -> Decimal:
    """Return Decimal(value) by divide and conquer, because that call takes quadratic time."""
    half_bits = value.bit_length() // 2
    if half_bits < 2_000:
        return Decimal(value)
    exact = Context(prec=MAX_PREC, Emax=MAX_EMAX)
    high, low = value >> half_bits, value & ((1 << half_bits) - 1)
    return exact.fma(_convert_to_decimal(high), exact.power(2, half_bits), _convert_to_decimal(low))


def _validate_formula_row(m: int) -> int:
    if (m := validate_natural_number(m, "m")) > 3:
        raise ValueError(
            format_message(
                "m must be at most 3, not {m}. B(4, n) is a tower of n + 3 twos, minus 3, which "
                "grows faster than any formula of sums, products and powers.",
                m=format_integer(m),
            )
        )
    return m


def _validate_arguments(m: int, n: int) -> tuple[int, int]:
    m, n = validate_natural_number(m, "m"), validate_natural_number(n, "n")
    if m >= 3 and n > MAX_N_BY_M.get(m, -1):
        raise OverflowError(
            format_message(
                "B({m}, {n}) is too large to compute. The limits are {limits}.",
                m=format_integer(m),
                n=format_integer(n),
                limits=", ".join(f"B({row}, {max_n})" for row, max_n in MAX_N_BY_M.items()),
            )
        )
    return m, n


_get_cached_call_count = cache(call_count)


def __getattr__(name: str) -> Any:
    """Provide `magnitude.n`, the sympy symbol that the formulas use."""
    if name == "n":
        return import_module("sympy").Symbol("n")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
