"""`step_through`, the view of the VM."""

import pytest

from fishcps import vm
from fishcps.display.views.vm_steps import MAX_LISTING_LINES, step_through
from tests.vm.programs import create_factorial, create_function


def get_scene_texts(function, *args, max_depth=1000):
    view = step_through(function, *args, max_depth=max_depth)
    return [repr(view.scene(step)) for step in range(view.count)]


def test_each_instruction_is_shown_with_its_operands():
    scenes = get_scene_texts(create_function("ldc 2; ldarg x; ldc 3; sub; mul; ret", "x"), 10)
    assert len(scenes) == 7
    assert scenes[3].startswith("Next, `sub` pops two values and pushes `10 - 3`.")
    assert "→   3  sub" in scenes[3]
    assert scenes[3].endswith("Operand stack\n2\n10\n3\nFrames\nf(10)")
    assert scenes[-1].startswith("`f(10)` has returned 14.")


def test_waiting_frames_show_their_values_and_return_addresses():
    f = create_function(
        "ldarg n; brfalse a; ldarg n; dup; ldc 1; sub; call self; mul; ret; a:; ldc 1; ret", "n"
    )
    frames = "f(2)  holds 2, resumes at 7:  2 * □\nf(1)  holds 1, resumes at 7:  1 * □\nf(0)"
    assert any(scene.endswith(frames) for scene in get_scene_texts(f, 2))
    assert any("Frames\n13 more\nf(7)" in scene for scene in get_scene_texts(f, 20))


@pytest.mark.parametrize("prefix, empty_count", [(False, 0), (True, 5)])
def test_a_tail_call_has_a_step_with_no_frame(prefix, empty_count):
    assert (
        sum(
            scene.endswith("Frames")
            for scene in get_scene_texts(create_factorial(prefix), 5, 1)[:-1]
        )
        == empty_count
    )


@pytest.mark.parametrize(
    "text, message",
    [
        ("a:; br a", "stops after 2,000 steps"),
        ("ldc 2; a:; dup; mul; br a", "this view stops after"),
        ("call self; ret", "StackOverflow"),
        ("ldc 1; ldc 0; div; ret", "division by zero"),
        ("ldc 1; calli 0; ret", "1 is not a function"),
    ],
)
def test_a_run_that_fails_can_be_stepped_to_its_end(text, message):
    assert message in get_scene_texts(create_function(text), max_depth=20)[-1]


@pytest.mark.parametrize("text", ["tail.; call self; ret", "ldc 2; a:; dup; mul; br a"])
def test_an_endless_run_has_as_many_steps_as_its_caption_says(text):
    view = step_through(create_function(text))
    assert f"stops after {view.count:,} steps" in view.scene(view.count - 1).caption
    assert view.count <= 2000


def test_a_long_listing_scrolls_to_the_current_instruction():
    scenes = get_scene_texts(create_function("ldc 1; pop;" * 30 + "ldc 1; ret"))[:-1]
    for address, scene in enumerate(scenes):
        assert f"→{address:4}" in scene and scene.count("\n") < MAX_LISTING_LINES + 8


def test_function_names_are_escaped():
    view = step_through(vm.Function("<b>").emit("ldc", 7).emit("ret"))
    view.step = 2
    assert "has returned 7" in view.html() and "<b>" not in view.html()
