"""`check`, `hint` and `solution`, as a learner calls them."""

import subprocess
import sys
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient

from fishcps.homework import _hint_counts, check, hint, solution
from fishcps.homework.catalog import find_entry
from fishcps.homework.verdict import read_saved_verdict
from fishcps.tools.lab.launcher import CurrentPythonKernelManager
from tests.homework.helpers import check_cells, power, stub

pytestmark = pytest.mark.usefixtures("course_directory")


def test_hints_are_shown_one_at_a_time(capsys):
    _hint_counts.clear()
    hints = find_entry("03-fib").exercise.hints
    for count in *range(1, len(hints) + 1), len(hints):
        hint("03-fib" if count % 2 else "3.4")
        output = capsys.readouterr().out
        assert [text for text in hints if text in output] == hints[:count]
        assert ('solution("3.4")' in output) == (count == len(hints))


def test_hints_are_translated(define_exercise, enable_pseudo_translation, capsys):
    define_exercise(hints=["Use {braces}."])
    enable_pseudo_translation()
    hint("2.1")
    assert "1. «Use {braces}.»" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["05-map", "5.4", 5.4, "05.4", " 5-Map ", "05_map", "５．４"])
def test_a_solution_is_found_by_any_spelling_of_its_name(name, capsys):
    solution(name)
    output = capsys.readouterr().out
    source = output[output.index("def map_k") : output.rindex("\n", 0, -1)]
    assert check_cells("05-map", source).status == "passed"


@pytest.mark.parametrize("function", [check, hint, solution])
def test_an_unknown_exercise_gets_a_message_and_no_traceback(function, capsys):
    function("02-powr")
    assert 'Did you mean `"02-power"`' in capsys.readouterr().out
    for name in power, None, "", 99.9, "<b>":
        function(name)
        assert "Name an exercise by its number" in capsys.readouterr().out


def test_under_nbgrader_anything_but_a_pass_raises(monkeypatch, capsys):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(AssertionError, match="Not attempted"):
        check("02-power", stub)
    with pytest.raises(AssertionError, match="Expected: 8"):
        check("02-power", lambda b, n: 0)

    def power_with_output(b, n):
        print("debugging", file=sys.stderr)
        return power(b, n)

    assert check("02-power", power_with_output) is None
    out, err = capsys.readouterr()
    assert "Passed" in out and "debugging" not in out and err == ""


def test_verdicts_need_nothing_that_a_browser_lacks():
    code = """
        import sys, time
        for name in "numpy", "matplotlib", "nbformat", "fishcps.tools":
            sys.modules[name] = None
        del time.thread_time
        from fishcps.homework import check, progress, solution
        from fishcps.homework.catalog import find_entry
        from fishcps.homework.checker import check_answers
        def power(b, n): return b * power(b, n - 1)
        print(check_answers(find_entry("2.1"), power)._repr_html_())
        def power(b, n): return b * power(b, n - 1) if n else 1
        check("2.1", power), solution("2.1"), progress()
    """
    process = subprocess.run([sys.executable, "-Xutf8", "-c", dedent(code)], capture_output=True)
    for text in "overflowed", "<img", "Passed", "A worked answer", "02-power: passed":
        assert text in process.stdout.decode(), process.stderr.decode()


def test_in_a_kernel_each_answer_gets_one_verdict_and_the_kernel_survives(course_directory):
    mistake_ids = {
        "exit()": "system-exit",
        "import os; os._exit(1)": "system-exit",
        "return input()": "reads-input",
        "import time; time.sleep(600)": "long-sleep",
        "while True: display(b); IPython.display.clear_output()": "limit-exceeded",
        "while True: logging.info('b is %d', b); stdout.write('again')": "limit-exceeded",
        "return b**n": "not-recursive",
        "return f(b, n)": "stack-overflow",
        "return b * f(b, n - 1) if n else 1": "",
    }
    sources = [
        "import IPython, logging\nfrom sys import stdout\nlogging.basicConfig(level='INFO')",
        "from fishcps.homework import check, observer\nobserver.SECONDS = 0.2",
        *(f'def f(b, n):\n    {body}\ncheck("02-power", f)' for body in mistake_ids),
        "1 +\u30001",
        "print(7)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    client = NotebookClient(
        notebook, kernel_manager_class=CurrentPythonKernelManager, allow_errors=True, timeout=120
    )
    client.execute(cwd=str(course_directory))
    _, setup, *checks, syntax_error, last = notebook.cells
    assert setup.outputs == []
    for cell, mistake_id in zip(checks, mistake_ids.values(), strict=True):
        (output,) = cell.outputs
        verdict = read_saved_verdict(output)
        assert (verdict.mistake_id, verdict.diagnostic_errors) == (mistake_id, [])
        assert output.data["text/plain"] == str(verdict) and "text/html" in output.data
    assert "full-width space" in syntax_error.outputs[-1].data["text/plain"]
    assert last.outputs[0].text == "7\n"
