"""The recorded search tree, against nested loops and against a search that is not recorded."""

from itertools import product
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from fishcps.amb import Session, run
from fishcps.amb.data import format_short
from fishcps.amb.reader import read
from fishcps.amb.session import iter_failure_continuations
from fishcps.amb.tree import record_search

DWELLING = (Path(__file__).parents[1] / "data/amb_programs/dwelling.scm").read_text(
    encoding="utf-8"
)
ASSIGNING_PROGRAM = "(define n 0) (let ((x (amb 1 2))) (set! n (+ n x)) (require (= x 2)) n)"


def record_events(text, **options):
    return record_search(read(text), Session(), **options)


def list_failure_labels(event):
    entry, texts = event.top_continuation, []
    while entry:
        texts.append(entry.text)
        entry = entry.below
    return texts


def test_an_assignment_is_undone_between_a_dead_end_and_the_retry():
    retry, undo = "x: try 2", "n back to 0"
    assert [
        (e.kind, list_failure_labels(e), *e.variables.values())
        for e in record_events(ASSIGNING_PROGRAM)
    ] == [
        ("start", []),
        ("try", [retry]),
        ("assign", [undo, retry], "n = 1"),
        ("dead end", [undo, retry], "n = 1"),
        ("undo", [retry], "n = 0"),
        ("try", [], "n = 0"),
        ("assign", [undo], "n = 2"),
        ("answer", [undo], "n = 2"),
        ("undo", [], "n = 0"),
        ("end", [], "n = 0"),
    ]
    assert "(require (= x 2))" in record_events(ASSIGNING_PROGRAM)[3].caption
    assert "undo" not in {
        e.kind for e in record_events(ASSIGNING_PROGRAM.replace("set!", "permanent-set!"))
    }


def test_a_recursive_chooser_is_one_choice_point():
    root = record_events("(let ((x (an-element-of '(a b c)))) x)")[0].node
    assert (root.choice_name, [node.label for node in root.children]) == ("x", ["a", "b", "c"])
    assert (root.dead_end_count, root.answer_count) == (0, 3)


def test_dead_ends_are_those_of_nested_loops():
    events = record_events(DWELLING, first=1)
    assert events[-1].dead_end_count == list(product(range(1, 6), repeat=5)).index((3, 2, 4, 5, 1))


FORMS = ["(amb {} {})", "(+ {} {})", "(if-fail {} {})", "(begin (set! n {}) {})"]
FORMS += ["(begin (require (even? {})) {})", "(call/cc (lambda (k) (+ {} (k {}))))"]
programs = st.recursive(
    st.sampled_from(["1", "2", "n", "(amb)", "(an-integer-between 1 3)"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=7,
)


@given(programs)
def test_the_recording_agrees_with_an_unrecorded_run(program):
    text = f"(define n 0) {program}"
    events, search = record_events(text), run(text)
    assert [(e.node.label, len(list_failure_labels(e))) for e in events if e.kind == "answer"] == [
        (format_short(value), len(list(iter_failure_continuations(search.fail))))
        for value in search
    ]
    assert all(e.node.undone_event_index for e in events if e.kind == "assign")
