"""The recorder: it monitors unmodified code, and logs its frames and continuation at each step."""

import gc
import inspect
import sys
from collections.abc import Callable, Iterable
from functools import partial
from sys import _getframe
from time import perf_counter
from types import CodeType, EllipsisType, FrameType, MethodType
from typing import Any

from fishcps import cps, defunc
from fishcps.basics import succ
from fishcps.support.formatting import MAX_ATOM_SIZE, capture_value_summary
from fishcps.support.monitor import (
    EVENTS,
    EXIT_EVENTS,
    StartHandler,
    dispatch_return,
    dispatch_start,
)
from fishcps.support.resource_limits import defer_garbage_collection
from fishcps.support.text import get_function_name
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_callable, validate_natural_number
from fishcps.tracing.call_log import NO_CALLER, CallLog, RecordedTrace
from fishcps.tracing.continuations import (
    ContinuationTracker,
    find_continuation_parameter,
    get_parameter_names,
)
from fishcps.tracing.frame_labels import CallSite
from fishcps.tracing.guard import Guard, count_frames
from fishcps.tracing.labels import (
    GENERATOR_EXPRESSION_NAME,
    NO_ALIASES,
    Aliases,
    Label,
    LabelTemplate,
    create_call_template,
    get_display_name,
)
from fishcps.tracing.record_labels import create_defunc_label, create_record_label
from fishcps.tracing.stop_reason import StopReason
from fishcps.tracing.trace import EMPTY_STACK_INDEX, NO_RESULT, Trace

DEFAULT_MAX_STEPS = 100_000
MAX_STEPS_LIMIT = 1_000_000  # a trace takes some 300 bytes a step
SECONDS_PER_STEP = 50e-6  # added to the timeout
RECURSION_MARGIN = 100  # frames; this near the limit, `dispatch_start` must detect an overflow
_NO_SHORTCUT: Any = (None,) * 6
# In every style, the textbook's functions are shown under the names that the definition gives them.
TEXTBOOK_ALIASES: Aliases = {
    f"{name}{suffix}": name
    for name in ("B", "S", "repeat", "SS", "iterate")
    for suffix in ("_k", "_step")
}
GENERATOR_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

type AnyFunction = Callable[..., Any]
type CodeFilter = Callable[[CodeType], bool]


def record(
    fn: AnyFunction,
    /,
    *args: Any,
    max_steps: int = DEFAULT_MAX_STEPS,
    max_depth: int | None = None,
    watch: AnyFunction | Iterable[AnyFunction] | None = None,
    k: Any = ...,
    **kwargs: Any,
) -> Trace:
    """Run `fn(*args, **kwargs)` and return its Trace, however the run ends.

    A step is one call of `fn`, or of the function or functions in `watch`. A run overflows past
    `max_depth` frames, or just short of Python's own limit. `k` names the parameter that holds the
    continuation, or is None if there is none.
    """
    validate_callable(fn, "fn")
    functions = [fn] if watch is None else [watch] if callable(watch) else list(watch)
    is_watched = create_code_filter(*functions)
    codes = [code for function in functions for code in _get_watched_codes(function)]
    if k is not ... and not (type(k) is str and any(k in get_parameter_names(x) for x in codes)):
        given_count = len(args) + isinstance(fn, MethodType)
        if "k" in get_parameter_names(get_function_code(fn))[given_count:]:
            kwargs["k"], k = k, ...  # it is an argument for fn
        elif k is not None:
            raise ValueError(
                format_message("k must name a parameter of a watched function, not {k!r}", k=k)
            )
    if k is ... and hasattr(functions[0], "watched"):
        k = getattr(functions[0], "k", ...)
    aliases = TEXTBOOK_ALIASES if any(map(_get_textbook_B, functions)) else {}
    recorder = Recorder(is_watched, max_steps, max_depth, k=k, aliases=aliases)
    trace = recorder.run(fn, *args, **kwargs)
    print(trace.printed, end="")
    return trace


def validate_limits(max_steps: int, max_depth: int | None) -> tuple[int, int]:
    """Return `max_steps` and `max_depth` as integers, or raise an error that names the bad one."""
    if (max_steps := validate_natural_number(max_steps, "max_steps")) > MAX_STEPS_LIMIT:
        raise ValueError(
            format_message("max_steps can be at most {limit:,}", limit=MAX_STEPS_LIMIT)
        )
    max_depth = sys.maxsize if max_depth is None else max_depth
    return max_steps, validate_natural_number(max_depth, "max_depth")


def create_code_filter(*functions: AnyFunction) -> CodeFilter:
    """Return a predicate that is true of the code that `functions` run."""
    codes = [x for fn in functions for x in _get_watched_codes(validate_callable(fn, "watch"))]
    return lambda code: any(code is watched for watched in codes)


def get_function_code(fn: Any) -> CodeType | None:
    """Return the code that does the work of `fn`, under any decorators; None for a built-in."""
    if isinstance(fn, MethodType | partial):
        return get_function_code(fn.__func__ if isinstance(fn, MethodType) else fn.func)
    if B := _get_textbook_B(fn):
        return B.__code__
    if hasattr(fn, "watched"):
        return _get_watched_codes(fn)[0]
    code: CodeType | None = getattr(fn, "__code__", None)
    if hasattr(fn, "__wrapped__") and (code is None or code.co_name != fn.__name__):
        return get_function_code(fn.__wrapped__)
    return code or getattr(type(fn).__call__, "__code__", None)


def _get_watched_codes(fn: Any) -> tuple[CodeType | None, ...]:
    """Return the code of `fn`. For a derived form, that is the code objects in its `watched`."""
    return getattr(fn, "watched", None) or (get_function_code(fn),)


def _get_textbook_B(fn: Any) -> AnyFunction | None:
    """Return the B of cps or defunc if `fn` is one of their entry points, which start a loop."""
    for style, B in (cps, cps.B_k), (defunc, defunc.B_step):
        if any(fn is entry for entry in (style.B, style.S, style.SS, style.fish)):
            return B
    return None


# A logged frame that has not ended: its row, its height, the shortcuts of its code, and the frame
# whose source has its calls. That is itself, unless it is the package's own and is inlined.
type LiveFrame = tuple[int, int, list[Shortcut], Any]
# All that is needed to log another call at a site whose label can be inferred: the site, and the
# callee's code, template's `only_name` and `labels_by_atoms`, template and shortcuts.
type Shortcut = tuple[CallSite, CodeType, str, dict[Any, Label], LabelTemplate, list[Shortcut]]


class CodeInfo:
    """What the recorder has computed about one code object."""

    def __init__(
        self, code: CodeType, template: LabelTemplate, k: str | None, is_watched: bool
    ) -> None:
        self.template = template  # of its calls
        self.k = k  # the parameter that holds its continuation
        self.has_result = is_watched and not k  # what a call in CPS returns is not its result
        self.sites: dict[int, CallSite] = {}  # by offset
        self.shortcuts: list[Shortcut] = [_NO_SHORTCUT] * len(code.co_code)  # by offset


class Recorder(Guard):
    """Records one run. A step is a call of any code for which `is_watched` is true.

    `k` names the continuation's parameter, is None if there is none, or is `...` to detect it.
    With a `call_template`, all steps use that, so that several runs can share their labels.
    """

    trace: Trace  # set when the run ends

    def __init__(
        self,
        is_watched: CodeFilter,
        max_steps: int = DEFAULT_MAX_STEPS,
        max_depth: int | None = None,
        *,
        seconds: float = 3.0,
        k: str | None | EllipsisType = ...,
        aliases: Aliases = NO_ALIASES,
        call_template: LabelTemplate | None = None,
    ) -> None:
        super().__init__(seconds)
        self.is_watched, self._aliases, self._call_template = is_watched, aliases, call_template
        self.max_steps, self.max_depth = validate_limits(max_steps, max_depth)
        self._log = CallLog()
        self._k = "k" if (is_defunc := is_watched(defunc.B_step.__code__)) else k
        create_label = create_defunc_label if is_defunc else create_record_label
        self._continuation = ContinuationTracker(self._log.heap_blocks, create_label, aliases)
        self._is_logging = True
        self._base_depth = sys.maxsize  # of the shallowest step: frames below it are not counted
        self._max_shortcut_row = self._max_shortcut_height = 0
        self._code_infos: dict[int, CodeInfo] = {}
        # The stack of steps with atomic arguments, above a sentinel that matches no frame.
        self._atomic_frames: list[LiveFrame] = [(NO_CALLER, 0, [], object())]
        self._other_frames: dict[FrameType | None, LiveFrame] = {}
        self._generators: dict[FrameType, int] = {}  # the row of each watched one that has started
        self._paused: dict[FrameType, int | None] = {}  # oldest first, each with its block if any

    def run(self, fn: AnyFunction, /, *args: Any, **kwargs: Any) -> Trace:
        """Run `fn(*args, **kwargs)`. What it prints is kept in the trace, and not shown."""
        self.root_frame: FrameType | None = _getframe()
        free_depth = sys.getrecursionlimit() - count_frames(self.root_frame) - RECURSION_MARGIN
        self._max_shortcut_height = min(self.max_depth - 1, free_depth)
        with defer_garbage_collection():
            self.call(fn, *args, **kwargs)
        self.root_frame = None
        del self._atomic_frames[1:]
        for frames in self._other_frames, self._generators, self._paused:
            frames.clear()
        self.trace = trace = RecordedTrace(get_function_name(fn), self._log)
        trace.copy_outcome(self)
        if self.stop_reason and self.stop_reason.kind == "stack limit":
            trace.set_overflowed(len(trace.blocks) - 1 if self.max_depth else 0, self.max_depth)
        trace.name = trace.call_labels[0].text if len(trace) else trace.name
        return trace

    def exclude_from_steps(self, fn: AnyFunction) -> AnyFunction:
        """Return a wrapper of `fn` that is still guarded, but whose calls are never steps."""

        def call_excluded(*args: Any) -> Any:
            self._is_logging = False
            try:
                return fn(*args)
            finally:
                self._is_logging = True

        return call_excluded

    def get_timeout(self) -> float:
        return self.seconds + SECONDS_PER_STEP * self._log.count_steps()

    def create_callbacks(self) -> dict[int, Callable[..., Any]]:
        """Return callbacks that log an atomic call at a known site, and a small result.

        Most events of a long run are of these kinds, and this halves their cost.
        """
        log, frames, exits = self._log, self._atomic_frames, self._log.exit_fields
        heights, calls, caller_rows, sites = log.heights, log.calls, log.caller_rows, log.sites
        ignored_code = None if self.is_watched(succ.__code__) else succ.__code__  # B's default f

        def on_start(code: CodeType, offset: int) -> None:
            if code is ignored_code:
                return
            frame: Any = _getframe(1)
            caller_row, height, shortcuts, parent = frames[-1]
            if frame.f_back is parent:  # so it is on this recorder's thread
                site, callee, name, labels, template, shortcuts = shortcuts[parent.f_lasti]
                if (
                    callee is code
                    and (row := len(calls)) < self._max_shortcut_row
                    and perf_counter() < self.next_check_time
                ):
                    if name and type(atom := frame.f_locals[name]) is int and atom in labels:
                        call = labels[atom]
                    elif (call := template.find_atomic_label(frame.f_locals)) is None:
                        return dispatch_start(code, offset, frame)
                    frames.append((row, (height := height + 1), shortcuts, frame))
                    heights.append(height)
                    calls.append(call)
                    caller_rows.append(caller_row)
                    sites.append(site)
                    return
            dispatch_start(code, offset, frame)

        def on_return(code: CodeType, offset: int, value: Any) -> None:
            if (
                type(value) is int
                and value.bit_length() < MAX_ATOM_SIZE
                and frames[-1][3] is _getframe(1)
            ):
                exits.extend((frames.pop()[0], len(calls), value))
            else:
                dispatch_return(code, offset, value, _getframe(1))

        return {EVENTS.PY_START: on_start, EVENTS.PY_RETURN: on_return}

    def create_step_handler(self, code: CodeType) -> StartHandler | None:
        return self._log_step if self.is_watched(code) else None

    def begin_cleanup(self, frame: FrameType, reason: StopReason) -> None:
        del self._atomic_frames[1:]
        super().begin_cleanup(frame, reason)

    def on_return(self, frame: FrameType, value: Any) -> None:
        if self.powers:
            super().on_return(frame, value)
        frames = self._atomic_frames
        live = frames.pop() if frames[-1][3] is frame else self._other_frames.pop(frame, None)
        # A generator that has resumed is live again only if it has made a step since.
        row = self._generators.pop(frame, None)
        row = live[0] if live else row
        if row is None or self.stop_reason or not self._code_infos[id(frame.f_code)].has_result:
            return
        result = value if value is NO_RESULT else capture_value_summary(value)
        self._log.exit_fields += row, len(self._log.calls), result

    def on_unwind(self, frame: FrameType, error: BaseException) -> None:
        if not self.overflow_frame and not self.stop_reason:
            Recorder.on_return(self, frame, NO_RESULT)

    def on_yield(self, frame: FrameType, value: Any) -> None:
        self._other_frames.pop(frame, None)
        if frame in self._generators and self._k is not None:
            self._paused[frame] = None

    def _log_step(self, frame: Any) -> None:
        if not self._is_logging:
            return
        if frame in self._generators:
            self._resume_generator(frame)
            return
        log, code, variables = self._log, frame.f_code, frame.f_locals
        if (step_count := log.count_steps()) >= self.max_steps:
            self.stop(frame, StopReason("steps", steps=self.max_steps))
        code_info = self._code_infos.get(id(code)) or self._create_code_info(frame)
        call = (template := code_info.template).capture_label(variables)
        if code_info.k:
            heap_top = self._continuation.measure(variables[code_info.k], code_info.k)
        else:
            heap_top = self._push_paused_generators() if self._paused else EMPTY_STACK_INDEX
        caller = self._get_live_frame(frame.f_back) or self._log_helpers(frame)
        row, height, site = self._append_row(frame, call, caller)
        log.heap_tops[row] = heap_top
        if height >= self.max_depth:
            log.helper_rows[row] = NO_CALLER  # it is not a step, but its caller's block is shown
            self.stop(frame, StopReason("stack limit", frames=self.max_depth))
        if code.co_flags & GENERATOR_FLAGS:
            self._generators[frame] = row
        # Each row adds at most 1 to the height, so one comparison covers both limits.
        free_count = min(self.max_steps - step_count, self._max_shortcut_height - height)
        # A shortcut does not measure the heap, which a generator could add to at any time.
        self._max_shortcut_row = 0 if self._generators else row + free_count
        live = row, height, code_info.shortcuts, frame
        if call.atoms is None or code_info.k or self._generators or self.powers:
            self._other_frames[frame] = live
            return
        if site and site.is_inferable and caller is self._atomic_frames[-1]:
            caller[2][site.location.offset] = (
                site,
                code,
                template.only_name,
                template.labels_by_atoms,
                template,
                code_info.shortcuts,
            )
        self._atomic_frames.append(live)

    def _get_live_frame(self, frame: FrameType | None) -> LiveFrame | None:
        """Return the entry of `frame`, if any. No atomic frame may be above `frame`."""
        top = self._atomic_frames[-1]
        return top if top[3] is frame else self._other_frames.get(frame)

    def _append_row(
        self, frame: Any, call: Label, caller: LiveFrame | None
    ) -> tuple[int, int, CallSite | None]:
        """Log `call`, which runs in `frame` above `caller`. Return its row, height and site."""
        log, row = self._log, len(self._log.calls)
        caller_row, height, site = NO_CALLER, 0, None
        if caller:
            caller_row, height, parent = caller[0], caller[1] + 1, caller[3]
            site = self._get_site(parent, log.calls[caller_row], frame.f_code)
            if not site.is_tail and not (site.is_inferable and caller is self._atomic_frames[-1]):
                variables = parent.f_locals
                if parent.f_code.co_name == GENERATOR_EXPRESSION_NAME and self._is_inlined(parent):
                    variables = {**parent.f_back.f_locals, **variables}
                results = log.find_results(caller_row, row) if site.earlier_calls else ()
                log.caller_labels[row] = site.capture_label(variables, results)
        log.heights.append(height)
        log.calls.append(call)
        log.caller_rows.append(caller_row)
        log.sites.append(site)
        return row, height, site

    def _log_helpers(self, frame: Any) -> LiveFrame | None:
        """Log the frames between the nearest live one and `frame`, and return the last."""
        log, helpers, caller = self._log, [], None
        while (frame := frame.f_back) is not self.root_frame:
            if caller := self._get_live_frame(frame):
                break
            helpers.append(frame)
        else:
            self._base_depth = min(self._base_depth, len(helpers))
            del helpers[len(helpers) - self._base_depth :]
        for frame in reversed(helpers):
            code_info = self._code_infos.get(id(frame.f_code)) or self._create_code_info(frame)
            if caller and self._is_inlined(frame):
                is_expression = frame.f_code.co_name == GENERATOR_EXPRESSION_NAME
                caller = caller[0], caller[1], [], frame if is_expression else caller[3]
            else:
                if (step_row := self._generators.get(frame)) is None:
                    call = code_info.template.capture_label(frame.f_locals)
                    step_row = log.get_step_row(caller[0]) if caller else NO_CALLER
                else:
                    call = log.calls[step_row]
                row, height, _ = self._append_row(frame, call, caller)
                log.helper_rows[row] = step_row
                caller = row, height, [], frame
            self._other_frames[frame] = caller
        return caller

    def _is_inlined(self, frame: Any) -> bool:
        """Return True if the helper `frame` counts as part of its caller's frame."""
        return False

    def _create_code_info(self, frame: FrameType) -> CodeInfo:
        code, variables = frame.f_code, frame.f_locals
        self.enable_events(code, EXIT_EVENTS)
        k = find_continuation_parameter(code, variables) if self._k is ... else self._k
        k = k if k in get_parameter_names(code) and not code.co_flags & GENERATOR_FLAGS else None
        is_watched, name = self.is_watched(code), get_display_name(code, self._aliases)
        template = self._call_template if is_watched else None
        template = template or create_call_template(code, variables, name, k)
        return self._code_infos.setdefault(id(code), CodeInfo(code, template, k, is_watched))

    def _get_site(self, frame: FrameType, call: Label, callee: CodeType | None) -> CallSite:
        sites = self._code_infos[id(frame.f_code)].sites
        if (site := sites.get(frame.f_lasti)) is None:
            site = sites[frame.f_lasti] = CallSite(frame, call, callee, self._aliases)
        return site

    # Paused generators are the heap, unless the run is declared to have no continuation.

    def _resume_generator(self, frame: FrameType) -> None:
        if self._paused.get(frame):
            for above in reversed(self._paused):
                if above is frame:
                    break
                self._paused[above] = None  # the block below it has been removed
        self._paused.pop(frame, None)

    def _push_paused_generators(self) -> int:
        """Return the top block of the paused generators, adding blocks for those that are new."""
        paused, new_frames, top = self._paused, [], EMPTY_STACK_INDEX
        for frame, block_index in reversed(paused.items()):
            if block_index:
                top = block_index
                break
            new_frames.append(frame)
        for frame in reversed(new_frames):
            # Closing a generator may raise no event. Only then does its frame own its code.
            if any(referent is frame.f_code for referent in gc.get_referents(frame)):
                del paused[frame]
                continue
            call = self._log.calls[self._generators[frame]]
            site = self._get_site(frame, call, None)
            label = site.capture_label(frame.f_locals)
            top = paused[frame] = self._log.heap_blocks.push(label, top, False, call, site.location)
        return top
