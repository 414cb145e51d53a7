"""Parse a learner's account from the paths in an LMS download (Moodle, Canvas and others)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import yaml

from fishcps.tools.grading.files import SubmittedFile

# Each pattern is searched for in "/SOURCE/PATH/". Its groups, all optional, are: `name` and `id`;
# `late`; `submission`, the key in the LMS's metadata; and `label`, for a naming that other files
# can match by chance, which must agree among one account's notebooks of a lesson.
LMS_PATH_PATTERNS = {
    "Moodle": r"/(?P<name>[^/]+?)(?:_(?P<id>\d+))?_assignsubmission_",  # a group may have no id
    "Brightspace": r"/(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - [^/]*?\d{4}",
    "manaba": r"/(?:report-\d+-\d+[^/]*/|(?=[^/@]+@[^/@]+@))(?P<name>(?P<id>[^/@]+)@[^/@]+)",
    "Blackboard": r"/(?P<submission>[^/]+_(?P<id>[^/_]+))_attempt_\d{4}(?:-\d\d){5}",
    "Gradescope": r"/(?P<submission>submission_\d{3,})/",
    "GitHub Classroom": r"/([^/]+)-submissions(?:\.zip)?/\1-(?P<id>[^/]+)/",
    "nbgrader exchange": r"/(?P<id>[^/+]+)\+[^/]+\+\d{4}-\d\d-\d\d \d\d",
    "nbgrader": r"/submitted/(?P<id>[^/]+)(?<!\.zip)/(?=(?P<label>[^/]+)/)",
    "Canvas": r"(?<=.)/(?:(?P<name>[^\WA-Z]+?)_)??(?P<late>(?i:late)_)?"
    r"(?P<id>(?(name)[1-9]\d*|anon_[^\W_]{5}))_(?:[1-9]\d+_(?P<label>[^/]*\.\w+)|text\.html|link\.html)"
    r"(?=/)",
}


class LmsAccount(NamedTuple):
    """What an LMS's naming says about the owner of one file."""

    lms: str
    key: str  # the same for all of the account's files
    name: str
    id: str
    id_issuer: str  # two different ids from one issuer are two people
    is_late: bool
    labels: tuple[str, ...]  # if the pattern has a `label`: the download's path, and that group
    entry_name: str = ""  # the part of the path that the pattern matched


def find_lms_accounts(
    files: list[SubmittedFile], source_name: str
) -> Iterator[tuple[SubmittedFile, LmsAccount]]:
    """Yield each of `files` that an LMS has named, with its account. The outermost naming applies.

    `source_name` is the name of the directory or zip that contains `files`.
    """
    owners = {
        f"/{source_name}/{file.path.parent / submission}": owner
        for file in files
        for submission, owner in _parse_metadata(file)
    }
    for file in files:
        path = f"/{source_name}/{file.path}/"
        matches = {
            lms: m for lms, text in LMS_PATH_PATTERNS.items() if (m := re.search(text, path))
        }
        if matches:
            lms, match = min(matches.items(), key=lambda item: item[1].end())
            groups, download = defaultdict(str, match.groupdict("")), path[: match.start()]
            submission = groups["submission"]
            name, id = owners.get(f"{download}/{submission}", (groups["name"], groups["id"]))
            issuer = lms + download if lms == "Moodle" else lms  # its ids are per assignment
            key, is_late = f"{issuer}/{name or submission}/{id}", bool(groups["late"])
            labels = (download, groups["label"]) if groups["label"] else ()
            name, entry_name = name or id or submission, match[0].strip("/")
            yield file, LmsAccount(lms, key, name, id, issuer, is_late, labels, entry_name)


def _parse_metadata(file: SubmittedFile) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield `(submission, (name, id))` pairs, if `file` is Gradescope or Blackboard metadata."""
    with suppress(yaml.YAMLError, LookupError, TypeError, AttributeError):
        if file.path.name == "submission_metadata.yml":
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value stays a string
            for submission, details in yaml.load(file.lms_metadata, loader).items():
                if people := details.get(":submitters"):
                    names = " & ".join(person[":name"] for person in people)
                    ids = (person.get(":sid") or person.get(":email", "") for person in people)
                    yield submission, (names, " & ".join(ids))
        elif match := re.fullmatch(r"(.+)_attempt_[\d-]{19}\.txt", file.path.name):
            text = file.lms_metadata.decode("utf-8-sig", "replace")
            yield match[1], re.findall(r"\AName: (.+) \((.+)\)", text)[0]
