"""The Fish number in continuation-passing style. Pending work waits in a chain of closures.

Each function here matches the one of that name in naive.py, and takes a continuation k as well.
`return g, (x, k)` is the tail call g(x, k), handed to the trampoline to make.
"""

from fishcps.adapters import (
    Continuation,
    CPSFunction,
    DirectTransform,
    convert_arguments_to_cps,
    convert_function_from_cps,
    run_cps,
)
from fishcps.basics import Function, Transform, Triple, succ
from fishcps.support.resource_limits import MAX_STEPS
from fishcps.trampoline import Bounce


def B_k(m: int, n: int, f: CPSFunction, k: Continuation) -> Bounce:
    if m == 0:
        return f(n, k)
    if n == 0:
        return B_k, (m - 1, 1, f, k)
    return B_k, (m, n - 1, f, lambda v: (B_k, (m - 1, v, f, k)))


def S_k(m: int, f: CPSFunction, k: Continuation) -> Bounce:
    def g(x: int, k: Continuation) -> Bounce:
        return B_k, (x, x, f, k)

    return g, (m, lambda v: (k, ((v, g),)))


def repeat_k(s: CPSFunction, count: int, m: int, f: CPSFunction, k: Continuation) -> Bounce:
    if count == 0:
        return k, ((m, f),)
    return s, (m, f, lambda pair: (repeat_k, (s, count - 1, *pair, k)))


def SS_k(m: int, f: CPSFunction, s: CPSFunction, k: Continuation) -> Bounce:
    def with_count(count: int) -> Bounce:
        def t(m: int, f: CPSFunction, k: Continuation) -> Bounce:
            return repeat_k, (s, count, m, f, k)

        return t, (m, f, lambda pair: (k, ((*pair, t),)))

    return f, (m, with_count)


def iterate_k(iterations: int, m: int, f: CPSFunction, s: CPSFunction, k: Continuation) -> Bounce:
    if iterations == 0:
        return k, (m,)
    return SS_k, (m, f, s, lambda triple: (iterate_k, (iterations - 1, *triple, k)))


# The four calls for ordinary Python: convert the arguments, run the trampoline, convert back.


def B(m: int, n: int, f: Function = succ, *, max_steps: int | None = MAX_STEPS) -> int:
    """Return B(m, n): Ackermann's recursion, with B(0, n) = f(n)."""
    return int(run_cps(B_k, *convert_arguments_to_cps(m=m, n=n, f=f), max_steps=max_steps))


S = DirectTransform(S_k)


def SS(m: int, f: Function, s: Transform, *, max_steps: int | None = MAX_STEPS) -> Triple:
    """Make the transform t, which is s repeated f(m) times, and apply it."""
    m, g, t = run_cps(SS_k, *convert_arguments_to_cps(m=m, f=f, s=s), max_steps=max_steps)
    return m, convert_function_from_cps(g), DirectTransform(t)


def fish(
    iterations: int = 63, m: int = 3, f: Function = succ, *, max_steps: int | None = MAX_STEPS
) -> int:
    """Return the Fish number. No practical `max_steps` is large enough."""
    args = convert_arguments_to_cps(iterations=iterations, m=m, f=f)
    return int(run_cps(iterate_k, *args, S_k, max_steps=max_steps))
