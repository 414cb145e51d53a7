"""A substitute for IPython's shell, for running saved cells with no user and no display."""

import ast
import codeop
import linecache
import sys
from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from IPython.core.inputtransformer2 import TransformerManager

from fishcps.support.translation import format_message

MIN_RECURSION_LIMIT = 1000  # the checks need this much

_cell_numbers = count(1)


class HeadlessShell:
    """Runs cells in `namespace`. Shell commands and most magics do nothing."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self._compile: Any = codeop.Compile()  # it remembers imports from __future__
        self._compile.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        namespace.update(dict.fromkeys(["display", "exit", "quit"], ignore_call))
        namespace.update(get_ipython=lambda: self, input=_refuse_input)

    def run_cell(self, source: str) -> None:
        """Run every top-level statement of `source`, and then raise the first error, if any.

        A statement may fail only here, for lack of a file or IPython; later `def`s must still run.
        """
        python, filename = transform_cell(source), f"<cell {next(_cell_numbers)}>"
        linecache.cache[filename] = len(python), None, python.splitlines(keepends=True), filename
        statements, errors = ast.parse(python, "<cell>").body, []
        for code in [self._compile(ast.Module([s], []), filename, "exec") for s in statements]:
            try:
                if coroutine := eval(code, self.namespace):
                    with suppress(RuntimeError):  # from an awaitable that needs an event loop
                        deque(coroutine.__await__(), maxlen=0)
            except Exception as error:
                errors.append(error)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MIN_RECURSION_LIMIT))
        if errors:
            raise errors[0]

    # The methods below are called by the code that `transform_cell` generates.

    def run_line_magic(self, magic: str, line: str) -> None:
        if magic == "time":
            self.run_cell(line)

    def run_cell_magic(self, magic: str, line: str, cell: str) -> None:
        if magic in ("time", "capture", "prun"):
            self.run_cell(cell)
        elif magic == "writefile":
            Path(Path(line.strip()).name).write_text(cell, encoding="utf-8")

    def getoutput(self, command: str) -> list[str]:
        return []

    system = getoutput


def transform_cell(source: str) -> str:
    """Return `source` as plain Python, with its magics and shell commands turned into calls."""
    return str(TransformerManager().transform_cell(source))


def ignore_call(*args: object, **kwargs: object) -> None:
    """Accept any arguments, and do nothing."""


def _refuse_input(prompt: str = "") -> str:
    raise EOFError(format_message("Nobody can answer input() while a notebook is graded."))
