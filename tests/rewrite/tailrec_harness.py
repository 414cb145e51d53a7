"""Helpers that run a program as a notebook cell, with @tailrec or with a no-op decorator."""

import itertools
import linecache
import warnings

from fishcps import TailCallWarning, tailrec

_cell_numbers = itertools.count()


def run_cell(source, decorator=tailrec):
    """Run `source`, and return its namespace, with its TailCallWarnings under `warned`."""
    filename = f"<cell {next(_cell_numbers)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    namespace = {"__name__": "cell", "tailrec": decorator}
    with warnings.catch_warnings(record=True, action="always") as caught:
        exec(compile(source, filename, "exec"), namespace)
    namespace["warned"] = [warning for warning in caught if warning.category is TailCallWarning]
    return namespace


def run_undecorated(source):
    """Run `source` with a `tailrec` that does nothing, and return its namespace."""
    return run_cell(source, lambda fn: fn)


def capture_outcome(fn, *args):
    """Return the result of `fn(*args)`, or the type and message of its exception."""
    try:
        return "returned", fn(*args)
    except Exception as error:
        return type(error), str(error)
