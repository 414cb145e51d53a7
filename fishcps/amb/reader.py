"""The reader: it converts text to lists, symbols and numbers.

It accepts typographic characters from a typeset page, and full-width ones from an input method.
"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from fishcps.amb.data import (
    MAX_DIGITS,
    NIL,
    QUOTE,
    AmbError,
    Pair,
    SourceForm,
    SourceOrigin,
    Symbol,
    build_list,
    normalize_number,
)
from fishcps.support.translation import format_message, mark_message

MAX_NESTING = 100  # the reader and the analyser use a few Python frames for each level

_TOKEN_PATTERN = re.compile(
    r"""(?P<blank>  [\s\ufeff\u200b]+ | [;；][^\r\n]* | \#\|.*?\|\# )
      | (?P<open>   [(\[（［] )
      | (?P<close>  [)\]）］] | \Z )
      | (?P<quote>  ['‘’＇] )
      | (?P<string> "(?:[^"\\]|\\.)*+" | [“”＂](?:[^“”＂"\\]|\\.)*+[“”＂"] )
      | (?P<atom>   (?!\#\|) [^\s\ufeff\u200b()\[\];"“”（）［］；＂]+ )
      | (?P<unclosed> \#\| | . )""",
    re.VERBOSE | re.DOTALL,
)
_EXACT_NUMBER_PATTERN = re.compile(r"([+-]?\d+)(?:/(\d+))?")
_INEXACT_NUMBER_PATTERN = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d+)?")
_ESCAPE_PATTERN = re.compile(r"\\(?:x([0-9a-fA-F]{1,6});|[ \t]*\r?\n[ \t]*|(.))")
_BOOLEANS = {"#t": True, "#true": True, "#f": False, "#false": False}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b"} | {c: c for c in '\\"“”＂|'}
# The typographic minus sign and asterisk, ligatures such as "ﬁ", and the full-width forms.
_ASCII_EQUIVALENTS = {ord("−"): "-", ord("∗"): "*"} | {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in [*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F)]
}
_DOT = object()
_ERRORS = {
    "unclosed": mark_message("The {token} at line {line}, column {column} is never closed."),
    "unopened": mark_message("The {token} at line {line}, column {column} has no opening bracket."),
    "quote": mark_message("The {token} at line {line}, column {column} has nothing to quote."),
    "nesting": mark_message(
        "The {token} at line {line}, column {column} is nested more than {limit} levels deep."
    ),
    "dot": mark_message(
        "There is a misplaced dot near line {line}, column {column}. A pair is written (a . b)."
    ),
    "escape": mark_message(
        "The string at line {line}, column {column} has an unknown escape, {escape}."
    ),
    "digits": mark_message(
        "The number at line {line}, column {column} has more than {limit:,} digits."
    ),
    "zero": mark_message("The fraction {token} at line {line}, column {column} divides by zero."),
    "unsupported": mark_message(
        "The {token} at line {line}, column {column} is not part of this language."
    ),
}


class SchemeToken(NamedTuple):
    """One token. The end of the text is a token of the kind "close", with empty `text`."""

    kind: str | None
    text: str
    line: int
    column: int

    def create_error(self, key: str, **fields: Any) -> AmbError:
        """Return the error `_ERRORS[key]`, with this token's location and `fields`."""
        location = {"token": self.text[:20], "line": self.line, "column": self.column}
        return AmbError(format_message(_ERRORS[key], **location, **fields))


def read(text: str, origin: SourceOrigin | None = None) -> list[Any]:
    """Return the expressions in `text`. Errors in them describe their location with `origin`."""
    if not isinstance(text, str):
        raise TypeError(
            format_message("A program must be a string, not {type}.", type=type(text).__name__)
        )
    tokens, origin = _iter_tokens(text), origin or SourceOrigin()
    return [_parse_datum(token, tokens, origin, 0) for token in tokens if token.text]


def _iter_tokens(text: str) -> Iterator[SchemeToken]:
    line, line_start = 1, 0
    for match in _TOKEN_PATTERN.finditer(text):
        kind, lexeme = match.lastgroup, match[0]
        if kind != "blank":
            is_verbatim = kind == "string" or lexeme.isascii()
            normalized = lexeme if is_verbatim else lexeme.translate(_ASCII_EQUIVALENTS)
            yield SchemeToken(kind, normalized, line, match.start() - line_start + 1)
        if "\n" in lexeme:
            line, line_start = line + lexeme.count("\n"), match.start() + lexeme.rindex("\n") + 1


def _parse_datum(
    token: SchemeToken, tokens: Iterator[SchemeToken], origin: SourceOrigin, depth: int
) -> Any:
    """Return the datum that begins with `token` and continues in `tokens`, at nesting `depth`."""
    if token.kind == "atom":
        return _parse_atom(token)
    if token.kind == "string":
        return _ESCAPE_PATTERN.sub(lambda escape: _decode_escape(escape, token), token.text[1:-1])
    if token.kind in ("unclosed", "close"):
        raise token.create_error("unopened" if token.kind == "close" else "unclosed")
    if depth >= MAX_NESTING:
        raise token.create_error("nesting", limit=MAX_NESTING)
    if token.kind == "quote":
        if (inner := next(tokens)).kind == "close":
            raise token.create_error("quote")
        quoted = _parse_datum(inner, tokens, origin, depth + 1)
        return SourceForm(QUOTE, Pair(quoted, NIL), token.line, origin)
    items: list[Any] = []
    while (inner := next(tokens)).kind != "close":
        items.append(_DOT if inner.text == "." else _parse_datum(inner, tokens, origin, depth + 1))
    if token.text + inner.text not in ("()", "[]"):
        raise token.create_error("unclosed")
    is_dotted = len(items) > 2 and items[-2] is _DOT
    items, tail = (items[:-2], items[-1]) if is_dotted else (items, NIL)
    if any(item is _DOT for item in (*items, tail)):
        raise token.create_error("dot")
    return SourceForm(items[0], build_list(items[1:], tail), token.line, origin) if items else NIL


def _decode_escape(escape: re.Match[str], token: SchemeToken) -> str:
    code, letter = escape.groups()
    if code and (int(code, 16) < 0xD800 or 0xE000 <= int(code, 16) <= 0x10FFFF):
        return chr(int(code, 16))
    if code or (letter and letter not in _ESCAPES):
        raise token.create_error("escape", escape=escape[0])
    return _ESCAPES.get(letter, "")  # a backslash at the end of a line is a line continuation


def _parse_atom(token: SchemeToken) -> Any:
    text = unicodedata.normalize("NFC", token.text)
    if exact := _EXACT_NUMBER_PATTERN.fullmatch(text):
        if len(text) > MAX_DIGITS:
            raise token.create_error("digits", limit=MAX_DIGITS)
        numerator, denominator = (int(Decimal(part)) for part in exact.groups("1"))
        if denominator == 0:
            raise token.create_error("zero")
        return normalize_number(Fraction(numerator, denominator))
    if _INEXACT_NUMBER_PATTERN.fullmatch(text):
        return float(text)
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if text == "." or text[0] in "#`,":
        raise token.create_error("dot" if text == "." else "unsupported")
    return Symbol(text)
