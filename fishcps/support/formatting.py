"""Short text for any value, by way of a summary that is captured now and formatted later.

`repr`, `==` and `hash` recurse on nested data, and `str` refuses an integer of 4,300 digits. These
functions take bounded time and stack, whatever the size of the value.
"""

from array import array
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

from fishcps.support.bounded_repr import call_bounded_repr
from fishcps.support.text import (
    MIN_ROUNDED_INTEGER,
    SHORT_WIDTH,
    format_integer,
    get_function_name,
    truncate_text,
)
from fishcps.support.text_width import get_display_width

FULL_WIDTH = 300
MAX_ITEMS = 30  # of one collection
MAX_ATOM_SIZE = 200  # bits or characters; a larger atom is summarized as text
ATOMIC_TYPES = frozenset({int, str, type(None)})  # immutable, and equal only within one type

# A small, hashable record of a value at one moment. It is one of:
#   an atom, which is a value of ATOMIC_TYPES
#   (short text, full text, key)
#   (opening, summaries of the parts, separator, closing, key)
# The key distinguishes different values that have the same text. It is a tuple if the summary is
# partial: the value may have changed, or may differ, in a way that the summary does not show.
type ValueSummary = Any
type Summarizer = Callable[[Any, int, int], ValueSummary]

_ELLIPSIS = "…", "…", ()
IDENTITY_EQ: Any = object.__eq__
_COLLECTION_TYPES = OrderedDict, dict, list, tuple, set, frozenset, deque, bytearray, array


class NamedValue:
    """Base class for the package's own values that are shown by a short `name`."""

    def __repr__(self) -> str:
        return format_short_repr(self)


def format_short_repr(value: Any) -> str:
    """Return `value` in about SHORT_WIDTH columns."""
    return format_value_summary(capture_value_summary(value))


def format_call(name: str, args: Iterable[Any]) -> str:
    """Return the text of a call of `name` with `args`."""
    return f"{name}({', '.join(map(format_short_repr, args))})"


def format_full_repr(value: Any) -> str:
    """Return `value` as Python would write it, shortened only if it is long or deep."""
    return format_value_summary(capture_value_summary(value, max_items=2_000), FULL_WIDTH)


def capture_value_summary(value: Any, max_items: int = 100, max_depth: int = 7) -> ValueSummary:
    """Summarize `value` as it is now, with up to `max_items` parts in `max_depth` levels."""
    cls: Any = type(value)
    if cls in ATOMIC_TYPES:
        if not value or (value.bit_length() if cls is int else len(value)) < MAX_ATOM_SIZE:
            return value
        key = (hash(value),) if cls is int else hash(value)  # hashes of integers collide regularly
        return format_value_summary(value), format_value_summary(value, FULL_WIDTH), key
    return _get_summarizer(cls)(value, max_items if max_depth else 0, max_depth - 1)


def create_text_summary(text: str, key: Any = None) -> ValueSummary:
    """Return a summary that is formatted as `text`."""
    return text, text, key


def is_complete_summary(summary: ValueSummary) -> bool:
    """Return True if `summary` omits nothing, so that an equal summary means an equal value."""
    if type(summary) is not tuple:
        return True
    parts = summary[1] if len(summary) > 3 else ()
    return type(summary[-1]) is not tuple and all(map(is_complete_summary, parts))


def format_value_summary(summary: ValueSummary, width: int = SHORT_WIDTH) -> str:
    """Return `summary` in about `width` columns."""
    if type(summary) is int:
        is_exact = abs(summary) < (10**40 if width > SHORT_WIDTH else MIN_ROUNDED_INTEGER)
        return str(summary) if is_exact else format_integer(summary)
    if type(summary) is not tuple:
        return truncate_text(repr(summary and summary[:width]), width)
    if len(summary) == 3:
        return truncate_text(summary[width > SHORT_WIDTH], width)
    opening, parts, separator, closing, _ = summary
    free_width = width - len(closing) - (len if opening.isascii() else get_display_width)(opening)
    texts, remaining_count, separator_width = [], len(parts), len(separator)
    for part in parts:
        remaining_count -= 1
        part_width = free_width - 3 if remaining_count else free_width
        if type(part) is int and -1_000_000 < part < 1_000_000:
            text = f"{part}"
        else:
            text = format_value_summary(part, max(part_width, 10))
        length = len(text) if text.isascii() else get_display_width(text)
        if length > part_width and (remaining_count or length > 1):
            texts.append("…")
            break
        texts.append(text)
        free_width -= length + separator_width
    return f"{opening}{separator.join(texts)}{closing}"


def get_slot_descriptors(cls: type) -> list[Any]:
    """Return the descriptors that `__slots__` has given `cls`, those of its bases first."""
    classes = [base for base in reversed(cls.__mro__) if "__slots__" in vars(base)]
    return [x for base in classes for x in vars(base).values() if type(x) is MemberDescriptorType]


@lru_cache(maxsize=256)
def _get_summarizer(cls: Any) -> Summarizer:
    if cls is float:
        return lambda x, *_: (format(x, ".6") if x % 1 else repr(x), repr(x), None)
    if cls is bool:
        return lambda x, *_: create_text_summary(repr(x))
    if cls is bytes:
        return lambda x, *_: create_text_summary(repr(x[:FULL_WIDTH]), hash(x))
    if issubclass(cls, FunctionType | BuiltinFunctionType | MethodType | type):
        return lambda x, *_: create_text_summary(get_function_name(x), id(x))
    if issubclass(cls, NamedValue):  # it has no name until its __init__ has run
        return lambda x, *_: (getattr(x, "name", "…"), (), "", "", id(x))
    if issubclass(cls, BaseException):
        return lambda x, *_: create_text_summary(cls.__name__, (id(x),))
    if cls.__module__ == "numpy" and hasattr(cls, "tolist"):
        return _summarize_array
    base = next((base for base in _COLLECTION_TYPES if issubclass(cls, base)), None)
    by_parts = _create_collection_summarizer(cls, base) if base else _create_field_summarizer(cls)
    for method in cls.__repr__, cls.__str__:
        if type(method) is FunctionType:  # a generated one only lists the fields
            is_usable = method.__module__ != "collections" and not hasattr(method, "__wrapped__")
        else:  # one written in C cannot be stopped, so it is called only on a hashable value
            is_value_type = not base and cls.__hash__ not in (None, object.__hash__)
            is_usable = is_value_type and method not in (object.__repr__, object.__str__)
        if is_usable:
            return _create_repr_summarizer(method, by_parts)
    return by_parts


def _create_collection_summarizer(cls: Any, base: Any) -> Summarizer:
    opening, closing = "()" if base is tuple else "[]"
    if issubclass(base, dict | set | frozenset):
        opening, closing = "{", "}"
    if hasattr(cls, "_fields"):
        opening = f"{cls.__name__}("
    elif cls not in (list, tuple, dict, set):
        opening, closing = f"{cls.__name__}({opening}", f"{closing})"
    get_length, iterate, is_mapping = base.__len__, base.__iter__, issubclass(base, dict)

    def summarize(value: Any, max_items: int, max_depth: int) -> ValueSummary:
        length, limit = get_length(value), max_items if max_items < MAX_ITEMS else MAX_ITEMS
        if cls is list or cls is tuple:
            parts = _summarize_items(tuple(value[:limit]), max_items, max_depth)
        elif not length and cls is set:
            return create_text_summary("set()")
        elif is_mapping:
            items_per_pair = 2 * (max_items // min(length or 1, MAX_ITEMS))
            parts = tuple(
                ("", _summarize_items(pair, items_per_pair, max_depth), ": ", "", None)
                for pair in islice(base.items(value), limit)
            )
        else:
            parts = _summarize_items(tuple(islice(iterate(value), limit)), max_items, max_depth)
        if length > limit:
            return opening, (*parts, _ELLIPSIS), ", ", closing, (id(value), length)
        return opening, parts, ", ", ",)" if cls is tuple and length == 1 else closing, None

    return summarize


def _create_field_summarizer(cls: Any) -> Summarizer:
    """Summarize an instance of `cls` by its fields, as in `Node(4, None, None)`."""
    slots, opening = get_slot_descriptors(cls), f"{cls.__name__}("
    has_dict = any("__dict__" in vars(base) for base in cls.__mro__)

    def summarize(value: Any, max_items: int, max_depth: int) -> ValueSummary:
        if not (slots or has_dict):
            return create_text_summary(f"‹{cls.__name__}›", (id(value),))
        if max_items < 2:
            return opening, (_ELLIPSIS,), "", ")", id(value)
        fields = []
        for slot in slots:
            with suppress(AttributeError):
                fields.append(slot.__get__(value))
        if has_dict:
            fields += object.__getattribute__(value, "__dict__").values()
        parts = _summarize_items(tuple(fields[:MAX_ITEMS]), max_items // 3, max_depth)
        key = id(value) if cls.__eq__ is IDENTITY_EQ else None
        is_partial = len(fields) > MAX_ITEMS or cls.__new__ is not object.__new__  # state in C
        return opening, parts, ", ", ")", (key,) if is_partial else key

    return summarize


def _create_repr_summarizer(method: Callable[[Any], str], fallback: Summarizer) -> Summarizer:
    """Summarize by `method`, a `__repr__` or `__str__`, or by `fallback` if that is refused."""

    def summarize(value: Any, max_items: int, max_depth: int) -> ValueSummary:
        if (text := call_bounded_repr(method, value)) is None:
            return fallback(value, max_items, max_depth)
        is_identified = type(value).__eq__ is not IDENTITY_EQ and len(text) < FULL_WIDTH
        text = " ".join(text[:FULL_WIDTH].split())
        return create_text_summary(text, () if is_identified else (id(value),))

    return summarize


def _summarize_items(items: tuple[Any, ...], max_items: int, max_depth: int) -> tuple[Any, ...]:
    if ATOMIC_TYPES.issuperset(map(type, items)):
        return items
    return tuple([capture_value_summary(x, max_items // len(items), max_depth) for x in items])


def _summarize_array(value: Any, max_items: int, max_depth: int) -> ValueSummary:
    if value.size > 1_000:
        return create_text_summary(f"‹{' × '.join(map(str, value.shape))} array›", (id(value),))
    if type(converted := value.tolist()) is type(value):
        return create_text_summary(str(value))
    return capture_value_summary(converted, max_items, max_depth + 1)
