"""Score saved notebooks by running them again, for `hand_in` and for the grader."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from fishcps.homework.catalog import CatalogEntry, Lesson, load_lessons
from fishcps.homework.submission.execution import RunStep, StepResult
from fishcps.homework.submission.notebook import SubmittedNotebook
from fishcps.homework.submission.planning import (
    find_required_cells,
    plan_steps,
    restore_deleted_cells,
)
from fishcps.homework.submission.runner import (
    CELL_TIMEOUT_SECONDS,
    RunResult,
    WorkerStartError,
    run_notebooks,
)
from fishcps.homework.verdict import Verdict
from fishcps.support.translation import format_message, mark_message

NOT_GRADED = "not-graded"  # the mistake id when the grader, not the answer, failed

# A verdict's statuses, and two for an exercise that is not in the notebook. The best is last.
_STATUS_ORDER = ["absent", "predated", "not attempted", "failed", "passed"]
_UNANSWERED_MESSAGES = {
    "absent": mark_message("The notebook predates this exercise, or its cells were deleted."),
    "predated": mark_message(
        "The notebook predates this exercise: it is from an earlier version of the course."
    ),
    "not attempted": mark_message(
        "Not attempted: the cell is as it was handed out. Was the notebook saved?"
    ),
}
_MISSING_EXERCISE_NOTES = {
    "predated": mark_message("The notebook predates these exercises: {numbers}."),
    "absent": mark_message("The notebook lacks these exercises: {numbers}."),
}

# The exercises that count, by lesson.
type Assignment = dict[Lesson, tuple[CatalogEntry, ...]]


@dataclass
class ExerciseScore:
    """One learner's result for one exercise."""

    entry: CatalogEntry
    status: str  # one of _STATUS_ORDER
    verdict: Verdict
    filename: str = ""
    answer: str = ""  # the source of the learner's cells
    notes: Sequence[str] = ()  # what else explains a failure, such as an error in a cell
    is_outdated: bool = False  # the answer was written for an earlier revision of the exercise

    @property
    def score(self) -> int:
        return self.entry.points if self.status == "passed" else 0

    @property
    def mistake_id(self) -> str:
        """The kind of mistake, the same in every language. Empty for a pass."""
        default = {"passed": "", "failed": "cell-error"}.get(self.status, self.status)
        return self.verdict.mistake_id or default.replace(" ", "-")

    @property
    def reason(self) -> str:
        """The explanation of the score, as plain text."""
        if self.status == "passed":
            return format_message("Passed.")
        return "\n".join([*self.notes, self.verdict.format_body()])


@dataclass
class LessonScore:
    """One learner's results for one lesson."""

    lesson: Lesson
    exercises: list[ExerciseScore]
    notes: list[str] = field(default_factory=list)  # for the instructor too
    cell_errors: dict[str, str] = field(default_factory=dict)  # by the cell's source

    @property
    def score(self) -> int:
        return sum(exercise.score for exercise in self.exercises)

    @property
    def max_score(self) -> int:
        return sum(exercise.entry.points for exercise in self.exercises)


def create_assignment(entries: Collection[CatalogEntry]) -> Assignment:
    """Group `entries` by lesson, in the order of the course."""
    return {
        lesson: assigned
        for lesson in load_lessons()
        if (assigned := tuple(entry for entry in lesson.entries if entry in entries))
    }


def select_assigned(
    notebooks: Sequence[SubmittedNotebook], assignment: Assignment
) -> list[SubmittedNotebook]:
    """Return those `notebooks` that are in `assignment`, limited to its exercises."""
    return [replace(n, entries=assignment[n.lesson]) for n in notebooks if n.lesson in assignment]


def complete_scores(
    scores: dict[Lesson, LessonScore], assignment: Assignment, notes: Sequence[str] = ()
) -> list[LessonScore]:
    """Return a score for each lesson of `assignment`: from `scores`, or else 0 with `notes`."""
    message = format_message("No notebook for this lesson was handed in.")
    return [
        scores.get(lesson) or _create_zero_score(lesson, entries, message, "not-submitted", notes)
        for lesson, entries in assignment.items()
    ]


def score_learners(
    learners: Sequence[Sequence[SubmittedNotebook]],
    timeout: float = CELL_TIMEOUT_SECONDS,
    job_count: int = 1,
    report_progress: Callable[[int, int], object] = lambda done_count, total_count: None,
) -> list[dict[Lesson, LessonScore]]:
    """Return the scores of each of `learners`, given as their notebooks. The best answer counts.

    `job_count` notebooks run at once, with `timeout` seconds for each cell. Notebooks with the
    same steps run only once, and `report_progress` is called after each run.
    """
    planned = [
        [(notebook, plan_steps(notebook)) for notebook in map(restore_deleted_cells, notebooks)]
        for notebooks in learners
    ]
    plans = list(dict.fromkeys(steps for pairs in planned for _, steps in pairs if steps))
    results: dict[tuple[RunStep, ...], RunResult] = {}
    for result, steps in zip(run_notebooks(plans, timeout, job_count), plans, strict=True):
        results[steps] = result
        report_progress(len(results), len(plans))
    return [
        {
            lesson: _merge_scores(
                [
                    _score_notebook(notebook, steps, results.get(steps, []))
                    for notebook, steps in pairs
                    if notebook.lesson == lesson
                ]
            )
            for lesson in {notebook.lesson for notebook, _ in pairs}
        }
        for pairs in planned
    ]


def _create_zero_score(
    lesson: Lesson,
    entries: Sequence[CatalogEntry],
    message: str,
    mistake_id: str,
    notes: Sequence[str] = (),
) -> LessonScore:
    """Return a score of 0 for `entries` of `lesson`, with `message`, `mistake_id` and `notes`."""
    exercises = [
        ExerciseScore(
            entry, "failed", Verdict("failed", entry.id, message, mistake_id), notes=notes
        )
        for entry in entries
    ]
    return LessonScore(lesson, exercises, [message])


def _score_notebook(
    notebook: SubmittedNotebook, steps: Sequence[RunStep], result: RunResult
) -> LessonScore:
    """Score `notebook` from the `result` of running its `steps`."""
    if isinstance(result, WorkerStartError):
        message = format_message(
            "{filename} was not graded, because Python did not start ({error}). Try again.",
            filename=notebook.filename,
            error=result,
        )
        return _create_zero_score(notebook.lesson, notebook.entries, message, NOT_GRADED)
    results = list(zip(steps, result, strict=True))
    edited = {notebook.cells[index].source for index in notebook.edited_indexes}
    errors = {step.source: each.error for step, each in results if step.source in edited}
    errors = {source: error for source, error in errors.items() if error}  # of its last run
    exercises = [
        _score_answer(notebook, entry, _choose_verdict(entry, results), errors)
        if entry in notebook.answer_indexes
        else _score_unanswered(notebook, entry)
        for entry in notebook.entries
    ]
    return LessonScore(notebook.lesson, exercises, cell_errors=errors)


def _choose_verdict(entry: CatalogEntry, results: list[tuple[RunStep, StepResult]]) -> Verdict:
    """Return the last of the best verdicts on `entry` in `results`."""
    error = next((r.error for step, r in reversed(results) if step.exercise_id == entry.id), "")
    message = format_message("The check did not run. {error}", error=error).strip()
    verdicts = [
        v for _, each in reversed(results) for v in each.verdicts if v.exercise_id == entry.id
    ]
    verdicts.append(Verdict("not attempted", entry.id, message, "check-did-not-run"))
    return max(verdicts, key=_rank_status)


def _score_answer(
    notebook: SubmittedNotebook, entry: CatalogEntry, verdict: Verdict, errors: dict[str, str]
) -> ExerciseScore:
    """Score the answer to `entry` in `notebook`, from its `verdict` and the cells' `errors`."""
    indexes = sorted(find_required_cells(notebook, entry) & notebook.edited_indexes)
    cells = [
        notebook.cells[index] for index in indexes if not notebook.is_other_answer(index, entry)
    ]
    notes = [
        format_message("Your cell failed. {error}", error=errors[cell.source])
        for cell in cells
        if cell.source in errors
    ]
    if notes and verdict.mistake_id == "check-did-not-run":  # its NameError is only a consequence
        message = format_message("The check did not run. {error}", error="")
        verdict = replace(verdict, message=message.strip())
    if any(cell.is_check_of(entry) and entry.check not in cell.source for cell in cells):
        notes.append(format_message("The check had been edited, so the original was run too."))
    status = "failed" if notes and verdict.status != "passed" else verdict.status
    answer = "\n\n".join(cell.source for cell in cells)
    if is_outdated := entry.id in notebook.outdated_ids:
        notes.append(format_message("The exercise was revised after this answer was written."))
    return ExerciseScore(entry, status, verdict, notebook.filename, answer, notes, is_outdated)


def _score_unanswered(notebook: SubmittedNotebook, entry: CatalogEntry) -> ExerciseScore:
    """Explain why `notebook` has no answer to `entry`."""
    ids = {cell.id for cell in notebook.lesson.cells}
    is_current = all(cell.ids & ids for cell in notebook.cells if cell.is_original)
    status = "absent" if is_current else "predated"
    if any(cell.belongs_to(entry) for cell in notebook.cells):
        status = "not attempted"
    verdict = Verdict("not attempted", entry.id, format_message(_UNANSWERED_MESSAGES[status]))
    return ExerciseScore(entry, status, verdict, notebook.filename)


def _merge_scores(scores: list[LessonScore]) -> LessonScore:
    """Return the best result for each exercise among `scores`, which are of one lesson."""
    merged = LessonScore(
        scores[0].lesson,
        [max(each, key=_rank_status) for each in zip(*(s.exercises for s in scores), strict=True)],
        [note for score in scores for note in score.notes],
        {source: error for score in scores for source, error in score.cell_errors.items()},
    )
    if len(scores) > 1:
        merged.notes.append(
            format_message("The best answers in {count} notebooks count.", count=len(scores))
        )
    for status, template in _MISSING_EXERCISE_NOTES.items():
        if numbers := [each.entry.number for each in merged.exercises if each.status == status]:
            merged.notes.append(format_message(template, numbers=", ".join(numbers)))
    if numbers := [each.entry.number for each in merged.exercises if each.is_outdated]:
        merged.notes.append(
            format_message(
                "These answers were written for an earlier revision of their exercise: {numbers}.",
                numbers=", ".join(numbers),
            )
        )
    return merged


def _rank_status(result: ExerciseScore | Verdict) -> int:
    """Return a sort key that is larger for a better `result`."""
    return _STATUS_ORDER.index(result.status)
