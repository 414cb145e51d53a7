"""The site's kernel: its stack, output, memory and tracebacks."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.site

LESSON, ANSWER_CELL = "02-the-call-stack.ipynb", "02-power"
CHAIN_LINKS = ["(1, x)", "{'a': [x]}", "(lambda k: lambda: k)(x)", "Node(x)", "suspend(x)"]
C_RECURSIONS = [
    "repr(build_chain('(1, x)'))",
    "hash(build_chain('Hashed(x)'))",
    "build_chain('[x]') == build_chain('[x]')",
    "pickle.dumps(build_chain('[x]'))",
    "json.dumps(build_chain('[x]'))",
    "json.loads('[' * 100_000)",
    "Proxy().missing",
    "list(descend())",
    "(f := functools.cache(lambda n: f(n + 1)))(0)",
    "(f := lambda n: sum(f(n + 1) for _ in 'a'))(0)",
    "(f := lambda n: sorted([n + 1], key=f))(0)",
    "(f := lambda *n: f(*n))(0)",
]
DEFINITIONS = """
import asyncio, dataclasses, functools, js, json, pickle, pyodide.ffi

class Node:
    def __init__(self, next): self.next = next

@dataclasses.dataclass(frozen=True)
class Hashed:
    next: object

class Proxy:
    def __getattr__(self, name): return self.target

def suspend(x): yield x

def descend(): yield from descend()

def build_chain(link, length=20_000):
    add_link, x = eval("lambda x: " + link), None
    for _ in range(length):
        x = add_link(x)
    return x

def eval_in_callback(expression):
    future = asyncio.Future()
    def callback():
        try:
            future.set_result(eval(expression, globals()))
        except Exception as error:
            future.set_exception(error)
    js.setTimeout(pyodide.ffi.create_once_callable(callback))
    return future
"""


def test_deep_recursion_through_c_does_not_crash_python(each_browser_tab):
    tab = each_browser_tab.open_notebook(LESSON)
    tab.execute_code(DEFINITIONS)
    for link in CHAIN_LINKS:
        assert tab.execute_code(f"build_chain({link!r}, 300_000); print('ok')") == "ok", link
    for expression in C_RECURSIONS:
        assert tab.execute_code(expression).startswith("RecursionError"), expression
    # In Chromium, a widget's callback has a smaller stack than a cell, and json.dumps overflows it.
    for expression in [text for text in C_RECURSIONS if "json.dumps" not in text]:
        in_callback = f"await eval_in_callback({expression!r})"
        assert tab.execute_code(in_callback).startswith("RecursionError"), expression
    cached = "print((f := functools.cache(lambda n: n and 1 + f(n - 1)))(150))"
    assert tab.execute_code(cached) == "150"


def test_traceback_has_no_escaped_color_codes(tab):
    tab.open_notebook(LESSON).set_source(ANSWER_CELL, "def divide(n):\n    return n / 0\ndivide(1)")
    cell = tab.page.locator(".jp-Cell", has_text="divide(1)")
    cell.locator(".cm-content").press("Control+Enter")
    traceback = cell.locator(".jp-OutputArea-output")
    expect(traceback).to_contain_text("ZeroDivisionError: division by zero")
    expect(traceback).to_contain_text("----> 2 return n / 0")
    expect(traceback).not_to_contain_text("^[")


def test_first_cell_can_hold_a_magic_and_unsupported_features_explain_themselves(tab):
    first_cell = "%load_ext fishcps.amb\nimport sympy\nprint(sympy.sqrt(8))"
    assert tab.open_notebook(LESSON).execute_code(first_cell) == "2*sqrt(2)"
    assert tab.execute_code("input()").startswith("EOFErrorinput() does not work in the browser")
    assert "matplotlib" in tab.execute_code("from fishcps import compare; compare().figure()")


def test_infinite_print_loop_can_be_stopped(tab):
    page = tab.open_notebook(LESSON).page
    output = tab.execute_code("for n in range(9000): print(n)")
    assert output.split() == list(map(str, range(9000)))
    tab.set_source(ANSWER_CELL, "while True: print('again')")
    page.locator(".cm-content", has_text="print('again')").press("Control+Enter")
    expect(page.get_by_text("output is too long to show")).to_be_attached()
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Interrupt Kernel").click()
    page.locator(".jp-Dialog").get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Python is loading").last).to_be_visible()
    assert tab.wait_until_idle().execute_code("print(1 + 1)") == "2"


def test_runs_stop_at_the_step_limit(tab):
    tab.open_notebook(LESSON).execute_code("from fishcps import *\ndef up(n): return 1 + up(n + 1)")
    calls = ["cps.B(4, 2)", "defunc.B(4, 2)", "derive(up).defunc(0)", "derive(up).trampolined(0)"]
    for call in calls:
        assert tab.execute_code(call).startswith("OutOfSteps"), call
    assert tab.execute_code("compare(4, 2); compare(up, 0); print('shown')") == "shown"


def test_recorded_recursion_through_c_overflows_without_a_crash(tab):
    code = """
import functools
from fishcps import compare, record

@functools.cache
def cached(n): return 1 + cached(n + 1)

def summed(n): return sum(summed(n + 1) for _ in "a")

for function in (cached, summed):
    compare(function, 0)
    print(record(function, 0).outcome)
"""
    assert tab.open_notebook(LESSON).execute_code(code).split() == ["overflowed"] * 2


def test_memory_is_limited_and_freed(tab):
    code = """
from fishcps import OutOfSteps
from fishcps.support.resource_limits import ResourceMonitor, iter_step_budget, measure_memory_mb

def allocate():
    blocks = [bytes(100_000) for _ in iter_step_budget(10**9, ResourceMonitor())]

for _ in range(5):
    try:
        allocate()
    except OutOfSteps as error:
        print("500 MB" in str(error))
print(measure_memory_mb() < 100)
"""
    assert tab.open_notebook(LESSON).execute_code(code).split() == ["True"] * 6
