"""The magics %%amb and %amb, in an IPython shell."""

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from fishcps.amb import AmbError, magic
from fishcps.display.views.amb_search import SearchView

TRY_AGAIN_PROMPT = "; Run %amb try-again to look for another value."


@pytest.fixture
def shell(tmp_path):
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path), user_ns={})
    shell.run_line_magic("load_ext", "fishcps.amb")
    return shell


@pytest.fixture
def run_amb(shell, capsys):
    """Return a function that runs %%amb, or %amb if `options` is None, and returns its output."""

    def run_amb(text, options=""):
        capsys.readouterr()
        if options is None:
            shell.run_line_magic("amb", text)
        else:
            shell.run_cell_magic("amb", options, text)
        return capsys.readouterr().out.splitlines()

    return run_amb


def test_try_again_as_in_the_book(run_amb):
    assert run_amb("(amb 1 2 3)") == ["1", TRY_AGAIN_PROMPT]
    assert run_amb("try-again", None) == ["2", TRY_AGAIN_PROMPT]
    assert run_amb("try-again") == ["3"]
    assert run_amb("try-again") == ["; There are no more values."]
    assert run_amb("try-again") == ["; There is no current problem."]
    assert run_amb("(amb)") == ["; There are no values."]
    assert run_amb("(amb 1 2 3)\ntry-again\ntry-again\n(amb 'a)") == ["1", "2", "3", "a"]


def test_definitions_and_assignments_persist_between_cells(run_amb):
    assert run_amb("(define tick (let ((n 0)) (lambda () (set! n (+ n 1)) n)))") == ["ok"]
    assert run_amb("(tick)") + run_amb("(tick)") == ["1", "2"]
    with pytest.raises(AmbError):
        run_amb("(car 1)")
    assert run_amb("(tick)") == ["3"]


def test_several_values(run_amb):
    assert run_amb("(amb 1 2 3)", "2") == ["1", "2", TRY_AGAIN_PROMPT]
    assert run_amb("(amb 1 2)", "all") == ["1", "2", "; There are no more values."]
    assert run_amb("(an-integer-starting-from 1)", "all")[-2:] == ["100", TRY_AGAIN_PROMPT]
    assert run_amb("try-again", "2") == ["101", "102", TRY_AGAIN_PROMPT]


def test_a_value_starts_its_own_line(run_amb):
    assert run_amb('(display "hi") 5') == ["hi", "5"]
    assert run_amb('(display "hi") (newline)') == ["hi"]


def test_errors_are_one_line_with_the_editors_line_number(run_amb):
    with pytest.raises(magic.AmbCellError) as error:
        run_amb("1\n(car 5)")
    assert error.value._render_traceback_() == ["amb: Line 3, in (car 5): 5 is not a pair."]
    run_amb("(define (f x)\n (car x))")
    with pytest.raises(magic.AmbCellError, match=r"Line 3 of an earlier cell, in \(car x\)"):
        run_amb("(f 5)")
    with pytest.raises(magic.AmbCellError, match="after 1,000 steps"):
        run_amb("(let f () (f))", "max_steps=1_000")
    with pytest.raises(UsageError, match="'tre'"):
        run_amb("1", "tre")


def test_the_tree_uses_earlier_definitions(run_amb, monkeypatch):
    recordings = []
    monkeypatch.setattr(magic, "display", recordings.append)
    run_amb("(define (coin) (amb 'heads 'tails 'edge))")
    run_amb("(coin)", "tree 2")
    assert [node.label for node in recordings[0].events[0].node.children] == ["heads", "tails"]


@pytest.mark.parametrize("command", ["try-again", "try again", "Try_Again"])
def test_try_again_spellings(run_amb, command):
    run_amb("(amb 1 2 3 4 5 6)")
    assert run_amb(command, None) + run_amb(command) == [
        "2",
        TRY_AGAIN_PROMPT,
        "3",
        TRY_AGAIN_PROMPT,
    ]
    assert run_amb(f"{command} 2", None) == ["4", "5", TRY_AGAIN_PROMPT]
    with pytest.raises(magic.AmbCellError, match="unbound"):
        run_amb("try-agian", None)
    assert run_amb(command, None) == ["6"]


def test_try_again_continues_a_recorded_search(run_amb, monkeypatch):
    monkeypatch.setattr(magic, "display", lambda view: None)
    run_amb("(amb 1 2 3)", "tree 1")
    assert run_amb("try-again", None) == ["2", TRY_AGAIN_PROMPT]


def test_an_error_shows_the_tree_that_led_to_it(run_amb, monkeypatch):
    recordings = []
    monkeypatch.setattr(magic, "display", recordings.append)
    with pytest.raises(magic.AmbCellError, match="not a pair"):
        run_amb("(car (amb '(1) 5))", "tree")
    assert [node.label for node in recordings[0].events[0].node.children] == ["(1)", "5"]
    assert "5 is not a pair" in recordings[0].events[-1].caption


def test_full_width_options_and_spaces(run_amb):
    assert run_amb("（amb　１　２　３）", "２") == ["1", "2", TRY_AGAIN_PROMPT]
    assert run_amb("　try-again　") == ["3"]


def test_the_extension_registers_the_search_view(shell, run_amb, monkeypatch):
    views = []
    shell.display_formatter.ipython_display_formatter.enabled = True
    monkeypatch.setattr(magic, "display", shell.display_formatter.format)
    monkeypatch.setattr("IPython.display.display", views.append)
    run_amb("(amb 1 2)", "tree")
    assert [type(view) for view in views] == [SearchView]
