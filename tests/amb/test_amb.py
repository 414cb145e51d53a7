"""The amb language, against published results, Guile's results and plain Python."""

import json
import sys
import tracemalloc
from fractions import Fraction
from itertools import islice, permutations, product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import OutOfSteps
from fishcps.amb import AmbError, Session, budget, run, write
from fishcps.amb.primitives import PRIMITIVES

DATA = Path(__file__).parents[1] / "data"
REFERENCE = json.loads((DATA / "amb.json").read_text(encoding="utf-8"))
GUILE = json.loads((DATA / "amb_guile.json").read_text(encoding="utf-8"))


def load_program(name):
    return (DATA / "amb_programs" / f"{name}.scm").read_text(encoding="utf-8")


def find_values(text, first=None, **options):
    return [write(value) for value in islice(run(text, **options), first)]


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_programs(name):
    case = REFERENCE[name]
    assert find_values(case["program"], case["first"]) == case["values"]


def test_expressions_have_the_values_that_guile_gives():
    assert {text: find_values(text)[0] for text in GUILE} == GUILE


def test_prime_sum_pair():
    assert find_values(load_program("prime-sum-pair")) == ["(3 20)", "(3 110)", "(8 35)"]


def test_multiple_dwelling_and_exercise_4_38():
    text = load_program("dwelling")
    assert find_values(text) == ["((baker 3) (cooper 2) (fletcher 4) (miller 5) (smith 1))"]
    assert len(find_values(text.replace("(require (apart? smith fletcher))", ""))) == 5


def test_liars_and_yachts():
    assert find_values(load_program("liars")) == ["(3 5 2 1 4)"]
    assert find_values(load_program("yachts")) == ["downing"]
    without_clue = load_program("yachts").replace("(require (eq? (car moore) 'mary-ann))", "")
    assert sorted(find_values(without_clue)) == ["downing", "parker"]


def test_queens():
    assert find_values(load_program("queens"), 1) == ["(1 5 8 6 3 7 2 4)"]
    solutions = [
        rows
        for rows in permutations(range(1, 7))
        if len({r + c for c, r in enumerate(rows)}) == len({r - c for c, r in enumerate(rows)}) == 6
    ]
    assert [
        tuple(b) for b in run(load_program("queens").replace("(queens 8)", "(queens 6)"))
    ] == solutions


def test_the_professor_has_two_parses_and_a_longer_sentence_five():
    cat = "(prep-phrase (prep with) (simple-noun-phrase (article the) (noun cat)))"
    student = "(simple-noun-phrase (article the) (noun student))"
    start = "(sentence (simple-noun-phrase (article the) (noun professor))"
    assert find_values(load_program("parser")) == [
        f"{start} (verb-phrase (verb-phrase (verb lectures) (prep-phrase (prep to) {student})) "
        f"{cat}))",
        f"{start} (verb-phrase (verb lectures) (prep-phrase (prep to) "
        f"(noun-phrase {student} {cat}))))",
    ]
    assert (
        len(
            find_values(load_program("parser").replace("with the cat", "in the class with the cat"))
        )
        == 5
    )


def test_triples_without_a_bound_and_by_square_root():
    unbounded = """
        (let* ((k (an-integer-starting-from 1))
               (i (an-integer-between 1 k))
               (j (an-integer-between i k)))
          (require (= (+ (square i) (square j)) (square k)))
          (list i j k))"""
    by_root = """
        (let* ((i (an-integer-between 1 10)) (j (an-integer-between i 12))
               (k (sqrt (+ (square i) (square j)))))
          (require (integer? k))
          (list i j k))"""
    assert find_values(unbounded, 3) == ["(3 4 5)", "(6 8 10)", "(5 12 13)"]
    assert find_values(by_root) == ["(3 4 5)", "(5 12 13)", "(6 8 10)", "(9 12 15)"]


def test_exercises_4_50_to_4_53():
    assert sorted(find_values("(ramb 1 2 3 4)")) == ["1", "2", "3", "4"]
    assert len({next(run("(ramb 1 2 3 4)")) for _ in range(30)}) > 1
    counting = """(define count 0)
        (let ((x (amb 'a 'b 'c)) (y (amb 'a 'b 'c)))
          (permanent-set! count (+ count 1)) (require (not (eq? x y))) (list x y count))"""
    assert find_values(counting, 2) == ["(a b 2)", "(a c 3)"]
    assert find_values(counting.replace("permanent-", ""), 2) == ["(a b 1)", "(a c 1)"]
    even = "(if-fail (let ((x (an-element-of '({})))) (require (even? x)) x) 'all-odd)"
    assert find_values(even.format("1 3 5")) == ["all-odd"]
    assert find_values(even.format("1 3 5 8")) == ["8", "all-odd"]
    collect = """(define found '())
        (if-fail (let ((p (prime-sum-pair '(1 3 5 8) '(20 35 110))))
                   (permanent-set! found (cons p found)) (amb))
                 found)"""
    session = Session()
    next(session.run(load_program("prime-sum-pair")))
    assert [write(v) for v in session.run(collect)] == ["((8 35) (3 110) (3 20))"]


@given(st.lists(st.lists(st.integers(-3, 3), max_size=3), max_size=4))
def test_choices_come_in_the_order_of_nested_loops(choices):
    ambs = " ".join(f"(amb {' '.join(map(str, each))})" for each in choices)
    assert [tuple(v) for v in run(f"(list {ambs})")] == list(product(*choices))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["1", "(amb 2 3)"])), max_size=6))
def test_each_path_sees_only_its_own_assignments(steps):
    body = " ".join(f"(set! {name} (+ (* 10 {name}) {digit}))" for name, digit in steps)
    expected = []
    for digits in product(*([1] if digit == "1" else [2, 3] for _, digit in steps)):
        state = {"a": 0, "b": 0}
        for (name, _), digit in zip(steps, digits, strict=True):
            state[name] = 10 * state[name] + digit
        expected.append((state["a"], state["b"]))
    session = Session()
    assert [
        tuple(v) for v in session.run(f"(define a 0) (define b 0) {body} (list a b)")
    ] == expected
    assert tuple(next(session.run("(list a b)"))) == (0, 0)


@given(st.fractions(), st.fractions().filter(bool))
def test_arithmetic_is_exact(a, b):
    result = next(run(f"(list (+ {a} {b}) (- {a} {b}) (* {a} {b}) (/ {a} {b}) (< {a} {b}))"))
    assert list(result) == [a + b, a - b, a * b, Fraction(a, b), a < b]


def test_values_are_lazy_and_operands_go_left_to_right(capsys):
    search = run('(list (display "a") (amb (display 1) (display 2)) (display "z"))')
    assert capsys.readouterr().out == ""
    next(search)
    assert capsys.readouterr().out == "a1z"
    next(search)
    assert capsys.readouterr().out == "2z"
    assert list(search) == list(search) == []


def test_a_continuation_resumed_inside_a_search_keeps_the_pending_choices():
    assert find_values("(+ 1 (call/cc (lambda (k) (* 100 (k (amb 1 2))))))") == ["2", "3"]


def test_runs_share_nothing_and_built_ins_survive_redefinition():
    assert find_values("(set! car cdr) (car '(1 2))", 1) == ["(2)"]
    assert find_values("(car '(1 2))") == ["1"]
    assert find_values("(define (reverse x) 0) (map square '(1 2))") == ["(1 4)"]


def test_text_pasted_from_a_page():
    text = "\ufeff(deﬁne\u00a0x ’(ﬂetcher −1))\r\n; it’s a comment\r\n#| (( |#(cons “a b” x)"
    assert find_values(text) == ['("a b" fletcher -1)']


@pytest.fixture
def shallow_stack():
    limit, frame, depth = sys.getrecursionlimit(), sys._getframe(), 0
    while frame := frame.f_back:
        depth += 1
    sys.setrecursionlimit(depth + 80)
    yield
    sys.setrecursionlimit(limit)


def test_deep_recursion_and_long_failure_chains(shallow_stack):
    assert find_values("(define (f n) (if (= n 0) 0 (+ 1 (f (- n 1))))) (f 100000)") == ["100000"]
    program = "(define (f n) (if (= n 0) (amb) (amb (f (- n 1)) (amb)))) (if-fail (f 100000) 'out)"
    assert find_values(program) == ["out"]


def test_long_and_deep_lists_print_and_compare(shallow_stack):
    long = "'(" + "7 " * 20_000 + ")"
    assert find_values(f"(define x {long}) (list (equal? x (reverse x)) (apply + x))") == [
        "(#t 140000)"
    ]
    deep = "(let wrap ((n 20000) (x '())) (if (= n 0) x (wrap (- n 1) (list x))))"
    a, b = next(run(deep)), next(run(deep))
    assert a == b
    assert write(a) == "(" * 20_001 + ")" * 20_001


def test_wide_forms_need_no_stack(shallow_stack):
    assert find_values("(cond " + "(#f 0) " * 2000 + "(else 1))") == ["1"]
    assert find_values("(and " + "(+ 1) " * 2000 + "(or " + "#f " * 2000 + "2))") == ["2"]
    assert find_values("(let* ((x 0) " + "(x (+ x 1)) " * 300 + ") x)") == ["300"]


@pytest.mark.parametrize(
    "loop",
    [
        "(define (f n) (cond ((= n 0) 0) (else (and #t (or #f (let () (f (- n 1)))))))) (f 5000)",
        "(define i 0) (define j 0) (let f () (set! i (+ i 1)) (set! j i) (if (< i 5000) (f)))",
        "(require (= (an-integer-starting-from 0) 5000))",
    ],
)
def test_loops_run_in_constant_memory(loop):
    search = run(loop)
    tracemalloc.start()
    next(search)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150_000


@pytest.mark.parametrize(
    "text",
    [
        "(require (< (an-integer-starting-from 1) 0))",
        "(an-integer-starting-from 1)",
        "((call/cc call/cc) (call/cc call/cc))",
        "(let f ((x '(1))) (f (append x x)))",
        '(let f ((x "a")) (f (string-append x x)))',
        '(let f () (display "flood") (f))',
        "(begin " + "(amb 1 2) " * 40 + "(amb))",
    ],
)
def test_an_infinite_search_raises_out_of_steps(text, capsys):
    with pytest.raises(OutOfSteps, match="after 20,000 steps"):
        list(run(text, max_steps=20_000))
    assert len(capsys.readouterr().out) < 5_000


def test_the_memory_limit_stops_infinite_recursion(monkeypatch):
    monkeypatch.setattr(budget, "MAX_MEGABYTES", 5)
    with pytest.raises(OutOfSteps, match="used 5 MB"):
        next(run("(define (f) (+ 1 (f))) (f)"))


def test_a_loop_with_a_long_body_is_stopped_by_the_bounce_limit():
    with pytest.raises(OutOfSteps, match="after 1,000 steps"):
        list(run("(let f () " + "0 " * 2_000 + "(f))", max_steps=1_000))


def test_max_steps_none_means_no_limit():
    assert find_values("(amb 1 2)", max_steps=None) == ["1", "2"]


def test_shared_structure_is_compared_and_shown_quickly():
    doubled = "(let f ((n 200) (x 1)) (if (= n 0) x (f (- n 1) (cons x x))))"
    assert find_values(f"(equal? {doubled} {doubled})") == ["#t"]
    assert len(repr(next(run(doubled)))) == 10_000


def test_big_integers_are_read_and_written():
    assert find_values("(expt 10 5000)") == find_values("1" + "0" * 5000) == ["1" + "0" * 5000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n  (define (f x)\n (+ x 1)", "The ( at line 2, column 3 is never closed"),
        ("(+ 1 2))", "The ) at line 1, column 8 has no opening bracket"),
        ('(display "hi)', 'The " at line 1, column 10 is never closed'),
        ("(list ')", "has nothing to quote"),
        ("'(1 . 2 3)", "misplaced dot"),
        ("'(a '. b)", "misplaced dot"),
        ("`(a)", "not part of this language"),
        ("1/0", "divides by zero"),
        ("; nothing", "no expression"),
        ("(" * 5000, "nested more than 100 levels deep"),
        (
            "\n(requir #t)",
            "Line 2, in (requir #t): The name requir is unbound. Did you mean require?",
        ),
        ("(set! nobody 1)", "The name nobody is unbound."),
        ("(car 5)", "Line 1, in (car 5): 5 is not a pair."),
        ("(+ 1 'a)", "in (+ 1 'a): a is not a number."),
        ("(+ 1 #t)", "#t is not a number"),
        ("(even? 1.5)", "1.5 is not an integer"),
        ("(length '(1 . 2))", "(1 . 2) is not a list"),
        ("(list-ref '(1) 1)", "The list (1) is too short."),
        ("(remainder 1 0)", "division by zero"),
        ("(sqrt -1)", "no result for -1"),
        ("(5 1)", "5 is not a procedure"),
        ("(define (f x) x) (f)", "f takes 1 argument but was given 0"),
        ("(define g (lambda (a b . c) a)) (g 1)", "g takes at least 2 arguments but was given 1"),
        ("(cons 1)", "cons takes 2 arguments but was given 1"),
        ("(if)", "The syntax of if is (if test consequent alternative)"),
        ("(let (x 1) x)", "The syntax of let is"),
        ("(cond (else 1) (2))", "The syntax of cond is"),
        ("(if-fail 1)", "The syntax of if-fail is"),
        ("(call/cc (lambda (k) (k 1 2)))", "continuation takes at most 1 argument but"),
        ("(map car '(1))", "part of a built-in procedure: 1 is not a pair."),
        ("#| 1", "The #| at line 1, column 1 is never closed"),
        ("（+ 1 2", "The ( at line 1, column 1 is never closed"),
        ("(+ 1 2]", "The ( at line 1, column 1 is never closed"),
        ("(lambda (x x) x)", "x is bound twice"),
        ("(map amb '(1))", "amb is a special form"),
        ('(error "No such floor:" 6)', "No such floor: 6"),
        ("(let f ((x 2)) (f (* x x)))", "more than 30,102 digits"),
        ("(let f ((x 2/3)) (f (* x x)))", "more than 30,102 digits"),
        ("(expt 9 (expt 9 9))", "more than 30,102 digits"),
    ],
    ids=lambda text: text[:30],
)
def test_error_messages(text, message):
    with pytest.raises(AmbError) as error:
        find_values(text)
    assert message in str(error.value)


def test_nesting_up_to_the_limit_runs():
    assert find_values("(let () " * 99 + "1" + ")" * 99) == ["1"]
    assert find_values("(+ 1 " * 100 + "0" + ")" * 100) == ["100"]


TOKENS = '( ( ( ) ) ) \' . 0 -1 2.5 1/2 x #f "s" amb if let let* define lambda cond else => set!'


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=12))
def test_any_text_gives_values_or_an_amb_error(tokens):
    try:
        assert all(find_values(f"({' '.join(tokens)})", 3, max_steps=1000))
    except AmbError as error:
        assert len(str(error)) < 250


def test_every_primitive_raises_amb_error_for_invalid_arguments(capsys):
    session, test_values = Session(), ["0", "-1", "1e999", "1/2", "'(1 . 2)", '"s"', "car"]
    error_count = 0
    for primitive in PRIMITIVES:
        for args in product(
            test_values, repeat=min(max(primitive.min_args, 2), primitive.max_args)
        ):
            try:
                write(next(session.run(f"({primitive.name} {' '.join(args)})")))
            except AmbError:
                error_count += 1
    assert error_count > 1000


@pytest.mark.parametrize(
    "text",
    [
        "（+ 1 2）",
        "（＋　１　２）",
        "(+ 1 2）；（",
        "（let　（［x　＇（１　．　２）］）（+（car x）（cdr x）））",
    ],
)
def test_full_width_brackets_and_spaces_are_read_as_ascii(text):
    assert list(run(text)) == [3]


def test_full_width_characters_in_a_string_are_kept():
    assert list(run('"（１　２）"')) == list(run("＂（１　２）＂")) == ["（１　２）"]


def test_a_superscript_is_not_a_digit():
    assert list(run("(define x² 9) (define x2 3) (- x² x2)")) == [6]
    assert list(run("(deﬁne ｘ ４) (− x 1)")) == [3]


def test_escapes_in_strings():
    assert list(run('"\\x41;\\x3bb;\\t\\\\ a\\\n   b"')) == ["Aλ\t\\ ab"]
    for escape in r"\x41", r"\xD800;", r"\q":
        with pytest.raises(AmbError, match="line 1, column 1 has an unknown escape"):
            run(f'"{escape}"')


def test_let_star_binding_limit():
    def create_let_star(n):
        return (
            f"(let* ((x0 0) {' '.join(f'(x{i + 1} (+ x{i} 1))' for i in range(n - 1))}) x{n - 1})"
        )

    assert list(run(create_let_star(2_000))) == [1_999]
    with pytest.raises(AmbError, match="at most 2,000 bindings"):
        run(create_let_star(2_001))


@pytest.mark.parametrize(
    "form", ["(let ((a nope)) a)", "(if nope 1 2)", "(set! nope 1)", "((lambda () nope))"]
)
def test_an_unbound_name_error_has_a_line_number(form):
    with pytest.raises(AmbError, match=r"Line 2, .* nope is unbound"):
        list(run(f"1\n{form}"))
