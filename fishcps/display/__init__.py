"""The views. Each name is imported on first use, because ipywidgets and matplotlib load slowly."""

from importlib import import_module
from typing import Any

_MODULE_BY_NAME = {
    "show": "views.comparison",
    "stepper": "widget",
    "Stepper": "widget",
    "Scene": "rendering.scene",
    "Panel": "rendering.scene",
    "source": "views.source_code",
    "expecting": "views.notices",
    "trying": "views.notices",
    "check_setup": "views.notices",
    "table": "views.notices",
    "unfold": "views.call_steps",
    "frames": "views.call_steps",
    "calls": "views.expressions",
    "settling": "views.expressions",
    "holes": "views.expressions",
    "reduction": "views.expressions",
    "bounces": "views.call_steps",
    "search_tree": "views.amb_search",
    "step_through": "views.vm_steps",
    "expecting_warnings": "views.notices",
    "machine": "views.call_steps",
    "driving": "views.generators",
    "turns": "views.generators",
    "side_by_side": "views.source_code",
    "looping": "views.explicit_stack",
    "paging": "views.explicit_stack",
    "searching": "views.backtracking",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'fishcps.display' has no attribute {name!r}")
    return getattr(import_module(f"fishcps.display.{_MODULE_BY_NAME[name]}"), name)
