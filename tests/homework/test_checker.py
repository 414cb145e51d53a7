"""`check_answers`: statuses, quoted lines, rules and forbidden calls."""

import subprocess
import sys
from textwrap import dedent

import pytest

from fishcps.homework.catalog import find_entry
from fishcps.homework.exercise import Cases
from fishcps.homework.lesson_source import render_cell_source
from fishcps.homework.manner import constant_stack, no_loops
from fishcps.support.paths import PACKAGE_DIRECTORY
from fishcps.trampoline import BadBounce, Done, trampoline
from tests.homework.helpers import ParsedHtml, check_cells, get_verdict, run_cells, stub


def test_an_error_is_shown_with_its_line():
    verdict = check_cells("2.1", "def power(b, n):\n    return b // (n - 3)")
    assert verdict.details["raised"].startswith("ZeroDivisionError")
    assert verdict.details["line"] == "2: return b // (n - 3)"


def test_an_overflow_is_shown_at_the_recursive_call():
    verdict = check_cells("2.1", "def power(b, n):\n    return b * power(b, n) if n else 1")
    assert "return b * power(b, n)" in verdict.details["line"]


def test_a_growing_stack_is_plotted_with_the_call_at_fault():
    def count_bounces(x, n=0):
        return count_bounces(x(), n + 1) if callable(x) else (x, n)

    verdict = get_verdict("06-count", count_bounces)
    trace, step = verdict.plot
    assert (max(trace.stack), trace.stack[step]) == (41, 2)
    assert "return count_bounces(x(), n + 1)" in verdict.details["line"]
    assert ParsedHtml(verdict).tags["img"]["src"].startswith("data:image/svg+xml")


def test_a_verdict_quotes_names_as_they_were_written():
    def leaves_k(tree, k):
        if not isinstance(tree, tuple):
            return k([tree])
        return leaves_k(tree[0], lambda a: k(a + leaves_k(tree[1], lambda v: v)))

    text = str(get_verdict("05-leaves", leaves_k))
    assert "The call `leaves_k(" in text and "leaves(" not in text


def test_a_partial_answer_names_the_remaining_part():
    def B(m, n, f):
        return f(n) if m == 0 else B(m - 1, B(m, n - 1, f) if n else 1, f)

    verdict = get_verdict("08-naive", B, stub, stub)
    assert (verdict.status, verdict.is_partial) == ("not attempted", True)
    assert "Right so far" in str(verdict) and "`stub`" in verdict.message


def test_a_stub_statement_left_in_an_answer_is_reported():
    source = 'def power(b, n):\n    """Doc."""\n    {}\n    raise NotImplementedError()'
    assert check_cells("2.1", source.format("")).status == "not attempted"
    assert check_cells("2.1", source.format("x = b**n")).mistake_id == "leftover-stub"


REPAIR_SOURCE = """\
def power(b, n):
    ### BEGIN SOLUTION
    return b * power(b, n - 1) if n else 1
    ### END SOLUTION
    ### BEGIN BROKEN
    # if n == 0:
    #     return 0  # the base case
    #
    # return b * power(b, n - 1)
    ### END BROKEN"""


def test_a_repair_exercise_is_not_attempted_until_its_code_changes(define_exercise):
    broken, solved = (render_cell_source(REPAIR_SOURCE, solved) for solved in (False, True))
    assert broken.splitlines()[2:4] == ["        return 0  # the base case", ""]
    assert solved == "def power(b, n):\n    return b * power(b, n - 1) if n else 1"
    entry = define_exercise(Cases("power({}, {})", pow, [(2, 3)]), stub=broken)
    sources = [broken, f"{broken}\n# hmm\n", broken.replace("return 0", "return b"), solved]
    statuses = [get_verdict(entry, run_cells(source)["power"]).status for source in sources]
    assert statuses == ["not attempted", "not attempted", "failed", "passed"]
    assert [entry.is_started(source) for source in (broken, solved)] == [False, True]


RECURSIVE_TOTAL = "def total(n): return n + total(n - 1) if n else 0"
LOOPING_TOTAL = "def total(n): return sum(i for i in range(n + 1))"
RECURSIVE_GENERATOR = """
    def count_down(n):
        yield n
        if n:
            yield from count_down(n - 1)
    def total(n): return sum(count_down(n))
"""
FLAT_GENERATOR = """
    def count_up(n): yield from range(n + 1)
    def total(n): return sum(count_up(n))
"""


@pytest.mark.parametrize(
    ("rule", "right", "wrong", "mistake_id"),
    [
        (no_loops, RECURSIVE_TOTAL, LOOPING_TOTAL, "uses-loop"),
        (constant_stack, FLAT_GENERATOR, RECURSIVE_GENERATOR, "unconverted-call"),
    ],
)
def test_a_rule_distinguishes_two_techniques(rule, right, wrong, mistake_id, define_exercise):
    entry = define_exercise(Cases("total({})", lambda n: n * (n + 1) // 2, [(12,)], manner=[rule]))
    assert get_verdict(entry, run_cells(right)["total"]).status == "passed"
    assert get_verdict(entry, run_cells(wrong)["total"]).mistake_id == mistake_id


LESSON_SS = """
    def SS(m, f, s):
        count = f(m)
        def t(m, f):
            for _ in range(count):
                m, f = s(m, f)
            return m, f
        return *t(m, f), t
"""


@pytest.mark.parametrize("answer", ["mended_SS = SS", "def mended_SS(*args): return SS(*args)"])
def test_the_lessons_own_function_is_not_an_answer(answer):
    assert "lesson's own `SS`" in check_cells("1.3", LESSON_SS, answer).message
    assert check_cells("1.3", f"{LESSON_SS}\n    {answer}").status == "passed"


def test_the_packages_function_is_not_an_answer_through_a_symbolic_link(tmp_path):
    (tmp_path / "fishcps").symlink_to(PACKAGE_DIRECTORY)
    code = """
        import os
        from fishcps import naive
        from fishcps.homework import check
        assert naive.__file__.startswith(os.getcwd()), naive.__file__
        check("1.3", lambda m, f, s: naive.SS(m, f, s))
    """
    command = [sys.executable, "-Xutf8", "-c", dedent(code)]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "package's own version, in `fishcps.naive`" in process.stdout, process.stderr


@pytest.mark.parametrize("exercise", ["12.2", "5.1", "2.1"])
def test_undefined_annotations_do_not_fail_a_right_answer(exercise):
    solution = find_entry(exercise).solution
    annotated = solution.replace("):\n", ": Undefined) -> Undefined:\n", 1)
    assert annotated.startswith("def ") and "Undefined" in annotated.partition("\n")[0]
    assert check_cells(exercise, annotated).status == "passed"


def test_a_trampoline_started_with_a_call_is_reported_on_that_line():
    def gcd_bouncing(a, b):
        return Done(a) if a == b else (gcd_bouncing, (abs(a - b), min(a, b)))

    def gcd(a, b):
        return trampoline(gcd_bouncing(a, b))

    verdict = get_verdict("6.2", gcd)
    assert "got (gcd_bouncing, (" in verdict.message
    assert "trampoline(gcd_bouncing(a, b))" in verdict.details["line"]


@pytest.mark.parametrize(
    ("bounce", "kind"),
    [((abs, 5), "loose arguments"), ((abs, 1, 2), "loose arguments"), (abs, "thunk"), (5, "value")],
)
def test_a_bad_bounce_names_its_kind(bounce, kind):
    with pytest.raises(BadBounce) as raised:
        trampoline(lambda: bounce)
    assert (raised.value.bounce, raised.value.kind) == (bounce, kind)
