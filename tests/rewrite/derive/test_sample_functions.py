"""Functions as programmers write them, compared with plain Python."""

import ast
import random
import re
import tomllib
from pathlib import Path

import pytest

from fishcps import record
from fishcps.rewrite.derive import CannotDerive, derive
from tests.rewrite.derive.programs import define

CASES = {
    name: case
    for file in ("everyday.toml", "everyday_more.toml")
    for name, case in tomllib.loads(
        (Path(__file__).parents[2] / "data" / file).read_text("utf-8")
    ).items()
}
REFUSED = {
    "flatten_try": "call_in_try",
    "inorder_generator": "generator",
    "walk_generator": "generator",
    "fib_memoize_class": "decorated",
    "rebuild_same_type": "call_in_generator_expression",
    "deepest_child": "passed_as_value",
}
USES_A_CLOSURE = {"memoize_decorator"}  # so its source cannot be pasted


def to_plain_data(value):
    """Return `value` as plain data, so that objects with no `__eq__` can be compared."""
    if isinstance(value, list | tuple):
        return [type(value).__name__, *map(to_plain_data, value)]
    if isinstance(value, dict):
        return [(key, to_plain_data(item)) for key, item in value.items()]
    is_object = hasattr(value, "__dict__") and not isinstance(value, type)
    return to_plain_data(vars(value)) if is_object else repr(value)


def observe_case(case, capsys, convert):
    namespace = define(case["source"])
    fn, args = eval(case["entry"], namespace), eval(case["args"], namespace)
    run = convert(fn, namespace)
    random.seed(1)
    value = run(*args)
    return to_plain_data([value, args, getattr(fn, "__self__", None)]), capsys.readouterr().out


def paste_source(fn, namespace):
    form = derive(fn).defunc
    exec(form.source, namespace)
    new = namespace[form.__name__]
    return new.__get__(fn.__self__) if hasattr(fn, "__self__") else new


@pytest.mark.parametrize("name", [name for name in CASES if name not in REFUSED])
def test_forms_have_the_same_value_data_and_output(name, capsys):
    expected = observe_case(CASES[name], capsys, lambda fn, _: fn)
    for style in range(3):
        assert (
            observe_case(CASES[name], capsys, lambda fn, _, i=style: derive(fn).forms[i])
            == expected
        )
    if name not in USES_A_CLOSURE:
        assert observe_case(CASES[name], capsys, paste_source) == expected


@pytest.mark.parametrize("name", REFUSED)
def test_unsupported_samples_are_refused(name):
    with pytest.raises(CannotDerive) as caught:
        derive(load_function(name))
    assert caught.value.kind == REFUSED[name] and caught.value.text in CASES[name]["source"]


def load_function(name):
    return eval(CASES[name]["entry"], define(CASES[name]["source"]))


def test_json_nested_100_000_levels():
    document = "bottom"
    for _ in range(50_000):
        document = {"a": [0, document]}
    forms = derive(load_function("deep_copy_comprehension"))
    for form in forms.trampolined, forms.defunc:
        copy, old, levels = form(document), document, 0
        while copy != "bottom":
            assert copy is not old
            copy, old, levels = copy["a"][1], old["a"][1], levels + 2
        assert levels == 100_000


def test_the_manual_shows_what_its_example_prints(capsys):
    manual = (Path(__file__).parents[3] / "docs" / "derive.md").read_text("utf-8")
    example, printed = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    define(example)
    assert ast.dump(ast.parse(capsys.readouterr().out)) == ast.dump(ast.parse(printed))


def test_a_wrapper_of_a_converted_helper_is_unchanged():
    form = derive(load_function("subsets_nested_helper")).cps
    assert "    def dfs_k(i, k):" in form.source
    assert form.source.endswith("    dfs(0)\n    return res\n")
    assert len(record(form, [1, 2, 3])) == 15


def test_a_later_override_is_respected():
    namespace = define(CASES["evaluate_polymorphic"]["source"])
    Add, Mul, Num = namespace["Add"], namespace["Mul"], namespace["Num"]
    forms = derive(Add.eval).forms

    class Twice(Add):
        def eval(self):
            return 2 * super().eval()

    special = Add(Num(1), Num(1))
    special.eval = lambda: 50
    Mul.eval = lambda self: 700
    tree = Add(Twice(Num(1), Num(2)), Add(special, Mul(Num(0), Num(0))))
    assert [form(tree) for form in forms] == [756] * 3 == [tree.eval()] * 3


def test_a_list_method_is_not_treated_as_recursive():
    assert "call_pop" not in derive(load_function("parser_class")).cps.source


def test_a_cached_function_recurses_deeper_than_the_stack():
    assert derive(load_function("fib_lru_cache")).defunc(5000) % 1000 == 125


def test_source_pasted_from_release_0_1_runs():
    namespace = define(
        """
from fishcps.rewrite.derive import Done, Variables, budget, identity, trampoline

def total_k(n, k):
    return (total_k, (n - 1, lambda v: (k, (n + v,)))) if n else (k, (identity(0),))

def count(n):
    local = Variables()
    local.n = 0
    for _ in budget():
        if local(n=local.n + 1) == n:
            return trampoline(total_k, n, Done)
"""
    )
    assert namespace["count"](10_000) == 50_005_000
