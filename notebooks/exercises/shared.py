"""Reference implementations, test inputs and checks that several lessons' exercises use."""

from annotationlib import Format
from inspect import signature
from typing import Any

from fishcps.basics import Function, Pair, Transform, succ
from fishcps.homework.exercise import Cases, Run, Wrong, like
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message, mark_message

Tree = Any  # a number, or a pair of trees


def toy(m: int, f: Function) -> Pair:
    return m + 1, f


def boost(m: int, f: Function) -> Pair:
    return f(m), lambda x: 2 * f(x)


def repeat_transform(s: Transform, count: int, m: int, f: Function) -> Pair:
    for _ in range(count):
        m, f = s(m, f)
    return m, f


def ackermann(m: int, n: int, f: Function = succ) -> int:
    """Return B(m, n), which is B(m-1, □) applied n + 1 times to 1."""
    if m == 0:
        return f(n)
    value = 1
    for _ in range(n + 1):
        value = ackermann(m - 1, value, f)
    return value


def m91(n: int) -> int:
    return n - 10 if n > 100 else 91


def create_zigzag_tree(depth: int) -> Tree:
    """Return a tree with one branch of length `depth`, which alternates left and right."""
    tree: Tree = 0
    for leaf in range(1, depth + 1):
        tree = (tree, leaf) if leaf % 2 else (leaf, tree)
    return tree


def create_two_sided_tree(depth: int) -> Tree:
    """Return a tree whose leftmost and rightmost branches both have length `depth` + 1."""
    left: Tree = 0
    right: Tree = 0
    for leaf in range(1, depth + 1):
        left, right = (left, leaf), (2 * leaf, right)
    return left, right


def validate_pair(value: Any) -> Any:
    """Return `value` if it is a number and a function. Otherwise raise Wrong."""
    return _validate_tuple(
        value,
        2,
        mark_message(
            "The result was `{value}`, but two things are expected, in one tuple and in this "
            "order: the new number and the new function."
        ),
    )


def validate_triple(value: Any) -> Any:
    """Return `value` if it is a number, a function and a transform. Otherwise raise Wrong."""
    return _validate_tuple(
        value,
        3,
        mark_message(
            "The result was `{value}`, but three things are expected, in one tuple and in this "
            "order: the new number, the new function and the transform."
        ),
    )


def _validate_tuple(value: Any, length: int, template: str) -> Any:
    if not isinstance(value, tuple | list) or len(value) != length:
        raise Wrong(
            format_message(template, value=format_full_repr(value)),
            value=value,
            id="wrong-tuple-length",
        )
    if callable(value[0]) or not all(map(callable, value[1:])):
        raise Wrong(format_message(template, value=format_full_repr(value)), id="wrong-tuple-order")
    return value


def count_parameters(function: Any) -> int:
    """Return the number of parameters of `function`, without evaluating its annotations."""
    return len(signature(function, annotation_format=Format.STRING).parameters)


def uses_syntax(run: Run, node_type: Any) -> bool:
    """Return True if a function of the learner's that ran has a node of `node_type`."""
    return any(isinstance(node, node_type) for _, node in run.written())


def check_list_unchanged(name: str, original: list[Any], current: list[Any]) -> None:
    """Raise Wrong if the argument `name`, which was `original`, is now a different `current`."""
    if current != original:
        raise Wrong(
            format_message(
                "It changed the caller's list `{name}` to `{value}`. The original function does "
                "not change that list. `pop` changes a list, but a slice such as `{name}[1:]` is "
                "a copy.",
                name=name,
                value=format_full_repr(current),
            ),
            id="argument-mutated",
        )


COUNT_RECOMPUTED_ADVICE = mark_message(
    "This is the trap: `t` computes its count from the pair that `t` is given. The count must be "
    "f(m) for the `m` and `f` that SS was given. Compute it once, and never change it."
)


def create_direct_SS_cases(function_name: str, answer: int) -> list[Cases]:
    """Return the cases for a direct-style SS named `function_name`, at the index `answer`."""

    def run_SS(ss: Any, m: int, s: Transform) -> tuple[int, int]:
        m, g, _ = validate_triple(ss(m, succ, s))
        return m, g(10)

    def compute_expected_pair(m: int, s: Transform) -> tuple[int, int]:
        m, g = repeat_transform(s, m + 1, m, succ)
        return m, g(10)

    def run_returned_transform(ss: Any, m: int, next_m: int) -> Any:
        return validate_pair(ss(m, succ, toy)[2](next_m, succ))[0]

    return [
        Cases(
            f"m, g, t = {function_name}({{}}, succ, {{}}); m, g(10)",
            compute_expected_pair,
            [(3, toy), (0, toy), (0, boost), (2, boost)],
            run=run_SS,
            answer=answer,
        ),
        Cases(
            f"m, g, t = {function_name}({{}}, succ, toy); t({{}}, succ)[0]",
            lambda m, next_m: next_m + m + 1,
            [(3, 10), (5, 0), (0, 7)],
            run=run_returned_transform,
            mistakes=[
                like(
                    lambda m, next_m: 2 * next_m + 1, COUNT_RECOMPUTED_ADVICE, id="count-recomputed"
                ),
                like(
                    lambda m, next_m: next_m + 1,
                    "That applies `s` once. `t` must apply it f(m) times.",
                    id="transform-applied-once",
                ),
            ],
            answer=answer,
        ),
        Cases(
            f"{function_name}(*{function_name}({{}}, succ, toy))[0]",
            lambda m: 2 * m + 1 + (2 * m + 2) * (m + 1),
            [(3,), (1,)],
            run=lambda ss, m: ss(*ss(m, succ, toy))[0],
            answer=answer,
        ),
    ]
