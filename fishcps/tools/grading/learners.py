"""Group files into learners by their declared owners, and refuse declarations that conflict."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from unicodedata import normalize

from fishcps.support.paths import CourseError
from fishcps.tools.grading.declarations import (
    EXPLICIT,
    HAND_IN_FILE,
    Declaration,
    find_declarations,
    normalize_name,
    parse_owner_name,
)
from fishcps.tools.grading.files import SubmittedFile

MAX_LISTED_FILES = 8

_NO_OWNER = """These files do not say whose they are. Put each learner's files in a top-level
directory of their own, or rename each file as in "Jo Doe - 05-cps.ipynb". If they are beside
hand-in files with different names, name that directory learner=NAME, such as learner=Jo:"""
_SEVERAL_PEOPLE = """These files may be from several people. If so, give each person a top-level
directory. If not, put them in one directory named learner=NAME, such as learner=Jo:"""
_ONE_PERSON = """These files may be from one person. Put each person's files in a directory
named learner=NAME, such as learner=Jo:"""


class Learner:
    """One person or team, with the files that `declarations` assigns to them."""

    def __init__(self, declarations: dict[SubmittedFile, Declaration]) -> None:
        self.declarations, self.files = declarations, list(declarations)
        first = min(declarations.values(), key=lambda each: each.kind == HAND_IN_FILE)
        hand_in_names = [file.learner_name for file in self.files if file.learner_name]
        self.kind, self.notebooks = first.kind, [n for file in self.files for n in file.notebooks]
        self.name = hand_in_names[0] if hand_in_names and self.kind != EXPLICIT else first.name
        self.accounts = [each.account for each in declarations.values() if each.account]
        self.is_late = any(account.is_late for account in self.accounts)
        self.hand_in_id = next((file.learner_id for file in self.files if file.learner_id), "")
        # Each id, by its issuer and its normalized form. An LMS's ids come first.
        self.ids = {(each.id_issuer, each.id): each.id for each in self.accounts if each.id} | {
            (HAND_IN_FILE, _normalize_id(file.learner_id)): file.learner_id
            for file in self.files
            if file.learner_id
        }

    @property
    def id(self) -> str:
        """The LMS's id, or else the one given to `hand_in`. Empty if they conflict."""
        return "" if _has_conflicting_ids(self) else next(iter(self.ids.values()), "")


def identify_learners(files: list[SubmittedFile], source_name: str) -> list[Learner]:
    """Return the owners of `files`, which were read from the directory or zip `source_name`.

    Raises CourseError if an answer has no owner, or if people could be merged or one person split.
    """
    declarations = dict(find_declarations(files, source_name))
    hand_in_ids = {  # one id joins the files of several downloads or directories
        declaration.key: (HAND_IN_FILE, normalize_name(file.learner_id))
        for file, declaration in declarations.items()
        if file.learner_id and declaration.kind != EXPLICIT
    }
    groups: dict[object, dict[SubmittedFile, Declaration]] = defaultdict(dict)
    for file, declaration in declarations.items():
        groups[hand_in_ids.get(declaration.key, declaration.key)][file] = declaration
    learners = [Learner(group) for group in groups.values()]
    unowned = [file for file in files if file.answered_lessons and file not in declarations]
    errors = [_format_error(_NO_OWNER, unowned)] if unowned else []
    if errors := errors + list(_find_conflicts(learners)):
        raise CourseError("\n\n".join(["Nothing was graded.", *errors]))
    name_counts = Counter(learner.name.casefold() for learner in learners)
    id_counts = Counter(key for learner in learners for key in learner.ids)
    for learner in learners:
        # An id that two learners share, such as a date parsed as a Canvas id, identifies neither.
        learner.ids = {key: id for key, id in learner.ids.items() if id_counts[key] == 1}
        if name_counts[learner.name.casefold()] > 1:
            learner.name += f" ({learner.id or learner.files[0].path})"
    return sorted(learners, key=lambda learner: learner.name.casefold())


def _find_conflicts(learners: list[Learner]) -> Iterator[str]:
    """Yield an error for each of `learners` who may be several people, or the same as another."""
    for learner in learners:
        if learner.kind != EXPLICIT and _may_be_several_people(learner):
            yield _format_error(_SEVERAL_PEOPLE, learner.files)
    aliases = {learner: _collect_aliases(learner) for learner in learners if learner.notebooks}
    for a, b in combinations(aliases, 2):
        if (
            (
                are_names_compatible(a.name, b.name)
                or "".join(_split_name(a.name)) in aliases[b]
                or "".join(_split_name(b.name)) in aliases[a]
            )
            and not a.kind == b.kind == EXPLICIT
            and not _has_conflicting_ids(a, b)
        ):
            yield _format_error(_ONE_PERSON, a.files + b.files)


def _may_be_several_people(learner: Learner) -> bool:
    """Return True if the files of `learner` have different owners' names, or diverging paths."""
    declarations = learner.declarations
    answered = [file for file in learner.files if file.answered_lessons]
    for a, b in combinations(answered, 2):
        pair = declarations[a], declarations[b]
        paths = [[*each.subdirectories, *each.labels] for each in pair]
        if not a.answered_lessons & b.answered_lessons:  # as in "week 3/" and "week 5/"
            paths = [[re.sub(r"\d", "", name) for name in each.subdirectories] for each in pair]
        if any(x and y and x != y for x, y in zip(*paths, strict=False)):
            return True
    # An owner's name in one file does not apply to unnamed notebooks in other subdirectories.
    file_names = {file: file.learner_name or parse_owner_name(file) for file in answered}
    named, unnamed = (
        {declarations[file].subdirectories for file in answered if bool(file_names[file]) == flag}
        for flag in (True, False)
    )
    owner_names = {each.name for each in declarations.values() if each.kind != HAND_IN_FILE}
    pairs = [*combinations(file_names.values(), 2), *combinations(owner_names, 2)]
    return (
        bool(named and unnamed and named.isdisjoint(unnamed))
        or not all(are_names_compatible(*pair) for pair in pairs)
        or _has_conflicting_ids(learner)
    )


def are_names_compatible(a: str, b: str) -> bool:
    """Return True if one of the names `a` and `b` has all the words of the other."""
    return {*_split_name(a)} <= {*_split_name(b)} or {*_split_name(b)} <= {*_split_name(a)}


def _collect_aliases(learner: Learner) -> set[str]:
    """Return every name or id on the files of `learner`, unspaced, in both word orders."""
    names = [learner.name, *learner.ids.values()]
    for file, declaration in learner.declarations.items():
        if file.answered_lessons:
            names += [file.learner_name, declaration.name]
            names += declaration.subdirectories + declaration.labels
    return {"".join(_split_name(name)[::step]) for name in names if name for step in (1, -1)}


@cache
def _split_name(name: str) -> list[str]:
    """Return the normalized words of `name`, without accents."""
    return re.sub(r"[\u0300-\u036f]", "", normalize("NFD", normalize_name(name))).split()


def _normalize_id(id: str) -> str:
    """Return the digits of `id`, if it has any: a learner may type s1234 once, and then 1234."""
    return re.sub(r"\D", "", normalize_name(id)) or normalize_name(id)


def _has_conflicting_ids(*learners: Learner) -> bool:
    """Return True if `learners` have two different ids from one issuer."""
    keys = {key for learner in learners for key in learner.ids}
    return len(keys) > len({issuer for issuer, _ in keys})


def _format_error(message: str, files: list[SubmittedFile]) -> str:
    """Return `message`, followed by the paths of `files`, those with answers first."""
    paths = [str(file.path) for file in sorted(files, key=lambda file: not file.answered_lessons)]
    if len(paths) > MAX_LISTED_FILES:
        paths[MAX_LISTED_FILES:] = [f"and {len(paths) - MAX_LISTED_FILES} more"]
    return "\n  ".join([message, *paths])
