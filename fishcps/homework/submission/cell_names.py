"""Find the global names that a notebook cell defines and uses, without running it."""

import re
import symtable
import warnings
from functools import cache
from typing import NamedTuple

from fishcps.homework.catalog import CatalogEntry
from fishcps.homework.submission.shell import transform_cell

# Magics that run their argument, and keywords that `symtable` rejects outside a function.
_IGNORED_SYNTAX = re.compile(r"(?m)^%%?(time|capture|prun)\b(.*-.*| *)|\b(await|async)\b *")


class CellNames(NamedTuple):
    """The global names of one cell, including those in its functions."""

    defined: frozenset[str]
    used: frozenset[str] = frozenset()
    mutated: frozenset[str] = frozenset()  # as by `table[key] = ...` or `table.update(...)`
    variables: frozenset[str] = frozenset()  # defined, but not by `def`, `class` or `import`


@cache
def find_cell_names(source: str) -> CellNames:
    """Return the names of the cell `source`. If it does not parse, find only its `def` names."""
    try:
        with warnings.catch_warnings(action="ignore"):
            python = transform_cell(_IGNORED_SYNTAX.sub("", source))
            scopes = [symtable.symtable(python, "cell", "exec")]
    except Exception:  # IPython's transformers raise many exception types
        return CellNames(frozenset(re.findall(r"(?m)^\s*def +(\w+)", source)))
    for scope in scopes:
        scopes += scope.get_children()
    symbols = [symbol for scope in scopes for symbol in scope.get_symbols() if symbol.is_global()]
    used = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    if used & {"eval", "exec", "globals"}:  # any word in its strings may be a name
        used.update(re.findall(r"\w+", source))
    return CellNames(
        defined=frozenset(s.get_name() for s in symbols if s.is_assigned() or s.is_imported()),
        used=frozenset(used),
        mutated=frozenset(re.findall(r"(?m)^@?(\w+)[.\[]", source)),
        variables=frozenset(
            s.get_name() for s in symbols if s.is_assigned() and not s.is_namespace()
        ),
    )


def find_checked_names(entry: CatalogEntry) -> frozenset[str]:
    """Return the names that the check cell of `entry` passes to `check`."""
    return find_cell_names(entry.check).used - {"check"}
