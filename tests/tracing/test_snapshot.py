"""A snapshot gives plain Python's value, and restores the caller's data or refuses to run."""

import builtins
import sys
import threading
import tracemalloc
from array import array
from collections import ChainMap, Counter, OrderedDict, UserDict, UserList, defaultdict, deque
from textwrap import dedent
from types import MappingProxyType, SimpleNamespace

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishcps.tracing.result_copy import copy_changed_parts
from fishcps.tracing.snapshot import Snapshot, SnapshotError
from tests.rewrite.tailrec_harness import run_cell


def call_and_restore(fn, *args, expected_note=""):
    """Return the result of `fn(*args)` under a snapshot."""
    roots, results = [fn, list(args)], []

    def detach_result(changed_ids):
        results.append(copy_changed_parts(results.pop(), changed_ids))

    note = Snapshot(roots).run_and_restore(
        lambda: results.append(roots[0](*roots[1])), detach_result
    )
    assert expected_note in note and bool(note) == bool(expected_note)
    return results[0]


# Each program defines `run()`, and `state()`, which describes all that `run` changes.
PROGRAMS = {
    "dataclass": """
        from dataclasses import dataclass, field
        @dataclass(slots=True)
        class Bag:
            items: list[Undefined] = field(default_factory=list)
        bag = Bag([1, 2])
        def run(): return bag.items.pop(), Bag().items, len(bag.items)
        def state(): return bag.items[:]
    """,
    "type parameters": """
        type Items[T] = list[T]
        items = [1, 2]
        def drain[*Ts, **P, T: int = int](values: Items[T]):
            def go(rest: list[T], *more: *Ts) -> T: return rest.pop() + go(rest) if rest else 0
            return go(values), str(Items[T]), str(P), str(int | None)
        def run(): return drain(items)
        def state(): return items[:]
    """,
    "sentinel and lazy import": """
        lazy import no_such_module
        lazy from colorsys import rgb_to_hsv
        END, items = sentinel("END"), [1]
        def run(): return no_such_module if items.pop() is END else rgb_to_hsv(0, 0, 0)
        def state(): return items[:]
    """,
    "frozendict": """
        table = frozendict(a=[1])
        def run():
            table["a"].append(2)
            return table
        def state(): return repr(table)
    """,
    "XML element identity": """
        import xml.etree.ElementTree as ET
        root = ET.fromstring("<a><b>text</b><c/></a>")
        weights = {id(child): 1 for child in root}
        def run():
            total = sum(weights.get(id(child), 0) for child in root)
            root[0].text, root.tag = "new", "z"
            root[0].set("seen", "yes"), root.remove(root[1])
            return total, ET.tostring(root)
        def state(): return ET.tostring(root)
    """,
    "Random subclass": """
        import random
        class Dice(random.Random):
            def __init__(self, seed):
                super().__init__(seed)
                self.rolls = []
        dice = Dice(1)
        def run():
            dice.rolls.append(dice.gauss())
            dice.last = dice.random()
            return dice.rolls, dice.last
        def state(): return dice.getstate(), repr(vars(dice))
    """,
    "ContextVar": """
        from contextvars import ContextVar
        path, fallback, depth = ContextVar("p"), ContextVar("f", default=[]), ContextVar("d")
        path.set([1])
        def run():
            path.get().append(2), fallback.get().append(3), depth.set(4)
            return path.get(), fallback.get(), depth.get()
        def state(): return path.get()[:], fallback.get()[:], depth.get(None)
    """,
    "array made read-only": """
        import numpy
        data = numpy.zeros(3)
        view = numpy.broadcast_to(data, (2, 3))
        def run():
            data[0] = 1
            data.flags.writeable = False
            return view.tolist()
        def state(): return view.tolist(), data.flags.writeable, view.flags.writeable
    """,
    "resized array": """
        import numpy
        data, log = numpy.arange(4), []
        def run():
            data.resize((3, 3), refcheck=False), log.append(1)
            return data.tolist()
        def state(): return data.tolist(), log[:]
    """,
    "image and dictionary view in the result": """
        from PIL import Image
        image, memo = Image.new("L", (2, 2)), {}
        class Result:
            def __eq__(self, other): return self.describe() == other.describe()
            def describe(self): return self.image.tobytes(), list(self.keys)
        def run():
            image.putpixel((0, 0), 9)
            memo[1] = result = Result()
            result.image, result.keys = image, memo.keys()
            return result
        def state(): return image.tobytes(), len(memo)
    """,
    "changed class": """
        class Open: pass
        class Closed: pass
        door = Open()
        def run():
            door.__class__ = Closed
            return type(door).__name__
        def state(): return type(door).__name__
    """,
    "key with a mutable hash": """
        class Key:
            number = 1
            def __hash__(self): return self.number
        key = Key()
        keys = {key}
        def run():
            keys.clear()
            key.number = 5
        def state(): return key in keys
    """,
    "global named in eval": """
        items = [1, 2]
        def run(): return eval("items.pop()")
        def state(): return items[:]
    """,
    "immutable library values": """
        import datetime, decimal, enum, fractions, operator, pathlib, re, time, typing, uuid, numpy
        from numpy import sqrt, concatenate
        from numpy.random import randint
        from urllib.parse import urlsplit
        class Color(enum.IntFlag): RED = 1
        class Point(typing.NamedTuple): x: int
        class Shape(typing.Protocol): pass
        items = [
            datetime.datetime.now(datetime.UTC), decimal.Decimal(1), fractions.Fraction(1, 2),
            operator.itemgetter(0), pathlib.Path("a"), re.match("a", "a"), re.compile("a"),
            time.gmtime(), uuid.UUID(int=1), numpy.float32(1), numpy.True_, numpy.dtype(int), sqrt,
            concatenate, randint, urlsplit, Color.RED, Point(1), Shape, t"{1}", ..., {}.keys(),
            typing.Optional[int], typing.Any, typing.Literal[1], [].append, len, int.__add__,
            __import__("functools").cmp_to_key(max), len,
        ]
        def run(): return len(items.pop().__name__)
        def state(): return len(items)
    """,
    "recursive cache that a separate recursion uses": """
        from functools import cache
        @cache
        def rows(n): return rows(n - 1) + [n] if n else []
        rows(2).append(99)
        def add_rows(n): return n and sum(rows(2)) + add_rows(n - 1)
        def run(): return add_rows(2)
        def state(): return rows.cache_info()
    """,
    "rebound defaults": """
        def helper(x=0, *, y=0): return x, y
        def run():
            helper.__defaults__, helper.__kwdefaults__ = (False,), {"y": 2}
            return helper()
        def state(): return repr(helper())
    """,
    "changed dtype": """
        import numpy
        data = numpy.arange(4)
        def run():
            data.dtype = numpy.uint8
            return len(data)
        def state(): return repr(data)
    """,
    "recursive cache of objects that compare by identity": """
        from functools import cache
        @cache
        def intern(n): return intern(n - 1) if n > 5 else object()
        known = intern(7)
        def run(): return intern(9) is known
        def state(): return intern.cache_info()
    """,
} | {
    f"helper under {decorator}": f"""
        from functools import cache, lru_cache
        calls = []
        @{decorator}
        def get_symbol(*args, **kwargs):
            calls.append(args)
            return [len(calls)]
        def get_all():
            return [get_symbol("x"), get_symbol(), get_symbol(1, 2.0), get_symbol(1, a=2, b=3)]
        known = get_all()
        def run():
            known[0].append(0)
            same = [old is new for old, new in zip(known, get_all())]
            return same, get_symbol("y"), get_symbol("x"), len(calls)
        def state(): return get_symbol.cache_info(), repr(known), len(calls)
    """
    for decorator in ("cache", "lru_cache(4)", "lru_cache(9, True)", "lru_cache(None, True)")
}


@pytest.mark.filterwarnings("ignore:Setting the dtype")
@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_result_equals_plain_python_and_state_is_restored(source):
    namespace = run_cell(dedent(source))
    before, expected = namespace["state"](), run_cell(dedent(source))["run"]()
    for _ in range(2):
        assert call_and_restore(namespace["run"]) == expected
        assert namespace["state"]() == before


def test_recursive_cache_starts_empty_and_keeps_its_entries():
    namespace = run_cell(
        "from functools import cache\ncalls = []\n"
        "@cache\ndef total(n): return calls.append(n) or n and n + total(n - 1)\n"
        "total(3), calls.clear()\ndef run(): return total(3), calls"
    )
    assert call_and_restore(namespace["run"]) == (6, [3, 2, 1, 0])
    assert namespace["total"].cache_info().currsize == 4


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        "lazy from user_data import items\ndef run(): return items.pop()",
        "lazy import user_data\ndef run(): return user_data.items.pop()",
        "def run():\n import user_data\n return user_data.items.pop()",
    ],
)
def test_data_in_an_imported_module_is_restored(source, is_loaded, tmp_path, monkeypatch):
    (tmp_path / "user_data.py").write_text("items = [1, 2]", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    run = run_cell("import user_data as loaded\n" * is_loaded + source)["run"]
    try:
        assert [call_and_restore(run), call_and_restore(run), run(), run()] == [2, 2, 2, 1]
    finally:
        del sys.modules["user_data"]


@pytest.mark.parametrize(
    ("type_name", "source"),
    [
        ("cycle", "import itertools\ndata = itertools.cycle('ab')\ndef run(): return next(data)"),
        ("HASH", "import hashlib\ndata = hashlib.md5()\ndef run(): data.update(b'a')"),
        ("memoryview", "data = memoryview(bytearray(1))\ndef run(): data[0] = 1"),
        ("Context", "from decimal import Context\ndata = Context()\ndef run(): data.prec = 3"),
        ("StringIO", "import io\ndata = io.StringIO()\ndef run(): return id(data)"),
        ("StringIO", "import io\ndata = io.StringIO()\ndata.close()\ndef run(): return data"),
        ("ndarray", "import numpy\ndata = numpy.zeros(1)\ndef run(): data.resize(5)"),
    ],
)
def test_unsupported_object_is_refused_by_type_name(type_name, source):
    with pytest.raises(SnapshotError, match=f"`{type_name}`"):
        Snapshot([run_cell(source)["run"]])


def test_failed_restore_is_reported_and_other_objects_are_restored():
    source = "def run(a, data, b, keep): a.pop(), b.pop(), data.append(1), keep(memoryview(data))"
    first, second = [1], [2]
    run = run_cell(source)["run"]
    keep = run_cell("import sys\ndef keep(view): sys.exported_view = view")["keep"]
    try:
        call_and_restore(run, first, bytearray(1), second, keep, expected_note="`bytearray`")
    finally:
        del sys.exported_view
    assert (first, second) == ([1], [2])


def test_large_array_is_refused_without_a_copy():
    data = numpy.zeros(500 * 2**20, numpy.uint8)
    tracemalloc.start()
    try:
        with pytest.raises(SnapshotError, match="200 MB"):
            Snapshot([data])
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


def test_threads_can_start_after_a_snapshot_is_interrupted():
    for interrupt_index in range(20):
        countdown = iter(range(interrupt_index, -1, -1))

        def interrupt(frame, event, arg, countdown=countdown):
            if event == "c_return" and next(countdown) == 0:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            sys.setprofile(interrupt)  # Python removes a hook that raises
            Snapshot([])
    has_run = threading.Event()
    threading.Thread(target=has_run.set, daemon=True).start()
    assert has_run.wait(10)


SEQUENCES = [list, tuple, deque, UserList]
MAPPINGS = [dict, OrderedDict, Counter, UserDict, ChainMap, builtins.frozendict, SimpleNamespace]
LEAVES = [set, frozenset, bytearray, bytes]


def create_container(base, variant, items):
    """Return a `base`, or an instance of a subclass with a `__dict__` or a slot, with `items`."""
    has_slot = variant == "slot" and not base.__itemsize__ and base is not builtins.frozendict
    members = {"__slots__": ("extra",)} if has_slot else {}
    cls = base if variant == "exact" else type("Subclass", (base,), members)
    contents = {f"key{index}": item for index, item in enumerate(items)}
    container = cls(contents if base in MAPPINGS else items)
    if cls is not base:
        container.extra = [0]
    return container


VARIANTS = st.sampled_from(["exact", "dict", "slot"])
NUMBERS = st.lists(st.integers(0, 9), max_size=3)
CONTAINERS = st.recursive(
    st.builds(create_container, st.sampled_from(LEAVES), VARIANTS, NUMBERS)
    | NUMBERS.map(lambda numbers: array("i", numbers)),
    lambda children: (
        st.builds(
            create_container,
            st.sampled_from(SEQUENCES + MAPPINGS),
            VARIANTS,
            st.lists(children, max_size=3),
        )
        | children.map(lambda child: MappingProxyType({"key": child}))
        | children.map(lambda child: defaultdict(list, key=child))
        | children.map(lambda child: deque([child], maxlen=1000))
    ),
    max_leaves=6,
)


def list_children(value):
    if isinstance(value, SimpleNamespace):
        return list(vars(value).items())
    items = list(value.items() if hasattr(value, "items") else enumerate(value))
    return items + [("extra", value.extra)] if hasattr(value, "extra") else items


def describe(value):
    """Return the types and contents of `value` as nested lists."""
    if isinstance(value, int):
        return value
    children = [(key, describe(child)) for key, child in list_children(value)]
    if isinstance(value, set | frozenset):
        children = sorted((child for _, child in children), key=repr)
    return type(value), getattr(value, "maxlen", None), children


def mutate(value):
    """Change every mutable container in `value`, and return `value` with its description."""
    for _, child in list_children(value):
        if not isinstance(child, int):
            mutate(child)
    if isinstance(value, SimpleNamespace):
        value.added = 1
    elif hasattr(value, "popitem"):
        value["added"] = 1
    elif hasattr(value, "append"):
        value.append(7), value.reverse()
    elif hasattr(value, "add"):
        value.add(77)
    return value, describe(value)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(CONTAINERS)
def test_standard_containers_and_subclasses_are_restored(container):
    before = describe(container)
    result, description = call_and_restore(mutate, container)
    assert describe(container) == before
    assert describe(result) == description
