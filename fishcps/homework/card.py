"""The box in which verdicts, hints and solutions are shown, as HTML and as plain text.

The HTML uses only inline styles, because Jupyter removes style sheets from untrusted notebooks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal, NamedTuple

from fishcps.display import theme
from fishcps.display.rendering.depth_chart import render_depth_chart
from fishcps.display.theme import render_callout, render_inline_code
from fishcps.support.translation import mark_message
from fishcps.tracing.trace import Trace

Status = Literal["passed", "failed", "not attempted"]


class StatusStyle(NamedTuple):
    mark: str
    color: str
    label: str = ""  # the message template that names the status in the progress overview


STATUS_STYLES: dict[Status, StatusStyle] = {
    "passed": StatusStyle("✓", theme.SUCCESS, mark_message("passed")),
    "failed": StatusStyle("✗", theme.ERROR, mark_message("tried")),
    "not attempted": StatusStyle("○", theme.MUTED, mark_message("not started")),
}
FAINT_STYLE = "opacity:0.75"
_CODE_STYLE = (
    f"font-family:{theme.MONO};font-size:0.93em;white-space:pre-wrap;overflow-wrap:anywhere"
)


@dataclass(repr=False)
class Card:
    """Translated text to display. In `message`, `paragraphs` and `footer`, backticks mark code."""

    title: str
    message: str
    paragraphs: Sequence[str] = ()
    exercise_id: str = ""
    details: Sequence[tuple[str, str]] = ()  # labels and literal text, shown under `message`
    code: str = ""
    plot: tuple[Trace, int] | None = None  # a trace, and the step to mark
    footer: str = ""
    style: StatusStyle = StatusStyle("?", theme.STACK)

    def __repr__(self) -> str:
        heading = f"{self.style.mark} {self.title} ({self.exercise_id})".removesuffix(" ()")
        return "\n".join(filter(None, [heading, self.format_body(), self.footer]))

    def _repr_html_(self) -> str:
        html = render_heading(f"{self.style.mark} {self.title}", self.exercise_id)
        html += self.render_body()
        if self.footer:
            html += render_paragraph(render_inline_code(self.footer), FAINT_STYLE)
        return render_callout(html, self.style.color)

    def format_body(self) -> str:
        """Return the card as plain text, without its heading and footer."""
        rows = [
            f"    {label + ':':<9} " + text.replace("\n", "\n" + " " * 14)
            for label, text in self.details
        ]
        return "\n".join(filter(None, [self.message, *rows, *self.paragraphs, self.code]))

    def render_body(self) -> str:
        """Return the card as HTML, without its heading and footer."""
        blocks = [render_inline_code(text) for text in self.paragraphs if text]
        if self.code:
            from fishcps.display.views.source_code import source  # pygments is slow to import

            blocks.append(source(self.code).html())
        if self.plot:
            blocks.append(render_depth_chart(*self.plot))
        message = render_paragraph(render_inline_code(self.message))
        rows = (_render_detail(*detail) for detail in self.details)
        return "".join([message, *rows, *map(render_paragraph, blocks)])


def render_heading(title: str, subtitle: str) -> str:
    """Return HTML for the plain texts `title`, in bold, and `subtitle`, beside it."""
    return (
        f"<div><strong>{escape(title)}</strong>"
        f'<span style="{FAINT_STYLE};margin-left:10px">{escape(subtitle)}</span></div>'
    )


def render_paragraph(html: str, style: str = "") -> str:
    """Wrap `html` in a block with the CSS declarations `style`."""
    return f'<div style="margin-top:6px;{style}">{html}</div>'


def _render_detail(label: str, text: str) -> str:
    return (
        '<div style="display:flex;align-items:baseline;margin:3px 0 0 12px">'
        f'<span style="min-width:84px;{FAINT_STYLE}">{escape(label)}</span>'
        f'<span style="{_CODE_STYLE}">{escape(text)}</span></div>'
    )
