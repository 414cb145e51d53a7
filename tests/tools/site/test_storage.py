"""The learner's saved work: it survives reloads, tabs, file commands and new releases."""

import csv
import gzip
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fishcps.homework.catalog import find_entry
from fishcps.tools.cli import main
from tests.tools.site.site_driver import PANEL, ChromiumTab

pytestmark = pytest.mark.site

LESSON, EXERCISE = "02-the-call-stack.ipynb", find_entry("02-power")
ANSWER_CELL = f"[...{PANEL}?.model?.cells ?? []].find((cell) => cell.id === '{EXERCISE.id}')"
ARCHIVED_LESSON = rf"earlier/[\d. ()-]+/{LESSON}"
# The IndexedDB database that the site of 0.2.0 wrote in Chromium.
STORAGE_SAMPLE = Path(__file__).parents[2] / "data/site-storage-0.2.json.gz"
LOAD_DATABASE = """({ name, version, stores }) => new Promise((resolve) => {
  const request = indexedDB.open(name, version);
  request.onupgradeneeded = () => {
    for (const [storeName, items] of Object.entries(stores)) {
      const store = request.result.createObjectStore(storeName);
      for (const [key, value] of Object.entries(items)) store.put(value, key);
    }
  };
  request.onsuccess = () => resolve(request.result.close());
})"""
PRINT_PROGRESS = f"""
from fishcps.homework.progress_store import find_course_directory, read_last_verdicts
print(read_last_verdicts(find_course_directory()).get({EXERCISE.id!r}))
"""


def download_work(tab, path=None):
    """Return the downloaded files' bytes by name. If `path` is given, save the zip there."""
    with tab.page.expect_download() as download:
        tab.click_work_menu("Download all my work")
    if path:
        download.value.save_as(path)
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def find_files_containing(files, text):
    return [name for name, content in files.items() if text.encode() in content]


def restore_work(tab, *paths):
    with tab.page.expect_file_chooser() as chooser:
        tab.click_work_menu("Bring back")
    chooser.value.set_files(paths)


def reset_lesson(tab):
    tab.click_work_menu("Start this lesson afresh")
    tab.page.locator(".jp-Dialog").get_by_role("button", name="Start afresh").click()
    wait_for_answer(tab, EXERCISE.stub)


def wait_for_answer(tab, source):
    tab.wait_until(f"{ANSWER_CELL}?.sharedModel.getSource() === {json.dumps(source)}")
    tab.wait_until_idle()


def type_in_first_cell(tab, text):
    tab.page.locator(".jp-CodeCell .cm-content").first.click()
    tab.page.keyboard.type(text, delay=80)  # slow enough to span several autosaves


def test_work_survives_a_reload_a_restart_and_a_new_revision(
    tab, profile, server, site_directory, tmp_path
):
    page = tab.open_notebook(LESSON).page
    assert tab.execute_code("import os; print(os.listdir())") == "[]"  # reading saves nothing
    type_in_first_cell(tab, "mine")
    expect(page.get_by_text("in this browser only. For a copy")).to_be_visible()
    tab.execute_code("os.mkdir('5%'); open('5%/100% é', 'wb').write(bytes(range(256)))")
    tab.execute_code("open('deleted', 'w').close()")
    tab.execute_code("os.remove('deleted')")
    list_files = "import os; print(sorted(os.listdir()), sum(open('5%/100% é', 'rb').read()))"
    expected = f"['{LESSON}', '5%'] {sum(range(256))}"
    assert tab.restart_kernel().execute_code(list_files) == expected

    tab.wait_until_saved()
    server.site_directory = str(shutil.copytree(site_directory, tmp_path / "next"))
    lesson = json.loads((lesson_path := tmp_path / "next/files" / LESSON).read_bytes())
    lesson["metadata"]["fishcps"]["revision"] = "revised"
    lesson_path.write_text(json.dumps(lesson), encoding="utf-8")
    profile.route("**/*", lambda route: route.continue_())  # routing disables the HTTP cache
    page.reload()
    expect(page.locator(".jp-CodeCell .cm-content").first).to_contain_text("mine")
    expect(page.get_by_text("This lesson has been revised")).to_be_visible()
    assert tab.wait_until_idle().execute_code(list_files) == expected


def test_work_stored_by_release_0_2_opens(tab):
    database = json.loads(gzip.decompress(STORAGE_SAMPLE.read_bytes()))
    tab.navigate(tab.url)
    tab.evaluate(LOAD_DATABASE, database)
    stored = {k: file for k, file in database["stores"]["files"].items() if file["content"]}
    [archived] = [path for path in stored if re.fullmatch(ARCHIVED_LESSON, path)]

    assert tab.open_notebook(LESSON).get_source(EXERCISE.id).endswith("# 私の答え")
    assert tab.execute_code(PRINT_PROGRESS) == "passed"
    assert tab.execute_code("print(open('my notes.txt').read())") == "再帰 is recursion"
    files = download_work(tab)
    assert sorted(files) == sorted(stored)
    assert files["私の ノート/100% データ.bin"] == bytes(range(256))
    assert json.loads(files[LESSON])["cells"] == stored[LESSON]["content"]["cells"]

    assert tab.open_notebook(archived).get_source(EXERCISE.id) == "first_attempt = '一回目'"
    assert tab.open_notebook("私の ノート/階乗 1.ipynb").get_source("a") == "print('階乗')"
    tab.set_source("a", "print('変更')")
    assert find_files_containing(download_work(tab), "変更") == ["私の ノート/階乗 1.ipynb"]


def test_lesson_stored_by_release_0_2_is_updated_with_its_work(tab, site_directory):
    database = json.loads(gzip.decompress(STORAGE_SAMPLE.read_bytes()))
    old_cells = database["stores"]["files"][LESSON]["content"]["cells"]
    tab.navigate(tab.url)
    tab.evaluate(LOAD_DATABASE, database)
    answer = tab.open_notebook(LESSON).get_source(EXERCISE.id)
    expect(tab.page.get_by_text("This lesson has been revised")).to_be_visible()

    tab.click_work_menu("Update this lesson")
    dialog = tab.page.locator(".jp-Dialog")
    expect(dialog).to_contain_text("so check them again: 2.1.")
    archive_path = re.search(ARCHIVED_LESSON, dialog.inner_text())[0]
    dialog.get_by_role("button", name="Ok").click()
    wait_for_answer(tab, answer)
    lesson_cells = json.loads((site_directory / "files" / LESSON).read_bytes())["cells"]
    assert {cell["id"] for cell in lesson_cells} < {cell["id"] for cell in tab.get_cells()}
    assert json.loads(download_work(tab)[archive_path])["cells"] == old_cells
    assert tab.execute_code(PRINT_PROGRESS) == "passed"
    expect(tab.page.get_by_text("This lesson has been revised")).to_have_count(0)
    tab.click_work_menu("Update this lesson")
    expect(tab.page.get_by_text("is up to date")).to_be_visible()


def test_two_tabs_lose_no_answer(tab, profile, server):
    first, second = tab.open_notebook(LESSON), ChromiumTab(profile, server).open_notebook(LESSON)

    # One after the other: each tab continues from the other's work.
    first.set_source(EXERCISE.id, "answer = 'first tab'")
    wait_for_answer(second, "answer = 'first tab'")
    type_in_first_cell(second, "# typed in the second tab")
    expect(first.page.get_by_text("typed in the second tab")).to_be_attached()
    files = download_work(second)
    assert list(files) == find_files_containing(files, "first tab") == [LESSON]

    # At the same time: both versions are kept, and both tabs say so.
    edit_at_time = f"""([time, source]) => {{
      setTimeout(() => {ANSWER_CELL}.sharedModel.setSource(source), time - Date.now());
    }}"""
    time = first.evaluate("Date.now() + 2000")
    first.evaluate(edit_at_time, [time, "version_a"])
    second.evaluate(edit_at_time, [time, "version_b"])
    for each in (first, second):
        expect(each.page.get_by_text("Both versions are kept")).to_be_visible()
        expect(each.page.locator(".jp-Dialog")).to_have_count(0)
    files = download_work(first)
    assert len(files) == 2
    assert find_files_containing(files, "version_a") and find_files_containing(files, "version_b")

    # After a reset in one tab, the other does not bring the old copy back.
    reset_lesson(first)
    wait_for_answer(second, EXERCISE.stub)
    type_in_first_cell(second, "# after the reset")
    files = download_work(second)
    assert find_files_containing(files, "after the reset") == [LESSON]
    assert len(find_files_containing(files, "version_")) == 2
    assert b"version_" not in files[LESSON]


def test_tab_that_missed_a_save_keeps_both_versions(tab, profile, server):
    """A frozen tab gets no message from the others."""
    frozen = ChromiumTab(profile, server).open_notebook(LESSON)
    frozen.evaluate("() => void Object.defineProperty(document, 'hidden', { value: true })")
    tab.open_notebook(LESSON).set_source(EXERCISE.id, "answer = 'closed tab'")
    tab.wait_until_saved()
    tab.page.close()
    type_in_first_cell(frozen, "# a line with spaces")
    frozen.page.keyboard.press("Control+s")
    files = download_work(frozen)
    assert find_files_containing(files, "# a line with spaces") == [LESSON]
    [archived] = find_files_containing(files, "closed tab")
    assert re.fullmatch(ARCHIVED_LESSON, archived)


def test_file_commands_archive_what_they_replace(tab, site_directory):
    def call_contents(call):
        tab.evaluate(f"async () => {{ await jupyterapp.serviceManager.contents.{call} }}")

    page = tab.open_notebook(LESSON).page
    tab.set_source(EXERCISE.id, "before_upload")
    tab.wait_until_saved()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload Files").click()
    chooser.value.set_files(site_directory / "files" / LESSON)
    page.locator(".jp-Dialog").get_by_role("button", name="Overwrite").press("Enter")
    wait_for_answer(tab, EXERCISE.stub)

    tab.set_source(EXERCISE.id, "before_revert")
    tab.wait_until_saved()
    call_contents(f"restoreCheckpoint('{LESSON}', '0')")
    for name in ["a.txt", "b.txt", "c.txt", "untitled.txt"]:
        tab.execute_code(f"open('{name}', 'w').write('was {name}')")
    call_contents("rename('a.txt', 'b.txt')")
    call_contents("delete('c.txt')")
    call_contents("newUntitled({ type: 'file', ext: 'txt' })")
    files = download_work(tab)
    for text in ["before_upload", "before_revert", "was b.txt", "was c.txt"]:
        [path] = find_files_containing(files, text)
        assert path.startswith("earlier/"), text
    assert (files["b.txt"], files["untitled.txt"]) == (b"was a.txt", b"was untitled.txt")
    assert not tab.evaluate("jupyterapp.commands.hasCommand('application:clear-browser-data')")


def test_work_that_cannot_be_saved_is_reported_and_downloaded(tab):
    tab.open_notebook(LESSON).evaluate(
        "() => { IDBObjectStore.prototype.put = () => { throw Error('The disk is full.') } }"
    )
    tab.set_source(EXERCISE.id, "unsaved = 1")
    expect(tab.page.get_by_text("could not be saved. Download your work")).to_be_visible()
    assert find_files_containing(download_work(tab), "unsaved = 1") == [LESSON]
    tab.click_work_menu("Start this lesson afresh")
    tab.page.locator(".jp-Dialog").get_by_role("button", name="Start afresh").click()
    expect(tab.page.get_by_text("has changes that could not be saved")).to_be_visible()
    assert tab.get_source(EXERCISE.id) == "unsaved = 1"


def test_work_can_be_downloaded_reset_and_restored(tab, tmp_path):
    page = tab.open_notebook(LESSON).page
    tab.set_source(EXERCISE.id, "answer_1 = 'é'")
    tab.execute_code(f"from fishcps.homework import *\n{EXERCISE.solution}\n{EXERCISE.check}")
    files = download_work(tab, tmp_path / "work.zip")
    assert sorted(files) == [".fishcps-progress.jsonl", LESSON]

    tab.set_source(EXERCISE.id, "answer_2")
    tab.click_work_menu("Start this lesson afresh")
    page.locator(".jp-Dialog button:focus").press("Enter")  # the focused button is Cancel
    assert list(download_work(tab)) == list(files)
    reset_lesson(tab)
    assert tab.execute_code(PRINT_PROGRESS) == "not attempted"

    tab.set_source(EXERCISE.id, "answer_3")
    (tmp_path / "notes.ipynb").write_text("not a notebook")
    restore_work(tab, tmp_path / "notes.ipynb")
    expect(page.get_by_text("notes.ipynb is not a notebook")).to_be_visible()
    page.keyboard.press("Escape")
    restore_work(tab, tmp_path / "work.zip")
    expect(page.get_by_text("Files brought back: 2")).to_be_visible()
    wait_for_answer(tab, "answer_1 = 'é'")
    assert tab.execute_code(PRINT_PROGRESS) == "passed"

    renamed = tmp_path / LESSON.replace(".", " (1).")  # as a browser names a second download
    renamed.write_bytes(files[LESSON].replace(b"answer_1 = ", b"answer_4 = "))
    restore_work(tab, renamed)
    wait_for_answer(tab, "answer_4 = 'é'")
    files = download_work(tab)
    for text in ["answer_1 = ", "answer_2", "answer_3"]:
        [path] = find_files_containing(files, text)
        assert re.fullmatch(ARCHIVED_LESSON, path)


def test_file_written_by_a_cell_that_never_ends_is_saved(each_browser_tab):
    tab = each_browser_tab.open_notebook(LESSON)
    code = "with open('result.txt', 'w') as file: file.write('kept')\nwhile True: pass"
    kernel = f"{PANEL}.sessionContext.session.kernel"
    tab.evaluate(f"(code) => void {kernel}.requestExecute({{ code }})", code)
    tab.wait_until("document.querySelector('.jp-DirListing').textContent.includes('result.txt')")
    assert tab.restart_kernel().execute_code("print(open('result.txt').read())") == "kept"


def test_hand_in_and_the_download_get_the_promised_score(tab, tmp_path):
    page = tab.open_notebook(LESSON).page
    tab.set_source(EXERCISE.id, "discarded = 1")
    reset_lesson(tab)  # so that the download has an earlier/ directory
    tab.set_source(EXERCISE.id, EXERCISE.solution)
    last_id = [cell["id"] for cell in tab.get_cells() if cell["cell_type"] == "code"][-1]
    calls = "solution('2.1'); progress(); hand_in('Ada Lovelace', id='s1')"
    tab.set_source(last_id, f"from fishcps.homework import *; {calls}")
    tab.run_all_cells()
    expect(page.get_by_text(f"the grader will give {EXERCISE.points} of")).to_be_attached()
    expect(page.get_by_text("Ctrl+S")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download hand-in").dispatch_event("click")
    download.value.save_as(tmp_path / "hand-in" / download.value.suggested_filename)
    download_work(tab, tmp_path / "zip/fishcps-work.zip")

    for name in ["hand-in", "zip"]:
        main(["grade", str(tmp_path / name), "--output", str(tmp_path / f"{name}-grades")])
        with (tmp_path / f"{name}-grades/scores.csv").open(encoding="utf-8-sig") as scores:
            rows = [(row["learner"], int(row["total"])) for row in csv.DictReader(scores)]
        assert rows == [("Ada Lovelace", EXERCISE.points)]


def test_hand_in_leaves_its_file_when_a_saved_answer_never_ends(tab):
    tab.open_notebook(LESSON).set_source(EXERCISE.id, f"{EXERCISE.solution}\nwhile True: pass")
    code = "from fishcps.homework import hand_in; hand_in('Ada')"
    kernel = f"{PANEL}.sessionContext.session.kernel"
    tab.evaluate(f"(code) => void {kernel}.requestExecute({{ code }})", code)
    expect(tab.page.locator(".jp-DirListing")).to_contain_text("hand-in-Ada.json")
    hand_in = json.loads(download_work(tab.restart_kernel())["hand-in-Ada.json"])
    assert list(hand_in["notebooks"]) == [LESSON]
