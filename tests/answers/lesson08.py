"""Right answers for lesson 08, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "08-calls": [
        """
        from math import comb
        calls_of_B2 = lambda n: 5 + 5 * n + 4 * comb(n + 1, 2)
        """,
        "calls_of_B2 = lambda n: 5 + 5 * n + 4 * n * (n + 1) / 2",
        "calls_of_B2 = lambda n: (2 * n + 5) * (n + 1)",
    ],
    "08-naive": [
        """
        from functools import cache

        @cache
        def B(m, n, f):
            return f(n) if m == 0 else B(m - 1, B(m, n - 1, f) if n else 1, f)
        """,
        """
        def B(row, column, bottom):
            match row, column:
                case 0, _:
                    return bottom(column)
                case _, 0:
                    return B(row - 1, 1, bottom)
            inner = B(row, column - 1, bottom)
            return B(row - 1, inner, bottom)

        def S(m, f):
            return B(m, m, f), lambda x: B(x, x, f)

        def power(s, count):
            return lambda *pair: power(s, count - 1)(*s(*pair)) if count else pair

        def SS(m, f, s):
            t = power(s, f(m))
            return t(m, f) + (t,)
        """,
    ],
    "08-cps": [
        """
        def B_k(m, n, f, k):
            print(m, n)
            if m == 0:
                return f(n, k)
            if n == 0:
                return B_k, (m - 1, 1, f, k)
            def outer(v):
                return B_k, (m - 1, v, f, k)
            return B_k, (m, n - 1, f, outer)

        def S_k(m, f, k):
            from functools import partial
            def diagonal(f, x, k):
                return B_k, (x, x, f, k)
            g = partial(diagonal, f)
            return B_k, (m, m, f, lambda v: (k, ([v, g],)))
        """,
        """
        def B_k(m, n, f, k):
            "With thunks."
            if m == 0:
                return f(n, k)
            if n == 0:
                return lambda: B_k(m - 1, 1, f, k)
            return lambda: B_k(m, n - 1, f, lambda v: lambda: B_k(m - 1, v, f, k))

        def S_k(m, f, k):
            g = lambda x, then: lambda: B_k(x, x, f, then)
            return g(m, lambda v: k((v, g)))

        def SS_k(m, f, s, k):
            def counted(count):
                t = lambda m, f, then: lambda: repeat_k(s, count, m, f, then)
                return t(m, f, lambda pair: k(pair + (t,)))
            return f(m, counted)
        """,
    ],
    "08-defunc": [
        """
        def B_step(m, n, f, k):
            if m and n:
                k.append(["B", m - 1, f])
            return ("call", f, n) if not m else ("B", m, n - 1, f) if n else ("B", m - 1, 1, f)

        def S_step(m, f, k):
            k.append(["with", ("diagonal", f)])
            return "B", m, m, f

        def apply(k, v):
            "One kind of record finishes both the pair and the triple."
            if not k:
                return Done(v)
            tag, *fields = k.pop()
            if tag == "B":
                return "B", fields[0], v, fields[1]
            if tag == "again":
                return "repeat", fields[0], fields[1] - 1, *v
            if tag == "with":
                return apply(k, (*v, *fields) if type(v) is tuple else (v, *fields))
            m, f, s = fields
            k.append(["with", ("repeated", s, v)])
            return "repeat", s, v, m, f
        """
    ],
}
WRONG = {
    "08-calls": [
        ("value-not-count", "calls_of_B2 = lambda n: 2 * n + 3"),
        ("own-call-missing", "calls_of_B2 = lambda n: 2 * n * n + 6 * n + 5"),
        ("float-precision", "calls_of_B2 = lambda n: 5 + 7 * n + 2.0 * n * n"),
        ("not-closed-form", "calls_of_B2 = lambda n: 5 + 5 * n + 4 * sum(range(n + 1))"),
        (
            "not-closed-form",
            "calls_of_B2 = lambda n: calls_of_B2(n - 1) + 4*n + 5 if n else 5",
        ),
        (
            "forbidden-call",
            """
            from fishcps import magnitude

            def calls_of_B2(n):
                return magnitude.calls(2, n)
            """,
        ),
    ],
    "08-naive": [
        ("wrong-tuple-length", "def S(m, f): return B(m, m, f)"),
        ("forbidden-call", "from fishcps.naive import B"),
        ("forbidden-call", "from fishcps.cps import S"),
        (
            "f-ignored",
            """
            def B(m, n, f):
                return n + 1 if m == 0 else B(m - 1, B(m, n - 1, f) if n else 1, f)
            """,
        ),
        ("returns-f", "def S(m, f): return B(m, m, f), f"),
        ("g-uses-m", "def S(m, f): return B(m, m, f), lambda x: B(m, x, f)"),
        (
            "count-recomputed",
            """
            def SS(m, f, s):
                def t(m, f):
                    for _ in range(f(m)):
                        m, f = s(m, f)
                    return m, f
                return *t(m, f), t
            """,
        ),
    ],
    "08-cps": [
        (
            "unconverted-call",
            """
            def B_k(m, n, f, k):
                if m == 0 or n == 0:
                    return (B_k, (m - 1, 1, f, k)) if m else (f, (n, k))
                return B_k, (m, n - 1, f, lambda v: (k, (trampoline(B_k, m - 1, v, f, Done),)))
            """,
        ),
        (
            "unconverted-call",
            """
            def S_k(m, f, k):
                g = lambda x, k: (B_k, (x, x, f, k))
                return k, ((trampoline(g, m, Done), g),)
            """,
        ),
        (
            "nested-trampoline",
            """
            def SS_k(m, f, s, k):
                count = trampoline(f, m, Done)
                t = lambda m, f, k: (repeat_k, (s, count, m, f, k))
                return t, (m, f, lambda pair: (k, ((*pair, t),)))
            """,
        ),
        (
            "wrong-tuple-length",
            """
            def SS_k(m, f, s, k):
                def with_count(count):
                    t = lambda m, f, k: (repeat_k, (s, count, m, f, k))
                    return t, (m, f, lambda pair: (k, ((pair, t),)))
                return f, (m, with_count)
            """,
        ),
        ("forbidden-call", "from fishcps.cps import SS_k"),
        ("continuation-not-passed", "def B_k(m, n, f, k): return k, (f(n),)"),
        ("bad-bounce-loose-arguments", "def B_k(m, n, f, k): return f, n, k"),
        ("bare-value", "def B_k(m, n, f, k): return n + 1"),
        (
            "unconverted-call",
            """
            def B_k(m, n, f, k):
                return k, (B(m, n, lambda x: trampoline(f, x, Done)),)
            """,
        ),
        (
            "tuple-not-wrapped",
            """
            def S_k(m, f, k):
                g = lambda x, k: (B_k, (x, x, f, k))
                return g, (m, lambda v: (k, (v, g)))
            """,
        ),
        (
            "count-recomputed",
            """
            def SS_k(m, f, s, k):
                def t(m, f, k):
                    return f, (m, lambda count: (repeat_k, (s, count, m, f, k)))
                return t, (m, f, lambda pair: (k, ((*pair, t),)))
            """,
        ),
        (
            "outer-continuation",
            """
            def S_k(m, f, k):
                def g(x, k2):
                    return B_k, (x, x, f, k)
                return g, (m, lambda v: (k, ((v, g),)))
            """,
            ": def g(x, k2):",
        ),
        (
            "outer-continuation",
            """
            def S_k(m, f, k):
                def g(x):
                    return B_k, (x, x, f, k)
                return g, (m, lambda v: (k, ((v, g),)))
            """,
        ),
    ],
    "08-defunc": [
        ("done-missing", "def apply(k, v): return v", "returns `Done(v)`"),
        (
            "count-not-decremented",
            """
            right_apply = apply

            def apply(k, v):
                if k and k[-1][0] == "again":
                    _, s, count = k.pop()
                    return "repeat", s, count, *v
                return right_apply(k, v)
            """,
            "the `- 1` is missing",
        ),
        (
            "again-record-misread",
            """
            right_apply = apply

            def apply(k, v):
                return right_apply(k, v) if not k or k[-1][0] != "again" else Done(v)
            """,
        ),
        (
            "unconverted-call",
            """
            def S_step(m, f, k):
                return apply(k, (run_machine(step, ("B", m, m, f)), ("diagonal", f)))
            """,
        ),
        (
            "unconverted-call",
            """
            def SS_step(m, f, s, k):
                t = "repeated", s, run_machine(step, ("call", f, m))
                k.append(("triple", t))
                return "transform", t, m, f
            """,
        ),
        ("record-called", "def B_step(m, n, f, k): return apply(k, f(n))"),
        ("result-incomplete", "def S_step(m, f, k): return 'B', m, m, f"),
        (
            "function-in-record",
            """
            def S_step(m, f, k):
                k.append(("pair", lambda x: B(x, x, f)))
                return "B", m, m, f
            """,
        ),
        (
            "too-few-records",
            """
            def B_step(m, n, f, k):
                return apply(k, B(m, n, succ if f == "succ" else S(0, succ)[1]))
            """,
        ),
    ],
}
