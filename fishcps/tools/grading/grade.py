"""Run `fishcps grade`: identify the learners, score their notebooks, and write the reports."""

import re
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath

from fishcps import __version__
from fishcps.homework.catalog import Lesson, UnknownExerciseError, find_entry, load_entries
from fishcps.homework.submission.scoring import (
    Assignment,
    LessonScore,
    complete_scores,
    create_assignment,
    score_learners,
    select_assigned,
)
from fishcps.support.paths import CourseError, find_lesson_sources
from fishcps.support.translation import format_message
from fishcps.tools.grading.declarations import Declaration
from fishcps.tools.grading.feedback import write_feedback
from fishcps.tools.grading.files import SubmittedFile, read_submissions
from fishcps.tools.grading.gradebook import Gradebook, RosterRow
from fishcps.tools.grading.learners import Learner, identify_learners
from fishcps.tools.grading.lms import LmsAccount
from fishcps.tools.grading.report import LearnerResult, write_score_tables
from fishcps.tools.grading.summary import write_summary


def grade_submissions(
    source: Path,
    output_directory: Path | None,
    *,
    lesson_numbers: Sequence[str],
    exercise_names: Sequence[str],
    gradebook: Gradebook | None,
    timeout: float,
    job_count: int,
    list_only: bool,
) -> None:
    """Grade the directory or zip `source`. The other parameters are the command's options."""
    source = source.resolve()
    if not (source.is_dir() or (source.is_file() and source.suffix.lower() == ".zip")):
        raise CourseError(f"{source} is not a directory or a zip. Put the submissions in one.")
    output_directory = _choose_output_directory(source, output_directory)
    files = read_submissions(source)
    learners = identify_learners(files, source.name)
    assignment = _select_assignment(learners, lesson_numbers, exercise_names)
    if not learners or not assignment:
        errors = [text for file in files for text in (file.error, *file.notes) if text]
        raise CourseError("\n  ".join([f"Found no exercises to grade in {source}.", *errors[:10]]))
    owned_files = {file for learner in learners for file in learner.files}
    owners = gradebook.match_learners(learners) if gradebook else {}
    absent_learners = [_create_absent_learner(row) for row, owner in owners.items() if not owner]
    matched_learners = set(owners.values())
    unmatched_learners = [each for each in learners if gradebook and each not in matched_learners]
    if list_only:
        for learner in learners + absent_learners:
            details = [learner.kind, learner.id and f"id {learner.id}", "late" * learner.is_late]
            _print_files(f"{learner.name}  [{', '.join(filter(None, details))}]", learner.files)
        summary = f"Learners: {len(learners)}. Lessons: {' '.join(x.number for x in assignment)}."
    else:
        output_directory.mkdir(parents=True, exist_ok=True)
        notebooks = [select_assigned(learner.notebooks, assignment) for learner in learners]
        scores = score_learners(notebooks, timeout, job_count, _print_progress)
        results = [_build_result(*pair, assignment) for pair in zip(learners, scores, strict=True)]
        write_summary(results, output_directory)
        write_feedback(results, owners, output_directory)
        if gradebook:
            gradebook.write_grades(owners, results, output_directory / "gradebook.csv")
        for result in (each for each in results if each.learner in unmatched_learners):
            result.file_notes.append("Not in the gradebook.")
        results += [_build_result(learner, {}, assignment) for learner in absent_learners]
        write_score_tables(results, output_directory)
        for each in results:
            _print_line(
                "  ".join([f"{each.score:4} / {each.max_score}", each.learner.name, *each.notes])
            )
        summary = f"The results are in {output_directory}"
    if unmatched_learners:
        _print_line("Not in the gradebook: " + "; ".join(each.name for each in unmatched_learners))
    _print_files("Ignored, with no owner:", [file for file in files if file not in owned_files])
    _print_line(summary)


def _choose_output_directory(source: Path, requested: Path | None) -> Path:
    """Return `requested`, if it is empty and outside `source`; by default, a new directory."""
    if requested is None:
        stem = source.name if source.is_dir() else source.stem
        paths = (source.parent / f"{stem}-grades{f'-{n}' if n > 1 else ''}" for n in count(1))
        return next(path for path in paths if not path.exists())
    if requested.resolve().is_relative_to(source):
        raise CourseError(
            f"--output {requested} is among the submissions. Choose another directory."
        )
    if requested.exists() and any(requested.iterdir()):
        raise CourseError(f"--output {requested} is not empty. Choose a new directory.")
    return requested


def _select_assignment(
    learners: list[Learner], lesson_numbers: Sequence[str], exercise_names: Sequence[str]
) -> Assignment:
    """Return `lesson_numbers` and `exercise_names`; by default, what `learners` attempted."""
    try:
        entries = list(map(find_entry, " ".join(exercise_names).replace(",", " ").split()))
    except UnknownExerciseError as error:
        raise CourseError(f"--exercises: {error}") from None
    if lesson_numbers:
        numbers = {source.name[:2] for source in find_lesson_sources(lesson_numbers)}
        entries += [entry for entry in load_entries().values() if entry.lesson_number in numbers]
    elif not entries:
        notebooks = [notebook for learner in learners for notebook in learner.notebooks]
        answered = [notebook for notebook in notebooks if notebook.answer_indexes]
        entries = [entry for notebook in answered or notebooks for entry in notebook.entries]
    return create_assignment(set(entries))


def _create_absent_learner(row: RosterRow) -> Learner:
    """Return a learner for the gradebook's `row`, whose only file says that there is none."""
    file = SubmittedFile(PurePosixPath(), error="Nothing was submitted.")
    account = LmsAccount("gradebook", row.id, row.name, row.id, "gradebook", False, ())
    return Learner({file: Declaration(account.lms, row.id, row.name, account)})


def _build_result(
    learner: Learner, scores: dict[Lesson, LessonScore], assignment: Assignment
) -> LearnerResult:
    """Return the result of `learner`, with 0 for each lesson of `assignment` not in `scores`."""
    # A file that is not a notebook matters only if it may have been meant as a missing lesson.
    missing = [lesson.number for lesson in assignment if lesson not in scores]
    file_notes = [
        file.error
        for file in sorted(learner.files, key=lambda file: not file.is_damaged)
        if file.error
        if file.is_damaged or not scores or any(number in file.path.name for number in missing)
    ][:3]
    file_notes += dict.fromkeys(note for file in learner.files for note in file.notes)
    file_notes += [
        format_message(
            "The work was handed in from fishcps {submitted}, and graded with {current}.",
            submitted=version,
            current=__version__,
        )
        for version in sorted({file.fishcps_version for file in learner.files} - {"", __version__})
    ]
    return LearnerResult(learner, complete_scores(scores, assignment, file_notes), [*file_notes])


def _print_files(heading: str, files: list[SubmittedFile]) -> None:
    """Print `heading`, and the lessons or the error of each of `files`, if there are any."""
    if files:
        _print_line(heading)
    for file in files:
        lessons = (
            n.lesson.number + " (no answers)" * (not n.answer_indexes) for n in file.notebooks
        )
        _print_line("    " + (file.error or f"{file.path}: {', '.join(lessons)}"))
        for note in file.notes:
            _print_line(f"    {note}")


def _print_progress(done_count: int, total_count: int) -> None:
    """Show on a terminal that `done_count` of `total_count` notebooks have run."""
    if sys.stderr.isatty():
        end = "\n" if done_count == total_count else ""
        print(f"\rGraded {done_count} of {total_count}", end=end, file=sys.stderr, flush=True)


def _print_line(text: str) -> None:
    """Print `text` without control characters, which a learner's file name may contain."""
    print("".join(filter(str.isprintable, re.sub(r"\s", " ", text))))
