"""The view of lanes, with their depth chart and an optional call tree."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from html import escape
from typing import Any, NamedTuple

from fishcps.display.rendering.depth_chart import LEFT_MARGIN, PLOT_HEIGHT, RIGHT_MARGIN
from fishcps.display.rendering.lanes import LaneLayout
from fishcps.display.rendering.piles import serialize_piles
from fishcps.display.rendering.shapes import (
    DEFAULT_WIDTH,
    Group,
    Picture,
    Text,
    draw_paragraph,
    draw_proportional_text,
    fit_text,
    stack_vertically,
)
from fishcps.display.theme import CURRENT, render_callout, render_inline_code
from fishcps.display.views.call_tree import CallTree
from fishcps.display.views.run_summary import format_failure_notes, format_summary
from fishcps.display.widget import View
from fishcps.support.translation import format_message, join_sentences
from fishcps.tracing.diagnosis import Diagnosis
from fishcps.tracing.trace import Trace

PLAYBACK_SECONDS = 15  # the duration of a long run at the default speed

type Inputs = dict[str, Any]


class Recording(NamedTuple):
    """The traces for one choice of inputs."""

    traces: Mapping[str, Trace]
    inputs: Inputs  # those actually used, which are the previous ones if a rerun was refused
    stack_limit: int = 0
    note: str = ""
    get_direct_trace: Callable[[], Trace] | None = None  # the run in direct style, for the tree
    input_controls: Sequence[dict[str, Any]] = ()
    diagnosis: Diagnosis = Diagnosis([])


class LanesView(View):
    """Shows `record(inputs)`. The browser paints the lanes, so they play while Python is busy."""

    def __init__(
        self,
        record: Callable[[Inputs], Recording],
        inputs: Inputs,
        controls: list[str],
        **switches: bool,
    ) -> None:
        super().__init__(1, controls=controls)
        self._record, self.switches, self._opens_at_end = record, switches, switches["call_tree"]
        self.set_inputs(inputs)

    def set_inputs(self, inputs: Inputs) -> None:
        recording = self._record(self.inputs | inputs)
        self._recording, self.traces, self.inputs = recording, recording.traces, recording.inputs
        self._input_controls = [
            c for c in recording.input_controls if c["control"] in self.controls
        ]
        reserve_depth = any(c["control"] in self.inputs for c in self._input_controls)
        self._get_layout = cache(
            partial(LaneLayout, self.traces, recording.stack_limit, reserve_depth)
        )
        self._tree: CallTree | None = None
        self.count, self.summary = self.layout.step_count, format_summary(self.layout.lanes)
        self.steps_per_second = max(2, self.count / PLAYBACK_SECONDS)
        # A tree shows the most when it is complete, and a stack when it is deepest.
        self.step = self.count - 1 if self._opens_at_end else self.layout.find_deepest_step()

    @property
    def layout(self) -> LaneLayout:
        return self._get_layout(self.switches["eliminate"])

    def get_call_tree(self) -> CallTree | None:
        """Return the call tree if it is switched on. It is built on first use."""
        if not (self.switches["call_tree"] and self._recording.get_direct_trace):
            return None
        self._tree = self._tree or CallTree(self._recording.get_direct_trace())
        return self._tree

    def html(self, width: int = DEFAULT_WIDTH) -> str:
        return tree.render_html(self.step, width) if (tree := self.get_call_tree()) else ""

    def render_frame(self, width: int) -> dict[str, Any]:
        return super().render_frame(width) | {"tooltips": self.layout.get_tooltips(self.step)}

    def render_chart(self, width: int) -> str:
        return self.layout.chart.draw(width).render_svg(format_message("Depth over time"))

    def serialize(self) -> dict[str, Any]:
        layout, lane_count = self.layout, len(self.traces)
        notes = "".join(f"<div>{render_inline_code(note)}</div>" for note in self._format_notes())
        notes += self._render_diagnosis()
        if printed := layout.lanes[0].trace.printed:
            notes += f"<pre>{escape(printed)}</pre>"
        return super().serialize() | {
            "html": (
                f'<div class="fishcps-player" style="--lanes-width:{20 + 9 * lane_count}%">'
                f'{layout.render_html()}<div class="fishcps-frame"></div>'
                '<div class="fishcps-chart" '
                f'title="{escape(format_message("Click or drag to choose a step"))}">'
                '<div class="fishcps-curves"></div><div class="fishcps-cursor" style="'
                f'--left:{LEFT_MARGIN}px;--right:{RIGHT_MARGIN}px;--plot-height:{PLOT_HEIGHT}px">'
                f'<div></div></div></div><div class="fishcps-notes">{notes}</div></div>'
            ),
            "summary": self.summary,
            "pileTables": serialize_piles(layout.piles, layout.scale),
            "treeBesideMinWidth": 480 + 80 * lane_count,
            "inputControls": self._input_controls,
        }

    def draw(self, step: int) -> Picture:
        tree, width = self.get_call_tree(), DEFAULT_WIDTH
        lanes_width = 280 if tree and len(self.traces) == 1 else width
        position = format_message("step {step:,} of {count:,}", step=step + 1, count=self.count)
        heading = [
            Text(
                0, 11, fit_text(self.summary, width - 160, 15), size=15, anchor="start", bold=True
            ),
            draw_proportional_text(width, 11, position, size=13, anchor="end"),
        ]
        parts = [self.layout.draw(step, lanes_width), self.layout.chart.draw(lanes_width, step)]
        if tree and lanes_width == width:
            parts.insert(1, tree.draw(step, width))
        elif tree:
            left, right = stack_vertically(parts), tree.draw(step, width - lanes_width - 12)
            shapes = [*left.shapes, Group(lanes_width + 12, 0, right.shapes)]
            description = f"{left.description}\n{right.description}"
            parts = [Picture(width, max(left.height, right.height), shapes, description)]
        notes = [join_sentences(*self._format_notes()), *self._recording.diagnosis.paragraphs]
        parts += [draw_paragraph(note, width, 12) for note in notes]
        return stack_vertically([Picture(width, 22, heading), *parts], gap=6)

    def _render_diagnosis(self) -> str:
        """Return the diagnosis as HTML, with a button that seeks to its step if a lane has it."""
        paragraphs, step = self._recording.diagnosis
        html = "".join(f'<p style="margin:4px 0">{render_inline_code(x)}</p>' for x in paragraphs)
        if step is not None and step < self.count:
            label = escape(format_message("Go to step {step:,}", step=step + 1))
            html += f'<button type="button" data-seek="{step}">{label}</button>'
        return html and f'<div style="margin-top:6px">{render_callout(html, CURRENT)}</div>'

    def _format_notes(self) -> list[str]:
        return [
            *format_failure_notes(self.layout.lanes, self.layout.eliminate),
            self._recording.note,
        ]
