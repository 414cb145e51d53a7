"""The small views, source listings and notices."""

import re
import sys

import pytest

from fishcps import defunc, display, naive, succ
from fishcps.display.views import notices
from fishcps.support.resource_limits import REQUIRED_LIBRARIES
from fishcps.trampoline import Done
from tests.display.helpers import get_image_texts, get_text_at_step, total


def test_unfold_expands_and_reduces_a_sum():
    view = display.unfold(total, 3, piles=False)
    lines = [line for line in get_text_at_step(view, view.count - 1).splitlines() if line.strip()][
        2:
    ]
    assert lines[3] == "3 + (2 + (1 + total(0)))" and lines[-1] == "6"
    assert {eval(line) for line in lines} == {6}


def test_a_truncated_history_keeps_its_first_line():
    complete, truncated = (
        get_image_texts(display.unfold(naive.B, 2, n, piles=False))[2:] for n in (1, 2)
    )
    assert complete[:2] == ["B(2, 1)", "B(1, B(2, 0))"] and len(complete) == 15
    assert truncated[:2] == ["B(2, 2)", "⋮"] and truncated[-1] == "7"


def test_return_addresses_with_and_without_elimination():
    def g():
        return 1

    def f():
        return g()

    def main():
        return 10 * f()

    view = display.frames(main, watch=[main, f, g], eliminate=True)
    kept, dropped = get_text_at_step(view, 2).split("Tail calls eliminated")
    assert re.search(r"g\(\) +→ line 4: return □", kept)
    assert re.search(r"g\(\) +→ line 2: 10 \* □", dropped)
    assert "f()" not in dropped.split("Source")[0]


def test_holes_calls_bounces_machine_and_settling_show_their_steps():
    def count_k(n, k):
        return (k, (0,)) if n == 0 else (count_k, (n - 1, lambda v: (k, (n + v,))))

    start = defunc.Machine("B", 2, 1, succ)
    assert "lambda v: 10 * v" in get_text_at_step(display.holes("10 * total(2 + 1)", globals()), 1)
    assert "An operator is waiting" in get_text_at_step(display.calls(total), 0)
    assert "1 + □\n2 + □" in get_text_at_step(display.bounces(count_k, 2, Done), 2)
    assert "B(1, B(0, B(1, 0)))" in get_text_at_step(display.machine(start), 3) and start.steps == 0
    assert "settled: 2" in get_text_at_step(display.settling({"a": 65536, "b": 8736}, 4), 0)


def test_turns_shows_a_parameter_once_it_has_changed():
    def count_down(name, n):
        while n:
            yield
            n -= 1

    view = display.turns(lambda tasks: [tasks[0].send(None) for _ in "12"], [count_down("a", 3)])
    first, second = (get_text_at_step(view, step) for step in (0, 1))
    assert "=" not in first and "count_down('a', 3)  n=2\n" in second


def test_source_marks_tail_calls():
    spans = [span for line in display.source(naive.B, tails=True).panels[0].lines for span in line]
    assert {("f(n)", "tail"), ("B(m, n - 1, f)", "waits")} <= set(spans)


def test_a_missing_expected_error_fails_only_a_lesson_build(capsys, monkeypatch):
    with display.expecting(KeyError), display.expecting_warnings():
        pass
    assert capsys.readouterr().out.count("<b>No problem occurred this time") == 2
    monkeypatch.setenv("FISHCPS_BUILDING", "1")
    with display.expecting(ZeroDivisionError):
        divmod(1, 0)
    assert "ZeroDivisionError" in capsys.readouterr().out
    with pytest.raises(AssertionError, match="expected KeyError"), display.expecting(KeyError):
        pass


def test_trying_has_output_only_after_an_error(capsys):
    with display.trying():
        pass
    assert not capsys.readouterr().out
    with display.trying():
        total(-1)
    assert "RecursionError: maximum recursion depth exceeded" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("required", "expected"), [([], "is ready"), (REQUIRED_LIBRARIES, "pip install psutil")]
)
def test_check_setup_names_the_missing_libraries(required, expected, capsys, monkeypatch):
    monkeypatch.setattr(notices, "REQUIRED_LIBRARIES", required)
    monkeypatch.setitem(sys.modules, "psutil", None)
    display.check_setup()
    assert expected in capsys.readouterr().out
