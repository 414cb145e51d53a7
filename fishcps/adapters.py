"""Adapters between ordinary Python and the implementations: argument checks, and CPS conversion.

A function that was wrapped in one direction is unwrapped in the other, so wrappers never nest.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from fishcps.basics import (
    Function,
    Pair,
    Transform,
    call_function,
    call_transform,
    succ,
    validate_arguments,
)
from fishcps.support.resource_limits import MAX_STEPS, defer_garbage_collection
from fishcps.trampoline import Bounce, Done, trampoline

Continuation = Callable[[Any], Bounce]
CPSFunction = Callable[..., Bounce]  # a function or a transform whose last parameter is k


# Between ordinary Python and naive.py


def add_argument_checks(namespace: dict[str, Any], *names: str) -> None:
    """Wrap the functions `names` of a module's `namespace`, for callers outside the module only."""
    internal = dict(namespace)
    for name, fn in namespace.items():
        if isinstance(fn, FunctionType) and fn.__globals__ is namespace:
            internal[name] = FunctionType(fn.__code__, internal, name, fn.__defaults__)
    namespace.update({name: _wrap_with_checks(internal[name]) for name in names})


def _wrap_with_checks(fn: Any) -> Callable[..., Any]:
    names = fn.__code__.co_varnames[: fn.__code__.co_argcount]

    @wraps(fn)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        named = {name: _adapt_argument(name, kwargs[name]) for name in names if name in kwargs}
        positional = map(_adapt_argument, names, args, strict=False)
        result = fn(*positional, *args[len(names) :], **kwargs | named)
        return tuple(map(_adapt_result, result)) if isinstance(result, tuple) else result

    wrapper.checked_wrapper = wrapper  # type: ignore[attr-defined]  # `wraps` copies attributes
    return wrapper


def get_unchecked_function(fn: Any) -> Any:
    """Return the function that `add_argument_checks` wrapped as `fn`, or else `fn` itself."""
    return fn.__wrapped__ if hasattr(fn, "checked_wrapper") and fn.checked_wrapper is fn else fn


def _adapt_argument(name: str, value: Any) -> Any:
    """Check the argument `name`. A user's f or s is wrapped so that its results are checked too."""
    [value] = validate_arguments(**{name: value})
    if not callable(value) or value is succ or get_unchecked_function(value) is not value:
        return get_unchecked_function(value)

    def f(x: int) -> int:
        return call_function(value, x)

    def s(m: int, f: Function) -> Pair:
        m, f = call_transform(value, m, _adapt_result(f))
        return m, _adapt_argument("f", f)

    return _set_original(f if name == "f" else s, value)


def _adapt_result(value: Any) -> Any:
    if value is succ or not callable(value):
        return value
    return value.original if hasattr(value, "original") else _wrap_with_checks(value)


def _set_original(adapter: Any, original: Any) -> Any:
    adapter.original = original
    return adapter


# Between ordinary Python and cps.py


def run_cps(fn: CPSFunction, *args: Any, max_steps: int | None) -> Any:
    """Return the value of fn(*args, k), computed on the trampoline."""
    with defer_garbage_collection():
        return trampoline(fn, *args, Done, max_steps=max_steps)


class DirectFunction:
    """Lets the CPS function `in_cps` be called in direct style, as g(x)."""

    def __init__(self, in_cps: CPSFunction) -> None:
        self.in_cps = in_cps

    def __call__(self, x: int, *, max_steps: int | None = MAX_STEPS) -> int:
        return int(run_cps(self.in_cps, *convert_arguments_to_cps(x=x), max_steps=max_steps))

    def __repr__(self) -> str:
        return f"<function {self.in_cps.__name__}, in CPS>"


class DirectTransform:
    """Lets the CPS transform `in_cps` be called in direct style, as t(m, f)."""

    def __init__(self, in_cps: CPSFunction) -> None:
        self.in_cps = in_cps

    def __call__(self, m: int, f: Function, *, max_steps: int | None = MAX_STEPS) -> Pair:
        m, g = run_cps(self.in_cps, *convert_arguments_to_cps(m=m, f=f), max_steps=max_steps)
        return m, convert_function_from_cps(g)

    def __repr__(self) -> str:
        return f"<transform {self.in_cps.__name__}, in CPS>"


def succ_k(x: int, k: Continuation) -> Bounce:
    return k(x + 1)


def convert_arguments_to_cps(**arguments: Any) -> list[Any]:
    """Return the checked values of `arguments`, with f and s converted to CPS."""
    converters: dict[str, Any] = {"f": convert_function_to_cps, "s": _convert_transform_to_cps}
    checked = zip(arguments, validate_arguments(**arguments), strict=True)
    return [converters.get(name, int)(value) for name, value in checked]


def convert_function_to_cps(f: Function) -> CPSFunction:
    """Return a version of `f` that passes its result to a continuation."""
    if f is succ:
        return succ_k
    if isinstance(f, DirectFunction):
        return f.in_cps

    def f_k(x: int, k: Continuation) -> Bounce:
        return k(call_function(f, x))

    return _set_original(f_k, f)  # type: ignore[no-any-return]


def convert_function_from_cps(f_k: CPSFunction) -> Function:
    """Return a version of `f_k` that returns its result."""
    return succ if f_k is succ_k else getattr(f_k, "original", DirectFunction(f_k))


def _convert_transform_to_cps(s: Transform) -> CPSFunction:
    if isinstance(s, DirectTransform):
        return s.in_cps

    def s_k(m: int, f_k: CPSFunction, k: Continuation) -> Bounce:
        m, f = call_transform(s, m, convert_function_from_cps(f_k))
        return k, ((m, convert_function_to_cps(f)),)

    return s_k
