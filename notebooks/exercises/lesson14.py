"""The exercises of lesson 14, Recursion at work."""

import json
from collections.abc import Callable
from typing import Any

from fishcps.homework.exercise import (
    Cases,
    Exercise,
    Run,
    Wrong,
    like,
    when,
)
from fishcps.homework.manner import constant_stack
from fishcps.support.formatting import format_full_repr
from fishcps.support.translation import format_message

Post = dict[str, Any]
Needs = dict[str, list[str]]
Function = Callable[..., Any]
MAX_MOVES = 300
MAX_RECORD_LENGTH = 200  # characters of JSON


def create_post(by: str, *children: Post) -> Post:
    return {"by": by, "children": list(children)}


def create_deep_thread(depth: int) -> Post:
    thread = create_post("ray")
    for _ in range(depth):
        thread = create_post("eel", thread, create_post("dab"))
    return thread


def list_traversal_events(root: Any, get_children: Function) -> list[tuple[str, int, Any]]:
    """Return the depth-first events: ("enter" or "leave", depth, node)."""
    events, path = [("enter", 0, root)], [(root, iter(get_children(root)))]
    while path:
        for child in path[-1][1]:
            events.append(("enter", len(path), child))
            path.append((child, iter(get_children(child))))
            break
        else:
            events.append(("leave", len(path) - 1, path.pop()[0]))
    return events


def list_outline(thread: Post, direction: int = 1) -> list[tuple[int, str]]:
    events = list_traversal_events(thread, lambda node: node["children"][::direction])
    return [(depth, node["by"]) for event, depth, node in events if event == "enter"]


def run_outline(answer: Function, thread: Post) -> Any:
    before = list_outline(thread)
    lines = answer(thread)
    if list_outline(thread) != before:
        raise Wrong(
            "The thread itself was changed. `reverse` and `pop` change a list in place, but "
            "`reversed` does not change it.",
            id="argument-mutated",
        )
    return lines


def has_expected_name_order(run: Run) -> bool:
    return [name for _, name in run.value] == [name for _, name in run.expected]


def copy_through_json(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value))
    except TypeError:
        raise Wrong(
            format_message(
                "`{value}` cannot be written as JSON. It may hold only strings, numbers, `None`, "
                "lists and dictionaries.",
                value=format_full_repr(value),
            ),
            id="not-json",
        ) from None


def apply_edit(lines: list[str], action: str, i: int, text: str = "") -> list[str]:
    return lines[:i] + [text] * (action != "delete") + lines[i + (action != "insert") :]


def run_edits_and_undo(
    answers: tuple[Function, ...], lines: list[str], edits: list[Any]
) -> list[str]:
    """Apply `edits` to `lines`, pass everything through JSON, and undo them. Check each step."""
    edit, undo = answers
    history = []
    for change in edits:
        before = list(lines)
        record = copy_through_json(edit(lines, *change))
        if lines != (expected := apply_edit(before, *change)):
            raise Wrong(
                format_message(
                    "The edit `{edit}` should change the list in place, to `{expected}`, but it "
                    "left `{actual}`.",
                    edit=format_full_repr(change),
                    expected=format_full_repr(expected),
                    actual=format_full_repr(lines),
                ),
                id="wrong-edit",
            )
        if len(json.dumps(record)) > MAX_RECORD_LENGTH:
            raise Wrong(
                format_message(
                    "The record `{record}` holds far more than the closure needed. `undo` is "
                    "given the lines, so the record only needs to say what to do to them.",
                    record=format_full_repr(record),
                ),
                id="record-too-large",
            )
        history.append((before, change, record))
    lines = copy_through_json(lines)
    for before, change, record in reversed(history):
        undo(lines, record)
        if lines != before:
            raise Wrong(
                format_message(
                    "Undoing `{edit}` with the record `{record}` should change the list in place, "
                    "to `{expected}`, but it left `{actual}`.",
                    edit=format_full_repr(change),
                    record=format_full_repr(record),
                    expected=format_full_repr(before),
                    actual=format_full_repr(lines),
                ),
                value=record,
                id="wrong-undo",
            )
    return lines


def list_install_order(needs: Needs, package: str, direction: int = 1) -> list[str]:
    visited: dict[str, None] = {}

    def iter_unvisited(name: str) -> Any:
        visited[name] = None
        return (other for other in needs[name][::direction] if other not in visited)

    return [
        name
        for event, _, name in list_traversal_events(package, iter_unvisited)
        if event == "leave"
    ]


def diagnose_dependency_order(run: Run) -> Wrong | None:
    needs, order = run.args[0], run.value
    for name in order:
        for dependency in needs[name]:
            if order.index(dependency) > order.index(name):
                return Wrong(
                    format_message(
                        "`{name}` comes before `{dependency}`, which it needs. The original "
                        "appends a name only after its loop ends, and marks it as seen only when "
                        "its visit begins.",
                        name=name,
                        dependency=dependency,
                    ),
                    id="before-dependency",
                )
    return None


def create_dependency_chain(length: int) -> Needs:
    return {f"p{i}": [f"p{j}" for j in (i + 1, i + 2) if j < length] for i in range(length)}


def list_hanoi_moves(discs: int) -> list[str]:
    """Return the first moves for `discs`, computing each from the bits of its number."""
    pegs = "ACB" if discs % 2 == 0 else "ABC"
    numbers = range(1, min(2**discs, MAX_MOVES + 1))
    return [pegs[(m & m - 1) % 3] + pegs[((m | m - 1) + 1) % 3] for m in numbers]


def collect_moves(answers: tuple[Function, ...], discs: int) -> list[Any]:
    """Return up to MAX_MOVES moves, passing the cursor through JSON before each one."""
    first_cursor, next_move = answers
    cursor, moves = first_cursor(discs), []
    while len(moves) < MAX_MOVES:
        cursor, cursor_copy = (copy_through_json(cursor) for _ in range(2))
        saved = json.dumps(cursor)
        move = next_move(cursor)
        if next_move(cursor_copy) != move:
            raise Wrong(
                "Two copies of one cursor gave different moves, so some state is kept outside the "
                "cursor. That state would be lost in a restart.",
                id="state-outside-cursor",
            )
        if move is None:
            break
        if json.dumps(copy_through_json(cursor)) == saved:
            raise Wrong(
                format_message(
                    "`next_move` gave `{move}` but did not change the cursor. Assigning to a "
                    "local variable does not change the cursor. Store the new state in it.",
                    move=format_full_repr(move),
                ),
                value=move,
                id="cursor-unchanged",
            )
        moves.append(move)
    return moves


def count_formula_atoms(text: str) -> int:
    """Return the number of atoms in the formula `text`, reading it from right to left."""
    total, multipliers, digit = 0, [1], 1
    for character in reversed(text):
        if character == ")":
            multipliers.append(multipliers[-1] * digit)
        elif character == "(":
            multipliers.pop()
        elif character.isalpha():
            total += multipliers[-1] * digit
        digit = int(character) if character.isdigit() else 1
    return total


def is_overflow_on_short_formula(run: Run) -> bool:
    return len(run.args[0]) < 100 and run.outcome in ("overflowed", "out of steps")


EXERCISES = [
    Exercise(
        "14-outline",
        Cases(
            "outline({})",
            list_outline,
            [
                (create_post("cod"),),
                (create_post("cod", create_post("eel", create_post("ray"))),),
                (create_post("cod", create_post("eel"), create_post("dab")),),
                (
                    create_post(
                        "cod",
                        create_post("eel", create_post("ray"), create_post("ling")),
                        create_post("dab", create_post("hake")),
                    ),
                ),
                (create_deep_thread(12),),
            ],
            run=run_outline,
            manner=[constant_stack],
            large=lambda: [(create_deep_thread(20_000),)],
            mistakes=[
                when(
                    has_expected_name_order,
                    "The order is right, but not the depths. Each call of the original has its own "
                    "`depth`, so each post on the worklist needs one too.",
                    id="wrong-depths",
                ),
                when(
                    lambda run: (
                        [name for _, name in run.value]
                        == [name for _, name in list_outline(run.args[0], -1)]
                    ),
                    "The replies are in reverse order, because `pop` takes from the end of the "
                    "list.",
                    id="reversed",
                ),
                like(
                    lambda thread: sorted(list_outline(thread), key=lambda line: line[0]),
                    "That goes level by level, which is what a queue does. A post's replies must "
                    "come before the posts that were already waiting, so use a stack.",
                    id="breadth-first",
                ),
            ],
        ),
        hints=[
            "Try both versions on a post with two replies. Which comes first, and at what depths?",
            "The original has two parameters. A worklist holds calls that are still to be made, "
            "so each entry needs both of the arguments.",
            "What is pushed last is popped first. In what order should you push the replies?",
        ],
        praise="A worklist holds calls that are still to be made, with all of their arguments.",
    ),
    Exercise(
        "14-undo",
        Cases(
            "on the lines {}, make the edits {}, and undo them",
            lambda lines, edits: list(lines),
            [
                (["cod"], [("insert", 0, "eel")]),
                (["cod", "eel"], [("delete", 0)]),
                (["cod", "eel"], [("replace", 1, "ray")]),
                (["cod", "eel", "cod"], [("insert", 3, "eel"), ("delete", 2), ("replace", 0, "")]),
                (["cod", ""], [("replace", 1, "dab"), ("replace", 1, "ray"), ("delete", 1)]),
                ([f"line {i}" for i in range(100)], [("delete", 50), ("replace", 3, "hake")]),
            ],
            run=run_edits_and_undo,
            answer=slice(2),
        ),
        takes=2,
        hints=[
            "There are three lambdas. For each, list its free variables, apart from `lines`.",
            "A record is a tag and those values. `undo` has a case for each tag, with the body of "
            "the lambda. JSON turns a tuple into a list, but `match` treats the two alike.",
            "The text that was deleted or replaced is gone from the list, so the record is the "
            "only place where it can be kept.",
        ],
        praise="An undo history that is data can be saved, listed in a menu, or sent to a server.",
    ),
    Exercise(
        "14-install",
        Cases(
            "install_order({}, {})",
            list_install_order,
            [
                ({"app": []}, "app"),
                ({"app": ["web"], "web": [], "unused": ["app"]}, "app"),
                ({"app": ["web", "log"], "web": [], "log": []}, "app"),
                ({"app": ["web", "log"], "web": ["log"], "log": []}, "app"),
                ({"app": ["db", "web", "log"], "db": [], "web": [], "log": []}, "app"),
                ({"app": ["log", "web"], "web": ["log"], "log": []}, "app"),
                ({"a": ["b", "c", "d"], "b": ["d", "e"], "c": ["e"], "d": ["c"], "e": []}, "a"),
                (create_dependency_chain(12), "p0"),
            ],
            manner=[constant_stack],
            large=lambda: [(create_dependency_chain(20_000), "p0")],
            mistakes=[
                when(
                    lambda run: len(run.value) > len(set(run.value)),
                    "A package is listed twice. It can be pushed twice before it is visited, so "
                    "look in `seen` when you pop it.",
                    id="duplicate-package",
                ),
                diagnose_dependency_order,
                like(
                    lambda needs, package: list_install_order(needs, package, -1),
                    "That order would work, but it takes each list of needs from right to left, "
                    "and the original goes from left to right.",
                    id="reversed",
                ),
            ],
        ),
        hints=[
            "A plain worklist is not enough, because `order.append(name)` waits for the calls.",
            "What does a waiting frame of `visit` hold? Its `name`, and its position in the loop.",
            "Either keep those two on the stack, as `likes_stack` did, or push a record that "
            "means 'append this name' below the packages that it needs.",
        ],
        praise="The work that comes after the calls is now a record on the stack.",
    ),
    Exercise(
        "14-hanoi",
        Cases(
            "the first 300 moves from first_cursor({}), or all of them if there are fewer",
            list_hanoi_moves,
            [(1,), (2,), (0,), (3,), (6,), (64,)],
            run=collect_moves,
            answer=slice(2),
            mistakes=[
                when(
                    lambda run: run.args == (64,) and run.outcome == "out of steps",
                    "The moves cannot all be computed in advance. The cursor should hold only the "
                    "calls that are waiting, and there are never more than 64 of those.",
                    id="precomputes-moves",
                ),
                when(
                    lambda run: 0 < len(run.value) < len(run.expected),
                    "It stops too early. After each move, the second call is still to be made.",
                    id="second-call-missing",
                ),
                like(
                    lambda discs: list_hanoi_moves(discs)[::-1] if discs > 1 else None,
                    "These are the right moves, but in reverse order. What is pushed last is "
                    "popped first, so the work for the first call must be on top.",
                    id="reversed",
                ),
                when(
                    lambda run: len(run.value) == len(run.expected),
                    "There are as many moves as there should be. Compare the order of the three "
                    "pegs in each of your two calls with the original's.",
                    id="pegs-swapped",
                ),
            ],
        ),
        takes=2,
        hints=[
            "`hanoi` has the shape of `visit`: a call, then some output, then a last call. Its "
            "calls form a tree, though the tree is not stored anywhere.",
            "Where the cursor of `visit` holds a name, yours holds the four arguments of a call. "
            "Having no discs is like `None`.",
            "Follow `advance`. Going left is making the first call, with the current arguments "
            "pushed. After a pop, the second call is what comes next.",
        ],
        praise="At most 64 small records hold all that is left of 18 quintillion moves.",
    ),
    Exercise(
        "14-parser",
        Cases(
            "count_atoms({})",
            count_formula_atoms,
            [
                ("O",),
                ("H2O",),
                ("(OH)",),
                ("C(CH3)4",),
                ("(H2)3O9",),
                ("((CH)2(N)3)2HS",),
                ("(" * 18 + "C" + ")9" * 18,),
            ],
            large=lambda: [("(" * 20_000 + "C" + "H)" * 20_000,)],
            mistakes=[
                when(
                    is_overflow_on_short_formula,
                    "This formula is short, so the recursion is infinite, and `@stacksafe` cannot "
                    "fix it. Which call is made again with the same `i`?",
                    id="infinite-recursion",
                ),
                when(
                    lambda run: run.outcome == "overflowed",
                    "The short formulas are right now, so this recursion is only deep. If you use "
                    "`@stacksafe`, every function in the recursion needs it.",
                    id="deep-recursion",
                ),
            ],
        ),
        hints=[
            "Start with the short formula. `compare` names a call that repeats. Which character "
            "is at its index `i`?",
            "A parser must move past at least one character before it enters the same rule again. "
            "The group starts after the `(`.",
            "Then no call repeats on the deep formula, so the code is right. `parse_group` and "
            "`parse_part` call each other, so both need the same fix.",
        ],
        praise="One recursion was infinite and the other was only deep, and each has its own fix.",
        off_limits=(),
    ),
]
