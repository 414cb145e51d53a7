"""Right answers for lesson 07, and wrong ones as (mistake id, answer, text in the verdict...)."""

RIGHT = {
    "07-apply": [
        """
        from fishcps import tailrec

        @tailrec
        def apply_all(k, v):
            print(k, v)
            if not k:
                return v
            tag, a = k.pop()
            return apply_all(k, a + v if tag == "add" else a * v if tag == "times" else a - v)
        """,
        """
        from operator import add, mul, sub

        def apply_all(records, value):
            for kind, number in records[::-1]:
                value = {"add": add, "times": mul, "from": sub}[kind](number, value)
            return value
        """,
    ],
    "07-binary": [
        """
        from dataclasses import dataclass

        @dataclass
        class Digit:
            text: str

        def binary_step(n, waiting):
            if n > 1:
                waiting.append(Digit("01"[n & 1]))
                return n >> 1
            digits = str(n) + "".join(record.text for record in reversed(waiting))
            waiting.clear()
            return Done(digits)
        """,
        """
        def binary_step(n, k):
            "The records are bare digits, and are read without being popped."
            if n < 2:
                return Done("".join(map(str, [n, *k[::-1]])))
            k.append(n % 2)
            return n // 2
        """,
    ],
    "07-m91": [
        """
        def m91_step(n, k):
            if not k:
                k.append(0)
            if n <= 100:
                k[0] += 1
                return n + 11
            if k[0] == 0:
                return Done(n - 10)
            k[0] -= 1
            return n - 10
        """,
        """
        def m91_step(state, k):
            "The counter travels in the state."
            n, waiting = state if isinstance(state, tuple) else (state, 0)
            if n <= 100:
                return n + 11, waiting + 1
            return (n - 10, waiting - 1) if waiting else Done(n - 10)
        """,
        """
        class Again:
            def resume(self, v):
                return v
        def m91_step(n, k):
            if n > 100:
                return k.pop().resume(n - 10) if k else Done(n - 10)
            k.append(Again())
            return n + 11
        """,
        """
        from enum import Enum

        Waiting = Enum("Waiting", "OUTER")

        def m91_step(n, k):
            if n <= 100:
                k += [Waiting.OUTER]
                return n + 11
            return n - 10 if k and k.pop() else Done(n - 10)
        """,
    ],
    "07-evaluate": [
        """
        from dataclasses import dataclass
        from typing import NamedTuple

        class Then(NamedTuple):
            right: object

        @dataclass(frozen=True, slots=True)
        class From:
            a: int

        def evaluate_step(e, k):
            print(e, k)
            if isinstance(e, int):
                return evaluate_apply(k, e)
            k.append(Then(e[1]))
            return e[0]

        def evaluate_apply(k, v):
            while k:
                match k.pop():
                    case Then(right):
                        k.append(From(v))
                        return right
                    case From(a):
                        v = a - v
            return Done(v)
        """,
        """
        def evaluate_step(e, stack):
            "Right first, with dictionaries for records."
            if type(e) is tuple:
                stack.append({"left": e[0]})
                return e[1]
            while stack and "minus" in stack[-1]:
                e -= stack.pop()["minus"]
            if not stack:
                return Done(e)
            left, stack[-1] = stack[-1]["left"], {"minus": e}
            return left
        """,
    ],
    "07-label": [
        """
        def label(tag, number):
            return {"red": f"□ * 3 - riddle({number} // 2)", "blue": f"-□ + {number}"}[tag]
        """,
    ],
    "07-marks": [
        """
        def marks(n):
            found = []

            def visit(n):
                if n > 0:
                    visit(n - 1)
                    found.append(n)
                    visit(n - 2)

            visit(n)
            return found
        """,
    ],
}
WRONG = {
    "07-apply": [
        (
            "oldest-first",
            """
            def apply_all(k, v):
                for tag, a in k:
                    v = a + v if tag == "add" else a * v if tag == "times" else a - v
                return v
            """,
        ),
        (
            "subtraction-swapped",
            """
            def apply_all(k, v):
                for tag, a in reversed(k):
                    v = a + v if tag == "add" else a * v if tag == "times" else v - a
                return v
            """,
        ),
        (
            "stack-grows",
            """
            def apply_all(k, v):
                if not k:
                    return v
                tag, a = k.pop()
                return apply_all(k, a + v if tag == "add" else a * v if tag == "times" else a - v)
            """,
        ),
        (
            "done-not-unwrapped",
            """
            from fishcps.trampoline import Done

            def apply_all(k, v):
                while k:
                    t, a = k.pop()
                    v = a + v if t == "add" else a * v if t == "times" else a - v
                return Done(v)
            """,
        ),
    ],
    "07-binary": [
        ("step-function-unused", "def binary(n): return bin(n)[2:]"),
        ("unparenthesized-record", "def binary_step(n, k): return k.append('digit', n % 2)"),
        (
            "record-length-mismatch",
            """
            def binary_step(n, k):
                if n < 2:
                    return binary_apply(k, str(n))
                k.append(("digit", n, n % 2))
                return n // 2
            """,
        ),
        (
            "rebound-list",
            """
            def binary_step(n, k):
                if n < 2:
                    return binary_apply(k, str(n))
                k = k + [("digit", n % 2)]
                return n // 2
            """,
        ),
        (
            "too-few-records",
            """
            def binary_step(n, k):
                if n < 2:
                    return binary_apply(k, str(n))
                k.append(("digit", n % 2))
                return binary_step(n // 2, k)
            """,
        ),
        (
            "done-missing",
            """
            def binary_apply(k, v):
                while k:
                    v += str(k.pop()[1])
                return v
            """,
            "must return `Done(v)`",
        ),
        (
            "function-in-record",
            """
            def binary_step(n, k):
                if n > 1:
                    k.append(lambda v: v + str(n % 2))
                    return n // 2
                v = str(n)
                while k:
                    v = k.pop()(v)
                return Done(v)
            """,
        ),
        (
            "function-in-record",
            """
            def binary_step(n, k):
                if n > 1:
                    k.append(("digit", lambda: n % 2))
                    return n // 2
                return Done(str(n))
            """,
        ),
        ("too-few-records", "def binary_step(n, k): return Done(binary_k(n, lambda v: v))"),
        ("digits-lost", "def binary_apply(k, v): return Done(v)"),
        ("reversed", "binary_apply = lambda k, v: Done(''.join(str(d) for _, d in k) + v)"),
        ("missing-return", "def binary_apply(k, v): Done(v)"),
        (
            "done-not-unwrapped",
            """
            def binary(n):
                k, state = [], n
                while type(state) is not Done:
                    state = binary_step(state, k)
                return state
            """,
        ),
    ],
    "07-m91": [
        (
            "nested-done",
            """
            def m91_apply(k, v):
                while k:
                    k.pop()
                    v = m91_step(v, k)
                return Done(v)
            """,
        ),
        (
            "one-item-tuple",
            """
            def m91_apply(k, v):
                while k:
                    match k.pop():
                        case "again":
                            return v
                return Done(v)
            """,
        ),
        (
            "one-item-tuple",
            """
            def m91_step(n, k):
                if n > 100:
                    return m91_apply(k, n - 10)
                k.append(("again"))
                return n + 11

            def m91_apply(k, v):
                if not k:
                    return Done(v)
                record = k.pop()
                match record:
                    case ("again",):
                        return v
            """,
        ),
        (
            "unconverted-call",
            """
            def m91_apply(k, v):
                while k:
                    k.pop()
                    v = m91_k(v, lambda v: v)
                return Done(v)
            """,
        ),
        ("too-few-records", "def m91_step(n, k): return Done(n - 10 if n > 100 else 91)"),
        ("record-makes-no-call", "def m91_apply(k, v): return k.clear() or Done(v)"),
        (
            "done-missing",
            "def m91_apply(k, v): return v if not k or k.pop() else v",
            "must return `Done(v)`",
        ),
        (
            "recursive-step",
            """
            def m91_apply(k, v):
                if k:
                    k.pop()
                    return m91_step(v, k)
                return Done(v)
            """,
            "`m91_apply` calls `m91_step` itself",
        ),
        (
            "call-to-other-cell",
            """
            def m91_step(n, k):
                if n > 100:
                    return binary_apply(k, n - 10)
                k.append(("again",))
                return n + 11
            def m91_apply(k, v):
                return k.pop() and v if k else Done(v)
            """,
            "never your own `m91_apply`",
        ),
    ],
    "07-evaluate": [
        (
            "unconverted-call",
            """
            def evaluate_step(e, k):
                if not isinstance(e, tuple):
                    return evaluate_apply(k, e)
                k.append(("from", evaluate(e[0])))
                return e[1]
            """,
        ),
        ("too-few-records", "def evaluate_step(e, k): return Done(evaluate(e))"),
        (
            "subtraction-swapped",
            """
            def evaluate_step(e, k):
                if not isinstance(e, tuple):
                    return evaluate_apply(k, e)
                k.append(("then", e[0]))
                return e[1]
            """,
        ),
        (
            "stack-grows",
            """
            def evaluate_apply(k, v):
                if not k:
                    return Done(v)
                tag, x = k.pop()
                if tag == "from":
                    return evaluate_apply(k, x - v)
                k.append(("from", v))
                return x
            """,
        ),
        (
            "record-tag-mismatch",
            """
            def evaluate_step(expression, k):
                if not isinstance(expression, tuple):
                    return evaluate_apply(k, expression)
                left, right = expression
                k.append(("than", right))
                return left
            """,
        ),
    ],
    "07-label": [
        ("invalid-label", "def label(tag, number): return 'a - v'"),
        ("not-a-string", "def label(tag, number): return number"),
        ("subtraction-swapped", "def label(tag, number): return f'v - {number}'"),
        ("next-step-only", "def label(tag, a): return '3 * v' if tag == 'red' else f'{a} - v'"),
        (
            "call-only",
            "def label(tag, a): return f'riddle({a // 2})' if tag == 'red' else f'{a} - v'",
        ),
    ],
    "07-marks": [
        ("second-call-missing", "def marks(n): return marks(n - 1) + [n] if n > 0 else []"),
        ("uses-loop", "marks = marks_loop"),
        (
            "base-case-skipped",
            "def marks(n): return [] if n == 0 else marks(n - 1) + [n] + marks(n - 2)",
        ),
        (
            "only-tail-calls",
            """
            def marks(n, stack=(), found=()):
                if n > 0:
                    return marks(n - 1, (*stack, n), found)
                if stack:
                    return marks(stack[-1] - 2, stack[:-1], (*found, stack[-1]))
                return list(found)
            """,
        ),
    ],
}
