"""Short static outputs: the setup check, deliberate errors and warnings, and tables."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from importlib.util import find_spec

from IPython.display import display

from fishcps.display.theme import ERROR, MONO, SUCCESS, render_callout, render_inline_code
from fishcps.support.resource_limits import REQUIRED_LIBRARIES
from fishcps.support.translation import format_message


def check_setup() -> None:
    """Report whether this kernel has the libraries that the lessons need, and how to get them."""
    if missing := " ".join(name for name in REQUIRED_LIBRARIES if not find_spec(name)):
        advice = format_message(
            "Run `%pip install {packages}` in a new cell, then stop and restart JupyterLab.",
            packages=missing,
        )
        _display_notice(format_message("✕ Something is missing."), advice, ERROR)
    else:
        advice = format_message(
            "If there are no sliders above, reload the browser page and run the cells again."
        )
        _display_notice(format_message("✓ Python is ready."), advice, SUCCESS)


@contextmanager
def trying() -> Iterator[None]:
    """Show any exception in one line. Unlike `expecting`, this does not reveal the outcome."""
    try:
        yield
    except Exception as error:
        _display_error(error)


@contextmanager
def expecting(kind: type[BaseException]) -> Iterator[None]:
    """Show a deliberate exception of type `kind` in one line."""
    try:
        yield
    except kind as error:
        _display_error(error)
    else:
        _report_unmet_expectation(
            format_message(
                "The lesson expected {error}, but the code ran to its end.", error=kind.__name__
            )
        )


@contextmanager
def expecting_warnings() -> Iterator[None]:
    """Show each deliberate warning in one line, with its line number."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    if not caught:
        _report_unmet_expectation(
            format_message("The lesson expected a warning, but there was none.")
        )
    for warning in caught:
        heading = format_message(
            "{category}, line {line}:", category=warning.category.__name__, line=warning.lineno
        )
        _display_notice(heading, str(warning.message), ERROR)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Display `rows` under `headings`, with thousands separators in integers."""
    cells = [[f"{c:,}" if type(c) is int else str(c) for c in row] for row in rows]
    head = "".join(f"<th>{render_inline_code(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{escape(c)}</td>' for c in row)}</tr>" for row in cells)
    html = (
        f'<table style="font-size:14px;margin-left:0"><thead><tr>{head}</tr></thead>'
        f'<tbody style="font-family:{MONO};font-size:13px">{body}</tbody></table>'
    )
    plain_text = "\n".join("  ".join(row) for row in [headings, *cells])
    display({"text/html": html, "text/plain": plain_text}, raw=True)


def _display_notice(heading: str, text: str, color: str) -> None:
    html = render_callout(f"<b>{escape(heading)}</b> {render_inline_code(text)}", color)
    display({"text/html": html, "text/plain": f"{heading} {text}"}, raw=True)


def _display_error(error: BaseException) -> None:
    # The message of a RecursionError varies with the operation that reached the limit.
    text = "maximum recursion depth exceeded" if type(error) is RecursionError else str(error)
    _display_notice(f"{type(error).__name__}:", text, ERROR)


def _report_unmet_expectation(text: str) -> None:
    """Fail a lesson's build with `text`. A saved lesson must still run after a limit is lifted."""
    if "FISHCPS_BUILDING" in os.environ:
        raise AssertionError(text)
    _display_notice(format_message("No problem occurred this time."), text, SUCCESS)
