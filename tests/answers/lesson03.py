"""Right answers for lesson 03, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "03-spot": [
        "def tail_calls_in_puzzle(): return ['g', 'e', 'b']",
        "def tail_calls_in_puzzle(): return 'b, e, g'",
    ],
    "03-factorial": [
        """
        from fishcps import tailrec

        @tailrec
        def factorial(n, acc=1):
            return factorial(n - 1, acc * n) if n else acc
        """,
        """
        def factorial(n, acc=1):
            if n <= 1:
                return acc
            else:
                return factorial(n=n - 1, acc=acc * n)
        """,
        """
        from functools import wraps

        def logged(fn):
            @wraps(fn)
            def wrapper(*args):
                print(args)
                return fn(*args)
            return wrapper

        @logged
        def factorial(n, acc=1):
            return (n == 0 and acc) or factorial(n - 1, acc * n)
        """,
        """
        def times(a, b):
            return a * b

        def factorial(n):
            "Counts up, calls a helper that is not in tail position, and waits once itself."
            def climb(i, product):
                return product if i > n else climb(i + 1, times(product, i))
            result = climb(1, 1)
            return result
        """,
    ],
    "03-words": [
        """
        def between(text, count):
            text = text.lstrip(" ")
            return within(text, count + 1) if text else count

        def within(text, count):
            return between(text.partition(" ")[2], count)
        """,
        """
        def between(s, n):
            return n if not s else between(s[1:], n) if s[0].isspace() else within(s, n + 1)

        def within(s, n):
            return between(s, n) if s[:1] in ("", " ") else within(s[1:], n)
        """,
    ],
    "03-fib": [
        """
        from functools import lru_cache

        @lru_cache(maxsize=None)
        def fib(n, pair=(0, 1)):
            return fib(n - 1, (pair[1], sum(pair))) if n else pair[0]
        """,
        "def fib(n, a=0, b=1): return fib(n - 1, b, a + b) if n else a",
    ],
    "03-factors": [
        """
        def factors(n, d=2, found=()):
            return inner(n, d, found) if n > 1 else list(found)

        def inner(n, d, found):
            return inner(n // d, d, (*found, d)) if n % d == 0 else factors(n, d + 1, found)
        """,
    ],
}
WRONG = {
    "03-spot": [
        ("not-a-tail-call-a", "tail_calls_in_puzzle = lambda: set('abeg')"),
        ("not-a-tail-call-c", "tail_calls_in_puzzle = lambda: set('bceg')"),
        ("not-a-tail-call-d", "tail_calls_in_puzzle = lambda: set('bdeg')"),
        ("not-a-tail-call-f", "tail_calls_in_puzzle = lambda: set('befg')"),
        ("not-a-tail-call-h", "tail_calls_in_puzzle = lambda: set('begh')"),
        ("missing-tail-call", "tail_calls_in_puzzle = lambda: set('bg')"),
    ],
    "03-factorial": [
        (
            "not-tail-call",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return acc
                result = factorial(n - 1, acc * n)
                return result
            """,
        ),
        (
            "not-tail-call",
            "def factorial(n): return n * factorial(n - 1) if n else 1",
            "`20 * □` still to do",
        ),
        (
            "not-recursive",
            """
            def factorial(n, acc=1):
                while n:
                    n, acc = n - 1, acc * n
                return acc
            """,
        ),
        (
            "not-tail-call",
            """
            def direct(n):
                return n * direct(n - 1) if n else 1

            def factorial(n, acc=1):
                return direct(n)
            """,
        ),
        (
            "base-case-ignores-accumulator",
            "def factorial(n, a=1): return factorial(n - 1, a * n) if n else 1",
        ),
        (
            "missing-return",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return acc
                factorial(n - 1, acc * n)
            """,
        ),
        (
            "not-tail-call",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return acc
                try:
                    return factorial(n - 1, acc * n)
                except ValueError:
                    return 0
            """,
        ),
        (
            "accumulator-not-passed",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return acc
                return factorial(n - 1, n)
            """,
        ),
        (
            "accumulator-not-passed",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return acc
                acc *= n
                return factorial(n - 1)
            """,
        ),
        (
            "leftover-stub",
            """
            def factorial(n, acc=1):
                if n > 0:
                    return factorial(n - 1, acc * n)
                raise NotImplementedError()
            """,
        ),
        (
            "misspelled-name",
            """
            def factorial(n, acc=1):
                if n == 0:
                    return ac
                return factorial(n - 1, acc * n)
            """,
        ),
        (
            "missing-return",
            """
            def factorial(n, acc=1):
                if n == 0:
                    print(acc)
                else:
                    return factorial(n - 1, acc * n)
            """,
        ),
    ],
    "03-words": [
        (
            "not-tail-call",
            """
            def between(text, count):
                if not text:
                    return count
                return between(text[1:], count) if text[0] == " " else 1 + within(text[1:], count)
            """,
        ),
        ("counts-letters", "def within(text, count): return between(text, count)"),
        (
            "one-function",
            """
            def between(text, count, last=" "):
                if not text:
                    return count
                return between(text[1:], count + (last == " " != text[0]), text[0])
            """,
        ),
        (
            "separator-is-not-a-space",
            """
            def between(text, count):
                if not text:
                    return count
                if text[0].isalpha():
                    return within(text[1:], count + 1)
                return between(text[1:], count)

            def within(text, count):
                if not text:
                    return count
                return within(text[1:], count) if text[0].isalpha() else between(text[1:], count)
            """,
        ),
    ],
    "03-fib": [
        ("not-tail-call", "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)"),
        ("next-number", "def fib(n, a=0, b=1): return fib(n - 1, b, a + b) if n else b"),
        (
            "not-tail-call",
            "def fib(n, acc=0): return acc + n if n < 2 else fib(n - 1, fib(n - 2, acc))",
        ),
        (
            "sequential-assignment",
            """
            def fib(n, a=0, b=1):
                if n == 0:
                    return a
                a = b
                b = a + b
                return fib(n - 1, a, b)
            """,
        ),
    ],
    "03-factors": [
        ("uses-loop", "factors = factors_loop"),
        (
            "not-tail-call",
            """
            def factors(n, d=2):
                if n == 1:
                    return []
                return [d] + factors(n // d, d) if n % d == 0 else factors(n, d + 1)
            """,
        ),
        (
            "mutable-default",
            """
            def factors(n, d=2, found=[]):
                if n == 1:
                    return found
                if n % d == 0:
                    found.append(d)
                    return factors(n // d, d, found)
                return factors(n, d + 1, found)
            """,
        ),
        (
            "divisor-skipped",
            """
            def factors(n, d=2, found=[]):
                if n == 1:
                    return found
                if n % d == 0:
                    return factors(n // d, d + 1, found + [d])
                return factors(n, d + 1, found)
            """,
        ),
        (
            "true-division",
            """
            def factors(n, d=2, found=()):
                if n == 1:
                    return list(found)
                return factors(n, d + 1, found) if n % d else factors(n / d, d, (*found, d))
            """,
        ),
    ],
}
