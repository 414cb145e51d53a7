"""Limits on a run's steps, time and memory. No other module asks what platform this is."""

import ctypes
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, repeat
from math import inf
from timeit import timeit
from typing import Any, Literal, NamedTuple

from fishcps.support.translation import format_message, join_sentences
from fishcps.support.validation import validate_natural_number

MAX_STEPS = 3_000_000  # B(3, 8) takes 2,785,999
MAX_MEGABYTES = 500  # the memory that a monitored run may add to the process
CHECK_INTERVAL_SECONDS = 0.02  # between measurements of time and memory
MAX_BATCH_STEPS = 256  # the most steps between two checks of a ResourceMonitor
REFERENCE_CALLS_PER_SECOND = 15_000_000  # of an empty function, where timeouts were calibrated
MAX_WALL_TO_CPU_RATIO = 30  # past this, a run is taken to be sleeping, not waiting for a CPU

_IN_BROWSER = sys.platform == "emscripten"  # no threads, subprocesses or interrupts
CAN_START_PYTHON = not _IN_BROWSER
# What a learner must install. The browser site bundles its own, and loads sympy on first use.
REQUIRED_LIBRARIES = (
    [] if _IN_BROWSER else ["anywidget", "ipywidgets", "matplotlib", "psutil", "sympy"]
)

_get_cpu_time = getattr(time, "thread_time", time.perf_counter)


class OutOfSteps(RuntimeError):
    """A run used up its budget after `steps` steps. A defunc run can resume from `machine`."""

    def __init__(self, message: str, steps: int = 0, machine: Any = None) -> None:
        super().__init__(message)
        self.steps = steps
        self.machine = machine


class ExceededLimit(NamedTuple):
    """The limit that a run has passed: `amount` is in seconds for time, and MB for memory."""

    kind: Literal["time", "memory"]
    amount: float

    @property
    def message(self) -> str:
        """A translated sentence that gives `amount` and its unit."""
        if self.kind == "time":
            return format_message(
                "It was still running after {seconds:.1f} seconds.", seconds=self.amount
            )
        return format_message("It had taken {megabytes:,.0f} MB of memory.", megabytes=self.amount)


class ResourceMonitor:
    """Measures one run against a timeout of `seconds` and a memory limit of `megabytes`.

    Time spent waiting for a CPU is not counted, and the timeout is scaled up on a slow machine, so
    that load from other programs cannot stop a run early.
    """

    def __init__(self, seconds: float = inf, megabytes: float = MAX_MEGABYTES) -> None:
        self.seconds, self.megabytes = seconds, megabytes
        self._start_time, self._start_cpu_time = time.perf_counter(), _get_cpu_time()
        self._baseline_mb = inf  # set by the first check, so that a short run never measures it
        self.next_check_time = self._start_time + CHECK_INTERVAL_SECONDS / 10  # by perf_counter

    def get_exceeded_limit(self) -> ExceededLimit | None:
        """Return the exceeded limit, if any. Before `next_check_time`, return None."""
        now = time.perf_counter()
        if now < self.next_check_time:
            return None
        self.next_check_time = now + CHECK_INTERVAL_SECONDS
        elapsed, cpu_time = now - self._start_time, _get_cpu_time() - self._start_cpu_time
        charged = elapsed - min(elapsed - cpu_time, MAX_WALL_TO_CPU_RATIO * cpu_time)
        if charged > self.seconds and charged > self.seconds * measure_cpu_slowdown():
            return ExceededLimit("time", elapsed)
        megabytes = measure_memory_mb()
        self.next_check_time += 10 * (time.perf_counter() - now)  # measuring is slow in a browser
        self._baseline_mb = min(self._baseline_mb, megabytes)
        if megabytes - self._baseline_mb > self.megabytes:
            return ExceededLimit("memory", self.megabytes)
        return None


def iter_step_budget(
    max_steps: int | None, monitor: ResourceMonitor | None = None
) -> Iterator[None]:
    """Return an iterator of `max_steps` items, or an endless one if `max_steps` is None.

    Pass a `monitor` if steps may grow slower or larger: exceeding its limits raises OutOfSteps.
    """
    if max_steps is None:
        return repeat(None)
    max_steps = min(validate_natural_number(max_steps, "max_steps"), sys.maxsize)
    if monitor is None:
        return repeat(None, max_steps)
    return chain.from_iterable(_iter_step_batches(max_steps, monitor))


def _iter_step_batches(max_steps: int, monitor: ResourceMonitor) -> Iterator[Iterator[None]]:
    steps = 0
    while steps < max_steps:
        if limit := monitor.get_exceeded_limit():
            summary = format_message("No answer after {steps:,} steps.", steps=steps)
            raise OutOfSteps(join_sentences(summary, limit.message), steps)
        # The first batches are small, because each step may double the size of the data.
        batch_size = min(MAX_BATCH_STEPS, 1 + steps // 16, max_steps - steps)
        yield repeat(None, batch_size)
        steps += batch_size


@cache
def measure_cpu_slowdown() -> float:
    """Return how many times slower than the reference this machine runs Python, from 1 to 8."""
    call_count = REFERENCE_CALLS_PER_SECOND // 40
    slowdown = timeit(lambda: None, number=call_count, timer=_get_cpu_time) * 40
    if _IN_BROWSER:
        slowdown *= 2  # there, a monitored run is slowed more than an empty call is
    return min(max(1, slowdown), 8)


def measure_memory_mb(pid: int | None = None) -> float:
    """Return the memory in use by process `pid`, or by this one. A finished process has 0."""
    if _IN_BROWSER:  # WebAssembly's memory never shrinks, so ask malloc what is in use
        mallinfo = ctypes.pythonapi.mallinfo
        mallinfo.restype = _MallocInfo
        return int(mallinfo().field7) / 1e6  # uordblks
    import psutil

    try:
        return float(psutil.Process(pid).memory_info().rss / 1e6)
    except psutil.Error:
        return 0


class _MallocInfo(ctypes.Structure):
    _fields_ = [(f"field{number}", ctypes.c_size_t) for number in range(10)]


@contextmanager
def defer_garbage_collection() -> Iterator[None]:
    """Raise the GC threshold, since each collection traverses the whole chain of closures."""
    thresholds = gc.get_threshold()
    gc.set_threshold(thresholds[0] and max(thresholds[0], 1_000_000))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
