import ast
import importlib.util
import os

import pytest

from fishcps.analysis.scope import mangle_name
from fishcps.analysis.source import NoSource
from fishcps.rewrite.compiler import (
    compile_in_function_scope,
    create_function_in_scope,
    get_verified_definition,
)


@pytest.fixture
def load_module(tmp_path):
    def load_module(text):
        path = tmp_path / "lesson.py"
        path.write_text(text, encoding="utf-8")
        spec = importlib.util.spec_from_file_location("lesson", path)
        module = importlib.util.module_from_spec(spec)
        exec(compile(text, str(path), "exec"), vars(module))
        return module

    return load_module


def recompile_function(fn):
    return create_function_in_scope(
        fn, compile_in_function_scope(fn, [get_verified_definition(fn)])[fn.__name__], {}
    )


def test_the_definition_is_a_private_copy(load_module):
    f = load_module("import math\ndef f(x):\n    return math.floor(x)\n").f
    get_verified_definition(f).body.clear()
    assert ast.unparse(get_verified_definition(f).body) == "return math.floor(x)"


def test_no_source():
    namespace = {}
    exec("def f(): pass", namespace)
    with pytest.raises(NoSource, match="cannot find the source of f"):
        get_verified_definition(namespace["f"])


@pytest.mark.parametrize(
    "edited", ["def f():\n    return 2\n", "\n\ndef f():\n    return 1\n", "def f(:\n"]
)
def test_an_edited_file_is_refused(load_module, edited):
    module = load_module("def f():\n    return 1\n")
    with open(module.__file__, "w", encoding="utf-8") as file:
        file.write(edited)
    with pytest.raises(NoSource, match="not the code that is running"):
        get_verified_definition(module.f)


def test_a_reloaded_file_is_read_again(load_module):
    module = load_module("def f():\n    return 1\n")
    assert recompile_function(module.f)() == 1
    os.utime(module.__file__, (0, 0))
    assert recompile_function(load_module("def f():\n    return 22\n").f)() == 22


def test_closure_cells_are_shared(load_module):
    text = """
def counter():
    count = 0
    def bump():
        nonlocal count
        count += 1
        return count
    return bump
"""
    bump = load_module(text).counter()
    assert [bump(), recompile_function(bump)(), bump()] == [1, 2, 3]


def test_methods_keep_their_class(load_module):
    text = """
class Base:
    def f(self): return "base"
class K(Base):
    __secret = 7
    def f(self, *, __by=2):
        class Inner: pass
        return self.__secret * __by, super().f(), K, Inner.__qualname__, (lambda: 0).__qualname__
"""
    K = load_module(text).K
    assert recompile_function(K.f)(K(), _K__by=2) == K().f()
    assert mangle_name("__x", K.f) == "_K__x"


@pytest.mark.parametrize("header", ["", "from __future__ import annotations\n"])
def test_future_flags(load_module, header):
    f = load_module(header + "def f():\n    def g(x: int): pass\n    return g.__annotations__\n").f
    assert recompile_function(f)() == f()


def test_a_function_whose_asserts_pytest_has_rewritten():
    def half(n):
        assert n % 2 == 0
        return n // 2

    assert recompile_function(half)(8) == 4
