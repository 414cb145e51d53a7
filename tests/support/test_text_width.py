"""Display width, truncation and wrapping, against the wcwidth library."""

from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from fishcps.support.formatting import format_short_repr
from fishcps.support.text import SHORT_WIDTH, truncate_text
from fishcps.support.text_width import get_display_width, wrap_text

TEXTS = st.text("ab( □…階乗あっー、。「」Ａｱ𠮷", max_size=60)


@given(TEXTS, st.integers(2, 40))
def test_truncation_keeps_as_many_columns_as_fit(text, width):
    assert get_display_width(text) == wcswidth(text)
    truncated = truncate_text(text, width)
    if wcswidth(text) <= width:
        assert truncated == text
    else:
        assert width - 1 <= wcswidth(truncated) <= width and text.startswith(truncated[:-1])


@given(TEXTS, st.integers(2, 40))
def test_wrapping_loses_only_spaces(text, width):
    lines = wrap_text(text, width)
    assert all(wcswidth(line) <= width for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_wrapping_keeps_words_and_punctuation_together():
    assert wrap_text("the stack grows", 10) == ["the stack", "grows"]
    assert wrap_text("値を返す。次は「継続」とfib(3)", 8) == [
        "値を返",
        "す。次は",
        "「継続」",
        "とfib(3)",
    ]


def test_a_short_repr_counts_columns():
    for value in "継続" * 20, ["継続"] * 20:
        assert wcswidth(format_short_repr(value)) <= SHORT_WIDTH
