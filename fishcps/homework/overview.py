"""The display of `progress()`: a row for each lesson, with a link for each exercise."""

from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from urllib.parse import quote

from fishcps.display import theme
from fishcps.display.theme import make_translucent, render_inline_code
from fishcps.homework.card import (
    FAINT_STYLE,
    STATUS_STYLES,
    Status,
    render_heading,
    render_paragraph,
)
from fishcps.homework.catalog import CatalogEntry, Lesson, load_entries, load_lessons
from fishcps.support.translation import format_message, format_plural


@dataclass(repr=False)
class ProgressOverview:
    """The status of every exercise, and the relative path of its notebook, by exercise id."""

    statuses: dict[str, Status]
    notebook_paths: dict[str, str]
    footer: str = ""

    def __repr__(self) -> str:
        lines = [f"{self._format_title()}, {self._format_points(load_entries().values())}"]
        for lesson in _get_lessons_with_exercises():
            lines.append(f"{lesson.number} {lesson.title}: {self._format_points(lesson.entries)}")
            for entry in lesson.entries:
                mark, _, label = STATUS_STYLES[self.statuses[entry.id]]
                lines.append(f"    {mark} {entry.number} {entry.id}: {format_message(label)}")
        return "\n".join([*lines, self.footer]).rstrip()

    def _repr_html_(self) -> str:
        html = render_heading(self._format_title(), self._format_points(load_entries().values()))
        html += self._render_bar() + "".join(map(self._render_row, _get_lessons_with_exercises()))
        legend = " &nbsp; ".join(
            f"{style.mark} {escape(format_message(style.label))}"
            for style in STATUS_STYLES.values()
        )
        html += render_paragraph(
            f'{self._render_next_link()}<span style="{FAINT_STYLE};float:right">{legend}</span>'
        )
        html += '<div style="clear:both"></div>'
        if self.footer:
            html += render_paragraph(render_inline_code(self.footer), FAINT_STYLE)
        return (
            '<div class="mathjax_ignore" style="border-radius:8px;padding:10px 14px;'
            f'max-width:760px;background-color:{make_translucent(theme.MUTED, 0.09)}">{html}</div>'
        )

    def _format_title(self) -> str:
        passed = list(self.statuses.values()).count("passed")
        return format_message(
            "{passed} of {total} exercises passed", passed=passed, total=len(self.statuses)
        )

    def _format_points(self, entries: Collection[CatalogEntry]) -> str:
        earned = sum(entry.points for entry in entries if self.statuses[entry.id] == "passed")
        total = sum(entry.points for entry in entries)
        return format_message("{earned} of {total} points", earned=earned, total=total)

    def _render_bar(self) -> str:
        statuses = list(self.statuses.values())
        segments = "".join(
            f'<div style="width:{statuses.count(status) / len(statuses):.1%};'
            f'background-color:{STATUS_STYLES[status].color}"></div>'
            for status in ("passed", "failed")
            if status in statuses
        )
        return (
            '<div style="display:flex;height:6px;margin:6px 0 8px;border-radius:3px;'
            f'overflow:hidden;background-color:{make_translucent(theme.MUTED)}">{segments}</div>'
        )

    def _render_row(self, lesson: Lesson) -> str:
        path = quote(self.notebook_paths[lesson.entries[0].id])
        return (
            '<div style="display:flex;line-height:22px">'
            f'<a href="{path}" style="color:inherit;width:29%;min-width:29%">'
            f'<span style="{FAINT_STYLE}">{lesson.number}</span> {escape(lesson.title)}</a>'
            f'<span style="width:56%">{"".join(map(self._render_badge, lesson.entries))}</span>'
            f'<span style="{FAINT_STYLE};width:15%;text-align:right">'
            f"{escape(self._format_points(lesson.entries))}</span></div>"
        )

    def _render_badge(self, entry: CatalogEntry) -> str:
        status = self.statuses[entry.id]
        mark, color, label = STATUS_STYLES[status]
        style = (
            "color:inherit;display:inline-block;width:4.4em;margin-right:4px;text-align:center;"
            "font-size:0.93em;line-height:19px;border-radius:10px;"
            f"background-color:{make_translucent(color, 0.1 if status == 'not attempted' else 0.3)}"
        )
        points = format_plural("{count} point", "{count} points", entry.points)
        tooltip = escape(f"{entry.title}: {format_message(label)}, {points}")
        return (
            f'<a href="{self._get_url(entry)}" title="{tooltip}" style="{style}">'
            f"{mark} {entry.number}</a>"
        )

    def _render_next_link(self) -> str:
        """Link to the first exercise not passed, searching from the last lesson that is started."""
        entries = list(load_entries().values())
        last_started = max(
            (x.lesson_number for x in entries if self.statuses[x.id] != "not attempted"), default=""
        )
        remaining = [entry for entry in entries if self.statuses[entry.id] != "passed"]
        if not remaining:
            return escape(format_message("You have passed every exercise. Well done."))
        entry = min(remaining, key=lambda entry: entry.lesson_number < last_started)
        title = render_inline_code(f"{entry.number} {entry.title}")
        link = f'<a href="{self._get_url(entry)}">{title}</a>'
        return format_message("Next: {exercise}", exercise=link)

    def _get_url(self, entry: CatalogEntry) -> str:
        anchor = f"{entry.number} {entry.title}".replace("`", "").replace(" ", "-")
        return f"{quote(self.notebook_paths[entry.id])}#{quote(anchor, safe='(),:')}"


def _get_lessons_with_exercises() -> list[Lesson]:
    return [lesson for lesson in load_lessons() if lesson.entries]
