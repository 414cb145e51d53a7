"""Every `ast` node type is classified, and @tailrec preserves the syntax of Python 3.12 to 3.15."""

import ast
import re
from textwrap import dedent, indent

import pytest

from fishcps.analysis import syntax
from fishcps.analysis.syntax import REFUSED_NODE_TYPES, SUPPORTED_NODE_TYPES
from tests.rewrite.tailrec_harness import run_cell, run_undecorated


def list_concrete_node_types():
    """Return the node types that the grammar defines: each has its own rule as its docstring."""
    classes = [
        cls for cls in vars(ast).values() if isinstance(cls, type) and issubclass(cls, ast.AST)
    ]
    return {cls for cls in classes if re.fullmatch(rf"{cls.__name__}(\(.*\))?", cls.__doc__ or "")}


def test_every_node_type_is_classified_once():
    assert list_concrete_node_types() == SUPPORTED_NODE_TYPES | REFUSED_NODE_TYPES
    assert not SUPPORTED_NODE_TYPES & REFUSED_NODE_TYPES


def test_unclassified_node_type_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(syntax, "SUPPORTED_NODE_TYPES", SUPPORTED_NODE_TYPES - {ast.MatMult})
    namespace = run_cell("@tailrec\ndef f(n): return f(n - 1) if n > 0 else n and n @ n")
    [warning] = namespace["warned"]
    assert "`MatMult`" in str(warning.message) and namespace["f"](3) == 0


# Each body appends a function to `thunks`. They are called after the last iteration.
BODIES = {
    "type parameter of the function": "thunks.append(lambda: (T.__name__, T.__default__))",
    "generic inner function": """
        def go[U: n = n + 1](x: U = n): return U.__bound__, U.__default__, x
        thunks.append(go)
    """,
    "type statement": """
        type Alias[U] = n
        thunks.append(lambda alias=Alias: (alias.__name__, alias.__value__))
    """,
    "annotation of an inner function": """
        def go(x: n) -> -n: pass
        thunks.append(lambda go=go: go.__annotations__)
    """,
    "annotation of an inner class": """
        class Inner[U]:
            field: n
        thunks.append(lambda cls=Inner: (cls.__annotations__, cls.__qualname__))
    """,
    "annotation of a local": "x: Undefined = n\nthunks.append(lambda x=x: x)",
    "t-string": """
        template = t"{n!r:>{n}} {n + 1 = }"
        thunks.append(lambda template=template: repr(template))
    """,
    "unpacking in comprehensions": """
        x = [*range(i) for i in range(n % 4)], {**{i: n} for i in [0]}
        thunks.append(lambda x=x: x)
    """,
    "unpacking in a generator": "x = (*[i, n] for i in [0])\nthunks.append(lambda x=x: list(x))",
    "closure in a comprehension": "thunks += [lambda: i for i in [n, n + 1]]",
    "comprehension shadows a parameter": "x = [n for n in [0]], n\nthunks.append(lambda x=x: x)",
    "except star": """
        try: raise ExceptionGroup("", [KeyError(n)])
        except* KeyError, TypeError: thunks.append(lambda x=n: x)
    """,
    "lazy import": "x = colorsys.ONE_THIRD\nthunks.append(lambda x=x: x)",
    "eval with keyword globals": "x = eval('m', globals={'m': n})\nthunks.append(lambda x=x: x)",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_tailrec_preserves_recent_syntax(body):
    source = (
        "lazy import colorsys\n"
        "@tailrec\n"
        "def f[T = int](n: Undefined, thunks: list[T]) -> Undefined:\n"
        f"{indent(dedent(body), '    ')}\n"
        "    return f(n - 1, thunks) if n else [thunk() for thunk in thunks]\n"
    )
    namespace = run_cell(source)
    assert namespace["f"](3, []) == run_undecorated(source)["f"](3, [])
    assert len(namespace["f"](1500, [])) > 1500 and not namespace["warned"]
    assert ast.parse(namespace["f"].source).body[0].name == "f"
