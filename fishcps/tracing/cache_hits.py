"""Recording the calls that a `functools` cache answers, which run no Python code of their own."""

from annotationlib import Format
from functools import cache, partial, update_wrapper
from inspect import signature
from types import CodeType, FrameType, MethodType
from typing import Any

from fishcps.rewrite import stacksafe_runtime
from fishcps.support.formatting import capture_value_summary
from fishcps.support.monitor import EXIT_EVENTS, StartHandler
from fishcps.tracing.labels import GENERATOR_EXPRESSION_NAME, LabelTemplate, create_call_template
from fishcps.tracing.recorder import SECONDS_PER_STEP, Recorder
from fishcps.tracing.trace import CacheHit, Trace

_PROXY_NAME = "create_cache_proxy.<locals>.call_cache"


def create_cache_proxy(cached: Any) -> Any:
    """Return a function that behaves like `cached`, and has a frame that a recorder can read."""

    def call_cache(*args: Any, **kwargs: Any) -> Any:
        return cached(*args, **kwargs)

    proxy = update_wrapper(call_cache, cached)
    vars(proxy).update(cache_info=cached.cache_info, cache_clear=cached.cache_clear)
    return proxy


class CacheHitRecorder(Recorder):
    """A Recorder that also logs the first `max_steps` hits of cache proxies.

    The frames of proxies and of the @stacksafe driver are not counted, and a generator expression
    counts as part of its function's frame.
    """

    def run(self, fn: Any, /, *args: Any, **kwargs: Any) -> Trace:
        self._hits: list[CacheHit] = []  # here, `caller` is a row of the log
        self._templates: dict[CodeType, LabelTemplate] = {}
        self._get_signature = cache(
            partial(signature, follow_wrapped=False, annotation_format=Format.STRING)
        )
        trace: Any = super().run(fn, *args, **kwargs)
        trace.cache_hits = [hit._replace(caller=trace.get_step(hit.caller)) for hit in self._hits]
        return self.trace

    def create_step_handler(self, code: CodeType) -> StartHandler | None:
        if code.co_qualname == _PROXY_NAME:
            self.enable_events(code, EXIT_EVENTS)
        return super().create_step_handler(code)

    def on_return(self, frame: FrameType, value: Any) -> None:
        if frame.f_code.co_qualname != _PROXY_NAME:
            super().on_return(frame, value)
        elif not self._other_frames.pop(frame, None) and len(self._hits) < self.max_steps:
            self._log_hit(frame, value)  # on a miss, the frame would have waited for a step

    def _is_inlined(self, frame: FrameType) -> bool:
        if (code := frame.f_code).co_name == GENERATOR_EXPRESSION_NAME and frame.f_back:
            return any(code is constant for constant in frame.f_back.f_code.co_consts)
        return code.co_qualname == _PROXY_NAME or code.co_filename == stacksafe_runtime.__file__

    def _log_hit(self, frame: Any, value: Any) -> None:
        variables = frame.f_locals
        while not (caller := self._get_live_frame(frame)):
            if (frame := frame.f_back) is self.root_frame:
                return
        code, args = (fn := variables["cached"].__wrapped__).__code__, variables["args"]
        fn, args = (fn.__func__, (fn.__self__, *args)) if type(fn) is MethodType else (fn, args)
        bound = self._get_signature(fn).bind(*args, **variables["kwargs"])
        bound.apply_defaults()
        if code not in self._templates:
            self._templates[code] = create_call_template(code, bound.arguments, code.co_name, None)
        call = self._templates[code].capture_label(bound.arguments)
        result = capture_value_summary(value)
        self._hits.append(CacheHit(caller[0], self._log.count_steps(), call, result))
        self.seconds += SECONDS_PER_STEP
