"""Right answers for lesson 10, and wrong ones as (mistake id, answer, text in the verdict...)."""


def create_emitter_answer(name, parameters, code):
    """Return the source of a function `name` that emits the semicolon-separated `code`."""
    return f"""
def {name}():
    f = vm.Function("f", *{parameters!r})
    for op, *rest in map(str.split, {code!r}.split(";")):
        if op.endswith(":"):
            f.label(op[:-1])
        else:
            f.emit(op, *[f if x == "f" else int(x) if x.isdigit() else x for x in rest])
    return f
"""


def create_triangle_answer(code):
    return create_emitter_answer("emit_triangle", "n", code)


def create_gcd_answer(call, arguments="ldarg y; ldarg x; ldarg y; rem"):
    code = f"top:; ldarg y; ldc 0; cgt; brtrue go; ldarg x; ret; go:; {arguments}; {call}"
    return create_emitter_answer("emit_gcd", "xy", code)


def create_b_answer(first="tail.;", inner="", outer="tail.;"):
    return create_emitter_answer(
        "emit_b",
        "mn",
        "ldarg m; brfalse base; ldarg n; brfalse edge; ldarg m; ldc 1; sub; ldarg m; ldarg n;"
        f"ldc 1; sub; {inner} call f; {outer} call f; ret; base:; ldc 1; ldarg n; add; ret;"
        f"edge:; ldarg m; ldc 1; sub; ldc 1; {first} call f; ret",
    )


COMPILER = """
def emit_body(f, expression):
    labels = map(str, range(1000))
    def emit(e, is_tail):
        if not isinstance(e, tuple):
            f.emit("ldarg" if isinstance(e, str) else "ldc", e)
        elif e[0] == "if":
            yes, end = next(labels), next(labels)
            emit(e[1], False)
            f.emit("brtrue", yes)
            emit(e[3], is_tail)
            f.emit("br", end).label(yes)
            emit(e[2], is_tail)
            f.label(end)
        elif e[0] == "call":
            for arg in e[2:]:
                emit(arg, False)
            if is_tail:
                f.emit("tail.").emit("call", e[1]).emit("ret")
            else:
                f.emit("call", e[1])
        else:
            emit(e[1], False)
            emit(e[2], False)
            f.emit(e[0])
    emit(expression, True)
    f.emit("ret")
"""

RIGHT = {
    "10-triangle": [create_triangle_answer("ldarg n; dup; dup; mul; add; ldc 2; div; ret")],
    "10-gcd": [
        create_gcd_answer("tail.; call f; ret"),
        create_gcd_answer("ldftn f; tail.; calli 2; ret"),
    ],
    "10-b": [create_b_answer()],
    "10-compiler": [COMPILER],
}
WRONG = {
    "10-triangle": [
        (
            "verify-error",
            create_triangle_answer("ldarg n; dup; dup; mul; add; ldc 2; div"),
            "without a ret",
        ),
        ("divides-first", create_triangle_answer("ldarg n; dup; ldc 1; add; ldc 2; div; mul; ret")),
        (
            "division-swapped",
            create_triangle_answer("ldc 2; ldarg n; dup; dup; mul; add; div; ret"),
        ),
        ("not-a-vm-function", "def emit_triangle(): return lambda n: n * (n + 1) // 2"),
    ],
    "10-gcd": [
        (
            "prefix-missing",
            create_gcd_answer("call f; ret"),
            "instruction 10 is a tail call with no prefix",
        ),
        ("too-many-frames", create_gcd_answer("call f; ldc 0; add; ret")),
        (
            "too-few-calls",
            create_gcd_answer("starg y; starg x; br top"),
            "makes 11 calls here, and yours makes 1",
        ),
        (
            "does-not-terminate",
            create_gcd_answer("tail.; call f; ret", "ldarg x; ldarg y; rem; ldarg y"),
        ),
        (
            "vm-error",
            create_gcd_answer("tail.; call f; ret", "ldarg y; ldarg x; ldc 0; rem"),
            "division by zero",
        ),
    ],
    "10-b": [
        ("prefix-missing", create_b_answer(first="")),
        ("prefix-missing", create_b_answer(outer="")),
        ("verify-error", create_b_answer(inner="tail.;")),
    ],
    "10-compiler": [
        ("prefix-missing", COMPILER.replace("emit(expression, True)", "emit(expression, False)")),
        ("prefix-missing", COMPILER.replace("emit(e[2], is_tail)", "emit(e[2], False)")),
        ("prefix-missing", COMPILER.replace("emit(e[3], is_tail)", "emit(e[3], False)")),
        (
            "wrong-value",
            COMPILER.replace("emit(arg, False)", "emit(arg, is_tail)"),
            "not the right value",
        ),
        (
            "wrong-value",
            COMPILER.replace("emit(e[1], False)", "emit(e[1], is_tail)"),
            "not the right value",
        ),
        (
            "verify-error",
            COMPILER.replace("emit(e[2], False)", "emit(e[2], is_tail)"),
            "verifier refuses",
        ),
        ("duplicate-label", COMPILER.replace("next(labels), next(labels)", "'yes', 'end'")),
    ],
}
