"""The lanes' scale, piles, serialized tables and depth chart."""

import json
import struct

import pytest

from fishcps import compare, display, lanes
from fishcps.display.frontend import ViewWidget
from fishcps.display.rendering.depth_chart import MAX_POINTS
from fishcps.display.rendering.piles import PileScale
from tests.display.helpers import get_image_texts, total


def test_the_scale_is_constant_while_a_slider_makes_the_pile_taller():
    view, heights = compare(total, 20, lanes=["naive"], max_depth=30), []
    for n in 3, 12, 29:
        view.set_inputs({"n": n})
        heights.append(view.layout.scale.heights[n + 1])
    assert heights[0] < heights[1] < heights[2] == view.layout.scale.heights[30]


def test_an_overflow_is_one_more_step_with_a_full_stack():
    shown = get_image_texts(compare(total, 40, lanes=["naive"], max_depth=30))
    assert {"step 31 of 31", "✕ overflow at step 31", "stack 30", "peak 30"} <= set(shown)


@pytest.mark.parametrize("limit", [198, 199, 200])
def test_frames_and_ghosts_add_up_to_the_limit(limit):
    view = compare(3, 3, lanes=["cps"], max_depth=limit)
    assert {f"stack {limit}", f"peak {limit}", f"{limit - 7} more"} <= set(get_image_texts(view))
    view.switches["eliminate"] = True
    assert {"stack 1", f"ghosts {limit - 1}", f"{limit - 7} ghosts"} <= set(get_image_texts(view))


@pytest.mark.parametrize("max_size", [5, 13, 14, 400])
def test_the_scale_increases_and_labels_fit_their_pile(max_size):
    scale = PileScale(max_size)
    assert scale.heights == sorted(set(scale.heights))
    assert scale.heights[max_size] == pytest.approx(scale.row_count)
    for size, label_count in enumerate(scale.label_counts):
        assert label_count == size or label_count + 1 <= scale.heights[size]


def test_downsampled_curves_keep_their_extremes():
    view = compare(3, 4, max_depth=400)
    heap, stack, *_ = view.layout.chart.curves
    for curve, expected in (heap, view.traces["defunc"].heap), (stack, view.traces["naive"].stack):
        steps, depths = zip(*curve.downsample(), strict=True)
        assert len(steps) <= MAX_POINTS + 2 and list(steps) == sorted(steps)
        assert (min(depths), max(depths)) == (min(expected), max(expected))
    assert heap.format_name() == "heap: CPS, Trampolined, Defunctionalized"


def test_curves_of_one_kind_differ_in_color_and_dashes():
    traces = {f"B(2, {n})": lanes(2, n)["cps"] for n in range(4)}
    curves = display.show(traces).layout.chart.curves
    assert len({curve.color for curve in curves}) == len(curves) == 8
    assert len({(curve.pile.kind, curve.dashes) for curve in curves}) == 8


def test_a_truncated_block_keeps_its_hole():
    def add_up(a_long_list):
        return a_long_list and [*a_long_list, *a_long_list, *add_up(a_long_list[1:]), "the end"]

    truncated = [text for text in get_image_texts(compare(add_up, [10, 20])) if text[:2] == "[*"]
    assert truncated and all("…" in text and "□" in text for text in truncated)


def test_the_alternate_payload_is_sent_only_once_the_sliders_have_settled():
    view = compare(2, 2)
    widget = ViewWidget(view)
    assert (widget.payload["eliminate"], widget.alternate_payload["eliminate"]) == (False, True)
    widget.state = widget.state | {"inputs": view.inputs | {"n": 3}}
    assert widget.alternate_payload == {}
    widget.state = widget.state | {"settledInputs": view.inputs, "chartWidth": 300}
    expected = compare(2, 3, eliminate=True)
    assert widget.alternate_payload["pileTables"] == expected.serialize()["pileTables"]
    assert widget.alternate_chart == expected.render_chart(300) != widget.chart
    view.close()


def test_the_serialized_tables_contain_the_trace():
    view = compare(3, 3, lanes=["naive", "defunc"])
    tables = view.serialize()["pileTables"]
    columns = [
        [n for (n,) in struct.iter_unpack(f"<{code}", data)] for code, data in tables["columns"]
    ]
    stack, _, _, heap = ({name: columns[i] for name, i in p.items()} for p in tables["piles"])
    labels = json.loads(tables["labels"])
    assert [labels[index] for index in stack["running"]] == view.traces["naive"].calls
    assert [stack["counts"][top] + 1 for top in stack["tops"]] == view.traces["naive"].stack
    assert [heap["counts"][top] for top in heap["tops"]] == view.traces["defunc"].heap
    assert len(labels) < 200  # for 2,432 steps in each of two lanes
