"""Right answers for lesson 11, and wrong ones as (mistake id, answer, text in the verdict...)."""


def create_squares_answer(choices, test="#t"):
    body = f"(let* ({choices}) (require {test}) (require (= n (+ (* a a) (* b b)))) (list a b))"
    return f"def two_squares(): return '(define (two-squares n) {body})'"


def create_form_answer(name, body):
    return f"def {name}(e): return lambda env, succeed, fail: {body}"


EVERY_PAIR = "(a (an-integer-between 1 n)) (b (an-integer-between 1 n))"

RIGHT = {
    "11-squares": [
        create_squares_answer(EVERY_PAIR, "(<= a b)"),
        create_squares_answer(
            "(a (an-integer-between 1 (sqrt n))) (b (an-integer-between a (sqrt n)))"
        ),
        """
        def two_squares():
            return '''%%amb all
            (define (side from n) (an-integer-between from n))  ; a whole cell, pasted
            (define (two-squares n)
              (let* ((a (side 1 n)) (b (side a n)))
                (if (= n (+ (square a) (square b))) (list a b) (amb))))
            (two-squares 50)'''
        """,
    ],
    "11-require": [
        create_form_answer(
            "require", "e(env, lambda v, f: succeed('ok', f) if v is not False else f(), fail)"
        ),
    ],
    "11-once": [
        """
        def once(inner):
            def run(env, yes, no):
                def first(value, more):
                    return yes(value, lambda: no())
                return inner(env, first, no)
            return run
        """,
    ],
    "11-all": [
        """
        def all_of(inner):
            def run(env, yes, no):
                seen = ()
                def another(value, more):
                    nonlocal seen
                    seen += (value,)
                    return more()
                return inner(env, another, lambda: yes(list(seen), no))
            return run
        """,
    ],
}
WRONG = {
    "11-squares": [
        ("both-orders", create_squares_answer(EVERY_PAIR)),
        ("equal-sides-excluded", create_squares_answer(EVERY_PAIR, "(< a b)")),
        ("search-too-long", create_squares_answer("(a (an-integer-starting-from 1)) (b 1)")),
        (
            "scheme-error",
            create_squares_answer("(a 1) (b a)").replace("let*", "let"),
            "needs `let*`",
        ),
        ("scheme-error", create_squares_answer(EVERY_PAIR, "(== a b)"), "a single `=`"),
        ("scheme-error", create_squares_answer(EVERY_PAIR, "(** a 2)"), "`(* a a)`"),
        ("scheme-error", create_squares_answer(EVERY_PAIR, "(a <= b)"), "first thing in brackets"),
        (
            "scheme-error",
            create_squares_answer(EVERY_PAIR).replace("two-squares", "two_squares"),
            "with a hyphen",
        ),
        ("scheme-error", "def two_squares(): return '(define (two-squares n) n'", "never closed"),
        ("not-a-string", "def two_squares(): return [(1, 7), (5, 5)]"),
    ],
    "11-require": [
        (
            "python-truthiness",
            create_form_answer(
                "require", "e(env, lambda v, f: succeed('ok', f) if v else f(), fail)"
            ),
        ),
        (
            "stale-failure-continuation",
            create_form_answer(
                "require", "e(env, lambda v, f: fail() if v is False else succeed('ok', f), fail)"
            ),
        ),
        ("not-code", "def require(test): return 'ok'"),
    ],
    "11-once": [
        ("backtracks-into-expression", create_form_answer("once", "e(env, succeed, fail)")),
        ("no-continuation-called", create_form_answer("once", "e(env, lambda v, f: v, fail)")),
    ],
    "11-all": [
        (
            "shared-list",
            """
            def all_of(e):
                seen = []
                def code(env, succeed, fail):
                    keep = lambda v, f: seen.append(v) or f()
                    return e(env, keep, lambda: succeed(seen[:], fail))
                return code
            """,
        ),
        (
            "not-a-tail-call",
            """
            def all_of(e):
                def code(env, succeed, fail):
                    seen = []
                    e(env, lambda v, f: seen.append(v) or f(), lambda: None)
                    return succeed(seen, fail)
                return code
            """,
        ),
    ],
}
