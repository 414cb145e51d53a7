"""Record what a kernel would send to a view's front end, for assets/recorded_model.js to replay.

This module runs in the kernel that executes a lesson for its reading page.
"""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import batched, product
from operator import ge
from pathlib import Path
from typing import Any

from fishcps.display import theme
from fishcps.display.frontend import ViewWidget
from fishcps.display.widget import View

RECORDING_MIME_TYPE = "application/vnd.fishcps.recording+json"
RECORDED_WIDTHS = (350, 600, 880)  # in pixels: a phone, a tree beside lanes, and a full page
FRAMES_PER_CHUNK = 50
MAX_FRAME_COUNT = 120  # of a run that needs a frame for each step, unless the view opens with it


@dataclass
class ViewRecorder:
    """Writes recordings to `directory`. Moving a slider gives a run of at most `max_step_count`."""

    directory: str
    max_step_count: int

    def install(self, shell: Any) -> None:
        """Make the IPython `shell` display each View as a recording."""
        shell.display_formatter.mimebundle_formatter.for_type(View, self.record_view)

    def record_view(self, view: View) -> dict[str, Any]:
        """Record `view`, and return the MIME bundle that indexes its files."""
        picture = view.draw_static_image()
        still = picture.render_svg(view.summary, theme.FOREGROUND)
        index = {
            "description": picture.describe(view.summary),
            "title": view.summary,
            "still": self._write_file(still.encode(), ".svg"),
            "widths": RECORDED_WIDTHS,
            "framesPerChunk": FRAMES_PER_CHUNK,
            "state": (state := ViewWidget(view).state),
        }
        choices = {n: {v, v ^ (n in view.controls)} for n, v in view.switches.items()}
        runs = []
        for inputs in self._iter_inputs(view):
            for values in product(*choices.values()):
                view.switches = dict(zip(choices, values, strict=True))
                is_opening = (inputs, view.switches) == (state["inputs"], state["switches"])
                if is_opening or view.count <= MAX_FRAME_COUNT or not view.html():
                    runs.append({"settings": inputs | view.switches, **self._record_run(view)})
        view.set_inputs(state["inputs"])
        view.step, view.switches = state["step"], state["switches"]
        return {RECORDING_MIME_TYPE: index | {"runs": runs}}

    def _iter_inputs(self, view: View) -> Iterator[dict[str, Any]]:
        """Yield the inputs of `view`. Then set and yield other values of its sliders m and n."""
        opening_inputs, controls = view.inputs, view.serialize().get("inputControls", [])
        ranges = {
            c["name"]: range(c["min"], c["max"] + 1) for c in controls if c["name"] in ("m", "n")
        }
        yield opening_inputs
        too_long: list[tuple[int, ...]] = []  # larger values are not tried
        for values in product(*ranges.values()):
            inputs = opening_inputs | dict(zip(ranges, values, strict=True))
            if inputs == opening_inputs or any(
                all(map(ge, values, x, strict=True)) for x in too_long
            ):
                continue
            view.set_inputs(inputs)
            if view.count > self.max_step_count:
                too_long.append(values)
            elif view.inputs == inputs:  # they differ if the view refused to run again
                yield inputs

    def _record_run(self, view: View) -> dict[str, Any]:
        """Write the payload, charts and frames of `view`'s settings. Return the file names."""
        charts = [view.render_chart(width) for width in RECORDED_WIDTHS]
        run_file = self._write_json({"payload": view.serialize(), "charts": charts})
        # The front end paints lanes from the payload, so without a tree one frame is enough.
        opening_step, steps = view.step, range(view.count if view.html() else 1)

        def render_frame(step: int, width: int) -> dict[str, Any]:
            view.step = step
            return view.render_frame(width)

        frame_files = [
            [
                self._write_json([render_frame(step, width) for step in chunk])
                for chunk in batched(steps, FRAMES_PER_CHUNK, strict=False)
            ]
            for width in RECORDED_WIDTHS
        ]
        view.step = opening_step
        return {"runFile": run_file, "frameFiles": frame_files, "frameCount": len(steps)}

    def _write_json(self, value: object) -> str:
        text = json.dumps(value, default=lambda buffer: {"$base64": b64encode(buffer).decode()})
        # Some hosts would decompress a file named .gz.
        return self._write_file(gzip.compress(text.encode(), 6, mtime=0), ".packed")

    def _write_file(self, content: bytes, suffix: str) -> str:
        """Write `content`, and return its file name: a hash, so equal contents share a file."""
        name = sha256(content).hexdigest()[:12] + suffix
        Path(self.directory, name).write_bytes(content)
        return name
