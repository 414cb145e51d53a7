"""Collecting the scenes of a view during one guarded run."""

from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from fishcps.display.rendering.scene import Panel, Scene
from fishcps.display.widget import Stepper
from fishcps.support.monitor import EVENTS, EXIT_EVENTS, StartHandler
from fishcps.support.paths import is_library_code
from fishcps.support.resource_limits import OutOfSteps
from fishcps.support.translation import format_message
from fishcps.tracing.guard import Guard
from fishcps.tracing.stop_reason import StopReason

MAX_SCENES = 400
TIMEOUT_SECONDS = 5

type EventCallback = Callable[[FrameType, str, Any], object]


class SceneRecorder(Guard):
    """Holds the `scenes` that are added during one guarded run.

    `callback(frame, event, value)` is called at each "call", "line" and "return" in the learner's
    code. A yield is a "return" too, and so is an exit by an exception, with the value None.
    """

    def __init__(self, callback: EventCallback | None = None) -> None:
        super().__init__(TIMEOUT_SECONDS)
        self.scenes: list[Scene] = []
        self._callback = callback

    def add(self, panels: list[Panel], caption: str = "") -> None:
        """Add a scene of `panels` and `caption`. Past MAX_SCENES, raise OutOfSteps."""
        if len(self.scenes) >= MAX_SCENES:
            raise OutOfSteps(
                format_message(
                    "This view shows at most {count:,} steps. Try a smaller input.",
                    count=MAX_SCENES,
                )
            )
        self.scenes.append(Scene(panels, caption))

    def run(self, fn: Callable[..., Any], *args: Any) -> Any:
        """Return `fn(*args)`. Raise its error, or OutOfSteps if it had to be stopped."""
        self.call(fn, *args)
        print(self.printed, end="")
        if self.outcome != "returned":
            raise self.error or OutOfSteps(self.reason)
        return self.value

    def stepper(self) -> Stepper:
        """Return a view of the scenes. Its static image is the scene with the most lines."""
        sizes = [sum(len(panel.lines) for panel in scene.panels) for scene in self.scenes]
        poster = max(range(len(sizes)), key=sizes.__getitem__, default=0)
        return Stepper(self.scenes.__getitem__, len(sizes), poster=poster)

    def create_step_handler(self, code: CodeType) -> StartHandler | None:
        if is_library_code(code):
            return None
        self.enable_events(code, EVENTS.LINE | EXIT_EVENTS)
        return lambda frame: self._notify(frame, "call")

    def on_line(self, frame: FrameType) -> None:
        self._notify(frame, "line")

    def on_return(self, frame: FrameType, value: Any) -> None:
        super().on_return(frame, value)
        self._notify(frame, "return", value)

    on_yield = on_return

    def on_unwind(self, frame: FrameType, error: BaseException) -> None:
        self._notify(frame, "return")

    def _notify(self, frame: FrameType, event: str, value: Any = None) -> None:
        if self._callback and not self.stop_reason and not is_library_code(frame.f_code):
            try:
                self._callback(frame, event, value)
            except OutOfSteps as error:
                self.stop(frame, StopReason("budget", message=str(error)))
