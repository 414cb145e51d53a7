"""Formatting of generated code, and the highlights that tie its parts to the original calls."""

import ast
import re
from typing import Any, NamedTuple

from fishcps.analysis.ast_utils import (
    clone_ast,
    list_parameters,
    make_arguments,
    make_function_def,
)
from fishcps.analysis.source import SourceExcerpt
from fishcps.rewrite.derive.discovery import ProgramInfo
from fishcps.rewrite.derive.function_info import FunctionInfo

# What generated code may import, by module.
IMPORTABLE_NAMES = {
    "builtins": ("int", "type"),
    "string.templatelib": ("Interpolation", "Template"),
    "fishcps.rewrite.derive": (
        *("Cache", "Done", "Sum", "Variables", "add_term", "budget", "identity"),
        *("is_bound", "iterate", "trampoline"),
    ),
}
# ast.unparse escapes control characters, so none of these markers can come from the user's code.
LINE_BREAK = "\x03"  # starts a new line, aligned with what follows `return`
BLANK_LINE = "\x05"
_DEF_MARKER = "\x04"  # tells a real `def` from the text of a docstring
_HIGHLIGHT_MARKER = re.compile("\x01([0-9]+):|\x02")
_VARIABLE_NAME = re.compile(r"""(?<![\w.'"])\w+""")  # a false match only adds an unused import


class Highlight(NamedTuple):
    """The text from offset `start` to `end` belongs to the recursive call `call_number`."""

    start: int
    end: int
    call_number: int


class Listing(NamedTuple):
    """Source `text` with its `highlights`. The imports end at offset `body_start`."""

    text: str
    highlights: list[Highlight]
    body_start: int = 0


def create_original_listing(
    program: ProgramInfo, numbered_calls: list[tuple[FunctionInfo, ast.Call, int]]
) -> Listing:
    """Return the user's source of `program`, with a highlight on each of `numbered_calls`."""
    text, highlights = "", []
    for fn in program.sources:
        excerpt = SourceExcerpt(fn.__code__, fn.__globals__)
        for function, call, number in numbered_calls:
            if function.fn is fn and not function.is_generated:
                start, end = excerpt.get_span(call)
                highlights.append(Highlight(len(text) + start, len(text) + end, number))
        text += excerpt.text + "\n\n\n"
    return Listing(text.rstrip("\n"), highlights)


def create_form_listing(program: ProgramInfo, definitions: list[Any]) -> Listing:
    """Return the source of `definitions`, after the imports and constants that they need."""
    text = "\n\n\n".join(ast.unparse(_Prettifier().visit(node)) for node in definitions)
    text = re.sub(f" *{BLANK_LINE}\n+", "\n", text)
    text = re.sub(rf":\n(?=\n +def {_DEF_MARKER})", ":", text)
    lines = text.replace(_DEF_MARKER, "").replace(BLANK_LINE, "").split("\n")
    constants = "".join(f"{name} = {source}\n" for name, (source, _) in program.constants.items())
    body = (constants and f"{constants}\n\n") + "".join(map(_expand_line_breaks, lines))
    used, imports = set(_VARIABLE_NAME.findall(body)), ""
    for module, exports in IMPORTABLE_NAMES.items():
        if aliases := [
            name if name == alias else f"{name} as {alias}"
            for name in exports
            if (alias := program.names[name]) in used and (module != "builtins" or alias != name)
        ]:
            imports += f"from {module} import {', '.join(aliases)}\n"
    header = imports and imports + ("\n" if constants else "\n\n")
    return _extract_highlights(header + body)._replace(body_start=len(header))


def add_highlight(call_number: int, text: str) -> str:
    """Return `text` between the markers of a highlight for `call_number`."""
    return f"\x01{call_number}:{text}\x02"


def measure_width(text: str) -> int:
    """Return the length of `text` without its highlight markers."""
    return len(_HIGHLIGHT_MARKER.sub("", text))


def make_raw_statement(text: str) -> ast.stmt:
    """Return a statement that unparses as `text`."""
    return ast.Expr(ast.Name(text))


def make_raw_function(name: str, signature: str, body: list[ast.stmt]) -> ast.FunctionDef:
    """Return a definition whose parameter list unparses as `signature`."""
    return make_function_def(name, make_arguments(signature), body)


def format_expression(node: Any) -> str:
    """Return the source of `node`, in parentheses if it needs them between commas."""
    return ast.unparse(ast.List([_Prettifier().visit(clone_ast(node))]))[1:-1]


def format_tuple(items: list[str]) -> str:
    """Return a tuple of `items` with no parentheses."""
    return f"{items[0]}," if len(items) == 1 else ", ".join(items)


def format_signature(function: FunctionInfo) -> str:
    """Return the parameter list of `function` without its annotations."""
    args = clone_ast(function.node.args)
    for parameter in list_parameters(args):
        parameter.annotation = None
    return ast.unparse(_Prettifier().visit(args))


def _expand_line_breaks(line: str) -> str:
    indent = len(line) - len(line.lstrip()) + len("return ")
    return line.replace(LINE_BREAK, "\n" + " " * indent) + "\n"


def _extract_highlights(text: str) -> Listing:
    highlights, open_markers, removed_length = [], [], 0
    for marker in _HIGHLIGHT_MARKER.finditer(text):
        offset = marker.start() - removed_length
        removed_length += len(marker[0])
        if marker[1]:
            open_markers.append((offset, int(marker[1])))
        else:
            start, number = open_markers.pop()
            highlights.append(Highlight(start, offset, number))
    return Listing(_HIGHLIGHT_MARKER.sub("", text), highlights)


class _Prettifier(ast.NodeTransformer):
    """Uses double quotes and t-strings, and drops the extra parentheses of `ast.unparse`."""

    def visit_Assign(self, node: Any) -> ast.AST:
        if isinstance(node.value, ast.Tuple) and node.value.elts:
            node.value = ast.Name(format_tuple([*map(format_expression, node.value.elts)]))
        return self.generic_visit(node)

    visit_Return = visit_Assign

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(literal=(expansion, text)) if ast.unparse(node) == expansion:  # type: ignore[misc]
                return ast.Name(text)
            case ast.Call(_, [ast.GeneratorExp() as items], []):
                node.args = [ast.Name(format_expression(items)[1:-1])]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.name = _DEF_MARKER + node.name
        return self.generic_visit(node)

    def visit_Constant(self, node: Any) -> Any:
        is_string = isinstance(node, ast.JoinedStr) or type(node.value) is str
        simple = is_string and re.fullmatch("(f?)'([^'\"]*)'", ast.unparse(node))
        return ast.Name(f'{simple[1]}"{simple[2]}"') if simple else node

    visit_JoinedStr = visit_Constant

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return node  # the commonest node, for which the generic visit is slow
