"""Updates, compiles and validates a language's catalogs.

To update the catalogs of a language, or to create them: python -m fishcps.tools.build.catalogs ja
"""

import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.mofile import read_mo, write_mo
from babel.messages.pofile import read_po, write_po

from fishcps.support.translation import get_catalog_directory, list_languages
from fishcps.tools.build.extraction import extract_templates

_HEADER_DATE = datetime(2027, 1, 1, tzinfo=UTC)  # fixed, so that an update changes only entries
_NUMBER_PATTERN = r"[0-9]+(?:,[0-9]{3}|\.[0-9]+)*"
_NUMBER_WORD_PATTERN = (
    r"(?i)\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twent|thirt"
    r"|fort|fift|hundred|thousand|\w+illion|dozen|second|third|ninth|twice|both|pair|doubl|tripl"
    r"|half|squar|cub|binary|decimal|either|neither|none|no\b)"
)
# By kind of text: what a translation must keep, and a pattern whose sets of matches must be equal.
_COMMON_INVARIANTS = {"inline code": r"`[^`]+`", "links": r"\]\([^)]+\)|https?://[!#-'*-;=?-~]+\w"}
_PLACEHOLDER_PATTERN = r"\{\{|\}\}|\{[^{}]*\}|[{}]"
_INVARIANTS = {
    "markdown": {"Predict marks": r"^\[[ x]\] | :: ", "HTML tags": r"</?(?:details|summary|div)\b"},
    "message": {"placeholders": _PLACEHOLDER_PATTERN},
    "string": {"placeholders": _PLACEHOLDER_PATTERN, "quotes": r"""^[fr]?["']|["']$"""},
    "comment": {"triple quotes": '"""'},
    "docstring": {"triple quotes": '"""'},
    "block": {"fences": "```"},
}
# By kind of text: what must occur the same number of times.
_COUNTED_PATTERNS = {
    "markdown": {"table cell borders": r"(?<!\\)\|", "line breaks": r"\n"},
    "message": {"{} placeholders": r"\{\}"},
    "string": {"double quotes": '"', "line breaks": r"\n"},
}


def read_catalog(path: Path) -> Catalog:
    """Parse the PO file `path`."""
    return read_po(BytesIO(path.read_bytes()), abort_invalid=True)


def write_catalog(catalog: Catalog, path: Path) -> None:
    """Write `catalog` to the PO file `path`, and compile it to the MO file beside it."""
    with path.open("wb") as file:
        write_po(file, catalog, width=0, include_lineno=False)
    path.with_suffix(".mo").write_bytes(_compile_catalog(path))


def compile_catalogs(language: str) -> None:
    """Write the MO file of each PO file of `language`. Fuzzy entries are left out."""
    for path in get_catalog_directory(language).glob("*.po"):
        path.with_suffix(".mo").write_bytes(_compile_catalog(path))


def update_catalogs(language: str) -> None:
    """Make the catalogs of `language` match the English, keeping each translation that is used.

    A changed text gets the translation of the most similar removed text, marked as fuzzy.
    """
    directory, templates = get_catalog_directory(language), extract_templates()
    old = {x.id: x for path in directory.glob("*.po") for x in read_catalog(path) if x.id}
    used_ids = {message.id for template in templates.values() for message in template}
    removed = {str(id): x for id, x in old.items() if id not in used_ids and is_translated(x)}
    for name, template in templates.items():
        catalog = Catalog(language, project="fishcps", header_comment="", fuzzy=False)
        catalog.creation_date = catalog.revision_date = _HEADER_DATE
        catalog.version = catalog.msgid_bugs_address = catalog.last_translator = ""
        catalog.language_team = language
        for message in list(template)[1:]:
            if previous := old.get(message.id):
                message.string, message.flags = previous.string, previous.flags
                message.user_comments = previous.user_comments
            elif not message.pluralizable:
                for id in get_close_matches(str(message.id), removed, n=1):
                    message.string, message.user_comments = removed[id].string, [f"Was: {id}"]
                    message.flags.add("fuzzy")
            catalog[message.id] = message
        directory.mkdir(parents=True, exist_ok=True)
        write_catalog(catalog, directory / f"{name}.po")


def is_translated(message: Message) -> bool:
    """Return True if `message` has a translation, of each form if it is a plural."""
    return all(_list_forms(message.string))


def validate_catalogs(language: str) -> Iterator[str]:
    """Yield each reason why the catalogs of `language` are incomplete, out of date or wrong."""
    directory, templates = get_catalog_directory(language), extract_templates()
    for name in sorted({*templates, *(path.stem for path in directory.glob("*.po"))}):
        path, compiled_path = directory / f"{name}.po", directory / f"{name}.mo"
        if not path.exists():
            yield f"{path.name}: the file is missing"
            continue
        catalog, template = read_catalog(path), templates.get(name, Catalog())
        ids, expected_ids = {x.id for x in catalog}, {x.id for x in template}
        yield from (f"{path.name}: missing: {id!r}" for id in expected_ids - ids)
        obsolete_ids = (ids - expected_ids).union(catalog.obsolete)
        yield from (f"{path.name}: obsolete: {id!r}" for id in obsolete_ids)
        for message in list(catalog)[1:]:
            yield from (f"{path.name}: {x}: {message.id!r}" for x in validate_message(message))
        compiled = compiled_path.exists() and _read_entries(compiled_path.read_bytes())
        if compiled != _read_entries(_compile_catalog(path)):
            yield f"{compiled_path.name}: the compiled catalog is out of date"


def validate_message(message: Message) -> Iterator[str]:
    """Yield each way in which the translation in `message` does not match its English."""
    if message.fuzzy or not is_translated(message):
        yield "fuzzy" if message.fuzzy else "untranslated"
        return
    english = _list_forms(message.id)[-1]
    for text in _list_forms(message.string):
        for kind in message.auto_comments:
            for name, pattern in (_COMMON_INVARIANTS | _INVARIANTS[kind]).items():
                if different := set(re.findall(pattern, english)) ^ set(re.findall(pattern, text)):
                    yield f"{name} not in both texts: {sorted(different)}"
            for name, pattern in _COUNTED_PATTERNS.get(kind, {}).items():
                if len(re.findall(pattern, text)) != (count := len(re.findall(pattern, english))):
                    yield f"expected {count} {name}"
        expected, numbers = (
            {number.replace(",", "") for number in re.findall(_NUMBER_PATTERN, x)}
            for x in (english, text)
        )
        allowed = numbers if re.search(_NUMBER_WORD_PATTERN, english) else {"1"}  # 1 is also "a"
        if different := (expected - numbers) | (numbers - expected - allowed):
            yield f"numbers not in both texts: {sorted(different)}"


def _list_forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return list(text) if isinstance(text, tuple | list) else [text or ""]


def _compile_catalog(path: Path) -> bytes:
    write_mo(buffer := BytesIO(), read_catalog(path))
    return buffer.getvalue()


def _read_entries(compiled: bytes) -> list[tuple[object, object]]:
    """Return the entries of the MO data `compiled`, less its header, which has Babel's version."""
    return [(x.id, x.string) for x in read_mo(BytesIO(compiled)) if x.id]


if __name__ == "__main__":
    for code in sys.argv[1:] or list_languages()[1:]:
        update_catalogs(code)
