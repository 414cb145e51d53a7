"""Time every public call and command, on a small input, a typical one, and ten times that."""

import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from io import StringIO

from timing import time_alternately

import fishcps
from fishcps import OutOfSteps, amb, cps, defunc, display, magnitude, naive, vm
from fishcps.homework import check


def total(n):
    return 0 if n == 0 else n + total(n - 1)


def halves(lo, hi):
    if lo == hi:
        return lo
    return halves(lo, (lo + hi) // 2) + halves((lo + hi) // 2 + 1, hi)


@fishcps.tailrec
def count(n, acc=0):
    return acc if n == 0 else count(n - 1, acc + n)


def increment_m(m, f):
    return m + 1, f


def run_until_out_of_steps(call, steps):
    with suppress(OutOfSteps):
        call(max_steps=steps)


def create_countdown():
    f = vm.Function("countdown", "n")
    f.emit("ldarg", "n").emit("brtrue", "more").emit("ldc", 0).emit("ret").label("more")
    return f.emit("ldarg", "n").emit("ldc", 1).emit("sub").emit("tail.").emit("call", f).emit("ret")


def render_view(view):
    """Build the widget and the static image of `view`, as a notebook does."""
    return view._repr_mimebundle_()


def create_amb_program(n):
    return f"(define (from n) (amb n (from (+ n 1)))) (let ((x (from 0))) (if (< x {n}) (amb) x))"


derived, countdown = fishcps.derive(total), create_countdown()
CALLS_AND_SIZES = {
    "naive.B(2, n)": (lambda n: naive.B(2, n), 3, 30, 300),
    "cps.B(1, n)": (lambda n: cps.B(1, n), 10, 70_000, 700_000),
    "defunc.B(1, n)": (lambda n: defunc.B(1, n), 10, 70_000, 700_000),
    "cps.SS(n, succ, toy)": (lambda n: cps.SS(n, fishcps.succ, increment_m), 3, 20_000, 200_000),
    "defunc.SS(n, succ, toy)": (
        lambda n: defunc.SS(n, fishcps.succ, increment_m),
        3,
        20_000,
        200_000,
    ),
    "cps.fish(max_steps=n)": (
        lambda n: run_until_out_of_steps(cps.fish, n),
        100,
        300_000,
        3_000_000,
    ),
    "defunc.fish(max_steps=n)": (
        lambda n: run_until_out_of_steps(defunc.fish, n),
        100,
        300_000,
        3_000_000,
    ),
    "record(halves, 1, n)": (lambda n: fishcps.record(halves, 1, n), 8, 4_000, 40_000),
    "lanes(1, n)": (lambda n: fishcps.lanes(1, n), 5, 4_000, 40_000),
    "compare(1, n), shown": (lambda n: render_view(fishcps.compare(1, n)), 5, 4_000, 40_000),
    "compare(halves, 1, n), shown": (
        lambda n: render_view(fishcps.compare(halves, 1, n)),
        8,
        2_000,
        20_000,
    ),
    "unfold(total, n), shown": (lambda n: render_view(display.unfold(total, n)), 5, 50, 500),
    "frames(total, n), shown": (lambda n: render_view(display.frames(total, n)), 5, 50, 500),
    "a @tailrec sum to n": (count, 10, 300_000, 3_000_000),
    "derive(total).trampolined(n)": (derived.trampolined, 10, 70_000, 700_000),
    "derive(total).defunc(n)": (derived.defunc, 10, 70_000, 700_000),
    "a VM countdown from n": (countdown, 10, 20_000, 200_000),
    "vm.trace of it": (lambda n: vm.trace(countdown, n), 10, 2_000, 20_000),
    "amb.run, n failures": (lambda n: next(amb.run(create_amb_program(n))), 5, 10_000, 100_000),
    "search_tree of it, shown": (
        lambda n: render_view(display.search_tree(create_amb_program(n), 1)),
        5,
        200,
        2_000,
    ),
    "str(ackermann(3, n))": (lambda n: str(magnitude.ackermann(3, n)), 5, 90_000, 900_000),
    "last_digits(n)": (magnitude.last_digits, 10, 200, 2_000),
}


def format_milliseconds(seconds):
    return f"{seconds * 1000:,.{0 if seconds > 0.01 else 2}f} ms"


def create_python_runner(*args):
    return lambda: subprocess.run([sys.executable, *args], check=True, capture_output=True)


def check_silently():
    with redirect_stdout(StringIO()):
        check("02-halves", halves)


print("| Call | n | Time | n | Time | n | Time |\n|---|--:|--:|--:|--:|--:|--:|")
for name, (call, *sizes) in CALLS_AND_SIZES.items():
    times = time_alternately({n: lambda n=n, call=call: call(n) for n in sizes}, rounds=2)
    print(
        f"| `{name}` | "
        + " | ".join(f"{n:,} | {format_milliseconds(times[n])}" for n in sizes)
        + " |"
    )

with tempfile.TemporaryDirectory() as directory:
    command_times = time_alternately(
        {
            "Starting Python": create_python_runner("-c", "pass"),
            "Starting Python, and `import fishcps`": create_python_runner("-c", "import fishcps"),
            "`fishcps --help`": create_python_runner("-m", "fishcps", "--help"),
            "`fishcps solutions`": create_python_runner("-m", "fishcps", "solutions", directory),
            "`check` of exercise 2.3": check_silently,
        },
        rounds=3,
    )
print("\n| Call or command | Time |\n|---|--:|")
for name, seconds in command_times.items():
    print(f"| {name} | {format_milliseconds(seconds)} |")
