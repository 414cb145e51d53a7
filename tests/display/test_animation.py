"""`save_animation`, read back with Pillow."""

import pytest
from PIL import Image, ImageSequence

from fishcps import compare, display
from fishcps.display import Panel, Scene, widget
from tests.display.helpers import total


def read_frames(path):
    with Image.open(path) as gif:
        return [
            (frame.convert("L"), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)
        ]


@pytest.mark.parametrize(
    "create_view",
    [
        lambda: compare(0, 0),
        lambda: compare(total, 2, lanes=["naive"], call_tree=True),
        lambda: display.unfold(total, 1),
        lambda: display.search_tree("(amb 1)"),
    ],
)
def test_each_step_is_a_frame_that_fits_a_slide(create_view, tmp_path):
    view = create_view()
    step = view.step
    view.save_animation(str(tmp_path / "アニメ.GIF"))
    frames = read_frames(tmp_path / "アニメ.GIF")
    assert len(frames) == view.count and view.step == step
    width, height = frames[0][0].size
    assert max(width / 1600, height / 900) == pytest.approx(1, abs=0.01)
    for image, _ in frames:
        assert image.getextrema()[0] < 60
        assert image.crop((width - 3, 0, width, height)).getextrema()[0] > 250  # nothing is cut off


def test_a_long_run_is_sampled_from_its_first_step_to_its_last(tmp_path, monkeypatch):
    def create_scene(step):
        drawn_steps.append(step)
        return Scene([Panel("", [str(step)])])

    monkeypatch.setattr(widget, "MAX_ANIMATION_FRAMES", 5)
    drawn_steps = []
    view = display.stepper(create_scene, 1_000_001)
    drawn_steps.clear()
    view.save_animation(tmp_path / "long.gif")
    assert drawn_steps == [0, 250_000, 500_000, 750_000, 1_000_000]
    assert [duration for _, duration in read_frames(tmp_path / "long.gif")] == [1000] * 4 + [3000]


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("movie.mp4", ValueError, "must name a .gif file"),
        ("directory.gif", ValueError, "must name a .gif file"),
        ("missing/movie.gif", FileNotFoundError, "missing' does not exist"),
    ],
)
def test_a_bad_path_is_refused(name, error, message, tmp_path):
    (tmp_path / "directory.gif").mkdir()
    with pytest.raises(error, match=message):
        compare().save_animation(tmp_path / name)
    assert [path.name for path in tmp_path.rglob("*")] == ["directory.gif"]


def test_an_interrupted_save_leaves_the_existing_file(tmp_path):
    view, path = compare(), tmp_path / "movie.gif"
    path.write_bytes(b"earlier")

    def interrupt(step):
        raise KeyboardInterrupt

    view.draw = interrupt
    with pytest.raises(KeyboardInterrupt):
        view.save_animation(path)
    assert path.read_bytes() == b"earlier"
