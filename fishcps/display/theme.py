"""Colors, fonts and small HTML fragments. Blue always means the stack, and amber the heap.

Each color is a mid-tone that is visible on white and on black. HTML keeps the page's text color
and adds a translucent background, so that inline styles suit both light and dark themes. No
mid-tone has WCAG AA contrast on both, so text takes its color from `get_text_color`, and a fill
under white text from `get_solid_color`.
"""

import re
from html import escape

STACK = "#3b82d6"
HEAP = "#d9890f"
SUCCESS = "#2e9e5b"  # answers, passed checks, tail calls
ERROR = "#e0524d"  # overflows, errors, dead ends
CURRENT = "#9061d9"  # the event of the current step
MUTED = "#82888f"
TEAL = "#17a2a8"  # repeated calls, assignments, literals
PINK, BROWN = "#d1569b", "#a0714f"  # further heap curves in a chart

FOREGROUND = "#1f2328"  # text in an image; inline SVG uses the page's text color instead
BACKGROUND = "#ffffff"
MONO = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
SANS = "system-ui, -apple-system, 'Segoe UI', 'DejaVu Sans', sans-serif"


def make_translucent(color: str, opacity: float = 0.18) -> str:
    """Return the hexadecimal `color` with `opacity`, as a CSS color."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def get_text_color(color: str, foreground: str = "currentColor") -> str:
    """Return `color` mixed with `foreground`, the color of ordinary text, to give AA contrast."""
    return _mix_colors(color, foreground, 54)


def get_solid_color(color: str) -> str:
    """Return `color` darkened, so that white text on it has AA contrast."""
    return _mix_colors(color, "#000000", 75)


def _mix_colors(color: str, other: str, percent: int) -> str:
    """Return `percent` of `color` mixed into `other`: in hexadecimal if `other` is, else in CSS."""
    if not other.startswith("#"):
        return f"color-mix(in srgb,{color} {percent}%,{other})"
    pairs = zip(bytes.fromhex(color[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes((a * percent + b * (100 - percent)) // 100 for a, b in pairs).hex()


def render_inline_code(text: str) -> str:
    """Escape `text` as HTML, and style each part in backticks as code."""
    style = (
        f"font-family:{MONO};font-size:0.93em;white-space:pre-wrap;overflow-wrap:anywhere;"
        f"background-color:{make_translucent(MUTED, 0.14)};padding:0 3px;border-radius:3px"
    )
    return re.sub("`([^`]+)`", rf'<span style="{style}">\1</span>', escape(text))


def render_callout(html: str, color: str) -> str:
    """Wrap `html` in a box whose left border has `color`."""
    return (
        f'<div class="mathjax_ignore" style="border-left:4px solid {color};border-radius:4px;'
        f"background-color:{make_translucent(color, 0.1)};padding:8px 14px;max-width:760px;"
        f'line-height:1.5">{html}</div>'
    )
