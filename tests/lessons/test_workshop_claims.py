"""What the prose and the Predict boxes of lessons 00-08 claim, tried on the lessons' own code."""

import ast
import pickle
import re
from functools import cache

import pytest

from fishcps import OutOfSteps, cps, defunc, lanes, magnitude, naive, record, succ
from fishcps.support.paths import find_lesson_sources
from fishcps.trampoline import Done, trampoline


def read_lesson_source(number):
    return find_lesson_sources([number])[0].read_text(encoding="utf-8")


@cache
def load_lesson_functions(number):
    """The functions that a lesson defines before its exercises, as attributes."""
    source = read_lesson_source(number).partition("# ## Exercises")[0]
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    names = {"naive": naive, "Done": Done}
    exec(compile(tree, find_lesson_sources([number])[0], "exec"), names)
    return type("Lesson", (), names)


def test_00_two_lanes_get_past_the_limit():
    runs = lanes(1, 1000, max_depth=200)
    assert [name for name, run in runs.items() if run.value == 1002] == ["trampolined", "defunc"]
    runs = lanes(3, 2, max_depth=200)
    assert [name for name, run in runs.items() if run.outcome == "overflowed"] == ["cps"]


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05", "06", "07", "08"])
def test_00_the_map_gives_the_minutes_that_the_lesson_does(number):
    row = re.search(rf"\[{number} ·.*\| (\d+) \| (\d+) \|", read_lesson_source("00"))
    prose = read_lesson_source(number).replace("\n# ", " ")
    assert f"about {row[1]} minutes, with {row[2]} more for the exercises" in prose


def test_01_the_numbers_of_B_S_and_SS():
    one = load_lesson_functions("01")
    assert (one.B(1, 1), one.B(2, 1), one.diagonal(one.succ)(3)) == (3, 5, 61)
    first = naive.SS(3, one.succ, one.toy)
    second = naive.SS(*first)
    assert (first[0], second[0], naive.SS(*second)[0]) == (7, 39, 1319)


def test_01_the_fish_number_overflows_in_the_second_S():
    with pytest.raises(RecursionError):
        load_lesson_functions("01").fish()
    run = record(naive.fish, watch=naive.B, max_depth=300)
    assert run.outcome == "overflowed"
    assert "(61, 61" in run.calls[2432]


def test_02_frames():
    total = load_lesson_functions("02").total
    assert all(max(record(total, n).stack) == n + 1 for n in range(30))
    assert record(total, 29, max_depth=30).outcome == "returned"
    assert record(total, 30, max_depth=30).outcome == "overflowed"
    assert all(max(record(naive.B, 3, n).stack) == naive.B(3, n) + 2 for n in range(4))


def test_03_elimination_saves_neither_python_nor_B():
    with pytest.raises(RecursionError):
        load_lesson_functions("03").total_acc(100_000)
    run = record(load_lesson_functions("03").B, 3, 3)
    needed = [stack - tail for stack, tail in zip(run.stack, run.tail, strict=True)]
    assert (max(run.stack), max(needed)) == (63, 60)


def test_04_continuations():
    four = load_lesson_functions("04")
    with pytest.raises(TypeError):
        four.a(4, four.b(5, four.identity))
    assert four.both(1, 10, lambda x: four.a(x, lambda y: four.b(y, four.identity))) == [4, 22]
    then_c = lambda z: four.c(z, four.identity)
    assert (four.call_cc(four.staying, then_c), four.call_cc(four.leaving, then_c)) == (7, 2)


def test_05_conversions():
    five = load_lesson_functions("05")
    assert five.factorial_k(4, five.identity) == 1
    assert [five.fib_k(n, five.identity) for n in range(8)] == [0, 1, 1, 2, 3, 5, 8, 13]
    assert five.B_k(2, 3, five.identity) == 9
    run = record(five.B_k, 2, 3, five.identity)
    assert list(run.stack) == sorted(run.stack)


def test_06_trampolines():
    six = load_lesson_functions("06")
    assert callable(six.even(2)())
    assert six.bounce(six.total_thunks(10_000, six.identity)) == sum(range(10_001))
    assert six.run_pairs(six.total_bouncing, 10_000, Done) == sum(range(10_001))
    assert trampoline(six.B_bouncing, 1, 10_000, Done) == naive.B(1, 0) + 10_000
    with pytest.raises(ValueError):
        six.bounce(six.careful("fish"))


def test_06_the_chain_is_the_naive_stack_less_its_idle_frames():
    direct, bounced = record(naive.B, 3, 3), record(cps.B, 3, 3)
    waiting = [stack - tail - 1 for stack, tail in zip(direct.stack, direct.tail, strict=True)]
    assert waiting == list(bounced.heap)
    assert (len(waiting), max(waiting)) == (2432, 59)


def test_07_each_change_keeps_the_sum():
    seven = load_lesson_functions("07")
    assert trampoline(seven.total_records, 10_000, ("done",)) == sum(range(10_001))
    assert trampoline(seven.total_list, 10_000, []) == sum(range(10_001))
    assert seven.run_machine(seven.total_step, 10_000) == sum(range(10_001))


def test_07_the_machine_for_B():
    seven = load_lesson_functions("07")
    assert all(seven.run_machine(seven.B_step, (3, n)) == 2 ** (n + 3) - 3 for n in range(4))


def test_07_the_list_holds_one_path_of_the_call_tree():
    k, state, lengths = [], 5, []
    while type(state) is not Done:
        state = load_lesson_functions("07").fib_step(state, k)
        lengths.append(len(k))
    assert (state.value, len(lengths), max(lengths)) == (5, 15, 4)


def test_07_a_saved_machine_is_small_and_carries_on():
    with pytest.raises(OutOfSteps) as stop:
        defunc.B(3, 3, max_steps=1000)
    saved = pickle.dumps(stop.value.machine)
    assert len(saved) < 1000
    assert pickle.loads(saved).run(max_steps=1432) == 61


def test_07_a_million_steps_end_in_the_second_S():
    fish = defunc.Machine("iterate", 63, 3, succ, defunc.S)
    with pytest.raises(OutOfSteps):
        fish.run(max_steps=1_000_000)
    assert fish.k[0] == ("next", 63)
    assert fish.k[2] == ("again", defunc.S, 3)
    assert repr(fish.k[3]) == "('pair', g₂)"


def test_08_towers_and_their_endings():
    tower = load_lesson_functions("08").tower
    assert all(magnitude.ackermann(4, n) == tower(n + 3) - 3 for n in range(3))
    assert naive.B(1, 1, naive.S(3, succ)[1]) == 61
    assert pow(2, 20 + 4 * 5**19, 10**20) == 2**20
    endings = {4: tower(4)}
    for height in range(5, 25):
        endings[height] = pow(2, endings[height - 1], 10**20)
    assert endings[22] == endings[23] == endings[24]
    assert magnitude.last_digits(20) == f"{endings[24] - 3:020}"
