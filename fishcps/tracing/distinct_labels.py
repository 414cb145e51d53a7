"""Shortening the label of a call so that it still differs from the labels shown beside it."""

import re
from collections.abc import Iterable

from fishcps.support.text import count_common_prefix, truncate_text
from fishcps.support.text_width import clip_text
from fishcps.tracing.labels import Label


def format_distinct_label(label: Label, others: Iterable[Label], width: int) -> str:
    """Return `label` in `width` columns, omitting first the prefix that it shares with `others`."""
    different = [other for other in others if other.full != label.full]
    text, texts = label.text, [other.text for other in different]
    if text in texts:  # they differ only in a part that the short text omits
        text, texts = label.full, [other.full for other in different]
    if truncate_text(text, width) == text:
        return text
    shared = min((count_common_prefix(text, other) for other in texts), default=0)
    word_start = len(re.sub(rf"\w{{0,{width // 3}}}$", "", text[:shared]))
    head = f"{label.name}("
    head = head if text.startswith(head) and width > 2 * len(head) + 8 else ""
    start = min(word_start, len(text) - len(clip_text(text[::-1], width - len(head) - 1)))
    text = f"{head}…{text[start:]}" if start > len(head) + 1 else text
    return truncate_text(text, width).replace("……", "…")
