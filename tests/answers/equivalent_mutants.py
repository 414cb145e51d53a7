"""The mutants that are right answers, as {exercise id: {reason: [description of a mutant]}}.

tests/lessons/test_mutants.py checks that these pass, and that every other mutant fails.
"""

from itertools import combinations

COMMUTATIVE = "The operation is commutative."
NON_NEGATIVE = "The value is never less than the constant, for any input that the statement allows."
NEVER_PAST_END = "The counter goes up in steps of 1, so it cannot skip the length."
UNUSED_COUNTER = "The loop variable is not used."
SAME_TEXT = "`repr` and `str` give the same text for a number."
UNREAD_TAG = "There is one kind of record, so nothing reads its tag."
ANY_FUNCTION_NAME = "The statement does not require a name for the VM function."
DISTINCT_TAGS = "No tag is a substring of another."
EQUAL_VALUES = "The two variables are equal in this branch."
NO_OTHER_ERROR = "Nothing in the `try` raises another exception, for the inputs in the statement."


def format_swapped_faces(i, j):
    faces = [1, 2, 3, 4, 5, 6]
    faces[i], faces[j] = faces[j], faces[i]
    return f"[1, 2, 3, 4, 5, 6] -> {faces}"


EQUIVALENT_MUTANTS = {
    "01-mend": {UNUSED_COUNTER: ["for _ in range(count): -> for _ in list(range(count))[::-1]:"]},
    "02-power": {
        NON_NEGATIVE: ["n == 0 -> n <= 0"],
        COMMUTATIVE: ["b * power(b, n - 1) -> power(b, n - 1) * b"],
    },
    "02-nesting": {
        COMMUTATIVE: [
            "for item in x: -> for item in list(x)[::-1]:",
            "max(deepest, nesting(item)) -> max(nesting(item), deepest)",
            "1 + deepest -> deepest + 1",
        ]
    },
    "02-halves": {
        "The statement guarantees that lo <= hi.": ["lo == hi -> lo >= hi"],
        EQUAL_VALUES: ["return lo -> return hi"],
        COMMUTATIVE: [
            "lo + hi -> hi + lo",
            "total_between(lo, middle) + total_between(middle + 1, hi) -> total_between(middle + "
            "1, hi) + total_between(lo, middle)",
            "middle + 1 -> 1 + middle",
        ],
    },
    "03-factorial": {NON_NEGATIVE: ["n == 0 -> n <= 0"], COMMUTATIVE: ["acc * n -> n * acc"]},
    "03-words": {
        "For one character, `in` is the same as `==`.": [
            "text[0] == ' ' -> text[0] in ' '",
            "text[0] == ' ' -> text[0] in ' ' #2",
        ],
        "They differ only on tabs and other control characters. `isspace` is accepted too.": [
            "text[0] == ' ' -> text[0] <= ' '",
            "text[0] == ' ' -> text[0] <= ' ' #2",
        ],
        "The other state reads the character again, and skips it.": ["1: -> 0: #2", "1: -> 0: #3"],
        COMMUTATIVE: ["count + 1 -> 1 + count"],
    },
    "03-fib": {
        NON_NEGATIVE: ["left == 0 -> left <= 0"],
        COMMUTATIVE: ["this + following -> following + this"],
    },
    "03-factors": {
        NON_NEGATIVE: ["n == 1 -> n <= 1", "n % d == 0 -> n % d <= 0"],
        COMMUTATIVE: ["d + 1 -> 1 + d"],
    },
    "04-rest": {COMMUTATIVE: ["2 * (v + 1) -> (v + 1) * 2", "v + 1 -> 1 + v"]},
    "04-dice": {
        "The statement does not give an order for the faces.": [
            format_swapped_faces(i, j) for i, j in combinations(range(6), 2)
        ],
        COMMUTATIVE: ["a + b -> b + a"],
    },
    "05-power": {
        NON_NEGATIVE: ["n == 0 -> n <= 0", "n % 2 == 0 -> n % 2 <= 0"],
        "It squares less often, or never. The statement does not require squaring.": [
            "if n % 2 == 0: -> pass",
            "n % 2 -> n - 2",
            "n % 2 -> n",
            "n % 2 -> 2",
            "n % 2 == 0 -> n % 2 == -1",
            "return power_k(b * b, n // 2, k) -> pass",
        ],
        "n is even, so the division is exact for every n that works without squaring.": [
            "n // 2 -> n / 2"
        ],
        COMMUTATIVE: ["b * v -> v * b"],
    },
    "05-m91": {COMMUTATIVE: ["n + 11 -> 11 + n"]},
    "05-direct": {NON_NEGATIVE: ["n == 0 -> n <= 0"]},
    "06-gcd": {
        EQUAL_VALUES: ["return a -> return b"],
        "Equal numbers have already returned.": ["a > b -> a >= b"],
        COMMUTATIVE: [
            "gcd_bouncing(a - b, b) -> gcd_bouncing(b, a - b)",
            "gcd_bouncing(a, b - a) -> gcd_bouncing(b - a, a)",
            "gcd_bouncing(a, b) -> gcd_bouncing(b, a)",
        ],
    },
    "06-alternate": {
        NEVER_PAST_END: ["i == len(xs) -> i >= len(xs)"],
        COMMUTATIVE: ["i + 1 -> 1 + i"],
    },
    "06-height": {
        COMMUTATIVE: [
            "(left, right) -> (right, left)",
            "1 + max(a, b) -> max(a, b) + 1",
            "max(a, b) -> max(b, a)",
        ]
    },
    "07-apply": {COMMUTATIVE: ["a + v -> v + a", "a * v -> v * a"]},
    "07-binary": {SAME_TEXT: ["str(n) -> repr(n)", "str(d) -> repr(d)"]},
    "07-m91": {
        UNREAD_TAG: ["('again',) -> ('againX',)"],
        "All the records are equal.": ["k.pop() -> k.pop(0)"],
        COMMUTATIVE: ["n + 11 -> 11 + n"],
    },
    "07-label": {
        "The only other tag is 'blue'.": [
            "tag == 'red' -> tag >= 'red'",
            "tag == 'red' -> tag in 'red'",
        ]
    },
    "08-calls": {
        COMMUTATIVE: [
            "2 * n ** 2 + 7 * n + 5 -> 5 + (2 * n ** 2 + 7 * n)",
            "2 * n ** 2 + 7 * n -> 7 * n + 2 * n ** 2",
            "2 * n ** 2 -> n ** 2 * 2",
            "7 * n -> n * 7",
        ]
    },
    "08-naive": {
        NON_NEGATIVE: ["m == 0 -> m <= 0", "n == 0 -> n <= 0"],
        UNUSED_COUNTER: ["for _ in range(count): -> for _ in list(range(count))[::-1]:"],
    },
    "08-cps": {NON_NEGATIVE: ["m == 0 -> m <= 0", "n == 0 -> n <= 0"]},
    "08-defunc": {NON_NEGATIVE: ["m == 0 -> m <= 0", "n == 0 -> n <= 0"]},
    "09-gcd": {NON_NEGATIVE: ["b == 0 -> b <= 0"]},
    "09-collatz": {
        NON_NEGATIVE: ["n == 1 -> n <= 1", "n % 2 == 0 -> n % 2 <= 0"],
        COMMUTATIVE: ["3 * n + 1 -> 1 + 3 * n", "3 * n -> n * 3", "steps + 1 -> 1 + steps"],
    },
    "09-add-up": {
        NEVER_PAST_END: ["i == len(words) -> i >= len(words)"],
        NO_OTHER_ERROR: ["except ValueError: -> except Exception:"],
        COMMUTATIVE: ["i + 1 -> 1 + i", "acc + number -> number + acc"],
    },
    "09-pair": {
        NEVER_PAST_END: ["i >= len(xs) -> i == len(xs)", "j >= len(xs) -> j == len(xs)"],
        "The outer loop has one more iteration, whose inner loop is empty.": [
            "i >= len(xs) -> i > len(xs)"
        ],
        COMMUTATIVE: [
            "i + 1 -> 1 + i",
            "i + 2 -> 2 + i",
            "xs[i] + xs[j] -> xs[j] + xs[i]",
            "j + 1 -> 1 + j",
        ],
    },
    "10-triangle": {
        ANY_FUNCTION_NAME: ["vm.Function('triangle', 'n') -> vm.Function('triangleX', 'n')"]
    },
    "10-gcd": {
        ANY_FUNCTION_NAME: ["vm.Function('gcd', 'a', 'b') -> vm.Function('gcdX', 'a', 'b')"]
    },
    "10-b": {ANY_FUNCTION_NAME: ["vm.Function('B', 'm', 'n') -> vm.Function('BX', 'm', 'n')"]},
    "10-compiler": {
        "The labels have other names, which are still all different.": [
            "(otherwise, end) -> (end, otherwise)",
            "(f'else {len(f.code)}', f'end {len(f.code)}') -> (f'end {len(f.code)}', f'else "
            "{len(f.code)}')",
            "f'else {len(f.code)}' -> f'else X{len(f.code)}'",
            "f'end {len(f.code)}' -> f'end X{len(f.code)}'",
            "len(f.code) -> f.code",
            "len(f.code) -> f.code #2",
        ],
        "It adds an unused label, or an unreachable ret.": [
            "if not tail: -> if True: #2",
            "return -> pass",
        ],
    },
    "11-squares": {
        "Both numbers of a solution are less than n.": [
            "(let* ((a (an-integer-between 1 n)) -> (let* ((a (an-integer-between 1 (- n 1)))",
            "(b (an-integer-between a n))) -> (b (an-integer-between a (- n 1))))",
        ]
    },
    "12-write": {
        SAME_TEXT: [
            "str(nest) -> repr(nest)",
            "str(nest) -> repr(nest) #2",
            "str(nest) -> repr(nest) #3",
        ],
        NEVER_PAST_END: [
            "len(parts) == len(nest) -> len(parts) >= len(nest)",
            "len(parts) == len(nest) -> len(parts) >= len(nest) #2",
            "len(parts) < len(nest) -> len(parts) != len(nest)",
        ],
        UNREAD_TAG: [
            "('item', nest, []) -> ('itemX', nest, [])",
            "('item', nest, parts) -> ('itemX', nest, parts)",
        ],
    },
    "13-download": {
        "Pages are numbered from 1, so only None is false.": ["page is not None -> page"],
        "`tries` never exceeds 3.": ["tries == 3 -> tries >= 3"],
    },
    "13-remember": {
        "Nothing looks up the result of the first call.": [
            "(argument, fn(argument)) -> (fn, fn(argument))"
        ],
        NO_OTHER_ERROR: ["except StopIteration as stop: -> except Exception as stop:"],
    },
    "13-outcomes": {NO_OTHER_ERROR: ["except StopIteration as stop: -> except Exception as stop:"]},
    "14-outline": {COMMUTATIVE: ["depth + 1 -> 1 + depth"]},
    "14-undo": {
        "Only 'delete' omits the text, and it does not use it.": [
            "lines, action, i, text=None -> lines, action, i, text=0"
        ],
        "The three actions still select the same branches.": [
            "action == 'insert' -> action in 'insert'",
            "action == 'delete' -> action <= 'delete'",
            "action == 'delete' -> action in 'delete'",
            "['replace', i, old] -> ['replaceX', i, old]",
        ],
    },
    "14-install": {
        "With no cycles, a package is finished before it is visited again.": [
            "name not in seen -> name not in order"
        ]
    },
    "14-hanoi": {NON_NEGATIVE: ["n > 0 -> n != 0"]},
    "14-parser": {
        COMMUTATIVE: [
            *(f"i + 1 -> 1 + i{suffix}" for suffix in ("", " #2", " #3", " #4")),
            "count * int(text[i]) -> int(text[i]) * count",
            "('', ')') -> (')', '')",
        ],
        "A part starts with `(` or with a letter.": [
            "text[i] == '(' -> text[i] <= '('",
            "text[i] == '(' -> text[i] in '('",
        ],
    },
    "15-or": {DISTINCT_TAGS: ["k[-1][0] == 'or' -> k[-1][0] in 'or'"]},
    "15-handle": {
        DISTINCT_TAGS: [
            "k[-1][0] == 'handle' -> k[-1][0] in 'handle'",
            "k[-1][0] == 'perform' -> k[-1][0] in 'perform'",
        ],
        "The record has only one item.": ["k[-1][0] -> k[-1][-1] #2"],
    },
}
