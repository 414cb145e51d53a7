"""Write each learner's feedback: as a page, and in a zip for the LMS's bulk upload."""

import json
import re
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from fishcps.support.translation import format_message
from fishcps.tools.grading.gradebook import RosterRow
from fishcps.tools.grading.learners import Learner
from fishcps.tools.grading.lms import LmsAccount
from fishcps.tools.grading.report import LearnerResult
from fishcps.tools.grading.templates import render_template

_UNSAFE_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
# Without a kernel, JupyterLab would ask the learner to select one.
_NOTEBOOK_METADATA = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}


def write_feedback(
    results: list[LearnerResult], owners: dict[RosterRow, Learner | None], output_directory: Path
) -> None:
    """Write feedback/ for `results`, and feedback.zip for those from Canvas or Moodle.

    `owners` has the learner of each row of the gradebook, if there is one.
    """
    (directory := output_directory / "feedback").mkdir()
    pages, uploads = {}, {}
    for result in results:
        page = pages[result.learner] = render_template("feedback.html", result=result)
        name = _UNSAFE_CHARACTERS.sub("_", result.learner.name).lstrip(".")[:55]
        while (path := directory / f"{name}.html").exists():
            name += "_"
        path.write_text(page, encoding="utf-8")
        uploads.update(_create_canvas_upload(result, page))
    accounts: list[tuple[LmsAccount | RosterRow, Learner | None]] = [
        *((account, learner) for learner in pages for account in learner.accounts),
        *owners.items(),
    ]
    moodle_recipients = {
        recipient.id: (recipient.name, learner)
        for recipient, learner in accounts
        if learner and recipient.lms == "Moodle" and recipient.id
    }
    for id, (name, learner) in moodle_recipients.items():
        name = _UNSAFE_CHARACTERS.sub("_", name).replace("_", " ")  # Moodle splits it at "_"
        uploads[f"{name}_{id}_assignsubmission_file_/feedback.html"] = pages[learner].encode()
    if uploads:
        (output_directory / "feedback.zip").write_bytes(_create_zip(uploads))


def _create_canvas_upload(result: LearnerResult, page: str) -> dict[str, bytes]:
    """Return the feedback on `result`, whose HTML is `page`, by the name of a Canvas attachment.

    Canvas gives the file the name of the learner's upload, so it must be of the same type.
    """
    names = [account.entry_name for account in result.learner.accounts if account.lms == "Canvas"]
    for suffix, content in {
        ".ipynb": _format_notebook(page).encode(),
        ".zip": _create_zip({"feedback.html": page.encode()}),
        ".json": _format_json(result).encode(errors="replace"),
    }.items():
        if name := next((name for name in names if name.lower().endswith(suffix)), None):
            return {name: content}
    return {}


def _format_notebook(page: str) -> str:
    """Return a notebook that shows the body of the HTML `page`."""
    body = page.partition("<main>")[2].rpartition("</main>")[0].strip()
    # In Markdown, a blank line would end the HTML, and a dollar sign would start a formula.
    source = body.replace("\n", "&#10;").replace("$", "&#36;")
    cell = {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": source}
    return json.dumps(
        {"cells": [cell], "metadata": _NOTEBOOK_METADATA, "nbformat": 4, "nbformat_minor": 5}
    )


def _format_json(result: LearnerResult) -> str:
    """Return `result` as JSON that reads well as text, with a list of lines under each heading."""
    title = format_message("Feedback for {name}", name=result.learner.name)
    notes = [note for lesson in result.lessons for note in lesson.notes] + result.file_notes
    sections = {f"{title}: {result.score} / {result.max_score}": notes} | {
        f"{x.entry.number} {x.entry.title}: {x.score} / {x.entry.points}": x.reason.splitlines()
        for x in result.exercises
    }
    return json.dumps(sections, ensure_ascii=False, indent=2)


def _create_zip(contents: dict[str, bytes]) -> bytes:
    """Return a zip of `contents`, which has each member's data by its name."""
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name.encode(errors="replace").decode(), content)
    return data.getvalue()
