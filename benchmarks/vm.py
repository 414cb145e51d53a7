"""Time a sum on the VM, with and without the tail prefix, and in plain Python."""

import tracemalloc
from collections.abc import Callable
from typing import Any

from timing import time_alternately

from fishcps import vm
from fishcps.trampoline import Done, trampoline

N = 100_000


def emit_total(prefix: bool) -> vm.Function:
    total = vm.Function("total", "n", "acc")
    total.emit("ldarg", "n").emit("brfalse", "done")
    total.emit("ldarg", "n").emit("ldc", 1).emit("sub")
    total.emit("ldarg", "n").emit("ldarg", "acc").emit("add")
    if prefix:
        total.emit("tail.")
    total.emit("call", total).emit("ret")
    return total.label("done").emit("ldarg", "acc").emit("ret")


def sum_trampolined(n: int, acc: int) -> Any:
    return (sum_trampolined, (n - 1, n + acc)) if n else Done(acc)


def sum_with_loop(n: int, acc: int) -> int:
    while n:
        n, acc = n - 1, n + acc
    return acc


def measure_peak_bytes(run: Callable[[], object]) -> int:
    tracemalloc.start()
    assert run() == N * (N + 1) // 2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    plain, prefixed = emit_total(False), emit_total(True)
    runners: dict[str, Callable[[], object]] = {
        "VM, `call`": lambda: plain(N, 0, max_depth=N + 1),
        "VM, `tail.` `call`": lambda: prefixed(N, 0, max_depth=1),
        "Python, trampoline": lambda: trampoline(sum_trampolined, N, 0),
        "Python, `while`": lambda: sum_with_loop(N, 0),
    }
    print(f"| 1 + ... + {N:,} | time, ms | peak memory, kB |\n|---|--:|--:|")
    for name, seconds in time_alternately(runners, rounds=5).items():
        print(f"| {name} | {seconds * 1e3:,.1f} | {measure_peak_bytes(runners[name]) / 1e3:,.1f} |")


if __name__ == "__main__":
    main()
