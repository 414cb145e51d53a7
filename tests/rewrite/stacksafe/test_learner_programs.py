"""Handwritten programs against plain Python: results, exceptions and the order of effects."""

import sys

import pytest

from fishcps import stacksafe
from tests.rewrite.derive.programs import define

PRELUDE = """
import collections, contextlib, dataclasses, functools, gc, inspect, itertools, os, sys
log = []
"""
PROGRAMS = {
    "cache statistics": """
@functools.lru_cache(4)
@decorate
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
def main():
    log.append((fib(20), fib.cache_info(), fib(3), fib.cache_info()))
    fib.cache_clear()
    return fib.cache_info(), fib(5), fib.cache_info()
""",
    "cached method that fails": """
class Grid:
    @functools.cache
    @decorate
    def count(self, x, y=0): return 1 // (x + y) if x < 2 else self.count(x - 1, y=y) + 1
def main():
    with contextlib.suppress(ZeroDivisionError): Grid().count(5, -1)
    return Grid().count(5), Grid.count.cache_info()
""",
    "backtracking generator": """
@decorate
def queens(n, row=()):
    if len(row) == n: yield row
    for c in range(n):
        if all(c != d and abs(c - d) != len(row) - i for i, d in enumerate(row)):
            yield from queens(n, (*row, c))
def main(): return list(queens(6)), next(queens(5)), list(zip(queens(4), "abc"))
""",
    "generator in a reference cycle": """
@decorate
def count(n, owner):
    try:
        if n:
            for x in count(n - 1, owner): yield x
        yield n
    finally: log.append(n)
def main():
    owner = []
    owner.append(count(3, owner))
    next(owner[0])
    del owner
    gc.collect()
""",
    "context manager": """
@contextlib.contextmanager
@decorate
def nest(n):
    log.append(n)
    try:
        if n:
            with nest(n - 1) as depth: yield depth + 1
        else: yield 0
    except KeyError: log.append("caught")
def main():
    with nest(3) as depth:
        log.append(depth)
        raise KeyError
""",
    "exception group": """
@decorate
def f(n):
    if not n: raise ExceptionGroup("g", [KeyError(), ValueError()])
    try: f(n - 1)
    except* KeyError: log.append(n)
def main(): f(3)
""",
    "closures in a comprehension": """
@decorate
def f(n):
    if not n: return 0
    thunks = [lambda: (i, r) for i in range(3) for r in [f(n - 1)]]
    return [thunk() for thunk in thunks]
def main(): return f(2)
""",
    "unassigned variable in a comprehension": """
@decorate
def f(n, is_lazy):
    if is_lazy: sum(len([f(0, False) + later for _ in "a"]) for _ in "a")
    [[f(0, False) + later for _ in "a"] for _ in range(n)]
    later = 1
    return later
def main():
    for is_lazy in False, True:
        try: f(1, is_lazy)
        except NameError as error: log.append(repr(error))
""",
    "unassigned outer variable in a comprehension": """
def main():
    @decorate
    def f(n): return len([f(n - 1) + later for _ in range(n)])
    f(1)
    later = 1
""",
    "rebound consumer": """
@decorate
def f(n): return n and sum(f(n - 1) + i for i in range(2))
def main():
    global sum
    log.append(f(3))
    sum = lambda items: next(items) + 7
    return f(3)
""",
    "methods named like consumers": """
@decorate
def f(n):
    items = collections.deque([n])
    items.extend(x for m in range(n) for x in f(m))
    if n: items.extend(f(n - 1))
    return items
def main(): return f(3)
""",
    "StopIteration in a generator expression": """
@decorate
def f(n): return sum(f(n - 1) for _ in "a") if n else next(iter(()))
def main(): return f(2)
""",
    "StopIteration in a key": """
@decorate
def f(n): return max((f(n - 1) for _ in "a"), key=next) if n else iter(())
def main(): return f(2)
""",
    "failure inside two loops": """
@decorate
def g(n):
    try: yield from range(3)
    finally: log.append(("closed", n))
@decorate
def f(n):
    try: return sum(f(n - 1) for _ in 'a' for _ in g(n) for _ in g(-n)) if n else 1 / 0
    finally: log.append(n)
def main(): return f(2)
""",
    "short circuit inside a loop": """
@decorate
def g(n):
    try: yield from range(3)
    finally: log.append(("closed", n))
@decorate
def f(n): return not n or any(f(n - 1) and x for x in g(n))
def main(): return f(2)
""",
    "items that are generators or None": """
@decorate
def f(n):
    if not n: return None
    return list(item for item in [f(n - 1), (x for x in "ab"), None])
def main(): return [type(x) for x in f(2)]
""",
    "operators and formatting": """
@dataclasses.dataclass
class Node:
    children: list
    @decorate
    def __str__(self): return f"({', '.join(str(c) for c in self.children)})"
    @decorate
    def __len__(self): return 1 + sum(len(c) for c in self.children)
    @property
    @decorate
    def height(self): return 1 + max((c.height for c in self.children), default=0)
def main():
    tree = Node([Node([]), Node([Node([])])])
    return str(tree), len(tree), tree.height
""",
    "single dispatch": """
@functools.singledispatch
@decorate
def size(x): return 1
@size.register
@decorate
def _(x: list): return sum(size(y) for y in x)
def main(): return size([1, [2, [3]]])
""",
    "mutable default and attribute": """
@decorate
def f(n, memo={}, *, step=1):
    f.calls += 1
    if n not in memo: memo[n] = n < 2 or f(n - step) + f(n - 2)
    return memo[n]
def main():
    f.calls = 0
    return f(20), f.calls
""",
    "wrong arguments": """
@decorate
def f(n): return [f(n - 1, 2) for _ in "a"]
def main(): f(1)
""",
    "docstring only": '''
@decorate
def f():
    """Do nothing."""
@decorate
def g(): return [f(), f.__doc__]
def main(): return g()
''',
    "generator attributes": """
@decorate
def g(n):
    try: yield n
    except GeneratorExit: return "closed"
def main():
    items = g(1)
    log.append((items.__name__, inspect.getgeneratorstate(items), next(items), items.close()))
    return g(1).close()
""",
    "recursive sieve": """
@decorate
def sieve(numbers):
    yield (prime := next(numbers))
    yield from sieve(n for n in numbers if n % prime)
def main(): return list(itertools.islice(sieve(itertools.count(2)), 30))
""",
    "finalizers": """
class Resource:
    def __init__(self, n): self.n = n
    def __del__(self): log.append(self.n)
@decorate
def f(n):
    resource = Resource(n)
    if n: log.append(("sum", sum(f(n - 1).n for _ in "ab"), any(f(0) for _ in "ab")))
    return Resource(-n)
def main(): f(2)
""",
    "list that grows during extend": """
@decorate
def f(n, out):
    out.extend(len(out) + len(f(n - 1, out)) for _ in range(n))
    return out
def main(): return f(3, [])
""",
    "sum of lists and min of nothing": """
@decorate
def f(x): return sum((f(y) for y in x), []) if type(x) is list else [x]
@decorate
def g(x): return min(g(y) for y in x)
def main():
    log.append(f([1, [2.5, [True]]]))
    g([[]])
""",
    "name that is bound in a handler": """
@decorate
def f(n):
    try: return {0: 0}[n]
    except KeyError as error: return [(f(n - 1), repr(error), repr(sys.exception())) for _ in "a"]
def main(): return f(2)
""",
    "call in a default of an inner function": """
@decorate
def f[T](n: T) -> T:
    def get(value=n and f(n - 1)): return value + 1
    class Box: size = get()
    return Box.size
def main(): return f(4)
""",
}


def observe_program(text, decorate, monkeypatch):
    namespace = define(PRELUDE + text, decorate=decorate)
    monkeypatch.setattr(sys, "unraisablehook", lambda event: namespace["log"].append(event[1]))
    try:
        outcome = namespace["main"]()
    except Exception as error:
        outcome = repr(error), repr(error.__cause__), repr(error.__context__)
    return outcome, namespace["log"][:]


@pytest.mark.filterwarnings("ignore::fishcps.StackUseWarning")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_behaves_as_in_python(name, monkeypatch):
    expected = observe_program(PROGRAMS[name], lambda fn: fn, monkeypatch)
    assert observe_program(PROGRAMS[name], stacksafe, monkeypatch) == expected


@pytest.mark.parametrize("items", ["(f(x) for x in values)", "g(values)"])
@pytest.mark.parametrize(
    "call",
    [
        *["sum($)", "sum($, 0.5)", "sum($, start=1)", "sum($, '')", "sum($, key=1)", "all($)"],
        *["any($)", "any($, key=1)", "min($, key=abs)", "max($, default=7)", "max($, other=1)"],
        *["max($, key=stop)", "next($)", "next($, 7)", "next($, default=7)", "list(set($))"],
        *["list(frozenset($))", "dict($, a=1)", "sorted($, key=stop)", "tuple($)", "'-'.join($)"],
    ],
)
def test_a_consumer_behaves_as_in_python(call, items, monkeypatch):
    text = f"""
def stop(x): raise StopIteration(x)
@decorate
def f(x):
    log.append(x)
    return x
@decorate
def g(values):
    for x in values: yield f(x)
    return "result"
@decorate
def consume(values): return {call.replace("$", items)}
def main():
    for values in [], [0, 64, -32, 8, 40, 16, 8], [0.1] * 10, ["ab", "cd"], [(1, 2), [3, 4]]:
        try: log.append(consume(values))
        except Exception as error: log.append(repr(error))
"""
    expected = observe_program(text, lambda fn: fn, monkeypatch)
    assert observe_program(text, stacksafe, monkeypatch) == expected
