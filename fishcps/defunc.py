"""The Fish number, defunctionalized. Pending work waits in a list of records.

Each function here matches the one of that name in cps.py, and returns the next call as a tagged
tuple, for the `Machine` to make. Each closure of cps.py is now a record of what it captured:

    a continuation   is a tagged tuple in the list k    k(v)        becomes  apply(k, v)
    a function g     is a Diagonal                      f(x, k)     becomes  call(f, x, k)
    a transform t    is a Repeated                      s(m, f, k)  becomes  transform(s, m, f, k)
"""

from contextlib import suppress
from functools import reduce
from math import prod
from typing import Any

from fishcps.basics import (
    Function,
    Pair,
    Transform,
    Triple,
    call_function,
    call_transform,
    succ,
    validate_arguments,
)
from fishcps.support.formatting import NamedValue, format_call, format_short_repr
from fishcps.support.resource_limits import MAX_STEPS, OutOfSteps, iter_step_budget
from fishcps.support.text import format_integer, format_subscript
from fishcps.support.translation import format_message
from fishcps.support.validation import validate_natural_number
from fishcps.trampoline import Done

Record = tuple[Any, ...]
State = tuple[Any, ...] | Done


def B_step(m: int, n: int, f: Function, k: list[Record]) -> State:
    if m == 0:
        return call(f, n, k)
    if n == 0:
        return "B", m - 1, 1, f
    k.append(("outer", m, f))
    return "B", m, n - 1, f


def S_step(m: int, f: Function, k: list[Record]) -> State:
    g = Diagonal(f)
    k.append(("pair", g))
    return call(g, m, k)


def repeat_step(s: Transform, count: int, m: int, f: Function, k: list[Record]) -> State:
    if count == 0:
        return apply(k, (m, f))
    k.append(("again", s, count))
    return "transform", s, m, f


def SS_step(m: int, f: Function, s: Transform, k: list[Record]) -> State:
    k.append(("count", m, f, s))
    return call(f, m, k)


def iterate_step(iterations: int, m: int, f: Function, s: Transform, k: list[Record]) -> State:
    if iterations == 0:
        return apply(k, m)
    k.append(("next", iterations))
    return "SS", m, f, s


def apply(k: list[Record], v: Any) -> State:
    """Hand v to the continuation k. There is one case for each continuation in cps.py."""
    while k:
        match k.pop():
            case "outer", m, f:
                return "B", m - 1, v, f
            case "pair", g:
                v = v, g
            case "again", s, count:
                return "repeat", s, count - 1, *v
            case "count", m, f, s:
                t = Repeated(s, v)
                k.append(("triple", t))
                return "transform", t, m, f
            case "triple", t:
                v = *v, t
            case "next", iterations:
                return "iterate", iterations - 1, *v
    return Done(v)


def call(f: Function, x: int, k: list[Record]) -> State:
    """Hand x to the function f. There is one case for each kind of function."""
    if f is succ:
        return apply(k, x + 1)
    if type(f) is Diagonal:
        return "B", x, x, f.f
    return apply(k, call_function(f, x))  # a function of your own


def transform(s: Transform, m: int, f: Function, k: list[Record]) -> State:
    """Hand m and f to the transform s. There is one case for each kind of transform."""
    if s is S:
        return "S", m, f
    if type(s) is Repeated:
        return "repeat", s.s, s.count, m, f
    return apply(k, call_transform(s, m, f))  # a transform of your own


STEPS: dict[str, Any] = {
    "B": B_step,
    "S": S_step,
    "repeat": repeat_step,
    "SS": SS_step,
    "iterate": iterate_step,
    "transform": transform,
}


class Machine:
    """A computation as plain data: the next call, `state`, and the work that waits for it, `k`."""

    def __init__(self, *state: Any) -> None:
        self.state: State = state
        self.k: list[Record] = []
        self.steps = 0

    def run(self, max_steps: int | None = MAX_STEPS) -> Any:
        """Return the answer, or raise OutOfSteps after `max_steps` more steps."""
        state, k, steps = self.state, self.k, self.steps
        if state == ("interrupted",):
            raise RuntimeError(
                format_message("This machine was interrupted during a step and cannot be resumed.")
            )
        budget = iter_step_budget(max_steps)
        try:
            for _ in budget:
                match state:
                    case "B", m, n, f:  # nearly every step, so it has a case of its own
                        state = B_step(m, n, f, k)
                    case tag, *args:
                        state = STEPS[tag](*args, k)
                    case _:
                        break
                steps += 1
        except KeyboardInterrupt:
            state = ("interrupted",)  # the step may have changed k but not yet state
            raise
        except Exception:  # from your f or s, so restore k to let the step be retried
            match state:
                case "SS", *_:
                    k.pop()  # it pushed a record before it called f
            raise
        finally:
            self.state, self.steps = state, steps
        if isinstance(state, Done):
            return state.value
        message = format_message(
            "No answer after {steps:,} steps, at {call} with {count:,} records waiting. "
            "The run is kept in .machine",
            steps=steps,
            call=format_call(state[0], state[1:]),
            count=len(k),
        )
        raise OutOfSteps(message, steps, self)

    def step(self) -> None:
        """Make one call."""
        with suppress(OutOfSteps):
            self.run(1)

    def __str__(self) -> str:
        if isinstance(self.state, Done):
            return format_message("after {steps:,} steps, finished", steps=self.steps)
        return format_message(
            "after {steps:,} steps, at {call} with {count:,} records waiting",
            steps=self.steps,
            call=format_call(self.state[0], self.state[1:]),
            count=len(self.k),
        )

    def __repr__(self) -> str:
        return f"<Machine {self}>"

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        match self.state:
            case "s", *args:  # version 0.1's tag
                self.state = "transform", *args


# The four calls for ordinary Python.


def B(m: int, n: int, f: Function = succ, *, max_steps: int | None = MAX_STEPS) -> int:
    """Return B(m, n): Ackermann's recursion, with B(0, n) = f(n)."""
    return int(Machine("B", *validate_arguments(m=m, n=n, f=f)).run(max_steps))


def S(m: int, f: Function, *, max_steps: int | None = MAX_STEPS) -> Pair:
    """From a number m and a function f, make a larger number and a faster-growing function."""
    m, g = Machine("S", *validate_arguments(m=m, f=f)).run(max_steps)
    return m, g


def SS(m: int, f: Function, s: Transform, *, max_steps: int | None = MAX_STEPS) -> Triple:
    """Make the transform t, which is s repeated f(m) times, and apply it."""
    m, g, t = Machine("SS", *validate_arguments(m=m, f=f, s=s)).run(max_steps)
    return m, g, t


def fish(
    iterations: int = 63, m: int = 3, f: Function = succ, *, max_steps: int | None = MAX_STEPS
) -> int:
    """Return the Fish number. No practical `max_steps` is large enough."""
    args = validate_arguments(iterations=iterations, m=m, f=f)
    return int(Machine("iterate", *args, S).run(max_steps))


# The records for functions. They nest thousands deep, so naming and pickling walk them with loops.


class Diagonal(NamedValue):
    """The function g(x) = B(x, x), where B(0, n) = f(n)."""

    def __init__(self, f: Function) -> None:
        self.f = f
        self.level: int = f.level + 1 if isinstance(f, Diagonal) else 1
        self.first: Function = f.first if isinstance(f, Diagonal) else f

    def __call__(self, x: int, *, max_steps: int | None = MAX_STEPS) -> int:
        return B(validate_natural_number(x, "x"), x, self.f, max_steps=max_steps)

    @property
    def name(self) -> str:
        return f"g{format_subscript(self.level)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _diagonals, (self.first, self.level)


class Repeated(NamedValue):
    """The transform that applies s, count times over."""

    def __init__(self, s: Transform, count: int) -> None:
        self.s, self.count = s, count

    def __call__(self, m: int, f: Function, *, max_steps: int | None = MAX_STEPS) -> Pair:
        m, g = Machine("transform", self, *validate_arguments(m=m, f=f)).run(max_steps)
        return m, g

    def flatten(self) -> tuple[Transform, list[int]]:
        """Return the innermost transform, and the counts from there outwards."""
        s: Transform = self
        counts = []
        while isinstance(s, Repeated):
            counts.append(s.count)
            s = s.s
        return s, counts[::-1]

    @property
    def name(self) -> str:
        first, counts = self.flatten()
        return f"{format_short_repr(first)}^{format_integer(prod(counts))}"

    def __reduce__(self) -> tuple[Any, ...]:
        first, counts = self.flatten()
        return reduce, (Repeated, counts, first)


def _diagonals(f: Function, level: int) -> Function:
    for _ in range(level):
        f = Diagonal(f)
    return f
