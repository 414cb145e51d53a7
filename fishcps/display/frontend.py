"""The anywidget that connects a View to static/widget.js, and frees it when its cell is rerun."""

from copy import copy
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython

from fishcps.display import theme
from fishcps.display.rendering.shapes import DEFAULT_WIDTH
from fishcps.support.resource_limits import defer_garbage_collection

_STATIC_DIRECTORY = Path(__file__).with_name("static")
_CSS_VARIABLES = "".join(
    f"--{name.lower()}:{value};" for name, value in vars(theme).items() if name.isupper()
)
_open_widgets: list[ViewWidget] = []


class ViewWidget(anywidget.AnyWidget):
    """One display of `view`. The browser sets `state`, and the kernel sets the other traits.

    `payload` depends on the inputs and the "eliminate" switch, `chart` also on the chart's width,
    and `frame` also on the step. `alternate_payload` and `alternate_chart` are those for the other
    position of the switch, so that it works without the kernel. They would slow a slider, so
    after a move they are empty until the browser reports the inputs as `settledInputs`.
    """

    _esm = (_STATIC_DIRECTORY / "widget.js").read_text("utf-8")
    _css = f".fishcps-view{{{_CSS_VARIABLES}}}" + (_STATIC_DIRECTORY / "widget.css").read_text(
        "utf-8"
    )
    state: Any = traitlets.Dict().tag(sync=True, echo_update=False)
    payload: Any = traitlets.Dict().tag(sync=True)
    frame: Any = traitlets.Dict().tag(sync=True)
    chart = traitlets.Unicode().tag(sync=True)
    alternate_payload: Any = traitlets.Dict().tag(sync=True)
    alternate_chart = traitlets.Unicode().tag(sync=True)

    def __init__(self, view: Any) -> None:
        kernel = getattr(get_ipython(), "kernel", None)
        request = (kernel and kernel.get_parent()) or {}
        self.view, self.cell_id = view, request.get("metadata", {}).get("cellId")
        self.request_id = request.get("header", {}).get("msg_id")
        for other in list(_open_widgets):  # rerunning a cell has removed its earlier outputs
            if (
                self.cell_id
                and other.cell_id == self.cell_id
                and other.request_id != self.request_id
            ):
                other.dispose()
        state = {"step": view.step, "inputs": view.inputs, "switches": view.switches}
        widths = {"frameWidth": DEFAULT_WIDTH, "chartWidth": DEFAULT_WIDTH}
        super().__init__(
            state=state | widths | {"settledInputs": view.inputs},
            payload=view.serialize(),
            frame=view.render_frame(DEFAULT_WIDTH),
            chart=view.render_chart(DEFAULT_WIDTH),
        )
        self._update_alternate(DEFAULT_WIDTH)
        self.observe(self._handle_state_change, "state")
        _open_widgets.append(self)

    def _handle_state_change(self, change: Any) -> None:
        view, state = self.view, change.new
        view.step, view.switches = min(state["step"], view.count - 1), state["switches"]
        # The view's inputs also differ from the payload's if another widget has changed them.
        is_stale = not state["inputs"] == view.inputs == self.payload["inputs"]
        is_stale |= view.switches.get("eliminate") != self.payload["eliminate"]
        with self.hold_sync(), defer_garbage_collection():
            try:
                if state["inputs"] != view.inputs:
                    view.set_inputs(state["inputs"])
                if is_stale:
                    self.payload, self.alternate_payload = view.serialize(), {}
            finally:  # after an interrupted or refused run, reset the sliders to what is shown
                if state["inputs"] != self.payload["inputs"]:
                    self.state = state | {"inputs": self.payload["inputs"]}
            if needs_chart := is_stale or state["chartWidth"] != change.old["chartWidth"]:
                self.chart = view.render_chart(state["chartWidth"])
            is_settled = state.get("settledInputs") == view.inputs
            if needs_chart if self.alternate_payload else is_settled:
                self._update_alternate(state["chartWidth"])
            self.frame = view.render_frame(state["frameWidth"])

    def _update_alternate(self, chart_width: int) -> None:
        if "eliminate" in self.view.controls:
            view = copy(self.view)
            view.switches = view.switches | {"eliminate": not view.switches["eliminate"]}
            self.alternate_payload = self.alternate_payload or view.serialize()
            self.alternate_chart = view.render_chart(chart_width)

    def dispose(self) -> None:
        """Remove this widget from the page, and its view from IPython's output cache."""
        _open_widgets.remove(self)
        self.layout.close()
        self.close()
        if shell := get_ipython():
            _remove_cached_output(shell, self.view)


def close_widgets(view: Any) -> None:
    """Remove the widgets of `view` from the page."""
    for widget in [widget for widget in _open_widgets if widget.view is view]:
        widget.dispose()


def _remove_cached_output(shell: Any, view: Any) -> None:
    """Remove `view` from `shell`'s `Out[n]`, `_n`, `_`, `__` and `___`."""
    outputs = shell.history_manager.output_hist
    for number in [number for number, value in outputs.items() if value is view]:
        shell.drop_by_id({f"_{number}": outputs.pop(number)})
    for namespace in vars(shell.displayhook), shell.user_ns, shell.user_ns_hidden:
        namespace.update({name: "" for name in ("_", "__", "___") if namespace.get(name) is view})
