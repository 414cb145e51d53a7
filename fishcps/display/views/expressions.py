"""Views that need no trace: tail calls, holes, a written reduction, and converging digits."""

import ast
from collections.abc import Mapping
from typing import Any

from fishcps.analysis.tail_calls import classify_calls
from fishcps.display.rendering.scene import Line, Panel, Scene, create_history_panel
from fishcps.display.views.source_code import (
    get_call_styles,
    highlight_excerpt,
    highlight_source,
    read_function_excerpt,
)
from fishcps.display.widget import Stepper, create_stepper
from fishcps.support.text import HOLE, count_common_prefix
from fishcps.support.text_width import get_display_width, get_padding
from fishcps.support.translation import format_message

MAX_DIGIT_ROWS = 12
_PLACEHOLDER = "_placeholder_"


def calls(fn: Any) -> Stepper:
    """Step through the calls in `fn`, and explain for each whether it is a tail call."""
    excerpt, scenes = read_function_excerpt(fn), []
    classified = list(classify_calls(excerpt.node).items())
    badges = {"waits": format_message("✕ waits"), "tail": format_message("✓ tail call")}
    width = max(map(get_display_width, badges.values()))
    for count, (call, reason) in enumerate(classified, 1):
        styles, text = get_call_styles(classified[:count]), ast.unparse(call)
        rows: list[Line] = [
            [(badges[s] + get_padding(badges[s], width), s), f" {ast.unparse(node)}"]
            for node, s in styles.items()
        ]
        panels = [
            Panel(format_message("Source"), highlight_excerpt(excerpt, styles)),
            Panel(format_message("Calls"), rows),
        ]
        caption = (
            format_message("`{call}` is not a tail call.", call=text) + f" {reason}"
            if reason
            else format_message("`{call}` is a tail call: its result is the answer.", call=text)
        )
        scenes.append(Scene(panels, caption))
    return create_stepper(scenes, len(scenes))


def holes(expression: str, namespace: dict[str, Any]) -> Stepper:
    """Evaluate `expression` in `namespace` one operation at a time, showing each continuation."""
    tree, scenes = ast.parse(expression, mode="eval").body, []
    earlier: list[Line] = []
    with_holes, as_functions = [], []
    while operation := _find_next_operation(tree):
        value = eval(text := ast.unparse(operation), namespace)
        before, after = ast.unparse(_PlaceholderInserter(operation).visit(tree)).split(_PLACEHOLDER)
        with_holes.append(before + HOLE + after)
        as_functions.append(f"lambda v: {before}v{after}")
        panels = [
            Panel(
                format_message("Next to be evaluated"), [*earlier, [before, (text, "now"), after]]
            ),
            Panel(format_message("The rest, with a hole"), list(with_holes)),
            Panel(format_message("The rest, as a function"), list(as_functions)),
        ]
        caption = format_message(
            "`{operation}` gives `{value!r}`, which goes into `{continuation}`.",
            operation=text,
            value=value,
            continuation=with_holes[-1],
        )
        scenes.append(Scene(panels, caption))
        earlier.append([before, (text, "strong"), after])
        tree = ast.parse(f"{before}({value!r}){after}", mode="eval").body
    return create_stepper(scenes, len(scenes))


def reduction(text: str, namespace: dict[str, Any]) -> Stepper:
    """Step through the `expression  # comment` lines of `text`, which must all have one value."""
    earlier: list[str] = []
    values, scenes = [], []
    for line in text.strip().splitlines():
        expression, _, comment = map(str.strip, line.partition("#"))
        values.append(eval(expression, namespace))
        if earlier and values[-1] != values[0]:
            raise ValueError(
                format_message(
                    "{expression} is {value!r}, but {first} is {expected!r}",
                    expression=expression,
                    value=values[-1],
                    first=earlier[0].strip(),
                    expected=values[0],
                )
            )
        current: Line = [("▶", "now"), " ", *highlight_source(expression)[0]]
        scenes.append(Scene([create_history_panel("", earlier, current)], comment))
        earlier.append(f"  {expression}")
    return create_stepper(scenes, len(scenes))


def settling(numbers: Mapping[str, int], digits: int) -> Stepper:
    """Step through the last `digits` of `numbers`, marking those shared with the final number."""
    texts = {name: f"{number % 10**digits:0{digits}}" for name, number in numbers.items()}
    name_width, final_text = max(map(get_display_width, numbers)), next(reversed(texts.values()))
    lines: list[Line] = []
    scenes = []
    for name, text in texts.items():
        split = digits - count_common_prefix(text[::-1], final_text[::-1])
        lines.append(
            [get_padding(name, name_width) + name, f"  …{text[:split]}", (text[split:], "value")]
        )
        title = format_message("The last {count} digits", count=digits)
        caption = format_message("Digits that have settled: {count}.", count=digits - split)
        scenes.append(Scene([Panel(title, lines[-MAX_DIGIT_ROWS:])], caption))
    return create_stepper(scenes, MAX_DIGIT_ROWS - 1)


def _find_next_operation(node: ast.AST) -> ast.expr | None:
    """Return the first call or binary operation in `node` whose operands are all values."""
    match node:
        case ast.BinOp(left, _, right):
            return _find_next_operation(left) or _find_next_operation(right) or node
        case ast.Call(_, arguments, []):
            return next(filter(None, map(_find_next_operation, arguments)), node)
    return None


class _PlaceholderInserter(ast.NodeTransformer):
    def __init__(self, target: ast.AST) -> None:
        self.target = target

    def visit(self, node: ast.AST) -> ast.AST:
        return ast.Name(_PLACEHOLDER) if node is self.target else self.generic_visit(node)
