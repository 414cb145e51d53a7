"""Functions that read what a view shows, and sample functions to show."""

import re
from html import unescape

from fishcps.display.rendering.shapes import Box, Text, flatten_shapes


def total(n):
    return 0 if n == 0 else n + total(n - 1)


def get_text_at_step(view, step):
    view.step = step
    return unescape(re.sub("<[^>]+>", "", view.html().replace("</div>", "\n")))


def iter_boxes_and_texts(picture):
    """Yield each Box and Text of `picture` with its absolute x and y."""
    for shape, left, top in flatten_shapes(picture.shapes):
        if isinstance(shape, Box | Text):
            yield shape, left + shape.x, top + shape.y


def get_image_texts(view):
    shapes = iter_boxes_and_texts(view.draw_static_image())
    return [shape.text for shape, _, _ in shapes if isinstance(shape, Text)]
