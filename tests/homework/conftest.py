from dataclasses import replace

import pytest

from fishcps.homework import catalog
from fishcps.homework.exercise import Exercise
from fishcps.support import translation


@pytest.fixture
def course_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    return tmp_path


@pytest.fixture
def define_exercise(monkeypatch):
    """Return a function that replaces the cases of 02-power, and returns its entry."""

    def replace_cases(*cases, hints=(), praise="", **entry_fields):
        exercise = Exercise("02-power", *cases, hints=hints, praise=praise)
        monkeypatch.setattr(catalog, "load_exercises", lambda number: {exercise.id: exercise})
        return replace(catalog.find_entry("02-power"), **entry_fields)

    return replace_cases


@pytest.fixture
def enable_pseudo_translation(monkeypatch):
    """Return a function that makes the catalog put each template between « and »."""

    class BracketingCatalog:
        def gettext(self, template):
            return template if template.startswith("«") else f"«{template}»"

        def ngettext(self, singular, plural, count):
            return self.gettext(plural)

    return lambda: monkeypatch.setattr(translation, "_catalog", BracketingCatalog())
