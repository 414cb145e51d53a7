"""Programs for the VM's tests: an assembler, and random programs with Python equivalents."""

from itertools import count

from hypothesis import strategies as st

from fishcps import vm

SYMBOLS = dict(add="+", sub="-", mul="*", div="//", rem="%", ceq="==", clt="<", cgt=">")


def assemble(function, text, **others):
    """Emit the semicolon-separated instructions in `text`. `self` names `function`."""
    functions = {"self": function, **others}
    for op, *operands in (part.split() for part in text.split(";")):
        if op.endswith(":"):
            function.label(op[:-1])
        else:
            function.emit(
                op, *(int(x) if x.lstrip("-").isdigit() else functions.get(x, x) for x in operands)
            )
    return function


def create_function(text, *parameters, **others):
    return assemble(vm.Function("f", *parameters), text, **others)


def create_factorial(prefix):
    return assemble(
        vm.Function("fact", "n", "acc"),
        "ldarg n; brfalse done; ldarg n; ldc 1; sub; ldarg n; ldarg acc; mul;"
        f"{'tail.;' * prefix} call self; ret; done:; ldarg acc; ret",
    )


# A random program is three functions of (n, a, b). Each returns a when n is 0, and passes n - 1
# to whatever it calls, so every run ends.
def _extend_expressions(operands):
    call = st.tuples(st.sampled_from(["call", "calli"]), st.integers(0, 2), operands, operands)
    return st.one_of(
        call,
        st.tuples(st.sampled_from(list(SYMBOLS)), operands, operands),
        st.tuples(st.sampled_from(["brtrue", "brfalse"]), operands, operands, operands),
        st.tuples(st.just("square"), operands),
        st.tuples(st.sampled_from(["pop", "starg"]), operands, operands),
    )


_leaves = st.integers(-9, 9) | st.sampled_from("nab")
_expressions = st.recursive(_leaves, _extend_expressions, max_leaves=4)
programs = st.tuples(*[_extend_expressions(_expressions)] * 3)


def compile_to_python(bodies, call):
    """Return `bodies` as Python functions that make each call as `call(is_tail, fn, *args)`."""

    def unparse(expression, tail=False):
        match expression:
            case int() | str():
                return f"({expression})"
            case "call" | "calli", callee, a, b:
                return f"call({tail}, f{callee}, n - 1, {unparse(a)}, {unparse(b)})"
            case "brtrue" | "brfalse", test, yes, no:
                return f"({unparse(yes, tail)} if {unparse(test)} else {unparse(no, tail)})"
            case "square", x:
                return f"({unparse(x)} ** 2 % 1000)"
            case "pop", first, second:
                return f"({unparse(first)}, {unparse(second, tail)})[1]"
            case "starg", first, second:
                return f"(b := {unparse(first)}, {unparse(second, tail)})[1]"
            case op, a, b:
                return f"int({unparse(a)} {SYMBOLS[op]} {unparse(b)})"

    namespace = {"call": call}
    for i, body in enumerate(bodies):
        exec(f"def f{i}(n, a, b): return {unparse(body, True)} if n else a", namespace)
    return [namespace[f"f{i}"] for i in range(3)]


def compile_to_vm(bodies, prefix):
    """Return `bodies` as three VM functions, whose tail calls have the prefix if `prefix`."""
    functions, labels = [vm.Function(f"f{i}", "n", "a", "b") for i in range(3)], count()

    def emit(f, expression, tail=False):
        match expression:
            case int():
                f.emit("ldc", expression)
            case str():
                f.emit("ldarg", expression)
            case "call" | "calli" as op, callee, a, b:
                assemble(f, "ldarg n; ldc 1; sub")
                emit(f, a)
                emit(f, b)
                if op == "calli":
                    f.emit("ldftn", functions[callee])
                if tail and prefix:
                    f.emit("tail.")
                f.emit(op, 3 if op == "calli" else functions[callee])
                if tail:
                    f.emit("ret")
            case "brtrue" | "brfalse" as op, test, yes, no:
                first, second = (no, yes) if op == "brtrue" else (yes, no)
                other, end = f"L{next(labels)}", f"L{next(labels)}"
                emit(f, test)
                f.emit(op, other)
                emit(f, first, tail)
                f.emit("br", end).label(other)
                emit(f, second, tail)
                f.label(end)
            case "square", x:
                emit(f, x)
                assemble(f, "dup; mul; ldc 1000; rem")
            case "pop" | "starg" as op, first, second:
                emit(f, first)
                f.emit(op, "b" if op == "starg" else None)
                emit(f, second, tail)
            case op, a, b:
                emit(f, a)
                emit(f, b)
                f.emit(op)

    for f, body in zip(functions, bodies, strict=True):
        assemble(f, "ldarg n; brtrue go; ldarg a; ret; go:")
        emit(f, body, True)
        f.emit("ret")
    return functions
