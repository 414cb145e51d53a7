"""`compare` and `show`: their inputs, texts and widgets, without a browser."""

import gc
import gettext
import re
import threading
import weakref

import pytest

from fishcps import compare, display
from fishcps.display import theme
from fishcps.display.frontend import ViewWidget
from fishcps.support import translation
from tests.display.helpers import get_image_texts, get_text_at_step, total


def get_input_names(view):
    return [control["name"] for control in view.serialize()["inputControls"]]


def test_changing_an_input_records_a_new_run():
    view = compare()
    view.set_inputs({"m": 3, "n": 3})
    assert view.serialize()["summary"] == "B(3, 3) = 61, in 2,432 steps"
    assert view.traces["naive"].stack[view.step] == 63
    view.set_inputs({"stack limit": 62})
    assert "Naive overflowed" in view.serialize()["html"] and view.traces["defunc"].value == 61
    view.set_inputs({"m": 1, "f": "2x"})
    assert view.traces["defunc"].value == 16


def test_an_unfinished_run_reports_its_reason():
    view = compare(4, 2, max_steps=500, lanes=["trampolined", "defunc"])
    assert view.summary == "B(4, 2) has no answer after 500 steps"
    assert "Trampolined, Defunctionalized stopped before finishing" in view.serialize()["html"]
    assert compare(lambda n: 1 // n, 0).summary.endswith("raises ZeroDivisionError after 1 step")


def test_lanes_and_controls_can_be_selected():
    view = compare(total, 5, lanes=["naive"], controls=["n", "step"])
    assert (list(view.traces), get_input_names(view), view.controls) == (
        ["naive"],
        ["n"],
        ["n", "step"],
    )


def test_a_keyword_that_names_a_parameter_is_passed_to_the_function():
    def f(depth, max_depth, lanes="", step=1, limit=0):
        return lanes if depth == max_depth else f(depth + step, max_depth, lanes)

    view = compare(f, 0, max_depth=3, lanes="mine", step=1, limit=2)
    assert [(len(trace), trace.value) for trace in view.traces.values()] == [(4, "mine")] * 4
    assert get_input_names(view) == ["depth", "max_depth", "step", "limit", "stack limit"]


def test_a_function_runs_once_and_a_note_reports_it():
    view = compare(total, 3)
    assert "ran once" in view.serialize()["html"] and any(
        "ran once" in text for text in get_image_texts(view)
    )
    complete = view.traces["naive"]
    view.set_inputs({"stack limit": 500})
    assert view.traces["naive"] is complete
    assert "ran once" not in compare(total, 3, lanes=["naive"]).serialize()["html"]


def test_a_run_that_consumes_its_argument_has_no_sliders():
    def take(n, items):
        return [next(items), *take(n - 1, items)] if n else []

    view = compare(take, 2, (x for x in "abcdef"))
    assert get_input_names(view) == ["stack limit"] and "ordinary call" in view.serialize()["html"]
    view.set_inputs({"stack limit": 100})
    assert view.traces["naive"].value == ["a", "b"]


def test_a_slider_is_reset_if_its_run_is_refused_or_interrupted(monkeypatch):
    seen = []

    def count(n):
        return len(seen) if n == 0 else count(n - 1)

    view, done = compare(count, 2), threading.Event()
    widget = ViewWidget(view)
    worker = threading.Thread(target=lambda: done.wait() and seen.append(1))
    worker.start()
    try:
        widget.state = widget.state | {"inputs": view.inputs | {"n": 5}}
    finally:
        done.set()
        worker.join()
    assert widget.state["inputs"]["n"] == len(view.traces["naive"]) - 1

    def interrupt(_):
        raise KeyboardInterrupt

    before = widget.state
    monkeypatch.setattr(view, "_record", interrupt)
    with pytest.raises(KeyboardInterrupt):
        widget.state = before | {"inputs": view.inputs | {"n": 9}}
    assert widget.state == before
    view.close()


def test_close_frees_a_view_and_its_widgets():
    view = compare(3, 3)
    widget = ViewWidget(view)
    references = [weakref.ref(x) for x in (view.traces["naive"], widget, widget.layout)]
    view.close()
    del view, widget
    gc.collect()
    assert [ref() for ref in references] == [None] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compare(-1, 2), "m must be 0 or more"),
        (lambda: compare(1, 2, depth=3), "takes m, n and f"),
        (lambda: compare(controls=["volume"]), "no control 'volume'"),
        (lambda: compare(total), "missing a required argument: 'n'"),
        (lambda: display.show({"a": 1}), "not a Trace"),
        (lambda: display.unfold(total, 10**5), "small runs"),
        (lambda: display.reduction("1 + 1\n3", {}), "3 is 3, but 1 \\+ 1 is 2"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_user_text_is_escaped():
    def echo(text, n):
        print(text)
        if n == 0:
            raise ValueError(text)
        return text + echo(text, n - 1)

    def repeat(text, n):
        return text if n == 0 else text + repeat(text, n - 1)

    view = display.unfold(repeat, "<b>{0}", 1)
    assert "'<b>{0}' + □" in get_text_at_step(view, 1) and "<b>" not in view.html()
    view = compare(echo, '"><img src=x>', 1, call_tree=True)
    for html in view.serialize()["html"], view.html():
        assert "<img" not in html and "&lt;img" in html
    assert "<b>" not in theme.render_inline_code("<b> `<b>`")


def test_eliminating_tail_calls_updates_the_lanes_and_keeps_the_step():
    widget = ViewWidget(view := compare(3, 3))
    chart = widget.chart
    widget.state = widget.state | {"step": 7, "switches": view.switches | {"eliminate": True}}
    assert widget.payload["eliminate"] and "does not drop the ghosts" in widget.payload["html"]
    assert widget.chart != chart and widget.frame["step"] == 7
    view.close()


def test_a_tooltip_has_the_full_label_at_any_step():
    def count(text, n):
        return n and count(text, n - 1)

    text = "the quick brown fox jumps over the lazy dog"
    view = compare(count, text, 3_000, lanes=["defunc"])
    view.step = 2_900
    assert view.render_frame(880)["tooltips"][0] == [f"count({text!r}, 100)"]


def test_every_text_of_the_widget_is_translated(monkeypatch):
    class LetterlessCatalog(gettext.NullTranslations):
        def gettext(self, message):
            return "".join(re.findall(r"\{.*?\}", message)) or "?"

        def ngettext(self, singular, plural, count):
            return self.gettext(plural)

    monkeypatch.setattr(translation, "_catalog", LetterlessCatalog())
    view = compare(2, 1, eliminate=True)
    payload = view.serialize()
    html = payload["html"] + view.render_chart(880)
    templates = [*payload["texts"].values(), *payload["pileTables"]["counters"].values()]
    texts = [*get_image_texts(view), re.sub("<[^>]+>", " ", html), *templates]
    assert set(re.findall(r"(?<![{\w])[A-Za-z]{2,}", " ".join(texts))) == {"return"}
