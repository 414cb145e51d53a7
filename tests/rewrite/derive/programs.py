"""Random recursive functions, over values that log every operation on them."""

import linecache
import re
from functools import partial
from itertools import count
from textwrap import dedent, indent

from hypothesis import strategies as st

_cell_numbers = count()


def define(text, **namespace):
    """Run `text` as a notebook runs a cell, and return its globals."""
    name = f"cell {next(_cell_numbers)}"
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    namespace["__name__"] = "__main__"
    exec(compile(text, name, "exec"), namespace)
    return namespace


def define_function(text, **namespace):
    """Run the indented source `text`, and return the function `f` that it defines."""
    return define(dedent(text).lstrip("\n"), **namespace)["f"]


PRELUDE = """
from contextlib import nullcontext
from dataclasses import dataclass
from string.templatelib import Template

log, failing_index = [], [None]

def log_event(*event):
    log.append(event)
    if len(log) == failing_index[0]:
        raise KeyError(len(log))

def to_number(x):
    if isinstance(x, dict):
        x = list(x.items())
    if isinstance(x, (list, tuple)):
        return sum((i + 1) * to_number(item) for i, item in enumerate(x)) % 101
    if isinstance(x, Template):
        parts = [(p.value, p.expression, p.conversion, p.format_spec) for p in x.interpolations]
        return to_number([x.strings, parts])
    if isinstance(x, slice):
        return to_number([x.start, x.stop])
    if isinstance(x, str):
        return sum(x.encode())
    return x.n if isinstance(x, V) else int(x or 0)

class V:
    def __init__(self, n): object.__setattr__(self, "n", n % 101)
    def log_operation(self, name, *others):
        log_event(name, self.n, *map(to_number, others))
        return V(self.n * 3 + to_number(others) + len(log))
    def mutate(self, name, *others):
        object.__setattr__(self, "n", self.log_operation(name, *others).n)
        return self
    def __add__(self, x): return self.log_operation("+", x)
    def __radd__(self, x): return self.log_operation("r+", x)
    def __lt__(self, x): return self.log_operation("<", x)
    def __gt__(self, x): return self.log_operation(">", x)
    def __getitem__(self, x): return self.log_operation("[]", x)
    def __call__(self, *args, **kwargs): return self.mutate("()", args, kwargs)
    def __iadd__(self, x): return self.mutate("+=", x)
    def __setitem__(self, i, x): self.mutate("[]=", i, x)
    def __delitem__(self, i): self.mutate("del", i)
    def __setattr__(self, name, x): self.mutate(".=", x)
    def __iter__(self): return iter([self.log_operation("iter"), V(self.n + 1)])
    def __format__(self, spec): return str(self.log_operation("format", spec).n)
    def keys(self): return ["key"]
    @property
    def part(self): return self.log_operation(".")
    def __bool__(self):
        log_event("bool", self.n)
        return self.n % 2 == 1

def use(*args, **kwargs):
    log_event("use", to_number(args), to_number(kwargs))
    return V(to_number(args) + len(log))

def should_continue():
    log_event("should_continue")
    return len(log) % 3 and len(log) < 300

g = V(1)
"""

# E is an expression, C a self-call, P an expression with none, and I an item of a comprehension.
# X is a variable, B an indented block, and L one that may leave a loop.
EXPRESSIONS = [
    *["(E + E)", "(E < E)", "(E < E < E)", "(E < E > E < E)", "use(not E)", "E[E]", "E[E:E]"],
    *["E[E:E, E]", "E.part", "E(E)", "(E if E else E)", "(E and E)", "(E or E)", "(E or E or E)"],
    *["(E if not (E and E) else E)", "use(E, E)", "use(*E, E)", "use(*E, p=E)", "use(E, p=E, *E)"],
    *["use(**E, p=E)", "use([E, *E, E])", "use((E, [X], E))", "use({1: E, **E, 2: E})", "(X := E)"],
    *["use(f'{X}{f(n - 1, X)}{g}')", "use(f'{X:{f(n - 1, X).n}}')", "use([i + X for i in C])"],
    *["use(*(i + X for i in C))", "(lambda: X)()", "use([X for X in g])", "closures[-1]()"],
    *[
        "use([I + i for i in P if I])",
        "use([I + j for i in I for j in i if I])",
        "sum(I for i in P)",
    ],
    *[
        "use({to_number(I) % 3: I for i in P})",
        "use(sorted({to_number(I) for X in g}))",
        "use(any(I for i in P))",
    ],
    *["use(all(I for i in P for j in i if P))", "max(I for i in P)", "sum((I for i in P), P)"],
    *["min((I for i in P if P), default=P)", "max((I for i in P), key=use, default=X)"],
    *["use('-'.join(f'{I}' for i in P))", "use(tuple(I for i in P))", "use(sorted(I for i in P))"],
    *[
        "use(dict((i.n, I) for i in P))",
        "use(all(i < X for i in P))",
        "next((I for i in P if I), X)",
    ],
]
# Syntax that Python 3.12 to 3.15 added, and nested `and` and `or`.
EXTENDED_EXPRESSIONS = [
    *["use([*I for i in P])", "use([*I for i in P if I for j in i])", "sum(*I for i in P)"],
    *["use({**I for i in P})", "use(sorted({*[to_number(I)] for i in P}))", "max(*I for i in P)"],
    *["use(any(*I for i in P))", "next((*I for i in P), X)", "use([*X for i in C])"],
    *["use(t'a{(E)}b{(E)!r}')", "use(t'{X:{(E).n}}{X=}{C}')", "use([t'{X}{I}' for X in g])"],
    *["use(t'{t'{X}'}{(E)}')", "use(f'{f'{(E)}'}{X:{'>'}}')", "(lambda: use(t'{X}'))()"],
    *["((E and E) or E)", "((E or E) and E)", "((E and (E or E)) or E)"],
]
EXTENDED_STATEMENTS = [
    "type Alias = X\nX = E\nuse(Alias.__value__)",
    "def bounded[T: X](y: T = P):\n    return T.__bound__ + y\nclosures.append(bounded)",
    "def annotated(y: X): pass\nX = E\nuse(annotated.__annotations__)",
    "@dataclass\nclass Row[T]:\n    field: X\nX = E\nuse(Row.__annotations__)",
    "try:\n    X = P\nexcept KeyError, IndexError:\n    X = E",
    "try:\n    X = P\nexcept* KeyError:\n    use(X)",
    "a: Undefined = E",
]
CALLS = [
    *["f(n - 1, E)", "f(n - 1, E, E)", "f(n - 1, X)", "f(n - 2, X, X)", "f(n - 1, k=E, x=E)"],
    *["f(n - 1, x=E, k=E)", "f(n - 1, *E)", "f(n=n - 1, x=X)"],
]
STATEMENTS = [
    *["X = E", "X = E", "X = C", "C", "X += E", "X += C", "X, X = E", "X, X = E, E", "X = X = E"],
    *["E[E] = E", "X[E] += E", "E.part += E", "X, X[E] = E", "X: int = E", "E", "del X[E], X[E]"],
    *["closures.append(lambda: X)", "closures.append(lambda X=X: X)", "assert E or 1", "del a"],
    "def increment():\n    nonlocal x\n    x = x + P\n    return x\nlater.append(increment)",
    "for X in C:\n    X += P",
    "for X in P:\n    if P:\n        return P",
    "try:\n    X = P\n    if P:\n        return P\nexcept KeyError as error:\n    use(X)",
    "try:\n    return P\nfinally:\n    use(X)",
    "with nullcontext():\n    if P:\n        return P",
    *["return E", "return C", "raise ValueError(E.n)"],
]
COMPOUND_STATEMENTS = [
    *["if E:\nB", "if E:\nB\nelse:\nB", "if E:\nB\nelif E:\nB\nelse:\nB", "if E and not E:\nB"],
    "match E.n % 3:\n    case 0:\nBB\n    case 1 if P:\nBB",
    *["for X in E:\nL", "for X in P:\nL\nelse:\nB", "for X, X in [P, P]:\nL", "if E or C:\nB"],
    *[
        "while should_continue():\nL",
        "while should_continue() and E:\nL\nelse:\nB",
        "while 1:\n    if not should_continue(): break\nL",
    ],
    "try:\n    X = P\nexcept KeyError:\nB\nelse:\nB",
]
LOOP_EXITS = [
    *["break", "continue", "if E:\n    break", "if E:\n    continue", "if P and C:\n    break"],
    *["if not (P and C):\n    continue", "try:\n    use(P)\nexcept KeyError:\n    continue"],
    "for X in P:\n    use(X)\nelse:\n    continue",
    "if P:\n    continue\nbreak",
    "if P:\n    break\n    continue",
]
VARIABLES = "x", "x", "k", "v", "a", "apply", "Done", "state", "g"


def generate_program(random, is_extended=False):
    """Return the source of a function f(n, x, k=...), which terminates because n decreases."""
    expressions = EXPRESSIONS + EXTENDED_EXPRESSIONS * is_extended
    statements = STATEMENTS + EXTENDED_STATEMENTS * is_extended
    calls_left = random.randint(1, 6)

    def choose(choices):
        return choices[random.randrange(len(choices))]

    def fill_template(template, depth, calls=True):
        nonlocal calls_left
        text = ""
        for before, letter, after in zip(
            " " + template, template, template[1:] + " ", strict=False
        ):
            if letter not in "EPXCI" or before.isalpha() or after.isalpha():
                text += letter
            elif letter == "X":
                text += choose(VARIABLES)
            elif letter == "I":
                call = choose(["f(n - 1, X)", "f(n - 2, X, X)", "(X and f(n - 1, X))", "X"])
                text += fill_template(call if calls and calls_left else "X", 0)
                calls_left -= bool(calls and calls_left)
            elif calls and calls_left and letter != "P" and (letter == "C" or choose([0, 0, 0, 1])):
                calls_left -= 1
                text += fill_template(choose(CALLS[2:4] if letter == "C" else CALLS), depth - 1)
            elif depth > 0 and letter != "C" and choose([0, 1]):
                allowed = calls and letter == "E"
                choices = [x for x in expressions if allowed or not re.search(r"f\(n|:=", x)]
                text += fill_template(choose(choices), depth - 1, allowed)
            else:
                text += choose(VARIABLES)
        return text

    def generate_block(depth, in_loop=False):
        lines = []
        for _ in range(random.randint(1, 2 + depth)):
            simple = LOOP_EXITS if in_loop and choose([0, 0, 1]) else statements
            template = choose(COMPOUND_STATEMENTS if depth and choose([0, 1]) else simple)
            for line in fill_template(template.replace("X: int", "x: int"), 2).split("\n"):
                inner = line in ("B", "BB", "L") and generate_block(
                    depth - 1, in_loop or line == "L"
                )
                lines += ["    " * len(line) + x for x in inner] if inner else [line]
        return lines

    unbound = choose([None] * 5 + ["v"])
    start = [f"{x} = V({i})" for i, x in enumerate(VARIABLES[3:-1]) if x != unbound]
    body = [
        "global g",
        "g = g + n",
        "if n <= 0:",
        "    return x(k)",
        *start,
        "closures = [lambda: g]",
        *generate_block(2),
        fill_template(choose(["return E", "return C", "return E + closures[-1]()", "pass"]), 2),
        "v = a = x",
    ]
    return f"def f(n, x, k={choose(['V(7)', '7'])}):\n" + "".join(f"    {x}\n" for x in body)


def generate_mutual_program(random, is_extended=False):
    """Return two mutually recursive functions: at the top level, inside `f`, or as methods."""

    def generate_function(name, *callees, first=""):
        text = generate_program(random, is_extended).removeprefix("def f(").replace("V(7)", "7")
        text = re.sub(r"\bf\(n", lambda _: f"{random.choice(callees)}(n", text)
        return f"def {name}({first}{text}"

    if (kind := random.choice(["mutual", "inner", "methods"])) == "mutual":
        return generate_function("f", "f", "h") + generate_function("h", "f", "h")
    if kind == "inner":
        helpers = generate_function("go", "go", "h") + generate_function("h", "go", "h")
        return f"def f(n, x, k=7):\n{indent(helpers, '    ')}    return use(go(n, x), k)\n"
    base = generate_function("go", "self.go", "self.other.go", "self.__h", first="self, ")
    base += generate_function("__h", "self.go", first="self, ")
    child = generate_function(
        "go", "self.go", "super(Child, self).go", "self.other.go", first="self, "
    )
    return (
        f"class Base:\n{indent(base, '    ')}class Child(Base):\n{indent(child, '    ')}"
        "Base.other, Child.other = Child(), Base()\n"
        "def f(n, x, k=7):\n    return Child().go(n, x)\n"
    )


programs = st.randoms(use_true_random=False).map(generate_program)
arrangements = st.randoms(use_true_random=False).map(generate_mutual_program)
extended_programs = st.one_of(
    st.randoms(use_true_random=False).map(partial(generate, is_extended=True))
    for generate in (generate_program, generate_mutual_program)
)


def load(text):
    """Run PRELUDE and `text`, and return the globals. `derive` finds no source for PRELUDE."""
    exec(PRELUDE, namespace := {})
    return define(text, **namespace)


def observe(namespace, run, failing_index=None):
    """Return the outcome and effects of `run`. Event number `failing_index` raises KeyError."""
    value_class, to_number = namespace["V"], namespace["to_number"]
    namespace["log"].clear()
    namespace["g"], namespace["failing_index"][0] = value_class(1), failing_index
    if isinstance(default := namespace["f"].__defaults__[0], value_class):
        vars(default)["n"] = 7
    try:
        result = "returned", to_number(run(2, value_class(5)))
    except Exception as error:
        result = "raised", type(error), str(error) if type(error) in (KeyError, ValueError) else ""
    return result, namespace["log"][:], to_number(namespace["g"])
