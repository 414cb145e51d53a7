"""Random functions, with and without @tailrec. Plain Python gives the expected results."""

import textwrap
import warnings

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rewrite.tailrec_harness import capture_outcome, run_cell, run_undecorated

# `see` logs the order of evaluation, and `kept` holds closures to be called at the very end.
# Only self-calls change n, and always downwards, so every run ends.
PROGRAM = """
from contextlib import suppress
log, kept, g = [], [], 1
def see(x):
    log.append(x)
    return x
def keep(get):
    kept.append(get)
    return len(kept) % 3
def make():
    e = 2
{definition}
    return {entry}
"""
SIGNATURES = [
    "n, a, b",
    "n, a=3, b=4",
    "n, /, a, *, b=4",
    "n, a, b=4, *rest",
    "n, a=3, *rest, b=4, **more",
    "n, a, b, **more",
]


class FunctionGenerator:
    """Generates the source of one random function."""

    def __init__(self, random):
        self.random, self.choose = random, random.choice
        self.signature = self.choose(SIGNATURES)
        self.is_method = random.random() < 0.25
        self.has_closures = (
            random.random() < 0.35
        )  # these would hide the plain loop if always there
        self.assigned_names = ["a", "b"]  # mostly read variables that an earlier line assigns

    def generate_variable(self):
        return self.choose(
            "xy" if self.random.random() < 0.02 else [*self.assigned_names, "n", "g", "e"]
        )

    def generate_target(self):
        self.assigned_names.append(self.choose("abxy"))
        return self.assigned_names[-1]

    def generate_assignment(self, value, operator):
        return f"{self.generate_target()} {operator} {value}"

    def generate_value(self, depth=2, walrus=True):
        def generate_operand():
            return self.generate_value(depth - 1, walrus)

        forms = [self.generate_variable, self.generate_variable, lambda: str(self.choose(range(3)))]
        if depth:
            forms += [
                lambda: f"see({generate_operand()})",
                lambda: f"({generate_operand()} + {generate_operand()}) % 5",
                lambda: (
                    f"({generate_operand()} {self.choose(['and', 'or', '<', '=='])} "
                    f"{generate_operand()})"
                ),
                lambda: f"({generate_operand()} if {generate_operand()} else {generate_operand()})",
                lambda: f"sum([{self.generate_value(0)} + x for x in (1, 2)])",
            ]
            forms += [lambda: f"({self.generate_assignment(generate_operand(), ':=')})"] * walrus
            forms += [lambda: "len(rest)"] * ("rest" in self.signature)
            forms += [
                lambda: f"keep(lambda: {self.generate_value(1, False)})",
                lambda: f"keep(({self.generate_variable()} for _ in 'x').__next__)",
            ] * self.has_closures
        return self.choose(forms)()

    def generate_call(self):
        a, b = self.generate_value(), self.generate_value()
        forms = [f"{a}, b={b}", f"b={b}, a={a}", f"*[{a}], **{{'b': {b}}}", f"a, b={b}"]
        forms += [f"{a}, {b}"] * 3 * (", b" in self.signature.partition("*")[0])
        forms += [a] * ("b=" in self.signature) + [f"{a}, {b}, 7"] * ("rest" in self.signature)
        forms += [f"y={b}, a={a}, z=see(9), b=see(8)"] * ("more" in self.signature)
        arguments = self.choose(forms if self.random.random() < 0.97 else ["", f"{a}, n={b}"])
        return f"{'self.' * self.is_method}f(n - 1, {arguments})"

    def generate_result(self, depth=2):
        forms = [self.generate_call] * 4 + [
            self.generate_value,
            lambda: f"see({self.generate_call()})",
        ]
        if depth:
            forms += [
                lambda: (
                    f"({self.generate_result(depth - 1)} if {self.generate_value()} "
                    f"else {self.generate_result(depth - 1)})"
                ),
                lambda: (
                    f"({self.generate_value()} {self.choose(['and', 'or'])} "
                    f"{self.generate_result(depth - 1)})"
                ),
            ] * 2
        return self.choose(forms)()

    def generate_block(self, depth, in_loop=False):
        lines = [self.generate_statement(depth, in_loop) for _ in range(self.choose([1, 1, 2, 3]))]
        return textwrap.indent("\n".join(lines), "    ")

    def generate_statement(self, depth, in_loop):
        def block(loop=False):
            return self.generate_block(depth - 1, in_loop or loop)

        def generate_else():
            return f"\nelse:\n{block()}" if self.choose([True, False]) else ""

        value = self.generate_value
        forms = [lambda: self.generate_assignment(value(), "=")] * 3
        forms += [
            lambda: f"{self.choose([*self.assigned_names, 'g', 'e'])} += {value()}",
            lambda: f"see({value()})",
            lambda: f"if {value()}: return {self.generate_result()}",
            lambda: f"return {self.generate_result()}" if depth < 2 else "pass",
            lambda: (
                f"del {self.choose(self.assigned_names)}" if self.random.random() < 0.1 else "pass"
            ),
        ]
        forms += [lambda: self.choose(["break", "continue"])] * in_loop
        if depth:
            forms += [
                lambda: f"if {value()}:\n{block()}{generate_else()}",
                lambda: f"if n % 2:\n{block()}{generate_else()}",
                lambda: (
                    f"for {self.generate_target()} in range(n % 3):\n{block(True)}{generate_else()}"
                ),
                lambda: (
                    f"while see(len(log)) % 4 and len(log) < 99:\n{block(True)}{generate_else()}"
                ),
                lambda: (
                    f"match {value()}:\n case 0:\n{block()}\n"
                    f" case {self.generate_target()}{self.choose(['', ' if n % 2'])}:\n{block()}"
                ),
                lambda: f"try:\n    1 / (n % 2)\n{block()}\nexcept Exception:\n{block()}",
                lambda: f"try:\n{block()}\nfinally:\n    see({value()})",
                lambda: f"with suppress(Exception):\n    1 / (n % 2)\n{block()}",
            ]
        return self.choose(forms)()

    def generate_program(self):
        state = ", ".join(["a, b", *(name for name in ("rest", "more") if name in self.signature)])
        text = (
            f"@tailrec\ndef f({'self, ' * self.is_method}{self.signature}):\n"
            "    global g\n    nonlocal e\n"
            f"    see(repr((n, {state})))\n"
            "    if n <= 0 or len(log) > 500: return a + b\n"
            f"{self.generate_block(2)}\n"
            f"    {self.choose(['return ' + self.generate_result()] * 5 + ['pass'])}"
        )
        if self.is_method:
            text = "class K:\n" + textwrap.indent(text, "    ")
        entry = "K().f" if self.is_method else "f"
        return PROGRAM.format(definition=textwrap.indent(text, "    "), entry=entry)


def generate_arithmetic_function(random):
    """Return a function that does only arithmetic on its locals, and so has a fast path."""

    def value(depth=2):
        if not depth:
            return random.choice("nab123")
        operator = random.choice(["+", "-", "*", "//", "<", "and", "or"])
        return f"({value(depth - 1)} {operator} {value(random.randrange(depth))}) % 11"

    def call():
        return f"f(n - 1, {value()}, {value()})"

    lines = [
        f"a, b = {value()}, {value()}",
        f"a += {value()}",
        f"if {value()}: return {call()}",
        f"while {value()}:\n        if {value()}: break\n        return {value()} and {call()}",
    ]
    body = ["if n == 0: return a, b", *random.choices(lines, k=3), f"return {call()}"]
    return "@tailrec\ndef f(n, a, b):\n    " + "\n    ".join(body)


def capture_behaviour(namespace):
    with warnings.catch_warnings(action="ignore"):
        f = namespace["make"]()
    result = capture_outcome(lambda: f(5, 1, b=2))
    return repr(
        (
            result,
            [capture_outcome(get) for get in namespace["kept"][:]],
            namespace["log"],
            namespace["g"],
        )
    )


@settings(max_examples=250)
@given(
    st.randoms(use_true_random=True).map(
        lambda random: FunctionGenerator(random).generate_program()
    )
)
def test_a_random_function_matches_plain_python(source):
    assert capture_behaviour(run_cell(source)) == capture_behaviour(run_undecorated(source))


numbers = st.integers(-9, 9) | st.floats(-9, 9) | st.fractions(-9, 9)


@given(st.randoms(use_true_random=True).map(generate_arithmetic_function), numbers, numbers)
def test_random_arithmetic_matches_plain_python(source, a, b):
    f = run_cell(source)["f"]
    assert "is_arithmetic" in f.__code__.co_varnames  # it has the fast path
    assert repr(capture_outcome(f, 8, a, b)) == repr(
        capture_outcome(run_undecorated(source)["f"], 8, a, b)
    )
