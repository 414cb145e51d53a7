"""cps and defunc against the `trampoline` package, written in each of its two ways."""

from timing import time_alternately
from trampoline import TailCall, trampoline

from fishcps import cps, defunc, succ


def B_with_yield(m, n, f):
    if m == 0:
        return f(n)
    if n == 0:
        return (yield B_with_yield(m - 1, 1, f))
    return (yield B_with_yield(m - 1, (yield B_with_yield(m, n - 1, f)), f))


def B_with_tail_call(m, n, f):
    if m == 0:
        return f(n)
    if n == 0:
        raise TailCall(B_with_tail_call(m - 1, 1, f))
    raise TailCall(B_with_tail_call(m - 1, (yield B_with_tail_call(m, n - 1, f)), f))


def print_row(name, *args):
    runners = {
        "yield": lambda: trampoline(B_with_yield(*args)),
        "TailCall": lambda: trampoline(B_with_tail_call(*args)),
        "cps": lambda: cps.B(*args),
        "defunc": lambda: defunc.B(*args),
    }
    assert len({run() for run in runners.values()}) == 1
    times = time_alternately(runners)
    peer = min(times["yield"], times["TailCall"])
    cells = [f"{seconds * 1000:.0f} ms" for seconds in times.values()]
    cells += [f"{peer / times[style]:.2f}x" for style in ("cps", "defunc")]
    print(f"| {name} | {' | '.join(cells)} |")


print("| Call | Peer, `yield` | Peer, `TailCall` | `cps` | `defunc` | `cps` gain | `defunc` gain |")
print("|---|--:|--:|--:|--:|--:|--:|")
print_row("B(3, 7)", 3, 7, succ)
print_row("B(3, 7), with a lambda for f", 3, 7, lambda x: x + 1)
print_row("B(2, 300)", 2, 300, succ)
print_row("B(1, 100000)", 1, 100_000, succ)
