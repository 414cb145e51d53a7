"""The call graph finds recursion between methods, library functions and inner functions."""

import tomllib._parser
from textwrap import indent

import pytest

from fishcps.analysis.call_graph import (
    CallGraph,
    find_recursive_components,
    find_recursive_inner_functions,
)
from tests.rewrite.tailrec_harness import run_cell

PARITY = """
class Parity:
    def even(self, n): return n == 0 or self.__odd(n - 1)
    def __odd(self, n): return n != 0 and self.even(n - 1)
"""
DECOY = "class Decoy:\n def even(self, n): pass\n def _Parity__odd(self, n): pass\n"


@pytest.mark.parametrize("prefix", ["", DECOY])
@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("class Outer:", "fn = Outer.Parity.even"),
        ("class Outer:", "def fn(n): return Outer.Parity().even(n)"),
        ("def create():", "    return Parity.even\nfn = create()"),
        ("def create():", "    return lambda n: Parity().even(n)\nfn = create()"),
    ],
)
def test_mutual_methods_of_a_nested_class(prefix, header, footer):
    fn = run_cell(prefix + header + indent(PARITY, "    ") + footer)["fn"]
    [component] = find_recursive_components(CallGraph(fn))
    assert {function.__name__ for function in component} == {"even", "__odd"}


def test_library_function_reaches_the_functions_of_its_module():
    parser = tomllib._parser
    [component] = find_recursive_components(CallGraph(parser.parse_value))
    assert {parser.parse_value, parser.parse_array, parser.parse_inline_table} <= set(component)


def test_user_function_does_not_reach_library_functions():
    fn = run_cell("from tomllib import loads\ndef f(text): return loads(text)")["f"]
    assert CallGraph(fn) == {fn: []}


def test_recursive_types_are_not_recursive_functions():
    source = """
def f():
    type Tree = list[Tree]
    class Node:
        left: Node
    def go[T](node: T): return go(node)
"""
    assert [code.co_name for code in find_recursive_inner_functions(run_cell(source)["f"])] == [
        "go"
    ]


def test_call_of_a_named_base_class_method_is_not_recursion():
    source = "class Error(ValueError):\n def __init__(self): ValueError.__init__(self)"
    assert not find_recursive_components(CallGraph(run_cell(source)["Error"].__init__))
