"""The lanes of B(m, n): one problem, recorded in each of four styles."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from fishcps import adapters, naive
from fishcps.basics import Function, succ
from fishcps.support.resource_limits import defer_garbage_collection
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_callable, validate_natural_number
from fishcps.tracing.inferred_lanes import apply_stack_limit
from fishcps.tracing.labels import create_call_template
from fishcps.tracing.loop_lanes import LOOP_RECORDERS, is_arithmetic
from fishcps.tracing.recorder import (
    DEFAULT_MAX_STEPS,
    TEXTBOOK_ALIASES,
    Recorder,
    create_code_filter,
    validate_limits,
)
from fishcps.tracing.trace import Trace

LANE_NAMES = ("naive", "cps", "trampolined", "defunc")


def B_k(m: int, n: int, f: Callable[..., Any], k: Function) -> Any:
    """Compute B as cps.B_k does, but make each tail call instead of returning it."""
    if m == 0:
        return f(n, k)
    if n == 0:
        return B_k(m - 1, 1, f, k)
    return B_k(m, n - 1, f, lambda v: B_k(m - 1, v, f, k))


@defer_garbage_collection()
def lanes(
    m: int,
    n: int,
    f: Function = succ,
    *,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_depth: int | None = None,
    only: Iterable[str] = LANE_NAMES,
) -> dict[str, Trace]:
    """Return the traces of B(m, n, f) for the lanes in `only`. All make the same calls."""
    m, n = validate_natural_number(m, "m"), validate_natural_number(n, "n")
    validate_callable(f, "f")
    max_steps, max_depth = validate_limits(max_steps, max_depth)
    code = adapters.get_unchecked_function(naive.B).__code__
    template, traces = create_call_template(code, {"f": succ}, "B", None), {}
    get_call_label = cache(lambda m, n: template.capture_label({"m": m, "n": n}))
    for lane in validate_lane_names(only):
        if lane in LOOP_RECORDERS:
            trace = LOOP_RECORDERS[lane](f, max_steps, get_call_label).record(m, n)
            traces[lane] = trace if max_depth else apply_stack_limit(trace, 0)
            continue
        recorder = Recorder(
            create_code_filter(naive.B if lane == "naive" else B_k),
            max_steps,
            max_depth,
            k="k",
            aliases=TEXTBOOK_ALIASES,
            call_template=template,
        )
        # f may call naive.B, as a g made by S does, and only that lane would count those calls.
        lane_f = f if is_arithmetic(f) else recorder.exclude_from_steps(f)
        if lane == "naive":
            traces[lane] = recorder.run(naive.B, m, n, lane_f)
        else:
            traces[lane] = recorder.run(B_k, m, n, adapters.convert_function_to_cps(lane_f), int)
    return traces


def validate_lane_names(names: Iterable[str]) -> list[str]:
    """Return `names` as a list if all are in LANE_NAMES; otherwise raise ValueError."""
    names = [names] if isinstance(names, str) else list(names)
    if not names or not set(names) <= set(LANE_NAMES):
        raise ValueError(
            format_message(
                "choose lanes from {known}, not {given}", known=", ".join(LANE_NAMES), given=names
            )
        )
    return names
