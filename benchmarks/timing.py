"""The timing loop that the benchmarks share."""

import gc
import time
from collections.abc import Callable


def time_alternately(runners: dict[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Return the best time in seconds of each of `runners`, which alternate for `rounds` rounds."""
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(rounds):
        for name, run in runners.items():
            gc.collect()
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best
