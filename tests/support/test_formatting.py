"""Short text for any value."""

from typing import TypeVar

import pytest

from fishcps import record
from fishcps.support.formatting import format_short_repr
from tests.rewrite.derive.programs import define


def test_any_value_has_a_short_label():
    class RaisingRepr:
        def __repr__(self):
            raise RuntimeError

    deep, loop = (), []
    for _ in range(10**5):
        deep = deep, 1
    loop.append(loop)
    for value in RaisingRepr(), deep, loop, 2**65536, "{x}" * 10**6, list(range(10**5)), {1: deep}:
        assert len(format_short_repr(value)) <= 30
    assert [format_short_repr(v) for v in (2**65536, [1, "a"], (1,), 0.5)] == [
        "2.00e19728",
        "[1, 'a']",
        "(1,)",
        "0.5",
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("numpy.longdouble(1.5), float('inf'), 1 / 3", "(1.5, inf, 0.333333)"),
        ("collections.namedtuple('Point', 'x y')(1, [2])", "Point(1, [2])"),
        ("dataclasses.make_dataclass('P', ['x'], frozen=True, slots=True)(1)", "P(1)"),
        ("collections.deque([b'a']), 1j", "(deque([b'a']), 1j)"),
        ("fractions.Fraction(1, 2), range(3)", "(Fraction(1, 2), …)"),
        ("type('Named', (), {'__str__': lambda self: 'Ada'})()", "Ada"),
        ("iter([]), len", "(‹list_iterator›, len)"),
    ],
)
def test_common_values_are_readable(value, text):
    namespace = define(f"import collections, dataclasses, fractions, numpy\nvalue = {value}")
    assert format_short_repr(namespace["value"]) == text


def test_a_value_with_a_hidden_dictionary_has_a_label():
    assert format_short_repr(TypeVar("T")) == "‹TypeVar›"
    assert record(lambda value: 0, TypeVar("T")).outcome == "returned"
