"""Right answers for lesson 04, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "04-rest": ["rest = lambda hole: 100 - (hole + 1) * 2"],
    "04-find": [
        """
        def find(test, xs, found, missing):
            for x in xs:
                print(x, test(x))
                if test(x):
                    return found(x)
            return missing()
        """,
        """
        def find(test, xs, found, missing):
            for x in filter(test, xs):
                return found(x)
            else:
                return missing()
        """,
        """
        def find(p, items, yes, no):
            if not items:
                return no()
            return yes(items[0]) if p(items[0]) else find(p, items[1:], yes, no)
        """,
    ],
    "04-dice": [
        """
        from functools import partial

        def choose(options, k):
            options = list(options)
            return k(options[0]) + choose(options[1:], k) if options else []

        def second(k, a):
            return choose(range(1, 7), lambda b: k(a + b))

        def two_dice(k):
            return choose(range(1, 7), partial(second, k))
        """,
        """
        def choose(options, k):
            return [result for option in options for result in k(option)]

        def die(k):
            return choose(range(1, 7), k)

        def two_dice(k):
            return die(lambda first: die(lambda second: k(first + second)))
        """,
    ],
    "04-chain": [
        """
        from functools import partial, reduce

        def chain(statements, x, k):
            return reduce(lambda rest, first: partial(first, k=rest), statements[::-1], k)(x)
        """,
        """
        def chain(statements, x, k):
            for statement in reversed(statements):
                k = lambda v, statement=statement, k=k: statement(v, k)
            return k(x)
        """,
    ],
}
WRONG = {
    "04-rest": [
        ("argument-unused", "def rest(v): return 100 - 2 * (9 + 1)"),
        ("includes-square", "def rest(v): return 100 - 2 * (v * v + 1)"),
        ("next-step-only", "def rest(v): return v + 1"),
    ],
    "04-find": [
        ("no-continuation-called", "find = lambda test, xs, *_: next(filter(test, xs), None)"),
        (
            "missing-return",
            """
            def find(test, xs, found, missing):
                for x in xs:
                    if test(x):
                        found(x)
                return missing()
            """,
        ),
        (
            "missing-too-early",
            """
            def find(test, xs, found, missing):
                for x in xs:
                    return found(x) if test(x) else missing()
            """,
        ),
        (
            "tests-after-match",
            """
            def find(test, xs, found, missing):
                matches = [x for x in xs if test(x)]
                return found(matches[0]) if matches else missing()
            """,
        ),
        (
            "continuation-returned",
            """
            def find(test, xs, found, missing):
                for x in xs:
                    if test(x):
                        return found(x)
                return missing
            """,
        ),
    ],
    "04-dice": [
        (
            "choose-not-nested",
            """
            def choose(options, k):
                return k(options[0]) + choose(options[1:], k) if options else []

            two_dice = lambda k: choose([a + b + 2 for a in range(6) for b in range(6)], k)
            """,
        ),
        (
            "k-given-list",
            """
            def two_dice(k):
                a = choose(range(1, 7), outcome)
                b = choose(range(1, 7), outcome)
                return k(a + b)
            """,
        ),
        ("list-of-lists", "def choose(options, k): return [k(x) for x in options]"),
        ("resumed-once", "def choose(options, k): return k(options[0])"),
        (
            "five-faces",
            "two_dice = lambda k: choose(range(1, 6), lambda a: choose(range(a + 1, a + 6), k))",
        ),
        (
            "k-not-called",
            """
            def two_dice(k):
                return choose(range(1, 7), lambda a: choose(range(1, 7), lambda b: [a + b]))
            """,
        ),
        (
            "choose-not-nested",
            "two_dice = lambda k: choose([a + b + 2 for a in range(6) for b in range(6)], k)",
        ),
    ],
    "04-chain": [
        (
            "incomplete-continuation",
            """
            def chain(statements, x, k):
                if not statements:
                    return k(x)
                return statements.pop(0)(x, lambda y: chain(statements, y, k))
            """,
        ),
        (
            "late-binding",
            """
            def chain(statements, x, k):
                for statement in reversed(statements):
                    k = lambda v: statement(v, k)
                return k(x)
            """,
        ),
        (
            "late-binding",
            """
            def chain(statements, x, k):
                for statement in reversed(statements):
                    k = lambda v, k=k: statement(v, k)
                return k(x)
            """,
        ),
        (
            "reversed",
            """
            def chain(statements, x, k):
                for statement in statements:
                    k = lambda v, statement=statement, k=k: statement(v, k)
                return k(x)
            """,
        ),
        (
            "incomplete-continuation",
            """
            def chain(statements, x, k):
                for statement in statements:
                    x = statement(x, lambda v: v)
                return k(x)
            """,
        ),
        (
            "unused-parameter",
            """
            def chain(statements, x, k):
                if not statements:
                    return k(x)
                return statements[0](x, lambda y: chain(statements[1:], x, k))
            """,
        ),
    ],
}
