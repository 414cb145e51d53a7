"""The image that a reader without a kernel sees, as PNG and as SVG."""

import base64
import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from fishcps import compare, display, record
from fishcps.display.rendering import figure
from fishcps.display.rendering.depth_chart import render_depth_chart
from fishcps.display.rendering.shapes import Box, Text, resolve_color
from tests.display.helpers import get_image_texts, iter_boxes_and_texts, total


def get_svg_texts(img):
    svg = base64.b64decode(re.search('base64,([^"]+)', img)[1])
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(
    ("create_view", "expected"),
    [
        (lambda: compare(0, 0), "✓ returns 1"),
        (lambda: compare(3, 3, eliminate=True), "✕ overflow at step 108"),
        (lambda: compare(total, 3, lanes=["naive"], call_tree=True), "total(1) calls total(0)"),
        (lambda: display.show(record(len, "no steps")), "✓ returns 8"),
        (lambda: display.show({"$\\bad{$ 日本語": record(total, 3)}), "stack 4"),
        (lambda: display.unfold(total, 3), "total(0) is called."),
        (lambda: display.search_tree('(amb "$x^$" 2)'), '★ "$x^$"'),
    ],
)
def test_the_png_has_every_text_and_box_at_its_position(create_view, expected):
    view = create_view()
    data, metadata = view._repr_mimebundle_()
    assert metadata["needs_background"] == "light"  # the dark theme inverts such images
    view.close()
    image = imread(io.BytesIO(base64.b64decode(data["image/png"])))[:, :, :3]

    def to_pixel(length):
        return round((length + figure.MARGIN) * figure.PIXEL_RATIO)

    assert expected in get_image_texts(view)
    assert metadata["image/png"]["alt"].startswith(view.summary)
    for shape, x, y in iter_boxes_and_texts(view.draw_static_image()):
        if isinstance(shape, Box) and shape.fill_opacity == 1 and shape.width > 20:
            edge = image[to_pixel(y - shape.height / 2 + 1.5), to_pixel(x)]
            assert to_hex(edge) == resolve_color(shape)
        if isinstance(shape, Text) and re.search(r"\w", shape.text):
            width = len(shape.text) * shape.size * 0.5
            left = x - width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
            pixels = image[
                to_pixel(y - 4) : to_pixel(y + 4), to_pixel(left) : to_pixel(left + width)
            ]
            assert pixels.std(axis=1).max() > 0.05, shape.text


def test_without_matplotlib_or_numpy_a_view_has_a_widget_and_an_svg():
    program = """
import sys
sys.modules.update(matplotlib=None, numpy=None)
from fishcps import compare, display, naive
for view in compare(call_tree=True), display.unfold(naive.B, 1, 1), display.search_tree("(amb 1)"):
    data, _ = view._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    print(data["text/html"])
try:
    view.save_animation("unused.gif")
finally:
    view.figure()
"""
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "figure() needs matplotlib" in process.stderr
    assert "save_animation() needs matplotlib" in process.stderr
    comparison, unfolded, search = map(get_svg_texts, process.stdout.splitlines())
    assert "B(2, 2) = 7, in 27 steps" in comparison and "Stack" in unfolded and "★ 1" in search


@pytest.mark.parametrize(
    ("create_view", "expected"),
    [
        (lambda: compare(3, 3), "CPS: stack 200, heap 3, ✕ overflow at step 108"),
        (lambda: compare(3, 3), "stack: Naive (peak 63)"),
        (lambda: compare(total, 1, lanes=["naive"], call_tree=True), "total(1) calls total(0)"),
        (lambda: display.unfold(total, 2), "Stack\n2 + □\n1 + □\ntotal(0)"),
        (lambda: display.search_tree("(amb 1 2)"), "start → 2 → ★ 2"),
    ],
)
def test_the_text_alternative_says_what_the_image_shows(create_view, expected):
    assert expected in create_view().draw_static_image().description


def test_the_depth_plot_marks_a_call():
    assert {"total(1)", "6"} <= set(
        get_svg_texts(render_depth_chart(record(total, 5), marked_step=4))
    )
    assert "depth over time" in get_svg_texts(render_depth_chart(record(len, ""), marked_step=0))
