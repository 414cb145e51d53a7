"""`compare` and `show`: validate their arguments, and choose the traces and controls of a view."""

from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from inspect import signature
from typing import Any

from fishcps import cps, defunc
from fishcps.basics import Function, succ
from fishcps.display.views.lanes_view import Inputs, LanesView, Recording
from fishcps.display.widget import PLAYBACK_CONTROLS
from fishcps.support.translation import format_message, join_sentences
from fishcps.support.validation import validate_natural_number
from fishcps.tracing.diagnosis import Diagnosis, diagnose_trace
from fishcps.tracing.function_lanes import FunctionLanes
from fishcps.tracing.lanes import LANE_NAMES, lanes, validate_lane_names
from fishcps.tracing.recorder import DEFAULT_MAX_STEPS
from fishcps.tracing.trace import Trace

SHOW_CONTROLS = (*PLAYBACK_CONTROLS, "eliminate")
F_CHOICES: dict[str, Function] = {
    "x + 1": succ,
    "x + 2": lambda x: x + 2,
    "2x": lambda x: 2 * x,
    "x": lambda x: x,
}
LIMIT_INPUT = "stack limit"  # not an identifier, so it cannot collide with a parameter
MAX_SLIDER_DEPTH = 900  # Python's default recursion limit is 1,000
MAX_SLIDER_VALUE = 10**9

type RecordFunction = Callable[[Inputs], Recording]


def show(
    traces: Trace | Mapping[str, Trace],
    *,
    controls: Iterable[str] = SHOW_CONTROLS,
    eliminate: bool = False,
) -> LanesView:
    """Show `traces` in lanes: one Trace, or a dictionary from titles to Traces."""
    by_title = {traces.name: traces} if isinstance(traces, Trace) else traces
    if not isinstance(by_title, Mapping) or not by_title:
        raise TypeError(format_message("expected a Trace, or a dictionary from titles to Traces"))
    for title, trace in by_title.items():
        if not isinstance(trace, Trace):
            raise TypeError(
                format_message(
                    "lane {title!r} is {kind}, not a Trace", title=title, kind=type(trace).__name__
                )
            )
    recording, controls = Recording(by_title, {}), _validate_controls(controls, SHOW_CONTROLS)
    return LanesView(lambda _: recording, {}, controls, eliminate=eliminate, call_tree=False)


def compare(*args: Any, **keywords: Any) -> LanesView:
    """Animate B(m, n) with compare(m, n), or your own function with compare(fn, *args).

    lanes       some of "naive", "cps", "trampolined" and "defunc"
    controls    some of the arguments' names, "limit", "play", "step", "speed", "eliminate"
                and "call_tree"
    call_tree   True opens with the call tree and the source showing
    eliminate   True opens with tail calls eliminated
    max_depth   the stack limit
    max_steps   the maximum number of steps to record

    Any other keyword, and any that names a parameter of fn, is passed to fn.
    """
    if args and (args[0] is cps.B or args[0] is defunc.B):  # these are lanes of B already
        args = args[1:]
    fn: Any = args[0] if args and callable(args[0]) else None
    parameters: Iterable[str] = ()
    with suppress(TypeError, ValueError):  # fn is None, or a built-in without a signature
        parameters = signature(fn, annotation_format=Format.STRING).parameters

    def pop_option(name: str, default: Any = None) -> Any:
        return default if name in parameters else keywords.pop(name, default)

    lane_names, controls = (
        validate_lane_names(pop_option("lanes", LANE_NAMES)),
        pop_option("controls"),
    )
    switches = {name: bool(pop_option(name)) for name in ("eliminate", "call_tree")}
    limit, max_steps = pop_option("max_depth"), pop_option("max_steps", DEFAULT_MAX_STEPS)
    default_limit = MAX_SLIDER_DEPTH if fn else 200
    limit = validate_natural_number(default_limit if limit is None else limit, "max_depth")
    limit_slider = _create_slider(LIMIT_INPUT, min(5, limit), max(MAX_SLIDER_DEPTH, limit))
    limit_slider |= {"control": "limit", "label": format_message("stack limit")}
    if fn:
        run = FunctionLanes(fn, args[1:], keywords, max_steps=max_steps)
        record, inputs = _create_function_recorder(run, lane_names, limit_slider)
    elif len(args) > 3 or keywords.keys() - {"m", "n", "f"}:
        raise TypeError(
            format_message("compare takes m, n and f, or a function followed by its arguments")
        )
    else:
        record, inputs = _create_B_recorder(lane_names, max_steps, limit_slider, *args, **keywords)
    available = [*inputs, "limit", *SHOW_CONTROLS, "call_tree"]
    controls = _validate_controls(available if controls is None else controls, available)
    controls += ["call_tree"] * switches["call_tree"]
    return LanesView(record, inputs | {LIMIT_INPUT: limit}, controls, **switches)


def _create_B_recorder(
    lane_names: list[str],
    max_steps: int,
    limit_slider: dict[str, Any],
    /,
    m: int = 2,
    n: int = 2,
    f: Function = succ,
) -> tuple[RecordFunction, Inputs]:
    """Return the function that records B's lanes, and the inputs for `m`, `n` and `f`."""
    m, n = validate_natural_number(m, "m"), validate_natural_number(n, "n")
    if max(m, n) > MAX_SLIDER_VALUE:
        raise ValueError(
            format_message("m and n must be at most {maximum:,}", maximum=MAX_SLIDER_VALUE)
        )
    f_name = next((name for name in F_CHOICES if F_CHOICES[name] is f), format_message("your f"))
    choices = F_CHOICES | {f_name: f}
    menu = {"name": "f", "control": "f", "label": "f(x) =", "options": list(choices)}
    controls = [
        _create_slider("m", 0, max(4, m)),
        _create_slider("n", 0, max(8, n)),
        menu,
        limit_slider,
    ]

    def record(inputs: Inputs) -> Recording:
        arguments, limit = (inputs["m"], inputs["n"], choices[inputs["f"]]), inputs[LIMIT_INPUT]
        traces = lanes(*arguments, max_steps=max_steps, max_depth=limit, only=lane_names)

        def get_direct_trace() -> Trace:
            if "naive" in traces and len(traces["naive"]) == max(map(len, traces.values())):
                return traces["naive"]
            return lanes(*arguments, max_steps=max_steps, only=["naive"])["naive"]

        # B always terminates, and the other lanes show how to avoid its overflow.
        is_slow = "naive" in traces and traces["naive"].outcome == "out of steps"
        diagnosis = diagnose_trace(traces["naive"]) if is_slow else Diagnosis([])
        return Recording(traces, inputs, limit, "", get_direct_trace, controls, diagnosis)

    return record, {"m": m, "n": n, "f": f_name}


def _create_function_recorder(
    run: FunctionLanes, lane_names: list[str], limit_slider: dict[str, Any]
) -> tuple[RecordFunction, Inputs]:
    """Return the function that records the lanes of `run`, and the inputs: its int arguments."""
    integers = {
        name: value
        for name, value in run.arguments.items()
        if type(value) is int and abs(value) <= MAX_SLIDER_VALUE
    }
    sliders = [_create_slider(name, min(0, 2 * n), max(10, 2 * n)) for name, n in integers.items()]

    def record(inputs: Inputs) -> Recording:
        run.update_arguments({name: inputs[name] for name in integers})
        traces, direct_trace = run.get_lanes(inputs[LIMIT_INPUT]), run.trace
        note = format_message(
            "The function ran once, as written. The other lanes follow from that run."
        )
        note *= lane_names != ["naive"]
        if run.may_have_used_memo():
            note = format_message(
                "The function made no recursive call. If its memo already holds the answer, empty "
                "the memo or run the cell that creates it, and then run this cell again."
            )
        return Recording(
            {name: traces[name] for name in lane_names},
            inputs | {name: run.arguments[name] for name in integers},
            inputs[LIMIT_INPUT],
            join_sentences(note, run.note),
            lambda: direct_trace,
            [*sliders * run.is_repeatable, limit_slider],
            diagnose_trace(direct_trace) if traces["naive"].stop_reason else Diagnosis([]),
        )

    return record, integers


def _create_slider(name: str, minimum: int, maximum: int) -> dict[str, Any]:
    return {"name": name, "control": name, "label": name, "min": minimum, "max": maximum}


def _validate_controls(names: Iterable[str], available: Iterable[str]) -> list[str]:
    """Return `names` as a list, or raise ValueError if one is not in `available`."""
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in available]:
        raise ValueError(
            format_message(
                "there is no control {name!r}; choose from {choices}",
                name=unknown[0],
                choices=", ".join(available),
            )
        )
    return names
