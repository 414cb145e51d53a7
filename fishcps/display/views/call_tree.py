"""The tree of a run's calls, above the source of the running call.

A node is a step index or, after the last of those, the index of a cache hit.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from types import CodeType

from fishcps.analysis.source import NoSource, SourceExcerpt
from fishcps.display.rendering.scene import Panel, Scene
from fishcps.display.rendering.shapes import (
    CHARACTER_ASPECT,
    DOTTED,
    Box,
    Group,
    Picture,
    Polyline,
    Shape,
    Text,
    draw_proportional_text,
    fit_text,
    measure_text,
    stack_vertically,
)
from fishcps.display.rendering.tree_layout import MAX_SUBTREE_NODES, NodePosition, TreeLayout
from fishcps.display.theme import BACKGROUND, ERROR, FOREGROUND, MUTED, STACK, SUCCESS, TEAL
from fishcps.display.views.source_code import highlight_excerpt, select_window
from fishcps.support.formatting import format_value_summary
from fishcps.support.text_width import get_display_width
from fishcps.support.translation import format_message, format_plural, join_sentences
from fishcps.tracing.distinct_labels import format_distinct_label
from fishcps.tracing.labels import Label, create_value_label
from fishcps.tracing.trace import Trace

MAX_HEIGHT = 351  # from the first level to the last
MIN_LEVEL_GAP, MAX_LEVEL_GAP, NODE_HEIGHT, FONT_SIZE = 39, 56, 28, 11
MAX_LABEL_LENGTH = 34
SOURCE_LINE_COUNT = 9
COMPARED_SIBLING_COUNT = 12  # to find the prefix that the labels of siblings share
TOP_LEVEL = -1  # the caller of the first call; it is drawn only if it makes several calls


class CallTree:
    def __init__(self, trace: Trace) -> None:
        self.trace, hits = trace, [hit for hit in trace.cache_hits if hit.caller != TOP_LEVEL]
        self._labels = trace.call_labels + [hit.call for hit in hits]
        self._callers = trace.callers + [hit.caller for hit in hits]
        self._hit_results = {node: hit.result for node, hit in enumerate(hits, len(trace))}
        self._hit_steps = [hit.next_step for hit in hits]
        self._start_steps = [*range(len(trace)), *self._hit_steps]
        self.children: dict[int, list[int]] = {}
        levels = {TOP_LEVEL: 0}
        # The sort is stable, so a hit stays before the step that follows it.
        for node in sorted(
            [*self._hit_results, *range(len(trace))], key=self._start_steps.__getitem__
        ):
            self.children.setdefault(self._callers[node], []).append(node)
            levels[node] = levels[self._callers[node]] + 1
        self.root = 0 if len(self.children.get(TOP_LEVEL, ())) == 1 else TOP_LEVEL
        depth = max(levels.values()) - levels[self.root]
        self.level_gap = max(MIN_LEVEL_GAP, min(MAX_LEVEL_GAP, MAX_HEIGHT // max(depth, 1)))
        self.height = min(MAX_HEIGHT, depth * self.level_gap)
        self._first_steps = _find_first_steps(trace)
        self._repeat_steps = [step for step, first in enumerate(self._first_steps) if first < step]
        self._format_label = lru_cache(4096)(self._format_node_label)
        self._get_layout, self._get_excerpt = (
            lru_cache(1)(self._create_layout),
            cache(_read_excerpt),
        )

    def render_html(self, step: int, width: int) -> str:
        svg = self.draw_tree(step, width).render_svg(format_message("The call tree"))
        return svg + self.create_source_scene(step).html()

    def draw(self, step: int, width: int) -> Picture:
        source = self.create_source_scene(step).draw(width)
        return stack_vertically([self.draw_tree(step, width, crop=True), source])

    def draw_tree(self, step: int, width: int, crop: bool = False) -> Picture:
        """Draw the tree at `step`. Without `crop`, its height is the same at every step."""
        path = [step := min(step, len(self.trace) - 1)]
        while path[-1] != self.root:
            path.append(self.trace.callers[path[-1]])
        positions, on_stack = self._get_layout(width).lay_out_path(path[::-1]), set(path)
        shapes = [
            shape
            for draw in (self._draw_edge, self._draw_node)
            for position in positions
            for shape in draw(position, step, on_stack)
        ]
        height = max(position.y for position in positions) if crop else self.height
        tree = Group(5, 26 + NODE_HEIGHT / 2, shapes)
        return Picture(width, height + NODE_HEIGHT + 36, [*self._draw_legend(step), tree])

    def create_source_scene(self, step: int) -> Scene:
        """Return the source of the caller at `step`, with its call marked."""
        trace = self.trace
        if step >= len(trace):
            caption = format_message("The tree ends here, where the run in plain recursion ends.")
            return Scene([], join_sentences(caption, trace.reason) * bool(step))
        call, caller = trace.call_labels[step], trace.callers[step]
        site = None if caller == TOP_LEVEL else trace.place(step)
        # A generator expression has a code object, but its source is part of its function's.
        codes = [site.code, trace.call_labels[caller].code] if site else [call.code]
        if not (excerpt := next(filter(None, map(self._get_excerpt, filter(None, codes))), None)):
            return Scene([])
        title, row, styles = format_message("{call} is called", call=call), 0, {}
        if site:
            title = format_message(
                "{caller} calls {call}", caller=trace.call_labels[caller], call=call
            )
            row = site.line - excerpt.first_line
            styles = dict.fromkeys(site.find_enclosing_nodes()[:1], "now")
        lines = [
            [("▶ " if index == row else "  ", "keyword"), *line]
            for index, line in enumerate(highlight_excerpt(excerpt, styles))
        ]
        return Scene([Panel(title, select_window(lines, row, SOURCE_LINE_COUNT))])

    def _create_layout(self, width: int) -> TreeLayout[int]:
        """Return a layout that omits the function's name, if only then the whole tree fits."""
        calls = self.trace.call_labels[:MAX_SUBTREE_NODES]
        short_length = max((get_display_width(c.text[len(c.name) :]) + 1 for c in calls), default=0)
        layouts = [
            TreeLayout[int](
                lambda node: self.children.get(node, ()),
                partial(self._get_node_width, max_length=max_length),
                lambda _: self.level_gap,
                width - 10,
                self.height,
            )
            for max_length in (MAX_LABEL_LENGTH, short_length)
        ]
        return next((layout for layout in layouts if layout.lay_out_subtree(self.root)), layouts[0])

    def _format_node_label(self, node: int, max_length: int = MAX_LABEL_LENGTH) -> str:
        """Fit `node` in `max_length`, keeping what differs from its siblings or else its caller."""
        if node == TOP_LEVEL:
            return format_message("start")
        label, caller = self._labels[node], self._callers[node]
        siblings = {self._labels[x] for x in self.children[caller][:COMPARED_SIBLING_COUNT]}
        others = siblings - {label} or {self._labels[node if caller == TOP_LEVEL else caller]}
        return format_distinct_label(label, others, max_length)

    def _get_step(self, node: int) -> int:
        """Return the first step at which `node` is shown as made."""
        return min(self._start_steps[node], len(self.trace) - 1)

    def _format_result(self, node: int) -> str:
        if node in self._hit_results:
            return create_value_label(self._hit_results[node]).text
        return result.text if (result := self.trace.result(node)) else format_message("raised")

    def _get_node_width(self, node: int, max_length: int = MAX_LABEL_LENGTH) -> float:
        result_length = min(get_display_width(self._format_result(node)), MAX_LABEL_LENGTH // 2)
        length = max(get_display_width(self._format_label(node)), result_length)
        return (
            length if node == self.root else min(length, max_length)
        ) * FONT_SIZE * CHARACTER_ASPECT + 7

    def _draw_legend(self, step: int) -> Iterator[Shape]:
        current, final = (
            format_plural("{count:,} call", "{count:,} calls", count)
            for count in (step + 1, len(self.trace))
        )
        repeat_count = bisect_right(self._repeat_steps, step)
        hit_count = bisect_right(self._hit_steps, step + (step == len(self.trace) - 1))
        yield draw_proportional_text(4, 10, current, size=13, bold=True)
        x = 16 + measure_text(final, 13, monospace=False)
        entries: list[tuple[str, Sequence[int], str]] = [
            (STACK, (), format_message("on the stack"))
        ]
        if self._repeat_steps or not self._hit_steps:
            entries.append((TEAL, (), format_message("{count:,} repeated", count=repeat_count)))
        if self._hit_steps:
            entries.append((TEAL, DOTTED, format_message("{count:,} cached", count=hit_count)))
        for color, dashes, text in entries:
            yield from (
                Box(x, 10, 12, 12, color, 0.07 if dashes else 0.22, radius=3, dashes=dashes),
                draw_proportional_text(x + 9, 10, text, size=11),
            )
            x += 18 + measure_text(text, 11, monospace=False)

    def _draw_edge(self, position: NodePosition[int], step: int, on_stack: set[int]) -> list[Shape]:
        if not (parent := position.parent):
            return []
        x, y = end = position.x, position.y - NODE_HEIGHT / 2
        start = parent.x, parent.y + NODE_HEIGHT / 2
        if count := position.skipped_levels:
            text = format_plural("{count:,} call not shown", "{count:,} calls not shown", count)
            label = draw_proportional_text(
                x + 10, position.y - self.level_gap, text, MUTED, FONT_SIZE
            )
            return [Polyline([start, end], STACK, 2.5, (2, 4)), label]
        points = [start, (parent.x, y - 5), (x, y - 5), end]
        if position.node in on_stack:
            return [Polyline(points, STACK, 3)]
        return [Polyline(points, MUTED, 1 if self._get_step(position.node) <= step else 0.35)]

    def _draw_node(
        self, position: NodePosition[int], step: int, on_stack: set[int]
    ) -> Iterator[Shape]:
        x, y, collapsed = position.x, position.y, position.collapsed
        if len(collapsed) > 1:  # a click seeks to the collapsed call that is nearest to `step`
            nearest = self._get_step(collapsed[0 if self._get_step(position.node) > step else -1])
            yield Box(x, y, position.width, NODE_HEIGHT, MUTED, 0, dashes=DOTTED, seek_step=nearest)
            yield Text(x, y, f"+{len(collapsed):,}", MUTED, FONT_SIZE)
        elif position.node == TOP_LEVEL:
            yield Text(x, y, self._format_label(TOP_LEVEL), MUTED, FONT_SIZE)
        elif position.node in self._hit_results:
            yield from self._draw_cache_hit(position, step)
        else:
            yield from self._draw_call(position, step, position.node in on_stack)

    def _draw_cache_hit(self, position: NodePosition[int], step: int) -> Iterator[Shape]:
        node, x, y = position.node, position.x, position.y
        width, has_ended = (
            min(self._get_node_width(node), position.width),
            self._get_step(node) <= step,
        )
        tooltip = self._labels[node].full
        if has_ended:
            result = create_value_label(self._hit_results[node])
            tooltip += f" → {result.full}\n{format_message('answered by the cache')}"
            yield Text(
                x, y + 6, fit_text(result.text, width - 6, FONT_SIZE), SUCCESS, FONT_SIZE, bold=True
            )
        yield Box(
            x,
            y,
            width,
            NODE_HEIGHT,
            TEAL if has_ended else MUTED,
            0.07 * has_ended,
            1 if has_ended else 0.4,
            5,
            DOTTED,
            tooltip,
            self._get_step(node),
        )
        label = self._format_label(node, _count_columns(width))
        yield Text(x, y - 6 * has_ended, label, FOREGROUND if has_ended else MUTED, FONT_SIZE)

    def _draw_call(
        self, position: NodePosition[int], step: int, is_on_stack: bool
    ) -> Iterator[Shape]:
        trace, node, x, y = self.trace, position.node, position.x, position.y
        width, call = min(self._get_node_width(node), position.width), trace.call_labels[node]
        has_started, is_running, last_step = node <= step, node == step, len(trace) - 1
        # Only returns follow the last step, so that step shows them too.
        has_ended = node in trace.ends and (trace.ends[node] < step or step == last_step)
        result = trace.result(node) if has_ended else None
        first_step = self._first_steps[node]
        is_repeat = has_started and first_step < node
        equals_running = node < step and first_step == self._first_steps[step]
        color = STACK if is_on_stack else TEAL if is_repeat else MUTED
        tooltip = [
            call.full + (f" → {result.full}" if result else ""),
            format_message("step {step:,}", step=node + 1),
            format_message("repeats step {step:,}", step=first_step + 1) * is_repeat,
        ]
        if position.collapsed and has_started and (count := trace.ends.get(node, last_step) - node):
            tooltip.append(
                format_plural(
                    "{count:,} call is collapsed under it",
                    "{count:,} calls are collapsed under it",
                    count,
                )
            )
            for layer in 1, 2:  # the lower edges of two boxes behind this one
                half_width, edge_y = width / 2 - 4 * layer, y + NODE_HEIGHT / 2 + 2 * layer
                yield Polyline([(x - half_width, edge_y), (x + half_width, edge_y)], color)
        yield Box(
            x,
            y,
            width,
            NODE_HEIGHT,
            TEAL if equals_running else color,
            fill_opacity=1 if is_running else (0.07 if color == MUTED else 0.22) * has_started,
            stroke_width=2.5 if equals_running else 1 if has_started else 0.4,
            radius=5,
            tooltip="\n".join(filter(None, tooltip)),
            seek_step=node,
        )
        if is_repeat and is_on_stack:
            yield Box(x + width / 2 - 1, y - NODE_HEIGHT / 2 + 1, 8, 8, TEAL, 1)
        label = self._format_label(node, _count_columns(width))
        label_color = BACKGROUND if is_running else FOREGROUND if has_started else MUTED
        yield Text(x, y - 6 * has_ended, label, label_color, FONT_SIZE, bold=is_running)
        if has_ended:
            text = fit_text(self._format_result(node), width - 6, FONT_SIZE)
            result_color = BACKGROUND if is_running else SUCCESS if result else ERROR
            yield Text(x, y + 6, text, result_color, FONT_SIZE, bold=True)


def _find_first_steps(trace: Trace) -> list[int]:
    """Return, for each step of `trace`, the first step that made the same call.

    A function has no repeated calls if it depends on more than its arguments: if equal calls differ
    in their result or in their number of calls, or if it only has effects and returns None.
    """
    stateful_codes = {label.code for label in trace.call_labels} if trace.results else set()
    stateful_codes -= {
        trace.call_labels[step].code for step, result in trace.results.items() if result is not None
    }
    results, call_counts = dict[Label, object](), dict[Label, int]()
    for step, result in trace.results.items():
        label, count = trace.call_labels[step], trace.ends[step] - step
        has_other_count = count and call_counts.setdefault(label, count) != count  # 0: a memo hit
        first = results.setdefault(label, result)
        # Two new objects that look equal have different summaries.
        if has_other_count or (
            first != result and format_value_summary(first) != format_value_summary(result)
        ):
            stateful_codes.add(label.code)
    first_steps = dict[Label, int]()
    return [
        step if label.code in stateful_codes else first_steps.setdefault(label, step)
        for step, label in enumerate(trace.call_labels)
    ]


def _count_columns(width: float) -> int:
    """Return the number of columns of text that fit in a node of `width` pixels."""
    return round((width - 7) / (FONT_SIZE * CHARACTER_ASPECT))


def _read_excerpt(code: CodeType) -> SourceExcerpt | None:
    with suppress(NoSource):
        return SourceExcerpt(code)
    return None
