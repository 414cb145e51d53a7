"""The view of an amb search: its tree, beside its stack of failure continuations."""

from collections.abc import Iterator
from functools import lru_cache
from html import escape
from typing import Any

from fishcps.amb.reader import read
from fishcps.amb.session import Session
from fishcps.amb.tree import (
    MAX_TREE_STEPS,
    FailureContinuation,
    SearchEvent,
    SearchNode,
    record_search,
)
from fishcps.display.rendering.shapes import (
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
    fit_text,
    measure_text,
    stack_vertically,
)
from fishcps.display.rendering.tree_layout import NodePosition, TreeLayout
from fishcps.display.theme import BACKGROUND, CURRENT, ERROR, HEAP, MUTED, SUCCESS, TEAL
from fishcps.display.widget import PLAYBACK_CONTROLS, View
from fishcps.support.text import truncate_text
from fishcps.support.translation import format_message, join_sentences, mark_message

_LEGEND = [
    mark_message("◆ choice point with choices left"),
    mark_message("◇ choice point with none left"),
    mark_message("✗ dead end"),
    mark_message("★ answer"),
    mark_message("← assignment, crossed out when undone"),
]
_COLORS = {"retry": HEAP, "undo": TEAL, "assign": TEAL, "answer": SUCCESS, "dead end": ERROR}
_LABEL_PREFIXES = {"dead end": "✗", "answer": "★ "}
_ROOT_Y, _MAX_TREE_HEIGHT = 20, 450
_MIN_BESIDE_WIDTH = 560  # in a narrower view, the pile is under the tree
_PILE_WIDTH, _PILE_ROW_HEIGHT, _MAX_PILE_ROWS = 218, 26, 8


class SearchView(View):
    """A view with one step for each of `events`."""

    def __init__(self, events: list[SearchEvent]) -> None:
        self.events, root = events, events[0].node
        self.answer_steps = [step for step, event in enumerate(events) if event.kind == "answer"]
        self._get_layout = lru_cache(1)(_create_layout)
        depths = {root: 0}
        for event in events:
            if parent := event.newest_node.parent:
                depths[event.newest_node] = depths[parent] + _get_level_gap(event.newest_node)
        pile_rows = min(
            _MAX_PILE_ROWS,
            max(e.top_continuation.height if e.top_continuation else 0 for e in events),
        )
        self._pile_baseline = 62 + _PILE_ROW_HEIGHT * max(pile_rows, 2)
        variable_count = max(len(event.variables) for event in events)
        self._pile_height = self._pile_baseline + (44 + 18 * variable_count) * bool(variable_count)
        self._tree_height = _ROOT_Y + min(max(depths.values()), _MAX_TREE_HEIGHT)
        # A tree that does not fit shows little at step 0, so it opens where its first path ends.
        fits = bool(self._get_layout(DEFAULT_WIDTH).lay_out_subtree(root))
        first_end = next(
            (step for step, e in enumerate(events) if e.dead_end_count or e.answer_count), 0
        )
        poster = self.answer_steps[-1 if fits else 0] if self.answer_steps else len(events) - 1
        super().__init__(
            len(events), 0 if fits else first_end, [*PLAYBACK_CONTROLS, "skip"], poster
        )
        self.summary = join_sentences(format_message("A search tree."), _format_totals(events[-1]))

    def serialize(self) -> dict[str, Any]:
        return super().serialize() | {"answerSteps": self.answer_steps}

    def html(self, width: int = DEFAULT_WIDTH) -> str:
        event = self.events[self.step]
        legend = "".join(f"<span>{escape(format_message(entry))}</span>" for entry in _LEGEND)
        return (
            '<div style="display:flex;flex-wrap:wrap;gap:0 16px;min-height:42px">'
            '<span style="flex:1 1 340px;min-height:2.8em;font-size:14px;overflow-wrap:anywhere">'
            f"{escape(event.caption)}</span><b>{escape(_format_totals(event))}</b></div>"
            f"{self.draw_tree(self.step, width).render_svg(self.summary)}"
            '<div style="font-size:12px;display:flex;flex-wrap:wrap;gap:0 16px">'
            f"{legend}</div>"
        )

    def draw(self, step: int) -> Picture:
        event, width = self.events[step], DEFAULT_WIDTH
        caption = draw_paragraph(join_sentences(event.caption, _format_totals(event)), width)
        legend = draw_paragraph("    ".join(map(format_message, _LEGEND)), width, 11)
        caption.height = max(caption.height, 40)  # so that the tree stays still in an animation
        return stack_vertically([caption, self.draw_tree(step, width), legend])

    def draw_tree(self, step: int, width: int) -> Picture:
        """Draw the tree and the failure continuations at `step`, in `width` pixels."""
        layout = self._get_layout(width)
        painter = _SearchPainter(self.events[step], step, layout.width)
        positions = layout.lay_out_path(list(reversed(painter.path)))
        tree = [shape for position in positions for shape in painter.draw_position(position)]
        pile = list(painter.draw_pile(self._pile_baseline))
        is_beside = width >= _MIN_BESIDE_WIDTH
        left, top = (width - _PILE_WIDTH - 2, 0) if is_beside else (16, self._tree_height + 24)
        height = max(self._tree_height, top + self._pile_height) + 24
        texts = [" → ".join(map(_format_label, reversed(painter.path)))]
        texts += [format_message("Failure continuations"), *(c.text for c in painter.continuations)]
        shapes = [Group(6, _ROOT_Y, tree), Group(left, top, pile)]
        return Picture(width, height, shapes, truncate_text("\n".join(texts), 600))


def search_tree(
    program: str, first: int | None = None, max_steps: int = MAX_TREE_STEPS
) -> SearchView:
    """Step through the search for the values of the amb `program`, or for its `first` few."""
    return SearchView(record_search(read(program), Session(), first, max_steps))


class _SearchPainter:
    """Draws the state of the search after `event`, which is the event at `step`."""

    def __init__(self, event: SearchEvent, step: int, tree_width: float) -> None:
        self.event, self.step, self.tree_width = event, step, tree_width
        self.continuations: list[FailureContinuation] = (
            [event.top_continuation] if event.top_continuation else []
        )
        while self.continuations and (below := self.continuations[-1].below):
            self.continuations.append(below)
        self.badge_numbers = {(c.kind, c.node): c.height for c in self.continuations}
        self.path = {
            (node := event.node): None
        }  # an ordered set, from the current node to the root
        while node.parent:
            self.path[node := node.parent] = None

    def draw_position(self, position: NodePosition[SearchNode]) -> Iterator[Shape]:
        node = position.node
        if position.parent:
            yield from self._draw_edge(position.parent, position)
        if node.created_event_index > self.step:
            yield Box(
                position.x, position.y, 6, 6, MUTED, 0.3, 0.5, seek_step=node.created_event_index
            )
        else:
            yield from (
                _draw_collapsed(position) if position.collapsed else self._draw_node(position)
            )
        if not position.collapsed and node.choice_name and node.children:
            yield from self._draw_choice_point(node, position.x, position.y)

    def draw_pile(self, baseline: float) -> Iterator[Shape]:
        event, width, size = self.event, _PILE_WIDTH, len(self.continuations)
        yield draw_proportional_text(
            0, 12, format_message("Failure continuations"), size=13, bold=True
        )
        visible = self.continuations[: _MAX_PILE_ROWS - (size > _MAX_PILE_ROWS)]
        band = "⋮ " + format_message("{count:,} more", count=size - len(visible))
        rows = [
            *((c.height, c.text, c.kind) for c in visible),
            *[(0, band, "")] * (size > len(visible)),
            (0, format_message("no more values"), ""),
        ]
        for index, (number, text, kind) in enumerate(rows):
            y = baseline - _PILE_ROW_HEIGHT * (len(rows) - 1 - index)
            is_next = index == 0 and event.kind not in ("start", "try", "assign", "stopped")
            style = (
                _COLORS.get(kind, MUTED),
                0.16,
                2.5 if is_next else 1,
                2 if kind == "undo" else 8,
            )
            yield Box(width / 2, y, width, 23, *style, tooltip=text)
            yield from _draw_badge(15, y, number, kind)
            yield Text(30, y, fit_text(text, width - 34), anchor="start", bold=is_next)
            if is_next:
                yield Text(-4, y, "▶", anchor="end")
        if event.variables:
            yield draw_proportional_text(
                0, baseline + 38, format_message("Assigned variables"), size=13, bold=True
            )
        for row, text in enumerate(event.variables.values()):
            yield Text(8, baseline + 58 + 18 * row, fit_text(text, width - 8), anchor="start")

    def _get_half_height(self, node: SearchNode) -> int:
        """Return half the height of `node`, which is a dot until the search reaches it."""
        return 3 if node.created_event_index > self.step else 11

    def _draw_edge(
        self, parent: NodePosition[SearchNode], child: NodePosition[SearchNode]
    ) -> list[Shape]:
        is_future = child.node.created_event_index > self.step
        is_raised = parent.node.choice_name or (child.collapsed and not is_future)
        points = [
            (
                parent.x,
                parent.y + (33 if parent.node.choice_name else self._get_half_height(parent.node)),
            ),
            (child.x, child.y - (15 if is_raised else self._get_half_height(child.node))),
        ]
        if child.skipped_levels:
            text = format_message("{count:,} more above", count=child.skipped_levels)
            label = draw_proportional_text(child.x + 10, child.y - 26, text, MUTED, 11)
            return [Polyline(points, CURRENT, 2.5, (2, 4)), label]
        return [self._draw_line(points, is_future, child.node)]

    def _draw_line(
        self, points: list[tuple[float, float]], is_future: bool, node: SearchNode
    ) -> Polyline:
        """Return a dotted line if `is_future`, and a thick one if `node` is on the current path."""
        if is_future:
            return Polyline(points, MUTED, 0.5, DOTTED)
        return Polyline(points, CURRENT, 2.5) if node in self.path else Polyline(points, MUTED)

    def _draw_node(self, position: NodePosition[SearchNode]) -> Iterator[Shape]:
        node, x, y = position.node, position.x, position.y
        is_on_path, is_current = node in self.path, node is self.event.node
        is_undone = node.undone_event_index is not None and node.undone_event_index <= self.step
        color = _COLORS.get(node.kind, CURRENT if is_on_path else MUTED)
        width, radius = (
            min(_get_node_width(node), position.width),
            2 if node.kind == "assign" else 11,
        )
        if is_current:
            yield Box(x, y, width + 8, 30, CURRENT, 0, 2, radius + 4)
        style = (
            color,
            0 if is_undone else 0.16,
            1.5 if is_on_path else 1,
            radius,
            DOTTED * is_undone,
        )
        yield Box(x, y, width, 22, *style, tooltip=node.label, seek_step=node.created_event_index)
        yield Text(
            x, y, fit_text(_format_label(node), width - 14), bold=is_current and not is_undone
        )
        if is_undone:
            yield Polyline([(x - width / 2 + 4, y), (x + width / 2 - 4, y)], MUTED)
        yield from _draw_badge(
            x + width / 2 + 5, y - 9, self.badge_numbers.get(("undo", node)), "undo"
        )

    def _draw_choice_point(self, node: SearchNode, x: float, y: float) -> Iterator[Shape]:
        is_future, is_on_path = node.children[0].created_event_index > self.step, node in self.path
        points = [(x, y + self._get_half_height(node)), (x, y + (33 if is_future else 21))]
        yield self._draw_line(points, is_future, node)
        if not is_future:
            outline = _draw_diamond(x, y + 27, 6, CURRENT if is_on_path else MUTED)
            yield from _draw_badge(x, y + 27, self.badge_numbers.get(("retry", node)), "retry") or [
                outline
            ]
            name = fit_text(node.choice_name, min(175, self.tree_width - x))
            yield Text(x + 13, y + 23, name, anchor="start", bold=is_on_path)


def _create_layout(width: int) -> TreeLayout[SearchNode]:
    tree_width = width - 20 - (_PILE_WIDTH + 20) * (width >= _MIN_BESIDE_WIDTH)
    return TreeLayout(
        lambda node: node.children, _get_node_width, _get_level_gap, tree_width, _MAX_TREE_HEIGHT
    )


def _format_totals(event: SearchEvent) -> str:
    return format_message(
        "Dead ends: {dead_ends:,}. Answers: {answers:,}.",
        dead_ends=event.dead_end_count,
        answers=event.answer_count,
    )


def _format_label(node: SearchNode) -> str:
    return _LABEL_PREFIXES.get(node.kind, "") + node.label


def _get_level_gap(node: SearchNode) -> int:
    """Return the distance from `node` to its parent, which includes a choice point for a "try"."""
    return 62 if node.kind == "try" else 34


def _get_node_width(node: SearchNode) -> float:
    return max(24, measure_text(_format_label(node)) + 14)


def _draw_diamond(x: float, y: float, radius: float, color: str, opacity: float = 0) -> Polyline:
    corners = [(x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius), (x - radius, y)]
    return Polyline(corners, color, 1.5, fill_opacity=opacity)


def _draw_badge(x: float, y: float, number: int | None, kind: str) -> list[Shape]:
    """Draw the `number` that links a failure continuation to its node, if there is one."""
    if not number:
        return []
    return [
        _draw_diamond(x, y, 10, HEAP, 1)
        if kind == "retry"
        else Box(x, y, 15, 15, TEAL, 1, radius=1),
        Text(x, y, str(number) if number < 100 else "", BACKGROUND, 10, bold=True),
    ]


def _draw_collapsed(position: NodePosition[SearchNode]) -> list[Shape]:
    """Draw finished branches as one box, with their numbers of dead ends and answers."""
    x, y, branches = position.x, position.y, position.collapsed
    dead_ends, answers = (
        sum(n.dead_end_count for n in branches),
        sum(n.answer_count for n in branches),
    )
    totals = " ".join(f"{symbol}{n}" for symbol, n in (("✗", dead_ends), ("★", answers)) if n)
    label = (
        format_message("{count:,} more", count=len(branches))
        if len(branches) > 1
        else _format_label(position.node)
    )
    width = min(position.width, max(measure_text(label, 11), measure_text(totals, 10)) + 12)
    color = SUCCESS if answers else MUTED
    return [
        Box(
            x,
            y,
            width,
            30,
            color,
            radius=5,
            tooltip=label,
            seek_step=position.node.created_event_index,
        ),
        Text(x, y - 6, fit_text(label, width - 6, 11), size=11),
        Text(x, y + 7, totals, SUCCESS if answers else ERROR, 10),
    ]
