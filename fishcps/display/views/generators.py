"""Views of paused generators and tasks."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from types import FrameType
from typing import Any

from fishcps.analysis.source import SourceExcerpt
from fishcps.display.rendering.scene import Line, Panel, create_pile_panel
from fishcps.display.scene_recorder import SceneRecorder
from fishcps.display.views.source_code import highlight_excerpt
from fishcps.display.widget import Stepper
from fishcps.support.formatting import NamedValue, format_call, format_short_repr
from fishcps.support.text import get_function_name
from fishcps.support.text_width import get_display_width, get_padding
from fishcps.support.translation import format_message, mark_message

MAX_OUTPUT_LINES = 10
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_TURN_MARKS: dict[bool, Line] = {True: [("●", "now"), NO_BREAK_SPACE], False: ["·", NO_BREAK_SPACE]}


class _TaskProxy(NamedValue):
    """A proxy for the generator or coroutine `target`. `resume` performs each send and throw."""

    def __init__(self, target: Any, resume: Callable[[_TaskProxy, str, Any], Any]) -> None:
        self.target, self.resume = target, resume
        self.frame: FrameType = getattr(target, "gi_frame", None) or target.cr_frame
        variables = self.frame.f_locals
        self.argument_texts = {name: format_short_repr(value) for name, value in variables.items()}
        self.name = format_call(target.__name__, variables.values())

    def send(self, value: Any = None) -> Any:
        return self.resume(self, "send", value)

    def throw(self, error: BaseException) -> Any:
        return self.resume(self, "throw", error)

    __next__ = send

    def format_block(self) -> Line:
        """Return the call, followed by its local variables other than unchanged parameters."""
        variables = "".join(
            f"  {name}={text}"
            for name, value in self.frame.f_locals.items()
            if (text := format_short_repr(value)) != self.argument_texts.get(name)
        )
        return [self.name, (variables, "literal")]


def driving(driver: Callable[[Any], Any], generator: Any) -> Stepper:
    """Step through `driver(generator)`, showing the running generator and the paused ones."""
    recorder, get_excerpt, highlight = (
        SceneRecorder(),
        cache(SourceExcerpt),
        cache(highlight_excerpt),
    )
    paused: dict[_TaskProxy, Line] = {}

    def add_scene(task: _TaskProxy, template: str, value: Any, method: str = "") -> None:
        """Add a scene whose caption is `template`. `task` is running if `method` is given."""
        excerpt = get_excerpt(task.frame.f_code)
        listing: list[Line] = [
            [("▶", "now") if number == task.frame.f_lineno else " ", " ", *line]
            for number, line in enumerate(highlight(excerpt), excerpt.first_line)
        ]
        stack: list[Line] = [get_function_name(driver), *[[(task.name, "now")]] * bool(method)]
        panels = [
            Panel(format_message("Call stack"), stack, "stack"),
            create_pile_panel(format_message("Paused generators"), "heap", list(paused.values())),
            Panel("", listing),
        ]
        text = format_short_repr(value)
        recorder.add(panels, format_message(template, task=task.name, value=text, method=method))

    def resume(task: _TaskProxy, method: str, value: Any) -> Any:
        template = (
            mark_message("`{task}` resumes with `{method}({value})`.")
            if paused.pop(task, None)
            else mark_message("`{task}` starts.")
        )
        add_scene(task, template, value, method)
        try:
            yielded = getattr(task.target, method)(value)
        except StopIteration as stop:
            add_scene(
                task, mark_message("`{task}` returns `{value}`, and is finished."), stop.value
            )
            raise
        except Exception as error:
            add_scene(
                task, mark_message("`{task}` does not catch the `{value}`, and is finished."), error
            )
            raise
        paused[task] = task.format_block()
        yielded = _TaskProxy(yielded, resume) if inspect.isgenerator(yielded) else yielded
        add_scene(task, mark_message("`{task}` yields `{value}`, and pauses."), yielded)
        return yielded

    recorder.run(driver, _TaskProxy(generator, resume))
    return recorder.stepper()


def turns(scheduler: Callable[[list[Any]], Any], tasks: Iterable[Any]) -> Stepper:
    """Step through `scheduler(tasks)`, showing each turn, the paused tasks and the output."""
    recorder, output = SceneRecorder(), StringIO()
    history: list[_TaskProxy] = []

    def update_last_output() -> None:
        """Add to the last scene what was printed until now, by its task or by the scheduler."""
        for scene in recorder.scenes[-1:]:
            scene.panels[-1].lines = output.getvalue().splitlines()[-MAX_OUTPUT_LINES:]

    def resume(task: _TaskProxy, method: str, value: Any) -> Any:
        update_last_output()
        history.append(task)
        del paused[task]
        template, yielded = mark_message("Turn {number}: `{task}` runs to its end."), None
        try:
            yielded = getattr(task.target, method)(value)
            paused[task] = task.format_block()
            template = mark_message(
                "Turn {number}: `{task}` runs until it yields `{value}`, and pauses."
            )
            return yielded
        finally:
            # With a single ordinary space, all rows wrap at the same turn on a narrow page.
            rows: list[Line] = [
                [
                    (p.name + get_padding(p.name, name_width)).replace(" ", NO_BREAK_SPACE) + " ",
                    *(span for t in history for span in _TURN_MARKS[p is t]),
                ]
                for p in proxies
            ]
            panels = [
                Panel(format_message("Turns"), rows),
                create_pile_panel(format_message("Paused tasks"), "heap", list(paused.values())),
                Panel(format_message("Printed"), []),
            ]
            text = format_short_repr(yielded)
            recorder.add(
                panels, format_message(template, number=len(history), task=task.name, value=text)
            )

    def run_scheduler() -> None:
        with redirect_stdout(output):
            scheduler(list(proxies))

    proxies = [_TaskProxy(task, resume) for task in tasks]
    paused = {task: task.format_block() for task in proxies}
    name_width = max((get_display_width(task.name) for task in proxies), default=0)
    recorder.run(run_scheduler)
    update_last_output()
    return recorder.stepper()
