"""Right answers for lesson 09, and wrong ones as (mistake id, answer, text in the verdict...)."""

PAIR = """
@tailrec
def find_pair(xs, target, i=0, j=1):
    if j < len(xs):
        return (i, j) if xs[i] + xs[j] == target else find_pair(xs, target, i, j + 1)
    return find_pair(xs, target, i + 1, i + 2) if i < len(xs) else None
"""

RIGHT = {
    "09-pair": [PAIR],
    "09-gcd": [
        """
        def gcd(x, y):
            while y:
                rest = x % y
                x = y
                y = rest
            return x
        """,
    ],
    "09-collatz": [
        """
        @tailrec
        def collatz(n, steps=0):
            if n % 2 == 0:
                return collatz(n // 2, steps=steps + 1)
            return steps if n == 1 else collatz(3 * n + 1, steps + 1)
        """,
    ],
    "09-add-up": [
        """
        def value(word):
            try:
                return int(word)
            except ValueError:
                return 0

        @tailrec
        def add_up(words, i=0, acc=0):
            return acc if i == len(words) else add_up(words, i + 1, acc + value(words[i]))
        """,
    ],
    "09-chain": [
        """
        def chain(steps, k):
            for step in steps:
                k = lambda v, k=k, step=step: k(step(v))
            return k
        """,
    ],
}

WRONG = {
    "09-pair": [
        ("index-order", PAIR.replace("j=1", "j=0")),
        ("index-order", PAIR.replace("i + 1, i + 2", "i + 1, i + 1")),
        ("pair-missed", PAIR.replace("i + 1, i + 2", "i + 1, j")),
        ("tailrec-missing", PAIR.replace("@tailrec", "")),
        (
            "uses-loop",
            """
            def find_pair(xs, target):
                for i in range(len(xs)):
                    if target - xs[i] in xs[i + 1 :]:
                        return i, xs.index(target - xs[i], i + 1)
            """,
        ),
        (
            "loops-swapped",
            """
            @tailrec
            def find_pair(xs, target, i=0, j=1):
                if j >= len(xs):
                    return None
                if i == j:
                    return find_pair(xs, target, 0, j + 1)
                return (i, j) if xs[i] + xs[j] == target else find_pair(xs, target, i + 1, j)
            """,
        ),
    ],
    "09-gcd": [
        (
            "sequential-assignment",
            """
            def gcd(a, b):
                while b:
                    a = b
                    b = a % b
                return a
            """,
        ),
        (
            "sequential-assignment",
            """
            def gcd(a, b):
                while b:
                    b = a % b
                    a = b
                return a
            """,
        ),
        ("stack-grows", "def gcd(a, b): return gcd(b, a % b) if b else a"),
        (
            "uses-tailrec",
            """
            from fishcps import tailrec

            @tailrec
            def gcd(a, b):
                return gcd(b, a % b) if b else a
            """,
        ),
        (
            "no-loop",
            """
            import math

            def gcd(a, b):
                return math.gcd(a, b)
            """,
        ),
    ],
    "09-collatz": [
        (
            "not-tail-call",
            "def collatz(n): return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)",
        ),
        (
            "tailrec-missing",
            """
            def collatz(n, steps=0):
                return steps if n == 1 else collatz(3 * n + 1 if n % 2 else n // 2, steps + 1)
            """,
        ),
        (
            "manual-loop",
            """
            def collatz(n, steps=0):
                while n != 1:
                    n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
                return steps
            """,
        ),
        (
            "true-division",
            """
            @tailrec
            def collatz(n, steps=0):
                return steps if n == 1 else collatz(3 * n + 1 if n % 2 else n / 2, steps + 1)
            """,
        ),
        (
            "base-case-ignores-accumulator",
            """
            @tailrec
            def collatz(n, steps=0):
                return 0 if n == 1 else collatz(3 * n + 1 if n % 2 else n // 2, steps + 1)
            """,
        ),
        (
            "off-by-one",
            """
            @tailrec
            def collatz(n, steps=1):
                return steps if n == 1 else collatz(3 * n + 1 if n % 2 else n // 2, steps + 1)
            """,
        ),
    ],
    "09-add-up": [
        (
            "not-tail-call",
            """
            @tailrec
            def add_up(words, i=0, acc=0):
                if i == len(words):
                    return acc
                try:
                    number = int(words[i])
                except ValueError:
                    return add_up(words, i + 1, acc)
                return add_up(words, i + 1, acc + number)
            """,
        ),
        (
            "negative-skipped",
            """
            @tailrec
            def add_up(words, i=0, acc=0):
                if i == len(words):
                    return acc
                return add_up(words, i + 1, acc + (int(words[i]) if words[i].isdigit() else 0))
            """,
        ),
        (
            "not-parsed-by-int",
            """
            @tailrec
            def add_up(words, i=0, acc=0):
                if i == len(words):
                    return acc
                number = int(words[i]) if words[i].lstrip("-").isdigit() else 0
                return add_up(words, i + 1, acc + number)
            """,
        ),
    ],
    "09-chain": [
        (
            "late-bound-steps",
            """
            def chain(steps, k):
                while steps:
                    steps, k = steps[1:], lambda v: k(steps[0](v))
                return k
            """,
        ),
        (
            "late-bound-k",
            """
            def chain(steps, k):
                for step in steps:
                    k = lambda v, step=step: k(step(v))
                return k
            """,
        ),
        (
            "late-bound-step",
            """
            def chain(steps, k):
                for step in steps:
                    k = lambda v, k=k: k(step(v))
                return k
            """,
        ),
        (
            "reversed",
            """
            def chain(steps, k):
                for step in reversed(steps):
                    k = lambda v, k=k, step=step: k(step(v))
                return k
            """,
        ),
        ("not-a-function", "def chain(steps, k): return steps"),
        (
            "stack-grows",
            """
            def chain(steps, k):
                return chain(steps[1:], lambda v: k(steps[0](v))) if steps else k
            """,
        ),
    ],
}
