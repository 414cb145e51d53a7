"""The exercises of lesson 13, Generators and await."""

import ast
import inspect
from collections.abc import Callable, Generator
from itertools import product
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message, mark_message

from .shared import uses_syntax

AnyGenerator = Generator[Any, Any, Any]


def list_nodes(nest: Any) -> list[Any]:
    """Return `nest` and all that it contains, in preorder."""
    nodes, stack = [], [nest]
    while stack:
        nodes.append(stack.pop())
        stack += [] if isinstance(nodes[-1], str) else nodes[-1][::-1]
    return nodes


def create_deep_nest(depth: int, word: str) -> Any:
    nest: Any = word
    for _ in range(depth):
        nest = ["weed", nest]
    return nest


def run_contains(answer: Callable[..., Any], nest: Any, target: str) -> Any:
    """Drive the generator `answer`, and check that it makes no more calls than the original."""
    target_copy = "".join(list(target))  # equal to the string in `nest`, but not identical
    generators, value, call_count = [answer(nest, target_copy)], None, 1
    if not inspect.isgenerator(generators[0]):
        raise Wrong(
            format_message(
                "The call returned `{value}` immediately, so this is not a generator function. "
                "Put `yield` in front of the recursive call.",
                value=format_full_repr(generators[0]),
            ),
            value=generators[0],
            id="not-a-generator",
        )
    while generators:
        try:
            call = generators[-1].send(value)
        except StopIteration as stop:
            generators.pop()
            value = stop.value
            continue
        if not inspect.isgenerator(call):
            raise Wrong(
                format_message(
                    "It yielded `{value}`, which is not a call for the driver to run. Only "
                    "recursive calls are yielded. An answer is given with `return`.",
                    value=format_full_repr(call),
                ),
                id="yields-a-value",
            )
        generators.append(call)
        value, call_count = None, call_count + 1
    nodes = list_nodes(nest)
    expected_count = nodes.index(target) + 1 if target in nodes else len(nodes)
    if value is True and call_count > expected_count:
        raise Wrong(
            format_message(
                "It made {actual} calls, but the original makes {expected}. It continued to "
                "search after it had found the string. `any` stops at the first true value, and "
                "your loop must stop there too.",
                actual=call_count,
                expected=expected_count,
            ),
            id="no-short-circuit",
        )
    return value


def simulate_download(page_count: int, failures: dict[int, int]) -> tuple[Any, list[int]]:
    """Return the outcome and the requested pages, if each page fails `failures[page]` times."""
    failed_pages = [page for page, count in failures.items() if count >= 3]
    pages = range(1, min([page_count, *failed_pages]) + 1)
    requests = [page for page in pages for _ in range(min(3, failures.get(page, 0) + 1))]
    return "OSError" if failed_pages else [f"text {page}" for page in pages], requests


class PageRequest:
    """The result of `fetch`. It can only be awaited."""

    def __init__(self, generator: AnyGenerator) -> None:
        self.generator = generator

    def __await__(self) -> AnyGenerator:
        return self.generator

    def __getitem__(self, index: int) -> None:
        raise Wrong(
            "`fetch(page)` gives no page without `await` in front of it.", id="await-missing"
        )


def run_download(answer: Callable[..., Any], page_count: int, failures: dict[int, int]) -> Any:
    """Run the coroutine `answer`, and check that it requests the same pages as the original."""
    requests: list[int] = []
    remaining_failures = dict(failures)

    def serve_page(page: int) -> AnyGenerator:
        yield
        if page not in range(1, page_count + 1):
            raise Wrong(
                format_message(
                    "It asked for the page `{page}`, which the book does not have.",
                    page=format_full_repr(page),
                ),
                id="no-such-page",
            )
        requests.append(page)
        if len(requests) > 3 * page_count + 20:
            raise Wrong(
                format_message(
                    "It is still fetching page {page}, after {count} requests.",
                    page=page,
                    count=len(requests),
                ),
                id="too-many-requests",
            )
        if remaining_failures.get(page):
            remaining_failures[page] -= 1
            raise OSError(f"page {page} was lost")
        return f"text {page}", page + 1 if page < page_count else None

    try:
        outcome = run_coroutine(answer(lambda page: PageRequest(serve_page(page)), 1))
    except OSError:
        outcome = "OSError"
    if requests != (expected := simulate_download(page_count, failures)[1]):
        raise Wrong(
            format_message(
                "It asked for the pages `{actual}`, but the original asks for `{expected}`. Each "
                "page gets three tries of its own, and no more.",
                actual=format_full_repr(requests),
                expected=format_full_repr(expected),
            ),
            id="wrong-requests",
        )
    return outcome


def run_download_with_bug(answer: Callable[..., Any]) -> Any:
    """Run `answer` with a `fetch` that raises ValueError, which must propagate with no retry."""
    errors = [ValueError("this is not an OSError")]

    async def fetch(page: int) -> None:
        if not errors:
            raise Wrong(
                "It tried again after a `ValueError`. Only an `OSError` means that a page was "
                "lost, so catch only `OSError`.",
                id="catches-too-much",
            )
        raise errors.pop()

    try:
        return run_coroutine(answer(fetch, 1))
    except ValueError:
        return "ValueError"


def run_coroutine(coroutine: Any) -> Any:
    if not inspect.iscoroutine(coroutine):
        raise Wrong(
            "The call did not give a coroutine. Define the function with `async def`.",
            id="not-a-coroutine",
        )
    try:
        while True:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value


def fib_gen(n: int) -> AnyGenerator:
    return n if n < 2 else (yield n - 1) + (yield n - 2)


def total_gen(n: int) -> AnyGenerator:
    return 0 if n == 0 else n + (yield n - 1)


def zeros_gen(n: int) -> AnyGenerator:
    return 0 if n < 2 else (yield n - 1) + (yield n - 2)


def compute_expected_value(fn: Callable[[int], AnyGenerator], n: int) -> int:
    fibonacci = round(((1 + 5**0.5) / 2) ** n / 5**0.5) if fn is fib_gen else 0
    return n * (n + 1) // 2 if fn is total_gen else fibonacci


def run_remembering(
    answer: Callable[..., Any], fn: Callable[[int], AnyGenerator], argument: int
) -> Any:
    """Run the driver `answer`, and check that it calls `fn` at most once for each argument."""
    seen_arguments = set()

    def call_once(n: int) -> AnyGenerator:
        if n in seen_arguments and fn is zeros_gen:
            raise Wrong(
                format_message(
                    "It called `zeros_gen({n})` a second time. Its results are all 0, which "
                    "counts as false, so test with `in`.",
                    n=n,
                ),
                id="falsy-result-recomputed",
            )
        if n in seen_arguments:
            raise Wrong(
                format_message("It called `{name}({n})` a second time.", name=fn.__name__, n=n),
                id="result-recomputed",
            )
        seen_arguments.add(n)
        return fn(n)

    return answer(call_once, argument)


def lunch() -> AnyGenerator:
    dish = yield ["soup", "fish"]
    return dish if dish == "soup" else f"{dish} and {(yield ['rice', 'chips'])}"


def no_choice() -> AnyGenerator:
    return "bread"
    yield


def three_coins() -> AnyGenerator:
    return (yield ["H", "T"]) + (yield ["H", "T"]) + (yield ["H", "T"])


def rising_pair() -> AnyGenerator:
    a = yield [0, 1, 2]
    return a, (yield list(range(a + 1, 3)))


EXPECTED_OUTCOMES = {
    lunch: ["soup", "fish and rice", "fish and chips"],
    no_choice: ["bread"],
    three_coins: ["".join(coins) for coins in product("HT", repeat=3)],
    rising_pair: [(0, 1), (0, 2), (1, 2)],
}


GENERATOR_DESCRIPTIONS = {
    lunch: mark_message("`lunch` offers soup or fish. With fish, it offers rice or chips."),
    no_choice: mark_message('`no_choice` returns "bread" before it reaches any `yield`.'),
    three_coins: mark_message(
        '`three_coins` yields `["H", "T"]` three times, and joins the letters that it is sent.'
    ),
    rising_pair: mark_message(
        "`rising_pair` chooses `a` from 0, 1 and 2. Then it chooses `b` from the numbers above "
        "`a`, and there may be none."
    ),
}


def describe_generator(run: Run) -> Wrong:
    return Wrong(format_message(GENERATOR_DESCRIPTIONS[run.args[0]]), id="wrong-outcomes")


EXERCISES = [
    Exercise(
        "13-contains",
        Cases(
            "drive(contains_gen({}, {}))",
            lambda nest, target: target in list_nodes(nest),
            [
                ("cod", "cod"),
                ("cod", "eel"),
                ("codfish", "cod"),
                (["Cod"], "cod"),
                ("cod", "codfish"),
                ([], "cod"),
                (["cod", ["dab"]], "eel"),
                (["cod", ["eel"]], "eel"),
                ([["cod", "eel"], ["dab", ["ray", "ling"]], "hake"], "eel"),
            ],
            run=run_contains,
            large=lambda: [
                (create_deep_nest(20_000, "eel"), "eel"),
                (create_deep_nest(20_000, "eel"), "cod"),
            ],
            mistakes=[
                when(
                    lambda run: run.outcome == "overflowed",
                    "Each call has to go to the driver, with a plain `yield`. `yield from`, or a "
                    "`drive` of its own, runs the call on top of its caller.",
                    id="bypasses-driver",
                ),
                when(
                    lambda run: (
                        isinstance(run.args[0], str) and run.expected and uses_syntax(run, ast.Is)
                    ),
                    "`is` tests whether two strings are the same object. Compare them with `==`.",
                    id="identity-comparison",
                ),
                when(
                    lambda run: (
                        run.args in [("codfish", "cod"), ("cod", "codfish")] and run.value is True
                    ),
                    "On two strings, `in` searches for a part of a string. Compare them with `==`.",
                    id="substring-match",
                ),
                like(
                    lambda nest, target: bool(nest),
                    "A generator counts as true, whatever it would return. Test the result of the "
                    "call, which is the value of the `yield`.",
                    id="generator-tested",
                ),
                like(
                    lambda nest, target: False,
                    "It stopped searching too early. The answer is `False` only after the loop "
                    "has tried every item.",
                    id="false-too-early",
                ),
            ],
        ),
        hints=[
            "Python does not allow `yield` in a generator expression. First write `any(...)` as a "
            "`for` loop, in plain recursion.",
            "The loop returns as soon as one call gives `True`. What is left to do in that case, "
            "and what if the loop ends?",
            "Now put `yield` before the call. As the test of an `if`, it needs brackets.",
        ],
        praise="Each paused generator keeps its own position in its own loop.",
    ),
    Exercise(
        "13-download",
        Cases(
            "await download(fetch, 1), where the page count is {} and {} says how often each page "
            "is lost",
            lambda pages, failures: simulate_download(pages, failures)[0],
            [
                (1, {}),
                (3, {}),
                (3, {2: 1}),
                (2, {1: 2}),
                (3, {2: 3}),
                (2, {1: 3}),
                (3, {1: 2, 2: 2, 3: 1}),
                (3, {1: 1, 3: 5}),
            ],
            run=run_download,
            large=lambda: [(5_000, {7: 2})],
            mistakes=[
                when(
                    lambda run: run.outcome == "overflowed",
                    "`await` does not keep the stack flat. The calls of `attempt` are tail calls, "
                    "so they can be the iterations of a loop.",
                    id="recursive-await",
                ),
                when(
                    lambda run: run.expected == "OSError" and run.outcome == "returned",
                    "`failed` is the continuation for errors. In direct style, a call of it "
                    "becomes `raise`.",
                    id="error-not-raised",
                ),
            ],
        ),
        Cases(
            "await download(fetch, 1), where fetch raises ValueError",
            lambda: "ValueError",
            [()],
            run=run_download_with_bug,
        ),
        hints=[
            "`arrived` is what follows a successful `await`, and `lost` is an `except OSError`.",
            "`ok(...)` becomes `return`, and `failed(error)` becomes `raise`.",
            "Each call of `attempt` starts the same work again with new values for `page`, `texts` "
            "and `tries`. That is a `while` loop, with those three as its variables.",
        ],
        praise="Two continuations and a recursion became a `try` inside a `while`.",
    ),
    Exercise(
        "13-remember",
        Cases(
            "remembering({}, {})",
            compute_expected_value,
            [
                (fib_gen, 1),
                (fib_gen, 2),
                (fib_gen, 5),
                (total_gen, 6),
                (zeros_gen, 4),
                (fib_gen, 50),
            ],
            run=run_remembering,
            large=lambda: [(total_gen, 20_000)],
            mistakes=[
                when(
                    lambda run: run.outcome == "overflowed",
                    "The driver must not call itself. Keep the paused generators in a list, as "
                    "`drive` does.",
                    id="recursive-driver",
                ),
                when(
                    lambda run: type(run.error) is TypeError and "just-started" in str(run.error),
                    "A new generator has no hole to fill yet, so the first thing sent to it must "
                    "be `None`. Here it was sent a value from an earlier call.",
                    id="stale-value-sent",
                ),
                when(
                    lambda run: run.args[0] is total_gen and run.outcome == "returned",
                    "`total_gen` is the sum from 1 to n. Are results being remembered from an "
                    "earlier run, with another function? Each run needs its own dictionary.",
                    id="shared-cache",
                ),
                when(
                    lambda run: run.outcome == "returned",
                    "Is each result stored under the argument of the generator that returned it? "
                    "That is not always the argument that was yielded last.",
                    id="wrong-cache-key",
                ),
            ],
        ),
        hints=[
            "Start from the first `drive`, and add a dictionary from arguments to results.",
            "When a generator yields an argument that is in the dictionary, there is nothing to "
            "push. Send the known result directly to the same generator.",
            "When a generator returns, you need to know which argument it was for. So keep each "
            "argument in the list, beside its generator.",
        ],
        praise="The driver decides what a call means, and `fib_gen` is unchanged.",
    ),
    Exercise(
        "13-outcomes",
        Cases(
            "outcomes({})",
            EXPECTED_OUTCOMES.get,
            [(fn,) for fn in EXPECTED_OUTCOMES],
            mistakes=[
                when(
                    lambda run: run.outcome == "returned" and None in run.value,
                    "A generator that has finished was resumed again, and gave `None`. Each pause "
                    "can be resumed only once, so each option needs a new generator.",
                    id="generator-reused",
                ),
                like(
                    lambda fn: (
                        EXPECTED_OUTCOMES[fn][::-1] if len(EXPECTED_OUTCOMES[fn]) > 1 else None
                    ),
                    "The results are all there, but the options were tried from right to left.",
                    id="reversed",
                ),
                describe_generator,
            ],
        ),
        hints=[
            "You cannot copy a generator, but `fn()` makes as many new ones as you like.",
            "A new generator that is sent the same choices arrives at the same pause. So a list "
            "of choices can represent a pause, and a list can be used as often as you wish.",
            "Write a helper that takes such a list and replays it. If the generator returns, that "
            "is one result. If it offers options, try each as one more choice on the list.",
        ],
        praise="A list of choices is a continuation as data, and replaying the list resumes that "
        "continuation.",
    ),
]
