"""Japanese labels and captions in figures."""

import warnings

import pytest
from matplotlib.figure import Figure

from fishcps import compare, display
from fishcps.display.rendering import figure
from fishcps.support import translation
from tests.display.japanese import JapaneseCatalog, 階乗


def とても長い名前の階乗(数):
    return 1 if 数 == 0 else 数 * とても長い名前の階乗(数 - 1)


@pytest.mark.skipif(not figure._find_cjk_fonts(), reason="no CJK font is installed")
@pytest.mark.parametrize(
    "create_view",
    [
        lambda: compare(とても長い名前の階乗, 3),
        lambda: compare(3, 3, eliminate=True),
        lambda: compare(階乗, 2, lanes=["naive"], call_tree=True),
        lambda: display.frames(とても長い名前の階乗, 2),
        lambda: display.search_tree('(amb "鮪と鰹" "鯛と鮃" "鰤")'),
    ],
)
def test_a_figure_has_every_glyph_and_no_overlapping_text(create_view, monkeypatch):
    monkeypatch.setattr(translation, "_catalog", JapaneseCatalog())
    drawn = create_view().figure()
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        Figure.draw(drawn, drawn.canvas.get_renderer())
    texts = [text for text in drawn.axes[0].texts if text.get_text().strip()]
    boxes = [text.get_window_extent().padded(-3, -5) for text in texts]
    for text, box in zip(texts, boxes, strict=True):
        assert 0 <= box.x0 and box.x1 <= drawn.bbox.width, text
        assert box.count_overlaps(boxes) == 1, text


def test_without_a_cjk_font_a_warning_says_how_to_get_one(monkeypatch, tmp_path):
    monkeypatch.setattr(figure, "_find_cjk_fonts", list)
    view = display.unfold(階乗, 0)
    with pytest.warns(UserWarning, match="Install Noto Sans CJK JP"):
        view.figure()
    with pytest.warns(UserWarning, match="Install Noto Sans CJK JP"):
        view.save_animation(tmp_path / "movie.gif")
    with warnings.catch_warnings(action="error"):
        compare(0, 0).figure()
        data, _ = view._repr_mimebundle_()
    view.close()
    assert "image/svg+xml" in data["text/html"] and "image/png" not in data
