"""Choose the cells that a notebook's answers need, and the order in which they run."""

import re
from dataclasses import replace

from fishcps.homework.catalog import CatalogEntry
from fishcps.homework.submission.cell_names import find_cell_names, find_checked_names
from fishcps.homework.submission.execution import RunStep
from fishcps.homework.submission.notebook import CodeCell, SubmittedNotebook

# An answer can depend on such a cell without using a name that the cell is known to define.
_SETUP_CELL = re.compile(r"\A%%writefile|\bimport +\*|\b__future__\b|\bsetrecursionlimit\b")
_FILE_SYSTEM_NAMES = {"open", "Path"}  # cells can share state through files, as through variables


def restore_deleted_cells(notebook: SubmittedNotebook) -> SubmittedNotebook:
    """Return `notebook` with each deleted lesson cell inserted above the first that needs it."""
    lesson = notebook.lesson
    defined = set[str]().union(*notebook.defined_names, *map(find_checked_names, lesson.entries))

    def prepend_dependencies(cell: CodeCell) -> list[CodeCell]:
        missing = find_cell_names(cell.source).used - defined
        sources = [source for source in lesson.code if find_cell_names(source).defined & missing]
        defined.update(*(find_cell_names(source).defined for source in sources))
        return [*(each for s in sources for each in prepend_dependencies(CodeCell(s))), cell]

    cells = tuple(each for cell in notebook.cells for each in prepend_dependencies(cell))
    return replace(notebook, cells=cells)


def plan_steps(notebook: SubmittedNotebook) -> tuple[RunStep, ...]:
    """Return the cells that the answers in `notebook` need, with the lesson's original checks."""
    sources, edited = [cell.source for cell in notebook.cells], notebook.edited_indexes
    required = {entry: find_required_cells(notebook, entry) for entry in notebook.answer_indexes}
    setup = {index for index in edited if required and _SETUP_CELL.search(sources[index])}
    steps = []
    for index in sorted(_add_dependencies(notebook, setup).union(*required.values())):
        steps.append(RunStep(sources[index]))
        steps += [
            RunStep(entry.check, entry.id)
            for entry, indexes in required.items()
            if index in indexes and index >= notebook.answer_indexes[entry][0]
        ]
    # A cell that is above one of its dependencies runs once more, as it did for the learner.
    for entry, indexes in required.items():
        if early := [index for index in indexes if _uses_later_definition(notebook, index)]:
            steps += [RunStep(sources[i]) for i in sorted(indexes & edited) if i >= min(early)]
            steps.append(RunStep(entry.check, entry.id))
    return tuple(steps)


def find_required_cells(notebook: SubmittedNotebook, entry: CatalogEntry) -> set[int]:
    """Return the indexes of the cells in `notebook` that answer `entry`, or that those need."""
    return _add_dependencies(notebook, {*notebook.answer_indexes[entry]}, find_checked_names(entry))


def _add_dependencies(
    notebook: SubmittedNotebook, indexes: set[int], names: frozenset[str] = frozenset()
) -> set[int]:
    """Return `indexes`, with the cells that define or may change `names` or what those cells use.

    A name is stateful if it is a needed variable, or is defined by a needed cell that uses or
    assigns one. An edited cell that uses one may change the variable, as `fill_table()` does.
    """
    cells = [find_cell_names(cell.source) for cell in notebook.cells]
    variables = _FILE_SYSTEM_NAMES.union(*(cell.variables for cell in cells))
    stateful: frozenset[str] = frozenset()
    previous_state = None
    while previous_state != (indexes, stateful):
        previous_state = indexes, stateful
        names = names.union(*(cells[index].used for index in indexes))
        stateful = stateful.union(
            names & variables,
            *(cells[i].defined for i in indexes if (cells[i].used | cells[i].variables) & stateful),
        )
        indexes = indexes | {
            index
            for index, cell in enumerate(cells)
            if (notebook.defined_names[index] | cell.mutated) & names
            or (index in notebook.edited_indexes and cell.used & stateful)
        }
    return indexes


def _uses_later_definition(notebook: SubmittedNotebook, index: int) -> bool:
    """Return True if cell `index` of `notebook` uses a name that only later cells define."""
    used = find_cell_names(notebook.cells[index].source).used
    undefined = used.difference(*notebook.defined_names[: index + 1])
    return any(undefined & names for names in notebook.defined_names[index + 1 :])
