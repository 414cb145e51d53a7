"""The shape of the derived source code, and the objects that `derive` returns."""

import inspect
import traceback
from textwrap import dedent

import pytest

from fishcps import derive, naive
from fishcps.display.views.derivation import render_html
from tests.rewrite.derive.classics import CLASSICS, binomial, fib, gcd, hanoi, memo_fib
from tests.rewrite.derive.programs import define, define_function

parametrize_classics = pytest.mark.parametrize(
    ("fn", "args"), CLASSICS, ids=[fn.__name__ for fn, _ in CLASSICS]
)


@parametrize_classics
def test_classics_give_the_same_value_and_output(fn, args, capsys):
    expected = fn(*args), capsys.readouterr().out
    for form in derive(fn).forms:
        assert (form(*args), capsys.readouterr().out) == expected
        assert inspect.signature(form) == inspect.signature(fn)


@parametrize_classics
def test_pasted_source_runs(fn, args):
    for form in derive(fn).forms:
        assert define(form.source, **fn.__globals__)[fn.__name__](*args) == fn(*args)


def test_fibonacci_matches_the_lessons():
    forms = derive(fib)
    assert "return fib_k(n - 1, lambda a: fib_k(n - 2, lambda b: k(a + b)))" in forms.cps.source
    assert (
        "return fib_k, (n - 1, lambda a: (fib_k, (n - 2, lambda b: (k, (a + b,)))))"
        in forms.trampolined.source
    )
    apply = """
        def apply(k, v):
            while k:
                match k.pop():
                    case "first", n:
                        k.append(("second", v))
                        return n - 2
                    case "second", a:
                        v = a + v
            return Done(v)
    """
    assert dedent(apply) in forms.defunc.source


def test_a_tail_call_passes_k_on_and_pushes_nothing():
    forms = derive(gcd)
    assert "gcd_k(b, a % b, k)" in forms.cps.source
    assert "append" not in forms.defunc.source


def test_only_what_the_code_uses_is_imported():
    source = derive(define_function("def f(x): return x.budget or f('trampoline')")).cps.source
    assert source.startswith("from fishcps.rewrite.derive import identity\n")


def test_a_parameter_named_k_keeps_its_name():
    assert "def binomial_k(n, k, cont):" in derive(binomial).cps.source


def test_keywords_and_defaults_in_the_outer_call(capsys):
    for form in derive(hanoi).forms:
        form(target="Z", n=1)
        assert capsys.readouterr().out == "A to Z\n"
    assert derive(naive.B).defunc(2, 2, f=lambda x: x + 2) == naive.B(2, 2, lambda x: x + 2)


def test_no_parameters():
    for style in "cps", "trampolined", "defunc":
        f = define_function(
            "pending = [1, 2, 3]\ndef f(): return pending.pop() + f() if pending else 0"
        )
        assert getattr(derive(f), style)() == 6


def test_a_mutable_default_is_shared_with_the_original():
    derive(memo_fib).defunc(40)
    assert memo_fib.__defaults__[0][40] == 102334155


def test_a_traceback_quotes_the_derived_line():
    with pytest.raises(ZeroDivisionError) as caught:
        derive(define_function("def f(n): return 1 / f(n - 1) if n else 0")).defunc(1)
    assert traceback.extract_tb(caught.tb)[-1].line == "v = 1 / v"


def test_a_call_and_its_continuation_have_the_same_number():
    derivation = derive(fib)

    def list_highlights(listing):
        return [
            (span.call_number, listing.text[span.start : span.end]) for span in listing.highlights
        ]

    assert list_highlights(derivation.original) == [(1, "fib(n - 1)"), (2, "fib(n - 2)")]
    assert list_highlights(derivation.cps.listing) == [(1, "lambda a:"), (2, "lambda b:")]
    assert {(1, '("first", n)'), (2, '"second", a')} < set(
        list_highlights(derivation.defunc.listing)
    )


def test_an_unchanged_template_string_stays_a_literal():
    source = derive(define_function('def f(n): return f(n - 1) if n else t"<b>{n}</b>"')).cps.source
    assert "t'<b>{n}</b>'" in source and "Template" not in source


def test_html_numbers_the_calls_and_escapes_the_source():
    derivation = derive(define_function("def f(n): return '<script>' + f(n - 1) if n else ''"))
    html = render_html(derivation)
    assert html.count("①") == 5  # the call, two lambdas, the record and its case
    assert "&lt;script&gt;" in html and "<script>" not in html
    assert "import" in render_html(derivation.defunc) and "①" not in render_html(derivation.defunc)


def test_source_pasted_from_release_0_2_runs():
    text = """
        from fishcps.rewrite.derive import Sum, identity, is_bound, iterate

        def f_loop(items, total, k):
            for x in items:
                return f_loop(items, total + x, k)
            return k(total.value)

        def f(xs):
            assert not is_bound(f, f)
            return f_loop(iterate(xs), Sum(0), identity)
    """
    assert define_function(text)([0.1] * 10) == 1.0
