"""The IPython magics %%amb and %amb, which are SICP's driver loop in a notebook."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from unicodedata import normalize

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from IPython.display import display

from fishcps.amb.budget import MAX_AMB_STEPS, SearchBudget
from fishcps.amb.data import AmbError, SourceOrigin, Symbol, format_short
from fishcps.amb.evaluator import try_choice
from fishcps.amb.primitives import output_state
from fishcps.amb.reader import read
from fishcps.amb.session import Search, Session, iter_failure_continuations
from fishcps.amb.tree import MAX_TREE_STEPS, SearchEvent, record_search
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message, mark_message

MAX_VALUES = 100  # that the option "all" prints before it waits for try-again
MAX_VALUE_WIDTH = 2_000
_TRY_AGAIN_PATTERN = re.compile(r"(?im)^[^\S\r\n]*try[-_ ]?again(?=(?:[^\S\r\n]|[\w=])*$)")
_OPTION_PATTERN = re.compile(
    r"(?P<count>all|[1-9]\d{0,3})|(?P<tree>tree)|max_steps=(?P<max_steps>\d+(_\d+)*)"
)


class AmbCellError(AmbError):
    """Fails the cell, so that Run All stops there. IPython shows its message and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"amb: {self}"]


@dataclass(repr=False)
class SearchRecording:
    """The output of `%%amb tree`. `fishcps.load_ipython_extension` registers its view."""

    events: list[SearchEvent]


@magics_class
class AmbMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self.session = Session()
        self.origin = SourceOrigin()  # of the latest cell

    @no_var_expand
    @line_cell_magic
    def amb(self, line: str, cell: str | None = None) -> None:
        """Run Scheme with amb, and show the first value. Definitions persist between cells.

        %%amb                        the first value of the cell's last expression
        %%amb 5                      its first five values
        %%amb all                    all of its values, a hundred at a time
        %%amb tree                   step through the search; add a number to stop sooner
        %%amb max_steps=20_000_000   allow a longer search
        %amb try-again               the next value of the latest problem; also in a cell
        %amb try-again 5             its next five values
        %amb (amb 1 2)               a program of one line
        """
        if cell is not None:
            options, text = _parse_options(line), "\n" + cell  # to match the editor's line numbers
        elif try_again := _TRY_AGAIN_PATTERN.match(line):
            options, text = _parse_options(line[try_again.end() :]), "try-again"
        else:
            options, text = {}, line
        self.origin.error_template = mark_message(
            "Line {line} of an earlier cell, in {expression}: {message}"
        )
        self.origin = SourceOrigin()
        try:
            program = read(_TRY_AGAIN_PATTERN.sub("try-again", text), self.origin)
            if "tree" in options and program != ["try-again"]:
                self._display_tree(program, options)
            elif program:
                self._run_program(program, options)
        except (AmbError, OutOfSteps) as error:
            raise AmbCellError(str(error)) from None

    def _run_program(self, program: list[Any], options: dict[str, str]) -> None:
        count = int(options.get("count", "1").replace("all", str(MAX_VALUES)))
        max_steps, session = int(options.get("max_steps", MAX_AMB_STEPS)), self.session
        for is_retry, group in groupby(program, lambda x: type(x) is Symbol and x == "try-again"):
            if not is_retry:  # after an error in a new search, the previous one is still current
                search = session.start_search(list(group), max_steps)
                session.current_search = _print_values(search, count, is_new=True)
            elif previous := session.current_search:
                previous.budget, session.current_search = SearchBudget(max_steps), None
                session.current_search = _print_values(previous, count * len(list(group)))
            else:
                print(";", format_message("There is no current problem."))
        pending = session.current_search and iter_failure_continuations(session.current_search.fail)
        if any(fail.func is try_choice for fail in pending or []):
            print(";", format_message("Run %amb try-again to look for another value."))

    def _display_tree(self, program: list[Any], options: dict[str, str]) -> None:
        first = None if options.get("count", "all") == "all" else int(options["count"])
        max_steps = int(options.get("max_steps", MAX_TREE_STEPS))
        events = record_search(program, self.session, first, max_steps)
        display(SearchRecording(events))
        if error := events[-1].error:
            raise error


def _print_values(search: Search, count: int, is_new: bool = False) -> Search | None:
    """Print the next `count` values of `search`. Return it, or None if it has no more values."""
    for index in range(count):
        output_state.is_mid_line = False
        try:
            value = next(search, search)
        finally:
            print(end="\n" * output_state.is_mid_line)  # so that the value starts its own line
        if value is search:
            is_empty = is_new and index == 0
            print(
                ";",
                format_message("There are no values.")
                if is_empty
                else format_message("There are no more values."),
            )
            return None
        if value is not None:
            print(format_short(value, MAX_VALUE_WIDTH))
    return search


def _parse_options(line: str) -> dict[str, str]:
    """Return the options in `line`, by the group names of _OPTION_PATTERN."""
    options: dict[str, str] = {}
    for word in normalize("NFKC", line).split():
        if not (match := _OPTION_PATTERN.fullmatch(word)):
            raise UsageError(
                format_message(
                    "%%amb has no option {option!r}. Its options are a number of values up to "
                    "9999, all, tree and max_steps=N. The program starts on the next line.",
                    option=word,
                )
            )
        options |= {key: value for key, value in match.groupdict().items() if value}
    return options
