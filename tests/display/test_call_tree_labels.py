"""What the call tree says of each call: its label, whether it repeats, and cache hits."""

from functools import cache, lru_cache, wraps

import pytest

from fishcps import compare, record
from tests.display.test_trees import cached_fib, fib, get_boxes_and_texts


def get_final_texts(fn, *args, width=900):
    view = compare(fn, *args, call_tree=True)
    return get_boxes_and_texts(view, view.step, width)[1]


def place_queens(size, row, columns, diagonals):
    if row < 1:
        for column in range(4):
            place_queens(size, row + 1, [*columns, column], [*diagonals, row - column])


def fill_grid(grid):
    if not grid[7][4]:
        for digit in 1, 2, 3:
            grid[7][4] = digit
            fill_grid(grid)
        grid[7][4] = 0


@pytest.mark.parametrize("width", [300, 900])
@pytest.mark.parametrize(
    ("call", "count"),
    [((place_queens, 8, 0, [], []), 5), ((fill_grid, [[0] * 9 for _ in range(9)]), 4)],
)
def test_siblings_have_different_labels(call, count, width):
    labels = [text for text in get_final_texts(*call, width=width)[3:] if text != "None"]
    assert len(labels) == len(set(labels)) == count


def list_permutations(items):
    chosen, results = [], []

    def go():
        if len(chosen) == len(items):
            results.append(chosen.copy())
        for item in items:
            if item not in chosen:
                chosen.append(item)
                go()
                chosen.pop()

    go()
    return results


def count_subsets(items, target):
    chosen = []

    def go(index):
        if index == len(items):
            return int(sum(chosen) == target)
        chosen.append(items[index])
        count = go(index + 1)
        chosen.pop()
        return count + go(index + 1)

    return go(0)


def count_paths(size):
    def go(row, column):
        return 1 if size in (row, column) else go(row + 1, column) + go(row, column + 1)

    return go(0, 0)


def test_calls_that_depend_on_closure_state_are_not_repeats():
    assert "0 repeated" in get_final_texts(list_permutations, "abc")
    assert "0 repeated" in get_final_texts(count_subsets, [1, 2, 3], 3)
    assert "3 repeated" in get_final_texts(count_paths, 2)


def test_cache_hits_are_in_the_tree_in_call_order():
    view = compare(cached_fib, 5, call_tree=True)
    texts = get_boxes_and_texts(view, view.step)[1]
    assert {"6 calls", "3 cached"} <= set(texts)
    hits = view.get_call_tree().trace.cache_hits
    assert [(hit.caller, hit.call.text, hit.result) for hit in hits] == [
        (5 - n, f"cached_fib({n - 2})", fib(n - 2)) for n in (3, 4, 5)
    ]
    assert texts.count("cached_fib(3)") == 2
    assert "0 cached" in get_boxes_and_texts(view, 0)[1]


@pytest.mark.parametrize("decorate", [cache, lru_cache(maxsize=2)])
def test_cache_hits_do_not_change_the_steps_or_the_blocks(decorate):
    @decorate
    def count_ways(n, *, step=1):
        return 1 if n < 2 else count_ways(n - 2) + count_ways(n - step)

    for fn in count_ways, cached_fib:
        fn.cache_clear()
        lane, expected = compare(fn, 8).traces["naive"], record(fn, 8)
        assert (lane.calls, lane.stack, lane.value) == (
            expected.calls,
            expected.stack,
            expected.value,
        )
        assert len(lane.cache_hits) == fn.cache_info().hits
        assert [[block.label for block in lane.pile(top)] for top in lane.stack_top] == [
            [block.label for block in expected.pile(top)] for top in expected.stack_top
        ]


def memoize(fn):
    memo = {}

    @wraps(fn)
    def call_memoized(n):
        if n not in memo:
            memo[n] = fn(n)
        return memo[n]

    return call_memoized


@memoize
def decorated_fib(n):
    return n if n < 2 else decorated_fib(n - 1) + decorated_fib(n - 2)


def memo_fib(n, memo={}):  # noqa: B006
    if n not in memo:
        memo[n] = n if n < 2 else memo_fib(n - 1) + memo_fib(n - 2)
    return memo[n]


@pytest.mark.parametrize("fn", [decorated_fib, memo_fib])
def test_a_memo_that_holds_the_answer_is_explained(fn):
    assert "its memo" not in compare(fn, 6).serialize()["html"]
    fn(6)
    assert "its memo already holds the answer" in compare(fn, 6).serialize()["html"]
    assert "its memo" not in compare(fib, 1).serialize()["html"]
