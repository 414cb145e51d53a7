"""View, the base class of all steppable views, and Stepper. The widget is in frontend.py."""

import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fishcps.display.frontend import ViewWidget, close_widgets
from fishcps.display.rendering.scene import Scene
from fishcps.display.rendering.shapes import (
    DEFAULT_WIDTH,
    Picture,
    draw_paragraph,
    stack_vertically,
)
from fishcps.support.translation import format_message, mark_message

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLAYBACK_CONTROLS = ("play", "step", "speed")
SCENE_SAMPLE_COUNT = 100  # the scenes that a Stepper measures to size its panels
MAX_ANIMATION_FRAMES = 100
MIN_FRAME_MS, MAX_FRAME_MS, LAST_FRAME_MS = 100, 1_000, 3_000
_CONTROL_TEXTS = {
    "play": mark_message("Play"),
    "pause": mark_message("Pause"),
    "back": mark_message("One step back (←)"),
    "forward": mark_message("One step forward (→)"),
    "step": mark_message("step"),
    "position": mark_message("step {step:,} of {count:,}"),
    "speed": mark_message("speed"),
    "nextAnswer": mark_message("Next answer"),
    "callTree": mark_message("call tree"),
    "eliminate": mark_message("eliminate tail calls"),
    "keyboardHelp": mark_message(
        "The picture. Space plays or pauses, the arrow keys step, and Home and End jump."
    ),
    "recording": mark_message("Recording…"),
    "busy": mark_message("Waiting for Python, which is busy…"),
}


class View:
    """A sequence of `count` steps that opens at `start`. It has no widget until it is displayed.

    The static image shows the step `poster`, if given, for as long as `step` equals `start`.
    A subclass implements `html` and `draw`.
    """

    steps_per_second = 1.25

    def __init__(
        self,
        count: int,
        start: int = 0,
        controls: Sequence[str] = PLAYBACK_CONTROLS,
        poster: int | None = None,
    ) -> None:
        self.count, self.step, self.controls = count, start, controls
        self.summary = format_message("A view to step through")
        self._image_steps = {} if poster is None else {start: poster}
        self.switches: dict[str, bool] = {}
        self.inputs: dict[str, Any] = {}  # the values of the sliders and menus

    def html(self, width: int = DEFAULT_WIDTH) -> str:
        """Return the HTML that the kernel renders for the current step, in `width` pixels."""
        raise NotImplementedError

    def draw(self, step: int) -> Picture:
        """Draw all of `step` as shapes."""
        raise NotImplementedError

    def set_inputs(self, inputs: dict[str, Any]) -> None:
        """Record a new run with `inputs`."""

    def draw_static_image(self) -> Picture:
        """Draw the image that a reader without a kernel sees."""
        return self.draw(self._image_steps.get(self.step, self.step))

    def draw_animation_frame(self, step: int) -> Picture:
        """Draw `step` so that its parts have the same positions as in every other step."""
        return self.draw(step)

    def render_frame(self, width: int) -> dict[str, Any]:
        """Return what widget.js needs for the current step, in `width` pixels."""
        return {"step": self.step, "html": self.html(width)}

    def render_chart(self, width: int) -> str:
        """Return the SVG of the view's depth chart in `width` pixels, if it has one."""
        return ""

    def serialize(self) -> dict[str, Any]:
        """Return the payload: what widget.js needs once, for all steps."""
        return {
            "stepCount": self.count,
            "initialStep": self.step,
            "stepsPerSecond": self.steps_per_second,
            "controls": list(self.controls),
            "inputs": self.inputs,
            "eliminate": self.switches.get("eliminate"),
            "texts": {name: format_message(text) for name, text in _CONTROL_TEXTS.items()},
            "html": '<div class="fishcps-frame"></div>',
        }

    def figure(self) -> Figure:
        """Return a matplotlib figure of the current step."""
        if not find_spec("matplotlib"):
            raise ModuleNotFoundError(
                format_message(
                    "figure() needs matplotlib, which is not installed. "
                    "To keep the picture, take a screenshot."
                )
            )
        from fishcps.display.rendering.figure import PictureFigure, format_font_advice

        if advice := format_font_advice([picture := self.draw_static_image()]):
            warnings.warn(advice, stacklevel=2)
        return PictureFigure(picture, self.summary)

    def save_animation(self, path: str | PathLike[str]) -> None:
        """Write the steps to `path` as a GIF, sampling a run of more than 100 steps evenly."""
        if not find_spec("matplotlib"):
            raise ModuleNotFoundError(
                format_message(
                    "save_animation() needs matplotlib, which is not installed. "
                    "To keep the animation, record the screen."
                )
            )
        if (path := Path(path).expanduser()).suffix.lower() != ".gif" or path.is_dir():
            raise ValueError(
                format_message("path must name a .gif file, not {path!r}", path=str(path))
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(
                format_message("the directory {path!r} does not exist", path=str(path.parent))
            )
        from fishcps.display.rendering.figure import encode_gif, format_font_advice

        count = min(self.count, MAX_ANIMATION_FRAMES)
        steps = [index * (self.count - 1) // max(count - 1, 1) for index in range(count)]
        pictures = list(map(self.draw_animation_frame, steps))
        if advice := format_font_advice(pictures):
            warnings.warn(advice, stacklevel=2)
        frame_ms = round(1000 * self.count / self.steps_per_second / count)
        durations_ms = [min(max(frame_ms, MIN_FRAME_MS), MAX_FRAME_MS)] * (count - 1)
        path.write_bytes(encode_gif(pictures, [*durations_ms, LAST_FRAME_MS]))

    def close(self) -> None:
        """Remove the view from the page, and release the kernel's references to it."""
        close_widgets(self)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = {**ViewWidget(self)._repr_mimebundle_()[0], "text/plain": repr(self)}  # type: ignore[index]
        picture = self.draw_static_image()
        if find_spec("matplotlib"):
            from fishcps.display.rendering.figure import PictureFigure, format_font_advice

            if not format_font_advice([picture]):
                png, metadata = PictureFigure(picture, self.summary)._repr_mimebundle_()
                return data | png, metadata
        return data | {"text/html": picture.render_image_tag(self.summary)}, {}

    def __repr__(self) -> str:
        return f"<{self.summary}>"


class Stepper(View):
    """A view of `scene(0)` to `scene(count - 1)`, which must all have the same panels."""

    def __init__(
        self, scene: Callable[[int], Scene], count: int, start: int = 0, poster: int | None = None
    ) -> None:
        if count < 1:
            raise ValueError(format_message("there are no steps to show"))
        super().__init__(count, start, poster=poster)
        self.scene = scene
        steps = {*range(0, count, 1 + count // SCENE_SAMPLE_COUNT), count - 1}
        samples_by_panel = list(zip(*(scene(step).panels for step in steps), strict=False))
        # All piles get the same number of rows, so that their baselines align.
        piles = [panel for panels in samples_by_panel for panel in panels if panel.kind != "text"]
        self._panel_sizes = [
            (
                max(len(panel.lines) for panel in (panels if panels[0].kind == "text" else piles)),
                max(panel.column_count for panel in panels),
            )
            for panels in samples_by_panel
        ]

    def html(self, width: int = DEFAULT_WIDTH) -> str:
        return self.scene(self.step).html(self._panel_sizes)

    def draw(self, step: int) -> Picture:
        return self.scene(step).draw()

    def draw_animation_frame(self, step: int) -> Picture:
        scene = self.scene(step)
        panels = Scene(scene.panels).draw(sizes=self._panel_sizes)
        position = format_message(_CONTROL_TEXTS["position"], step=step + 1, count=self.count)
        # The caption is last, because its number of lines varies.
        texts = [draw_paragraph(text, max(panels.width, 400)) for text in (position, scene.caption)]
        return stack_vertically([texts[0], panels, texts[1]])


stepper = Stepper


def create_stepper(scenes: Sequence[Scene], poster: int) -> Stepper:
    """Return a Stepper of `scenes`. Its static image is the step `poster`, or else the last."""
    return Stepper(scenes.__getitem__, len(scenes), poster=min(poster, len(scenes) - 1))
