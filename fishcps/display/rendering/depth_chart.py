"""The chart of stack and heap depth over time, shown under the lanes and in a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fishcps.display.rendering.piles import COUNTER_TEXTS, Pile
from fishcps.display.rendering.shapes import (
    Box,
    Picture,
    Point,
    Polyline,
    Shape,
    Text,
    draw_proportional_text,
    fit_text,
    measure_text,
)
from fishcps.display.theme import (
    BROWN,
    CURRENT,
    ERROR,
    FOREGROUND,
    HEAP,
    MUTED,
    PINK,
    STACK,
    SUCCESS,
    TEAL,
)
from fishcps.support.text_width import wrap_text
from fishcps.support.translation import format_message
from fishcps.tracing.trace import Trace

MAX_POINTS = 600  # per curve
LEFT_MARGIN, RIGHT_MARGIN, PLOT_HEIGHT = 44, 8, 80
_CURVE_COLORS = {
    "stack": (STACK, CURRENT, TEAL, MUTED, ERROR),
    "heap": (HEAP, SUCCESS, PINK, BROWN),
}
_CURVE_DASHES = (), (7, 4), (2, 3), (9, 3, 2, 3), (12, 6), (1, 5)  # color is never the only cue


@dataclass
class Curve:
    """The depths of `pile`, which the lanes in `titles` have in common."""

    pile: Pile
    titles: list[str]
    color: str
    dashes: Sequence[int]

    def format_name(self) -> str:
        if self.pile.kind == "heap":
            return format_message("heap: {lanes}", lanes=", ".join(self.titles))
        return format_message("stack: {lanes}", lanes=", ".join(self.titles))

    def downsample(self) -> list[tuple[int, int]]:
        """Return about MAX_POINTS (step, depth) pairs, with each interval's minimum and maximum."""
        counts, offset = self.pile.waiting_counts, self.pile.running_count
        last = len(counts) - 1
        if self.pile.is_empty:
            return [(step, offset) for step in sorted({0, last})]
        if last < MAX_POINTS:
            return [(step, count + offset) for step, count in enumerate(counts)]
        size, points = 2 * last // MAX_POINTS + 1, [(0, counts[0] + offset)]
        for start in range(0, last, size):
            interval = counts[start : start + size]
            ordered = sorted(set(interval), reverse=interval[0] > interval[-1])
            points += (
                (start, ordered[0] + offset),
                (start + len(interval) - 1, ordered[-1] + offset),
            )
        return [*points, (last, counts[-1] + offset)]


class DepthChart:
    """The curves of `piles`, each paired with its lane's title, over `step_count` steps."""

    def __init__(self, piles: Sequence[tuple[str, Pile]], step_count: int) -> None:
        self.step_count = step_count
        self.curves: list[Curve] = []
        for title, pile in sorted(piles, key=lambda pair: pair[1].kind):  # heaps are behind stacks
            if pile.tops and (pile.running_count or not pile.is_empty):
                self._add_curve(title, pile)
        self._samples = [curve.downsample() for curve in self.curves]
        self.peak = max([2, *(depth for points in self._samples for _, depth in points)])

    def _add_curve(self, title: str, pile: Pile) -> None:
        """Add `title` to the curve that already has the depths of `pile`, or else add a curve."""
        same_kind = [curve for curve in self.curves if curve.pile.kind == pile.kind]
        for curve in same_kind:
            # The heap of a lane that overflows is a prefix of the other lanes' heaps.
            shorter, longer = sorted((pile, curve.pile), key=lambda pile: len(pile.tops))
            end = len(shorter.tops) if pile.kind == "heap" and shorter.overflows else None
            if shorter.waiting_counts == longer.waiting_counts[:end]:
                curve.titles.append(title)
                curve.pile = longer
                return
        colors, index = _CURVE_COLORS[pile.kind], len(same_kind)
        dashes = _CURVE_DASHES[index % len(_CURVE_DASHES)]
        self.curves.append(Curve(pile, [title], colors[index % len(colors)], dashes))

    def describe(self) -> str:
        """Return each curve's name and peak, as a text alternative."""
        return "\n".join(
            f"{curve.format_name()} ({format_message(COUNTER_TEXTS['peak'], count=peak)})"
            for curve, points in zip(self.curves, self._samples, strict=True)
            for peak in [max(depth for _, depth in points)]
        )

    def draw(
        self, width: float, cursor_step: int | None = None, marker: tuple[int, str] | None = None
    ) -> Picture:
        """Draw the chart, with a line at `cursor_step` and a dot for `marker`, a (step, label)."""
        shapes = list(self._draw_legend(width))
        bottom = max([0, *(s.y for s in shapes if isinstance(s, Text))]) + 16 + PLOT_HEIGHT
        right = width - RIGHT_MARGIN
        x_scale = (right - LEFT_MARGIN) / max(self.step_count - 1, 1)
        y_scale = PLOT_HEIGHT / self.peak

        def to_point(step: int, depth: float) -> Point:
            return LEFT_MARGIN + x_scale * step, bottom - y_scale * depth

        for depth in 0, self.peak // 2, self.peak:
            y = bottom - y_scale * depth
            shapes += [
                Polyline([(LEFT_MARGIN, y), (right, y)], MUTED, 0.25 if depth else 0.8),
                draw_proportional_text(LEFT_MARGIN - 5, y, f"{depth:,}", MUTED, 11, anchor="end"),
            ]
        texts = format_message("step 1"), format_message("depth over time"), f"{self.step_count:,}"
        first_width, title_width, last_width = (measure_text(t, 11, False) for t in texts)
        title_left, title_right = LEFT_MARGIN + first_width, right - last_width
        has_space = title_right - title_left > title_width + 16
        axis_labels = [
            (LEFT_MARGIN, texts[0], "start"),
            *[((title_left + title_right) / 2, texts[1], "middle")] * has_space,
            (right, texts[2], "end"),
        ]
        shapes += [
            draw_proportional_text(x, bottom + 12, t, MUTED, 11, anchor=a)
            for x, t, a in axis_labels
        ]
        for curve, samples in zip(self.curves, self._samples, strict=True):
            shapes += _draw_curve(curve, [to_point(*sample) for sample in samples], bottom)
        if cursor_step is not None:
            ends = [to_point(cursor_step, 0), to_point(cursor_step, self.peak)]
            shapes.append(Polyline(ends, FOREGROUND, 1.5))
        if marker:
            step, label = marker[0], fit_text(marker[1], width / 2)
            label_x = right - measure_text(label)  # in the legend's row
            dots = (
                to_point(step, self.curves[-1].pile.waiting_counts[step] + 1),
                (label_x - 10, 9.0),
            )
            shapes += [Box(x, y, 9, 9, ERROR, fill_opacity=1, radius=4.5) for x, y in dots]
            shapes.append(Text(label_x, 9, label, ERROR, anchor="start", bold=True))
        return Picture(width, bottom + 22, shapes, self.describe())

    def _draw_legend(self, width: float) -> Iterator[Shape]:
        x, y = float(LEFT_MARGIN), 9
        for curve in self.curves:
            lines = wrap_text(curve.format_name(), int((width - LEFT_MARGIN - 27) / 6.2))
            entry_width = 40 + max(measure_text(line, 11, monospace=False) for line in lines)
            if x > LEFT_MARGIN and x + entry_width > width + 10:
                x, y = LEFT_MARGIN, y + 17
            if curve.pile.kind == "heap":
                yield Box(x + 11, y, 22, 11, curve.color, 0.4, radius=2, dashes=curve.dashes)
            else:
                yield Polyline([(x, y), (x + 22, y)], curve.color, 2, curve.dashes)
            yield from (
                draw_proportional_text(x + 27, y + 17 * n, t, size=11) for n, t in enumerate(lines)
            )
            x, y = x + entry_width * len(lines), y + 17 * (len(lines) - 1)


def render_depth_chart(trace: Trace, marked_step: int | None = None) -> str:
    """Return an <img> of the depth of `trace` over time, with a dot at `marked_step`."""
    marker = None
    if marked_step is not None and len(trace):
        step = min(marked_step, len(trace) - 1)
        marker = step, trace.call_labels[step].text
    piles = [(format_message("your answer"), Pile(kind, trace)) for kind in ("stack", "heap")]
    chart = DepthChart(piles, len(piles[0][1].tops))
    return chart.draw(560, marker=marker).render_image_tag(format_message("Depth over time"))


def _draw_curve(curve: Curve, points: list[Point], bottom: float) -> Iterator[Shape]:
    x, y = points[-1]
    if curve.pile.kind == "heap":
        outline = [(LEFT_MARGIN, bottom), *points, (x, bottom)]
        yield Polyline(outline, curve.color, 1.5 if curve.dashes else 0.5, curve.dashes, 0.4)
        return
    yield Polyline(points, curve.color, 1.2 if len(points) > 300 else 2, curve.dashes)
    if len(points) == 1:
        yield Box(x, y, 8, 8, curve.color, fill_opacity=1)
    if curve.pile.overflows:
        yield from (Polyline([(x - 5, y - dy), (x + 5, y + dy)], ERROR, 2.5) for dy in (5, -5))
