"""@tailrec beside a hand-written loop and two other decorators: python benchmarks/tailrec.py

The peers come from the packages fn.py and tacopy-optimization.
"""

import platform
from functools import partial

from fn import recur
from tacopy import tacopy
from timing import time_alternately

from fishcps import tailrec

ITERATION_COUNT = 200_000


def sum_with_while(n, acc):
    while n != 0:
        n, acc = n - 1, acc + n
    return acc


@tailrec
def sum_with_tailrec(n, acc):
    if n == 0:
        return acc
    return sum_with_tailrec(n - 1, acc + n)


@recur.tco
def sum_with_tco(n, acc):
    if n == 0:
        return False, acc
    return True, (n - 1, acc + n)


@tacopy
def sum_with_tacopy(n, acc):
    if n == 0:
        return acc
    return sum_with_tacopy(n - 1, acc + n)


class Summation:
    @tailrec
    def sum_range(self, n, acc):
        if n == 0:
            return acc
        return self.sum_range(n - 1, acc + n)


@tailrec
def sum_with_closure(n, acc):
    if n == 0:
        return (lambda: acc)()
    return sum_with_closure(n - 1, acc + n)


IMPLEMENTATIONS = {
    "hand-written `while`": sum_with_while,
    "`@tailrec`": sum_with_tailrec,
    "tacopy": sum_with_tacopy,
    "`fn.recur.tco`": sum_with_tco,
    # False adds like 0, but its type is not int, so this skips the arithmetic fast path.
    "`@tailrec`, checking its name each iteration": lambda n, _: sum_with_tailrec(n, False),
    "`@tailrec`, a method": Summation().sum_range,
    "`@tailrec`, with a closure": sum_with_closure,
}


def main():
    runners = {name: partial(fn, ITERATION_COUNT, 0) for name, fn in IMPLEMENTATIONS.items()}
    assert all(run() == sum(range(ITERATION_COUNT + 1)) for run in runners.values())
    best_seconds = time_alternately(runners, rounds=25)
    version = platform.python_version()
    print(f"1 + ... + {ITERATION_COUNT:,} with an accumulator, on Python {version}\n")
    print("| | ns per iteration | time, against `while` | speed, against `fn.recur.tco` |")
    print("|---|--:|--:|--:|")
    while_seconds = best_seconds["hand-written `while`"]
    tco_seconds = best_seconds["`fn.recur.tco`"]
    for name, seconds in best_seconds.items():
        ratios = f"{seconds / while_seconds:.2f}x | {tco_seconds / seconds:.1f}x"
        print(f"| {name} | {seconds / ITERATION_COUNT * 1e9:.0f} | {ratios} |")


if __name__ == "__main__":
    main()
