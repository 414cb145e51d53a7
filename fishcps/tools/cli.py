"""The fishcps command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from fishcps import __version__
from fishcps.support.paths import IS_WHEEL_INSTALL, CourseError, find_lesson_sources
from fishcps.support.translation import format_message, list_languages, set_language, use_language

_DIRECTORY_HELP = "your copy of the course (default: fishcps-course)"


def main(argv: list[str] | None = None) -> None:
    """Run the command with the arguments `argv`, or else those of the process."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # names in any script
    parser = _build_parser()
    args, extra_arguments = parser.parse_known_args(argv)
    args.extra_arguments = extra_arguments
    if extra_arguments and args.run is not _run_lab:
        parser.error(f"unrecognized arguments: {' '.join(extra_arguments)}")
    try:
        with use_language(args.language or "en"):
            args.run(args)
    except (CourseError, OSError) as error:
        sys.exit(f"fishcps: {error}")
    except KeyboardInterrupt:
        sys.exit("fishcps: interrupted")


def _build_parser() -> argparse.ArgumentParser:
    """Return the parser. Each subcommand sets `run` to the function that carries it out."""
    parser = argparse.ArgumentParser(
        prog="fishcps", description="A course on call stacks, tail calls and continuations."
    )
    parser.add_argument("--version", action="version", version=f"fishcps {__version__}")
    parser.set_defaults(run=lambda _: parser.print_help(), language=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    lab = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        usage="fishcps lab [DIR] [--language CODE] [OPTION ...]",
        description=f"Open DIR, {_DIRECTORY_HELP}, in JupyterLab. Missing lessons are copied "
        "there; nothing is overwritten. Options such as --no-browser and --port go to JupyterLab.",
    )
    lab.set_defaults(run=_run_lab)

    update = commands.add_parser(
        "update",
        help="bring your lessons to the current revision",
        description="Update the lessons in DIR. Your answers, cells and Predict choices stay, "
        "and each old file is kept in DIR/earlier. Close the lessons first.",
    )
    update.add_argument("directory", nargs="?", metavar="DIR", help=_DIRECTORY_HELP)
    update.set_defaults(run=_run_update)

    solutions = commands.add_parser("solutions", help="write the worked solutions to DIR/solutions")
    solutions.add_argument("directory", nargs="?", metavar="DIR", help=_DIRECTORY_HELP)
    solutions.set_defaults(run=_run_solutions)

    grade = commands.add_parser(
        "grade",
        help="grade a directory of submissions",
        description="Write scores and feedback for a directory of submissions. This runs the "
        "learners' code on this machine, with protection against accidents but not attacks.",
    )
    add_option, job_count = grade.add_argument, min(os.process_cpu_count() or 1, 4)
    add_option("source", type=Path, metavar="SUBMISSIONS", help="a directory, or one zip")
    add_option("--list", action="store_true", help="show who has which files, and run nothing")
    add_option(
        "--output", type=Path, metavar="DIR", help="a new directory (default: SUBMISSIONS-grades)"
    )
    add_option("--lessons", nargs="+", default=[], metavar="NN", help="default: all with answers")
    add_option("--exercises", nargs="+", default=[], metavar="N.N", help="score only these")
    add_option(
        "--gradebook",
        type=Path,
        metavar="EXPORT.csv",
        help="a Canvas gradebook export or a Moodle grading worksheet, to fill in",
    )
    add_option("--assignment", default="", metavar="NAME", help="its Canvas column, by name or id")
    add_option(
        "--timeout",
        type=_parse_positive_integer,
        default=30,
        metavar="SECONDS",
        help="for one cell (default: %(default)s)",
    )
    add_option(
        "--jobs",
        type=_parse_positive_integer,
        default=job_count,
        metavar="N",
        help="notebooks to run at once (default: %(default)s)",
    )
    grade.set_defaults(run=_run_grade)

    site = commands.add_parser(
        "site",
        help="write the course as a static site that runs in a browser",
        description="Write a directory for any static web host. Building it needs Node.js.",
    )
    site.add_argument("directory", type=Path, metavar="DIR", help="a site there is replaced")
    site.add_argument("--lessons", nargs="+", default=[], metavar="NN", help="default: all")
    site.add_argument("--no-solutions", action="store_true", help="leave out the worked answers")
    site.set_defaults(run=_run_site)

    build = commands.add_parser("build", help="rebuild the notebooks of every language")
    build.add_argument("lessons", nargs="*", metavar="NN", help="lesson numbers (default: all)")
    build.set_defaults(run=_run_build)

    edition_help = "the edition (default: that of the lessons in DIR, or else en)"
    feedback_help = "of the feedback and the summary (default: en)"
    for command, help in (lab, edition_help), (solutions, edition_help), (grade, feedback_help):
        command.add_argument("--language", choices=list_languages(), help=help)
    return parser


def _parse_positive_integer(text: str) -> int:
    """Convert the option value `text` to an integer of 1 or more."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected an integer of 1 or more, got {text!r}")
    return int(text)


def _select_course(requested_directory: str | None, requested_language: str | None) -> Path:
    """Return the learner's copy of the course, and set the language to that of its lessons."""
    from fishcps.tools.lab.handout import find_course_language, resolve_course_directory

    directory = resolve_course_directory(requested_directory)
    language = find_course_language(directory) or requested_language or "en"
    if requested_language not in (None, language):
        problem = format_message(
            "The lessons in {directory} are in another language, and are not replaced. "
            "Name a new directory.",
            directory=directory,
        )
        raise CourseError(problem)
    set_language(language)
    return directory


def _run_lab(args: argparse.Namespace) -> None:
    from fishcps.tools.lab.handout import copy_lessons, find_outdated_lessons
    from fishcps.tools.lab.launcher import launch_jupyterlab, split_arguments

    requested_directory, options = split_arguments(args.extra_arguments)
    directory = _select_course(requested_directory, args.language)
    summary = format_message(
        "Your work is kept in {directory} ({count} lessons added).",
        directory=directory,
        count=len(copy_lessons(directory)),
    )
    print(summary, flush=True)
    if names := find_outdated_lessons(directory):
        notice = format_message(
            "These lessons have a newer revision: {filenames}. To get it and keep your work, "
            'stop JupyterLab and run: fishcps update "{directory}"',
            filenames=", ".join(names),
            directory=directory,
        )
        print(notice, flush=True)
    launch_jupyterlab(directory, options)


def _run_update(args: argparse.Namespace) -> None:
    from fishcps.tools.lab.handout import update_lessons

    if not (directory := _select_course(args.directory, None)).is_dir():
        raise CourseError(f"{directory} is not a directory. Name your copy of the course.")
    print("\n".join(update_lessons(directory)) or format_message("Every lesson is up to date."))


def _run_solutions(args: argparse.Namespace) -> None:
    from fishcps.tools.lab.handout import write_solutions

    directory = _select_course(args.directory, args.language) / "solutions"
    summary = format_message(
        "The worked solutions are in {directory} ({count} lessons added).",
        directory=directory,
        count=len(write_solutions(directory)),
    )
    print(summary)


def _run_grade(args: argparse.Namespace) -> None:
    from fishcps.tools.grading.grade import grade_submissions
    from fishcps.tools.grading.gradebook import read_gradebook

    if args.assignment and not args.gradebook:
        raise CourseError("--assignment names a column of the export, so it needs --gradebook.")
    grade_submissions(
        args.source,
        args.output,
        lesson_numbers=args.lessons,
        exercise_names=args.exercises,
        gradebook=read_gradebook(args.gradebook, args.assignment) if args.gradebook else None,
        timeout=args.timeout,
        job_count=args.jobs,
        list_only=args.list,
    )


def _run_site(args: argparse.Namespace) -> None:
    if not find_spec("jupyterlite_core"):
        raise CourseError('The site needs an extra. In a clone, run: pip install ".[site]"')
    from fishcps.tools.site.publish import publish_site

    publish_site(args.directory.expanduser(), args.lessons, solutions=not args.no_solutions)
    print(f"The site is in {args.directory}. To serve it, run this there: python -m http.server")


def _run_build(args: argparse.Namespace) -> None:
    from fishcps.tools.build.notebooks import build_glossary, build_lesson

    if IS_WHEEL_INSTALL:
        raise CourseError("Building needs a clone of the project, installed with pip install -e.")
    for language in list_languages():
        for source in find_lesson_sources(args.lessons):
            start = time.perf_counter()
            path = build_lesson(source, language).relative_to(source.parents[1])
            print(f"Built {path} in {time.perf_counter() - start:.1f} s", flush=True)
        build_glossary(language)
