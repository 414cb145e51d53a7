"""Find the declared owner of each submitted file. docs/grading.md states the rule."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from fishcps.homework.catalog import load_lessons
from fishcps.tools.grading.files import SITE_BACKUP_PATTERN, SubmittedFile
from fishcps.tools.grading.lms import LmsAccount, find_lms_accounts

EXPLICIT, HAND_IN_FILE, FILE_NAME = "learner=NAME", "hand-in file", "file name"

_EXPLICIT_OWNER = re.compile(r"/learner=([^/]+?)(?:\.zip)?/")
_COPY_SUFFIX = r"(?:-Copy\d+| ?\(\d+\))*"  # from Jupyter or a browser
_SITE_DOWNLOAD = "fishcps-work"  # the stem of the browser site's own download


class Declaration(NamedTuple):
    """The owner of one file. Files with equal `key` belong to one learner."""

    kind: str  # a course lms, "directory", FILE_NAME, HAND_IN_FILE or EXPLICIT
    key: str
    name: str
    account: LmsAccount | None = None
    subdirectories: tuple[str, ...] = ()  # between the learner's directory and the file
    labels: tuple[str, ...] = ()  # they must agree among the learner's copies of one lesson


def find_declarations(
    files: list[SubmittedFile], source_name: str
) -> Iterator[tuple[SubmittedFile, Declaration]]:
    """Yield each of `files` that has a declared owner. `source_name` is their directory or zip."""
    accounts = dict(find_lms_accounts(files, source_name))
    paths = _split_paths(files, source_name)
    explicit = {file: _EXPLICIT_OWNER.search(f"/{source_name}/{file.path}/") for file in files}
    # A top-level entry is not one learner's if it contains accounts or several hand-in names.
    hand_in_names = {(paths[f][0], normalize_name(f.learner_name)) for f in files if f.learner_name}
    name_counts = Counter(entry for entry, _ in hand_in_names)
    containers = {paths[file][0] for file in files if file in accounts or explicit[file]}
    for file, (entry, *inner_parts) in paths.items():
        account, is_shared = accounts.get(file), entry in containers or name_counts[entry] > 1
        if match := explicit[file]:
            yield file, Declaration(EXPLICIT, f"={normalize_name(match[1])}", match[1], account)
        elif account:
            labels = () if file.learner_name else tuple(map(_remove_lesson_name, account.labels))
            yield file, Declaration(account.lms, account.key, account.name, account, labels=labels)
        elif entry and (inner_parts or file.is_directory) and not is_shared:
            name = re.sub(r"(?i)\.zip$", "", entry)
            *subdirectories, label = map(_remove_lesson_name, inner_parts or [""])
            yield (
                file,
                Declaration(
                    "directory",
                    normalize_name(name),
                    name,
                    subdirectories=tuple(filter(None, subdirectories)),
                    labels=() if file.learner_name else (label,),
                ),
            )
        elif file.learner_name:
            key = f"{normalize_name(file.learner_name)}/{normalize_name(file.learner_id)}"
            labels = () if file.learner_id else (str(file.path),)
            yield file, Declaration(HAND_IN_FILE, key, file.learner_name, labels=labels)
        elif not is_shared and (name := parse_owner_name(file)):
            yield file, Declaration(FILE_NAME, normalize_name(name), name, labels=(entry,))
        elif file.is_damaged:  # it earns no points, so it gets a row and grading continues
            yield file, Declaration(FILE_NAME, f"/{file.path}", str(file.path))


def parse_owner_name(file: SubmittedFile) -> str:
    """Return NAME if `file` is named `NAME - LESSON`, or else an empty string."""
    match = re.fullmatch(rf"(?i)(.+) - (?:{_build_lesson_pattern()}){_COPY_SUFFIX}", file.path.stem)
    return match[1].strip() if match else ""


def normalize_name(name: str) -> str:
    """Return `name` in one case and width, with single spaces in place of its separators."""
    return re.sub(r"[\s_,.-]+", " ", normalize("NFKC", name).casefold()).strip()


def _split_paths(files: list[SubmittedFile], source_name: str) -> dict[SubmittedFile, list[str]]:
    """Split the path of each of `files`, starting at its top-level entry in `source_name`."""
    prefix = f"{source_name[:-4]}/" if source_name.lower().endswith(".zip") else ""
    paths = {file: "/".join(file.path.parts) for file in files}
    if source_name.startswith(_SITE_DOWNLOAD) or any(
        map(SITE_BACKUP_PATTERN.match, paths.values())
    ):
        return {file: [source_name, *file.path.parts] for file in files}  # it is one learner's
    if all(path.startswith(prefix) for path in paths.values()):  # class.zip contains class/
        paths = {file: path.removeprefix(prefix) for file, path in paths.items()}
    return {file: path.split("/") for file, path in paths.items()}


def _remove_lesson_name(name: str) -> str:
    """Normalize a file's or directory's `name`, without its lesson name and its suffixes."""
    pattern = rf"(?i)(?:{_build_lesson_pattern()})(?:-\d(?=\.))?|{_COPY_SUFFIX}\.(?:ipynb|zip)$"
    return normalize_name(re.sub(pattern, "", name))


@cache
def _build_lesson_pattern() -> str:
    """Return a regular expression that matches any lesson's file stem, such as 05-cps."""
    return "|".join(lesson.file.removesuffix(".ipynb") for lesson in load_lessons())
