import ast
import gc
import inspect
import itertools
import pickle
import runpy
import subprocess
import sys
import tomllib
import traceback
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fishcps import TailCallWarning, naive, record, tailrec
from fishcps.analysis.source import NoSource
from tests.rewrite.tailrec_harness import capture_outcome, run_cell, run_undecorated

LARGE_DEPTH = 3000


def load_cases(filename):
    table = tomllib.loads(
        (Path(__file__).parents[1] / "data" / filename).read_text(encoding="utf-8")
    )
    return [pytest.param(case, id=name) for name, case in table.items()]


def run_with_high_recursion_limit(sources, n):
    """Map each of `sources` to the outcome of its undecorated `run(n)`, in a subprocess."""
    script = (
        "import pickle, sys\n"
        "from tests.rewrite.tailrec_harness import capture_outcome, run_undecorated\n"
        "limit = sys.getrecursionlimit()\n"
        "sys.setrecursionlimit(50_000)\n"
        "sys.getrecursionlimit = lambda: limit\n"
        "sources, n = pickle.load(sys.stdin.buffer)\n"
        "outcomes = {s: capture_outcome(run_undecorated(s)['run'], n) for s in sources}\n"
        "pickle.dump(outcomes, sys.stdout.buffer)"
    )
    process = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps((sources, n)),
        cwd=Path(__file__).parents[2],
        capture_output=True,
        check=True,
    )
    return pickle.loads(process.stdout)


REFERENCE, KINDS = load_cases("tailrec.toml"), load_cases("tailrec_kinds.toml")
DEEP_CASES = [case for case in REFERENCE + KINDS if case.values[0].get("deep")]


@pytest.fixture(scope="module")
def deep_outcomes():
    return run_with_high_recursion_limit(
        [case.values[0]["source"] for case in DEEP_CASES], LARGE_DEPTH
    )


def run_decorated(source, n):
    """Return the outcome of `run(n)` in `source`, and every TailCallWarning."""
    names = run_cell(source)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return capture_outcome(names["run"], n), names["warned"] + caught


@pytest.mark.parametrize("case", REFERENCE + KINDS)
def test_results_are_those_of_plain_python(case):
    assert run_decorated(case["source"], 6)[0] == capture_outcome(
        run_undecorated(case["source"])["run"], 6
    )


@pytest.mark.parametrize("case", DEEP_CASES)
def test_deep_runs_need_no_stack(case, deep_outcomes):
    result = run_decorated(case["source"], LARGE_DEPTH)[0]
    assert result == deep_outcomes[case["source"]]
    assert result[0] is not RecursionError


@pytest.mark.parametrize("case", [case for case in REFERENCE if case.values[0]["warns"]] + KINDS)
def test_unconverted_call_gives_a_warning(case):
    assert bool(run_decorated(case["source"], 6)[1]) == case.get("warns", False)


@pytest.mark.parametrize("case", [case for case in KINDS if case.values[0].get("shared")])
def test_plain_cases_are_plain_loops(case):
    functions = []
    run_cell(case["source"], lambda fn: functions.append(tailrec(fn)) or functions[-1])["run"](6)
    for fn in functions:
        source = getattr(fn, "__func__", fn).source
        assert "while True:" in source and "one_round" not in source


@tailrec
def total(n: int, acc: int = 0) -> int:
    """1 + ... + n."""
    assert n >= 0
    if n == 0:
        return acc
    return total(n - 1, acc + n)


def test_source_is_a_plain_while_loop():
    source = "@tailrec\ndef gcd(a, b):\n    return a if b == 0 else gcd(b, a % b)\n"
    assert run_cell(source)["gcd"].source.splitlines()[:9] == [
        "def gcd(a, b):",
        "    while True:",
        "        if b == 0:",
        "            return a",
        "        if gcd is not itself:",
        "            return gcd(b, a % b)",
        "        a, b = b, a % b",
        "",
        "itself = gcd",
    ]


@pytest.mark.parametrize("case", REFERENCE + KINDS)
def test_every_source_is_python(case):
    functions = []
    names = run_cell(case["source"], lambda fn: functions.append(tailrec(fn)) or functions[-1])
    for fn in functions:
        if source := getattr(fn, "source", None):
            assert ast.parse(source).body[0].name == fn.__name__
    assert "itself" not in names


def test_the_source_runs():
    source = "@tailrec\ndef f(n, k):\n    return f(n - 1, lambda v: k(n * v)) if n else k(1)\n"
    for text, call, expected in [
        (total.source, "total(10_000)", 50_005_000),
        (run_cell(source)["f"].source, "f(5, str)", "120"),
    ]:
        names = {}
        exec(text, names)
        assert eval(call, names) == expected


def test_name_docstring_and_signature_are_kept():
    assert (total.__name__, total.__doc__, total.__module__) == ("total", "1 + ... + n.", __name__)
    assert str(inspect.signature(total, follow_wrapped=False)) == "(n: int, acc: int = 0) -> int"
    assert inspect.getsource(total).startswith("@tailrec\ndef total(")
    assert pickle.loads(pickle.dumps(total)) is total


@pytest.fixture(scope="module")
def B():
    with warnings.catch_warnings(action="ignore"):
        return tailrec(naive.B)


def test_on_B_it_converts_two_calls_and_names_the_third():
    with pytest.warns(TailCallWarning) as caught:
        warnings.simplefilter("always")
        B = tailrec(naive.B)
    [warning] = caught
    assert str(warning.message).startswith("`B(m, n - 1, f)` stays an ordinary call. The result")
    line = Path(warning.filename).read_text(encoding="utf-8").splitlines()[warning.lineno - 1]
    assert line.strip() == "return B(m - 1, B(m, n - 1, f), f)"
    assert B.source.count("m, n = m - 1, ") == 2
    assert [B(m, 3) for m in range(4)] == [4, 5, 9, 61]


def test_the_recorder_sees_the_remaining_frames(B):
    trace = record(total, 5000)
    assert (trace.value, max(trace.stack)) == (12_502_500, 1)
    assert [max(record(fn, 3, 3).stack) for fn in (naive.B, B)] == [63, 60]


def test_each_unconverted_call_is_reported_at_its_line():
    source = """@tailrec
def f(n):
    f(0)
    x = (1 +
         f(1))
    g = lambda: f(2)
    try:
        return f(3)
    finally:
        pass
"""
    expected = {
        3: "`f(0)` stays an ordinary call. The result of the call is not returned",
        5: "`f(1)` stays an ordinary call. An operator is waiting",
        6: "`f(2)` stays an ordinary call. The call is inside another function",
        8: "`f(3)` stays an ordinary call. The call is inside `try`",
        2: "`f` has no tail call to itself",
    }
    warned = run_cell(source)["warned"]
    assert [w.lineno for w in warned] == list(expected)
    assert all(str(w.message).startswith(expected[w.lineno]) for w in warned)


@pytest.mark.parametrize("last", ["n", "(lambda: n)()"])
def test_tracebacks_point_at_the_users_code(last):
    source = f"@tailrec\ndef f(n, a):\n    {last}\n    return f(n - 1,\n             a // n)\n"
    with pytest.raises(ZeroDivisionError) as caught:
        run_cell(source)["f"](5000, 1)
    frames = traceback.extract_tb(caught.tb)[1:]
    assert (frames[-1].name, frames[-1].lineno, frames[-1].line) == ("f", 5, "a // n)")
    assert (frames[-1].colno, frames[-1].end_colno) == (13, 19)
    assert len(frames) <= 2


def test_a_function_nested_too_deeply_is_unchanged():
    names = run_cell("@tailrec\ndef f(n):\n return f(n - 1) if n else " + " + ".join(["1"] * 600))
    assert names["f"](3) == 600
    assert ["nested too deeply" in str(w.message) for w in names["warned"]] == [True]


def test_missing_source_raises_no_source():
    with pytest.raises(NoSource, match="cannot find the source of f"):
        exec("@tailrec\ndef f(n): return f(n)", {"tailrec": tailrec})


def test_file_edited_after_import_raises_no_source(tmp_path):
    path = tmp_path / "sums.py"
    text = "# café\r\ndef f(n, a):\r\n\treturn f(n - 1, a + n) if n else a\r\n"
    path.write_bytes(text.encode("utf-8-sig"))
    first, second = (runpy.run_path(str(path))["f"] for _ in range(2))
    assert tailrec(first)(5000, 0) == 12_502_500
    path.write_bytes(text.replace("a + n", "a * n").encode("utf-8"))
    with pytest.raises(NoSource, match="has been edited"):
        tailrec(second)


@pytest.mark.parametrize("value", [3, len, int, lambda n: n, property(total), Path().exists])
def test_only_a_def_can_be_decorated(value):
    with pytest.raises(TypeError, match="needs a function made by `def`"):
        tailrec(value)


@pytest.mark.parametrize(
    "expression",
    [
        "(a and b) or f(n - 1)",
        "(a or b) and f(n - 1)",
        "(a and f(n - 1)) or f(n - 1)",
        "b or (a and b) or f(n - 1)",
        "(b if n else a and b) or (a or b) and f(n - 1)",
        "(a and b if n else b) or f(n - 1)",
        "(a < b < a) or f(n - 1)",
        "((a and b) and a) and f(n - 1)",
    ],
)
def test_each_operand_is_tested_as_often_as_in_plain_python(expression):
    source = f"""
log = []
class Flag:
    def __init__(self, name, value): self.name, self.value = name, value
    def __bool__(self): return log.append(self.name) or self.value
    def __lt__(self, other): return self
@tailrec
def f(n):
    if n < 0: return Flag("end", False)
    return {expression}
def run(*values):
    global a, b
    a, b = map(Flag, "ab", values)
    return f(2).name, log[:]
"""
    actual, expected = run_cell(source)["run"], run_undecorated(source)["run"]
    for values in itertools.product([False, True], repeat=2):
        assert actual(*values) == expected(*values)


def test_threads_share_nothing():
    def compute(step):
        @tailrec
        def f(n, k):
            return f(*[n - 1], lambda: n * step) if n else k()

        return f(5000, None), total(20_000 + step)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compute, range(8))) == [(i, sum(range(20_001 + i))) for i in range(8)]


def test_a_nested_def_is_rewritten_once_and_garbage_collected():
    def create_function():
        @tailrec
        def f(n):
            return f(n - 1) if n else 0

        return f

    first, second = create_function(), create_function()
    assert first.__code__ is second.__code__
    reference = weakref.ref(first)
    del first
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("body", ["return f(n)", "return f(lambda: n) if 0 else f(n)"])
def test_an_endless_loop_can_be_interrupted(tmp_path, body):
    path = tmp_path / "endless.py"
    path.write_text(
        "import _thread, signal, threading\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job ignores it
        "from fishcps import tailrec\n"
        f"@tailrec\ndef f(n): {body}\n"
        "try:\n"
        "    threading.Timer(0.05, _thread.interrupt_main).start()\n"
        "    f(0)\n"
        "except KeyboardInterrupt:\n"
        "    print('stopped')\n",
        encoding="utf-8",
    )
    process = subprocess.run([sys.executable, path], capture_output=True, timeout=60, check=True)
    assert process.stdout.strip() == b"stopped"


def test_in_a_real_notebook_cell():
    nbclient, v4 = pytest.importorskip("nbclient"), pytest.importorskip("nbformat").v4
    cell = """
import asyncio, math
from fishcps import tailrec
%xmode plain
await asyncio.sleep(0)

@tailrec
def roots(n, acc):
    return roots(n - 1, acc + math.isqrt(n)) if n else acc

roots(5000, 0)
"""
    notebook = nbclient.execute(v4.new_notebook(cells=[v4.new_code_cell(cell)]))
    expected = sum(int(n**0.5) for n in range(5001))
    assert notebook.cells[0].outputs[-1].data["text/plain"] == str(expected)
