"""A learner's function under `compare`: its value, its effects and the data that it leaves."""

import inspect
import io
import sys
import threading
from itertools import count

import numpy
import pytest

from fishcps import compare
from fishcps.tracing.function_lanes import FunctionLanes
from tests.rewrite.derive.programs import define
from tests.tracing.helpers import EVERYDAY, check_lanes, define_cell, define_f


def convert_to_lists(value):
    """Return `value` as nested lists, so that those of two runs can be compared."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, dict):
        return convert_to_lists(list(value.items()))
    if isinstance(value, list | tuple):
        return [convert_to_lists(item) for item in value]
    if hasattr(value, "__slots__") and type(value).__module__ == "__main__":
        return [convert_to_lists(getattr(value, name, None)) for name in value.__slots__]
    return convert_to_lists(vars(value)) if hasattr(value, "__dict__") else value


@pytest.mark.parametrize("case", EVERYDAY.values(), ids=EVERYDAY)
def test_common_functions_give_pythons_value_and_change_no_data(case, capsys):
    def start():
        namespace = define(case["source"])
        return namespace, eval(case["entry"], namespace), eval(case["args"], namespace)

    def state():
        return convert_to_lists(
            [eval(case.get("world", "0"), namespace), args if "world" not in case else 0]
        )

    namespace, fn, args = start()
    before = state()
    run = FunctionLanes(fn, args)
    naive = check_lanes(run)
    assert (run.is_repeatable, run.note, state()) == (True, "", before)
    assert len(naive) == case.get("steps", len(naive)) > ("random" not in case["source"])
    _, fn, args = start()
    expected = fn(*args)
    expected = list(expected) if inspect.isgenerator(expected) else expected
    assert (convert_to_lists(naive.value), naive.printed) == (
        convert_to_lists(expected),
        capsys.readouterr().out,
    )


def test_each_effect_happens_once_for_each_position_of_a_slider(tmp_path):
    log = tmp_path / "log"
    f = define_f(
        "def f(n, log):\n with open(log, 'a') as x: x.write(str(n))\n return n and f(n-1, log)"
    )
    run = FunctionLanes(f, [2, str(log)])
    (
        run.get_lanes(1),
        run.get_lanes(50),
        run.update_arguments({"n": 2}),
        run.update_arguments({"n": 3}),
    )
    assert (log.read_text(), len(run.trace)) == ("210" + "3210", 4)


def test_a_keyword_goes_to_the_function():
    f = define_f("def f(n, max_depth, k=()): return n if n == max_depth else f(n + 1, max_depth)")
    naive = check_lanes(FunctionLanes(f, [0], {"max_depth": 3, "k": [1]}))
    assert (naive.value, naive.calls[0], max(naive.heap)) == (3, "f(0, 3, [1])", 0)
    with pytest.raises(TypeError, match=r"max_depth.*compare\(f, ...\)"):
        FunctionLanes(f, [0])


@pytest.mark.parametrize("then", ["f(n - 1)", "f(0) + f(n - 1)", "sum([0, helper(n)])"])
def test_a_run_can_go_deep_more_than_once(then):
    namespace = define(f"""
def helper(n): return f(n - 1)
def f(n): return n and 1 + {then}
def twice(n): return f(n) + f(n)
""")
    assert FunctionLanes(namespace["twice"], [2500]).trace.value == 5000


def test_an_interrupt_in_deep_recursion_has_a_short_traceback():
    f = define_f("def f(n):\n if n: return f(n - 1)\n raise KeyboardInterrupt")
    limit = sys.getrecursionlimit()
    with pytest.raises(KeyboardInterrupt) as caught:
        FunctionLanes(f, [3000])
    assert len(caught.traceback) < 20 and sys.getrecursionlimit() == limit


def test_the_value_is_not_changed_by_the_restore():
    namespace = define(EVERYDAY["linked_list_reverse"]["source"])

    def values(node):
        return [node.val, *values(node.next)] if node else []

    head = namespace["build"](range(500))
    assert values(FunctionLanes(namespace["reverse"], [head]).trace.value) == list(range(500))[::-1]
    assert values(head) == list(range(500))


def test_long_chains_with_locks_and_a_sentinel():
    namespace = define_cell("""
        class Link:
            __slots__ = "next", "seen", "lock"
        def f(link, end):
            link.seen = getattr(link, "seen", 0) + 1
            return link if link is end else f(link.next, end)
    """)
    links = [namespace["Link"]() for _ in range(5000)]
    for link, following in zip(links, links[1:], strict=False):
        link.next, link.lock = following, threading.Lock()
    run = FunctionLanes(namespace["f"], [links[0], links[3]])
    assert (len(run.trace), run.trace.value.seen, run.trace.value.next) == (4, 1, links[4])
    assert not any(hasattr(link, "seen") for link in links)


@pytest.mark.parametrize(
    "make",
    [
        "bytearray(b'abc')",
        "__import__('collections').deque('abc', 3)",
        "__import__('collections').UserList('abc')",
        "__import__('array').array('i', [1, 2, 3])",
        "set(range(0, 400, 8))",
    ],
)
def test_other_containers(make):
    f, xs = define_f("def f(xs): return [xs.pop()] + f(xs) if xs else []"), eval(make)
    assert check_lanes(FunctionLanes(f, [xs])).value == f(eval(make))
    assert xs == eval(make)


def test_a_new_global_is_removed():
    namespace = define_cell("def f(n):\n global new\n new = n\n return n and f(n - 1)")
    assert FunctionLanes(namespace["f"], [2]).is_repeatable and "new" not in namespace


@pytest.mark.parametrize("draw", ["random.randrange", "np.random.randint", "rng.integers"])
def test_random_generators_are_restored(draw):
    f = define_f(f"""
        import random, numpy as np
        rng = np.random.default_rng(1)
        def f(n): return [n, *f(int({draw}(n)))] if n else []
    """)
    assert FunctionLanes(f, [10**9]).trace.value == f(10**9)


@pytest.mark.parametrize("make", [iter, lambda lines: io.StringIO("".join(lines))])
def test_a_stream_keeps_its_position(make):
    f = define_f("def f(lines): return (x := int(next(lines, 0))) and x + f(lines)")
    lines = make(["1\n", "2\n"])
    assert (FunctionLanes(f, [lines]).trace.value, list(lines)) == (3, ["1\n", "2\n"])


def test_an_array_of_objects_and_a_new_view():
    f = define_f("def f(a, b):\n a[0].append(1); a[1] = 5; b += 1\n return b[1:]")
    a, b = numpy.array([[], f], object), numpy.zeros(2)
    assert FunctionLanes(f, [a, b]).trace.value.tolist() == [1]
    assert (a.tolist(), b.tolist()) == ([[], f], [0, 0])


@pytest.mark.parametrize(
    ("name", "setup"),
    [
        ("generator", "source = (x for x in [3, 2]); take = lambda: next(source, 0)"),
        ("list_iterator", "source = (iter([3, 2]),); take = lambda: next(source[0], 0)"),
        (
            "count",
            "import collections, itertools\n"
            "ids = collections.defaultdict(itertools.count().__next__)\n"
            "take = lambda: 5 * (ids[len(ids)] == 0)",
        ),
        (
            "Connection",
            "import sqlite3; db = sqlite3.connect(':memory:'); db.execute('create table t (x)')\n"
            "db.execute('insert into t values (5)')\n"
            "take = lambda: 5 * db.execute('delete from t where x').rowcount",
        ),
        (
            "SimpleQueue",
            "import queue; source = queue.SimpleQueue(); source.put(3); source.put(2)\n"
            "take = lambda: source.qsize() and source.get()",
        ),
    ],
)
def test_state_that_cannot_be_restored_gets_one_ordinary_call(name, setup):
    namespace = define(f"{setup}\ndef f(n): return (x := take()) and x + f(n)")
    run = FunctionLanes(namespace["f"], [1])
    assert (check_lanes(run).value, run.is_repeatable, namespace["take"]()) == (5, False, 0)
    assert f"`{name}`" in run.note
    with pytest.raises(ValueError, match="cannot be repeated"):
        run.update_arguments({"n": 2})


def test_another_threads_work_is_never_undone():
    namespace = define_cell("""
        from threading import Event
        items, requested, done = [], Event(), Event()
        def work():
            requested.wait()
            items.append("theirs")
            done.set()
        def f(n):
            return f(n - 1) if n else n < 0 or (requested.set(), done.wait(), len(items))[2]
    """)
    earlier = FunctionLanes(define_f("def f(n): return n and f(n - 1)"), [2])
    thread = threading.Thread(target=namespace["work"], name="worker")
    thread.start()
    earlier.update_arguments({"n": 3})
    run = FunctionLanes(namespace["f"], [2])
    thread.join()
    assert (run.trace.value, run.is_repeatable, namespace["items"]) == (1, False, ["theirs"])
    assert "'worker'" in run.note and "'worker'" in earlier.note and earlier.arguments == {"n": 2}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_at_any_event_leaves_the_data_unchanged(capsys):
    namespace = define_cell("""
        from functools import cache
        memo, seen = dict.fromkeys(range(-3, 0)), {1}
        @cache
        def f(n):
            memo[n] = seen.add(n)
            return n and f(n - 1)
    """)
    f, limit = namespace["f"], sys.getrecursionlimit()
    run = FunctionLanes(f, [2])
    for event_index in count(1, 3):
        events = count()

        def interrupt(frame, event, arg, event_index=event_index, events=events):
            if event in ("call", "c_return") and next(events) == event_index:  # as a signal would
                raise KeyboardInterrupt

        run.arguments["n"] = 3
        try:
            sys.setprofile(interrupt)
            run.update_arguments({"n": 2})
            sys.setprofile(None)
            if next(events) <= event_index:
                break
        except KeyboardInterrupt:
            assert (list(namespace["memo"]), namespace["seen"], namespace["f"]) == (
                [-3, -2, -1],
                {1},
                f,
            )
            print(sys.getrecursionlimit(), input.__name__)
            assert capsys.readouterr().out == f"{limit} input\n"
        finally:
            sys.setprofile(None)
    assert event_index > 100 and f.cache_info().currsize == 0


@pytest.mark.parametrize("lock_index", range(3))
def test_an_interrupt_as_a_lock_is_acquired_does_not_block_other_threads(lock_index):
    f, acquisitions = define_f("def f(n): return n and f(n - 1)"), count()

    def interrupt(frame, event, function):
        if event == "c_return" and function.__qualname__ in ("RLock.acquire", "RLock.__enter__"):
            if "fishcps" in frame.f_globals["__name__"] and next(acquisitions) == lock_index:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        try:
            FunctionLanes(f, [2])
        finally:
            sys.setprofile(None)
    thread = threading.Thread(target=FunctionLanes, args=(f, [2]), daemon=True)
    thread.start()
    thread.join(30)
    assert not thread.is_alive()


def test_a_coroutine_is_run_to_its_end():
    namespace = define_cell("""
        async def f(n):
            return n and 1 + await f(n - 1)
        class Later:
            def __await__(self): yield self
        async def g():
            await Later()
    """)
    naive = check_lanes(FunctionLanes(namespace["f"], [3]))
    assert (naive.value, naive.stack) == (3, [1, 2, 3, 4])
    assert "event loop" in FunctionLanes(namespace["g"]).trace.reason


def test_a_generator_expression_is_part_of_its_function():
    naive = check_lanes(
        FunctionLanes(define_f("def f(n): return 1 + sum(f(i) for i in range(n))"), [2])
    )
    assert (naive.stack, naive.callers) == ([1, 2, 2, 3], [-1, 0, 0, 2])
    assert naive.pile(naive.stack_top[1])[0].label == "1 + sum(□ for i in range(2))"


def test_input_is_read_once_for_each_call_and_is_not_a_step(monkeypatch):
    answers = ["3", "4"]
    monkeypatch.setattr("builtins.input", lambda: answers.pop())
    trace = FunctionLanes(define_f("def f(n): return n and int(input()) + f(n - 1)"), [2]).trace
    assert (trace.value, len(trace)) == (7, 3)


@pytest.mark.parametrize("name", ["f", "g"])
def test_a_slider_does_not_mix_old_and_new_definitions(name):
    namespace = define("def g(n): return n\ndef f(n): return n and g(n) + f(n - 1)")
    run = FunctionLanes(namespace["f"], [3])
    exec(f"def {name}(n): return 100", namespace)
    run.update_arguments({"n": 4})
    assert (run.trace.value, run.arguments) == (6, {"n": 3})
    assert f"`{name}` has been defined again" in run.note


@pytest.mark.parametrize("target", ["K.f", "Base.g"])
def test_a_slider_does_not_mix_old_and_new_methods(target):
    namespace = define(
        "class Base:\n @staticmethod\n def g(n): return n\n"
        "class K(Base):\n def f(self, n): return n and self.g(n) + self.f(n - 1)"
    )
    run = FunctionLanes(namespace["K"]().f, [3])
    run.update_arguments({"n": 4})
    exec(f"{target} = lambda self, n: 100", namespace)
    run.update_arguments({"n": 5})
    assert (run.trace.value, run.arguments) == (10, {"n": 4})
    assert f"`{target[-1]}` has been defined again" in run.note


def test_recursion_through_a_table_passes_pythons_limit():
    f = define_f("def f(n): return n and 1 + T['f'](n - 1)\nT = {'f': f}")
    assert FunctionLanes(f, [5_000]).get_lanes()["defunc"].value == 5_000


def test_an_undefined_annotation_is_not_evaluated():
    f = define_f("def f(n: Undefined) -> Missing: return n and n + f(n - 1)")
    assert compare(f, 3).traces["naive"].value == 6


def test_the_cache_of_a_helper_keeps_its_objects():
    namespace = define_cell("""
        from functools import cache
        class Symbol: pass
        @cache
        def sym(name): return Symbol()
        def f(t): return sum(map(f, t)) if type(t) is list else t is sym("x")
    """)
    sym = namespace["sym"]
    tree = [sym("x"), [sym("y"), sym("x")]]
    before = sym.cache_info()
    assert (FunctionLanes(namespace["f"], [tree]).trace.value, sym.cache_info()) == (2, before)
