"""Where the package and the lessons are, and which files hold library code."""

import linecache
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from types import CodeType

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]

# A wheel carries the notebooks inside the package; a checkout keeps them beside it.
IS_WHEEL_INSTALL = (PACKAGE_DIRECTORY / "notebooks").is_dir()
NOTEBOOKS_DIRECTORY = (
    PACKAGE_DIRECTORY if IS_WHEEL_INSTALL else PACKAGE_DIRECTORY.parent
) / "notebooks"
EXERCISES_DIRECTORY = NOTEBOOKS_DIRECTORY / "exercises"
GLOSSARY_FILENAME = "glossary.ipynb"

# The last is the standard library, which in a browser is a zip file.
_LIBRARY_DIRECTORIES = (
    PACKAGE_DIRECTORY,
    EXERCISES_DIRECTORY,
    Path(linecache.__file__).resolve().parent,
)


class CourseError(Exception):
    """An error that the command line reports as one sentence, with no traceback."""


def find_lesson_sources(
    numbers: Sequence[str] = (), notebooks: Path = NOTEBOOKS_DIRECTORY
) -> list[Path]:
    """Return the source files under `notebooks` of the lessons `numbers`, or of all, in order."""
    sources = {path.name[:2]: path for path in sorted(notebooks.glob("src/[0-9][0-9]-*.py"))}
    requested = [number.zfill(2) for number in numbers]
    for number in requested:
        if number not in sources:
            raise CourseError(f"There is no lesson {number}. The lessons are {', '.join(sources)}.")
    return [path for number, path in sources.items() if number in requested or not requested]


def get_notebook_path(source: Path) -> Path:
    """Return the path of the notebook that is built from the lesson `source`."""
    return source.parents[1] / f"{source.stem}.ipynb"


def read_lesson_heading(source: Path) -> str:
    """Return the first heading of the lesson `source`: its number and its title."""
    return str(re.findall(r"(?m)^# # (.+)", source.read_text(encoding="utf-8"))[0])


def is_library_code(code: CodeType) -> bool:
    """Return True if `code` belongs to Python, an installed package or fishcps, not the learner."""
    return is_library_file(code.co_filename)


@lru_cache(maxsize=1024)
def is_library_file(filename: str) -> bool:
    """Return True if `filename`, or the target of its symbolic links, is a library's file."""
    path = Path(filename)
    return (
        filename.startswith("<frozen ")
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or path.is_absolute()
        and any(map(path.resolve().is_relative_to, _LIBRARY_DIRECTORIES))
    )
