"""The claims in the prose of lessons 09 to 14, tested on the code in their cells."""

import ast
import inspect
import json
import linecache
import math
import re
import sys
import tracemalloc
from collections import ChainMap
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fishcps import OutOfSteps, TailCallWarning, display, driver, naive, record, vm
from fishcps.display import scene_recorder
from fishcps.support.paths import find_lesson_sources
from fishcps.tools.build.cells import read_lesson


def read_code_cells(number):
    cells = read_lesson(find_lesson_sources([number])[0], solved=True).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


@cache
def load_lesson(number, until="check("):
    """Run lesson `number`'s imports and definitions, up to the cell that starts with `until`."""
    namespace = {"__name__": "__main__"}
    for index, source in enumerate(read_code_cells(number)):
        if source.startswith(until):
            break
        source = re.sub(r"(?ms)^(%|await ).*", "", source)
        filename = f"<lesson {number}, cell {index}>"
        linecache.cache[filename] = len(source), None, source.splitlines(True), filename
        tree = ast.parse(source)
        skipped_types = (ast.With, ast.For) if number == "14" else ast.With
        tree.body = [
            node
            for node in tree.body
            if not isinstance(node, skipped_types)
            and not (isinstance(node, ast.Expr) and number != "10")
        ]
        exec(compile(tree, filename, "exec"), namespace)
    return SimpleNamespace(**namespace)


def get_steps(view):
    """Return each scene of `view` as its caption followed by the lines of each panel."""

    def get_text(line):
        return "".join(part if type(part) is str else part[0] for part in line)

    return [
        (scene.caption, *([*map(get_text, panel.lines)] for panel in scene.panels))
        for scene in map(view.scene, range(view.count))
    ]


def test_09_a_loop_has_one_frame_and_B_keeps_sixty():
    lesson = load_lesson("09")
    before, after = record(lesson.series, 8, 0), record(lesson.flat_series, 8, 0)
    assert before.value == after.value
    assert (max(before.stack), max(after.stack)) == (9, 1)
    assert (lesson.fib(6, 0, 1), lesson.fib_loop(6, 0, 1)) == (8, 32)
    with pytest.warns(TailCallWarning):
        looped = lesson.B.__globals__["B"] = lesson.tailrec(lesson.B)
    after = record(looped, 3, 3)
    assert (after.value, max(lesson.before.stack), max(after.stack)) == (61, 63, 60)
    assert round(len(lesson.before) / len(after)) == 2


def test_10_frames_with_and_without_the_prefix():
    lesson = load_lesson("10")
    assert [max(run.stack) for run in lesson.runs.values()] == [6, 6, 1]
    assert lesson.prefixed(2000, 1, max_depth=1) == math.factorial(2000)
    assert (
        max(vm.trace(lesson.even, 10_000).stack)
        == max(vm.trace(lesson.succ_k, 2, lesson.even).stack)
        == 1
    )
    assert vm.Machine().run(lesson.hasty, [5]) == 1


def test_11_assignment_is_undone():
    program = "(let ((n 0)) (let ((x (amb 1 2 3))) (begin (set! n (+ n x)) (if (= x 3) n (amb)))))"
    assert load_lesson("11").evaluate(program) == [3]


def test_11_a_search_shows_both_continuations():
    lesson = load_lesson("11")
    code = lesson.call(lesson.variable("+"), lesson.one_or_two, lesson.one_or_two)
    steps = get_steps(display.searching(lesson.values, code, lesson.standard_env()))
    piles = ["keep □", "(‹add› 1 □)"], ["no more values", "(amb 2)", "(amb 2)"]
    assert ("run 1", *piles) in [(latest[-1], *rest) for _, latest, *rest in steps]
    assert steps[-1][1][-1] == "the result is [2, 3, 3, 4]"
    steps = get_steps(
        display.searching(
            lesson.values, lesson.assignment("n", lesson.constant(5)), ChainMap({"n": 0})
        )
    )
    assert "fail: back to undo: n = 0" in steps[-1][1]


def test_12_a_cache_prunes_the_tree_and_leaves_the_stack():
    lesson = load_lesson("12")
    plain, cached = (
        lesson.compare(f, 3, 2).traces["naive"] for f in (lesson.routes, lesson.cached)
    )
    assert plain.value == cached.value == math.comb(5, 2)
    assert len(cached) < len(plain) and max(cached.stack) == max(plain.stack)


def test_12_the_incorrect_conversion_never_reaches_its_base_case():
    with pytest.raises(RecursionError):
        load_lesson("12").spell_k(list("stressed"), print)


nested_lists = st.recursive(st.sampled_from(["1", "20", "fish"]), st.lists, max_leaves=12)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(nested_lists))
def test_13_the_driver_gives_errors_to_the_nearest_handler(nested):
    lesson = load_lesson("13")
    assert lesson.drive(lesson.add_up(nested)) == str(nested).count("1") + 20 * str(nested).count(
        "20"
    )


def test_13_the_driver_is_shown_with_one_generator_running():
    lesson = load_lesson("13")
    steps = get_steps(display.driving(lesson.drive, lesson.total_gen(3)))
    assert max(len(stack) for _, stack, _, _ in steps) == 2
    assert max((heap for _, _, heap, _ in steps), key=len) == [f"total_gen({n})" for n in (3, 2, 1)]
    assert steps[-1][0] == "`total_gen(3)` returns `6`, and is finished."
    captions = [
        step[0] for step in get_steps(display.driving(lesson.drive, lesson.add_up(["fish"])))
    ]
    assert "`add_up(['fish'])` resumes with `throw(ValueError)`." in captions


def test_13_paused_generators_follow_the_naive_stack():
    lesson = load_lesson("13")
    generators, direct = (
        record(lesson.drive, lesson.B_gen(3, 3), watch=lesson.B_gen),
        record(naive.B, 3, 3),
    )
    assert set(generators.stack) == {1} and max(generators.heap) == 62
    assert 62 - direct.tail[generators.heap.index(62)] == 59
    assert generators.heap == [frames - 1 for frames in direct.stack]
    assert max(record(lesson.drive, lesson.total_from(6), watch=lesson.total_from).stack) == 7


def test_13_yield_from_forwards_values_in_both_directions():
    lesson = load_lesson("13")
    visit = lesson.shop()
    assert visit.send(None) == lesson.price(3).send(None)
    assert lesson.finish(visit, 20) == "3 fish at 20 each come to 60. Thank you!"


@settings(max_examples=30, derandomize=True, deadline=None)
@given(nested_lists)
def test_13_the_lazy_driver_and_the_decorator_yield_the_strings_in_order(nested):
    lesson, expected = load_lesson("13"), re.findall(r"\w+", str(nested))
    assert list(lesson.drive_lazily(lesson.leaves_gen(nested))) == expected
    assert list(lesson.leaves(nested)) == expected


def test_13_one_more_item_changes_the_lazy_driver_by_one_generator():
    lesson = load_lesson("13")
    assert lesson.first_two == ("cod", "eel") and len(lesson.paused) == 20_001
    assert (next(lesson.items), len(lesson.paused)) == ("eel", 20_000)


def test_13_the_package_has_the_lessons_driver():
    lesson_source = inspect.getsource(load_lesson("13").drive)
    assert inspect.getsource(driver.drive).endswith(
        lesson_source.partition("\n")[2].rstrip() + "\n"
    )


def test_13_a_view_of_an_endless_run_stops():
    lesson = load_lesson("13")
    with pytest.raises(OutOfSteps, match="smaller input"):
        display.driving(lesson.drive, lesson.total_gen(-1))


def test_13_callbacks_and_await_print_the_same_output(capsys):
    lesson = load_lesson("13")
    for dish, minutes in [("rice", 5), ("fish", 3)]:
        lesson.cook_k(dish, minutes, lambda dish: lesson.say(dish, "is served"))
    lesson.loop.run()
    steps = get_steps(
        display.turns(lesson.kitchen, [lesson.cook("rice", 5), lesson.cook("fish", 3)])
    )
    assert steps[-1][3] == capsys.readouterr().out.splitlines()
    lesson.kitchen([lesson.dinner()])
    assert capsys.readouterr().out.endswith("minute 10: rice with fish is served\n")


def load_lesson_14():
    return load_lesson("14", until="cursor = ")


def create_post(likes, children):
    return {"by": "cod", "likes": likes, "children": children}


post_trees = st.recursive(
    st.builds(create_post, st.integers(0, 9), st.just([])),
    lambda replies: st.builds(create_post, st.integers(0, 9), st.lists(replies)),
    max_leaves=15,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(post_trees)
def test_14_the_seven_methods_agree(post_tree):
    limit = sys.getrecursionlimit()
    digits = sum(int(c) for c in json.dumps(post_tree) if c.isdigit())
    assert [method(post_tree) for method in load_lesson_14().ways.values()] == [digits] * 7
    assert sys.getrecursionlimit() == limit


def test_14_the_first_parser_repeats_a_call_and_the_second_is_only_deep():
    lesson = load_lesson_14()
    assert [lesson.trace.calls[step] for step in lesson.trace.repeated_call] == [
        "parse_formula('9-3-2', 0)"
    ] * 2
    looping = load_lesson("14", until="@stacksafe")
    functions = [looping.parse_formula, looping.parse_operand]
    trace = record(looping.parse_formula, looping.generated, 0, watch=functions)
    assert (trace.outcome, trace.repeated_call) == ("overflowed", None)
    assert lesson.parse_formula(lesson.generated, 0) == (9 - 2000, len(lesson.generated))
    for text in "9-3-2", "9-(3-2)", "(1-(2-3)-4)-(5)":
        assert lesson.parse_formula(text, 0) == (eval(text), len(text))


def test_14_the_worklist_of_a_wide_thread_takes_160_kilobytes():
    lesson, wide = load_lesson_14(), create_post(1, [create_post(1, [])] * 20_000)
    tracemalloc.start()
    lesson.likes_loop(wide)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert round(peak_bytes, -4) == 160_000


@pytest.mark.parametrize(
    ("expression", "overflows"),
    [
        ("[f(x) for x in t] and 1", False),
        ("any(f(x) for x in t)", False),
        ("all(f(x) for x in t)", False),
        ("sum(f(x) for x in t)", True),
        ("max((f(x) for x in t), default=0)", True),
        ("sum(map(f, t))", True),
        ("json.dumps(t)", True),
    ],
)
def test_14_which_recursions_a_raised_limit_helps(expression, overflows):
    nested = []
    for _ in range(100_000):
        nested = [nested]
    exec(f"def f(t): return {expression}", namespace := {"json": json})
    with load_lesson_14().recursion_limit(10**6):
        with pytest.raises(RecursionError) if overflows else nullcontext():
            namespace["f"](nested)


def test_14_the_worklist_of_a_chain_holds_one_post():
    lesson = load_lesson_14()
    steps = get_steps(
        display.looping(lesson.likes_loop, lesson.create_chain(4, lesson.last_post), stack="todo")
    )
    assert max(len(todo) for _, todo, *_ in steps) == 1


def test_14_the_table_matches_the_prose():
    lesson = load_lesson_14()
    complete = [
        name for name, method in lesson.ways.items() if lesson.count_traceback_frames(method) >= 100
    ]
    assert complete == ["Raise the limit", "A generator driver"]
    saved = "✗ json pickle ✗ ✗ ✗ json"
    assert [*map(lesson.find_serializer, lesson.pieces)] == saved.split()


formulas = st.recursive(
    st.integers(0, 3),
    lambda part: st.tuples(st.sampled_from(["/", "try"]), part, part),
    max_leaves=9,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(formulas)
def test_14_exceptions_mean_the_same_in_three_styles(formula):
    lesson, formula = load_lesson_14(), ("try", formula, -1)
    in_cps = lesson.value_k(formula, lambda v: v, None)
    assert lesson.value(formula) == in_cps == lesson.value_machine(formula)


def test_14_unwinding_is_shown_and_leaves_no_tracer():
    lesson, tracer = load_lesson_14(), sys.gettrace()
    steps = get_steps(
        display.looping(lesson.value_machine, lesson.formula, stack="k", watch=["now"])
    )
    after = next(step for step in steps if "unwind" in step[0])
    assert "It pops `('then', 5)`, `('catch', 4)`" in after[0]
    assert after[1:] == (["('divide', 12)"], ["now = 4"])
    assert sys.gettrace() is tracer


def test_14_the_cursor_is_shown_beside_the_tree():
    lesson = load_lesson_14()
    steps = get_steps(display.paging(lesson.advance, lesson.users, {"next": "ling", "stack": []}))
    assert [line.split()[-1] for line in steps[0][1]] == sorted(lesson.users)
    assert steps[1][2] == ["ling", "dab", "carp"]


def test_14_the_traversal_resumes_from_the_file_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cells = read_code_cells("14")
    index = next(i for i, source in enumerate(cells) if source.startswith("cursor = "))
    save, restart, resume = cells[index : index + 3]
    exec(save, {"json": json, "users": load_lesson_14().users, "advance": load_lesson_14().advance})
    for _ in range(2):
        exec(f"{restart}\n{resume}", {})
    lines = capsys.readouterr().out.splitlines()
    pages = [ast.literal_eval(line[6:]) for line in lines if line.startswith("page: ")]
    assert sum(pages, []) == sorted(load_lesson_14().users)
    assert lines.count("A new kernel, with no cursor.") == 2


def loop_forever(*_):
    while True:
        try:
            pass
        except Exception:
            continue


def generate_forever():
    yield loop_forever()


@pytest.mark.parametrize(
    "view",
    [
        lambda: display.driving(load_lesson("13").drive, generate_forever()),
        lambda: display.turns(load_lesson("13").round_robin, [generate_forever()]),
        lambda: display.looping(loop_forever, stack="none"),
        lambda: display.searching(loop_forever),
        lambda: display.paging(loop_forever, {"a": [None, None]}, {"next": "a", "stack": []}),
    ],
)
def test_a_view_of_code_that_never_ends_is_stopped(view, monkeypatch):
    monkeypatch.setattr(scene_recorder, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(OutOfSteps, match="was stopped after"):
        view()
