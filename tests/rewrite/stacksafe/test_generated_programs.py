"""Generated functions against plain Python: values, exceptions and the order of effects."""

import re
import sys
from random import Random

import pytest

from fishcps import stacksafe
from tests.rewrite.derive.programs import (
    define,
    generate_mutual_program,
    generate_program,
    load,
    observe,
)

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")
SEEDS = range(40)

PRELUDE = """
import sys
log = []

def describe(error):
    return error and (type(error).__name__, str(error), describe(error.__context__))

def note(*event):
    log.append((*event, describe(sys.exception())))
    return len(log) % 3

class Manager:
    def __enter__(self): note("enter")
    def __exit__(self, kind, error, traceback):
        return note("exit", describe(error)) == 0 and kind is not GeneratorExit
"""
# `f` is a function and `g` a generator. B is an indented block, and H one inside a handler.
SIMPLE_STATEMENTS = [
    *["note('f', f(n - 1))", "note('list', list(g(n - 1)))", "note('any', any(g(n - 1)))"],
    *["note('sum', sum(f(n - 1) or 0 for _ in 'ab'))", "note('next', next(g(n - 1)))"],
    *["note('items', [x for x in g(n - 1) if f(n - 2)])", "note('max', max(x for x in g(n - 1)))"],
    *["if not note('key'): raise KeyError(len(log))", "if not note('stop'): next(iter(()))"],
    *["if not note('again'): raise", "if note('return'): return len(log)", "return f(n - 1)"],
]
YIELDS = [
    *["note('sent', (yield len(log)))", "note('from', (yield from g(n - 1)))"],
    *["yield from (len(log), 0)", "for x in g(n - 1): yield x + 1"],
]
COMPOUND_STATEMENTS = [
    *["try:\nB\nexcept KeyError:\nH", "try:\nB\nfinally:\nH", "with Manager():\nB"],
    *["try:\nB\nexcept Exception:\nH\nelse:\nB", "for x in g(n - 1):\nB\nelse:\nB"],
    *["for x in g(n - 1):\n    if note('x', x): break\nB", "match f(n - 1):\n    case 0: pass"],
]


def generate_block(random, depth, yields):
    """Return the lines of a block. A handler does not yield: that would make `close` fail."""
    lines = []
    for _ in range(random.randint(1, 2)):
        is_compound = depth and random.random() < 0.6
        choices = COMPOUND_STATEMENTS if is_compound else SIMPLE_STATEMENTS + 4 * yields
        for line in random.choice(choices).split("\n"):
            is_block = line in ("B", "H")
            block = is_block and generate_block(random, depth - 1, yields * (line == "B"))
            lines += [f"    {inner}" for inner in block] if is_block else [line]
    return lines


def generate_control_flow_program(random):
    text = PRELUDE
    for name, yields, last in ("f", [], "return n"), ("g", YIELDS, "yield n"):
        body = ["note('start', n)", "if n <= 0:", f"    {last}", "    return 0"]
        body += [*generate_block(random, 2, yields), last]
        text += f"@decorate\ndef {name}(n):\n" + "".join(f"    {line}\n" for line in body)
    return text


def observe_control_flow(text, decorate, actions):
    namespace = define(text, decorate=decorate)
    generator, outcomes = namespace["g"](3), []
    steps = {
        "call": lambda: namespace["f"](3),
        "next": lambda: next(generator),
        "send": lambda: generator.send(7),
        "throw": lambda: generator.throw(KeyError("thrown")),
        "close": generator.close,
    }
    for action in actions:
        try:
            outcomes.append(steps[action]())
        except Exception as error:
            outcomes.append(namespace["describe"](error))
    return outcomes, namespace["log"][:]


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.filterwarnings("error::fishcps.StackUseWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_handlers_cleanup_and_generators_behave_as_in_python(seed):
    text = generate_control_flow_program(random := Random(seed))
    actions = ["call", "next", *random.choices(["next", "send", "send", "throw"], k=3), "close"]
    expected = observe_control_flow(text, lambda fn: fn, actions)
    assert observe_control_flow(text, stacksafe, actions) == expected, text


@pytest.mark.filterwarnings("ignore::fishcps.StackUseWarning")  # in `use(*(... for i in f()))`
@pytest.mark.parametrize("generate", [generate_program, generate_mutual_program])
@pytest.mark.parametrize("seed", SEEDS)
def test_expressions_are_evaluated_as_in_python(generate, seed):
    text = generate(random := Random(seed), is_extended=sys.version_info >= (3, 15))
    decorated_text = re.sub(r"(?m)^( *)def (f|h|go|__h)\(", r"\1@stacksafe\n\g<0>", text)
    plain, decorated = load(text), load(f"from fishcps import stacksafe\n{decorated_text}")
    decorated["f"].__defaults__ = decorated["f"].__wrapped__.__defaults__  # `observe` resets them
    for failing_index in None, random.randint(1, 20), random.randint(20, 60):
        expected = observe(plain, plain["f"], failing_index)
        assert observe(decorated, decorated["f"], failing_index) == expected, text
