"""Finds every English text that needs a translation, and the catalog that it belongs in."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file

from fishcps.support.paths import (
    EXERCISES_DIRECTORY,
    NOTEBOOKS_DIRECTORY,
    PACKAGE_DIRECTORY,
    CourseError,
    find_lesson_sources,
)
from fishcps.support.translation import PHRASE_PATTERN
from fishcps.tools.build.markdown import unwrap_paragraphs
from fishcps.tools.build.text_units import translate_cells, translate_markdown

GLOSSARY_SOURCE = NOTEBOOKS_DIRECTORY.parent / "docs" / "glossary.md"

# The positions, from 1, of each function's arguments that are templates.
_TEMPLATE_POSITIONS = {
    **dict.fromkeys(["format_message", "mark_message", "markMessage", "Wrong", "Cases"], (1,)),
    **dict.fromkeys(["when", "like"], (2,)),
    "format_plural": (1, 2),
}
_BABEL_METHODS = {".html": "jinja2.ext:babel_extract", ".js": "javascript"}

MessageId = str | tuple[str, ...]  # a tuple is a singular and a plural


def extract_templates() -> dict[str, Catalog]:
    """Return the untranslated catalogs by name. A text that several would have is in "shared"."""
    units: defaultdict[str, list[tuple[MessageId, str, str]]] = defaultdict(list)

    def record_unit(text: str, kind: str) -> str:
        units[source.stem].append((text, kind, source.name))
        return text

    for source in find_lesson_sources():
        list(zip(*(translate_cells(source, x, record_unit) for x in (True, False)), strict=True))
    source = GLOSSARY_SOURCE
    translate_markdown(unwrap_paragraphs(source.read_text(encoding="utf-8")), record_unit)
    names = {f"lesson{source.name[:2]}": source.stem for source in find_lesson_sources()}
    for path in sorted({*PACKAGE_DIRECTORY.rglob("*.*"), *EXERCISES_DIRECTORY.glob("*.py")}):
        location = f"{path.parent.name}/{path.name}"
        units[names.get(path.stem, "messages")] += [
            (id, "message", location) for id in extract_messages(path)
        ]

    catalog_counts = Counter(id for found in units.values() for id in {unit[0] for unit in found})
    templates: defaultdict[str, Catalog] = defaultdict(Catalog)
    for name, found in units.items():
        for id, kind, location in found:
            template = templates[name if catalog_counts[id] == 1 else "shared"]
            template.add(id, locations=[(location, 0)], auto_comments=[kind])
    return dict(templates)


def extract_messages(path: Path) -> Iterator[MessageId]:
    """Yield the templates in the Python, Jinja or JavaScript file `path`, in source order."""
    if method := _BABEL_METHODS.get(path.suffix):
        found = extract_from_file(method, path, _TEMPLATE_POSITIONS, options={"silent": "false"})
        yield from (id for _, id, _, _ in found)
    elif path.suffix == ".py":
        yield from _extract_python_messages(ast.parse(path.read_bytes()), path)


def _extract_python_messages(node: ast.AST, path: Path) -> Iterator[MessageId]:
    """Yield the templates under `node`. In an exercise file `path`, every sentence is one."""
    match node:
        case ast.Constant() if path.parent.name != "exercises":
            return
        case ast.Constant(str(text)) if re.fullmatch(rf".*{PHRASE_PATTERN}.*[.?!]", text):
            yield text
        case ast.keyword("hints" | "praise", ast.List(items)):
            yield from (str(item.value) for item in items if isinstance(item, ast.Constant))
        case ast.keyword("praise", ast.Constant(str(text))):
            yield text
        case ast.Call(ast.Name(name), arguments) if name in _TEMPLATE_POSITIONS:
            match [x for n, x in enumerate(arguments, 1) if n in _TEMPLATE_POSITIONS[name]]:
                case [ast.Constant(str(singular)), ast.Constant(str(plural))]:
                    yield singular, plural
                    node.args = arguments[2:]  # or each form would also count as a sentence
                case [ast.Constant(str(text))]:
                    if name != "Cases" or re.search(PHRASE_PATTERN, text):  # else it is only code
                        yield text
                case [ast.JoinedStr() | ast.BinOp() as joined] if _contains_phrase(joined):
                    raise CourseError(f"{path}:{node.lineno}: {name} needs a literal template.")
    for child in ast.iter_child_nodes(node):
        is_docstring = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if not is_docstring:
            yield from _extract_python_messages(child, path)


def _contains_phrase(node: ast.expr) -> bool:
    """Return True if `node` has English of its own, and does not only join translated sentences."""
    parts = (x.value for x in ast.iter_child_nodes(node) if isinstance(x, ast.Constant))
    return any(re.search(PHRASE_PATTERN, str(part)) for part in parts)
