"""Setting the language, and translating messages and code at run time."""

import pytest
from babel.messages import Catalog

from fishcps import set_language
from fishcps.support import translation
from fishcps.support.translation import (
    format_message,
    format_plural,
    get_language,
    join_sentences,
    translate_python,
    use_language,
)
from fishcps.tools.build.catalogs import write_catalog


@pytest.fixture(autouse=True)
def create_catalogs(tmp_path, monkeypatch):
    monkeypatch.setattr(translation, "TRANSLATIONS_DIRECTORY", tmp_path)
    (tmp_path / "ja").mkdir()
    entries = {"Hint {n}": "ヒント{n}", ("{count} call", "{count} calls"): ("{count}回",)}
    entries |= {"first line\nsecond line": "一行", "the sum": "和", "Add one.": "足します。"}
    for index, (id, string) in enumerate(entries.items()):
        catalog = Catalog("ja", fuzzy=False)
        catalog.add(id, string)
        write_catalog(catalog, tmp_path / "ja" / f"{index}.po")
    yield
    set_language("en")


def test_set_language_loads_every_catalog_and_english_resets():
    set_language("ja")
    assert format_message("Hint {n}", n=2) == "ヒント2"
    assert format_plural("{count} call", "{count} calls", 3) == "3回"
    assert format_message("") == ""
    set_language("en")
    assert format_message("Hint {n}", n=2) == "Hint 2"


@pytest.mark.parametrize("code", ["jp", "", "../ja", None])
def test_an_unknown_language_is_an_error_and_changes_nothing(code):
    set_language("ja")
    with pytest.raises(ValueError, match="The languages are: en, ja"):
        set_language(code)
    assert get_language() == "ja"


def test_use_language_restores_the_language_after_an_error():
    with pytest.raises(KeyError), use_language("ja"):
        raise KeyError
    assert get_language() == "en"


def test_only_comments_and_docstrings_are_translated():
    source = 'def f():\n    """{}"""\n    # {}\n    return "# the sum"  # {}'
    with use_language("ja"):
        result = translate_python(
            source.format("Add one.", "first line\n    # second line", "the sum")
        )
    assert result == source.format("足します。", "一行", "和")


def test_a_template_that_no_catalog_has_is_reported_on_request(monkeypatch):
    monkeypatch.setenv("FISHCPS_REPORT_UNTRANSLATED", "1")
    with use_language("ja"), pytest.warns(UserWarning, match="never marked"):
        format_message("It was never marked.")


def test_sentences_are_joined_with_a_space_only_in_english():
    assert join_sentences("One.", "", "Two.") == "One. Two."
    assert join_sentences("一つ。", "二つ。") == "一つ。二つ。"
