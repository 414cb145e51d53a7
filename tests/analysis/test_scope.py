"""Scope analysis agrees with the compiler's own symbol table."""

import ast

import pytest

from fishcps.analysis.ast_utils import NameGenerator
from fishcps.analysis.scope import VariableUsage, resolve_name
from tests.rewrite.tailrec_harness import run_cell


@pytest.mark.parametrize(
    "statement",
    [
        "def go(x: a = b) -> c: pass",
        "def go[a: b = c](x: a = d): return a",
        "def go[a](x=a): pass",
        "def go[*a = b, **c = d](): pass",
        "def go[T]():\n  nonlocal a\n  a = b",
        "def go():\n  x: a = b",
        "class Inner:\n  x: a\n  b: int = 0",
        "class Inner[a]:\n  x: a\n  def method(self, y: b): return c",
        "type Alias[a: b] = a | c | Alias",
        "x: a = b",
        "x = [*a for b in c], {**a for b in c}",
        "x = (*a for b in c)",
        "x = t'{a:{b}}', lambda: t'{c}'",
    ],
)
def test_locals_and_captured_variables_match_the_compiler(statement):
    source = f"def f(a, b, c, d):\n {statement}\n"
    node, code = ast.parse(source).body[0], run_cell(source)["f"].__code__
    usage = VariableUsage(node.body)
    local_names = usage.get_local_names(node.args)
    assert local_names == {*code.co_varnames, *code.co_cellvars}
    assert usage.captured & local_names == set(code.co_cellvars)


def test_lazy_import_resolves_only_if_its_module_is_loaded():
    namespace = run_cell("lazy from ast import walk\nlazy import no_such_module\ndef f(): pass")
    assert resolve_name(namespace["f"], "walk") is ast.walk
    assert resolve_name(namespace["f"], "no_such_module") is namespace["no_such_module"]


def test_generated_names_are_never_mangled():
    name = NameGenerator(ast.Module()).create_unique("__len___cps")
    assert name in vars(run_cell(f"class Chain:\n {name} = 0")["Chain"])
