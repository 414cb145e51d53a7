"""Right answers for lesson 06, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "06-count": [
        """
        from itertools import count

        def count_bounces(value):
            for n in count():
                if not callable(value):
                    return value, n
                value = value()
        """
    ],
    "06-gcd": [
        """
        from functools import partial

        def gcd_bouncing(a: int, b: int):
            assert a > 0 and b > 0
            print(f"{a=} {b=}")
            return a if a == b else partial(gcd_bouncing, min(a, b), abs(a - b))
        """,
        """
        def euclid(a, b):
            return Done(a) if a == b else (euclid, (min(a, b), abs(a - b)))

        def gcd(a, b):
            return trampoline(euclid, a, b)
        """,
        """
        from dataclasses import dataclass

        @dataclass
        class PendingCall:
            function: object
            arguments: tuple

        def euclid(a, b):
            return a if a == b else PendingCall(euclid, (min(a, b), abs(a - b)))

        def gcd(a, b):
            "On a trampoline of its own."
            result = euclid(a, b)
            while isinstance(result, PendingCall):
                result = result.function(*result.arguments)
            return result
        """,
    ],
    "06-alternate": [
        """
        def alternate_bouncing(xs, i, k):
            print(xs, i)
            if i == len(xs):
                return k, [0]
            return alternate_bouncing, [xs, i + 1, lambda v: [k, [xs[i] - v]]]
        """,
        """
        from functools import partial

        def walk(xs, i, k):
            if i == len(xs):
                return partial(k, 0)
            return partial(walk, xs, i + 1, lambda v: partial(k, xs[i] - v))

        def alternate(xs):
            return bounce(walk(xs, 0, lambda v: v))
        """,
    ],
    "06-height": [
        """
        from collections import namedtuple

        Call = namedtuple("Call", "fn args")

        def call(fn, *args):
            return Call(fn, args)

        def height_bouncing(tree, k):
            print("at", tree)
            match tree:
                case left, right:
                    finish = lambda a: lambda b: call(k, 1 + max(a, b))
                    then = lambda a: call(height_bouncing, right, finish(a))
                    return call(height_bouncing, left, then)
            return call(k, 0)
        """,
        """
        def up(t, k):
            if type(t) is int:
                return k(0)
            return lambda: up(t[1], lambda a: lambda: up(t[0], lambda b: lambda: k(max(a, b) + 1)))

        def height(tree):
            return bounce(up(tree, lambda v: v))
        """,
    ],
}
WRONG = {
    "06-count": [
        (
            "stack-grows",
            "count_bounces = lambda x, n=0: count_bounces(x(), n + 1) if callable(x) else (x, n)",
        ),
        (
            "off-by-one",
            "count_bounces = lambda x, n=1: count_bounces(x(), n + 1) if callable(x) else (x, n)",
        ),
        (
            "value-called",
            """
            def count_bounces(x):
                x, n = x(), 1
                while callable(x):
                    x, n = x(), n + 1
                return x, n
            """,
        ),
    ],
    "06-gcd": [
        (
            "bare-value",
            """
            def gcd_bouncing(a, b):
                return a if a == b else (gcd_bouncing, (min(a, b), abs(a - b)))

            def gcd(a, b):
                return trampoline(gcd_bouncing, a, b)
            """,
            "finish with `return Done(a)`",
        ),
        (
            "thunk-in-trampoline",
            """
            def gcd_bouncing(a, b):
                return Done(a) if a == b else lambda: gcd_bouncing(min(a, b), abs(a - b))

            def gcd(a, b):
                return trampoline(gcd_bouncing, a, b)
            """,
        ),
        (
            "done-not-unwrapped",
            """
            def gcd_bouncing(a, b):
                return Done(a) if a == b else lambda: gcd_bouncing(b, abs(a - b))
            """,
        ),
        (
            "too-few-bounces",
            "gcd_bouncing = lambda a, b: (lambda: gcd_bouncing(b, a % b)) if b else a",
        ),
        (
            "stack-grows",
            "gcd_bouncing = lambda a, b: a if a == b else lambda: gcd(min(a, b), abs(a - b))",
        ),
        ("stack-grows", "gcd_bouncing = gcd_direct"),
        ("function-not-called", "def gcd(a, b): return gcd_bouncing(a, b)"),
        ("thunk-in-trampoline", "def gcd(a, b): return trampoline(gcd_bouncing, a, b)"),
        (
            "stack-grows",
            """
            def gcd_bouncing(a, b):
                return a if a == b else (lambda: gcd_bouncing(min(a, b), abs(a - b)))()
            """,
        ),
        (
            "stack-grows",
            """
            def gcd_bouncing(a, b):
                if a >= b:
                    return a if a == b else lambda: gcd_bouncing(a - b, b)
                return gcd_bouncing(a, b - a)
            """,
        ),
        (
            "no-trampoline",
            """
            def subtract(a, b):
                return min(a, b), abs(a - b)

            def gcd(a, b):
                while a != b:
                    a, b = subtract(a, b)
                return a
            """,
        ),
        (
            "different-steps",
            """
            def gcd_bouncing(a, b):
                if a == b:
                    return a
                return lambda: gcd_bouncing(a - b, a) if a > b else gcd_bouncing(a, b - a)
            """,
        ),
    ],
    "06-alternate": [
        (
            "first-arguments-in-tuple",
            "def alternate(xs): return trampoline(alternate_bouncing, (xs, 0, Done))",
        ),
        (
            "stack-grows",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return k, (0,)
                return alternate_bouncing, (xs, i + 1, lambda v: k(xs[i] - v))
            """,
        ),
        (
            "swapped-arguments",
            "def alternate(xs): return trampoline(alternate_bouncing, xs, Done, 0)",
        ),
        (
            "bad-bounce-early-start",
            "alternate = lambda xs: trampoline(alternate_bouncing(xs, 0, Done))",
        ),
        ("bad-bounce-loose-arguments", "def alternate_bouncing(xs, i, k): return k, (0)"),
        ("bare-value", "def alternate_bouncing(xs, i, k): return 0"),
        ("missing-return", "def alternate_bouncing(xs, i, k): k, (0,)"),
        (
            "late-binding",
            """
            def alternate_bouncing(xs, i, k):
                for x in xs:
                    k = lambda v, k=k: (k, (x - v,))
                return k, (0,)
            """,
        ),
        (
            "thunk-in-trampoline",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return lambda: k(0)
                return lambda: alternate_bouncing(xs, i + 1, lambda v: lambda: k(xs[i] - v))
            """,
        ),
        (
            "continuation-without-parameter",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return lambda: k(0)
                return lambda: alternate_bouncing(xs, i + 1, lambda: k(xs[i] - v))
            def alternate(xs):
                return bounce(alternate_bouncing(xs, 0, lambda v: v))
            """,
        ),
        (
            "stack-grows",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return lambda: k(0)
                return lambda: alternate_bouncing(xs, i + 1, lambda v: k(xs[i] - v))
            def alternate(xs):
                return bounce(alternate_bouncing(xs, 0, lambda v: v))
            """,
        ),
        (
            "too-many-arguments",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return lambda: k(0)
                return lambda: alternate_bouncing(xs, i + 1, lambda v: lambda: k(xs[i] - v))
            def alternate(xs):
                return bounce(alternate_bouncing, xs, 0, Done)
            """,
        ),
        (
            "unparenthesized-pair",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return k, (0,)
                return alternate_bouncing, (xs, i + 1, lambda v: k, (xs[i] - v,))
            """,
            "`lambda v: (k, (xs[i] - v,))`",
        ),
        (
            "base-case-ignores-accumulator",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return Done(0)
                return alternate_bouncing, (xs, i + 1, lambda v: (k, (xs[i] - v,)))
            """,
            ": return Done(0)",
        ),
        (
            "last-continuation-not-done",
            """
            def alternate(xs):
                return trampoline(alternate_bouncing, xs, 0, lambda v: v)
            """,
        ),
        (
            "stack-grows",
            """
            def alternate_bouncing(xs, i, k):
                if i == len(xs):
                    return k, (0,)
                return alternate_k, (xs, i + 1, lambda v: (k, (xs[i] - v,)))
            """,
            ": return alternate_k, (",
        ),
    ],
    "06-height": [
        (
            "stack-overflow-on-large-input",
            """
            from pprint import pformat

            def height(tree):
                print(pformat(tree))
                return trampoline(height_bouncing, tree, Done)
            """,
        ),
        (
            "unconverted-call",
            """
            def height_bouncing(tree, k):
                if not isinstance(tree, tuple):
                    return k, (0,)
                finish = lambda a: (k, (1 + max(a, height_direct(tree[1])),))
                return height_bouncing, (tree[0], finish)
            """,
        ),
        (
            "forbidden-call",
            "from fishcps import derive; height = derive(height_direct).trampolined",
        ),
        ("unconverted-call", "def height_bouncing(tree, k): return k, (height_direct(tree),)"),
        (
            "stack-grows",
            """
            def height_bouncing(tree, k):
                if not isinstance(tree, tuple):
                    return k, (0,)
                return height_bouncing, (tree[0], lambda a: (k, (1 + max(a, height(tree[1])),)))
            """,
        ),
        (
            "base-case-ignores-accumulator",
            """
            def height_bouncing(tree, k):
                if not isinstance(tree, tuple):
                    return Done(0)
                left, right = tree
                def after_left(a):
                    return height_bouncing, (right, lambda b: (k, (1 + max(a, b),)))
                return height_bouncing, (left, after_left)
            """,
        ),
    ],
}
