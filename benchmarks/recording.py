"""The CPU time of a recording, beside VizTracer and `sys.setprofile`, and of a slider move.

Each recorder's time includes its setup and the run. Ours also includes the checks of the limits,
and reading `stack`. VizTracer's includes a `repr` of each value, but neither parsing its buffer,
which it needs to give depths, nor writing a report. Each is timed without and with freeing its log.

A slider move is all that the kernel does before it replies: the run, and the data to draw it.
"""

import gc
import sys
import time

from viztracer import VizTracer

from fishcps import compare, record
from fishcps.display.frontend import ViewWidget

ROUND_COUNT = 7


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def total(n):
    return 0 if n == 0 else n + total(n - 1)


def merge_sort(n, xs=tuple(range(400, 0, -1))):
    if n < 2:
        return list(xs[:n])
    return sorted(merge_sort(n // 2, xs[: n // 2]) + merge_sort(n - n // 2, xs[n // 2 : n]))


class Node:
    def __init__(self, low, high):
        self.key = middle = (low + high) // 2
        self.left = Node(low, middle) if low < middle else None
        self.right = Node(middle + 1, high) if middle + 1 < high else None


def insert(node, key):
    if node is None:
        return Node(key, key + 1)
    if key < node.key:
        node.left = insert(node.left, key)
    else:
        node.right = insert(node.right, key)
    return node


def run_recorder():
    trace = record(fib, 20)
    return trace, trace.stack


def run_viztracer():
    with VizTracer(log_func_args=True, log_func_retval=True, verbose=0) as tracer:
        tracer.save = lambda *args, **kwargs: None
        fib(20)
    return tracer


def run_profile_hook():
    """Log the arguments and results of fib(20) with the least code that can do so."""
    log = []
    sys.setprofile(lambda frame, event, value: log.append((event, dict(frame.f_locals), value)))
    fib(20)
    sys.setprofile(None)
    return log


def create_slider_case(*args, name="n", value):
    """Return functions that move the slider `name` of `compare(*args)` to `value`, and back."""
    view = compare(*args)
    widget, start = ViewWidget(view), view.inputs[name]

    def move_slider(position):
        widget.set_trait("state", widget.state | {"inputs": view.inputs | {name: position}})

    return lambda: move_slider(value), lambda: move_slider(start)


def measure_cpu_seconds(run):
    """Return the time of `run()`, without that of freeing what it returns."""
    gc.collect()
    start = time.process_time()
    result = run()
    seconds = time.process_time() - start
    if isinstance(result, VizTracer):
        result.clear()  # a global refers to it
    return seconds


def main():
    tree = Node(0, 100_000)
    cases = {  # the function to time, and the one that resets it
        "record(fib, 20), with its depths read": (run_recorder, None),
        "The same, with its log freed": (lambda: len(run_recorder()), None),
        "The same, with every label read too": (
            lambda: [label.text for label in record(fib, 20).blocks.labels],
            None,
        ),
        "VizTracer, with arguments and values": (run_viztracer, None),
        "VizTracer, with its log freed": (lambda: run_viztracer().clear(), None),
        "A sys.setprofile hook, not freed": (run_profile_hook, None),
        "Slider to B(3, 3)": create_slider_case(3, 0, value=3),
        "Slider to B(3, 5)": create_slider_case(3, 0, value=5),
        "Slider to B(4, 2), the full budget": create_slider_case(0, 2, name="m", value=4),
        "Slider to fib(20)": create_slider_case(fib, 10, value=20),
        "Slider to total(500)": create_slider_case(total, 250, value=500),
        "Slider to merge_sort(400)": create_slider_case(merge_sort, 200, value=400),
        "compare(insert) on 100,000 nodes": (lambda: compare(insert, tree, 7), None),
    }
    times = {name: [] for name in cases}
    for _ in range(ROUND_COUNT):
        for name, (run, reset) in cases.items():
            times[name].append(measure_cpu_seconds(run))
            if reset:
                reset()
    for name, seconds in times.items():
        print(f"{name:40}{min(seconds) * 1e3:8.1f} ms")


if __name__ == "__main__":
    main()
