import ast
import os
import sys

import pytest

from fishcps.analysis.bytecode import is_constant_returned
from fishcps.analysis.source import NoSource, SourceLocation, find_definition
from fishcps.analysis.tail_calls import classify_calls, find_tail_calls, is_tail_call_at
from fishcps.support.paths import is_library_code


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("if b(): return g()\nelse: return h() + i()", "g"),
        ("return a(b(x))", "a"),
        ("return a() if b() else c()", "ac"),
        ("return a() or b() and c()", "c"),
        ("return not a()", ""),
        ("return a()[0]", ""),
        ("a()", ""),
        ("x = a()\nreturn x", ""),
        ("for x in a():\n  return b()\nelse:\n  return c()", "bc"),
        ("match a():\n  case 1 if b(): return c()", "c"),
        ("try: return a()\nexcept E: return b()\nreturn c()", "c"),
        ("with a(): return b()", ""),
        ("return [a() for x in b()]", ""),
        ("return lambda: a()", ""),
        ("def inner(): return a()\nreturn b(*c(), k=d())", "b"),
        ("yield 1\nreturn a()", ""),
    ],
)
def test_tail_calls(body, names):
    function = ast.parse("def f():\n  " + body.replace("\n", "\n  ")).body[0]
    assert {call.func.id for call in find_tail_calls(function)} == set(names)


def test_lambdas_on_one_line_are_distinguished():
    first, second = (lambda a: lambda b: a + b), (lambda c: -c)
    found = [ast.unparse(find_definition(fn.__code__)) for fn in (first, first(1), second)]
    assert found == ["lambda a: lambda b: a + b", "lambda b: a + b", "lambda c: -c"]


def test_no_source():
    with pytest.raises(NoSource, match="notebook cell or a file"):
        find_definition(eval("lambda: 0").__code__)


def test_library_code_is_distinguished_from_user_code():
    for fn in ast.walk, os.path.join, pytest.approx, find_definition:
        assert is_library_code(fn.__code__)
    for filename in __file__, "<ipython-input-1>", "my-site-packages-notes/work.py":
        assert not is_library_code(compile("", filename, "exec"))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return g() or 1", "TESTED"),
        ("return 1 + g()", "OPERAND"),
        ("x: h() = g()", "ASSIGNED"),
        ("g()", "DISCARDED"),
        ("return [*g() for x in y]", "COMPREHENSION"),
        ("return t'{g()}'", "USED"),
        ("with x: return g()", "WITH"),
        ("yield\n return g()", "GENERATOR"),
        ("type A = h()\n def go[T: h()](x: h()): pass\n return g()", None),
    ],
)
def test_reason_names_are_stable_and_annotations_make_no_calls(body, reason):
    [actual] = classify_calls(ast.parse(f"def f():\n {body}").body[0]).values()
    assert (actual and actual.name) == reason


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return g()", True),
        ("return g() if g else 0", True),
        ("return 1 + g()", False),
        ("try: return g()\n finally: pass", False),
    ],
)
def test_tail_call_without_source(body, expected):
    locations = []
    namespace = {"g": lambda: locations.append(SourceLocation.from_frame(sys._getframe(1))) or 0}
    exec(f"def f():\n {body}", namespace)
    namespace["f"]()
    assert is_tail_call_at(locations[0]) is expected


@pytest.mark.parametrize(
    ("body", "expected"), [("pass", True), ("return", True), ("return x", False)]
)
def test_constant_return_is_detected_in_bytecode(body, expected):
    code = compile(f"def f(x): {body}", "", "exec").co_consts[0]
    assert is_constant_returned(code, len(code.co_code) - 2) is expected
