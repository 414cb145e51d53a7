"""Extraction, validation and translated lessons, with a pseudo-translation."""

import ast
import re

import pytest
from babel.messages import Message
from markdown_it import MarkdownIt

from fishcps.homework.catalog import load_entries, load_lessons
from fishcps.support import translation
from fishcps.support.paths import CourseError, find_lesson_sources
from fishcps.support.translation import format_message, use_language
from fishcps.tools.build import catalogs
from fishcps.tools.build.catalogs import (
    read_catalog,
    update_catalogs,
    validate_catalogs,
    validate_message,
    write_catalog,
)
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.build.extraction import extract_messages
from fishcps.tools.build.text_units import translate_markdown

PROTECTED_PATTERN = r"`[^`]*`|\{[^{}]*\}|\]\([^)]*\)|https?://\S+|<[^>]*>|^\[x\]|^[fr][\"']|\\\w"


def pseudo_translate(text):
    """Replace the letters of `text`, outside its code, links and fields, by full-width letters."""
    return re.sub(
        f"({PROTECTED_PATTERN})|[A-Za-z]", lambda x: x[1] or chr(ord(x[0]) + 0xFEE0), text
    )


def fill_catalogs(directory):
    for path in directory.glob("*.po"):
        catalog = read_catalog(path)
        for message in list(catalog)[1:]:
            is_plural = message.pluralizable
            text = pseudo_translate(message.id[1] if is_plural else message.id)
            message.string = (text,) if is_plural else text
        write_catalog(catalog, path)


@pytest.fixture(scope="module")
def pseudo_directory(tmp_path_factory):
    templates = catalogs.extract_templates()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(translation, "TRANSLATIONS_DIRECTORY", tmp_path_factory.mktemp("catalogs"))
        patch.setattr(catalogs, "extract_templates", lambda: templates)
        update_catalogs("ja")
        fill_catalogs(directory := translation.get_catalog_directory("ja"))
        yield directory


def test_a_complete_translation_is_valid(pseudo_directory):
    assert list(validate_catalogs("ja")) == []


@pytest.mark.parametrize("source", find_lesson_sources(), ids=lambda source: source.stem)
def test_a_lesson_is_translated_whole_with_the_same_cells(pseudo_directory, source):
    english, translated = read_lesson(source, True), read_lesson(source, True, "ja")
    assert [cell.id for cell in translated.cells] == [cell.id for cell in english.cells]
    assert translated.metadata.fishcps.language == "ja"
    assert "language" not in english.metadata.fishcps
    code = [cell.source for cell in translated.cells if cell.cell_type == "code"]
    call_indexes = [index for index, text in enumerate(code) if 'set_language("ja")' in text]
    assert call_indexes[0] == 0
    if source.name[:2] in ("07", "14"):  # each has a cell to run after a restart
        assert len(call_indexes) == 2
    for text in code:
        if not re.search("(?m)^%", text):
            ast.parse(text)
    for cell in translated.cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"(\.ipynb|\]\()#[A-Za-z]", cell.source)
            prose = re.sub(rf"(?s:```.*?```)|{PROTECTED_PATTERN}", "", cell.source)
            assert not re.search("[a-z]{2} [a-z]{2}", prose)


def test_titles_hints_and_praise_are_translated(pseudo_directory):
    texts = [lesson.title for lesson in load_lessons()]
    for entry in load_entries().values():
        texts += [entry.title, entry.exercise.praise, *entry.exercise.hints]
    with use_language("ja"):
        assert [format_message(text) for text in texts] == [pseudo_translate(x) for x in texts]


def test_a_changed_paragraph_is_reported_and_then_fuzzy(pseudo_directory):
    path = pseudo_directory / "05-cps.po"
    path.write_text(path.read_text("utf-8").replace("Can every", "Could every"), "utf-8")
    problems = [problem.split(": ")[1] for problem in validate_catalogs("ja")]
    assert problems == ["missing", "obsolete", "the compiled catalog is out of date"]
    update_catalogs("ja")
    assert [problem.split(": ")[1] for problem in validate_catalogs("ja")] == ["fuzzy"]
    fill_catalogs(pseudo_directory)


@pytest.mark.parametrize(
    ("kind", "english", "text", "expected"),
    [
        ("message", "Hint {n}", "", "untranslated"),
        ("message", "Hint {n}", "ヒント{m}", "placeholders"),
        ("message", "f({}, {}), in order", "f({})", "2 {}"),
        ("markdown", "Call `f`.", "`g`を呼びます。", "inline code"),
        ("markdown", "It makes 2,432 calls.", "2,433回です。", "numbers"),
        ("markdown", "It makes calls.", "5回です。", "numbers"),
        ("markdown", "[Map](a.ipynb#Map)", "[地図](a.ipynb#地図)", "links"),
        ("markdown", "| Step | Result |", "| 手順と結果 |", "table"),
        ("markdown", "[x] Yes :: Why", "[ ] はい :: 理由", "Predict"),
        ("string", 'f"{n} digits"', '"{n}桁"', "quotes"),
        ("markdown", "Two of 2,432 calls", "2432回のうち2回", None),
    ],
)
def test_validation_compares_a_translation_with_the_english(kind, english, text, expected):
    problems = list(validate_message(Message(english, text, auto_comments=[kind])))
    assert [expected in problem for problem in problems] == [True] * bool(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("これは**「継続」**です", "これは<strong>「継続」</strong>です"),
        ("*注意。*次に**`a * b`**を", "<em>注意。</em>次に<strong><code>a * b</code></strong>を"),
        ("`*a*`と**継続**", "<code>*a*</code>と<strong>継続</strong>"),
    ],
)
def test_emphasis_renders_beside_japanese_punctuation(text, expected):
    assert MarkdownIt().renderInline(translate_markdown("Text", lambda *_: text)) == expected


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.py", 'format_plural("a", "b", n, x=mark_message("c"))', [("a", "b"), "c"]),
        ("a.html", '{{ format_message("a {n}", n=1) }}', ["a {n}"]),
        ("a.html", '{{ format_plural("a", "b", n) }}', [("a", "b")]),
        ("a.js", 'const a = { b: markMessage("c") };', ["c"]),
    ],
)
def test_templates_are_extracted(tmp_path, name, source, expected):
    (tmp_path / name).write_text(source)
    assert list(extract_messages(tmp_path / name)) == expected


def test_a_computed_template_is_an_error(tmp_path):
    (tmp_path / "a.py").write_text('format_message(f"It made {n} calls.")')
    with pytest.raises(CourseError, match="a.py:1: format_message needs a literal"):
        list(extract_messages(tmp_path / "a.py"))
