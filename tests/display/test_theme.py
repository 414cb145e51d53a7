"""WCAG contrast of text that axe-core cannot measure: in SVG and in figures."""

import pytest
from matplotlib.colors import to_hex, to_rgb

from fishcps.display import theme

COLORS = [getattr(theme, name) for name in "STACK HEAP SUCCESS ERROR CURRENT MUTED TEAL".split()]


def get_contrast(*colors):
    def get_luminance(color):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(color)
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(get_luminance, colors))
    return (lighter + 0.05) / (darker + 0.05)


def blend(color, background, opacity):
    pairs = zip(to_rgb(color), to_rgb(background), strict=True)
    return to_hex([a * opacity + b * (1 - opacity) for a, b in pairs])


def test_contrast_agrees_with_published_values():
    assert get_contrast("#000000", "#ffffff") == pytest.approx(21)
    assert get_contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("color", COLORS)
@pytest.mark.parametrize(("text", "page"), [(theme.FOREGROUND, "#ffffff"), ("#ffffff", "#111111")])
def test_colored_text_has_aa_contrast_on_every_block(color, text, page):
    panel = blend(theme.MUTED, page, 0.09)
    for fill in COLORS:
        for background in blend(fill, panel, 0.16), blend(fill, page, 0.22):
            assert get_contrast(theme.get_text_color(color, text), background) >= 4.5
    assert get_contrast(theme.get_solid_color(color), theme.BACKGROUND) >= 4.5
