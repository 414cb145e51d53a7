"""Read a directory or zip of submissions. Any file in it may be malformed."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any
from unicodedata import normalize

from fishcps.homework.progress_store import SOLUTIONS_DIRECTORY_NAME
from fishcps.homework.submission.hand_in_file import HAND_IN_FORMAT, HAND_IN_KEY
from fishcps.homework.submission.notebook import (
    SubmittedNotebook,
    describe_unknown_exercises,
    parse_submitted_notebooks,
)
from fishcps.support.translation import format_message, mark_message

MAX_FILE_MB = 100
MAX_ZIP_DEPTH = 4
# Where `fishcps update` and the browser site keep the files that they have replaced.
SITE_BACKUP_PATTERN = re.compile(r"(?<![^/])earlier/\d{4}-\d\d-\d\d \d\d\.[^/]+/")

_IGNORED_NAMES = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
_NBGRADER_COPIES = {"source", "source_with_tests", "release", "autograded", "feedback", "solution"}
_UNSUPPORTED_ARCHIVES = (".7z", ".gz", ".rar", ".tar", ".tgz")

# The reasons why a file cannot be graded. Learners read them on the feedback page.
_ERRORS = {
    "unreadable": mark_message("{path} cannot be opened ({detail})."),
    "empty": mark_message("{path} is empty."),
    "too large": mark_message("{path} is larger than {detail} MB."),
    "archive": mark_message("{path} must be unpacked first. Only zip archives are read."),
    "encoding": mark_message("{path} is not encoded as UTF-8. Save it again as UTF-8."),
    "damaged": mark_message("{path} is damaged, or is not a notebook."),
    "not a notebook": mark_message("{path} is not a notebook."),
    "newer format": mark_message("{path} needs fishcps {detail} to be read."),
    "backup": mark_message("{path} is an earlier copy, which has been replaced."),
    "solutions": mark_message("{path} is a copy of the worked solutions."),
    "no exercises": mark_message("{path} contains none of the course's exercises."),
}


@dataclass(eq=False)
class SubmittedFile:
    """A file among the submissions, or a directory or zip that has no readable file."""

    path: PurePosixPath  # relative to the submissions; a zip counts as a directory
    notebooks: list[SubmittedNotebook] = field(default_factory=list)
    error: str = ""  # why it cannot be graded
    is_damaged: bool = False  # it was meant to be graded, and cannot be read
    is_directory: bool = False
    notes: list[str] = field(default_factory=list)  # on exercises that cannot be scored
    learner_name: str = ""  # this and the next two are set for a hand-in file
    learner_id: str = ""
    fishcps_version: str = ""
    lms_metadata: bytes = b""  # the content of what may be an LMS's metadata file

    @property
    def answered_lessons(self) -> set[str]:
        """The numbers of the lessons in which this file has an answer."""
        return {notebook.lesson.number for notebook in self.notebooks if notebook.answer_indexes}


def read_submissions(source: Path) -> list[SubmittedFile]:
    """Read every file in `source`, a directory or a zip, except nbgrader's own copies."""
    root = PurePosixPath()
    files = list(_read_directory(source, root) if source.is_dir() else _read_zip(source, root, 1))
    courses = {p.parent for file in files for p in file.path.parents if p.name == "submitted"}
    excluded = {course / name for course in courses for name in _NBGRADER_COPIES}
    return [file for file in files if excluded.isdisjoint(file.path.parents)]


def _is_ignored(name: str) -> bool:
    """Return True if `name` is hidden or was made by a program, as .ipynb_checkpoints is."""
    return name.startswith(".") or name in _IGNORED_NAMES


def _read_directory(directory: Path, path: PurePosixPath) -> Iterator[SubmittedFile]:
    """Yield the files under `directory`, which is at `path` among the submissions."""
    try:
        children = sorted(child for child in directory.iterdir() if not _is_ignored(child.name))
    except OSError as error:
        yield _reject_file(path, "unreadable", error.strerror, is_directory=True)
        return
    if not children:
        yield _reject_file(path, "empty", is_directory=True)
    for child in children:
        child_path = path / normalize("NFC", child.name)  # macOS decomposes accents and dakuten
        if child.is_file() and child.suffix.lower() == ".zip":
            yield from _read_zip(child, child_path, 1)
        elif child.is_file():
            yield from _read_file(partial(child.open, "rb"), child_path, 0)
        elif child.is_dir() and not (path.parts and child.is_symlink()):
            yield from _read_directory(child, child_path)


def _read_zip(source: Path | IO[bytes], path: PurePosixPath, depth: int) -> list[SubmittedFile]:
    """Return the files in the zip `source`, which is at `path` and is `depth` zips deep."""
    try:
        archive = zipfile.ZipFile(source)
    except Exception as error:  # zipfile and its decompressors raise many exception types
        return [_reject_file(path, "unreadable", error, is_directory=True)]
    with archive:
        return [
            file
            for member in archive.infolist()
            if member.file_size or not member.filename.endswith(("/", "\\"))
            if (parts := _decode_member_path(member)) and not any(map(_is_ignored, parts))
            for file in _read_file(partial(archive.open, member), path.joinpath(*parts), depth)
        ] or [_reject_file(path, "empty", is_directory=True)]


def _decode_member_path(member: zipfile.ZipInfo) -> list[str]:
    """Split the name of `member`. Unless flagged as UTF-8, it may be UTF-8, cp932 or cp437."""
    name = member.orig_filename
    for encoding in () if member.flag_bits & 0x800 else ("cp932", "utf-8"):  # the last one wins
        with suppress(UnicodeError):
            name = member.orig_filename.encode("cp437").decode(encoding)
    return [
        part for part in normalize("NFC", name).replace("\\", "/").split("/") if part.strip(".")
    ]


def _read_file(
    open_file: Callable[[], IO[Any]], path: PurePosixPath, zip_depth: int
) -> list[SubmittedFile]:
    """Return the file at `path`, read with `open_file`, or the files in it if it is a zip."""
    if SITE_BACKUP_PATTERN.search(str(path)):
        return [_reject_file(path, "backup")]
    try:
        with open_file() as stream:
            data = stream.read(MAX_FILE_MB * 10**6 + 1)
    except Exception as error:
        return [_reject_file(path, "unreadable", getattr(error, "strerror", None) or error)]
    if len(data) > MAX_FILE_MB * 10**6:
        return [_reject_file(path, "too large", MAX_FILE_MB)]
    if path.suffix.lower() in _UNSUPPORTED_ARCHIVES:
        return [_reject_file(path, "archive")]
    if path.suffix.lower() == ".zip" and zip_depth < MAX_ZIP_DEPTH:
        return _read_zip(BytesIO(data), path, zip_depth + 1)
    try:
        return [
            _parse_file(json.loads(data), path) if data.strip() else _reject_file(path, "empty")
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if isinstance(error, UnicodeDecodeError) and data.lstrip().startswith(b"{"):
            return [_reject_file(path, "encoding")]
        if _has_submission_name(path):
            return [_reject_file(path, "damaged")]
        lms_metadata = data if path.suffix in (".txt", ".yml") else b""
        return [_reject_file(path, "not a notebook", lms_metadata=lms_metadata)]


def _parse_file(content: Any, path: PurePosixPath) -> SubmittedFile:
    """Parse `content`, the JSON of the notebook or hand-in file at `path`."""
    if HAND_IN_KEY in content:
        first_word, *other_words = normalize("NFC", content["name"]).split()  # it cannot be empty
        identity: dict[str, Any] = {
            "learner_name": " ".join([first_word, *other_words]),
            "learner_id": str(content["id"] or ""),
            "fishcps_version": str(content["version"]),
        }
        if content[HAND_IN_KEY] != HAND_IN_FORMAT:
            return _reject_file(path, "newer format", content["version"], **identity)
        contents = {f"{path}/{name}": notebook for name, notebook in content["notebooks"].items()}
    elif SOLUTIONS_DIRECTORY_NAME in (content.get("metadata") or {}):
        return _reject_file(path, "solutions")
    else:
        identity, contents = {}, {str(path): content}
    notes = describe_unknown_exercises(contents.values())
    if notebooks := [
        each for item in contents.items() for each in parse_submitted_notebooks(*item)
    ]:
        return SubmittedFile(path, notebooks, notes=notes, **identity)
    return _reject_file(path, "no exercises", notes=notes, **identity)


def _has_submission_name(path: PurePosixPath) -> bool:
    """Return True if `path` is named as a notebook, an archive or a hand-in file is."""
    suffixes = (".ipynb", ".zip", *_UNSUPPORTED_ARCHIVES)
    return path.suffix.lower() in suffixes or path.match("*hand-in*.json")


def _reject_file(
    path: PurePosixPath, kind: str, detail: object = "", **fields: Any
) -> SubmittedFile:
    """Return the file at `path`, with `fields` and with the error `_ERRORS[kind]`."""
    error = format_message(_ERRORS[kind], path=path, detail=detail)
    is_damaged = kind == "newer format" or (
        kind not in ("backup", "solutions", "no exercises") and _has_submission_name(path)
    )
    return SubmittedFile(path, error=error, is_damaged=is_damaged, **fields)
