"""Text measured in columns, as in a terminal: a Japanese character takes two."""

import re
from bisect import bisect_right
from functools import cache, lru_cache
from itertools import accumulate
from unicodedata import combining, east_asian_width

# Scripts that are written without spaces, and their punctuation.
CJK_RANGES = "\u2e80-\u9fff\uf900-\ufaff\uff01-\uff60\U00020000-\U0003ffff"
# What a line break does not split: a word or one CJK character, with the brackets before it and
# the punctuation and small kana after it.
_UNBREAKABLE_PATTERN = (
    rf"\s*[（「『【]*(?:[{CJK_RANGES}]|[^\s{CJK_RANGES}]+)"
    r"[、。，．：；！？）」』】・ーぁぃぅぇぉっゃゅょァィゥェォッャュョ]*"
)


@lru_cache(maxsize=1024)
def get_display_width(text: str) -> int:
    """Return the number of columns that `text` takes."""
    return len(text) if text.isascii() else sum(map(_get_character_width, text))


def clip_text(text: str, width: int) -> str:
    """Return the longest prefix of `text` that fits in `width` columns."""
    if (text := text[:width]).isascii():
        return text
    return text[: bisect_right(list(accumulate(map(_get_character_width, text))), width)]


def get_padding(text: str, width: int) -> str:
    """Return the spaces that extend `text` to `width` columns."""
    return " " * (width - get_display_width(text))


def wrap_text(text: str, width: int) -> list[str]:
    """Break `text` into lines of `width` columns, at spaces and between CJK characters."""
    lines = [""]
    for word in re.findall(_UNBREAKABLE_PATTERN, re.sub("[\t\n]", " ", text)):
        if get_display_width(lines[-1] + word) > width:
            lines.append("")
        lines[-1] = (lines[-1] + word).lstrip()
        while (head := clip_text(lines[-1], max(width, 2))) != lines[-1]:  # a word that is too long
            lines[-1:] = head, lines[-1][len(head) :]
    return list(filter(None, lines))


@cache
def _get_character_width(character: str) -> int:
    return 0 if combining(character) else 1 + (east_asian_width(character) in "WF")
