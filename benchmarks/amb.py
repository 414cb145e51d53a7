"""Time two searches in the amb evaluator, and the same searches as plain Python loops."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

from timing import time_alternately

from fishcps import amb

PROGRAMS_DIRECTORY = Path(__file__).parent.parent / "tests" / "data" / "amb_programs"


def solve_dwelling() -> list[list[int]]:
    return [
        [baker, cooper, fletcher, miller, smith]
        for baker, cooper, fletcher, miller, smith in product(range(1, 6), repeat=5)
        if len({baker, cooper, fletcher, miller, smith}) == 5
        and baker < 5
        and cooper > 1
        and 1 < fletcher < 5
        and miller > cooper
        and abs(smith - fletcher) > 1
        and abs(fletcher - cooper) > 1
    ]


def solve_queens(board: list[int]) -> list[int] | None:
    if len(board) == 8:
        return board
    for row in range(1, 9):
        if all(abs(row - other) not in (0, d) for d, other in enumerate(reversed(board), 1)):
            if answer := solve_queens([*board, row]):
                return answer
    return None


def main() -> None:
    dwelling_program = (PROGRAMS_DIRECTORY / "dwelling.scm").read_text(encoding="utf-8")
    queens_program = (PROGRAMS_DIRECTORY / "queens.scm").read_text(encoding="utf-8")
    searches: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "Multiple dwelling, the whole search": (
            lambda: [[floor for _, floor in answer] for answer in amb.run(dwelling_program)],
            solve_dwelling,
        ),
        "Eight queens, first solution": (
            lambda: list(next(amb.run(queens_program))),
            lambda: solve_queens([]),
        ),
    }
    print("| Search | amb | Python loops | Ratio |\n|---|--:|--:|--:|")
    for name, (run_amb, run_loops) in searches.items():
        assert run_amb() == run_loops()
        amb_seconds, loop_seconds = time_alternately({"amb": run_amb, "loops": run_loops}).values()
        times = f"{amb_seconds * 1000:.0f} ms | {loop_seconds * 1000:.2f} ms"
        print(f"| {name} | {times} | {amb_seconds / loop_seconds:.0f}× |")


if __name__ == "__main__":
    main()
