"""What the three implementations share: `succ`, and checked calls of a user's f or s."""

import reprlib
from collections.abc import Callable
from typing import Any

from fishcps.support.translation import format_message
from fishcps.support.validation import INTEGER_LIMIT, validate_callable, validate_natural_number

Function = Callable[[int], int]
Pair = tuple[int, Function]
Transform = Callable[[int, Function], Pair]
Triple = tuple[int, Function, Transform]


def succ(x: int) -> int:
    """Return x + 1. The Fish number starts from this function."""
    return x + 1


def validate_arguments(**arguments: Any) -> list[Any]:
    """Return the checked values of `arguments`: f and s are functions, and the rest are numbers."""
    return [
        (validate_callable if name in ("f", "s") else validate_natural_number)(value, name)
        for name, value in arguments.items()
    ]


def call_function(f: Function, x: int) -> int:
    """Return f(x), after checking that it is a natural number."""
    v = f(x)
    return v if type(v) is int and 0 <= v < INTEGER_LIMIT else validate_natural_number(v, "f(x)")


def call_transform(s: Transform, m: int, f: Function) -> Pair:
    """Return s(m, f), after checking that it is a pair of a natural number and a function."""
    pair: Any = s(m, f)
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(
            format_message("s must return a pair (m, f), not {value}", value=reprlib.repr(pair))
        )
    return validate_natural_number(pair[0], "s(m, f)[0]"), validate_callable(pair[1], "s(m, f)[1]")
