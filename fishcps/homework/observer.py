"""One monitored run of a learner's answer, and the facts that rules and diagnostics read."""

import ast
import gc
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from inspect import CO_GENERATOR, signature
from itertools import filterfalse, islice
from traceback import walk_stack
from types import CodeType, FrameType, GeneratorType
from typing import Any, Literal, NamedTuple

from fishcps.analysis.bytecode import is_constant_returned
from fishcps.analysis.source import Definition, NoSource, SourceLocation, find_definition
from fishcps.analysis.tail_calls import is_tail_call_at
from fishcps.rewrite.tailrec import is_tailrec_code
from fishcps.support.monitor import StartHandler
from fishcps.support.paths import is_library_code
from fishcps.tracing.recorder import Recorder
from fishcps.tracing.stop_reason import StopReason
from fishcps.tracing.trace import Block
from fishcps.trampoline import trampoline

MAX_STEPS = 30_000  # calls of the learner's functions, on one small input
TIMEOUT_SECONDS = 2.0  # the timeout on a small input
LARGE_INPUT_TIMEOUT_SECONDS = 5.0


@dataclass(eq=False)
class Call:
    """One call of a function of the learner's, or of a probe continuation."""

    step: int
    code: CodeType
    frame_counts: dict[int, int]  # for each code, by id: its frames on the stack during this call
    caller: Call | None = None
    site: SourceLocation | None = None  # where the caller made it
    waiting: Block | None = None  # the caller's pending work
    tail: bool = True  # the caller has no pending work

    @property
    def recursion_depth(self) -> int:
        """The number of frames of `code` on the stack, including this one."""
        return self.frame_counts[id(self.code)]

    def stack(self) -> Iterator[Call]:
        """Yield this call, then each call that waits below it."""
        call: Call | None = self
        while call:
            yield call
            call = call.caller


class InvalidCall(NamedTuple):
    """A call that raised TypeError before its callee could start."""

    fault: Literal["not callable", "too few", "too many"]
    callee: Any
    written: str  # the source text of the callee, if the call is in the learner's code
    given: int  # the number of positional arguments


def create_probe_continuation(received: list[Any]) -> Callable[[Any], Any]:
    """Return a final continuation that appends its value to `received`. Its calls are steps."""

    def k(v: Any) -> Any:
        received.append(v)
        return v

    return k


PROBE_CODE = create_probe_continuation([]).__code__


class Run(Recorder):
    """A run of `answers` on `args`. A `large` input leaves `calls` and `trace` empty."""

    def __init__(
        self, answers: tuple[Any, ...], args: tuple[Any, ...], expected: Any, large: bool = False
    ) -> None:
        super().__init__(
            lambda code: not large and (code is PROBE_CODE or not is_library_code(code)),
            MAX_STEPS,
            seconds=LARGE_INPUT_TIMEOUT_SECONDS if large else TIMEOUT_SECONDS,
        )
        self.answers, self.args, self.expected, self.large = answers, args, expected, large
        self.bounce_count = 0  # calls whose result was or contained a function
        self.thunk_count = 0  # calls whose result was a function
        self.waits_for_trampoline = False  # a learner's function called `trampoline`
        self.result_location: SourceLocation | None = None  # the first return of the last value
        self.stop_location: SourceLocation | None = None
        self.implicit_return_location: SourceLocation | None = (
            None  # an implicit `return None` whose value is used
        )
        self._last_value: Any = self

    def create_callbacks(self) -> dict[int, Callable[..., Any]]:
        return {}  # Recorder's callbacks would bypass `on_return`

    def create_step_handler(self, code: CodeType) -> StartHandler | None:
        if code is trampoline.__code__:
            return self._on_trampoline_start
        return super().create_step_handler(code)

    def on_return(self, frame: FrameType, value: Any) -> None:
        super().on_return(frame, value)
        if self.stop_reason or not self.is_watched(frame.f_code):
            return
        self._count_result(frame, value)
        if value is None and _is_none_literal_returned(frame) and not self._is_discarded(frame):
            self.implicit_return_location = self.result_location = SourceLocation.from_frame(frame)

    def on_yield(self, frame: FrameType, value: Any) -> None:
        super().on_yield(frame, value)
        if not self.stop_reason and self.is_watched(frame.f_code):
            self._count_result(frame, value)

    def begin_cleanup(self, frame: FrameType, reason: StopReason) -> None:
        frames = (caller for caller, _ in walk_stack(frame))
        self.stop_location = self._find_learner_location(map(SourceLocation.from_frame, frames))
        super().begin_cleanup(frame, reason)

    @cached_property
    def calls(self) -> list[Call]:
        """A Call for each step of the finished run."""
        trace, calls = self.trace, list[Call]()
        for step, caller_step in enumerate(trace.callers):
            code: Any = trace.call_labels[step].code
            if caller_step < 0:
                calls.append(Call(step, code, {id(code): 1}))
                continue
            caller, block = calls[caller_step], trace.blocks[trace.stack_top[step]]
            while block.height and block.owner.code is not caller.code:  # skip a library's frame
                block = trace.blocks[block.below]
            counts = caller.frame_counts | {id(code): caller.frame_counts.get(id(code), 0) + 1}
            is_tail = trace.is_tail(block) or _is_tailrec_iteration(code, caller.code)
            site = block.place if isinstance(block.place, SourceLocation) else None
            calls.append(Call(step, code, counts, caller, site, block, is_tail))
        return calls

    @cached_property
    def definitions(self) -> list[tuple[CodeType, Definition]]:
        """The code and the syntax tree of each function of the learner's that ran."""
        definitions = []
        for code in filterfalse(is_library_code, self.codes):
            with suppress(NoSource):
                definitions.append((code, find_definition(code)))
        return definitions

    def written(self) -> Iterator[tuple[CodeType, ast.AST]]:
        """Yield every node of `definitions`, with its code."""
        return ((code, node) for code, root in self.definitions for node in ast.walk(root))

    @property
    def error_location(self) -> SourceLocation | None:
        """The innermost line of the learner's that `error` passed through."""
        return self._find_learner_location(entry[0] for entry in reversed(self._list_traceback()))

    @property
    def variables(self) -> dict[str, Any]:
        """The names that were visible where `error` was raised."""
        _, frame = self._list_traceback()[-1]
        return {**frame.f_builtins, **frame.f_globals, **frame.f_locals}

    @property
    def misfit(self) -> InvalidCall | None:
        """The call that raised `error` because its callee or arguments were invalid, if any."""
        if type(self.error) is not TypeError:
            return None
        location, variables = self._list_traceback()[-1][0], self.variables
        if not isinstance(call := location.find_expression(), ast.Call):
            return None
        with suppress(LookupError, AttributeError, ValueError, TypeError):
            callee = _resolve_dotted_name(call.func, variables)
            source = "" if is_library_code(location.code) else ast.unparse(call.func)
            if not callable(callee):
                return InvalidCall("not callable", callee, source, 0)
            starred = [arg.value for arg in call.args if isinstance(arg, ast.Starred)]
            count = len(call.args) - len(starred)
            count += sum(len(_resolve_dotted_name(arg, variables)) for arg in starred)
            keywords = {str(keyword.arg): 0 for keyword in call.keywords}
            parameters = signature(callee, annotation_format=Format.STRING)
            if not _can_bind(parameters.bind, count, keywords):
                is_too_few = _can_bind(parameters.bind_partial, count, keywords)
                return InvalidCall("too few" if is_too_few else "too many", callee, source, count)
        return None

    def _on_trampoline_start(self, frame: FrameType) -> None:
        self.waits_for_trampoline |= next(self._iter_callers(frame), None) is not None

    def _iter_callers(self, frame: Any) -> Iterator[FrameType]:
        """Yield the learner's frames that wait below `frame` in this run, innermost first."""
        while (frame := frame.f_back) is not self.root_frame:
            if self.is_watched(frame.f_code):
                yield frame

    def _is_discarded(self, frame: FrameType) -> bool:
        """Return True if the result of `frame`, after any tail calls, is dropped by a statement."""
        for caller in self._iter_callers(frame):
            site = SourceLocation.from_frame(caller)
            if not (is_tail_call_at(site) or _is_tailrec_iteration(frame.f_code, caller.f_code)):
                return any(isinstance(x, ast.Expr) for x in site.find_enclosing_nodes()[1:2])
            frame = caller
        return False

    def _count_result(self, frame: FrameType, value: Any) -> None:
        """Update the counters and `result_location` for the `value` that `frame` produces."""
        self.bounce_count += next(iter_nested_functions(value, 2), None) is not None
        self.thunk_count += callable(value)
        if value is not None and value is not self._last_value and frame.f_code is not PROBE_CODE:
            self._last_value, self.result_location = value, SourceLocation.from_frame(frame)

    def _find_learner_location(self, locations: Iterator[SourceLocation]) -> SourceLocation | None:
        """Return the first of `locations` that is in the body of a function of the learner's."""
        own = (x for x in locations if not is_library_code(x.code) and x.code in self.codes)
        return next(filterfalse(_is_function_start, own), None)

    def _list_traceback(self) -> list[tuple[SourceLocation, FrameType]]:
        entries, traceback = [], self.error and self.error.__traceback__
        while traceback:
            frame = traceback.tb_frame
            location = SourceLocation(frame.f_code, traceback.tb_lineno, traceback.tb_lasti)
            entries.append((location, frame))
            traceback = traceback.tb_next
        return entries


def iter_nested_values(value: Any, depth: int) -> Iterator[Any]:
    """Yield `value` and its parts, `depth` levels down, but not inside functions or generators."""
    level, seen_ids = [value], set[int]()
    for _ in range(depth + 1):
        level = [x for x in {id(x): x for x in level}.values() if id(x) not in seen_ids]
        seen_ids.update(map(id, level))
        yield from level
        if not (data := [x for x in level if not (callable(x) or isinstance(x, GeneratorType))]):
            return
        level = gc.get_referents(*data)


def iter_nested_functions(value: Any, depth: int) -> Iterator[Any]:
    """Yield the functions and generators among `value` and its parts, `depth` levels down."""
    parts = (x for x in iter_nested_values(value, depth) if not isinstance(x, type))
    return (x for x in parts if callable(x) or isinstance(x, GeneratorType))


def _resolve_dotted_name(node: ast.expr, variables: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return getattr(_resolve_dotted_name(node.value, variables), node.attr)
    return variables[ast.unparse(node)]


def _can_bind(bind: Callable[..., Any], positional_count: int, keywords: dict[str, int]) -> bool:
    with suppress(TypeError):
        return bind(*range(positional_count), **keywords) is not None
    return False


def _is_function_start(location: SourceLocation) -> bool:
    """Return True if the instruction at `location` precedes the body, and so spans no columns."""
    *_, end_column = next(islice(location.code.co_positions(), location.offset // 2, None))
    return not end_column


def _is_tailrec_iteration(code: CodeType, loop: CodeType) -> bool:
    """Return True if `code` is the body that the `@tailrec` function `loop` calls to iterate."""
    return code is not loop and code.co_name == loop.co_name and is_tailrec_code(loop)


def _is_none_literal_returned(frame: FrameType) -> bool:
    """Return True if `frame`, which returns None, did not get it from a call or a variable."""
    code = frame.f_code
    if code.co_name in ("__init__", "<module>", "<lambda>") or code.co_flags & CO_GENERATOR:
        return False
    return is_constant_returned(code, frame.f_lasti)
