"""Call stacks, tail calls and continuations, with the Fish number as the example.

Read naive.py, cps.py and defunc.py first: they are the same program, written three ways.
"""

import sys
from importlib import import_module
from typing import Any

from fishcps import cps, defunc, naive
from fishcps.basics import succ
from fishcps.support.resource_limits import OutOfSteps

__version__ = "0.3.0"

# These load on first use, so that importing fishcps does not import matplotlib or sympy.
_SUBMODULES = ("amb", "magnitude", "vm")
_MODULE_BY_NAME = {
    "Trace": "tracing.trace",
    "record": "tracing.recorder",
    "lanes": "tracing.lanes",
    "compare": "display.views.comparison",
    "tailrec": "rewrite.tailrec",
    "TailCallWarning": "rewrite.tailrec",
    "stacksafe": "rewrite.stacksafe",
    "StackUseWarning": "rewrite.stacksafe_runtime",
    "derive": "rewrite.derive",
    "set_language": "support.translation",
}

__all__ = ["OutOfSteps", "cps", "defunc", "naive", "succ", *_SUBMODULES, *_MODULE_BY_NAME]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"fishcps.{name}")
    if name in _MODULE_BY_NAME:
        return getattr(import_module(f"fishcps.{_MODULE_BY_NAME[name]}"), name)
    raise AttributeError(f"module 'fishcps' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Tell `shell` how to show the results of `derive` and amb, which must not import `display`."""

    def render_derived(value: Any) -> Any:
        return import_module("fishcps.display.views.derivation").render_html(value)

    def display_search(recording: Any) -> None:
        view = import_module("fishcps.display.views.amb_search").SearchView(recording.events)
        import_module("IPython.display").display(view)

    formatter = shell.display_formatter
    for type_name in "Derivation", "Form":
        formatter.formatters["text/html"].for_type_by_name(
            "fishcps.rewrite.derive.forms", type_name, render_derived
        )
    formatter.ipython_display_formatter.for_type_by_name(
        "fishcps.amb.magic", "SearchRecording", display_search
    )


if _shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
    load_ipython_extension(_shell)
