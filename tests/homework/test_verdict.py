"""A verdict as data: its fields, its mistake id, its rendering and its saved form."""

import json

import pytest
from IPython.core.formatters import DisplayFormatter

from fishcps.homework.exercise import Cases, Wrong, like, when
from fishcps.homework.verdict import Verdict, read_saved_verdict
from tests.homework.helpers import ParsedHtml, check_cells, get_verdict, power


def print_and_multiply(b, n):
    print(f"b is {b}\nn is {n}")
    return b * n


def test_a_wrong_value_has_separate_fields():
    verdict = get_verdict("2.1", print_and_multiply)
    assert (verdict.status, verdict.exercise_id) == ("failed", "02-power")
    assert verdict.details.items() >= {"tried": "power(2, 3)", "expected": "8", "got": "6"}.items()
    assert verdict.printed_lines == ["b is 2", "n is 3"]
    for text in str(verdict), ParsedHtml(verdict).text:
        assert "Triedpower(2,3)Expected8Got6" in "".join(text.replace(":", "").split())
        assert 'hint("02-power")' in text


def test_a_verdict_survives_json_and_renders_the_same():
    verdict = get_verdict("2.1", print_and_multiply)
    restored = Verdict.from_json(json.loads(json.dumps(verdict.to_json())))
    assert restored == verdict
    assert (str(restored), restored._repr_html_()) == (str(verdict), verdict._repr_html_())


def test_a_saved_verdict_is_read_from_its_data_and_not_its_text():
    verdict = get_verdict("2.1", print_and_multiply)
    data, metadata = DisplayFormatter().format(verdict)
    assert set(data) == {"text/plain", "text/html"}
    output = {"data": {"text/plain": "✓ Passed (03-fib)"}, "metadata": metadata}
    assert read_saved_verdict(json.loads(json.dumps(output))) == verdict


def test_a_verdict_saved_in_format_1_is_read():
    saved = """{"format": 1, "status": "failed", "exercise_id": "02-power", "message": "No.",
        "mistake_id": "wrong-value", "advice": "Why?", "details": {"got": "6"},
        "printed_lines": ["a"], "is_partial": false, "diagnostic_errors": []}"""
    verdict = read_saved_verdict({"metadata": {"fishcps_verdict": json.loads(saved)}})
    assert verdict.mistake_id == "wrong-value"
    assert verdict.format_body().split() == ["No.", "Got:", "6", "Printed:", "a", "Why?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (["✓ Passed (05-power)\n", "Praise (in parentheses)"], ("passed", "05-power")),
        ("✗ Not yet (05-map)\nThat is not the right value.", ("failed", "05-map")),
        ("○ Not attempted yet (03-fib)\nIn `fib`, replace", ("not attempted", "03-fib")),
        (
            "○ Right so far, but the next part is not attempted yet (08-naive)",
            ("not attempted", "08-naive"),
        ),
        ("? Hint 1 of 3 (05-map)", None),
        ("(1, 2)", None),
    ],
)
def test_the_verdicts_of_releases_0_1_and_0_2_are_read_from_their_first_line(text, expected):
    verdict = read_saved_verdict({"data": {"text/plain": text}, "metadata": {}})
    assert (verdict and (verdict.status, verdict.exercise_id)) == expected


def test_what_an_answer_returns_prints_or_raises_is_escaped():
    markup = "<script>x</script>`<b>`"

    def raise_markup(b, n):
        print(markup)
        raise ValueError(markup)

    for answer in raise_markup, lambda b, n: markup:
        html = ParsedHtml(get_verdict("2.1", answer))
        assert markup in html.text
        assert set(html.tags) == {"div", "span", "strong"}


@pytest.mark.parametrize(
    ("mistake_id", "answers"),
    [
        (
            "missing-return",
            [
                "def power(b, n):\n if n == 0: return 1\n b * power(b, n - 1)",
                "def power(x, y):\n if y: x * power(x, y - 1)\n else: return 1",
                "def power(基数, 指数):\n print(基数 ** 指数)",
                "def go(b, n): return b * go(b, n - 1) if n else 1\ndef power(b, n): go(b, n)",
                "def power(b, n):\n if n: return b * power(b, n - 1)",
            ],
        ),
        (
            "exception-ValueError",
            [
                "def power(b, n): return int('b')",
                "class MyError(ValueError): pass\ndef power(b, n): raise MyError(n)",
            ],
        ),
    ],
)
def test_one_mistake_has_one_id_in_any_language(mistake_id, answers, enable_pseudo_translation):
    english = [check_cells("2.1", answer) for answer in answers]
    enable_pseudo_translation()
    translated = [check_cells("2.1", answer) for answer in answers]
    assert {verdict.mistake_id for verdict in english + translated} == {mistake_id}
    assert all(verdict.message.startswith("«") for verdict in translated)


def explain_with_value(run):
    return f"It gave {run.value}."


def reject_with_value(answer, b, n):
    raise Wrong(f"It gave {answer(b, n)}.")


@pytest.mark.parametrize(
    ("options", "mistake_id"),
    [
        ({"mistakes": [when(bool, "Advice.", id="named")]}, "named"),
        ({"mistakes": [when(bool, "Advice.")]}, "advice-a462fac8"),
        ({"mistakes": [explain_with_value]}, "explain-with-value"),
        ({"run": reject_with_value}, "reject-with-value"),
        ({}, "wrong-value"),
    ],
)
def test_the_mistakes_of_an_exercise_have_stable_ids(options, mistake_id, define_exercise):
    entry = define_exercise(Cases("power({}, {})", pow, [(2, 3)], **options))
    assert {get_verdict(entry, x).mistake_id for x in (max, lambda b, n: 0)} == {mistake_id}


def test_the_plain_strings_of_an_exercise_are_translated(
    define_exercise, enable_pseudo_translation
):
    mistake = like(max, "Not {max}.", id="maximum")
    entry = define_exercise(Cases("power({}, {})", pow, [(2, 3)], mistakes=[mistake]), praise="Ok.")
    enable_pseudo_translation()
    verdict = get_verdict(entry, max)
    assert (verdict.advice, verdict.mistake_id) == ("«Not {max}.»", "maximum")
    assert verdict.details["tried"] == "«power(2, 3)»" and "«Expected»" in str(verdict)
    assert get_verdict(entry, power).message == "«Ok.»"
