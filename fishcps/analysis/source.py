"""Source lookup: the text and syntax tree of a code object, from its file or notebook cell."""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from fishcps.analysis.syntax import SourceError
from fishcps.support.translation import format_message

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class NoSource(SourceError):
    """The source of a function is missing, or differs from the code that is running."""


class SourceExcerpt:
    """The syntax tree `node` of one definition, and its dedented source `text`."""

    def __init__(self, code: CodeType, namespace: dict[str, Any] | None = None) -> None:
        self.node = find_definition(code, namespace)
        self.first_line = self.node.lineno
        file_lines = read_source_file(code, namespace).split("\n")
        lines = file_lines[self.first_line - 1 : self.node.end_lineno]
        indents = [len(line) - len(line.lstrip()) for line in lines]
        self._indents = [min(indent, indents[0]) for indent in indents]
        self._lines = [line[indent:] for line, indent in zip(lines, self._indents, strict=True)]
        self.text = "\n".join(self._lines)

    def get_span(self, node: Any) -> tuple[int, int]:
        """Return the start and end indexes of `node` in `text`."""
        start = self._get_index(node.lineno, node.col_offset)
        return start, self._get_index(node.end_lineno, node.end_col_offset)

    def _get_index(self, line_number: int, byte_column: int) -> int:
        row = line_number - self.first_line
        prefix = self._lines[row].encode()[: byte_column - self._indents[row]]
        return sum(len(line) + 1 for line in self._lines[:row]) + len(prefix.decode())


class SourceLocation(NamedTuple):
    """A `line` of `code`, and the byte `offset` of an instruction on that line."""

    code: CodeType
    line: int
    offset: int = 0

    @classmethod
    def from_frame(cls, frame: FrameType) -> SourceLocation:
        """Return the location of the current instruction of `frame`."""
        return cls(frame.f_code, frame.f_lineno or 0, max(frame.f_lasti, 0))

    def __str__(self) -> str:
        text = linecache.getline(self.code.co_filename, self.line).strip()
        return f"{self.line}: {text}".removesuffix(": ")

    def find_expression(self) -> ast.expr | None:
        """Return the expression whose value the instruction is waiting for, if there is source."""
        return next(iter(self.find_enclosing_nodes()), None)

    def find_enclosing_nodes(self) -> list[Any]:
        """Return the instruction's expression and then its ancestors, or [] without source."""
        nodes, parents = index_source(read_source_file(self.code))
        position = next(islice(self.code.co_positions(), self.offset // 2, None))
        # The position of a method call that spans lines starts at the method's name.
        node = nodes.get(position) or nodes.get(position[1::2])
        match node:
            case ast.For(iter=operand) | ast.YieldFrom(operand) | ast.Await(operand):
                node = operand
        ancestors = [node] if node else []
        while ancestors and ancestors[-1] in parents:
            ancestors.append(parents[ancestors[-1]])
        return ancestors


@lru_cache(maxsize=64)
def index_source(text: str) -> tuple[dict[tuple[Any, ...], ast.AST], dict[ast.AST, ast.AST]]:
    """Return the nodes of `text` by `co_positions` entry, and the parent of each node.

    Calls are also indexed by (end line, end column).
    """
    nodes: dict[tuple[Any, ...], ast.AST] = {}
    parents = build_parent_map(parse_source(text))
    for node in parents:
        if isinstance(node, ast.expr | ast.For):
            position = node.lineno, node.end_lineno, node.col_offset, node.end_col_offset
            nodes.setdefault(position, node)
        if isinstance(node, ast.Call):
            nodes[node.end_lineno, node.end_col_offset] = node
    return nodes, parents


def build_parent_map(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    """Map each descendant of `tree` to its parent."""
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and then every code object nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iter_code_objects(constant)


def read_source_file(code: CodeType, namespace: dict[str, Any] | None = None) -> str:
    """Return the file or cell that `code` was compiled from, or "". `namespace` is its globals."""
    return "".join(linecache.getlines(code.co_filename, namespace))


@lru_cache(maxsize=64)
def parse_source(text: str) -> ast.Module:
    """Return the syntax tree of `text`. The tree is cached: clone a node before changing it."""
    try:
        return ast.parse(text)
    except SyntaxError:  # the file has changed since Python read it
        return ast.Module()


def find_nodes_on_first_line(
    code: CodeType, namespace: dict[str, Any] | None = None
) -> list[ast.AST]:
    """Return the nodes that span the first line of `code`, outermost first."""
    nodes: list[ast.AST] = [parse_source(read_source_file(code, namespace))]
    for node in nodes:
        children = ast.iter_child_nodes(node)
        nodes += [child for child in children if _spans_line(child, code.co_firstlineno)]
    return nodes


def find_definition(code: CodeType, namespace: dict[str, Any] | None = None) -> Definition:
    """Return the `def` or `lambda` that `code` was compiled from, or raise NoSource."""
    for node in reversed(find_nodes_on_first_line(code, namespace)):  # innermost first
        if isinstance(node, Definition) and _is_definition_of(node, code):
            return node
    raise NoSource(
        format_message("Python cannot find the source of {name}.", name=code.co_name),
        format_message(
            "Define it in a notebook cell or a file, and not with exec, under %%time or at the "
            "plain Python prompt."
        ),
    )


def _get_first_line(node: Any) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]))


def _spans_line(node: Any, line_number: int) -> bool:
    """Return True if `node` includes `line_number`, or has no position, as a `case` has none."""
    return not hasattr(node, "lineno") or _get_first_line(node) <= line_number <= node.end_lineno


def _is_definition_of(node: Definition, code: CodeType) -> bool:
    name = getattr(node, "name", "<lambda>")
    if (name, _get_first_line(node)) != (code.co_name, code.co_firstlineno):
        return False
    if not isinstance(node, ast.Lambda):
        return True
    # One line can have several lambdas. Select the one whose body contains all the instructions.
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    )
