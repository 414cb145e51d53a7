"""Write summary.html: each exercise's pass rate and commonest mistakes, worst first."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fishcps.homework.catalog import CatalogEntry
from fishcps.homework.submission.scoring import ExerciseScore
from fishcps.tools.grading.learners import Learner
from fishcps.tools.grading.report import LearnerResult
from fishcps.tools.grading.templates import render_template

MAX_MISTAKE_COUNT = 3  # kinds shown for one exercise
REDACTED = "…"

# A docstring or a comment. Any other string is captured, so that a "#" in it is not a comment.
_COMMENT = re.compile(
    r"""(?m)^ *(?:"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3})\n?|("[^"\n]*"|'[^'\n]*')|^ *#.*\n?| *#.*"""
)


class MistakeSummary(NamedTuple):
    learner_count: int
    example: ExerciseScore  # anonymous


class ExerciseSummary(NamedTuple):
    entry: CatalogEntry
    passed_count: int
    failed_count: int  # the other learners have no answer
    mistakes: list[MistakeSummary]


def write_summary(results: list[LearnerResult], output_directory: Path) -> None:
    """Write summary.html for `results` in `output_directory`."""
    learners = [result.learner for result in results]
    exercises = [
        _summarize_exercise(dict(zip(learners, scores, strict=True)))
        for scores in zip(*(result.exercises for result in results), strict=True)
    ]
    exercises.sort(key=lambda exercise: (exercise.passed_count, -exercise.failed_count))
    page = render_template("summary.html", exercises=exercises, learner_count=len(learners))
    (output_directory / "summary.html").write_text(page, encoding="utf-8")


def _summarize_exercise(scores: dict[Learner, ExerciseScore]) -> ExerciseSummary:
    """Summarize `scores`, which are all for one exercise. Each example is the shortest answer."""
    failures = defaultdict(list)  # by mistake id
    for learner, score in scores.items():
        if score.answer and score.status != "passed":
            failures[score.mistake_id].append(_anonymize_score(score, learner))
    mistakes = [
        MistakeSummary(len(group), min(group, key=lambda x: (REDACTED in x.answer, len(x.answer))))
        for group in sorted(failures.values(), key=len, reverse=True)[:MAX_MISTAKE_COUNT]
    ]
    passed_count = sum(score.status == "passed" for score in scores.values())
    entry = next(iter(scores.values())).entry
    return ExerciseSummary(entry, passed_count, sum(map(len, failures.values())), mistakes)


def _anonymize_score(score: ExerciseScore, learner: Learner) -> ExerciseScore:
    """Return `score` without comments, printed lines, or the names and ids of `learner`."""
    identity = " ".join([learner.name, learner.hand_in_id, *learner.ids.values()])
    words = re.findall(r"[^\W_]{3,}|[^\W\x00-\x7f]+|[A-Za-z]{2}", identity)
    pattern = re.compile(rf"(?i)(?<![a-z0-9])(?:{'|'.join(words) or '(?!)'})(?![a-z0-9])")

    def redact_text(text: str) -> str:
        return pattern.sub(REDACTED, text)

    verdict = replace(
        score.verdict,
        message=redact_text(score.verdict.message),
        advice=redact_text(score.verdict.advice),
        details={
            key: redact_text(_COMMENT.sub(r"\1", text))
            for key, text in score.verdict.details.items()
        },
        printed_lines=[],
    )
    answer = redact_text(_COMMENT.sub(r"\1", score.answer)).strip()
    return replace(score, verdict=verdict, answer=answer, notes=list(map(redact_text, score.notes)))
