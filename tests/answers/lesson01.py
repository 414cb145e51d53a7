"""Right answers for lesson 01, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "01-calls": ["def calls_by_hand(): return [[1, 2], [1, 1], [1, 0], [0, 1], [0, 2], [0, 3]]"],
    "01-twice": ["twice = lambda s: lambda m, f: s(*s(m, f))"],
    "01-mend": [
        """
        from dataclasses import dataclass
        from typing import NamedTuple

        class Triple(NamedTuple):
            m: int
            f: object
            t: object

        @dataclass
        class Repeated:
            s: object
            count: int

            def __call__(self, m, f):
                for _ in range(self.count):
                    m, f = self.s(m, f)
                return m, f

        def mended_SS(m: int, f, s) -> Triple:
            t = Repeated(s, f(m))
            print("made", t)
            return Triple(*t(m, f), t)
        """,
        """
        from functools import partial

        def times(count, s, number, function):
            return (number, function) if count == 0 else times(count - 1, s, *s(number, function))

        def mended_SS(m, f, s):
            "With a docstring, a helper and no closure."
            t = partial(times, f(m), s)
            return (*t(m, f), t)
        """,
    ],
}
WRONG = {
    "01-calls": [
        ("not-a-list-of-pairs", "calls_by_hand = lambda: ['B(1, 2)', 'B(1, 1)']"),
        ("wrong-first-call", "calls_by_hand = lambda: []"),
        (
            "not-a-list-of-pairs",
            "calls_by_hand = lambda: {(1, 2), (1, 1), (1, 0), (0, 1), (0, 2), (0, 3)}",
        ),
        (
            "wrong-next-call",
            "calls_by_hand = lambda: [(1, 2), (0, 3), (1, 1)]",
            "as far as `(1, 2)`",
        ),
        ("too-few-calls", "calls_by_hand = lambda: [(1, 2), (1, 1), (1, 0), (0, 1)]"),
        ("wrong-first-call", "calls_by_hand = lambda: [(1, 1), (1, 0), (0, 1), (0, 2), (0, 3)]"),
        (
            "wrong-order",
            "calls_by_hand = lambda: [(0, 1), (1, 0), (0, 2), (1, 1), (0, 3), (1, 2)]",
        ),
        ("not-a-list-of-pairs", "calls_by_hand = lambda: 4"),
    ],
    "01-twice": [
        ("pair-not-unpacked", "twice = lambda s: lambda m, f: s(s(m, f))"),
        ("wrong-tuple-length", "twice = lambda s: lambda m, f: s(*s(m, f))[0]"),
        ("not-a-transform", "def twice(s): return s(*s(3, succ))"),
        ("applied-once", "twice = lambda s: s"),
        ("old-function", "twice = lambda s: lambda m, f: s(s(m, f)[0], f)"),
        (
            "missing-return",
            """
            def twice(s):
                def t(m, f):
                    return s(*s(m, f))
            """,
            "`return` missing? `twice`",
        ),
    ],
    "01-mend": [
        (
            "late-binding",
            """
            def mended_SS(m, f, s):
                def t(a, b):
                    for _ in range(f(m)):
                        a, b = s(a, b)
                    return a, b
                m, f = t(m, f)
                return m, f, t
            """,
        ),
        (
            "transform-applied-once",
            """
            def mended_SS(m, f, s):
                c = f(m)
                for _ in range(c):
                    m, f = s(m, f)
                return m, f, s
            """,
        ),
        (
            "wrong-tuple-length",
            """
            def mended_SS(m, f, s):
                m, f, t = trapped_SS(m, f, s)
                return (m, f), t
            """,
        ),
        ("wrong-tuple-order", "def mended_SS(m, f, s): return trapped_SS(m, f, s)[::-1]"),
        ("missing-return", "def mended_SS(m, f, s): trapped_SS(m, f, s)"),
        ("count-recomputed", "mended_SS = trapped_SS"),
        ("forbidden-call", "from fishcps.naive import SS as mended_SS"),
        (
            "forbidden-call",
            """
            import fishcps

            def mended_SS(m, f, s):
                return fishcps.defunc.SS(m, f, s)
            """,
        ),
    ],
}
