"""Python source with syntax highlighting, and optionally with its tail calls marked."""

import inspect
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Token

from fishcps.adapters import get_unchecked_function
from fishcps.analysis.source import SourceExcerpt
from fishcps.analysis.tail_calls import classify_calls
from fishcps.display.rendering.scene import Line, Panel, Scene
from fishcps.support.translation import format_message

_TOKEN_STYLES = [  # the first match applies
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Comment, "muted"),
    (Token.Literal.String.Doc, "muted"),
    (Token.Literal, "literal"),
    (Token.Name.Function, "strong"),
    (Token.Name.Class, "strong"),
    (Token, "plain"),
]


def source(*objects: Any, tails: bool = False) -> Scene:
    """Show the source of `objects`: functions, classes or strings. `tails` marks tail calls."""
    if not tails:
        texts = (
            item if isinstance(item, str) else inspect.getsource(get_unchecked_function(item))
            for item in objects
        )
        return Scene([Panel("", highlight_source("\n".join(map(textwrap.dedent, texts))))])
    panels = [
        Panel("", highlight_excerpt(excerpt, get_call_styles(classify_calls(excerpt.node).items())))
        for excerpt in map(read_function_excerpt, objects)
    ]
    legend: Line = [
        (format_message("tail call"), "tail"),
        "   ",
        (format_message("not a tail call"), "waits"),
    ]
    return Scene([*panels, Panel(format_message("Key"), [legend])])


def side_by_side(functions: Mapping[str, Any]) -> Scene:
    """Show the source of each of `functions` under its key."""
    excerpts = map(read_function_excerpt, functions.values())
    return Scene(list(map(Panel, functions, map(highlight_excerpt, excerpts), strict=True)))


def read_function_excerpt(fn: Any) -> SourceExcerpt:
    """Return the source of `fn`, without its wrappers."""
    return SourceExcerpt(inspect.unwrap(get_unchecked_function(fn)).__code__)


def get_call_styles(classified_calls: Iterable[tuple[Any, Any]]) -> dict[Any, str]:
    """Return the span style of each call in `classified_calls`, the items of `classify_calls`."""
    return {call: "waits" if reason else "tail" for call, reason in classified_calls}


def select_window[T](lines: Sequence[T], row: int, size: int) -> list[T]:
    """Return at most `size` consecutive `lines`, with index `row` near the middle."""
    start = max(0, min(row - size // 2, len(lines) - size))
    return list(lines[start : start + size])


def highlight_excerpt(excerpt: SourceExcerpt, styles: Mapping[Any, str] = {}) -> list[Line]:
    """Highlight `excerpt`, giving each AST node in `styles` its style."""
    marks = [(*excerpt.get_span(node), style) for node, style in styles.items()]
    return highlight_source(excerpt.text, marks)


def highlight_source(text: str, marks: Iterable[tuple[int, int, str]] = ()) -> list[Line]:
    """Highlight Python `text`. Each of `marks` is (start, end, style); a shorter one wins."""
    text, styles = text.rstrip(), []
    for _, token, token_text in PythonLexer().get_tokens_unprocessed(text):
        styles += [next(style for kind, style in _TOKEN_STYLES if token in kind)] * len(token_text)
    for start, end, style in sorted(marks, key=lambda mark: mark[0] - mark[1]):
        styles[start:end] = [style] * (end - start)
    lines: list[Line] = []
    start = 0
    for row in text.split("\n"):
        indent = len(row) - len(row.lstrip())
        pairs = zip(row[indent:], styles[start + indent : start + len(row)], strict=True)
        runs = groupby(pairs, lambda pair: pair[1])
        lines.append([row[:indent], *(("".join(c for c, _ in run), style) for style, run in runs)])
        start += len(row) + 1
    return lines
