"""A learner's result, and the two tables of results: scores.csv and reasons.csv."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fishcps.homework.submission.scoring import ExerciseScore, LessonScore
from fishcps.tools.grading.learners import Learner

# What a spreadsheet converts to a number, a currency, a date, a time, a Boolean or an error.
_DATE_AND_NUMBER_WORDS = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?|(?<=[\d ])[ap]m?|(?<=\d)[et](?=[\d+-])|[年月日時分]"
)
_CONVERTED_VALUE = re.compile(
    rf"(?i)(?=.*\d)([\d\s.,:/%()$€£¥+-]|{_DATE_AND_NUMBER_WORDS})+|true|false|#\S+"
)


@dataclass
class LearnerResult:
    """One learner's scores. Every result has the same lessons, in the same order."""

    learner: Learner
    lessons: list[LessonScore]
    file_notes: list[str]

    @property
    def exercises(self) -> list[ExerciseScore]:
        return [exercise for lesson in self.lessons for exercise in lesson.exercises]

    @property
    def score(self) -> int:
        return sum(lesson.score for lesson in self.lessons)

    @property
    def max_score(self) -> int:
        return sum(lesson.max_score for lesson in self.lessons)

    @property
    def notes(self) -> list[str]:
        """The notes on every lesson and file, for the instructor."""
        notes = [f"Lesson {x.lesson.number}: {note}" for x in self.lessons for note in x.notes]
        return notes + self.file_notes


def write_score_tables(results: list[LearnerResult], output_directory: Path) -> None:
    """Write scores.csv and reasons.csv for `results` in `output_directory`."""
    exercise_ids = [each.entry.id for each in results[0].exercises]
    _write_csv(
        output_directory / "scores.csv",
        ["learner", "total", "out of", *exercise_ids, "notes", "id", "late", "hand-in id"],
        (
            [
                *(result.learner.name, result.score, result.max_score),
                *(each.score for each in result.exercises),
                *(" ".join(result.notes), result.learner.id, "yes" * result.learner.is_late),
                result.learner.hand_in_id,
            ]
            for result in results
        ),
    )
    _write_csv(
        output_directory / "reasons.csv",
        ["learner", "exercise", "score", "out of", "reason", "file", "mistake"],
        (
            [
                result.learner.name,
                x.entry.id,
                x.score,
                x.entry.points,
                x.reason,
                x.filename,
                x.mistake_id,
            ]
            for result in results
            for x in result.exercises
        ),
    )


def escape_csv_text(text: str) -> str:
    """Return `text` on one line, with an apostrophe wherever a spreadsheet would evaluate it."""
    # Some locales split cells at semicolons, and Japanese Excel accepts full-width signs.
    text = re.sub(r"(^|;)(?=[ \"]*[=+\-@＝＋－＠])", r"\1'", " ".join(text.split()))
    is_plain_integer = re.fullmatch(r"[1-9][0-9]{0,10}", text)  # shown as it was written
    return f"'{text}" if _CONVERTED_VALUE.fullmatch(text) and not is_plain_integer else text


def _write_csv(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    """Write `header` and `rows` to `path`, with the byte order mark that Excel needs for UTF-8."""
    with path.open("x", encoding="utf-8-sig", errors="replace", newline="") as file:
        escaped = ([escape_csv_text(v) if isinstance(v, str) else v for v in row] for row in rows)
        csv.writer(file).writerows([header, *escaped])
