"""Generated functions against plain Python: values, order of effects and exceptions."""

from itertools import product

import pytest
from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st

from fishcps import derive
from fishcps.rewrite.derive import CannotDerive
from tests.rewrite.derive.programs import (
    arrangements,
    define,
    extended_programs,
    load,
    observe,
    programs,
)

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


@pytest.mark.parametrize(
    "strategy", [programs | arrangements, extended_programs], ids=["basic", "extended"]
)
@settings(phases=[Phase.generate])  # shrinking one example takes minutes
@given(data=st.data(), failing_index=st.integers(1, 60))
def test_forms_have_the_same_value_effects_and_exceptions(strategy, data, failing_index):
    namespace = load(data.draw(strategy))
    try:
        forms = derive(namespace["f"]).forms
    except CannotDerive as error:
        assert error.kind in ("exit_from_try", "unboxable_variable")
        reject()
    for index in None, failing_index:
        expected = observe(namespace, namespace["f"], index)
        for form in forms:
            assert observe(namespace, form, index) == expected, form.source


class LoggedTruth:
    def __init__(self, name, value, log):
        self.name, self.value, self.log = name, value, log

    def __bool__(self):
        self.log.append(self.name)
        return self.value


@pytest.mark.parametrize(
    "template",
    [
        "({} and {}) or {}",
        "({} or {}) and {}",
        "({} or {}) or {}",
        "{} or ({} and {}) or x[3]",
        "({} and ({} or {})) or x[3]",
        "(({} and {}) or {}) and x[3]",
        "(({} and {}) if x[3] else x[0]) or {}",
        "(x[0] if x[3] else ({} and {})) or {}",
        "any({} and {} for _ in 'a') or {}",
        "all(not ({} or {}) for _ in 'a') or {}",
        "not ({} and {}) or {}",
        "1 if ({} and {}) or {} else 0",
    ],
)
def test_nested_and_or_test_each_operand_as_often_as_python_does(template):
    def run(fn, values):
        log = []
        result = fn([LoggedTruth(index, value, log) for index, value in enumerate(values)])
        return getattr(result, "name", result), log

    for operands in product(*([f"x[{index}]", f"f(x, {index})"] for index in range(3))):
        text = f"def f(x, i=None):\n if i is not None: return x[i]\n return {template}"
        fn = define(text.format(*operands))["f"]
        for form, values in product(derive(fn).forms, product([False, True], repeat=4)):
            assert run(form, values) == run(fn, values), form.source
