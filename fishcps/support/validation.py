"""Argument checks that the public functions share."""

import operator
import reprlib
from typing import Any

from fishcps.support.text import format_integer
from fishcps.support.translation import format_message

MAX_BITS = 100_000  # past this, single steps are slow, and a step budget no longer bounds time
INTEGER_LIMIT = 1 << MAX_BITS


def validate_natural_number(value: Any, name: str) -> int:
    """Return `value` as an int if it is 0, 1, 2, ...; otherwise raise an error about `name`."""
    if type(value) is not int:
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(
                format_message(
                    "{name} must be an integer, not {value}", name=name, value=reprlib.repr(value)
                )
            )
        value = operator.index(value)
    if 0 <= value < INTEGER_LIMIT:
        return value  # type: ignore[no-any-return]
    if value < 0:
        raise ValueError(
            format_message(
                "{name} must be 0 or more, not {value}", name=name, value=format_integer(value)
            )
        )
    raise OverflowError(
        format_message("{name} has more than {bits:,} bits", name=name, bits=MAX_BITS)
    )


def validate_callable(value: Any, name: str) -> Any:
    """Return `value` if it is callable; otherwise raise an error about `name`."""
    if not callable(value):
        raise TypeError(
            format_message(
                "{name} must be a function, not {value}", name=name, value=reprlib.repr(value)
            )
        )
    return value
