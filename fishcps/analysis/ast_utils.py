"""Helpers that read, copy and construct syntax trees."""

import ast
import re
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

from fishcps.analysis.source import Definition

COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_PLACEHOLDER_PREFIX = "_template_placeholder_"


def make_assignment(target: str | ast.expr, value: ast.expr) -> ast.Assign:
    """Return the statement `target = value`."""
    target = ast.Name(target, ast.Store()) if isinstance(target, str) else target
    return ast.Assign([target], value, lineno=0)


def make_function_def(name: str, args: ast.arguments, body: list[ast.stmt]) -> ast.FunctionDef:
    """Return the statement `def name(args): body`, positioned on line 1."""
    return ast.FunctionDef(name, args, body, lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)


def make_arguments(*names: str) -> ast.arguments:
    """Return a signature whose positional parameters are `names`."""
    return ast.arguments(args=[ast.arg(name) for name in names])


def clone_ast(node: Any) -> Any:
    """Copy `node`, or a list of nodes, recursively. Attributes that are not fields are shared.

    `copy.deepcopy` is unsafe: IPython's tracebacks set `parent` on singleton nodes such as `Load`.
    """
    if isinstance(node, list):
        return [clone_ast(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    clone = type(node).__new__(type(node))
    fields = {name: clone_ast(value) for name, value in ast.iter_fields(node)}
    vars(clone).update(vars(node), **fields)
    return clone


def list_parameters(args: ast.arguments) -> list[ast.arg]:
    """Return all the parameters in `args`, in source order."""
    parameters = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    return [parameter for parameter in parameters if parameter]


def get_body(node: Definition) -> list[ast.stmt]:
    """Return the statements of `node`. The body of a lambda becomes one `return`."""
    return [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body


def get_parameter_defaults(args: ast.arguments) -> dict[str, ast.expr]:
    """Map the name of each parameter in `args` that has a default to the default's expression."""
    positional = [*args.posonlyargs, *args.args][::-1][: len(args.defaults)][::-1]
    pairs = zip(positional + args.kwonlyargs, args.defaults + args.kw_defaults, strict=True)
    return {parameter.arg: default for parameter, default in pairs if default}


def strip_trailing_continue(block: list[Any]) -> list[Any]:
    """Return the loop body `block` without the `continue` statements that end a path through it."""
    match block[-1:]:
        case [ast.Continue()]:
            return block[:-1] or [ast.Pass()]
        case [ast.If() as last]:
            last.body, last.orelse = map(strip_trailing_continue, (last.body, last.orelse))
        case [ast.For() | ast.While() | ast.Try(finalbody=[]) as last]:
            last.orelse = strip_trailing_continue(last.orelse)
        case [ast.Match(_, cases)]:
            for case in cases:
                case.body = strip_trailing_continue(case.body)
    return block


def is_exhaustive_match(node: ast.Match) -> bool:
    """Return True if the last case of `node` matches every subject."""
    last = node.cases[-1]
    return isinstance(last.pattern, ast.MatchAs) and not last.pattern.pattern and not last.guard


def collect_identifiers(tree: ast.AST) -> set[str]:
    """Return the name of every variable in any scope of `tree`."""
    identifiers: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            identifiers.update(node.names)
        elif not isinstance(node, ast.keyword):
            values = map(vars(node).get, ("id", "arg", "name", "asname", "rest"))
            identifiers.update(name.partition(".")[0] for name in values if isinstance(name, str))
    return identifiers


def parse_template(
    template: str, location: ast.stmt | ast.expr, /, *positional: Any, **named: Any
) -> list[Any]:
    """Parse `template`, and substitute `positional` for $0, $1, ... and `named` for $name.

    The new nodes take their source position from `location`.
    """
    tree = ast.parse(template.replace("$", _PLACEHOLDER_PREFIX))
    for node in ast.walk(tree):
        ast.copy_location(node, location)
    pairs = [*enumerate(positional), *named.items()]
    _NameSubstituter({f"{_PLACEHOLDER_PREFIX}{key}": node for key, node in pairs}).visit(tree)
    return tree.body


def parse_expression(text: str) -> ast.expr:
    """Parse `text` without source positions, so that it inherits those of its future parent."""
    tree = ast.parse(text, mode="eval").body
    for node in ast.walk(tree):
        for attribute in node._attributes:
            delattr(node, attribute)
    return tree


class _NameSubstituter(ast.NodeTransformer):
    def __init__(self, replacements: Mapping[str, ast.expr]) -> None:
        self.replacements = replacements

    def visit_Name(self, node: ast.Name) -> Any:
        return self.replacements.get(node.id, node)


class LocalScopeTransformer(ast.NodeTransformer):
    """A transformer that skips nested functions and classes, and leaves no block empty."""

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def visit_block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """Transform the statements `body`, and return the new statements."""
        module = ast.Module(body)
        self.generic_visit(module)
        return module.body

    def generic_visit(self, node: ast.AST) -> ast.AST:
        had_body = bool(getattr(node, "body", None))
        super().generic_visit(node)
        if had_body and not node.body:  # type: ignore[attr-defined]
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        return node


class NameGenerator(dict[str, str]):
    """Identifiers that occur neither in `tree` nor in `reserved`, and that no class mangles.

    `names[role]` is the one identifier for `role` in all the generated code.
    """

    _ALTERNATIVES = {"k": "cont", "v": "value", "apply": "resume", "state": "next_call"}

    def __init__(self, tree: ast.AST, reserved: Iterable[str] = ()) -> None:
        self._taken = {*reserved, *collect_identifiers(tree)}
        self._temporaries: set[str] = set()
        self._names_by_key: dict[tuple[object, str], str] = {}

    def __missing__(self, role: str) -> str:
        return self.setdefault(role, self.create_unique(role))

    def get_or_create(self, key: object, preferred: str) -> str:
        """Return a unique name like `preferred`: the same name each time for the same `key`."""
        if (key, preferred) not in self._names_by_key:
            self._names_by_key[key, preferred] = self.create_unique(preferred)
        return self._names_by_key[key, preferred]

    def create_unique(self, preferred: str) -> str:
        """Return `preferred` if it is unused, or else an alternative or numbered name."""
        alternative = self._ALTERNATIVES.get(preferred, preferred)
        name = self._find_unused(self._temporaries, preferred, alternative)
        self._taken.add(name)
        return name

    def create_temporary(self, in_use: set[str], *preferred: str) -> str:
        """Add a name like `preferred` to one function's temporaries `in_use`, and return it."""
        name = self._find_unused(in_use, *preferred)
        in_use.add(name)
        self._temporaries.add(name)
        return name

    def _find_unused(self, excluded: set[str], *preferred: str) -> str:
        numbered = (f"{preferred[-1]}{number}" for number in count(2))
        candidates = (re.sub("^__+", "_", name) for name in chain(preferred, numbered))
        return next(name for name in candidates if name not in self._taken and name not in excluded)
