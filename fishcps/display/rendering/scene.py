"""A Scene is one step of a small view: panels of styled text, drawn as HTML or as shapes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import repeat
from typing import Literal, NamedTuple

from fishcps.display.rendering.shapes import (
    CHARACTER_ASPECT,
    DEFAULT_WIDTH,
    DOTTED,
    Box,
    Group,
    Picture,
    Polyline,
    Shape,
    Text,
    draw_paragraph,
    draw_proportional_text,
    measure_text,
    stack_vertically,
)
from fishcps.display.theme import (
    CURRENT,
    ERROR,
    FOREGROUND,
    HEAP,
    MONO,
    MUTED,
    STACK,
    SUCCESS,
    TEAL,
    get_text_color,
    make_translucent,
    render_inline_code,
)
from fishcps.support.text import HOLE
from fishcps.support.text_width import CJK_RANGES, get_display_width
from fishcps.support.translation import format_message


class SpanStyle(NamedTuple):
    color: str | None = None
    background: str | None = None
    bold: bool = False
    underline: str | None = None  # a CSS border style, so that color is never the only cue


STYLES = {
    "plain": SpanStyle(),
    "strong": SpanStyle(bold=True),
    "muted": SpanStyle(MUTED),
    "keyword": SpanStyle(STACK, bold=True),
    "literal": SpanStyle(TEAL),
    "now": SpanStyle(background=CURRENT, bold=True),
    "value": SpanStyle(background=SUCCESS, bold=True),
    "error": SpanStyle(background=ERROR, bold=True),
    "hole": SpanStyle(HEAP, bold=True),
    "tail": SpanStyle(background=SUCCESS, underline="solid"),
    "waits": SpanStyle(background=HEAP, underline="dotted"),
}
_PILE_COLORS = {"stack": STACK, "heap": HEAP}
_ROW_HEIGHT, _CHARACTER_WIDTH = 22, 13 * CHARACTER_ASPECT

type Span = tuple[str, str]  # text, and a key of STYLES
type Line = str | Sequence[str | Span]
type _SizedPanel = tuple[Panel, int, float]  # with its number of rows, and its width in pixels


@dataclass
class Panel:
    """`lines` under a `title`. A "stack" or "heap" panel draws them as blocks, from the bottom up.

    If a block's first span is "now", "value" or "error", the block has that style's color. If it
    is "muted", the block has a dashed outline.
    """

    title: str
    lines: Sequence[Line]
    kind: Literal["text", "stack", "heap"] = "text"

    @property
    def column_count(self) -> int:
        """The panel's width in columns, including the padding of its blocks."""
        lengths = [get_display_width(_get_text(line)) for line in self.lines]
        return max([get_display_width(self.title) + 2, 8, *lengths]) + 2 * (self.kind != "text")


@dataclass
class Scene:
    """`panels` side by side, under a `caption` that may quote code in backticks."""

    panels: Sequence[Panel]
    caption: str = ""

    def html(self, sizes: Sequence[tuple[int, int]] = ()) -> str:
        """Return the HTML. `sizes` reserves (rows, columns) for each panel across all steps."""
        sizes = sizes or [(0, panel.column_count) for panel in self.panels]
        panels = (_render_panel(p, *size) for p, size in zip(self.panels, sizes, strict=False))
        caption = render_inline_code(self.caption)
        return (
            '<div class="mathjax_ignore" style="font-size:14px">'
            + f'<div style="margin:2px 0 8px;line-height:1.5">{caption}</div>' * bool(caption)
            + f'<div class="fishcps-panels">{"".join(panels)}</div></div>'
        )

    def draw(self, width: float = DEFAULT_WIDTH, sizes: Sequence[tuple[int, int]] = ()) -> Picture:
        """Draw the panels in rows of up to `width` pixels. `sizes` is as for `html`."""
        rows: list[list[_SizedPanel]] = [[]]
        for panel, size in zip(self.panels, sizes or repeat((0, 0)), strict=False):
            panel_width = max(panel.column_count, size[1]) * _CHARACTER_WIDTH + 24
            if rows[-1] and sum(w + 8 for _, _, w in rows[-1]) + panel_width + 8 > width:
                rows.append([])
            rows[-1].append((panel, max(len(panel.lines), size[0]), panel_width))
        pictures = [_draw_panel_row(row) for row in rows]
        caption = draw_paragraph(self.caption, max(600, *(p.width for p in pictures)))
        return stack_vertically([caption] * bool(self.caption) + pictures)

    _repr_html_ = html

    def __repr__(self) -> str:
        lines = (line for panel in self.panels for line in (panel.title, *panel.lines))
        return "\n".join([self.caption, *map(_get_text, lines)]).strip()


def create_pile_panel(
    title: str,
    kind: Literal["stack", "heap"],
    blocks: Sequence[Line],
    size: int = 0,
    limit: int = 10,
) -> Panel:
    """Return a panel with the top `limit` of `blocks`, above one block that counts the others.

    `size` is the size of the whole pile, if `blocks` is only its top.
    """
    visible = blocks[-limit:]
    hidden_count = (size or len(blocks)) - len(visible)
    band: Line = [(format_message("{count:,} more", count=hidden_count), "muted")]
    return Panel(title, [band, *visible] if hidden_count else visible, kind)


def create_history_panel(title: str, earlier: Iterable[str], current: Line) -> Panel:
    """Return a panel with the `earlier` lines in gray, followed by the `current` line."""
    return Panel(title, [*([(text, "muted")] for text in earlier), current])


def _split_spans(line: Line) -> list[Span]:
    """Return `line` as spans, with a span of its own for each hole in plain text."""
    spans = []
    for part in [line] if isinstance(line, str) else line:
        text, style = (part, "plain") if isinstance(part, str) else part
        pieces = re.split(f"({HOLE})", text) if style == "plain" else [text]
        spans += [(p, "hole" if (p, style) == (HOLE, "plain") else style) for p in pieces if p]
    return spans


def _get_text(line: Line) -> str:
    return "".join(part if isinstance(part, str) else part[0] for part in line)


def _get_block_style(line: Line, kind: str) -> tuple[str, bool, list[Span]]:
    """Return the color of the block for `line`, whether it is dashed, and its spans."""
    spans = _split_spans(line)
    style = spans[0][1] if spans else "plain"
    if style in ("now", "value", "error"):
        return str(STYLES[style].background), False, [(spans[0][0], "strong"), *spans[1:]]
    return (MUTED if style == "muted" else _PILE_COLORS[kind]), style == "muted", spans


def _render_panel(panel: Panel, row_count: int, column_count: int) -> str:
    spacer = f'<div style="height:{_ROW_HEIGHT * max(0, row_count - len(panel.lines))}px"></div>'
    if panel.kind == "text":
        body = "".join(map(_render_line, panel.lines)) + spacer
    else:
        body = spacer + "".join(_render_block(line, panel.kind) for line in reversed(panel.lines))
    # On a narrow page, a pile wraps its lines and stays beside the other panels.
    min_columns = column_count if panel.kind == "text" else min(column_count, 24)
    title = (
        f'<div style="font-size:13px;font-weight:700;line-height:24px">{escape(panel.title)}</div>'
    )
    return (
        '<div style="display:inline-block;vertical-align:top;margin:0 8px 8px 0;min-width:0;'
        f"flex:1 1 {(min_columns + 1) * _CHARACTER_WIDTH:.0f}px;"
        f"max-width:{(column_count + 1) * _CHARACTER_WIDTH:.0f}px;"
        "box-sizing:content-box;padding:6px 10px;border-radius:8px;"
        f'background-color:{make_translucent(MUTED, 0.09)}">{title * bool(panel.title)}'
        f'<div style="font-family:{MONO};font-size:13px;line-height:{_ROW_HEIGHT}px;'
        "white-space:pre-wrap;overflow-wrap:anywhere;"
        f'border-bottom:2px solid {_PILE_COLORS.get(panel.kind, "transparent")}">{body}</div></div>'
    )


def _render_line(line: Line) -> str:
    """Return the HTML of `line`. If it wraps, the rest is indented further than its code is."""
    text = _get_text(line)
    indent = round(min(len(text) - len(text.lstrip(" ▶→0123456789")) + 2, 18) * _CHARACTER_WIDTH)
    style = f"padding-left:{indent}px;text-indent:-{indent}px"
    return f'<div style="{style}">{_render_spans(_split_spans(line))}</div>'


def _render_block(line: Line, kind: str) -> str:
    color, is_dashed, spans = _get_block_style(line, kind)
    return (
        f'<div style="line-height:{_ROW_HEIGHT - 4}px;margin-bottom:2px;padding:0 7px;'
        f"border-radius:4px;border:1px {'dashed' if is_dashed else 'solid'} {color};"
        f'background-color:{make_translucent(color, 0 if is_dashed else 0.16)}">'
        f"{_render_spans(spans)}</div>"
    )


def _render_spans(spans: list[Span]) -> str:
    html = ""
    for text, style in spans:
        color, background, bold, underline = STYLES[style]
        css = (f"color:{get_text_color(color)};" if color else "") + "font-weight:700;" * bold
        if background:
            css += f"background-color:{make_translucent(background, 0.24)};border-radius:3px;"
        css += f"border-bottom:2px {underline} {background};" * bool(underline)
        html += f'<span style="{css}">{escape(text)}</span>' if css else escape(text)
    # A CJK glyph is 1em wide, which is less than the two columns that the layout gives it.
    spaced = r'<span style="letter-spacing:calc(2ch - 1em)">\g<0></span>'
    return re.sub(f"[{CJK_RANGES}]+", spaced, html) or "&nbsp;"


def _draw_panel_row(panels: list[_SizedPanel]) -> Picture:
    row_count = max([0, *(count for _, count, _ in panels)])
    top = 28 if any(panel.title for panel, _, _ in panels) else 6
    x, height, groups = 0.0, top + _ROW_HEIGHT * row_count + 8, []
    for panel, _, width in panels:
        card = Box(width / 2, height / 2, width, height, MUTED, 0.09, stroke_width=0, radius=8)
        body = Group(10, top, list(_draw_panel_body(panel, width - 20, row_count)))
        groups.append(
            Group(x, 0, [card, draw_proportional_text(10, 15, panel.title, bold=True), body])
        )
        x += width + 8
    return Picture(x, height, groups, repr(Scene([panel for panel, _, _ in panels])))


def _draw_panel_body(panel: Panel, width: float, row_count: int) -> Iterator[Shape]:
    if panel.kind == "text":
        for row, line in enumerate(panel.lines):
            yield from _draw_spans(_split_spans(line), 0, _ROW_HEIGHT * (row + 0.5))
        return
    baseline = _ROW_HEIGHT * row_count
    yield Polyline([(0, baseline + 1), (width, baseline + 1)], _PILE_COLORS[panel.kind], 2)
    for row, line in enumerate(panel.lines):
        color, is_dashed, spans = _get_block_style(line, panel.kind)
        y, opacity = baseline - _ROW_HEIGHT * (row + 0.5), 0 if is_dashed else 0.16
        yield Box(width / 2, y, width, _ROW_HEIGHT - 3, color, opacity, dashes=DOTTED * is_dashed)
        yield from _draw_spans(spans, 8, y)


def _draw_spans(spans: list[Span], x: float, y: float) -> Iterator[Shape]:
    for text, style in spans:
        (color, background, bold, underline), width = STYLES[style], measure_text(text, 13)
        if background:
            yield Box(x + width / 2, y, width + 2, 18, background, 0.24, stroke_width=0)
        if background and underline:
            dashes = (2, 2) * (underline == "dotted")
            yield Polyline([(x, y + 9), (x + width, y + 9)], background, 2, dashes)
        yield Text(x, y, text, color or FOREGROUND, 13, "start", bold)
        x += width
