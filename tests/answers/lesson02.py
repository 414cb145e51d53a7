"""Right answers for lesson 02, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "02-power": [
        """
        class Power:
            def __call__(self, b, n):
                assert n >= 0
                return 1 if n == 0 else b * self(b, n - 1)

        power = Power()
        """,
        """
        def power(x, times):
            "By squaring, so only a few frames deep."
            if times == 0:
                return 1
            half = power(x, times // 2)
            return half * half * (x if times % 2 else 1)
        """,
        """
        from functools import cache

        def power(b, n):
            @cache
            def up_to(i):
                return b * up_to(i - 1) if i else 1
            return up_to(n)
        """,
        """
        from functools import cache

        @cache
        def power(b, n):
            return b * power(b, n - 1) if n else 1

        power(3, 40)
        """,
    ],
    "02-nesting": [
        "nesting = lambda x: 1 + max(map(nesting, x), default=0) if type(x) is list else 0",
        """
        def nesting(x):
            return 1 + max([0, *(nesting(item) for item in x)]) if isinstance(x, list) else 0
        """,
    ],
    "02-halves": [
        """
        def total_between(lo: int, hi: int, depth: int = 0) -> int:
            print("  " * depth, f"total_between({lo}, {hi})")
            if lo >= hi:
                return lo if lo == hi else 0
            mid = (lo + hi) // 2
            return total_between(lo, mid, depth + 1) + total_between(mid + 1, hi, depth + 1)
        """,
        """
        def total_between(lo, hi):
            def part(start, count):
                if count < 3:
                    return start * count + count // 2
                third = count // 3
                return part(start, third) + part(start + third, count - third)
            return part(lo, hi - lo + 1)
        """,
    ],
}
WRONG = {
    "02-power": [
        (
            "unexpected-tailrec",
            """
            from fishcps import tailrec

            @tailrec
            def power(b, n, acc=1):
                return power(b, n - 1, acc * b) if n else acc
            """,
        ),
        ("not-recursive", "def power(b, n): return b ** n"),
        ("no-function-called", "power = pow"),
        (
            "not-recursive",
            """
            def times(a, b):
                return a * b

            def power(b, n):
                result = 1
                for _ in range(n):
                    result = times(result, b)
                return result
            """,
        ),
        ("product-is-zero", "def power(b, n): return b * power(b, n - 1) if n else 0"),
        ("extra-factor", "def power(b, n): return b * power(b, n - 1) if n else b"),
        ("base-case-at-one", "def power(b, n): return b if n == 1 else b * power(b, n - 1)"),
        (
            "swapped-parameters",
            "def power(n, b): return b * power(n - 1, b) if n else 1",
            "`b` goes before `n`",
        ),
        ("swapped-arguments", "def power(b, n): return b * power(n - 1, b) if n else 1"),
        (
            "missing-return",
            """
            def power(b, n):
                if n == 0:
                    return 1
                b * power(b, n - 1)
            """,
        ),
        (
            "zero-to-the-zero",
            """
            def power(b, n):
                if b == 0:
                    return 0
                return b * power(b, n - 1) if n else 1
            """,
        ),
    ],
    "02-nesting": [
        (
            "empty-list",
            "nesting = lambda x: 1 + max(map(nesting, x)) if type(x) is list else 0",
        ),
        (
            "counts-all-lists",
            "nesting = lambda x: 1 + sum(map(nesting, x)) if type(x) is list else 0",
        ),
    ],
    "02-halves": [
        (
            "true-division",
            """
            def total_between(lo, hi):
                mid = (lo + hi) / 2
                return lo if lo == hi else total_between(lo, mid) + total_between(mid + 1, hi)
            """,
        ),
        ("not-recursive", "def total_between(lo, hi): return sum(range(lo, hi + 1))"),
        (
            "too-many-frames",
            "def total_between(lo, hi): return lo if lo == hi else lo + total_between(lo + 1, hi)",
            "must stay under 25",
        ),
        (
            "range-does-not-shrink",
            """
            def total_between(lo, hi):
                if lo == hi:
                    return lo
                middle = (lo + hi) // 2
                return total_between(lo, middle) + total_between(middle, hi)
            """,
        ),
        (
            "true-division",
            """
            def total_between(lo, hi):
                if lo == hi:
                    return lo
                mid = (lo + hi) / 2
                return total_between(lo, mid) + total_between(mid + 1, hi)
            """,
        ),
    ],
}
