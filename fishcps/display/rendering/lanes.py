"""Lanes side by side, as HTML and as shapes. A lane shows the stack and heap of one trace."""

from collections.abc import Iterator, Mapping
from html import escape
from operator import add

from fishcps.display.rendering.depth_chart import DepthChart
from fishcps.display.rendering.piles import COUNTER_TEXTS, Pile, PileScale
from fishcps.display.rendering.shapes import (
    DOTTED,
    Box,
    Group,
    Picture,
    Polyline,
    Shape,
    Text,
    draw_proportional_text,
    fit_text,
)
from fishcps.display.theme import BACKGROUND, ERROR, FOREGROUND, HEAP, MUTED, STACK, SUCCESS
from fishcps.support.formatting import format_short_repr
from fishcps.support.text_width import get_display_width
from fishcps.support.translation import format_message, mark_message
from fishcps.tracing.trace import Trace

LANE_TITLES = {  # the title and subtitle of each standard lane
    "naive": (mark_message("Naive"), mark_message("plain recursion")),
    "cps": (mark_message("CPS"), mark_message("no trampoline")),
    "trampolined": (mark_message("Trampolined"), mark_message("CPS on a trampoline")),
    "defunc": (mark_message("Defunctionalized"), mark_message("records and a loop")),
}
_BADGES = {  # by outcome
    "returned": (mark_message("✓ returns {value}"), SUCCESS),
    "overflowed": (mark_message("✕ overflow at step {step:,}"), ERROR),
    "raised": (mark_message("✕ {reason}"), ERROR),
    "out of steps": (mark_message("… out of steps"), MUTED),
}
MAX_RESERVED_DEPTH = 200  # with sliders, the scale covers this depth so that it does not change
_ROW_HEIGHT, _HEADER_HEIGHT, _FOOTER_HEIGHT, _AXIS_WIDTH, _GAP = 20, 46, 38, 44, 8


class Lane:
    """The texts and piles of `trace`, whose `key` is a title or the name of a standard lane."""

    def __init__(self, key: str, trace: Trace, eliminate: bool) -> None:
        self.trace, self.overflows = trace, trace.outcome == "overflowed"
        self.title, self.subtitle = (
            map(format_message, LANE_TITLES[key]) if key in LANE_TITLES else (key, "")
        )
        self.step_count = len(trace) + self.overflows
        template, self.badge_color = _BADGES[trace.outcome]
        self.badge = format_message(
            template,
            value=format_short_repr(trace.value),
            step=self.step_count,
            reason=trace.reason,
        )
        self.stack, self.heap = Pile("stack", trace, eliminate), Pile("heap", trace)


class LaneLayout:
    """The lanes of `traces`, on one step axis and one scale.

    `limit` is the stack limit to draw, or 0. With `reserve_depth`, the scale has space for piles
    that a slider makes taller. With `eliminate`, frames that made tail calls are dashed ("ghosts").
    """

    def __init__(
        self, traces: Mapping[str, Trace], limit: int, reserve_depth: bool, eliminate: bool
    ) -> None:
        self.lanes = [Lane(str(key), trace, eliminate) for key, trace in traces.items()]
        self.eliminate, self.step_count = eliminate, max(1, *(x.step_count for x in self.lanes))
        self._shows_heap = not all(lane.heap.is_empty for lane in self.lanes)
        titled_piles = [(x.title, pile) for x in self.lanes for pile in self._get_pile_widths(x)]
        self.piles = [pile for _, pile in titled_piles]
        self.chart = DepthChart(titled_piles, self.step_count)
        # The chart does not count ghosts, but they need space in a pile.
        ghost_piles = [Pile("stack", lane.trace) for lane in self.lanes if eliminate]
        peak = max([self.chart.peak, *(max(p.waiting_counts, default=0) + 1 for p in ghost_piles)])
        self.scale = PileScale(max(peak, min(limit, MAX_RESERVED_DEPTH) * reserve_depth))
        self._limit_height = self.scale.heights[limit] if limit <= self.scale.max_size else 0
        labels = (label for trace in traces.values() for label in trace.blocks.labels[:50])
        self._max_piles_width = max(340, 18 * max(get_display_width(x.text) for x in labels))

    def _get_pile_widths(self, lane: Lane) -> dict[Pile, float]:
        """Return the visible piles of `lane`, each with its fraction of the lane's width."""
        fraction = 0.62 if lane.heap.is_empty else 0.5
        return (
            {lane.stack: fraction, lane.heap: 1 - fraction} if self._shows_heap else {lane.stack: 1}
        )

    def find_deepest_step(self) -> int:
        """Return the step at which the longest lane overflows, or has the most blocks."""
        lane = max(self.lanes, key=lambda lane: lane.step_count)
        if lane.overflows or not lane.step_count:
            return self.step_count - 1
        sizes = lane.heap.waiting_counts
        if not lane.stack.is_empty:
            sizes = list(map(add, lane.trace.stack, sizes, strict=True))
        return sizes.index(max(sizes))

    def get_tooltips(self, step: int) -> list[list[str]]:
        """Return, for each pile, the untruncated text of its cells at `step`."""
        return [
            [label.full for _, label in pile.iter_cells(min(step, len(pile.tops) - 1), self.scale)]
            if pile.tops
            else []
            for pile in self.piles
        ]

    def render_html(self) -> str:
        """Return the lanes with empty piles, which widget.js fills at each step."""
        ticks = "".join(
            f'<div style="--height:{height:.2f}"><span>{size:,}</span></div>'
            for size, height in self.scale.get_ticks().items()
        )
        limit = (
            f'<div class="fishcps-limit" data-height="{self._limit_height:.2f}">'
            f"<span>{escape(format_message('limit'))}</span></div>"
        ) * bool(self._limit_height)
        lanes = ""
        for lane in self.lanes:
            badge, title = escape(lane.badge), escape(lane.title)
            columns = "".join(
                f'<div class="fishcps-column" data-kind="{pile.kind}" style="flex-grow:{fraction}">'
                f'<div class="fishcps-pile">{limit * (pile.kind == "stack")}'
                '<div class="fishcps-cells"></div></div><b></b><span></span>'
                f'<span class="fishcps-ghost-count" {"hidden" * (not self.eliminate)}></span></div>'
                for pile, fraction in self._get_pile_widths(lane).items()
            )
            lanes += (
                f'<div class="fishcps-lane {"overflows" * lane.overflows}" '
                f'data-last-step="{lane.step_count - 1}" role="group" aria-label="{title}">'
                f'<header><b title="{title}">{title}</b><span>{escape(lane.subtitle)}</span>'
                f'<span class="fishcps-badge" style="--color:{lane.badge_color}" title="{badge}">'
                f"{badge}</span></header>"
                f'<div class="fishcps-ticks" aria-hidden="true">{ticks}</div>'
                f'<div class="fishcps-columns">{columns}</div></div>'
            )
        return (
            f'<div class="fishcps-lanes" style="--row-count:{self.scale.row_count};'
            f"--max-piles-width:{self._max_piles_width}px;--limit-height:{self._limit_height:.2f};"
            f'--axis-digits:{len(f"{self.scale.max_size:,}")}">{lanes}</div>'
        )

    def draw(self, step: int, width: float) -> Picture:
        """Draw the lanes at `step`. The picture's size is the same at every step."""
        baseline = _HEADER_HEIGHT + self.scale.row_count * _ROW_HEIGHT
        height = baseline + _FOOTER_HEIGHT + 16 * self.eliminate
        lane_width = (width - _AXIS_WIDTH + _GAP) / len(self.lanes) - _GAP
        shapes: list[Shape] = []
        for size, tick_height in self.scale.get_ticks().items():
            y = baseline - tick_height * _ROW_HEIGHT
            shapes += [
                draw_proportional_text(_AXIS_WIDTH - 5, y, f"{size:,}", MUTED, 11, anchor="end"),
                Polyline([(_AXIS_WIDTH, y), (width, y)], MUTED, 0.2),
            ]
        for index, lane in enumerate(self.lanes):
            content = list(self._draw_lane(lane, step, lane_width, height, baseline))
            shapes.append(Group(_AXIS_WIDTH + index * (lane_width + _GAP), 0, content))
        description = "\n".join(self._describe_lane(lane, step) for lane in self.lanes)
        return Picture(width, height, shapes, description)

    def _describe_lane(self, lane: Lane, step: int) -> str:
        """Return the title, counters and any badge of `lane` at `step`, as a text alternative."""
        texts = [
            format_message(COUNTER_TEXTS[pile.kind], count=count + pile.running_count)
            for pile in self._get_pile_widths(lane)
            for count in pile.waiting_counts[: step + 1][-1:]
        ]
        return f"{lane.title}: {', '.join(texts + [lane.badge] * (step >= lane.step_count - 1))}"

    def _draw_lane(
        self, lane: Lane, step: int, width: float, height: float, baseline: float
    ) -> Iterator[Shape]:
        has_ended = step >= lane.step_count - 1
        is_full = has_ended and lane.overflows
        yield Box(
            width / 2, height / 2, width, height, ERROR if is_full else MUTED, 0.07, 2 * is_full, 8
        )
        yield draw_proportional_text(
            8, 14, fit_text(lane.title, width - 12, 14), size=14, bold=True
        )
        if has_ended:
            yield Box(width / 2, 33, width - 12, 18, lane.badge_color, 0.22, stroke_width=0)
            yield draw_proportional_text(11, 33, fit_text(lane.badge, width - 16, 11))
        else:
            yield draw_proportional_text(8, 33, fit_text(lane.subtitle, width - 8, 11), MUTED)
        piles_width = min(width, self._max_piles_width) - 6
        left = (width - piles_width) / 2
        for pile, fraction in self._get_pile_widths(lane).items():
            if (last := min(step, len(pile.tops) - 1)) < 0:
                return
            x, left = left + piles_width * fraction / 2, left + piles_width * fraction
            color = HEAP if pile.kind == "heap" else ERROR if is_full else STACK
            yield Group(
                x, baseline, [*self._draw_pile(pile, last, piles_width * fraction - 6, color)]
            )

    def _draw_pile(self, pile: Pile, step: int, width: float, color: str) -> Iterator[Shape]:
        """Draw `pile` and its counters, with the origin at the middle of its baseline."""
        top = -self.scale.heights[pile.get_size(step)] * _ROW_HEIGHT
        for css_class, label in pile.iter_cells(step, self.scale):
            y, text = top + _ROW_HEIGHT / 2, fit_text(label.text, width)
            if css_class == "running":
                yield Box(0, y, width, _ROW_HEIGHT - 2, color, fill_opacity=1)
                yield Text(0, y, text, BACKGROUND, bold=True)
            elif css_class.startswith("band"):
                yield Box(
                    0, top / 2, width, -top - 3, color if css_class == "band" else MUTED, 0.35, 0
                )
                yield Text(0, top / 2, label.text, size=11, bold=True, monospace=False)
            else:
                is_ghost = css_class == "ghost"
                style = (MUTED, 0.0) if is_ghost else (color, 0.2)
                yield Box(0, y, width, _ROW_HEIGHT - 3, *style, dashes=DOTTED * is_ghost)
                yield Text(0, y, text, MUTED if is_ghost else FOREGROUND)
            top += _ROW_HEIGHT
        yield Polyline([(-width / 2, 1), (width / 2, 1)], color, 2)
        if pile.kind == "stack" and (y := -self._limit_height * _ROW_HEIGHT):
            yield Polyline([(-width / 2, y), (width / 2, y)], ERROR, 1.5, (5, 3))
        counts = pile.waiting_counts[: step + 1]
        depth, peak = counts[-1] + pile.running_count, max(counts) + pile.running_count
        depth_text = format_message(COUNTER_TEXTS[pile.kind], count=depth)
        peak_text = format_message(COUNTER_TEXTS["peak"], count=peak)
        yield Text(0, 13, depth_text, bold=True, monospace=False)
        yield Text(0, 28, peak_text, MUTED, 11, monospace=False)
        if ghost_count := pile.get_size(step) - depth:
            ghost_text = format_message(COUNTER_TEXTS["ghosts"], count=ghost_count)
            yield Text(0, 43, ghost_text, MUTED, 11, monospace=False)
