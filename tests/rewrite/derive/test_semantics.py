"""Functions that are easy to convert wrongly, compared with plain Python."""

import functools
import inspect
import random
import tomllib

import pytest

from fishcps import derive
from fishcps.trampoline import Done
from tests.rewrite.derive.programs import define, define_function

STYLES = "cps", "trampolined", "defunc"

CASES = {
    "a global read before the call": """
        count = 0
        def f(n):
            global count
            count += 1
            if n:
                count += f(n - 1)
            return count + (n and f(n - 1))""",
    "a global function that the run replaces": """
        def g(x): return x + 1
        def swap():
            global g
            g = lambda x: x * 10
        def f(n):
            return g(f(n - 1)) if n else swap() or 1""",
    "a list that is read, then changed": """
        def f(n, xs=[]):
            xs.append(n)
            return (xs[-1], len(xs), *xs, f"{xs}", f(n - 1)) if n else ()""",
    "adding in place": """
        def f(n):
            xs = ys = [n]
            xs += f(n - 1) if n else []
            return ys""",
    "a closure closures after the call": """
        def f(n):
            if n == 0:
                return []
            rest = f(n - 1)
            closures = [*rest, lambda: n]
            return [g() for g in closures] if n == 3 else closures""",
    "a closure that sees a later assignment": """
        def f(n):
            x = 0
            get = lambda: x
            x = f(n - 1) + 1 if n else 5
            return get()""",
    "inner functions that call each other": """
        def f(n):
            subtotal = f(n - 1) if n else 0
            def even(i): return i == 0 or odd(i - 1)
            def odd(i): return i != 0 and even(i - 1)
            return subtotal + even(n)""",
    "a variable that is set on some paths": """
        def f(n):
            if n == 1:
                x = 1
            if n == 0:
                return 0
            return f(n - 1) + x""",
    "a variable that is only set later": """
        x = 5
        def f(n):
            print(x)
            x = f(n - 1)""",
    "a return inside a loop, after the call": """
        def f(n):
            subtotal = f(n - 1) if n else 0
            for i in range(9):
                if i > subtotal:
                    return i
            return -1""",
    "a return inside try": """
        def f(n, memo={0: 0}):
            try:
                return memo[n]
            except KeyError as error:
                print(error)
            try:
                memo[9]
            except KeyError as error:
                print(error)
            return f(n - 1) + memo[n]""",
    "a variable of an enclosing function": """
        def make():
            calls = 0
            def f(n):
                nonlocal calls
                calls += 1
                return calls + f(n - 1) + calls if n else 0
            return f
        f = make()""",
    "an attribute of the function": """
        def f(n):
            f.calls += 1
            return f.calls * f(n - 1) if n else 1
        f.calls = 0""",
    "every kind of parameter": """
        def f(n, /, *more, by=1, **named):
            return f(n - by, n, *more, by=by, **named, **{f"x{n}": n}) if n else (more, named)""",
    "no arguments": """
        pending = [1, 2, 3]
        def f(*_):
            return pending.pop() + f() if pending else 0""",
    "a default whose name has changed": """
        step = 1
        def f(n, by=step):
            return 1 + f(n - by) if n > 0 else 0
        step = 2""",
    "an invalid call": """
        def f(n):
            print(n)
            return f(print("argument"), 2)""",
    "names that generated code uses": """
        def f(k, v=1, apply=2, Done=3, state=4, type=5,
              budget=6, identity=7, f_k=8, f_step=9, _=0):
            cont, a, b, trampoline, after_first = 1, 2, 3, 4, 5
            if k == 0:
                return v + apply + Done + state + type + budget + identity + f_k + f_step
            f(0)
            return f(k - 1) + cont + f(k - 1, v=a) + b + trampoline + after_first + _""",
    "an argument that is a Done": """
        def f(n):
            return ("unwrapped", n.value) if isinstance(n, Done) else f(Done(n))""",
    "an attribute with the function's name": """
        class Node: pass
        def f(n):
            node = Node()
            node.f = f(n - 1) + 1 if n else 0
            return node.f""",
    "a comprehension whose variable has an outer name": """
        y = 4
        def f(n, x=1):
            if n == 0:
                return 0
            return f(0) + f(len([x + y for x in range(x) for y in [0]]) - 1) + x + y""",
    "a docstring that looks like code": '''
        def f(n):
            def g():
                """Use it so:

                    def h(): pass
                """
            return g.__doc__ + f(n - 1) if n else ""''',
    "an iterator that rewinds when a for starts": """
        class Upto:
            def __init__(self, n): self.n = n
            def __iter__(self):
                self.i = -1
                return self
            def __next__(self):
                self.i += 1
                if self.i == self.n:
                    raise StopIteration
                return self.i
        def f(n):
            return [f(i) for i in Upto(n)]""",
    "a list that grows while a loop runs over it": """
        def f(n):
            pending = [0] * bool(n)
            for i in pending:
                print(f(i))
                pending += [i + 1] * (i + 1 < n)
            return pending""",
    "the variable of a loop, used after it": """
        def f(n):
            for i in range(n):
                print(n)
                f(i)
            return i""",
    "closures closures in a loop": """
        def f(n):
            closures = []
            for i in range(n):
                closures.append(lambda: i)
                f(0)
            return [g() for g in closures]""",
    "sum's rounding": """
        def f(n):
            return sum(x * f(0) for x in [0.1] * 10 + [1e16, 1.0, -1e16]) if n else 1""",
    "sum of strings": "def f(n, s=''): return sum((f(0) for _ in 'ab'), s) if n else 'x'",
    "options, and no items": """
        def f(n, key=None):
            return "a" + max((f(i) for i in range(n)), key=key, default="$0")""",
    "the first of equal maxima": "def f(n): return max(f(0) * x for x in (1, 1.0)) if n else 1",
    "one function's variable with the name of another's global": """
        x = 100
        def f(n):
            x = n
            return g(n - 1) + x if n else 0
        def g(n):
            return f(n) + x""",
    "a helper with a default that is evaluated once": """
        def f(n):
            def go(i, seen=[n]):
                seen.append(i)
                return go(i - 1) if i else seen
            return go(1), go(2)""",
    "a helper inside a function that is recursive too": """
        def f(n):
            subtotal = f(n - 1) if n else []
            def go(i): return n + go(i - 1) if i else 0
            return subtotal + [go(n)]""",
    "a recursive generator that is only used": """
        def upto(n):
            if n:
                yield from upto(n - 1)
                yield n
        def f(n):
            return f(n - 1) + list(upto(n)) if n else []""",
    "a cache that distinguishes 1 from 1.0": """
        from functools import cache
        @cache
        def f(n):
            return [f(1), f(1.0)] if n == 3 else str(n)""",
    "a lambda": "f = lambda n: 1 if n == 0 else n * f(n - 1)",
    "no recursion": "def f(n): return [i for i in range(n)]",
    "text that is not ASCII": """
        def f(数):
            return "ふ\\x01'" + f(数 - 1) + '"' if 数 else '''a
              b'''""",
    "unpacking in a list comprehension": "def f(n): return [*f(i) for i in range(n)] or [n]",
    "unpacking in a set comprehension": "def f(n): return {*f(i) for i in range(n)} | {n}",
    "unpacking in a dict comprehension": "def f(n): return {**f(i) for i in range(n)} | {n: n}",
    "unpacking a list as a mapping": "def f(n): return {**f(0) for _ in 'a'} if n else [(1, 2)]",
    "unpacking in sum": "def f(n): return [sum(*f(i) for i in range(n)), 1]",
    "unpacking in join": "def f(n): return '-'.join(*f(i) for i in range(n)) + str(n)",
    "a renamed variable in a t-string": """
        def f(n):
            i = 100
            return [t"{i}".values[0] + len(f(i)) for i in range(n)], t"{i = }".strings""",
    "a call in a t-string": """
        def f(n):
            inner = f(n - 1) if n else ""
            return repr(t"<ul>{inner}</ul>{n:>{n}}{n and f(0)!r}")""",
    "a t-string beside the user's Template": """
        Template = str
        def f(n): return Template(t"{f(n - 1)}") if n else 0""",
    "an inner generic function": """
        def f(n):
            T = "outer"
            def go[T: int, *Ts](i: T, seen):
                return go(i - 1, seen | {T}) if i else (len(seen), T.__name__, T.__bound__, str(Ts))
            return go(n, set()), T""",
    "a generic function": "def f[T](n: T) -> T: return T.__name__ + f(n - 1) if n else ''",
    "a local name in an inner dataclass's annotation": """
        from dataclasses import dataclass, fields
        def f(n):
            kind = int
            previous = f(n - 1) if n else []
            @dataclass
            class Row:
                value: kind
            return previous + [fields(Row)[0].type]""",
    "a type alias that is evaluated later": """
        def f(n):
            type Alias = value
            value = f(n - 1) + 1 if n else 0
            return Alias.__value__""",
    "undefined annotations": """
        def f(n: Tree, by: Step = 1) -> Result:
            x: Missing = f(n - by) if n else 0
            return x + 1""",
    "a special method": """
        class Chain:
            def __init__(self, rest): self.rest = rest
            def __getitem__(self, n):
                for _ in range(bool(n)):
                    return 1 + self.rest.__getitem__(n=n - 1)
                return 0
        f = Chain(Chain(Chain(Chain(None)))).__getitem__""",
    "private variables of a method": """
        class K:
            def f(self, n):
                get = lambda: __x
                if (__x := n):
                    __x += self.f(n - 1)
                return get()
        f = K().f""",
    "a function called join": """
        def join(parts): return "+".join(parts)
        def f(n): return join([f(i) for i in range(n)]) + str(n)""",
    "super in a nested class": """
        class Outer:
            class Base:
                def f(self, n): return 1 + self.f(n - 1) if n else 0
            class Child(Base):
                def f(self, n): return 2 * super().f(n)
        f = Outer.Child().f""",
    "a global function replaced through globals": """
        def g(x): return x + 1
        def f(n):
            globals()["g"] = lambda x: x + n
            return g(f(n - 1)) if n else 1""",
    "a global function replaced through its module": """
        class Module: pass
        module = Module()
        module.__dict__ = globals()
        def g(x): return x + 1
        def f(n):
            module.g = lambda x: x + n
            return g(f(n - 1)) if n else 1""",
    "the current exception before a call": """
        import traceback
        def f(n):
            try:
                return 1 // (n == 0)
            except ZeroDivisionError:
                if n > 5:
                    raise
                last_line = traceback.format_exc().splitlines()[-1]
                return last_line, f(n - 1)""",
    "StopIteration that is caught": """
        def f(n, items=iter(range(3))):
            try:
                item = next(items)
            except StopIteration:
                item = -1
            return item + sum(f(i) for i in range(n))""",
    "an unbound variable in a closure": """
        def f(n):
            get = lambda: x
            x = f(n - 1) if n else get()""",
    "a cache that evicts": """
        from functools import lru_cache
        @lru_cache(maxsize=1)
        def f(n):
            print(n)
            return f(n - 1) + f(n - 2) + f(n=n - 1) + f(n - 1) if n > 0 else 1""",
    "an inner cache that evicts": """
        from functools import lru_cache
        def f(n):
            @lru_cache(2, typed=True)
            def go(i, *, by=1):
                print(i)
                return go(i - by) + go(i - 2.0) + go(i - 2) if i > 0 else 1
            return go(n)""",
    "a cached method": """
        from functools import cache
        class K:
            @cache
            def f(self, n):
                print(n)
                return self.f(n - 1) + self.f(n - 1) if n else 1
        f = K().f""",
    "sum with int and type redefined": """
        int = float
        def f(n, type=1): return sum(f(0) * x for x in [1, 2] + [0.1] * 10) if n else type""",
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_forms_match_python(text, capsys):
    def observe(convert):
        fn = convert(define_function(text, Done=Done))
        try:
            result = fn(3)
        except (TypeError, NameError, KeyError) as error:
            result = type(error), str(error)
        return result, capsys.readouterr().out

    expected = observe(lambda fn: fn)
    for style in STYLES:
        assert observe(lambda fn, style=style: getattr(derive(fn), style)) == expected


def test_the_signature_allows_undefined_annotations():
    form = derive(define_function(CASES["undefined annotations"])).cps
    assert list(inspect.signature(form).parameters) == ["n", "by"]


@pytest.mark.parametrize("style", STYLES)
def test_a_form_reads_and_fills_the_original_cache(style):
    @functools.cache
    def walk(n):
        return walk(n - 1) + random.random() if n else 0

    code, stored = walk.__wrapped__.__code__, walk(3)
    form = getattr(derive(walk), style)
    assert form(3) == stored
    assert form(6) == form(6) == walk(6)
    with pytest.raises(TypeError, match="unhashable"):
        form([])
    assert walk.__wrapped__.__code__ is code and walk.cache_info().currsize == 7


def test_mutual_recursion_in_the_standard_library():
    text = "[" * 5000 + "]" * 5000
    end, value = derive(tomllib._parser.parse_value).defunc(text, 0, float)
    depth = 1
    while value:
        [value], depth = value, depth + 1
    assert (end, depth) == (10_000, 5000)


@pytest.mark.parametrize("other_class", ["", "class Other:\n def odd(self, n): return self.odd(n)"])
def test_mutual_methods_of_a_nested_class(other_class):
    namespace = define(
        "class Outer:\n class Inner:\n"
        "  def even(self, n): return n == 0 or self.odd(n - 1)\n"
        "  def odd(self, n): return n != 0 and self.even(n - 1)\n" + other_class
    )
    inner = namespace["Outer"].Inner
    form = derive(inner.even).defunc
    exec(form.source, namespace)
    assert form(inner(), 10_000) is namespace[form.__name__](inner(), 10_000) is True
