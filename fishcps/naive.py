"""The Fish number as its definition reads. Pending work waits in Python's call frames."""

from fishcps.adapters import add_argument_checks
from fishcps.basics import Function, Pair, Transform, Triple, succ


def B(m: int, n: int, f: Function = succ) -> int:
    if m == 0:
        return f(n)
    if n == 0:
        return B(m - 1, 1, f)
    return B(m - 1, B(m, n - 1, f), f)


def S(m: int, f: Function) -> Pair:
    def g(x: int) -> int:
        return B(x, x, f)

    return g(m), g


def repeat(s: Transform, count: int, m: int, f: Function) -> Pair:
    if count == 0:
        return m, f
    return repeat(s, count - 1, *s(m, f))


def SS(m: int, f: Function, s: Transform) -> Triple:
    count = f(m)  # fixed now, whatever t is given later

    def t(m: int, f: Function) -> Pair:
        return repeat(s, count, m, f)

    return *t(m, f), t


def iterate(iterations: int, m: int, f: Function, s: Transform) -> int:
    if iterations == 0:
        return m
    return iterate(iterations - 1, *SS(m, f, s))


def fish(iterations: int = 63, m: int = 3, f: Function = succ) -> int:
    return iterate(iterations, m, f, S)


# Calls from other modules have their arguments checked. The calls above do not.
add_argument_checks(globals(), "B", "S", "SS", "fish")
