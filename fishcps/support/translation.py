"""Text for learners, looked up by its English in the gettext catalogs of the current language."""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import Any

from fishcps.support.paths import NOTEBOOKS_DIRECTORY

TRANSLATIONS_DIRECTORY = NOTEBOOKS_DIRECTORY / "translations"
PHRASE_PATTERN = r"[A-Za-z]{2,} [a-z]{2,}"

# Maps an English text and its kind, such as "comment", to the text that replaces it.
Translator = Callable[[str, str], str]

_PYTHON_TOKEN_PATTERN = (
    r'(?P<head>:\n *""")(?P<docstring>(?s:.*?))"""|"""(?P<block>(?s:.*?))"""'
    r'|(?P<comment>^ *#.*(?:\n *#.*)*|#.*)|"(?:\\.|[^"\\\n])*"'
    r"|'(?:\\.|[^'\\\n])*'"
)

_language, _catalog = "en", NullTranslations()


class _MissingTranslationReporter(NullTranslations):
    """Warns of English that no catalog has, such as a constant that lacks `mark_message`."""

    def gettext(self, message: str) -> str:
        if message.isascii() and re.search(PHRASE_PATTERN, message):
            warnings.warn(f"No catalog has the template {message!r}", stacklevel=1)
        return message


def list_languages() -> list[str]:
    """Return "en", and then the code of each language that has catalogs."""
    return ["en", *sorted(path.name for path in TRANSLATIONS_DIRECTORY.glob("*/"))]


def get_catalog_directory(language: str) -> Path:
    """Return the directory of the PO and MO files of `language`."""
    return TRANSLATIONS_DIRECTORY / language


def get_translated_path(path: Path, language: str) -> Path:
    """Return the path of the edition in `language` of the English notebook `path`."""
    return path if language == "en" else path.parent / language / path.name


def get_language() -> str:
    """Return the code of the current language."""
    return _language


def set_language(code: str) -> None:
    """Show all later messages in the language `code`: "ja" for Japanese, or "en" for English."""
    global _language, _catalog
    if code not in (languages := list_languages()):
        template = mark_message("There is no language {code!r}. The languages are: {languages}.")
        raise ValueError(format_message(template, code=code, languages=", ".join(languages)))
    catalog = NullTranslations()
    for path in sorted(get_catalog_directory(code).glob("*.mo")):
        with path.open("rb") as file:
            catalog.add_fallback(GNUTranslations(file))
    if code != "en" and os.environ.get("FISHCPS_REPORT_UNTRANSLATED"):
        catalog.add_fallback(_MissingTranslationReporter())
    _language, _catalog = code, catalog


@contextmanager
def use_language(code: str) -> Iterator[None]:
    """Set the language to `code` for a `with` block, and then restore the previous language."""
    previous_code = _language
    set_language(code)
    try:
        yield
    finally:
        set_language(previous_code)


def format_message(template: str, /, **fields: Any) -> str:
    """Translate `template` and fill in `fields`. Without `fields`, braces are ordinary text."""
    translated = template and _catalog.gettext(template)  # gettext maps "" to the catalog's header
    return translated.format(**fields) if fields else translated


def format_plural(singular: str, plural: str, count: int, /, **fields: Any) -> str:
    """Translate the template that suits `count`, and fill in `{count}` and `fields`."""
    return _catalog.ngettext(singular, plural, count).format(count=count, **fields)


def join_sentences(*sentences: str) -> str:
    """Join the non-empty `sentences` with spaces, except after a Japanese full stop."""
    return "".join(
        text if text.endswith("。") else f"{text} " for text in sentences if text
    ).rstrip()


def mark_message(template: str) -> str:
    """Return `template` unchanged: it marks a constant that `format_message` translates later."""
    return template


def contains_word(text: str) -> bool:
    """Return True if `text` has a word outside its inline code, formulas and placeholders."""
    return bool(re.search("[A-Za-z]{2}", re.sub(r"`[^`]*`|\$[^$]+\$|\{[^{}]*\}", "", text)))


def translate_text(text: str, kind: str) -> str:
    """Translate `text`, of any `kind`, to the current language. This is the default Translator."""
    return format_message(text)


def translate_comments(source: str, marker: str, translate: Translator = translate_text) -> str:
    """Translate the comments of `source`, which start with the regex `marker` and a space.

    Consecutive lines that have only a comment are one text.
    """

    def replace_comment(match: re.Match[str]) -> str:
        prefix = match["line_prefix"] or match["prefix"]
        text = match[0].removeprefix(prefix).replace(f"\n{prefix}", "\n")
        translated = translate(text, "comment") if contains_word(text) else text
        return prefix + translated.replace("\n", f"\n{prefix}")

    pattern = rf"^(?P<line_prefix> *(?:{marker}) ).*(?:\n(?P=line_prefix).*)*"
    return re.sub(rf"(?m){pattern}|(?P<prefix>(?:{marker}) +).*", replace_comment, source)


@lru_cache(maxsize=1024)
def strip_comments(source: str) -> str:
    """Return `source` without comments, docstrings or blank lines, as every edition has it."""

    def strip_token(match: re.Match[str]) -> str:
        if match["block"]:
            return re.sub("(#|;+) .*", "", match[0])
        return match["head"] or ("" if match["comment"] else match[0])

    code = re.sub(_PYTHON_TOKEN_PATTERN, strip_token, source, flags=re.MULTILINE)
    return re.sub(r"\s+\n", "\n", code).strip()


def translate_python(source: str, translate: Translator = translate_text) -> str:
    """Translate the docstrings and comments of `source`, and comments in triple-quoted strings."""

    def replace_token(match: re.Match[str]) -> str:
        if match["docstring"]:
            return f'{match["head"]}{translate(match["docstring"], "docstring")}"""'
        if match["block"]:
            return f'"""{translate_comments(match["block"], "#|;+", translate)}"""'
        return translate_comments(match[0], "#", translate) if match["comment"] else match[0]

    return re.sub(_PYTHON_TOKEN_PATTERN, replace_token, source, flags=re.MULTILINE)
