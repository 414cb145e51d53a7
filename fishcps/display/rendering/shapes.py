"""Pictures as lists of shapes, and their SVG. Coordinates are CSS pixels from the top left."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate
from typing import Any

from fishcps.display.theme import (
    BACKGROUND,
    FOREGROUND,
    MONO,
    SANS,
    get_solid_color,
    get_text_color,
)
from fishcps.support.text import HOLE, truncate_text
from fishcps.support.text_width import get_display_width, wrap_text

CHARACTER_ASPECT = 0.605  # the width of a monospaced character, divided by the font size
PROPORTIONAL_ASPECT = 0.56  # the same for an average column of the proportional font
DEFAULT_WIDTH = 880
DOTTED = (3, 3)

type Point = tuple[float, float]
type Shape = Polyline | Box | Text | Group


@dataclass
class Polyline:
    points: Sequence[Point]
    color: str
    stroke_width: float = 1
    dashes: Sequence[int] = ()
    fill_opacity: float = 0


@dataclass
class Box:
    """A rounded rectangle centered on (`x`, `y`). A click on it seeks to `seek_step`."""

    x: float
    y: float
    width: float
    height: float
    color: str
    fill_opacity: float = 0.16
    stroke_width: float = 1
    radius: float = 4
    dashes: Sequence[int] = ()
    tooltip: str = ""
    seek_step: int | None = None


@dataclass
class Text:
    """One line, vertically centered on `y`. `anchor` is "start", "middle" or "end"."""

    x: float
    y: float
    text: str
    color: str = FOREGROUND
    size: float = 12
    anchor: str = "middle"
    bold: bool = False
    monospace: bool = True


@dataclass
class Group:
    """Shapes whose coordinates are relative to (`x`, `y`)."""

    x: float
    y: float
    shapes: Sequence[Shape]


@dataclass
class Picture:
    """`shapes` in a rectangle. `description` is their text alternative."""

    width: float
    height: float
    shapes: Sequence[Shape]
    description: str = ""

    def render_svg(self, title: str, text_color: str = "currentColor") -> str:
        """Return an SVG element in which `text_color` replaces the foreground color."""
        content = _render_shape(Group(0, 0, self.shapes), text_color)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:.0f} '
            f'{self.height:.0f}" width="{self.width:.0f}" role="img" font-family="{MONO}" '
            f'aria-label="{escape(self.describe(title))}" stroke-linejoin="round">{content}</svg>'
        )

    def render_image_tag(self, title: str) -> str:
        """Return the SVG in an <img>, which Jupyter shows even in an untrusted notebook.

        An image cannot inherit the page's text color, so it is dark on white. In a dark theme,
        the course's extension inverts an image of this class.
        """
        data = b64encode(self.render_svg(title, FOREGROUND).encode()).decode()
        return (
            f'<img src="data:image/svg+xml;base64,{data}" alt="{escape(self.describe(title))}" '
            f'class="jp-needs-light-background" style="display:block;width:{self.width:.0f}px;'
            f'max-width:100%;background-color:{BACKGROUND}">'
        )

    def describe(self, title: str) -> str:
        """Return the text alternative of the picture as one line, beginning with `title`."""
        return "; ".join(filter(None, map(str.strip, [title, *self.description.splitlines()])))


def resolve_color(shape: Polyline | Box | Text, text_color: str = FOREGROUND) -> str:
    """Return the color to paint `shape` in, where ordinary text has `text_color`."""
    if shape.color in (FOREGROUND, BACKGROUND):
        return text_color if shape.color == FOREGROUND else BACKGROUND
    if isinstance(shape, Text):
        return get_text_color(shape.color, text_color)
    return get_solid_color(shape.color) if shape.fill_opacity == 1 else shape.color


def flatten_shapes(
    shapes: Iterable[Shape], left: float = 0, top: float = 0
) -> Iterator[tuple[Polyline | Box | Text, float, float]]:
    """Yield each shape in `shapes` and their groups, with the x and y of its group's origin."""
    for shape in shapes:
        if isinstance(shape, Group):
            yield from flatten_shapes(shape.shapes, left + shape.x, top + shape.y)
        else:
            yield shape, left, top


def stack_vertically(pictures: Sequence[Picture], gap: float = 8) -> Picture:
    """Return one picture with each of `pictures` `gap` pixels below the previous one."""
    *tops, bottom = accumulate((picture.height + gap for picture in pictures), initial=0.0)
    groups = [Group(0, top, picture.shapes) for top, picture in zip(tops, pictures, strict=True)]
    description = "\n".join(picture.description for picture in pictures if picture.description)
    return Picture(max(picture.width for picture in pictures), bottom - gap, groups, description)


def measure_text(text: str, size: float = 12, monospace: bool = True) -> float:
    """Return the width of `text` in pixels. For the proportional font it is an estimate."""
    return get_display_width(text) * size * (CHARACTER_ASPECT if monospace else PROPORTIONAL_ASPECT)


def fit_text(text: str, width: float, size: float = 12) -> str:
    """Truncate `text` to `width` pixels in a monospaced font of `size`, keeping its hole."""
    before, hole, after = text.partition(HOLE)
    columns = max(3, int(width / (size * CHARACTER_ASPECT) + 0.01)) - len(hole)
    after = truncate_text(after, max(columns // 2, columns - get_display_width(before)))
    return truncate_text(before, columns - get_display_width(after)) + hole + after


def draw_proportional_text(
    x: float, y: float, text: str, *style: Any, anchor: str = "start", **options: Any
) -> Text:
    """Return a Text in the proportional font. By default it starts at `x`."""
    options |= {"anchor": anchor, "monospace": False}
    return Text(x, y, text, *style, **options)


def draw_paragraph(text: str, width: float, size: float = 13) -> Picture:
    """Wrap `text`, without its backticks, to `width` pixels."""
    lines = wrap_text(text := text.replace("`", ""), int(width / (size * PROPORTIONAL_ASPECT)))
    labels = [
        draw_proportional_text(2, 10 + 20 * row, line, size=size) for row, line in enumerate(lines)
    ]
    return Picture(width, 20 * len(lines), labels, text)


def _render_shape(shape: Shape, text_color: str) -> str:
    if isinstance(shape, Group):
        content = "".join(_render_shape(child, text_color) for child in shape.shapes)
        return f'<g transform="translate({shape.x:.1f} {shape.y:.1f})">{content}</g>'
    color = resolve_color(shape, text_color)
    if isinstance(shape, Text):
        font = ' font-weight="700"' * shape.bold + f' font-family="{SANS}"' * (not shape.monospace)
        return (
            f'<text x="{shape.x:.1f}" y="{shape.y + shape.size * 0.35:.1f}" fill="{color}" '
            f'font-size="{shape.size}" text-anchor="{shape.anchor}"{font} xml:space="preserve">'
            f"{escape(shape.text)}</text>"
        )
    style = (
        f'fill="{color}" fill-opacity="{shape.fill_opacity}" stroke="{color}" stroke-width='
        f'"{shape.stroke_width}" stroke-dasharray="{" ".join(map(str, shape.dashes)) or "none"}"'
    )
    if isinstance(shape, Polyline):
        return f'<polyline points="{" ".join(map("%.1f,%.1f".__mod__, shape.points))}" {style}/>'
    style += f' data-seek="{shape.seek_step}"' * (shape.seek_step is not None)
    return (
        f'<rect x="{shape.x - shape.width / 2:.1f}" y="{shape.y - shape.height / 2:.1f}" '
        f'width="{shape.width:.1f}" height="{shape.height:.1f}" rx="{shape.radius}" {style}>'
        f"{f'<title>{escape(shape.tooltip)}</title>' * bool(shape.tooltip)}</rect>"
    )
