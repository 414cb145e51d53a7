"""The built-in diagnostics and repairs: the advice that they give, and must not give."""

import pytest

from fishcps.homework import advice
from fishcps.homework.catalog import find_entry
from fishcps.homework.checker import check_answers
from fishcps.homework.confusables import explain_confusable_character
from fishcps.homework.exercise import Cases, when
from tests.homework.helpers import check_cells, get_verdict, run_cells


@pytest.mark.parametrize(
    ("base", "step", "mistake_id", "text"),
    [
        ("return k(1)", "power_k(b, n - 1, k(b * v))", "missing-lambda", "`lambda v: ...`"),
        ("return k(math.e)", "power_k(b, n - 1, k)", "missing-import", "`import math`"),
        ("return k(one)", "power_k(b, n - 1, lambda v: k(b * v))", "undefined-name", "`one`"),
        ("1", "power_k(b, n - 1, lambda v: k(b * v))", "missing-return", "computes `1`"),
        ("return k(1)", "power_k(b, lambda v: k(b * v), n - 1)", "swapped-arguments", "`n` before"),
        ("return", "power_k(b, n - 1, lambda v: k(b * v))", "bare-return", "returns `None`"),
    ],
)
def test_advice_fits_the_code(base, step, mistake_id, text):
    source = f"def power_k(b, n, k):\n    if n == 0:\n        {base}\n    return {step}"
    verdict = check_cells("5.1", source)
    assert verdict.mistake_id == mistake_id and text in verdict.advice


NAMED_CONTINUATIONS = """
    def leaves_k(tree, k):
        if not isinstance(tree, tuple):
            return k([tree])
        left, right = tree
        def after_left(a):
            def after_right(b):
                return {}
            return leaves_k(right, after_right)
        return leaves_k(left, after_left)
"""


@pytest.mark.parametrize("result", ["a + b", "b + a"])
def test_a_named_continuation_that_omits_k_is_blamed_and_not_the_outer_call(result):
    verdict = check_cells("5.2", NAMED_CONTINUATIONS.format(result))
    assert verdict.mistake_id == ("accumulator-not-passed" if result == "a + b" else "k-not-called")
    assert verdict.details.get("line", verdict.details.get("origin")) == f"8: return {result}"


@pytest.mark.parametrize(
    "statement",
    [
        "return factors(n // d, d, found.append(d))",
        "return factors(n // d, d, found=found.append(d))",
        "found = found.append(d); return factors(n // d, d, found)",
    ],
)
def test_using_the_result_of_append_is_reported(statement):
    source = f"""
        def factors(n, d=2, found=[]):
            if n == 1:
                return found
            if n % d == 0:
                {statement}
            return factors(n, d + 1, found)
    """
    verdict = check_cells("3.5", source)
    assert verdict.mistake_id == "in-place-result" and "`found.append(d)`" in verdict.advice
    assert verdict.details["line"] == f"6: {statement}"


def test_an_invalid_call_is_explained_despite_undefined_annotations():
    verdict = check_cells("2.1", "def power(b: Undefined, n): return b * power(b) if n else 1")
    assert verdict.advice == "The call gives 1 argument to `power`, which takes `(b, n)`."


def test_an_answer_with_no_source_gets_advice():
    namespace = {}
    exec("def power(b, n):\n    x = b**n", namespace)
    assert get_verdict("2.1", namespace["power"]).mistake_id == "missing-return"


def test_calling_the_lessons_apply_is_not_reported_as_a_missing_return():
    lesson = """
        from fishcps.trampoline import Done
        def apply(k, v):
            match k:
                case ("done",):
                    return v
    """
    answer = find_entry("07-binary").solution.replace("return binary_apply(", "return apply(")
    assert check_cells("07-binary", lesson, answer).mistake_id == "call-to-other-cell"


def test_a_function_called_for_its_side_effect_needs_no_return():
    def emit_body(f, expression):
        f.emit("ret")

    verdict = get_verdict("10-compiler", emit_body)
    assert verdict.status == "failed" and "`return`" not in str(verdict)


def test_an_explicit_none_and_a_restarted_index_get_no_advice(define_exercise):
    source = """
        def pair(xs, i=0, j=1):
            if j >= len(xs):
                return pair(xs, i + 1, i + 2) if i < len(xs) else None
            return (i, j) if xs[i] == -xs[j] else pair(xs, i, j + 2)
    """
    entry = define_exercise(Cases("pair({})", lambda xs: (0, 2), [([1, 5, -1],)]))
    verdict = get_verdict(entry, run_cells(source)["pair"])
    assert (verdict.mistake_id, verdict.advice) == ("wrong-value", "")


SIMILAR_CODE = [
    (
        "late-binding",
        "5.1",
        """
        def power_k(b, n, k):
            factor = 1
            if n % 2:
                factor = b
            return power_k(b, n // 2, lambda v: k(factor * v * v)) if n else k(0)
        """,
    ),
    (
        "accumulator-not-passed",
        "3.2",
        """
        def factorial(n, acc=0):
            new = acc * n
            return factorial(n - 1, new) if n else acc
        """,
    ),
    (
        "sequential-assignment",
        "3.4",
        """
        def fib(n, a=1, b=1):
            if n == 0:
                return a
            b = a + b
            a = b - a
            return fib(n - 1, a, b)
        """,
    ),
    (
        "swapped-arguments",
        "6.2",
        "def gcd(a, b): return 1 if a == b else gcd(b, a) if a < b else gcd(a - b, b)",
    ),
    (
        "base-case-ignores-accumulator",
        "2.1",
        "def power(b, n, depth=0): return power(b, n / 2, depth + 1) if n else 1",
    ),
    ("missing-return", "2.1", "def power(b, n):\n    return b * n\n    '''return b ** n'''"),
    ("misspelled-name", "2.1", "def power(b, n): return calls"),
    (
        "record-tag-mismatch",
        "7.4",
        """
        def evaluate_step(e, k):
            if isinstance(e, tuple):
                k.append(("sub1", e[1]))
                return e[0]
            while k:
                match k.pop():
                    case "sub1", right:
                        k.append(("sub2", e))
                        return right
                    case _, left:
                        e = left + e
            return Done(e)
        """,
    ),
    (
        "missing-return",
        "9.5",
        """
        def find_pair(xs, target, i=0, j=1):
            if i < len(xs):
                if j >= len(xs):
                    return find_pair(xs, target, i + 1, i + 3)
                return (i, j) if xs[i] + xs[j] == target else find_pair(xs, target, i, j + 1)
        """,
    ),
]


@pytest.mark.parametrize(("mistake_id", "exercise", "source"), SIMILAR_CODE)
def test_code_that_only_resembles_a_mistake_is_not_reported(mistake_id, exercise, source):
    *_, answer = run_cells("from fishcps.trampoline import Done", source).values()
    verdict = get_verdict(exercise, answer)
    assert verdict.status == "failed" and verdict.mistake_id != mistake_id


def test_verifying_repairs_does_not_change_the_learners_variables():
    namespace = run_cells("def power(b, n):\n    return b * power(n - 1, b) if n else 1")
    state_before = dict(namespace), namespace["power"].__code__
    assert get_verdict("2.1", namespace["power"]).mistake_id == "swapped-arguments"
    assert (namespace, namespace["power"].__code__) == state_before


def detect_with_bug(run):
    return run.no_such_attribute


def repair_with_bug(run):
    yield run.no_such_attribute


@pytest.mark.parametrize("diagnostic", [detect_with_bug, repair_with_bug])
def test_a_bug_in_a_diagnostic_is_recorded_and_the_verdict_survives(diagnostic, monkeypatch):
    monkeypatch.setattr(advice, "EARLY_DIAGNOSTICS", [diagnostic, *advice.EARLY_DIAGNOSTICS])
    verdict = check_answers(find_entry("2.1"), run_cells("def power(b, n): b**n")["power"])
    (error,) = verdict.diagnostic_errors
    assert error.startswith(f"{diagnostic.__name__}: AttributeError")
    assert verdict.mistake_id == "missing-return" and "AttributeError" not in str(verdict)


def test_a_mistake_of_an_exercise_that_raises_does_not_fit(define_exercise):
    mistakes = [when(lambda run: run.misfit.fault, "First."), when(bool, "Second.")]
    entry = define_exercise(Cases("power({}, {})", pow, [(2, 3)], mistakes=mistakes))
    assert get_verdict(entry, max).advice == "Second."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(x):\n\u3000\u3000return x", "Line 2 has a full-width space"),
        ("'　' + f（1)", "`'　' + f▶（◀1)`"),
        ("x = “fish”", 'an ordinary `"`'),
        ("x = 3\u00a0+ 1", "a special space"),
        ("x = 3 − 1", "an ordinary `-`"),
        ("x = '魚' +", ""),
    ],
)
def test_a_confusable_character_is_pointed_out(source, expected):
    with pytest.raises(SyntaxError) as raised:
        compile(source, "<cell>", "exec")
    text = " ".join(explain_confusable_character(raised.value))
    assert expected in text if expected else not text
