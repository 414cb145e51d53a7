"""Render the HTML templates in this package."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fishcps.display import theme
from fishcps.homework.card import STATUS_STYLES
from fishcps.support.translation import format_message, format_plural, get_language

_environment = Environment(
    loader=PackageLoader("fishcps.tools", "grading"), autoescape=True, undefined=StrictUndefined
)
_environment.globals.update(
    theme=theme,
    styles=STATUS_STYLES,
    format_message=format_message,
    format_plural=format_plural,
    get_language=get_language,
)


def render_template(filename: str, **fields: Any) -> str:
    """Return the template `filename`, filled in with `fields`, as text that UTF-8 can encode."""
    return _environment.get_template(filename).render(fields).encode(errors="replace").decode()
