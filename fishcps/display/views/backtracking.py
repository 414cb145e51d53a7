"""The view of lesson 11's evaluator. It depends on the names in that lesson's cells."""

import inspect
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from fishcps.display.rendering.scene import create_history_panel, create_pile_panel
from fishcps.display.scene_recorder import SceneRecorder
from fishcps.display.widget import Stepper
from fishcps.support.text import HOLE, get_function_name
from fishcps.support.translation import format_message


def searching(fn: Callable[..., Any], *args: Any) -> Stepper:
    """Step through `fn(*args)`, a run of lesson 11's evaluator, showing both continuations."""
    history: list[str] = []

    def add_scene(text: str, variables: Mapping[str, Any]) -> None:
        steps = create_history_panel(
            format_message("The latest steps"), history[-6:], [(text, "now")]
        )
        piles = [
            create_pile_panel(name, "heap", _format_chain(variables, name))
            for name in ("succeed", "fail")
        ]
        recorder.add([steps, *piles])
        history.append(text)

    def handle_event(frame: FrameType, event: str, _: Any) -> None:
        code, variables = frame.f_code, dict(frame.f_locals)
        if event != "call" or not {"fail", "fail2"} & variables.keys():
            return
        form = _format_closure(code.co_qualname, variables)
        match code.co_varnames[: code.co_argcount]:
            case "env", _, _:
                add_scene(format_message("run {form}", form=form), variables)
            case parameter, _:
                value = _format_scheme(variables[parameter])
                text = format_message("succeed: {value} goes into {form}", value=value, form=form)
                add_scene(text, variables)
            case ():
                add_scene(format_message("fail: back to {form}", form=form), variables)

    recorder = SceneRecorder(handle_event)
    add_scene(format_message("the result is {value}", value=recorder.run(fn, *args)), {})
    return recorder.stepper()


def _get_free_variables(fn: Any) -> Mapping[str, Any]:
    return inspect.getclosurevars(fn).nonlocals


def _format_chain(variables: Mapping[str, Any], name: str) -> list[str]:
    """Return the continuation `name` in `variables` and those that it holds, oldest first."""
    newest = variables.get(f"{name}2", variables.get(name))
    return (
        [*_format_chain(_get_free_variables(newest), name), _format_scheme(newest)]
        if newest
        else []
    )


def _format_scheme(value: Any) -> str:
    """Return `value`, which may be compiled code or a continuation, as Scheme."""
    if inspect.isfunction(value):
        return _format_closure(value.__qualname__, _get_free_variables(value))
    if isinstance(value, tuple | list):
        return f"({' '.join(map(_format_scheme, value))})"
    return {"True": "#t", "False": "#f"}.get(str(value), str(value))


def _format_closure(qualified_name: str, variables: Mapping[str, Any]) -> str:
    """Return the Scheme form of the closure named `qualified_name` that holds `variables`."""
    factory, *inner_names = qualified_name.split(".<locals>.")
    match factory, variables:
        case ("constant", {"value": value}) | ("variable", {"name": value}):
            return _format_scheme(value)
        case "sequence", {"second": second}:
            return _format_scheme(["begin", variables.get("first", HOLE), second])
        case "conditional", {"yes": yes, "no": no}:
            return _format_scheme(["if", variables.get("test", HOLE), yes, no])
        case "amb", {"choices": choices}:  # the retry is nested deeper, and omits the first choice
            return _format_scheme(["amb", *choices[len(inner_names) - 1 :]])
        case "call", {"got": values, "gather": gather}:
            remaining = _get_free_variables(gather)["parts"][len(values) + 1 :]
            return _format_scheme([*values, HOLE, *remaining])
        case "call", {"gather": gather}:
            return _format_scheme(_get_free_variables(gather)["parts"])
        case "primitive", {"fn": fn}:
            return f"‹{get_function_name(fn)}›"
        case "assignment", {"name": name, "old": old}:
            return format_message("undo: {name} = {value}", name=name, value=_format_scheme(old))
        case "assignment", {"name": name}:
            return _format_scheme(["set!", name, variables.get("expression", HOLE)])
        case "values", _ if inner_names == ["keep"]:
            return f"keep {HOLE}"
    return format_message("no more values") if factory == "values" else factory
