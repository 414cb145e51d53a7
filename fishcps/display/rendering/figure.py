"""Draw a Picture with matplotlib, and several as the frames of a GIF."""

import re
import warnings
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from io import BytesIO
from typing import Any

from matplotlib import get_cachedir, rc_context
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist
from PIL import Image

from fishcps.display.rendering.shapes import (
    Box,
    Picture,
    Polyline,
    Text,
    flatten_shapes,
    resolve_color,
)
from fishcps.display.theme import BACKGROUND
from fishcps.support.text_width import CJK_RANGES
from fishcps.support.translation import format_message

PIXEL_RATIO = 1.5  # image pixels per CSS pixel
POINTS_PER_PIXEL = 0.75
MARGIN = 6
SLIDE_WIDTH, SLIDE_HEIGHT = 1600, 900  # a GIF is enlarged to fit this many pixels
CJK_FONTS = (  # of Linux, macOS and Windows; the first that is installed is used
    *("Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans JP", "IPAexGothic", "IPAGothic"),
    *("Hiragino Sans", "Yu Gothic", "Meiryo", "MS Gothic"),
)


class PictureFigure(Figure):
    """A figure that a notebook can show without pyplot, which is unsafe in a widget callback."""

    def __init__(self, picture: Picture, title: str = "", pixel_ratio: float = PIXEL_RATIO) -> None:
        width, height = round(picture.width) + 2 * MARGIN, round(picture.height) + 2 * MARGIN
        super().__init__((width / 96, height / 96), dpi=96 * pixel_ratio, facecolor=BACKGROUND)
        FigureCanvasAgg(self)
        self.description = picture.describe(title)
        axes = self.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        for shape, left, top in flatten_shapes(picture.shapes, MARGIN, MARGIN):
            axes.add_artist(_create_artist(shape, left, top))

    def draw(self, renderer: Any) -> None:
        # Hinting changes character widths, and the layouts assume CHARACTER_ASPECT.
        with rc_context({"text.hinting": "no_hinting"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a label may be in any script
            super().draw(renderer)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        png = BytesIO()
        self.savefig(png, format="png", dpi=self.dpi, metadata={"Software": None})
        attributes = {"width": round(self.get_figwidth() * 96), "alt": self.description}
        metadata = {"image/png": attributes, "needs_background": "light"}
        return {"image/png": b64encode(png.getvalue()).decode()}, metadata


def encode_gif(pictures: Sequence[Picture], durations_ms: list[int]) -> bytes:
    """Return a looping GIF of `pictures`, each in a frame of the size of the largest."""
    width, height = max(p.width for p in pictures), max(p.height for p in pictures)
    ratio = min(SLIDE_WIDTH / (width + 2 * MARGIN), SLIDE_HEIGHT / (height + 2 * MARGIN))

    def render_frame(picture: Picture) -> Image.Image:
        figure = PictureFigure(
            replace(picture, width=width, height=height), "", max(ratio, PIXEL_RATIO)
        )
        pixels, size = figure.canvas.print_to_buffer()  # type: ignore[attr-defined]
        return Image.frombytes("RGBA", size, pixels).convert("RGB")

    gif, frames = BytesIO(), map(render_frame, pictures)
    next(frames).save(
        gif, "GIF", save_all=True, append_images=frames, duration=durations_ms, loop=0
    )
    return gif.getvalue()


def format_font_advice(pictures: Sequence[Picture]) -> str:
    """Return how to install a font, if `pictures` have CJK text that no installed font draws."""
    shapes = (shape for p in pictures for shape, _, _ in flatten_shapes(p.shapes))
    text = "".join(shape.text for shape in shapes if isinstance(shape, Text))
    if _find_cjk_fonts() or not re.search(f"[{CJK_RANGES}]", text):
        return ""
    return format_message(
        "matplotlib has no font for Japanese text. Install Noto Sans CJK JP (on Debian and Ubuntu, "
        "the package fonts-noto-cjk), delete the directory {directory}, and restart the kernel.",
        directory=get_cachedir(),
    )


@cache
def _find_cjk_fonts() -> list[str]:
    """Return a list of the first of CJK_FONTS that is installed, or an empty list."""
    return sorted(set(get_font_names()).intersection(CJK_FONTS), key=CJK_FONTS.index)[:1]


def _create_artist(shape: Polyline | Box | Text, left: float, top: float) -> Artist:
    """Return the artist for `shape`, whose group has its origin at (`left`, `top`)."""
    color = resolve_color(shape)
    if isinstance(shape, Text):
        return TextArtist(
            left + shape.x,
            top + shape.y + shape.size * 0.35,
            shape.text,
            color=color,
            size=shape.size * POINTS_PER_PIXEL,
            ha={"start": "left", "middle": "center", "end": "right"}[shape.anchor],
            family=[*["DejaVu Sans Mono"] * shape.monospace, "DejaVu Sans", *_find_cjk_fonts()],
            weight="bold" if shape.bold else "normal",
            parse_math=False,
            clip_on=False,
        )
    style: dict[str, Any] = {
        "facecolor": (color, shape.fill_opacity),
        "edgecolor": color,
        "linewidth": shape.stroke_width * POINTS_PER_PIXEL,
        "linestyle": (0, [d / shape.stroke_width for d in shape.dashes]) if shape.dashes else "-",
    }
    if isinstance(shape, Polyline):
        path = Path([(left + x, top + y) for x, y in shape.points])
        return PathPatch(path, joinstyle="round", **style)
    corner = left + shape.x - shape.width / 2, top + shape.y - shape.height / 2
    box_style = f"round,pad=0,rounding_size={min(shape.radius, shape.height / 2)}"
    return FancyBboxPatch(corner, shape.width, shape.height, box_style, **style)
