"""Short text for integers, names and exceptions, and helpers for strings."""

from collections.abc import Sequence
from math import log10
from typing import Any

from fishcps.support.text_width import clip_text, get_display_width

HOLE = "□"  # marks where an awaited value goes
SHORT_WIDTH = 24
MIN_ROUNDED_INTEGER = 10**12


def format_integer(n: int) -> str:
    """Return `n` in a few characters: in scientific notation from MIN_ROUNDED_INTEGER up."""
    if abs(n) < MIN_ROUNDED_INTEGER:
        return str(n)
    exponent, fraction = divmod(log10(abs(n)), 1)
    return f"{'-' * (n < 0)}{min(10**fraction, 9.99):.2f}e{exponent:.0f}"


def format_subscript(n: int) -> str:
    """Return `n` in subscript digits."""
    return str(n).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def get_function_name(fn: Any) -> str:
    """Return the name of `fn`, or λ for a lambda."""
    return str(getattr(fn, "__name__", type(fn).__name__)).replace("<lambda>", "λ")


def format_exception_line(error: BaseException) -> str:
    """Return the type and the truncated message of `error`."""
    try:
        message = str(error)
    except Exception:
        message = ""
    return type(error).__name__ + (f": {truncate_text(message, 200)}" if message else "")


def truncate_text(text: str, width: int = SHORT_WIDTH) -> str:
    """Return `text`, cut to `width` columns."""
    fits = len(text) <= width and (text.isascii() or get_display_width(text) <= width)
    return text if fits else clip_text(text, width - 1) + "…"


def count_common_prefix(first: Sequence[Any], second: Sequence[Any]) -> int:
    """Return the length of the longest common prefix of `first` and `second`."""
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
