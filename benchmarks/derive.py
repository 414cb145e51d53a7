"""Derived forms beside plain recursion and the trampoline package: python benchmarks/derive.py"""

import platform
from functools import partial

from timing import time_alternately
from trampoline import trampoline

from fishcps import derive, naive


def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


def fib_generator(n):
    if n < 2:
        return n
    return (yield fib_generator(n - 1)) + (yield fib_generator(n - 2))


def ackermann(m, n):
    if m == 0:
        return n + 1
    if n == 0:
        return ackermann(m - 1, 1)
    return ackermann(m - 1, ackermann(m, n - 1))


def ackermann_generator(m, n):
    """Yield every call: that is faster here than the package's TailCall exception."""
    if m == 0:
        return n + 1
    if n == 0:
        return (yield ackermann_generator(m - 1, 1))
    return (yield ackermann_generator(m - 1, (yield ackermann_generator(m, n - 1))))


def total(tree):
    if not isinstance(tree, list):
        return tree
    result = 0
    for child in tree:
        result += total(child)
    return result


def total_generator(tree):
    if not isinstance(tree, list):
        return tree
    result = 0
    for child in tree:
        result += yield total_generator(child)
    return result


def leaves(value):
    count = 0
    if isinstance(value, dict):
        for part in value.values():
            count += leaves(part)
    elif isinstance(value, list):
        for part in value:
            count += leaves(part)
    else:
        return 1
    return count


def leaves_generator(value):
    count = 0
    if isinstance(value, dict):
        for part in value.values():
            count += yield leaves_generator(part)
    elif isinstance(value, list):
        for part in value:
            count += yield leaves_generator(part)
    else:
        return 1
    return count


def size(node):
    return 1 + sum(size(child) for child in node.children)


def size_generator(node):
    result = 0
    for child in node.children:
        result += yield size_generator(child)
    return 1 + result


class Node:
    def __init__(self, height):
        self.children = [Node(height - 1) for _ in range(3)] if height else []


def build_document(height):
    parts = [build_document(height - 1) for _ in range(3)] if height else []
    return {"id": height, "name": "part", "parts": parts}


def build_nested_lists(height):
    return [build_nested_lists(height - 1) for _ in range(3)] if height else 1


def print_timings(fn, generator, *args):
    forms = derive(fn)
    runners = {
        "plain recursion": lambda: fn(*args),
        "`trampoline` package": lambda: trampoline(generator(*args)),
        "derived, trampolined": lambda: forms.trampolined(*args),
        "derived, defunctionalized": lambda: forms.defunc(*args),
    }
    assert len({run() for run in runners.values()}) == 1
    times = time_alternately(runners, rounds=15)
    for name, seconds in times.items():
        speed = times["`trampoline` package"] / seconds
        argument_text = ", ".join(str(arg) if type(arg) is int else "tree" for arg in args)
        call = f"{fn.__name__}({argument_text})"
        print(f"| `{call}` | {name} | {seconds * 1000:.1f} | {speed:.2f}x |")


if __name__ == "__main__":
    print(f"Python {platform.python_version()}\n")
    print("| Call | Form | ms | Speed against the package |\n|---|---|---:|---:|")
    print_timings(fib, fib_generator, 22)
    print_timings(ackermann, ackermann_generator, 3, 5)
    print_timings(total, total_generator, build_nested_lists(10))
    print_timings(leaves, leaves_generator, build_document(9))
    print_timings(size, size_generator, Node(10))
    print("\n| Deriving all three forms of | ms |\n|---|---:|")
    derive_runners = {fn.__name__: partial(derive, fn) for fn in (fib, ackermann, size, naive.B)}
    for name, seconds in time_alternately(derive_runners).items():
        print(f"| `{name}` | {seconds * 1000:.1f} |")
