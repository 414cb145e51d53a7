"""@stacksafe beside the `trampoline` package and a raised limit: python benchmarks/stacksafe.py

Each figure is the best of several runs, in milliseconds.
"""

import platform
import sys
from functools import partial

from timing import time_alternately
from trampoline import trampoline

from fishcps import stacksafe


def create_functions(decorate):
    """Return the benchmark's functions by name, each with the decorator `decorate`."""

    @decorate
    def total(n):
        return 0 if n == 0 else n + total(n - 1)

    @decorate
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    @decorate
    def count_with_loop(tree):
        count = 1
        for child in tree:
            count += count_with_loop(child)
        return count

    @decorate
    def count_with_sum(tree):
        return 1 + sum(count_with_sum(child) for child in tree)

    class Calculator:
        @decorate
        def fib(self, n):
            return n if n < 2 else self.fib(n - 1) + self.fib(n - 2)

    return {
        "total": total,
        "fib": fib,
        "loop": count_with_loop,
        "sum": count_with_sum,
        "method": Calculator().fib,
    }


def total_by_hand(n):
    return 0 if n == 0 else n + (yield total_by_hand(n - 1))


def fib_by_hand(n):
    return n if n < 2 else (yield fib_by_hand(n - 1)) + (yield fib_by_hand(n - 2))


def count_by_hand(tree):
    count = 1
    for child in tree:
        count += yield count_by_hand(child)
    return count


class CalculatorByHand:
    def fib(self, n):
        return n if n < 2 else (yield self.fib(n - 1)) + (yield self.fib(n - 2))


def run_on_trampoline(generator_function, argument):
    return trampoline(generator_function(argument))


def create_tree(depth):
    return [create_tree(depth - 1) for _ in range(4 if depth else 0)]


def main():
    sys.setrecursionlimit(200_000)
    plain, decorated = create_functions(lambda fn: fn), create_functions(stacksafe)
    tree = create_tree(7)
    print(f"Python {platform.python_version()}\n")
    print("| | Raised limit | `trampoline` | `@stacksafe` | `trampoline` / `@stacksafe` |")
    print("|---|--:|--:|--:|--:|")
    for label, name, by_hand, argument in [
        ("A sum, 100,000 deep", "total", total_by_hand, 100_000),
        ("`fib(23)`", "fib", fib_by_hand, 23),
        ("`fib(23)`, as a method", "method", CalculatorByHand().fib, 23),
        ("A tree of 21,845 nodes, with `for`", "loop", count_by_hand, tree),
        ("The same, with `sum(... for ...)`", "sum", count_by_hand, tree),
    ]:
        functions = plain[name], partial(run_on_trampoline, by_hand), decorated[name]
        runners = {index: partial(fn, argument) for index, fn in enumerate(functions)}
        assert len({run() for run in runners.values()}) == 1
        raised, peer, ours = (1000 * seconds for seconds in time_alternately(runners).values())
        print(f"| {label} | {raised:.1f} | {peer:.1f} | {ours:.1f} | {peer / ours:.2f} |")


if __name__ == "__main__":
    main()
