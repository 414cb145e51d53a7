"""Right answers for lesson 15, and wrong ones as (mistake id, answer, text in the verdict...)."""


def create_or_answer(result):
    return f"""
    def step_with_or(state, k):
        match state:
            case "evaluate", ("or", a, b), env:
                return "evaluate", {result}, env
        return step(state, k)
    """


def create_handle_answer(saved_records):
    return f"""
    def step_with_handle(state, k):
        tag = k[-1][0] if k else None
        match state:
            case "evaluate", ("handle", body, *clause), env:
                k.append(("marker", *clause, env))
                return "evaluate", body, env
            case "evaluate", ("perform", e), env:
                k.append(("argument", ("perform",)))
                return "evaluate", e, env
            case "apply", _ if tag == "marker":
                k.pop()
                return state
            case "call", ("perform",), v:
                index = [i for i, record in enumerate(k) if record[0] == "marker"][-1]
                _, name, c, handler, env = k[index]
                resume = "resume", {saved_records}
                del k[index:]
                return "evaluate", handler, env | {{name: v, c: resume}}
            case "call", ("resume", records), v:
                k += records
                return "apply", v
        return step(state, k)
    """


RECORDS = '[("right", "*", 2), ("left", "-", 1, {}), ("test", 5, 6, {})]'

RIGHT = {
    "15-records": [f"def records_by_hand(): return list(tuple({RECORDS}))"],
    "15-or": [create_or_answer('(("lambda", "#v", ("if", "#v", "#v", b)), a)')],
    "15-either": [
        "def either_text(): return '(lambda x (shift k (let a (k x) (+ a (k 0)))))'",
    ],
    "15-handle": [create_handle_answer("k[index:]")],
}

WRONG = {
    "15-records": [
        ("reverse-order", f"def records_by_hand(): return {RECORDS}[::-1]"),
        ("wrong-record-count", f"def records_by_hand(): return {RECORDS}[1:]"),
        (
            "left-operand-finished",
            f"def records_by_hand(): return [('left', '*', 2, {{}}), *{RECORDS}[1:]]",
        ),
    ],
    "15-or": [
        ("first-evaluated-twice", create_or_answer('("if", a, a, b)')),
        ("second-always-evaluated", create_or_answer('("if", a, ("+", a, ("*", 0, b)), b)')),
        (
            "second-not-in-tail-position",
            create_or_answer('(("lambda", "#v", ("if", "#v", "#v", ("+", b, 0))), a)'),
        ),
        ("machine-never-finishes", create_or_answer('("or", a, b)')),
        ("form-not-handled", "def step_with_or(state, k): return step(state, k)"),
    ],
    "15-either": [
        ("wrong-value", "def either_text(): return '(lambda n (shift c (c n)))'"),
        ("unbalanced-parentheses", "def either_text(): return '(lambda n (shift c (c n))'"),
        ("program-error", "def either_text(): return '(lambda n (shift c (k n)))'", "'k'"),
        ("not-a-string", "def either_text(): return 3"),
    ],
    "15-handle": [("handler-not-restored", create_handle_answer("k[index + 1 :]"))],
}
