"""Read a Canvas gradebook export or a Moodle grading worksheet, and fill in its grades."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass
from io import StringIO
from itertools import zip_longest
from pathlib import Path

from fishcps.homework.submission.scoring import NOT_GRADED
from fishcps.support.paths import CourseError
from fishcps.tools.grading.declarations import normalize_name
from fishcps.tools.grading.learners import Learner, are_names_compatible
from fishcps.tools.grading.report import LearnerResult

_DELIMITERS = ",;\t|"
# The headings that each column may have. Moodle's are in the instructor's language.
_HEADINGS = {
    "Canvas id": ["ID"],
    "Canvas name": ["Student", "LastName"],
    "Canvas section": ["Section"],
    "Moodle id": ["Identifier", "ID", "識別子"],
    "Moodle name": ["Full name", "フルネーム", "氏名", "姓名"],
    "Moodle grade": ["Grade", "評点", "評定"],
    "Moodle maximum": ["Maximum grade", "最大評点"],
    "Moodle time": ["Last modified (grade)", "最終更新日時 (評定)", "最終更新日時 (評点)"],
    "Moodle group": ["Group", "グループ"],
    "other ids": [
        *("SIS User ID", "SIS Login ID", "ID number", "Username", "Email address"),
        *("IDナンバー", "ユーザ名", "メールアドレス"),
    ],
}
_CANVAS_ASSIGNMENT = re.compile(r"(.+) \((\d+)\)")
_CANVAS_POINTS_LABEL = "Points Possible"
_CANVAS_EXCUSED = "EX"


@dataclass(eq=False)
class RosterRow:
    """One person's row of an export."""

    lms: str
    id: str  # as in the names of the LMS's download
    name: str
    other_ids: list[str]  # those that a learner knows, such as a student number
    group: str
    max_grade: float
    values: list[str]  # shared with `Gradebook.table`


@dataclass
class Gradebook:
    """An export's `table`, from its header down, with the `roster` and the column to fill."""

    lms: str
    table: list[list[str]]
    grade_column: int
    roster: list[RosterRow]

    def match_learners(self, learners: list[Learner]) -> dict[RosterRow, Learner | None]:
        """Return the one of `learners` who owns each row, if any. Raise if no row has an owner.

        The LMS's own id decides. Work from elsewhere needs another id, and the same name.
        """
        by_account, by_other_id = defaultdict(set), defaultdict(set)
        for learner in learners:
            accounts = [account for account in learner.accounts if account.lms == self.lms]
            for account in accounts:
                by_account[account.id or account.name].add(learner)
            for id in () if accounts else (learner.name, *learner.ids.values()):
                by_other_id[normalize_name(id)].add(learner)
        owners = {}
        for row in self.roster:
            candidates = (by_account[row.id] or by_account[row.group]) or {
                learner
                for id in row.other_ids
                for learner in by_other_id[normalize_name(id)]
                if any(are_names_compatible(learner.name, name) for name in (row.name, id))
            }
            owners[row] = next(iter(candidates)) if len(candidates) == 1 else None
        if not any(owners.values()):
            raise CourseError(
                f"No submission matches a row of the {self.lms} export. "
                "Is it from the same course and assignment?"
            )
        return owners

    def write_grades(
        self, owners: dict[RosterRow, Learner | None], results: list[LearnerResult], path: Path
    ) -> None:
        """Write the table to `path`, with the scaled `results` in the rows that have `owners`."""
        fractions: dict[Learner | None, float] = {
            result.learner: result.score / result.max_score
            for result in results
            if all(exercise.mistake_id != NOT_GRADED for exercise in result.exercises)
        }
        for row, owner in owners.items():
            if owner in fractions and row.values[self.grade_column].upper() != _CANVAS_EXCUSED:
                grade = min(round(fractions[owner] * row.max_grade, 2), row.max_grade)
                row.values[self.grade_column] = f"{grade:.10g}"
        with path.open("x", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(self.table)


def read_gradebook(path: Path, assignment_name: str) -> Gradebook:
    """Read the export at `path`. `assignment_name` selects one of several Canvas assignments."""
    try:
        table = _parse_table(path.read_bytes().decode("utf-8-sig"))
        is_canvas = _find_columns(table[0], "Canvas name")
        return _parse_canvas(table, assignment_name) if is_canvas else _parse_moodle(table)
    except UnicodeDecodeError:
        raise CourseError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except (CourseError, csv.Error) as error:
        raise CourseError(f"Nothing was graded. In {path}: {error}") from None


def _parse_table(text: str) -> list[list[str]]:
    """Return the rows of the CSV `text` from its header down, without empty rows or columns."""
    for delimiter in _DELIMITERS:
        rows = list(csv.reader(StringIO(text, newline=""), delimiter=delimiter))
        for index, row in enumerate(rows):
            if len(row) > 1 and _find_columns(row, "Canvas name", "Moodle id", "Moodle maximum"):
                columns = [
                    c for c in zip_longest(*rows[index:], fillvalue="") if "".join(c).strip()
                ]
                if unnamed := next((c for c in columns if not c[0].strip()), None):
                    value = next(filter(str.strip, unnamed))
                    raise CourseError(f"the column with the value {value!r} has no heading.")
                return [list(row) for row in zip(*columns, strict=True) if "".join(row).strip()]
    raise CourseError('no column is headed "Student" (Canvas) or "Identifier" (Moodle).')


def _parse_canvas(table: list[list[str]], assignment_name: str) -> Gradebook:
    """Parse `table` as Canvas's export, for the column with the name or id `assignment_name`."""
    header = table[0]
    name_column, id_column, section_column = _require_columns(
        header, "Canvas", "name", "id", "section"
    )
    if not 0 == name_column < id_column < section_column:
        raise CourseError(
            'Canvas needs the column "Student" first, then "ID", and later "Section".'
        )
    points = next((row for row in table if _CANVAS_POINTS_LABEL in row[name_column]), None)
    if not points:
        raise CourseError(f'column "{header[name_column]}" has no "{_CANVAS_POINTS_LABEL}" row.')
    assignments = {
        index: match
        for index, heading in enumerate(header)
        if (match := _CANVAS_ASSIGNMENT.fullmatch(heading.strip()))
        if "read only" not in points[index]
    }
    columns = [
        index
        for index, match in assignments.items()
        if normalize_name(assignment_name) in map(normalize_name, ["", match[0], *match.groups()])
    ]
    if len(columns) != 1:
        headings = ", ".join(f'"{header[index]}"' for index in assignments) or "none"
        raise CourseError(f"--assignment must name one column. The assignments are: {headings}.")
    max_grade = _parse_maximum(points[columns[0]], header[columns[0]])
    rows = [row for row in table[1:] if row is not points and "".join(row[: id_column + 1]).strip()]
    names = [", ".join(row[name_column:id_column]) for row in rows]
    roster = _build_roster("Canvas", header, id_column, rows, names, [max_grade] * len(rows))
    return Gradebook("Canvas", table, columns[0], roster)


def _parse_moodle(table: list[list[str]]) -> Gradebook:
    """Parse `table` as Moodle's grading worksheet. With anonymous grading it has no names."""
    header, *rows = table
    id_column, grade_column, max_column, _ = _require_columns(
        header, "Moodle", "id", "grade", "maximum", "time"
    )
    name_column, *_ = *_find_columns(header, "Moodle name"), id_column
    maximums = [_parse_maximum(row[max_column], header[max_column]) for row in rows]
    names = [row[name_column] for row in rows]
    roster = _build_roster("Moodle", header, id_column, rows, names, maximums)
    return Gradebook("Moodle", table, grade_column, roster)


def _build_roster(
    lms: str,
    header: list[str],
    id_column: int,
    rows: list[list[str]],
    names: list[str],
    maximums: list[float],
) -> list[RosterRow]:
    """Return `rows` with their `names` and `maximums`. Each needs its own id in `id_column`."""
    other_columns, group_columns = (_find_columns(header, x) for x in ("other ids", "Moodle group"))
    roster: dict[str, RosterRow] = {}
    for row, name, maximum in zip(rows, names, maximums, strict=True):
        match = re.fullmatch(r"\D*?([0-9]+)", row[id_column].strip())  # as in "Participant 12"
        if not match or match[1] in roster:
            raise CourseError(
                f'column "{header[id_column]}" needs a different number in each row, '
                f"but has {row[id_column]!r} for {name!r}."
            )
        other_ids = [row[column] for column in other_columns if row[column].strip()]
        group = "".join(row[column] for column in group_columns)
        roster[match[1]] = RosterRow(lms, match[1], name, other_ids, group, maximum, row)
    return list(roster.values())


def _find_columns(header: list[str], *keys: str) -> list[int]:
    """Return the indexes in `header` of the columns that have one of the `_HEADINGS` of `keys`."""
    headings = {normalize_name(heading) for key in keys for heading in _HEADINGS[key]}
    return [index for index, heading in enumerate(header) if normalize_name(heading) in headings]


def _require_columns(header: list[str], lms: str, *names: str) -> list[int]:
    """Return the index in `header` of each column in `names`, which `lms` needs for import."""
    indexes = []
    for key in (f"{lms} {name}" for name in names):
        if len(columns := _find_columns(header, key)) != 1:
            raise CourseError(f'{lms} needs one "{_HEADINGS[key][0]}" column, not {len(columns)}.')
        indexes += columns
    return indexes


def _parse_maximum(text: str, heading: str) -> float:
    """Parse `text`, the maximum in the column `heading`, such as "20", "20,5" or "1,000.00"."""
    number = re.sub(r"[.,\s](?=\d{3}[.,])", "", text.strip())
    is_ambiguous = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number)  # is 1,000 one or a thousand?
    if is_ambiguous or not re.fullmatch(r"(?=.*[1-9])\d+([.,]\d+)?", number):
        raise CourseError(f'column "{heading}" needs a maximum such as 20.00, but has {text!r}.')
    return float(number.replace(",", "."))
