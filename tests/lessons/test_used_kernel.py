"""The tools in a real kernel that has shown tracebacks and been interrupted, as a learner's has."""

import re

import pytest
from jupyter_client.manager import KernelManager

from fishcps.support.paths import find_lesson_sources
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.lab.launcher import CurrentPythonKernelSpecManager

FIB = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
TOOLS = {
    "derive": f"{FIB}from fishcps import derive\nassert derive(fib).defunc(10) == 55",
    "tailrec": (
        "from fishcps import tailrec\n"
        "@tailrec\n"
        "def count(n, acc=0):\n"
        "    return acc if n == 0 else count(n - 1, acc + n)\n"
        "assert count(100_000) == 5_000_050_000"
    ),
    "compare": (
        f"{FIB}from fishcps import compare\n"
        "assert [trace.value for trace in compare(fib, 6).traces.values()] == [8] * 4"
    ),
    "record": (
        "from fishcps import record\n"
        "def total_k(n, k):\n"
        "    return k(0) if n == 0 else total_k(n - 1, lambda v: k(n + v))\n"
        "assert record(total_k, 3, lambda v: v).heap == [0, 1, 2, 3]"
    ),
}


@pytest.fixture(scope="module")
def run_cell():
    """Yield a function that runs code in the used kernel, and returns its error text or None."""
    manager = KernelManager(kernel_spec_manager=CurrentPythonKernelSpecManager())
    manager.start_kernel(extra_arguments=["--HistoryManager.enabled=False"])
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(60)

    def execute(code, on_output=lambda message: None):
        reply = client.execute_interactive(
            code, output_hook=on_output, stop_on_error=False, timeout=120
        )["content"]
        return f"{reply['ename']}: {reply['evalue']}" if reply["status"] == "error" else None

    def interrupt_on_output(message):
        if message["msg_type"] == "stream":
            manager.interrupt_kernel()

    try:
        assert execute("import random; random.choice([])").startswith("IndexError")
        assert execute("from fishcps import naive; naive.B(4, 1)").startswith("RecursionError")
        endless = "import threading; print(flush=True); threading.Event().wait(100)"
        assert execute(endless, interrupt_on_output).startswith("KeyboardInterrupt")
        yield execute
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_traceback_is_coloured_and_not_garbled(run_cell):
    messages = []
    run_cell("1/0", messages.append)
    [lines] = [m["content"]["traceback"] for m in messages if m["msg_type"] == "error"]
    traceback = "\n".join(lines)
    assert "\x1b[" in traceback and "^[" not in traceback
    assert "1/0" in re.sub(r"\x1b\[[\d;]*m", "", traceback)


@pytest.mark.parametrize("tool", TOOLS)
def test_the_tool_still_works(run_cell, tool):
    assert run_cell(TOOLS[tool]) is None


@pytest.mark.parametrize(
    "source", find_lesson_sources(["09", "12"]), ids=lambda source: source.stem
)
def test_right_homework_still_passes(run_cell, source):
    cells = read_lesson(source, solved=True).cells
    first = next(i for i, cell in enumerate(cells) if "## Exercises" in cell.source)
    run_cell(
        "%env NBGRADER_EXECUTION=autograde\nfrom fishcps.homework import check, hint, progress"
    )
    for cell in cells[first:]:
        assert cell.cell_type != "code" or run_cell(cell.source) is None
