"""Functions that `derive` must refuse, and recursion that it must report as unconverted."""

import pickle
import warnings
from pathlib import Path

import pytest

from fishcps import derive, stacksafe
from fishcps.rewrite.derive import CannotDerive
from fishcps.rewrite.derive.errors import REFUSALS
from tests.rewrite.derive.classics import fib
from tests.rewrite.derive.programs import define_function

REFUSED = [
    ("call_in_generator_expression", 2, "def f(xs):\n return (f(x) for x in xs)"),
    (
        "call_in_generator_expression",
        3,
        "def sum(xs): return xs\ndef f(xs):\n return sum(f(x) for x in xs)",
    ),
    ("call_in_capturing_comprehension", 2, "def f(xs):\n return [(f(x), lambda: x) for x in xs]"),
    ("exit_from_try", 4, "def f(xs):\n for x in xs:\n  with x:\n   break\n  f(x)"),
    ("current_exception", 5, "def f(n):\n try: pass\n except E:\n  f(n)\n  raise"),
    ("generator", 3, "def f(n):\n def go(n):\n  yield from go(n)\n return list(go(n))"),
    ("through_constructor", 2, "class K:\n def __init__(s): s.x = K()\ndef f(): return K()"),
    (
        "through_property",
        3,
        "class K:\n h = property(lambda s: f(s.x))\ndef f(t): return f(0) + t.h",
    ),
    ("through_table", 2, "T = {1: lambda n: f(n)}\ndef f(n): return T[n](n) if n else f(1)"),
    (
        "through_table",
        3,
        "class K:\n def a(s): s.t = {1: s.f}\n def f(s): s.f(), s.t[1]()\nf = K.f",
    ),
    (
        "through_getattr",
        2,
        "class K:\n def f(s): getattr(s, 'a' + s.x)()\n def ab(s): s.f()\nf = K.f",
    ),
    ("through_method_value", 2, "class K:\n def f(s): return s.f(), run(s.f)\nf = K.f"),
    ("through_constructor", 2, "class K:\n def __init__(s): s.x = type(s)()\ndef f(): return K()"),
    (
        "through_table",
        2,
        "import functools\ndef f(n): return g(n)\ng = functools.singledispatch(abs)\n"
        "g.register(int, f)",
    ),
    ("through_inner_lambda", 2, "def f(n):\n go = lambda i: go(i)\n return go(n)"),
    ("call_in_lambda", 2, "def f(n):\n return lambda: f(n)"),
    ("call_in_definition", 3, "def f(n):\n def g():\n  f(n)\n g()"),
    ("call_in_try", 3, "def f(n):\n try:\n  return f(n)\n finally:\n  pass"),
    ("call_in_with", 3, "def f(n):\n with n:\n  return f(n)"),
    ("call_in_case_guard", 3, "def f(n):\n match n:\n  case 1 if f(0): pass"),
    ("generator", 2, "def f(n):\n yield from f(n)"),
    ("generator", 2, "class K:\n def __iter__(s):\n  yield from s.left\nf = K.__iter__"),
    ("coroutine", 1, "async def f(n):\n await f(n)"),
    ("passed_as_value", 2, "def f(xs):\n return sorted(xs, key=f)"),
    ("decorated", 2, "import functools\n@functools.singledispatch\ndef f(n):\n return f(n)"),
    (
        "different_scope",
        4,
        "class K:\n def f(s): return g(s)\nf = K.f\ndef g(s): return s.f(s.__x)",
    ),
    ("name_rebound", 2, "def g(n):\n return g(n)\nf, g = g, abs"),
    ("name_reassigned", 3, "def f(n):\n global f\n f = abs\n return f(n)"),
    ("frame_access", 2, "def f(n):\n return f(n) + locals()['n']"),
    ("frame_access", 3, "import sys\ndef f(n):\n return f(n), sys._getframe().f_locals"),
    ("frame_access", 2, "def f(n):\n return f(n) + eval('n', None)"),
    ("frame_access", 3, "see = vars\ndef f(n):\n return f(n), see()"),
    (
        "no_visible_recursion",
        2,
        "class K:\n def __len__(self):\n  return len(self.x)\nf = K.__len__",
    ),
    ("unboxable_variable", 3, "def f(n):\n match n:\n  case [x]: pass\n f(n)\n return x"),
    ("unsupported_syntax", 1, "def f(n):\n return " + " + ".join(["f(n)"] * 600)),
    ("current_exception", 4, "def f(n):\n try: n.x\n except E:\n  return f(n), tb.format_exc()"),
    (
        "current_exception",
        1,
        "def g(): sys.exception()\ndef f(n):\n g()\n try: n.x\n except E: f(n)",
    ),
    ("current_exception", 4, "def f(n):\n try: n.x\n except E: return 0\n f(n), sys.exc_info()"),
    (
        "current_exception",
        5,
        "from sys import exc_info as g\ndef f(n):\n try: n.x\n except E:\n  return f(n), g()",
    ),
    (
        "current_exception",
        2,
        "def f(n):\n from sys import exc_info as g\n try: n.x\n except E: f(n), g()",
    ),
    (
        "current_exception",
        3,
        "import sys\ndef f(n):\n g = sys.exception\n try: n.x\n except E: f(n), g()",
    ),
    ("stop_iteration", 2, "def f(items):\n return sum(f(items) for _ in range(next(items)))"),
    ("stop_iteration", 2, "def f(n):\n if not n: raise StopIteration\n return list(map(f, n))"),
    ("name_reassigned", 3, "def f(n):\n globals()['f'] = abs\n return f(n)"),
    ("cache_attribute", 3, "import functools\n@functools.cache\ndef f(n): f(f.cache_info())"),
    ("call_in_definition", 2, "def f(n):\n type Alias = f(n)"),
    ("call_in_definition", 2, "def f(n):\n def g[T: f(n)](): pass"),
    ("call_in_exception_type", 3, "def f(n):\n try: n.x\n except f(n): pass"),
    ("call_in_loop_target", 2, "def f(n):\n for n[f(n)] in n: pass"),
    ("call_in_assert_message", 2, "def f(n):\n assert n, f(n)"),
    ("call_in_annotation", 2, "def f(n):\n n[f(n)]: int"),
    ("call_in_format_spec", 2, "def f(n):\n return f'{n!r:{f(n)}}'"),
    ("unboxable_variable", 3, "def f(n):\n if n:\n  type Alias = int\n f(n)\n return Alias"),
    (
        "through_table",
        2,
        "T = frozendict(a=lambda n: f(n))\ndef f(n): return T[n](n) if n else f(1)",
    ),
]


@pytest.mark.parametrize(("kind", "line", "text"), REFUSED, ids=[case[0] for case in REFUSED])
def test_a_refusal_has_a_kind_a_line_a_reason_and_a_rewrite(kind, line, text):
    with pytest.raises(CannotDerive) as caught:
        derive(define_function(text))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.line, error.text) == (kind, line, text.split("\n")[line - 1].strip())
    for sentence in error.reason, error.rewrite:
        assert sentence in str(error) and sentence.endswith(".") and "{" not in sentence
    assert f"line {line}" in str(error)


@pytest.mark.parametrize(("kind", "line", "text"), REFUSED, ids=[case[0] for case in REFUSED])
def test_stacksafe_is_suggested_only_for_functions_that_it_accepts(kind, line, text):
    with pytest.raises(CannotDerive) as caught:
        derive(fn := define_function(text))
    is_suggested = "@stacksafe" in caught.value.rewrite
    assert is_suggested or kind not in ("generator", "call_in_try", "call_in_with")
    if is_suggested:
        with warnings.catch_warnings(action="ignore"):
            assert stacksafe(fn).source


def test_invalid_arguments_are_rejected():
    with pytest.raises(TypeError, match="must be a function, not 120"):
        derive(120)
    with pytest.raises(CannotDerive, match="not a function written in Python"):
        derive(abs)
    with pytest.raises(CannotDerive, match="source") as caught:
        derive(eval("lambda n: n"))
    assert caught.value.kind == "no_source" and "notebook cell" in caught.value.rewrite
    with pytest.raises(ValueError, match="max_steps"):
        derive(fib, max_steps=-1)


def test_the_note_names_unconverted_recursion():
    text = "def upto(n): yield from upto(n)\ndef f(n): return f(0) if n else upto(n)"
    assert "upto" in derive(define_function(text)).note
    text = "class K:\n def __init__(s, n): s.x = n and K(0)\ndef f(n): return f(0) if n else K(1)"
    assert "K.__init__" in derive(define_function(text)).note


def test_nonrecursive_tables_and_properties_are_accepted():
    text = """
        OPS = {1: lambda a: -a}
        class Box:
            def __init__(self, n): self.n = n
            @property
            def real(self): return self.n.real
        def f(n): return OPS[1](f(n - 1)) + Box(n).real if n else 0"""
    forms = derive(define_function(text))
    assert (forms.defunc(10_000), forms.note) == (5000, "")


def test_a_set_method_is_not_treated_as_recursive():
    text = """
        class Trie:
            def add(self, word): self.next.add(word[1:])
        def f(n, seen=None):
            seen = seen or set()
            seen.add(n)
            return f(n - 1, seen) if n else seen"""
    assert "Trie" not in derive(define_function(text)).cps.source


def test_the_manual_lists_every_kind_of_refusal():
    manual = (Path(__file__).parents[3] / "docs" / "derive.md").read_text("utf-8")
    assert [kind for kind in REFUSALS if f"`{kind}`" not in manual] == []
