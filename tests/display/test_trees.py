"""The call tree, the search tree, and the layout that they share."""

from functools import cache
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishcps import compare, record
from fishcps.amb import tree
from fishcps.display import search_tree, theme
from fishcps.display.rendering.shapes import Box, Text
from fishcps.display.rendering.tree_layout import TreeLayout
from fishcps.display.views.call_tree import CallTree
from tests.display.helpers import iter_boxes_and_texts

DWELLING = (Path(__file__).parents[1] / "data/amb_programs/dwelling.scm").read_text(
    encoding="utf-8"
)


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


@cache
def cached_fib(n):
    return n if n < 2 else cached_fib(n - 1) + cached_fib(n - 2)


def get_boxes_and_texts(view, step, width=900):
    """Return the call tree's boxes by step, and all its texts."""
    shapes = [
        shape for shape, _, _ in iter_boxes_and_texts(view.get_call_tree().draw_tree(step, width))
    ]
    boxes = {
        box.seek_step: box for box in shapes if isinstance(box, Box) and box.seek_step is not None
    }
    return boxes, [shape.text for shape in shapes if isinstance(shape, Text)]


def test_the_tree_matches_plain_python_at_each_call():
    calls, stack, values, states = [], [], {}, []

    def log_fib(n):
        stack.append(step := len(calls))
        calls.append(n)
        states.append((set(stack), dict(values)))
        values[step] = n if n < 2 else log_fib(n - 1) + log_fib(n - 2)
        return values[stack.pop()]

    log_fib(5)
    states[-1] = states[-1][0], values  # the last picture has the returns that follow it
    view = compare(fib, 5, call_tree=True)
    for current_step, (waiting, returned) in enumerate(states):
        boxes, texts = get_boxes_and_texts(view, current_step)
        assert {step for step, box in boxes.items() if box.color == theme.STACK} == waiting
        assert [boxes[step].tooltip.split("\n")[0] for step in range(len(calls))] == [
            f"fib({n})" + (f" → {returned[step]}" if step in returned else "")
            for step, n in enumerate(calls)
        ]
        assert f"{current_step + 1 - len(set(calls[: current_step + 1]))} repeated" in texts


def test_a_cache_prunes_the_tree():
    plain, cached = (compare(fn, 6, call_tree=True) for fn in (fib, cached_fib))
    assert {"25 calls", "18 repeated"} <= set(get_boxes_and_texts(plain, plain.step)[1])
    assert {"7 calls", "4 cached"} <= set(get_boxes_and_texts(cached, cached.step)[1])


def test_the_source_marks_the_running_call():
    source = compare(fib, 3, call_tree=True).get_call_tree().create_source_scene(4).panels[0]
    assert source.title == "fib(3) calls fib(1)" and ("fib(n - 2)", "now") in source.lines[1]


def test_the_source_is_shown_for_a_call_in_a_generator_expression():
    def ways(n):
        return 1 if n == 0 else sum(ways(i) for i in range(n))

    assert "ways(1) calls ways(0)" in compare(ways, 2, call_tree=True).html()


def test_B_has_a_call_tree_whichever_lanes_are_shown():
    view = compare(2, 1, lanes=["defunc"], call_tree=True)
    boxes, _ = get_boxes_and_texts(view, view.step)
    assert len(boxes) == 14 and boxes[0].tooltip.startswith("B(2, 1) → 5")


def test_a_tree_that_ends_before_the_lanes_has_a_caption():
    assert "The tree ends here" in compare(1, 5000, lanes=["defunc"], call_tree=True).html()


def test_a_large_tree_is_collapsed_and_counts_hidden_calls():
    view = compare(3, 3, call_tree=True)
    deepest = view.traces["naive"].stack.index(63)
    boxes, texts = get_boxes_and_texts(view, deepest)
    hidden = next(int(text.split()[0]) for text in texts if text.endswith("calls not shown"))
    assert hidden + sum(box.color == theme.STACK for box in boxes.values()) == 63
    assert (
        "540 calls are collapsed" in get_boxes_and_texts(view, view.count - 1)[0][1].tooltip
    )  # B(3, 2) takes 541


def test_a_truncated_label_keeps_what_differs_and_has_a_tooltip():
    def walk_down_the_text(text, n):
        return n and walk_down_the_text(text, n - 1)

    text = "the quick brown fox jumps over the lazy dog"
    boxes, texts = get_boxes_and_texts(compare(walk_down_the_text, text, 2, call_tree=True), 1)
    assert text in boxes[1].tooltip and any(
        label.startswith("…") and label.endswith(", 1)") for label in texts
    )


def test_runs_without_a_root_or_a_result_have_trees():
    def fail(n):
        return fail(n - 1) if n else 1 // n

    assert get_boxes_and_texts(compare(fail, 2, call_tree=True), 2)[1].count("raised") == 3
    assert "start" in CallTree(record(lambda: fib(1) + fib(2), watch=fib)).render_html(1, 500)
    assert "0 calls" in compare(abs, -1, call_tree=True).html()


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(20, 170)), max_size=80), st.data())
def test_any_tree_fits_with_its_path_visible_and_no_overlap(nodes, data):
    parents = {i: max(0, i - 1 - offset % 4 * offset) for i, (offset, _) in enumerate(nodes, 1)}
    label_widths = [50, *(label_width for _, label_width in nodes)]
    children = {i: [j for j in parents if parents[j] == i] for i in range(len(label_widths))}
    path = [data.draw(st.integers(0, len(nodes)))]
    while path[0]:
        path.insert(0, parents[path[0]])
    width = data.draw(st.integers(250, 900))
    layout = TreeLayout(
        children.get, label_widths.__getitem__, lambda i: 34 + i % 2 * 28, width, 350
    )
    positions = layout.lay_out_path(path)
    assert {path[0], path[-1]} <= {
        position.node for position in positions if not position.collapsed
    }
    for position in positions:
        assert position.width / 2 - 0.01 <= position.x <= width - position.width / 2 + 0.01
        assert 0 <= position.y <= 350
    for a, b in combinations(positions, 2):
        assert abs(a.y - b.y) >= 24 or abs(a.x - b.x) >= (a.width + b.width) / 2
    on_path = [
        position for position in positions if position.node in path and not position.collapsed
    ]
    assert sum(1 + position.skipped_levels for position in on_path) == len(path)


def test_a_long_search_is_drawn_with_few_shapes_within_its_bounds():
    view = search_tree(DWELLING, first=1)
    for step in range(0, view.count, 97):
        picture = view.draw_tree(step, 700)
        shapes = list(iter_boxes_and_texts(picture))
        assert len(shapes) < 300
        assert all(0 <= x <= 700 and 0 <= y <= picture.height for _, x, y in shapes)


@pytest.mark.parametrize(
    "text",
    ["(require (< (an-integer-starting-from 1) 0))", "(let f () (amb (f) 1))", "(let f () (f))"],
)
def test_an_endless_search_is_shown_up_to_its_last_event(text, monkeypatch):
    monkeypatch.setattr(tree, "MAX_EVENTS", 2_000)
    view = search_tree(text, max_steps=20_000)
    view.step = view.count - 1
    assert view.events[view.step].kind == "stopped" and len(view.html()) < 40_000


def test_search_labels_are_escaped_and_not_truncated_if_they_fit():
    view = search_tree('(amb "<b>& a rather long label" 2)')
    view.step = view.serialize()["answerSteps"][0]
    page = ElementTree.fromstring(f"<p>{view.html()}</p>")
    assert '★ "<b>& a rather long label"' in [text.text for text in page.findall(".//{*}text")]
