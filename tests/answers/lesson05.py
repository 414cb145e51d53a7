"""Right answers for lesson 05, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "05-power": [
        "def power_k(b, n, k): return power_k(b, n - 1, lambda v: k(b * v)) if n else k(1)",
        """
        from fishcps import tailrec

        @tailrec
        def power_k(b, n, k):
            return power_k(b, n - 1, lambda v: k(b * v)) if n else k(1)
        """,
        """
        from dataclasses import dataclass

        @dataclass
        class Times:
            b: int
            k: object

            def __call__(self, v):
                return self.k(self.b * v)

        def power_k(b, n, k=identity):
            print(n, k)
            return power_k(b, n - 1, k=Times(b, k)) if n else k(1)
        """,
        """
        def times_k(a, b, k):
            return k(a * b)

        def then_times(b, k):
            return lambda v: times_k(b, v, k)

        def power_k(b, n, k):
            return power_k(b, n - 1, then_times(b, k)) if n else k(1)
        """,
        """
        def times(a, b):
            return a * b

        def power_k(base, exponent, then):
            "Other names, a def for the continuation, and a primitive in direct style."
            def multiply(v):
                product = times(base, v)
                return then(product)
            return power_k(base, exponent - 1, multiply) if exponent else then(1)
        """,
        """
        def power_k(b, n, k):
            if n == 0:
                return k(1)
            return power_k(b, n // 2, lambda half: k(half * half * b ** (n % 2)))
        """,
    ],
    "05-leaves": [
        """
        def leaves_k(tree, k):
            def checked(found):
                assert found == leaves(tree)
                return k(found)
            if not isinstance(tree, tuple):
                return checked([tree])
            return leaves_k(tree[0], lambda a: leaves_k(tree[1], lambda b: checked(a + b)))
        """,
        """
        def leaves_k(tree, k):
            def walk(node, later, k):
                match node:
                    case left, right:
                        return walk(right, later, lambda rest: walk(left, rest, k))
                return k([node, *later])
            return walk(tree, [], k)
        """,
    ],
    "05-m91": [
        """
        from fishcps import tailrec

        @tailrec
        def m91_k(n, k):
            return k(n - 10) if n > 100 else m91_k(n + 11, lambda v: m91_k(v, k))
        """,
        """
        from functools import partial

        def m91_k(n, k):
            return k(n - 10) if n > 100 else m91_k(n + 11, partial(m91_k, k=k))
        """,
    ],
    "05-map": [
        """
        def map_k(f_k, xs, k):
            if not xs:
                return k([])
            return map_k(f_k, xs[:-1], lambda ys: f_k(xs[-1], lambda y: k(ys + [y])))
        """,
        """
        def map_k(f, xs, k):
            def go(i, done):
                return k(done) if i == len(xs) else f(xs[i], lambda y: go(i + 1, [*done, y]))
            return go(0, [])
        """,
    ],
    "05-repair": [
        """
        def contains_k(tree, x, k):
            if not isinstance(tree, tuple):
                return k(x == tree)

            def after_left(found):
                if found:
                    return k(found)
                return contains_k(tree[1], x, k)

            return contains_k(tree[0], x, after_left)
        """,
    ],
    "05-direct": [
        """
        def mystery(n):
            if not n:
                return 0
            a = mystery(n - 1)
            b = mystery(a)
            return n - b
        """,
    ],
}
WRONG = {
    "05-power": [
        (
            "value-as-continuation",
            "def power_k(b, n, k): return power_k(b, n - 1, k(b)) if n else k(1)",
        ),
        (
            "continuation-without-parameter",
            "def power_k(b, n, k): return power_k(b, n - 1, lambda: k(b)) if n else k(1)",
        ),
        (
            "direct-style-then-k",
            "def power_k(b, n, k): return k(b * power(b, n - 1) if n else 1)",
            "`power(3, 39)` is still to be converted",
        ),
        ("direct-style-then-k", "def power_k(b, n, k): return k(power(b, n))"),
        ("direct-style-then-k", "def power_k(b, n, k): return k(b ** n)"),
        (
            "direct-style-then-k",
            "def power_k(b, n, k): return k(b * power_k(b, n - 1, identity) if n else 1)",
        ),
        (
            "base-case-ignores-accumulator",
            "def power_k(b, n, k): return power_k(b, n - 1, lambda v: k(b * v)) if n else 1",
        ),
        (
            "accumulator-not-passed",
            "def power_k(b, n, k): return power_k(b, n - 1, lambda v: b * v) if n else k(1)",
        ),
        ("work-after-k", "def power_k(b, n, k): return b * power_k(b, n - 1, k) if n else k(1)"),
        (
            "k-called-repeatedly",
            "power_k = lambda b, n, k: k(b * power_k(b, n - 1, k) if n else 1)",
        ),
        ("multiplication-lost", "def power_k(b, n, k): return power_k(b, n - 1, k) if n else k(1)"),
        (
            "missing-return",
            """
            def power_k(b, n, k):
                if n == 0:
                    return k(1)
                power_k(b, n - 1, lambda v: k(b * v))
            """,
            "`return` missing? `power_k`",
        ),
        (
            "missing-return",
            """
            def power_k(b, n, k):
                def multiply(v):
                    k(b * v)
                return power_k(b, n - 1, multiply) if n else k(1)
            """,
            "`return` missing? `multiply`",
        ),
        (
            "late-binding",
            """
            def power_k(b, n, k):
                if n == 0:
                    return k(1)
                k = lambda v: k(b * v)
                return power_k(b, n - 1, k)
            """,
        ),
        (
            "swapped-arguments",
            "def power_k(b, n, k): return power_k(b, lambda v: k(b * v), n - 1) if n else k(1)",
        ),
        (
            "missing-return",
            """
            def power_k(b, n, k):
                if n == 0:
                    k(1)
                return power_k(b, n - 1, lambda v: k(b * v))
            """,
        ),
        (
            "unused-parameter",
            """
            def power_k(b, n, k):
                if n == 0:
                    return k(1)
                return power_k(b, n - 1, lambda v: k(b * n))
            """,
        ),
        (
            "base-case-ignores-accumulator",
            """
            def power_k(b, n, k):
                if n == 0:
                    return 1
                return power_k(b, n - 1, lambda v: k(b * v))
            """,
        ),
    ],
    "05-leaves": [
        (
            "unconverted-call",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                return leaves_k(tree[1], lambda b: k(leaves_k(tree[0], identity) + b))
            """,
        ),
        ("direct-style-then-k", "def leaves_k(tree, k): return k(leaves(tree))"),
        (
            "unconverted-call",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                return leaves_k(tree[0], lambda a: k(a + leaves(tree[1])))
            """,
        ),
        (
            "reversed",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                return leaves_k(tree[0], lambda a: leaves_k(tree[1], lambda b: k(b + a)))
            """,
        ),
        (
            "shadowed-parameter",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                l, r = tree
                return leaves_k(l, lambda v: leaves_k(r, lambda v: k(v + v)))
            """,
        ),
        (
            "accumulator-not-passed",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                l, r = tree
                return leaves_k(l, lambda a: leaves_k(r, lambda b: a + b))
            """,
        ),
        (
            "too-few-arguments",
            """
            def leaves_k(tree, k):
                if not isinstance(tree, tuple):
                    return k([tree])
                l, r = tree
                return k(leaves_k(l) + leaves_k(r))
            """,
            "which takes `(tree, k)`",
        ),
    ],
    "05-m91": [
        (
            "unconverted-call",
            "m91_k = lambda n, k: k(n - 10) if n > 100 else m91_k(n + 11, lambda v: k(m91(v)))",
            "`m91(93)` is still to be converted",
        ),
        (
            "unconverted-call",
            "m91_k = lambda n, k: k(n - 10) if n > 100 else m91_k(m91(n + 11), k)",
            "`m91(81)` is still to be converted",
        ),
        (
            "unconverted-call",
            """
            def m91_k(n, k):
                return k(n - 10) if n > 100 else m91_k(n + 11, lambda v: k(m91_k(v, identity)))
            """,
        ),
        (
            "too-few-calls",
            "m91_k = lambda n, k: k(n - 10) if n > 100 else m91_k(n + 11, lambda v: k(91))",
        ),
        ("direct-style-then-k", "def m91_k(n, k): return k(n - 10 if n > 100 else 91)"),
        (
            "outer-call-missing",
            "m91_k = lambda n, k: k(n - 10) if n > 100 else m91_k(n + 11, k)",
        ),
        (
            "unconverted-call",
            "m91_k = lambda n, k: k(n - 10) if n > 100 else m91_k(m91_k(n + 11, identity), k)",
        ),
    ],
    "05-map": [
        (
            "wrong-evaluation-order",
            """
            def map_k(f_k, xs, k):
                if not xs:
                    return k([])
                return map_k(f_k, xs[1:], lambda ys: f_k(xs[0], lambda y: k([y] + ys)))
            """,
        ),
        (
            "cannot-abort",
            """
            def map_k(f_k, xs, k):
                if not xs:
                    return k([])
                return map_k(f_k, xs[1:], lambda ys: k([f_k(xs[0], identity)] + ys))
            """,
        ),
        ("continuation-not-passed", "def map_k(f_k, xs, k): return k(map_list(f_k, xs))"),
        ("direct-style-then-k", "def map_k(f_k, xs, k): return k([f_k(x, identity) for x in xs])"),
        (
            "argument-mutated",
            """
            def map_k(f_k, xs, k):
                if not xs:
                    return k([])
                return f_k(xs.pop(0), lambda y: map_k(f_k, xs, lambda ys: k([y] + ys)))
            """,
        ),
    ],
    "05-repair": [
        (
            "no-short-circuit",
            """
            def contains_k(tree, x, k):
                if not isinstance(tree, tuple):
                    return k(tree == x)
                left, right = tree
                return contains_k(left, x, lambda a: contains_k(right, x, lambda b: k(a or b)))
            """,
        ),
        (
            "unconverted-call",
            """
            def contains_k(tree, x, k):
                if not isinstance(tree, tuple):
                    return k(tree == x)
                left, right = tree
                return contains_k(left, x, lambda a: k(a or contains_k(right, x, identity)))
            """,
        ),
    ],
    "05-direct": [
        ("still-cps", "def mystery(n): return mystery_k(n, identity)"),
        ("one-call-only", "def mystery(n): return n and n - mystery(n - 1)"),
    ],
}
