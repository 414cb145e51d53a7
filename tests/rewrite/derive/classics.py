"""The functions that learners bring most often, with arguments to try them on."""

from collections import namedtuple

from fishcps.naive import B

Node = namedtuple("Node", "left value right")
TREE = Node(Node(None, 1, Node(None, 2, None)), 3, Node(None, 4, None))


def factorial(n):
    """n!"""
    if n == 0:
        return 1
    return n * factorial(n - 1)


def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


def gcd(a: int, b: int) -> int:
    return a if b == 0 else gcd(b, a % b)


def binomial(n, k):
    if k == 0 or k == n:
        return 1
    return binomial(n - 1, k - 1) + binomial(n - 1, k)


def hanoi(n, source="A", target="C", spare="B"):
    if n > 0:
        hanoi(n - 1, source, spare, target)
        print(f"{source} to {target}")
        hanoi(n - 1, spare, target, source)


def mccarthy(n):
    return n - 10 if n > 100 else mccarthy(mccarthy(n + 11))


def tak(x, y, z):
    if y >= x:
        return z
    return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))


def ackermann(m, n):
    if m == 0:
        return n + 1
    elif n == 0:
        return ackermann(m - 1, 1)
    else:
        return ackermann(m - 1, ackermann(m, n - 1))


def merge(left, right):
    return sorted(left + right)


def merge_sort(xs):
    if len(xs) <= 1:
        return xs
    middle = len(xs) // 2
    left = merge_sort(xs[:middle])
    right = merge_sort(xs[middle:])
    return merge(left, right)


def quicksort(xs):
    if not xs:
        return []
    pivot, *rest = xs
    smaller = [x for x in rest if x < pivot]
    larger = [x for x in rest if x >= pivot]
    return quicksort(smaller) + [pivot] + quicksort(larger)


def depth(tree):
    if tree is None:
        return 0
    return 1 + max(depth(tree.left), depth(tree.right))


def height(tree):
    left = height(tree.left) if tree.left else 0
    right = height(tree.right) if tree.right else 0
    return 1 + max(left, right)


def contains(tree, x):
    return tree is not None and (
        tree.value == x or contains(tree.left, x) or contains(tree.right, x)
    )


def subsets(xs):
    if not xs:
        return [[]]
    return [part for rest in subsets(xs[1:]) for part in (rest, [xs[0], *rest])]


def memo_fib(n, memo={}):  # noqa: B006
    if n not in memo:
        memo[n] = n if n < 2 else memo_fib(n - 1) + memo_fib(n - 2)
    return memo[n]


def evaluate(term):
    match term:
        case "+", left, right:
            return evaluate(left) + evaluate(right)
        case "if", test, yes, no:
            return evaluate(yes if evaluate(test) else no)
        case _:
            return term


CLASSICS = [
    (factorial, (6,)),
    (fib, (7,)),
    (gcd, (1071, 462)),
    (binomial, (6, 3)),
    (hanoi, (3,)),
    (mccarthy, (87,)),
    (tak, (6, 4, 2)),
    (ackermann, (2, 3)),
    (merge_sort, ([5, 2, 8, 1, 9, 3],)),
    (quicksort, ([5, 2, 8, 1, 9, 3],)),
    (depth, (TREE,)),
    (height, (TREE,)),
    (contains, (TREE, 4)),
    (subsets, ([1, 2, 3],)),
    (memo_fib, (10,)),
    (evaluate, (("if", ("+", 1, -1), 5, ("+", 2, 3)),)),
    (B, (2, 2)),
]
