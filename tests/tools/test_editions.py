"""The Japanese edition, as a learner gets and updates it, and as an instructor grades it."""

import csv
import gzip
import json
import re
from gettext import GNUTranslations
from urllib.parse import unquote
from zipfile import ZipFile

import nbformat
import pytest
from jupyterlab_server.config import LabConfig
from jupyterlab_server.settings_utils import _get_overrides
from jupyterlab_server.translation_utils import get_language_packs

from fishcps import homework
from fishcps.homework.catalog import find_entry, load_entries, load_lessons
from fishcps.homework.manifest import add_manifest, get_notebook_language
from fishcps.homework.overview import ProgressOverview
from fishcps.homework.submission.notebook import parse_submitted_notebooks
from fishcps.homework.submission.receipt import Receipt
from fishcps.support import resource_limits
from fishcps.support.paths import find_lesson_sources
from fishcps.support.translation import get_language, translate_python, use_language
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.cli import main
from fishcps.tools.lab import launcher
from fishcps.tools.site.editions import write_kernel_catalog
from tests.homework.submission.builders import CHECK, IMPORT, build_answer, score_cells
from tests.lessons.test_notebooks import each_lesson
from tests.tools.lab.test_lab import isolate_jupyter_directories  # noqa: F401

KANA = re.compile("[ぁ-ヿ]")
WRONG_ANSWER = "def power_k(b, n, k):\n    return b ** n"


def read_answered_lesson(language, answer):
    """Return lesson 05 in `language`, with `answer` to 05-power."""
    notebook = read_lesson(find_lesson_sources(["05"])[0], language=language)
    next(cell for cell in notebook.cells if cell.id == "05-power").source = answer
    return notebook


def test_a_course_directory_and_each_notebook_keep_their_language(tmp_path, monkeypatch, capsys):
    def run_command(*arguments):
        main([*arguments, "course"])
        return capsys.readouterr().out

    monkeypatch.setattr("os.environ", launcher.os.environ.copy())
    monkeypatch.setattr(launcher.LabApp, "launch_instance", lambda arguments: None)
    assert KANA.search(run_command("lab", "--language", "ja"))
    overrides, _ = _get_overrides(LabConfig().app_settings_dir)
    assert overrides["@jupyterlab/translation-extension:plugin"]["locale"] == "ja_JP"
    assert "ja_JP" in get_language_packs()[0]
    with pytest.raises(SystemExit, match="another language"):
        run_command("lab", "--language", "en")

    # Two notebooks of an earlier revision, one in each language, and a deleted one.
    paths = {"ja": tmp_path / "course/05-cps.ipynb", "en": tmp_path / "course/06-trampolines.ipynb"}
    for language, path in paths.items():
        notebook = read_lesson(find_lesson_sources([path.name[:2]])[0], language=language)
        notebook.cells[0].source = "An earlier title"
        add_manifest(notebook)
        nbformat.write(notebook, path)
    (deleted_path := tmp_path / "course/01-the-fish-number.ipynb").unlink()
    assert re.findall(r"(\d\d)-[\w-]+\.ipynb", run_command("lab")) == ["05", "06"]
    run_command("update")
    run_command("solutions")
    solved_path = tmp_path / "course/solutions/05-cps.ipynb"
    for language, path in [*paths.items(), ("ja", deleted_path), ("ja", solved_path)]:
        notebook = nbformat.read(path, 4)
        assert get_notebook_language(notebook) == language
        assert "An earlier title" not in notebook.cells[0].source
        assert bool(KANA.search(notebook.cells[0].source)) == (language == "ja")
    assert get_language() == "en"


@each_lesson
def test_an_untouched_japanese_lesson_has_no_edited_cell(source):
    notebook = json.loads(nbformat.writes(read_lesson(source, language="ja")))
    for cell in notebook["cells"]:
        if entry := load_entries().get(cell.pop("id")):  # some editors drop the ids
            assert not entry.is_started("".join(cell["source"]))
    assert not any(each.edited_indexes for each in parse_submitted_notebooks("x.ipynb", notebook))


def test_progress_links_to_the_translated_headings():
    paths = {entry.id: lesson.file for lesson in load_lessons() for entry in lesson.entries}
    headings = {
        f"{source.stem}.ipynb#{heading.replace('`', '').replace(' ', '-')}"
        for source in find_lesson_sources()
        for cell in read_lesson(source, language="ja").cells
        for heading in re.findall(r"(?m)^### (\d+\.\d+ .+)", cell.source)
    }
    with use_language("ja"):
        html = ProgressOverview(dict.fromkeys(paths, "failed"), paths)._repr_html_()
    assert set(map(unquote, re.findall(r'href="([^"]+#[^"]+)"', html))) == headings


def test_a_worked_answer_has_translated_comments(monkeypatch):
    monkeypatch.setattr(homework, "display", (cards := []).append)
    entry = next(entry for entry in load_entries().values() if "  # " in entry.solution)
    with use_language("ja"):
        homework.solution(entry.id)
    assert KANA.search(cards[0].code) and entry.english_title not in repr(cards[0])


@pytest.mark.parametrize("language", ["en", "ja"])
def test_both_editions_are_graded_in_the_graders_language(tmp_path, language):
    other = "en" if language == "ja" else "ja"
    switch = f"from fishcps import set_language\nset_language({other!r})\n"
    for name, notebook in {
        "a": read_answered_lesson("en", switch + WRONG_ANSWER),
        "b": read_answered_lesson("ja", switch + WRONG_ANSWER),
        "c": read_answered_lesson("ja", find_entry("05-power").solution),
    }.items():
        (tmp_path / "class" / name).mkdir(parents=True)
        nbformat.write(notebook, tmp_path / "class" / name / "05-cps.ipynb")
    main(["grade", "class", "--exercises", "5.1", "5.2", "--language", language])
    with (tmp_path / "class-grades/reasons.csv").open(encoding="utf-8-sig") as file:
        a, a_stub, b, b_stub, c, _ = csv.DictReader(file)
    assert (a["score"], b["score"]) == ("0", "0") and c["score"] == c["out of"]
    assert a["reason"] == b["reason"] and a_stub["mistake"] == b_stub["mistake"] == "not-attempted"
    assert bool(KANA.search(a["reason"])) == (language == "ja")
    for name in ["summary.html", "feedback/b.html"]:
        page = (tmp_path / "class-grades" / name).read_text(encoding="utf-8")
        assert f'<html lang="{language}">' in page
        assert ("べき乗" in page) == bool(KANA.search(page)) == (language == "ja")


@pytest.mark.parametrize("can_start_python", [True, False])
def test_the_receipt_is_in_the_learners_language(monkeypatch, can_start_python):
    monkeypatch.setattr(resource_limits, "CAN_START_PYTHON", can_start_python)
    for method in ["display", "update"]:
        monkeypatch.setattr(f"IPython.display.DisplayHandle.{method}", (shown := []).append)
    switch = "from fishcps import set_language\nset_language('en')\n"
    nbformat.write(read_answered_lesson("ja", switch + WRONG_ANSWER), "05-cps.ipynb")
    with use_language("ja"):
        homework.hand_in("花子")
        assert get_language() == "ja"
    assert isinstance(receipt := shown[-1], Receipt) and not receipt.warnings
    assert all(map(KANA.search, [receipt.title, *receipt.lines]))


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("def power_k(b, n, k):\n\u3000return k(1)", "Line 2 has a full-width space."),
        ("def power_k（b, n, k):\n    return k(1)", "Line 1 has a full-width `（`."),
    ],
)
def test_a_full_width_character_gets_advice_in_the_feedback(answer, advice):
    reason = score_cells(IMPORT, build_answer(answer), CHECK).exercises[0].reason
    assert advice in reason and "Error" not in reason


@pytest.mark.parametrize("solutions", [True, False])
def test_the_sites_catalog_has_only_what_is_published(tmp_path, solutions):
    def list_comments(source):
        comments = set()
        translate_python(source, lambda text, kind: comments.add(text) or text)
        return comments

    write_kernel_catalog(tmp_path, "ja", find_lesson_sources(["12"]), solutions)
    with ZipFile(gzip.open(tmp_path / "ja.zip.packed")) as archive:
        catalog = GNUTranslations(archive.open("fishcps/notebooks/translations/ja/site.mo"))
    published, omitted = find_entry("12-add-up"), find_entry("05-power")
    entries = [entry for entry in load_entries().values() if entry.lesson_number == "12"]
    comments = set().union(*(list_comments(x.solution) - list_comments(x.stub) for x in entries))
    assert {catalog.gettext(text) != text for text in comments} == {solutions}
    for entry in published, omitted:
        texts = [entry.english_title, entry.exercise.hints[0]]
        assert {catalog.gettext(text) != text for text in texts} == {entry is published}
