"""The views of lesson 14's loops. They depend on that lesson's post and cursor formats."""

import json
from collections.abc import Callable, Iterable, Mapping
from copy import copy, deepcopy
from linecache import getline
from types import FrameType
from typing import Any

from fishcps.display.rendering.scene import Line, Panel, create_pile_panel
from fishcps.display.scene_recorder import SceneRecorder
from fishcps.display.widget import Stepper
from fishcps.support.formatting import format_short_repr
from fishcps.support.text import count_common_prefix, get_function_name, truncate_text
from fishcps.support.translation import format_message, join_sentences, mark_message


def looping(fn: Callable[..., Any], *args: Any, stack: str, watch: Iterable[str] = ()) -> Stepper:
    """Step through the lines of `fn(*args)` that change the list `stack` or a name in `watch`."""
    names, code, line_number = list(watch), fn.__code__, 0
    old_blocks: list[str] = []
    old_values: list[str] = []

    def handle_event(frame: FrameType, event: str, result: Any) -> None:
        nonlocal line_number, old_blocks, old_values
        if frame.f_code is not code:
            return
        variables = frame.f_locals
        blocks = [_format_value(item) for item in variables.get(stack, ())]
        values = [
            f"{name} = {_format_value(variables[name])}" for name in names if name in variables
        ]
        if (blocks, values) != (old_blocks, old_values) or event == "return":
            kept_count = count_common_prefix(blocks, old_blocks)
            line = getline(code.co_filename, line_number).partition("  #")[0].strip()
            effects = {
                mark_message("The line {code} runs."): [line] * (event != "call"),
                mark_message("It pops {code}."): old_blocks[kept_count:][::-1],
                mark_message("It pushes {code}."): blocks[kept_count:],
                mark_message("It sets {code}."): [v for v in values if v not in old_values],
                mark_message("It returns {code}."): [_format_value(result)] * (event == "return"),
            }
            sentences = [format_message("The call starts.")] * (event == "call") + [
                format_message(template, code=", ".join(f"`{item}`" for item in items))
                for template, items in effects.items()
                if items
            ]
            panels = [
                create_pile_panel(stack, "heap", blocks),
                Panel(format_message("Variables"), values),
            ]
            recorder.add(panels, join_sentences(*sentences))
        line_number, old_blocks, old_values = frame.f_lineno, blocks, values

    recorder = SceneRecorder(handle_event)
    recorder.run(fn, *args)
    return recorder.stepper()


def paging(advance: Callable[[Any, Any], Any], tree: Mapping[str, Any], cursor: Any) -> Stepper:
    """Step through calls of `advance(tree, cursor)`. `tree` maps a name to its two children."""
    cursor, root, recorder = deepcopy(cursor), cursor["next"], SceneRecorder()
    visited: list[str] = []

    def format_subtree(name: str | None, above: str, prefix: str, below: str) -> list[Line]:
        """Return the lines of subtree `name`. `above` and `below` indent its two children."""
        if name is None:
            return []
        style = "value" if name in visited else "waits" if name in cursor["stack"] else "plain"
        left, right = tree[name]
        return [
            *format_subtree(left, above + "    ", above + "┌── ", above + "│   "),
            [(prefix, "muted"), (name, "now" if [name] == visited[-1:] else style)],
            *format_subtree(right, below + "│   ", below + "└── ", below + "    "),
        ]

    caption = format_message(
        "Nothing has been visited yet. A left child is drawn above its parent."
    )
    while True:
        panels = [
            Panel(
                format_message("The tree, with its root on the left"),
                format_subtree(root, "", "", ""),
            ),
            create_pile_panel("stack", "heap", cursor["stack"]),
            Panel(format_message("The cursor, as JSON"), [json.dumps(cursor)]),
        ]
        recorder.add(panels, caption)
        if (name := SceneRecorder().run(advance, tree, cursor)) is None:
            return recorder.stepper()
        visited.append(name)
        caption = format_message(
            "Call {number} of `{function}` gives `{value!r}`.",
            number=len(visited),
            function=get_function_name(advance),
            value=name,
        )


def _format_value(value: Any, depth: int = 4) -> str:
    """Format `value`, showing a post as its author and a list iterator as its remaining items."""
    match value:
        case {"by": str(author)}:
            return f"‹{truncate_text(author)}›"
        case list() | tuple() if depth:
            items = ", ".join(_format_value(item, depth - 1) for item in value[:12])
            return truncate_text(f"[{items}]" if isinstance(value, list) else f"({items})", 48)
        case _ if type(value) is type(iter([])):
            return f"iter({_format_value(list(copy(value)), depth)})"
    return format_short_repr(value)
